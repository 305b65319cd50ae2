//! K, grown a block of neurons at a time.

use faer::MatRef;
use sharplaw_linalg::{Storage, add_gram, add_scaled, add_weighted_gram, column, dot};

use crate::{Block, Error, Inputs};

/// One row of the tangent kernel, summed by a route that shares no matrix product with K.
struct Witness {
    row: usize,
    /// Xᵀx_row.
    inner: Vec<f64>,
    /// H h_row.
    hidden: Vec<f64>,
}

/// The lower triangle of a kernel, over the neurons added so far.
pub struct Kernel<'a> {
    inputs: Inputs<'a>,
    lower: Storage<f64>,
    /// XᵀX, for the tangent kernel.
    inner: Option<MatRef<'a, f64>>,
    witnesses: Vec<Witness>,
}

impl<'a> Kernel<'a> {
    /// HHᵀ, with no neurons yet.
    pub fn random(inputs: Inputs<'a>) -> Self {
        let n = inputs.x.ncols();
        Self {
            inputs,
            lower: Storage::zeros(n, n),
            inner: None,
            witnesses: Vec::new(),
        }
    }

    /// 2(XᵀX)∘(HHᵀ), with no neurons yet. `inner` is the lower triangle of XᵀX.
    pub fn tangent(inputs: Inputs<'a>, inner: MatRef<'a, f64>) -> Self {
        let (x, n) = (inputs.x, inputs.x.ncols());
        let witness = |row: usize| Witness {
            row,
            inner: (0..n).map(|i| dot(column(x, i), column(x, row))).collect(),
            hidden: vec![0.0; n],
        };
        let witnesses = [0, n / 5, n / 2, n - 1].map(witness).into();
        Self {
            inner: Some(inner),
            witnesses,
            ..Self::random(inputs)
        }
    }

    /// Adds the next neurons.
    pub fn add(&mut self, block: Block<'_, f64>) -> Result<(), Error> {
        match self.inner {
            Some(inner) => add_weighted_gram(self.lower.view_mut(), 2.0, inner, block.h),
            None => add_gram(self.lower.view_mut(), 1.0, block.h),
        }
        for witness in &mut self.witnesses {
            for h in (0..block.h.ncols()).map(|j| column(block.h, j)) {
                add_scaled(&mut witness.hidden, h[witness.row], h);
            }
        }
        self.inputs
            .spend((block.h.nrows().pow(2) * block.h.ncols()) as f64)
    }

    /// The lower triangle.
    pub fn lower(&self) -> MatRef<'_, f64> {
        self.lower.view()
    }

    /// A few entries of the tangent kernel's Kα, by row, found without K. Every entry would cost
    /// 4ndk, far more than the solve that it checks.
    pub fn witnessed(&self, alpha: &[f64]) -> Vec<(usize, f64)> {
        let value = |witness: &Witness| {
            let terms = alpha.iter().zip(&witness.inner).zip(&witness.hidden);
            (
                witness.row,
                2.0 * terms
                    .map(|((alpha, inner), hidden)| alpha * inner * hidden)
                    .sum::<f64>(),
            )
        };
        self.witnesses
            .iter()
            .filter(|witness| witness.row < alpha.len())
            .map(value)
            .collect()
    }
}

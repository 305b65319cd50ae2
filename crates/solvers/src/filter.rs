//! The pseudo-inverse of a singular kernel in the memory of one factor.
//!
//! With τ the zero threshold, Q = τ(K + τI)⁻¹ has eigenvalues near 1 on the null space and near 0
//! on the range. The map q ↦ 3q² − 2q³ fixes 0, ½ and 1 and pushes all else towards 0 or 1, so
//! three nested applications of it give the projector onto the null space. On the range,
//! (K + shift·I)⁻¹ is a geometric series in Q.

use faer::{Mat, MatRef};
use sharplaw_linalg::{
    Storage, add_scaled, cholesky_in_place, cholesky_solve_matrix, dot, symmetric_times,
};

use crate::solution::Conditioning;
use crate::spectrum::largest_eigenvalue;
use crate::system::System;

/// Nested applications of the map. An eigenvalue of 30τ is left with 1e-8 of the null projector.
const LEVELS: usize = 3;
const SERIES_TERMS: usize = 8;

/// Columns of the identity taken at once for the rank.
const BLOCK: usize = 32;

pub(crate) struct Filter {
    /// The factor of K + τI.
    l: Storage<f64>,
    threshold: f64,
    shift: f64,
    lambda_max: f64,
}

impl Filter {
    /// Fails if K is indefinite by more than the zero threshold.
    pub fn new(system: System<'_>) -> Option<Self> {
        let System { kernel, shift, .. } = system;
        let n = kernel.nrows();
        let times = |v: &[f64]| symmetric_times(kernel, 0.0, &[v]).swap_remove(0);
        let lambda_max = largest_eigenvalue(n, 40, times);
        let threshold = match lambda_max {
            // All of a zero kernel is null space, at any threshold.
            0.0 => 1.0,
            _ => system.zero_threshold(lambda_max),
        };
        let mut l = Storage::lower_of(kernel, threshold);
        cholesky_in_place(l.view_mut()).ok()?;
        Some(Self {
            l,
            threshold,
            shift,
            lambda_max,
        })
    }

    /// (K + shift·I)⁺b.
    pub fn apply(&self, b: MatRef<'_, f64>) -> Mat<f64> {
        let mut term = self.onto_range(b);
        let mut sum = Mat::zeros(b.nrows(), b.ncols());
        let mut coefficient = self.threshold.recip();
        for _ in 0..SERIES_TERMS {
            term = self.times_q(term.as_ref());
            add_matrix(&mut sum, coefficient, &term);
            coefficient *= 1.0 - self.shift / self.threshold;
        }
        self.onto_range(sum.as_ref())
    }

    pub fn conditioning(&self) -> Conditioning {
        let n = self.l.view().nrows();
        let rank = n - (self.nullity().round() as usize).min(n);
        let inverse = |v: &[f64]| {
            let v = MatRef::from_column_major_slice(v, n, 1);
            self.apply(v).col_as_slice(0).to_vec()
        };
        let lambda_min = largest_eigenvalue(n, 4, inverse).recip();
        let condition = match rank {
            0 => 1.0,
            _ => (self.lambda_max + self.shift) / lambda_min,
        };
        Conditioning {
            rank,
            condition,
            lambda_min,
        }
    }

    /// tr(3Q² − 2Q³).
    fn nullity(&self) -> f64 {
        let n = self.l.view().nrows();
        let mut trace = 0.0;
        for first in (0..n).step_by(BLOCK) {
            let count = BLOCK.min(n - first);
            let identity = Mat::from_fn(n, count, |i, j| f64::from(i == first + j));
            let once = self.times_q(identity.as_ref());
            let twice = self.times_q(once.as_ref());
            for j in 0..count {
                let q = once.col_as_slice(j);
                trace += 3.0 * dot(q, q) - 2.0 * dot(q, twice.col_as_slice(j));
            }
        }
        trace
    }

    fn onto_range(&self, b: MatRef<'_, f64>) -> Mat<f64> {
        let mut rest = b.to_owned();
        add_matrix(&mut rest, -1.0, &self.sharpened(LEVELS, b));
        rest
    }

    /// The map, nested `level` times, of Q, times b.
    fn sharpened(&self, level: usize, b: MatRef<'_, f64>) -> Mat<f64> {
        if level == 0 {
            return self.times_q(b);
        }
        let once = self.sharpened(level - 1, b);
        let twice = self.sharpened(level - 1, once.as_ref());
        let thrice = self.sharpened(level - 1, twice.as_ref());
        Mat::from_fn(b.nrows(), b.ncols(), |i, j| {
            3.0 * twice[(i, j)] - 2.0 * thrice[(i, j)]
        })
    }

    fn times_q(&self, b: MatRef<'_, f64>) -> Mat<f64> {
        let mut x = Mat::from_fn(b.nrows(), b.ncols(), |i, j| self.threshold * b[(i, j)]);
        cholesky_solve_matrix(self.l.view(), x.as_mut());
        x
    }
}

fn add_matrix(sum: &mut Mat<f64>, scale: f64, term: &Mat<f64>) {
    for j in 0..sum.ncols() {
        add_scaled(sum.col_as_slice_mut(j), scale, term.col_as_slice(j));
    }
}

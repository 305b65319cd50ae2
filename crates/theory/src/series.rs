//! Leading Hermite coefficients of φ at many norms: neuron means and a cheap kernel.

use faer::MatMut;
use rayon::prelude::*;
use sharplaw_activation::{Activation, Order};

use crate::hermite::Expansion;
use crate::survey::Function;
use crate::{ActivationProperties, Error, interpolate};

/// The number of terms in [`series_kernel`].
const TERMS: usize = 12;

/// E φ(norm·ρ) for each norm: a neuron's mean on isotropic Gaussian data.
pub fn neuron_means(
    activation: &dyn Activation,
    properties: &ActivationProperties,
    norms: &[f64],
) -> Result<Vec<f64>, Error> {
    Ok(expansions(activation, properties, norms, 1)?.swap_remove(0))
}

/// Turns the lower triangle of XᵀX/d into that of an approximate rf kernel at infinite width.
///
/// The Hermite series is cut after twelve terms, and what it leaves out is put on the diagonal,
/// which is exact. Both parts are positive semidefinite, and the second is definite unless φ is a
/// polynomial or a row is zero. The upper triangle is neither read nor written.
pub fn series_kernel(
    activation: &dyn Activation,
    properties: &ActivationProperties,
    inner: MatMut<'_, f64>,
) -> Result<(), Error> {
    const BLOCK: usize = 64;
    let n = inner.nrows();
    let norms: Vec<f64> = (0..n).map(|i| inner[(i, i)].sqrt()).collect();
    let invert = |&norm: &f64| if norm > 0.0 { norm.recip() } else { 0.0 };
    let inverse: Vec<f64> = norms.iter().map(invert).collect();
    let table = expansions(activation, properties, &norms, TERMS)?;
    let (h, root_mean_square) = (&table[..TERMS], &table[TERMS]);

    let columns = inner.par_col_iter_mut().enumerate().with_max_len(32);
    columns.for_each(|(j, mut column)| {
        column[j] = root_mean_square[j].powi(2);
        let mut cosines = [0.0; BLOCK];
        for start in (j + 1..n).step_by(BLOCK) {
            let rows = start..n.min(start + BLOCK);
            for (cosine, i) in cosines.iter_mut().zip(rows.clone()) {
                *cosine = column[i] * inverse[i] * inverse[j];
            }
            let mut sums = [0.0; BLOCK];
            for h in h.iter().rev() {
                let own = h[j];
                for ((sum, cosine), other) in sums.iter_mut().zip(&cosines).zip(&h[rows.clone()]) {
                    *sum = *sum * cosine + own * other;
                }
            }
            rows.zip(sums).for_each(|(i, sum)| column[i] = sum);
        }
    });
    Ok(())
}

/// For r below `count`, h_r at every norm; then the root mean square at every norm.
fn expansions(
    activation: &dyn Activation,
    properties: &ActivationProperties,
    norms: &[f64],
    count: usize,
) -> Result<Vec<Vec<f64>>, Error> {
    let order = Order::Value;
    let phi = Function { activation, order };
    let mesh = properties.mesh(phi, largest(norms))?;
    interpolate::at_norms(norms, count + 1, |norm| {
        let mut expansion = Expansion::of(phi, &mesh, norm, count)?;
        expansion.coefficients.push(expansion.mean_square.sqrt());
        Ok(expansion.coefficients)
    })
}

/// The largest norm, or NaN if there is one.
pub(crate) fn largest(norms: &[f64]) -> f64 {
    let magnitudes = norms.iter().map(|norm| norm.abs());
    magnitudes.max_by(f64::total_cmp).unwrap_or(0.0)
}

//! The Jacobian J of a model at a point, held transposed: a column for each output's gradient.

use faer::{Mat, MatRef};
use sharplaw_core::{Cost, Sizes};
use sharplaw_linalg::{add_scaled, column, eigen, eigen_scratch_bytes, frobenius_norm, gram};

/// Jᵀw, the gradient of Σ w_c·f_c.
pub(crate) fn combine(jacobian: MatRef<'_, f64>, weights: &[f64]) -> Vec<f64> {
    let mut gradient = vec![0.0; jacobian.nrows()];
    for (c, &weight) in weights.iter().enumerate().filter(|(_, w)| **w != 0.0) {
        add_scaled(&mut gradient, weight, column(jacobian, c));
    }
    gradient
}

/// The eigenvalues, ascending, and eigenvectors of JJᵀ/‖J‖_F². None if J is zero or not finite.
pub(crate) fn relative_spectrum(jacobian: MatRef<'_, f64>) -> Option<(Vec<f64>, Mat<f64>)> {
    let size = Some(frobenius_norm(jacobian)).filter(|size| size.is_normal())?;
    let (d, outputs) = jacobian.shape();
    let scaled = Mat::from_fn(d, outputs, |i, c| jacobian[(i, c)] / size);
    eigen(gram(scaled.as_ref()).as_ref()).ok()
}

/// The unit w with the longest Jᵀw, whose length is then the operator norm.
pub(crate) fn top_output_direction(jacobian: MatRef<'_, f64>) -> Vec<f64> {
    let outputs = jacobian.ncols();
    let spectrum = (outputs > 1).then(|| relative_spectrum(jacobian));
    match spectrum.flatten() {
        Some((_, vectors)) => vectors.col_as_slice(outputs - 1).to_vec(),
        None => vec![(outputs as f64).sqrt().recip(); outputs],
    }
}

/// The cost of so many decompositions, a thread taking one at a time.
pub(crate) fn cost(Sizes { d, outputs, .. }: Sizes, count: f64) -> Cost {
    if outputs <= 1.0 {
        return Cost::default();
    }
    let each = 8.0 * outputs * (d + outputs) + eigen_scratch_bytes(outputs as usize, true);
    Cost {
        bytes: each * count.min(rayon::current_num_threads() as f64),
        work: count * outputs * (d * (100.0 + 2.0 * outputs) + 100.0 * outputs * outputs),
    }
}

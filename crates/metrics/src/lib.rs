//! What is measured of a fitted model.
//!
//! Test points and gradients are the columns of d×T matrices. `lengths` holds each point's factor
//! in S: ‖z‖, or √d. The attacks see a model only as a function from points to values and
//! gradients, so they serve every model alike.

mod attack;
mod errors;
mod lipschitz;
mod sensitivity;

pub use attack::{Attack, attack, average_stability};
pub use errors::{accuracy, mean, mean_squared_error, root_mean_square};
pub use lipschitz::lipschitz_lower;
pub use sensitivity::{sensitivities, tangent_sensitivities};

use faer::{Mat, MatRef};

/// A model: f and ∇f at each column of its argument.
pub type Model<'a, E> = dyn Fn(MatRef<'_, f64>) -> Result<(Vec<f64>, Mat<f64>), E> + 'a;

/// Vectors of one length as the columns of a matrix.
fn side_by_side(vectors: &[Vec<f64>]) -> Mat<f64> {
    Mat::from_fn(
        vectors.first().map_or(0, Vec::len),
        vectors.len(),
        |i, j| vectors[j][i],
    )
}

#[cfg(test)]
mod tests;

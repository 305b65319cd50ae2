//! Solves a kernel in the memory of its lower triangle.
//!
//! The factor takes K's place, so K is computed a second time, a tile at a time, for the residual.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Mat, MatMut};
use sharplaw_core::{Cost, Meter};
use sharplaw_linalg::{Panels, Storage, mirror, multiply_add, norm};

use crate::error::Error;
use crate::inverse::{columns_of, side_by_side};
use crate::solution::{Algorithm, DIGITS_LOST, ErrorEstimate, ROUNDING, Solution};
use crate::spectrum::{largest_eigenvalue, zero_threshold};
use crate::system::{slices, unit_noise};

/// The side of a tile.
const TILE: usize = 1536;

/// A kernel that gives any block of itself.
pub trait Tiles {
    /// Writes the block whose first row and column are `corner`, on and below the diagonal.
    fn tile(
        &self,
        corner: [usize; 2],
        out: MatMut<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<(), sharplaw_core::Error>;

    /// The error of any entry written so far, as a share of √(K_ii·K_jj).
    fn entry_error(&self) -> f64;
}

/// What [`solve_packed`] finds.
pub struct PackedSolutions {
    /// For each right-hand side.
    pub solutions: Vec<Solution>,
    /// √(Σ α_i²K_ii) for each.
    pub term_sizes: Vec<f64>,
}

/// The cost of [`solve_packed`] with `count` right-hand sides, besides the work of the tiles.
pub fn packed_cost(n: f64, count: f64) -> Cost {
    let tile = n.min(TILE as f64).powi(2);
    Cost {
        bytes: Panels::bytes(n as usize) + 8.0 * (tile + 8.0 * n * (count + 1.0)),
        work: n * n * (n / 3.0 + 400.0 + 8.0 * count),
    }
}

/// The solutions for right-hand sides of one length. A kernel that is not safely nonsingular is
/// refused, with the `lacking` memory in MiB that would let another solver take it.
pub fn solve_packed(
    kernel: &dyn Tiles,
    shift: f64,
    rhs: &[&[f64]],
    lacking: u64,
    meter: &dyn Meter,
) -> Result<PackedSolutions, sharplaw_core::Error> {
    let n = rhs[0].len();
    let mut factor = Panels::scratch(n);
    let mut roots = Vec::with_capacity(n);
    for (first, mut panel) in factor.panels_mut() {
        kernel.tile([first, first], panel.rb_mut(), meter)?;
        for j in 0..panel.ncols() {
            roots.push(panel[(j, j)].abs().sqrt());
            panel[(j, j)] += shift;
        }
    }
    let factored = factor.factor(|work| meter.spend(work))?;
    factored.map_err(|_| Error::NoRoom(lacking))?;
    let inverse = |vectors: &[&[f64]]| {
        let mut matrix = side_by_side(vectors);
        factor.solve(matrix.as_mut());
        matrix
    };
    let lambda_min = largest_eigenvalue(n, 4, |v| inverse(&[v]).col_as_slice(0).to_vec()).recip();
    // The trace bounds λ_max, and is close to it where the mean of the features leads.
    let trace = norm(&roots).powi(2) + shift;
    if lambda_min.is_nan() || lambda_min <= zero_threshold(n, trace) {
        return Err(Error::NoRoom(lacking).into());
    }

    let alphas = inverse(rhs);
    let fitted = columns_of(&times(kernel, &alphas, meter)?);
    let alphas = columns_of(&alphas);
    let (mut term_sizes, mut residuals, mut perturbations) = (Vec::new(), Vec::new(), Vec::new());
    for (y, alpha, fitted) in itertools::izip!(rhs, &alphas, &fitted) {
        let residual: Vec<f64> = (0..n)
            .map(|i| y[i] - fitted[i] - shift * alpha[i])
            .collect();
        let backward_error =
            norm(&residual) / (trace * norm(alpha) + norm(y)).max(f64::MIN_POSITIVE);
        if backward_error.is_nan() || backward_error > ROUNDING {
            return Err(Error::Inaccurate(backward_error).into());
        }
        let term_size = norm(&(0..n).map(|i| alpha[i] * roots[i]).collect::<Vec<_>>());
        let noise = kernel.entry_error() * term_size;
        perturbations.push(
            (0..n)
                .map(|i| residual[i] + noise * roots[i] * unit_noise(i))
                .collect(),
        );
        residuals.push(norm(&residual) / norm(y).max(f64::MIN_POSITIVE));
        term_sizes.push(term_size);
    }
    let changes = columns_of(&inverse(&slices(&perturbations)));
    let parts = itertools::izip!(alphas, fitted, residuals, &perturbations, changes);
    let solutions = parts.map(|(alpha, fitted, residual, perturbation, change)| Solution {
        alpha,
        fitted,
        residual,
        error: ErrorEstimate::new(perturbation, change),
        rank: n,
        ill_conditioned: trace / lambda_min > DIGITS_LOST,
        underflows: trace < n as f64 * f64::MIN_POSITIVE / f64::EPSILON,
        algorithm: Algorithm::PackedCholesky,
    });
    Ok(PackedSolutions {
        solutions: solutions.collect(),
        term_sizes,
    })
}

/// Kx, with each tile below the diagonal serving its mirror image too.
fn times(
    kernel: &dyn Tiles,
    x: &Mat<f64>,
    meter: &dyn Meter,
) -> Result<Mat<f64>, sharplaw_core::Error> {
    let n = x.nrows();
    let mut product = Mat::zeros(n, x.ncols());
    let mut buffer = Storage::scratch(TILE.min(n), TILE.min(n));
    for left in (0..n).step_by(TILE) {
        for top in (left..n).step_by(TILE) {
            let (rows, columns) = (TILE.min(n - top), TILE.min(n - left));
            let mut tile = buffer.view_mut().submatrix_mut(0, 0, rows, columns);
            kernel.tile([top, left], tile.rb_mut(), meter)?;
            if top == left {
                mirror(tile.rb_mut());
            } else {
                let above = product.subrows_mut(left, columns);
                multiply_add(above, 1.0, tile.rb().transpose(), x.subrows(top, rows));
            }
            multiply_add(
                product.subrows_mut(top, rows),
                1.0,
                tile.rb(),
                x.subrows(left, columns),
            );
        }
    }
    Ok(product)
}

//! Conjugate gradients on rounded matrices, refined against the exact ones.

use sharplaw_linalg::{add_scaled, dot};

use crate::cg::{Iterate, conjugate_gradients};
use crate::system::slices;

/// A round on f32 matrices seldom gains more than this, whatever it is asked for.
const LEAST_AIM: f64 = 1e-4;

/// A system is given up after a round that leaves more than this share of its error.
const SLOWEST_GAIN: f64 = 0.05;

/// Applies the matrices of the given systems to their vectors.
type Times<'a, E> = dyn Fn(&[usize], &[&[f64]]) -> Result<Vec<Vec<f64>>, E> + 'a;

/// One product, quickly in f32 and exactly in f64.
pub struct Products<'a, F: ?Sized> {
    /// In f32.
    pub rounded: &'a F,
    /// In f64.
    pub exact: &'a F,
}

/// As [`conjugate_gradients`], with the steps on `rounded` and the residuals between rounds from
/// `exact`. The last round is trusted to gain as the one before did, so the caller must measure the
/// residual that it leaves.
pub fn refined_gradients<E>(
    rhs: &[&[f64]],
    tolerance: f64,
    max_steps: usize,
    Products { rounded, exact }: Products<'_, Times<'_, E>>,
    precondition: impl Fn(&[&[f64]]) -> Vec<Vec<f64>>,
) -> Result<Vec<Iterate>, E> {
    let sizes = |vectors: &[&[f64]]| -> Vec<f64> {
        let pairs = vectors.iter().zip(precondition(vectors));
        pairs.map(|(r, z)| dot(r, &z).abs().sqrt()).collect()
    };
    let first_sizes = sizes(rhs);
    let mut iterates: Vec<Iterate> = rhs.iter().map(|b| Iterate::start(b)).collect();
    let mut running: Vec<usize> = (0..rhs.len()).filter(|&c| !iterates[c].converged).collect();
    // The relative error of each system, and the share of it that its last round left.
    let mut errors = vec![1.0; rhs.len()];
    let mut gains = vec![1.0_f64; rhs.len()];
    while !running.is_empty() {
        let worst = running.iter().map(|&c| errors[c]).fold(0.0, f64::max);
        let aim = (tolerance / worst).max(LEAST_AIM);
        let residuals: Vec<&[f64]> = running.iter().map(|&c| &iterates[c].residual[..]).collect();
        let times = |places: &[usize], vectors: &[&[f64]]| {
            let systems: Vec<usize> = places.iter().map(|&place| running[place]).collect();
            rounded(&systems, vectors)
        };
        let corrections = conjugate_gradients(&residuals, aim, max_steps, times, &precondition)?;
        let mut corrections = corrections.into_iter();
        running.retain(|&c| {
            let correction = corrections.next().expect("a correction for each system");
            let iterate = &mut iterates[c];
            add_scaled(&mut iterate.x, 1.0, &correction.x);
            iterate.residual = correction.residual;
            iterate.steps += correction.steps;
            iterate.largest_step_size = iterate.largest_step_size.max(correction.largest_step_size);
            iterate.converged =
                correction.converged && errors[c] * aim.max(gains[c]) <= 2.0 * tolerance;
            correction.converged && !iterate.converged
        });
        if running.is_empty() {
            break;
        }

        let solutions: Vec<&[f64]> = running.iter().map(|&c| &iterates[c].x[..]).collect();
        let mut residuals = exact(&running, &solutions)?;
        for (residual, &c) in residuals.iter_mut().zip(&running) {
            residual
                .iter_mut()
                .zip(rhs[c])
                .for_each(|(entry, b)| *entry = b - *entry);
        }
        let mut measured = sizes(&slices(&residuals)).into_iter().zip(residuals);
        running.retain(|&c| {
            let (size, residual) = measured.next().expect("a residual for each system");
            let error = size / first_sizes[c];
            (gains[c], errors[c]) = (error / errors[c], error);
            iterates[c].residual = residual;
            iterates[c].converged = error <= 2.0 * tolerance;
            gains[c] <= SLOWEST_GAIN && !iterates[c].converged
        });
    }
    Ok(iterates)
}

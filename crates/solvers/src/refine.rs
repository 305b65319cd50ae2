//! Iterative solves with a Cholesky factor that is only close to the kernel's.

use std::convert::Infallible;

use faer::MatRef;
use sharplaw_linalg::{Real, Storage, add_scaled, cholesky_solve, dot, symmetric_times};

use crate::cg::conjugate_gradients;
use crate::solution::System;

/// Rounds of refinement before giving up.
const ROUNDS: usize = 3;

/// α and Kα for each size, and the steps that the slowest took.
pub(crate) struct Solved {
    pub alphas: Vec<Vec<f64>>,
    pub fitted: Vec<Vec<f64>>,
    pub steps: usize,
}

fn slices(vectors: &[Vec<f64>]) -> Vec<&[f64]> {
    vectors.iter().map(Vec::as_slice).collect()
}

/// Conjugate gradients on (a + shift·I)x = b for each b, preconditioned by the factor `l`.
fn iterate<T: Real>(
    a: MatRef<'_, T>,
    shift: f64,
    l: MatRef<'_, T>,
    rights: &[&[f64]],
    tolerance: f64,
    max_steps: usize,
) -> Option<(Vec<Vec<f64>>, usize)> {
    let times =
        |_: &[usize], vectors: &[&[f64]]| Ok::<_, Infallible>(symmetric_times(a, shift, vectors));
    let Ok(iterates) = conjugate_gradients(rights, tolerance, max_steps, times, |vectors| {
        cholesky_solve(l, vectors)
    });
    let steps = iterates.iter().map(|iterate| iterate.steps).max()?;
    let solutions = iterates
        .into_iter()
        .map(|iterate| iterate.converged.then_some(iterate.x));
    Some((solutions.collect::<Option<_>>()?, steps))
}

/// Solves each leading size in f64.
pub(crate) fn in_double(
    system: System<'_>,
    sizes: &[usize],
    l: MatRef<'_, f64>,
    tolerance: f64,
    max_steps: usize,
) -> Option<Solved> {
    let (alphas, steps) = iterate(
        system.kernel,
        system.shift,
        l,
        &system.labels(sizes),
        tolerance,
        max_steps,
    )?;
    Some(Solved {
        fitted: symmetric_times(system.kernel, 0.0, &slices(&alphas)),
        alphas,
        steps,
    })
}

/// Solves each leading size on an f32 copy of the kernel, which stays in cache where the kernel
/// would not, and refines until the residual of the f64 kernel meets the tolerance.
pub(crate) fn in_single(
    system: System<'_>,
    sizes: &[usize],
    l: MatRef<'_, f32>,
    tolerance: f64,
    max_steps: usize,
) -> Option<Solved> {
    let (copy, labels) = (
        Storage::<f32>::lower_of(system.kernel, system.shift),
        system.labels(sizes),
    );
    let mut gaps: Vec<Vec<f64>> = labels.iter().map(|y| y.to_vec()).collect();
    let mut alphas: Vec<Vec<f64>> = sizes.iter().map(|&n| vec![0.0; n]).collect();
    let (mut error, mut steps) = (1.0, 0);
    for _ in 0..ROUNDS {
        let (corrections, taken) = iterate(
            copy.view(),
            0.0,
            l,
            &slices(&gaps),
            0.5 * tolerance / error,
            max_steps,
        )?;
        steps += taken;
        alphas
            .iter_mut()
            .zip(&corrections)
            .for_each(|(alpha, correction)| add_scaled(alpha, 1.0, correction));
        let fitted = symmetric_times(system.kernel, 0.0, &slices(&alphas));
        gaps = alphas
            .iter()
            .zip(&fitted)
            .map(|(alpha, fitted)| system.gap(alpha, fitted))
            .collect();
        // The factor is of a smaller kernel, so this bounds the relative error of θ.
        let bound = |(c, search): (usize, Vec<f64>)| {
            (dot(&gaps[c], &search) / dot(labels[c], &alphas[c]))
                .abs()
                .sqrt()
        };
        error = cholesky_solve(l, &slices(&gaps))
            .into_iter()
            .enumerate()
            .map(bound)
            .fold(0.0, f64::max);
        if error <= 2.0 * tolerance {
            return Some(Solved {
                alphas,
                fitted,
                steps,
            });
        }
    }
    None
}

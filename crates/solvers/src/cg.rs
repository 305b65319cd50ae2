//! Preconditioned conjugate gradients, for many systems in step.

use sharplaw_linalg::{add_scaled, dot, norm};

/// Where conjugate gradients left one system.
#[derive(Clone, Debug)]
pub struct Iterate {
    /// The solution so far.
    pub x: Vec<f64>,
    /// b − Ax, as the recurrence has it.
    pub residual: Vec<f64>,
    /// The largest step size, which estimates the largest eigenvalue of A⁻¹M.
    pub largest_step_size: f64,
    /// The products with the matrix that it took.
    pub steps: usize,
    /// Whether it met the tolerance.
    pub converged: bool,
}

impl Iterate {
    pub(crate) fn start(b: &[f64]) -> Self {
        Self {
            x: vec![0.0; b.len()],
            residual: b.to_vec(),
            largest_step_size: 0.0,
            steps: 0,
            converged: norm(b) == 0.0,
        }
    }
}

/// A system that is still running.
struct Search {
    system: usize,
    direction: Vec<f64>,
    /// rᵀz with z = M⁻¹r, now and at the start.
    rz: f64,
    first_rz: f64,
}

/// Solves A_c x = b_c for every c, to a relative tolerance.
///
/// `times(systems, vectors)` applies the matrices of the systems still running, and
/// `precondition` applies M⁻¹ to each vector. The error is measured as √(rᵀM⁻¹r), which for a
/// kernel is about the error of θ, whatever the condition number.
pub fn conjugate_gradients<E>(
    rhs: &[&[f64]],
    tolerance: f64,
    max_steps: usize,
    mut times: impl FnMut(&[usize], &[&[f64]]) -> Result<Vec<Vec<f64>>, E>,
    precondition: impl Fn(&[&[f64]]) -> Vec<Vec<f64>>,
) -> Result<Vec<Iterate>, E> {
    let mut iterates: Vec<Iterate> = rhs.iter().map(|b| Iterate::start(b)).collect();
    let mut running: Vec<Search> = Vec::new();
    for (system, z) in precondition(rhs).into_iter().enumerate() {
        let rz = dot(rhs[system], &z);
        if rz > 0.0 {
            running.push(Search {
                system,
                direction: z,
                rz,
                first_rz: rz,
            });
        }
    }
    for step in 1..=max_steps {
        if running.is_empty() {
            break;
        }
        let systems: Vec<usize> = running.iter().map(|search| search.system).collect();
        let directions: Vec<&[f64]> = running.iter().map(|search| &search.direction[..]).collect();
        let mut products = times(&systems, &directions)?.into_iter();
        running.retain(|search| {
            let a_p = products.next().expect("a product for each direction");
            let step_size = search.rz / dot(&search.direction, &a_p);
            let iterate = &mut iterates[search.system];
            iterate.steps = step;
            iterate.largest_step_size = iterate.largest_step_size.max(step_size);
            add_scaled(&mut iterate.x, step_size, &search.direction);
            add_scaled(&mut iterate.residual, -step_size, &a_p);
            // Anything else means that the matrix is not positive definite as it was applied.
            step_size > 0.0 && step_size.is_finite()
        });

        let residual_of = |search: &Search| &iterates[search.system].residual[..];
        let residuals: Vec<&[f64]> = running.iter().map(residual_of).collect();
        let mut preconditioned = precondition(&residuals).into_iter();
        running.retain_mut(|search| {
            let mut z = preconditioned.next().expect("a vector for each residual");
            let iterate = &mut iterates[search.system];
            let rz = dot(&iterate.residual, &z);
            iterate.converged = rz.abs() <= tolerance * tolerance * search.first_rz
                && norm(&iterate.residual) <= 10.0 * tolerance * norm(rhs[search.system]);
            add_scaled(&mut z, rz / search.rz, &search.direction);
            search.direction = z;
            search.rz = rz;
            !iterate.converged
        });
    }
    Ok(iterates)
}

/// The tolerance to ask for with a ridge. The error is then measured against ‖θ‖² + shift·‖α‖², of
/// which θ can be a small part, and the ridge makes the further steps few.
pub fn tolerance_with_shift(tolerance: f64, shift: f64) -> f64 {
    if shift > 0.0 {
        tolerance / 10.0
    } else {
        tolerance
    }
}

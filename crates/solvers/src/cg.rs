//! Preconditioned conjugate gradients, for many systems in step.

use sharplaw_linalg::{add_scaled, dot, norm};

/// Where conjugate gradients left one system.
#[derive(Clone, Debug)]
pub struct Iterate {
    /// The solution so far.
    pub x: Vec<f64>,
    /// The products with the matrix that it took.
    pub steps: usize,
    /// Whether it met the tolerance.
    pub converged: bool,
}

struct State {
    system: usize,
    residual: Vec<f64>,
    direction: Vec<f64>,
    /// rᵀM⁻¹r, now and at the start.
    energy: f64,
    first_energy: f64,
}

/// Solves A_c x = b_c for every c, to a relative tolerance.
///
/// `times(systems, vectors)` applies the matrices of the systems still running, and
/// `precondition` applies M⁻¹ to each vector. The error is measured as √(rᵀM⁻¹r), which for a
/// kernel is about the error of θ, whatever the condition number.
pub fn conjugate_gradients<E>(
    rights: &[&[f64]],
    tolerance: f64,
    max_steps: usize,
    mut times: impl FnMut(&[usize], &[&[f64]]) -> Result<Vec<Vec<f64>>, E>,
    precondition: impl Fn(&[&[f64]]) -> Vec<Vec<f64>>,
) -> Result<Vec<Iterate>, E> {
    let start = |b: &&[f64]| Iterate {
        x: vec![0.0; b.len()],
        steps: 0,
        converged: norm(b) == 0.0,
    };
    let mut iterates: Vec<Iterate> = rights.iter().map(start).collect();
    let mut running: Vec<State> = Vec::new();
    for (system, direction) in precondition(rights).into_iter().enumerate() {
        let (residual, energy) = (rights[system].to_vec(), dot(rights[system], &direction));
        if energy > 0.0 {
            running.push(State {
                system,
                residual,
                direction,
                energy,
                first_energy: energy,
            });
        }
    }
    for step in 1..=max_steps {
        if running.is_empty() {
            break;
        }
        let systems: Vec<usize> = running.iter().map(|state| state.system).collect();
        let directions: Vec<&[f64]> = running
            .iter()
            .map(|state| state.direction.as_slice())
            .collect();
        let mut images = times(&systems, &directions)?.into_iter();
        running.retain_mut(|state| {
            let image = images.next().expect("an image for each direction");
            let length = state.energy / dot(&state.direction, &image);
            let iterate = &mut iterates[state.system];
            iterate.steps = step;
            add_scaled(&mut iterate.x, length, &state.direction);
            add_scaled(&mut state.residual, -length, &image);
            // Anything else means that the matrix is not positive definite as it was applied.
            length > 0.0 && length.is_finite()
        });
        let residuals: Vec<&[f64]> = running
            .iter()
            .map(|state| state.residual.as_slice())
            .collect();
        let mut searches = precondition(&residuals).into_iter();
        running.retain_mut(|state| {
            let mut search = searches.next().expect("a search for each residual");
            let energy = dot(&state.residual, &search);
            let converged = energy.abs() <= tolerance * tolerance * state.first_energy
                && norm(&state.residual) <= 10.0 * tolerance * norm(rights[state.system]);
            iterates[state.system].converged = converged;
            add_scaled(&mut search, energy / state.energy, &state.direction);
            (state.direction, state.energy) = (search, energy);
            !converged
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

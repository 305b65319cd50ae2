//! The memory and time of each route, and the choice between them.
//!
//! Work is counted in operations of an f64 matrix product, so that choices depend on the sizes
//! alone and not on the machine's mood. A step that runs below that rate counts for more.

mod layout;
mod routes;
mod stages;

pub(crate) use layout::{Cost, Layout, Room};
pub(crate) use routes::{formed, implicit, limit, limit_population, widest_below_n};
pub(crate) use stages::{
    LIMIT_ENTRY_WORK, eigenvalue_work, norm_work, preconditioner_work, solve_work, step_work, steps,
};

use crate::problem::{Problem, extent};
use crate::{Job, Method, Model, Precision};

/// Below this much work, about a twentieth of a second, everything is done in f64.
const SMALL: f64 = 2e9;

/// The problems of one draw, by the route that each takes first.
pub(crate) struct Routes<'p> {
    pub implicit: Vec<&'p Problem>,
    pub formed: Vec<&'p Problem>,
    pub limit: Vec<&'p Problem>,
    pub network: Vec<&'p Problem>,
    pub cost: Cost,
    /// The memory needed even if every cell falls back to f64.
    pub least_bytes: f64,
    pub description: Vec<String>,
}

impl<'p> Routes<'p> {
    pub fn choose(job: &Job<'_>, problems: &[&'p Problem], room: Room) -> Self {
        let (network, linear): (Vec<&Problem>, Vec<_>) =
            problems.iter().partition(|problem| problem.is_network());
        let (limits, finite): (Vec<&Problem>, Vec<_>) =
            linear.into_iter().partition(|problem| problem.is_limit());
        let (mut wide, mut rest): (Vec<&Problem>, Vec<_>) = finite
            .iter()
            .partition(|problem| suits_single(job, problem));
        let all_formed = formed(job, &finite, room).1;
        let split = implicit(job, &wide, room)
            .1
            .then(formed(job, &rest, room).1);
        if all_formed.work < SMALL || split.work >= all_formed.work || split.bytes > room.bytes {
            (wide, rest) = (Vec::new(), finite);
        }

        let (mut cost, mut description) = (routes::drawing(job, extent(problems).0), Vec::new());
        let single = implicit(job, &wide, room);
        let double = formed(job, &rest, room);
        let ways = [
            (
                &wide,
                single.1,
                format!("conjugate gradients on f32 features, {}", single.0),
            ),
            (&rest, double.1, format!("kernels in f64, {}", double.0)),
            (
                &limits,
                limit(job, &limits, room).1,
                "kernels at infinite width".into(),
            ),
            (
                &network,
                routes::network(job, &network),
                "networks by gradient descent".into(),
            ),
        ];
        for (_, way, words) in ways.into_iter().filter(|way| !way.0.is_empty()) {
            cost = cost.then(way);
            description.push(words);
        }
        let least_bytes = cost.bytes.max(all_formed.bytes);
        Self {
            implicit: wide,
            formed: rest,
            limit: limits,
            network,
            cost,
            least_bytes,
            description,
        }
    }

    pub fn all(&self) -> Vec<&'p Problem> {
        [&self.implicit, &self.formed, &self.limit, &self.network]
            .into_iter()
            .flatten()
            .copied()
            .collect()
    }
}

/// Whether a problem may try f32 features. Near k = n conjugate gradients are slow and the
/// rounding is amplified, and where φ jumps one rounded sign is a whole step.
fn suits_single(job: &Job<'_>, problem: &Problem) -> bool {
    let (settings, cell) = (job.settings, &problem.cell);
    let needs_f64 = settings.spectrum || settings.interaction || settings.attack || settings.save;
    settings.precision == Precision::Auto
        && settings.method == Method::Direct
        && !needs_f64
        && cell.model == Model::Rf
        && problem.k() / 2 >= cell.n
        && job.activations[cell.activation]
            .traits()
            .is_ok_and(|traits| !traits.value_jumps)
}

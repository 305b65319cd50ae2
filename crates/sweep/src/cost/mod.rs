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

use crate::implicit::Grade;
use crate::problem::{Problem, extent};
use crate::{Job, Method, Model, Precision};

/// Below this much work, about a twentieth of a second, every kernel is formed in f64.
const SMALL: f64 = 2e9;

/// The problems of one draw, by the route that each takes first.
pub(crate) struct Routes<'p> {
    pub implicit: Vec<&'p Problem>,
    pub formed: Vec<&'p Problem>,
    pub limit: Vec<&'p Problem>,
    pub network: Vec<&'p Problem>,
    pub grade: Grade,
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
        let all_formed = formed(job, &finite, room).1;
        let grade = first_grade(job);
        let (wide, rest) = split(job, finite, room, grade);

        let (mut cost, mut description) = (routes::drawing(job, extent(problems).0), Vec::new());
        let likely =
            [likely_grade(job), grade].map(|grade| (grade, implicit(job, &wide, room, grade)));
        let (likely, iterated) = likely[usize::from(likely[0].1.1.bytes > room.bytes)];
        let factored = formed(job, &rest, room);
        let ways = [
            (
                &wide,
                iterated.1,
                format!(
                    "conjugate gradients on f{} features, {}",
                    64.0 * likely.size,
                    iterated.0
                ),
            ),
            (&rest, factored.1, format!("kernels in f64, {}", factored.0)),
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
            grade,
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

/// The precision that is tried first.
fn first_grade(job: &Job<'_>) -> Grade {
    match job.settings.precision {
        Precision::Auto => Grade::SINGLE,
        Precision::F64 => Grade::DOUBLE,
    }
}

/// The precision to expect. A dataset's kernel is seldom conditioned well enough for f32.
pub(crate) fn likely_grade(job: &Job<'_>) -> Grade {
    if job.source.available().is_some() {
        Grade::DOUBLE
    } else {
        first_grade(job)
    }
}

/// Divides problems of finite width between the implicit route and the formed one.
pub(crate) fn split<'p>(
    job: &Job<'_>,
    problems: Vec<&'p Problem>,
    room: Room,
    grade: Grade,
) -> (Vec<&'p Problem>, Vec<&'p Problem>) {
    let all_formed = formed(job, &problems, room).1;
    if all_formed.work < SMALL {
        return (Vec::new(), problems);
    }
    let (wide, rest): (Vec<&Problem>, Vec<_>) = problems
        .iter()
        .partition(|problem| suits_implicit(job, problem));
    let divided = implicit(job, &wide, room, grade)
        .1
        .then(formed(job, &rest, room).1);
    if divided.work < all_formed.work && divided.bytes <= room.bytes {
        (wide, rest)
    } else {
        (Vec::new(), problems)
    }
}

/// Whether a problem may try the implicit route. Near k = n conjugate gradients are slow and the
/// rounding is amplified, and where φ jumps one rounded sign is a whole step.
fn suits_implicit(job: &Job<'_>, problem: &Problem) -> bool {
    let (settings, cell) = (job.settings, &problem.cell);
    let needs_kernel =
        settings.spectrum || settings.interaction || settings.attack || settings.save;
    settings.method == Method::Direct
        && !needs_kernel
        && cell.model == Model::Rf
        && problem.k() / 2 >= cell.n
        && job.activations[cell.activation]
            .traits()
            .is_ok_and(|traits| !traits.value_jumps)
}

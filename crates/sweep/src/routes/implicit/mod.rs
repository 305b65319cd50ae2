//! The route for wide random features: conjugate gradients instead of K, with H in f32, f64 or both.
//!
//! Forming K costs n²k, and applying HHᵀ to a vector 4nk. Preconditioned by the kernel at infinite
//! width, each step shrinks the error by about √(n/k), so a dozen steps do. Every cell takes its
//! step in one pass over H. The vectors and the long sums are always f64.

mod cost;
mod precision;
mod solver;

use std::sync::Arc;

use sharplaw_activation::Order;
use sharplaw_core::Cost;
use sharplaw_features::{Architecture, Float, Hidden, Layer, NamedActivation, Points};
use sharplaw_linalg::{Storage, cholesky_in_place, for_each_column};
use sharplaw_theory::series_kernel;

use super::formed::Formed;
use super::route::{Assignment, Route, select};
use crate::job::Job;
use crate::layout::{Layout, MemoryBudget};
use crate::problem::{Problem, by_kernel, largest_k, largest_n, split_by_ridge};
use crate::settings::Method;
use crate::trial::Trial;
pub(super) use precision::PrecisionPolicy;
use precision::{Arithmetic, Rounding};
use solver::Solver;

/// Below this much work, about a twentieth of a second, every kernel is formed.
const LEAST_WORK: f64 = 2e9;

pub(super) struct Implicit(pub PrecisionPolicy);

impl Implicit {
    fn suits_job(&self, job: &Job<'_>) -> bool {
        let settings = job.settings;
        let needs = settings.needs();
        // The estimate of f32's error takes the neurons to point every way.
        let precision_allowed = match self.0.arithmetic {
            Arithmetic::Single => settings.allows_single() && job.weights.is_none(),
            Arithmetic::Mixed => settings.allows_single(),
            Arithmetic::Double => true,
        };
        let needs_matrices = needs.kernel || needs.predictor;
        settings.method == Method::Direct && !needs_matrices && precision_allowed
    }
}

/// Near k = n conjugate gradients are slow and the rounding is amplified, and where φ jumps one
/// rounded sign is a whole step.
fn suits_problem(job: &Job<'_>, problem: &Problem) -> bool {
    let is_wide = problem.has_finite_kernel() && problem.k() / 2 >= problem.cell.n;
    let is_continuous = || {
        job.activation(problem)
            .properties()
            .is_ok_and(|found| !found.value_jumps)
    };
    is_wide && problem.features().is_hidden_layer() && is_continuous()
}

impl Route for Implicit {
    fn is_shortcut(&self) -> bool {
        true
    }

    /// A dataset's kernel is seldom conditioned well enough for f32.
    fn is_likely(&self, job: &Job<'_>) -> bool {
        self.0.arithmetic != Arithmetic::Single || job.source().available().is_none()
    }

    fn plan<'p>(
        &self,
        job: &Job<'_>,
        problems: &[&'p Problem],
        budget: MemoryBudget,
    ) -> Option<Assignment<'p>> {
        if !self.suits_job(job) {
            return None;
        }
        let formed = |problems: &[&Problem]| {
            let assignment = Formed { iterate: true }.plan(job, problems, budget);
            assignment.map_or(Cost::default(), |assignment| assignment.cost)
        };
        let all_formed = formed(problems).work;
        if all_formed < LEAST_WORK {
            return None;
        }
        let wide = select(problems, |problem| suits_problem(job, problem))?;
        let (layout, cost) = match self.0.arithmetic {
            Arithmetic::Single => cost::best_layout::<f32>(job, &wide, self.0, budget),
            _ => cost::best_layout::<f64>(job, &wide, self.0, budget),
        };
        if self.0.is_mixed() && !layout.keep {
            return None;
        }
        let precision = match self.0.arithmetic {
            Arithmetic::Single => "f32",
            Arithmetic::Mixed => "f32 and f64",
            Arithmetic::Double => "f64",
        };
        let assignment = Assignment {
            problems: wide,
            layout,
            cost,
            description: format!("conjugate gradients on {precision} features, {layout}"),
        };
        let divided = cost.work + formed(&assignment.rest_of(problems)).work;
        (divided < all_formed).then_some(assignment)
    }

    fn run(&self, trial: &Trial<'_>, assignment: &Assignment<'_>) {
        let Assignment {
            problems, layout, ..
        } = assignment;
        match self.0.arithmetic {
            Arithmetic::Single => answer::<f32>(trial, problems, *layout, self.0),
            _ => answer::<f64>(trial, problems, *layout, self.0),
        }
    }
}

/// The problems of one activation and ridge, and how that activation's features are rounded.
struct Group<'p> {
    problems: Vec<&'p Problem>,
    rounding: Rounding,
}

fn answer<T: Float>(
    trial: &Trial<'_>,
    problems: &[&Problem],
    layout: Layout,
    policy: PrecisionPolicy,
) {
    let points = trial.points(largest_n(problems));
    let neurons = trial.shared_layer.clone().in_blocks_of(layout.block);
    let mut layer = Arc::new(Layer::<T>::new(points.clone(), neurons.clone()));
    let mut groups = Vec::new();
    for kernel in by_kernel(problems) {
        let activation = trial.job.activation(kernel[0]);
        let Some(rounding) =
            Rounding::measure(&layer, &points, &neurons, activation, largest_k(kernel))
        else {
            continue;
        };
        let by_ridge = split_by_ridge(kernel).into_iter();
        groups.extend(by_ridge.map(|problems| Group { problems, rounding }));
    }

    let mut next_gram = None;
    let mut started = false;
    for (index, group) in groups.iter().enumerate() {
        let is_last = index + 1 == groups.len();
        let first = group.problems[0];
        let activation = trial.job.activation(first);
        let gram = next_gram
            .take()
            .unwrap_or_else(|| covariance(&points, first.shared_layer()));
        next_gram = (!is_last).then(|| Storage::lower_of(gram.view(), 0.0));
        let Some(factor) = preconditioner(trial, activation, gram, first.cell.ridge) else {
            continue;
        };
        let solver = Solver {
            trial,
            factor,
            rounding: group.rounding,
            policy,
        };
        let (promising, doubtful) = solver.screen(&group.problems);
        if largest_k(&doubtful) == largest_k(&group.problems) {
            // The whole layer will be made by the next route, so making it here too would not pay.
            if !started && policy.arithmetic != Arithmetic::Double {
                break;
            }
            continue;
        }
        let unshared = Arc::get_mut(&mut layer).expect("the last hidden layer was dropped");
        if !started && layout.keep && unshared.keep(largest_k(problems), trial.meter).is_err() {
            break;
        }
        started = true;
        let preactivations = is_last.then(|| unshared.take_preactivations()).flatten();
        let hidden = Hidden::new(&layer, &activation.function, Order::Value).stored(preactivations);
        if solver.answer(&hidden, &promising, layout).is_err() {
            break;
        }
    }
}

/// The lower triangle of the covariance of a neuron's pre-activations, σ_w²·XᵀX/d + σ_b².
fn covariance(points: &Points, layer: Architecture) -> Storage<f64> {
    let mut gram = points.gram(layer.weight_scale.powi(2) / points.all.nrows() as f64);
    if layer.bias != 0.0 {
        for_each_column(gram.view_mut(), |j, column| {
            let lower = column[j..].iter_mut();
            lower.for_each(|entry| *entry += layer.bias.powi(2));
        });
    }
    gram
}

/// Turns that covariance into the Cholesky factor of an approximate K/k + ridge·I at infinite width.
fn preconditioner(
    trial: &Trial<'_>,
    activation: &NamedActivation,
    mut factor: Storage<f64>,
    ridge: f64,
) -> Option<Storage<f64>> {
    let n = factor.view().nrows();
    trial
        .meter
        .spend(cost::preconditioner_work(n as f64))
        .ok()?;
    let properties = activation.properties().ok()?;
    series_kernel(&*activation.function, properties, factor.view_mut()).ok()?;
    for i in 0..n {
        factor.view_mut()[(i, i)] += ridge;
    }
    cholesky_in_place(factor.view_mut()).ok()?;
    Some(factor)
}

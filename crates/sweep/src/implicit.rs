//! The route for wide random features: conjugate gradients instead of K, with H in f32 or f64.
//!
//! Forming K costs n²k, and applying HHᵀ to a vector 4nk. Preconditioned by the kernel at infinite
//! width, each step shrinks the error by about √(n/k), so a dozen steps do. Every cell takes its
//! step in one pass over H. The vectors and the long sums stay in f64.
//!
//! A small residual does not show that S is right, since it is the residual of rounded features.
//! So the rounding is measured, and carried through to each gradient: see [`Check`].

use sharplaw_data::{Purpose, fill_normal};
use sharplaw_features::{Features, Fit, Float, Hidden, Inputs, Layer, Response, respond_rf};
use sharplaw_linalg::{
    Storage, add_gram, add_scaled, cholesky_in_place, cholesky_solve, column, dot, norm,
};
use sharplaw_solvers::{Algorithm, DIGITS_LOST, Solution, conjugate_gradients};
use sharplaw_theory::series_kernel;

use crate::cost::{self, Layout};
use crate::measure::{self, Extras, Solved};
use crate::problem::{Problem, by_activation, extent, ridges};
use crate::trial::Trial;
use crate::{Error, Subject};

/// What the route aims for in one precision.
#[derive(Clone, Copy)]
pub(crate) struct Grade {
    /// The size of an entry of H, against f64.
    pub size: f64,
    /// The relative error in θ at which conjugate gradients stop.
    pub tolerance: f64,
    epsilon: f64,
    /// The largest estimated relative error of a gradient, as a vector. Rounding errors point
    /// every way, so its length, and with it S, is some tens of times closer.
    gradient_error: f64,
    algorithm: Algorithm,
}

impl Grade {
    pub const SINGLE: Self = Self {
        size: 0.5,
        tolerance: 1e-6,
        epsilon: f32::EPSILON as f64,
        gradient_error: 2e-5,
        algorithm: Algorithm::PcgF32Features,
    };
    pub const DOUBLE: Self = Self {
        size: 1.0,
        tolerance: 1e-11,
        epsilon: f64::EPSILON,
        gradient_error: 1e-10,
        algorithm: Algorithm::PcgFeatures,
    };
}

/// Neurons computed in both precisions to measure the rounding.
const SAMPLED_NEURONS: usize = 48;

/// Returns the problems that it could not answer accurately.
pub(crate) fn run<'p>(
    trial: &Trial<'_>,
    problems: &[&'p Problem],
    grade: Grade,
) -> Vec<&'p Problem> {
    match grade.algorithm {
        _ if problems.is_empty() => Vec::new(),
        Algorithm::PcgF32Features => run_in::<f32>(trial, problems, grade),
        _ => run_in::<f64>(trial, problems, grade),
    }
}

fn run_in<'p, T: Float>(
    trial: &Trial<'_>,
    problems: &[&'p Problem],
    grade: Grade,
) -> Vec<&'p Problem> {
    let ((n, k), (layout, _)) = (
        extent(problems),
        cost::implicit(&trial.job, problems, trial.room, grade),
    );
    let inputs = trial.inputs(n, layout.block);
    let (mut layer, mut kept) = (Layer::<T>::new(inputs), false);
    let groups: Vec<_> = by_activation(problems).collect();
    let roundings = roundings(trial, inputs, &layer, &groups, grade);
    let mut inner = None;
    let mut answered = Vec::new();
    for (index, (group, rounding)) in groups.iter().zip(roundings).enumerate() {
        let subject = trial.subject(group[0]);
        let ridges = ridges(group);
        for (place, &ridge) in ridges.iter().enumerate() {
            let last = index + 1 == groups.len() && place + 1 == ridges.len();
            let Some(rounding) = rounding else { continue };
            let all = inner.take().unwrap_or_else(|| scaled_inner(trial, n));
            inner = (!last).then(|| Storage::lower_of(all.view(), 0.0));
            let Some(factor) = preconditioner(trial, subject, all, ridge) else {
                continue;
            };
            let chosen = |problem: &&Problem| problem.cell.ridge == ridge;
            let solver = Solver {
                trial,
                factor,
                rounding,
                grade,
            };
            let promising = solver.promising(group.iter().copied().filter(chosen).collect());
            if promising.is_empty() {
                continue;
            }
            if layout.keep && !std::mem::replace(&mut kept, true) && layer.keep(k).is_err() {
                return Vec::new();
            }
            let taken = if last {
                layer.take_preactivations()
            } else {
                None
            };
            let hidden = Hidden::new(&layer, &*subject.function, Features::Random).stored(taken);
            answered.extend(
                solver
                    .answer(&hidden, &promising, layout)
                    .unwrap_or_default(),
            );
        }
    }
    answered.sort_unstable();
    problems
        .iter()
        .copied()
        .filter(|problem| answered.binary_search(&problem.members[0]).is_err())
        .collect()
}

/// The root mean square of an entry of H, and of its error with that of the products that read it.
#[derive(Clone, Copy)]
struct Rounding {
    size: f64,
    error: f64,
}

/// Each activation's rounding, unless H overflows or has nothing left.
fn roundings<T: Float>(
    trial: &Trial<'_>,
    inputs: Inputs<'_>,
    narrow: &Layer<'_, T>,
    groups: &[&[&Problem]],
    grade: Grade,
) -> Vec<Option<Rounding>> {
    fn sample<T: Float>(layer: &Layer<'_, T>, subject: &Subject, count: usize) -> Option<Vec<f64>> {
        let (hidden, mut values) = (
            Hidden::new(layer, &*subject.function, Features::Random),
            Vec::new(),
        );
        let read = hidden.for_each_block(0..count, |block| {
            values.extend(
                (0..block.h.ncols())
                    .flat_map(|j| column(block.h, j))
                    .map(|&value| value.into()),
            );
            Ok(())
        });
        (read.is_ok() && hidden.check(usize::MAX, count).is_ok()).then_some(values)
    }
    let wide = Layer::<f64>::new(inputs);
    let rounding = |group: &&[&Problem]| {
        let (subject, count) = (
            trial.subject(group[0]),
            SAMPLED_NEURONS.min(extent(group).1),
        );
        let (mut errors, exact) = (
            sample(narrow, subject, count)?,
            sample(&wide, subject, count)?,
        );
        add_scaled(&mut errors, -1.0, &exact);
        let (error, size) = (
            sharplaw_metrics::root_mean_square(&errors),
            sharplaw_metrics::root_mean_square(&exact),
        );
        (size > 1e-12).then(|| Rounding {
            size,
            error: error.hypot(2.0 * grade.epsilon * size),
        })
    };
    groups.iter().map(rounding).collect()
}

/// The lower triangle of XᵀX/d.
fn scaled_inner(trial: &Trial<'_>, n: usize) -> Storage<f64> {
    let mut inner = Storage::zeros(n, n);
    add_gram(
        inner.view_mut(),
        1.0 / trial.d() as f64,
        trial.sample.x.subcols(0, n).transpose(),
    );
    inner
}

/// Turns XᵀX/d into the Cholesky factor of an approximate K/k + ridge·I at infinite width.
fn preconditioner(
    trial: &Trial<'_>,
    subject: &Subject,
    mut factor: Storage<f64>,
    ridge: f64,
) -> Option<Storage<f64>> {
    let n = factor.view().nrows();
    series_kernel(
        &*subject.function,
        subject.traits().ok()?,
        factor.view_mut(),
    )
    .ok()?;
    (0..n).for_each(|i| factor.view_mut()[(i, i)] += ridge);
    cholesky_in_place(factor.view_mut()).ok()?;
    trial.spend(cost::preconditioner_work(n as f64)).ok()?;
    Some(factor)
}

/// Solves the problems of one activation and ridge.
struct Solver<'t> {
    trial: &'t Trial<'t>,
    factor: Storage<f64>,
    rounding: Rounding,
    grade: Grade,
}

impl Solver<'_> {
    /// The problems worth trying, judged at infinite width before any feature is computed.
    fn promising<'p>(&self, mut problems: Vec<&'p Problem>) -> Vec<&'p Problem> {
        let labels: Vec<&[f64]> = problems
            .iter()
            .map(|problem| &self.trial.sample.y[..problem.cell.n])
            .collect();
        let mut alphas = cholesky_solve(self.factor.view(), &labels)
            .into_iter()
            .zip(labels);
        problems.retain(|problem| {
            let (alpha, y) = alphas.next().expect("a solution for each problem");
            let error = self.rounding.error * norm(&alpha) / dot(&alpha, y).sqrt();
            error / (1.0 - problem.cell.n as f64 / problem.k() as f64)
                < 0.7 * self.grade.gradient_error
        });
        problems
    }

    /// Answers what it can, and returns the first cell of each problem that it answered.
    fn answer<T: Float>(
        &self,
        hidden: &Hidden<'_, T>,
        problems: &[&Problem],
        layout: Layout,
    ) -> Result<Vec<usize>, Error> {
        let trial = self.trial;
        // For each n, random labels at its least width. They are fitted only if K is nonsingular,
        // at every greater width too, and their gradient shows what noise in the labels does.
        let mut probes: Vec<&Problem> = problems.to_vec();
        probes.sort_by_key(|problem| (problem.cell.n, problem.k()));
        probes.dedup_by_key(|problem| problem.cell.n);
        let mut noise = vec![0.0; extent(problems).0];
        fill_normal(trial.key, Purpose::Probe, 0, &mut noise);
        let systems: Vec<&Problem> = [&probes, problems].concat();
        let labels = |c: usize| {
            let all = if c < probes.len() {
                &noise
            } else {
                &trial.sample.y
            };
            &all[..systems[c].cell.n]
        };
        let rights: Vec<&[f64]> = (0..systems.len()).map(labels).collect();

        let times = |running: &[usize], vectors: &[&[f64]]| {
            let widths: Vec<usize> = running.iter().map(|&c| systems[c].k()).collect();
            let mut images = hidden.kernel_times(&widths, vectors)?;
            for ((image, vector), &c) in images.iter_mut().zip(vectors).zip(running) {
                add_scaled(image, systems[c].shift(trial.d()), vector);
            }
            Ok::<_, Error>(images)
        };
        let expected = probes
            .iter()
            .map(|probe| cost::steps(probe, self.grade))
            .fold(0.0, f64::max);
        let precondition = |vectors: &[&[f64]]| cholesky_solve(self.factor.view(), vectors);
        let iterates = conjugate_gradients(
            &rights,
            self.grade.tolerance,
            10 + 3 * expected as usize,
            times,
            precondition,
        )?;

        let (mut answered, mut noise_gains) = (Vec::new(), vec![None; probes.len()]);
        for batch in (0..systems.len()).collect::<Vec<_>>().chunks(layout.fits) {
            let fits: Vec<Fit<'_>> = batch
                .iter()
                .map(|&c| Fit {
                    k: systems[c].k(),
                    alpha: &iterates[c].x,
                })
                .collect();
            let mut results = Vec::new();
            for (&c, response) in batch.iter().zip(respond_rf(hidden, &fits, trial.z())?) {
                let (problem, Some(response)) =
                    (systems[c], response.ok().filter(|_| iterates[c].converged))
                else {
                    continue;
                };
                let check = Check {
                    alpha: &iterates[c].x,
                    response: &response,
                    rounding: self.rounding.error,
                    grade: self.grade,
                };
                let Some(solution) = check.solution(rights[c], problem.shift(trial.d())) else {
                    continue;
                };
                let probe = probes.partition_point(|probe| probe.cell.n < problem.cell.n);
                if c < probes.len() {
                    // ‖α‖ is at least about 1/λ_min, and the trace at least λ_max.
                    let trace = (problem.cell.n * problem.k()) as f64 * self.rounding.size.powi(2);
                    noise_gains[c] =
                        (trace * norm(check.alpha) < DIGITS_LOST).then(|| check.gradient_lengths());
                } else if noise_gains[probe]
                    .as_ref()
                    .is_some_and(|gains| check.is_accurate(gains))
                {
                    let solved = Solved {
                        problem,
                        solution,
                        extras: Extras::default(),
                    };
                    let no_attacks =
                        |_: faer::MatRef<'_, f64>| unreachable!("attacks take the formed route");
                    results.push((
                        problem,
                        measure::outcomes(trial, &solved, &response, &no_attacks),
                    ));
                    answered.push(problem.members[0]);
                }
            }
            trial.emit(results);
        }
        Ok(answered)
    }
}

/// Estimates what the rounding of H does to a gradient.
///
/// Errors of size δ in H act in two ways. They miss the labels by about δ‖θ‖ each, which moves the
/// gradient as label noise of that size would. And they add about δ‖α‖ to each entry of θ = Hᵀα.
struct Check<'a> {
    alpha: &'a [f64],
    response: &'a Response,
    rounding: f64,
    grade: Grade,
}

impl Check<'_> {
    fn fitted(&self) -> &[f64] {
        self.response
            .fitted
            .as_deref()
            .expect("random features give their fitted values")
    }

    /// The solution, if a fresh product confirms the residual that the iteration believed.
    fn solution(&self, y: &[f64], shift: f64) -> Option<Solution> {
        let mut gap = self.fitted().to_vec();
        add_scaled(&mut gap, shift, self.alpha);
        add_scaled(&mut gap, -1.0, y);
        let residual = norm(&gap) / norm(y);
        (residual <= 20.0 * self.grade.tolerance).then(|| Solution {
            alpha: self.alpha.to_vec(),
            fitted: self.fitted().to_vec(),
            residual,
            rank: y.len(),
            digits_lost: false,
            algorithm: self.grade.algorithm,
        })
    }

    fn gradient_lengths(&self) -> Vec<f64> {
        let gradients = &self.response.gradients;
        (0..gradients.ncols())
            .map(|t| norm(gradients.col_as_slice(t)))
            .collect()
    }

    /// `noise_gains` holds the gradient's length under unit label noise, at each test point.
    fn is_accurate(&self, noise_gains: &[f64]) -> bool {
        let (theta, alpha) = (dot(self.alpha, self.fitted()).sqrt(), norm(self.alpha));
        // In few dimensions more of the error lies along the gradient.
        let allowed = self.grade.gradient_error
            * (self.response.gradients.nrows() as f64 / 100.0)
                .sqrt()
                .min(1.0);
        let mut points = self
            .gradient_lengths()
            .into_iter()
            .zip(noise_gains)
            .zip(&self.response.feature_slopes);
        points.all(|((length, gain), slopes)| {
            self.rounding * (theta * gain).hypot(alpha * slopes.sqrt()) <= allowed * length
        })
    }
}

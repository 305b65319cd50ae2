//! The route for wide random features: H in f32, and conjugate gradients instead of K.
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
use sharplaw_solvers::{Algorithm, Solution, conjugate_gradients};
use sharplaw_theory::series_kernel;

use crate::cost::{self, Layout};
use crate::measure::{self, Extras, Solved};
use crate::problem::{Problem, by_activation, extent, ridges};
use crate::trial::Trial;
use crate::{Error, Subject};

/// The relative error in θ at which conjugate gradients stop.
pub(crate) const TOLERANCE: f64 = 1e-6;

/// The largest estimated relative error of a gradient, as a vector. Rounding errors point every
/// way, so its length, and with it S, is some tens of times closer.
const GRADIENT_ERROR: f64 = 2e-5;

/// Neurons computed in both precisions to measure the rounding.
const SAMPLED_NEURONS: usize = 48;

/// Returns the problems that it could not answer accurately.
pub(crate) fn run<'p>(trial: &Trial<'_>, problems: &[&'p Problem]) -> Vec<&'p Problem> {
    if problems.is_empty() {
        return Vec::new();
    }
    let ((n, k), (layout, _)) = (
        extent(problems),
        cost::implicit(&trial.job, problems, trial.room),
    );
    let inputs = trial.inputs(n, layout.block);
    let (mut layer, mut kept) = (Layer::<f32>::new(inputs), false);
    let groups: Vec<_> = by_activation(problems).collect();
    let roundings = roundings(trial, inputs, &layer, &groups);
    let mut answered = Vec::new();
    for (index, (group, rounding)) in groups.iter().zip(roundings).enumerate() {
        let subject = trial.subject(group[0]);
        let ridges = ridges(group);
        for (place, &ridge) in ridges.iter().enumerate() {
            let Some((rounding, factor)) = rounding.zip(preconditioner(trial, subject, n, ridge))
            else {
                continue;
            };
            let chosen = |problem: &&Problem| problem.cell.ridge == ridge;
            let solver = Solver {
                trial,
                factor,
                rounding,
            };
            let promising = solver.promising(group.iter().copied().filter(chosen).collect());
            if promising.is_empty() {
                continue;
            }
            if layout.keep && !std::mem::replace(&mut kept, true) && layer.keep(k).is_err() {
                return Vec::new();
            }
            let last = index + 1 == groups.len() && place + 1 == ridges.len();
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

/// For each activation, the root mean square error of an entry of H, with as much again for the
/// products that read it. There is none where f32 overflows or has nothing left.
fn roundings(
    trial: &Trial<'_>,
    inputs: Inputs<'_>,
    narrow: &Layer<'_, f32>,
    groups: &[&[&Problem]],
) -> Vec<Option<f64>> {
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
        (size > 1e-12).then(|| error.hypot(2.0 * f64::from(f32::EPSILON) * size))
    };
    groups.iter().map(rounding).collect()
}

/// The Cholesky factor of an approximate K/k + ridge·I at infinite width.
fn preconditioner(
    trial: &Trial<'_>,
    subject: &Subject,
    n: usize,
    ridge: f64,
) -> Option<Storage<f64>> {
    let (mut factor, d) = (Storage::zeros(n, n), trial.d() as f64);
    add_gram(
        factor.view_mut(),
        1.0 / d,
        trial.sample.x.subcols(0, n).transpose(),
    );
    series_kernel(
        &*subject.function,
        subject.traits().ok()?,
        factor.view_mut(),
    )
    .ok()?;
    (0..n).for_each(|i| factor.view_mut()[(i, i)] += ridge);
    cholesky_in_place(factor.view_mut()).ok()?;
    trial.spend(cost::preconditioner_work(n as f64, d)).ok()?;
    Some(factor)
}

/// Solves the problems of one activation and ridge.
struct Solver<'t> {
    trial: &'t Trial<'t>,
    factor: Storage<f64>,
    rounding: f64,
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
            let error = self.rounding * norm(&alpha) / dot(&alpha, y).sqrt();
            error / (1.0 - problem.cell.n as f64 / problem.k() as f64) < 0.7 * GRADIENT_ERROR
        });
        problems
    }

    /// Answers what it can, and returns the first cell of each problem that it answered.
    fn answer(
        &self,
        hidden: &Hidden<'_, f32>,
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
            .map(|probe| cost::steps(probe))
            .fold(0.0, f64::max);
        let precondition = |vectors: &[&[f64]]| cholesky_solve(self.factor.view(), vectors);
        let iterates = conjugate_gradients(
            &rights,
            TOLERANCE,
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
                    rounding: self.rounding,
                };
                let Some(solution) = check.solution(rights[c], problem.shift(trial.d())) else {
                    continue;
                };
                let probe = probes.partition_point(|probe| probe.cell.n < problem.cell.n);
                if c < probes.len() {
                    noise_gains[c] = Some(check.gradient_lengths());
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
        (residual <= 20.0 * TOLERANCE).then(|| Solution {
            alpha: self.alpha.to_vec(),
            fitted: self.fitted().to_vec(),
            residual,
            rank: y.len(),
            digits_lost: false,
            algorithm: Algorithm::PcgF32Features,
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
        let allowed = GRADIENT_ERROR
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

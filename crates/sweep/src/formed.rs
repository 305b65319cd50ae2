//! The route that forms K in f64, adding neurons from one width to the next.

use std::ops::Range;

use faer::{Mat, MatRef};
use rayon::prelude::*;
use sharplaw_features::{
    Centring, Features, Fit, Hidden, Interaction, Kernel, Layer, Response, respond_ntk,
};
use sharplaw_linalg::norm;
use sharplaw_solvers::{Algorithm, System};

use crate::cost::{self, Layout};
use crate::means::population_means;
use crate::measure::{self, Solved};
use crate::operators::Operators;
use crate::problem::{Problem, by_activation, by_width, extent};
use crate::solve::Solver;
use crate::trial::Trial;
use crate::{Error, Model, Outcome};

/// Solved cells wait for one pass over the neurons together, but for no more work than this, about
/// half a minute's, unless the pass itself costs a good part of it.
const PATIENCE: f64 = 1.5e12;

/// How far f at a training point may lie from Kα, as a share of ‖K‖·‖α‖.
const AGREEMENT: f64 = 1e-11;

pub(crate) fn run(trial: &Trial<'_>, problems: &[&Problem]) {
    if problems.is_empty() || trial.observer.should_stop() {
        return;
    }
    let ((n, k), (layout, _)) = (
        extent(problems),
        cost::formed(&trial.job, problems, trial.room),
    );
    let inputs = trial.inputs(n, layout.block);
    let mut layer = Layer::new(inputs);
    if layout.keep && layer.keep(k).is_err() {
        return;
    }
    let inner = problems
        .iter()
        .any(|problem| problem.cell.model == Model::Ntk)
        .then(|| inputs.inner(1.0));
    let sweep = |group: &&[&Problem]| {
        let (features, kernel) = match inner.as_ref().filter(|_| group[0].cell.model == Model::Ntk)
        {
            Some(inner) => (Features::Tangent, Kernel::tangent(inputs, inner.view())),
            None => (Features::Random, Kernel::random(inputs)),
        };
        let hidden = Hidden::new(&layer, &*trial.subject(group[0]).function, features);
        Sums::new(trial, group, &hidden, kernel).sweep(group, layout);
    };
    let groups: Vec<_> = by_activation(problems).collect();
    groups
        .par_chunks(groups.len().div_ceil(layout.lanes))
        .for_each(|lane| lane.iter().for_each(sweep));
}

/// A solved problem that waits for its response, and the entries of Kα found without K.
struct Waiting<'p> {
    solved: Solved<'p>,
    witnessed: Vec<(usize, f64)>,
    tolerance: f64,
    /// The tangent kernel is well conditioned and nothing is of an extreme size, so the products
    /// of the gradient lose little in f32.
    suits_f32: bool,
}

/// Everything that is a sum over neurons, for one model and activation.
struct Sums<'a> {
    trial: &'a Trial<'a>,
    hidden: &'a Hidden<'a, f64>,
    kernel: Kernel<'a>,
    centring: Option<Centring>,
    interaction: Option<Interaction<'a>>,
    /// The columns of H, for the random-feature widths below n.
    narrow: Mat<f64>,
}

impl<'a> Sums<'a> {
    fn new(
        trial: &'a Trial<'a>,
        problems: &[&Problem],
        hidden: &'a Hidden<'a, f64>,
        kernel: Kernel<'a>,
    ) -> Self {
        let (settings, n) = (trial.job.settings, kernel.lower().nrows());
        let rf = problems[0].cell.model == Model::Rf;
        Self {
            trial,
            hidden,
            kernel,
            centring: (rf && (settings.spectrum || settings.interaction)).then(|| Centring::new(n)),
            interaction: settings
                .interaction
                .then(|| Interaction::new(hidden, trial.z())),
            narrow: Mat::zeros(n, cost::widest_below_n(problems)),
        }
    }

    fn sweep(mut self, problems: &[&Problem], layout: Layout) {
        let trial = self.trial;
        let mut solver = Solver::new(trial, problems, layout);
        let (mut waiting, mut done, mut answered_at) = (Vec::new(), 0, trial.work_done());
        let mut grown = Ok(());
        for group in by_width(problems) {
            let k = group[0].k();
            grown = grown.and_then(|()| self.grow(group[0], done..k));
            done = k;
            let usable = |problem: &Problem| {
                self.hidden.check(problem.cell.n, k)?;
                self.interaction
                    .as_ref()
                    .map_or(Ok(()), |interaction| interaction.check(k))?;
                grown.clone()
            };
            let (sound, spoilt): (Vec<&Problem>, Vec<&Problem>) =
                group.iter().partition(|problem| usable(problem).is_ok());
            trial.emit(
                spoilt
                    .into_iter()
                    .map(|problem| (problem, usable(problem).map(|()| Vec::new()))),
            );
            for (problem, solved) in sound.iter().zip(self.solve(&mut solver, &sound, layout)) {
                match solved {
                    Ok(solved) => waiting.push(self.witness(solved)),
                    Err(error) => trial.emit([(*problem, Err(error))]),
                }
            }
            let pass = if layout.keep {
                0.0
            } else {
                2.0 * (self.narrow.nrows() * trial.d() * k) as f64
            };
            if waiting.len() >= layout.fits
                || trial.work_done() - answered_at > PATIENCE.max(4.0 * pass)
            {
                self.answer(std::mem::take(&mut waiting), layout);
                answered_at = trial.work_done();
            }
        }
        drop(solver);
        self.answer(waiting, layout);
    }

    fn grow(&mut self, problem: &Problem, neurons: Range<usize>) -> Result<(), Error> {
        let mut outcome = Ok(());
        self.hidden.for_each_block(neurons, |block| {
            self.kernel.add(block)?;
            if block.first + block.h.ncols() <= self.narrow.ncols() {
                self.narrow
                    .subcols_mut(block.first, block.h.ncols())
                    .copy_from(block.h);
            }
            let mut means = Vec::new();
            if let Some(centring) = self.centring.as_mut().filter(|_| outcome.is_ok()) {
                outcome = population_means(self.trial, self.trial.subject(problem), block.w).map(
                    |found| {
                        centring.add(block, &found);
                        means = found;
                    },
                );
            }
            self.interaction
                .as_mut()
                .map_or(Ok(()), |interaction| interaction.add(block, &means))
        })?;
        outcome
    }

    fn solve<'p>(
        &self,
        solver: &mut Solver<'_>,
        problems: &[&'p Problem],
        layout: Layout,
    ) -> Vec<Result<Solved<'p>, Error>> {
        let interaction = |t: usize, n: usize| {
            let sums = self
                .interaction
                .as_ref()
                .expect("the interaction is summed when it is measured");
            Ok((sums.matrix(t, n), sums.offset(t).to_vec()))
        };
        let operators = Operators {
            kernel: self.kernel.lower(),
            centred: self.centring.as_ref().map(Centring::lower),
            interaction: &interaction,
            spare_bytes: layout.spare_bytes,
        };
        let k = extent(problems).1;
        solver.solve(
            problems,
            &operators,
            (k <= self.narrow.ncols()).then(|| self.narrow.subcols(0, k)),
        )
    }

    fn witness<'p>(&self, solved: Solved<'p>) -> Waiting<'p> {
        let alpha = &solved.solution.alpha;
        let trace = System {
            kernel: self.kernel.lower(),
            shift: 0.0,
            y: alpha,
        }
        .trace();
        let ordinary =
            self.trial.data_warning.is_none() && self.trial.job.weights.is_none() && trace > 1e-6;
        let tangent = solved.problem.cell.model == Model::Ntk;
        Waiting {
            suits_f32: tangent && ordinary && solved.solution.algorithm == Algorithm::PcgF32Factor,
            witnessed: self.kernel.witnessed(alpha),
            tolerance: AGREEMENT * trace * norm(alpha),
            solved,
        }
    }

    /// Evaluates the waiting models at the test points, and hands on their rows.
    fn answer(&self, waiting: Vec<Waiting<'_>>, layout: Layout) {
        for batch in waiting.chunks(layout.fits) {
            let fits: Vec<Fit<'_>> = batch.iter().map(|waiting| waiting.solved.fit()).collect();
            let single = batch
                .iter()
                .all(|waiting| waiting.suits_f32)
                .then(|| respond_ntk::<f32>(self.hidden, &fits, self.trial.z()));
            let finite = |responses: &Vec<Result<Response, _>>| {
                responses
                    .iter()
                    .flatten()
                    .all(|response| response.gradients.is_all_finite())
            };
            let single = single.and_then(Result::ok).filter(finite);
            let Some(responses) =
                single.or_else(|| self.hidden.respond(&fits, self.trial.z()).ok())
            else {
                return;
            };
            let finish = |(waiting, response): (&Waiting<'_>, Result<Response, _>)| {
                self.finish(waiting, &response?)
            };
            let mut results = batch
                .iter()
                .map(|waiting| waiting.solved.problem)
                .zip(batch.iter().zip(responses).map(finish));
            if self.trial.job.settings.attack {
                // Attacks are slow, so each is stored as it ends.
                results
                    .by_ref()
                    .for_each(|result| self.trial.emit([result]));
            }
            self.trial.emit(results);
        }
    }

    fn finish(&self, waiting: &Waiting<'_>, response: &Response) -> Result<Vec<Outcome>, Error> {
        let Waiting {
            solved,
            witnessed,
            tolerance,
            ..
        } = waiting;
        let mut without_kernel = response
            .fitted
            .iter()
            .flatten()
            .copied()
            .enumerate()
            .chain(witnessed.iter().copied());
        if !without_kernel
            .all(|(row, value)| (value - solved.solution.fitted[row]).abs() <= *tolerance)
        {
            return Err(Error::Cell("the kernel disagrees with its features: a matrix product is wrong, or φ is not a pure function".into()));
        }
        measure::save(self.trial, solved, response, None);
        let model = |z: MatRef<'_, f64>| {
            Ok(self
                .hidden
                .respond(&[solved.fit()], z)?
                .swap_remove(0)?
                .into_values_and_gradients())
        };
        measure::outcomes(self.trial, solved, response, &model)
    }
}

//! Evaluates solved models at the test points, many in one pass, and checks each.

use faer::MatRef;
use sharplaw_core::{Cost, Error, Sizes};
use sharplaw_features::{
    Fit, Gradients, Hidden, KernelSum, Neurons, Response, ResponseSizes, Responses,
};
use sharplaw_linalg::norm;
use sharplaw_solvers::{Algorithm, SUMMED_ENTRY_ERROR, System};

use crate::accuracy::{AGREEMENT, Claim, DISAGREES, Tolerance, Uncertainty, verify};
use crate::job::Job;
use crate::layout::Layout;
use crate::measure::FittedProblem;
use crate::outputs::{Output, Outputs};
use crate::problem::{Problem, by_width};
use crate::routes::kernel_solver::Solved;
use crate::trial::Trial;
use crate::warnings;

/// A solved problem, with what has to be read from K before it grows.
struct Waiting<'p> {
    solved: Solved<'p>,
    /// Entries of Kα that were found without K, and how far they may differ.
    witnessed: Vec<(usize, f64)>,
    allowed_difference: f64,
    /// The rounding of an entry of H.
    entry_error: f64,
}

impl Waiting<'_> {
    fn fit(&self) -> Fit<'_> {
        Fit {
            k: self.solved.problem.k(),
            alpha: &self.solved.solution.alpha,
            entry_error: self.entry_error,
        }
    }

    /// Whether a direct solve could do better.
    fn took_shortcut(&self) -> bool {
        matches!(
            self.solved.solution.algorithm,
            Algorithm::Pcg | Algorithm::PcgF32Factor | Algorithm::CgShifts
        )
    }

    fn agrees_with_kernel(&self, response: &Response) -> bool {
        let all_rows = response.fitted.iter().flatten().copied().enumerate();
        let mut without_kernel = all_rows.chain(self.witnessed.iter().copied());
        let fitted = &self.solved.solution.fitted;
        without_kernel.all(|(row, value)| (value - fitted[row]).abs() <= self.allowed_difference)
    }
}

/// The solved problems of one kernel that have yet to be answered.
pub(super) struct Answerer<'a, 'p> {
    trial: &'a Trial<'a>,
    hidden: &'a Hidden<f64>,
    fits_a_pass: usize,
    waiting: Vec<Waiting<'p>>,
    outputs: Outputs,
}

impl<'a, 'p> Answerer<'a, 'p> {
    pub fn new(trial: &'a Trial<'a>, hidden: &'a Hidden<f64>, layout: Layout) -> Self {
        Self {
            trial,
            hidden,
            fits_a_pass: layout.fits,
            waiting: Vec::new(),
            outputs: Outputs::default(),
        }
    }

    /// The cost of answering the problems of one kernel, besides the memory of a block of H.
    pub fn cost(job: &Job<'_>, problems: &[&Problem], sizes: Sizes, layout: Layout) -> Cost {
        let features = problems[0].features();
        let block = sizes.k.min(layout.block as f64);
        let fits = problems.len().min(layout.fits) as f64;
        let response = |sizes, fits| features.response_cost(ResponseSizes { sizes, fits, block });
        let pass_work = |sizes| Hidden::<f64>::pass_cost(sizes, block, layout.keep).work;
        let call = |own: Sizes| {
            let work = match features.predictor_reads_hidden_layer() {
                true => pass_work(own),
                false => f64::from(!layout.keep) * Neurons::cost(own.d, own.k).work,
            };
            let mut responding = response(own, own.outputs);
            responding.work *= own.outputs;
            responding.beside(Cost::of_entries(own.outputs * own.k, work))
        };
        let mut measuring = Cost::default();
        for problem in problems {
            let own = job.sizes(&[problem]);
            measuring = measuring.then(FittedProblem::cost(job, problem, call));
            measuring.work += response(own, fits).work;
            measuring.work += f64::from(job.settings.needs().predictor) * pass_work(own);
        }
        let passes = problems.len().div_ceil(layout.fits) as f64;
        measuring.beside(Cost {
            bytes: response(sizes, fits).bytes + Outputs::cost(sizes).bytes,
            work: passes * pass_work(sizes),
        })
    }

    /// The memory of the solutions that wait.
    pub fn waiting_cost(problems: &[&Problem], layout: Layout) -> Cost {
        let a_width = by_width(problems).map(<[_]>::len).max().unwrap_or(0);
        let waiting = problems.len().min(layout.fits + a_width) as f64;
        let n = problems
            .iter()
            .map(|problem| problem.cell.n)
            .max()
            .unwrap_or(0) as f64;
        Cost::of_entries(waiting * (3.0 * n + 100.0), 0.0)
    }

    pub fn push(&mut self, solved: Solved<'p>, kernel: &dyn KernelSum) {
        let alpha = &solved.solution.alpha;
        let system = System::new(kernel.lower(), 0.0).leading(alpha.len());
        let alpha_norm = norm(alpha);
        let row_norm = system.term_size(alpha) / alpha_norm.max(f64::MIN_POSITIVE);
        self.waiting.push(Waiting {
            witnessed: kernel.witnessed(alpha),
            allowed_difference: AGREEMENT * system.trace() * alpha_norm,
            entry_error: SUMMED_ENTRY_ERROR * row_norm / (solved.problem.k() as f64).sqrt(),
            solved,
        });
    }

    pub fn is_full(&self) -> bool {
        self.waiting.len() >= self.fits_a_pass
    }

    /// Answers all that wait.
    pub fn answer(&mut self) {
        let waiting = std::mem::take(&mut self.waiting);
        for batch in waiting.chunks(self.fits_a_pass) {
            if let Err(error) = self.answer_batch(batch) {
                for one in batch {
                    self.trial.emit(one.solved.problem, Err(error.clone()));
                }
            }
        }
    }

    fn answer_batch(&mut self, batch: &[Waiting<'p>]) -> Result<(), Error> {
        let trial = self.trial;
        let mut responded = Vec::new();
        let mut spoilt = Vec::new();
        let (responses, gradients) = self.responses(batch)?;
        for (one, response) in batch.iter().zip(responses) {
            match response {
                Ok(response) if one.agrees_with_kernel(&response) => {
                    responded.push((one, response))
                }
                Ok(_) => spoilt.push((one, Error::Numerical(DISAGREES.into()))),
                Err(fault) => spoilt.push((one, fault)),
            }
        }
        let claims: Vec<Claim<'_>> = responded
            .iter()
            .map(|(one, response)| self.claim(one, response))
            .collect();
        let features = batch[0].solved.problem.features();
        let evaluate = |fits: &[Fit<'_>], z: MatRef<'_, f64>| {
            features.evaluate(self.hidden, fits, z, gradients, trial.meter)
        };
        let verdicts = verify(&claims, trial.test(), &evaluate)?;

        for (one, error) in spoilt {
            trial.emit(one.solved.problem, Err(error));
        }
        for ((one, response), accurate) in responded.into_iter().zip(verdicts) {
            if accurate || !(one.took_shortcut() || self.tries_single(batch)) {
                self.deliver(one, response, accurate);
            }
        }
        Ok(())
    }

    /// Whether the gradients are tried in f32: where the kernels suit an f32 factor, or are well
    /// enough conditioned to share one among their ridges.
    fn tries_single(&self, batch: &[Waiting<'_>]) -> bool {
        let algorithms = || batch.iter().map(|one| one.solved.solution.algorithm);
        let suits = algorithms().all(|own| own == Algorithm::PcgF32Factor)
            || algorithms().any(|own| own == Algorithm::CgShifts);
        suits && self.trial.job.settings.allows_single()
    }

    /// Gradients in f32 whose rounding takes more than half the tolerance are computed again in f64.
    /// Also returns the precision that served them all.
    fn responses(&self, batch: &[Waiting<'_>]) -> Result<(Responses, Gradients), Error> {
        let test = self.trial.test();
        let features = batch[0].solved.problem.features();
        let respond = |fits: &[Fit<'_>], gradients: Gradients| {
            features.respond(self.hidden, fits, test.z, gradients, self.trial.meter)
        };
        let fits: Vec<Fit<'_>> = batch.iter().map(Waiting::fit).collect();
        if !self.tries_single(batch) {
            return Ok((respond(&fits, Gradients::Double)?, Gradients::Double));
        }
        let mut responses = respond(&fits, Gradients::Single)?;
        let half = Tolerance {
            sensitivity: Tolerance::WARNING.sensitivity / 2.0,
            ..Tolerance::WARNING
        };
        let too_rough = |&c: &usize| {
            let labels = self.trial.labels(batch[c].solved.problem);
            responses[c].as_ref().is_ok_and(|response| {
                let rounding = Uncertainty::of_rounding(response);
                !rounding.is_within(half, &response.evaluation, test.lengths, labels)
            })
        };
        let again: Vec<usize> = (0..batch.len()).filter(too_rough).collect();
        if again.is_empty() {
            return Ok((responses, Gradients::Single));
        }
        let fits: Vec<Fit<'_>> = again.iter().map(|&c| fits[c]).collect();
        for &c in &again {
            // Frees its gradients for those that replace them.
            responses[c] = Err(Error::Stopped);
        }
        for (c, response) in again.into_iter().zip(respond(&fits, Gradients::Double)?) {
            responses[c] = response;
        }
        Ok((responses, Gradients::Double))
    }

    fn claim<'c>(&'c self, one: &'c Waiting<'_>, response: &'c Response) -> Claim<'c> {
        let Solved {
            problem, solution, ..
        } = &one.solved;
        Claim {
            k: problem.k(),
            labels: self.trial.labels(problem),
            error: &solution.error,
            response,
            tolerance: match one.took_shortcut() {
                true => Tolerance::of_shortcut(self.trial.job.settings.precision),
                false => Tolerance::WARNING,
            },
        }
    }

    fn deliver(&mut self, one: &Waiting<'_>, response: Response, accurate: bool) {
        let trial = self.trial;
        let problem = one.solved.problem;
        let mut output = Output {
            solution: one.solved.solution.clone(),
            evaluation: response.evaluation,
            findings: one.solved.findings.clone(),
            dual: None,
        };
        if !accurate && !output.solution.ill_conditioned {
            let warning = match output.solution.algorithm {
                Algorithm::Descent { .. } => warnings::DESCENT,
                _ => warnings::ROUNDING,
            };
            output.findings.warnings.push(warning.into());
        }
        if let Some(without_kernel) = response.fitted {
            output.solution.fitted = without_kernel;
        }
        let hidden = self.hidden;
        let make_predictor = |alphas: &[&[f64]]| {
            let features = problem.features();
            let make = || features.predictor(hidden, problem.k(), alphas, trial.meter);
            trial.job.settings.needs().predictor.then(make).transpose()
        };
        self.outputs.push(trial, problem, output, &make_predictor);
    }
}

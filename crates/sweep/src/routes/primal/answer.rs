//! Evaluates solved models at the samples and at the test points, many in one pass, and checks each.

use faer::MatRef;
use itertools::{Itertools, izip};
use sharplaw_core::Error;
use sharplaw_features::{Fit, Response, SampleFeatures};
use sharplaw_linalg::{gram_times_with_inner, norm};
use sharplaw_metrics::{Findings, root_mean_square};
use sharplaw_solvers::{Algorithm, DIGITS_LOST, SUMMED_ENTRY_ERROR, Solution};

use super::solve::Solved;
use crate::accuracy::{AGREEMENT, Claim, DISAGREES, Tolerance, verify};
use crate::layout::Layout;
use crate::outputs::{Output, Outputs};
use crate::trial::Trial;
use crate::warnings;

/// The solved problems of one activation that have yet to be answered.
pub(super) struct Answerer<'a, 'p> {
    trial: &'a Trial<'a>,
    features: &'a SampleFeatures,
    layout: Layout,
    waiting: Vec<Solved<'p>>,
}

/// For so many samples in a block, one more model may share a pass over them.
const SAMPLES_A_MODEL: usize = 64;

/// The models that share a pass over the samples. A pass may compute H again, so it takes more than
/// many test points leave room to evaluate together.
pub(super) fn models_a_pass(layout: Layout) -> usize {
    layout.fits.max(layout.block / SAMPLES_A_MODEL)
}

/// A vector v after one pass over the samples.
struct Applied {
    h_v: Vec<f64>,
    gram_v: Vec<f64>,
}

/// A solved problem that has been evaluated, and agrees with its features.
struct Evaluated<'p> {
    solved: Solved<'p>,
    response: Response,
    /// Hθ.
    fitted: Vec<f64>,
    /// H times the preimage, which without a ridge is α.
    dual: Vec<f64>,
}

impl<'a, 'p> Answerer<'a, 'p> {
    pub fn new(trial: &'a Trial<'a>, features: &'a SampleFeatures, layout: Layout) -> Self {
        Self {
            trial,
            features,
            layout,
            waiting: Vec::new(),
        }
    }

    /// Takes the problems of one width. They are answered in one call, so no gradients are held while
    /// the next width is solved.
    pub fn push(&mut self, solved: Vec<Solved<'p>>) -> Result<(), Error> {
        let room = models_a_pass(self.layout);
        if self.waiting.len() + solved.len() > room {
            self.answer()?;
        }
        self.waiting.extend(solved);
        match self.waiting.len() < room {
            true => Ok(()),
            false => self.answer(),
        }
    }

    /// Answers all that wait, but for those that an iteration did not solve well enough.
    pub fn answer(&mut self) -> Result<(), Error> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        self.layout.release_factors();
        let mut outputs = Outputs::default();
        let waiting = std::mem::take(&mut self.waiting);
        for batch in &waiting.into_iter().chunks(models_a_pass(self.layout)) {
            let batch: Vec<Solved<'_>> = batch.collect();
            let applied = self.apply(&batch, |one| &one.solution.alpha)?;
            let preimages = self.apply(&batch, |one| &one.preimage)?;
            for part in &izip!(batch, applied, preimages).chunks(self.layout.fits) {
                self.evaluate(part.collect(), &mut outputs)?;
            }
        }
        Ok(())
    }

    /// Each problem comes with what the samples make of its θ and of its preimage.
    fn evaluate(
        &self,
        batch: Vec<(Solved<'_>, Applied, Applied)>,
        outputs: &mut Outputs,
    ) -> Result<(), Error> {
        let trial = self.trial;
        let fits: Vec<Fit<'_>> = batch.iter().map(|(one, ..)| self.fit(one)).collect();
        let responses = self.features.respond(&fits, trial.test().z, trial.meter)?;

        let mut sound = Vec::new();
        for ((solved, applied, preimage), response) in batch.into_iter().zip(responses) {
            let problem = solved.problem;
            match response {
                Ok(response) if agrees(&solved, &applied, problem.shift(trial.d())) => {
                    sound.push(Evaluated {
                        solved,
                        response,
                        fitted: applied.h_v,
                        dual: preimage.h_v,
                    })
                }
                Ok(_) => trial.emit(problem, Err(Error::Numerical(DISAGREES.into()))),
                Err(fault) => trial.emit(problem, Err(fault)),
            }
        }
        let claims = sound.iter().map(
            |Evaluated {
                 solved, response, ..
             }| Claim {
                k: solved.problem.k(),
                labels: trial.labels(solved.problem),
                error: &solved.solution.error,
                response,
                tolerance: Tolerance::WARNING,
            },
        );
        let evaluate =
            |fits: &[Fit<'_>], z: MatRef<'_, f64>| self.features.evaluate(fits, z, trial.meter);
        let verdicts = verify(&claims.collect::<Vec<_>>(), trial.test(), &evaluate)?;
        for (one, accurate) in sound.into_iter().zip(verdicts) {
            if accurate || one.solved.solution.algorithm != Algorithm::NormalPcg {
                self.deliver(one, accurate, outputs);
            }
        }
        Ok(())
    }

    /// One pass over the samples for a vector of each problem. An empty vector takes no part.
    fn apply(
        &self,
        batch: &[Solved<'_>],
        vector: impl for<'s> Fn(&'s Solved<'_>) -> &'s [f64],
    ) -> Result<Vec<Applied>, Error> {
        let vectors: Vec<&[f64]> = batch.iter().map(vector).collect();
        let samples =
            |(one, v): (&Solved<'_>, &&[f64])| if v.is_empty() { 0 } else { one.problem.cell.n };
        let samples: Vec<usize> = batch.iter().zip(&vectors).map(samples).collect();
        let n = samples.iter().copied().max().unwrap_or(0);
        let k = vectors.iter().map(|v| v.len()).max().unwrap_or(0);
        let mut at_samples: Vec<Vec<f64>> =
            samples.iter().map(|&n| Vec::with_capacity(n)).collect();
        let mut products: Vec<Vec<f64>> = vectors.iter().map(|v| vec![0.0; v.len()]).collect();
        let meter = self.trial.meter;
        self.features
            .for_each_block(0..n, k, meter, |first, block| {
                let counts: Vec<usize> = samples.iter().map(|n| n.saturating_sub(first)).collect();
                let pieces = gram_times_with_inner(block, &counts, &vectors, &mut products);
                let entries = pieces
                    .iter()
                    .zip(&vectors)
                    .map(|(piece, v)| piece.len() * v.len());
                let work = 4.0 * entries.sum::<usize>() as f64;
                at_samples
                    .iter_mut()
                    .zip(pieces)
                    .for_each(|(all, piece)| all.extend(piece));
                meter.spend(work)
            })?;
        let both = at_samples.into_iter().zip(products);
        Ok(both.map(|(h_v, gram_v)| Applied { h_v, gram_v }).collect())
    }

    /// The rounding of Hᵀy is not in a solution's own estimate. It matters only where θ is nearly zero.
    fn fit<'s>(&self, one: &'s Solved<'_>) -> Fit<'s> {
        let k = one.problem.k();
        let diagonal = one.trace / k as f64;
        let of_rhs =
            SUMMED_ENTRY_ERROR * diagonal.sqrt() * root_mean_square(self.trial.labels(one.problem));
        Fit {
            k,
            alpha: &one.solution.alpha,
            entry_error: of_rhs
                / (diagonal + one.problem.shift(self.trial.d())).max(f64::MIN_POSITIVE),
        }
    }

    fn deliver(&self, evaluated: Evaluated<'_>, accurate: bool, outputs: &mut Outputs) {
        let Self {
            trial, features, ..
        } = *self;
        let Evaluated {
            solved,
            response,
            fitted,
            mut dual,
        } = evaluated;
        let Solved {
            problem,
            mut solution,
            trace,
            ..
        } = solved;
        let shift = problem.shift(trial.d());
        if shift > 0.0 {
            // A ridge lifts the n − k eigenvalues of K that HᵀH lacks.
            solution.rank += problem.cell.n - problem.k();
        }
        if shift > 0.0 && trial.job.settings.save.wants("alpha") {
            let misfits = trial.labels(problem).iter().zip(&fitted);
            dual = misfits.map(|(y, f)| (y - f) / shift).collect();
            // α has the condition number of K, where θ has that of HᵀH.
            solution.ill_conditioned |= trace / shift > DIGITS_LOST;
        }
        let is_spoilt = !accurate && !solution.ill_conditioned;
        let output = Output {
            solution: Solution { fitted, ..solution },
            evaluation: response.evaluation,
            findings: Findings {
                warnings: Vec::from_iter(is_spoilt.then(|| warnings::ROUNDING.into())),
                ..Findings::default()
            },
            dual: Some(dual),
        };
        let needs_predictor = trial.job.settings.needs().predictor;
        let make_predictor =
            |thetas: &[&[f64]]| Ok(needs_predictor.then(|| features.predictor(thetas)));
        outputs.push(trial, problem, output, &make_predictor);
    }
}

/// Whether HᵀHθ from the features is what the solver took it for.
fn agrees(one: &Solved<'_>, applied: &Applied, shift: f64) -> bool {
    let Solution { alpha, fitted, .. } = &one.solution;
    let allowed = AGREEMENT * (one.trace + shift) * norm(alpha);
    let mut pairs = applied.gram_v.iter().zip(fitted);
    pairs.all(|(found, taken)| (found - taken).abs() <= allowed)
}

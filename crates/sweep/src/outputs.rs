//! Joins the solutions for a kernel model's outputs into one fitted model.

use std::sync::Arc;

use faer::Mat;
use sharplaw_core::{Array, Cost, Error, Evaluation, Predictor, Sizes};
use sharplaw_metrics::{Diagnostics, Findings};
use sharplaw_solvers::Solution;

use crate::measure::FittedProblem;
use crate::observer::Outcome;
use crate::problem::Problem;
use crate::trial::Trial;
use crate::warnings;

/// One output that a route has solved and checked.
pub(crate) struct Output {
    pub solution: Solution,
    /// At the test points, or at those of them where it was checked.
    pub evaluation: Evaluation,
    pub findings: Findings,
    /// α, where the solution is θ itself. It is empty unless it is saved.
    pub dual: Option<Vec<f64>>,
}

/// Makes the model that has an output for each solution.
pub(crate) type MakePredictor<'a> =
    dyn Fn(&[&[f64]]) -> Result<Option<Arc<dyn Predictor>>, Error> + 'a;

/// The outputs so far of the model that a route is at. If one of them does not come, the model stays
/// unanswered, and the next route takes all of them.
#[derive(Default)]
pub(crate) struct Outputs {
    model: usize,
    solutions: Vec<Solution>,
    findings: Findings,
    duals: Vec<Vec<f64>>,
    /// Has room for every output from the first on, so that no gradient is held twice.
    evaluation: Option<Evaluation>,
}

impl Outputs {
    /// The memory of the outputs that wait.
    pub fn cost(
        Sizes {
            d,
            n,
            points,
            outputs,
            ..
        }: Sizes,
    ) -> Cost {
        // A point has a value, and a gradient that is padded to a cache line.
        let each = points * (d + 8.0) + 5.0 * n;
        Cost::of_entries(f64::from(outputs > 1.0) * outputs * each, 0.0)
    }

    /// Takes the next output, and emits the model's rows once it has them all.
    pub fn push(
        &mut self,
        trial: &Trial<'_>,
        problem: &Problem,
        output: Output,
        make_predictor: &MakePredictor<'_>,
    ) {
        if self.model != problem.model() {
            *self = Self {
                model: problem.model(),
                ..Self::default()
            };
        }
        if self.solutions.len() == problem.output {
            self.join(output, trial.job.outputs());
        }
        if self.solutions.len() == trial.job.outputs() {
            let joined = std::mem::take(self);
            trial.emit(problem, outcomes(trial, problem, joined, make_predictor));
        }
    }

    fn join(&mut self, output: Output, outputs: usize) {
        let place = self.solutions.len();
        if place == 0 {
            self.findings.values = output.findings.values;
        }
        let of_solution = about_solution(&output.solution).map(String::from);
        for warning in output.findings.warnings.into_iter().chain(of_solution) {
            if !self.findings.warnings.contains(&warning) {
                self.findings.warnings.push(warning);
            }
        }
        self.solutions.push(output.solution);
        self.duals.extend(output.dual);

        let own = output.evaluation;
        if outputs == 1 {
            self.evaluation = Some(own);
            return;
        }
        let (d, points) = own.gradients.shape();
        let columns = points * outputs;
        let empty = || Evaluation::new(outputs, vec![0.0; columns], Mat::zeros(d, columns));
        let joined = self.evaluation.get_or_insert_with(empty);
        for (t, index) in (place..columns).step_by(outputs).enumerate() {
            joined.values[index] = own.values[t];
            let gradient = joined.gradients.col_as_slice_mut(index);
            gradient.copy_from_slice(own.gradients.col_as_slice(t));
        }
    }
}

fn outcomes(
    trial: &Trial<'_>,
    problem: &Problem,
    joined: Outputs,
    make_predictor: &MakePredictor<'_>,
) -> Result<Vec<Outcome>, Error> {
    let Outputs {
        solutions,
        findings,
        duals,
        evaluation,
        ..
    } = joined;
    let alphas: Vec<&[f64]> = solutions.iter().map(|one| &one.alpha[..]).collect();
    let predictor = make_predictor(&alphas)?;
    let z = trial.test().z;
    let checked = evaluation.expect("a model has an output");
    let evaluation = match &predictor {
        Some(predictor) if checked.points() < z.ncols() => predictor.evaluate(z, trial.meter)?,
        _ => checked,
    };
    let alpha = match duals.is_empty() {
        true => by_point(&alphas),
        false => by_point(&duals),
    };
    let fitted: Vec<&[f64]> = solutions.iter().map(|one| &one.fitted[..]).collect();
    let fitted = FittedProblem {
        problem,
        evaluation: &evaluation,
        fitted: &by_point(&fitted),
        diagnostics: diagnostics(&solutions),
        predictor,
        findings,
        arrays: vec![Array::by_output("alpha", &alpha, solutions.len())],
    };
    fitted.outcomes(trial)
}

/// The entries of a vector for each output, point by point.
fn by_point(outputs: &[impl AsRef<[f64]>]) -> Vec<f64> {
    let at = |i: usize| outputs.iter().map(move |own| own.as_ref()[i]);
    (0..outputs[0].as_ref().len()).flat_map(at).collect()
}

/// Those of the output with the largest residual.
fn diagnostics(solutions: &[Solution]) -> Diagnostics {
    let by_residual = |a: &&Solution, b: &&Solution| a.residual.total_cmp(&b.residual);
    let worst = solutions.iter().max_by(by_residual).expect("an output");
    Diagnostics {
        algorithm: worst.algorithm,
        residual: worst.residual,
        rank: Some(worst.rank),
    }
}

fn about_solution(solution: &Solution) -> impl Iterator<Item = &'static str> + use<> {
    let causes = [
        (solution.rank < solution.fitted.len(), warnings::SINGULAR),
        (solution.underflows, warnings::UNDERFLOW),
        (solution.ill_conditioned, warnings::ILL_CONDITIONED),
    ];
    let found = causes.into_iter().filter(|(holds, _)| *holds);
    found.map(|(_, warning)| warning)
}

//! Joins the solutions for a kernel model's outputs into one fitted model.

use std::sync::Arc;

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
    solved: Vec<Output>,
}

impl Outputs {
    /// The memory of the outputs that wait, and of their joined copy.
    pub fn cost(
        Sizes {
            d,
            n,
            points,
            outputs,
            ..
        }: Sizes,
    ) -> Cost {
        let each = 2.0 * points * (d + 1.0) + 5.0 * n;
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
            self.model = problem.model();
            self.solved.clear();
        }
        if self.solved.len() == problem.output {
            self.solved.push(output);
        }
        if self.solved.len() == trial.job.outputs() {
            let solved = std::mem::take(&mut self.solved);
            trial.emit(problem, outcomes(trial, problem, solved, make_predictor));
        }
    }
}

fn outcomes(
    trial: &Trial<'_>,
    problem: &Problem,
    solved: Vec<Output>,
    make_predictor: &MakePredictor<'_>,
) -> Result<Vec<Outcome>, Error> {
    let mut findings = Findings {
        values: solved[0].findings.values.clone(),
        ..Findings::default()
    };
    let mut solutions = Vec::new();
    let mut evaluations = Vec::new();
    let mut duals = Vec::new();
    for output in solved {
        let of_solution = about_solution(&output.solution).map(String::from);
        for warning in output.findings.warnings.into_iter().chain(of_solution) {
            if !findings.warnings.contains(&warning) {
                findings.warnings.push(warning);
            }
        }
        solutions.push(output.solution);
        evaluations.push(output.evaluation);
        duals.extend(output.dual);
    }

    let alphas: Vec<&[f64]> = solutions.iter().map(|one| &one.alpha[..]).collect();
    let predictor = make_predictor(&alphas)?;
    let z = trial.test().z;
    let evaluation = match &predictor {
        Some(predictor) if evaluations[0].points() < z.ncols() => {
            predictor.evaluate(z, trial.meter)?
        }
        _ => Evaluation::stack(evaluations),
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

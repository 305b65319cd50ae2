//! From a fitted model to its result rows, whichever route fitted it.

use faer::{Mat, MatRef};
use sharplaw_data::{Purpose, fill_normal};
use sharplaw_features::{Fit, Response};
use sharplaw_metrics as metrics;
use sharplaw_solvers::{Algorithm, Solution};
use sharplaw_theory::Measured;

use crate::problem::Problem;
use crate::trial::Trial;
use crate::{Error, Outcome, Value, theory, warnings};

/// Numeric columns by name.
pub(crate) type Numbers = Vec<(&'static str, f64)>;

/// The columns that only some routes measure, and what the bounds need of them.
#[derive(Clone, Default)]
pub(crate) struct Extras {
    pub numbers: Numbers,
    pub measured: Measured,
}

/// A fitted problem.
pub(crate) struct Solved<'a> {
    pub problem: &'a Problem,
    /// For a network α is empty, and the rank means nothing.
    pub solution: Solution,
    pub extras: Extras,
}

impl Solved<'_> {
    pub fn fit(&self) -> Fit<'_> {
        Fit {
            k: self.problem.k(),
            alpha: &self.solution.alpha,
        }
    }
}

/// The rows of a problem's cells, given its response at the test points.
pub(crate) fn outcomes(
    trial: &Trial<'_>,
    solved: &Solved<'_>,
    response: &Response,
    model: &metrics::Model<'_, Error>,
) -> Result<Vec<Outcome>, Error> {
    let Solved {
        problem,
        solution,
        extras,
    } = solved;
    let (job, cell, subject) = (trial.job, &problem.cell, trial.subject(problem));
    let singular = solution.rank < cell.n;

    let mut numbers = always(trial, solved, response);
    numbers.extend(&extras.numbers);
    numbers.extend(theory::rates(job.source, subject, cell, &extras.measured));
    if !singular && job.weights.is_none() {
        numbers
            .extend(theory::predict(job.source, subject, cell).map(|value| ("predicted", value)));
    }
    let mut words = vec![("solver", solution.algorithm.name().to_owned())];
    if let Algorithm::Descent { steps, stop } = solution.algorithm {
        numbers.push(("steps", steps as f64));
        words.push(("stop", stop.to_string()));
    }
    if job.settings.attack {
        numbers.push((
            "lipschitz_lower",
            metrics::lipschitz_lower(model, trial.z(), &trial.lengths)?,
        ));
    }

    let mut notes = warnings::about_model(cell, subject, job.settings);
    let general = [
        singular.then_some(warnings::SINGULAR),
        solution.digits_lost.then_some(warnings::DIGITS_LOST),
        trial.data_warning,
    ];
    notes.extend(general.into_iter().flatten().map(String::from));

    let outcome = |&index: &usize| {
        let attacked = job.cells[index].delta.map_or(Ok(Vec::new()), |delta| {
            attack(trial, response, model, delta)
        });
        let metrics = attacked.and_then(|attacked| {
            let all = || numbers.iter().chain(&attacked);
            if let Some((name, _)) = all().find(|(_, value)| !value.is_finite()) {
                return Err(Error::Cell(format!(
                    "{name} overflows: the labels, the data or activation {} are too large",
                    subject.label
                )));
            }
            let texts = words
                .iter()
                .map(|(name, word)| (*name, Value::Text(word.clone())));
            Ok(all()
                .map(|&(name, value)| (name, Value::Number(value)))
                .chain(texts)
                .collect())
        });
        let metrics = match metrics {
            // An attack can leave the region where φ is usable at one budget and not at another.
            Err(error) if !trial.observer.should_stop() => Err(trial.reason(problem, &error)),
            other => Ok(other?),
        };
        Ok(Outcome {
            cell: index,
            metrics,
            warnings: notes.clone(),
        })
    };
    problem.members.iter().map(outcome).collect()
}

fn always(trial: &Trial<'_>, solved: &Solved<'_>, response: &Response) -> Numbers {
    let (sample, gradients, cell) = (
        &trial.sample,
        response.gradients.as_ref(),
        solved.problem.cell,
    );
    let sensitivities = metrics::sensitivities(gradients, &trial.lengths);
    let tangent = metrics::tangent_sensitivities(trial.z(), gradients, &trial.lengths);
    let fitted = response.fitted.as_ref().unwrap_or(&solved.solution.fitted);
    let mut numbers = vec![
        ("sensitivity", metrics::mean(&sensitivities)),
        (
            "sensitivity_max",
            sensitivities.iter().copied().fold(0.0, f64::max),
        ),
        ("sensitivity_rms", metrics::root_mean_square(&sensitivities)),
        ("tangent_sensitivity", metrics::mean(&tangent)),
        ("train_mse", metrics::mean_squared_error(fitted, &sample.y)),
        (
            "test_mse",
            metrics::mean_squared_error(&response.values, &sample.test_y),
        ),
        ("output_rms", metrics::root_mean_square(&response.values)),
        ("residual", solved.solution.residual),
    ];
    if trial.job.source.facts().signed_labels {
        numbers.push((
            "test_accuracy",
            metrics::accuracy(&response.values, &sample.test_y),
        ));
    }
    if cell.ridge == 0.0 && !solved.problem.is_network() {
        numbers.push(("rank", solved.solution.rank as f64));
    }
    numbers
}

fn attack(
    trial: &Trial<'_>,
    response: &Response,
    model: &metrics::Model<'_, Error>,
    delta: f64,
) -> Result<Numbers, Error> {
    let radii: Vec<f64> = trial.lengths.iter().map(|length| delta * length).collect();
    let normal =
        |index: usize, out: &mut [f64]| fill_normal(trial.key, Purpose::Attack, index as u64, out);
    let found = metrics::attack(model, trial.z(), &radii, normal)?;
    let stability = metrics::average_stability(response.gradients.as_ref(), &radii);
    let mut numbers = vec![
        ("attack_shift", found.shift()),
        ("average_stability", stability),
    ];
    if trial.job.source.facts().signed_labels {
        let labels = &trial.sample.test_y;
        numbers.push((
            "attack_accuracy",
            metrics::accuracy(&found.worst_outputs(&response.values, labels), labels),
        ));
    }
    Ok(numbers)
}

/// Hands the observer a problem's arrays, a point or neuron a row, if `save` is set. `trained`
/// holds a network's neurons.
pub(crate) fn save(
    trial: &Trial<'_>,
    solved: &Solved<'_>,
    response: &Response,
    trained: Option<MatRef<'_, f64>>,
) {
    if !trial.job.settings.save {
        return;
    }
    let (problem, sample, alpha) = (solved.problem, &trial.sample, &solved.solution.alpha);
    let (n, mut w) = (problem.cell.n, Mat::zeros(trial.d(), problem.k()));
    trial.inputs(n, 1).draw(0, w.as_mut());
    let vector = |values| MatRef::from_column_major_slice(values, <[f64]>::len(values), 1);
    let arrays = [
        (!problem.is_limit()).then(|| ("W", w.transpose())),
        trained.map(|neurons| ("W_trained", neurons.transpose())),
        Some(("X", sample.x.subcols(0, n).transpose())),
        Some(("Y", vector(&sample.y[..n]))),
        (!problem.is_network()).then(|| ("alpha", vector(alpha))),
        Some(("Z", sample.z.transpose())),
        Some(("outputs", vector(&response.values))),
        Some(("gradients", response.gradients.transpose())),
    ];
    let arrays: Vec<_> = arrays.into_iter().flatten().collect();
    problem
        .members
        .iter()
        .for_each(|&cell| trial.observer.arrays(cell, &arrays));
}

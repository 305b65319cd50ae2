//! Scores one activation, on draws that only a search sees.

use itertools::Itertools;
use sharplaw_activation::Resolved;
use sharplaw_core::{Row, Table};
use sharplaw_metrics::{
    DOMINANCE, MAX_DOMINANCE, PREDICTED, PREDICTED_TEST_MSE, PREDICTION, why_no_prediction,
};
use sharplaw_runner::wording::count;
use sharplaw_runner::{ExperimentSpec, Results, Run, Shard, TestPoints, Watcher};
use sharplaw_sweep::Save;

use crate::candidate::Evaluation;
use crate::error::Error;
use crate::goal::{Goal, SETTINGS, Values};
use crate::ladder::Ladder;
use crate::spec::Search;

/// The columns that every candidate has, whatever the goal.
pub(crate) const SHOWN: [&str; 2] = ["test_mse", "sensitivity"];

/// More points than this add little to a score.
const MAX_POINTS: usize = 1000;

/// Fewer spare rows than this cannot tell candidates apart.
const MIN_POINTS: usize = 16;

/// The prediction costs n³ whatever the width, and simulation nk². So it is passed over for more
/// samples than this, if there are also so many for each neuron.
const MANY_SAMPLES: usize = 2000;
const MANY_A_NEURON: f64 = 4.0;

/// The measured columns that can be predicted, with the column of each one's prediction.
fn predictions() -> [(&'static str, &'static str); 3] {
    [
        ("test_mse", &PREDICTED_TEST_MSE.name),
        ("sensitivity", &PREDICTED.name),
        ("sensitivity_rms", &PREDICTED.name),
    ]
}

/// The metrics that are kept of each cell.
pub(crate) fn kept_metrics(goal: &Goal) -> Vec<&str> {
    let all = SHOWN.into_iter().chain(goal.columns()).unique();
    all.filter(|name| !SETTINGS.contains(name)).collect()
}

pub(crate) struct Evaluator<'a> {
    run: &'a Run<'a>,
    goal: &'a Goal,
    /// The task, on the search's own trials.
    validation: ExperimentSpec,
    /// Why every candidate is simulated, if they are.
    pub why_simulated: Option<String>,
    /// The points that each trial is scored at.
    pub points: usize,
    /// The time to expect of one evaluation.
    pub seconds: f64,
}

impl<'a> Evaluator<'a> {
    /// Fails if the candidates could not be simulated on this data, or in this memory.
    pub fn new(search: &'a Search, run: &'a Run<'a>) -> Result<Self, Error> {
        let mut validation = ExperimentSpec::clone(&search.experiment);
        let points = validation_points(search, run)?;
        validation.data[0].test_points = TestPoints::Exactly(points);
        validation.trials = search.trials;
        validation.settings.validating = true;
        validation.settings.save = Save::Nothing;
        validation.plots.clear();

        let seconds = |spec: ExperimentSpec| {
            let experiment = spec.check()?;
            let run = run.on_same_data(&experiment)?;
            run.work(None, Shard::WHOLE).map(|work| work.seconds())
        };
        let simulating = seconds(validation.clone())?;
        let is_predicted = |name: &&str| predictions().iter().any(|(own, _)| own == name);
        let unpredicted = kept_metrics(&search.goal)
            .into_iter()
            .find(|name| !is_predicted(name));
        let cell = &run.first_stage().cells[0];
        let predicting = seconds(validation.predictions_alone());
        let why_simulated = if !PREDICTION.applies_to(cell.family) {
            Some(format!(
                "{} has no prediction from the data",
                cell.family.name()
            ))
        } else if let Some(reason) = why_no_prediction(&run.first_case()) {
            Some(format!("there is no prediction {reason}"))
        } else if let Some(name) = unpredicted {
            Some(format!("`{name}` has no prediction"))
        } else if cell.n > MANY_SAMPLES && cell.n as f64 > MANY_A_NEURON * cell.k.as_f64() {
            Some("that is far faster than the prediction at these sizes".into())
        } else if predicting.is_err() {
            Some("the prediction does not fit in memory".into())
        } else {
            None
        };
        Ok(Self {
            run,
            goal: &search.goal,
            validation,
            seconds: predicting
                .ok()
                .filter(|_| why_simulated.is_none())
                .unwrap_or(simulating),
            why_simulated,
            points,
        })
    }

    /// Scores an activation at its best ridge and around it.
    pub fn evaluate(
        &self,
        activation: &Resolved,
        watcher: &dyn Watcher,
    ) -> Result<Evaluation, Error> {
        let mut spec = self.validation.clone();
        spec.activations = vec![activation.clone()];
        let mut ladder = Ladder::new(&spec.ridges, self.goal);
        if self.why_simulated.is_none() {
            let table = execute(self.run, spec.predictions_alone(), watcher)?.table;
            for rows in cells(&table) {
                if let Some(cell) = predicted(&table, rows) {
                    ladder.predicted(cell, is_trusted(&table, rows));
                }
            }
        }
        while let Some(ridges) = ladder.next_to_simulate() {
            let spec = ExperimentSpec {
                ridges,
                ..spec.clone()
            };
            let table = execute(self.run, spec, watcher)?.table;
            for rows in cells(&table) {
                let values = self.simulated_values(&table, rows);
                ladder.simulated(values["ridge"], failure(rows).map_or(Ok(values), Err));
            }
        }
        Ok(ladder.into_evaluation())
    }

    fn simulated_values(&self, table: &Table, rows: &[Row]) -> Values {
        let mut values = means(table, rows, &kept_metrics(self.goal));
        // The prediction is of the root mean square, and the mean would favour simulated candidates.
        if self.why_simulated.is_none()
            && let Some(rms) = samples(table, rows, "sensitivity_rms")
        {
            values.insert("sensitivity".into(), sharplaw_metrics::mean(&rms));
        }
        values
    }
}

fn validation_points(search: &Search, run: &Run<'_>) -> Result<usize, Error> {
    let wanted = run.first_stage().test_points.min(MAX_POINTS);
    let Some(spare) = run.spare_training_rows() else {
        return Ok(wanted);
    };
    let least = wanted.min(MIN_POINTS);
    if spare >= least {
        return Ok(wanted.min(spare));
    }
    let reason = format!(
        "this leaves {} unused, and a search needs {least} or more to score candidates on, \
         so that the test rows stay unseen; lower `n`",
        count(spare, "training row")
    );
    let blame = search.experiment.data[0].blame.as_ref();
    let located = blame.and_then(|blame| blame("n", &reason));
    Err(Error::Invalid(located.unwrap_or(reason)))
}

/// Runs an experiment in memory, on data that is open already.
pub(crate) fn execute(
    opened: &Run<'_>,
    spec: ExperimentSpec,
    watcher: &dyn Watcher,
) -> Result<Results, Error> {
    let experiment = spec.check()?;
    let run = opened.on_same_data(&experiment)?;
    Ok(run.work(None, Shard::WHOLE)?.execute(watcher)?)
}

/// The trials of each cell.
fn cells(table: &Table) -> impl Iterator<Item = &[Row]> {
    table.rows().chunk_by(|a, b| a.key == b.key)
}

pub(crate) fn failure(rows: &[Row]) -> Option<String> {
    rows.iter().find_map(|row| row.metrics.clone().err())
}

/// A metric in each trial, unless one lacks it.
fn samples<'r>(
    table: &Table,
    rows: impl IntoIterator<Item = &'r Row>,
    name: &str,
) -> Option<Vec<f64>> {
    let place = table.columns().metric(name)?;
    let value = |row: &Row| row.metrics.as_ref().ok()?[place].number();
    rows.into_iter().map(value).collect()
}

/// The settings of a cell, and the mean of each of these metrics that all its trials have.
pub(crate) fn means<'r>(
    table: &Table,
    rows: impl IntoIterator<Item = &'r Row> + Clone,
    metrics: &[&str],
) -> Values {
    let setting = |name: &str| {
        let first = rows.clone().into_iter().next()?;
        first.key[table.columns().key(name)?].number()
    };
    let mean = |name: &str| Some(sharplaw_metrics::mean(&samples(table, rows.clone(), name)?));
    let settings = SETTINGS.iter().map(|name| (name, setting(name)));
    let all = settings.chain(metrics.iter().map(|name| (name, mean(name))));
    all.filter_map(|(&name, value)| Some((name.to_owned(), value?)))
        .collect()
}

/// A cell as it is predicted, if every trial has a prediction.
fn predicted(table: &Table, rows: &[Row]) -> Option<Values> {
    let mut values = means(table, rows, &[]);
    for (name, prediction) in predictions() {
        let mean = sharplaw_metrics::mean(&samples(table, rows, prediction)?);
        values.insert(name.to_owned(), mean);
    }
    Some(values)
}

fn is_trusted(table: &Table, rows: &[Row]) -> bool {
    let dominance = samples(table, rows, &DOMINANCE.name);
    dominance.is_some_and(|all| sharplaw_metrics::mean(&all) <= MAX_DOMINANCE)
}

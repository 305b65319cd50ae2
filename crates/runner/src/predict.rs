//! The predictions of each cell, without simulating.

use sharplaw_core::{Column, Columns, Row, Table, Value};
use sharplaw_data::{Origin, Store};
use sharplaw_metrics::{Case, PREDICTED, PREDICTION, predict};
use sharplaw_report::{CellSummary, Summary};
use sharplaw_sweep::{Cell, Save, Settings};

use crate::error::Error;
use crate::experiment::{Experiment, ExperimentSpec, OpenedSource, TestPoints};
use crate::resources::Options;
use crate::run::Run;
use crate::shard::Shard;
use crate::watcher::Watcher;

/// A row for each cell. With `extra = ["prediction"]` it holds the means over the trials of the
/// predictions from the data. Without it, it holds the closed form alone, and nothing is drawn.
pub fn predictions(
    experiment: &Experiment,
    options: &Options,
    watcher: &dyn Watcher,
) -> Result<Table, Error> {
    if !experiment.predicts_from_data() {
        return closed_forms(experiment);
    }
    let unfitted = experiment.predictions_alone().check()?;
    let run = Run::prepare(&unfitted, options, watcher)?;
    let results = run.work(None, Shard::WHOLE)?.execute(watcher)?;
    if let Some(failure) = results.failures.into_iter().next() {
        return Err(Error::Invalid(failure));
    }
    let families = &experiment.families;
    let own = PREDICTION.columns(&unfitted.settings.scope(families));
    let metrics: Vec<Column> = [&PREDICTED].into_iter().chain(own).cloned().collect();
    let means = |cell: &CellSummary<'_>| -> Vec<Value> {
        // A mean over some of the trials would be of the easy ones.
        let in_all = |column: &Column| {
            let statistic = cell.statistic(&column.name);
            statistic.filter(|found| found.count == cell.trials())
        };
        let means = metrics.iter().map(in_all);
        means
            .map(|found| found.map(|all| all.mean).into())
            .collect()
    };
    let mut table = Table::new(Columns {
        keys: results.table.columns().keys.clone(),
        metrics: metrics.clone(),
    });
    for cell in Summary::of(&results.table).cells() {
        table.push(Row {
            key: cell.keys().to_vec(),
            trial: 0,
            metrics: Ok(means(cell)),
        });
    }
    Ok(table)
}

impl ExperimentSpec {
    /// Whether it has `extra = ["prediction"]`.
    pub fn predicts_from_data(&self) -> bool {
        let mut extras = self.settings.metrics.iter().map(|metric| metric.extra());
        extras.any(|extra| extra == PREDICTION.extra())
    }

    /// The same cells, predicted from the data and not fitted.
    pub fn predictions_alone(&self) -> Self {
        let settings = Settings {
            metrics: Settings::metrics_with(PREDICTION.extra().as_slice()),
            save: Save::Nothing,
            predict_only: true,
            ..self.settings.clone()
        };
        Self {
            settings,
            plots: Vec::new(),
            ..self.clone()
        }
    }
}

fn closed_forms(experiment: &Experiment) -> Result<Table, Error> {
    let columns = Columns {
        metrics: vec![PREDICTED.clone()],
        ..experiment.columns()
    };
    let activations = experiment.named_activations();
    let mut table = Table::new(columns.clone());
    for data in &experiment.data {
        for d in data.each_dimension() {
            let (d, sources) = match data.spec.origin {
                // Images have no prediction and a known d, so they need not be here.
                Origin::Images { set, .. } => (set.d(), Vec::new()),
                Origin::Sampler(_) | Origin::Files { .. } => {
                    let points = data.open(d, experiment.settings.seed, &Store::default())?;
                    (points.d(), data.label(&points)?)
                }
            };
            let predicted = |cell: &Cell| {
                predict(&Case {
                    family: cell.family,
                    keys: &cell.keys,
                    activation: &activations[cell.activation],
                    d,
                    n: cell.n,
                    k: cell.k.as_f64(),
                    ridge: cell.ridge,
                    facts: sources.get(cell.labels)?.facts(),
                    drawn_neurons: experiment.weights.is_none(),
                })
            };
            let outputs = sources.first().map_or(1, |source| source.facts().outputs);
            let available = sources.first().and_then(|source| source.available());
            let is_unknown = data.test_points == TestPoints::All && available.is_none();
            let test_points =
                (!is_unknown).then(|| data.test_points_of(available.map(|rows| rows.test)));
            let cells = experiment.cells(data.labellings.len(), &data.sizes.at(d)?);
            for &scale in &experiment.scales {
                let opened = OpenedSource {
                    d,
                    outputs,
                    test_points,
                    scale,
                };
                let keys = experiment.keys(&columns, data, opened, &cells);
                for (cell, key) in cells.iter().zip(keys) {
                    let metrics = Ok(vec![predicted(cell).into()]);
                    table.push(Row {
                        key,
                        trial: 0,
                        metrics,
                    });
                }
            }
        }
    }
    Ok(table)
}

//! The closed form of each cell, without simulating.

use sharplaw_core::{Columns, Row, Table};
use sharplaw_data::{Origin, Store};
use sharplaw_metrics::{Case, PREDICTED, predict};
use sharplaw_sweep::Cell;

use crate::error::Error;
use crate::experiment::{Experiment, OpenedSource, TestPoints};

/// A row for each cell, with the one metric `predicted`.
pub fn predictions(experiment: &Experiment) -> Result<Table, Error> {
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

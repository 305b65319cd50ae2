//! Which of a table's extras a stored row lacks.

use std::collections::HashMap;

use sharplaw_core::{Column, Columns};
use sharplaw_features::{FAMILIES, Family};
use sharplaw_metrics::{METRICS, Metric, Scope};

use crate::outline::NamedCell;

/// What a finished row must have been stored with.
pub(crate) struct Extra {
    /// What a message calls it.
    pub name: String,
    /// The place of the column by which it is known.
    pub column: usize,
}

/// The extras of a table. They follow from its columns, since `report` has no config.
pub(crate) struct Extras {
    by_family: HashMap<&'static str, Vec<Extra>>,
    model_column: Option<usize>,
}

impl Extras {
    pub fn of(columns: &Columns) -> Self {
        let entry = |&family: &&'static dyn Family| (family.name(), of_family(family, columns));
        Self {
            by_family: FAMILIES.iter().map(entry).collect(),
            model_column: columns.key("model"),
        }
    }

    /// Those that apply to a cell, and are not among the columns that were `measured`.
    pub fn lacking(&self, cell: &NamedCell, measured: &[bool]) -> impl Iterator<Item = &Extra> {
        let model = self.model_column.and_then(|place| cell.key[place].text());
        let own = model.and_then(|model| self.by_family.get(model));
        let own = own.into_iter().flatten();
        own.filter(|extra| !measured[extra.column])
    }
}

fn of_family(family: &'static dyn Family, columns: &Columns) -> Vec<Extra> {
    let mut found = Vec::new();
    let mut metrics = Vec::new();
    for &metric in METRICS.iter().filter(|metric| metric.applies_to(family)) {
        let own = columns_of(metric, family, &[metric]);
        let first = own.first().and_then(|first| columns.metric(&first.name));
        if let (Some(word), Some(column)) = (metric.extra(), first) {
            let name = format!("extra \"{word}\"");
            found.push(Extra { name, column });
            metrics.push(metric);
        }
    }
    // A bound can need two extras at once, so separate runs of them do not add up to it.
    for &always in METRICS.iter().filter(|metric| metric.extra().is_none()) {
        let mut joint = columns_of(always, family, &metrics);
        for alone in metrics.chunks(1).chain([&[][..]]) {
            let own = columns_of(always, family, alone);
            joint.retain(|column| !own.contains(column));
        }
        found.extend(joint.iter().filter_map(|joint| {
            let name = format!("column {}", joint.name);
            let column = columns.metric(&joint.name)?;
            Some(Extra { name, column })
        }));
    }
    found
}

/// A metric's columns in an experiment of one family and these extras.
fn columns_of(
    metric: &dyn Metric,
    family: &'static dyn Family,
    extras: &[&'static dyn Metric],
) -> Vec<&'static Column> {
    metric.columns(&Scope {
        families: &[family],
        metrics: extras,
        gradient_descent: false,
    })
}

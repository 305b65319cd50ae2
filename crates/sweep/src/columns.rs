//! The columns that every cell has, and where any other is declared.

use sharplaw_core::{Column, Origin};
use sharplaw_features::FAMILIES;
use sharplaw_metrics::{METRICS, Scope};

use crate::cell::{RIDGE, keys_of};

const fn setting(name: &'static str, title: &'static str) -> Column {
    Column::new(name, title, Origin::Setting).of_version_0_1()
}

const fn implied(name: &'static str, title: &'static str) -> Column {
    Column::new(name, title, Origin::Implied).of_version_0_1()
}

/// The key columns that come first in every table, in order.
pub fn fixed() -> [Column; 9] {
    [
        setting("model", "model").text(),
        setting("data", "data").text(),
        setting("activation", "activation").text(),
        setting("d", "input dimension d"),
        setting("n", "training samples n"),
        setting("k", "width k"),
        implied("p", "parameters p"),
        RIDGE.column.clone(),
        implied("scale", "scale").text(),
    ]
}

/// The metric columns of an experiment, in order.
pub fn measured(scope: &Scope<'_>) -> Vec<Column> {
    let mut columns: Vec<Column> = Vec::new();
    for column in scope
        .metrics
        .iter()
        .flat_map(|metric| metric.columns(scope))
    {
        // Families can share a column.
        if !columns.contains(column) {
            columns.push(column.clone());
        }
    }
    columns
}

/// Every column that a cell, a family or a metric declares.
pub fn declared() -> Vec<Column> {
    let everything = Scope {
        families: FAMILIES,
        metrics: METRICS,
        gradient_descent: true,
    };
    let keys = keys_of(FAMILIES, METRICS)
        .into_iter()
        .map(|key| key.column.clone());
    fixed()
        .into_iter()
        .chain(keys)
        .chain(measured(&everything))
        .collect()
}

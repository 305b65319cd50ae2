//! Several runs as one table.

use std::collections::HashSet;

use sharplaw_core::{Column, Columns, Row, Table, Value};

use crate::names::RUN;

/// The rows of several named tables, under the union of their columns and the key `run`.
///
/// A column is empty in the rows of a table that lacks it. A name that recurs is numbered, as
/// `a (2)`, and the runs of a table that was itself joined become `name/run`.
pub fn join(tables: Vec<(String, Table)>) -> Table {
    let mut columns = Columns::default();
    for (_, table) in &tables {
        merge(&mut columns.keys, &table.columns().keys);
        merge(&mut columns.metrics, &table.columns().metrics);
    }
    columns.keys.retain(|key| key.name != RUN);
    let mut joined = columns.clone();
    joined.keys.push(Column::setting(RUN, "run", RUN).text());
    let mut joined = Table::new(joined);

    let mut names = HashSet::new();
    for (name, table) in tables {
        let name = unused(&name, &mut names);
        let own = table.columns();
        let keys: Vec<_> = columns.keys.iter().map(|c| own.key(&c.name)).collect();
        let metrics: Vec<_> = columns
            .metrics
            .iter()
            .map(|c| own.metric(&c.name))
            .collect();
        let inner_run = own.key(RUN);
        for row in table.rows() {
            let mut key = pick(&row.key, &keys);
            key.push(match inner_run {
                Some(place) => format!("{name}/{}", row.key[place]).into(),
                None => name.as_str().into(),
            });
            let metrics = match &row.metrics {
                Ok(values) => Ok(pick(values, &metrics)),
                Err(reason) => Err(reason.clone()),
            };
            let trial = row.trial;
            joined.push(Row {
                key,
                trial,
                metrics,
            });
        }
    }
    joined
}

/// Adds each new column before the one that follows it in `more`, so that their order is kept.
fn merge(all: &mut Vec<Column>, more: &[Column]) {
    let mut next = all.len();
    for column in more.iter().rev() {
        match all.iter().position(|known| known.name == column.name) {
            Some(place) => next = place,
            None => all.insert(next, column.clone()),
        }
    }
}

fn pick(values: &[Value], places: &[Option<usize>]) -> Vec<Value> {
    let value = |place: &Option<usize>| place.map_or(Value::Empty, |place| values[place].clone());
    places.iter().map(value).collect()
}

/// Two runs of one name would be averaged as trials of the same cells.
fn unused(name: &str, used: &mut HashSet<String>) -> String {
    let mut candidate = name.to_owned();
    let mut count = 1;
    while !used.insert(candidate.clone()) {
        count += 1;
        candidate = format!("{name} ({count})");
    }
    candidate
}

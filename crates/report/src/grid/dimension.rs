//! One thing that a sweep can vary.

use std::collections::{HashMap, HashSet};

use super::ties::{self, Size, Track};
use crate::names::{self, SIZES};
use crate::{CellSummary, Value, number};

/// A key column, seen as a list of levels.
#[derive(Debug)]
pub(crate) struct Dimension {
    pub column: String,
    pub is_numeric: bool,
    /// Labels such as "tanh", "n = 400" or "k = 4n", empty where the column does not apply.
    /// Numbers ascend; words keep the table's order.
    pub levels: Vec<String>,
    /// The level of each cell.
    pub of_cell: Vec<usize>,
}

impl Dimension {
    /// A level for each distinct value.
    pub fn of_values(column: &str, values: &[Value]) -> Self {
        let mut seen = HashSet::new();
        let mut distinct: Vec<&Value> = values.iter().filter(|v| seen.insert(*v)).collect();
        let order = |value: &Value| value.number().unwrap_or(f64::NEG_INFINITY);
        distinct.sort_by(|a, b| order(a).total_cmp(&order(b)));
        let places: HashMap<&Value, usize> = distinct.iter().copied().zip(0..).collect();
        let level = |value: &&Value| label(column, value);
        Self {
            column: column.to_owned(),
            is_numeric: distinct.iter().any(|value| value.number().is_some()),
            levels: distinct.iter().map(level).collect(),
            of_cell: values.iter().map(|value| places[value]).collect(),
        }
    }

    /// A level for each number or formula that gave the size `SIZES[place]`.
    pub fn of_size(place: usize, cells: &[CellSummary]) -> Self {
        let (column, parents) = (SIZES[place], &SIZES[..place]);
        let size = |cell: &CellSummary, name| cell.key(name).number().unwrap_or(0.0);
        let sizes = |cell: &CellSummary| {
            let parents = parents.iter().map(|name| size(cell, *name) as Size);
            (parents.collect(), size(cell, column) as Size)
        };
        let tracks = ties::tracks(&cells.iter().map(sizes).collect::<Vec<_>>());
        let mut members: HashMap<Track, Vec<&CellSummary>> = HashMap::new();
        for (track, cell) in tracks.iter().zip(cells) {
            members.entry(*track).or_default().push(cell);
        }
        let mut distinct: Vec<Track> = members.keys().copied().collect();
        distinct.sort();
        let level = |track: &Track| {
            let cells = &members[track];
            let against = |parent| {
                let point = |cell: &&CellSummary| (size(cell, parent), size(cell, column));
                let mut points: Vec<(f64, f64)> = cells.iter().map(point).collect();
                points.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
                points.dedup();
                points
            };
            if matches!(track, Track::Formula(_)) {
                let laws = parents.iter().rev();
                let laws = laws.filter_map(|parent| ties::law(parent, &against(*parent)));
                let own = against(column);
                let range = || format!("= {}…{}", own[0].0, own[own.len() - 1].0);
                let law = laws.min_by_key(|law| law.starts_with('≈'));
                let law = law.unwrap_or_else(range);
                format!("{column} {law}")
            } else {
                label(column, cells[0].key(column))
            }
        };
        let place_of = |track| distinct.partition_point(|other| other < track);
        Self {
            column: column.to_owned(),
            is_numeric: true,
            levels: distinct.iter().map(level).collect(),
            of_cell: tracks.iter().map(place_of).collect(),
        }
    }

    /// A column that only some models have does not vary just because the others lack it.
    pub fn varies(&self) -> bool {
        self.levels.iter().filter(|l| !l.is_empty()).count() > 1
    }

    pub fn level(&self, cell: usize) -> &str {
        &self.levels[self.of_cell[cell]]
    }
}

/// Dimensions are those of one grid, where each has a column of its own.
impl PartialEq for Dimension {
    fn eq(&self, other: &Self) -> bool {
        self.column == other.column
    }
}

fn label(column: &str, value: &Value) -> String {
    match value {
        Value::Number(x) => {
            let x = number::typeset(&number::setting(*x));
            format!("{} = {x}", names::symbol(column))
        }
        _ => value.to_string(),
    }
}

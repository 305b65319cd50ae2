//! One thing that a sweep can vary.

use std::collections::{BTreeMap, HashMap, HashSet};

use sharplaw_core::{Column, Value};

use super::ties::{self, Size, Track};
use crate::names::{self, DATA, RUN};
use crate::{CellSummary, number};

/// The keys whose words need no "key =" before them, besides those without a symbol.
const SELF_EXPLAINING: [&str; 5] = ["model", DATA, "activation", "scale", RUN];

/// How a dimension differs between cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Variation {
    /// It has one value, wherever it applies.
    Fixed,
    /// It has one value in each source of data or joined run, and says nothing more than that does.
    WithSource,
    Swept,
}

/// A key column, seen as a list of levels.
#[derive(Clone, Debug)]
pub(crate) struct Dimension {
    pub column: String,
    pub is_numeric: bool,
    /// Labels such as "tanh", "n = 400" or "k = 4n", empty where the column does not apply.
    /// Numbers ascend; words keep the table's order.
    pub levels: Vec<String>,
    /// The level of each cell.
    pub of_cell: Vec<usize>,
    pub(super) variation: Variation,
}

impl Dimension {
    fn new(column: &str, is_numeric: bool, levels: Vec<String>, of_cell: Vec<usize>) -> Self {
        // A column that only some models have does not vary just because the others lack it.
        let variation = match levels.iter().filter(|level| !level.is_empty()).count() {
            0 | 1 => Variation::Fixed,
            _ => Variation::Swept,
        };
        Self {
            column: column.to_owned(),
            is_numeric,
            levels,
            of_cell,
            variation,
        }
    }

    /// A level for each distinct value.
    pub fn of_values(column: &Column, values: &[Value]) -> Self {
        let mut seen = HashSet::new();
        let mut distinct: Vec<&Value> = values.iter().filter(|v| seen.insert(*v)).collect();
        let order = |value: &Value| value.number().unwrap_or(f64::NEG_INFINITY);
        distinct.sort_by(|a, b| order(a).total_cmp(&order(b)));
        let places: HashMap<&Value, usize> = distinct.iter().copied().zip(0..).collect();
        let is_numeric = distinct.iter().any(|value| value.number().is_some());
        // Numbers come last.
        let numbers: Vec<f64> = distinct.iter().filter_map(|value| value.number()).collect();
        let others = distinct[..distinct.len() - numbers.len()].iter();
        let numbers = number::settings(&numbers).into_iter();
        let numbers = numbers.map(|number| format!("{} = {number}", column.symbol));
        let levels = others
            .map(|value| label(column, value))
            .chain(numbers)
            .collect();
        let of_cell = values.iter().map(|value| places[value]).collect();
        Self::new(&column.name, is_numeric, levels, of_cell)
    }

    /// A level for each number or formula that gave a size, whose `parents` come before it.
    ///
    /// Each source is read alone: sizes that differ between two are no formula of their d.
    pub fn of_size(
        column: &Column,
        parents: &[&str],
        cells: &[CellSummary],
        sources: &[Vec<usize>],
    ) -> Self {
        let sizes = |&cell: &usize| {
            let whole = |name: &str| size(&cells[cell], name) as Size;
            (
                parents.iter().map(|name| whole(name)).collect(),
                whole(&column.name),
            )
        };
        let mut levels: BTreeMap<(Track, String), Vec<usize>> = BTreeMap::new();
        for source in sources {
            let tracks = ties::tracks(&source.iter().map(sizes).collect::<Vec<_>>());
            let mut members: HashMap<Track, Vec<usize>> = HashMap::new();
            for (track, &cell) in tracks.into_iter().zip(source) {
                members.entry(track).or_default().push(cell);
            }
            for (track, members) in members {
                let own: Vec<&CellSummary> = members.iter().map(|&cell| &cells[cell]).collect();
                let label = match track {
                    Track::Formula(_) => formula(&column.name, parents, &own),
                    Track::Constant(_) => label(column, own[0].key(&column.name)),
                };
                levels.entry((track, label)).or_default().extend(members);
            }
        }
        let mut of_cell = vec![0; cells.len()];
        for (level, members) in levels.values().enumerate() {
            members.iter().for_each(|&cell| of_cell[cell] = level);
        }
        let labels = levels.into_keys().map(|(_, label)| label).collect();
        Self::new(&column.name, true, labels, of_cell)
    }

    /// The dimension at some cells alone, which are numbered anew.
    pub(super) fn restricted(&self, cells: &[usize]) -> Self {
        let mut used: Vec<usize> = cells.iter().map(|&cell| self.of_cell[cell]).collect();
        used.sort_unstable();
        used.dedup();
        let levels = used.iter().map(|&level| self.levels[level].clone());
        let of_cell = cells
            .iter()
            .map(|&cell| used.partition_point(|&level| level < self.of_cell[cell]));
        Self::new(
            &self.column,
            self.is_numeric,
            levels.collect(),
            of_cell.collect(),
        )
    }

    /// Whether it says which data a model is fitted to, rather than how much.
    pub fn is_of_data(&self) -> bool {
        self.is_source() || names::OF_DATA.contains(&self.column.as_str())
    }

    /// Whether it was swept.
    pub fn varies(&self) -> bool {
        self.variation == Variation::Swept
    }

    /// Whether its levels are sources of data or joined runs.
    pub fn is_source(&self) -> bool {
        self.column == DATA || self.column == RUN
    }

    pub fn level(&self, cell: usize) -> &str {
        &self.levels[self.of_cell[cell]]
    }

    /// The labels that some cells have, each once.
    pub fn labels(&self, cells: &[usize]) -> HashSet<&str> {
        let labels = cells.iter().map(|&cell| self.level(cell));
        labels.filter(|label| !label.is_empty()).collect()
    }
}

/// Dimensions are those of one grid, where each has a column of its own.
impl PartialEq for Dimension {
    fn eq(&self, other: &Self) -> bool {
        self.column == other.column
    }
}

fn label(column: &Column, value: &Value) -> String {
    let is_self_explaining = SELF_EXPLAINING.contains(&&*column.name) || column.symbol.is_empty();
    match value {
        Value::Number(x) => {
            let x = number::typeset(&number::setting(*x));
            format!("{} = {x}", column.symbol)
        }
        Value::Text(word) if !is_self_explaining => {
            format!("{} = {word}", column.symbol)
        }
        _ => value.to_string(),
    }
}

fn size(cell: &CellSummary, name: &str) -> f64 {
    cell.key(name).number().unwrap_or(0.0)
}

/// "k = 4n", or the range of the size if no simple law gives it.
fn formula(column: &str, parents: &[&str], cells: &[&CellSummary]) -> String {
    let against = |parent: &str| {
        let point = |cell: &&CellSummary| (size(cell, parent), size(cell, column));
        let mut points: Vec<(f64, f64)> = cells.iter().map(point).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        points.dedup();
        points
    };
    let laws = parents.iter().rev();
    let laws = laws.filter_map(|parent| ties::law(parent, &against(parent)));
    let own = against(column);
    let range = || format!("= {}…{}", own[0].0, own[own.len() - 1].0);
    let law = laws.min_by_key(|law| law.starts_with('≈'));
    format!("{column} {}", law.unwrap_or_else(range))
}

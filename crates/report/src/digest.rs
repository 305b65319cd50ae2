//! The summary, cut down for a terminal.

use sharplaw_core::Column;

use crate::grid::Grid;
use crate::{CellSummary, Summary, caveats, names, number};

/// The longest label in a terminal's table.
const LABEL_LIMIT: usize = 32;

/// A summary as text, ready to be laid out as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Digest {
    /// One line: what every row has in common, and what ± means.
    pub caption: String,
    /// The columns' names.
    pub header: Vec<String>,
    /// One row for each cell.
    pub rows: Vec<Vec<String>>,
}

impl Summary<'_> {
    /// The keys that differ between cells and the main metrics, rounded for a terminal.
    pub fn digest(&self) -> Digest {
        let grid = Grid::of(self);
        let is_needed = |key: &&Column| {
            // The activation's label has its parameters, and the caption what follows the source.
            let is_implied = grid.dimension(&key.name).is_some_and(|d| !d.varies());
            key.name == "activation"
                || key.parameter_name().is_none()
                    && !(key.appended && is_implied)
                    && !grid.follows_source(&key.name)
        };
        let keys = distinguishing_keys(&grid);
        let keys: Vec<&str> = keys
            .into_iter()
            .filter(is_needed)
            .map(|key| &*key.name)
            .collect();
        let headlines = grid.columns.metrics.iter().filter(|metric| metric.headline);
        let headlines = headlines.map(|metric| &*metric.name);
        let headlines = headlines.filter(|metric| !names::LEADING.contains(metric));
        let is_shown = |metric: &&str| *metric == "sensitivity" || grid.has(metric);
        let metrics: Vec<&str> = names::LEADING
            .into_iter()
            .chain(headlines)
            .filter(is_shown)
            .collect();
        let shows_trials = common_trials(&grid).is_none();
        let row = |cell: &CellSummary| {
            let key = |key: &&str| names::abridged(&number::key(cell.key(key)), LABEL_LIMIT);
            let trials = shows_trials.then(|| cell.trials().to_string());
            let metric = |metric: &&str| match cell.statistic(metric) {
                Some(statistic) => number::with_error(statistic),
                None if cell.trials() == 0 && *metric == "sensitivity" => "failed".to_owned(),
                None => String::new(),
            };
            let entries = keys.iter().map(key).chain(trials);
            entries.chain(metrics.iter().map(metric)).collect()
        };
        let header = keys.iter().chain(shows_trials.then_some(&"trials"));
        Digest {
            caption: caption(&grid),
            header: header.chain(&metrics).map(|s| s.to_string()).collect(),
            rows: self.cells().iter().map(row).collect(),
        }
    }
}

/// The activation, and the key columns that tell cells apart.
pub(crate) fn distinguishing_keys<'a>(grid: &Grid<'a>) -> Vec<&'a Column> {
    let differs = |key: &str| {
        grid.cells
            .windows(2)
            .any(|c| c[0].key(key) != c[1].key(key))
    };
    let keys = grid.columns.keys.iter();
    keys.filter(|key| key.name == "activation" || key.name != "p" && differs(&key.name))
        .collect()
}

/// The number of successful trials, if every cell has the same.
fn common_trials(grid: &Grid) -> Option<usize> {
    let trials = grid.cells.first()?.trials();
    let is_common = grid.cells.iter().all(|cell| cell.trials() == trials);
    is_common.then_some(trials)
}

/// What the cells have in common, and what their numbers are.
fn caption(grid: &Grid) -> String {
    let mut parts = vec![grid.describe_common()];
    parts.extend(grid.describe_sources());
    parts.push(statistics(grid));
    parts.retain(|part| !part.is_empty());
    parts.join("; ")
}

/// What the cells' numbers are, and how far to trust their errors.
pub(crate) fn statistics(grid: &Grid) -> String {
    if let Some(basis) = grid.basis {
        return basis.to_owned();
    }
    let numbers = match common_trials(grid) {
        _ if grid.cells.is_empty() => return "No cell has finished".to_owned(),
        Some(0) => "every trial failed".to_owned(),
        Some(1) => "one trial".to_owned(),
        Some(trials) => format!("mean ± standard error over {trials} trials"),
        None => "mean ± standard error over the trials that succeeded".to_owned(),
    };
    let mut parts = vec![numbers];
    parts.extend(caveats::test_points(grid.cells.iter()));
    if let heavy @ 1.. = grid.cells.iter().filter(|c| c.is_heavy_tailed).count() {
        let cells = number::counted(heavy, "cell");
        parts.push(format!(
            "S is heavy-tailed in {cells}, so prefer the medians in summary.csv"
        ));
    }
    parts.join("; ")
}

//! The memory that rendering takes, known before any cell is computed.

use sharplaw_core::{Columns, Row, Table, Value};

use crate::grid::Grid;
use crate::{Report, Summary, fit, illustrate};

/// The longest number in a CSV file, with its comma.
const FIELD_BYTES: u64 = 25;

/// Upper bounds on the bytes that rendering holds at once, besides the table itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint {
    /// When files are made one at a time. A run whose budget is under this should be refused.
    pub least: u64,
    /// When they are all made at once, which is faster.
    pub parallel: u64,
}

/// What [`Report::render_within`] will take for a table of these columns, cells and trials.
///
/// Each of `keys` is a cell's value for each key column. The report's plots must pass their check.
pub fn footprint(
    report: &Report,
    columns: &Columns,
    keys: impl IntoIterator<Item = Vec<Value>>,
    trials: u64,
) -> Footprint {
    let mut table = Table::new(columns.clone());
    for key in keys {
        table.push(Row {
            key,
            trial: 0,
            metrics: Err(String::new()),
        });
    }
    let rows = trials.saturating_mul(table.rows().len() as u64);
    Footprint::of(report, &Grid::of(&Summary::of(&table)), rows)
}

impl Footprint {
    /// Only the cells' keys are read, so that the plan and the run agree.
    pub(crate) fn of(report: &Report, grid: &Grid, rows: u64) -> Self {
        let cells = grid.cells.len() as u64;
        let keys = grid.columns.keys.len() as u64;
        let metrics = grid.columns.metrics.len() as u64;
        let written = |key: &[Value]| key.iter().map(|value| value.to_string().len() + 3).sum();
        let longest_key = grid.cells.iter().map(|cell| written(cell.keys())).max();
        let key_bytes = longest_key.unwrap_or(0_usize) as u64;

        // A file's buffer doubles as it grows. A failed row has its reason in place of metrics.
        let file = |lines: u64, line: u64| lines.saturating_mul(2 * (key_bytes + line));
        let results = file(rows, (FIELD_BYTES * (metrics + 1)).max(256));
        let summary = file(cells, FIELD_BYTES * (6 * metrics + 2));
        let fits = file(fit::most_curves(grid) * metrics, 10 * FIELD_BYTES);
        let sheets = [results, summary, fits];

        // The summary, a plot's share of it, and the grids and groups that are made of them.
        let per_cell = 640 + 128 * metrics + 48 * keys;
        let held = rows.saturating_mul(16).saturating_add(cells * per_cell);
        let (in_turn, in_parallel) = illustrate::bytes(report, grid, rows);
        let largest = sheets.into_iter().fold(in_turn, u64::max);
        let all = sheets.into_iter().fold(in_parallel, u64::saturating_add);
        Self {
            least: held.saturating_add(largest),
            parallel: held.saturating_add(all),
        }
    }
}

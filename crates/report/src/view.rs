//! A run as one plot sees it: with a column for each formula, and only the cells of its `where`.
//!
//! Figures and findings then need to know of neither. A formula in settings along an axis is a
//! key. Any other is a metric, worked out in each trial before the mean is taken.

use sharplaw_core::{Column, Columns, Origin, PlotKind, PlotSpec, Row, Table, Value};

use crate::grid::Grid;
use crate::spec::{Condition, Expression, Place};
use crate::{CellSummary, Summary, number};

/// Which of the cells that meet a plot's `where` are kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Selection {
    All,
    /// Those with a value of one of its metrics.
    WithValues,
    /// As if before any result: a `where` that reads one keeps every cell.
    Planned,
}

pub(crate) struct View<'a> {
    pub grid: &'a Grid<'a>,
    /// The plot, with the defaults of its kind.
    pub spec: &'a PlotSpec,
    /// The columns of its reference curves.
    pub references: Vec<String>,
    /// Sentences on what was lost on the way.
    pub warnings: Vec<String>,
    /// The run has cells, and `where` leaves none.
    pub is_emptied: bool,
    /// What the numbers are, if the rows are no trials.
    pub basis: Option<&'a str>,
    formulas: &'a [Derived],
}

/// A formula's column.
struct Derived {
    column: Column,
    expression: Expression,
    is_key: bool,
    /// The measured columns that it reads.
    measured: Vec<Column>,
    /// It grows as those improve, as `100 * test_accuracy` and `1 / sensitivity` do.
    is_maximised: bool,
}

impl View<'_> {
    /// The measured columns that a formula reads; none for a plain column.
    pub fn measured_in(&self, metric: &str) -> Option<&[Column]> {
        let derived = self.formulas.iter().find(|one| one.column.name == metric)?;
        Some(&derived.measured)
    }

    /// Whether more of a metric is better.
    pub fn is_maximised(&self, metric: &str) -> bool {
        match self.formulas.iter().find(|one| one.column.name == metric) {
            Some(derived) => derived.is_maximised,
            None => self
                .grid
                .columns
                .get(metric)
                .is_some_and(Column::is_accuracy),
        }
    }
}

/// Whether a plot takes a copy of the table.
pub(crate) fn has_formulas(spec: &PlotSpec, columns: &Columns) -> bool {
    !formulas(spec, columns).is_empty()
}

/// Lends `look` the view of a plot that has passed its check.
pub(crate) fn with_view<T>(
    grid: &Grid,
    spec: &PlotSpec,
    selection: Selection,
    look: impl FnOnce(&View) -> T,
) -> T {
    let mut spec = spec.clone();
    if spec.kind == PlotKind::Pareto {
        spec.x.get_or_insert_with(|| "test_mse".to_owned());
    }
    let mut formulas = formulas(&spec, grid.columns);
    for derived in &mut formulas {
        derived.is_maximised = grows_as_metrics_improve(grid, &derived.expression);
    }
    let basis = grid.basis;
    let mut warnings = Vec::new();
    let (table, summary, extended);
    let mut whole = grid;
    if !formulas.is_empty() {
        table = extend(grid, &formulas, &mut warnings);
        summary = Summary::of(&table);
        extended = Grid::of(&summary);
        whole = &extended;
    }
    let whole = &*whole.for_plot(&spec);

    let condition = spec.condition.as_deref();
    let condition = condition.and_then(|text| Condition::parse(text, whole.columns).ok());
    let condition = condition.filter(|c| selection != Selection::Planned || !c.reads_metrics());
    let kept = select(whole, &spec, condition.as_ref(), selection);
    let is_emptied = kept.is_empty() && !whole.cells.is_empty();
    if let Some((text, condition)) = spec.condition.as_ref().zip(condition) {
        warnings.extend(doubt(whole, text, &condition, is_emptied));
    }
    let (cells, part): (Vec<CellSummary>, Grid);
    let mut grid = whole;
    if kept.len() < whole.cells.len() {
        cells = kept.iter().map(|&cell| whole.cells[cell].clone()).collect();
        part = whole.restricted(&cells, &kept);
        grid = &part;
    }
    look(&View {
        grid,
        spec: &spec,
        references: spec
            .reference
            .iter()
            .map(|text| reference_name(text))
            .collect(),
        warnings,
        is_emptied,
        basis,
        formulas: &formulas,
    })
}

/// Says so if a `where` leaves no cell, or quotes a word that no cell has.
fn doubt(grid: &Grid, text: &str, condition: &Condition, is_emptied: bool) -> Option<String> {
    let unknown = condition.unknown_words(grid.columns, grid.cells);
    let unknown = unknown.first().filter(|_| !grid.cells.is_empty());
    match (is_emptied, unknown) {
        (true, Some(word)) => Some(format!(
            "no cell meets `where = {text:?}`: none has '{word}'"
        )),
        (true, None) => Some(format!("no cell meets `where = {text:?}`")),
        (false, Some(word)) => Some(format!("`where` names '{word}', which no cell has")),
        (false, None) => None,
    }
}

fn select(
    grid: &Grid,
    spec: &PlotSpec,
    condition: Option<&Condition>,
    selection: Selection,
) -> Vec<usize> {
    let metrics = spec.metrics();
    let is_kept = |cell: &CellSummary| {
        let has_values = || {
            metrics
                .iter()
                .any(|metric| cell.statistic(metric).is_some())
        };
        condition.is_none_or(|c| c.holds(grid.columns, cell))
            && (selection != Selection::WithValues || has_values())
    };
    let mut cells = grid.all_cells();
    cells.retain(|&cell| is_kept(&grid.cells[cell]));
    cells
}

/// A reference can be a plain column, or the same formula as a `y`.
fn reference_name(text: &str) -> String {
    format!("reference {text}")
}

fn formulas(spec: &PlotSpec, columns: &Columns) -> Vec<Derived> {
    let mut formulas = Vec::new();
    let axes = spec.x.iter().chain(&spec.y).chain(&spec.color);
    for text in axes.filter(|text| columns.get(text).is_none()) {
        let places_cells = spec.kind != PlotKind::Pareto && spec.arranged_by().any(|t| t == text);
        formulas.extend(derive(text, columns, places_cells));
    }
    for text in &spec.reference {
        formulas.extend(derive(text, columns, false).map(|mut derived| {
            derived.column.name = reference_name(text).into();
            derived.column.origin = Origin::Bound;
            derived
        }));
    }
    formulas
}

fn derive(text: &str, columns: &Columns, can_be_key: bool) -> Option<Derived> {
    let expression = Expression::parse(text, columns).ok()?;
    let is_key = can_be_key && !expression.reads_metrics();
    let origins: Vec<Origin> = expression.columns(columns).map(|c| c.origin).collect();
    // It is as uncertain as the least certain thing in it.
    let mut least_certain = [Origin::Measured, Origin::Rate, Origin::Prediction].into_iter();
    let origin = least_certain.find(|origin| origins.contains(origin));
    let origin = if is_key {
        Origin::Implied
    } else {
        origin.unwrap_or(Origin::Bound)
    };
    let title = title(text, columns);
    let measured = expression
        .columns(columns)
        .filter(|c| c.origin == Origin::Measured);
    Some(Derived {
        column: Column {
            symbol: title.clone().into(),
            title: title.into(),
            ..Column::undeclared(text, origin)
        },
        measured: measured.cloned().collect(),
        expression,
        is_key,
        is_maximised: false,
    })
}

fn grows_as_metrics_improve(grid: &Grid, expression: &Expression) -> bool {
    let at_cell = |cell: &CellSummary| {
        expression.changes(grid.columns, |place| match place {
            Place::Key(key) => cell.keys()[key].number(),
            Place::Metric(metric) => Some(cell.statistics[metric]?.median()),
        })
    };
    let changes: Vec<f64> = grid.cells.iter().flat_map(at_cell).collect();
    changes.iter().any(|&change| change > 0.0) && !changes.iter().any(|&change| change < 0.0)
}

/// A formula for print: `sensitivity / sqrt(n * d)` becomes S/√(n·d).
fn title(text: &str, columns: &Columns) -> String {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let characters: Vec<char> = text.trim().chars().collect();
    let tokens = characters.chunk_by(|&a, &b| is_word(a) == is_word(b));
    let token = |token: &[char]| match String::from_iter(token).as_str() {
        "sqrt" => "√".to_owned(),
        "sensitivity" => "S".to_owned(),
        key if columns.key(key).is_some() => columns.symbol(key).to_owned(),
        metric if columns.metric(metric).is_some() => columns.title(metric).to_owned(),
        signs => {
            let signs = signs
                .replace("**", "^")
                .replace(" * ", "*")
                .replace(" / ", "/");
            signs.replace('*', "·").replace('-', "−")
        }
    };
    tokens.map(token).collect()
}

/// The grid's rows, with a column for each formula.
fn extend(grid: &Grid, formulas: &[Derived], warnings: &mut Vec<String>) -> Table {
    let mut columns = grid.columns.clone();
    for derived in formulas {
        let list = if derived.is_key {
            &mut columns.keys
        } else {
            &mut columns.metrics
        };
        list.push(derived.column.clone());
    }
    let mut table = Table::new(columns);
    let mut undefined = vec![0; formulas.len()];
    let rows = grid
        .cells
        .iter()
        .flat_map(|cell| cell.rows.iter().map(move |&row| (cell, row)));
    for (cell, row) in rows {
        let read = |place| match place {
            Place::Key(key) => row.key[key].number(),
            Place::Metric(metric) => {
                let value = row.metrics.as_ref().ok()?[metric].number()?;
                let is_zero = cell.is_exact_zero(&grid.columns.metrics[metric].name);
                Some(if is_zero { 0.0 } else { value })
            }
        };
        let mut extended: Row = row.clone();
        for (derived, undefined) in formulas.iter().zip(&mut undefined) {
            let value = derived.expression.value(read);
            // A formula in the sizes can be infinite as the width can.
            let is_defined = |x: &f64| x.is_finite() || !x.is_nan() && derived.measured.is_empty();
            *undefined += usize::from(value.is_some_and(|x| !is_defined(&x)));
            let value = Value::from(value.filter(is_defined));
            match &mut extended.metrics {
                _ if derived.is_key => extended.key.push(value),
                Ok(metrics) => metrics.push(value),
                Err(_) => {}
            }
        }
        table.push(extended);
    }
    for (derived, rows) in formulas.iter().zip(undefined).filter(|(_, rows)| *rows > 0) {
        let (title, rows) = (&derived.column.title, number::counted(rows, "row"));
        warnings.push(format!(
            "{title} is not a finite number in {rows}, which it leaves out"
        ));
    }
    table
}

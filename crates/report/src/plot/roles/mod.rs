//! Gives each swept dimension a place in a figure, so that no two cells share a point.

mod baselines;
mod kinds;

use std::collections::HashSet;

use sharplaw_core::{PlotKind, PlotSpec};

use super::layer::{self, Layer};
use crate::draw::COLOURS;
use crate::grid::{Dimension, Grid};

pub(super) const MOST_PANELS: usize = 48;
const MOST_COLUMNS: usize = 6;

/// Past this many panels, curves are worth crowding.
const COMFORTABLE_PANELS: usize = 6;

pub(crate) struct Roles<'g> {
    /// The cells to draw.
    pub cells: Vec<usize>,
    /// A cell of each source that is left out, because x does not apply to it.
    pub left_out: Vec<usize>,
    /// The column of the horizontal axis.
    pub x: String,
    pub x_is_metric: bool,
    /// The key of a heat map's vertical axis.
    pub y: Option<String>,
    /// What changes from one point of a curve to the next.
    pub along: Option<&'g Dimension>,
    pub by: Vec<&'g Dimension>,
    pub panels: Vec<&'g Dimension>,
    /// The dimension whose levels are named rows, where x holds no numbers.
    pub rows: Option<&'g Dimension>,
}

impl<'g> Roles<'g> {
    pub fn assign(grid: &'g Grid, spec: &PlotSpec, ys: &[String]) -> Self {
        let named: Vec<&str> = spec.arranged_by().collect();
        let metrics: Vec<&str> = ys.iter().chain(&spec.x).map(String::as_str).collect();
        let (cells, free) = grid.relevant_to(&metrics, &named);
        Self::among(grid, spec, cells, free)
    }

    /// The roles of the `free` dimensions, which tell `cells` apart.
    pub fn among(
        grid: &'g Grid,
        spec: &PlotSpec,
        cells: Vec<usize>,
        mut free: Vec<&'g Dimension>,
    ) -> Self {
        let by = take(grid, &mut free, &spec.by);
        let panels = take(grid, &mut free, &spec.panels);
        let x = spec.x.clone().unwrap_or_else(|| default_x(grid, &free));
        let mut roles = Self {
            cells,
            left_out: Vec::new(),
            x_is_metric: grid.columns.metric(&x).is_some(),
            x,
            y: None,
            along: None,
            by,
            panels,
            rows: None,
        };
        match spec.kind {
            PlotKind::Lines => roles.arrange_lines(grid, spec, free),
            PlotKind::Pareto => roles.arrange_front(grid, free),
            PlotKind::Heatmap => roles.arrange_heatmap(grid, spec, free),
        }
        roles
    }

    fn arrange_lines(&mut self, grid: &'g Grid, spec: &PlotSpec, mut free: Vec<&'g Dimension>) {
        let has_numbers = grid.cells.iter().any(|c| c.key(&self.x).finite().is_some());
        self.rows = grid.dimension(&self.x).filter(|_| !has_numbers);
        // A curve for each activation keeps its parameters fixed, if anything else can move.
        let mut movable = free.clone();
        if self.x_is_metric && spec.by.iter().any(|key| key == "activation") {
            movable.retain(|dimension| !is_parameter(grid, dimension));
        }
        let moving = || along(grid, &self.x, &movable).or_else(|| along(grid, &self.x, &free));
        self.along = self.rows.or_else(moving);
        free.retain(|dimension| Some(*dimension) != self.along);
        if has_numbers {
            self.leave_out_sources_without_x(grid);
        }
        self.place_the_rest(grid, free);
    }

    /// The column of x, if that is a metric.
    pub fn x_metric(&self) -> Option<String> {
        self.x_is_metric.then(|| self.x.clone())
    }

    /// The title of x, which credits a theorem only if that covers every cell.
    pub fn x_title(&self, grid: &Grid) -> String {
        let layers = Layer::all(grid, &self.x, &self.cells, true);
        layer::axis_title(&Vec::from_iter(&layers))
    }

    /// How many panels stand in a row, where each of so many quantities has so many.
    pub fn columns(&self, panels: usize, quantities: usize) -> usize {
        match (panels, quantities) {
            (1, _) => square(quantities),
            (_, 1) => self.columns_of_one_quantity(panels),
            // Each quantity starts a row.
            _ => (1..=MOST_COLUMNS)
                .rfind(|&columns| panels.is_multiple_of(columns))
                .unwrap_or(1),
        }
    }

    /// Two dimensions of panels make a table; otherwise the sheet is kept near square.
    fn columns_of_one_quantity(&self, panels: usize) -> usize {
        match (&self.panels[..], panels) {
            ([_, .., last], _)
                if (2..=MOST_COLUMNS).contains(&last.levels.len())
                    && panels.is_multiple_of(last.levels.len())
                    && panels <= 8 * last.levels.len() =>
            {
                last.levels.len()
            }
            _ => square(panels),
        }
    }

    /// Level lines would read as if x had been varied on those data, to no effect.
    fn leave_out_sources_without_x(&mut self, grid: &Grid) {
        let lacks_x = |&cell: &usize| grid.cells[cell].key(&self.x).number().is_none();
        let sources = grid
            .sources
            .iter()
            .filter(|cells| cells.iter().all(lacks_x));
        let mut left_out = HashSet::new();
        for cells in sources {
            self.left_out.push(cells[0]);
            left_out.extend(cells.iter().copied());
        }
        self.cells.retain(|cell| !left_out.contains(cell));
    }

    fn place_the_rest(&mut self, grid: &Grid, mut rest: Vec<&'g Dimension>) {
        // What varies only in sources that are left out can just title the panels.
        let is_settled = |dimension: &mut &Dimension| {
            !self.left_out.is_empty() && grid.group(&self.cells, &[*dimension]).len() == 1
        };
        let settled: Vec<&Dimension> = rest.extract_if(.., is_settled).collect();
        self.name_sources(grid, &mut rest);
        let owner = self.owner_of_x(grid, &rest);
        rest.sort_by_key(|dimension| {
            let order = ["n", "k", "d", "activation", "model"];
            let place = order.iter().position(|c| *c == dimension.column);
            (
                Some(*dimension) != owner,
                dimension.is_source(),
                !dimension.is_numeric,
                place.unwrap_or(usize::MAX),
            )
        });
        let count = |dimensions: &[&Dimension]| grid.group(&self.cells, dimensions).len();
        let mut by = self.by.clone();
        while let Some(next) = rest.iter().position(|dimension| {
            let curves = count(&[&by[..], &[*dimension]].concat());
            let is_crowded = count(&[&self.panels[..], &rest].concat()) > COMFORTABLE_PANELS;
            // A parameter splits only its own activation's curve.
            let is_partial = dimension.levels.iter().any(String::is_empty);
            let belongs = Some(*dimension) == owner
                || of_other_sources(grid, dimension, &by)
                || is_partial && grid.sources.len() == 1;
            match by.is_empty() {
                true => curves <= COLOURS + 1,
                false => curves <= COLOURS + usize::from(belongs) && (is_crowded || belongs),
            }
        }) {
            by.push(rest.remove(next));
        }
        self.by = by;
        self.keep_baselines_beside(grid, &mut rest);
        // The last of the panels' dimensions runs across the page.
        rest.sort_by_key(|dimension| grid.columns.key(&dimension.column));
        self.panels.splice(0..0, [settled, rest].concat());
    }

    /// Where the plot's own curves or panels part the sources already, these only add their names.
    fn name_sources(&mut self, grid: &Grid, rest: &mut Vec<&'g Dimension>) {
        for named in [&mut self.by, &mut self.panels] {
            let count = |dimensions: &[&Dimension]| grid.group(&self.cells, dimensions).len();
            let adds_nothing = |dimension: &mut &Dimension| {
                dimension.is_source()
                    && count(&[&named[..], &[*dimension]].concat()) == count(named)
            };
            let sources: Vec<&Dimension> = rest.extract_if(.., adds_nothing).collect();
            named.splice(0..0, sources);
        }
    }

    /// The words that decide which cells have an x. A model or activation without one is a level
    /// line, of use only beside those that have it.
    fn owner_of_x(&self, grid: &Grid, among: &[&'g Dimension]) -> Option<&'g Dimension> {
        let lacks_x = |cell: usize| grid.cells[cell].key(&self.x).number().is_none();
        let owner = self.owner(grid, among, lacks_x);
        owner.filter(|_| !self.x_is_metric && self.rows.is_none())
    }
}

fn is_parameter(grid: &Grid, dimension: &Dimension) -> bool {
    let column = grid.columns.get(&dimension.column);
    column.is_some_and(|column| column.parameter_name().is_some())
}

fn square(panels: usize) -> usize {
    match panels {
        ..=3 => panels,
        4 => 2,
        5..=12 => 3,
        _ => panels.isqrt().clamp(4, MOST_COLUMNS),
    }
}

/// Whether no source sweeps both a dimension and one of `others`, so that they can share a legend.
fn of_other_sources(grid: &Grid, dimension: &Dimension, others: &[&Dimension]) -> bool {
    let sweeps = |dimension: &Dimension, cells: &[usize]| dimension.labels(cells).len() > 1;
    let sweeps_both = |cells: &Vec<usize>| {
        sweeps(dimension, cells) && others.iter().any(|other| sweeps(other, cells))
    };
    let has_source = dimension.is_source() || others.iter().any(|other| other.is_source());
    grid.sources.len() > 1 && !has_source && !grid.sources.iter().any(sweeps_both)
}

/// Removes the dimensions that some columns stand for. p stands for k, and words for the number
/// that they restate.
fn take<'g>(
    grid: &'g Grid,
    free: &mut Vec<&'g Dimension>,
    columns: &[String],
) -> Vec<&'g Dimension> {
    let stands_for = |name: &'_ String| {
        let restated = grid.columns.get(name).and_then(|column| column.restates);
        let own = if name == "p" { "k" } else { name };
        [Some(own.to_owned()), restated.map(String::from)]
    };
    let take_one = |column: String| match free.iter().position(|d| d.column == column) {
        Some(place) => Some(free.remove(place)),
        None => grid
            .dimension(&column)
            .filter(|fixed| fixed.levels.len() > 1 && !fixed.varies()),
    };
    columns
        .iter()
        .flat_map(stands_for)
        .flatten()
        .filter_map(take_one)
        .collect()
}

fn default_x(grid: &Grid, free: &[&Dimension]) -> String {
    let activation = free.iter().find(|d| d.column == "activation").copied();
    let many_activations = activation.filter(|d| d.levels.len() > COLOURS + 1);
    // A setting that some models lack would leave them as level lines.
    let mut general = free.to_vec();
    general.retain(|d| {
        is_parameter(grid, d) || d.is_of_data() || !d.levels.iter().any(String::is_empty)
    });
    let general = grid
        .main_axis(&general)
        .filter(|axis| grid.reach(&axis.column, axis) >= 3);
    let x = match general.or_else(|| grid.main_axis(free)) {
        // Thirty rows of two points read better than thirty panels of two.
        Some(axis) if grid.reach(&axis.column, axis) == 2 => many_activations.or(Some(axis)),
        Some(axis) => Some(axis),
        None => activation.or(free.first().copied()),
    };
    x.map_or("activation", |x| &x.column).to_owned()
}

/// The dimension that moves a curve along x. A size given as a formula moves with another.
fn along<'g>(grid: &Grid, x: &str, free: &[&'g Dimension]) -> Option<&'g Dimension> {
    if grid.columns.key(x).is_none() {
        return grid.main_axis(free);
    }
    let own = if x == "p" { "k" } else { x };
    let score = |dimension: &&Dimension| {
        let (reach, is_own) = (grid.reach(x, dimension), dimension.column == own);
        (is_own && reach >= 3, reach, is_own)
    };
    let moves_x = |d: &&Dimension| d.column == own || d.is_numeric && grid.reach(x, d) >= 2;
    free.iter().copied().filter(moves_x).max_by_key(score)
}

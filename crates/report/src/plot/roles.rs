//! Gives each swept dimension a place in a figure, so that no two cells share a point.

use crate::PlotSpec;
use crate::draw::COLOURS;
use crate::grid::{Dimension, Grid};

/// Past this many panels, curves are worth crowding.
const COMFORTABLE_PANELS: usize = 6;

pub(crate) struct Roles<'g> {
    /// The cells to draw.
    pub cells: Vec<usize>,
    /// The column of the horizontal axis.
    pub x: String,
    pub x_is_metric: bool,
    /// What changes from one point of a curve to the next.
    pub along: Option<&'g Dimension>,
    pub by: Vec<&'g Dimension>,
    pub panels: Vec<&'g Dimension>,
    /// The dimension whose levels are named rows, where x holds no numbers.
    pub rows: Option<&'g Dimension>,
}

impl<'g> Roles<'g> {
    pub fn assign(grid: &'g Grid, spec: &PlotSpec, ys: &[String]) -> Self {
        let named = || spec.x.iter().chain(&spec.by).chain(&spec.panels);
        let metrics: Vec<&str> = ys.iter().chain(&spec.x).map(String::as_str).collect();
        let (cells, mut free) = match named().any(|column| column == "delta") {
            true => (grid.all_cells(), grid.swept()),
            false => grid.relevant_to(&metrics),
        };
        let by = take(&mut free, &spec.by);
        let panels = take(&mut free, &spec.panels);
        let x = spec.x.clone().unwrap_or_else(|| default_x(grid, &free));
        let has_numbers = grid.cells.iter().any(|c| c.key(&x).finite().is_some());
        let rows = grid.dimension(&x).filter(|_| !has_numbers);
        let along = rows.or_else(|| along(grid, &x, &free));
        free.retain(|dimension| Some(*dimension) != along);
        let mut roles = Self {
            cells,
            x_is_metric: grid.columns.metric(&x).is_some(),
            x,
            along,
            by,
            panels,
            rows,
        };
        roles.place_the_rest(grid, free);
        roles
    }

    fn place_the_rest(&mut self, grid: &Grid, mut rest: Vec<&'g Dimension>) {
        // A model or activation without x is a level line, of use only beside those that have it.
        let lacks_x = |cell: &usize| grid.cells[*cell].key(&self.x).number().is_none();
        let has_references = !self.x_is_metric && self.rows.is_none();
        let has_references = has_references && self.cells.iter().any(lacks_x);
        let owner = if self.x == "output_scale" {
            "model"
        } else {
            "activation"
        };
        rest.sort_by_key(|dimension| {
            let order = ["n", "k", "d", "activation", "model"];
            let place = order.iter().position(|c| *c == dimension.column);
            let is_owner = has_references && dimension.column == owner;
            (
                !is_owner,
                !dimension.is_numeric,
                place.unwrap_or(usize::MAX),
            )
        });
        let count = |dimensions: &[&Dimension]| grid.group(&self.cells, dimensions).len();
        let mut by = self.by.clone();
        while let Some(next) = rest.iter().position(|dimension| {
            let curves = count(&[&by[..], &[*dimension]].concat());
            let is_crowded = count(&[&self.panels[..], &rest].concat()) > COMFORTABLE_PANELS;
            let is_owner = has_references && dimension.column == owner;
            match by.is_empty() {
                true => curves <= COLOURS + 1,
                false => curves <= COLOURS && (is_crowded || is_owner),
            }
        }) {
            by.push(rest.remove(next));
        }
        self.by = by;
        // The last of the panels' dimensions runs across the page.
        rest.sort_by_key(|dimension| grid.columns.key(&dimension.column));
        self.panels.splice(0..0, rest);
    }
}

/// Removes the dimensions that some columns stand for. p stands for k.
fn take<'g>(free: &mut Vec<&'g Dimension>, columns: &[String]) -> Vec<&'g Dimension> {
    let take_one = |column: &String| {
        let column = if column == "p" { "k" } else { column };
        let place = free.iter().position(|d| d.column == column)?;
        Some(free.remove(place))
    };
    columns.iter().filter_map(take_one).collect()
}

fn default_x(grid: &Grid, free: &[&Dimension]) -> String {
    let activation = free.iter().find(|d| d.column == "activation").copied();
    let many_activations = activation.filter(|d| d.levels.len() > COLOURS + 1);
    let x = match grid.main_axis(free) {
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

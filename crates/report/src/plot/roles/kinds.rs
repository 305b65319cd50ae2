//! The roles in a Pareto front and in a heat map.

use sharplaw_core::PlotSpec;

use super::{Roles, along};
use crate::draw::COLOURS;
use crate::grid::{Dimension, Grid};

impl<'g> Roles<'g> {
    /// Cells compete on the same data and under the same attack, so those get panels.
    pub(super) fn arrange_front(&mut self, grid: &Grid, mut free: Vec<&'g Dimension>) {
        let is_arena = |dimension: &mut &Dimension| {
            let column = grid.columns.get(&dimension.column);
            dimension.is_of_data() || column.is_some_and(|column| column.measure_only)
        };
        self.panels.splice(0..0, free.extract_if(.., is_arena));
        if self.by.is_empty() {
            free.retain(|dimension| dimension.levels.len() <= COLOURS);
            self.by.extend(
                free.into_iter()
                    .min_by_key(|dimension| dimension.is_numeric),
            );
        }
    }

    /// Two dimensions run along the sides, and the rest get panels.
    pub(super) fn arrange_heatmap(
        &mut self,
        grid: &Grid,
        spec: &PlotSpec,
        mut free: Vec<&'g Dimension>,
    ) {
        let mut sides = [spec.x.clone(), spec.y.first().cloned()];
        let mut moved = Vec::new();
        for key in sides.iter().flatten() {
            let own = free
                .iter()
                .copied()
                .find(|dimension| dimension.column == *key);
            let dimension =
                own.or_else(|| along(grid, key, &free).filter(|_| grid.dimension(key).is_none()));
            free.retain(|other| Some(*other) != dimension);
            moved.extend(dimension);
        }
        for side in sides.iter_mut().filter(|side| side.is_none()) {
            let dimension = grid.main_axis(&free).or(free.first().copied());
            free.retain(|other| Some(*other) != dimension);
            *side = dimension.map(|dimension| dimension.column.clone());
        }
        let [x, y] = sides;
        let unswept = |other: Option<&str>| if other == Some("k") { "n" } else { "k" };
        self.x = x.unwrap_or_else(|| unswept(y.as_deref()).to_owned());
        let y = y.unwrap_or_else(|| unswept(Some(&self.x)).to_owned());
        self.panels.splice(0..0, free);

        // A formula can take one value twice, and no two cells may share a tile.
        let sides = [grid.levels_of(&self.x), grid.levels_of(&y)];
        let places = [&self.panels[..], &[&sides[0], &sides[1]]].concat();
        if grid.group(&self.cells, &places).len() < self.cells.len() {
            moved.retain(|dimension| dimension.column != self.x && dimension.column != y);
            self.panels.extend(moved);
        }
        self.y = Some(y);
    }
}

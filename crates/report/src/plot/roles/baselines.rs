//! Cells that lack a setting, such as relu beside an activation with parameters.
//!
//! They are of use only beside the cells that have it, so they get no panel of their own. They
//! become a curve in each panel of that setting.

use super::{MOST_PANELS, Roles};
use crate::draw::COLOURS;
use crate::grid::{Dimension, Grid};

impl<'g> Roles<'g> {
    /// The cells of each panel, of which there is at least one. Baselines come after a panel's own.
    pub fn panel_cells(&self, grid: &Grid) -> Vec<Vec<usize>> {
        let mut groups = grid.group(&self.cells, &self.panels);
        groups.resize(groups.len().max(1), Vec::new());
        if groups.len() > 2 * MOST_PANELS {
            return groups;
        }
        let mut index = 0;
        while index < groups.len() {
            let baseline = groups[index].clone();
            let mut is_placed = false;
            for host in groups
                .iter_mut()
                .filter(|host| self.can_join(grid, &baseline, host))
            {
                host.extend(&baseline);
                is_placed = true;
            }
            match is_placed {
                true => drop(groups.remove(index)),
                false => index += 1,
            }
        }
        groups
    }

    /// Whether some cells differ from a panel's only in what they lack, and make curves of their own.
    fn can_join(&self, grid: &Grid, baseline: &[usize], host: &[usize]) -> bool {
        let Some((&own, &other)) = baseline.first().zip(host.first()) else {
            return false;
        };
        let agrees = |d: &&Dimension| d.level(own).is_empty() || d.of_cell[own] == d.of_cell[other];
        let curves = |cells: &[usize]| grid.group(cells, &self.by).len();
        own != other
            && self.panels.iter().all(agrees)
            && curves(&[baseline, host].concat()) == curves(baseline) + curves(host)
    }

    /// Gives curves, and not panels, to the words that decide which cells have a setting.
    pub(super) fn keep_baselines_beside(&mut self, grid: &Grid, rest: &mut Vec<&'g Dimension>) {
        for setting in [&self.by[..], &self.panels, rest].concat() {
            let lacks = |cell| setting.level(cell).is_empty();
            let is_named = self.owner(grid, &self.by, lacks).is_some();
            let Some(owner) = self.owner(grid, rest, lacks).filter(|_| !is_named) else {
                continue;
            };
            let by = [&[owner], &self.by[..]].concat();
            let count = |by: &[&Dimension]| grid.group(&self.cells, by).len();
            if count(&by) <= count(&self.by).max(COLOURS + 1) {
                rest.retain(|dimension| *dimension != owner);
                self.by = by;
            }
        }
    }

    /// The words among some dimensions that decide, within a source, which cells lack something.
    pub(super) fn owner(
        &self,
        grid: &Grid,
        among: &[&'g Dimension],
        lacks: impl Fn(usize) -> bool,
    ) -> Option<&'g Dimension> {
        let is_uniform = |cells: &Vec<usize>| cells.iter().all(|&c| lacks(c) == lacks(cells[0]));
        let sources = grid.source_dimensions();
        if grid.group(&self.cells, &sources).iter().all(is_uniform) {
            return None;
        }
        let mut words = among
            .iter()
            .copied()
            .filter(|d| !d.is_numeric && !d.is_source());
        words.find(|&word| {
            let dimensions = [&sources[..], &[word]].concat();
            grid.group(&self.cells, &dimensions).iter().all(is_uniform)
        })
    }
}

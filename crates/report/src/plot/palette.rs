//! A colour and a marker for each curve.

use std::collections::BTreeSet;

use plotters::style::RGBColor;

use crate::draw::{SHAPES, colour, viridis};
use crate::grid::{Dimension, Grid};

/// Fewer values than this have no order worth showing.
const LEAST_ORDERED: usize = 3;

/// The stretch of viridis that shows on white, and under dark dashes.
const RAMP: [f64; 2] = [0.1, 0.8];

/// The places in the palette of the colours that viridis lacks.
const BASELINE_COLOURS: [usize; 4] = [1, 3, 4, 6];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Pen {
    pub colour: RGBColor,
    pub shape: usize,
}

/// A number that tells curves apart runs along a scale of colour, and what else does takes the
/// marker. Curves without that number stand out from the scale.
pub(super) fn pens(grid: &Grid, curves: &[Vec<usize>], by: &[&Dimension]) -> Vec<Pen> {
    let cells: Vec<usize> = curves.iter().map(|cells| cells[0]).collect();
    let plain = |curve| Pen {
        colour: colour(curve),
        shape: curve,
    };
    ordered(grid, &cells, by).unwrap_or_else(|| (0..cells.len()).map(plain).collect())
}

fn ordered(grid: &Grid, cells: &[usize], by: &[&Dimension]) -> Option<Vec<Pen>> {
    let numbers = by.iter().filter(|dimension| dimension.is_numeric);
    let scale = *numbers.max_by_key(|dimension| dimension.labels(cells).len())?;
    let (on_scale, baselines): (Vec<usize>, Vec<usize>) = cells
        .iter()
        .partition(|&&cell| !scale.level(cell).is_empty());
    let levels: BTreeSet<usize> = on_scale.iter().map(|&cell| scale.of_cell[cell]).collect();
    let others: Vec<&Dimension> = by.iter().copied().filter(|other| *other != scale).collect();
    let kinds = grid.group(&on_scale, &others);
    if levels.len() < LEAST_ORDERED || kinds.len() > SHAPES {
        return None;
    }
    let pen = |&cell: &usize| {
        let Some(kind) = kinds.iter().position(|kind| kind.contains(&cell)) else {
            let rank = baselines
                .iter()
                .position(|&other| other == cell)
                .unwrap_or(0);
            let place = BASELINE_COLOURS[rank % BASELINE_COLOURS.len()];
            return Pen {
                colour: colour(place),
                shape: levels.len() + rank,
            };
        };
        let rank = levels.range(..scale.of_cell[cell]).count();
        let share = rank as f64 / (levels.len() - 1) as f64;
        Pen {
            colour: viridis(RAMP[0] + share * (RAMP[1] - RAMP[0])),
            shape: if kinds.len() > 1 { kind } else { rank },
        }
    };
    Some(cells.iter().map(pen).collect())
}

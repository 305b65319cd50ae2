//! The values of n and k, and the limits on the number of cells.

use sharplaw_runner::SizeGrid;
use sharplaw_sweep::Width;

use crate::axis::Axis;
use crate::error::{Error, Result};
use crate::limits::{self, grouped};
use crate::place::Place;

/// Counts a sweep's cells without listing them.
#[derive(Clone)]
pub struct CellCount {
    k: Axis,
    trials: usize,
    trials_place: Place,
    cells: f64,
}

impl CellCount {
    pub fn new(k: &Axis, trials: usize, trials_place: Place) -> Self {
        Self {
            k: k.clone(),
            trials,
            trials_place,
            cells: 0.0,
        }
    }

    /// Whether these n, or the widths, depend on d.
    pub fn needs_d(&self, n: &Axis) -> bool {
        n.needs_d() || self.k.needs_d()
    }

    /// Adds so many cells for each size at these d. This checks every size, and that the sweep is
    /// within the limits. Its work is bounded by those limits, however many cells were asked for.
    pub fn add(&mut self, n: &Axis, dimensions: &[usize], cells_of_a_size: f64) -> Result<()> {
        let mut sizes = Vec::new();
        for (done, &d) in dimensions.iter().enumerate() {
            let d = d as f64;
            let samples = n.values(&[d])?;
            // Repeats count too, or ranges that round to a few sizes could take for ever to list.
            let repeats = n.count(&[d])? / samples.len() as f64;
            for (index, &n) in samples.iter().enumerate() {
                let each = self.k.count(&[d, n])? * cells_of_a_size * repeats;
                if self.cells + each > limits::CELLS as f64 + 0.5 {
                    let left = (dimensions.len() - done) * samples.len() - index;
                    return Err(self.too_many(self.cells + each * left as f64));
                }
                self.cells += each;
                sizes.push([d, n]);
            }
        }
        let rows = self.cells.round() * self.trials as f64;
        if rows > limits::ROWS as f64 {
            return Err(self.trials_place.error(format!(
                "{} trials of {} cells make {} rows, and the limit is {}; take fewer of either",
                grouped(self.trials as f64),
                grouped(self.cells),
                grouped(rows),
                grouped(limits::ROWS as f64),
            )));
        }
        sizes
            .iter()
            .try_for_each(|sizes| self.k.values(sizes).map(drop))
    }

    /// Adds cells whose sizes are not known yet.
    pub fn add_at_least(&mut self, cells: f64) -> Result<()> {
        self.cells += cells;
        match self.cells <= limits::CELLS as f64 {
            true => Ok(()),
            false => Err(self.too_many(self.cells)),
        }
    }

    fn too_many(&self, cells: f64) -> Error {
        self.k.place.error(format!(
            "this sweep has about {} cells, and the limit is {}; \
             shorten its lists, or split it into several configs",
            grouped(cells),
            grouped(limits::CELLS as f64),
        ))
    }

    /// The sizes with these n. They are checked again at each d, since that of files is known late.
    pub fn grid(&self, n: &Axis, cells_of_a_size: f64) -> SizeGrid {
        let alone = Self {
            cells: 0.0,
            ..self.clone()
        };
        let n = n.clone();
        SizeGrid::of_dimension(move |d| {
            let sizes = alone
                .clone()
                .add(&n, &[d], cells_of_a_size)
                .and_then(|()| alone.list(&n, d as f64));
            sizes.map_err(|error| error.to_string())
        })
    }

    fn list(&self, n: &Axis, d: f64) -> Result<Vec<(usize, Width)>> {
        let mut sizes = Vec::new();
        for n in n.values(&[d])? {
            let width = |k: f64| {
                if k.is_finite() {
                    Width::Finite(k as usize)
                } else {
                    Width::Infinite
                }
            };
            sizes.extend(
                self.k
                    .values(&[d, n])?
                    .into_iter()
                    .map(|k| (n as usize, width(k))),
            );
        }
        Ok(sizes)
    }
}

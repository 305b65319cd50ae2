//! κ by interpolation in the cosine and the two norms, for kernels of many points.
//!
//! Norms fall into bands an octave wide, and 1 − |c| into octaves too, since a kink of g makes κ
//! singular at c = ±1. A cell of the table is made when a pair first falls into it, from the series or
//! the integral at its nodes, and is then held against them elsewhere. A cell that misses is not used.

mod band;
mod cell;
mod chebyshev;
mod grid;
mod nodes;

use std::cell::OnceCell;
use std::sync::OnceLock;

use faer::MatRef;

use super::angle::cosine_error;
use super::pair::{Effort, Pair};
use crate::series::largest;
use band::Band;
pub(super) use band::{Place, Source};
use cell::Cell;
use grid::{BANDS, CELLS, Grid, OCTAVES, cell_index, octave_of};
use nodes::Nodes;

/// With fewer points, the nodes would take longer than the pairs.
const LEAST_POINTS: usize = 256;

/// What interpolation may add to the errors of the nodes.
const TOLERANCE: f64 = 1e-12;

/// The most that the bands and the cells of one norm take, and a thread's columns of them.
const LEAST_BYTES: usize = 6 << 20;
const LEAST_THREAD_BYTES: usize = 1 << 20;

pub(super) struct Table {
    grid: Grid,
    bands: Vec<OnceLock<Option<Band>>>,
    /// Without and with the gradient.
    cells: [Vec<OnceLock<Option<Cell>>>; 2],
    cosine_error: f64,
}

impl Table {
    pub fn pays(n: usize) -> bool {
        n >= LEAST_POINTS
    }

    /// A table for a kernel on the points `x`, whose `norms` are ‖x‖/√d, if it pays.
    pub fn new(x: MatRef<'_, f64>, norms: &[f64], effort: Effort) -> Option<Self> {
        let largest = largest(norms);
        let pays = effort == Effort::Usual && Self::pays(norms.len());
        (pays && (1e-30..1e30).contains(&largest)).then(|| Self {
            grid: Grid::new(x, norms, largest),
            bands: empty(BANDS),
            cells: [(); 2].map(|()| empty(CELLS)),
            cosine_error: cosine_error(x.nrows()),
        })
    }

    /// The most memory of the table of a kernel on `n` points.
    pub fn bytes(n: usize, threads: usize) -> usize {
        if !Self::pays(n) {
            return 0;
        }
        // A node has a value, and again with two parts of the gradient. A thread's strip of columns
        // holds about as much as the values.
        let values = 8 * Grid::nodes(n);
        LEAST_BYTES + 4 * values + threads * (LEAST_THREAD_BYTES + 2 * values)
    }

    /// A norm's place, with κ of a point with itself there if that passed its check.
    pub fn place(&self, source: Source, norm: f64) -> Option<(Place, Option<Pair>)> {
        let index = self.grid.band_of(norm)?;
        let make = || Band::new(source, self.grid.exponent_of(index));
        let band = self.bands[index].get_or_init(make).as_ref()?;
        let place = band.place(index, norm);
        let diagonal = band.diagonal(&place);
        Some((place, diagonal))
    }

    fn band(&self, index: usize) -> Option<&Band> {
        self.bands[index].get()?.as_ref()
    }

    fn cell<const GRADIENT: bool>(
        &self,
        source: Source,
        bands: [usize; 2],
        octave: usize,
    ) -> Option<&Cell> {
        let index = cell_index(bands, octave);
        let make = || {
            let nodes = Nodes {
                source,
                x: self.band(bands[0])?,
                z: self.band(bands[1])?,
                octave,
            };
            nodes.cell::<GRADIENT>(self.grid.nodes_of(index), self.cosine_error)
        };
        self.cells[usize::from(GRADIENT)][index]
            .get_or_init(make)
            .as_ref()
    }
}

fn empty<T>(count: usize) -> Vec<OnceLock<T>> {
    (0..count).map(|_| OnceLock::new()).collect()
}

/// The table at one z, whose norm is summed out of each cell that is met.
pub(super) struct Column<'a, const GRADIENT: bool> {
    table: &'a Table,
    source: Source<'a>,
    z: &'a Place,
    /// By the band of x and the octave.
    cells: Vec<OnceCell<Option<Cell>>>,
}

impl<'a, const GRADIENT: bool> Column<'a, GRADIENT> {
    pub fn new(table: &'a Table, source: Source<'a>, z: &'a Place) -> Self {
        let cells = (0..BANDS * 2 * OCTAVES).map(|_| OnceCell::new()).collect();
        Self {
            table,
            source,
            z,
            cells,
        }
    }

    /// κ with a point at this cosine, if the table has it.
    pub fn pair(&self, x: &Place, cosine: f64) -> Option<Pair> {
        let (octave, u) = octave_of(cosine)?;
        let cell = self.cells[x.band * 2 * OCTAVES + octave].get_or_init(|| {
            let cell = self
                .table
                .cell::<GRADIENT>(self.source, [x.band, self.z.band], octave);
            Some(cell?.at(self.z))
        });
        Some(cell.as_ref()?.pair::<GRADIENT>(x, self.z, u))
    }
}

//! κ by interpolation in the cosine and the two norms, for kernels of many points.
//!
//! Norms fall into bands an octave wide, and 1 − |c| into octaves too, since a kink of g makes κ
//! singular at c = ±1. A cell of the table is made when a pair first falls into it, from the series or
//! the integral at its nodes, and is then held against them elsewhere. A cell that misses is not used.

mod band;
mod cell;
mod chebyshev;
mod nodes;

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use super::pair::{Effort, Pair};
use band::Band;
pub(super) use band::{Place, Source};
use cell::{COSINES, Cell};
use nodes::{NODES_AN_INTEGRAL, Nodes};

/// With fewer points, the nodes would take longer than the pairs.
const LEAST_POINTS: usize = 256;

/// The bands below that of the longest point, and the octaves of 1 − |c| on each side of zero.
const BANDS: i32 = 8;
const OCTAVES: usize = 12;

/// What interpolation may add to the errors of the nodes.
const TOLERANCE: f64 = 1e-12;

/// A cell may take one node for so many of the kernel's pairs.
const PAIRS_A_NODE: usize = 100;

/// The memory of some hundred of the largest cells, which is more than data fall into.
const MAX_BYTES: usize = 16 << 20;

pub(super) struct Table {
    /// The exponents of the bands' centres.
    exponents: RangeInclusive<i32>,
    bands: Vec<OnceLock<Option<Band>>>,
    /// Without and with the gradient, by the band of z, the band of x and the octave.
    cells: [Vec<OnceLock<Option<Cell>>>; 2],
    max_nodes: usize,
    cosine_error: f64,
}

impl Table {
    pub fn pays(n: usize) -> bool {
        n >= LEAST_POINTS
    }

    /// A table for a kernel on `n` points of norms up to `largest`, if it pays.
    pub fn new(n: usize, largest: f64, cosine_error: f64, effort: Effort) -> Option<Self> {
        if effort != Effort::Usual || !Self::pays(n) || !(1e-30..1e30).contains(&largest) {
            return None;
        }
        let top = largest.log2().round() as i32;
        let exponents = top - BANDS..=top + 1;
        let bands = exponents.clone().count();
        Some(Self {
            exponents,
            bands: empty(bands),
            cells: [(); 2].map(|()| empty(bands * bands * 2 * OCTAVES)),
            max_nodes: (n.pow(2) / 2 / PAIRS_A_NODE).max(COSINES * NODES_AN_INTEGRAL),
            cosine_error,
        })
    }

    /// The memory of the table of a kernel on `n` points.
    pub fn bytes(n: usize) -> usize {
        usize::from(Self::pays(n)) * MAX_BYTES.min(4 * n * n)
    }

    /// A norm's place, with κ of a point with itself there if that passed its check.
    pub fn place(&self, source: Source, norm: f64) -> Option<(Place, Option<Pair>)> {
        let exponent = norm.log2().round() as i32;
        let index = self
            .exponents
            .contains(&exponent)
            .then(|| exponent - self.exponents.start())?;
        let band = self.bands[index as usize].get_or_init(|| Band::new(source, exponent));
        let band = band.as_ref()?;
        let place = band.place(index as usize, norm);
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
        let index = (bands[1] * self.bands.len() + bands[0]) * 2 * OCTAVES + octave;
        let make = || {
            let nodes = Nodes {
                source,
                x: self.band(bands[0])?,
                z: self.band(bands[1])?,
                octave,
            };
            nodes.cell::<GRADIENT>(self.max_nodes, self.cosine_error)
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
    /// By the band of x and the octave. The outer option says whether it has been met.
    cells: Vec<Option<Option<Cell>>>,
}

impl<'a, const GRADIENT: bool> Column<'a, GRADIENT> {
    pub fn new(table: &'a Table, source: Source<'a>, z: &'a Place) -> Self {
        let cells = (0..table.bands.len() * 2 * OCTAVES).map(|_| None).collect();
        Self {
            table,
            source,
            z,
            cells,
        }
    }

    /// κ with a point at this cosine, if the table has it.
    pub fn pair(&mut self, x: &Place, cosine: f64) -> Option<Pair> {
        let (octave, u) = octave_of(cosine)?;
        let cell = self.cells[x.band * 2 * OCTAVES + octave].get_or_insert_with(|| {
            let cell = self
                .table
                .cell::<GRADIENT>(self.source, [x.band, self.z.band], octave);
            Some(cell?.at(self.z))
        });
        Some(cell.as_ref()?.pair::<GRADIENT>(x, self.z, u))
    }
}

/// The octave of 1 − |c|, on c's side of zero, and the place in it from −1 to 1.
fn octave_of(cosine: f64) -> Option<(usize, f64)> {
    const MANTISSA: u64 = (1 << 52) - 1;
    // A cosine of zero belongs to the top of the first octave.
    let bits = (1.0 - cosine.abs()).min(1.0 - f64::EPSILON / 2.0).to_bits();
    let octave = 1022_u64.wrapping_sub(bits >> 52) as usize;
    let within = f64::from_bits(bits & MANTISSA | 1.0_f64.to_bits());
    (octave < OCTAVES).then(|| {
        (
            octave + OCTAVES * usize::from(cosine < 0.0),
            2.0 * within - 3.0,
        )
    })
}

//! Which cell a pair falls into, and how many nodes each cell may take.

use std::ops::RangeInclusive;

use faer::MatRef;
use rayon::prelude::*;
use sharplaw_linalg::{column, dot};

/// The bands below that of the longest point, and the octaves of 1 − |c| on each side of zero.
const BANDS_BELOW: i32 = 8;
pub const OCTAVES: usize = 12;

/// With the longest point's band, and one above it for test points.
pub const BANDS: usize = BANDS_BELOW as usize + 2;
pub const CELLS: usize = BANDS * BANDS * 2 * OCTAVES;

/// A node takes about as long as a pair that is not tabulated.
const PAIRS_A_NODE: usize = 4;
const MAX_NODES: usize = 1 << 19;

/// The pairs from which each cell's share is estimated.
const SAMPLED_PAIRS: usize = 4096;

pub struct Grid {
    /// The exponents of the bands' centres.
    exponents: RangeInclusive<i32>,
    /// For each cell, the sampled pairs in it.
    counts: Vec<usize>,
    nodes: usize,
}

impl Grid {
    /// For the points `x`, whose `norms` are ‖x‖/√d and at most `largest`.
    pub fn new(x: MatRef<'_, f64>, norms: &[f64], largest: f64) -> Self {
        let top = largest.log2().round() as i32;
        let mut grid = Self {
            exponents: top - BANDS_BELOW..=top + 1,
            counts: vec![0; CELLS],
            nodes: Self::nodes(norms.len()),
        };
        let cell_of_sample = |sample: usize| {
            // Multiples of two irrational numbers fill the square evenly.
            let strides = [0.754_877_666, 0.569_840_291];
            let [i, j] = strides
                .map(|stride| ((sample as f64 * stride).fract() * norms.len() as f64) as usize);
            let covariance = dot(column(x, i), column(x, j)) / x.nrows() as f64;
            let (octave, _) = octave_of(covariance / (norms[i] * norms[j]))?;
            Some(cell_index(
                [grid.band_of(norms[i])?, grid.band_of(norms[j])?],
                octave,
            ))
        };
        let cells: Vec<usize> = (0..SAMPLED_PAIRS)
            .into_par_iter()
            .filter_map(cell_of_sample)
            .collect();
        cells.into_iter().for_each(|cell| grid.counts[cell] += 1);
        grid
    }

    /// The nodes that all the cells of a kernel on `n` points share.
    pub fn nodes(n: usize) -> usize {
        MAX_NODES.min(n.saturating_mul(n) / 2 / PAIRS_A_NODE)
    }

    /// One cell's share of them.
    pub fn nodes_of(&self, cell: usize) -> usize {
        self.nodes * self.counts[cell] / SAMPLED_PAIRS
    }

    pub fn band_of(&self, norm: f64) -> Option<usize> {
        let exponent = norm.log2().round() as i32;
        let is_covered = self.exponents.contains(&exponent);
        is_covered.then(|| (exponent - self.exponents.start()) as usize)
    }

    pub fn exponent_of(&self, band: usize) -> i32 {
        self.exponents.start() + band as i32
    }
}

/// By the band of z, the band of x and the octave.
pub fn cell_index([of_x, of_z]: [usize; 2], octave: usize) -> usize {
    (of_z * BANDS + of_x) * 2 * OCTAVES + octave
}

/// The octave of 1 − |c|, on c's side of zero, and the place in it from −1 to 1.
pub fn octave_of(cosine: f64) -> Option<(usize, f64)> {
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

//! Makes a cell of the table from the series and the integral, and checks it against them.

use super::TOLERANCE;
use super::band::{Band, CHECKS, NORMS, Source};
use super::cell::{COSINES, Cell};
use super::chebyshev::{interpolate, node, powers};
use super::grid::OCTAVES;
use crate::limit::angle::Angle;
use crate::limit::integral::integrate;
use crate::limit::pair::Pair;
use crate::limit::point::{self, Cosine, Point};

/// The exact values behind one cell.
pub struct Nodes<'a> {
    pub source: Source<'a>,
    pub x: &'a Band,
    pub z: &'a Band,
    pub octave: usize,
}

impl Nodes<'_> {
    /// The cell with the fewest norms that passes its check.
    pub fn cell<const GRADIENT: bool>(&self, max_nodes: usize, cosine_error: f64) -> Option<Cell> {
        let centres = [
            &self.x.nodes(self.source, 0)?[0],
            &self.z.nodes(self.source, 0)?[0],
        ];
        let mut exact = Vec::new();
        for (i, j) in
            (0..CHECKS.len().pow(2)).map(|index| (index / CHECKS.len(), index % CHECKS.len()))
        {
            let (points, u) = (
                [&self.x.checks[i], &self.z.checks[j]],
                CHECKS[(i + j) % CHECKS.len()],
            );
            exact.push((points, u, self.exact::<GRADIENT>(points, u)?));
        }
        let affordable = |&level: &usize| level == 0 || NORMS[level].pow(2) * COSINES <= max_nodes;
        for level in (0..NORMS.len()).take_while(affordable) {
            let (mut cell, slope) = self.interpolated::<GRADIENT>(level)?;
            // If it misses in the cosine alone, more norms cannot help.
            let in_cosine = [(centres, -1.0, self.exact::<GRADIENT>(centres, -1.0)?)];
            if level == 0 && self.miss::<GRADIENT>(&cell, &in_cosine).is_none() {
                return None;
            }
            if let Some(miss) = self.miss::<GRADIENT>(&cell, &exact) {
                // The product with t, in ntk, has the rounding of the cosine too.
                cell.error += miss + cosine_error * (1.0 + slope / self.half_width());
                return Some(cell);
            }
        }
        None
    }

    fn half_width(&self) -> f64 {
        0.25 / f64::from(1 << (self.octave % OCTAVES))
    }

    fn angle(&self, u: f64) -> Angle {
        let gap = (3.0 + u) * self.half_width();
        Angle {
            cosine: if self.octave < OCTAVES {
                1.0 - gap
            } else {
                gap - 1.0
            },
            sine: (gap * (2.0 - gap)).sqrt(),
        }
    }

    fn exact<const GRADIENT: bool>(&self, [x, z]: [&Point; 2], u: f64) -> Option<Pair> {
        let angle = self.angle(u);
        let cosine = Cosine {
            value: angle.cosine,
            error: f64::EPSILON,
        };
        let [of_x, of_z] = [self.x, self.z].map(|band| band.integrand(self.source));
        let wider = if self.x.centre > self.z.centre {
            of_x
        } else {
            of_z
        };
        let by_series = point::sum::<GRADIENT>((x, of_x), (z, of_z), cosine).ok()?;
        by_series.or_else(|| integrate::<GRADIENT>(wider, x, z, angle).ok())
    }

    /// The cell of one of [`NORMS`] with the error of its nodes, and a bound on its slope in u.
    fn interpolated<const GRADIENT: bool>(&self, level: usize) -> Option<(Cell, f64)> {
        let norms = NORMS[level];
        let mut parts = vec![Vec::new(); if GRADIENT { 3 } else { 1 }];
        let mut error = 0.0_f64;
        for z in self.z.nodes(self.source, level)? {
            for x in self.x.nodes(self.source, level)? {
                let size = self.x.place(0, x.norm).size * self.z.place(0, z.norm).size;
                for i in 0..COSINES {
                    let pair = self.exact::<GRADIENT>([x, z], node(i, COSINES))?;
                    error = crate::series::largest(&[error, pair.error]);
                    let values = [pair.value, pair.along_x, pair.along_z];
                    parts
                        .iter_mut()
                        .zip(values)
                        .for_each(|(part, value)| part.push(value / size));
                }
            }
        }
        let mut array = parts.concat();
        interpolate(&mut array, COSINES, 1);
        interpolate(&mut array, norms, COSINES);
        interpolate(&mut array, norms, norms * COSINES);
        let slopes = array
            .iter()
            .enumerate()
            .map(|(index, c)| (index % COSINES).pow(2) as f64 * c.abs());
        let slope = slopes.sum();
        let polynomials = array.as_chunks().0.iter().map(powers).collect();
        Some((
            Cell {
                norms,
                polynomials,
                error,
            },
            slope,
        ))
    }

    /// The most by which a cell misses these exact pairs, unless that is more than their errors explain.
    fn miss<const GRADIENT: bool>(
        &self,
        cell: &Cell,
        exact: &[([&Point; 2], f64, Pair)],
    ) -> Option<f64> {
        let mut worst = 0.0_f64;
        for ([x, z], u, exact) in exact {
            let (at_x, at_z) = (self.x.place(0, x.norm), self.z.place(0, z.norm));
            let found = cell.at(&at_z).pair::<GRADIENT>(&at_x, &at_z, *u);
            let of_gradient =
                (found.along_x - exact.along_x).abs() + (found.along_z - exact.along_z).abs();
            let miss = (found.value - exact.value).abs() + f64::from(GRADIENT) * of_gradient;
            let miss = miss / (x.short.mean_square.sqrt() * z.short.mean_square.sqrt());
            let is_explained = miss <= TOLERANCE + cell.error + exact.error;
            worst = worst.max(is_explained.then_some(miss)?);
        }
        Some(worst)
    }
}

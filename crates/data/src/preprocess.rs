//! Preprocessing, fitted once on a source's whole population.

use faer::Mat;
use sharplaw_linalg::norm;

use crate::columns;
use crate::error::Error;
use crate::moments::{Moments, Points};
use crate::rows::Rows;
use crate::spec::Step;

/// A deviation below this share of the mean is rounding error, not variation.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// Fitted steps, in order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pipeline(Vec<Map>);

#[derive(Clone, Debug)]
enum Map {
    /// (x − mean) / divisor for each coordinate, and zero where the divisor is zero.
    Affine {
        mean: Vec<f64>,
        divisor: Vec<f64>,
    },
    Sphere,
}

impl Pipeline {
    /// Appends `step`, fitted on what the pipeline so far makes of `count` raw points.
    pub fn fit(&mut self, step: Step, raw: Points<'_>, count: usize, d: usize) {
        if step == Step::Sphere {
            return self.0.push(Map::Sphere);
        }
        let Moments { mean, deviation } = Moments::of(&|rows| self.apply(raw(rows)), count, d);
        let divisor = mean
            .iter()
            .zip(deviation)
            .map(|(mean, deviation)| match step {
                Step::Standardize if deviation <= ROUNDING * mean.abs() => 0.0,
                Step::Standardize => deviation,
                _ => 1.0,
            });
        self.0.push(Map::Affine {
            divisor: divisor.collect(),
            mean,
        });
    }

    /// Centres the points and scales all coordinates alike, to E‖x‖² = d.
    pub fn normalising(raw: Points<'_>, count: usize, d: usize) -> Self {
        let Moments { mean, deviation } = Moments::of(raw, count, d);
        let divisor = vec![norm(&deviation) / (d as f64).sqrt(); d];
        Self(vec![Map::Affine { mean, divisor }])
    }

    pub fn apply(&self, mut points: Mat<f64>) -> Mat<f64> {
        if !self.0.is_empty() {
            columns::update(&mut points, &|_, point| {
                self.0.iter().for_each(|map| map.apply(point))
            });
        }
        points
    }

    /// Takes a `point` near the preprocessed `raw` one back to raw units. The sphere is undone at the
    /// raw point's length, and a coordinate that was constant gets its one value.
    pub fn undo(&self, mut raw: Vec<f64>, point: &mut [f64]) {
        let mut lengths = Vec::new();
        for map in &self.0 {
            lengths.push(norm(&raw));
            map.apply(&mut raw);
        }
        for (map, length) in self.0.iter().zip(lengths).rev() {
            match map {
                Map::Affine { mean, divisor } => {
                    for (x, (mean, divisor)) in point.iter_mut().zip(mean.iter().zip(divisor)) {
                        *x = *x * divisor + mean;
                    }
                }
                Map::Sphere => {
                    let factor = length / (point.len() as f64).sqrt();
                    point.iter_mut().for_each(|x| *x *= factor);
                }
            }
        }
    }

    /// An interval that holds every coordinate of what it makes of points within ±`reach`.
    pub fn range(&self, d: usize, reach: f64) -> [f64; 2] {
        let corners = |reach: f64| [vec![-reach; d], vec![reach; d]];
        let mut ends = corners(reach);
        for map in &self.0 {
            match map {
                Map::Affine { .. } => ends.iter_mut().for_each(|end| map.apply(end)),
                Map::Sphere => ends = corners((d as f64).sqrt()),
            }
        }
        let [lows, highs] = ends.map(Vec::into_iter);
        [
            lows.fold(f64::INFINITY, f64::min),
            highs.fold(f64::NEG_INFINITY, f64::max),
        ]
    }

    /// Refuses rows that the pipeline so far leaves at zero, where `sphere` finds no direction.
    pub fn check_directions(&self, rows: &Rows) -> Result<(), Error> {
        let mut lengths = Vec::with_capacity(rows.len());
        for block in columns::blocks(rows.len(), rows.d) {
            let points = self.apply(rows.points(block.len(), &|i| block.start + i));
            lengths.extend(columns::iter(&points).map(norm));
        }
        // A point equal to the mean is centred to rounding error, not to zero.
        let (floor, when) = match self.0.last() {
            Some(Map::Affine { .. }) => (
                1e-14 * lengths.iter().sum::<f64>() / rows.len() as f64,
                " once centred",
            ),
            _ => (0.0, ""),
        };
        match lengths.iter().position(|&length| length <= floor) {
            None => Ok(()),
            Some(row) => Err(Error::file(
                &rows.file,
                format!(
                    "row {} is zero{when}, so it cannot be scaled onto the sphere; remove the row, or \
                 take \"sphere\" out of `preprocess`",
                    rows.places[row]
                ),
            )),
        }
    }
}

impl Map {
    fn apply(&self, point: &mut [f64]) {
        match self {
            Self::Affine { mean, divisor } => {
                for (x, (mean, &divisor)) in point.iter_mut().zip(mean.iter().zip(divisor)) {
                    *x = if divisor == 0.0 {
                        0.0
                    } else {
                        (*x - mean) / divisor
                    };
                }
            }
            Self::Sphere => columns::rescale(point, (point.len() as f64).sqrt()),
        }
    }
}

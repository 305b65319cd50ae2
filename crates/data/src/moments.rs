//! The mean and deviation of each coordinate.

use std::ops::Range;

use faer::Mat;

use crate::columns;

/// Hands out a block of some fixed list of points.
pub(crate) type Points<'a> = &'a dyn Fn(Range<usize>) -> Mat<f64>;

pub(crate) struct Moments {
    pub mean: Vec<f64>,
    /// With divisor n, as `numpy.std` has it. Exactly zero for a constant coordinate.
    pub deviation: Vec<f64>,
}

impl Moments {
    /// One pass of Welford's recurrence, which leaves a constant exactly as it is. The sum of
    /// squares is kept in units of the largest step so far, so that no scale overflows it.
    pub fn of(points: Points<'_>, count: usize, d: usize) -> Self {
        let (mut mean, mut unit, mut squares) = (vec![0.0; d], vec![0.0; d], vec![0.0; d]);
        let mut seen = 0.0_f64;
        for block in columns::blocks(count, d) {
            for point in columns::iter(&points(block)) {
                seen += 1.0;
                if seen == 1.0 {
                    mean.copy_from_slice(point);
                    continue;
                }
                let (share, weight) = (seen.recip(), (seen - 1.0) / seen);
                let state = mean.iter_mut().zip(&mut unit).zip(&mut squares);
                for (x, ((mean, unit), squares)) in point.iter().zip(state) {
                    let step: f64 = x - *mean;
                    *mean += step * share;
                    if step.abs() > *unit {
                        *squares = *squares * (*unit / step) * (*unit / step) + weight;
                        *unit = step.abs();
                    } else if step != 0.0 {
                        *squares += weight * (step / *unit) * (step / *unit);
                    }
                }
            }
        }
        let deviation = unit
            .iter()
            .zip(&squares)
            .map(|(unit, squares)| unit * (squares / seen).sqrt());
        Self {
            deviation: deviation.collect(),
            mean,
        }
    }
}

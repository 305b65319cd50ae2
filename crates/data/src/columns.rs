//! Matrices of points, worked on a point at a time.

use std::ops::Range;

use faer::Mat;
use rayon::prelude::*;

/// A d×n matrix whose column i is written by `fill(i, column)`, in parallel.
pub(crate) fn build(d: usize, n: usize, fill: &(dyn Fn(usize, &mut [f64]) + Sync)) -> Mat<f64> {
    let mut points = Mat::zeros(d, n);
    update(&mut points, fill);
    points
}

/// Calls `change(i, column)` on every column, in parallel.
pub(crate) fn update(points: &mut Mat<f64>, change: &(dyn Fn(usize, &mut [f64]) + Sync)) {
    let columns_per_task = (1 << 14) / points.nrows().max(1) + 1;
    let columns: Vec<&mut [f64]> = points
        .col_iter_mut()
        .map(|column| {
            let contiguous = column.try_as_col_major_mut();
            contiguous
                .expect("an owned matrix is column-major")
                .as_slice_mut()
        })
        .collect();
    columns
        .into_par_iter()
        .with_min_len(columns_per_task)
        .enumerate()
        .for_each(|(i, column)| change(i, column));
}

/// The columns, in order.
pub(crate) fn iter(points: &Mat<f64>) -> impl Iterator<Item = &[f64]> {
    (0..points.ncols()).map(|i| points.col_as_slice(i))
}

/// Cuts `count` points into blocks of a few megabytes. The cuts depend on d alone, so sums over
/// blocks are the same on every machine.
pub(crate) fn blocks(count: usize, d: usize) -> impl Iterator<Item = Range<usize>> {
    let size = ((1 << 19) / d).clamp(1, 4096);
    (0..count)
        .step_by(size)
        .map(move |start| start..count.min(start + size))
}

/// The Euclidean length, without overflow or underflow: users' data can be in any unit.
pub(crate) fn length(point: &[f64]) -> f64 {
    let squares: f64 = point.iter().map(|x| x * x).sum();
    if (1e-280..1e280).contains(&squares) {
        return squares.sqrt();
    }
    point.iter().fold(0.0, |length: f64, &x| length.hypot(x))
}

/// Scales a point to the given length. A zero point stays zero.
pub(crate) fn rescale(point: &mut [f64], radius: f64) {
    let length = length(point);
    if length > 0.0 {
        point.iter_mut().for_each(|x| *x = *x / length * radius);
    }
}

//! Matrices of points, worked on a point at a time.

use std::ops::Range;

use faer::Mat;
use sharplaw_linalg::{for_each_column, norm};

/// A d×n matrix whose column i is written by `fill(i, column)`, in parallel.
pub(crate) fn build(d: usize, n: usize, fill: &(dyn Fn(usize, &mut [f64]) + Sync)) -> Mat<f64> {
    let mut points = Mat::zeros(d, n);
    update(&mut points, fill);
    points
}

/// Calls `change(i, column)` on every column, in parallel.
pub(crate) fn update(points: &mut Mat<f64>, change: &(dyn Fn(usize, &mut [f64]) + Sync)) {
    for_each_column(points.as_mut(), change);
}

/// A copy of some columns.
pub(crate) fn copy(points: &Mat<f64>, columns: Range<usize>) -> Mat<f64> {
    build(points.nrows(), columns.len(), &|i, out| {
        out.copy_from_slice(points.col_as_slice(columns.start + i))
    })
}

/// The columns, in order.
pub(crate) fn iter(points: &Mat<f64>) -> impl Iterator<Item = &[f64]> {
    (0..points.ncols()).map(|i| points.col_as_slice(i))
}

/// Cuts `count` points into blocks of half a megabyte: glibc keeps about eight freed blocks. The
/// cuts depend on d alone, so sums over blocks are the same on every machine.
pub(crate) fn blocks(count: usize, d: usize) -> impl Iterator<Item = Range<usize>> {
    let size = ((1 << 16) / d).clamp(1, 4096);
    (0..count)
        .step_by(size)
        .map(move |start| start..count.min(start + size))
}

/// Scales a point to the given length. A zero point stays zero.
pub(crate) fn rescale(point: &mut [f64], radius: f64) {
    let length = norm(point);
    if length > 0.0 {
        point.iter_mut().for_each(|x| *x = *x / length * radius);
    }
}

//! Checks the caller's points, and lays them out as the core takes them.

use std::fmt;

use faer::Mat;

use crate::error::{Error, ErrorKind};

/// Points of dimension `d` as the columns of a matrix.
pub(crate) fn as_columns(points: &[impl AsRef<[f64]>], d: usize) -> Result<Mat<f64>, Error> {
    for (index, point) in points.iter().enumerate() {
        check(format_args!("point {index}"), point.as_ref(), d)?;
    }
    Ok(Mat::from_fn(d, points.len(), |coordinate, index| {
        points[index].as_ref()[coordinate]
    }))
}

/// Points of one dimension as columns, if there is a label for each.
pub(crate) fn labelled(points: &[impl AsRef<[f64]>], labels: &[f64]) -> Result<Mat<f64>, Error> {
    let d = points.first().map_or(0, |point| point.as_ref().len());
    if d == 0 {
        return Err(Error::new(ErrorKind::Data, NOTHING_TO_FIT));
    }
    let x = as_columns(points, d)?;
    check("the list of labels", labels, points.len())?;
    Ok(x)
}

pub(crate) const NOTHING_TO_FIT: &str =
    "a fit needs at least one point, one coordinate and one neuron";

pub(crate) fn check(what: impl fmt::Display, values: &[f64], length: usize) -> Result<(), Error> {
    let problem = if values.len() != length {
        format!(
            "{what} has length {}, where {length} is needed",
            values.len()
        )
    } else if let Some(index) = values.iter().position(|x| !x.is_finite()) {
        format!(
            "{what} has {} at index {index}, and every value must be finite",
            values[index]
        )
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Data, problem))
}

//! Whether points lie in the box that an attack must stay in.

use crate::columns;
use crate::error::Error;
use crate::preprocess::Pipeline;
use crate::rows::Rows;
use crate::spec::Sampler;

const IN_UNITS: &str = "The bounds are in the data's units after `preprocess`";

/// Refuses the first `count` of these rows, which are of this `kind`, if any lies outside.
pub(crate) fn check_rows(
    rows: &Rows,
    kind: &str,
    count: usize,
    pipeline: &Pipeline,
    [low, high]: [f64; 2],
) -> Result<(), Error> {
    let (mut least, mut largest) = (f64::INFINITY, f64::NEG_INFINITY);
    let mut first = None;
    for block in columns::blocks(count, rows.d) {
        let points = pipeline.apply(rows.points(block.len(), &|i| block.start + i));
        for (row, point) in block.zip(columns::iter(&points)) {
            least = point.iter().copied().fold(least, f64::min);
            largest = point.iter().copied().fold(largest, f64::max);
            if least < low || largest > high {
                first.get_or_insert(rows.places[row]);
            }
        }
    }
    let Some(row) = first else {
        return Ok(());
    };
    let problem = format!(
        "row {row} of {} lies outside [{low}, {high}]: the {kind} points have coordinates from \
         {least} to {largest}. {IN_UNITS}; widen them, or leave them out",
        rows.file
    );
    Err(Error::setting("bounds", problem))
}

/// Refuses a sampler that can draw a point outside. Going by what it happens to draw would make a
/// config valid for some seeds and trials and not for others.
pub(crate) fn check_sampler(
    sampler: &Sampler,
    d: usize,
    pipeline: &Pipeline,
    [low, high]: [f64; 2],
) -> Result<(), Error> {
    let reach = match sampler {
        Sampler::Gaussian(_) | Sampler::Generator { .. } => f64::INFINITY,
        Sampler::Sphere => (d as f64).sqrt(),
        Sampler::Hypercube => 1.0,
        Sampler::Cube => 3.0_f64.sqrt(),
    };
    let [least, largest] = pipeline.range(d, reach);
    let name = sampler.name();
    let problem = if low <= least && largest <= high {
        return Ok(());
    } else if largest.is_infinite() {
        format!(
            "no box holds every point of {name}; leave the bounds out, or take a bounded source \
             such as cube"
        )
    } else {
        format!(
            "a point of {name} may lie outside [{low}, {high}]: at d = {d} its coordinates range \
             from {least} to {largest}. {IN_UNITS}; widen them, or leave them out"
        )
    };
    Err(Error::setting("bounds", problem))
}

//! How far a source is from the paper's Assumption 4.1: ‖x‖ = √d, E x = 0, and
//! P(|f(x) − E f| > t) ≤ 2·exp(−ct²) for every 1-Lipschitz f.
//!
//! The third part cannot be proved from a sample, but it can be seen to fail. A linear f fails it
//! when one direction holds much of the variance, and other functions through heavy tails. Both are
//! measured after scaling the centred points to E‖x‖² = d, where N(0, I) has c = 1/2, so that a
//! change of units cannot pass for concentration.

mod measures;
mod spectrum;
mod tails;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

use faer::Mat;
use sharplaw_linalg::norm;

pub use self::measures::{Aspect, Measures};
pub use self::tails::Tail;
use crate::columns;
use crate::error::Error;
use crate::preprocess::Pipeline;
use crate::source::Source;
use crate::spec::Step;
use crate::stream::{Key, Purpose};

const MOST_POINTS: usize = 8192;
const MOST_ENTRIES: usize = 1 << 23;
const FEWEST_POINTS: usize = 8;

/// The mildest first, since that wins a tie.
const REMEDIES: [&[Step]; 5] = [
    &[Step::Center],
    &[Step::Sphere],
    &[Step::Standardize],
    &[Step::Center, Step::Sphere],
    &[Step::Standardize, Step::Sphere],
];

/// What a source's population looks like.
#[derive(Clone, Debug)]
pub struct Report {
    /// Measured on a random part of the population.
    pub measures: Measures,
    /// The points of the whole population that equal an earlier one.
    pub repeats: usize,
    /// The further steps that leave the fewest faults, if any leave fewer, and what they leave.
    pub remedy: Option<(&'static [Step], Measures)>,
}

/// Measures a source, and tries preprocessing on it if it has faults.
pub fn check(source: &Source) -> Result<Report, Error> {
    let (total, d) = (source.population_size(), source.d());
    if total < FEWEST_POINTS {
        return Err(Error::file(
            source.name(),
            format!(
                "{total} training rows are too few to measure; there must be at least {FEWEST_POINTS}"
            ),
        ));
    }
    let count = (MOST_ENTRIES / d)
        .clamp(FEWEST_POINTS, MOST_POINTS)
        .min(total);
    let mut slots = vec![None; total];
    for (slot, &row) in Key::of_seed(0).shuffled(Purpose::Probe, total, count)[..count]
        .iter()
        .enumerate()
    {
        slots[row] = Some(slot);
    }
    let (mut points, mut distinct) = (Mat::zeros(d, count), HashSet::new());
    for block in columns::blocks(total, d) {
        for (point, slot) in columns::iter(&source.population(block.clone())).zip(&slots[block]) {
            distinct.insert(hash(point));
            if let Some(slot) = slot {
                points.col_as_slice_mut(*slot).copy_from_slice(point);
            }
        }
    }
    let measures = Measures::of(columns::copy(&points, 0..count))
        .map_err(|error| Error::file(source.name(), error))?;
    Ok(Report {
        remedy: remedy(&points, measures.faults().len()),
        measures,
        repeats: total - distinct.len(),
    })
}

fn hash(point: &[f64]) -> u64 {
    let mut hasher = DefaultHasher::new();
    // Adding zero turns −0 into +0.
    point
        .iter()
        .for_each(|x| hasher.write_u64((x + 0.0).to_bits()));
    hasher.finish()
}

/// Found by trial, because no rule serves: `standardize` evens out a table's units, but gives
/// MNIST's rarely inked pixels enormous tails.
fn remedy(points: &Mat<f64>, mut faults: usize) -> Option<(&'static [Step], Measures)> {
    let mut best = None;
    for steps in REMEDIES {
        if faults == 0 {
            break;
        }
        let mut pipeline = Pipeline::default();
        let raw = |rows| columns::copy(points, rows);
        steps
            .iter()
            .for_each(|&step| pipeline.fit(step, &raw, points.ncols(), points.nrows()));
        let treated = pipeline.apply(raw(0..points.ncols()));
        if steps.contains(&Step::Sphere) && columns::iter(&treated).any(|point| norm(point) == 0.0)
        {
            continue;
        }
        if let Some(measures) = Measures::of(treated)
            .ok()
            .filter(|new| new.faults().len() < faults)
        {
            faults = measures.faults().len();
            best = Some((steps, measures));
        }
    }
    best
}

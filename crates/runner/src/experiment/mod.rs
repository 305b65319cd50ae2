//! What is to be run.

mod data;
mod spec;

use std::collections::HashMap;
use std::ops::Deref;

use itertools::Itertools;
use sharplaw_data::Origin;
use sharplaw_features::Ridge;
use sharplaw_sweep::RIDGE;

use crate::error::Error;
pub use data::{Blame, DataSweep, SizeGrid, TestPoints};
pub use spec::{ExperimentSpec, MAX_CELLS, OpenedSource, Weights};

/// The most rows of results, which are cells times trials.
pub const MAX_ROWS: usize = 10_000_000;

/// An experiment that has been checked, as far as it can be before its data is opened.
#[derive(Clone, Debug)]
pub struct Experiment(ExperimentSpec);

impl Deref for Experiment {
    type Target = ExperimentSpec;

    fn deref(&self) -> &ExperimentSpec {
        &self.0
    }
}

impl ExperimentSpec {
    /// The checked experiment, or the first reason why it cannot run.
    pub fn check(self) -> Result<Experiment, Error> {
        let invalid = |reason: String| Err(Error::Invalid(reason));
        let counts = [
            ("trial", self.trials),
            ("source", self.data.len()),
            ("scale", self.scales.len()),
            ("model", self.cells_of_a_size() as usize),
        ];
        if let Some((what, _)) = counts.iter().find(|(_, count)| *count == 0) {
            return invalid(format!("an experiment needs at least one {what}"));
        }
        if self.cells_of_a_size() > MAX_CELLS as f64 {
            return invalid(format!("an experiment may have {MAX_CELLS} cells"));
        }
        if let Some(label) = self
            .activations
            .iter()
            .map(|one| &one.label)
            .duplicates()
            .next()
        {
            return invalid(format!("two activations are both called {label}"));
        }
        let given = self.keys.iter().map(|(key, values)| (*key, values));
        for (key, values) in given.chain([(&RIDGE, &self.ridges)]) {
            if let Some(value) = values.iter().find(|&&x| !key.domain.contains(x)) {
                return invalid(format!("`{}` cannot be {value}", key.name()));
            }
        }
        let trained = self
            .families
            .iter()
            .find(|family| family.ridge() == Ridge::Refused);
        if let Some(family) = trained.filter(|_| self.ridges.iter().any(|&ridge| ridge != 0.0)) {
            return invalid(format!("{} is trained without a ridge", family.name()));
        }
        self.data.iter().try_for_each(check_source)?;
        check_sources_differ(
            self.data
                .iter()
                .map(|data| (data, data.test_points_of(None))),
        )?;
        let columns = self.columns();
        for plot in &self.plots {
            sharplaw_report::check_plot(plot, &columns).map_err(sharplaw_report::Error::from)?;
        }
        Ok(Experiment(self))
    }
}

/// Rows of different data must differ in some column, or they would pass for trials of one cell.
/// Each source comes with its number of test points, which is sure only once it is opened.
pub(crate) fn check_sources_differ<'a>(
    sources: impl Iterator<Item = (&'a DataSweep, usize)>,
) -> Result<(), Error> {
    let mut seen = HashMap::new();
    for (data, test_points) in sources {
        for labelling in &data.labellings {
            let columns = (&data.name, data.describe(labelling, Some(test_points)));
            if *seen.entry(columns).or_insert(&data.spec) != &data.spec {
                return Err(data.refuse(format!(
                    "two sources are both called {:?}, and no other column tells them apart; \
                     give each its own [[data]] and `name`",
                    data.name
                )));
            }
        }
    }
    Ok(())
}

fn check_source(data: &DataSweep) -> Result<(), Error> {
    let is_sampler = matches!(data.spec.origin, Origin::Sampler(_));
    let reason = if data.labellings.is_empty() {
        "a source needs at least one labelling"
    } else if is_sampler && data.test_points == TestPoints::All {
        "a sampler has no end of test points, so they cannot be \"all\""
    } else if data.test_points_of(Some(1)) == 0 {
        "a source needs at least one test point"
    } else {
        return Ok(());
    };
    Err(data.refuse(reason.into()))
}

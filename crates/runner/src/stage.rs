//! The cells that share their points.

use sharplaw_attack::Threat;
use sharplaw_core::Role;
use sharplaw_data::Source;
use sharplaw_metrics::Attacked;
use sharplaw_report::{Example, Picture};
use sharplaw_sweep::{Cell, Settings, ShareCost, Width};

use crate::error::Error;
use crate::experiment::{DataSweep, Experiment, MAX_CELLS, MAX_ROWS};
use crate::outline::DataIdentity;
use crate::wording::count;

/// The cells of one source, d and scale. Stages run one after another.
pub struct Stage<'a> {
    /// What it is part of.
    pub data: &'a DataSweep,
    /// Its points under each labelling.
    pub sources: Vec<Source>,
    /// The number of test points.
    pub test_points: usize,
    /// The experiment's, with this stage's scale.
    pub settings: Settings,
    /// In the order of the results.
    pub cells: Vec<Cell>,
    /// The place of its first cell among those of all the stages.
    pub(crate) first: usize,
}

impl<'a> Stage<'a> {
    /// Adds the stages of opened points to those of an experiment so far.
    pub fn add(
        stages: &mut Vec<Self>,
        experiment: &Experiment,
        data: &'a DataSweep,
        points: &Source,
    ) -> Result<(), Error> {
        let sources = data.label(points)?;
        let sizes = data.sizes.at(points.d())?;
        check_sizes(experiment, &sizes)?;
        let test_points = data.test_points_of(points.available().map(|rows| rows.test));
        let n = sizes.iter().map(|&(n, _)| n).max().unwrap_or(0);
        points
            .check_sizes(n, test_points)
            .map_err(|error| data.locate(error))?;
        let read = experiment.points_read(n);
        if let Some(rows) = points.available().filter(|rows| read > rows.train) {
            return Err(data.refuse(format!(
                "`penalty_points` is {read}, and this source has {} training rows; use at most that",
                rows.train
            )));
        }
        for &scale in &experiment.scales {
            let first = stages
                .last()
                .map_or(0, |last| last.first + last.cells.len());
            let more = (sources.len() * sizes.len()) as f64 * experiment.cells_of_a_size();
            check_count(first as f64 + more, experiment.trials)?;
            let cells = experiment.cells(sources.len(), &sizes);
            check_bounds(points, test_points, &cells).map_err(|error| data.locate(error))?;
            stages.push(Self {
                data,
                cells,
                sources: sources.clone(),
                test_points,
                settings: Settings {
                    scale,
                    ..experiment.settings.clone()
                },
                first,
            });
        }
        Ok(())
    }

    /// The input dimension.
    pub fn d(&self) -> usize {
        self.sources[0].d()
    }

    /// What the rows under each labelling depend on.
    pub(crate) fn identities(&self) -> Vec<DataIdentity> {
        let identity = |source: &Source| DataIdentity {
            source: source.name().to_owned(),
            fingerprint: source.fingerprint(),
            test_points: self.test_points.to_string(),
            scale: self.settings.scale.name().to_owned(),
        };
        self.sources.iter().map(identity).collect()
    }

    /// Its first test points under attack as pictures, if they are images.
    pub(crate) fn pictures(&self, attacked: &[Attacked]) -> Option<Vec<Example>> {
        let source = &self.sources[0];
        let set = source.images()?;
        let name = |place: usize| set.class_name(&source.classes()[place]);
        let example = |(t, attacked): (usize, &Attacked)| {
            let [clean, worst] = source.pictures(t, &attacked.point)?;
            Some(Example {
                clean: Picture::new(set.side(), clean)?,
                attacked: Picture::new(set.side(), worst)?,
                class: name(attacked.class),
                predicted: attacked.predicted.map(name),
                predicted_attacked: attacked.predicted_attacked.map(name),
            })
        };
        attacked.iter().enumerate().map(example).collect()
    }

    /// The relative cost of some of its cells in one trial.
    pub(crate) fn cost(&self, cells: impl IntoIterator<Item = usize>) -> f64 {
        let cells = cells.into_iter().map(|cell| &self.cells[cell]);
        ShareCost::of(self.d(), !self.settings.independent, cells)
    }
}

fn check_sizes(experiment: &Experiment, sizes: &[(usize, Width)]) -> Result<(), Error> {
    if sizes.is_empty() || sizes.iter().any(|&(n, k)| n == 0 || k == Width::Finite(0)) {
        return Err(Error::Invalid(
            "n and k need at least one value each, of 1 or more".into(),
        ));
    }
    let is_infinite = sizes.iter().any(|&(_, k)| k == Width::Infinite);
    if is_infinite && experiment.weights.is_some() {
        return Err(Error::Invalid(
            "given weights are finitely many neurons".into(),
        ));
    }
    match experiment.why_no_limit().filter(|_| is_infinite) {
        Some(reason) => Err(Error::Invalid(reason)),
        None => Ok(()),
    }
}

/// Refuses a box that does not hold every point which these cells attack, in training or after it.
fn check_bounds(
    points: &Source,
    test_points: usize,
    cells: &[Cell],
) -> Result<(), sharplaw_data::Error> {
    let mut boxes = Vec::new();
    for cell in cells {
        let Some(bounds) = Threat::of(&cell.keys).bounds else {
            continue;
        };
        let trains = cell.keys.iter().any(|(key, _)| key.role == Role::Threat);
        if !boxes.contains(&(bounds, trains)) {
            points.check_bounds(bounds, test_points, trains)?;
            boxes.push((bounds, trains));
        }
    }
    Ok(())
}

fn check_count(cells: f64, trials: usize) -> Result<(), Error> {
    if cells <= MAX_CELLS as f64 && cells * trials as f64 <= MAX_ROWS as f64 {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "this sweep has at least {} in {}, and the limits are {MAX_CELLS} cells and {MAX_ROWS} rows; \
         shorten its lists, or split it into several configs",
        count(cells as usize, "cell"),
        count(trials, "trial"),
    )))
}

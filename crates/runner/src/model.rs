//! The fitted model of one cell.

use faer::MatRef;
use itertools::Itertools;
use sharplaw_activation::Resolved;
use sharplaw_core::{Column, Origin, Value};
use sharplaw_sweep::{Cell, Fitted, Save, Scale, Settings, source_to_fit};

use crate::error::Error;
use crate::experiment::Experiment;
use crate::outline::NamedCell;
use crate::resources::Options;
use crate::run::Run;
use crate::stage::Stage;
use crate::watcher::Watcher;

/// A number that was printed or computed may differ from a cell's by this much of itself.
const TOLERANCE: f64 = 1e-12;

/// A message lists no more of a column's values than this.
const MOST_LISTED: usize = 12;

impl<'a> Run<'a> {
    /// An experiment of one source, with the columns of `x` in place of that source's points. `y`
    /// holds the labels of each point in turn.
    pub fn of_arrays(
        experiment: &'a Experiment,
        x: MatRef<'_, f64>,
        y: &[f64],
        options: &Options,
        watcher: &dyn Watcher,
    ) -> Result<Self, Error> {
        Self::open(experiment, Some(&source_to_fit(x, y)?), options, watcher)
    }

    /// The place of the one model that has these values in these columns.
    pub fn find(&self, wanted: &[(String, Value)]) -> Result<usize, Error> {
        let columns = &self.outline.columns;
        let mut found: Vec<(usize, &NamedCell)> = self.outline.cells.iter().enumerate().collect();
        for (name, value) in wanted {
            let Some(column) = columns.key(name) else {
                let names = columns.keys.iter().map(|column| &column.name).join(", ");
                return Err(Error::Invalid(format!(
                    "the cells have no column `{name}`; choose among {names}"
                )));
            };
            let has_it = |(_, cell): &(usize, &NamedCell)| matches(&cell.key[column], value);
            if !found.iter().any(has_it) {
                return Err(Error::Invalid(format!(
                    "no such cell has {name} = {value}; choose among {}",
                    listed(&values_of(&found, column))
                )));
            }
            found.retain(has_it);
        }
        // The budgets of an attack share a model, and its norms do unless it was trained against them.
        let fits = found
            .iter()
            .map(|&(place, _)| self.cell(place).1.sharing_order());
        let is_one_fit = fits.dedup().count() == 1;
        let mut open = self.choices(&found, |column| !column.measure_only);
        if open.is_empty() && !is_one_fit {
            open = self.choices(&found, |column| column.measure_only);
        }
        match open.is_empty() {
            true => Ok(found[0].0),
            false => Err(Error::Invalid(format!(
                "there are several models; choose one value of {}",
                open.join(" and of ")
            ))),
        }
    }

    /// Each of some columns that has several values among these cells, with those values.
    fn choices(&self, cells: &[(usize, &NamedCell)], wanted: fn(&Column) -> bool) -> Vec<String> {
        let choice = |(place, column): (usize, &Column)| {
            let values = values_of(cells, place);
            // p follows from the others.
            let is_free = column.origin == Origin::Setting || column.text;
            (values.len() > 1 && is_free && wanted(column))
                .then(|| format!("{} ({})", column.name, listed(&values)))
        };
        let columns = self.outline.columns.keys.iter().enumerate();
        columns.filter_map(choice).collect()
    }

    /// Fits the cell at this place as a trial does, and keeps the model and the arrays of `save`.
    pub fn fit(
        &self,
        place: usize,
        trial: u64,
        save: Save,
        watcher: &dyn Watcher,
    ) -> Result<Fitted, Error> {
        let (stage, cell) = self.cell(place);
        let settings = Settings {
            metrics: Vec::new(),
            save,
            ..stage.settings.clone()
        };
        let mut job = self.job(stage, std::slice::from_ref(cell));
        job.settings = &settings;
        let fit = || job.fit(trial, self.resources.memory, &|| watcher.should_stop());
        Ok(self.resources.pool.install(fit)?)
    }

    /// The activation of the cell at this place, and the length in its S.
    pub fn activation_and_scale(&self, place: usize) -> (&Resolved, Scale) {
        let (stage, cell) = self.cell(place);
        (
            &self.experiment.activations[cell.activation],
            stage.settings.scale,
        )
    }

    fn cell(&self, place: usize) -> (&Stage<'a>, &Cell) {
        let stage = &self.stages[self.stages.partition_point(|stage| stage.first <= place) - 1];
        (stage, &stage.cells[place - stage.first])
    }

    /// The value of the cell at this place in each key column.
    pub fn key(&self, place: usize) -> impl Iterator<Item = (&str, &Value)> {
        let names = self.outline.columns.keys.iter().map(|column| &*column.name);
        names.zip(&self.outline.cells[place].key)
    }
}

fn matches(own: &Value, wanted: &Value) -> bool {
    match (own.finite(), wanted.finite()) {
        (Some(own), Some(wanted)) => (own - wanted).abs() <= TOLERANCE * own.abs(),
        // So "inf" finds an infinite width.
        _ => own.to_string() == wanted.to_string(),
    }
}

fn values_of<'a>(cells: &[(usize, &'a NamedCell)], column: usize) -> Vec<&'a Value> {
    let values = cells.iter().map(|(_, cell)| &cell.key[column]);
    values.unique().collect()
}

fn listed(values: &[&Value]) -> String {
    let word = |value: &&Value| match value {
        Value::Empty => "none".to_owned(),
        _ => value.to_string(),
    };
    let more = (values.len() > MOST_LISTED).then(|| "…".to_owned());
    values
        .iter()
        .take(MOST_LISTED)
        .map(word)
        .chain(more)
        .join(", ")
}

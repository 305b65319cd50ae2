//! `[[plot]]`.

use std::path::Path;

use sharplaw_core::{Columns, PlotSpec};
use sharplaw_metrics::METRICS;
use sharplaw_runner::ExperimentSpec;
use sharplaw_sweep::Settings;

use crate::error::Result;
use crate::node::{Node, Value};
use crate::place::suggestion;
use crate::section::Section;
use crate::{document, keys};

/// What can be changed of a report once its rows are computed.
#[derive(Clone, Debug)]
pub struct Presentation {
    /// The heading, if one is given.
    pub title: Option<String>,
    /// The figures, if any are given.
    pub plots: Option<Vec<PlotSpec>>,
}

/// Reads overrides of `title` and `plot`, for a table with these columns.
pub fn presentation(overrides: &[String], columns: &Columns) -> Result<Presentation> {
    let mut root = document::parse("--set", "", Path::new(""), overrides)?;
    if let Value::Table(entries) = &root.value
        && let Some(other) = entries
            .iter()
            .find(|entry| !["title", "plot"].contains(&&*entry.key))
    {
        let message = "a report computes nothing, so only `plot` and `title` can be set; \
                       give any other key to `sharplaw run`";
        return Err(other.place.error(message));
    }
    let mut top = Section::open(&mut root, "the config", keys::TOP)?;
    Ok(Presentation {
        title: top
            .get("title")
            .map(Node::text)
            .transpose()?
            .map(str::to_owned),
        plots: top
            .get_mut("plot")
            .map(|plot| read(plot, columns, &|_| None))
            .transpose()?,
    })
}

/// Reads each plot, and checks it against the columns that the run will have.
pub fn read_for(node: &mut Node, experiment: &ExperimentSpec) -> Result<Vec<PlotSpec>> {
    read(node, &experiment.columns(), &|column| {
        extra_that_gives(column, experiment)
    })
}

/// The measure that would add a column to the results, if one would.
type ExtraThatGives<'a> = dyn Fn(&str) -> Option<&'static str> + 'a;

fn read(node: &mut Node, columns: &Columns, extra: &ExtraThatGives<'_>) -> Result<Vec<PlotSpec>> {
    node.items_mut()
        .iter_mut()
        .map(|node| one(node, columns, extra))
        .collect()
}

fn one(node: &mut Node, columns: &Columns, extra: &ExtraThatGives<'_>) -> Result<PlotSpec> {
    let plot = Section::open(node, "[[plot]]", keys::PLOT)?;
    let owned = |node: &Node| node.text().map(str::to_owned);
    let items = |key| plot.get(key).map_or(&[][..], Node::items);
    let names = |key| items(key).iter().map(owned).collect::<Result<_>>();
    let log = plot.get("log").map(|log| log.words("axis", keys::AXES));
    let spec = PlotSpec {
        title: plot.get("title").map(owned).transpose()?,
        x: plot.get("x").map(owned).transpose()?,
        y: names("y")?,
        by: names("by")?,
        panels: names("panels")?,
        log: log.transpose()?,
    };
    let Err(error) = spec.check(columns) else {
        return Ok(spec);
    };
    let is_named = |item: &&Node| item.text().is_ok_and(|text| text == error.name);
    let place = items(error.field)
        .iter()
        .rfind(is_named)
        .map_or(&plot.place, |item| &item.place);
    if error.reason.is_some() {
        return Err(place.error(error));
    }
    let choices: Vec<&str> = error.choices.iter().map(String::as_str).collect();
    let advice = match extra(&error.name) {
        Some(extra) => format!("it comes with \"{extra}\" in `extra`"),
        None => suggestion(&error.name, &choices),
    };
    Err(place.error(format!("{error}; {advice}")))
}

fn extra_that_gives(column: &str, experiment: &ExperimentSpec) -> Option<&'static str> {
    METRICS
        .iter()
        .filter_map(|metric| metric.extra())
        .find(|&extra| {
            let mut more = experiment.clone();
            more.settings.metrics =
                Settings::metrics_with(&[experiment.settings.extras(), vec![extra]].concat());
            more.columns().get(column).is_some()
        })
}

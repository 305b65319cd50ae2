//! `[[plot]]`.

use std::path::Path;

use sharplaw_core::{Columns, PlotSpec};
use sharplaw_metrics::METRICS;
use sharplaw_report::{PlotError, PlotFault, check_plot};
use sharplaw_runner::ExperimentSpec;
use sharplaw_sweep::Settings;

use crate::error::{Error, Result};
use crate::node::{Node, Value};
use crate::place::suggestion;
use crate::section::Section;
use crate::{document, keys};

/// Units of length, in points.
const UNITS: [(&str, f64); 4] = [
    ("in", 72.0),
    ("cm", 72.0 / 2.54),
    ("mm", 7.2 / 2.54),
    ("pt", 1.0),
];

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
    let text = |key| plot.get(key).map(owned).transpose();
    let log = plot.get("log").map(|log| log.words("axis", keys::AXES));
    let kind = plot.get("kind");
    let kind = kind.map(|kind| kind.word("kind of plot", keys::PLOT_KINDS));
    let spec = PlotSpec {
        kind: kind.transpose()?.unwrap_or_default(),
        title: text("title")?,
        x: text("x")?,
        y: names("y")?,
        color: text("color")?,
        by: names("by")?,
        panels: names("panels")?,
        log: log.transpose()?,
        condition: text("where")?,
        reference: names("reference")?,
        x_label: text("x_label")?,
        y_label: text("y_label")?,
        x_range: plot.get("x_range").map(range).transpose()?,
        y_range: plot.get("y_range").map(range).transpose()?,
        width: plot.get("width").map(length).transpose()?,
        height: plot.get("height").map(length).transpose()?,
    };
    match check_plot(&spec, columns) {
        Ok(()) => Ok(spec),
        Err(error) => Err(locate(&error, &plot, extra)),
    }
}

fn range(node: &Node) -> Result<[f64; 2]> {
    match node.items() {
        [low, high] => Ok([low.number()?, high.number()?]),
        _ => Err(node.place.error("a range is two numbers, as in [0, 1]")),
    }
}

/// A figure's side, in points.
fn length(node: &Node) -> Result<f64> {
    let in_points = |(unit, points): (&str, f64)| {
        let number = node.text().ok()?.trim().strip_suffix(unit)?;
        Some(number.trim().parse::<f64>().ok()? * points)
    };
    let message = match UNITS.into_iter().find_map(in_points) {
        Some(points) if (72.0..=30.0 * 72.0).contains(&points) => return Ok(points),
        Some(..72.0) => "this is too small for a figure's labels: the least is 1in",
        Some(_) => "a figure's side is at most 30in",
        None => "a size is a number with `in`, `cm`, `mm` or `pt`, as in \"3.25in\"",
    };
    Err(node.place.error(message))
}

/// The mistake with a caret under it, and advice where it names no column.
fn locate(error: &PlotError, plot: &Section, extra: &ExtraThatGives<'_>) -> Error {
    let field = plot.get(error.field);
    let is_meant = |item: &&Node| item.text().is_ok_and(|text| text == error.text);
    let place = match field.and_then(|field| field.items().iter().rfind(is_meant)) {
        Some(item) if error.culprit() == error.text => item.place.clone(),
        Some(item) => item.place.within(&error.text, error.span.clone()),
        None => field.map_or(&plot.place, |field| &field.place).clone(),
    };
    let PlotFault::UnknownColumn(choices) = &error.fault else {
        return place.error(error);
    };
    let choices: Vec<&str> = choices.iter().map(String::as_str).collect();
    let advice = match extra(error.culprit()) {
        Some(extra) => format!("it comes with \"{extra}\" in `extra`"),
        None => suggestion(error.culprit(), &choices),
    };
    place.error(format!("{error}; {advice}"))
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

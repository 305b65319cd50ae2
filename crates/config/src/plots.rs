//! `[[plot]]`.

use sharplaw_report::{Error as PlotError, PlotSpec};

use crate::error::Result;
use crate::node::{Node, Value};
use crate::place::suggestion;
use crate::section::Section;
use crate::{Experiment, keys};

/// Reads each plot, and checks it against the columns that the run will have.
pub fn read(node: &mut Node, experiment: &Experiment) -> Result<Vec<PlotSpec>> {
    match &mut node.value {
        Value::List(plots) => plots.iter_mut().map(|node| one(node, experiment)).collect(),
        _ => Ok(vec![one(node, experiment)?]),
    }
}

fn one(node: &mut Node, experiment: &Experiment) -> Result<PlotSpec> {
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
    let place = |field, name: &str| {
        let named = |item: &&Node| item.text().is_ok_and(|text| text == name);
        let item = items(field).iter().rfind(named);
        item.map_or(&plot.place, |item| &item.place)
    };
    let Err(error) = spec.check(&experiment.columns()) else {
        return Ok(spec);
    };
    Err(match &error {
        PlotError::UnknownColumn {
            field,
            name,
            choices,
        } => {
            let choices: Vec<&str> = choices.iter().map(String::as_str).collect();
            let advice = match extra_that_gives(name, experiment) {
                Some(extra) => format!("it comes with \"{extra}\" in `extra`"),
                None => suggestion(name, &choices),
            };
            place(field, name).error(format!("{error}; {advice}"))
        }
        PlotError::UnfitColumn { field, name, .. } => place(field, name).error(&error),
        _ => plot.place.error(&error),
    })
}

/// The measure that would add `column` to the results.
fn extra_that_gives(column: &str, experiment: &Experiment) -> Option<&'static str> {
    keys::EXTRAS.iter().find_map(|&(name, extra)| {
        let mut more = experiment.clone();
        extra.turn_on(&mut more.settings);
        let columns = more.columns();
        columns.key(column).or(columns.metric(column)).map(|_| name)
    })
}

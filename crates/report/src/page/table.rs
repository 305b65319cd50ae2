//! The summary as a table that sorts in the browser.

use maud::{Markup, html};
use sharplaw_core::Value;

use super::snippets::more;
use crate::grid::Grid;
use crate::names::LEADING;
use crate::{CellSummary, digest, names, number};

/// A browser slows past this, and summary.csv has them all.
pub(super) const MOST_ROWS: usize = 2000;

pub(super) fn section(grid: &Grid) -> Markup {
    let keys = digest::distinguishing_keys(grid);
    let keys: Vec<&str> = keys.iter().map(|key| &*key.name).collect();
    let metrics = grid
        .columns
        .numeric_metrics()
        .map(|(_, metric)| &*metric.name);
    let mut metrics: Vec<&str> = metrics.filter(|metric| grid.has(metric)).collect();
    metrics.sort_by_key(|m| LEADING.iter().position(|l| l == m).unwrap_or(LEADING.len()));
    let has_trials = grid.basis.is_none();
    html! {
        section #table {
            h2 { "Cells" }
            p.quiet {
                "Click a heading to sort."
                @if has_trials { " summary.csv has these numbers at full precision." }
            }
            (more(grid.cells.len(), MOST_ROWS, "cells"))
            div.scroll.tall {
                table {
                    thead { tr {
                        @for column in keys.iter().chain(has_trials.then_some(&"trials")).chain(&metrics) {
                            @let is_text = grid.cells.iter().any(|c| c.key(column).text().is_some());
                            th.text[is_text] scope="col" { button type="button" title=(grid.columns.title(column)) { (column) } }
                        }
                    } }
                    tbody {
                        @for cell in grid.cells.iter().take(MOST_ROWS) { (row(cell, &keys, has_trials, &metrics)) }
                    }
                }
            }
        }
    }
}

fn row(cell: &CellSummary, keys: &[&str], has_trials: bool, metrics: &[&str]) -> Markup {
    html! {
        tr {
            @for key in keys {
                @match cell.key(key) {
                    Value::Text(text) => td.text title=(names::abridged(text, 400)) { (names::abridged(text, 48)) },
                    value => (entry(value.number(), number::key(value))),
                }
            }
            @if has_trials { (entry(Some(cell.trials() as f64), cell.trials().to_string())) }
            @for statistic in metrics.iter().map(|metric| cell.statistic(metric)) {
                (entry(statistic.map(|s| s.mean), statistic.map(number::with_error).unwrap_or_default()))
            }
        }
    }
}

/// A rounded number, which sorts by its full value.
fn entry(value: Option<f64>, text: String) -> Markup {
    let value = value.map(|x| Value::Number(x).to_string().replace("inf", "Infinity"));
    html! { td data-value=[value] { (text) } }
}

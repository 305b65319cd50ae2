//! `report.html`: one page that needs no other file.
//!
//! The templates escape whatever they are given. Only the style sheet, the script and the
//! figures, whose text plotters has escaped, go in as they are.

mod profile;
mod snippets;
mod table;

use std::collections::HashMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use rayon::prelude::*;
use sharplaw_core::PlotSpec;

use crate::draw::Illustration;
use crate::findings::Finding;
use crate::grid::Grid;
use crate::view::Selection;
use crate::{CellSummary, Error, Report, digest, findings, names, number};
use snippets::{facts, more, text_table};

/// Forbids every request, should some text ever slip through as markup.
const POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

const MOST_PROFILES: usize = 64;
const MOST_REASONS: usize = 50;
const MOST_EXAMPLES: usize = 8;

pub(crate) fn render(
    report: &Report,
    grid: &Grid,
    plots: &[(PlotSpec, Selection)],
    figures: &[Illustration],
    figure_warnings: &[String],
) -> Result<String, Error> {
    let warnings = [figure_warnings, &report.warnings].concat();
    let (first, others) = figures.split_at(figures.len().min(1));
    let title = match report.title.trim() {
        "" => "A sharplaw run".to_owned(),
        title => names::abridged(title, 300),
    };
    let profiles = report.profiles.par_iter().take(MOST_PROFILES);
    let profiles: Vec<Markup> = profiles.map(profile::card).collect::<Result<_, _>>()?;
    let failures = failures(grid);
    let failed: usize = failures.iter().map(|(_, cells)| cells.len()).sum();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    h1 { (title) }
                    (experiment(grid))
                    (alerts(report, failed, warnings.len()))
                }
                main {
                    @for figure in first { (illustration(figure)) }
                    (findings(report, grid, plots))
                    @for figure in first { (front(figure)) }
                    @if !others.is_empty() {
                        section #figures {
                            h2 { "More figures" }
                            @for figure in others { (illustration(figure)) (front(figure)) }
                        }
                    }
                    (table::section(grid))
                    @if !profiles.is_empty() {
                        section #activations {
                            h2 { "Activations" }
                            (more(report.profiles.len(), MOST_PROFILES, "activations"))
                            div.cards { @for card in profiles { (card) } }
                        }
                    }
                    (list("warnings", "Warnings", &warnings))
                    (list("missing", "Unfinished work", &report.missing))
                    (failed_cells(grid, &failures))
                    (provenance(report))
                }
                script { (PreEscaped(include_str!("sort.js"))) }
            }
        }
    };
    Ok(page.into_string())
}

/// The most memory that the page takes, when its figures have so many bytes.
pub(crate) fn bytes(report: &Report, grid: &Grid, figures: u64) -> u64 {
    const ENTRY_BYTES: usize = 80;
    const CARD_BYTES: usize = 32 << 10;
    let entries = grid.cells.len().min(table::MOST_ROWS) * (grid.columns.all().count() + 1);
    let cards = report.profiles.len().min(MOST_PROFILES);
    let notes = report.warnings.iter().chain(&report.missing);
    let text = report.config.len() + notes.map(String::len).sum::<usize>();
    let tables = report
        .tables
        .iter()
        .flat_map(|table| table.rows.iter().flatten());
    let given = tables
        .chain(&report.lead)
        .map(|text| text.len() + ENTRY_BYTES);
    let text = text + given.sum::<usize>();
    let page = (entries * ENTRY_BYTES + cards * CARD_BYTES + text) as u64 + figures;
    // A section is copied into the page, whose buffer doubles as it grows.
    3 * page
}

/// All that is fixed, and all that is swept.
fn experiment(grid: &Grid) -> Markup {
    let mut fixed = vec![grid.describe_common(), grid.describe_details()];
    fixed.retain(|part| !part.is_empty());
    let fixed = [vec![fixed.join("; ")], grid.describe_sources()].concat();
    html! {
        p.quiet {
            @for part in fixed.iter().filter(|part| !part.is_empty()) { (part) ". " }
            @if !grid.swept().is_empty() { "Swept: " (grid.describe_swept()) ". " }
            (number::counted(grid.cells.len(), "cell")) "; " (digest::statistics(grid)) "."
        }
    }
}

/// What should be known before any number is believed.
fn alerts(report: &Report, failed: usize, warnings: usize) -> Markup {
    html! {
        ul.alerts {
            @if !report.missing.is_empty() { li { a href="#missing" { "This run is unfinished" } } }
            @if failed > 0 { li { a href="#failures" { (number::counted(failed, "failure")) } } }
            @if warnings > 0 {
                li { a href="#warnings" { (number::counted(warnings, "warning")) } }
            }
        }
    }
}

fn findings(report: &Report, grid: &Grid, plots: &[(PlotSpec, Selection)]) -> Markup {
    let is_automatic = report.lead.is_empty();
    let mut checks = findings::error_bars(grid);
    let mut ranked = Vec::new();
    if is_automatic {
        ranked = findings::ranked(grid, plots);
        checks.extend(findings::checks(grid, &report.published));
    }
    let has_root = |cell: &CellSummary| cell.key("scale").text() == Some("sqrt_d");
    let scale = match grid.cells.iter().filter(|cell| has_root(cell)).count() {
        0 => "‖z‖",
        count if count == grid.cells.len() => "√d",
        _ => "(‖z‖ or √d, by `scale`)",
    };
    let item =
        |finding: &Finding| html! { li { strong { (finding.subject) "." } " " (finding.text) } };
    html! {
        section #findings {
            h2 { "Findings" }
            @if is_automatic && grid.cells.iter().any(|cell| cell.is_heavy_tailed) {
                p.quiet { "Numbers with brackets are the " (number::MEDIAN_KEY) " of the trials." }
            }
            ul {
                @for sentence in &report.lead { li { (sentence) } }
                @for finding in &ranked { (item(finding)) }
            }
            @for table in &report.tables { (text_table(table)) }
            @if !checks.is_empty() {
                h3.listing { "Before you quote them" }
                ul { @for finding in &checks { (item(finding)) } }
            }
            p.quiet {
                "The sensitivity S is " (scale) "·‖∇f(z)‖, averaged over the test points z; lower is more robust."
                @if is_automatic {
                    " Each claim passes a t-test over the trials, paired within each. Testing many \
                     curves is allowed for, so an interval here can be wider than the 95% one in \
                     fits.csv."
                }
            }
        }
    }
}

fn illustration(figure: &Illustration) -> Markup {
    // A sheet of many panels scrolls on a narrow screen, instead of shrinking past reading.
    let columns = format!("--columns: {}", figure.columns);
    html! {
        figure {
            div.scroll.sheet style=(columns) role="img" aria-label=(figure.caption) {
                (PreEscaped(&figure.svg))
            }
            figcaption {
                (figure.caption) " "
                span.quiet { "Saved as " code { "figures/" (figure.name) } " in SVG, PNG and PDF"
                    @if figure.has_sources { ", with its points as CSV and a matplotlib script" }
                    "." }
            }
        }
    }
}

/// The cells of a figure's Pareto front. Those of the first follow the findings, which a long list
/// would push out of sight.
fn front(figure: &Illustration) -> Markup {
    html! { @if let Some(table) = &figure.table { (text_table(table)) } }
}

fn list(id: &str, heading: &str, items: &[String]) -> Markup {
    html! {
        @if !items.is_empty() {
            section id=(id) {
                h2 { (heading) }
                ul { @for item in items { li { (item) } } }
            }
        }
    }
}

/// Each reason for a failure, with the cell of each trial that failed so.
fn failures<'a>(grid: &Grid<'a>) -> Vec<(&'a str, Vec<usize>)> {
    let mut places = HashMap::new();
    let mut reasons: Vec<(&str, Vec<usize>)> = Vec::new();
    for (index, cell) in grid.cells.iter().enumerate() {
        for reason in cell
            .rows
            .iter()
            .filter_map(|row| row.metrics.as_ref().err())
        {
            let place = *places.entry(reason).or_insert(reasons.len());
            if place == reasons.len() {
                reasons.push((reason, Vec::new()));
            }
            reasons[place].1.push(index);
        }
    }
    reasons
}

fn failed_cells(grid: &Grid, failures: &[(&str, Vec<usize>)]) -> Markup {
    let swept = grid.swept();
    let places = |cells: &[usize]| {
        let runs: Vec<&[usize]> = cells.chunk_by(|a, b| a == b).collect();
        let place = |run: &&[usize]| {
            let trials = number::counted(run.len(), "trial");
            match grid.describe(run[0], &swept) {
                cell if cell.is_empty() => trials,
                cell => format!("{cell} ({trials})"),
            }
        };
        let mut places: Vec<String> = runs.iter().take(MOST_EXAMPLES).map(place).collect();
        if runs.len() > MOST_EXAMPLES {
            places.push(format!("and {} more", runs.len() - MOST_EXAMPLES));
        }
        places.join("; ")
    };
    html! {
        @if !failures.is_empty() {
            section #failures {
                h2 { "Failed cells" }
                p.quiet { "A failed trial counts in no mean. Each has a row in results.csv." }
                (more(failures.len(), MOST_REASONS, "reasons"))
                ul {
                    @for (reason, cells) in failures.iter().take(MOST_REASONS) {
                        li { (reason) br; span.quiet { (places(cells)) } }
                    }
                }
            }
        }
    }
}

fn provenance(report: &Report) -> Markup {
    html! {
        section #provenance {
            h2 { "Provenance" }
            (facts(&report.provenance))
            @if !report.config.is_empty() {
                details { summary { "The resolved config" } pre.scroll { (report.config) } }
            }
        }
    }
}

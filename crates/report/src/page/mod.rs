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
use crate::grid::Grid;
use crate::{Error, Report, digest, findings, names, number};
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
    plots: &[PlotSpec],
    figures: &[Illustration],
) -> Result<String, Error> {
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
                    p.quiet { (number::counted(grid.cells.len(), "cell")) ". " (digest::caption(grid)) "." }
                    (alerts(report, failed))
                }
                main {
                    (findings(report, grid, plots))
                    section #figures {
                        h2 { "Figures" }
                        @for figure in figures { (illustration(figure)) }
                    }
                    (table::section(grid))
                    @if !profiles.is_empty() {
                        section #activations {
                            h2 { "Activations" }
                            (more(report.profiles.len(), MOST_PROFILES, "activations"))
                            div.cards { @for card in profiles { (card) } }
                        }
                    }
                    (list("warnings", "Warnings", &report.warnings))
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
    let page = (entries * ENTRY_BYTES + cards * CARD_BYTES + text) as u64 + figures;
    // A section is copied into the page, whose buffer doubles as it grows.
    3 * page
}

/// What should be known before any number is believed.
fn alerts(report: &Report, failed: usize) -> Markup {
    html! {
        ul.alerts {
            @if !report.missing.is_empty() { li { a href="#missing" { "This run is unfinished" } } }
            @if failed > 0 { li { a href="#failures" { (number::counted(failed, "failure")) } } }
            @if !report.warnings.is_empty() {
                li { a href="#warnings" { (number::counted(report.warnings.len(), "warning")) } }
            }
        }
    }
}

fn findings(report: &Report, grid: &Grid, plots: &[PlotSpec]) -> Markup {
    html! {
        section #findings {
            h2 { "Findings" }
            ul {
                @for sentence in &report.lead { li { (sentence) } }
                @if report.lead.is_empty() {
                    @for finding in findings::all(grid, plots, &report.published) {
                        li { strong { (finding.subject) "." } " " (finding.text) }
                    }
                }
            }
            @for table in &report.tables { (text_table(table)) }
            p.quiet {
                "The sensitivity S is ‖z‖·‖∇f(z)‖, averaged over the test points z; lower is more \
                 robust. A rise or a fall is stated only where a t-test over the trials, paired \
                 within each, shows it at 95%."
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
                span.quiet { "Saved as " code { "figures/" (figure.name) } " in SVG, PNG and PDF." }
            }
        }
    }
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

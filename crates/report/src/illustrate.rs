//! A run's figures and its page.

use std::collections::HashMap;

use rayon::prelude::*;
use sharplaw_core::PlotSpec;

use crate::draw::{self, FigureBytes, Illustration};
use crate::grid::Grid;
use crate::plot::{self, Drawing};
use crate::view::{self, Selection, with_view};
use crate::{Error, File, Report, attacked, page};

const PAGE: &str = "report.html";

/// The code, the font and the buffers that any drawing brings into memory.
const BASE_BYTES: u64 = 6 << 20;

/// A value in a copy of a table, with its share of the words and of spare capacity.
const VALUE_BYTES: u64 = 64;

/// The files, and the warnings that drawing them gave.
pub(crate) fn in_parallel(report: &Report, grid: &Grid) -> Result<(Vec<File>, Vec<String>), Error> {
    let (plots, drawings) = drawings(report, grid);
    let drawn = drawings.into_par_iter().map(illustration);
    let mut drawn: Vec<Illustration> = drawn.collect::<Result<_, _>>()?;
    drawn.extend(attacked::illustrations(&report.galleries, grid)?);
    let warnings = warnings(&drawn);
    let export = |figure: &Illustration| draw::export(&figure.name, &figure.svg);
    let (exported, page) = rayon::join(
        || drawn.par_iter().map(export).collect::<Result<Vec<_>, _>>(),
        || page::render(report, grid, &plots, &drawn, &warnings),
    );
    let mut files = Vec::new();
    for (pictures, figure) in exported?.into_iter().zip(drawn) {
        files.extend(pictures);
        files.extend(figure.sources);
    }
    files.push(File::new(PAGE, page?));
    Ok((files, warnings))
}

/// Holds one picture at a time, and the SVGs, which the page repeats.
pub(crate) fn in_turn<E: From<Error>>(
    report: &Report,
    grid: &Grid,
    mut sink: impl FnMut(File) -> Result<(), E>,
) -> Result<Vec<String>, E> {
    let (plots, drawings) = drawings(report, grid);
    let galleries = attacked::illustrations(&report.galleries, grid)?;
    let mut drawn = Vec::new();
    for figure in drawings
        .into_iter()
        .map(illustration)
        .chain(galleries.into_iter().map(Ok))
    {
        let mut figure = figure?;
        draw::export_in_turn(&figure.name, &figure.svg, &mut sink)?;
        figure.sources.drain(..).try_for_each(&mut sink)?;
        drawn.push(figure);
    }
    let warnings = warnings(&drawn);
    let page = page::render(report, grid, &plots, &drawn, &warnings)?;
    sink(File::new(PAGE, page))?;
    Ok(warnings)
}

/// The most memory that [`in_turn`] and [`in_parallel`] take. Only the cells' keys are read.
pub(crate) fn bytes(report: &Report, grid: &Grid, rows: u64) -> (u64, u64) {
    let plots = plots(report, grid, |_| true);
    let of_plot = |plot| {
        let outlines = with_view(grid, plot, Selection::Planned, plot::outlines);
        let bytes = outlines.iter().map(FigureBytes::of);
        bytes.fold(FigureBytes::default(), FigureBytes::max)
    };
    let mut figures: Vec<FigureBytes> = plots.iter().map(of_plot).collect();
    figures.extend(report.galleries.iter().map(|_| attacked::bytes()));
    let svgs: u64 = figures.iter().map(|figure| figure.svg).sum();
    let has_copy = plots
        .iter()
        .any(|plot| view::has_formulas(plot, grid.columns));
    let row_bytes = VALUE_BYTES * (grid.columns.all().count() as u64 + 8);
    let copy = rows
        .saturating_add(2 * grid.cells.len() as u64)
        .saturating_mul(row_bytes);
    let held = BASE_BYTES + svgs + page::bytes(report, grid, svgs);
    let held = held.saturating_add(if has_copy { copy } else { 0 });
    let largest = figures
        .iter()
        .map(|figure| figure.export_in_turn + figure.sources)
        .max();
    let all: u64 = figures
        .iter()
        .map(|figure| figure.export + figure.sources)
        .sum();
    (
        held.saturating_add(largest.unwrap_or(0)),
        held.saturating_add(all),
    )
}

/// Why a plot of these cells cannot be drawn, as far as their keys show.
pub(crate) fn obstacle(plot: &PlotSpec, grid: &Grid) -> Option<String> {
    with_view(grid, plot, Selection::Planned, |view| {
        match view.is_emptied {
            true => view.warnings.last().cloned(),
            false => draw::misfit(&plot::drawing(view, true, &[]).figure),
        }
    })
}

fn plots(report: &Report, grid: &Grid, has_values: impl Fn(&str) -> bool) -> Vec<PlotSpec> {
    match report.plots.as_slice() {
        [] => plot::defaults(grid, has_values),
        plots => plot::with_front(grid, plots),
    }
}

/// The plots, and their figures under names that differ.
fn drawings(report: &Report, grid: &Grid) -> (Vec<(PlotSpec, Selection)>, Vec<Drawing>) {
    let is_asked = !report.plots.is_empty();
    let draw = |plot: PlotSpec| {
        // A figure of S shows which cells failed. Any other default is of the cells that have it.
        let selection = match is_asked || plot.y[0] == "sensitivity" {
            true => Selection::All,
            false => Selection::WithValues,
        };
        let drawing = with_view(grid, &plot, selection, |view| {
            plot::drawing(view, is_asked, &report.published)
        });
        ((plot, selection), drawing)
    };
    let plots = plots(report, grid, |metric| grid.has(metric));
    let mut drawn: Vec<_> = plots.into_iter().map(draw).collect();
    if !is_asked {
        // A lone point makes a poor opening, where another figure has a curve.
        drawn.sort_by_key(|(_, drawing)| drawing.is_lone_point());
    }
    let mut uses = HashMap::new();
    for (_, drawing) in &mut drawn {
        let count = uses.entry(drawing.name.clone()).or_insert(0);
        *count += 1;
        if *count > 1 {
            drawing.name += &format!("-{count}");
        }
    }
    drawn.into_iter().unzip()
}

fn illustration(drawing: Drawing) -> Result<Illustration, Error> {
    let drawn = Illustration::of(&drawing.name, &drawing.figure)?;
    Ok(Illustration {
        caption: drawing.caption.join(" "),
        table: drawing.table,
        warnings: [drawing.warnings, drawn.warnings].concat(),
        ..drawn
    })
}

fn warnings(figures: &[Illustration]) -> Vec<String> {
    let named = figures.iter().flat_map(|figure| {
        let warnings = figure.warnings.iter();
        warnings.map(|warning| format!("figures/{}: {warning}", figure.name))
    });
    named.collect()
}

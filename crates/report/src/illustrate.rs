//! A run's figures and its page.

use std::collections::HashMap;

use rayon::prelude::*;
use sharplaw_core::PlotSpec;

use crate::draw::{self, Figure, FigureBytes, Illustration};
use crate::grid::Grid;
use crate::{Error, File, Report, attacked, page, plot};

const PAGE: &str = "report.html";

/// The code, the font and the buffers that any drawing brings into memory.
const BASE_BYTES: u64 = 6 << 20;

pub(crate) fn in_parallel(report: &Report, grid: &Grid) -> Result<Vec<File>, Error> {
    let (plots, figures) = figures(report, grid);
    let drawn = figures.par_iter().map(Illustration::of);
    let mut drawn: Vec<Illustration> = drawn.collect::<Result<_, _>>()?;
    drawn.extend(attacked::illustrations(&report.galleries, grid)?);
    let export = |figure: &Illustration| draw::export(&figure.name, &figure.svg);
    let (exported, page) = rayon::join(
        || drawn.par_iter().map(export).collect::<Result<Vec<_>, _>>(),
        || page::render(report, grid, &plots, &drawn),
    );
    let page = File::new(PAGE, page?);
    Ok(exported?.into_iter().flatten().chain([page]).collect())
}

/// Holds one picture at a time, and the SVGs, which the page repeats.
pub(crate) fn in_turn<E: From<Error>>(
    report: &Report,
    grid: &Grid,
    mut sink: impl FnMut(File) -> Result<(), E>,
) -> Result<(), E> {
    let (plots, figures) = figures(report, grid);
    let drawn = figures.iter().map(Illustration::of);
    let mut drawn: Vec<Illustration> = drawn.collect::<Result<_, _>>()?;
    drawn.extend(attacked::illustrations(&report.galleries, grid)?);
    for figure in &drawn {
        draw::export_in_turn(&figure.name, &figure.svg, &mut sink)?;
    }
    sink(File::new(PAGE, page::render(report, grid, &plots, &drawn)?))
}

/// The most memory that [`in_turn`] and [`in_parallel`] take. Only the cells' keys are read.
pub(crate) fn bytes(report: &Report, grid: &Grid) -> (u64, u64) {
    let plots = plots(report, grid, |_| true);
    let of_plot = |plot| {
        let outlines = plot::outlines(grid, plot);
        let bytes = outlines.iter().map(FigureBytes::of);
        bytes.fold(FigureBytes::default(), FigureBytes::max)
    };
    let mut figures: Vec<FigureBytes> = plots.iter().map(of_plot).collect();
    figures.extend(report.galleries.iter().map(|_| attacked::bytes()));
    let svgs: u64 = figures.iter().map(|figure| figure.svg).sum();
    let held = BASE_BYTES + svgs;
    let page = page::bytes(report, grid, svgs);
    let largest = figures.iter().map(|figure| figure.export_in_turn).max();
    let all: u64 = figures.iter().map(|figure| figure.export).sum();
    (held + page + largest.unwrap_or(0), held + page + all)
}

fn plots(report: &Report, grid: &Grid, has_values: impl Fn(&str) -> bool) -> Vec<PlotSpec> {
    match report.plots.as_slice() {
        [] => plot::defaults(grid, has_values),
        plots => plots.to_vec(),
    }
}

/// The plots, and their figures under names that differ.
fn figures(report: &Report, grid: &Grid) -> (Vec<PlotSpec>, Vec<Figure>) {
    let plots = plots(report, grid, |metric| grid.has(metric));
    let is_asked = !report.plots.is_empty();
    let figure = |plot| plot::figure(grid, plot, is_asked, &report.published);
    let mut figures: Vec<Figure> = plots.iter().map(figure).collect();
    let mut uses = HashMap::new();
    for figure in &mut figures {
        let count = uses.entry(figure.name.clone()).or_insert(0);
        *count += 1;
        if *count > 1 {
            figure.name += &format!("-{count}");
        }
    }
    (plots, figures)
}

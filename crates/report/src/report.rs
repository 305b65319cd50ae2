//! Everything that a run's output is made from.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::draw::{self, Figure};
use crate::grid::Grid;
use crate::{CellSummary, Error, PlotSpec, Table, csv_files, fit, page, plot};

/// What the page shows of an activation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    /// Its label, as in the `activation` column.
    pub label: String,
    /// Points (x, φ(x), φ′(x)) in order of x; about a hundred over [−4, 4] look well.
    pub samples: Vec<[f64; 3]>,
    /// Named facts, such as its formula, its parity and E φ′(ρ).
    pub facts: Vec<(String, String)>,
    /// Sentences on the assumptions that it meets and the theorems that cover it.
    pub verdicts: Vec<String>,
}

/// A sensitivity read off one of the paper's figures.
#[derive(Clone, Debug, PartialEq)]
pub struct Published {
    /// The activation's label.
    pub activation: String,
    /// Training samples.
    pub n: usize,
    /// Neurons.
    pub k: usize,
    /// The published S.
    pub sensitivity: f64,
}

impl Published {
    /// The published S of a cell.
    pub(crate) fn at(points: &[Self], cell: &CellSummary) -> Option<f64> {
        let matches = |point: &&Self| {
            cell.key("activation").text() == Some(&point.activation)
                && *cell.key("n") == point.n.into()
                && *cell.key("k") == point.k.into()
        };
        points.iter().find(matches).map(|point| point.sensitivity)
    }
}

/// One file of a run folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Its path within the folder, with `/` between parts. It is safe whatever the run's names.
    pub name: String,
    /// Its contents.
    pub bytes: Vec<u8>,
}

impl File {
    pub(crate) fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        let (name, bytes) = (name.into(), bytes.into());
        Self { name, bytes }
    }
}

/// What goes into a run's output besides its [`Table`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The page's heading.
    pub title: String,
    /// The figures; if there are none, they are chosen from what was swept.
    pub plots: Vec<PlotSpec>,
    /// What the run warned of.
    pub warnings: Vec<String>,
    /// Sentences on the work that is not finished; none for a complete run.
    pub missing: Vec<String>,
    /// Named facts on how the run was made: version, seed, hashes.
    pub provenance: Vec<(String, String)>,
    /// The resolved config.
    pub config: String,
    /// The activations.
    pub profiles: Vec<Profile>,
    /// Points to draw over the figures of S, at those cells of the table that they match.
    pub published: Vec<Published>,
}

impl Report {
    /// Renders `results.csv`, `summary.csv`, `fits.csv`, `figures/*` and `report.html`, in that
    /// order, on the current rayon pool. The same input gives the same bytes, except in the PDFs.
    ///
    /// Fails only if one of the plots fails [`PlotSpec::check`].
    pub fn render(&self, table: &Table) -> Result<Vec<File>, Error> {
        for plot in &self.plots {
            plot.check(table.columns())?;
        }
        let summary = table.summary();
        let grid = Grid::of(&summary);
        let (results, (others, illustrated)) = rayon::join(
            || File::new("results.csv", csv_files::results(table)),
            || {
                let others = || {
                    let fits = csv_files::fits(grid.columns, &fit::all(&grid));
                    let summary = File::new("summary.csv", csv_files::summary(&summary));
                    [summary, File::new("fits.csv", fits)]
                };
                rayon::join(others, || self.figures_and_page(&grid))
            },
        );
        Ok([results]
            .into_iter()
            .chain(others)
            .chain(illustrated?)
            .collect())
    }

    fn figures_and_page(&self, grid: &Grid) -> Result<Vec<File>, Error> {
        let plots = match self.plots.as_slice() {
            [] => plot::defaults(grid),
            plots => plots.to_vec(),
        };
        let figure = |plot| plot::figure(grid, plot, &self.published);
        let mut figures: Vec<Figure> = plots.par_iter().map(figure).collect();
        let mut uses = HashMap::new();
        for figure in &mut figures {
            let count = uses.entry(figure.name.clone()).or_insert(0);
            *count += 1;
            if *count > 1 {
                figure.name += &format!("-{count}");
            }
        }
        let svgs = figures.par_iter().map(draw::svg);
        let svgs: Vec<String> = svgs.collect::<Result<_, _>>()?;
        let drawn: Vec<(&Figure, &String)> = figures.iter().zip(&svgs).collect();
        let export = |&(figure, svg): &(&Figure, &String)| draw::export(&figure.name, svg);
        let (exported, page) = rayon::join(
            || drawn.par_iter().map(export).collect::<Result<Vec<_>, _>>(),
            || page::render(self, grid, &plots, &drawn),
        );
        let page = File::new("report.html", page?);
        Ok(exported?.into_iter().flatten().chain([page]).collect())
    }
}

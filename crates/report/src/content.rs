//! Everything that a run's output is made from.

use sharplaw_core::PlotSpec;

use crate::{CellSummary, Gallery};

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

/// A small table for the page.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TextTable {
    /// Its heading.
    pub title: String,
    /// The columns' names.
    pub header: Vec<String>,
    /// An entry for each column, in each row.
    pub rows: Vec<Vec<String>>,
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

/// What goes into a run's output besides its table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The page's heading.
    pub title: String,
    /// The figures; if there are none, they are chosen from what was swept.
    pub plots: Vec<PlotSpec>,
    /// Sentences that take the place of the automatic findings, unless there are none.
    pub lead: Vec<String>,
    /// What the numbers are, if each row is a score and no trial: "each a mean over 3 trials".
    pub basis: Option<String>,
    /// Tables that follow the findings.
    pub tables: Vec<TextTable>,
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
    /// Attacked images. An empty gallery draws nothing, and holds a place in the footprint.
    pub galleries: Vec<Gallery>,
}

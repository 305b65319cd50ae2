//! The names of curves, panels and files.

use crate::grid::{Dimension, Grid};

/// The name of a curve or a panel, whose first cell stands for it.
///
/// Cells that lack its dimensions are a baseline, and go by the words that they share: their
/// activation, their model or their source.
pub(super) fn name(grid: &Grid, cells: &[usize], dimensions: &[&Dimension]) -> String {
    let Some(&first) = cells.first() else {
        return String::new();
    };
    let name = grid.describe(first, dimensions);
    if !name.is_empty() || dimensions.is_empty() {
        return name;
    }
    let mut shared = grid.swept();
    shared.retain(|dimension| !dimension.is_numeric && grid.group(cells, &[*dimension]).len() == 1);
    match grid.describe(first, &shared) {
        own if own.is_empty() => format!("no {}", grid.columns.symbol(&dimensions[0].column)),
        own => own,
    }
}

/// A formula or a parameter's name is the user's, and some file systems ignore case.
pub(super) fn file_stem(y: &str, x: &str) -> String {
    let stem = format!("{y}_vs_{x}")
        .replace('/', " over ")
        .replace('-', " minus ");
    let words = stem.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let stem = words
        .join("_")
        .replace("__vs_", "_vs_")
        .replace("_vs__", "_vs_");
    stem.to_ascii_lowercase().chars().take(100).collect()
}

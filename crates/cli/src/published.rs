//! The values that the paper published, and how a run compares with them.

use sharplaw_core::Table;
use sharplaw_report::{CellSummary, Published, Summary};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::output;

/// What anyone who compares a run with the paper has to know.
pub const DIFFERENCES: &str = "\
Published values were read off the figures by eye, to about 3%, and are means of ten draws.
The published figures differ from the paper's text in four ways:
  1. They plot √d·‖∇f‖, where the text defines S as ‖z‖·‖∇f‖. These runs follow the figures, with
     scale = \"sqrt_d\". The two agree on Gaussian data, but the test image has ‖z‖ = 0.198√d in
     MNIST and 0.646√d in CIFAR-10.
  2. Their code takes tanh″ as −2t(1 − t), with t = tanh x, where it is −2t(1 − t²). This raises
     the tanh curves of Figures 3 and 4. Here tanh_published keeps the slip, and tanh is right.
     The theorems are not affected.
  3. Appendix E writes the logistic function and calls it softplus. The figures use log(1 + eˣ),
     as these runs do.
  4. Their ntk axis is dk, although the model has p = 2dk parameters. The axis here is k.";

#[derive(serde::Deserialize)]
struct Record {
    figure: u8,
    data: String,
    activation: String,
    n: usize,
    k: usize,
    sensitivity: f64,
}

/// The points of one figure, such as `fig2`, on one source.
pub fn points(context: &Context, figure: &str, source: &str) -> Result<Vec<Published>> {
    let file = context
        .configs
        .iter()
        .find(|(name, _)| *name == "paper/published.csv");
    let (_, text) = file.ok_or_else(|| Error::input("this build has no published values"))?;
    let mut points = Vec::new();
    for record in csv::Reader::from_reader(text.as_bytes()).deserialize() {
        let record: Record = record.map_err(Error::input)?;
        if format!("fig{}", record.figure) == figure && record.data == source {
            points.push(Published {
                activation: record.activation,
                n: record.n,
                k: record.k,
                sensitivity: record.sensitivity,
            });
        }
    }
    Ok(points)
}

/// A table of the cells at the sizes that were published, and a line on the largest gap. A run
/// with none of those sizes has all its cells shown.
pub fn compare(table: &Table, points: &[Published]) -> String {
    let summary = Summary::of(table);
    let at_size = |cell: &CellSummary, point: &Published| {
        *cell.key("n") == point.n.into() && *cell.key("k") == point.k.into()
    };
    let is_published = |cell: &&CellSummary| points.iter().any(|point| at_size(cell, point));
    let mut cells: Vec<&CellSummary> = summary.cells().iter().filter(is_published).collect();
    if cells.is_empty() {
        cells.extend(summary.cells());
    }
    // An override can sweep more than the paper did, and rows must still be told apart.
    let shown = |key: &&str| {
        ["activation", "n", "k"].contains(key)
            || *key != "p" && cells.iter().any(|cell| cell.key(key) != cells[0].key(key))
    };
    let keys = table.columns().keys.iter().map(|key| &*key.name);
    let keys: Vec<&str> = keys.filter(shown).collect();

    let (mut rows, mut gaps) = (Vec::new(), Vec::new());
    for cell in &cells {
        let label = cell.key("activation").text();
        let point = points
            .iter()
            .find(|point| at_size(cell, point) && label == Some(&point.activation));
        let measured = cell.statistic("sensitivity");
        let gap = measured
            .zip(point)
            .map(|(s, point)| 100.0 * (s.mean / point.sensitivity - 1.0));
        gaps.extend(gap.zip(point));
        let mut row: Vec<String> = keys.iter().map(|key| cell.key(key).to_string()).collect();
        row.extend([
            measured.map_or("failed".into(), |s| output::number(s.mean)),
            measured
                .and_then(|s| s.se())
                .map(output::number)
                .unwrap_or_default(),
            point
                .map(|point| point.sensitivity.to_string())
                .unwrap_or_default(),
            gap.map(|gap| format!("{gap:+.1}%")).unwrap_or_default(),
        ]);
        rows.push(row);
    }
    let header = [&keys[..], &["measured", "± se", "published", "gap"]].concat();
    let largest = gaps.iter().max_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
    let last_line = match largest {
        Some((
            gap,
            Published {
                activation, n, k, ..
            },
        )) => format!(
            "{} of {} published points compared. The largest gap is {gap:+.1}%, for {activation} at n = {n}, k = {k}.",
            points
                .iter()
                .filter(|point| gaps.iter().any(|(_, other)| other == point))
                .count(),
            points.len(),
        ),
        None => "None of these cells has a published value.".to_owned(),
    };
    format!("{}\n{last_line}", output::table(&header, &rows))
}

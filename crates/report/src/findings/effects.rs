//! Which setting moves a metric most: the main effect of each, averaged over the others.

use std::collections::BTreeMap;

use super::finding::{Finding, Metric, describe_ratio, listed, two_digits};
use crate::grid::{Dimension, Grid};
use crate::interval::{ALPHA, exceeds};
use crate::{CellSummary, names};

struct Effect {
    setting: String,
    /// From its lowest level to its highest: a difference of values, or of their logarithms.
    size: f64,
    levels: [String; 2],
    /// None for one trial.
    is_shown: Option<bool>,
}

/// None unless at least two settings were swept, and there are trials to test them.
pub(super) fn ranking(
    grid: &Grid,
    cells: &[usize],
    swept: &[&Dimension],
    metric: &Metric,
) -> Option<Finding> {
    let all: Vec<&CellSummary> = cells.iter().map(|&cell| &grid.cells[cell]).collect();
    let is_positive = |cell: &&CellSummary| {
        !cell.is_rounding(&metric.column.name) && cell.samples(metric.place).all(|(_, x)| x > 0.0)
    };
    let is_log = !metric.column.is_accuracy() && all.iter().all(is_positive);
    let sweep = Sweep {
        grid,
        cells,
        swept,
        metric,
        is_log,
    };
    let mut effects: Vec<Effect> = swept
        .iter()
        .filter_map(|along| sweep.effect(along))
        .collect();
    effects.retain(|effect| effect.is_shown.is_some());
    if effects.len() < 2 {
        return None;
    }
    effects.sort_by(|a, b| b.size.total_cmp(&a.size));
    let (shown, unclear): (Vec<&Effect>, Vec<&Effect>) =
        effects.iter().partition(|e| e.is_shown == Some(true));
    let describe = |effect: &&Effect| {
        let by = describe_ratio(effect.size.exp()).filter(|_| is_log);
        let by = by.unwrap_or_else(|| format!("by about {}", two_digits(effect.size)));
        let [low, high] = &effect.levels;
        format!("{} (higher {by} at {high} than at {low})", effect.setting)
    };
    let mut sentences = Vec::new();
    if let [first, rest @ ..] = &shown[..] {
        // A larger difference that the test leaves open may matter more.
        let most = if std::ptr::eq(*first, &effects[0]) {
            " most"
        } else {
            ""
        };
        let mut text = format!(
            "Averaged over the other settings, {} depends{most} on {}",
            metric.name,
            describe(first)
        );
        if !rest.is_empty() {
            text += &format!(
                ", then on {}",
                listed(&Vec::from_iter(rest.iter().map(describe)))
            );
        }
        sentences.push(text + ".");
    }
    if !unclear.is_empty() {
        let settings: Vec<String> = unclear
            .iter()
            .map(|effect| effect.setting.clone())
            .collect();
        sentences.push(format!(
            "The trials leave open the average effect on {} of {}.",
            metric.name,
            listed(&settings)
        ));
    }
    Some(Finding::new("What matters most", sentences.join(" ")))
}

struct Sweep<'a> {
    grid: &'a Grid<'a>,
    cells: &'a [usize],
    swept: &'a [&'a Dimension],
    metric: &'a Metric<'a>,
    is_log: bool,
}

impl Sweep<'_> {
    fn effect(&self, along: &Dimension) -> Option<Effect> {
        let grid = self.grid;
        let others: Vec<&Dimension> = self
            .swept
            .iter()
            .copied()
            .filter(|other| *other != along)
            .collect();
        let mut cells = self.cells.to_vec();
        cells.retain(|&cell| !along.level(cell).is_empty());
        let mut curves = grid.group(&cells, &others);
        curves.retain(|curve| curve.len() > 1);
        let scores = self.scores(along, &curves);
        let order = |a: &&(usize, f64), b: &&(usize, f64)| a.1.total_cmp(&b.1);
        let levels = [
            scores.iter().min_by(order)?.0,
            scores.iter().max_by(order)?.0,
        ];

        let pair = |curve: &Vec<usize>| {
            let at = |level| curve.iter().find(|&&cell| along.of_cell[cell] == level);
            Some([&grid.cells[*at(levels[0])?], &grid.cells[*at(levels[1])?]])
        };
        let pairs: Vec<&CellSummary> = curves.iter().filter_map(pair).flatten().collect();
        let paired = crate::interval::Paired::of(&pairs, self.metric.place, self.is_log)?;
        let mean_difference = |values: &[f64]| {
            let sum: f64 = values.chunks(2).map(|pair| pair[1] - pair[0]).sum();
            sum / (values.len() / 2) as f64
        };
        let difference = paired.over_trials(mean_difference)?;
        // Any two levels of any setting could have been the extreme ones.
        let comparisons = self.swept.len() * scores.len() * (scores.len() - 1) / 2;
        let is_shown = exceeds(difference, paired.floor(), ALPHA / comparisons as f64);
        Some(Effect {
            setting: grid.columns.title(&along.column).to_owned(),
            size: difference.mean,
            levels: levels.map(|level| names::abridged(&along.levels[level], 72)),
            is_shown: is_shown.map(|is_shown| is_shown && difference.mean > 0.0),
        })
    }

    /// For each level, how far its cells lie above the means of their curves.
    fn scores(&self, along: &Dimension, curves: &[Vec<usize>]) -> Vec<(usize, f64)> {
        let value = |cell: usize| {
            let value = self.metric.value(&self.grid.cells[cell]).unwrap_or(0.0);
            if self.is_log { value.ln() } else { value }
        };
        let mut offsets: BTreeMap<usize, Vec<f64>> = BTreeMap::new();
        for curve in curves {
            let centre = curve.iter().map(|&cell| value(cell)).sum::<f64>() / curve.len() as f64;
            for &cell in curve {
                offsets
                    .entry(along.of_cell[cell])
                    .or_default()
                    .push(value(cell) - centre);
            }
        }
        let mean = |offsets: Vec<f64>| offsets.iter().sum::<f64>() / offsets.len() as f64;
        offsets
            .into_iter()
            .map(|(level, offsets)| (level, mean(offsets)))
            .collect()
    }
}

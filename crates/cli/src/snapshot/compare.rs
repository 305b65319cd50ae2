//! What moved between a stored snapshot and a fresh one.

use std::collections::HashMap;

use sharplaw_core::Value;

use super::stored::Snapshot;
use crate::output;

/// The most cells that a failure lists.
const SHOWN: usize = 40;

/// A value holds if it is within either of these of the stored one.
#[derive(Clone, Copy)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

impl Snapshot {
    /// How `fresh` differs from this stored snapshot, if it does: the cells that moved furthest
    /// first, each with its largest change.
    pub fn changes(&self, fresh: &Self, tolerance: Tolerance) -> Option<String> {
        if self.keys != fresh.keys {
            let (stored, now) = (self.keys.join(", "), fresh.keys.join(", "));
            return Some(format!(
                "cells were named by {stored}, and are now named by {now}"
            ));
        }
        let places = self
            .metrics
            .iter()
            .map(|name| fresh.metrics.iter().position(|x| x == name));
        let places: Vec<Option<usize>> = places.collect();
        let mut unseen: HashMap<_, _> = fresh
            .cells
            .iter()
            .map(|(key, values)| (key, values))
            .collect();
        let mut changes = Vec::new();
        for (key, stored) in &self.cells {
            let Some(now) = unseen.remove(key) else {
                changes.push(Change::of_whole(key, "cell is gone"));
                continue;
            };
            let moved = self.metrics.iter().zip(stored).zip(&places).filter_map(
                |((name, &stored), place)| {
                    Change::of_value(
                        key,
                        name,
                        stored,
                        place.and_then(|place| now[place]),
                        tolerance,
                    )
                },
            );
            let mut moved: Vec<Change> = moved.collect();
            // S is what a user came for, so it speaks for its cell whenever it has moved.
            moved.sort_by(|a, b| {
                (b.metric == "sensitivity")
                    .cmp(&(a.metric == "sensitivity"))
                    .then(b.size.total_cmp(&a.size))
            });
            let others = moved.len().saturating_sub(1);
            changes.extend(
                moved
                    .into_iter()
                    .next()
                    .map(|change| Change { others, ..change }),
            );
        }
        let new = fresh
            .cells
            .iter()
            .filter(|(key, _)| unseen.contains_key(key));
        changes.extend(new.map(|(key, _)| Change::of_whole(key, "cell is new")));
        changes.sort_by(|a, b| b.size.total_cmp(&a.size));
        (!changes.is_empty()).then(|| self.describe(&changes, fresh))
    }

    fn describe(&self, changes: &[Change], fresh: &Self) -> String {
        let cells = || self.cells.iter().chain(&fresh.cells).map(|(key, _)| key);
        let shown = |&column: &usize| match self.keys[column].as_str() {
            "model" | "activation" | "n" | "k" => true,
            "p" => false,
            _ => cells().any(|key| key[column] != changes[0].key[column]),
        };
        let columns: Vec<usize> = (0..self.keys.len()).filter(shown).collect();
        let header = columns.iter().map(|&column| self.keys[column].as_str());
        let header: Vec<&str> = header
            .chain(["metric", "stored", "now", "change", "other metrics moved"])
            .collect();
        let row = |change: &Change| {
            let key = columns.iter().map(|&column| change.key[column].clone());
            let values = change.values.map(|value| Value::from(value).to_string());
            let others = Some(change.others).filter(|&others| others > 0);
            key.chain([change.metric.to_owned()])
                .chain(values)
                .chain([change.words.clone(), Value::from(others).to_string()])
                .collect()
        };
        let rows: Vec<Vec<String>> = changes.iter().take(SHOWN).map(row).collect();
        let heading = match changes.len() {
            1 => "1 cell changed".to_owned(),
            count if count > SHOWN => format!("{count} cells changed, these {SHOWN} the most"),
            count => format!("{count} cells changed"),
        };
        format!("{heading}\n{}", output::table(&header, &rows))
    }
}

/// How one cell differs from the stored one.
struct Change<'a> {
    key: &'a [String],
    metric: &'a str,
    /// Stored, then fresh.
    values: [Option<f64>; 2],
    /// As a share of the stored value.
    size: f64,
    words: String,
    /// How many other metrics of the cell moved.
    others: usize,
}

impl<'a> Change<'a> {
    fn of_whole(key: &'a [String], words: &str) -> Self {
        Self {
            key,
            metric: "",
            values: [None; 2],
            size: f64::INFINITY,
            words: words.into(),
            others: 0,
        }
    }

    fn of_value(
        key: &'a [String],
        metric: &'a str,
        stored: Option<f64>,
        now: Option<f64>,
        tolerance: Tolerance,
    ) -> Option<Self> {
        let change = match (stored, now) {
            _ if stored == now => return None,
            (Some(stored), Some(now)) if stored.is_finite() => {
                let allowed = (tolerance.relative * stored.abs()).max(tolerance.absolute);
                if (now - stored).abs() <= allowed {
                    return None;
                }
                let share = (now - stored) / stored.abs();
                let sign = if share > 0.0 { "+" } else { "" };
                let words = format!("{sign}{}%", output::number(100.0 * share));
                Self {
                    size: share.abs(),
                    ..Self::of_whole(key, &words)
                }
            }
            (_, None) => Self::of_whole(key, "value is gone"),
            _ => Self::of_whole(key, "value is new"),
        };
        Some(Self {
            metric,
            values: [stored, now],
            ..change
        })
    }
}

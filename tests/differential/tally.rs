//! What was run, and what was found.

use std::collections::BTreeMap;
use std::fmt;

use crate::common::stored::StoredRow;

#[derive(Default)]
pub struct Tally {
    counts: BTreeMap<&'static str, usize>,
    /// Rows of every run, by `solver`, or else as "k = inf" or "network".
    pub routes: BTreeMap<String, usize>,
    pub failing_seeds: Vec<u64>,
}

impl Tally {
    pub fn add(&mut self, what: &'static str, count: usize) {
        *self.counts.entry(what).or_default() += count;
    }

    pub fn count(&self, what: &str) -> usize {
        self.counts.get(what).copied().unwrap_or(0)
    }

    /// A warned row is compared with nothing, so it does not show that its route was tested.
    pub fn add_row(&mut self, row: &StoredRow) {
        let route = match row.text("solver") {
            _ if row.text("model") == "network" => "network",
            _ if row.number("k").is_infinite() => "k = inf",
            solver => solver,
        };
        let warned = if row.lost_digits { ", warned" } else { "" };
        *self.routes.entry(format!("{route}{warned}")).or_default() += 1;
    }

    pub fn merge(mut self, other: Self) -> Self {
        for (what, count) in other.counts {
            self.add(what, count);
        }
        for (route, count) in other.routes {
            *self.routes.entry(route).or_default() += count;
        }
        self.failing_seeds.extend(other.failing_seeds);
        self.failing_seeds.sort_unstable();
        self
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (what, count) in &self.counts {
            writeln!(f, "{count:8} {what}")?;
        }
        writeln!(f, "Rows of all runs, by solver:")?;
        for (route, count) in &self.routes {
            writeln!(f, "{count:8} {route}")?;
        }
        Ok(())
    }
}

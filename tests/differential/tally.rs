//! What was run, and what was found.

use std::collections::BTreeMap;
use std::fmt;

use crate::case::Case;
use crate::common::stored::StoredRow;

/// `pcg` is always on the factor of an earlier width, and a large one has its blocks inverted.
pub const INVERTED_BLOCKS: &str = "pcg on inverted blocks";

#[derive(Default)]
pub struct Tally {
    counts: BTreeMap<&'static str, usize>,
    /// Rows of every run, by `solver` or by model, and again if they have classes or scaled layers.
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
    pub fn add_row(&mut self, row: &StoredRow, case: &Case) {
        let (model, solver) = (row.text("model"), row.text("solver"));
        let is_deep = model == "mlp_ntk" || row.number("depth") > 1.0;
        let route = match model {
            "network" => model.to_owned(),
            _ if solver == "packed_cholesky" => solver.to_owned(),
            _ if row.number("epochs") >= 0.0 => format!("{model} by {solver}"),
            _ if row.number("k").is_infinite() && is_deep => format!("deep {model} at k = inf"),
            _ if row.number("k").is_infinite() => "k = inf".to_owned(),
            _ if is_deep => format!("deep {model}"),
            _ if solver == "pcg" && row.number("n") >= 2048.0 => INVERTED_BLOCKS.to_owned(),
            _ => solver.to_owned(),
        };
        let is_scaled = case.weight_scale != 1.0 || row.number("bias") > 0.0;
        let headings = [
            ("", !row.lost_digits),
            (", warned", row.lost_digits),
            (", with classes", !row.lost_digits && case.outputs > 1),
            (", scaled", !row.lost_digits && is_scaled),
        ];
        for (heading, _) in headings.iter().filter(|(_, holds)| *holds) {
            *self.routes.entry(format!("{route}{heading}")).or_default() += 1;
        }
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

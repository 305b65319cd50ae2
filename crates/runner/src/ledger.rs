//! Which rows of a sweep are finished, and the table that they make.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use sharplaw_core::{Row, Table, Value};

use crate::extras::Extras;
use crate::outline::Outline;
use crate::predicted;
use crate::results::Results;
use crate::wording::{count, ranges};

/// The file of a run folder that lists the rows in doubt.
pub(crate) const DOUBTFUL_FILE: &str = "doubtful.csv";

/// The result of one cell in one trial.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Record {
    /// The cell's name, which goes by its meaning and not by its place in a sweep.
    pub cell: String,
    pub trial: u64,
    /// A value for each metric column, or why the cell failed.
    pub metrics: Result<Vec<Value>, String>,
    /// For each metric column, whether the run that stored it had that column.
    pub measured: Arc<[bool]>,
    pub warnings: Vec<String>,
    /// Version 0.1.0 computed it by a shortcut which it did not check.
    pub in_doubt: bool,
}

impl Record {
    /// Takes the columns that it lacks from a later success.
    fn complete_with(&mut self, later: Self) {
        let (Ok(values), Ok(later_values)) = (&mut self.metrics, later.metrics) else {
            return;
        };
        let mut measured = self.measured.to_vec();
        for (place, value) in later_values.into_iter().enumerate() {
            if later.measured[place] && !measured[place] {
                values[place] = value;
                measured[place] = true;
            }
        }
        if *measured != *self.measured {
            self.measured = measured.into();
            self.warnings.extend(later.warnings);
        }
    }
}

/// The best record of each row that an outline asks for.
pub(crate) struct Ledger<'a> {
    outline: &'a Outline,
    places: HashMap<&'a str, usize>,
    extras: Extras,
    /// By (cell, trial), each with the time at which it was written.
    successes: HashMap<(usize, u64), (Record, u64)>,
    /// The latest failure of each row, likewise.
    failures: HashMap<(usize, u64), (Record, u64)>,
    /// Rows that an earlier config asked for.
    unasked: HashSet<(String, u64)>,
    warnings: Vec<String>,
}

impl<'a> Ledger<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        let names = outline.cells.iter().map(|cell| cell.name.as_str());
        Self {
            outline,
            places: names.zip(0..).collect(),
            extras: Extras::of(&outline.columns),
            successes: HashMap::new(),
            failures: HashMap::new(),
            unasked: HashSet::new(),
            warnings: Vec::new(),
        }
    }

    /// Of several successes of one row, the earliest that is not in doubt stands, so that a number
    /// once reported never moves, and later ones only add columns. Failing that, the earliest does.
    pub fn enter(&mut self, record: Record, written: u64) {
        let place = self.places.get(record.cell.as_str());
        let Some(&place) = place.filter(|_| record.trial < self.outline.trials as u64) else {
            self.unasked.insert((record.cell, record.trial));
            return;
        };
        let row = (place, record.trial);
        if record.metrics.is_err() {
            let held = self.failures.get(&row);
            if held.is_none_or(|(_, earlier)| *earlier < written) {
                self.failures.insert(row, (record, written));
            }
            return;
        }
        let Some(held) = self.successes.remove(&row) else {
            self.successes.insert(row, (record, written));
            return;
        };
        let precedence = |(record, written): &(Record, u64)| (record.in_doubt, *written);
        let new = (record, written);
        let (mut first, second) = match precedence(&new) < precedence(&held) {
            true => (new, held),
            false => (held, new),
        };
        if !second.0.in_doubt {
            first.0.complete_with(second.0);
        }
        self.successes.insert(row, first);
    }

    /// Records a warning about the store itself.
    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A row's record, if it has succeeded with every extra. A failure does not count: its cause may
    /// have passed.
    pub fn finished(&self, cell: usize, trial: u64) -> Option<&Record> {
        let (record, _) = self.successes.get(&(cell, trial))?;
        let mut lacking = self
            .extras
            .lacking(&self.outline.cells[cell], &record.measured);
        (lacking.next().is_none() && !self.has_failed(cell, trial)).then_some(record)
    }

    /// Whether a row's failure stands. It does over a success only if it came of recomputing a row
    /// in doubt, or of measuring an extra that the success lacks, as it would in a new folder.
    fn has_failed(&self, cell: usize, trial: u64) -> bool {
        let Some((failure, failed_at)) = self.failures.get(&(cell, trial)) else {
            return false;
        };
        let Some((success, succeeded_at)) = self.successes.get(&(cell, trial)) else {
            return true;
        };
        let mut lacking = self
            .extras
            .lacking(&self.outline.cells[cell], &success.measured);
        (success.in_doubt && failed_at > succeeded_at)
            || lacking.any(|extra| failure.measured[extra.column])
    }

    /// The results of every row of the outline.
    pub fn gather(self) -> Results {
        let (cells, trials) = (self.outline.cells.len(), self.outline.trials as u64);
        let rows = (0..cells).flat_map(|cell| (0..trials).map(move |trial| (cell, trial)));
        self.gather_rows(rows)
    }

    /// The results of these rows, as (cell, trial).
    pub fn gather_rows(mut self, rows: impl Iterator<Item = (usize, u64)>) -> Results {
        let mut table = Table::new(self.outline.columns.clone());
        let mut missing = Vec::new();
        let mut said = HashSet::new();
        let mut in_doubt = Vec::new();
        let mut lacking = BTreeMap::new();
        let predicted = predicted::Places::of(&self.outline.columns);
        for (cell, trial) in rows {
            let records = match self.has_failed(cell, trial) {
                true => &mut self.failures,
                false => &mut self.successes,
            };
            let Some((mut record, _)) = records.remove(&(cell, trial)) else {
                missing.push((cell, trial));
                continue;
            };
            for warning in record.warnings {
                if !said.contains(&warning) {
                    self.warnings.push(warning.clone());
                    said.insert(warning);
                }
            }
            if let Ok(values) = &mut record.metrics {
                for (place, value) in &self.outline.cells[cell].derived {
                    values[*place] = value.clone();
                }
                if let Some(places) = predicted {
                    places.complete(values);
                }
                in_doubt.extend(record.in_doubt.then_some(table.rows().len()));
                let cell = &self.outline.cells[cell];
                if let Some(extra) = self.extras.lacking(cell, &record.measured).next() {
                    *lacking.entry(&extra.name).or_insert(0) += 1;
                }
            }
            table.push(Row {
                key: self.outline.cells[cell].key.clone(),
                trial,
                metrics: record.metrics,
            });
        }
        if !self.unasked.is_empty() {
            let rows = count(self.unasked.len(), "finished row");
            self.warnings.push(format!(
                "the tables leave out {rows} that the config no longer asks for; parts/ still holds that work"
            ));
        }
        self.warnings
            .extend(self.describe_doubts(table.rows(), &in_doubt));
        let lacking = lacking.into_iter().map(|(extra, rows)| {
            let finished = count(table.rows().len(), "row");
            format!("The {extra} is missing from {rows} of {finished}.")
        });
        let missing = self.describe_missing(&missing, table.rows().len());
        let missing = missing.into_iter().chain(lacking).join(" ");
        Results {
            failed: table
                .rows()
                .iter()
                .filter(|row| row.metrics.is_err())
                .count(),
            failures: self.describe_failures(table.rows()),
            missing: (!missing.is_empty()).then_some(missing),
            warnings: self.warnings,
            in_doubt,
            table,
        }
    }

    fn describe_doubts(&self, rows: &[Row], in_doubt: &[usize]) -> Option<String> {
        let first = &rows[*in_doubt.first()?];
        Some(format!(
            "{} of {} may be wrong, since sharplaw 0.1.0 computed them by a shortcut whose error it did \
             not check. {DOUBTFUL_FILE} lists them; the first is trial {} of {}. Run the sweep with \
             --recheck to compute just those again",
            in_doubt.len(),
            count(rows.len(), "row"),
            first.trial,
            self.outline.describe(&first.key),
        ))
    }

    fn describe_failures(&self, rows: &[Row]) -> Vec<String> {
        let mut reasons = HashMap::new();
        for (place, row) in rows.iter().enumerate() {
            if let Err(reason) = &row.metrics {
                reasons.entry(reason).or_insert((0, place)).0 += 1;
            }
        }
        let mut reasons = Vec::from_iter(reasons);
        reasons.sort_by_key(|&(_, (times, first))| (Reverse(times), first));
        let sentence = |(reason, (times, first)): (_, (usize, usize))| {
            let (cell, trial) = (self.outline.describe(&rows[first].key), rows[first].trial);
            match times - 1 {
                0 => format!("{cell}, trial {trial}: {reason}"),
                more => format!(
                    "{cell}, trial {trial}, and {}: {reason}",
                    count(more, "more row")
                ),
            }
        };
        reasons.into_iter().map(sentence).collect()
    }

    fn describe_missing(&self, missing: &[(usize, u64)], present: usize) -> Option<String> {
        let &(cell, trial) = missing.first()?;
        let cells: BTreeSet<_> = missing.iter().map(|row| row.0).collect();
        let trials: BTreeSet<_> = missing.iter().map(|row| row.1).collect();
        let mut spans = ranges(trials);
        if spans.len() > 10 {
            spans.splice(10.., ["…".to_owned()]);
        }
        Some(format!(
            "{} of {} missing, from {} (trials: {}). The first is trial {trial} of {}.",
            missing.len(),
            count(missing.len() + present, "row"),
            count(cells.len(), "cell"),
            spans.join(", "),
            self.outline.describe(&self.outline.cells[cell].key),
        ))
    }
}

#[cfg(test)]
mod tests {
    use sharplaw_core::{Column, Columns};

    use super::*;
    use crate::outline::NamedCell;

    /// The row that stands after these (result, time) are entered, forwards and backwards alike.
    fn winner(entries: &[(Result<f64, &str>, u64)]) -> Result<f64, String> {
        let outline = Outline {
            trials: 1,
            columns: Columns {
                metrics: vec![Column::measured("sensitivity", "S")],
                ..Columns::default()
            },
            cells: vec![NamedCell {
                name: "cell".into(),
                key: Vec::new(),
                derived: Vec::new(),
            }],
        };
        let [forwards, backwards] = [false, true].map(|reversed| {
            let (mut ledger, mut entries) = (Ledger::new(&outline), entries.to_vec());
            if reversed {
                entries.reverse();
            }
            for (result, written) in entries {
                let record = Record {
                    cell: "cell".into(),
                    trial: 0,
                    metrics: result.map(|value| vec![value.into()]).map_err(String::from),
                    measured: [true].into(),
                    warnings: Vec::new(),
                    in_doubt: false,
                };
                ledger.enter(record, written);
            }
            ledger.gather().table.rows()[0].metrics.clone()
        });
        assert_eq!(forwards, backwards);
        forwards.map(|values| values[0].number().unwrap())
    }

    #[test]
    fn the_earliest_success_stands_or_else_the_latest_failure() {
        let mixed = [
            (Err("before"), 1),
            (Ok(1.0), 2),
            (Ok(2.0), 3),
            (Err("after"), 4),
        ];
        assert_eq!(winner(&mixed), Ok(1.0));
        assert_eq!(
            winner(&[(Err("old"), 1), (Err("new"), 2)]),
            Err("new".into())
        );
    }

    /// Whether the row is finished, and its result, after these (succeeded, has the extra, in doubt).
    fn standing(history: &[(bool, bool, bool)]) -> (bool, Results) {
        let outline = Outline {
            trials: 1,
            columns: Columns {
                keys: vec![Column::setting("model", "model", "model").text()],
                metrics: vec![Column::measured("lipschitz", "largest S")],
            },
            cells: vec![NamedCell {
                name: "cell".into(),
                key: vec!["rf".into()],
                derived: Vec::new(),
            }],
        };
        let mut ledger = Ledger::new(&outline);
        for (written, &(succeeded, has_extra, in_doubt)) in history.iter().enumerate().rev() {
            let values = succeeded.then(|| vec![has_extra.then_some(1.0).into()]);
            let record = Record {
                cell: "cell".into(),
                trial: 0,
                metrics: values.ok_or("overflow".into()),
                measured: [has_extra].into(),
                warnings: Vec::new(),
                in_doubt,
            };
            ledger.enter(record, written as u64);
        }
        (ledger.finished(0, 0).is_some(), ledger.gather())
    }

    #[test]
    fn a_failure_to_add_an_extra_or_to_recheck_is_not_hidden() {
        let (plain, whole) = ((true, false, false), (true, true, false));
        let (doubtful, failure) = ((true, true, true), (false, true, false));
        let cases: [(&[_], _); 7] = [
            (&[plain], (false, 0, true)),
            (&[plain, failure], (false, 1, false)),
            (&[plain, (false, false, false)], (false, 0, true)),
            (&[plain, failure, whole], (true, 0, false)),
            (&[failure, doubtful], (true, 0, false)),
            (&[doubtful, failure], (false, 1, false)),
            (&[doubtful, failure, whole], (true, 0, false)),
        ];
        for (history, expected) in cases {
            let (is_finished, results) = standing(history);
            let found = (is_finished, results.failed, results.missing.is_some());
            assert_eq!(found, expected, "{history:?}");
        }
    }
}

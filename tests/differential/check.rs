//! Runs one config in several ways, and compares the rows.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::panic::{self, AssertUnwindSafe};
use std::process::{Command, Output};
use std::{env, fs};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tempfile::TempDir;

use crate::case::{Axis, Case};
use crate::common::budget::needed_kib;
use crate::common::dense::{COLUMNS, Metrics};
use crate::common::stored::{self, StoredRow, StoredRows};
use crate::rule::{attack_violation, by_coordinates, noise, overflows, violation};
use crate::tally::Tally;
use crate::{generate, reference};

type Variant = fn(&mut Check, &StoredRows) -> Result<(), String>;

/// Every config is run in `auto` and in `f64`, and then in one of these ways.
const VARIANTS: [Variant; 3] = [Check::threads, Check::tight_budget, Check::alone];

pub fn check(seed: u64) -> Tally {
    let mut check = Check {
        seed,
        case: generate::case(seed),
        folder: tempfile::tempdir().unwrap(),
        references: BTreeMap::new(),
        tally: Tally::default(),
        violations: Vec::new(),
    };
    // A fault in the test itself must also name its seed, and must not end the other configs.
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| check.all()));
    if let Err(problem) = outcome.unwrap_or_else(|_| Err("the test panicked".into())) {
        check.violations.push(problem);
    }
    check.finish()
}

struct Check {
    seed: u64,
    case: Case,
    folder: TempDir,
    references: BTreeMap<String, Metrics>,
    tally: Tally,
    violations: Vec<String>,
}

impl Check {
    fn all(&mut self) -> Result<(), String> {
        if let Some(arrays) = &self.case.arrays {
            arrays.write(self.folder.path());
        }
        self.write("sweep.toml", &self.case.axes);
        let auto = self.run("auto", &["sweep.toml", "--threads", "1"])?;
        let precision = "solver.precision=f64";
        let exact = self.run("f64", &["sweep.toml", "--threads", "1", "--set", precision])?;
        // A trajectory can amplify rounding, so the precisions need not agree on one.
        if !self
            .case
            .axes
            .iter()
            .any(|axis| axis.key == "solver.epochs")
        {
            self.compare(("auto", &auto), ("f64", &exact));
        }
        self.tally.add("cells", auto.len());
        let warned = auto.values().filter(|row| row.lost_digits).count();
        self.tally.add("cells warned of lost digits", warned);
        let overflowed = auto.values().filter(|row| overflows(row)).count();
        self.tally.add("cells that overflowed", overflowed);
        let warned = exact.values().filter(|row| row.lost_digits).count();
        self.tally.add("cells warned of lost digits in f64", warned);
        VARIANTS[self.seed as usize % VARIANTS.len()](self, &auto)?;
        self.reversed(&auto)
    }

    /// This rewrites the files, so it comes last.
    fn reversed(&mut self, forward: &StoredRows) -> Result<(), String> {
        let count = self.case.reversible;
        let Some(arrays) = self.case.arrays.as_mut().filter(|_| count > 1) else {
            return Ok(());
        };
        arrays.x[..count].reverse();
        arrays.y[..count].reverse();
        arrays.write(self.folder.path());
        let mut reversed = self.run("reversed", &["sweep.toml", "--threads", "1"])?;
        // Noise is drawn for a sample's place.
        reversed.retain(|_, row| noise(row) == 0.0);
        self.compare(("samples reversed", &reversed), ("in order", forward));
        Ok(())
    }

    fn threads(&mut self, one: &StoredRows) -> Result<(), String> {
        let three = self.run("3-threads", &["sweep.toml", "--threads", "3"])?;
        let eight = self.run("8-threads", &["sweep.toml", "--threads", "8"])?;
        self.compare(("3 threads", &three), ("1 thread", one));
        self.compare(("8 threads", &eight), ("1 thread", one));
        let (threads, first) = [("3", &three), ("8", &eight)][self.seed as usize % 2];
        let again = self.run("again", &["sweep.toml", "--threads", threads])?;
        for ((cell, first), again) in first.iter().zip(again.values()) {
            let solvers = [first, again].map(|row| row.text("solver"));
            if solvers[0] != solvers[1] {
                let problem = format!("{}: {solvers:?} in two runs on {threads} threads", cell.0);
                self.violations.push(problem);
            }
        }
        Ok(())
    }

    /// The budget is what a refusal says is needed.
    fn tight_budget(&mut self, loose: &StoredRows) -> Result<(), String> {
        let mut budget = "1MiB".to_owned();
        for _ in 0..4 {
            let args = ["sweep.toml", "--threads", "2", "--memory", &budget];
            let output = self.start("tight", &args);
            match needed_kib(&String::from_utf8_lossy(&output.stderr)) {
                Some(needed) if output.status.code() == Some(2) => {
                    budget = format!("{}KiB", needed + 128);
                }
                _ => {
                    let tight = self.rows("tight", &output)?;
                    self.compare(
                        (&format!("--memory {budget}"), &tight),
                        ("no budget", loose),
                    );
                    return Ok(());
                }
            }
        }
        Err(format!(
            "the budget that was asked for is refused again, at {budget}"
        ))
    }

    fn alone(&mut self, sweep: &StoredRows) -> Result<(), String> {
        let mut rng = ChaCha8Rng::seed_from_u64(!self.seed);
        let mut axes = self.case.axes.clone();
        for Axis { values, .. } in &mut axes {
            *values = vec![values.swap_remove(rng.random_range(0..values.len()))];
        }
        self.write("alone.toml", &axes);
        let alone = self.run("alone", &["alone.toml", "--threads", "1"])?;
        self.compare(("alone", &alone), ("in the sweep", sweep));
        Ok(())
    }

    fn write(&self, name: &str, axes: &[Axis]) {
        fs::write(self.folder.path().join(name), self.case.toml(axes)).unwrap();
    }

    fn start(&self, out: &str, args: &[&str]) -> Output {
        let built = || OsString::from(env!("CARGO_BIN_EXE_sharplaw"));
        let mut command = Command::new(env::var_os("SHARPLAW_BINARY").unwrap_or_else(built));
        command
            .arg("run")
            .args(args)
            .args(["--out", out, "--quiet", "--offline"]);
        command
            .current_dir(&self.folder)
            .env_remove("SHARPLAW_PLUGINS");
        command.output().expect("the binary starts")
    }

    fn run(&mut self, out: &str, args: &[&str]) -> Result<StoredRows, String> {
        let output = self.start(out, args);
        self.rows(out, &output)
    }

    /// The rows of a run, which are counted and held against the reference.
    fn rows(&mut self, out: &str, output: &Output) -> Result<StoredRows, String> {
        if !matches!(output.status.code(), Some(0 | 1)) {
            let stderr = String::from_utf8_lossy(&output.stderr);
            return Err(format!("{out}: {}\n{stderr}", output.status));
        }
        let rows = by_coordinates(stored::read(&self.folder.path().join(out)));
        if rows.is_empty() {
            return Err(format!("{out}: no rows"));
        }
        for ((cell, _), row) in &rows {
            if let Some(failure) = &row.failure {
                if out == "tight" && failure.contains("raise --memory") {
                    self.tally.add("rows that asked for more memory", 1);
                    continue;
                }
                if self.case.may_overflow && overflows(row) {
                    continue;
                }
                self.violations
                    .push(format!("{cell} failed in {out}: {failure}"));
                continue;
            }
            self.tally.add_row(row, &self.case);
            let shares_factor = self.case.has_label_sets();
            self.tally
                .add("rows from sweeps over labels", shares_factor.into());
            if let Some(reference) = self.reference(cell, row) {
                self.tally.add("comparisons with the reference", 1);
                self.note(
                    cell,
                    violation(&self.case, (out, row), ("the reference", reference)),
                );
            }
        }
        Ok(rows)
    }

    fn reference(&mut self, cell: &str, row: &StoredRow) -> Option<Metrics> {
        // The noise is drawn by sharplaw, so the reference does not know those labels.
        if row.lost_digits || !self.case.has_reference || noise(row) > 0.0 {
            return None;
        }
        if let Some(known) = self.references.get(cell) {
            return Some(*known);
        }
        let metrics = reference::metrics(&self.case, row)?;
        self.references.insert(cell.to_owned(), metrics);
        Some(metrics)
    }

    fn compare(&mut self, (name, rows): (&str, &StoredRows), (other, twins): (&str, &StoredRows)) {
        for (key, row) in rows {
            let Some(twin) = twins.get(key) else {
                self.violations
                    .push(format!("{} is missing from {other}", key.0));
                continue;
            };
            if [row, twin]
                .iter()
                .all(|row| !row.lost_digits && row.failure.is_none())
            {
                self.tally.add("comparisons between runs", 1);
                let expected = COLUMNS.map(|column| twin.number(column));
                self.note(
                    &key.0,
                    violation(&self.case, (name, row), (other, expected)),
                );
                if row.columns.contains_key("attack_shift") {
                    self.tally.add("comparisons of attacks", 1);
                    self.note(
                        &key.0,
                        attack_violation(&self.case, (name, row), (other, twin)),
                    );
                }
            } else if overflows(row) != overflows(twin) {
                let failures = [row, twin].map(|row| &row.failure);
                let problem = format!("{}: {failures:?} in {name} and {other}", key.0);
                self.violations.push(problem);
            }
        }
    }

    fn note(&mut self, cell: &str, violation: Option<String>) {
        self.violations
            .extend(violation.map(|text| format!("{cell}: {text}")));
    }

    /// Prints what failed, and keeps its folder.
    fn finish(mut self) -> Tally {
        self.tally.add("configs", 1);
        self.tally
            .add("cells with a reference", self.references.len());
        self.tally.add("violations", self.violations.len());
        if !self.violations.is_empty() {
            self.tally.failing_seeds.push(self.seed);
            let shown = &self.violations[..self.violations.len().min(6)];
            println!(
                "\nSeed {seed}: `scripts/differential 1 {seed}` repeats it. Its files are in {}\n{}  {}",
                self.folder.keep().display(),
                self.case.toml(&self.case.axes),
                shown.join("\n  "),
                seed = self.seed,
            );
        }
        self.tally
    }
}

//! Several run folders as one table.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use sharplaw_report::Report;

use crate::error::Error;
use crate::folder::{Folder, Gathered, mark_joined};
use crate::results::Results;

const UNDESCRIBED: &str = "sharplaw 0.1.0 did not record columns such as `noise` and `teacher`, so \
    they are empty here; `sharplaw run` on the folder's run.toml adds them, and keeps its rows";

/// The results of several folders, with a `run` column.
pub struct Joined {
    /// The table, and what its page will show.
    pub gathered: Gathered,
    folders: Vec<PathBuf>,
}

impl Joined {
    /// Reads the folders, and refuses those that cannot share a table. This writes nothing.
    pub fn read(paths: &[PathBuf]) -> Result<Self, Error> {
        let folders: Vec<Folder> = paths.iter().map(|path| Folder::open(path)).try_collect()?;
        let absolute = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
        let absolute: Vec<PathBuf> = paths.iter().map(absolute).collect();
        if let Some(twice) = absolute.iter().duplicates().next() {
            return Err(Error::Invalid(format!(
                "{} is named twice; name each folder once",
                twice.display()
            )));
        }
        let runs: Vec<Gathered> = folders.iter().map(Folder::gather).try_collect()?;
        check_activations(&folders, &runs)?;

        let names = run_names(paths, &absolute);
        let mut page = Report {
            title: names.join(", "),
            ..Report::default()
        };
        if let Ok(plots) = runs.iter().map(|run| &run.page.plots).all_equal_value() {
            page.plots = plots.clone();
        }
        let mut results = Results {
            table: Default::default(),
            warnings: Vec::new(),
            failed: 0,
            failures: Vec::new(),
            missing: None,
            in_doubt: Vec::new(),
        };
        let mut tables = Vec::new();
        let mut missing = Vec::new();
        let mut rows = 0;
        for (
            name,
            Gathered {
                results: own,
                page: own_page,
            },
        ) in names.into_iter().zip(runs)
        {
            let named = |text: String| format!("{name}: {text}");
            results.warnings.extend(own.warnings.into_iter().map(named));
            if own.table.columns().key("test_points").is_none() {
                results.warnings.push(named(UNDESCRIBED.into()));
            }
            results.failures.extend(own.failures.into_iter().map(named));
            results.failed += own.failed;
            results
                .in_doubt
                .extend(own.in_doubt.iter().map(|row| rows + row));
            missing.extend(own.missing.map(named));
            page.warnings
                .extend(own_page.warnings.into_iter().map(named));
            page.provenance.extend(
                own_page
                    .provenance
                    .into_iter()
                    .map(|(fact, text)| (named(fact), text)),
            );
            page.config += &format!("# {name}\n{}\n", own_page.config);
            page.profiles.extend(own_page.profiles);
            rows += own.table.rows().len();
            tables.push((name, own.table));
        }
        page.profiles = page
            .profiles
            .into_iter()
            .unique_by(|profile| profile.label.clone())
            .collect();
        results.missing = (!missing.is_empty()).then(|| missing.join("\n"));
        results.table = sharplaw_report::join(tables);
        Ok(Self {
            gathered: Gathered { results, page },
            folders: absolute,
        })
    }

    /// Writes the tables, figures and page into a folder that is new, empty, or an earlier join.
    pub fn write(&self, out: &Path) -> Result<Vec<String>, Error> {
        mark_joined(out, &self.folders)?;
        self.gathered.write(out)
    }
}

/// Each folder's own name, or its path as given if that does not tell them apart.
fn run_names(given: &[PathBuf], absolute: &[PathBuf]) -> Vec<String> {
    let own_name = |path: &PathBuf| {
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let names: Vec<String> = absolute.iter().map(own_name).collect();
    match names.iter().all_unique() {
        true => names,
        false => given
            .iter()
            .map(|path| path.display().to_string())
            .collect(),
    }
}

/// One label must mean one function, or a legend would lie.
fn check_activations(folders: &[Folder], runs: &[Gathered]) -> Result<(), Error> {
    let mut known = HashMap::new();
    for (folder, run) in folders.iter().zip(runs) {
        let table = &run.results.table;
        let column = table.columns().key("activation");
        let labels = table
            .rows()
            .iter()
            .filter_map(|row| row.key[column?].text());
        for label in labels.unique() {
            let fingerprint = folder.provenance.activation(label);
            let (first, first_fingerprint) = *known.entry(label).or_insert((folder, fingerprint));
            if first_fingerprint != fingerprint {
                return Err(Error::Invalid(format!(
                    "{} and {} cannot be joined: each has an activation called {label}, and the two \
                     are different functions; run one of them again under another name",
                    first.path().display(),
                    folder.path().display(),
                )));
            }
        }
    }
    Ok(())
}

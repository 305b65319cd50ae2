//! The folder of a search.
//!
//! `identity.toml` says whose folder it is, and `evaluations/` holds a file for each activation that has
//! been scored, named after its fingerprint. Everything else is derived from those.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sharplaw_activation::Resolved;
use sharplaw_report::File;
use sharplaw_runner::{Run, atomic};

use crate::candidate::Evaluation;
use crate::error::Error;
use crate::spec::Search;

const MARKER: &str = "identity.toml";
const EVALUATIONS: &str = "evaluations";
const FORMAT: i64 = 1;

const HEADING: &str = "# Written by sharplaw: what the scores in evaluations/ depend on.\n";

/// The keys of a config that change no score, or that a hash stands for.
const FREE_KEYS: [&str; 14] = [
    "title",
    "trials",
    "plugins",
    "plot",
    "search.evaluations",
    "measure.save",
    "model.weights",
    "data.path",
    "data.train",
    "data.test",
    "data.train_x",
    "data.train_y",
    "data.test_x",
    "data.test_y",
];

/// What a search writes only if it has a winner.
const OF_WINNER: [&str; 4] = [
    "winner.toml",
    "experiment.toml",
    "comparison.csv",
    "report.html",
];

#[derive(Deserialize, Serialize)]
struct Marker {
    format: i64,
    /// Of the data, and of the weights if they are given.
    hash: String,
    settings: BTreeMap<String, String>,
}

impl Marker {
    fn of(search: &Search, run: &Run<'_>, predicts: bool) -> Self {
        let mut settings = BTreeMap::new();
        for (key, value) in &search.experiment.config {
            flatten(key, value, &mut settings);
        }
        flatten("search", &search.config.clone().into(), &mut settings);
        // The memory can decide this, and predicted scores are not to be mixed with others.
        settings.insert("the use of the prediction".into(), predicts.to_string());
        Self {
            format: FORMAT,
            hash: run.data_fingerprint(),
            settings,
        }
    }

    /// How it differs from the one that a folder holds.
    fn differences(&self, stored: &Self) -> Vec<String> {
        let keys = self.settings.keys().chain(stored.settings.keys()).unique();
        let changed = keys.filter_map(|key| {
            let [now, was] =
                [self, stored].map(|own| own.settings.get(key).map_or("not set", |x| x));
            (now != was).then(|| format!("{key} was {was}, and is now {now}"))
        });
        let mut differences: Vec<String> = changed.collect();
        if differences.is_empty() && self.hash != stored.hash {
            differences.push("the numbers in the data or the weights have changed".into());
        }
        differences
    }
}

fn flatten(path: &str, value: &toml::Value, settings: &mut BTreeMap<String, String>) {
    match value {
        _ if FREE_KEYS.contains(&path) => {}
        toml::Value::Table(table) => {
            for (key, value) in table {
                flatten(&format!("{path}.{key}"), value, settings);
            }
        }
        _ => _ = settings.insert(path.to_owned(), value.to_string()),
    }
}

pub(crate) struct Folder {
    path: PathBuf,
    marker: Marker,
}

impl Folder {
    /// The folder as this search would have it, or why it may not. Writes nothing.
    pub fn inspect(
        path: &Path,
        search: &Search,
        run: &Run<'_>,
        predicts: bool,
    ) -> Result<Self, Error> {
        let folder = Self {
            path: path.to_owned(),
            marker: Marker::of(search, run, predicts),
        };
        folder.check()?;
        Ok(folder)
    }

    fn check(&self) -> Result<(), Error> {
        let Some(found) = sharplaw_runner::other_entry(&self.path)? else {
            return Ok(());
        };
        let text = fs::read_to_string(self.path.join(MARKER)).unwrap_or_default();
        let table: toml::Table = text.parse().unwrap_or_default();
        let folder = self.path.display();
        if let Some(format @ 2..) = table.get("format").and_then(toml::Value::as_integer) {
            return Err(Error::Invalid(format!(
                "{folder} has format {format}, and this sharplaw reads up to format {FORMAT}\n\
                 Install a newer sharplaw to open it."
            )));
        }
        let Ok(stored) = table.try_into() else {
            return Err(Error::Invalid(format!(
                "{folder} is not empty and is not the folder of a search (it holds {found}), so \
                 nothing was written\nChoose a new or empty folder with --out."
            )));
        };
        let differences = self.marker.differences(&stored);
        match differences.is_empty() {
            true => Ok(()),
            false => Err(Error::Run(sharplaw_runner::Error::Different {
                folder: self.path.clone(),
                differences,
            })),
        }
    }

    /// Makes it this search's, unless another process has come first with a different one.
    pub fn claim(&self) -> Result<(), Error> {
        let text = toml::to_string(&self.marker).expect("plain data always serialises");
        let path = self.path.join(MARKER);
        match atomic::create(&path, (HEADING.to_owned() + &text).as_bytes())? {
            true => Ok(()),
            false => self.check(),
        }
    }

    fn file_of(&self, activation: &Resolved) -> PathBuf {
        let name = format!("{:.32}.toml", activation.fingerprint);
        self.path.join(EVALUATIONS).join(name)
    }

    /// A damaged file counts as absent, and so is made again.
    pub fn recall(&self, activation: &Resolved) -> Option<Evaluation> {
        toml::from_str(&fs::read_to_string(self.file_of(activation)).ok()?).ok()
    }

    pub fn store(&self, activation: &Resolved, evaluation: &Evaluation) -> Result<(), Error> {
        let text = toml::to_string(evaluation).expect("plain data always serialises");
        let write = |file: &mut fs::File| std::io::Write::write_all(file, text.as_bytes());
        Ok(atomic::write_durably(&self.file_of(activation), write)?)
    }

    /// Writes the outputs, and removes any earlier winner's that they do not replace.
    pub fn write(&self, files: &[File]) -> Result<(), Error> {
        for file in files {
            atomic::write(&self.path.join(&file.name), &file.bytes)?;
        }
        for name in OF_WINNER {
            if files.iter().all(|file| file.name != name) {
                // Most often there is none.
                let _ = fs::remove_file(self.path.join(name));
            }
        }
        Ok(())
    }
}

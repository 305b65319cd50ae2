//! `run.toml`: what was run, and what a later run must share with it to join its results.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use sharplaw_sweep::{Method, Precision, Settings};

use crate::error::Error;
use crate::experiment::Experiment;
use crate::format::{FORMAT, VERSION};
use crate::hash::sha256;
use crate::outline::DataIdentity;

/// The keys of the identity that describe the data that the folder was first run on.
const OF_DATA: [&str; 3] = ["data.source", "data.test_points", "measure.scale"];

/// The extras that it was first run with. Later runs may have others.
const EXTRA: &str = "measure.extra";

const HEADING: &str = "# Written by sharplaw. `sharplaw run` takes this file as a config.\n";

const MISREAD: &str = "if they have not, then sharplaw 0.1.0 read them otherwise, and its rows are of \
                       other data than the note above describes";

const RESTORE: &str = "Restore it from a copy, or run into a new folder with --out.";

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct Provenance {
    format: i64,
    version: String,
    /// The other versions that have worked in the folder.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    earlier_versions: BTreeSet<String>,
    config: toml::Table,
    hashes: Hashes,
    /// The settings of the folder's first run, by their keys in a config. They never change.
    identity: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
struct Hashes {
    /// Of the data of the folder's first run.
    data: String,
    /// The tags of all other data that the folder has ever run.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    more_data: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    weights: Option<String>,
    /// By label, of every activation that the folder has ever run.
    activations: BTreeMap<String, String>,
}

impl Provenance {
    /// That of an experiment on these data, and with weights of this fingerprint.
    pub fn new(experiment: &Experiment, data: &[DataIdentity], weights: Option<String>) -> Self {
        let mut more_data: BTreeSet<String> = data.iter().map(DataIdentity::tag).collect();
        more_data.remove(&data[0].tag());
        let activations = experiment.activations.iter();
        let activations = activations.map(|one| (one.label.clone(), one.fingerprint.clone()));
        Self {
            format: FORMAT,
            version: VERSION.to_owned(),
            earlier_versions: BTreeSet::new(),
            config: experiment.config.clone(),
            hashes: Hashes {
                data: data[0].fingerprint.clone(),
                more_data,
                weights,
                activations: activations.collect(),
            },
            identity: identity(&experiment.settings, &data[0]),
        }
    }

    /// Reads a `run.toml`. `None` means that it is some other program's file, or a user's config.
    pub(super) fn parse(text: &str, path: &Path) -> Result<Option<Self>, Error> {
        let damaged = |cause: toml::de::Error| Error::reading(path, cause, RESTORE);
        let table: toml::Table = text.parse().map_err(damaged)?;
        match table.get("format").and_then(toml::Value::as_integer) {
            Some(1..=FORMAT) => table.try_into().map(Some).map_err(damaged),
            Some(format) if format > FORMAT => Err(Error::Newer {
                file: path.to_owned(),
                format,
            }),
            _ => Ok(None),
        }
    }

    pub(super) fn to_text(&self) -> String {
        HEADING.to_owned() + &toml::to_string(self).expect("plain data always serialises")
    }

    /// Marks every part, so that not even copying files by hand can mix two experiments.
    pub(crate) fn experiment(&self) -> String {
        let settings = self.identity.iter();
        let mut text: String = settings
            .map(|(key, value)| format!("{key}={value}\n"))
            .collect();
        text += &self.hashes.data;
        text += self.hashes.weights.as_deref().unwrap_or_default();
        sha256(text, 32)
    }

    /// The tag of the data of the folder's first run.
    pub(super) fn first_data(&self) -> String {
        let [source, test_points, scale] =
            OF_DATA.map(|key| self.identity.get(key).cloned().unwrap_or_default());
        let fingerprint = self.hashes.data.clone();
        DataIdentity {
            source,
            fingerprint,
            test_points,
            scale,
        }
        .tag()
    }

    fn all_data(&self) -> BTreeSet<String> {
        self.hashes
            .more_data
            .iter()
            .cloned()
            .chain([self.first_data()])
            .collect()
    }

    pub(super) fn is_auto(&self) -> bool {
        self.identity
            .get("solver.precision")
            .is_some_and(|precision| precision == "auto")
    }

    /// The fingerprint of the weights, if they are given.
    pub(crate) fn weights(&self) -> Option<&str> {
        self.hashes.weights.as_deref()
    }

    /// The fingerprint of the activation of this label.
    pub(crate) fn activation(&self, label: &str) -> Option<&String> {
        self.hashes.activations.get(label)
    }

    fn settings(&self, wanted: impl Fn(&str) -> bool) -> BTreeMap<String, String> {
        let mut settings = self.identity.clone();
        settings.retain(|key, _| wanted(key));
        settings
    }

    /// Why results made under `stored` and under `self` must not be mixed; empty if they may.
    ///
    /// Data may be added to a folder. A run that has none of its data is another experiment.
    pub(crate) fn differences(&self, stored: &Self) -> Vec<String> {
        let shares_data = !self.all_data().is_disjoint(&stored.all_data());
        let compared = |key: &str| key != EXTRA && !(shares_data && OF_DATA.contains(&key));
        let mut found = changes("", &stored.settings(compared), &self.settings(compared));
        let same_source = stored.identity.get("data.source") == self.identity.get("data.source");
        if !shares_data && same_source && stored.hashes.data != self.hashes.data {
            let keys = changes("data.", &stored.data_keys(), &self.data_keys());
            // The seed chooses the held-out rows, and so explains a change by itself.
            if keys.is_empty() && found.is_empty() {
                found.push("the contents of the data files have changed".into());
                let is_from_0_1 = stored.format == 1 || stored.earlier_versions.contains("0.1.0");
                if is_from_0_1 && self.identity["data.source"] == "files" {
                    found.push(MISREAD.into());
                }
            }
            found.extend(keys);
        }
        if stored.hashes.weights != self.hashes.weights {
            found.push("model.weights are not the same".into());
        }
        for (label, hash) in &self.hashes.activations {
            if stored
                .hashes
                .activations
                .get(label)
                .is_some_and(|old| old != hash)
            {
                found.push(format!(
                    "the activation {label} has changed: its plugin is not the same"
                ));
            }
        }
        found
    }

    /// The keys of `[data]` that are not sizes. They explain a changed hash, and decide nothing.
    fn data_keys(&self) -> BTreeMap<String, String> {
        let data = self.config.get("data");
        let first = data.and_then(|data| data.get(0)).or(data);
        let table = first.and_then(toml::Value::as_table);
        let entries = table.into_iter().flatten();
        let entries = entries.filter(|(key, _)| !["d", "n", "test_points"].contains(&key.as_str()));
        entries
            .map(|(key, value)| (key.clone(), value.to_string()))
            .collect()
    }

    /// This provenance, in the folder of the one that it replaces and whose past it keeps.
    pub(super) fn succeeding(&self, stored: Self) -> Self {
        let mut next = self.clone();
        next.hashes.more_data = &self.all_data() | &stored.hashes.more_data;
        next.hashes.more_data.remove(&stored.first_data());
        next.hashes.data = stored.hashes.data;
        next.identity = stored.identity;
        next.hashes.activations.extend(stored.hashes.activations);
        next.earlier_versions = stored.earlier_versions;
        next.earlier_versions.insert(stored.version);
        next.earlier_versions.remove(VERSION);
        next
    }

    /// Named facts for the page.
    pub(super) fn facts(&self) -> Vec<(String, String)> {
        let versions = self.earlier_versions.iter().chain([&self.version]);
        let versions: Vec<&str> = versions.map(String::as_str).collect();
        let mut facts = vec![("sharplaw".to_owned(), versions.join(", "))];
        // The table and the config say which data and extras there are.
        let has_one_data = self.hashes.more_data.is_empty();
        facts
            .extend(self.settings(|key| key != EXTRA && (has_one_data || !OF_DATA.contains(&key))));
        let data = if has_one_data {
            "hash of the data"
        } else {
            "hash of the first data"
        };
        facts.push((data.into(), self.hashes.data.clone()));
        facts.extend(
            self.hashes
                .weights
                .clone()
                .map(|hash| ("hash of the weights".into(), hash)),
        );
        let activations = self.hashes.activations.iter();
        facts.extend(activations.map(|(label, hash)| (format!("hash of {label}"), hash.clone())));
        facts
    }

    pub(super) fn config_text(&self) -> String {
        self.config.to_string()
    }
}

/// The settings that decide a finished cell's row. A new setting may join only where it differs
/// from its default, or older folders could not be resumed.
fn identity(settings: &Settings, data: &DataIdentity) -> BTreeMap<String, String> {
    let Settings {
        seed,
        independent,
        precision,
        method,
        descent,
        // It is part of the data's identity.
        scale: _,
        metrics: _,
        // These change no number; a row whose arrays are absent is simply computed again.
        save: _,
        keep_models: _,
        // No run folder holds such rows.
        predict_only: _,
        validating: _,
    } = *settings;
    let precision = match precision {
        Precision::Auto => "auto",
        Precision::F64 => "f64",
    };
    let method = match method {
        Method::Direct => "direct",
        Method::Gd => "gd",
    };
    let entries = [
        ("seed", seed.to_string()),
        (
            "draws",
            if independent { "independent" } else { "nested" }.into(),
        ),
        ("data.source", data.source.clone()),
        ("data.test_points", data.test_points.clone()),
        ("solver.precision", precision.into()),
        ("solver.method", method.into()),
        // `max_steps` is left out: it decides only whether a cell fails, and failures are retried.
        ("solver.tolerance", format!("{:e}", descent.tolerance)),
        ("measure.scale", data.scale.clone()),
        (EXTRA, format!("[{}]", settings.extras().join(", "))),
    ];
    entries.map(|(key, value)| (key.to_owned(), value)).into()
}

fn changes(
    prefix: &str,
    old: &BTreeMap<String, String>,
    new: &BTreeMap<String, String>,
) -> Vec<String> {
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let changed = keys
        .into_iter()
        .filter(|key| old.get(*key) != new.get(*key));
    let sentence = |key: &String| {
        let [old, new] = [old, new].map(|side| side.get(key).map_or("not set", String::as_str));
        format!("{prefix}{key} was {old}, and is now {new}")
    };
    changed.map(sentence).collect()
}

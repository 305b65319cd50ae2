//! `run.toml`: what was run, and what a later run must share with it to join its results.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use sharplaw_config::Experiment;
use sharplaw_sweep::{Method, Precision, Settings};

use super::FORMAT;
use crate::Error;
use crate::hash::sha256;

const VERSION: &str = env!("CARGO_PKG_VERSION");

const HEADING: &str = "# Written by sharplaw. `sharplaw run` takes this file as a config.\n";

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
    /// The settings that every cell's value depends on, by their keys in a config.
    identity: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
struct Hashes {
    data: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    weights: Option<String>,
    /// By label, of every activation that the folder has ever run.
    activations: BTreeMap<String, String>,
}

impl Provenance {
    /// That of an experiment whose data and weights have these fingerprints.
    pub fn new(
        experiment: &Experiment,
        settings: &Settings,
        data: String,
        weights: Option<String>,
    ) -> Self {
        let activations = experiment.activations.iter();
        let activations = activations.map(|one| (one.label.clone(), one.fingerprint.clone()));
        Self {
            format: FORMAT,
            version: VERSION.to_owned(),
            earlier_versions: BTreeSet::new(),
            config: experiment.to_toml(),
            hashes: Hashes {
                data,
                weights,
                activations: activations.collect(),
            },
            identity: identity(settings, experiment.data.origin.name()),
        }
    }

    /// Reads a `run.toml`. `None` means that it is some other program's file, or a user's config.
    pub(super) fn parse(text: &str, path: &Path) -> Result<Option<Self>, Error> {
        let damaged = |cause: toml::de::Error| Error::reading(path, cause, RESTORE);
        let table: toml::Table = text.parse().map_err(damaged)?;
        match table.get("format").and_then(toml::Value::as_integer) {
            Some(FORMAT) => table.try_into().map(Some).map_err(damaged),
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
    pub(super) fn experiment(&self) -> String {
        let settings = self.identity.iter();
        let mut text: String = settings
            .map(|(key, value)| format!("{key}={value}\n"))
            .collect();
        text += &self.hashes.data;
        text += self.hashes.weights.as_deref().unwrap_or_default();
        sha256(text, 32)
    }

    /// Why results made under `stored` and under `self` must not be mixed; empty if they may.
    pub(crate) fn differences(&self, stored: &Self) -> Vec<String> {
        let mut found = changes("", &stored.identity, &self.identity);
        let same_source = stored.identity.get("data.source") == self.identity.get("data.source");
        if same_source && stored.hashes.data != self.hashes.data {
            let keys = changes("data.", &stored.data_keys(), &self.data_keys());
            // The seed chooses the held-out rows, and so explains a change by itself.
            if keys.is_empty() && found.is_empty() {
                found.push("the contents of the data files have changed".into());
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
        let table = self.config.get("data").and_then(toml::Value::as_table);
        let entries = table.into_iter().flatten();
        let entries = entries.filter(|(key, _)| !["d", "n", "test_points"].contains(&key.as_str()));
        entries
            .map(|(key, value)| (key.clone(), value.to_string()))
            .collect()
    }

    /// This provenance, remembering the activations and versions of the one that it replaces.
    pub(super) fn succeeding(&self, stored: Self) -> Self {
        let mut next = self.clone();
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
        facts.extend(self.identity.clone());
        facts.push(("hash of the data".into(), self.hashes.data.clone()));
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
fn identity(settings: &Settings, source: &str) -> BTreeMap<String, String> {
    let Settings {
        seed,
        independent,
        test_points,
        precision,
        method,
        descent,
        scale,
        spectrum,
        interaction,
        attack,
        // Saving changes no number; a row whose arrays are absent is simply computed again.
        save: _,
    } = *settings;
    let extras = [
        ("spectrum", spectrum),
        ("interaction", interaction),
        ("attack", attack),
    ];
    let extras: Vec<_> = extras
        .iter()
        .filter(|extra| extra.1)
        .map(|extra| extra.0)
        .collect();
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
        ("data.source", source.into()),
        ("data.test_points", test_points.to_string()),
        ("solver.precision", precision.into()),
        ("solver.method", method.into()),
        // `max_steps` is left out: it decides only whether a cell fails, and failures are retried.
        ("solver.tolerance", format!("{:e}", descent.tolerance)),
        ("measure.scale", scale.name().into()),
        ("measure.extra", format!("[{}]", extras.join(", "))),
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

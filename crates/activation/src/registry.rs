//! The activations that can be named, and where they are found.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use sharplaw_formula::{Definitions, Formula, canonical_name, is_function, is_reserved};
use toml::de::DeTable;

use crate::diagnostic::nearest;
use crate::manifest::is_word;
use crate::{Entry, Error, Manifest, Origin, Params, Resolved};

/// The environment variable that lists manifests and folders of them, separated as in `PATH`.
const PLUGINS_VARIABLE: &str = "SHARPLAW_PLUGINS";

const MAX_MANIFEST_BYTES: u64 = 1 << 20;

/// The standard manifests, and the user's own, which shadow them.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    standard: BTreeMap<String, Entry>,
    own: BTreeMap<String, Entry>,
    /// The standard ones as functions. The user's are not, so a formula means the same everywhere.
    definitions: Definitions,
}

impl Registry {
    /// A registry of the standard manifests, given by their texts.
    pub fn new<'a>(standard: impl IntoIterator<Item = &'a str>) -> Result<Self, Error> {
        let mut registry = Self::default();
        for text in standard {
            let entry = Entry::parse(text, Origin::Standard, &Definitions::default())?;
            entry.define(&mut registry.definitions);
            insert(&mut registry.standard, entry)?;
        }
        Ok(registry)
    }

    /// Adds a manifest, or the manifests directly inside a folder. Those are its `.toml` files,
    /// apart from hidden ones, `Cargo.toml` and experiments.
    pub fn add_path(&mut self, path: &Path) -> Result<(), Error> {
        if !path.is_dir() {
            return self.add_file(path, &read(path)?);
        }
        let listing = path
            .read_dir()
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut files: Vec<PathBuf> = listing.map_err(|error| unreadable(path, error))?;
        files.sort();
        for file in files.iter().filter(|file| has_manifest_name(file)) {
            let text = read(file)?;
            if !is_experiment(&text) {
                self.add_file(file, &text)?;
            }
        }
        Ok(())
    }

    /// Adds what `SHARPLAW_PLUGINS` lists.
    pub fn add_environment(&mut self) -> Result<(), Error> {
        let list = std::env::var_os(PLUGINS_VARIABLE).unwrap_or_default();
        let mut paths = std::env::split_paths(&list).filter(|path| !path.as_os_str().is_empty());
        paths
            .try_for_each(|path| self.add_path(&path))
            .map_err(|error| match error {
                Error::Unreadable { path, reason } => {
                    unreadable(&path, format!("{reason}; check {PLUGINS_VARIABLE}"))
                }
                other => other,
            })
    }

    /// Adds a manifest that was written out inside the config `file`.
    pub fn add_inline(&mut self, manifest: Manifest, file: &Path) -> Result<(), Error> {
        insert(
            &mut self.own,
            Entry::new(
                manifest,
                Origin::Inline(file.into()),
                None,
                &self.definitions,
            )?,
        )
    }

    fn add_file(&mut self, path: &Path, text: &str) -> Result<(), Error> {
        insert(
            &mut self.own,
            Entry::parse(text, Origin::File(path.into()), &self.definitions)?,
        )
    }

    /// What the user should be told: which standard activations are shadowed.
    pub fn notes(&self) -> Vec<String> {
        let shadows = |entry: &&Entry| {
            let standard = self.standard.get(&entry.manifest.name);
            standard.is_some_and(|standard| !is_copy(standard, entry))
        };
        let note = |Entry {
                        manifest, origin, ..
                    }: &Entry| {
            format!(
                "`{}` from {origin} shadows the standard activation",
                manifest.name
            )
        };
        self.own.values().filter(shadows).map(note).collect()
    }

    /// The activation that `name` stands for.
    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.own.get(name).or_else(|| self.standard.get(name))
    }

    /// Every activation that can be named: the standard ones, then the user's, each by name.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        let standard = self.standard.values();
        let visible = standard.filter(|entry| !self.own.contains_key(&entry.manifest.name));
        visible.chain(self.own.values())
    }

    /// The activation named `text` with the given parameters, or else the formula `text` in `x`.
    pub fn resolve(&self, text: &str, params: &Params) -> Result<Resolved, Error> {
        let by_synonym = || self.get(canonical_name(text.trim())?);
        if let Some(entry) = self.get(text.trim()).or_else(by_synonym) {
            return Resolved::of_entry(entry, params);
        }
        let formula = self.formula(text).map_err(|error| {
            let (span, message) = match self.misnamed(text.trim()) {
                Some(message) => (0..text.len(), message),
                None => (error.span, error.message),
            };
            Error::Text {
                text: text.into(),
                span,
                message,
            }
        })?;
        // `leaky_relu(0.2)` reads as a constant, but whoever writes it means the slope.
        if !formula.uses(0) && Formula::parse(text, &["x"]).is_err() {
            return Err(Error::Text {
                text: text.into(),
                span: 0..text.len(),
                message: "this has no `x`, so it is a constant: an activation's parameters follow \
                          `x`, as in `leaky_relu(x, 0.2)`"
                    .into(),
            });
        }
        Resolved::of_formula(text, formula, params)
    }

    /// A formula in `x`, which may call the standard activations.
    pub fn formula(&self, text: &str) -> Result<Formula, sharplaw_formula::Error> {
        Formula::parse_with(text, &["x"], &self.definitions)
    }

    /// That of the manifest at `text`, if it ends in `.toml`, and else as [`Registry::resolve`].
    pub fn resolve_any(&self, text: &str, params: &Params) -> Result<Resolved, Error> {
        let path = Path::new(text);
        match path.extension() {
            Some(end) if end.eq_ignore_ascii_case("toml") => self.resolve_file(path, params),
            _ => self.resolve(text, params),
        }
    }

    /// The activation of one manifest, whatever else has its name.
    pub fn resolve_file(&self, path: &Path, params: &Params) -> Result<Resolved, Error> {
        Resolved::of_entry(
            &Entry::parse(&read(path)?, Origin::File(path.into()), &self.definitions)?,
            params,
        )
    }

    /// What is wrong with a text that is no formula, if it was meant as a name.
    fn misnamed(&self, text: &str) -> Option<String> {
        if let Some((name, rest)) = text.split_once('(')
            && self.get(name).is_some()
            && (rest.contains('=') && !rest.contains('x') || rest == "x)")
        {
            return Some(format!(
                "write the name `{name}` alone; a config sets parameters as \
                 {{ name = \"{name}\", PARAMETER = VALUE }}"
            ));
        }
        if !is_word(text, "_-") || is_function(text) || is_reserved(text) {
            return None;
        }
        let names = self.entries().map(|entry| entry.manifest.name.as_str());
        Some(match nearest(text, names) {
            Some(near) => format!("unknown activation `{text}`: did you mean `{near}`?"),
            None => format!(
                "unknown activation `{text}`: choose one that `sharplaw activations` lists, add its \
                 manifest to `plugins`, or write a formula in x"
            ),
        })
    }
}

fn insert(entries: &mut BTreeMap<String, Entry>, entry: Entry) -> Result<(), Error> {
    let name = entry.manifest.name.clone();
    match entries.get(&name) {
        None => {
            entries.insert(name, entry);
            Ok(())
        }
        Some(earlier) if is_copy(earlier, &entry) => Ok(()),
        Some(earlier) => Err(Error::Duplicate {
            name,
            first: earlier.origin.clone(),
            second: entry.origin,
        }),
    }
}

/// Whether two entries are one file reached twice, or a manifest and a run's record of it.
fn is_copy(a: &Entry, b: &Entry) -> bool {
    let meaning = |entry: &Entry| Manifest {
        description: None,
        ..entry.manifest.clone()
    };
    match (&a.origin, &b.origin) {
        (Origin::File(a), Origin::File(b)) => a
            .canonicalize()
            .is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b)),
        (Origin::Inline(_), _) | (_, Origin::Inline(_)) => meaning(a) == meaning(b),
        _ => false,
    }
}

fn has_manifest_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_toml = path
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("toml"));
    is_toml && !name.starts_with('.') && name != "Cargo.toml"
}

fn is_experiment(text: &str) -> bool {
    DeTable::parse(text).is_ok_and(|table| {
        table.get_ref().contains_key("model") && !table.get_ref().contains_key("name")
    })
}

fn read(path: &Path) -> Result<String, Error> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_MANIFEST_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(path, error))?;
    let advice = "a manifest is a TOML file, and names a native plugin as its `library`";
    if bytes.len() as u64 > MAX_MANIFEST_BYTES {
        return Err(unreadable(
            path,
            format!("it is over the limit of 1 MiB; {advice}"),
        ));
    }
    String::from_utf8(bytes)
        .map_err(|_| unreadable(path, format!("it is not UTF-8 text; {advice}")))
}

fn unreadable(path: &Path, reason: impl ToString) -> Error {
    Error::Unreadable {
        path: path.into(),
        reason: reason.to_string(),
    }
}

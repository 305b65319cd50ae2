//! The run folder.
//!
//! `run.toml` says whose folder it is, `sweep.json` which rows are wanted, and `parts/` which are
//! done. The tables, figures and page are derived from those and `examples/`, and can be made again.

mod arrays;
pub mod atomic;
mod entry;
mod examples;
mod names;
mod outputs;
mod part;
mod parts;
mod provenance;
mod sweep_file;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, iter};

use sharplaw_core::Array;
use sharplaw_report::Report;
use sharplaw_sweep::Save;

use crate::error::Error;
use crate::ledger::Ledger;
use crate::outline::Outline;
use crate::results::Results;
pub(crate) use examples::MOST_GALLERIES;
use examples::{EXAMPLES, Examples};
use names::Names;
use outputs::FIGURES;
pub use outputs::Gathered;
use part::Schema;
pub(crate) use parts::Parts;
pub(crate) use provenance::Provenance;

pub(crate) const RUN: &str = "run.toml";
const SWEEP: &str = "sweep.json";
const PARTS: &str = "parts";
const ARRAYS: &str = "arrays";
const INPUTS: &str = "inputs";

/// Marks a folder that holds the report of several runs, and lists them.
const JOINED: &str = "joined.txt";

/// A run folder, and the experiment that it belongs to.
#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    pub(crate) provenance: Provenance,
}

impl Folder {
    /// Opens a folder that an earlier run made.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let advice = if path.join(JOINED).exists() {
            "It is a joined report: name the folders that its joined.txt lists."
        } else {
            "Name a folder that `sharplaw run` or `sharplaw submit` has written, or one of the \
             figN/SOURCE folders of `sharplaw reproduce`."
        };
        let absent = || {
            Error::reading(
                path,
                "it is not a run folder, since it has no run.toml of sharplaw's",
                advice,
            )
        };
        let provenance = read_provenance(path)?.ok_or_else(absent)?;
        let path = path.to_owned();
        Ok(Self { path, provenance })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Merges whatever has finished, and writes the tables, figures and page.
    pub fn report(&self) -> Result<Results, Error> {
        let mut gathered = self.gather()?;
        let warnings = gathered.write(&self.path)?;
        gathered.results.warnings.extend(warnings);
        Ok(gathered.results)
    }

    /// Merges whatever has finished, and writes nothing.
    pub fn gather(&self) -> Result<Gathered, Error> {
        let (outline, page) = self.read_sweep()?;
        let mut ledger = Ledger::new(&outline);
        self.parts(&outline).load(&mut ledger)?;
        Ok(self.present(&outline, ledger.gather(), page))
    }

    /// The [`Run::fingerprint`](crate::Run::fingerprint) of its latest sweep.
    pub fn fingerprint(&self) -> Result<String, Error> {
        Ok(self.read_sweep()?.0.fingerprint(self.provenance.weights()))
    }

    /// Results with their page, which says how this folder's run was made.
    pub(crate) fn present(
        &self,
        outline: &Outline,
        mut results: Results,
        page: Report,
    ) -> Gathered {
        let page = Report {
            galleries: self.examples().galleries(outline, &mut results.warnings),
            provenance: self.provenance.facts(),
            config: self.provenance.config_text(),
            ..page
        };
        Gathered { results, page }
    }

    fn names(&self) -> Names {
        Names {
            first_data: self.provenance.first_data(),
        }
    }

    fn read_sweep(&self) -> Result<(Outline, Report), Error> {
        let path = self.path.join(SWEEP);
        let advice = "Run the sweep again: that rewrites this file, and keeps the finished work.";
        let bytes = fs::read(&path).map_err(|cause| Error::reading(&path, cause, advice))?;
        sweep_file::decode(&bytes, &self.names())
            .map_err(|cause| Error::reading(&path, cause, advice))
    }

    /// The folder at `path` as an experiment would have it, or why it may not. Writes nothing.
    pub(crate) fn inspect(path: &Path, provenance: &Provenance) -> Result<Self, Error> {
        // Listed first: another process may be starting here, and it writes run.toml first.
        let other = other_entry(path)?;
        let provenance = match (read_provenance(path)?, other) {
            (Some(stored), _) => {
                let differences = provenance.differences(&stored);
                if !differences.is_empty() {
                    let folder = path.to_owned();
                    return Err(Error::Different {
                        folder,
                        differences,
                    });
                }
                provenance.succeeding(stored)
            }
            (None, Some(found)) => {
                let folder = path.to_owned();
                return Err(Error::Foreign { folder, found });
            }
            (None, None) => provenance.clone(),
        };
        let path = path.to_owned();
        Ok(Self { path, provenance })
    }

    /// Makes an inspected folder this experiment's, and records what is now asked of it.
    pub(crate) fn claim(&mut self, outline: &Outline, page: &Report) -> Result<(), Error> {
        let run = self.path.join(RUN);
        if run.exists() || !atomic::create(&run, self.provenance.to_text().as_bytes())? {
            // Another process may have come first since the inspection.
            let now = Self::inspect(&self.path, &self.provenance)?;
            if now.provenance.experiment() != self.provenance.experiment() {
                return Err(Error::Unfit(format!(
                    "another process has just started a different config in {}; run this one again",
                    self.path.display()
                )));
            }
            *self = now;
            update(&run, self.provenance.to_text().as_bytes())?;
        }
        update(
            &self.path.join(SWEEP),
            &sweep_file::encode(outline, page, &self.names()),
        )?;
        let subfolders =
            [PARTS, ARRAYS, INPUTS, EXAMPLES, FIGURES].map(|name| self.path.join(name));
        for folder in iter::once(&self.path).chain(&subfolders) {
            atomic::remove_abandoned(folder);
        }
        Ok(())
    }

    pub(crate) fn parts(&self, outline: &Outline) -> Parts {
        let schema = Schema {
            experiment: self.provenance.experiment(),
            metrics: crate::predicted::stored_names(&outline.columns),
            names: self.names(),
            is_auto: self.provenance.is_auto(),
        };
        Parts::new(self.path.join(PARTS), schema)
    }

    pub(crate) fn examples(&self) -> Examples {
        Examples {
            path: self.path.join(EXAMPLES),
            names: self.names(),
        }
    }

    fn arrays_path(&self, cell: &str, trial: u64) -> PathBuf {
        let file = self.names().file(cell, &format!("-trial{trial}.npz"));
        self.path.join(ARRAYS).join(file)
    }

    /// Whether those of a row's arrays that are wanted are there, and not cut short.
    pub(crate) fn has_arrays(&self, cell: &str, trial: u64, save: &Save) -> bool {
        arrays::are_saved(&self.arrays_path(cell, trial), save)
    }

    pub(crate) fn write_arrays(
        &self,
        cell: &str,
        trial: u64,
        arrays: &[Array<'_>],
        save: &Save,
    ) -> Result<(), Error> {
        arrays::write(&self.arrays_path(cell, trial), arrays, save)
    }
}

/// Makes `folder` the place for the report of these runs, unless it holds something else.
pub(crate) fn mark_joined(folder: &Path, runs: &[PathBuf]) -> Result<(), Error> {
    let marker = folder.join(JOINED);
    if let Some(found) = other_entry(folder)?.filter(|_| !marker.exists()) {
        return Err(Error::Invalid(format!(
            "{} is not empty and is not an earlier joined report (it holds {found}), so nothing was \
             written\nChoose a new or empty folder with --out.",
            folder.display()
        )));
    }
    let lines: String = runs
        .iter()
        .map(|run| format!("{}\n", run.display()))
        .collect();
    atomic::write(&marker, lines.as_bytes())
}

fn read_provenance(folder: &Path) -> Result<Option<Provenance>, Error> {
    use io::ErrorKind::{NotADirectory, NotFound};
    let path = folder.join(RUN);
    match fs::read_to_string(&path) {
        Ok(text) => Provenance::parse(&text, &path),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        Err(error) => Err(Error::reading(
            &path,
            error,
            "Check the path and its permissions.",
        )),
    }
}

/// The first name in a folder, if it exists, apart from what nobody put there on purpose.
pub fn other_entry(folder: &Path) -> Result<Option<String>, Error> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        entries => entries
            .map_err(|cause| Error::reading(folder, cause, "Choose another folder with --out."))?,
    };
    let names = entries
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned());
    Ok(names
        .filter(|name| !atomic::is_temporary(name) && name != ".DS_Store")
        .min())
}

/// Leaves a file alone if it is already right, as it is for all but the first of many shards.
fn update(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    atomic::write_durably(path, |file| file.write_all(bytes))
}

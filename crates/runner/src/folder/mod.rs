//! The run folder, format 1.
//!
//! `run.toml` says whose folder it is, `sweep.json` which rows are wanted, and `parts/` which are
//! done. Everything else is derived from those three and can be made again.

mod atomic;
mod entry;
mod part;
mod parts;
mod provenance;
mod sweep_file;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::{fs, iter};

use faer::MatRef;
use sharplaw_report::Report;

use crate::ledger::Ledger;
use crate::outline::Outline;
use crate::run::start_pool;
use crate::{Error, Results, limits};
pub(crate) use parts::Parts;
pub(crate) use provenance::Provenance;

/// The newest format that this version reads, and the one that it writes.
pub(crate) const FORMAT: i64 = 1;

pub(crate) const RUN: &str = "run.toml";
const SWEEP: &str = "sweep.json";
const PARTS: &str = "parts";
const ARRAYS: &str = "arrays";
const FIGURES: &str = "figures";

/// Lists the figures last written, so that stale ones are removed and a user's own files are not.
const FIGURE_LIST: &str = ".figures";

/// A run folder, and the experiment that it belongs to.
#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    pub(crate) provenance: Provenance,
}

impl Folder {
    /// Opens a folder that an earlier run made.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let advice = "Name a folder that `sharplaw run` or `sharplaw submit` has written, or one of the \
                      figN/SOURCE folders of `sharplaw reproduce`.";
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
        let (outline, page) = self.read_sweep()?;
        let results = self.gather_outline(&outline)?;
        start_pool(limits::cores())?.install(|| self.write_report(&page, &results))?;
        Ok(results)
    }

    /// Merges whatever has finished, and writes nothing.
    pub fn gather(&self) -> Result<Results, Error> {
        self.gather_outline(&self.read_sweep()?.0)
    }

    fn gather_outline(&self, outline: &Outline) -> Result<Results, Error> {
        let mut ledger = Ledger::new(outline);
        self.parts(outline).load(&mut ledger)?;
        Ok(ledger.gather())
    }

    fn read_sweep(&self) -> Result<(Outline, Report), Error> {
        let path = self.path.join(SWEEP);
        let advice = "Run the sweep again: that rewrites this file, and keeps the finished work.";
        let bytes = fs::read(&path).map_err(|cause| Error::reading(&path, cause, advice))?;
        sweep_file::decode(&bytes).map_err(|cause| Error::reading(&path, cause, advice))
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
            *self = Self::inspect(&self.path, &self.provenance)?;
            update(&run, self.provenance.to_text().as_bytes())?;
        }
        update(&self.path.join(SWEEP), &sweep_file::encode(outline, page))?;
        let subfolders = [PARTS, ARRAYS, FIGURES].map(|name| self.path.join(name));
        for folder in iter::once(&self.path).chain(&subfolders) {
            atomic::remove_abandoned(folder);
        }
        Ok(())
    }

    pub(crate) fn parts(&self, outline: &Outline) -> Parts {
        let metrics = outline.columns.metrics.clone();
        Parts::new(self.path.join(PARTS), self.provenance.experiment(), metrics)
    }

    pub(crate) fn arrays_path(&self, cell: &str, trial: u64) -> PathBuf {
        self.path
            .join(ARRAYS)
            .join(format!("{cell}-trial{trial}.npz"))
    }

    pub(crate) fn write_arrays(
        &self,
        cell: &str,
        trial: u64,
        arrays: &[(&str, MatRef<'_, f64>)],
    ) -> Result<(), Error> {
        atomic::write_durably(&self.arrays_path(cell, trial), |file| {
            let mut writer = BufWriter::new(file);
            sharplaw_data::write_npz(&mut writer, arrays)?;
            writer.flush()
        })
    }

    pub(crate) fn write_report(&self, page: &Report, results: &Results) -> Result<(), Error> {
        let report = Report {
            warnings: [&page.warnings[..], &results.warnings].concat(),
            missing: results.missing.iter().cloned().collect(),
            provenance: self.provenance.facts(),
            config: self.provenance.config_text(),
            ..page.clone()
        };
        let mut figures = Vec::new();
        let files = report.render(&results.table)?;
        // A table that is open in a spreadsheet must not cost the figures.
        let mut failures = Vec::new();
        for file in &files {
            failures.extend(atomic::write(&self.path.join(&file.name), &file.bytes).err());
            figures.extend(
                file.name
                    .strip_prefix(FIGURES)
                    .and_then(|rest| rest.strip_prefix('/')),
            );
        }
        let list = self.path.join(FIGURE_LIST);
        for stale in fs::read_to_string(&list).unwrap_or_default().lines() {
            let is_plain = Path::new(stale)
                .file_name()
                .is_some_and(|name| name == stale);
            if is_plain && !figures.contains(&stale) {
                let _ = fs::remove_file(self.path.join(FIGURES).join(stale));
            }
        }
        failures.extend(atomic::write(&list, figures.join("\n").as_bytes()).err());
        atomic::all_written(failures)
    }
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
fn other_entry(folder: &Path) -> Result<Option<String>, Error> {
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

//! The folder `parts/`, which only grows and which any number of processes may share.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use super::atomic;
use super::part::{self, Fault, Schema};
use crate::error::Error;
use crate::ledger::{Ledger, Record};

/// Reads and writes the parts of one experiment, and reads none twice.
pub(crate) struct Parts {
    path: PathBuf,
    schema: Schema,
    seen: HashSet<OsString>,
    damaged: Vec<PathBuf>,
}

impl Parts {
    pub(super) fn new(path: PathBuf, schema: Schema) -> Self {
        Self {
            path,
            schema,
            seen: HashSet::new(),
            damaged: Vec::new(),
        }
    }

    /// Enters the parts not yet seen in `ledger`, and warns there of any that cannot be used.
    pub fn load(&mut self, ledger: &mut Ledger) -> Result<(), Error> {
        let unlisted = |cause| Error::reading(&self.path, cause, "Check its permissions.");
        let entries = match fs::read_dir(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            entries => entries.map_err(unlisted)?,
        };
        let names = entries.map(|entry| entry.map(|entry| entry.file_name()));
        let mut names = names.collect::<io::Result<Vec<_>>>().map_err(unlisted)?;
        names.sort();
        for file in names {
            let name = file.to_string_lossy();
            let is_part = name.ends_with(part::EXTENSION) && !name.starts_with('.');
            if !is_part || !self.seen.insert(file.clone()) {
                continue;
            }
            let path = self.path.join(&file);
            let decode = |bytes: Vec<u8>| self.schema.decode(&name, &bytes);
            let fault = match fs::read(&path).map(decode) {
                Ok(Ok((written, records))) => {
                    records
                        .into_iter()
                        .for_each(|record| ledger.enter(record, written));
                    continue;
                }
                Ok(Err(Fault::Damaged)) => {
                    self.damaged.push(path.clone());
                    "is damaged (it does not match its checksum)".to_owned()
                }
                Ok(Err(Fault::OtherExperiment)) => "belongs to another experiment".to_owned(),
                // Another process has set it aside.
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(error) => format!("cannot be read ({error})"),
            };
            let path = path.display();
            ledger.warn(format!(
                "{path} {fault} and is left out; `run` computes whatever is missing"
            ));
        }
        Ok(())
    }

    /// Renames the damaged parts, so that they are reported once and can still be examined.
    pub fn set_damaged_aside(&mut self) {
        for path in self.damaged.drain(..) {
            let _ = fs::rename(&path, path.with_extension("damaged"));
        }
    }

    /// Stores records as one new part.
    pub fn store(&mut self, records: &[Record]) -> Result<(), Error> {
        let (name, bytes) = self.schema.encode(records);
        atomic::write_durably(&self.path.join(&name), |file| file.write_all(&bytes))?;
        self.seen.insert(name.into());
        Ok(())
    }
}

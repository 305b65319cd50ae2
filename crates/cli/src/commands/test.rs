//! `sharplaw test`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use sharplaw_runner::Experiment;

use super::execution;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::flags::{DataFlags, MachineFlags, SetFlags};
use crate::snapshot::{Snapshot, Tolerance};
use crate::{output, session, summary};

const EXAMPLES: &str = "\
DIR/NAME.toml is held against DIR/snapshots/NAME.csv, the mean of each metric in each cell.
Manifests in DIR are not configs, and are passed over.

Examples:
  sharplaw test suite --update           Store the snapshots, then commit them
  sharplaw test suite                    Check that they still hold
  sharplaw test suite --tolerance 1e-3";

/// Run each config in a folder against its stored snapshot
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder of configs
    dir: PathBuf,

    /// Store the results as the snapshots, where one is missing or does not hold
    #[arg(long)]
    update: bool,

    /// The change allowed in a value, as a share of the stored one
    #[arg(long, value_name = "SHARE", default_value = "1e-5", value_parser = parse_tolerance)]
    tolerance: f64,

    /// A change this small always passes, since rounding moves values that should be zero
    #[arg(long, value_name = "AMOUNT", default_value = "1e-10", value_parser = parse_tolerance)]
    absolute: f64,

    #[command(flatten)]
    machine: MachineFlags,

    #[command(flatten)]
    data: DataFlags,

    /// Print only what fails, and warnings
    #[arg(long, short)]
    quiet: bool,
}

fn parse_tolerance(text: &str) -> std::result::Result<f64, &'static str> {
    let number = text
        .parse()
        .ok()
        .filter(|x: &f64| x.is_finite() && *x >= 0.0);
    number.ok_or("give a number of 0 or more, such as 1e-3")
}

struct Case {
    config: PathBuf,
    experiment: Experiment,
    file: PathBuf,
    stored: Option<Snapshot>,
}

pub fn run(args: Args, context: &Context) -> Result {
    crate::allocator::restart_if_tight(&args.machine);
    let cases = cases(&args, context)?;
    let (mut failed, mut printed) = (0, Ok(()));
    for case in &cases {
        let name = case.config.display();
        // Printing can fail on a closed pipe, which must not turn a failing suite into a pass.
        match check(case, &args) {
            Ok(_) if args.quiet => {}
            Ok(outcome) => printed = printed.and(output::print(format_args!("{name}: {outcome}"))),
            Err(Error::Failed(why)) => {
                failed += 1;
                printed = printed.and(output::print(format_args!("{name}: FAILED: {why}")));
            }
            Err(other) => return Err(other),
        }
    }
    match failed {
        0 => printed,
        _ => Err(Error::Failed(format!(
            "{failed} of {} configs failed",
            cases.len()
        ))),
    }
}

/// Reads every config and snapshot, so that a mistake in the last is found before the first runs.
fn cases(args: &Args, context: &Context) -> Result<Vec<Case>> {
    let dir = args.dir.display();
    let configs = files(&args.dir, "toml")
        .map_err(|cause| Error::Input(format!("cannot list the folder {dir}: {cause}")))?;
    let snapshots = args.dir.join("snapshots");
    let mut cases = Vec::new();
    for config in configs.into_iter().filter(|path| !is_manifest(path)) {
        let file = snapshots
            .join(config.file_name().unwrap_or_default())
            .with_extension("csv");
        let stored = match Snapshot::read(&file) {
            Err(_) if args.update => None,
            stored => stored?,
        };
        cases.push(Case {
            experiment: session::load(&config, &SetFlags::default(), context)?,
            config,
            file,
            stored,
        });
    }
    if cases.is_empty() {
        return Err(Error::Input(format!(
            "{dir} holds no config; `sharplaw new experiment NAME` writes one to start from"
        )));
    }
    for file in files(&snapshots, "csv").unwrap_or_default() {
        if cases.iter().all(|case| case.file != file) {
            output::warn(format_args!(
                "{} has no config, so it guards nothing",
                file.display()
            ));
        }
    }
    Ok(cases)
}

/// The files of `folder` with this extension, in order, less hidden ones such as editors leave.
fn files(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !hidden && entry.path().extension() == Some(OsStr::new(extension)) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// Anything doubtful counts as a config, so that a broken one is reported and not passed over.
fn is_manifest(path: &Path) -> bool {
    let table = fs::read_to_string(path)
        .ok()
        .and_then(|text| text.parse().ok());
    table.is_some_and(|table: toml::Table| {
        let has = |key| table.contains_key(key);
        (has("formula") || has("library")) && !has("data") && !has("model")
    })
}

/// What became of a case that passed. [`Error::Failed`] says why one did not.
fn check(case: &Case, args: &Args) -> Result<String> {
    let file = case.file.display();
    if case.stored.is_none() && !args.update {
        return Err(Error::Failed(format!(
            "{file} is missing; run with --update to store it"
        )));
    }
    let results =
        execution::run_in_memory(&case.experiment, &args.machine, &args.data, args.quiet)?;
    summary::verdict(&results)?;
    let fresh = Snapshot::of(&results.table);
    let tolerance = Tolerance {
        relative: args.tolerance,
        absolute: args.absolute,
    };
    let changes = case
        .stored
        .as_ref()
        .map(|stored| stored.changes(&fresh, tolerance));
    let complete = case
        .stored
        .as_ref()
        .is_some_and(|stored| stored.has_columns_of(&fresh));
    match changes {
        Some(None) if complete => Ok("ok".into()),
        Some(None) if !args.update => Ok("ok; --update would store its new columns too".into()),
        Some(Some(changes)) if !args.update => Err(Error::Failed(format!(
            "{changes}\nIf this is intended, run with --update to store it."
        ))),
        changes => {
            fresh.write(&case.file)?;
            let changes = changes.flatten().map(|changes| format!("; {changes}"));
            Ok(format!("wrote {file}{}", changes.unwrap_or_default()))
        }
    }
}

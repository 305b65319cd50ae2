//! `sharplaw report`.

use std::path::{Path, PathBuf};

use sharplaw_runner::{self as runner, Folder, Results, Watcher};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::terminal::Terminal;
use crate::{output, summary};

const EXAMPLES: &str = "\
Examples:
  sharplaw report runs/width            Merge the shards, or look at a run under way
  sharplaw report runs/width --strict   The same, but fail unless it is complete";

/// Gather a run folder's finished work into its tables, figures and page
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The run folder
    dir: PathBuf,

    /// Exit with status 1 if any row is missing, as when one has failed
    #[arg(long)]
    strict: bool,

    /// Print only warnings and errors
    #[arg(long, short)]
    quiet: bool,
}

pub fn run(args: Args, _: &Context) -> Result {
    let results = Folder::open(&args.dir).and_then(|folder| folder.report());
    present(results, &args.dir, args.strict, args.quiet)
}

/// Shows what was gathered from the folder `dir`, and ends as it deserves.
pub fn present(
    results: std::result::Result<Results, runner::Error>,
    dir: &Path,
    strict: bool,
    quiet: bool,
) -> Result {
    let results = results.map_err(|error| match error {
        runner::Error::Write { .. } => Error::failed(error),
        _ => Error::input(error),
    })?;
    let terminal = Terminal::new(true);
    results
        .warnings
        .iter()
        .for_each(|warning| terminal.warn(warning));
    let concluded = summary::conclude(&results, dir, quiet);
    let Some(missing) = &results.missing else {
        return concluded;
    };
    let missing = format!("{missing}\nRun or submit the sweep again to compute what is missing.");
    if strict && results.failed == 0 {
        return Err(Error::Failed(missing));
    }
    output::warn(missing);
    concluded
}

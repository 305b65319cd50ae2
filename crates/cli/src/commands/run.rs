//! `sharplaw run`.

use std::path::PathBuf;

use super::execution;
use crate::context::Context;
use crate::error::Result;
use crate::flags::RunFlags;
use crate::{allocator, output, session, summary};

const EXAMPLES: &str = "\
Examples:
  sharplaw run width.toml                          Run into runs/width/, or go on there
  sharplaw run width.toml --dry-run                See the memory and time to expect
  sharplaw run width.toml --set trials=30          Add trials to those finished
  sharplaw run width.toml --set seed=1 --out two   Another experiment needs another folder
  sharplaw run width.toml --shard 0/4              Do the first quarter of the work";

/// Run a sweep, print a summary and write a run folder
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The experiment: a TOML config, or the run.toml of an earlier run
    config: PathBuf,

    #[command(flatten)]
    flags: RunFlags,
}

pub fn run(Args { config, flags }: Args, context: &Context) -> Result {
    allocator::restart_if_tight(&flags.machine);
    let experiment = session::load(&config, &flags.overrides, context)?;
    let out = flags
        .out
        .clone()
        .unwrap_or_else(|| session::default_folder(&config));
    let run = execution::prepare_run(&experiment, &flags)?;
    let differences = session::about_repeat(&run, &config, Some(&out));
    differences.iter().for_each(output::warn);
    match execution::run_prepared(&run, &out, &flags, Vec::new())? {
        Some(results) => summary::conclude(&results, &out, flags.quiet),
        None => Ok(()),
    }
}

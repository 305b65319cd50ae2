//! `sharplaw search`.

use std::path::PathBuf;

use sharplaw_runner::wording::count;

use super::execution;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::flags::{DataFlags, MachineFlags, SetFlags};
use crate::terminal::Terminal;
use crate::{allocator, output, session};

const EXAMPLES: &str = "\
The config has one source, n and k, no activation, and a table such as:
  [search]
  activation = { hermite = 4 }
  ridge = [1e-6, 1]
  minimize = \"test_mse + 0.01 * sensitivity^2\"

Examples:
  sharplaw search best.toml                                Search into runs/best/, or go on there
  sharplaw search best.toml --set search.evaluations=600   Add candidates to those scored
  sharplaw run runs/best/experiment.toml                   Run the winner";

/// Search for the best activation, and judge it on trials that the search never saw
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A config with a [search] table
    config: PathBuf,

    /// Where to write [default: a folder under runs/, named after the config]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    #[command(flatten)]
    overrides: SetFlags,

    #[command(flatten)]
    machine: MachineFlags,

    #[command(flatten)]
    data: DataFlags,

    /// Print only warnings and errors
    #[arg(long, short)]
    quiet: bool,
}

pub fn run(args: Args, context: &Context) -> Result {
    allocator::restart_if_tight(&args.machine);
    let search =
        sharplaw_config::load_search(&args.config, &args.overrides.set, context.registry()?);
    let search = search.map_err(Error::input)?;
    session::print_notes(&search.experiment);
    let out = args
        .out
        .unwrap_or_else(|| session::default_folder(&args.config));
    let terminal = Terminal::new(args.quiet);
    let run = execution::prepare(
        &search.experiment,
        &args.machine,
        &args.data,
        args.quiet,
        &terminal,
    )?;
    let prepared = search.prepare(&run, Some(&out)).map_err(Error::input)?;

    let folder = out.display();
    terminal.catch_signals(format!(
        "Stopped. The scores so far are in {folder}: run the same command to go on."
    ));
    if !args.quiet {
        let candidates = count(search.evaluations, "candidate");
        let standards = count(search.standards.len(), "standard activation");
        output::note(format_args!(
            "Scoring {standards} and {candidates} into {folder}"
        ));
    }
    terminal.begin(prepared.seconds());
    let outcome = prepared.execute(&terminal).map_err(Error::failed)?;
    drop(terminal);
    if args.quiet {
        return Ok(());
    }
    let comparison = &outcome.comparison;
    let table = output::table(&comparison.header, &comparison.readable_rows());
    output::print(format_args!("{table}\n\n{}", outcome.verdict.join("\n")))?;
    output::note(format_args!(
        "The winner: {}\nIts picture and the front: {}",
        out.join("winner.toml").display(),
        out.join("report.html").display()
    ));
    Ok(())
}

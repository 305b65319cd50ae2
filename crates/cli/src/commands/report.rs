//! `sharplaw report`.

use std::path::{Path, PathBuf};

use sharplaw_report::{Summary, rehearse};
use sharplaw_runner::{self as runner, Folder, Gathered, Joined, Results, Watcher};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::terminal::Terminal;
use crate::{output, summary};

const EXAMPLES: &str = "\
Examples:
  sharplaw report runs/width            Merge the shards, or look at a run under way
  sharplaw report runs/width --strict   The same, but fail unless it is complete
  sharplaw report runs/a runs/b --out both
                                        Join two runs, with a `run` column
  sharplaw report runs/width --set 'plot={x=\"n\", y=\"test_mse\"}'
                                        Draw another figure from the same rows";

/// Gather a run folder's finished work into its tables, figures and page
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The run folder, or several to join
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,

    /// Join the folders, and write their report here instead
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Set `plot` or `title` for this report, as in plot.x=n; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,

    /// Exit with status 1 if any row is missing, as when one has failed
    #[arg(long)]
    strict: bool,

    /// Print only warnings and errors
    #[arg(long, short)]
    quiet: bool,
}

pub fn run(args: Args, _: &Context) -> Result {
    let (results, dir) = match (&args.dirs[..], &args.out) {
        (dirs, Some(out)) => {
            let mut joined = Joined::read(dirs).map_err(Error::input)?;
            restyle(&mut joined.gathered, &args.set)?;
            (with_warnings(joined.write(out), joined.gathered), out)
        }
        ([dir], None) => {
            let gathered = Folder::open(dir).and_then(|folder| folder.gather());
            let mut gathered = gathered.map_err(Error::input)?;
            restyle(&mut gathered, &args.set)?;
            (with_warnings(gathered.write(dir), gathered), dir)
        }
        (_, None) => {
            let message = "the report of several folders needs one of its own; name it with --out";
            return Err(Error::Input(message.into()));
        }
    };
    present(results, dir, args.strict, args.quiet)
}

/// The results, with what writing their figures warned of.
fn with_warnings(
    written: std::result::Result<Vec<String>, runner::Error>,
    Gathered { mut results, .. }: Gathered,
) -> std::result::Result<Results, runner::Error> {
    results.warnings.extend(written?);
    Ok(results)
}

fn restyle(Gathered { results, page }: &mut Gathered, overrides: &[String]) -> Result {
    let given =
        sharplaw_config::presentation(overrides, results.table.columns()).map_err(Error::input)?;
    if let Some(title) = given.title {
        page.title = title;
    }
    if let Some(plots) = given.plots {
        // The cells that a plot wants may be among those that are still missing.
        if results.missing.is_none() {
            let summary = Summary::of(&results.table);
            let keys = summary.cells().iter().map(|cell| cell.keys().to_vec());
            rehearse(&plots, results.table.columns(), keys).map_err(Error::input)?;
        }
        page.plots = plots;
    }
    Ok(())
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

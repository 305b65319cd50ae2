//! `sharplaw reproduce`.

use std::path::{Path, PathBuf};

use sharplaw_report::Published;
use sharplaw_runner::Experiment;
use sharplaw_runner::Shard;

use super::execution;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::flags::RunFlags;
use crate::{output, published, summary};

const EXAMPLES: &str = "\
Each source of a figure is written to OUT/figN/SOURCE/, and OUT is runs/ by default. Figures 1
and 3 need no download. A gap from a published value never changes the exit status.
The comparison is in no file, so it is printed even with --quiet.

Examples:
  sharplaw reproduce fig3
  sharplaw reproduce fig4 --set trials=40 --data-dir ~/datasets
  sharplaw reproduce all --dry-run";

/// The keys that can be set without making the published values those of another experiment.
const HARMLESS: [&str; 12] = [
    "title",
    "seed",
    "trials",
    "draws",
    "plot",
    "data.n",
    "data.path",
    "model.activation",
    "model.k",
    "solver.precision",
    "measure.extra",
    "measure.save",
];

/// Run the paper's experiments, and print measured beside published values
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The figure of Bombari, Kiyani and Mondelli (ICML 2023)
    #[arg(value_parser = ["fig1", "fig2", "fig3", "fig4", "fig5", "fig6", "all"])]
    figure: String,

    #[command(flatten)]
    flags: RunFlags,
}

/// One figure on one source.
struct Panel {
    experiment: Experiment,
    folder: PathBuf,
    published: Vec<Published>,
}

pub fn run(args: Args, context: &Context) -> Result {
    crate::allocator::restart_if_tight(&args.flags.machine);
    let flags = &args.flags;
    let panels = panels(&args, context)?;
    if panels.len() > 1 && !flags.dry_run {
        // A missing dataset or a foreign folder should stop the command now, not hours from now.
        for Panel {
            experiment, folder, ..
        } in &panels
        {
            let run =
                execution::prepare(experiment, &flags.machine, &flags.data, flags.quiet, &())?;
            run.work(Some(folder), flags.shard.unwrap_or(Shard::WHOLE))
                .map_err(Error::input)?;
        }
    }
    for assignment in &flags.overrides.set {
        let key = assignment.split('=').next().unwrap_or_default().trim();
        if !HARMLESS.contains(&key) {
            output::warn(format_args!(
                "`{key}` is set, and the published values are for the paper's own settings"
            ));
        }
    }

    // Neither a failed cell nor a closed pipe should cost the figures that are still to come.
    let (mut verdict, mut printed, mut compared) = (Ok(()), Ok(()), false);
    for Panel {
        experiment,
        folder,
        published,
    } in panels
    {
        let title = experiment.title.as_deref().unwrap_or_default();
        if flags.dry_run {
            output::print(title)?;
        } else if !flags.quiet {
            output::note(title);
        }
        if let Some(results) = execution::run_into(&experiment, &folder, flags, published.clone())?
        {
            let comparison = published::compare(&results.table, &published);
            printed = printed.and(output::print(format_args!("{title}\n{comparison}\n\n")));
            verdict = verdict.and(summary::verdict(&results));
            compared = true;
        }
    }
    if compared {
        printed = printed.and(output::print(published::DIFFERENCES));
    }
    verdict.and(printed)
}

/// The panels asked for, from the built-in configs named `paper/figN-SOURCE.toml`.
fn panels(args: &Args, context: &Context) -> Result<Vec<Panel>> {
    let registry = context.registry()?;
    let out = args.flags.out.as_deref().unwrap_or(Path::new("runs"));
    let mut panels = Vec::new();
    for (name, text) in context.configs {
        let stem = name
            .strip_prefix("paper/")
            .and_then(|file| file.strip_suffix(".toml"));
        let Some((figure, source)) = stem.and_then(|stem| stem.split_once('-')) else {
            continue;
        };
        if args.figure != "all" && args.figure != figure {
            continue;
        }
        let overrides = &args.flags.overrides.set;
        let experiment =
            sharplaw_config::parse(name, text, Path::new(""), overrides, registry.clone());
        panels.push(Panel {
            experiment: experiment.map_err(Error::input)?,
            folder: out.join(figure).join(source),
            published: published::points(context, figure, source)?,
        });
    }
    for note in registry.notes() {
        output::note(format_args!("note: {note}"));
    }
    Ok(panels)
}

//! What the commands that run an experiment have in common.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sharplaw_config::Experiment;
use sharplaw_data::Store;
use sharplaw_report::Published;
use sharplaw_runner::wording::{count, duration};
use sharplaw_runner::{self as runner, Options, Results, Run, Shard, Watcher};

use crate::error::{Error, Result};
use crate::flags::{DataFlags, MachineFlags, RunFlags, SetFlags};
use crate::terminal::Terminal;
use crate::{Context, commands, output, shell};

/// A longer summary would scroll everything else away, and is better read from the file.
const MAX_SUMMARY_ROWS: usize = 400;

const MAX_REASONS: usize = 5;

/// Reads a config with its overrides, and prints its notes.
pub fn load(path: &Path, overrides: &SetFlags, context: &Context) -> Result<Experiment> {
    let experiment =
        Experiment::load(path, &overrides.set, context.registry()?).map_err(Error::input)?;
    experiment
        .notes
        .iter()
        .for_each(|note| output::note(format_args!("note: {note}")));
    Ok(experiment)
}

/// `runs/` and the config's stem. A run folder's own `run.toml` goes on in that folder.
pub fn default_folder(config: &Path) -> PathBuf {
    let beside = config
        .parent()
        .filter(|parent| *parent != Path::new(""))
        .unwrap_or(Path::new("."));
    if config.ends_with("run.toml") && runner::Folder::open(beside).is_ok() {
        return beside.to_owned();
    }
    // The stem of `...toml` is `..`, which would lead out of runs/.
    let stem = config
        .file_stem()
        .filter(|stem| Path::new(stem).file_name().is_some());
    Path::new("runs").join(stem.unwrap_or("run".as_ref()))
}

/// Fetches the data if it is missing and may be fetched, and opens it.
pub fn prepare<'a>(
    experiment: &'a Experiment,
    machine: &MachineFlags,
    data: &DataFlags,
    quiet: bool,
    watcher: &dyn Watcher,
) -> Result<Run<'a>> {
    // Done here, where a download can show its progress.
    let store = Store::from_env(data.data_dir.clone(), data.offline);
    commands::data::ensure(&store, &experiment.data, quiet)?;
    let options = Options {
        threads: machine.threads.map(usize::from),
        memory: machine.memory,
        data_dir: data.data_dir.clone(),
        offline: data.offline,
    };
    Run::prepare(experiment, &options, watcher).map_err(Error::input)
}

/// Runs an experiment into the folder `out`, with `published` points for its figures.
///
/// Returns the whole sweep's results. A dry run and a shard have none, and say for themselves
/// what they did.
pub fn run_into(
    experiment: &Experiment,
    out: &Path,
    flags: &RunFlags,
    published: Vec<Published>,
) -> Result<Option<Results>> {
    let terminal = Terminal::new(flags.quiet);
    let data = DataFlags {
        offline: flags.data.offline || flags.dry_run,
        ..flags.data.clone()
    };
    let run = prepare(experiment, &flags.machine, &data, flags.quiet, &terminal)?;
    let shard = flags.shard.unwrap_or(Shard::WHOLE);
    let mut work = match run.work(Some(out), shard) {
        Err(refusal @ (runner::Error::Different { .. } | runner::Error::Foreign { .. }))
            if flags.dry_run =>
        {
            output::warn(refusal);
            run.work(None, shard)
        }
        planned => planned,
    }
    .map_err(Error::input)?;
    if flags.dry_run {
        return output::print(work).map(|()| None);
    }

    let (folder, seconds) = (out.display(), work.seconds());
    terminal.catch_signals(format!(
        "Stopped. The finished work is in {folder}: run the same command to go on."
    ));
    work.claim(published).map_err(Error::input)?;
    if !flags.quiet {
        let rows = count(work.rows_to_do(), "row");
        let kept = match work.rows_done() {
            0 => String::new(),
            done => format!(" ({done} already finished)"),
        };
        let time = if seconds < 5.0 {
            String::new()
        } else {
            format!(", in about {}", duration(seconds))
        };
        output::note(format_args!("Computing {rows}{kept} into {folder}{time}"));
    }
    terminal.begin(seconds);
    let results = work.execute(&terminal).map_err(Error::failed)?;
    drop(terminal);
    if shard == Shard::WHOLE {
        return Ok(Some(results));
    }
    if !flags.quiet {
        let folder = shell::quote(&out.to_string_lossy());
        output::note(format_args!(
            "Shard {shard} is done. Merge the shards with: sharplaw report {folder}"
        ));
    }
    verdict(&results).map(|()| None)
}

/// Runs an experiment without a folder.
pub fn run_in_memory(
    experiment: &Experiment,
    machine: &MachineFlags,
    data: &DataFlags,
    quiet: bool,
) -> Result<Results> {
    let terminal = Terminal::new(quiet);
    let run = prepare(experiment, machine, data, quiet, &terminal)?;
    let work = run.work(None, Shard::WHOLE).map_err(Error::input)?;
    terminal.begin(work.seconds());
    work.execute(&terminal).map_err(Error::failed)
}

/// Prints the mean of each cell, and where the rest is.
pub fn summarise(results: &Results, folder: &Path) -> Result {
    let mut digest = results.table.summary().digest();
    let hidden = digest.rows.len().saturating_sub(MAX_SUMMARY_ROWS);
    digest.rows.truncate(MAX_SUMMARY_ROWS);
    if !digest.rows.is_empty() {
        let table = output::table(&digest.header, &digest.rows);
        output::print(format!("{}\n\n{table}", digest.caption).trim_start_matches('\n'))?;
    }
    if hidden > 0 {
        output::print(format_args!(
            "… and {} in summary.csv",
            count(hidden, "more cell")
        ))?;
    }
    output::note(format_args!(
        "Tables and figures: {}",
        folder.join("report.html").display()
    ));
    Ok(())
}

/// Fails if any cell did, with the commonest reasons.
pub fn verdict(results: &Results) -> Result {
    if results.failed == 0 {
        return Ok(());
    }
    let rows = results.table.rows();
    let mut reasons = BTreeMap::<&str, usize>::new();
    for reason in rows.iter().filter_map(|row| row.metrics.as_ref().err()) {
        *reasons.entry(reason).or_default() += 1;
    }
    let mut reasons = Vec::from_iter(reasons);
    reasons.sort_by_key(|&(_, rows)| std::cmp::Reverse(rows));
    let mut message = format!("{} of {} failed:", results.failed, count(rows.len(), "row"));
    for (reason, rows) in reasons.iter().take(MAX_REASONS) {
        message += &format!("\n  {}: {reason}", count(*rows, "row"));
    }
    if reasons.len() > MAX_REASONS {
        message += "\n  and more, which the status column of results.csv gives";
    }
    Err(Error::Failed(message))
}

/// Ends a command that has results: the summary unless `quiet`, then the verdict, which a reader
/// who closes the pipe early does not change.
pub fn conclude(results: &Results, folder: &Path, quiet: bool) -> Result {
    let printed = if quiet {
        Ok(())
    } else {
        summarise(results, folder)
    };
    verdict(results).and(printed)
}

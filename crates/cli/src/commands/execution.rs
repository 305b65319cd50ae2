//! What the commands that run an experiment have in common.

use std::path::Path;

use sharplaw_data::Store;
use sharplaw_report::Published;
use sharplaw_runner::Experiment;
use sharplaw_runner::wording::{count, duration};
use sharplaw_runner::{self as runner, Options, Results, Run, Shard, Watcher};

use super::data::ensure;
use crate::error::{Error, Result};
use crate::flags::{DataFlags, MachineFlags, RunFlags};
use crate::summary::verdict;
use crate::terminal::Terminal;
use crate::{output, shell};

/// Fetches the data if it is missing and may be fetched, and opens it.
pub fn prepare<'a>(
    experiment: &'a Experiment,
    machine: &MachineFlags,
    data: &DataFlags,
    quiet: bool,
    watcher: &dyn Watcher,
) -> Result<Run<'a>> {
    fetch(experiment, data, quiet)?;
    Run::prepare(experiment, &options(machine, data), watcher).map_err(Error::input)
}

/// Fetches missing data here, where a download can show its progress.
pub fn fetch(experiment: &Experiment, data: &DataFlags, quiet: bool) -> Result {
    let store = Store::from_env(data.data_dir.clone(), data.offline);
    let mut sources = experiment.data.iter();
    sources.try_for_each(|source| ensure(&store, &source.spec, quiet))
}

/// What these flags let a run use.
pub fn options(machine: &MachineFlags, data: &DataFlags) -> Options {
    Options {
        threads: machine.threads.map(usize::from),
        memory: machine.memory,
        data_dir: data.data_dir.clone(),
        offline: data.offline,
    }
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
    let run = prepare_run(experiment, flags)?;
    run_prepared(&run, out, flags, published)
}

/// [`prepare`] under the flags of `run`, where a dry run downloads nothing.
pub fn prepare_run<'a>(experiment: &'a Experiment, flags: &RunFlags) -> Result<Run<'a>> {
    let data = DataFlags {
        offline: flags.data.offline || flags.dry_run,
        ..flags.data.clone()
    };
    let terminal = Terminal::new(flags.quiet);
    let run = prepare(experiment, &flags.machine, &data, flags.quiet, &terminal)?;
    Ok(run.rechecking(flags.recheck))
}

/// The rest of [`run_into`], once the data is open.
pub fn run_prepared(
    run: &Run,
    out: &Path,
    flags: &RunFlags,
    published: Vec<Published>,
) -> Result<Option<Results>> {
    let terminal = Terminal::new(flags.quiet);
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

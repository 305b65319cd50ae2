//! `sharplaw submit`.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{self, PathBuf};

use sharplaw_data::Store;
use sharplaw_runner::Folder;
use sharplaw_runner::wording::{bytes, count, duration};

use super::execution;
use super::report;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::flags::{DataFlags, MachineFlags, SetFlags, parse_count};
use crate::invocation::Invocation;
use crate::slurm::{self, Batch, Sbatch};
use crate::{output, session, shell};

const EXAMPLES: &str = "\
Examples:
  sharplaw submit width.toml --jobs 20 --out runs/width
  sharplaw submit width.toml --jobs 20 --threads 8 --wait -- --partition=long --account=theory
  sharplaw submit width.toml --jobs 20 --dry-run

Each job gets one core unless --threads says otherwise. Its memory and time come from the planner;
--mem and --time after the -- replace them. Submitting again computes only what is missing.";

/// Run a sweep as a Slurm job array, followed by a job that writes the report
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("threads", |arg| arg.help("Cores for each job [default: 1]")))]
#[command(mut_arg("memory", |arg| arg.help("Memory for each job to plan within, as in 4GiB")))]
pub struct Args {
    /// The experiment: a TOML config, or the run.toml of an earlier run
    config: PathBuf,

    /// How many jobs to divide the sweep between
    #[arg(long, value_name = "N", value_parser = parse_count)]
    jobs: NonZeroUsize,

    /// Where to write; every node must see it [default: a folder under runs/, named after the config]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Wait for the report, and exit as the sweep did
    #[arg(long)]
    wait: bool,

    /// Print the batch script; submit and write nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    overrides: SetFlags,

    #[command(flatten)]
    machine: MachineFlags,

    #[command(flatten)]
    data: DataFlags,

    /// Print only warnings and errors
    #[arg(long, short)]
    quiet: bool,

    /// Arguments for sbatch, which override sharplaw's own requests
    #[arg(last = true, value_name = "SBATCH_ARGS")]
    sbatch: Vec<String>,
}

pub fn run(mut args: Args, context: &Context) -> Result {
    let experiment = session::load(&args.config, &args.overrides, context)?;
    let given = args
        .out
        .take()
        .unwrap_or_else(|| session::default_folder(&args.config));
    let out = path::absolute(&given).map_err(Error::input)?;
    slurm::check_arguments(&args.sbatch)?;
    let sbatch = match args.dry_run {
        true => None,
        false => Some(Sbatch::find().ok_or_else(|| without_slurm(&args, &given))?),
    };

    let threads = args.machine.threads.unwrap_or(NonZeroUsize::MIN);
    args.machine.threads = Some(threads);
    args.data.offline |= args.dry_run;
    // No watcher: this machine's limits say nothing of the nodes'.
    let run = execution::prepare(&experiment, &args.machine, &args.data, args.quiet, &())?;
    for note in run.notes().filter(|_| !args.quiet) {
        output::note(format_args!("note: {note}"));
    }
    run.warnings().for_each(output::warn);
    let request = run.request(&out, args.jobs.get(), args.machine.memory);
    let mut request = request.map_err(Error::input)?;
    let data_dir = Store::from_env(args.data.data_dir.clone(), true).root;
    let batch = Batch {
        invocation: Invocation::current().map_err(Error::input)?,
        config: request.config.clone(),
        out: out.clone(),
        data_dir: data_dir
            .map(path::absolute)
            .transpose()
            .map_err(Error::input)?,
        shards: request.shards.join(","),
        count: args.jobs.get(),
        threads: threads.get(),
        bytes: request.bytes,
        seconds: request.seconds,
        arguments: &args.sbatch,
    };
    let scripts = (batch.sweep_script()?, batch.report_script()?);
    let say = |text: String| (!args.quiet).then(|| output::note(text));
    say(match request.rows {
        0 => "Every row is finished, so there is nothing to submit".into(),
        rows => format!(
            "{} to compute; each job needs up to {} and about {}",
            count(rows, "row"),
            bytes(request.bytes),
            duration(request.seconds),
        ),
    });
    let Some(sbatch) = sbatch else {
        return if request.rows == 0 {
            Ok(())
        } else {
            output::print(scripts.0)
        };
    };

    sbatch.check_array(request.last_shard, &args.sbatch)?;
    request
        .claim()
        .map_err(Error::input)?
        .iter()
        .for_each(output::warn);
    let folder = Folder::open(&out).map_err(Error::input)?;
    if request.rows == 0 {
        return report::present(folder.report(), &given, true, args.quiet);
    }
    let logs = given.join(slurm::LOGS);
    let unmade = |cause| Error::Input(format!("cannot make {}: {cause}", logs.display()));
    fs::create_dir_all(&logs).map_err(unmade)?;
    let array = sbatch.submit_sweep(&batch, &scripts.0)?;
    say(format!(
        "Submitted the job array {array}; its logs go to {}",
        logs.display()
    ));

    let by_hand = format!("sharplaw report {}", shell::quote(&given.to_string_lossy()));
    let (job, succeeded) = sbatch
        .submit_report(&batch, &scripts.1, &array, args.wait)
        .map_err(|refusal| {
            Error::Failed(format!(
                "{refusal}\nThe job array {array} goes on. When it ends, run: {by_hand}"
            ))
        })?;
    if !args.wait {
        say(format!(
            "Submitted job {job} to write the report. To look sooner: {by_hand}"
        ));
        return Ok(());
    }
    report::present(
        folder.gather().map(|gathered| gathered.results),
        &given,
        true,
        args.quiet,
    )?;
    match succeeded {
        true => Ok(()),
        false => Err(Error::Failed(format!(
            "the report job {job} failed; see its log in {}, or run: {by_hand}",
            logs.display()
        ))),
    }
}

fn without_slurm(args: &Args, out: &path::Path) -> Error {
    let [config, out] = [&args.config, out].map(|path| shell::quote(&path.to_string_lossy()));
    let sets = args.overrides.set.iter();
    let sets: String = sets
        .map(|set| format!(" --set {}", shell::quote(set)))
        .collect();
    let (jobs, last) = (args.jobs, args.jobs.get() - 1);
    Error::Input(format!(
        "sbatch is not on the PATH, so there is no Slurm to submit to\n\
         Any machines or scheduler that share a folder can do the same with --shard:\n  \
         sharplaw run {config}{sets} --out {out} --shard I/{jobs}    # for each I from 0 to {last}\n  \
         sharplaw report {out}"
    ))
}

//! Runs `sbatch`.
//!
//! It takes an option from its arguments first, then from `SBATCH_*` variables, and only then from
//! the script.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Output, Stdio};
use std::{env, io};

use super::receipt::Job;
use super::script::{Batch, LOGS};
use crate::error::{Error, Result};
use crate::output;

/// The variables that sbatch is not shown.
const WITHHELD: [&str; 9] = [
    // From inside an allocation these would reach the jobs, and pass for their own limits.
    "SLURM_CPUS_PER_TASK",
    "SLURM_MEM_PER_NODE",
    "SLURM_MEM_PER_CPU",
    // These would replace the array, or hold up the submission of the report.
    "SBATCH_ARRAY_INX",
    "SBATCH_WAIT",
    // These would divert or truncate the logs, or fail a job for want of its input.
    "SBATCH_OUTPUT",
    "SBATCH_ERROR",
    "SBATCH_OPEN_MODE",
    "SBATCH_INPUT",
];

/// The variables that replace a request of the planner's, each with the option that replaces it in
/// turn.
const OVERRIDING: [(&str, &str); 2] = [
    ("SBATCH_TIMELIMIT", "--time"),
    ("SBATCH_MEM_PER_NODE", "--mem"),
];

/// Refuses the user's arguments that would take the place of sharplaw's own.
pub fn check_arguments(arguments: &[String]) -> Result {
    for argument in arguments {
        let advice = match argument.split('=').next().unwrap_or_default() {
            "--wait" | "-W" => "put --wait before the --",
            "--quiet" | "-Q" => "it would hide the job's id; put --quiet before the --",
            "--wrap" => "sharplaw writes the script",
            "--array" => "--jobs sets the array's size",
            short if short.starts_with("-a") => "--jobs sets the array's size",
            _ => continue,
        };
        return Err(Error::Input(format!(
            "{argument} cannot be passed to sbatch: {advice}"
        )));
    }
    Ok(())
}

/// Whether the jobs may go to another cluster than this one.
fn names_clusters(arguments: &[String]) -> bool {
    let is_option = |argument: &String| {
        let name = argument.split('=').next().unwrap_or_default();
        name.starts_with("-M") || matches!(name, "--cluster" | "--clusters")
    };
    let is_set = |variable| env::var_os(variable).is_some_and(|value| !value.is_empty());
    arguments.iter().any(is_option) || is_set("SBATCH_CLUSTERS") || is_set("SLURM_CLUSTERS")
}

/// Warns of the variables that take the place of what the sweep needs.
fn warn_of_overrides(arguments: &[String]) {
    for (variable, option) in OVERRIDING {
        let is_given = |argument: &String| argument.split('=').next() == Some(option);
        if let Ok(value) = env::var(variable)
            && !arguments.iter().any(is_given)
        {
            output::warn(format_args!(
                "{variable}={value} replaces the {option} that sharplaw asks for; unset it if that is not meant"
            ));
        }
    }
}

/// The program `sbatch`.
pub struct Sbatch(PathBuf);

impl Sbatch {
    pub fn find() -> Option<Self> {
        let paths = env::var_os("PATH")?;
        let mut candidates = env::split_paths(&paths).map(|folder| folder.join("sbatch"));
        candidates.find(|path| path.is_file()).map(Self)
    }

    /// Refuses an array index that the cluster would, if the cluster tells its limit.
    pub fn check_array(&self, last: usize, arguments: &[String]) -> Result {
        if names_clusters(arguments) {
            return Ok(());
        }
        let scontrol = self.0.with_file_name("scontrol");
        let config = Command::new(scontrol).args(["show", "config"]).output();
        let config = config.map(|output| output.stdout).unwrap_or_default();
        let limit = String::from_utf8_lossy(&config).lines().find_map(|line| {
            let (key, value) = line.split_once('=')?;
            value
                .trim()
                .parse::<usize>()
                .ok()
                .filter(|_| key.trim() == "MaxArraySize")
        });
        match limit {
            Some(0) => Err(Error::input(
                "this cluster allows no job arrays (MaxArraySize is 0); submit `sharplaw run --shard I/N` as separate jobs",
            )),
            Some(limit) if last >= limit => Err(Error::Input(format!(
                "this cluster allows at most {limit} jobs in an array (MaxArraySize); lower --jobs"
            ))),
            _ => Ok(()),
        }
    }

    /// Submits the job array.
    pub fn submit_sweep(&self, batch: &Batch, script: &str) -> Result<Job> {
        warn_of_overrides(batch.arguments);
        let reply = self.submit(batch, "%A_%a.log", &[], script);
        reply.and_then(Reply::accepted).map_err(Error::Input)
    }

    /// Submits the report, to run when every task of `array` has ended. `afterok` would leave it
    /// waiting for ever after one failed cell or cancelled task.
    ///
    /// The flag is false if the job was waited for, and failed.
    pub fn submit_report(
        &self,
        batch: &Batch,
        script: &str,
        array: &Job,
        wait: bool,
    ) -> Result<(Job, bool)> {
        let mut own = vec![format!("--dependency=afterany:{}", array.id)];
        // Given several clusters sbatch would choose afresh, and the id means nothing on another.
        own.extend(
            array
                .cluster
                .iter()
                .map(|name| format!("--clusters={name}")),
        );
        own.extend(wait.then(|| "--wait".to_owned()));
        let reply = self.submit(batch, "report-%j.log", &own, script);
        let reply = reply.map_err(Error::Failed)?;
        // After waiting, sbatch exits as the job did.
        let succeeded = reply.status.success();
        let job = if wait {
            reply.queued()
        } else {
            reply.accepted()
        };
        Ok((job.map_err(Error::Failed)?, succeeded))
    }

    fn submit(
        &self,
        batch: &Batch,
        log: &str,
        own: &[String],
        script: &str,
    ) -> std::result::Result<Reply, String> {
        // Slurm expands the symbols of a pattern in the whole path.
        let logs = batch.out.join(LOGS).to_string_lossy().replace('%', "%%");
        let mut command = Command::new(&self.0);
        command.arg(format!("--output={logs}/{log}"));
        command.args(batch.arguments).args(own).arg("--parsable");
        for variable in WITHHELD {
            command.env_remove(variable);
        }
        let output = run_with_input(command, script)
            .map_err(|cause| format!("cannot run {}: {cause}", self.0.display()))?;
        Ok(Reply {
            status: output.status,
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        })
    }
}

fn run_with_input(mut command: Command, input: &str) -> io::Result<Output> {
    command.stdin(Stdio::piped());
    command.stdout(Stdio::piped());
    command.stderr(Stdio::piped());
    let mut child = command.spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // If sbatch exits without reading, what it printed says why.
        let _ = stdin.write_all(input.as_bytes());
    }
    child.wait_with_output()
}

/// How sbatch ended.
struct Reply {
    status: ExitStatus,
    stdout: String,
    stderr: String,
}

impl Reply {
    /// The job, if sbatch named one and succeeded.
    fn accepted(self) -> std::result::Result<Job, String> {
        match Job::announced(&self.stdout, &self.stderr) {
            Some(job) if !self.status.success() => Err(self.explain(&format!(
                "sbatch failed ({}), yet printed what may be a job's id, {job}; see whether squeue lists it",
                self.status
            ))),
            _ => self.queued(),
        }
    }

    /// The job, if sbatch named one, however it ended.
    fn queued(self) -> std::result::Result<Job, String> {
        let Some(job) = Job::announced(&self.stdout, &self.stderr) else {
            return Err(self.explain(if self.status.success() {
                "sbatch succeeded but printed no job's id; see whether squeue lists the job"
            } else {
                "sbatch did not take the job"
            }));
        };
        if !self.stderr.trim().is_empty() {
            output::note(&self.stderr);
        }
        Ok(job)
    }

    fn explain(&self, verdict: &str) -> String {
        match format!("{}{}", self.stdout, self.stderr).trim() {
            "" => verdict.to_owned(),
            printed => format!("{verdict}:\n{printed}"),
        }
    }
}

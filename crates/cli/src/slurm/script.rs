//! The batch scripts of a sweep and of its report.
//!
//! Requests are `#SBATCH` lines, so that the user's arguments override them. No path is put on
//! such a line, because sbatch does not read them as a shell would.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::invocation::Invocation;
use crate::shell;

/// The folder of logs within a run folder.
pub const LOGS: &str = "slurm";

/// A node may be slower than the estimate assumes, and a job that runs out of time loses its place.
const TIME_FACTOR: f64 = 4.0;
const SPARE_MINUTES: u64 = 15;

/// A sweep as Slurm is asked for it. The paths are absolute.
pub struct Batch<'a> {
    pub invocation: Invocation,
    pub config: PathBuf,
    pub out: PathBuf,
    pub data_dir: Option<PathBuf>,
    /// The array's indices, out of `count` shards.
    pub shards: String,
    pub count: usize,
    pub threads: usize,
    pub bytes: u64,
    pub seconds: f64,
    /// The user's own arguments to sbatch.
    pub arguments: &'a [String],
}

impl Batch<'_> {
    /// Threads and memory are not passed on: a task reads what Slurm granted it, so the user's
    /// `--cpus-per-task` and `--mem` take effect.
    pub fn sweep_script(&self) -> Result<String> {
        let minutes = ((TIME_FACTOR * self.seconds / 60.0) as u64).saturating_add(SPARE_MINUTES);
        let requests = [
            "job-name=sharplaw".into(),
            format!("array={}", self.shards),
            format!("cpus-per-task={}", self.threads),
            format!("time={minutes}"),
        ];
        // Slurm drops backslashes from the path of a log, and a job that cannot log does not start.
        if self.out.to_string_lossy().contains('\\') {
            let out = self.out.display();
            return Err(Error::Input(format!(
                "Slurm cannot write logs under {out}; choose an --out without a backslash"
            )));
        }
        let (config, out) = (word(&self.config)?, word(&self.out)?);
        let mut command = format!("run {config} --out {out} --offline");
        if let Some(folder) = &self.data_dir {
            command += &format!(" --data-dir {}", word(folder)?);
        }
        command += &format!(" --shard \"$SLURM_ARRAY_TASK_ID/{}\"", self.count);
        self.script(&requests, &command)
    }

    pub fn report_script(&self) -> Result<String> {
        let requests = [
            "job-name=sharplaw-report".into(),
            format!("time={SPARE_MINUTES}"),
        ];
        self.script(&requests, &format!("report --strict {}", word(&self.out)?))
    }

    fn script(&self, requests: &[String], command: &str) -> Result<String> {
        // sbatch refuses two kinds of memory request, even if one is only in the script.
        let asks_memory = |argument: &String| argument.starts_with("--mem-per-");
        let memory = format!("mem={}M", self.bytes.div_ceil(1 << 20));
        let memory = (!self.arguments.iter().any(asks_memory)).then_some(memory.as_str());
        // A requeued job starts from the top, which resumes it, and adds to its log.
        // Slurm would give the jobs this machine's ulimits, which are tight on a login node.
        let common = [
            "nodes=1",
            "ntasks=1",
            "requeue",
            "open-mode=append",
            "propagate=NONE",
        ];
        let requests = requests
            .iter()
            .map(String::as_str)
            .chain(memory)
            .chain(common);
        let lines: String = requests
            .map(|request| format!("#SBATCH --{request}\n"))
            .collect();
        let mut program = word(&self.invocation.program)?;
        for argument in &self.invocation.prefix {
            program += &format!(" {}", shell::quote(argument));
        }
        // With `exec`, Slurm's SIGTERM reaches sharplaw and not just the shell.
        Ok(format!("#!/bin/sh\n{lines}\nexec {program} {command}\n"))
    }
}

fn word(path: &Path) -> Result<String> {
    // sbatch takes a carriage return for a DOS line break, and refuses the script.
    let text = path
        .to_str()
        .filter(|text| !text.contains(char::is_control));
    let unfit = || {
        Error::Input(format!(
            "a batch script cannot hold the path {path:?}; rename it"
        ))
    };
    text.map(shell::quote).ok_or_else(unfit)
}

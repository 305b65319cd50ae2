//! Batch scripts, and the `sbatch` that takes them.
//!
//! Requests are `#SBATCH` lines, so that the user's arguments override them. No path is put on
//! such a line, because sbatch does not read them as a shell would.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use crate::error::{Error, Result};
use crate::shell;

/// The folder of logs within a run folder.
pub const LOGS: &str = "slurm";

/// A node may be slower than the estimate assumes, and a job that runs out of time loses its place.
const TIME_FACTOR: f64 = 4.0;
const SPARE_MINUTES: u64 = 15;

/// A sweep as Slurm is asked for it. The paths are absolute.
pub struct Batch<'a> {
    pub program: PathBuf,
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
        let common = ["nodes=1", "ntasks=1", "requeue", "open-mode=append"];
        let requests = requests
            .iter()
            .map(String::as_str)
            .chain(memory)
            .chain(common);
        let lines: String = requests
            .map(|request| format!("#SBATCH --{request}\n"))
            .collect();
        let program = word(&self.program)?;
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

/// A submitted job.
pub struct Job {
    pub id: String,
    /// False if it was waited for, and failed.
    pub succeeded: bool,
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
    pub fn check_array(&self, last: usize) -> Result {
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

    /// Submits the job array, and returns its id.
    pub fn submit_sweep(&self, batch: &Batch, script: &str) -> Result<String> {
        Ok(self
            .submit(batch, "%A_%a.log", &[], script)
            .map_err(Error::Input)?
            .id)
    }

    /// Submits the report, to run when every task of `array` has ended. `afterok` would leave it
    /// waiting for ever after one failed cell or cancelled task.
    pub fn submit_report(
        &self,
        batch: &Batch,
        script: &str,
        array: &str,
        wait: bool,
    ) -> Result<Job> {
        let dependency = format!("--dependency=afterany:{array}");
        let mut own = vec![dependency.as_str()];
        own.extend(wait.then_some("--wait"));
        self.submit(batch, "report-%j.log", &own, script)
            .map_err(Error::Failed)
    }

    fn submit(
        &self,
        batch: &Batch,
        log: &str,
        own: &[&str],
        script: &str,
    ) -> std::result::Result<Job, String> {
        // Slurm expands the symbols of a pattern in the whole path.
        let logs = batch.out.join(LOGS).to_string_lossy().replace('%', "%%");
        let mut command = Command::new(&self.0);
        command.arg(format!("--output={logs}/{log}"));
        command.args(batch.arguments).args(own).arg("--parsable");
        // From inside an allocation these would reach the jobs, and pass for their own limits.
        for inherited in [
            "SLURM_CPUS_PER_TASK",
            "SLURM_MEM_PER_NODE",
            "SLURM_MEM_PER_CPU",
        ] {
            command.env_remove(inherited);
        }
        command
            .env_remove("SBATCH_ARRAY_INX")
            .env_remove("SBATCH_WAIT");
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut run = || -> io::Result<_> {
            let mut child = command.spawn()?;
            // If sbatch exits without reading, what it printed says why.
            let _ = child
                .stdin
                .take()
                .map(|mut stdin| stdin.write_all(script.as_bytes()));
            child.wait_with_output()
        };
        let output = run().map_err(|cause| format!("cannot run {}: {cause}", self.0.display()))?;
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        // The line is `id` or `id;cluster`, and a site's wrapper may print others around it.
        let mut ids = stdout
            .lines()
            .filter_map(|line| line.trim().split(';').next());
        let id = ids.rfind(|id| id.parse::<u64>().is_ok());
        let id = id.ok_or_else(|| {
            format!(
                "sbatch did not take the job:\n{}",
                format!("{stdout}{stderr}").trim()
            )
        })?;
        if !stderr.trim().is_empty() {
            crate::output::note(&stderr);
        }
        Ok(Job {
            id: id.to_owned(),
            succeeded: output.status.success(),
        })
    }
}

//! How the command was started, so that it can start itself again, here or in a batch job.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, fs, io};

static HOSTED: OnceLock<Invocation> = OnceLock::new();

/// A command line that runs sharplaw.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// The executable: sharplaw itself, an interpreter, or the dynamic loader.
    pub program: PathBuf,
    /// The arguments that make an interpreter or a loader run sharplaw.
    pub prefix: Vec<String>,
    /// sharplaw's own arguments.
    pub arguments: Vec<OsString>,
}

impl Invocation {
    /// Records that this process is an interpreter which was started so.
    pub(crate) fn host(self) {
        _ = HOSTED.set(self);
    }

    /// That of this process.
    pub(crate) fn current() -> io::Result<Self> {
        if let Some(hosted) = HOSTED.get() {
            return Ok(hosted.clone());
        }
        Ok(Self {
            program: env::current_exe()?,
            prefix: loader_arguments(),
            arguments: env::args_os().skip(1).collect(),
        })
    }
}

/// Started as `ld.so [OPTIONS] sharplaw`, as for another glibc, the executable is the loader. Only
/// the kernel's command line then has the words between the two.
fn loader_arguments() -> Vec<String> {
    let line = fs::read("/proc/self/cmdline").unwrap_or_default();
    let line = String::from_utf8_lossy(&line);
    let words: Vec<&str> = line.split_terminator('\0').collect();
    let hidden = words.len().saturating_sub(env::args_os().len());
    let between = words.into_iter().skip(1).take(hidden);
    between.map(String::from).collect()
}

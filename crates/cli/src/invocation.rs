//! How the command was started, so that it can start itself again, here or in a batch job.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, io};

static HOSTED: OnceLock<Invocation> = OnceLock::new();

/// A command line that runs sharplaw.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// The executable: sharplaw itself, or an interpreter.
    pub program: PathBuf,
    /// The arguments that make an interpreter run sharplaw.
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
            prefix: Vec::new(),
            arguments: env::args_os().skip(1).collect(),
        })
    }
}

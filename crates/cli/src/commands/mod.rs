//! The subcommands, one a file.

mod completions;

use crate::Context;
use crate::error::Result;

/// A subcommand. Its help is the doc comment of its `Args`.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result {
        match self {
            Self::Completions(args) => completions::run(args, context),
        }
    }
}

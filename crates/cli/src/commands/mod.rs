//! The subcommands, one a file.

mod activations;
mod completions;
pub mod data;
mod inspect;
mod report;
mod run;
mod submit;
mod new;
mod new_activation;

use crate::Context;
use crate::error::Result;

/// A subcommand. Its help is the doc comment of its `Args`.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Report(report::Args),
    Submit(submit::Args),
    Activations(activations::Args),
    Inspect(inspect::Args),
    Data(data::Args),
    New(new::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result {
        match self {
            Self::Run(args) => run::run(args, context),
            Self::Report(args) => report::run(args, context),
            Self::Submit(args) => submit::run(args, context),
            Self::Activations(args) => activations::run(args, context),
            Self::Inspect(args) => inspect::run(args, context),
            Self::Data(args) => data::run(args, context),
            Self::New(args) => new::run(args, context),
            Self::Completions(args) => completions::run(args, context),
        }
    }
}

//! The subcommands, one a file.

mod activations;
mod completions;
pub mod data;
mod inspect;
mod new;
mod new_activation;
mod predict;
mod report;
mod reproduce;
mod run;
mod schema;
mod submit;
mod test;

use crate::Context;
use crate::error::Result;

/// A subcommand. Its help is the doc comment of its `Args`.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Reproduce(reproduce::Args),
    Report(report::Args),
    Submit(submit::Args),
    Predict(predict::Args),
    Activations(activations::Args),
    Inspect(inspect::Args),
    Data(data::Args),
    New(new::Args),
    Test(test::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result {
        match self {
            Self::Run(args) => run::run(args, context),
            Self::Reproduce(args) => reproduce::run(args, context),
            Self::Report(args) => report::run(args, context),
            Self::Submit(args) => submit::run(args, context),
            Self::Predict(args) => predict::run(args, context),
            Self::Activations(args) => activations::run(args, context),
            Self::Inspect(args) => inspect::run(args, context),
            Self::Data(args) => data::run(args, context),
            Self::New(args) => new::run(args, context),
            Self::Test(args) => test::run(args, context),
            Self::Schema(args) => schema::run(args, context),
            Self::Completions(args) => completions::run(args, context),
        }
    }
}

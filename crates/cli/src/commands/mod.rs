//! The subcommands, one a file, and the `execution` that several share.

mod activations;
mod completions;
mod data;
mod execution;
mod inspect;
mod new;
mod new_activation;
pub mod predict;
mod report;
mod reproduce;
mod run;
mod schema;
mod search;
mod submit;
mod test;

use clap::CommandFactory;

use crate::context::Context;
use crate::error::Result;

const EXAMPLES: &str = "\
Examples:
  sharplaw reproduce fig3          Run one of the paper's experiments
  sharplaw new experiment width    Write width.toml, a config to start from
  sharplaw run width.toml          Run it into runs/width/
  sharplaw inspect 'x * tanh(x)'   See which theorem covers an activation

Exit status: 0 done; 1 a cell failed, a snapshot did not hold or a search found no winner;
2 bad input; 130 stopped.";

/// Measure how sensitive a model that fits its training data exactly is to its input
#[derive(Debug, clap::Parser)]
#[command(name = "sharplaw", bin_name = "sharplaw", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// A subcommand. Its help is the doc comment of its `Args`.
#[derive(Debug, clap::Subcommand)]
enum Command {
    Run(run::Args),
    Reproduce(reproduce::Args),
    Report(report::Args),
    Submit(submit::Args),
    Predict(predict::Args),
    Search(search::Args),
    Activations(activations::Args),
    Inspect(inspect::Args),
    Data(data::Args),
    New(new::Args),
    Test(test::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

impl Cli {
    pub fn run(self, context: &Context) -> Result {
        match self.command {
            Command::Run(args) => run::run(args, context),
            Command::Reproduce(args) => reproduce::run(args, context),
            Command::Report(args) => report::run(args, context),
            Command::Submit(args) => submit::run(args, context),
            Command::Predict(args) => predict::run(args, context),
            Command::Search(args) => search::run(args, context),
            Command::Activations(args) => activations::run(args, context),
            Command::Inspect(args) => inspect::run(args, context),
            Command::Data(args) => data::run(args, context),
            Command::New(args) => new::run(args, context),
            Command::Test(args) => test::run(args, context),
            Command::Schema(args) => schema::run(args, context),
            Command::Completions(args) => completions::run(args, Self::command()),
        }
    }
}

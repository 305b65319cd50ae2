//! `sharplaw data`.

mod check;
mod fetch;

pub use self::fetch::ensure;
use crate::Context;
use crate::error::Result;

const EXAMPLES: &str = "\
Examples:
  sharplaw data fetch mnist
  sharplaw data check width.toml";

/// Download a dataset, or test a data source against the paper's assumption
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Fetch(fetch::Args),
    Check(check::Args),
}

pub fn run(args: Args, context: &Context) -> Result {
    match args.command {
        Command::Fetch(args) => fetch::run(args),
        Command::Check(args) => check::run(args, context),
    }
}

//! `sharplaw new`.

use super::new_activation;
use crate::Context;
use crate::error::Result;

/// Write a working starter
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    starter: Starter,
}

#[derive(Debug, clap::Subcommand)]
enum Starter {
    Activation(new_activation::Args),
}

pub fn run(args: Args, context: &Context) -> Result {
    match args.starter {
        Starter::Activation(args) => new_activation::run(args, context),
    }
}

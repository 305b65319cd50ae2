//! `sharplaw schema`.

use crate::context::Context;
use crate::error::Result;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  sharplaw schema config > sharplaw.schema.json

Editors that use Taplo then complete and check any config that starts with
  #:schema ./sharplaw.schema.json";

/// Print the JSON Schema of configs or of manifests, for an editor
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The kind of file
    #[arg(default_value = "config")]
    file: File,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum File {
    /// An experiment
    Config,
    /// An activation
    Manifest,
}

pub fn run(args: Args, _: &Context) -> Result {
    let schema = match args.file {
        File::Config => sharplaw_config::schema(),
        File::Manifest => sharplaw_config::manifest_schema(),
    };
    output::print(format_args!("{schema:#}"))
}

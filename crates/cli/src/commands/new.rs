//! `sharplaw new`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};

use super::new_activation;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  sharplaw new experiment width
  sharplaw new activation bump
  sharplaw new activation spline --lang rust";

const STARTER: &str = include_str!("experiment.toml");

/// Write a working config or activation to start from
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    starter: Starter,
}

#[derive(Debug, clap::Subcommand)]
enum Starter {
    /// Write NAME.toml, a small experiment that runs as it is
    #[command(after_help = "Examples:\n  sharplaw new experiment width && sharplaw run width.toml")]
    Experiment {
        /// The name of the config, and of its run folder
        name: String,
    },
    Activation(new_activation::Args),
}

pub fn run(args: Args, context: &Context) -> Result {
    match args.starter {
        Starter::Experiment { name } => experiment(&name),
        Starter::Activation(args) => new_activation::run(args, context),
    }
}

fn experiment(name: &str) -> Result {
    let name = name.strip_suffix(".toml").unwrap_or(name);
    let plain = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    if !name.starts_with(char::is_alphanumeric) || !name.chars().all(plain) {
        return Err(Error::Input(format!(
            "{name:?} cannot name an experiment: start with a letter or digit, and use only \
             letters, digits, `_`, `-` and `.`"
        )));
    }
    let path = format!("{name}.toml");
    let mut file = File::create_new(&path).map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => {
            Error::Input(format!("{path} already exists; choose another name"))
        }
        _ => Error::Input(format!("cannot create {path}: {cause}")),
    })?;
    write!(file, "title = \"{name}\"\n{STARTER}").map_err(|cause| {
        // Half a starter would only be in the way of the next try.
        let _ = fs::remove_file(&path);
        Error::Failed(format!("cannot write {path}: {cause}"))
    })?;
    output::print(format_args!(
        "Wrote {path}. Run it with: sharplaw run {path}"
    ))
}

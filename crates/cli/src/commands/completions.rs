//! `sharplaw completions`.

use clap_complete::Shell;

use crate::error::Result;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  sharplaw completions bash > ~/.local/share/bash-completion/completions/sharplaw
  sharplaw completions fish > ~/.config/fish/completions/sharplaw.fish";

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: Args, mut command: clap::Command) -> Result {
    // Into memory first, since clap_complete panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "sharplaw", &mut script);
    output::print(String::from_utf8_lossy(&script))
}

//! The flags that several commands share. Flatten them into a command's `Args`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::builder::FalseyValueParser;
use sharplaw_runner::Shard;

/// Changes to a config.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct SetFlags {
    /// Override a key of the config with a TOML value, as in data.n=[100,200]; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

/// Where datasets come from.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct DataFlags {
    /// The folder that holds datasets [default: $SHARPLAW_DATA_DIR, else the user's cache]
    #[arg(long, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,

    /// Never download a dataset
    #[arg(long, env = "SHARPLAW_OFFLINE", hide_env_values = true, value_parser = FalseyValueParser::new())]
    pub offline: bool,
}

/// How much of the machine to use.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct MachineFlags {
    /// Threads to compute on [default: the cores that this process may use]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    pub threads: Option<NonZeroUsize>,

    /// Memory to stay within, as in 4GiB [default: most of what this process may use]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    pub memory: Option<u64>,
}

/// The flags of `run`, which `reproduce` takes too.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct RunFlags {
    /// Where to write [default: a folder under runs/, named after the config]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,

    #[command(flatten)]
    pub overrides: SetFlags,

    #[command(flatten)]
    pub machine: MachineFlags,

    #[command(flatten)]
    pub data: DataFlags,

    /// Print the cells, the plan, and the memory and time to expect; write nothing
    #[arg(long)]
    pub dry_run: bool,

    /// Compute again the stored rows that sharplaw 0.1.0 may have got wrong
    #[arg(long)]
    pub recheck: bool,

    /// Compute only share I of N, counting from 0; `sharplaw report` merges the shares
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,

    /// Print only warnings and errors
    #[arg(long, short)]
    pub quiet: bool,
}

/// A number of threads or jobs.
pub fn parse_count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "give a whole number of 1 or more")
}

/// A size with its unit, in bytes.
pub fn parse_memory(text: &str) -> Result<u64, String> {
    match text.parse::<ByteSize>() {
        // A bare number is megabytes to Slurm and bytes elsewhere, so it is not guessed at.
        Ok(size) if size.as_u64() > 0 && text.ends_with(char::is_alphabetic) => Ok(size.as_u64()),
        _ => Err("give a size with its unit, such as 4GiB or 500MB".into()),
    }
}

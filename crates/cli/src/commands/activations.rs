//! `sharplaw activations`.

use std::path::PathBuf;

use sharplaw_activation::{Entry, Params, shortest};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  sharplaw activations                  The standard ones, and those in SHARPLAW_PLUGINS
  sharplaw activations my-activations   Also load and check the manifests in a folder";

/// List the activations found, and where each comes from
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Further manifests, or folders of them, as in a config's `plugins`
    plugins: Vec<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result {
    let mut registry = context.registry()?;
    for path in &args.plugins {
        registry.add_path(path).map_err(Error::input)?;
    }
    for note in registry.notes() {
        output::note(format_args!("note: {note}"));
    }

    let (mut rows, mut faults) = (Vec::new(), Vec::new());
    for entry in registry.entries() {
        // Only a loaded library can say what its parameters are.
        match registry.resolve(&entry.manifest.name, &Params::new()) {
            Ok(resolved) => rows.push(row(entry, &resolved.params)),
            Err(fault) => faults.push(fault.to_string()),
        }
    }
    output::print(output::table(
        &["name", "from", "parameters", "definition", "description"],
        &rows,
    ))?;
    match faults.is_empty() {
        true => Ok(()),
        false => Err(Error::Input(faults.join("\nerror: "))),
    }
}

fn row(
    Entry {
        manifest, origin, ..
    }: &Entry,
    params: &Params,
) -> Vec<String> {
    let defaults = params
        .iter()
        .map(|(name, &value)| format!("{name}={}", shortest(value)));
    vec![
        manifest.name.clone(),
        origin.to_string(),
        defaults.collect::<Vec<_>>().join(","),
        abridged(manifest.formula.as_deref().unwrap_or("native library"), 44),
        abridged(manifest.description.as_deref().unwrap_or_default(), 70),
    ]
}

/// Keeps one long entry from widening the whole table.
fn abridged(text: &str, width: usize) -> String {
    match text.chars().count() <= width {
        true => text.into(),
        false => text.chars().take(width - 1).chain(['…']).collect(),
    }
}

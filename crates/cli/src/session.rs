//! A command's config, and the folder that it runs into.

use std::path::{Path, PathBuf};

use sharplaw_runner::{Experiment, Folder, Run};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::flags::SetFlags;
use crate::output;

/// Reads a config with its overrides, and prints its notes.
pub fn load(path: &Path, overrides: &SetFlags, context: &Context) -> Result<Experiment> {
    let experiment =
        sharplaw_config::load(path, &overrides.set, context.registry()?).map_err(Error::input)?;
    print_notes(&experiment);
    Ok(experiment)
}

/// Says what the user should know of a config.
pub fn print_notes(experiment: &Experiment) {
    for note in &experiment.notes {
        output::note(format_args!("note: {note}"));
    }
}

/// The run folder whose `run.toml` this config is, if it is one.
fn recording_folder(config: &Path) -> Option<Folder> {
    let beside = config.parent().filter(|parent| *parent != Path::new(""));
    let beside = config
        .ends_with("run.toml")
        .then(|| beside.unwrap_or(Path::new(".")))?;
    Folder::open(beside).ok()
}

/// How a run differs from the one whose `run.toml` is its config. In that one's own folder a
/// difference is refused. Elsewhere it would pass for a repeat.
pub fn about_repeat(run: &Run<'_>, config: &Path, out: Option<&Path>) -> Vec<String> {
    let out = out.and_then(|out| out.canonicalize().ok());
    let is_elsewhere = |earlier: &Folder| earlier.path().canonicalize().ok() != out;
    let earlier = recording_folder(config).filter(is_elsewhere);
    let differences = earlier.iter().flat_map(|earlier| run.differences(earlier));
    let warning =
        |difference| format!("this is not a repeat of {}: {difference}", config.display());
    differences.map(warning).collect()
}

/// `runs/` and the config's stem. A run folder's own `run.toml` goes on in that folder.
pub fn default_folder(config: &Path) -> PathBuf {
    if let Some(folder) = recording_folder(config) {
        return folder.path().to_owned();
    }
    // The stem of `...toml` is `..`, which would lead out of runs/.
    let stem = config
        .file_stem()
        .filter(|stem| Path::new(stem).file_name().is_some());
    Path::new("runs").join(stem.unwrap_or("run".as_ref()))
}

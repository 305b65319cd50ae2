//! The top of a config.

use std::path::Path;

use sharplaw_activation::Registry;
use sharplaw_features::schedule::METHOD;
use sharplaw_runner::{Experiment, ExperimentSpec};
use sharplaw_sweep::Settings;

use crate::error::{Error, Result};
use crate::inputs::Inputs;
use crate::node::Node;
use crate::section::Section;
use crate::sizes::CellCount;
use crate::{activations, data, document, keys, limits, model, plots, settings, swept};

/// Reads a config or a `run.toml`, after each `KEY=VALUE` of `overrides`. The activations are those
/// of `registry` and of the config's own `plugins`. The experiment's paths are absolute.
pub fn load(path: &Path, overrides: &[String], registry: Registry) -> Result<Experiment> {
    let name = path.display().to_string();
    let folder = path.parent().unwrap_or(Path::new(""));
    parse(&name, &document::read(path)?, folder, overrides, registry)
}

/// The same for a `text` that messages call `name`, and whose paths start from `folder`.
pub fn parse(
    name: &str,
    text: &str,
    folder: &Path,
    overrides: &[String],
    registry: Registry,
) -> Result<Experiment> {
    parse_with(name, text, folder, overrides, registry, &Inputs::default())
}

/// The same for a config that names some of `inputs`.
pub fn parse_with(
    name: &str,
    text: &str,
    folder: &Path,
    overrides: &[String],
    registry: Registry,
    inputs: &Inputs,
) -> Result<Experiment> {
    let mut root = document::parse(name, text, folder, overrides)?;
    if let Some(entry) = root.entry("search") {
        let reason = "a config with [search] is for `sharplaw search`, which writes an \
                      experiment.toml to run";
        return Err(entry.place.error(reason));
    }
    check(read_all(&mut root, registry, inputs)?)
}

/// The experiment of a whole config, which it resolves.
pub(crate) fn read_all(
    root: &mut Node,
    registry: Registry,
    inputs: &Inputs,
) -> Result<ExperimentSpec> {
    let mut spec = read(root, registry, inputs)?;
    if let Some(mut plot) = root.get("plot").cloned() {
        spec.plots = plots::read_for(&mut plot, &spec)?;
    }
    if let toml::Value::Table(resolved) = root.to_toml() {
        spec.config = resolved;
    }
    Ok(spec)
}

pub(crate) fn check(spec: ExperimentSpec) -> Result<Experiment> {
    spec.check()
        .map_err(|error| Error::Mistake(error.to_string()))
}

fn read(root: &mut Node, mut registry: Registry, inputs: &Inputs) -> Result<ExperimentSpec> {
    let mut top = Section::open(root, "the config", keys::TOP)?;
    let title = top
        .get("title")
        .map(Node::text)
        .transpose()?
        .map(str::to_owned);
    let seed = top.or("seed", 0);
    let whole = seed.plain().and_then(toml::Value::as_integer);
    let whole = whole.and_then(|seed| u64::try_from(seed).ok());
    let mut settings = Settings {
        seed: whole.ok_or_else(|| seed.expected("a whole number of 0 or more"))?,
        independent: top.choice("draws", keys::DRAWS)?,
        ..Settings::default()
    };
    let trials = top.or("trials", 10);
    let trials_place = trials.place.clone();
    let trials = trials.count(1..=limits::TRIALS)?;
    activations::add_plugins(top.or("plugins", toml::value::Array::new()), &mut registry)?;

    let bounds = top.get("measure").and_then(|measure| measure.get("bounds"));
    let bounds = bounds.map(|bounds| bounds.place.clone());
    let data = top.require("data", "[data] followed by `source`, `d` and `n`")?;
    let blocks = data::read(data, bounds.as_ref(), &registry, inputs)?;
    let has_several_d = blocks.iter().any(|block| block.dimensions.len() > 1);
    let model = top.require("model", "[model] followed by `kind`, `activation` and `k`")?;
    let model = model::read(model, has_several_d, &registry, inputs)?;
    top.resolve(
        "plugins",
        activations::own_manifests(&model.activations.resolved, &registry),
    );
    let solver = settings::solver(
        top.or("solver", toml::Table::new()),
        &model.families,
        &mut settings,
    )?;
    let scales = settings::measure(
        top.or("measure", toml::Table::new()),
        &model.families,
        &mut settings,
    )?;

    let mut keys = swept::read(&mut top)?;
    keys.extend(solver.methods.map(|methods| (&METHOD, methods)));

    let mut spec = ExperimentSpec {
        title,
        trials,
        keys,
        settings,
        scales,
        data: Vec::new(),
        families: model.families,
        activations: model.activations.resolved,
        parameters: model.activations.parameters.into_iter().collect(),
        ridges: solver.ridges,
        weights: model.weights,
        plots: Vec::new(),
        notes: registry.notes(),
        config: toml::Table::new(),
    };
    let mut count = CellCount::new(&model.k, trials, trials_place);
    let cells_of_a_size = spec.cells_of_a_size() * spec.scales.len() as f64;
    for block in blocks {
        spec.data.extend(block.sweeps(&mut count, cells_of_a_size)?);
    }
    // Only now are the cells known to be few enough to list.
    spec.settings.save = settings::save(&mut top, &spec)?;
    swept::resolve(&mut top, &spec)?;
    if let Some((place, reason)) = model.k.infinite().zip(spec.why_no_limit()) {
        return Err(place.error(reason));
    }
    spec.notes.extend(data::note(&spec.data));
    Ok(spec)
}

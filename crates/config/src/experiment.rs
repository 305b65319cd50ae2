//! A checked experiment.

use std::path::Path;

use sharplaw_activation::{Registry, Resolved};
use sharplaw_data::{ArrayPath, Origin, Source, Spec, Store};
use sharplaw_report::{Columns, PlotSpec, Value};
use sharplaw_sweep::{Cell, Model, Settings, Subject};

use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::node::Node;
use crate::section::Section;
use crate::{activations, data, document, keys, limits, model, plots, settings};

/// Everything that a config asks for, checked. Its paths are absolute.
///
/// The fields are for reading: change an experiment with an override, so that it is checked again.
#[derive(Clone)]
pub struct Experiment {
    /// The heading of the report.
    pub title: Option<String>,
    /// Draws of each cell.
    pub trials: usize,
    /// How cells are solved and what is measured; see also [`Experiment::settings_for`].
    pub settings: Settings,
    /// Where the points come from.
    pub data: Spec,
    /// A sampler's values of d. Empty for a dataset, whose d is known once it is opened.
    pub dimensions: Vec<usize>,
    /// The kinds of model.
    pub models: Vec<Model>,
    /// What [`Cell::activation`] indexes. No two have one label.
    pub activations: Vec<Resolved>,
    /// The first layer, if it is not drawn.
    pub weights: Option<ArrayPath>,
    /// The figures asked for.
    pub plots: Vec<PlotSpec>,
    /// What the user should be told, such as a manifest shadowing a standard one.
    pub notes: Vec<String>,
    parameters: Vec<String>,
    grid: Grid,
    resolved: Node,
}

impl Experiment {
    /// Reads a config or a `run.toml`, after each `KEY=VALUE` of `overrides`. The activations are
    /// those of `registry` and of the config's own `plugins`.
    pub fn load(path: &Path, overrides: &[String], registry: Registry) -> Result<Self> {
        let (name, text) = (path.display().to_string(), document::read(path)?);
        let folder = path.parent().unwrap_or(Path::new(""));
        Self::parse(&name, &text, folder, overrides, registry)
    }

    /// The same for a `text` that messages call `name`, and whose paths start from `folder`.
    pub fn parse(
        name: &str,
        text: &str,
        folder: &Path,
        overrides: &[String],
        registry: Registry,
    ) -> Result<Self> {
        Self::read(document::parse(name, text, folder, overrides)?, registry)
    }

    fn read(mut root: Node, mut registry: Registry) -> Result<Self> {
        let mut top = Section::open(&mut root, "the config", keys::TOP)?;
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
        let (trials_place, trials) = (trials.place.clone(), trials.count(1..=limits::TRIALS)?);
        activations::add_plugins(top.or("plugins", toml::value::Array::new()), &mut registry)?;

        let data = data::read(top.require("data", "[data] followed by `source`, `d` and `n`")?)?;
        settings.test_points = data.test_points;
        let model = top.require("model", "[model] followed by `kind`, `activation` and `k`")?;
        let model = model::read(model, &data.dimensions, &registry)?;
        let (models, resolved) = (model.kinds, model.activations.resolved);
        top.resolve("plugins", activations::own_manifests(&resolved, &registry));

        let grid = Grid {
            ridges: settings::solver(top.or("solver", toml::Table::new()), &models, &mut settings)?,
            deltas: settings::measure(
                top.or("measure", toml::Table::new()),
                &models,
                &mut settings,
            )?,
            models: models.clone(),
            activations: resolved.len(),
            n: data.n,
            k: model.k,
            output_scales: model.output_scales,
            trials,
            trials_place,
        };
        match data.spec.origin {
            Origin::Sampler { .. } => grid.check(&data.dimensions)?,
            Origin::Images { set, .. } => grid.check(&[set.d()])?,
            // `cells` checks these once the files have given their d.
            Origin::Files { .. } if grid.n.needs_d() || grid.k.needs_d() => {}
            Origin::Files { .. } => grid.check(&[1])?,
        }

        let notes = registry
            .notes()
            .into_iter()
            .chain(data::note(&data.spec))
            .collect();
        let plot = top.get("plot").cloned();
        let mut experiment = Self {
            title,
            trials,
            settings,
            data: data.spec,
            dimensions: data.dimensions,
            models,
            activations: resolved,
            weights: model.weights,
            plots: Vec::new(),
            notes,
            parameters: model.activations.parameters.into_iter().collect(),
            grid,
            resolved: root,
        };
        if let Some(mut plot) = plot {
            experiment.plots = plots::read(&mut plot, &experiment)?;
        }
        Ok(experiment)
    }

    /// The cells in dimension `d`. This fails only for the user's own files, where a size that is
    /// a formula of d could not be checked before.
    pub fn cells(&self, d: usize) -> Result<Vec<Cell>> {
        self.grid.cells(d)
    }

    /// The activations, as a sweep takes them.
    pub fn subjects(&self) -> Vec<Subject> {
        let subject = |one: &Resolved| Subject::new(one.label.clone(), one.function.clone());
        self.activations.iter().map(subject).collect()
    }

    /// The settings, with a default number of test points cut down to those that `source` has.
    pub fn settings_for(&self, source: &Source) -> Settings {
        let mut settings = self.settings;
        if let (None, Some(rows)) = (self.data_key("test_points"), source.available()) {
            settings.test_points = settings.test_points.min(rows.test);
        }
        settings
    }

    /// Opens the data, one source at a time: a sampler at each d, or a dataset at its own.
    pub fn sources(&self, store: &Store) -> impl Iterator<Item = Result<Source>> {
        (0..self.dimensions.len().max(1)).map(move |index| {
            let d = self.dimensions.get(index).copied();
            Source::open(&self.data, d, self.settings.seed, store)
                .map_err(|error| self.locate(error))
        })
    }

    /// An error of the data source, with a caret under the key of `[data]` that it blames.
    pub fn locate(&self, error: sharplaw_data::Error) -> Error {
        let sharplaw_data::Error::Setting { key, .. } = &error else {
            return Error::Data(error);
        };
        match self.data_key(key) {
            Some(node) => node.place.error(error),
            None => Error::Data(error),
        }
    }

    fn data_key(&self, key: &str) -> Option<&Node> {
        self.resolved.get("data")?.get(key)
    }

    /// The columns of the results.
    pub fn columns(&self) -> Columns {
        let fixed = [
            "model",
            "data",
            "activation",
            "d",
            "n",
            "k",
            "p",
            "ridge",
            "scale",
        ];
        let mut keys = fixed.map(String::from).to_vec();
        keys.extend(
            self.models
                .contains(&Model::Network)
                .then(|| "output_scale".into()),
        );
        keys.extend(self.settings.attack.then(|| "delta".into()));
        keys.extend(self.parameters.iter().map(|name| format!("param_{name}")));
        let metrics = sharplaw_sweep::columns(&self.settings, &self.models).into_iter();
        let text_metrics = metrics
            .clone()
            .filter(|name| sharplaw_sweep::is_text_column(name));
        Columns {
            keys,
            metrics: metrics.map(String::from).collect(),
            text_metrics: text_metrics.map(String::from).collect(),
        }
    }

    /// A cell's value in each of [`Columns::keys`].
    pub fn key(&self, data: &str, d: usize, cell: &Cell) -> Vec<Value> {
        let text = |text: &str| Value::Text(text.into());
        let optional = |number: Option<f64>| number.map_or(Value::Empty, Value::Number);
        let activation = &self.activations[cell.activation];
        let mut key = vec![text(cell.model.name()), text(data), text(&activation.label)];
        key.extend(
            [
                d as f64,
                cell.n as f64,
                cell.k.as_f64(),
                cell.p(d),
                cell.ridge,
            ]
            .map(Value::Number),
        );
        key.push(text(self.settings.scale.name()));
        key.extend(
            self.models
                .contains(&Model::Network)
                .then(|| optional(cell.output_scale)),
        );
        key.extend(self.settings.attack.then(|| optional(cell.delta)));
        let parameter = |name| optional(activation.params.get(name).copied());
        key.extend(self.parameters.iter().map(parameter));
        key
    }

    /// The resolved config: the overrides applied, the defaults filled in, the paths absolute, and
    /// the user's manifests written out. It reads back, from any folder, as this experiment.
    pub fn to_toml(&self) -> toml::Table {
        match self.resolved.to_toml() {
            toml::Value::Table(table) => table,
            _ => unreachable!("the config was opened as a table"),
        }
    }
}

impl std::fmt::Debug for Experiment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Experiment").field(&self.to_toml()).finish()
    }
}

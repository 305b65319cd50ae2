//! A fitted model as plain data, for `pickle`: what it was drawn from, and what it has learned.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use faer::Mat;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};
use sharplaw_activation::{Manifest, Params, Resolved};
use sharplaw_core::{Key, KeyValues};
use sharplaw_features::{Blueprint, FAMILIES, Learned, NamedActivation};
use sharplaw_sweep::Scale;

use crate::activation::registry;
use crate::arrays::{Columns, Rows};
use crate::error::{Error, Result};
use crate::function::Function;
use crate::model::{Fitted, Model, memory_to_hold};
use crate::task::{Task, Watch};

/// The name of the first layer among the arrays, if it was given and not drawn.
const WEIGHTS: &str = "weights";

/// What is not an array. Pickles hold this as JSON, so a field can be added only with a default.
#[derive(Deserialize, Serialize)]
struct Header {
    kind: String,
    keys: BTreeMap<String, f64>,
    k: Option<usize>,
    seed: u64,
    trial: u64,
    salt: u64,
    sqrt_d: bool,
    description: String,
    label: String,
    params: Params,
    manifest: Option<Manifest>,
    fingerprint: String,
    /// The arrays that only the predictor holds.
    learned: Vec<String>,
}

pub fn of(fitted: &Fitted) -> Result<(String, BTreeMap<String, Rows>)> {
    let Fitted {
        blueprint,
        activation,
        ..
    } = fitted;
    let learned = fitted.predictor.learned();
    let keys = blueprint.keys.iter();
    let header = Header {
        kind: blueprint.family.name().into(),
        keys: keys
            .map(|(key, value)| (key.name().into(), value))
            .collect(),
        k: blueprint.k,
        seed: blueprint.streams.seed,
        trial: blueprint.streams.trial,
        salt: blueprint.streams.salt,
        sqrt_d: fitted.scale == Scale::SqrtD,
        description: fitted.description.clone(),
        label: activation.label.clone(),
        params: activation.params.clone(),
        manifest: activation.manifest.clone(),
        fingerprint: activation.fingerprint.clone(),
        learned: learned.iter().map(|array| array.name.clone()).collect(),
    };
    let mut arrays = BTreeMap::new();
    for (name, entries) in &fitted.arrays {
        arrays.insert(name.clone(), Rows::of_columns(entries.as_ref())?);
    }
    for array in learned {
        arrays.insert(array.name, Rows::of_columns(array.entries)?);
    }
    if let Some(weights) = &blueprint.weights {
        arrays.insert(WEIGHTS.into(), Rows::of_columns((**weights).as_ref())?);
    }
    Ok((
        serde_json::to_string(&header).map_err(Error::config)?,
        arrays,
    ))
}

/// The model of this state. `activation` is its `sharplaw.Activation`, if it has one.
#[pyfunction]
pub fn restore(
    py: Python<'_>,
    header: String,
    arrays: BTreeMap<String, Columns>,
    activation: Option<Bound<'_, PyAny>>,
    threads: Option<usize>,
) -> PyResult<Model> {
    let function = activation.as_ref().map(Function::of).transpose()?;
    let task = Task {
        threads,
        functions: Vec::from_iter(function.clone()),
        progress: None,
    };
    task.run(py, move |watch| {
        let header: Header = serde_json::from_str(&header).map_err(unreadable)?;
        let arrays = arrays.into_iter();
        let arrays = arrays.map(|(name, array)| (name, Arc::unwrap_or_clone(array.matrix)));
        Ok(Model {
            fitted: Arc::new(header.fitted(arrays.collect(), function, watch)?),
            warnings: Vec::new(),
        })
    })
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::Data(format!(
        "this version cannot read the pickled model: {cause}"
    ))
}

impl Header {
    fn fitted(
        self,
        mut arrays: BTreeMap<String, Mat<f64>>,
        function: Option<Arc<Function>>,
        watch: &Watch,
    ) -> Result<Fitted> {
        let family = FAMILIES.iter().find(|family| family.name() == self.kind);
        let family = *family.ok_or_else(|| unreadable(format!("it has no kind {}", self.kind)))?;
        let given = |key: &Key| {
            self.keys
                .get(key.name())
                .map_or(&[][..], std::slice::from_ref)
        };
        let activation = match &function {
            Some(function) => function.resolve(),
            None => self.activation()?,
        };
        let x = arrays
            .get("X")
            .ok_or_else(|| unreadable("it lacks X"))?
            .clone();
        let blueprint = Blueprint {
            family,
            keys: KeyValues::choices(&family.keys(), given).swap_remove(0),
            activation: NamedActivation::new(self.label.clone(), activation.function.clone()),
            d: x.nrows(),
            k: self.k,
            streams: sharplaw_data::Key {
                seed: self.seed,
                trial: self.trial,
                salt: self.salt,
            },
            weights: arrays.remove(WEIGHTS).map(Arc::new),
        };
        let learned = Learned(arrays);
        let predictor = blueprint.restore(x, &learned, memory_to_hold(), watch)?;
        let Learned(mut arrays) = learned;
        arrays.retain(|name, _| !self.learned.contains(name));
        Ok(Fitted {
            predictor,
            blueprint,
            activation,
            scale: if self.sqrt_d {
                Scale::SqrtD
            } else {
                Scale::Norm
            },
            arrays,
            function,
            description: self.description,
        })
    }

    /// The activation from its manifest, or else from its label, which is a formula.
    fn activation(&self) -> Result<Resolved> {
        let mut registry = registry()?;
        let mut name = &self.label;
        if let Some(manifest) = &self.manifest {
            name = &manifest.name;
            let added = registry.add_inline(manifest.clone(), Path::new("pickle"));
            added.map_err(Error::config)?;
        }
        let resolved = registry
            .resolve(name, &self.params)
            .map_err(Error::config)?;
        if resolved.fingerprint != self.fingerprint {
            let changed = format!("the activation {} has changed since the fit", self.label);
            return Err(Error::Data(changed));
        }
        Ok(Resolved {
            label: self.label.clone(),
            ..resolved
        })
    }
}

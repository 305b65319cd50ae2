//! Activations apart from any model.

use std::path::Path;

use pyo3::prelude::*;
use pyo3::types::PyString;
use serde_json::json;
use sharplaw::embedded;
use sharplaw_activation::{Order, Params, Registry, Resolved};
use sharplaw_theory::Profile;

use crate::arrays::Rows;
use crate::error::{Error, Result};
use crate::function::Function;
use crate::task::Task;

/// The standard activations, and those of `SHARPLAW_PLUGINS`.
pub fn registry() -> Result<Registry> {
    let standard = embedded::PLUGINS.iter().map(|(_, text)| *text);
    let mut registry = Registry::new(standard).map_err(Error::config)?;
    registry.add_environment().map_err(Error::config)?;
    Ok(registry)
}

/// Every activation that can be named, as JSON.
#[pyfunction]
pub fn activations(py: Python<'_>) -> PyResult<String> {
    Task::on_one_thread(&[]).run(py, |_| {
        let registry = registry()?;
        let mut rows = Vec::new();
        for entry in registry.entries() {
            let manifest = &entry.manifest;
            // Only a loaded library can say what its parameters are.
            let resolved = registry.resolve(&manifest.name, &Params::new());
            rows.push(json!({
                "name": manifest.name,
                "formula": manifest.formula,
                "params": resolved.map_err(Error::config)?.params,
                "description": manifest.description,
                "origin": entry.origin.to_string(),
            }));
        }
        Ok(json!(rows).to_string())
    })
}

/// The values of a formula, as a run would compute them.
#[pyfunction]
pub fn formula_values(py: Python<'_>, formula: String, x: Rows) -> PyResult<Rows> {
    Task::on_one_thread(&[]).run(py, move |_| {
        let resolved = registry()?.resolve(&formula, &Params::new());
        let function = resolved.map_err(Error::config)?.function;
        let mut y = x.clone();
        let outcome = function.eval(Order::Value, &x.entries, &mut y.entries);
        outcome.map(|()| y).map_err(Error::config)
    })
}

/// Checks the name and the derivatives of a `sharplaw.Activation`.
#[pyfunction]
pub fn verify(activation: &Bound<'_, PyAny>) -> PyResult<()> {
    let function = Function::of(activation)?;
    let task = Task::on_one_thread(std::slice::from_ref(&function));
    task.run(activation.py(), move |_| {
        sharplaw_activation::check_name(&function.name).map_err(Error::Config)?;
        sharplaw_activation::verify(&*function, &function.name).map_err(Error::Config)
    })
}

/// The profile of a name, a formula, a manifest's path or a `sharplaw.Activation`, as JSON.
/// The name may be that of the `manifest` with this text.
#[pyfunction]
pub fn inspect(
    activation: &Bound<'_, PyAny>,
    params: Params,
    manifest: Option<String>,
) -> PyResult<String> {
    let py = activation.py();
    if activation.is_instance_of::<PyString>() {
        let text: String = activation.extract()?;
        return Task::default().run(py, move |_| profile(&resolve(&text, &params, manifest)?));
    }
    let function = Function::of(activation)?;
    let task = Task::on_one_thread(std::slice::from_ref(&function));
    task.run(py, move |_| profile(&function.resolve()))
}

fn resolve(text: &str, params: &Params, manifest: Option<String>) -> Result<Resolved> {
    let mut registry = registry()?;
    if let Some(manifest) = manifest {
        let manifest = toml::from_str(&manifest).map_err(Error::config)?;
        registry
            .add_inline(manifest, Path::new("activation"))
            .map_err(Error::config)?;
    }
    registry.resolve_any(text, params).map_err(Error::config)
}

fn profile(resolved: &Resolved) -> Result<String> {
    let profile = Profile::of(&*resolved.function);
    let profile = profile.map_err(|error| Error::Config(format!("{}: {error}", resolved.label)))?;
    Ok(json!([{ "activation": resolved.label, "params": resolved.params }, profile]).to_string())
}

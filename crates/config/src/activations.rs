//! `plugins`, and the `activation` of `[model]`.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;
use sharplaw_activation::{Error as PluginError, Manifest, Origin, Params, Registry, Resolved};

use crate::axis::Axis;
use crate::domain::Domain;
use crate::error::Result;
use crate::limits::{self, grouped};
use crate::node::{Entry, Node, Value};
use crate::section::absolute;

/// Adds each manifest: a file, a folder of files, or a table written in place.
pub fn add_plugins(plugins: &Node, registry: &mut Registry) -> Result<()> {
    for plugin in plugins.items() {
        let added = if matches!(plugin.value, Value::Table(_)) {
            let manifest: Manifest = plugin.to_toml().try_into().map_err(|error| {
                plugin
                    .place
                    .error(format!("not a manifest: {}", error.message()))
            })?;
            registry.add_inline(manifest, &plugin.place.text.path())
        } else {
            registry.add_path(&absolute(plugin)?)
        };
        added.map_err(|error| plugin.place.error(error))?;
    }
    Ok(())
}

/// The activations of a sweep.
#[derive(Default)]
pub struct Activations {
    pub resolved: Vec<Resolved>,
    /// The parameters that the config gives to any of them.
    pub parameters: BTreeSet<String>,
}

/// Resolves each activation for each choice of its parameters, less repeats. Those that are
/// `given` go before the registry.
pub fn read(node: &Node, registry: &Registry, given: &[Resolved]) -> Result<Activations> {
    let mut requests = Vec::new();
    let mut count = 0.0;
    for item in node.some_items()? {
        let request = Request::read(item)?;
        let counts = request.parameters.iter().map(|(_, axis)| axis.count(&[]));
        count += counts.product::<Result<f64>>()?;
        if count > limits::ACTIVATIONS as f64 {
            return Err(item.place.error(format!(
                "this brings the sweep to {} activations, and the limit is {}; take fewer values",
                grouped(count),
                grouped(limits::ACTIVATIONS as f64),
            )));
        }
        requests.push(request);
    }
    let mut activations = Activations::default();
    let mut labels = HashSet::new();
    for request in &requests {
        let names = request
            .parameters
            .iter()
            .map(|(entry, _)| entry.key.clone());
        activations.parameters.extend(names.clone());
        let values = request.parameters.iter().map(|(_, axis)| axis.values(&[]));
        for choice in values
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .multi_cartesian_product()
        {
            let resolved =
                request.resolve(&names.clone().zip(choice).collect(), registry, given)?;
            if labels.insert(resolved.label.clone()) {
                activations.resolved.push(resolved);
            }
        }
    }
    Ok(activations)
}

/// The activation that `name` stands for, with no parameter given.
pub fn at_defaults(name: &Node, registry: &Registry) -> Result<Resolved> {
    let parameters = Vec::new();
    Request { name, parameters }.resolve(&Params::new(), registry, &[])
}

/// One item of `activation`.
struct Request<'a> {
    name: &'a Node,
    parameters: Vec<(&'a Entry, Axis)>,
}

impl<'a> Request<'a> {
    fn read(item: &'a Node) -> Result<Self> {
        let Value::Table(entries) = &item.value else {
            let parameters = Vec::new();
            return Ok(Self {
                name: item,
                parameters,
            });
        };
        let Some(name) = entries.iter().find(|entry| entry.key == "name") else {
            let message = "an activation's table needs `name`, as in { name = \"blend\", t = 0.1 }";
            return Err(item.place.error(message));
        };
        let axis =
            |entry: &'a Entry| Ok((entry, Axis::read(&entry.node, &entry.key, Domain::Real)?));
        let parameters = entries.iter().filter(|entry| entry.key != "name");
        Ok(Self {
            name: &name.node,
            parameters: parameters.map(axis).collect::<Result<_>>()?,
        })
    }

    fn resolve(
        &self,
        params: &Params,
        registry: &Registry,
        given: &[Resolved],
    ) -> Result<Resolved> {
        let (written, place) = (self.name.text()?, &self.name.place);
        if let Some(own) = given
            .iter()
            .find(|own| own.label == written && params.is_empty())
        {
            return Ok(own.clone());
        }
        registry
            .resolve(written, params)
            .map_err(|error| match error {
                PluginError::Text {
                    text,
                    span,
                    message,
                } if text == written => place.within(written, span).error(message),
                PluginError::Parameter { ref name, .. } => {
                    let given = self.parameters.iter().find(|(entry, _)| entry.key == *name);
                    given.map_or(place, |(entry, _)| &entry.place).error(&error)
                }
                _ => place.error(error),
            })
    }
}

/// The user's own manifests among `used`, written out, so that a run does not depend on their
/// files or on the environment to be run again.
pub fn own_manifests(used: &[Resolved], registry: &Registry) -> toml::value::Array {
    let manifests = used
        .iter()
        .filter_map(|resolved| resolved.manifest.as_ref());
    manifests
        .unique_by(|manifest| &manifest.name)
        .filter(|manifest| {
            registry
                .get(&manifest.name)
                .is_some_and(|entry| entry.origin != Origin::Standard)
        })
        .filter_map(|manifest| toml::Value::try_from(manifest).ok())
        .collect()
}

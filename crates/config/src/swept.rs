//! The keys that model families and metrics declare.

use itertools::Itertools;
use sharplaw_core::{Domain, Key, KeyValues, Role};
use sharplaw_features::FAMILIES;
use sharplaw_features::schedule::METHOD;
use sharplaw_metrics::METRICS;
use sharplaw_runner::ExperimentSpec;
use sharplaw_sweep::keys_of;

use crate::axis::Axis;
use crate::error::Result;
use crate::node::Node;
use crate::place::either;
use crate::section::Section;
use crate::{domain, keys};

/// Pairs of keys that say one thing in two ways.
const ALTERNATIVES: [[&str; 2]; 2] = [["epsilon", "delta"], ["train_epsilon", "train_delta"]];

/// Opens the table that holds the keys of this role.
pub fn section<'a>(top: &'a mut Section, role: Role) -> Result<Section<'a>> {
    let heading = match role.table() {
        "model" => "[model]",
        "solver" => "[solver]",
        _ => "[measure]",
    };
    let table = top.or(role.table(), toml::Table::new());
    Section::open(table, heading, keys::of_role(role))
}

/// The declared keys that are read here. `method` is read with the rest of `[solver]`.
fn declared() -> impl Iterator<Item = &'static Key> {
    let keys = keys_of(FAMILIES, METRICS).into_iter();
    keys.filter(|&key| *key != METHOD)
}

/// The values of each key that the config gives.
pub fn read(top: &mut Section) -> Result<Vec<(&'static Key, Vec<f64>)>> {
    let mut found: Vec<(&'static Key, Vec<f64>)> = Vec::new();
    for key in declared() {
        let section = section(top, key.role)?;
        let name = keys::of_declared(key).name;
        let Some(node) = section.get(name) else {
            continue;
        };
        for [first, second] in ALTERNATIVES {
            if name == first {
                section.refuse(
                    second,
                    format!("and `{first}` each set the budget; keep one"),
                )?;
            }
        }
        let mut values = values(node, key)?;
        if let Domain::EndOf(_) = key.domain {
            let is_upper = found.iter().any(|(lower, _)| lower.domain == key.domain);
            values = vec![values[usize::from(is_upper)]];
        }
        found.push((key, values));
    }
    Ok(found)
}

/// The values that are written for a key.
pub fn values(node: &Node, key: &Key) -> Result<Vec<f64>> {
    let numbers = |domain| Axis::read(node, key.name(), domain)?.values(&[]);
    match key.domain {
        Domain::Positive => numbers(domain::Domain::Positive),
        Domain::NonNegative => numbers(domain::Domain::NonNegative),
        Domain::Whole { least, most } => numbers(domain::Domain::Whole(least, most)),
        Domain::Flag => {
            let flags: Result<Vec<bool>> = node.some_items()?.iter().map(Node::flag).collect();
            Ok(flags?.into_iter().unique().map(f64::from).collect())
        }
        Domain::Words(words) => {
            let indices = (0..).map(f64::from);
            let words: Vec<(&str, f64)> = words.iter().copied().zip(indices).collect();
            node.some_items()?;
            node.words(key.name(), &words)
        }
        Domain::EndOf(_) => match node.items() {
            [low, high] if low.number()? < high.number()? => {
                Ok(vec![low.number()?, high.number()?])
            }
            _ => Err(node
                .place
                .error("expected the least value and then a larger one, as in [0, 1]")),
        },
    }
}

/// Refuses the keys that no cell takes, and writes out the defaults that some cell does.
pub fn resolve(top: &mut Section, spec: &ExperimentSpec) -> Result<()> {
    let choices = spec
        .families
        .iter()
        .flat_map(|&family| spec.choices(family));
    let choices: Vec<KeyValues> = choices.collect();
    for key in declared() {
        let mut section = section(top, key.role)?;
        if choices.iter().all(|choice| choice.get(key).is_none()) {
            section.refuse(keys::of_declared(key).name, why_unused(key, spec))?;
        } else if !key.defaults.is_empty() {
            section.or(key.name(), defaults(key));
        }
    }
    Ok(())
}

/// A key's defaults, as a config would write them.
pub fn defaults(key: &Key) -> toml::Value {
    let plain = |&x: &f64| match key.domain {
        Domain::Flag => toml::Value::from(x != 0.0),
        Domain::Words(words) => words[x as usize].into(),
        _ if x.fract() == 0.0 => toml::Value::from(x as i64),
        _ => toml::Value::from(x),
    };
    match key.defaults {
        [only] => plain(only),
        several => toml::Value::Array(several.iter().map(plain).collect()),
    }
}

/// What follows the name of a key that no cell takes.
pub fn why_unused(key: &'static Key, spec: &ExperimentSpec) -> String {
    let why_not = key.why_not;
    let readers = FAMILIES
        .iter()
        .filter(|family| family.keys().contains(&key));
    let kinds: Vec<&str> = readers.clone().map(|family| family.name()).collect();
    let metric = METRICS.iter().find(|metric| metric.keys().contains(&key));
    match (metric.and_then(|metric| metric.extra()), &kinds[..]) {
        (Some(extra), []) => format!("{why_not}; add \"{extra}\" to `extra`, or remove it"),
        (Some(_), _) => why_not.into(),
        _ if readers.into_iter().any(|own| spec.families.contains(own)) => {
            format!("{why_not}; remove it")
        }
        (None, [only]) => format!("is only for kind = \"{only}\": it {why_not}; remove it"),
        (None, _) => format!(
            "is only for the kind {}: it {why_not}; remove it",
            either(&kinds)
        ),
    }
}

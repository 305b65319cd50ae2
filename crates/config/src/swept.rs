//! The keys that model families and metrics declare.

use sharplaw_core::{Key, Role};
use sharplaw_features::{FAMILIES, Family};
use sharplaw_metrics::{METRICS, Metric};
use sharplaw_sweep::keys_of;

use crate::domain::Domain;
use crate::error::Result;
use crate::keys;
use crate::place::either;
use crate::section::Section;

/// The values of each key that these families and metrics read. Any other is refused.
pub fn read(
    top: &mut Section,
    families: &[&'static dyn Family],
    metrics: &[&'static dyn Metric],
) -> Result<Vec<(&'static Key, Vec<f64>)>> {
    let used = keys_of(families, metrics);
    let mut found = Vec::new();
    for key in keys_of(FAMILIES, METRICS) {
        let (name, heading) = match key.role {
            Role::Model => ("model", "[model]"),
            Role::Solver => ("solver", "[solver]"),
            Role::Measure => ("measure", "[measure]"),
        };
        let mut section = Section::open(
            top.or(name, toml::Table::new()),
            heading,
            keys::of_role(key.role),
        )?;
        if used.contains(&key) {
            found.push((key, values(&mut section, key)?));
        } else {
            section.refuse(key.name(), why_unused(key))?;
        }
    }
    Ok(found)
}

/// A key's values, or else its defaults.
pub fn values(section: &mut Section, key: &Key) -> Result<Vec<f64>> {
    let plain = |&x: &f64| match x.fract() == 0.0 {
        true => toml::Value::from(x as i64),
        false => toml::Value::from(x),
    };
    let default = match key.defaults {
        [only] => plain(only),
        several => toml::Value::Array(several.iter().map(plain).collect()),
    };
    let domain = match key.domain {
        sharplaw_core::Domain::Positive => Domain::Positive,
        sharplaw_core::Domain::NonNegative => Domain::NonNegative,
    };
    section.numbers(key.name(), default, domain)
}

fn why_unused(key: &'static Key) -> String {
    let why_not = key.why_not;
    let reader = METRICS.iter().find(|metric| metric.keys().contains(&key));
    if let Some(extra) = reader.and_then(|metric| metric.extra()) {
        return format!("{why_not}; add \"{extra}\" to `extra`, or remove it");
    }
    let readers = FAMILIES
        .iter()
        .filter(|family| family.keys().contains(&key));
    let kinds: Vec<&str> = readers.map(|family| family.name()).collect();
    let kinds = match kinds[..] {
        [only] => format!("kind = \"{only}\""),
        _ => format!("the kind {}", either(&kinds)),
    };
    format!("is only for {kinds}: {why_not}; remove it")
}

//! `[solver]` and `[measure]`.

use itertools::Itertools;
use sharplaw_core::Role;
use sharplaw_features::schedule::{METHOD, METHODS, OPTIMISER};
use sharplaw_features::{FAMILIES, Family, Ridge};
use sharplaw_metrics::METRICS;
use sharplaw_runner::ExperimentSpec;
use sharplaw_solvers::DescentLimits;
use sharplaw_sweep::{Method, RIDGE, Save, Scale, Settings};

use crate::error::Result;
use crate::node::Node;
use crate::place::either;
use crate::section::Section;
use crate::{keys, swept};

/// What `[solver]` sweeps, besides the keys that families declare.
pub struct Swept {
    pub ridges: Vec<f64>,
    /// The values of `method`, unless every cell is solved or is a `network`.
    pub methods: Option<Vec<f64>>,
}

/// Reads `[solver]` into `settings`.
pub fn solver(
    node: &mut Node,
    families: &[&'static dyn Family],
    settings: &mut Settings,
) -> Result<Swept> {
    let mut solver = Section::open(node, "[solver]", keys::of_role(Role::Solver))?;
    let ridges = swept::values(solver.or("ridge", swept::defaults(&RIDGE)), &RIDGE)?;
    let has = |ridge: Ridge| families.iter().find(|family| family.ridge() == ridge);
    if has(Ridge::Swept).is_none() && has(Ridge::Refused).is_none() && ridges != [0.0] {
        let readers = FAMILIES.iter().filter(|own| own.ridge() == Ridge::Swept);
        let kinds = either(&readers.map(|own| own.name()).collect::<Vec<_>>());
        solver.refuse("ridge", format!("is only for the kind {kinds}; remove it"))?;
    }
    if let Some(family) = has(Ridge::Refused).filter(|_| ridges != [0.0]) {
        let reason = format!(
            "must be 0 with kind = \"{}\", which is trained without a penalty; \
             sweep the ridge in a config of its own, with \"ntk\"",
            family.name()
        );
        solver.refuse("ridge", reason)?;
    }
    settings.precision = solver.choice("precision", keys::PRECISIONS)?;
    let methods = methods(&mut solver, families, settings)?;

    let converges = |family: &&'static dyn Family| !family.has_kernel() && !has_methods(*family);
    if families.iter().any(converges) || settings.method == Method::Gd {
        let default = DescentLimits::default();
        let max_steps = solver.or("max_steps", default.max_steps as i64);
        settings.descent.max_steps = max_steps.size()?;
        let tolerance = solver.or("tolerance", default.tolerance);
        settings.descent.tolerance =
            tolerance.number_that("a number between 0 and 1", |x| 0.0 < x && x < 1.0)?;
    } else {
        for key in ["max_steps", "tolerance"] {
            let reason = "stops gradient descent, which nothing here uses; \
                          set method = \"gd\", or remove it";
            solver.refuse(key, reason)?;
        }
    }
    Ok(Swept { ridges, methods })
}

fn has_methods(family: &dyn Family) -> bool {
    family.keys().contains(&&METHOD)
}

/// Reads `method`. Its first two words say how kernel systems are solved, which is a setting of the
/// whole run. The others name an optimiser, for the families that take one.
fn methods(
    solver: &mut Section,
    families: &[&'static dyn Family],
    settings: &mut Settings,
) -> Result<Option<Vec<f64>>> {
    let always_trained =
        |family: &&'static dyn Family| !family.has_kernel() && has_methods(*family);
    let only_trained = families.iter().all(always_trained);
    let default = match only_trained {
        true => swept::defaults(&OPTIMISER),
        false => METHODS[0].into(),
    };
    let methods = swept::values(solver.or("method", default), &METHOD)?;
    let solves = METHOD.neutral.iter().filter(|way| methods.contains(way));
    let solves: Vec<&str> = solves.map(|&way| METHODS[way as usize]).collect();
    let trains = methods.len() > solves.len();
    if solves.len() > 1 {
        let reason = "takes one of \"direct\" and \"gd\" in a run; give each a folder of its own";
        solver.refuse("method", reason)?;
    }
    if only_trained && !solves.is_empty() {
        let name = families[0].name();
        let reason = format!(
            "must be \"sgd\" or \"adam\" with kind = \"{name}\", which has no kernel to solve"
        );
        solver.refuse("method", reason)?;
    }
    if trains && !families.iter().any(|&family| has_methods(family)) {
        let readers = FAMILIES.iter().filter(|&&family| has_methods(family));
        let kinds = either(&readers.map(|own| own.name()).collect::<Vec<_>>());
        solver.refuse(
            "method",
            format!("takes \"sgd\" and \"adam\" only for the kind {kinds}"),
        )?;
    }
    if solves == ["gd"] {
        settings.method = Method::Gd;
        let reason = "is solved for directly; use method = \"direct\", or remove it";
        solver.refuse("gradient_penalty", reason)?;
    }
    Ok((trains || families.iter().any(always_trained)).then_some(methods))
}

/// Reads `[measure]` into `settings`, and returns the scales.
pub fn measure(
    node: &mut Node,
    families: &[&'static dyn Family],
    settings: &mut Settings,
) -> Result<Vec<Scale>> {
    let mut measure = Section::open(node, "[measure]", keys::of_role(Role::Measure))?;
    let scale = measure.or("scale", Scale::default().name());
    scale.some_items()?;
    let scales = scale.words("scale", keys::SCALES)?;
    settings.scale = scales[0];

    let words: Vec<_> = METRICS
        .iter()
        .filter_map(|&metric| Some((metric.extra()?, metric)))
        .collect();
    let mut extras = Vec::new();
    for item in measure.or("extra", toml::value::Array::new()).items() {
        let metric = item.word("measure", &words)?;
        if !families.iter().any(|&family| metric.applies_to(family)) {
            let reason = match metric.needs().kernel {
                true => {
                    "this measures a fixed kernel, and the kernel of a trained network moves; \
                 add \"ntk\" or \"mlp_ntk\" to `kind` to measure the one that it starts with"
                }
                false => {
                    "this is only for the kind `rf`; without it, `predicted` is the closed \
                          form, which `ntk` has too"
                }
            };
            return Err(item.place.error(reason));
        }
        extras.extend(metric.extra());
    }
    settings.metrics = Settings::metrics_with(&extras);
    Ok(scales)
}

/// Reads `save`, whose names must be those of arrays that some cell has.
pub fn save(top: &mut Section, spec: &ExperimentSpec) -> Result<Save> {
    let mut measure = swept::section(top, Role::Measure)?;
    let node = measure.or("save", false);
    match node.flag() {
        Ok(true) => return Ok(Save::All),
        Ok(false) => return Ok(Save::Nothing),
        Err(_) if node.items().is_empty() => return Ok(Save::Nothing),
        Err(_) if node.plain().is_some_and(|value| !value.is_str()) => {
            return Err(node.expected("true, false or a list of arrays"));
        }
        Err(_) => {}
    }
    let mut names = Vec::new();
    for &family in &spec.families {
        for keys in spec.choices(family) {
            names.extend(Save::names(family, &keys, &spec.settings.metrics));
        }
        names = names.into_iter().unique().collect();
    }
    let known: Vec<&str> = names.iter().map(String::as_str).collect();
    let wanted = |item: &Node| match item.text()? {
        name if known.contains(&name) => Ok(name.to_owned()),
        _ => Err(item
            .place
            .error(format!("no cell has such an array; use {}", either(&known)))),
    };
    let wanted: Result<_> = node.items().iter().map(wanted).collect();
    wanted.map(Save::Only)
}

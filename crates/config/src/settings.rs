//! `[solver]` and `[measure]`.

use sharplaw_core::Role;
use sharplaw_features::Family;
use sharplaw_metrics::METRICS;
use sharplaw_solvers::DescentLimits;
use sharplaw_sweep::{Method, RIDGE, Scale, Settings};

use crate::error::Result;
use crate::node::Node;
use crate::section::Section;
use crate::{keys, swept};

/// Reads `[solver]` into `settings`, and returns the ridges.
pub fn solver(
    node: &mut Node,
    families: &[&'static dyn Family],
    settings: &mut Settings,
) -> Result<Vec<f64>> {
    let mut solver = Section::open(node, "[solver]", keys::of_role(Role::Solver))?;
    let trained = families.iter().find(|family| family.features().is_none());
    let ridges = swept::values(&mut solver, &RIDGE)?;
    if let Some(family) = trained.filter(|_| ridges != [0.0]) {
        let reason = format!(
            "must be 0 with kind = \"{}\", which is trained without a penalty; \
             sweep the ridge in a config of its own, with \"ntk\"",
            family.name()
        );
        solver.refuse("ridge", reason)?;
    }
    settings.precision = solver.choice("precision", keys::PRECISIONS)?;
    settings.method = solver.choice("method", keys::METHODS)?;

    if trained.is_some() || settings.method == Method::Gd {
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
    Ok(ridges)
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
            return Err(item.place.error(
                "this measures a fixed kernel, and the kernel of a trained network moves; \
                 add \"ntk\" to `kind` to measure the one that it starts with",
            ));
        }
        extras.extend(metric.extra());
    }
    settings.metrics = Settings::metrics_with(&extras);
    settings.save = measure.or("save", false).flag()?;
    Ok(scales)
}

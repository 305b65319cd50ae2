//! `[solver]` and `[measure]`.

use sharplaw_sweep::{Descent, Method, Model, Settings};

use crate::axis::Domain;
use crate::error::Result;
use crate::keys::{self, Extra};
use crate::node::Node;
use crate::section::Section;

/// Reads `[solver]` into `settings`, and returns the ridges.
pub fn solver(node: &mut Node, models: &[Model], settings: &mut Settings) -> Result<Vec<f64>> {
    let mut solver = Section::open(node, "[solver]", keys::SOLVER)?;
    let network = models.contains(&Model::Network);
    let ridges = solver.numbers("ridge", 0, Domain::NonNegative)?;
    if network && ridges != [0.0] {
        let reason = "must be 0 with kind = \"network\", which is trained without a penalty; \
                      sweep the ridge in a config of its own, with \"ntk\"";
        solver.refuse("ridge", reason)?;
    }
    settings.precision = solver.choice("precision", keys::PRECISIONS)?;
    settings.method = solver.choice("method", keys::METHODS)?;

    if network || settings.method == Method::Gd {
        let default = Descent::default();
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

/// Reads `[measure]` into `settings`, and returns the attack budgets.
pub fn measure(node: &mut Node, models: &[Model], settings: &mut Settings) -> Result<Vec<f64>> {
    let mut measure = Section::open(node, "[measure]", keys::MEASURE)?;
    settings.scale = measure.choice("scale", keys::SCALES)?;
    for item in measure.or("extra", toml::value::Array::new()).items() {
        match item.word("measure", keys::EXTRAS)? {
            Extra::Spectrum | Extra::Interaction if models == [Model::Network] => {
                return Err(item.place.error(
                    "this measures a fixed kernel, and the kernel of a trained network moves; \
                     add \"ntk\" to `kind` to measure the one that it starts with",
                ));
            }
            extra => extra.turn_on(settings),
        }
    }
    settings.save = measure.or("save", false).flag()?;
    if settings.attack {
        return measure.numbers("delta", vec![0.01, 0.1], Domain::Positive);
    }
    let reason = "is the budget of an attack; add \"attack\" to `extra`, or remove it";
    measure.refuse("delta", reason)?;
    Ok(Vec::new())
}

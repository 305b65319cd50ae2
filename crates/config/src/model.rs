//! `[model]`.

use sharplaw_activation::Registry;
use sharplaw_core::Role;
use sharplaw_features::{FAMILIES, Family};
use sharplaw_runner::Weights;

use crate::activations::{self, Activations};
use crate::axis::Axis;
use crate::domain::Domain;
use crate::error::Result;
use crate::inputs::Inputs;
use crate::keys;
use crate::node::Node;
use crate::section::Section;

pub struct Models {
    pub families: Vec<&'static dyn Family>,
    pub activations: Activations,
    pub k: Axis,
    pub weights: Option<Weights>,
}

pub fn read(
    node: &mut Node,
    has_several_d: bool,
    registry: &Registry,
    inputs: &Inputs,
) -> Result<Models> {
    let mut model = Section::open(node, "[model]", keys::of_role(Role::Model))?;
    let kind = model.require("kind", "kind = \"rf\"")?;
    kind.some_items()?;
    let words: Vec<_> = FAMILIES
        .iter()
        .map(|&family| (family.name(), family))
        .collect();
    let families = kind.words("model", &words)?;
    let activation = model.require("activation", "activation = \"tanh\"")?;
    let activations = activations::read(activation, registry, &inputs.activations)?;
    let k = Axis::read(model.require("k", "k = [1000, 2000]")?, "k", Domain::Width)?;

    if k.infinite().is_some() {
        let reason = "holds finitely many neurons, and `k` has \"inf\"; remove one of the two";
        model.refuse("weights", reason)?;
    }
    if has_several_d {
        model.refuse(
            "weights",
            "holds neurons of one dimension; give `d` that one value",
        )?;
    }
    let weights = match inputs.array(&model, "weights") {
        Some(array) => Some(Weights::Array(array)),
        None => model.array_path("weights")?.map(Weights::File),
    };
    Ok(Models {
        families,
        activations,
        k,
        weights,
    })
}

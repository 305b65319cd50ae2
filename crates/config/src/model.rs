//! `[model]`.

use sharplaw_activation::Registry;
use sharplaw_data::ArrayPath;
use sharplaw_sweep::Model;

use crate::activations::{self, Activations};
use crate::axis::{Axis, Domain};
use crate::error::Result;
use crate::keys;
use crate::node::Node;
use crate::section::Section;

pub struct Models {
    pub kinds: Vec<Model>,
    pub activations: Activations,
    pub k: Axis,
    pub output_scales: Vec<f64>,
    pub weights: Option<ArrayPath>,
}

pub fn read(node: &mut Node, dimensions: &[usize], registry: &Registry) -> Result<Models> {
    let mut model = Section::open(node, "[model]", keys::MODEL)?;
    let kind = model.require("kind", "kind = \"rf\"")?;
    kind.some_items()?;
    let kinds = kind.words("model", keys::MODELS)?;
    let activation = model.require("activation", "activation = \"tanh\"")?;
    let activations = activations::read(activation, registry)?;
    let k = Axis::read(model.require("k", "k = [1000, 2000]")?, "k", Domain::Width)?;

    let mut output_scales = Vec::new();
    if !kinds.contains(&Model::Network) {
        let reason = "is only for kind = \"network\": a scale on the features would not change \
                      the function that fits them; remove it";
        model.refuse("output_scale", reason)?;
    } else if let Some(place) = k.infinite() {
        return Err(place.error(
            "a network is really trained, so its width is finite; \
             kind = \"ntk\" takes \"inf\", and is the limit of a lazy network",
        ));
    } else {
        output_scales = model.numbers("output_scale", 1, Domain::Positive)?;
    }

    if k.infinite().is_some() {
        let reason = "holds finitely many neurons, and `k` has \"inf\"; remove one of the two";
        model.refuse("weights", reason)?;
    }
    if dimensions.len() > 1 {
        model.refuse(
            "weights",
            "holds neurons of one dimension; give `d` that one value",
        )?;
    }
    Ok(Models {
        kinds,
        activations,
        k,
        output_scales,
        weights: model.array_path("weights")?,
    })
}

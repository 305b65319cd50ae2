//! How φ and φ′ are integrated in one layer.

use std::sync::Arc;

use sharplaw_activation::{Activation, Order};

use super::homogeneous::Homogeneous;
use super::spec::DeepSpec;
use crate::limit::pair::{Effort, Integrand, training_mesh};
use crate::mesh::Mesh;
use crate::survey::Function;
use crate::{ActivationProperties, Error};

/// A mesh with more edges, kinks counting twice, is refused. This bounds the memory of every
/// layer and every integral.
const MOST_EDGES: usize = 2048;
/// What a thread holds while it surveys φ, or integrates it on the finest mesh.
pub(super) const SCRATCH_BYTES: usize = 16 << 20;

/// What all layers share.
pub(super) struct Network {
    pub activation: Arc<dyn Activation>,
    pub properties: Arc<ActivationProperties>,
    pub spec: DeepSpec,
    pub effort: Effort,
}

/// How one of φ and φ′ is integrated, up to some deviation.
#[derive(Clone)]
pub(super) struct Method {
    order: Order,
    mesh: Mesh,
    pub closed_form: Option<Homogeneous>,
}

#[derive(Clone)]
pub(super) struct Layer {
    /// Counted from 1.
    pub number: usize,
    /// For φ.
    pub value: Method,
    /// For φ′, in a tangent kernel.
    pub slope: Option<Method>,
}

impl Layer {
    /// Two meshes, each with its edges and kinks in vectors that grew by doubling.
    pub const BYTES: usize = size_of::<Self>() + 4 * MOST_EDGES * size_of::<f64>();

    /// Whether the meshes cover inputs of the given deviation.
    pub fn serves(&self, deviation: f64) -> bool {
        let mut methods = std::iter::once(&self.value).chain(&self.slope);
        methods.all(|method| method.mesh.serves(deviation))
    }
}

impl Network {
    /// A layer for inputs of deviation up to the given one.
    pub fn layer(&self, number: usize, deviation: f64) -> Result<Layer, Error> {
        let method = |order| {
            let g = self.function(order);
            let mesh = training_mesh(&self.properties, g, deviation);
            let mesh = mesh.map_err(|cause| in_layer(number, deviation, cause))?;
            if mesh.edges.len() + mesh.kinks.len() > MOST_EDGES {
                let reach = mesh.reach;
                return Err(in_layer(number, deviation, Error::Rough { order, reach }));
            }
            Ok(Method {
                order,
                closed_form: Homogeneous::of(g, &mesh),
                mesh,
            })
        };
        Ok(Layer {
            number,
            value: method(Order::Value)?,
            slope: self
                .spec
                .tangent
                .then(|| method(Order::First))
                .transpose()?,
        })
    }

    pub fn integrand<'a>(&'a self, method: &'a Method) -> Integrand<'a> {
        let g = self.function(method.order);
        Integrand::new(g, &self.properties, &method.mesh, self.effort)
    }

    pub fn function(&self, order: Order) -> Function<'_> {
        let activation = &*self.activation;
        Function { activation, order }
    }
}

/// Says where an integral failed.
pub(super) fn in_layer(layer: usize, deviation: f64, cause: Error) -> Error {
    let is_too_large = matches!(cause, Error::NotFinite { .. } | Error::NoMoments { .. });
    // φ's moments exist at a deviation of 1, and did in the layer before.
    if is_too_large && layer > 1 && deviation > 1.0 {
        return Error::Explodes { layer };
    }
    Error::InLayer {
        layer,
        deviation,
        cause: Box::new(cause),
    }
}

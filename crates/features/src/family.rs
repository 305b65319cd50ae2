//! What the rest of sharplaw needs to know of a kind of model.

use std::fmt;
use std::sync::Arc;

use sharplaw_activation::Order;
use sharplaw_core::{Column, Key, KeyValues, Sizes};
use sharplaw_theory::ClosedForms;

use crate::feature_map::FeatureMap;
use crate::penalty::GradientPenalty;
use crate::trainer::Trainer;
use crate::whole::WholeKernel;

/// A kind of model. No method has a default, so a new family cannot pass for another.
pub trait Family: Sync {
    /// Its name in configs and results.
    fn name(&self) -> &'static str;

    /// The keys that it reads, besides the sizes and the ridge. Their order is that of stored names.
    fn keys(&self) -> Vec<&'static Key>;

    /// The columns that only its training fills.
    fn columns(&self) -> Vec<&'static Column>;

    /// What it does with a ridge.
    fn ridge(&self) -> Ridge;

    /// The number of parameters p, at a width that can be infinite.
    fn parameters(&self, sizes: Sizes, keys: &KeyValues) -> f64;

    /// Whose rates its results are set against, if any.
    fn rates(&self, keys: &KeyValues) -> Option<ClosedForms>;

    /// The arrays that `save` can write of it, besides the data and the first layer.
    fn arrays(&self, keys: &KeyValues) -> Vec<String>;

    /// How a model with these values of its keys is fitted at a finite width.
    fn training(&self, keys: &KeyValues) -> Training;

    /// Its kernel at infinite width, or else why it has none.
    fn limit(&self, keys: &KeyValues) -> Result<Arc<dyn WholeKernel>, &'static str>;
}

/// What a family does with a ridge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ridge {
    /// It has a cell for each.
    Swept,
    /// It has none, whatever the other families of a sweep have.
    Absent,
    /// It stands for a kernel model without one, so a sweep that has one is refused.
    Refused,
}

impl dyn Family {
    /// Its features under the default keys, if its kernel is a sum over one layer's neurons.
    pub fn features(&self) -> Option<Arc<dyn FeatureMap>> {
        self.training(&KeyValues::default()).features().cloned()
    }

    /// Whether it is fitted through a fixed kernel under the default keys.
    pub fn has_kernel(&self) -> bool {
        self.training(&KeyValues::default()).has_kernel()
    }

    /// How a model is fitted at a width that can be infinite.
    ///
    /// # Panics
    /// If it is, and the model has no limit, which an experiment refuses.
    pub fn training_at(&self, k: f64, keys: &KeyValues) -> Training {
        match k.is_finite() {
            true => self.training(keys),
            false => Training::Whole(self.limit(keys).expect("a model with a limit")),
        }
    }
}

impl PartialEq for dyn Family {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Debug for dyn Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The ways to fit a model.
#[derive(Clone)]
pub enum Training {
    /// Its kernel is a sum over one layer's neurons, so cells share work over n and k.
    Kernel(Arc<dyn FeatureMap>),
    /// Its kernel is computed anew for each width, and cells share work over n.
    Whole(Arc<dyn WholeKernel>),
    /// It is solved for θ under a gradient penalty, one cell at a time.
    Penalised(GradientPenalty),
    /// It is trained by descent.
    Descent(Arc<dyn Trainer>),
}

impl Training {
    /// The features, if their kernel is a sum over one layer's neurons.
    pub fn features(&self) -> Option<&Arc<dyn FeatureMap>> {
        match self {
            Self::Kernel(features) => Some(features),
            Self::Whole(_) | Self::Penalised(_) | Self::Descent(_) => None,
        }
    }

    /// Whether it solves a kernel system.
    pub fn has_kernel(&self) -> bool {
        matches!(self, Self::Kernel(_) | Self::Whole(_))
    }

    /// How many points of the draw a model of `n` samples reads.
    pub fn points(&self, n: usize) -> usize {
        match self {
            Self::Penalised(penalty) => n.max(penalty.points(n)),
            _ => n,
        }
    }

    /// The highest derivative of φ in f itself.
    pub fn order(&self) -> Order {
        match self {
            Self::Kernel(features) => features.order(),
            Self::Whole(kernel) => kernel.order(),
            Self::Penalised(_) | Self::Descent(_) => Order::Value,
        }
    }

    /// Whose closed form and theorem apply, if any.
    pub fn closed_forms(&self) -> Option<ClosedForms> {
        match self {
            Self::Kernel(features) => features.closed_forms(),
            Self::Whole(kernel) => kernel.closed_forms(),
            Self::Penalised(_) | Self::Descent(_) => None,
        }
    }
}

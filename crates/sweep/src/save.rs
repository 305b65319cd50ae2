//! Which arrays are written.

use sharplaw_core::KeyValues;
use sharplaw_features::Family;
use sharplaw_metrics::Metric;

/// The arrays that any model has, or any that is solved through its kernel.
const COMMON: [&str; 8] = [
    "W",
    "X",
    "Y",
    "alpha",
    "Z",
    "test_Y",
    "outputs",
    "gradients",
];

/// The arrays to hand to the observer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Save {
    /// None.
    #[default]
    Nothing,
    /// All that a cell has.
    All,
    /// Those of these names that it has.
    Only(Vec<String>),
}

impl Save {
    /// Whether any array is wanted.
    pub fn is_on(&self) -> bool {
        *self != Self::Nothing
    }

    /// Whether the array of this name is.
    pub fn wants(&self, name: &str) -> bool {
        match self {
            Self::Nothing => false,
            Self::All => true,
            Self::Only(names) => names.iter().any(|wanted| wanted == name),
        }
    }

    /// The arrays that a cell can have.
    pub fn names(family: &dyn Family, keys: &KeyValues, metrics: &[&dyn Metric]) -> Vec<String> {
        let has_alpha = family.training(keys).has_kernel();
        let common = COMMON
            .into_iter()
            .filter(|&name| has_alpha || name != "alpha");
        let of_metrics = metrics.iter().flat_map(|metric| metric.arrays());
        let fixed = common.chain(of_metrics).map(String::from);
        fixed.chain(family.arrays(keys)).collect()
    }
}

//! Where the points of an opened source come from.

use crate::dataset::Dataset;
use crate::sampler::Law;
use crate::spec::Sampler;

pub(crate) enum Supply {
    Sampled { law: Law, sampler: Sampler },
    Stored(Box<Dataset>),
}

impl Supply {
    /// The number of labels that a point has.
    pub fn outputs(&self) -> usize {
        match self {
            Self::Sampled { .. } => 1,
            Self::Stored(data) => data.outputs(),
        }
    }
}

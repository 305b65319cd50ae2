//! Where the points of an opened source come from.

use crate::dataset::Dataset;
use crate::sampler::Law;
use crate::spec::Sampler;

pub(crate) enum Supply {
    Sampled { law: Law, sampler: Sampler },
    Stored(Dataset),
}

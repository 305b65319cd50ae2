//! What a fit has found, apart from the model that holds it.

use std::collections::BTreeMap;

use faer::Mat;
use sharplaw_core::Error;

/// α and the arrays of [`Predictor::learned`](sharplaw_core::Predictor::learned) by name, each as its
/// [entries](sharplaw_core::Array::entries).
#[derive(Clone, Debug, Default)]
pub struct Learned(pub BTreeMap<String, Mat<f64>>);

impl Learned {
    pub(crate) fn get(&self, name: &str) -> Result<&Mat<f64>, Error> {
        let absent = || Error::Numerical(format!("the stored model lacks its array {name}"));
        self.0.get(name).ok_or_else(absent)
    }

    /// α of each output.
    pub(crate) fn alphas(&self) -> Result<Vec<Vec<f64>>, Error> {
        let of_outputs = self.get("alpha")?.row_iter();
        Ok(of_outputs
            .map(|row| row.iter().copied().collect())
            .collect())
    }
}

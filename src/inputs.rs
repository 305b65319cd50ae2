//! Arrays and functions for an experiment.

use std::sync::Arc;

use sharplaw_data::{Files, MemoryPair};

use crate::activation::Activation;
use crate::error::Error;
use crate::points;

/// Labelled points in memory, which an experiment treats as it does a user's files.
#[derive(Clone, Debug)]
#[must_use]
pub struct Dataset {
    train: MemoryPair,
    test: Option<MemoryPair>,
}

impl Dataset {
    /// Points of one dimension with one label each. A fifth of them is held out for testing.
    pub fn new(points: &[impl AsRef<[f64]>], labels: &[f64]) -> Result<Self, Error> {
        let train = pair(points, labels)?;
        Ok(Self { train, test: None })
    }

    /// The same with these test points, so that none is held out.
    pub fn with_test(self, points: &[impl AsRef<[f64]>], labels: &[f64]) -> Result<Self, Error> {
        let test = Some(pair(points, labels)?);
        Ok(Self { test, ..self })
    }
}

fn pair(points: &[impl AsRef<[f64]>], labels: &[f64]) -> Result<MemoryPair, Error> {
    Ok(MemoryPair {
        x: Arc::new(points::labelled(points, labels)?),
        y: labels.into(),
    })
}

/// What a config can name besides the standard sources and activations: see
/// [`Experiment::parse_with`](crate::Experiment::parse_with).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Inputs(pub(crate) sharplaw_config::Inputs);

impl Inputs {
    /// Nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a dataset, which `source` calls by this name.
    pub fn dataset(mut self, name: &str, Dataset { train, test }: Dataset) -> Self {
        self.0
            .datasets
            .insert(name.to_owned(), Files::Memory { train, test });
        self
    }

    /// Adds an activation, which `activation` calls by its label.
    pub fn activation(mut self, activation: Activation) -> Self {
        self.0.activations.insert(0, activation.resolved);
        self
    }
}

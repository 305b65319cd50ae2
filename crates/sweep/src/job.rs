//! What to run.

use std::sync::Arc;

use faer::Mat;
use sharplaw_core::Sizes;
use sharplaw_data::Source;
use sharplaw_features::NamedActivation;
use sharplaw_metrics::Case;

use crate::cell::Cell;
use crate::problem::{Problem, largest_k, largest_n};
use crate::settings::Settings;

/// Cells on one source of points.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The source, under each labelling that cells refer to. There is at least one.
    pub sources: &'a [Source],
    /// How many test points each cell is measured on.
    pub test_points: usize,
    /// A first layer to use instead of drawing one, d×k, with a neuron for every cell's k.
    pub weights: Option<&'a Arc<Mat<f64>>>,
    /// The activations that cells refer to.
    pub activations: &'a [NamedActivation],
    /// The cells, in any order.
    pub cells: &'a [Cell],
    /// What they have in common.
    pub settings: &'a Settings,
}

impl<'a> Job<'a> {
    /// The source of the points.
    pub fn source(&self) -> &'a Source {
        &self.sources[0]
    }

    /// A cell as a metric sees it.
    pub fn case(&self, cell: &Cell) -> Case<'a> {
        Case {
            family: cell.family,
            activation: &self.activations[cell.activation],
            d: self.source().d(),
            n: cell.n,
            k: cell.k.as_f64(),
            ridge: cell.ridge,
            facts: self.sources[cell.labels].facts(),
            drawn_neurons: self.weights.is_none(),
        }
    }

    pub(crate) fn activation(&self, problem: &Problem) -> &'a NamedActivation {
        &self.activations[problem.cell.activation]
    }

    /// The largest sizes among these problems.
    pub(crate) fn sizes(&self, problems: &[&Problem]) -> Sizes {
        Sizes {
            d: self.source().d() as f64,
            n: largest_n(problems) as f64,
            k: largest_k(problems) as f64,
            points: self.test_points as f64,
        }
    }

    /// The groups of problems that share their points and neurons.
    pub(crate) fn draws<'p>(&self, problems: &'p [Problem]) -> Vec<Vec<&'p Problem>> {
        let nested = !self.settings.independent;
        let together = problems.chunk_by(|a, b| nested || a.differs_in_labels_alone(b));
        together.map(|draw| draw.iter().collect()).collect()
    }
}

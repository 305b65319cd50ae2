//! What to run.

use std::collections::BTreeMap;
use std::sync::Arc;

use faer::Mat;
use sharplaw_core::Sizes;
use sharplaw_data::Source;
use sharplaw_features::NamedActivation;
use sharplaw_features::keys::NORMALIZE;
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
    pub fn case(&self, cell: &'a Cell) -> Case<'a> {
        Case {
            family: cell.family,
            keys: &cell.keys,
            activation: self.activation_of(cell),
            d: self.source().d(),
            n: cell.n,
            k: cell.k.as_f64(),
            ridge: cell.ridge,
            facts: self.sources[cell.labels].facts(),
            drawn_neurons: self.weights.is_none(),
        }
    }

    pub(crate) fn activation(&self, problem: &Problem) -> &'a NamedActivation {
        self.activation_of(&problem.cell)
    }

    fn activation_of(&self, cell: &Cell) -> &'a NamedActivation {
        let activation = &self.activations[cell.activation];
        match cell.keys.is_set(&NORMALIZE) {
            true => activation.normalized(),
            false => activation,
        }
    }

    /// The labels of each point.
    pub(crate) fn outputs(&self) -> usize {
        self.source().facts().outputs
    }

    pub(crate) fn problems(&self) -> Vec<Problem> {
        Problem::all(self.cells, self.outputs())
    }

    /// The largest sizes among these problems.
    pub(crate) fn sizes(&self, problems: &[&Problem]) -> Sizes {
        Sizes {
            d: self.source().d() as f64,
            n: largest_n(problems) as f64,
            k: largest_k(problems) as f64,
            points: self.test_points as f64,
            outputs: self.outputs() as f64,
        }
    }

    /// The groups of problems that share their points and neurons.
    pub(crate) fn draws<'p>(&self, problems: &'p [Problem]) -> Vec<Vec<&'p Problem>> {
        if self.settings.independent {
            let together = problems.chunk_by(Problem::differs_in_labels_alone);
            return together.map(|draw| draw.iter().collect()).collect();
        }
        let mut by_layer: BTreeMap<[u64; 2], Vec<&Problem>> = BTreeMap::new();
        for problem in problems {
            let layer = problem.shared_layer();
            let scales = [layer.weight_scale, layer.bias].map(f64::to_bits);
            by_layer.entry(scales).or_default().push(problem);
        }
        by_layer.into_values().collect()
    }
}

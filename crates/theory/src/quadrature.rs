//! Expectations over a standard normal, by Gauss–Legendre panels that end at given splits.

use std::f64::consts::TAU;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

use gauss_quad::GaussLegendre;

/// The rule covers |ρ| ≤ CUTOFF, beyond which the density is under 1e-37.
pub(crate) const CUTOFF: f64 = 13.0;

static LEGENDRE: LazyLock<GaussLegendre> =
    LazyLock::new(|| GaussLegendre::new(const { NonZeroUsize::new(16).unwrap() }));

/// Nodes, with weights that include the density. Their number is a multiple of 16.
pub(crate) struct Rule {
    pub nodes: Vec<f64>,
    pub weights: Vec<f64>,
}

impl Rule {
    /// A rule for a function that is smooth between `splits`, times a Hermite polynomial of at
    /// most the given degree. Splits out of range or not finite are ignored.
    pub fn new(splits: impl Iterator<Item = f64>, degree: usize) -> Self {
        // He_r oscillates at frequency √r, and the density takes up a little more.
        let widest = 16.0 / ((degree as f64).sqrt() + 7.0);
        let inside = splits.filter(|split| split.abs() < CUTOFF);
        let mut edges: Vec<f64> = inside.chain([-CUTOFF, CUTOFF]).collect();
        edges.sort_by(f64::total_cmp);

        let (mut nodes, mut weights) = (Vec::new(), Vec::new());
        for pair in edges.windows(2).filter(|pair| pair[1] - pair[0] > 1e-15) {
            let panels = ((pair[1] - pair[0]) / widest).ceil();
            let half = 0.5 * (pair[1] - pair[0]) / panels;
            for panel in 0..panels as usize {
                let middle = pair[0] + half * (2 * panel + 1) as f64;
                for &(node, weight) in LEGENDRE.as_node_weight_pairs() {
                    let rho = middle + half * node;
                    nodes.push(rho);
                    weights.push(half * weight * (-0.5 * rho * rho).exp() / TAU.sqrt());
                }
            }
        }
        Self { nodes, weights }
    }

    /// The inputs `mean` + `deviation`·ρ at the nodes.
    pub fn inputs(&self, mean: f64, deviation: f64) -> Vec<f64> {
        self.nodes
            .iter()
            .map(|rho| mean + deviation * rho)
            .collect()
    }

    /// The expectation of `term`, which is given the index of a node.
    pub fn mean(&self, term: impl Fn(usize) -> f64) -> f64 {
        let weights = self.weights.iter().enumerate();
        weights.map(|(i, weight)| weight * term(i)).sum()
    }

    /// E g², unless enough of it lies near the cutoff that more must lie beyond.
    pub fn mean_square(&self, g: &[f64]) -> Option<f64> {
        let total = self.mean(|i| g[i] * g[i]);
        let is_outer = |i: usize| self.nodes[i].abs() > CUTOFF - 1.0;
        let outer = self.mean(|i| if is_outer(i) { g[i] * g[i] } else { 0.0 });
        // The constant passes a g that is zero but for its far tail, as a shifted relu can be.
        (total.is_finite() && outer <= 1e-7 * total + 1e-24).then_some(total)
    }
}

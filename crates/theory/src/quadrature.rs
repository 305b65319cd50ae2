//! Expectations over a standard normal, by Gauss–Legendre panels that end at given splits.

use std::f64::consts::TAU;
use std::num::NonZeroUsize;
use std::sync::OnceLock;

use gauss_quad::GaussLegendre;

/// The rule covers |ρ| ≤ CUTOFF, beyond which the density is under 1e-37.
pub(crate) const CUTOFF: f64 = 13.0;

/// The most nodes on a panel.
const MOST_POINTS: usize = 32;

/// The Gauss–Legendre nodes and weights on [−1, 1].
pub(crate) fn legendre(points: usize) -> &'static [(f64, f64)] {
    static RULES: [OnceLock<GaussLegendre>; MOST_POINTS] = [const { OnceLock::new() }; MOST_POINTS];
    let degree = NonZeroUsize::MIN.saturating_add(points - 1);
    let rule = RULES[points - 1].get_or_init(|| GaussLegendre::new(degree));
    rule.as_node_weight_pairs()
}

/// Nodes, with weights that include the density.
#[derive(Default)]
pub(crate) struct Rule {
    pub nodes: Vec<f64>,
    pub weights: Vec<f64>,
}

impl Rule {
    /// A rule for a function that is smooth between `splits`, times a Hermite polynomial of at
    /// most the given degree. Splits out of range or not finite are ignored.
    pub fn new(splits: impl Iterator<Item = f64>, degree: usize) -> Self {
        Self::with_points(splits, degree, 16)
    }

    /// The same panels with so many nodes on each.
    pub fn with_points(splits: impl Iterator<Item = f64>, degree: usize, points: usize) -> Self {
        // He_r oscillates at frequency √r, and the density takes up a little more.
        let widest = 16.0 / ((degree as f64).sqrt() + 7.0);
        let inside = splits.filter(|split| split.abs() < CUTOFF);
        let mut edges: Vec<f64> = inside.chain([-CUTOFF, CUTOFF]).collect();
        edges.sort_by(f64::total_cmp);

        let mut rule = Self::default();
        for pair in edges.windows(2).filter(|pair| pair[1] - pair[0] > 1e-15) {
            let panels = ((pair[1] - pair[0]) / widest).ceil();
            let half = 0.5 * (pair[1] - pair[0]) / panels;
            for panel in 0..panels as usize {
                rule.add_panel(pair[0] + half * (2 * panel + 1) as f64, half, points);
            }
        }
        rule
    }

    /// Adds the panel `middle` ± `half`.
    pub fn add_panel(&mut self, middle: f64, half: f64, points: usize) {
        for &(node, weight) in legendre(points) {
            let rho = middle + half * node;
            self.nodes.push(rho);
            self.weights
                .push(half * weight * (-0.5 * rho * rho).exp() / TAU.sqrt());
        }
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
        let outer = self.outer_square(g);
        // The constant passes a g that is zero but for its far tail, as a shifted relu can be.
        (total.is_finite() && outer <= 1e-7 * total + 1e-24).then_some(total)
    }

    /// The part of E g² from the last unit before the cutoff, which exceeds the part beyond it.
    pub fn outer_square(&self, g: &[f64]) -> f64 {
        let is_outer = |i: usize| self.nodes[i].abs() > CUTOFF - 1.0;
        self.mean(|i| if is_outer(i) { g[i] * g[i] } else { 0.0 })
    }
}

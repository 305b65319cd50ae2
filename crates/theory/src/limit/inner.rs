//! The inner rule of the nested integral: over η, for inputs v = m + ση.

use crate::mesh::Mesh;
use crate::quadrature::{Rule, legendre};

/// The edges of the panels, before the mesh splits them.
const EDGES: [f64; 9] = [-10.0, -7.5, -5.0, -2.5, 0.0, 2.5, 5.0, 7.5, 10.0];

/// An end of a panel. Both forms are kept, since m + ση loses one or the other to rounding.
#[derive(Clone, Copy)]
struct End {
    eta: f64,
    input: f64,
}

/// It is made again for each m, and reuses each panel that the mesh does not split.
pub(super) struct InnerRule {
    points: usize,
    unsplit: Rule,
    rule: Rule,
    inputs: Vec<f64>,
}

impl InnerRule {
    pub fn new(points: usize) -> Self {
        let mut unsplit = Rule::default();
        for pair in EDGES.windows(2) {
            let half = 0.5 * (pair[1] - pair[0]);
            unsplit.add_panel(pair[0] + half, half, points);
        }
        Self {
            points,
            unsplit,
            rule: Rule::default(),
            inputs: Vec::new(),
        }
    }

    /// The rule, and the inputs at its nodes.
    pub fn at(&mut self, mesh: &Mesh, mean: f64, sigma: f64) -> (&Rule, &[f64]) {
        self.rule.nodes.clear();
        self.rule.weights.clear();
        self.inputs.clear();
        if sigma == 0.0 {
            self.rule.nodes.push(0.0);
            self.rule.weights.push(1.0);
            self.inputs.push(mean);
            return (&self.rule, &self.inputs);
        }
        let at_input = |&input: &f64| End {
            eta: (input - mean) / sigma,
            input,
        };
        let at_eta = |eta: f64| End {
            eta,
            input: mean + sigma * eta,
        };
        let first = mesh
            .edges
            .partition_point(|edge| at_input(edge).eta <= EDGES[0]);
        let mut splits = mesh.edges[first..].iter().map(at_input).peekable();
        for (panel, pair) in EDGES.windows(2).enumerate() {
            let (mut low, high) = (at_eta(pair[0]), at_eta(pair[1]));
            if splits.peek().is_none_or(|split| split.eta >= high.eta) {
                self.add_unsplit(panel, mean, sigma);
                continue;
            }
            while let Some(split) = splits.next_if(|split| split.eta < high.eta) {
                self.add_between(low, split, sigma);
                low = split;
            }
            self.add_between(low, high, sigma);
        }
        (&self.rule, &self.inputs)
    }

    fn add_unsplit(&mut self, panel: usize, mean: f64, sigma: f64) {
        let own = panel * self.points..(panel + 1) * self.points;
        let nodes = &self.unsplit.nodes[own.clone()];
        self.inputs
            .extend(nodes.iter().map(|eta| mean + sigma * eta));
        self.rule.nodes.extend(nodes);
        self.rule.weights.extend(&self.unsplit.weights[own]);
    }

    fn add_between(&mut self, low: End, high: End, sigma: f64) {
        let is_near_zero = low.input.abs().max(high.input.abs()) < sigma;
        let half = if is_near_zero {
            0.5 * (high.input - low.input) / sigma
        } else {
            0.5 * (high.eta - low.eta)
        };
        if half <= 0.0 {
            return;
        }
        self.rule
            .add_panel(0.5 * (low.eta + high.eta), half, self.points);
        let middle = 0.5 * (low.input + high.input);
        let nodes = legendre(self.points).iter();
        self.inputs
            .extend(nodes.map(|(node, _)| middle + sigma * half * node));
    }
}

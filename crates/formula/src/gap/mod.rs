//! Removable gaps, such as that of sin(x)/x at 0.
//!
//! Beside a gap the quotient rule subtracts nearly equal terms and divides by nearly nothing, so at
//! a distance u it leaves an error of about ε/u² in φ″. At the gap itself, an `if` that fills it has
//! the slope of its constant. Both are mended by putting the Taylor polynomial about the gap in
//! place of the quotient, as far out as that is exact to rounding.
//!
//! [`locate`] finds where a divisor may vanish, [`expansion`] expands every node in a [`series`] on
//! one side of such a point, and this module chooses the nodes to replace.

mod expansion;
mod locate;
mod series;

use crate::graph::Graph;
use crate::node::Binary::{Add, Less, Mul};
use crate::node::{Id, Node, Unary};
use expansion::{Expansion, Patch, Side};

/// The nodes with their removable gaps patched, for the derivative of the given order.
///
/// For order 0 the gap itself keeps the value that was written, which may be none.
pub(crate) fn patched(nodes: Vec<Node>, order: usize) -> Vec<Node> {
    let mut gaps: Vec<Vec<Gap>> = nodes.iter().map(|_| Vec::new()).collect();
    for center in locate::candidates(&nodes) {
        let [left, right] =
            [Side::Left, Side::Right].map(|side| Expansion::new(&nodes, center, side));
        let (mut left, mut right) = (patches(&left, &right, order), patches(&right, &left, order));
        for (id, gaps) in gaps.iter_mut().enumerate() {
            let (left, right) = (left[id].take(), right[id].take());
            if left.is_some() || right.is_some() {
                gaps.push(Gap {
                    center,
                    left,
                    right,
                });
            }
        }
    }
    if gaps.iter().all(Vec::is_empty) {
        return nodes;
    }
    let mut graph = Graph::default();
    let mut ids: Vec<Id> = Vec::with_capacity(nodes.len());
    for (node, gaps) in nodes.iter().zip(&gaps) {
        let written = graph.add(node.map_operands(|id| ids[id]));
        ids.push(
            gaps.iter()
                .fold(written, |id, gap| gap.apply(&mut graph, id, order)),
        );
    }
    graph.extract(ids[nodes.len() - 1])
}

/// The patch of each node that needs one, on the side of `expansion`.
fn patches(expansion: &Expansion, other: &Expansion, order: usize) -> Vec<Option<Patch>> {
    let quotients = expansion.patches(&expansion.quotients(other));
    // The value of an `if` is right once its quotient's is. Only its slope needs more.
    if order == 0 && quotients.iter().any(Option::is_some) {
        return quotients;
    }
    let fillers = expansion.patches(&expansion.fillers(other));
    let radii = fillers.iter().flatten().map(|patch| patch.radius);
    let filled = radii.reduce(f64::min).filter(|_| expansion.is_filled());
    let is_needed = |quotient: &Patch| filled.is_none_or(|radius| quotient.radius > radius);
    let pairs = fillers.into_iter().zip(quotients);
    pairs
        .map(|(filler, quotient)| filler.or(quotient.filter(is_needed)))
        .collect()
}

/// The patches of one node about one point.
struct Gap {
    center: f64,
    left: Option<Patch>,
    right: Option<Patch>,
}

impl Gap {
    /// A node that is the polynomials within their radii, and `written` elsewhere.
    fn apply(&self, graph: &mut Graph, written: Id, order: usize) -> Id {
        let x = graph.add(Node::Variable(0));
        let offset = graph.with(-self.center, Add, x);
        let distance = graph.unary(Unary::Abs, offset);
        let mut with = |patch: &Option<Patch>| {
            let Some(patch) = patch else { return written };
            let radius = graph.constant(patch.radius);
            let is_near = graph.binary(Less, distance, radius);
            let polynomial = horner(graph, &patch.coefficients, offset);
            graph.add(Node::Select(is_near, polynomial, written))
        };
        // Equal sides are one node of the graph, and then the choice between them folds away.
        let (left, right) = (with(&self.left), with(&self.right));
        let is_right = graph.with(0.0, Less, offset);
        let beside = graph.add(Node::Select(is_right, right, left));
        if order > 0 && self.is_continuous() {
            return beside;
        }
        graph.add(Node::Select(offset, beside, written))
    }

    fn is_continuous(&self) -> bool {
        match (&self.left, &self.right) {
            (Some(left), Some(right)) => left.meets(right),
            _ => false,
        }
    }
}

fn horner(graph: &mut Graph, coefficients: &[f64], u: Id) -> Id {
    let mut sum = graph.constant(0.0);
    for &coefficient in coefficients.iter().rev() {
        let product = graph.binary(Mul, sum, u);
        sum = graph.with(coefficient, Add, product);
    }
    sum
}

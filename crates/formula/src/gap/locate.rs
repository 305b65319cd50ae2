//! The points at which a formula may divide by zero.

use crate::careful;
use crate::node::{Binary, Id, Node};

/// Only so many zeros are sought, from 0 outwards: a periodic divisor has no end of them.
const MAX_ZEROS: usize = 64;
/// Zeros closer than this, relative to their size, are one zero found twice.
const SAME_ZERO: f64 = 1e-9;

/// Those points, and perhaps others. There are none if nothing divides by a function of x.
pub(super) fn candidates(nodes: &[Node]) -> Vec<f64> {
    let watched = watched(nodes);
    if watched.is_empty() {
        return Vec::new();
    }
    let mut zeros = Vec::new();
    let mut previous = [0.0; 2].map(|x| (x, signs(nodes, &watched, x)));
    for distance in distances() {
        for (x, (inner, inner_signs)) in [-distance, distance].into_iter().zip(&mut previous) {
            let outer_signs = signs(nodes, &watched, x);
            for (index, &watch) in watched.iter().enumerate() {
                let (from, to) = (inner_signs[index], outer_signs[index]);
                let crosses = from * to < 0.0 || (to == 0.0 && from.abs() == 1.0);
                if crosses && zeros.len() < MAX_ZEROS {
                    add(&mut zeros, bisect(nodes, watch, *inner, x));
                }
            }
            (*inner, *inner_signs) = (x, outer_signs);
        }
    }
    zeros.retain(|zero| zero.abs() > SAME_ZERO);
    zeros.insert(0, 0.0);
    zeros.retain(|&zero| may_divide_by_zero(nodes, zero));
    zeros
}

/// A quick test that spares most points their series: whether some divisor is far smaller at `x`
/// than beside it, or has a comparison that could hide that.
fn may_divide_by_zero(nodes: &[Node], x: f64) -> bool {
    let [at, beside] = [x, x + 0.01].map(|x| {
        let mut values = Vec::new();
        careful::value(nodes, &[x], &mut values);
        values
    });
    let mut compares: Vec<bool> = Vec::with_capacity(nodes.len());
    for &node in nodes {
        let mut any = matches!(
            node,
            Node::Binary(Binary::Less | Binary::LessEqual | Binary::Equal, ..) | Node::Select(..)
        );
        node.for_each_operand(|operand| any |= compares[operand]);
        compares.push(any);
    }
    let stays_clear = |id: Id| !compares[id] && at[id].abs() > beside[id].abs() * 1e-3.into();
    nodes
        .iter()
        .filter_map(|&node| divisor(nodes, node))
        .any(|id| !stays_clear(id))
}

fn divisor(nodes: &[Node], node: Node) -> Option<Id> {
    match node {
        Node::Binary(Binary::Div, _, divisor) => Some(divisor),
        Node::Binary(Binary::Pow, base, power) => {
            (nodes[power].as_constant()? < 0.0).then_some(base)
        }
        _ => None,
    }
}

fn add(zeros: &mut Vec<f64>, zero: f64) {
    if !zeros
        .iter()
        .any(|known| (known - zero).abs() <= SAME_ZERO * zero.abs())
    {
        zeros.push(zero);
    }
}

/// Even steps where preactivations usually fall, then ever longer ones.
fn distances() -> impl Iterator<Item = f64> {
    let near = (1..=128).map(|step| f64::from(step) / 16.0);
    near.chain((1..=40).map(|step| 8.0 * (f64::from(step) / 4.0).exp2()))
}

/// A function of x whose zeros are sought.
#[derive(Clone, Copy)]
enum Watch {
    Value(Id),
    Difference(Id, Id),
}

/// The two sides of each `==`, which name a gap to the last bit and so come first, and then every
/// part of a divisor. A double zero, as of (x − 1)² or 1 − cos(x − 1), shows in a part.
fn watched(nodes: &[Node]) -> Vec<Watch> {
    let varies = |id: Id| nodes[id].as_constant().is_none();
    let mut divides = vec![false; nodes.len()];
    let mut watched = Vec::new();
    for (id, &node) in nodes.iter().enumerate().rev() {
        if let Some(divisor) = divisor(nodes, node) {
            divides[divisor] = true;
        }
        if let Node::Binary(Binary::Equal, a, b) = node {
            watched.push(Watch::Difference(a, b));
        }
        if divides[id] {
            node.for_each_operand(|operand| divides[operand] = true);
        }
    }
    let parts: Vec<Id> = (0..nodes.len())
        .filter(|&id| divides[id] && varies(id))
        .collect();
    if parts.is_empty() {
        return Vec::new();
    }
    watched.extend(parts.into_iter().map(Watch::Value));
    watched
}

fn signs(nodes: &[Node], watched: &[Watch], x: f64) -> Vec<f64> {
    let mut values = Vec::new();
    careful::value(nodes, &[x], &mut values);
    let sign = |watch: &Watch| match *watch {
        Watch::Value(id) => values[id].signum(),
        Watch::Difference(a, b) => (values[a] + -values[b]).signum(),
    };
    watched.iter().map(sign).collect()
}

/// Where `watch` leaves the sign that it has at `inner`, on the way to `outer`.
fn bisect(nodes: &[Node], watch: Watch, mut inner: f64, mut outer: f64) -> f64 {
    let last = match watch {
        Watch::Value(id) => id,
        Watch::Difference(a, b) => a.max(b),
    };
    let sign = |x| signs(&nodes[..=last], &[watch], x)[0];
    let inner_sign = sign(inner);
    // Enough to reach the last bit of any zero that is told apart from 0.
    for _ in 0..96 {
        let middle = inner.midpoint(outer);
        if middle == inner || middle == outer || sign(outer) == 0.0 {
            break;
        }
        if sign(middle) == inner_sign {
            inner = middle;
        } else {
            outer = middle;
        }
    }
    outer
}

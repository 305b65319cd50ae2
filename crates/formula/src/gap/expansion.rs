//! Every node of a formula as a series on one side of a point.
//!
//! The series are in t, where x = center ± t². So `abs` and `max` are smooth on each side, and so is
//! a square root on its way to cancelling, as in sin(√x)/√x.

use super::series::Series;
use crate::careful;
use crate::node::{Binary, Id, Node, Unary};
use crate::wide::Wide;

/// A comparison that holds or fails only within this distance, as `abs(x) < 1e-8` does, is there to
/// guard the gap, and the series is that of the branch outside.
const GUARD: f64 = 1.5e-3;
/// How closely a value that was written must agree with a series to be the same function.
const AGREEMENT: f64 = 1e-6;
/// The same for the value that fills a gap, which may have been rounded, as 0.69 for ln 2.
const FILLER_AGREEMENT: f64 = 5e-3;
/// The fewest Taylor coefficients from which convergence is judged, and how many must be negligible.
const MIN_TERMS: usize = 16;
const TAIL: usize = 6;

#[derive(Clone, Copy)]
pub(super) enum Side {
    Left,
    Right,
}

/// A polynomial in x − center that equals a node, to rounding, on one side and within a radius.
pub(super) struct Patch {
    pub coefficients: Vec<f64>,
    pub radius: f64,
}

impl Patch {
    /// Whether the two have one value at the center.
    pub(super) fn meets(&self, other: &Self) -> bool {
        agree(self.coefficients[0], other.coefficients[0])
    }
}

fn agree(a: f64, b: f64) -> bool {
    (a - b).abs() <= AGREEMENT * a.abs().max(1.0)
}

/// What is known of one node beside the center.
#[derive(Default)]
struct Local {
    series: Option<Series>,
    /// The operands on which it depends here, which leaves out a branch that is not taken.
    operands: Vec<Id>,
    /// The sign that chooses its piece, if it has pieces.
    switch: Option<f64>,
    /// Whether that sign holds only beyond [`GUARD`].
    is_guard: bool,
    /// Whether it rests on such a guard.
    is_guarded: bool,
    /// Whether it divides by zero or takes in a pole, and yet has a limit.
    is_removable: bool,
    /// Whether it rests on a division by zero that nothing has filled.
    is_open: bool,
    /// Whether it is where such a gap gets its limit as its value.
    is_filler: bool,
}

pub(super) struct Expansion<'a> {
    nodes: &'a [Node],
    center: f64,
    direction: f64,
    locals: Vec<Local>,
    /// The values as written: at the center, and at [`GUARD`] on this side and on the other.
    at_center: Vec<Wide>,
    at_guard: [Vec<Wide>; 2],
}

impl<'a> Expansion<'a> {
    pub(super) fn new(nodes: &'a [Node], center: f64, side: Side) -> Self {
        let direction = match side {
            Side::Left => -1.0,
            Side::Right => 1.0,
        };
        let mut expansion = Self {
            nodes,
            center,
            direction,
            locals: Vec::with_capacity(nodes.len()),
            at_center: values(nodes, center),
            at_guard: [direction, -direction].map(|sign| values(nodes, center + sign * GUARD)),
        };
        for id in 0..nodes.len() {
            let mut local = Local::default();
            local.series = expansion.expand(id, &mut local).filter(Series::is_finite);
            expansion.classify(id, &mut local);
            expansion.locals.push(local);
        }
        expansion
    }

    fn series(&self, id: Id) -> Option<&Series> {
        self.locals[id].series.as_ref()
    }

    /// The series of a node. It notes in `local` which operands and which piece that takes.
    fn expand(&self, id: Id, local: &mut Local) -> Option<Series> {
        let node = self.nodes[id];
        node.for_each_operand(|operand| local.operands.push(operand));
        match node {
            Node::Constant(bits) => Some(Series::constant(f64::from_bits(bits))),
            Node::Variable(_) => Some(Series::polynomial(&[self.center, 0.0, self.direction])),
            Node::Unary(op, a) => {
                let a = self.series(a)?;
                local.switch = matches!(op, Unary::Abs | Unary::Sign).then(|| a.sign());
                a.apply(op)
            }
            Node::Select(condition, a, b) => {
                let holds = self.series(condition)?.sign() != 0.0;
                let taken = if holds { a } else { b };
                local.operands = vec![condition, taken];
                self.series(taken).cloned()
            }
            Node::Binary(op, left, right) => {
                let (a, b) = (self.series(left)?, self.series(right)?);
                match op {
                    Binary::Add => Some(a.add(b)),
                    Binary::Sub => Some(a.sub(b)),
                    Binary::Mul | Binary::Chain => Some(a.mul(b)),
                    Binary::Div => a.div(b),
                    Binary::Pow => match self.nodes[right].as_constant() {
                        Some(power) => a.pow(power),
                        None => b.mul(&a.apply(Unary::Log)?).apply(Unary::Exp),
                    },
                    Binary::Max | Binary::Min => {
                        let sign = *local.switch.insert(a.sub(b).sign());
                        let takes_a = (sign > 0.0) == (op == Binary::Max);
                        Some(if takes_a { a.clone() } else { b.clone() })
                    }
                    Binary::Less | Binary::LessEqual | Binary::Equal => {
                        let sign = self.compare(node, a.sub(b).sign(), local);
                        let holds = careful::binary(op, sign.into(), 0.0.into());
                        Some(Series::constant(holds.to_f64()))
                    }
                }
            }
        }
    }

    /// The sign that decides a comparison: `nearest`, unless the comparison is a guard.
    fn compare(&self, node: Node, nearest: f64, local: &mut Local) -> f64 {
        let [this_side, other_side] = self.at_guard.each_ref().map(|values| switch(node, values));
        local.is_guard = this_side == other_side && this_side != nearest;
        *local
            .switch
            .insert(if local.is_guard { this_side } else { nearest })
    }

    fn classify(&self, id: Id, local: &mut Local) {
        let vanishes = |id| self.series(id).is_some_and(Series::vanishes);
        let has_pole = |&id: &Id| self.series(id).is_some_and(Series::has_pole);
        let is_singular = match self.nodes[id] {
            Node::Binary(Binary::Div, _, divisor) if vanishes(divisor) => true,
            _ => local.operands.iter().any(has_pole),
        };
        let rests_on_gap = is_singular || local.operands.iter().any(|&id| self.locals[id].is_open);
        let regular = local.series.as_ref().filter(|series| !series.has_pole());
        let written = self.at_center[id].to_f64();
        let limit = regular.map_or(f64::NAN, |series| series.coefficient(0));
        let has_its_limit = agree(limit, written);
        let is_filled = (limit - written).abs() <= FILLER_AGREEMENT * limit.abs().max(1.0);
        local.is_filler = rests_on_gap && is_filled;
        local.is_open = rests_on_gap && !is_filled;
        local.is_guarded =
            local.is_guard || local.operands.iter().any(|&id| self.locals[id].is_guarded);
        // Another finite value comes of a guard within, as in sin(x)/(x + (x == 0)), and whatever is
        // written around it counts on that value.
        local.is_removable =
            is_singular && regular.is_some() && (has_its_limit || !written.is_finite());
    }

    /// The nodes in which zeros or poles cancel. `other` is the other side.
    pub(super) fn quotients(&self, other: &Self) -> Vec<Id> {
        let ids = (0..self.nodes.len()).filter(|&id| self.locals[id].is_removable);
        ids.filter(|&id| !self.rounds_a_kink(id, other)).collect()
    }

    /// The nodes that fill a gap with its limit, as `if(x == 0, 1, sin(x)/x)` does.
    pub(super) fn fillers(&self, other: &Self) -> Vec<Id> {
        let ids = (0..self.nodes.len()).filter(|&id| self.locals[id].is_filler);
        ids.filter(|&id| !self.rounds_a_kink(id, other)).collect()
    }

    /// Whether a guard lies between sides that do not join smoothly. Then it is part of the function.
    fn rounds_a_kink(&self, id: Id, other: &Self) -> bool {
        let (Some(a), Some(b)) = (self.series(id), other.series(id)) else {
            return self.locals[id].is_guarded;
        };
        // t² is x − center on one side, and its negative on the other.
        let joins =
            |(power, sign): (i32, f64)| agree(a.coefficient(power), sign * b.coefficient(power));
        self.locals[id].is_guarded && ![(0, 1.0), (2, -1.0), (4, 1.0)].into_iter().all(joins)
    }

    /// Whether the whole formula is left with no gap.
    pub(super) fn is_filled(&self) -> bool {
        self.locals.last().is_some_and(|root| !root.is_open)
    }

    /// For each node, its patch if it is among `ids` and has one.
    pub(super) fn patches(&self, ids: &[Id]) -> Vec<Option<Patch>> {
        let mut patches: Vec<Option<Patch>> = self.nodes.iter().map(|_| None).collect();
        let Some(&last) = ids.last() else {
            return patches;
        };
        let samples: Vec<Sample> = radii()
            .map(|radius| Sample {
                radius,
                values: values(&self.nodes[..=last], self.center + self.direction * radius),
            })
            .collect();
        let reaches = self.reaches(&samples, last);
        for &id in ids {
            patches[id] = self.patch(id, &samples[..reaches[id]]);
        }
        patches
    }

    /// For each node, the number of samples before it or an operand passes to another piece.
    fn reaches(&self, samples: &[Sample], last: Id) -> Vec<usize> {
        let mut reaches: Vec<usize> = Vec::new();
        for (&node, local) in self.nodes[..=last].iter().zip(&self.locals) {
            let has_switched = |sample: &Sample| {
                let counts = !local.is_guard || sample.radius >= GUARD;
                let sign = switch(node, &sample.values);
                // A sign of 0 may be rounding's, and the next sample shows whether it has crossed.
                counts && sign.abs() == 1.0 && local.switch.is_some_and(|expected| sign != expected)
            };
            let own = samples
                .iter()
                .position(has_switched)
                .unwrap_or(samples.len());
            let inherited = local.operands.iter().map(|&operand| reaches[operand]);
            reaches.push(inherited.fold(own, usize::min));
        }
        reaches
    }

    /// The polynomial of a node, out to the last sample at which it has converged to what is written.
    fn patch(&self, id: Id, samples: &[Sample]) -> Option<Patch> {
        let in_t = self.series(id)?.taylor()?;
        let has_half_powers = in_t.iter().skip(1).step_by(2).any(|&term| term != 0.0);
        let even = in_t.iter().step_by(2).zip(0..);
        // Adding 0 turns −0 into 0, so that equal sides have equal bits.
        let mut coefficients: Vec<f64> = even
            .map(|(term, j)| term * self.direction.powi(j) + 0.0)
            .collect();
        if has_half_powers || coefficients.len() < MIN_TERMS {
            return None;
        }
        let (radius, length) = samples.iter().rev().find_map(|sample| {
            let length = needed_terms(&coefficients, sample.radius);
            let u = self.direction * sample.radius;
            let value = coefficients
                .iter()
                .rev()
                .fold(0.0, |sum, term| sum * u + term);
            let is_exact =
                length + TAIL <= coefficients.len() && agree(value, sample.values[id].to_f64());
            is_exact.then_some((sample.radius, length))
        })?;
        coefficients.truncate(length);
        Some(Patch {
            coefficients,
            radius,
        })
    }
}

/// The value of each node, as written, at some distance from the center.
struct Sample {
    radius: f64,
    values: Vec<Wide>,
}

/// From 2⁻¹⁶ up to 1, beyond which a division no longer magnifies rounding.
fn radii() -> impl Iterator<Item = f64> {
    (-128..=0).map(|step| (f64::from(step) / 8.0).exp2())
}

fn values(nodes: &[Node], x: f64) -> Vec<Wide> {
    let mut values = Vec::new();
    careful::value(nodes, &[x], &mut values);
    values
}

/// The sign that chooses the piece of a node that has pieces.
fn switch(node: Node, values: &[Wide]) -> f64 {
    match node {
        Node::Unary(_, a) => values[a].signum(),
        Node::Binary(_, a, b) => (values[a] + -values[b]).signum(),
        _ => f64::NAN,
    }
}

/// The number of coefficients after which none matters to the second derivative within `radius`.
fn needed_terms(coefficients: &[f64], radius: f64) -> usize {
    let size = |j: usize| (j * j) as f64 * coefficients[j].abs() * radius.powi(j as i32);
    let powers = 2..coefficients.len();
    let largest = powers.clone().map(size).fold(0.0, f64::max);
    let last = powers
        .rev()
        .find(|&j| size(j) > f64::EPSILON / 4.0 * largest);
    last.map_or(2, |last| last + 1)
}

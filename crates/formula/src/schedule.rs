//! Turns nodes into the steps of the fast evaluator, and gives each result a register.

use crate::graph::Graph;
use crate::node::{Binary, Id, Node, Unary};

/// Whole and half powers up to this size are multiplied out, at up to one rounding a factor.
const MAX_MULTIPLIED_POWER: f64 = 16.0;

/// Where a block of values is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Input,
    Register(usize),
}

/// One pass over a block.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Step<P = Place> {
    /// `scale · a + shift`.
    Affine(P, f64, f64),
    Unary(Unary, P),
    Binary(Binary, P, P),
    Select(P, P, P),
}

impl<P> Step<P> {
    #[inline(always)]
    pub(crate) fn map<Q>(self, mut map: impl FnMut(P) -> Q) -> Step<Q> {
        match self {
            Self::Affine(a, scale, shift) => Step::Affine(map(a), scale, shift),
            Self::Unary(op, a) => Step::Unary(op, map(a)),
            Self::Binary(op, a, b) => Step::Binary(op, map(a), map(b)),
            Self::Select(condition, a, b) => Step::Select(map(condition), map(a), map(b)),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Schedule {
    /// What the first registers hold throughout.
    pub constants: Vec<f64>,
    /// Each step with the register that it writes, which is none of its operands.
    pub steps: Vec<(Step, usize)>,
    /// The step that writes the output.
    pub last: Step,
    pub registers: usize,
}

impl Schedule {
    pub(crate) fn new(nodes: &[Node]) -> Self {
        let nodes = cheapen(nodes);
        let root = nodes.len() - 1;
        let mut steps = steps(&nodes);
        let last = steps[root].take().unwrap_or(Step::Affine(root, 1.0, -0.0));

        let mut reads = vec![0_usize; nodes.len()];
        for step in steps.iter().flatten().chain([&last]) {
            step.map(|id| reads[id] += 1);
        }
        let mut places = vec![Place::Input; nodes.len()];
        let mut constants = Vec::new();
        for (id, node) in nodes.iter().enumerate() {
            if let Some(value) = node.as_constant().filter(|_| reads[id] > 0) {
                places[id] = Place::Register(constants.len());
                constants.push(value);
            }
        }

        let (mut registers, mut free) = (constants.len(), Vec::new());
        let mut placed = Vec::new();
        for (id, step) in steps.into_iter().enumerate() {
            let Some(step) = step else { continue };
            let target = free.pop().unwrap_or(registers);
            registers = registers.max(target + 1);
            places[id] = Place::Register(target);
            let step = step.map(|operand| {
                reads[operand] -= 1;
                match (places[operand], reads[operand]) {
                    (Place::Register(spent), 0) if spent >= constants.len() => free.push(spent),
                    _ => {}
                }
                places[operand]
            });
            placed.push((step, target));
        }
        Self {
            constants,
            steps: placed,
            last: last.map(|id| places[id]),
            registers,
        }
    }
}

/// Replaces operations by cheaper ones that differ only in rounding.
fn cheapen(nodes: &[Node]) -> Vec<Node> {
    let mut graph = Graph::default();
    let mut ids: Vec<Id> = Vec::new();
    for node in nodes {
        let node = node.map_operands(|id| ids[id]);
        ids.push(match node {
            Node::Binary(op, a, b) => match (op, graph.value(b)) {
                (Binary::Chain, _) => graph.binary(Binary::Mul, a, b),
                (Binary::Div, Some(divisor)) if divisor.recip().is_normal() => {
                    graph.with(divisor.recip(), Binary::Mul, a)
                }
                (Binary::Pow, Some(p))
                    if (2.0 * p).fract() == 0.0 && p.abs() <= MAX_MULTIPLIED_POWER =>
                {
                    power(&mut graph, a, p)
                }
                _ => graph.add(node),
            },
            Node::Select(condition, a, b) => {
                match (graph.node(condition), graph.value(a), graph.value(b)) {
                    (Node::Binary(Binary::Less | Binary::LessEqual, ..), Some(1.0), Some(0.0)) => {
                        condition
                    }
                    _ => graph.add(node),
                }
            }
            _ => graph.add(node),
        });
    }
    graph.extract(ids[nodes.len() - 1])
}

/// `base` to a multiple of ½, by products and a square root.
fn power(graph: &mut Graph, base: Id, exponent: f64) -> Id {
    let (a, b) = match exponent {
        0.0 => return graph.constant(1.0),
        0.5 => return graph.unary(Unary::Sqrt, base),
        1.0 => return base,
        ..0.0 => {
            let divisor = power(graph, base, -exponent);
            return graph.with(1.0, Binary::Div, divisor);
        }
        _ if exponent.fract() != 0.0 => (exponent - 0.5, 0.5),
        _ => ((exponent / 2.0).ceil(), (exponent / 2.0).floor()),
    };
    let (a, b) = (power(graph, base, a), power(graph, base, b));
    graph.binary(Binary::Mul, a, b)
}

/// The step of each node that needs one. A constant factor and a constant term share a step.
fn steps(nodes: &[Node]) -> Vec<Option<Step<Id>>> {
    let mut reads = vec![0_usize; nodes.len()];
    for node in nodes {
        node.for_each_operand(|id| reads[id] += 1);
    }
    let mut steps: Vec<Option<Step<Id>>> = Vec::new();
    for &node in nodes {
        let mut step = match node {
            Node::Constant(_) | Node::Variable(_) => None,
            Node::Unary(op, a) => Some(Step::Unary(op, a)),
            Node::Select(condition, a, b) => Some(Step::Select(condition, a, b)),
            Node::Binary(op, a, b) => Some(match (op, nodes[a].as_constant()) {
                // Adding −0 changes nothing, not even the sign of a zero.
                (Binary::Mul, Some(scale)) => Step::Affine(b, scale, -0.0),
                (Binary::Add, Some(shift)) => Step::Affine(b, 1.0, shift),
                (Binary::Sub, Some(shift)) => Step::Affine(b, -1.0, shift),
                _ => Step::Binary(op, a, b),
            }),
        };
        if let Some(Step::Affine(inner, sign @ (1.0 | -1.0), shift)) = step
            && let Some(Step::Affine(a, scale, 0.0)) = steps[inner]
            && reads[inner] == 1
        {
            steps[inner] = None;
            step = Some(Step::Affine(a, sign * scale, shift));
        }
        steps.push(step);
    }
    steps
}

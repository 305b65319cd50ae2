//! Exact derivatives, in one forward pass over the nodes.

use std::f64::consts::FRAC_2_SQRT_PI;

use crate::careful;
use crate::graph::Graph;
use crate::node::Binary::{Add, Chain, Div, Equal, Less, LessEqual, Max, Min, Mul, Pow, Sub};
use crate::node::{Binary, Id, Node, Unary};

/// How many nested branches a factor is moved into. The cap keeps the graph's growth linear;
/// deeper branches are still right, through the careful evaluator.
const BRANCH_DEPTH: usize = 4;

/// The derivative of a simplified list of nodes in its one variable.
pub(crate) fn of(nodes: &[Node]) -> Vec<Node> {
    let mut graph = Graph::default();
    let ids = graph.import(nodes.iter().copied());
    let mut slopes: Vec<Id> = Vec::with_capacity(nodes.len());
    for (&node, &id) in nodes.iter().zip(&ids) {
        slopes.push(match node {
            Node::Constant(_) => graph.constant(0.0),
            Node::Variable(_) => graph.constant(1.0),
            Node::Unary(op, a) => {
                let outer = graph.outer_slope(op, ids[a], id);
                graph.chain(outer, slopes[a])
            }
            Node::Binary(op, a, b) => {
                graph.binary_slope(op, [ids[a], ids[b]], [slopes[a], slopes[b]], id)
            }
            Node::Select(condition, a, b) => {
                graph.add(Node::Select(ids[condition], slopes[a], slopes[b]))
            }
        });
    }
    graph.extract(slopes[nodes.len() - 1])
}

/// Gives a derivative its limit at 0, if it has one and the rules for kinks miss it. They do where
/// two kinks cancel, as in `abs(x)^2` or `max(x, 0) + log1p(exp(-abs(x)))`.
pub(crate) fn use_limit_at_zero(nodes: &mut Vec<Node>) {
    let at = |x| careful::value(nodes, &[x], &mut Vec::new());
    let limit = at(1e-300);
    let agrees = |x| (at(x) - limit).abs() <= 1e-12 * limit.abs().max(1.0);
    if limit.is_finite() && agrees(-1e-300) && agrees(1e-100) && !agrees(0.0) {
        let root = nodes.len() - 1;
        let away_from_zero = Node::Select(root + 1, root, root + 2);
        nodes.extend([Node::Variable(0), Node::constant(limit), away_from_zero]);
    }
}

impl Graph {
    /// f′(a), where `value` is f(a).
    fn outer_slope(&mut self, op: Unary, a: Id, value: Id) -> Id {
        match op {
            Unary::Abs => self.unary(Unary::Sign, a),
            Unary::Sign => self.constant(0.0),
            Unary::Exp => value,
            Unary::Expm1 => self.unary(Unary::Exp, a),
            Unary::Log => self.with(1.0, Div, a),
            Unary::Log1p => {
                let sum = self.with(1.0, Add, a);
                self.with(1.0, Div, sum)
            }
            Unary::Sqrt => self.with(0.5, Div, value),
            Unary::Sin => self.unary(Unary::Cos, a),
            Unary::Cos => {
                let sine = self.unary(Unary::Sin, a);
                self.with(-1.0, Mul, sine)
            }
            Unary::Tan => self.one_plus_square(value),
            Unary::Atan => {
                let sum = self.one_plus_square(a);
                self.with(1.0, Div, sum)
            }
            Unary::Asinh => {
                let sum = self.one_plus_square(a);
                let root = self.unary(Unary::Sqrt, sum);
                self.with(1.0, Div, root)
            }
            Unary::Acosh => {
                let (below, above) = (self.with(-1.0, Add, a), self.with(1.0, Add, a));
                let product = self.binary(Mul, below, above);
                let root = self.unary(Unary::Sqrt, product);
                self.with(1.0, Div, root)
            }
            Unary::Atanh => {
                let difference = self.one_minus_square(a);
                self.with(1.0, Div, difference)
            }
            Unary::Sinh => self.unary(Unary::Cosh, a),
            Unary::Cosh => self.unary(Unary::Sinh, a),
            Unary::Tanh => self.unary(Unary::Sech2, a),
            Unary::Sech2 => {
                let tanh = self.unary(Unary::Tanh, a);
                let product = self.binary(Mul, tanh, value);
                self.with(-2.0, Mul, product)
            }
            Unary::Erf => {
                let square = self.binary(Mul, a, a);
                self.scaled(FRAC_2_SQRT_PI, Unary::Exp, -1.0, square)
            }
            Unary::Sigmoid => self.scaled(0.25, Unary::Sech2, 0.5, a),
            Unary::Softplus => self.unary(Unary::Sigmoid, a),
        }
    }

    /// The slope of `value`, which is `a op b`, from the slopes of a and b.
    fn binary_slope(&mut self, op: Binary, [a, b]: [Id; 2], [da, db]: [Id; 2], value: Id) -> Id {
        match op {
            Add | Sub => self.binary(op, da, db),
            Mul | Chain => {
                let (left, right) = (self.chain(b, da), self.chain(a, db));
                self.binary(Add, left, right)
            }
            // (a′ − (a/b)·b′)/b forms no b², which would overflow first.
            Div => {
                let correction = self.chain(value, db);
                let difference = self.binary(Sub, da, correction);
                let reciprocal = self.with(1.0, Div, b);
                self.chain(reciprocal, difference)
            }
            Pow => {
                let lowered = self.with(-1.0, Add, b);
                let power = self.binary(Pow, a, lowered);
                let in_base = self.binary(Chain, b, power);
                let log = self.unary(Unary::Log, a);
                let in_exponent = self.binary(Chain, value, log);
                let (left, right) = (self.chain(in_base, da), self.chain(in_exponent, db));
                self.binary(Add, left, right)
            }
            Max => {
                let a_is_larger = self.less_from_the_left([b, a], [db, da]);
                self.add(Node::Select(a_is_larger, da, db))
            }
            Min => {
                let a_is_smaller = self.less_from_the_left([a, b], [da, db]);
                self.add(Node::Select(a_is_smaller, da, db))
            }
            Less | LessEqual | Equal => self.constant(0.0),
        }
    }

    /// Whether a < b just to the left of x. Breaking every tie to one side keeps a smooth function
    /// right where its pieces meet, as in `max(0, x) + min(0, exp(x) - 1)`.
    fn less_from_the_left(&mut self, [a, b]: [Id; 2], [da, db]: [Id; 2]) -> Id {
        let at_a_tie = self.binary(Less, db, da);
        let (less, less_or_equal) = (self.binary(Less, a, b), self.binary(LessEqual, a, b));
        self.add(Node::Select(at_a_tie, less_or_equal, less))
    }

    fn chain(&mut self, outer: Id, slope: Id) -> Id {
        self.chain_within(outer, slope, BRANCH_DEPTH)
    }

    /// `outer · slope`. Where the slope selects a zero, so does the product, which spares the
    /// fast evaluator an ∞·0 over the whole flat side of `max(x, 0)^1.5`.
    fn chain_within(&mut self, outer: Id, slope: Id, depth: usize) -> Id {
        let is_zero = |id| self.value(id) == Some(0.0);
        match self.node(slope) {
            Node::Select(condition, a, b) if depth > 0 && (is_zero(a) || is_zero(b)) => {
                let [a, b] = [a, b].map(|branch| self.chain_within(outer, branch, depth - 1));
                self.add(Node::Select(condition, a, b))
            }
            _ => self.binary(Chain, outer, slope),
        }
    }

    fn one_plus_square(&mut self, a: Id) -> Id {
        let square = self.binary(Mul, a, a);
        self.with(1.0, Add, square)
    }

    /// 1 − a² loses its digits near ±1, and the slope of (1 − a)(1 + a) loses them near 0.
    fn one_minus_square(&mut self, a: Id) -> Id {
        let square = self.binary(Mul, a, a);
        let expanded = self.with(1.0, Sub, square);
        let (below, above) = (self.with(1.0, Sub, a), self.with(1.0, Add, a));
        let factored = self.binary(Mul, below, above);
        let is_large = self.with(0.5, Less, square);
        self.add(Node::Select(is_large, factored, expanded))
    }

    /// `outer · op(inner · a)`.
    fn scaled(&mut self, outer: f64, op: Unary, inner: f64, a: Id) -> Id {
        let argument = self.with(inner, Mul, a);
        let value = self.unary(op, argument);
        self.with(outer, Mul, value)
    }
}

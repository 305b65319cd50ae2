//! A graph that holds each subexpression once, and simplifies nodes as they are added.

use std::collections::HashMap;

use crate::careful;
use crate::node::{Binary, Id, Node, Unary};
use crate::wide::Wide;

#[derive(Default)]
pub(crate) struct Graph {
    nodes: Vec<Node>,
    ids: HashMap<Node, Id>,
}

impl Graph {
    /// An equivalent list of nodes, with constants folded and repeats shared.
    pub(crate) fn simplify(nodes: impl IntoIterator<Item = Node>) -> Vec<Node> {
        let mut graph = Self::default();
        let ids = graph.import(nodes);
        graph.extract(ids[ids.len() - 1])
    }

    /// Adds a list of nodes, and returns where each went.
    pub(crate) fn import(&mut self, nodes: impl IntoIterator<Item = Node>) -> Vec<Id> {
        let mut ids = Vec::new();
        for node in nodes {
            ids.push(self.add(node.map_operands(|id| ids[id])));
        }
        ids
    }

    /// The nodes on which `root` depends, with `root` last.
    pub(crate) fn extract(&self, root: Id) -> Vec<Node> {
        let mut needed = vec![false; root + 1];
        needed[root] = true;
        for id in (0..=root).rev() {
            if needed[id] {
                self.nodes[id].for_each_operand(|operand| needed[operand] = true);
            }
        }
        let mut new_ids = vec![0; root + 1];
        let mut nodes = Vec::new();
        for id in (0..=root).filter(|&id| needed[id]) {
            new_ids[id] = nodes.len();
            nodes.push(self.nodes[id].map_operands(|operand| new_ids[operand]));
        }
        nodes
    }

    pub(crate) fn node(&self, id: Id) -> Node {
        self.nodes[id]
    }

    pub(crate) fn value(&self, id: Id) -> Option<f64> {
        self.nodes[id].as_constant()
    }

    pub(crate) fn constant(&mut self, value: f64) -> Id {
        self.add(Node::constant(value))
    }

    pub(crate) fn unary(&mut self, op: Unary, a: Id) -> Id {
        self.add(Node::Unary(op, a))
    }

    pub(crate) fn binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        self.add(Node::Binary(op, a, b))
    }

    /// `value op b`.
    pub(crate) fn with(&mut self, value: f64, op: Binary, b: Id) -> Id {
        let a = self.constant(value);
        self.binary(op, a, b)
    }

    pub(crate) fn add(&mut self, node: Node) -> Id {
        if let Some(id) = self.folded(node).or_else(|| self.shortcut(node)) {
            return id;
        }
        *self.ids.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    /// An operation on constants, unless its result is beyond the range of f64.
    fn folded(&mut self, node: Node) -> Option<Id> {
        let operand = |id| self.value(id).map(Wide::from);
        let result = match node {
            Node::Unary(op, a) => careful::unary(op, operand(a)?),
            Node::Binary(op, a, b) => careful::binary(op, operand(a)?, operand(b)?),
            _ => return None,
        };
        result.fits().then(|| self.constant(result.to_f64()))
    }

    fn shortcut(&mut self, node: Node) -> Option<Id> {
        use Binary::{Add, Chain, Div, Mul, Pow, Sub};
        match node {
            Node::Select(condition, a, b) => match self.value(condition) {
                Some(0.0) => Some(b),
                Some(value) if !value.is_nan() => Some(a),
                _ => (a == b).then_some(a),
            },
            Node::Binary(op, a, b) => match (op, self.value(a), self.value(b)) {
                (Add, Some(0.0), _) | (Mul | Chain, Some(1.0), _) => Some(b),
                (Add | Sub, _, Some(0.0)) | (Div | Pow, _, Some(1.0)) => Some(a),
                (Mul | Chain, Some(0.0), None) => Some(a),
                (Sub, Some(0.0), None) => Some(self.with(-1.0, Mul, b)),
                (Pow, None, Some(0.0)) => Some(self.constant(1.0)),
                // Later passes look for a constant on the left alone.
                (Add | Mul | Chain, None, Some(_)) => Some(self.binary(op, b, a)),
                (Sub, None, Some(value)) => Some(self.with(-value, Add, a)),
                (Mul | Chain, Some(outer), None) => self.merged_factors(outer, b),
                _ => None,
            },
            _ => None,
        }
    }

    fn merged_factors(&mut self, outer: f64, id: Id) -> Option<Id> {
        let Node::Binary(Binary::Mul | Binary::Chain, inner, rest) = self.node(id) else {
            return None;
        };
        let factor = outer * self.value(inner)?;
        factor
            .is_normal()
            .then(|| self.with(factor, Binary::Mul, rest))
    }
}

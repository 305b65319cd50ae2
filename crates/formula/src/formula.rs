//! A parsed formula.

use crate::error::Error;
use crate::functions::{Definition, Definitions};
use crate::graph::Graph;
use crate::node::Node;
use crate::program::Program;
use crate::{careful, derivative, gap, parser};

/// A formula in named variables.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    nodes: Vec<Node>,
}

impl Formula {
    /// Parses `text`, in which `variables` may appear. Other methods know them by position.
    pub fn parse(text: &str, variables: &[&str]) -> Result<Self, Error> {
        Self::parse_with(text, variables, &Definitions::default())
    }

    /// The same, where `definitions` may be called too.
    pub fn parse_with(
        text: &str,
        variables: &[&str],
        definitions: &Definitions,
    ) -> Result<Self, Error> {
        parser::parse(text, variables, definitions).map(|nodes| Self { nodes })
    }

    /// Makes this a function of its first variable that other formulas can call. `parameters` are
    /// the names and defaults of the other variables.
    pub fn define(
        &self,
        name: &str,
        parameters: Vec<(String, f64)>,
        definitions: &mut Definitions,
    ) {
        let nodes = self.nodes.clone();
        definitions.insert(name, Definition { nodes, parameters });
    }

    /// Whether the variable at `index` appears.
    pub fn uses(&self, index: usize) -> bool {
        self.nodes.contains(&Node::Variable(index))
    }

    /// The value at one point, which must give a number for each variable that appears.
    pub fn value(&self, variables: &[f64]) -> f64 {
        careful::value(&self.nodes, variables, &mut Vec::new())
    }

    /// Compiles the derivative of the given order in the first variable, with the rest fixed at
    /// `others`. Order 0 is the formula itself.
    ///
    /// At a kink, `min` and `max` have their slope from the left, `abs` has slope 0, and `if` has
    /// the slope of the branch that it takes. Without an `if`, a derivative that has a limit at 0
    /// takes that value there. At a removable gap, a derivative is its limit.
    pub fn program(&self, order: usize, others: &[f64]) -> Program {
        let mut nodes = Graph::simplify(self.fix(others));
        // An `if` may be there to fill a gap at 0, beside which rounding swamps any limit.
        let branches = nodes.iter().any(|node| matches!(node, Node::Select(..)));
        nodes = gap::patched(nodes, order);
        for _ in 0..order {
            nodes = derivative::of(&nodes);
        }
        if order > 0 && !branches {
            derivative::use_limit_at_zero(&mut nodes);
        }
        Program::new(nodes)
    }

    /// A text that tells formulas apart, with all variables but the first fixed at `others`. It
    /// ignores spacing, spare brackets, the variables' names and how numbers are spelt.
    pub fn identity(&self, others: &[f64]) -> String {
        // Stored runs are recognised by this text, so the names of operations must not change.
        self.fix(others).map(|node| format!("{node:?};")).collect()
    }

    fn fix(&self, others: &[f64]) -> impl Iterator<Item = Node> {
        self.nodes.iter().map(|&node| match node {
            Node::Variable(index @ 1..) => Node::constant(others[index - 1]),
            _ => node,
        })
    }
}

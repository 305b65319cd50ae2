//! The functions that a formula can call, and the nodes that a call adds.

use std::collections::BTreeMap;

use crate::names::{self, COMPOSITES, lookup};
use crate::node::{Binary, FUNCTIONS, Id, Node, Unary};

/// Further functions that formulas may call, such as the standard activations.
#[derive(Clone, Debug, Default)]
pub struct Definitions(BTreeMap<String, Definition>);

/// A formula in its argument and then its parameters, each of which has a default.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub nodes: Vec<Node>,
    pub parameters: Vec<(String, f64)>,
}

impl Definitions {
    pub(crate) fn insert(&mut self, name: &str, definition: Definition) {
        self.0.insert(name.to_owned(), definition);
    }

    /// The function of this canonical name. The language's own come first.
    pub(crate) fn function(&self, name: &str) -> Option<Function<'_>> {
        match name {
            "min" => Some(Function::Binary(Binary::Min)),
            "max" => Some(Function::Binary(Binary::Max)),
            "if" => Some(Function::If),
            "clip" => Some(Function::Clip),
            _ => (lookup(&FUNCTIONS, name).map(Function::Unary))
                .or_else(|| lookup(&COMPOSITES, name).map(Function::Composite))
                .or_else(|| self.0.get(name).map(Function::Defined)),
        }
    }

    /// The names that a message lists.
    pub(crate) fn main_names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = FUNCTIONS.iter().map(|&(name, _)| name).collect();
        names.extend(["min", "max", "if", "clip", "pow"]);
        let defined = self.0.keys().map(String::as_str);
        names.extend(defined.filter(|name| lookup(&FUNCTIONS, name).is_none()));
        names
    }

    /// Every name that can be called.
    pub(crate) fn all_names(&self) -> Vec<&str> {
        let mut names = self.main_names();
        names.extend(COMPOSITES.iter().map(|&(name, _)| name));
        let known = names::synonyms().filter(|(_, ours)| self.function(ours).is_some());
        names.extend(known.map(|(synonym, _)| synonym));
        names
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Function<'a> {
    Unary(Unary),
    Binary(Binary),
    If,
    Clip,
    /// The text of one of [`COMPOSITES`].
    Composite(&'static str),
    Defined(&'a Definition),
}

/// One argument of a call, as in `0`, `min=0` or `None`.
#[derive(Clone, Copy)]
pub(crate) struct Argument<'a> {
    pub keyword: Option<&'a str>,
    pub value: Option<Id>,
}

/// Adds a node, and returns its place.
pub(crate) fn push(nodes: &mut Vec<Node>, node: Node) -> Id {
    nodes.push(node);
    nodes.len() - 1
}

/// Adds the nodes of `body`, with its variables standing for `arguments`.
pub(crate) fn inline(nodes: &mut Vec<Node>, body: &[Node], arguments: &[Id]) -> Id {
    let mut ids: Vec<Id> = Vec::with_capacity(body.len());
    for &node in body {
        ids.push(match node {
            Node::Variable(index) => arguments[index],
            _ => push(nodes, node.map_operands(|id| ids[id])),
        });
    }
    ids[body.len() - 1]
}

/// Exactly `count` plain arguments. Like each error here, this one completes "`name` …".
pub(crate) fn positional(arguments: &[Argument], count: usize) -> Result<Vec<Id>, String> {
    if let Some(keyword) = arguments.iter().find_map(|argument| argument.keyword) {
        return Err(format!("takes no argument by name: remove `{keyword}=`"));
    }
    if arguments.len() != count {
        let expected = match count {
            1 => "1 argument",
            2 => "2 arguments",
            _ => "3 arguments (condition, then, otherwise)",
        };
        return Err(format!("takes {expected}, not {}", arguments.len()));
    }
    let values: Option<Vec<Id>> = arguments.iter().map(|argument| argument.value).collect();
    values.ok_or_else(|| "does not take `None`".into())
}

/// The first argument, and the value that is given for each of the optional `parameters`.
fn bind(arguments: &[Argument], parameters: &[&str]) -> Result<(Id, Vec<Option<Id>>), String> {
    let (first, rest) = arguments.split_at(1);
    let x = positional(first, 1)?[0];
    if parameters.is_empty() {
        return positional(arguments, 1).map(|_| (x, Vec::new()));
    }
    let listed = parameters.join("`, `");
    let mut given: Vec<Option<Argument>> = vec![None; parameters.len()];
    for (position, &argument) in rest.iter().enumerate() {
        let index = match argument.keyword {
            None if position < parameters.len() => position,
            None => {
                return Err(format!(
                    "has too many arguments: after x it takes `{listed}`"
                ));
            }
            Some(keyword) => {
                let index = parameters
                    .iter()
                    .position(|&name| name == parameter_name(keyword));
                index.ok_or_else(|| format!("has no parameter `{keyword}`: it takes `{listed}`"))?
            }
        };
        if given[index].replace(argument).is_some() {
            return Err(format!("is given `{}` twice", parameters[index]));
        }
    }
    Ok((
        x,
        given.into_iter().map(|argument| argument?.value).collect(),
    ))
}

fn parameter_name(keyword: &str) -> &str {
    match keyword {
        "a_min" => "min",
        "a_max" => "max",
        "negative_slope" => "slope",
        _ => keyword,
    }
}

/// min(max(x, low), high), where either bound may be left out.
pub(crate) fn clip(nodes: &mut Vec<Node>, arguments: &[Argument]) -> Result<Id, String> {
    let (mut clipped, bounds) = bind(arguments, &["min", "max"])?;
    if bounds.iter().all(Option::is_none) {
        return Err("needs a bound, as in `clip(x, -1, 1)` or `clip(x, min=0)`".into());
    }
    for (op, bound) in [Binary::Max, Binary::Min].into_iter().zip(bounds) {
        if let Some(bound) = bound {
            clipped = push(nodes, Node::Binary(op, clipped, bound));
        }
    }
    Ok(clipped)
}

impl Definition {
    pub(crate) fn call(&self, nodes: &mut Vec<Node>, arguments: &[Argument]) -> Result<Id, String> {
        let names: Vec<&str> = self
            .parameters
            .iter()
            .map(|(name, _)| name.as_str())
            .collect();
        // A manifest's parameters have no order.
        if names.len() > 1
            && arguments[1..]
                .iter()
                .any(|argument| argument.keyword.is_none())
        {
            return Err(format!(
                "takes its parameters by name, as in `{}=1`",
                names[0]
            ));
        }
        let (x, given) = bind(arguments, &names)?;
        let mut values = vec![x];
        for (value, &(_, default)) in given.into_iter().zip(&self.parameters) {
            values.push(value.unwrap_or_else(|| push(nodes, Node::constant(default))));
        }
        Ok(inline(nodes, &self.nodes, &values))
    }
}

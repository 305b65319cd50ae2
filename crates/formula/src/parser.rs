//! Recursive descent, from the loosest binding to the tightest:
//!
//! ```text
//! comparison = sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum]
//! sum        = product {("+" | "-") product}
//! product    = signed {("*" | "/") signed}
//! signed     = ("+" | "-") signed | atom [("^" | "**") signed]
//! atom       = number | name | name "(" comparison {"," comparison} ")" | "(" comparison ")"
//! ```

use std::f64::consts::{E, PI};
use std::ops::Range;

use crate::lexer::{Token, tokens};
use crate::node::{Binary, FUNCTIONS, Id, Node};
use crate::{Error, nearest};

/// The most bytes that a formula may have.
pub const MAX_LENGTH: usize = 10_000;
/// How deeply brackets, calls, signs and powers may nest.
pub const MAX_DEPTH: usize = 100;

const CONSTANTS: [(&str, f64); 2] = [("pi", PI), ("e", E)];
const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

fn function_names<'a>() -> impl Iterator<Item = &'a str> {
    let unary = FUNCTIONS.iter().map(|&(name, _)| name);
    unary.chain(["min", "max", "if"])
}

fn is_function(name: &str) -> bool {
    function_names().any(|function| function == name)
}

fn lookup<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table
        .iter()
        .find(|entry| entry.0 == name)
        .map(|entry| entry.1)
}

/// Whether formulas already give `name` a meaning, as a function or a constant.
pub fn is_reserved(name: &str) -> bool {
    is_function(name) || lookup(&CONSTANTS, name).is_some()
}

/// The nodes of `text` as written, with its root last.
pub(crate) fn parse(text: &str, variables: &[&str]) -> Result<Vec<Node>, Error> {
    if text.len() > MAX_LENGTH {
        let message = format!(
            "this formula has {} bytes, and the limit is {MAX_LENGTH}",
            text.len()
        );
        let first = text.chars().next().map_or(0, char::len_utf8);
        return Err(Error::new(0..first, message));
    }
    let mut parser = Parser {
        tokens: tokens(text)?,
        next: 0,
        depth: 0,
        variables,
        nodes: Vec::new(),
    };
    parser.comparison()?;
    match parser.peek() {
        Token::End => Ok(parser.nodes),
        Token::Symbol(")") => Err(parser.here("this `)` closes nothing")),
        _ => Err(parser.missing_operator()),
    }
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, Range<usize>)>,
    next: usize,
    depth: usize,
    variables: &'a [&'a str],
    nodes: Vec<Node>,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.next].0
    }

    fn span(&self) -> Range<usize> {
        self.tokens[self.next].1.clone()
    }

    fn here(&self, message: impl Into<String>) -> Error {
        Error::new(self.span(), message)
    }

    fn take(&mut self, symbols: &[&str]) -> Option<&'static str> {
        match self.peek() {
            Token::Symbol(symbol) if symbols.contains(&symbol) => {
                self.next += 1;
                Some(symbol)
            }
            _ => None,
        }
    }

    fn push(&mut self, node: Node) -> Id {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn binary(&mut self, symbol: &str, a: Id, b: Id) -> Id {
        let (op, a, b) = match symbol {
            "+" => (Binary::Add, a, b),
            "-" => (Binary::Sub, a, b),
            "*" => (Binary::Mul, a, b),
            "/" => (Binary::Div, a, b),
            "<" => (Binary::Less, a, b),
            ">" => (Binary::Less, b, a),
            "<=" => (Binary::LessEqual, a, b),
            ">=" => (Binary::LessEqual, b, a),
            "==" => (Binary::Equal, a, b),
            "!=" => (
                Binary::Sub,
                self.push(Node::constant(1.0)),
                self.binary("==", a, b),
            ),
            _ => (Binary::Pow, a, b),
        };
        self.push(Node::Binary(op, a, b))
    }

    fn comparison(&mut self) -> Result<Id, Error> {
        let left = self.sum()?;
        let Some(symbol) = self.take(&COMPARISONS) else {
            return Ok(left);
        };
        let right = self.sum()?;
        let span = self.span();
        if self.take(&COMPARISONS).is_some() {
            let message = "comparisons do not chain: write `(a < b) * (b < c)`";
            return Err(Error::new(span, message));
        }
        Ok(self.binary(symbol, left, right))
    }

    fn sum(&mut self) -> Result<Id, Error> {
        let mut left = self.product()?;
        while let Some(symbol) = self.take(&["+", "-"]) {
            let right = self.product()?;
            left = self.binary(symbol, left, right);
        }
        Ok(left)
    }

    fn product(&mut self) -> Result<Id, Error> {
        let mut left = self.signed()?;
        while let Some(symbol) = self.take(&["*", "/"]) {
            let right = self.signed()?;
            left = self.binary(symbol, left, right);
        }
        Ok(left)
    }

    /// Every cycle of the grammar passes through here, so this is where depth is counted.
    fn signed(&mut self) -> Result<Id, Error> {
        if self.depth > MAX_DEPTH {
            let message = format!("this formula nests deeper than the limit of {MAX_DEPTH} levels");
            return Err(self.here(message));
        }
        self.depth += 1;
        let id = match self.take(&["+", "-"]) {
            Some("+") => self.signed()?,
            Some(_) => {
                let (minus_one, operand) = (self.push(Node::constant(-1.0)), self.signed()?);
                self.binary("*", minus_one, operand)
            }
            None => self.power()?,
        };
        self.depth -= 1;
        Ok(id)
    }

    fn power(&mut self) -> Result<Id, Error> {
        let base = self.atom()?;
        let Some(symbol) = self.take(&["^", "**"]) else {
            return Ok(base);
        };
        let exponent = self.signed()?;
        Ok(self.binary(symbol, base, exponent))
    }

    fn atom(&mut self) -> Result<Id, Error> {
        let (token, span) = (self.peek(), self.span());
        self.next += 1;
        let message = match token {
            Token::Number(value) => return Ok(self.push(Node::constant(value))),
            Token::Name(name) => return self.name(name, span),
            Token::Symbol("(") => {
                let inner = self.comparison()?;
                return self.close(span).map(|()| inner);
            }
            Token::Symbol(symbol) => format!("expected a number, a name or `(` before `{symbol}`"),
            Token::End if self.next == 1 => "the formula is empty".into(),
            Token::End => "the formula ends too soon: expected a number, a name or `(`".into(),
        };
        Err(Error::new(span, message))
    }

    fn close(&mut self, opening: Range<usize>) -> Result<(), Error> {
        match self.take(&[")"]) {
            Some(_) => Ok(()),
            None if self.peek() == Token::End => {
                Err(Error::new(opening, "this `(` is never closed"))
            }
            None => Err(self.missing_operator()),
        }
    }

    fn missing_operator(&self) -> Error {
        self.here(match self.peek() {
            Token::Symbol(",") => "a comma only separates arguments; decimals take a point",
            _ => "expected an operator here; a product needs its `*`",
        })
    }

    fn name(&mut self, name: &str, span: Range<usize>) -> Result<Id, Error> {
        if let Some(index) = self.variables.iter().position(|&known| known == name) {
            return Ok(self.push(Node::Variable(index)));
        }
        if let Some(value) = lookup(&CONSTANTS, name) {
            return Ok(self.push(Node::constant(value)));
        }
        let opening = self.span();
        let message = match (is_function(name), self.take(&["("]).is_some()) {
            (true, true) => return self.call(name, span, opening),
            (true, false) => format!("`{name}` is a function: write `{name}(…)`"),
            (false, true) => unknown("function", name, function_names().collect()),
            (false, false) => {
                let constants = CONSTANTS.iter().map(|&(name, _)| name);
                unknown(
                    "name",
                    name,
                    self.variables.iter().copied().chain(constants).collect(),
                )
            }
        };
        Err(Error::new(span, message))
    }

    fn call(&mut self, name: &str, span: Range<usize>, opening: Range<usize>) -> Result<Id, Error> {
        let mut arguments = vec![self.comparison()?];
        while self.take(&[","]).is_some() {
            arguments.push(self.comparison()?);
        }
        self.close(opening)?;
        let expected = match (name, lookup(&FUNCTIONS, name), &arguments[..]) {
            (_, Some(op), &[a]) => return Ok(self.push(Node::Unary(op, a))),
            ("min", _, &[a, b]) => return Ok(self.push(Node::Binary(Binary::Min, a, b))),
            ("max", _, &[a, b]) => return Ok(self.push(Node::Binary(Binary::Max, a, b))),
            ("if", _, &[condition, a, b]) => return Ok(self.push(Node::Select(condition, a, b))),
            (_, Some(_), _) => "1 argument",
            ("if", ..) => "3 arguments (condition, then, otherwise)",
            _ => "2 arguments",
        };
        let message = format!("`{name}` takes {expected}, not {}", arguments.len());
        Err(Error::new(span, message))
    }
}

fn unknown(kind: &str, name: &str, known: Vec<&str>) -> String {
    let suggestion = match name {
        "ln" => Some("log"),
        _ => nearest(name, known.iter().copied()),
    };
    match suggestion {
        Some(near) => format!("unknown {kind} `{name}`: did you mean `{near}`?"),
        None => format!(
            "unknown {kind} `{name}`: the {kind}s here are {}",
            known.join(", ")
        ),
    }
}

//! Recursive descent, from the loosest binding to the tightest:
//!
//! ```text
//! comparison = sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum]
//! sum        = product {("+" | "-") product}
//! product    = signed {("*" | "/") signed}
//! signed     = ("+" | "-") signed | atom [("^" | "**") signed]
//! atom       = number | name | name "(" argument {"," argument} ")" | "(" comparison ")"
//! argument   = [name "="] (comparison | "None")
//! ```

use std::f64::consts::{E, PI};
use std::ops::Range;

use crate::error::Error;
use crate::functions::{self, Argument, Definitions, Function, inline, positional};
use crate::lexer::{NO_METHODS, Token, tokens};
use crate::names::{Name, lookup};
use crate::node::{Binary, FUNCTIONS, Id, Node, Unary};
use crate::spelling::nearest;

/// The most bytes that a formula may have.
pub const MAX_LENGTH: usize = 10_000;
/// How deeply brackets, calls, signs and powers may nest.
pub const MAX_DEPTH: usize = 100;

const CONSTANTS: [(&str, f64); 2] = [("pi", PI), ("e", E)];
const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

/// Whether no variable may be called `name`. A variable may share the name of any other function,
/// since only a function is followed by `(`.
pub fn is_reserved(name: &str) -> bool {
    match lookup(&FUNCTIONS, name) {
        Some(op) => !matches!(op, Unary::Asinh | Unary::Acosh | Unary::Atanh),
        None => matches!(name, "min" | "max" | "if") || lookup(&CONSTANTS, name).is_some(),
    }
}

/// Whether `name` is that of a function of the language, which a message can explain.
pub fn is_function(name: &str) -> bool {
    Name::read(name).is_some_and(|name| Definitions::default().function(name.canonical).is_some())
}

/// The nodes of `text` as written, with its root last.
pub(crate) fn parse(
    text: &str,
    variables: &[&str],
    definitions: &Definitions,
) -> Result<Vec<Node>, Error> {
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
        definitions,
        nodes: Vec::new(),
    };
    let root = parser.comparison()?;
    // A call may have added nodes that its result does not use.
    parser.nodes.truncate(root + 1);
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
    definitions: &'a Definitions,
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
        functions::push(&mut self.nodes, node)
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
            Token::Keyword(name) => format!("`{name}=` belongs in a call"),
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
            Token::Name("if") => "write `if(condition, a, b)` for `a if condition else b`",
            _ => "expected an operator here; a product needs its `*`",
        })
    }

    fn name(&mut self, written: &str, span: Range<usize>) -> Result<Id, Error> {
        let Some(name) = Name::read(written) else {
            return Err(Error::new(span, self.unknown_prefix(written)));
        };
        let function = self.definitions.function(name.canonical);
        let opening = self.span();
        if let Some(function) = function
            && self.take(&["("]).is_some()
        {
            let arguments = self.arguments(opening)?;
            let called = match name.conflict(arguments.len()) {
                Some(reason) => Err(reason.to_owned()),
                None => self.call(function, &arguments),
            };
            return called.map_err(|reason| Error::new(span, format!("`{written}` {reason}")));
        }
        if let Some(index) = self.variables.iter().position(|&known| known == written) {
            return Ok(self.push(Node::Variable(index)));
        }
        if let Some(value) = lookup(&CONSTANTS, name.bare) {
            return Ok(self.push(Node::constant(value)));
        }
        let message = if function.is_some() {
            format!("`{written}` is a function: write `{written}(…)`")
        } else if self.peek() == Token::Symbol("(") || written != name.bare {
            let (all, main) = (self.definitions.all_names(), self.definitions.main_names());
            unknown("function", name.bare, &all, &main)
        } else {
            let mut known = self.variables.to_vec();
            known.extend(CONSTANTS.map(|(name, _)| name));
            unknown("name", written, &known, &known)
        };
        Err(Error::new(span, message))
    }

    fn unknown_prefix(&self, written: &str) -> String {
        let (prefix, bare) = written.rsplit_once('.').unwrap_or_default();
        if self.variables.contains(&prefix) {
            return NO_METHODS.into();
        }
        format!(
            "unknown library `{prefix}`: write `{bare}` alone, or after `np.`, `torch.`, `F.` or `math.`"
        )
    }

    fn arguments(&mut self, opening: Range<usize>) -> Result<Vec<Argument<'a>>, Error> {
        let mut arguments = vec![self.argument()?];
        while self.take(&[","]).is_some() {
            arguments.push(self.argument()?);
        }
        self.close(opening).map(|()| arguments)
    }

    fn argument(&mut self) -> Result<Argument<'a>, Error> {
        let mut keyword = None;
        if let Token::Keyword(name) = self.peek() {
            keyword = Some(name);
            self.next += 1;
        }
        let value = if self.peek() == Token::Name("None") && !self.variables.contains(&"None") {
            self.next += 1;
            None
        } else {
            Some(self.comparison()?)
        };
        Ok(Argument { keyword, value })
    }

    /// The error completes "`name` …".
    fn call(&mut self, function: Function, arguments: &[Argument]) -> Result<Id, String> {
        match function {
            Function::Unary(op) => {
                let ids = positional(arguments, 1)?;
                Ok(self.push(Node::Unary(op, ids[0])))
            }
            Function::Binary(op) => {
                let ids = positional(arguments, 2)?;
                Ok(self.push(Node::Binary(op, ids[0], ids[1])))
            }
            Function::If => {
                let ids = positional(arguments, 3)?;
                Ok(self.push(Node::Select(ids[0], ids[1], ids[2])))
            }
            Function::Composite(text) => {
                let body =
                    parse(text, &["x", "y"], self.definitions).expect("composites are valid");
                let count = if body.contains(&Node::Variable(1)) {
                    2
                } else {
                    1
                };
                Ok(inline(
                    &mut self.nodes,
                    &body,
                    &positional(arguments, count)?,
                ))
            }
            Function::Clip => functions::clip(&mut self.nodes, arguments),
            Function::Defined(definition) => definition.call(&mut self.nodes, arguments),
        }
    }
}

/// Suggests the one of `known` that `name` misspells, or else gives those that are `listed`.
fn unknown(kind: &str, name: &str, known: &[&str], listed: &[&str]) -> String {
    let suggestion = match name {
        "ln" => Some("log"),
        _ => nearest(name, known.iter().copied()),
    };
    match suggestion {
        Some(near) => format!("unknown {kind} `{name}`: did you mean `{near}`?"),
        None => format!(
            "unknown {kind} `{name}`: the {kind}s here are {}",
            listed.join(", ")
        ),
    }
}

//! Splits a formula into numbers, names and symbols.

use std::ops::Range;

use crate::error::Error;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    Number(f64),
    /// With its prefix, as in `np.tanh`.
    Name(&'a str),
    /// The name of an argument, as in `, min=`.
    Keyword(&'a str),
    Symbol(&'static str),
    End,
}

/// Longer symbols come before their prefixes.
const SYMBOLS: [&str; 15] = [
    "**", "<=", ">=", "==", "!=", "<", ">", "+", "-", "*", "/", "^", "(", ")", ",",
];

/// The symbols that MATLAB and Julia write after a point.
const ELEMENTWISE: [&str; 3] = ["^", "*", "/"];

pub(crate) const NO_METHODS: &str = "a formula has no methods: write `abs(x)` for `x.abs()`";

/// The tokens of `text` with their spans. The last is `End`.
pub(crate) fn tokens(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, Error> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let after_point = rest.strip_prefix('.').unwrap_or_default();
        let (token, length) = if let Some(symbol) = ELEMENTWISE
            .iter()
            .find(|&symbol| after_point.starts_with(symbol))
        {
            (Token::Symbol(symbol), 1 + symbol.len())
        } else if after_point.starts_with(is_letter) {
            return Err(Error::new(
                start..start + 1 + name_length(after_point),
                NO_METHODS,
            ));
        } else if first.is_ascii_digit() || first == '.' {
            let length = number_length(rest);
            (number(&rest[..length], start)?, length)
        } else if is_letter(first) {
            let (name, after) = rest.split_at(name_length(rest));
            let follows_comma = matches!(tokens.last(), Some((Token::Symbol(","), _)));
            match after.trim_start().strip_prefix('=') {
                Some(value) if follows_comma && !value.starts_with('=') => {
                    (Token::Keyword(name), rest.len() - value.len())
                }
                _ => (Token::Name(name), name.len()),
            }
        } else if let Some(symbol) = SYMBOLS.iter().find(|&symbol| rest.starts_with(symbol)) {
            (Token::Symbol(symbol), symbol.len())
        } else {
            return Err(Error::new(start..start + first.len_utf8(), stray(first)));
        };
        tokens.push((token, start..start + length));
        rest = rest[length..].trim_start();
    }
    let end = text.trim_end().len();
    tokens.push((Token::End, end..end));
    Ok(tokens)
}

fn prefix(text: &str, accept: impl Fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(accept).len()
}

fn is_letter(character: char) -> bool {
    character.is_ascii_alphabetic()
}

/// The bytes of some words that are joined by points.
fn name_length(text: &str) -> usize {
    let mut length = 0;
    loop {
        length += prefix(&text[length..], |c| c.is_ascii_alphanumeric() || c == '_');
        match text[length..].strip_prefix('.') {
            Some(next) if next.starts_with(is_letter) => length += 1,
            _ => return length,
        }
    }
}

fn number_length(text: &str) -> usize {
    let mantissa = prefix(text, |c| c.is_ascii_digit() || c == '.');
    let Some(exponent) = text[mantissa..].strip_prefix(['e', 'E']) else {
        return mantissa;
    };
    let unsigned = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    match prefix(unsigned, |c| c.is_ascii_digit()) {
        0 => mantissa,
        digits => text.len() - unsigned.len() + digits,
    }
}

fn number(text: &str, start: usize) -> Result<Token<'static>, Error> {
    let message = match text.parse::<f64>() {
        Ok(value) if value.is_finite() => return Ok(Token::Number(value)),
        Ok(_) => "this number is too large: the largest is about 1.8e308",
        Err(_) => "this is not a number: write one like 2, 0.5 or 1e-3",
    };
    Err(Error::new(start..start + text.len(), message))
}

fn stray(character: char) -> String {
    let advice = match character {
        '−' | '–' => "write `-`",
        '×' | '·' | '⋅' => "write `*`",
        '²' => "write `^2`",
        '³' => "write `^3`",
        'π' => "write `pi`",
        '√' => "write `sqrt(…)`",
        '≤' => "write `<=`",
        '≥' => "write `>=`",
        '=' => "write only the right-hand side, or `==` to compare",
        '|' => "write `abs(…)` for a magnitude, or `max(a, b)` for either of two conditions",
        '&' => "multiply conditions, as in `(x > 0) * (x < 1)`",
        '\'' | '"' => "no function takes text; gelu's tanh approximation is `gelu_tanh(x)`",
        '?' => "write `if(condition, a, b)`",
        ':' => "leave out `lambda x:`, or write `if(condition, a, b)` for a branch",
        '@' => "leave out `@(x)`",
        '[' | ']' | '{' | '}' => "use round brackets",
        _ => "the operators are + - * / ^ and comparisons",
    };
    format!("a formula cannot contain {character:?}: {advice}")
}

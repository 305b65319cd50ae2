//! `where`: comparisons of numbers or of quoted words, joined by `and` and `or`.
//!
//! The formula language has only numbers. So each quoted word becomes its number in a list, and a
//! column of words takes the number of the word that it holds.

use std::ops::Range;

use sharplaw_core::{Column, Columns, Value};

use super::error::{Located, invalid};
use super::expression::{Expression, Place};
use crate::{CellSummary, number};

/// A word's number must fit where the word stood, which can be two bytes.
const MOST_WORDS: usize = 100;

pub(crate) struct Condition {
    root: Clause,
    words: Vec<String>,
}

enum Clause {
    Any(Vec<Clause>),
    All(Vec<Clause>),
    Comparison(Expression),
}

impl Condition {
    pub fn parse(text: &str, columns: &Columns) -> Result<Self, Located> {
        let (numbered, words) = number_words(text)?;
        let parser = Parser {
            text,
            numbered: &numbered,
            columns,
        };
        let root = parser.clause(0..text.len(), 0)?;
        Ok(Self { root, words })
    }

    /// Whether it takes results to decide.
    pub fn reads_metrics(&self) -> bool {
        self.root.reads_metrics()
    }

    /// A metric is read as its mean. A comparison fails at a cell that lacks one of its numbers.
    pub fn holds(&self, columns: &Columns, cell: &CellSummary) -> bool {
        let read = |place| match place {
            Place::Key(key) if columns.keys[key].text => Some(self.code(cell.keys()[key].text())),
            // A range's 0.30000000000000004 is the user's 0.3.
            Place::Key(key) => cell.keys()[key].number().map(|x| number::snapped(x, 13)),
            Place::Metric(metric) => match &columns.metrics[metric] {
                Column {
                    text: true, name, ..
                } => Some(self.code(cell.word(name))),
                _ => cell.statistics[metric].map(|statistic| statistic.mean),
            },
        };
        self.root.holds(&read)
    }

    fn code(&self, word: Option<&str>) -> f64 {
        let word = word.unwrap_or_default();
        let find = |wanted: &str| self.words.iter().position(|known| known == wanted);
        let found = find(word).or_else(|| find(without_parameters(word)));
        found.map_or(-1.0, |place| place as f64)
    }

    /// The quoted words that none of these cells has, and which may so be misspelt.
    pub fn unknown_words(&self, columns: &Columns, cells: &[CellSummary]) -> Vec<&str> {
        let metrics = || columns.metrics.iter().filter(|metric| metric.text);
        let has = |cell: &CellSummary, wanted: &str| {
            let of_keys = cell.keys().iter().filter_map(Value::text);
            let mut words = of_keys.chain(metrics().filter_map(|metric| cell.word(&metric.name)));
            words.any(|word| word == wanted || without_parameters(word) == wanted)
        };
        let is_unknown = |word: &&str| !word.is_empty() && !cells.iter().any(|c| has(c, word));
        self.words
            .iter()
            .map(String::as_str)
            .filter(is_unknown)
            .collect()
    }
}

/// An activation such as `blend(t=0.5)` also answers to `blend`.
fn without_parameters(word: &str) -> &str {
    let parts = word.split_once('(').filter(|(_, rest)| rest.contains('='));
    parts.map_or(word, |(name, _)| name)
}

impl Clause {
    fn reads_metrics(&self) -> bool {
        match self {
            Self::Any(parts) | Self::All(parts) => parts.iter().any(Self::reads_metrics),
            Self::Comparison(expression) => expression.reads_metrics(),
        }
    }

    fn holds(&self, read: &impl Fn(Place) -> Option<f64>) -> bool {
        match self {
            Self::Any(parts) => parts.iter().any(|part| part.holds(read)),
            Self::All(parts) => parts.iter().all(|part| part.holds(read)),
            Self::Comparison(expression) => expression.value(read).is_some_and(|x| x.abs() > 0.0),
        }
    }
}

/// The text with each quoted word replaced by a number of the same length, and those words.
fn number_words(text: &str) -> Result<(String, Vec<String>), Located> {
    let mut numbered = String::new();
    let mut words: Vec<String> = Vec::new();
    while let Some(gap) = text[numbered.len()..].find(['\'', '"']) {
        let start = numbered.len() + gap;
        numbered += &text[numbered.len()..start];
        let quote = &text[start..start + 1];
        let Some((word, _)) = text[start + 1..].split_once(quote) else {
            return Err(invalid(start..start + 1, "this quote is never closed"));
        };
        let place = words.iter().position(|known| known == word);
        let place = place.unwrap_or(words.len());
        if place == MOST_WORDS {
            let message = format!("a condition can quote up to {MOST_WORDS} words");
            return Err(invalid(start..start + 1, message));
        }
        if place == words.len() {
            words.push(word.to_owned());
        }
        numbered += &format!("{place}{}", " ".repeat(word.len() + 2))[..word.len() + 2];
    }
    numbered += &text[numbered.len()..];
    Ok((numbered, words))
}

struct Parser<'a> {
    text: &'a str,
    /// The same bytes, apart from quoted words.
    numbered: &'a str,
    columns: &'a Columns,
}

impl Parser<'_> {
    fn clause(&self, span: Range<usize>, depth: usize) -> Result<Clause, Located> {
        if depth > sharplaw_formula::MAX_DEPTH {
            return Err(invalid(span, "these brackets nest too deeply"));
        }
        for (keyword, join) in [("or", Clause::Any as fn(_) -> _), ("and", Clause::All)] {
            let parts = self.split(span.clone(), keyword);
            if parts.len() > 1 {
                let parts = parts.into_iter().map(|part| self.clause(part, depth));
                return Ok(join(parts.collect::<Result<_, _>>()?));
            }
        }
        match self.within_brackets(span.clone()) {
            Some(inner) => self.clause(inner, depth + 1),
            None => self.comparison(span).map(Clause::Comparison),
        }
    }

    /// The bytes that lie in no brackets. A bracket itself lies in its pair.
    fn outermost(&self, span: Range<usize>) -> impl Iterator<Item = usize> {
        let mut depth = 0;
        span.filter(move |&at| {
            let byte = self.numbered.as_bytes()[at];
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0 && byte != b')'
        })
    }

    fn split(&self, span: Range<usize>, keyword: &str) -> Vec<Range<usize>> {
        let bytes = &self.numbered.as_bytes()[..span.end];
        let is_word = |at| {
            matches!(
                bytes.get(at),
                Some(b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z')
            )
        };
        let mut parts = Vec::new();
        let mut start = span.start;
        for at in self.outermost(span.clone()) {
            let end = at + keyword.len();
            let stands_alone = (at == 0 || !is_word(at - 1)) && !is_word(end);
            if stands_alone && bytes[at..].starts_with(keyword.as_bytes()) {
                parts.push(start..at);
                start = end;
            }
        }
        parts.push(start..span.end);
        parts
    }

    /// The inside of the one pair of brackets that holds all of a span.
    fn within_brackets(&self, span: Range<usize>) -> Option<Range<usize>> {
        let part = &self.numbered[span.clone()];
        let inner = part.trim().strip_prefix('(')?.strip_suffix(')')?;
        let start = span.start + part.find('(')? + 1;
        let mut depths = inner.bytes().scan(0, |depth, byte| {
            *depth += i32::from(byte == b'(') - i32::from(byte == b')');
            Some(*depth)
        });
        depths
            .all(|depth| depth >= 0)
            .then_some(start..start + inner.len())
    }

    fn comparison(&self, span: Range<usize>) -> Result<Expression, Located> {
        let (written, numbered) = (&self.text[span.clone()], &self.numbered[span.clone()]);
        let parsed = Expression::parse_with_words(numbered, self.columns);
        let expression = parsed.map_err(|(inner, fault)| {
            let at = span.start + inner.start..span.start + inner.end;
            // The end of a number can lie within a character of the word that it stands for.
            match self.text.get(at.clone()) {
                None => (span.clone(), fault),
                Some("=") => invalid(at, "write `==` to compare"),
                Some("&" | "|") => invalid(at, "join conditions with `and` or `or`"),
                Some("not") => invalid(at, "write the opposite comparison, as in `n != 100`"),
                Some(word) if self.compares_words(numbered) && self.columns.get(word).is_none() => {
                    invalid(at, "write a word in quotes, as in `activation == 'tanh'`")
                }
                Some(_) => (at, fault),
            }
        })?;
        let reads_words = expression.columns(self.columns).any(|column| column.text);
        let has_quotes = written != numbered;
        let is_sound = has_quotes && self.compares_words(numbered);
        if !is_sound && ["'inf'", "\"inf\""].iter().any(|inf| written.contains(inf)) {
            return Err(invalid(
                span,
                "write `inf` without quotes, as in `k == inf`",
            ));
        }
        if (reads_words || has_quotes) && !is_sound {
            let message = "only a column of words is compared with a word in quotes, by `==` or \
                           `!=`, as in `activation == 'tanh' and ridge == 0`";
            return Err(invalid(span, message));
        }
        Ok(expression)
    }

    /// Whether a comparison is `==` or `!=`, with a column of words alone on one side.
    fn compares_words(&self, comparison: &str) -> bool {
        let sides = comparison.split_once("==").or(comparison.split_once("!="));
        let is_words = |side: &str| self.columns.get(side.trim()).is_some_and(|c| c.text);
        sides.is_some_and(|(left, right)| is_words(left) || is_words(right))
    }
}

//! A formula in a table's columns.

use sharplaw_core::{Column, Columns, Origin};
use sharplaw_formula::{Formula, is_function};

use super::error::{Located, PlotFault, invalid};

/// Where a column's values are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Key(usize),
    Metric(usize),
}

/// The name of an infinite width, which comes after the columns among the variables.
const INFINITY: &str = "inf";

/// The share by which a metric is moved, to see which way a formula follows.
const NUDGE: f64 = 1e-3;

pub(crate) struct Expression {
    formula: Formula,
    /// The variables are the keys, then the metrics.
    keys: usize,
    /// The columns that appear, in ascending order.
    used: Vec<usize>,
    column_count: usize,
}

impl Expression {
    /// A formula in the columns of numbers.
    pub fn parse(text: &str, columns: &Columns) -> Result<Self, Located> {
        let expression = Self::parse_with_words(text, columns)?;
        let Some(words) = expression.columns(columns).find(|column| column.text) else {
            return Ok(expression);
        };
        let name = &*words.name;
        let start = text.find(name).unwrap_or(0);
        let message = format!("`{name}` holds words, and a formula takes numbers");
        Err(invalid(start..start + name.len(), message))
    }

    /// A formula in any columns, for a caller that has numbers for words.
    pub fn parse_with_words(text: &str, columns: &Columns) -> Result<Self, Located> {
        let all = columns.keys.iter().chain(&columns.metrics);
        let names: Vec<&str> = all.map(|column| &*column.name).collect();
        let variables = [&names[..], &[INFINITY]].concat();
        let formula = Formula::parse(text, &variables).map_err(|error| {
            if !is_unknown_name(text, &error, &variables) {
                return invalid(error.span, error.message);
            }
            let choices = names.iter().map(|name| name.to_string()).collect();
            (error.span, PlotFault::UnknownColumn(choices))
        })?;
        Ok(Self {
            used: (0..names.len()).filter(|&i| formula.uses(i)).collect(),
            keys: columns.keys.len(),
            column_count: names.len(),
            formula,
        })
    }

    fn place(&self, variable: usize) -> Place {
        match variable.checked_sub(self.keys) {
            Some(metric) => Place::Metric(metric),
            None => Place::Key(variable),
        }
    }

    /// The columns that it reads.
    pub fn columns<'a>(&self, columns: &'a Columns) -> impl Iterator<Item = &'a Column> {
        self.used
            .iter()
            .map(|&variable| match self.place(variable) {
                Place::Key(key) => &columns.keys[key],
                Place::Metric(metric) => &columns.metrics[metric],
            })
    }

    pub fn reads_metrics(&self) -> bool {
        self.used.iter().any(|&variable| variable >= self.keys)
    }

    /// None if a column that it reads has no number. The result can be NaN.
    pub fn value(&self, read: impl Fn(Place) -> Option<f64>) -> Option<f64> {
        let mut variables = vec![0.0; self.column_count + 1];
        variables[self.column_count] = f64::INFINITY;
        for &variable in &self.used {
            variables[variable] = read(self.place(variable))?;
        }
        Some(self.formula.value(&variables))
    }

    /// How it changes as each measured column in it improves: an accuracy up, and any other down.
    pub fn changes(&self, columns: &Columns, read: impl Fn(Place) -> Option<f64>) -> Vec<f64> {
        let change = |(&variable, column): (&usize, &Column)| {
            let moved = Some(self.place(variable)).filter(|_| column.origin == Origin::Measured)?;
            let step = if column.is_accuracy() { NUDGE } else { -NUDGE };
            let improved = |place| match place == moved {
                true => read(place).map(|x| x + step * x.abs()),
                false => read(place),
            };
            Some(self.value(improved)? - self.value(&read)?)
        };
        let variables = self.used.iter().zip(self.columns(columns));
        variables.filter_map(change).collect()
    }
}

/// Whether the parser stopped at a name that stands where a column could.
fn is_unknown_name(text: &str, error: &sharplaw_formula::Error, names: &[&str]) -> bool {
    let word = &text[error.span.clone()];
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let before = text[..error.span.start].trim_end();
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.chars().all(is_word)
        && !names.contains(&word)
        && !is_function(word)
        && !before.ends_with(|c| is_word(c) || c == ')')
        && !text[error.span.end..].trim_start().starts_with('(')
}

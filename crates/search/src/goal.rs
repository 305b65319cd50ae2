//! What a search minimises, and under which constraints.

use std::collections::BTreeMap;

use sharplaw_core::Columns;
use sharplaw_formula::{Error, Formula};

/// The numbers of one cell, by column.
pub(crate) type Values = BTreeMap<String, f64>;

/// A formula in the columns of the results.
#[derive(Clone, Debug)]
pub struct Expression {
    /// As it was written.
    pub text: String,
    formula: Formula,
    variables: Vec<String>,
}

impl Expression {
    /// Parses `text`, which may name the numeric metrics, the sizes and the ridge.
    pub fn parse(text: &str, columns: &Columns) -> Result<Self, Error> {
        let metrics = columns.numeric_metrics().map(|(_, column)| &*column.name);
        let variables: Vec<&str> = metrics.chain(SETTINGS).collect();
        Ok(Self {
            text: text.trim().to_owned(),
            formula: Formula::parse(text, &variables)?,
            variables: variables.into_iter().map(String::from).collect(),
        })
    }

    /// The columns that it names.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        let variables = self.variables.iter().enumerate();
        let used = variables.filter(|&(index, _)| self.formula.uses(index));
        used.map(|(_, name)| name.as_str())
    }

    /// Whether it names anything that is measured.
    pub fn names_a_metric(&self) -> bool {
        self.columns().any(|name| !SETTINGS.contains(&name))
    }

    /// None if a column is empty, or the result is not finite.
    fn value(&self, values: &Values) -> Option<f64> {
        let of = |name: &String| values.get(name).copied().unwrap_or(f64::NAN);
        let variables: Vec<f64> = self.variables.iter().map(of).collect();
        Some(self.formula.value(&variables)).filter(|value| value.is_finite())
    }
}

/// The settings that a formula may name.
pub(crate) const SETTINGS: [&str; 5] = ["d", "n", "k", "p", "ridge"];

/// An inequality between two formulas.
#[derive(Clone, Debug)]
pub struct Constraint {
    whole: Expression,
    smaller: Expression,
    larger: Expression,
}

impl Constraint {
    /// Parses a text such as `test_mse <= 0.5`.
    pub fn parse(text: &str, columns: &Columns) -> Result<Self, Error> {
        let whole = Expression::parse(text, columns)?;
        let mut depth = 0;
        let comparison = text.char_indices().find(|&(_, character)| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            depth == 0 && matches!(character, '<' | '>')
        });
        let Some((place, symbol)) = comparison else {
            return Err(Error {
                span: 0..text.len(),
                message: "a constraint is one inequality, as in \"test_mse <= 0.5\"".into(),
            });
        };
        let left = Expression::parse(&text[..place], columns)?;
        let right = Expression::parse(text[place + 1..].trim_start_matches('='), columns)?;
        let (smaller, larger) = match symbol {
            '<' => (left, right),
            _ => (right, left),
        };
        Ok(Self {
            whole,
            smaller,
            larger,
        })
    }

    /// As it was written.
    pub fn text(&self) -> &str {
        &self.whole.text
    }

    /// Zero if it holds, and else by how much it does not, as a share of its bound.
    pub(crate) fn violation(&self, values: &Values) -> Option<f64> {
        if self.whole.value(values)? != 0.0 {
            return Some(0.0);
        }
        let (smaller, larger) = (self.smaller.value(values)?, self.larger.value(values)?);
        let bound = match self.larger.names_a_metric() {
            true => smaller,
            false => larger,
        };
        let unit = if bound == 0.0 { 1.0 } else { bound.abs() };
        Some(((smaller - larger) / unit).clamp(f64::MIN_POSITIVE, f64::MAX))
    }
}

/// An objective and its constraints.
#[derive(Clone, Debug)]
pub struct Goal {
    /// What to minimise.
    pub objective: Expression,
    /// What must hold.
    pub constraints: Vec<Constraint>,
}

impl Goal {
    /// The columns that it names, some perhaps twice.
    pub(crate) fn columns(&self) -> impl Iterator<Item = &str> {
        let of_constraints = self.constraints.iter().map(|one| &one.whole);
        let expressions = [&self.objective].into_iter().chain(of_constraints);
        expressions.flat_map(Expression::columns)
    }

    pub(crate) fn score(&self, values: &Values) -> Option<Score> {
        let violations = self.constraints.iter().map(|one| one.violation(values));
        Some(Score {
            violation: violations.sum::<Option<f64>>()?.min(f64::MAX),
            objective: self.objective.value(values)?,
        })
    }
}

/// How good a cell is. Lower is better, and the constraints count first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Score {
    pub violation: f64,
    pub objective: f64,
}

impl Score {
    /// Above the cost of any score.
    pub const COST_OF_FAILURE: f64 = 4000.0;

    pub fn is_feasible(self) -> bool {
        self.violation == 0.0
    }

    /// One number in the same order. It is a logarithm, so that the optimiser's tolerance is relative.
    pub fn cost(self) -> f64 {
        const ABOVE_ANY_LOGARITHM: f64 = 2000.0;
        if !self.is_feasible() {
            return ABOVE_ANY_LOGARITHM + self.violation.ln_1p();
        }
        let size = self.objective.abs().max(f64::MIN_POSITIVE);
        (size.ln() - f64::MIN_POSITIVE.ln()).copysign(self.objective)
    }
}

#[cfg(test)]
mod tests {
    use sharplaw_core::Column;

    use super::*;

    fn violation(text: &str, error: f64) -> Option<f64> {
        let columns = Columns {
            keys: Vec::new(),
            metrics: vec![Column::measured("error", ""), Column::measured("empty", "")],
        };
        let values = Values::from([("error".into(), error)]);
        let constraint = Constraint::parse(text, &columns).unwrap();
        constraint.violation(&values)
    }

    #[test]
    fn a_violation_is_a_share_of_the_bound_on_either_side() {
        assert_eq!(violation("error <= 2", 2.0), Some(0.0));
        assert!(violation("error < 2", 2.0) > Some(0.0));
        assert_eq!(violation("error <= 2", 3.0), Some(0.5));
        assert_eq!(violation("2 >= error", 3.0), Some(0.5));
        assert_eq!(violation("error > 2", 1.5), Some(0.25));
        assert_eq!(
            violation("if(error > 1, error, 0) - 2 <= 0", 5.0),
            Some(3.0)
        );
        assert_eq!(violation("empty <= 2", 1.0), None);
    }

    #[test]
    fn costs_have_the_order_of_scores() {
        let objectives = [f64::MIN, -1.0, -1e-200, 0.0, 1e-200, 1.0, f64::MAX];
        let feasible = objectives.map(|objective| (0.0, objective));
        let violated = [f64::MIN_POSITIVE, 1e-6, f64::MAX].map(|by| (by, f64::MIN));
        let scores = feasible.into_iter().chain(violated);
        let mut costs: Vec<f64> = scores
            .map(|(violation, objective)| {
                Score {
                    violation,
                    objective,
                }
                .cost()
            })
            .collect();
        costs.push(Score::COST_OF_FAILURE);
        assert!(costs.is_sorted_by(|a, b| a < b), "{costs:?}");
    }
}

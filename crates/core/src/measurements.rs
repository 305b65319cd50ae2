//! The values found for one row.

use crate::{Column, Value};

/// Values by column, without those that do not apply.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Measurements(Vec<(&'static Column, Value)>);

impl Measurements {
    /// Records a value, unless it is empty.
    pub fn set(&mut self, column: &'static Column, value: impl Into<Value>) {
        match value.into() {
            Value::Empty => {}
            value => self.0.push((column, value)),
        }
    }

    /// Records all of `other`.
    pub fn extend(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    /// Each column and its value.
    pub fn iter(&self) -> impl Iterator<Item = (&'static Column, &Value)> {
        self.0.iter().map(|(column, value)| (*column, value))
    }

    /// The value in the column of this name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        let found = self.0.iter().find(|(column, _)| column.name == name);
        found.map(|(_, value)| value)
    }

    /// The number in a column.
    pub fn number(&self, column: &Column) -> Option<f64> {
        self.get(&column.name)?.number()
    }

    /// The first column that holds an infinity or a NaN.
    pub fn first_not_finite(&self) -> Option<&'static Column> {
        let overflows = |value: &Value| value.number().is_some_and(|x| !x.is_finite());
        let found = self.0.iter().find(|(_, value)| overflows(value));
        found.map(|&(column, _)| column)
    }
}

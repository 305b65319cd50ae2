//! One entry of a table.

use std::fmt;
use std::hash::{Hash, Hasher};

/// One entry of a table. It displays as it is written to CSV: numbers at full precision.
#[derive(Clone, Debug, Default)]
pub enum Value {
    /// The column does not apply.
    #[default]
    Empty,
    /// A number. A width may be infinite.
    Number(f64),
    /// A word or a label.
    Text(String),
}

impl Value {
    /// The number, if this is one.
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }

    /// The text, if this is one.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The number, if this is a finite one.
    pub fn finite(&self) -> Option<f64> {
        self.number().filter(|number| number.is_finite())
    }

    /// What equality and hashing look at. Adding zero turns −0 into 0.
    fn identity(&self) -> (Option<u64>, Option<&str>) {
        let bits = self.number().map(|number| (number + 0.0).to_bits());
        (bits, self.text())
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Text(text) => f.write_str(text),
            // Sizes must read as integers. Debug is the shortest form that reads back exactly.
            Self::Number(x) if x.fract() == 0.0 && x.abs() < 1e15 => write!(f, "{}", *x as i64),
            Self::Number(x) => write!(f, "{x:?}"),
        }
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<usize> for Value {
    fn from(size: usize) -> Self {
        Self::Number(size as f64)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

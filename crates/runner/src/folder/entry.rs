//! A table's values in JSON.

use serde::{Deserialize, Serialize};
use sharplaw_core::Value;

/// A value as `null`, a number or a string. JSON has no infinity, so that is `{"number": "inf"}`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(untagged)]
pub(super) enum Entry {
    Finite(f64),
    Empty,
    Text(String),
    Other { number: String },
}

impl From<&Value> for Entry {
    fn from(value: &Value) -> Self {
        match value {
            Value::Empty => Self::Empty,
            Value::Text(text) => Self::Text(text.clone()),
            Value::Number(number) if number.is_finite() => Self::Finite(*number),
            Value::Number(number) => Self::Other {
                number: number.to_string(),
            },
        }
    }
}

impl From<&Entry> for Value {
    fn from(entry: &Entry) -> Self {
        match entry {
            Entry::Empty => Self::Empty,
            Entry::Text(text) => Self::Text(text.clone()),
            Entry::Finite(number) => Self::Number(*number),
            Entry::Other { number } => Self::Number(number.parse().unwrap_or(f64::NAN)),
        }
    }
}

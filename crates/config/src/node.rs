//! TOML values that remember their place.

use std::ops::RangeInclusive;

use toml::Spanned;
use toml::de::DeValue;

use crate::error::{Error, Result};
use crate::keys::{self, Key};
use crate::limits::{self, grouped};
use crate::place::{Place, suggestion};

/// Keys that could as well mean something else in another table: the `depth` of a model is not
/// that of a generator. Found astray, they are not sent to the table that has them.
const HOMONYMS: [&str; 12] = [
    "delta", "depth", "kind", "label", "latent", "log", "method", "path", "scale", "width", "x",
    "y",
];

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// Text, a number or a flag.
    Plain(toml::Value),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

/// A key of a table, where it stands, and its value.
#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub place: Place,
    pub node: Node,
}

impl Node {
    /// Takes over what the parser found in the text of `origin`, from the byte `offset` on.
    pub fn parsed(parsed: Spanned<DeValue<'_>>, origin: &Place, offset: usize) -> Result<Self> {
        let at = |span: std::ops::Range<usize>| origin.at(offset + span.start..offset + span.end);
        let place = at(parsed.span());
        let too_large =
            |largest| place.error(format!("this number is too large: the largest {largest}"));
        let value = match parsed.into_inner() {
            DeValue::String(text) => Value::Plain(text.as_ref().into()),
            DeValue::Boolean(flag) => Value::Plain(flag.into()),
            DeValue::Integer(digits) => {
                let whole = i64::from_str_radix(digits.as_str(), digits.radix());
                Value::Plain(
                    whole
                        .map_err(|_| too_large(format!("whole number in TOML is {}", i64::MAX)))?
                        .into(),
                )
            }
            DeValue::Float(digits) => {
                let fits = |x: &f64| !x.is_infinite() || digits.as_str().ends_with("inf");
                let number = digits.as_str().parse().ok().filter(fits);
                Value::Plain(
                    number
                        .ok_or_else(|| too_large("is about 1.8e308".into()))?
                        .into(),
                )
            }
            DeValue::Datetime(_) => {
                return Err(place.error("no key takes a date; for text, add quotes"));
            }
            DeValue::Array(items) => {
                let items = items.into_iter();
                let items = items.map(|item| Self::parsed(item, origin, offset));
                Value::List(items.collect::<Result<_>>()?)
            }
            DeValue::Table(table) => {
                let entries = table.into_iter().map(|(key, value)| {
                    Ok(Entry {
                        place: at(key.span()),
                        key: key.into_inner().into_owned(),
                        node: Self::parsed(value, origin, offset)?,
                    })
                });
                Value::Table(entries.collect::<Result<_>>()?)
            }
        };
        Ok(Self { value, place })
    }

    /// A value that the user did not write, such as a default.
    pub fn implied(value: toml::Value, place: &Place) -> Self {
        let entry = |(key, value)| Entry {
            key,
            place: place.clone(),
            node: Self::implied(value, place),
        };
        let value = match value {
            toml::Value::Array(items) => {
                Value::List(items.into_iter().map(|x| Self::implied(x, place)).collect())
            }
            toml::Value::Table(table) => Value::Table(table.into_iter().map(entry).collect()),
            plain => Value::Plain(plain),
        };
        let place = place.clone();
        Self { value, place }
    }

    pub fn to_toml(&self) -> toml::Value {
        match &self.value {
            Value::Plain(plain) => plain.clone(),
            Value::List(items) => toml::Value::Array(items.iter().map(Self::to_toml).collect()),
            Value::Table(entries) => {
                let pair = |entry: &Entry| (entry.key.clone(), entry.node.to_toml());
                toml::Value::Table(entries.iter().map(pair).collect())
            }
        }
    }

    /// The items of a list, or else the value alone.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn items_mut(&mut self) -> &mut [Self] {
        match self.value {
            Value::List(ref mut items) => items,
            _ => std::slice::from_mut(self),
        }
    }

    /// The same, where there must be at least one.
    pub fn some_items(&self) -> Result<&[Self]> {
        match self.items() {
            [] => Err(self.place.error("this list needs at least one value")),
            items => Ok(items),
        }
    }

    /// The entry of a key, if this is a table that has it.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        let Value::Table(entries) = &self.value else {
            return None;
        };
        entries.iter().find(|entry| entry.key == key)
    }

    /// The value of that entry.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entry(key).map(|entry| &entry.node)
    }

    /// Refuses all but a table of `known` keys. Messages call it `name`.
    pub fn check_keys(&self, name: &str, known: &[Key]) -> Result<()> {
        let Value::Table(entries) = &self.value else {
            return Err(self.expected(&format!("a table for {name}")));
        };
        let names: Vec<&str> = known.iter().map(|key| key.name).collect();
        let is_unknown = |entry: &&Entry| !names.contains(&entry.key.as_str());
        let Some(Entry { key, place, .. }) = entries.iter().find(is_unknown) else {
            return Ok(());
        };
        let advice = match keys::home(key) {
            Some(home) if !HOMONYMS.contains(&key.as_str()) => format!("it belongs {home}"),
            _ => suggestion(key, &names),
        };
        Err(place.error(format!("{name} has no key `{key:.60}`; {advice}")))
    }

    pub fn plain(&self) -> Option<&toml::Value> {
        match &self.value {
            Value::Plain(plain) => Some(plain),
            _ => None,
        }
    }

    pub fn text(&self) -> Result<&str> {
        let text = self.plain().and_then(toml::Value::as_str);
        text.ok_or_else(|| self.expected("text in quotes"))
    }

    pub fn flag(&self) -> Result<bool> {
        let flag = self.plain().and_then(toml::Value::as_bool);
        flag.ok_or_else(|| self.expected("true or false"))
    }

    /// A finite number.
    pub fn number(&self) -> Result<f64> {
        match self.plain() {
            Some(&toml::Value::Integer(whole)) => Ok(whole as f64),
            // Adding zero turns −0 into 0, which would otherwise be a second cell.
            Some(&toml::Value::Float(number)) if number.is_finite() => Ok(number + 0.0),
            Some(toml::Value::Float(_)) => Err(self.expected("a finite number")),
            _ => Err(self.expected("a number")),
        }
    }

    /// A number that is `wanted`, which `holds` decides.
    pub fn number_that(&self, wanted: &str, holds: impl Fn(f64) -> bool) -> Result<f64> {
        let number = self.number()?;
        holds(number)
            .then_some(number)
            .ok_or_else(|| self.expected(wanted))
    }

    /// A whole number, which may be written as `1e5`.
    pub fn count(&self, range: RangeInclusive<usize>) -> Result<usize> {
        let (low, high) = (*range.start() as f64, *range.end() as f64);
        match self.number() {
            Ok(x) if x.fract() == 0.0 && (low..=high).contains(&x) => Ok(x as usize),
            _ => Err(self.expected(&format!("a whole number from {low} to {}", grouped(high)))),
        }
    }

    pub fn size(&self) -> Result<usize> {
        self.count(1..=limits::SIZE)
    }

    /// The meaning of one of some fixed words; `what` says what they are.
    pub fn word<T: Copy>(&self, what: &str, words: &[(&str, T)]) -> Result<T> {
        let text = self.text()?;
        if let Some((_, meaning)) = words.iter().find(|(word, _)| *word == text) {
            return Ok(*meaning);
        }
        let choices: Vec<&str> = words.iter().map(|(word, _)| *word).collect();
        let advice = suggestion(text, &choices);
        Err(self.place.error(format!(
            "unknown {what} {:?}; {advice}",
            format!("{text:.60}")
        )))
    }

    /// One such word or a list of them, in order and without repeats.
    pub fn words<T: Copy + PartialEq>(&self, what: &str, words: &[(&str, T)]) -> Result<Vec<T>> {
        let mut meanings = Vec::new();
        for item in self.items() {
            let meaning = item.word(what, words)?;
            if !meanings.contains(&meaning) {
                meanings.push(meaning);
            }
        }
        Ok(meanings)
    }

    pub fn expected(&self, wanted: &str) -> Error {
        let found = match &self.value {
            Value::Plain(toml::Value::String(_)) => "text".to_owned(),
            Value::Plain(toml::Value::Float(number)) => format!("{number:?}"),
            Value::Plain(plain) => plain.to_string(),
            Value::List(_) => "a list".to_owned(),
            Value::Table(_) => "a table".to_owned(),
        };
        self.place.error(format!("expected {wanted}, not {found}"))
    }
}

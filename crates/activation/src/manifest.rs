//! The manifest format, and the rules that its text must meet.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sharplaw_formula::{Definitions, Formula, is_reserved};

/// Values of parameters, by name.
pub type Params = BTreeMap<String, f64>;

const MAX_NAME_LENGTH: usize = 64;

/// An activation for sharplaw, given by a formula or by a native library.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("oneOf" = [{ "required": ["formula"] }, { "required": ["library"] }]))]
pub struct Manifest {
    /// What configs call it: a letter, then letters, digits, `_` or `-`.
    #[schemars(regex(pattern = "^[A-Za-z][A-Za-z0-9_-]*$"), length(max = MAX_NAME_LENGTH))]
    pub name: String,
    /// A line for people to read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// φ, in `x` and the parameters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub formula: Option<String>,
    /// φ′, in place of the derivative of `formula`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first: Option<String>,
    /// φ″, in place of the derivative of φ′.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second: Option<String>,
    /// A native plugin, relative to the manifest: a path, or a stem completed for the platform.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub library: Option<PathBuf>,
    /// Whether to refuse a `first`, `second` or library whose derivatives do not match φ.
    #[serde(default = "yes", skip_serializing_if = "Clone::clone")]
    pub verify: bool,
    /// The parameters that a config can set, with their defaults.
    #[serde(default, skip_serializing_if = "Params::is_empty")]
    pub params: Params,
}

fn yes() -> bool {
    true
}

pub(crate) const KEYS: [&str; 8] = [
    "name",
    "description",
    "formula",
    "first",
    "second",
    "library",
    "verify",
    "params",
];

/// The keys that give φ, φ′ and φ″.
pub(crate) const FORMULA_KEYS: [&str; 3] = ["formula", "first", "second"];

/// A place in a manifest.
pub(crate) enum Place<'a> {
    Value(&'a str),
    /// Some bytes of the formula under a key.
    Formula(&'a str, Range<usize>),
    Param(&'a str),
}

impl Manifest {
    /// Checks all that does not need a library, and parses φ, φ′ and φ″ where they are given.
    pub(crate) fn check(
        &self,
        definitions: &Definitions,
    ) -> Result<[Option<Formula>; 3], (Place<'_>, String)> {
        check_name(&self.name).map_err(|message| (Place::Value("name"), message))?;
        for (name, &default) in &self.params {
            check_param(name, default).map_err(|message| (Place::Param(name), message))?;
        }
        if self.formula.is_none() && self.library.is_none() {
            let message = "this manifest defines nothing: add a `formula` in x, or a `library`";
            return Err((Place::Value("name"), message.into()));
        }

        let names = self.params.keys().map(String::as_str);
        let variables: Vec<&str> = ["x"].into_iter().chain(names).collect();
        let mut formulas = [None, None, None];
        for (order, text) in [&self.formula, &self.first, &self.second]
            .iter()
            .enumerate()
        {
            let (key, Some(text)) = (FORMULA_KEYS[order], text) else {
                continue;
            };
            if self.library.is_some() {
                let message =
                    format!("a library gives φ and its derivatives: remove `{key}` or `library`");
                return Err((Place::Value(key), message));
            }
            let formula = Formula::parse_with(text, &variables, definitions);
            formulas[order] =
                Some(formula.map_err(|error| (Place::Formula(key, error.span), error.message))?);
        }

        // A sweep over such a parameter would look like a finding that it has no effect.
        let is_unused = |index| !formulas.iter().flatten().any(|formula| formula.uses(index));
        match (1..variables.len()).find(|&index| self.library.is_none() && is_unused(index)) {
            Some(index) => {
                let name = variables[index];
                let message =
                    format!("the parameter `{name}` is in no formula: use it or remove it");
                Err((Place::Param(name), message))
            }
            None => Ok(formulas),
        }
    }
}

/// Whether `text` is a letter followed by letters, digits and characters among `extra`.
pub(crate) fn is_word(text: &str, extra: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
}

/// Says why an activation cannot be called `name`, if it cannot.
pub fn check_name(name: &str) -> Result<(), String> {
    if name == "x" {
        Err("an activation cannot be named `x`, which is a formula".into())
    } else if !is_word(name, "_-") || name.len() > MAX_NAME_LENGTH {
        Err(format!(
            "an activation's name starts with a letter, and has up to {MAX_NAME_LENGTH} ASCII \
             letters, digits, `_` and `-`"
        ))
    } else {
        Ok(())
    }
}

pub(crate) fn check_param(name: &str, value: f64) -> Result<(), String> {
    if !is_word(name, "_") {
        Err(format!(
            "{name:?} cannot name a parameter: start with a letter, and use ASCII letters, digits and `_`"
        ))
    } else if name == "x" || name == "name" || is_reserved(name) {
        Err(format!(
            "`{name}` already has a meaning: call the parameter something else"
        ))
    } else if !value.is_finite() {
        Err(format!(
            "the parameter `{name}` must be a finite number, not {value}"
        ))
    } else {
        Ok(())
    }
}

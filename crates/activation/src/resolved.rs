//! An activation with its parameters fixed: checked, labelled and ready to evaluate.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use sharplaw_formula::Formula;

use crate::compiled::Compiled;
use crate::diagnostic::{shortest, suggest};
use crate::manifest::{FORMULA_KEYS, Place, check_param};
use crate::native::Library;
use crate::{Activation, Entry, Error, Manifest, Order, Params, verify};

/// An activation that is ready to evaluate.
#[derive(Clone)]
pub struct Resolved {
    /// What results call it: `tanh`, `blend(t=0.1)` or a formula as written.
    pub label: String,
    /// φ and its derivatives.
    pub function: Arc<dyn Activation>,
    /// A SHA-256, in hexadecimal, of the formulas or the library's bytes, with the parameters'
    /// values. Names, descriptions, comments, spacing and paths do not count.
    pub fingerprint: String,
    /// Every parameter's value, given or default.
    pub params: Params,
    /// The manifest, unless this is a bare formula. It means the same wherever it is written, so
    /// [`Registry::add_inline`](crate::Registry::add_inline) brings the activation back from it.
    pub manifest: Option<Manifest>,
}

impl fmt::Debug for Resolved {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Resolved")
            .field("label", &self.label)
            .field("fingerprint", &self.fingerprint)
            .finish_non_exhaustive()
    }
}

impl Resolved {
    /// What results call the manifest `name` with these parameters given.
    pub fn label_of(name: &str, given: &Params) -> String {
        label(name, given)
    }

    /// A function of the caller's own. It has no text to go by, so its fingerprint is of its values.
    pub fn of_function(label: &str, function: Arc<dyn Activation>) -> Self {
        let x: Vec<f64> = (-1000..=1000)
            .map(|step| (f64::from(step) / 200.0).sinh())
            .collect();
        let mut y = vec![0.0; x.len()];
        let mut hash = Sha256::new();
        for order in [Order::Value, Order::First, Order::Second] {
            if function.eval(order, &x, &mut y).is_ok() {
                y.iter().for_each(|value| hash.update(value.to_le_bytes()));
            }
        }
        Self {
            label: label.to_owned(),
            function,
            fingerprint: hex(hash),
            params: Params::new(),
            manifest: None,
        }
    }

    pub(crate) fn of_formula(text: &str, formula: Formula, given: &Params) -> Result<Self, Error> {
        if let Some(name) = given.keys().next() {
            let message = format!(
                "a bare formula has no parameter {name:?}: give it a manifest with [params]"
            );
            return Err(Error::Parameter {
                name: name.clone(),
                message,
            });
        }
        let mut label = text.trim().replace(char::is_whitespace, " ");
        // A spreadsheet would try to evaluate a cell that starts with a sign.
        if label.starts_with(['+', '-']) {
            label = format!("({label})");
        }
        let resolved = Self::compile(label, &formula, [None, None], Params::new());
        let finite = verify::finite(&*resolved.function, &resolved.label);
        finite.map_err(|message| Error::Text {
            text: text.into(),
            span: 0..text.len(),
            message,
        })?;
        Ok(resolved)
    }

    pub(crate) fn of_entry(entry: &Entry, given: &Params) -> Result<Self, Error> {
        let manifest = &entry.manifest;
        let label = label(&manifest.name, given);
        let resolved = match (&entry.formulas, &manifest.library) {
            ([Some(value), first, second], _) => {
                let params = overridden(&manifest.name, manifest.params.clone(), given)?;
                Self::compile(label, value, [first.as_ref(), second.as_ref()], params)
            }
            (_, Some(path)) => Self::load(label, entry, path, given)?,
            (_, None) => unreachable!("a checked manifest has a formula or a library"),
        };
        resolved.check(entry)?;
        Ok(Self {
            manifest: Some(manifest.clone()),
            ..resolved
        })
    }

    /// The numerical checks, with each fault laid at the key of `entry` that caused it.
    fn check(&self, entry: &Entry) -> Result<(), Error> {
        let (function, label) = (&*self.function, &self.label);
        let is_native = entry.manifest.library.is_some();
        let definition = Place::Value(if is_native { "library" } else { "formula" });
        verify::finite(function, label).map_err(|message| entry.fault(definition, &message))?;
        if !entry.manifest.verify {
            return Ok(());
        }
        let mismatch = |key, message| {
            let message =
                format!("{message}; correct it, or set `verify = false` if that is meant");
            entry.fault(Place::Value(key), &message)
        };
        if is_native {
            return verify::verify(function, label).map_err(|message| mismatch("library", message));
        }
        let mut given = Order::ALL
            .into_iter()
            .filter(|&order| entry.formulas[order as usize].is_some());
        given.try_for_each(|order| {
            verify::derivative(function, order, label)
                .map_err(|message| mismatch(FORMULA_KEYS[order as usize], message))
        })
    }

    fn compile(
        label: String,
        value: &Formula,
        derivatives: [Option<&Formula>; 2],
        params: Params,
    ) -> Self {
        let values: Vec<f64> = params.values().copied().collect();
        let identities = [Some(value), derivatives[0], derivatives[1]].map(|formula| {
            formula
                .map(|formula| formula.identity(&values))
                .unwrap_or_default()
        });
        Self {
            label,
            function: Arc::new(Compiled::new(value, derivatives, &values)),
            fingerprint: hex(Sha256::new_with_prefix(identities.join("\n"))),
            params,
            manifest: None,
        }
    }

    fn load(label: String, entry: &Entry, path: &Path, given: &Params) -> Result<Self, Error> {
        let (library, bytes) = Library::open(path)
            .map_err(|message| entry.fault(Place::Value("library"), &message))?;
        let name = &entry.manifest.name;
        let defaults = library.params.iter().cloned().collect();
        let defaults =
            overridden(name, defaults, &entry.manifest.params).map_err(|error| match error {
                Error::Parameter { name, message } => entry.fault(Place::Param(&name), &message),
                other => other,
            })?;
        let params = overridden(name, defaults, given)?;
        let values: Vec<f64> = library
            .params
            .iter()
            .map(|(name, _)| params[name])
            .collect();
        let mut hash = Sha256::new_with_prefix(bytes);
        values
            .iter()
            .for_each(|value| hash.update(value.to_le_bytes()));
        Ok(Self {
            label,
            function: library.activation(values),
            fingerprint: hex(hash),
            params,
            manifest: None,
        })
    }
}

fn overridden(activation: &str, mut params: Params, given: &Params) -> Result<Params, Error> {
    for (name, &value) in given {
        let fault = |message| Error::Parameter {
            name: name.clone(),
            message,
        };
        if !params.contains_key(name) {
            let known: Vec<&str> = params.keys().map(String::as_str).collect();
            let advice = suggest(name, &known);
            return Err(fault(format!(
                "`{activation}` has no parameter {name:?}: {advice}"
            )));
        }
        check_param(name, value).map_err(fault)?;
        // Adding 0 turns −0 into 0, as its label does.
        params.insert(name.clone(), value + 0.0);
    }
    Ok(params)
}

fn label(name: &str, given: &Params) -> String {
    let settings: Vec<String> = given
        .iter()
        .map(|(name, &value)| format!("{name}={}", shortest(value)))
        .collect();
    match settings.is_empty() {
        true => name.into(),
        false => format!("{name}({})", settings.join(",")),
    }
}

fn hex(hash: Sha256) -> String {
    hash.finalize()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

//! A checked manifest, which remembers its text so that later faults can point into it.

use std::ops::Range;
use std::path::Path;

use sharplaw_formula::{Definitions, Formula};
use toml::de::DeTable;

use crate::diagnostic::{render, suggest, within};
use crate::manifest::{KEYS, Place};
use crate::{Error, Manifest, Origin};

/// An activation that a registry knows.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its manifest, with the path of a library made absolute.
    pub manifest: Manifest,
    /// Where that comes from.
    pub origin: Origin,
    /// φ, φ′ and φ″, where the manifest gives them.
    pub(crate) formulas: [Option<Formula>; 3],
    source: Option<String>,
}

impl Entry {
    pub(crate) fn parse(
        source: &str,
        origin: Origin,
        definitions: &Definitions,
    ) -> Result<Self, Error> {
        let fault = |message: &str, span: Range<usize>| {
            Error::Manifest(render(message, Some(&origin.to_string()), source, span))
        };
        let from_toml =
            |error: toml::de::Error| fault(error.message(), error.span().unwrap_or(0..0));
        let table = DeTable::parse(source).map_err(from_toml)?;
        let mut keys = table.get_ref().keys();
        if let Some(key) = keys.find(|key| !KEYS.contains(&key.get_ref().as_ref())) {
            let (name, advice) = (key.get_ref(), suggest(key.get_ref(), &KEYS));
            return Err(fault(
                &format!("a manifest has no key {name:?}: {advice}"),
                key.span(),
            ));
        }
        let manifest = toml::from_str(source).map_err(from_toml)?;
        Self::new(manifest, origin, Some(source.into()), definitions)
    }

    pub(crate) fn new(
        manifest: Manifest,
        origin: Origin,
        source: Option<String>,
        definitions: &Definitions,
    ) -> Result<Self, Error> {
        let mut entry = Self {
            manifest,
            origin,
            formulas: [None, None, None],
            source,
        };
        let checked = entry.manifest.check(definitions);
        entry.formulas = checked.map_err(|(place, message)| entry.fault(place, &message))?;
        // An absolute path is never looked up among the system's libraries.
        if let (Some(library), Origin::File(file) | Origin::Inline(file)) =
            (&mut entry.manifest.library, &entry.origin)
        {
            let beside = file.parent().unwrap_or(Path::new("")).join(&*library);
            *library = std::path::absolute(&beside).unwrap_or(beside);
        }
        Ok(entry)
    }

    /// Lets formulas call this activation. One whose derivatives are not those of its formula is left
    /// out, since a call would lose them.
    pub(crate) fn define(&self, definitions: &mut Definitions) {
        if let (Some(formula), true) = (&self.formulas[0], self.manifest.verify) {
            let parameters = self.manifest.params.clone().into_iter().collect();
            formula.define(&self.manifest.name, parameters, definitions);
        }
    }

    pub(crate) fn fault(&self, place: Place, message: &str) -> Error {
        let origin = self.origin.to_string();
        Error::Manifest(
            match self
                .source
                .as_deref()
                .and_then(|text| Some((text, locate(text, place)?)))
            {
                Some((source, span)) => render(message, Some(&origin), source, span),
                None => format!(
                    "{message}\n --> {origin}, in the manifest of {:?}",
                    self.manifest.name
                ),
            },
        )
    }
}

fn locate(source: &str, place: Place) -> Option<Range<usize>> {
    let table = DeTable::parse(source).ok()?.into_inner();
    Some(match place {
        Place::Value(key) => table.get(key)?.span(),
        Place::Formula(key, inner) => {
            let string = table.get(key)?;
            within(source, string.span(), string.get_ref().as_str()?, inner)
        }
        Place::Param(name) => {
            let params = table.get("params")?.get_ref().as_table()?;
            params.get_key_value(name)?.0.span()
        }
    })
}

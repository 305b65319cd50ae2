//! Where something was written.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sharplaw_activation::diagnostic;

use crate::error::Error;

/// A config, or one `--set`.
#[derive(Debug)]
pub struct Text {
    /// What messages call it.
    pub name: String,
    pub contents: String,
    /// The absolute folder that its paths start from.
    pub folder: PathBuf,
}

impl Text {
    /// Its file, or what stands for one.
    pub fn path(&self) -> PathBuf {
        let name = Path::new(&self.name);
        self.folder.join(name.file_name().unwrap_or_default())
    }
}

/// Some bytes of a [`Text`].
#[derive(Clone, Debug)]
pub struct Place {
    pub text: Arc<Text>,
    pub span: Range<usize>,
}

impl Place {
    /// Other bytes of the same text.
    pub fn at(&self, span: Range<usize>) -> Self {
        let text = self.text.clone();
        Self { text, span }
    }

    /// A mistake, with a caret under this place.
    pub fn error(&self, message: impl Display) -> Error {
        let Text { name, contents, .. } = &*self.text;
        let (message, span) = (message.to_string(), self.span.clone());
        Error::Mistake(diagnostic::render(&message, Some(name), contents, span))
    }

    /// The bytes `inner` of the string `value`, which is written at this place.
    pub fn within(&self, value: &str, inner: Range<usize>) -> Self {
        let Range { start, end } = self.span;
        let contents = &self.text.contents;
        if &contents[start..end] == value {
            // A `--set` whose text came without quotes.
            return self.at(start + inner.start..start + inner.end);
        }
        self.at(diagnostic::within(contents, start..end, value, inner))
    }
}

/// What to write in place of `name`: the nearest of `choices`, or else all of them.
pub fn suggestion(name: &str, choices: &[&str]) -> String {
    match diagnostic::nearest(name, choices.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("use {}", either(choices)),
    }
}

/// "`a`, `b` or `c`".
pub fn either(names: &[&str]) -> String {
    match names {
        [first @ .., last] if !first.is_empty() => format!("`{}` or `{last}`", first.join("`, `")),
        _ => format!("`{}`", names.concat()),
    }
}

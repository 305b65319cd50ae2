//! Reads the keys of one table, and resolves it as it goes.

use std::fmt::Display;
use std::path::PathBuf;

use sharplaw_data::ArrayPath;

use crate::error::{Error, Result};
use crate::keys::{Key, Words};
use crate::node::{Entry, Node, Value};
use crate::place::Place;

/// A table that holds no unknown key.
pub struct Section<'a> {
    /// What messages call it, such as `[data]`.
    name: &'static str,
    entries: &'a mut Vec<Entry>,
    pub place: Place,
}

impl<'a> Section<'a> {
    pub fn open(node: &'a mut Node, name: &'static str, known: &[Key]) -> Result<Self> {
        node.check_keys(name, known)?;
        let Value::Table(entries) = &mut node.value else {
            unreachable!("only a table has keys");
        };
        let place = node.place.clone();
        Ok(Self {
            name,
            entries,
            place,
        })
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.node)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let entry = self.entries.iter_mut().find(|entry| entry.key == key);
        entry.map(|entry| &mut entry.node)
    }

    /// A key without a default; `example` is a line that gives it.
    pub fn require(&mut self, key: &str, example: &str) -> Result<&mut Node> {
        match self.entries.iter().position(|entry| entry.key == key) {
            Some(index) => Ok(&mut self.entries[index].node),
            None => Err(self.missing(key, example)),
        }
    }

    pub fn missing(&self, key: &str, example: &str) -> Error {
        let name = self.name;
        self.place
            .error(format!("{name} needs `{key}`, as in {example}"))
    }

    /// A key's value, or else its default, which becomes part of the resolved config.
    pub fn or(&mut self, key: &str, default: impl Into<toml::Value>) -> &mut Node {
        let found = self.entries.iter().position(|entry| entry.key == key);
        let index = found.unwrap_or(self.entries.len());
        if found.is_none() {
            self.entries.push(Entry {
                key: key.to_owned(),
                place: self.place.clone(),
                node: Node::implied(default.into(), &self.place),
            });
        }
        &mut self.entries[index].node
    }

    /// The meaning of one of `words`, of which the first is the default.
    pub fn choice<T: Copy>(&mut self, key: &str, words: Words<T>) -> Result<T> {
        self.or(key, words[0].0).word(key, words)
    }

    /// Puts `value` in the resolved config in place of what was written.
    pub fn resolve(&mut self, key: &str, value: impl Into<toml::Value>) {
        let node = self.or(key, false);
        *node = Node::implied(value.into(), &node.place);
    }

    pub fn remove(&mut self, key: &str) {
        self.entries.retain(|entry| entry.key != key);
    }

    /// A path, made absolute from the file that names it.
    pub fn path(&mut self, key: &str) -> Result<Option<PathBuf>> {
        let Some(node) = self.get(key) else {
            return Ok(None);
        };
        let path = absolute(node)?;
        self.resolve(key, path.to_string_lossy().as_ref());
        Ok(Some(path))
    }

    /// The same for `file.npy` or `file.npz:key`.
    pub fn array_path(&mut self, key: &str) -> Result<Option<ArrayPath>> {
        let written = self.get(key).cloned();
        self.path(key)?;
        let parse = |node: Node| Ok(ArrayPath::parse(node.text()?, &node.place.text.folder));
        written.map(parse).transpose()
    }

    /// Refuses `key`, if it is there; `reason` completes "`key` …".
    pub fn refuse(&self, key: &str, reason: impl Display) -> Result<()> {
        match self.entry(key) {
            Some(entry) => Err(entry.place.error(format!("`{key}` {reason}"))),
            None => Ok(()),
        }
    }

    fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.key == key)
    }
}

/// The path that `node` names, from the folder of the file that it is in.
pub fn absolute(node: &Node) -> Result<PathBuf> {
    match node.text()? {
        "" => Err(node.place.error("this path is empty")),
        path => Ok(node.place.text.folder.join(path)),
    }
}

//! A config with the arrays and functions that it names, and what running it may use.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyList, PyString};
use sharplaw_activation::Registry;
use sharplaw_config::Inputs;
use sharplaw_core::Array;
use sharplaw_runner::{Experiment, Options, atomic};
use sharplaw_search::Search;

use crate::activation::registry;
use crate::arrays::Columns;
use crate::error::{Error, Result};
use crate::function::Function;

/// The `Recipe` of `sharplaw/_config.py`.
pub struct Recipe {
    /// The config's file. With a `text`, only messages and relative paths go by it.
    path: PathBuf,
    text: Option<String>,
    overrides: Vec<String>,
    arrays: BTreeMap<String, Columns>,
    pub functions: Vec<Arc<Function>>,
}

// Deriving this would turn an array's `MemoryError` into a `TypeError`.
impl<'py> FromPyObject<'_, 'py> for Recipe {
    type Error = PyErr;

    fn extract(recipe: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let functions = recipe.getattr("functions")?.try_iter()?;
        let functions = functions.map(|item| Function::of(&item?));
        Ok(Self {
            path: recipe.getattr("path")?.extract()?,
            text: recipe.getattr("text")?.extract()?,
            overrides: recipe.getattr("overrides")?.extract()?,
            arrays: recipe.getattr("arrays")?.extract()?,
            functions: functions.collect::<PyResult<_>>()?,
        })
    }
}

type Load<T> = fn(&Path, &[String], Registry) -> Parsed<T>;
type Parse<T> = fn(&str, &str, &Path, &[String], Registry, &Inputs) -> Parsed<T>;
type Parsed<T> = std::result::Result<T, sharplaw_config::Error>;

impl Recipe {
    /// The config's file, unless it is a dict.
    pub fn file(&self) -> Option<&Path> {
        self.text.is_none().then_some(&self.path)
    }

    pub fn experiment(&self) -> Result<Experiment> {
        self.read(sharplaw_config::load, sharplaw_config::parse_with)
    }

    pub fn search(&self) -> Result<Search> {
        self.read(sharplaw_config::load_search, sharplaw_config::parse_search)
    }

    fn read<T>(&self, load: Load<T>, parse: Parse<T>) -> Result<T> {
        let (path, overrides) = (&self.path, &self.overrides);
        let Some(text) = &self.text else {
            return load(path, overrides, registry()?).map_err(Error::config);
        };
        let arrays = self.arrays.iter();
        let arrays = arrays.map(|(name, input)| (name.clone(), input.matrix.clone()));
        let inputs = Inputs {
            arrays: arrays.collect(),
            activations: self.functions.iter().map(Function::resolve).collect(),
            ..Inputs::default()
        };
        let name = path.display().to_string();
        let folder = path.parent().unwrap_or(path);
        parse(&name, text, folder, overrides, registry()?, &inputs).map_err(Error::config)
    }

    /// Puts the arrays where a config in `folder` says that they are, so that the command can run it.
    pub fn store_arrays(&self, folder: &Path) -> Result<()> {
        for (name, input) in &self.arrays {
            let array = Array {
                name: name.clone(),
                shape: input.shape.clone(),
                entries: (*input.matrix).as_ref(),
            };
            let write = |file: &mut File| {
                let mut file = BufWriter::new(file);
                sharplaw_data::write_npy(&mut file, &array)?;
                file.flush()
            };
            // Its name holds a hash of its entries.
            let path = folder.join(name);
            if !path.exists() {
                atomic::write_durably(&path, write)?;
            }
        }
        Ok(())
    }
}

/// The `Machine` of `sharplaw/_config.py`.
#[derive(FromPyObject)]
pub struct Machine {
    threads: Option<usize>,
    memory: Option<String>,
    data_dir: Option<PathBuf>,
    offline: bool,
}

impl Machine {
    pub fn options(self) -> Result<Options> {
        let bytes = |text: String| {
            let refused = |advice| Error::Config(format!("`memory` is {text:?}: {advice}"));
            sharplaw_cli::parse_memory(&text).map_err(refused)
        };
        Ok(Options {
            threads: self.threads,
            memory: self.memory.map(bytes).transpose()?,
            data_dir: self.data_dir,
            offline: self.offline,
        })
    }
}

/// The text of a config that is made of dicts, lists, strings, numbers and flags.
#[pyfunction]
pub fn to_toml(config: &Bound<'_, PyDict>) -> PyResult<String> {
    Ok(toml::to_string(&table(config)?).map_err(Error::config)?)
}

fn table(dict: &Bound<'_, PyDict>) -> PyResult<toml::Table> {
    let entries = dict.iter();
    entries
        .map(|(key, item)| Ok((key.extract()?, value(&item)?)))
        .collect()
}

fn value(item: &Bound<'_, PyAny>) -> PyResult<toml::Value> {
    Ok(if let Ok(dict) = item.cast::<PyDict>() {
        table(dict)?.into()
    } else if let Ok(list) = item.cast::<PyList>() {
        let items = list.iter().map(|item| value(&item));
        toml::Value::Array(items.collect::<PyResult<_>>()?)
    } else if item.is_instance_of::<PyString>() {
        item.extract::<String>()?.into()
    } else if item.is_instance_of::<PyBool>() {
        item.extract::<bool>()?.into()
    } else if item.is_instance_of::<PyFloat>() {
        item.extract::<f64>()?.into()
    } else {
        item.extract::<i64>()?.into()
    })
}

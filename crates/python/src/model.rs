//! A fitted model, and what can be asked of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use faer::{Mat, MatRef};
use pyo3::prelude::*;
use rayon::prelude::*;
use sharplaw_activation::Resolved;
use sharplaw_attack::Threat;
use sharplaw_core::{Predictor, Value};
use sharplaw_features::{Blueprint, Learned};
use sharplaw_metrics::{TestSet, sensitivities, worst_points};
use sharplaw_runner::{Resources, Run};
use sharplaw_sweep::{Save, Scale};

use crate::arrays::{Rows, check_room};
use crate::error::{Error, Result};
use crate::function::Function;
use crate::recipe::Recipe;
use crate::state;
use crate::task::{Task, Watch};

/// The points in one call of the predictor: few enough that its buffers stay in the cache.
const PIECE: usize = 192;

/// What a model's tasks share.
pub struct Fitted {
    pub predictor: Arc<dyn Predictor>,
    pub blueprint: Blueprint,
    pub activation: Resolved,
    pub scale: Scale,
    /// Its data and α, as `save` names them.
    pub arrays: BTreeMap<String, Mat<f64>>,
    /// Its activation, if that is a function in Python.
    pub function: Option<Arc<Function>>,
    /// Its settings in words.
    pub description: String,
}

/// A fitted model.
#[pyclass(frozen, module = "_sharplaw.native")]
pub struct Model {
    pub fitted: Arc<Fitted>,
    #[pyo3(get)]
    pub warnings: Vec<String>,
}

impl Model {
    /// Fits a cell of a run, and keeps these arrays of its `data`.
    pub fn fit(
        run: &Run<'_>,
        place: usize,
        trial: u64,
        data: &[&str],
        functions: &[Arc<Function>],
        watch: &Watch,
    ) -> Result<Self> {
        let names = data.iter().chain(&["alpha", "b1"]).map(|&name| name.into());
        let found = run.fit(place, trial, Save::Only(names.collect()), watch)?;
        let (activation, scale) = run.activation_and_scale(place);
        let is_its = |function: &&Arc<Function>| function.name == activation.label;
        let settings = run.key(place).filter(|(_, value)| **value != Value::Empty);
        let settings: Vec<_> = settings
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        let arrays = Learned(found.arrays.into_iter().collect());
        let quicken = || {
            found
                .blueprint
                .quicker(arrays.0["X"].as_ref(), &arrays, memory_to_hold(), watch)
        };
        let fitted = Fitted {
            predictor: run.on_pool(quicken)?.unwrap_or(found.predictor),
            blueprint: found.blueprint,
            activation: activation.clone(),
            scale,
            arrays: arrays.0,
            function: functions.iter().find(is_its).cloned(),
            description: format!("{}, trial={trial}", settings.join(", ")),
        };
        Ok(Self {
            fitted: Arc::new(fitted),
            warnings: [watch.warnings(), found.warnings].concat(),
        })
    }

    fn compute<T: Send + 'static>(
        &self,
        py: Python<'_>,
        threads: Option<usize>,
        work: impl FnOnce(&Fitted, &Watch) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let fitted = self.fitted.clone();
        let task = Task {
            threads,
            functions: Vec::from_iter(fitted.function.clone()),
            progress: None,
        };
        task.run(py, move |watch| work(&fitted, watch))
    }
}

impl Fitted {
    fn lengths(&self, z: MatRef<'_, f64>) -> Vec<f64> {
        let length = |t| self.scale.length(sharplaw_linalg::column(z, t));
        (0..z.ncols()).map(length).collect()
    }
}

/// The bytes that a model may hold. As many again are left for its evaluations.
pub fn memory_to_hold() -> u64 {
    Resources::default_memory() / 2
}

/// An array with a row for each point, which `fill` writes for pieces of them side by side.
fn by_pieces(
    z: &Rows,
    shape: &[usize],
    fill: impl Fn(MatRef<'_, f64>, &mut [f64]) -> Result<()> + Sync,
) -> Result<Rows> {
    let mut rows = Rows::zeros(shape)?;
    let width: usize = shape[1..].iter().product();
    let pieces = rows.entries.par_chunks_mut(PIECE * width).enumerate();
    pieces.try_for_each(|(index, out)| {
        fill(z.columns().subcols(index * PIECE, out.len() / width), out)
    })?;
    Ok(rows)
}

fn check_bounds(z: &Rows, [low, high]: [f64; 2]) -> Result<()> {
    let Some(at) = z.entries.iter().position(|x| !(low..=high).contains(x)) else {
        return Ok(());
    };
    let (row, column) = (at / z.shape[1], at % z.shape[1]);
    Err(Error::Data(format!(
        "X[{row}, {column}] is {}, which is outside `bounds`, from {low} to {high}",
        z.entries[at]
    )))
}

#[pymethods]
impl Model {
    #[getter]
    fn d(&self) -> usize {
        self.fitted.blueprint.d
    }

    #[getter]
    fn outputs(&self) -> usize {
        self.fitted.predictor.outputs()
    }

    #[getter]
    fn description(&self) -> &str {
        &self.fitted.description
    }

    /// The name of its activation, if that is a function in Python.
    #[getter]
    fn function(&self) -> Option<&str> {
        Some(&self.fitted.function.as_ref()?.name)
    }

    /// f, T×C.
    fn values(&self, py: Python<'_>, z: Rows, threads: Option<usize>) -> PyResult<Rows> {
        let shape = [z.shape[0], self.outputs()];
        self.compute(py, threads, move |model, watch| {
            by_pieces(&z, &shape, |piece, out| {
                out.copy_from_slice(&model.predictor.values(piece, watch)?);
                Ok(())
            })
        })
    }

    /// ∇f, T×C×d.
    fn gradients(&self, py: Python<'_>, z: Rows, threads: Option<usize>) -> PyResult<Rows> {
        let shape = [z.shape[0], self.outputs(), self.d()];
        self.compute(py, threads, move |model, watch| {
            by_pieces(&z, &shape, |piece, out| {
                let gradients = model.predictor.evaluate(piece, watch)?.gradients;
                for (j, out) in out.chunks_mut(piece.nrows()).enumerate() {
                    out.copy_from_slice(gradients.col_as_slice(j));
                }
                Ok(())
            })
        })
    }

    /// S at each point.
    fn sensitivities(&self, py: Python<'_>, z: Rows, threads: Option<usize>) -> PyResult<Rows> {
        self.compute(py, threads, move |model, watch| {
            by_pieces(&z, &z.shape[..1], |piece, out| {
                let evaluation = model.predictor.evaluate(piece, watch)?;
                out.copy_from_slice(&sensitivities(&evaluation, &model.lengths(piece)));
                Ok(())
            })
        })
    }

    /// The last hidden layer, T×k.
    fn features(&self, py: Python<'_>, z: Rows, threads: Option<usize>) -> PyResult<Rows> {
        self.compute(py, threads, move |Fitted { blueprint, .. }, watch| {
            let none = || {
                Error::config(
                    "only random features of a finite width have features to give; use `kernel`",
                )
            };
            let k = blueprint.feature_count().ok_or_else(none)?;
            // The fit may have drawn its neurons a block at a time, and this holds them all.
            check_room(8.0 * blueprint.d as f64 * k as f64)?;
            let mut rows = Rows::reserve(&[z.shape[0], k])?;
            blueprint.features(z.columns(), watch, |piece| rows.extend(piece.as_ref()))?;
            Ok(rows)
        })
    }

    /// K between the rows of `a` and those of `b`.
    fn kernel(&self, py: Python<'_>, a: Rows, b: Rows, threads: Option<usize>) -> PyResult<Rows> {
        self.compute(py, threads, move |model, watch| {
            let mut rows = Rows::zeros(&[a.shape[0], b.shape[0]])?;
            let sides = [a.columns(), b.columns()];
            let out = &mut rows.entries;
            model
                .blueprint
                .kernel(sides, out, memory_to_hold(), watch)?;
            Ok(rows)
        })
    }

    /// The worst point about each of `z`, under the `[measure]` of a config.
    fn attack(
        &self,
        py: Python<'_>,
        z: Rows,
        labels: Option<Rows>,
        recipe: Recipe,
        threads: Option<usize>,
    ) -> PyResult<Rows> {
        self.compute(py, threads, move |model, watch| {
            let experiment = recipe.experiment()?;
            let [keys] = &experiment.choices(experiment.families[0])[..] else {
                return Err(Error::config("an attack takes one budget and one norm"));
            };
            if let Some(bounds) = Threat::of(keys).bounds {
                check_bounds(&z, bounds)?;
            }
            if z.entries.is_empty() {
                return Ok(z);
            }
            // The Jacobians at the start, and the worst points twice.
            let vectors = model.predictor.outputs() + 2;
            check_room(8.0 * z.entries.len() as f64 * vectors as f64)?;
            let test = TestSet {
                z: z.columns(),
                lengths: &model.lengths(z.columns()),
                streams: model.blueprint.streams,
            };
            let labels = labels.as_ref().map(|labels| &labels.entries[..]);
            let worst = worst_points(&*model.predictor, test, labels, keys, watch)?;
            Rows::of_columns(worst.as_ref())
        })
    }

    /// Its data and its parameters, as `save` names them.
    fn arrays(&self, py: Python<'_>, threads: Option<usize>) -> PyResult<BTreeMap<String, Rows>> {
        self.compute(py, threads, |model, _| {
            let mut arrays = BTreeMap::new();
            for (name, entries) in &model.arrays {
                let mut rows = Rows::of_columns(entries.as_ref())?;
                if entries.nrows() == 1 && !["X", "Z"].contains(&name.as_str()) {
                    rows.shape.pop();
                }
                arrays.insert(name.clone(), rows);
            }
            for array in model.predictor.arrays() {
                let mut rows = Rows::reserve(&array.shape)?;
                rows.extend(array.entries);
                arrays.insert(array.name, rows);
            }
            if let Some(k) = model.blueprint.k {
                let mut rows = Rows::reserve(&[k, model.blueprint.d])?;
                rows.extend(model.blueprint.neurons().matrix(k).as_ref());
                arrays.insert("W".into(), rows);
            }
            Ok(arrays)
        })
    }

    /// What `restore` takes.
    fn state(&self) -> PyResult<(String, BTreeMap<String, Rows>)> {
        Ok(state::of(&self.fitted)?)
    }
}

//! An activation that is a function in Python.

use std::sync::{Arc, OnceLock};

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use sharplaw_activation::{Activation, EvalError, Order, Resolved};

use crate::calls::Calls;

/// The values in one call: enough to repay taking the GIL, and few enough to stay in the cache.
const BLOCK_LEN: usize = 1 << 15;

/// A `sharplaw.Activation`.
pub struct Function {
    pub name: String,
    /// Takes an order and a vector, and returns a contiguous vector of as many doubles.
    evaluate: Py<PyAny>,
    /// Those of the task that it was made for, whose run calls it from threads of its own.
    first_calls: OnceLock<Arc<Calls>>,
}

impl Function {
    pub fn of(activation: &Bound<'_, PyAny>) -> PyResult<Arc<Self>> {
        Ok(Arc::new(Self {
            name: activation.getattr("name")?.extract()?,
            evaluate: activation.getattr("_evaluate")?.unbind(),
            first_calls: OnceLock::new(),
        }))
    }

    /// This calls it, for its fingerprint.
    pub fn resolve(self: &Arc<Self>) -> Resolved {
        Resolved::of_function(&self.name, self.clone())
    }

    /// Tells it that a task is about to call it.
    pub fn join(&self, calls: &Arc<Calls>) {
        self.first_calls.get_or_init(|| calls.clone());
    }

    /// Calls it on `x`, and hands its values to `read`.
    fn call(&self, order: Order, x: Vec<f64>, read: impl FnOnce(&[f64])) -> Result<(), EvalError> {
        let call = |py: Python<'_>| -> PyResult<()> {
            let arguments = (order as usize, PyArray1::from_vec(py, x));
            let values = self.evaluate.bind(py).call1(arguments)?;
            read(values.extract::<PyReadonlyArray1<'_, f64>>()?.as_slice()?);
            Ok(())
        };
        let calls = Calls::of_thread().or_else(|| self.first_calls.get().cloned());
        match calls.is_some_and(|calls| calls.make(call)) {
            true => Ok(()),
            false => Err(EvalError("Python has stopped it".into())),
        }
    }
}

impl Activation for Function {
    fn eval(&self, order: Order, x: &[f64], y: &mut [f64]) -> Result<(), EvalError> {
        self.call(order, x.to_vec(), |values| y.copy_from_slice(values))
    }

    fn eval_f32(&self, order: Order, x: &[f32], y: &mut [f32]) -> Result<(), EvalError> {
        let narrow = |values: &[f64]| {
            for (y, &value) in y.iter_mut().zip(values) {
                *y = value as f32;
            }
        };
        self.call(order, x.iter().map(|&x| x.into()).collect(), narrow)
    }

    fn block_len(&self) -> usize {
        BLOCK_LEN
    }
}

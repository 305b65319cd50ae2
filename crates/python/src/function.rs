//! An activation that is a function in Python.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use sharplaw_activation::{Activation, EvalError, Order, Resolved};

use crate::interpreter;

/// The values in one call: enough to repay taking the GIL, and few enough to stay in the cache.
const BLOCK_LEN: usize = 1 << 15;

/// A `sharplaw.Activation`.
pub struct Function {
    pub name: String,
    /// Takes an order and a vector, and returns a contiguous vector of as many doubles.
    evaluate: Py<PyAny>,
    /// The first that it raised, until the task that called it raises it again.
    exception: Mutex<Option<PyErr>>,
    is_halted: AtomicBool,
}

impl Function {
    pub fn of(activation: &Bound<'_, PyAny>) -> PyResult<Arc<Self>> {
        Ok(Arc::new(Self {
            name: activation.getattr("name")?.extract()?,
            evaluate: activation.getattr("_evaluate")?.unbind(),
            exception: Mutex::default(),
            is_halted: AtomicBool::new(false),
        }))
    }

    /// This calls it, for its fingerprint.
    pub fn resolve(self: &Arc<Self>) -> Resolved {
        Resolved::of_function(&self.name, self.clone())
    }

    /// From now on every evaluation fails, without entering the interpreter.
    pub fn halt(&self) {
        self.is_halted.store(true, Relaxed);
    }

    pub fn is_halted(&self) -> bool {
        self.is_halted.load(Relaxed)
    }

    pub fn resume(&self) {
        self.is_halted.store(false, Relaxed);
    }

    pub fn take_exception(&self) -> Option<PyErr> {
        self.exception().take()
    }

    fn exception(&self) -> MutexGuard<'_, Option<PyErr>> {
        self.exception
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Calls it on `x`, and hands its values to `read`.
    fn call(&self, order: Order, x: Vec<f64>, read: impl FnOnce(&[f64])) -> Result<(), EvalError> {
        let call = |py: Python<'_>| -> PyResult<()> {
            let arguments = (order as usize, PyArray1::from_vec(py, x));
            let values = self.evaluate.bind(py).call1(arguments)?;
            read(values.extract::<PyReadonlyArray1<'_, f64>>()?.as_slice()?);
            Ok(())
        };
        let halted = || EvalError("Python has stopped it".into());
        if self.is_halted() {
            return Err(halted());
        }
        let outcome = interpreter::enter(call).ok_or_else(halted)?;
        outcome.map_err(|exception| {
            if !self.is_halted.swap(true, Relaxed) {
                *self.exception() = Some(exception);
            }
            halted()
        })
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

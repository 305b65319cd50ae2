//! An activation given by formulas.

use sharplaw_formula::{Formula, Program};

use crate::{Activation, EvalError, Order};

/// The programs of φ, φ′ and φ″.
pub(crate) struct Compiled([Program; 3]);

impl Compiled {
    /// Each order that is not given is derived from the nearest one below it that is.
    pub(crate) fn new(value: &Formula, derivatives: [Option<&Formula>; 2], params: &[f64]) -> Self {
        Self(std::array::from_fn(|order| {
            let mut given = (1..=order)
                .rev()
                .filter_map(|at| Some((at, derivatives[at - 1]?)));
            let (at, formula) = given.next().unwrap_or((0, value));
            formula.program(order - at, params)
        }))
    }
}

impl Activation for Compiled {
    fn eval(&self, order: Order, x: &[f64], y: &mut [f64]) -> Result<(), EvalError> {
        self.0[order as usize].eval(x, y);
        Ok(())
    }

    fn eval_f32(&self, order: Order, x: &[f32], y: &mut [f32]) -> Result<(), EvalError> {
        self.0[order as usize].eval_f32(x, y);
        Ok(())
    }
}

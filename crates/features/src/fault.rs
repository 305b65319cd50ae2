//! Evaluates an activation, and keeps what is not finite out of the sums.

use std::fmt;
use std::sync::Mutex;

use faer::reborrow::ReborrowMut;
use faer::{Mat, MatMut, MatRef};
use sharplaw_activation::{Activation, EvalError, Order};
use sharplaw_core::Error;
use sharplaw_linalg::{Storage, column, column_mut};

use crate::float::Float;
use crate::gather::{activate_columns, fill_blocks};

/// The work of one value of a typical activation in f64.
pub(crate) const ACTIVATION_WORK: f64 = 100.0;

/// An input at which an activation is unusable.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    order: Order,
    x: f64,
    result: Result<f64, EvalError>,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.order {
            Order::Value => "φ",
            Order::First => "φ′",
            Order::Second => "φ″",
        };
        // Seven digits are enough to read, unless they would overflow.
        match self.x as f32 {
            short if short.is_finite() => write!(f, "{name}(x) at x = {short:?} ")?,
            _ => write!(f, "{name}(x) at x = {:.6e} ", self.x)?,
        }
        match &self.result {
            Ok(value) if value.is_nan() => write!(f, "is not a number"),
            Ok(value) if value.is_infinite() => write!(f, "is infinite"),
            Ok(value) => write!(f, "is {value:.1e}: too large to square and sum"),
            Err(error) => write!(f, "failed: {error}"),
        }
    }
}

/// Fills `y`, with zeros from the first unusable value on. Returns that value's place and fault.
pub(crate) fn fill<T: Float>(
    activation: &dyn Activation,
    order: Order,
    x: &[T],
    y: &mut [T],
) -> Option<(usize, Fault)> {
    let mut outcome = T::eval(activation, order, x, y);
    if outcome.is_ok() && T::all_within(y, T::LIMIT) {
        return None;
    }
    let mut usable = x.len();
    if outcome.is_err() {
        // An error has no place, so bisect for the longest prefix without one.
        let mut failing = x.len();
        usable = 0;
        while failing - usable > 1 {
            let middle = usable.midpoint(failing);
            match T::eval(
                activation,
                order,
                &x[usable..middle],
                &mut y[usable..middle],
            ) {
                Ok(()) => usable = middle,
                Err(error) => (failing, outcome) = (middle, Err(error)),
            }
        }
    }
    let (place, result) = match y[..usable]
        .iter()
        .position(|&value| !T::all_within(&[value], T::LIMIT))
    {
        Some(place) => (place, Ok(y[place].into())),
        None => (usable, Err(outcome.err()?)),
    };
    y[place..].fill(T::ZERO);
    Some((
        place,
        Fault {
            order,
            x: x.get(place).map_or(0.0, |&x| x.into()),
            result,
        },
    ))
}

/// Fills the columns of `y` on this thread, and returns the first fault.
pub(crate) fn fill_in_turn<T: Float>(
    activation: &dyn Activation,
    order: Order,
    x: MatRef<'_, T>,
    mut y: MatMut<'_, T>,
) -> Option<Fault> {
    if fill_blocks(activation, order, x, y.rb_mut()) {
        return None;
    }
    let fill_column = |j| fill(activation, order, column(x, j), column_mut(y.rb_mut(), j));
    (0..x.ncols()).find_map(fill_column).map(|(_, fault)| fault)
}

/// Faults by sample and neuron. One that lies behind another in both is not kept.
#[derive(Default)]
pub(crate) struct Faults(Mutex<Vec<(usize, usize, Fault)>>);

impl Faults {
    fn with<R>(&self, read: impl FnOnce(&mut Vec<(usize, usize, Fault)>) -> R) -> R {
        read(
            &mut self
                .0
                .lock()
                .unwrap_or_else(std::sync::PoisonError::into_inner),
        )
    }

    pub fn record(&self, sample: usize, neuron: usize, fault: Fault) {
        self.with(|faults| {
            if !faults.iter().any(|&(i, j, _)| i <= sample && j <= neuron) {
                faults.push((sample, neuron, fault));
            }
        });
    }

    /// How many of `samples` are still worth evaluating at this neuron.
    pub fn usable_samples(&self, samples: usize, neuron: usize) -> usize {
        self.with(|faults| {
            faults
                .iter()
                .filter(|fault| fault.1 <= neuron)
                .fold(samples, |n, fault| n.min(fault.0))
        })
    }

    /// The fault at the earliest neuron among the first `n` samples and `k` neurons, and
    /// there at the earliest sample, so that it does not depend on which thread came first.
    pub fn check(&self, n: usize, k: usize) -> Result<(), Error> {
        self.with(|faults| {
            let inside = faults.iter().filter(|&&(i, j, _)| i < n && j < k);
            inside
                .min_by_key(|&&(sample, neuron, _)| (neuron, sample))
                .map_or(Ok(()), |fault| Err(Error::Activation(fault.2.to_string())))
        })
    }

    /// A derivative of φ at Wᵀz, for the block of neurons that starts at `first`. A fault at a
    /// test point spoils a model of any n.
    pub fn at_test_points(
        &self,
        activation: &dyn Activation,
        order: Order,
        first: usize,
        pre: MatRef<'_, f64>,
    ) -> Mat<f64> {
        let mut values = Mat::zeros(pre.nrows(), pre.ncols());
        self.write_at_test_points(activation, order, first, pre, values.as_mut());
        values
    }

    /// The same in memory that is used again, for passes that make one for each block.
    pub fn stored_at_test_points(
        &self,
        activation: &dyn Activation,
        order: Order,
        first: usize,
        pre: MatRef<'_, f64>,
    ) -> Storage<f64> {
        let mut values = Storage::scratch(pre.nrows(), pre.ncols());
        self.write_at_test_points(activation, order, first, pre, values.view_mut());
        values
    }

    /// The same into `values`, in either precision. Every entry is written, even after a fault.
    pub fn write_at_test_points<T: Float>(
        &self,
        activation: &dyn Activation,
        order: Order,
        first: usize,
        pre: MatRef<'_, T>,
        values: MatMut<'_, T>,
    ) {
        let found = Mutex::new(Vec::new());
        activate_columns(activation, order, Some(pre), values, |point, out| {
            if let Some(fault) = fill(activation, order, column(pre, point), out) {
                found
                    .lock()
                    .expect("pushing does not panic")
                    .push((point, fault));
            }
        });
        let found = found.into_inner().expect("pushing does not panic");
        if let Some((_, (neuron, fault))) = found
            .into_iter()
            .min_by_key(|(point, (neuron, _))| (*neuron, *point))
        {
            self.record(0, first + neuron, fault);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fault_that_is_named_does_not_depend_on_the_order_of_finding() {
        for samples in [[2, 7], [7, 2]] {
            let faults = Faults::default();
            for sample in samples {
                let fault = Fault {
                    order: Order::Value,
                    x: sample as f64,
                    result: Ok(f64::NAN),
                };
                faults.record(sample, 3, fault);
            }
            let message = faults.check(10, 10).unwrap_err().to_string();
            assert!(message.contains("at x = 2.0 "), "{message}");
        }
    }
}

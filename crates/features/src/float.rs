//! The precisions in which a model is evaluated.

use faer::MatRef;
use sharplaw_activation::{Activation, EvalError, Order};
use sharplaw_linalg::{Storage, convert};
use sharplaw_train::Trainable;

/// A precision in which activations are evaluated.
pub trait Float: Trainable {
    /// The largest usable value: sums of its square must stay finite.
    const LIMIT: Self;
    /// The time of one operation and the size of one entry, against f64.
    const COST: f64;
    /// The gap between 1 and the next value.
    const EPSILON: f64;
    /// The most that underflow can take from a value.
    const TINY: f64;

    /// The matrix itself, if it is already in this precision.
    fn same(matrix: MatRef<'_, f64>) -> Option<MatRef<'_, Self>>;

    /// Evaluates the activation in this precision.
    fn eval(
        activation: &dyn Activation,
        order: Order,
        x: &[Self],
        y: &mut [Self],
    ) -> Result<(), EvalError>;
}

impl Float for f64 {
    const LIMIT: Self = 1e100;
    const COST: f64 = 1.0;
    const EPSILON: f64 = f64::EPSILON;
    const TINY: f64 = f64::MIN_POSITIVE;

    fn same(matrix: MatRef<'_, f64>) -> Option<MatRef<'_, Self>> {
        Some(matrix)
    }

    fn eval(
        activation: &dyn Activation,
        order: Order,
        x: &[Self],
        y: &mut [Self],
    ) -> Result<(), EvalError> {
        activation.eval(order, x, y)
    }
}

impl Float for f32 {
    const LIMIT: Self = 1e12;
    const COST: f64 = 0.5;
    const EPSILON: f64 = f32::EPSILON as f64;
    const TINY: f64 = f32::MIN_POSITIVE as f64;

    fn same(_: MatRef<'_, f64>) -> Option<MatRef<'_, Self>> {
        None
    }

    fn eval(
        activation: &dyn Activation,
        order: Order,
        x: &[Self],
        y: &mut [Self],
    ) -> Result<(), EvalError> {
        activation.eval_f32(order, x, y)
    }
}

/// An f64 matrix in precision T, copied only if it has to be.
pub(crate) enum Narrowed<'a, T> {
    Same(MatRef<'a, T>),
    Copy(Storage<T>),
}

impl<'a, T: Float> Narrowed<'a, T> {
    pub fn new(matrix: MatRef<'a, f64>) -> Self {
        T::same(matrix).map(Self::Same).unwrap_or_else(|| {
            let mut copy = Storage::scratch(matrix.nrows(), matrix.ncols());
            convert(copy.view_mut(), matrix);
            Self::Copy(copy)
        })
    }

    pub fn view(&self) -> MatRef<'_, T> {
        match self {
            Self::Same(matrix) => *matrix,
            Self::Copy(copy) => copy.view(),
        }
    }
}

//! What the numerical crates need of an activation.

pub use sharplaw_plugin::Order;

/// An activation's own report that it could not evaluate a block.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct EvalError(pub String);

/// A function φ and its first two derivatives, evaluated over blocks.
///
/// Calls are pure and come from many threads. `x` and `y` have one length. A value may be
/// infinite or NaN: the caller checks.
pub trait Activation: Send + Sync {
    /// Writes the derivative of the given order at each `x` into `y`.
    fn eval(&self, order: Order, x: &[f64], y: &mut [f64]) -> Result<(), EvalError>;

    /// The same in single precision. The default goes through [`Activation::eval`].
    fn eval_f32(&self, order: Order, x: &[f32], y: &mut [f32]) -> Result<(), EvalError> {
        through_f64(self, order, x, y)
    }

    /// How many values to gather into one call, where a call is dear, as one into Python is. With
    /// the default of zero, a matrix is evaluated a column at a time and in place.
    fn block_len(&self) -> usize {
        0
    }
}

pub(crate) fn through_f64(
    function: &(impl Activation + ?Sized),
    order: Order,
    x: &[f32],
    y: &mut [f32],
) -> Result<(), EvalError> {
    const CHUNK: usize = 256;
    let (mut wide_x, mut wide_y) = ([0.0; CHUNK], [0.0; CHUNK]);
    for (x, y) in x.chunks(CHUNK).zip(y.chunks_mut(CHUNK)) {
        for (wide, &narrow) in wide_x.iter_mut().zip(x) {
            *wide = narrow.into();
        }
        function.eval(order, &wide_x[..x.len()], &mut wide_y[..x.len()])?;
        for (narrow, &wide) in y.iter_mut().zip(&wide_y) {
            *narrow = wide as f32;
        }
    }
    Ok(())
}

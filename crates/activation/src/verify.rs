//! Numerical checks of an activation, where preactivations usually fall.

use std::f64::consts::FRAC_1_PI;

use crate::{Activation, EvalError, Order};

/// Checks cover [−r, r] for the first r at which the activation reports no failure of its own. One
/// that fails at them all is let through: its cells fail, and the other cells still run.
const REACHES: [f64; 3] = [8.0, 2.0, 0.5];
/// A derivative passes at x if a central difference with any of these steps matches it. Long steps
/// suffer least from rounding, and short ones from kinks and fast oscillation.
const STEPS: [f64; 5] = [1e-3, 1e-4, 1e-5, 1e-6, 1e-7];
const TOLERANCE: f64 = 1e-6;
const SINGLE_TOLERANCE: f64 = 1e-3;
const SYMBOLS: [&str; 3] = ["φ", "φ′", "φ″"];

/// Checks an activation that is written as code: φ is finite near 0, its derivatives are its
/// slopes, and its two precisions agree. The error says what is wrong, and at which x.
pub fn verify(function: &dyn Activation, label: &str) -> Result<(), String> {
    finite(function, label)?;
    Order::ALL.into_iter().try_for_each(|order| {
        derivative(function, order, label)?;
        single_precision(function, order, label)
    })
}

/// Refuses a φ that is not finite at some multiple of 0.01, where poles tend to be.
pub(crate) fn finite(function: &dyn Activation, label: &str) -> Result<(), String> {
    within_reach(|reach| {
        let outwards = (0..=(100.0 * reach) as i32).flat_map(|i| [i, -i]);
        let x: Vec<f64> = outwards.map(|i| f64::from(i) / 100.0).collect();
        let y = values(function, Order::Value, &x)?;
        let fault = x.iter().zip(y).find(|(_, y)| !y.is_finite());
        Ok(fault.map(|(x, y)| {
            let what = if y.is_nan() { "undefined" } else { "infinite" };
            format!(
                "`{label}` is {what} at x = {x}: an activation must be finite for every x in \
                 [-{reach}, {reach}]; `if(condition, a, b)` can fill a gap"
            )
        }))
    })
}

/// Refuses a derivative that is not the slope of the order below.
pub(crate) fn derivative(
    function: &dyn Activation,
    order: Order,
    label: &str,
) -> Result<(), String> {
    let Some(&below) = Order::ALL[..order as usize].last() else {
        return Ok(());
    };
    within_reach(|reach| {
        let x = scattered(reach);
        let claimed = values(function, order, &x)?;
        let floor = TOLERANCE * 0.1 * typical(&values(function, below, &x)?);
        let mut matched = vec![false; x.len()];
        let mut slopes = vec![0.0; x.len()];
        for step in STEPS {
            let shifted = |by: f64| x.iter().map(|x| x + by).collect::<Vec<_>>();
            let left = values(function, below, &shifted(-step))?;
            let right = values(function, below, &shifted(step))?;
            for i in 0..x.len() {
                let slope = (right[i] - left[i]) / (2.0 * step);
                let rounding = 4.0 * f64::EPSILON * right[i].abs() / step;
                let allowed = TOLERANCE * slope.abs() + floor + rounding;
                matched[i] |= slope.is_finite() && (slope - claimed[i]).abs() <= allowed;
                if step == STEPS[2] {
                    slopes[i] = slope;
                }
            }
        }
        let gap = |i: usize| (slopes[i] - claimed[i]).abs() / (1.0 + x[i] * x[i]);
        let worst = (0..x.len())
            .filter(|&i| !matched[i])
            .max_by(|&i, &j| gap(i).total_cmp(&gap(j)));
        Ok(worst.map(|i| {
            format!(
                "{} of `{label}` does not match: at x = {:.4} it is {}, but the slope of {} is {}",
                SYMBOLS[order as usize],
                x[i],
                digits(claimed[i]),
                SYMBOLS[below as usize],
                digits(slopes[i]),
            )
        }))
    })
}

/// Refuses a single-precision evaluation that is another function than the double-precision one.
/// One that merely overflows passes, since a run then falls back to double precision.
fn single_precision(function: &dyn Activation, order: Order, label: &str) -> Result<(), String> {
    within_reach(|reach| {
        let narrow: Vec<f32> = scattered(reach).iter().map(|&x| x as f32).collect();
        let x: Vec<f64> = narrow.iter().map(|&x| x.into()).collect();
        let double = values(function, order, &x)?;
        let mut single = vec![0.0; x.len()];
        function.eval_f32(order, &narrow, &mut single)?;
        let floor = SINGLE_TOLERANCE * typical(&double) + f64::from(f32::EPSILON);
        let differs = |&i: &usize| {
            let gap = (f64::from(single[i]) - double[i]).abs();
            single[i].is_finite() && gap > SINGLE_TOLERANCE * double[i].abs() + floor
        };
        Ok((0..x.len()).find(differs).map(|i| {
            format!(
                "{} of `{label}` does not match: at x = {:.4} it is {} in f32, but {} in f64",
                SYMBOLS[order as usize],
                x[i],
                digits(single[i].into()),
                digits(double[i]),
            )
        }))
    })
}

fn within_reach(check: impl Fn(f64) -> Result<Option<String>, EvalError>) -> Result<(), String> {
    let fault = REACHES.into_iter().find_map(|reach| check(reach).ok());
    fault.flatten().map_or(Ok(()), Err)
}

/// Points that avoid round numbers, where kinks tend to be.
fn scattered(reach: f64) -> Vec<f64> {
    (-256..256)
        .map(|i| (f64::from(i) + FRAC_1_PI) * reach / 256.0)
        .collect()
}

fn values(function: &dyn Activation, order: Order, x: &[f64]) -> Result<Vec<f64>, EvalError> {
    let mut y = vec![f64::NAN; x.len()];
    function.eval(order, x, &mut y).map(|()| y)
}

/// The largest size over the middle eighth of `scattered`, which fast-growing tails do not inflate.
fn typical(values: &[f64]) -> f64 {
    let middle = &values[values.len() * 7 / 16..values.len() * 9 / 16];
    middle
        .iter()
        .fold(0.0, |largest, value| value.abs().max(largest))
}

/// Seven significant digits, which is enough to show any gap that is refused.
fn digits(value: f64) -> String {
    crate::shortest(format!("{value:.6e}").parse().unwrap_or(value))
}

//! Numerical checks of an activation, where preactivations usually fall.

use std::f64::consts::FRAC_1_PI;

use crate::diagnostic::shortest;
use crate::{Activation, EvalError, Order};

/// Checks cover [−r, r] for the first r at which the activation reports no failure of its own. One
/// that fails at them all is let through: its cells fail, and the other cells still run.
const REACHES: [f64; 3] = [8.0, 2.0, 0.5];
/// The steps of central differences. Long ones suffer least from rounding, and short ones from
/// kinks and fast oscillation.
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
        let floor = 0.1 * TOLERANCE * spread(&values(function, below, &x)?);
        let mut differences = vec![Vec::new(); x.len()];
        for step in STEPS {
            let shifted = |by: f64| x.iter().map(|x| x + by).collect::<Vec<_>>();
            let left = values(function, below, &shifted(-step))?;
            let right = values(function, below, &shifted(step))?;
            for i in 0..x.len() {
                let slope = (right[i] - left[i]) / (2.0 * step);
                let rounding = 4.0 * f64::EPSILON * right[i].abs() / step;
                differences[i].push((slope, TOLERANCE * slope.abs() + floor + rounding));
            }
        }
        let faults = (0..x.len()).filter_map(|i| {
            Some((
                x[i],
                claimed[i],
                contradiction(&differences[i], claimed[i])?,
            ))
        });
        // The clearest example is a wide gap near the middle.
        let clarity =
            |&(x, claimed, slope): &(f64, f64, f64)| (slope - claimed).abs() / (1.0 + x * x);
        let worst = faults.max_by(|a, b| clarity(a).total_cmp(&clarity(b)));
        Ok(worst.map(|(x, claimed, slope)| {
            format!(
                "{} of `{label}` does not match: at x = {x:.4} it is {}, but the slope of {} is {}",
                SYMBOLS[order as usize],
                digits(claimed),
                SYMBOLS[below as usize],
                digits(slope),
            )
        }))
    })
}

/// The slope on which ever shorter differences settle, unless one of them comes within its allowed
/// error of `claimed` first. Going on past that would accept whatever rounding can excuse.
fn contradiction(differences: &[(f64, f64)], claimed: f64) -> Option<f64> {
    let mut previous = f64::NAN;
    for &(slope, allowed) in differences {
        if slope.is_finite() && (slope - claimed).abs() <= allowed {
            return None;
        }
        if (slope - previous).abs() <= allowed {
            break;
        }
        previous = slope;
    }
    Some(previous)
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
        let floor = SINGLE_TOLERANCE * spread(&double) + f64::from(f32::EPSILON);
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

/// How far values vary over the middle eighth of `scattered`. Neither a constant term nor a
/// fast-growing tail inflates this scale.
fn spread(values: &[f64]) -> f64 {
    let middle = &values[values.len() * 7 / 16..values.len() * 9 / 16];
    middle
        .iter()
        .fold(0.0, |widest, value| (value - middle[0]).abs().max(widest))
}

/// Seven significant digits, which is enough to show any gap that is refused.
fn digits(value: f64) -> String {
    shortest(format!("{value:.6e}").parse().unwrap_or(value))
}

//! Lipschitz constants, as the largest difference quotients found.

use serde::Serialize;
use sharplaw_activation::Activation;

use crate::survey::{Break, Function, ORDERS, Survey};

/// Slopes are sampled on |x| ≤ FARTHEST, or as far as the function stays finite.
pub(crate) const FARTHEST: f64 = 4096.0;
const NEAREST: f64 = 8.0;
const SAMPLES: usize = 2048;
const STEP: f64 = 1e-5;

/// The Lipschitz constants on the whole line, to six digits; `None` where there is none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Lipschitz {
    /// Of φ.
    pub value: Option<f64>,
    /// Of φ′.
    pub first: Option<f64>,
    /// Of φ″.
    pub second: Option<f64>,
}

impl Lipschitz {
    pub(crate) fn of(activation: &dyn Activation, surveys: &[Survey]) -> Self {
        let [value, first, second] = ORDERS.map(|order| {
            let index = order as usize;
            let survey = surveys.get(index)?;
            // Past a jump the derivative holds a delta, which its values do not show.
            let broken = surveys[..=index].iter().any(|s| !s.breaks.is_empty());
            let mut next_breaks = surveys.get(index + 1).into_iter().flat_map(|s| &s.breaks);
            if broken || next_breaks.any(|(_, kind)| matches!(kind, Break::Pole(_))) {
                return None;
            }
            steepest(Function { activation, order }, &survey.edges)
        });
        Self {
            value,
            first,
            second,
        }
    }
}

/// The largest slope, unless it keeps growing with the window or as the step shrinks.
fn steepest(function: Function, edges: &[f64]) -> Option<f64> {
    // What rounding can add to a quotient at the finer step.
    let noise = 1e-8 * function.scale().ok()?;
    // The survey's panels are narrow wherever the function has a sharp feature.
    let near = edges.windows(2).flat_map(|pair| grid(pair[0], pair[1], 16));
    let near: Vec<f64> = near.filter(|x| x.abs() <= NEAREST).collect();
    let mut best = peak(function, &near)?;
    let (mut window, mut growing) = (NEAREST, true);
    while window < FARTHEST {
        let side = |low, high| peak(function, &grid(low, high, SAMPLES).collect::<Vec<_>>());
        let sides = (side(-2.0 * window, -window), side(window, 2.0 * window));
        // A tame function can overflow on the way, as log(cosh(x)) does.
        let (Some(left), Some(right)) = sides else {
            break;
        };
        let outer = if left.slope > right.slope {
            left
        } else {
            right
        };
        growing = outer.slope > 1.01 * best.slope + noise;
        if outer.slope > best.slope + 0.1 * noise {
            best = outer;
        }
        window *= 2.0;
    }
    let finer = zoom(function, best.x, STEP, 0.01 * STEP * best.x.abs().max(1.0))?;
    if growing || finer.slope > 1.2 * best.slope + noise {
        None
    } else if best.slope <= noise {
        Some(0.0)
    } else {
        // The finer step gets closer to a kink, but is the noisier.
        format!("{:.5e}", best.slope.max(finer.slope - noise))
            .parse()
            .ok()
    }
}

#[derive(Clone, Copy)]
struct Peak {
    x: f64,
    slope: f64,
}

fn grid(low: f64, high: f64, count: usize) -> impl Iterator<Item = f64> {
    (0..=count).map(move |i| low + (high - low) * i as f64 / count as f64)
}

/// The steepest place among or between ascending points.
fn peak(function: Function, points: &[f64]) -> Option<Peak> {
    let (index, _) = steepest_of(function, points, STEP)?;
    let around = &points[index.saturating_sub(2)..points.len().min(index + 3)];
    let radius = around[around.len() - 1] - around[0];
    zoom(function, points[index], radius, STEP)
}

fn zoom(function: Function, mut x: f64, mut radius: f64, step: f64) -> Option<Peak> {
    loop {
        let points: Vec<f64> = grid(x - radius, x + radius, 32).collect();
        let (index, slope) = steepest_of(function, &points, step)?;
        (x, radius) = (points[index], radius / 8.0);
        if radius < 0.1 * step {
            return Some(Peak { x, slope });
        }
    }
}

/// The index and size of the largest central difference quotient.
fn steepest_of(function: Function, points: &[f64], step: f64) -> Option<(usize, f64)> {
    let ends: Vec<f64> = points.iter().flat_map(|x| [x - step, x + step]).collect();
    let values = function.at(&ends).ok()?;
    let slopes =
        (ends.chunks(2).zip(values.chunks(2))).map(|(x, y)| ((y[1] - y[0]) / (x[1] - x[0])).abs());
    slopes.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))
}

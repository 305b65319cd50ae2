//! The update rules. With g the gradient, η the learning rate and t the step, from 1:
//!
//! ```text
//! SGD    θ ← θ − η·g
//! Adam   m ← β₁m + (1 − β₁)g,   v ← β₂v + (1 − β₂)g²,
//!        θ ← θ − η·m̂/(√v̂ + ε),   m̂ = m/(1 − β₁ᵗ),   v̂ = v/(1 − β₂ᵗ)
//! ```
//!
//! In a wide network a step can be smaller than the last digit of θ, and rounding would drop it
//! every time. So steps are added by Kahan's compensated summation.

use sharplaw_linalg::Real;

const BETA_1: f64 = 0.9;
const BETA_2: f64 = 0.999;
const EPSILON: f64 = 1e-8;

/// An update rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Optimiser {
    /// Plain stochastic gradient descent, without momentum.
    Sgd,
    /// Adam, with bias correction.
    Adam,
}

impl Optimiser {
    /// The numbers that it keeps for each parameter.
    pub(crate) fn moments(self) -> usize {
        match self {
            Self::Sgd => 0,
            Self::Adam => 2,
        }
    }
}

/// One application of an update rule.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The rule.
    pub optimiser: Optimiser,
    /// η.
    pub learning_rate: f64,
    /// t, from 1.
    pub number: usize,
    /// λ of a term λ‖θ‖²/2 in the loss. Its gradient joins g before the rule sees it.
    pub weight_decay: f64,
}

/// Some parameters and what is kept for each. Adam's moments are empty under SGD.
pub struct Tile<'a, T> {
    pub values: &'a mut [T],
    pub gradient: &'a [T],
    /// The part of the steps so far that `values` could not hold.
    pub compensation: &'a mut [T],
    pub first_moment: &'a mut [T],
    pub second_moment: &'a mut [T],
}

/// A precision in which parameters are trained.
pub trait Trainable: Real {
    /// Updates a tile in one pass, and tells whether all of it is still finite.
    #[doc(hidden)]
    fn update(tile: Tile<'_, Self>, step: Step) -> bool;
}

macro_rules! trainable {
    ($t:ty) => {
        impl Trainable for $t {
            // Not inlined, so that the loops are compiled here, once and optimised.
            #[inline(never)]
            fn update(tile: Tile<'_, Self>, step: Step) -> bool {
                /// Adds `change`, and tells whether the sum is finite.
                #[inline(always)]
                fn add((value, compensation): (&mut $t, &mut $t), change: $t) -> bool {
                    let owed = change + *compensation;
                    let sum = *value + owed;
                    *compensation = owed - (sum - *value);
                    *value = sum;
                    sum.abs() <= <$t>::MAX
                }

                #[inline(always)]
                fn sgd(tile: Tile<'_, $t>, step: Step) -> bool {
                    let rate = step.learning_rate as $t;
                    let decay = step.weight_decay as $t;
                    let sums = tile.values.iter_mut().zip(tile.compensation);
                    let mut finite = true;
                    for (sum, &g) in sums.zip(tile.gradient) {
                        let g = g + decay * *sum.0;
                        finite &= add(sum, -rate * g);
                    }
                    finite
                }

                /// The moments of a weight that gets no gradient decay for ever, and would end as
                /// subnormal numbers, which many processors handle a hundred times more slowly.
                /// What is dropped is below the last digit of ε².
                #[inline(always)]
                fn flushed(moment: $t) -> $t {
                    const NEGLIGIBLE: $t = <$t>::MIN_POSITIVE / <$t>::EPSILON;
                    if moment.abs() < NEGLIGIBLE {
                        0.0
                    } else {
                        moment
                    }
                }

                #[inline(always)]
                fn adam(tile: Tile<'_, $t>, step: Step) -> bool {
                    let t = step.number as f64;
                    let rate = (step.learning_rate / (1.0 - BETA_1.powf(t))) as $t;
                    let correction = (1.0 - BETA_2.powf(t)).sqrt().recip() as $t;
                    let decay = step.weight_decay as $t;
                    let sums = tile.values.iter_mut().zip(tile.compensation);
                    let moments = tile.first_moment.iter_mut().zip(tile.second_moment);
                    let mut finite = true;
                    for ((sum, &g), (first, second)) in sums.zip(tile.gradient).zip(moments) {
                        let g = g + decay * *sum.0;
                        let m = flushed(BETA_1 as $t * *first + (1.0 - BETA_1) as $t * g);
                        let v = flushed(BETA_2 as $t * *second + (1.0 - BETA_2) as $t * g * g);
                        (*first, *second) = (m, v);
                        finite &= add(sum, -rate * m / (v.sqrt() * correction + EPSILON as $t));
                        // An infinite v would freeze its weight and leave no other trace.
                        finite &= v <= <$t>::MAX;
                    }
                    finite
                }

                // Nothing is fused or reordered, so wider registers change no digit.
                pulp::Arch::new().dispatch(
                    #[inline(always)]
                    move || match step.optimiser {
                        Optimiser::Sgd => sgd(tile, step),
                        Optimiser::Adam => adam(tile, step),
                    },
                )
            }
        }
    };
}

trainable!(f32);
trainable!(f64);

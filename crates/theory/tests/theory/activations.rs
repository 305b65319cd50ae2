//! Activations written out by hand.

use std::f64::consts::FRAC_2_SQRT_PI;

use sharplaw_activation::{Activation, EvalError, Order};
use sharplaw_theory::ActivationProperties;

/// φ, φ′ and φ″ at a point.
#[derive(Clone, Copy)]
pub struct Phi(pub fn(f64) -> [f64; 3]);

impl Activation for Phi {
    fn eval(&self, order: Order, x: &[f64], y: &mut [f64]) -> Result<(), EvalError> {
        for (&x, y) in x.iter().zip(y) {
            *y = self.0(x)[order as usize];
        }
        Ok(())
    }
}

impl Phi {
    #[track_caller]
    pub fn properties(self) -> ActivationProperties {
        ActivationProperties::of(&self).unwrap()
    }
}

pub const LINEAR: Phi = Phi(|x| [2.0 * x + 1.0, 2.0, 0.0]);
pub const SQUARE: Phi = Phi(|x| [x * x, 2.0 * x, 2.0]);
pub const RELU: Phi = Phi(|x| if x > 0.0 { [x, 1.0, 0.0] } else { [0.0; 3] });
pub const ABS: Phi = Phi(|x| [x.abs(), x.signum(), 0.0]);
pub const SIGN: Phi = Phi(|x| [x.signum(), 0.0, 0.0]);
pub const COS: Phi = Phi(|x| [x.cos(), -x.sin(), -x.cos()]);
pub const HARD_TANH: Phi = Phi(|x| [x.clamp(-1.0, 1.0), f64::from(x.abs() < 1.0), 0.0]);
pub const ELU: Phi = Phi(|x| {
    if x > 0.0 {
        [x, 1.0, 0.0]
    } else {
        [x.exp_m1(), x.exp(), x.exp()]
    }
});
pub const ERF: Phi = Phi(|x| {
    let slope = FRAC_2_SQRT_PI * (-x * x).exp();
    [libm::erf(x), slope, -2.0 * x * slope]
});
pub const TANH: Phi = Phi(|x| {
    let t = x.tanh();
    [t, 1.0 - t * t, -2.0 * t * (1.0 - t * t)]
});
pub const TANH_PUBLISHED: Phi = Phi(|x| {
    let t = x.tanh();
    [t, 1.0 - t * t, -2.0 * t * (1.0 - t)]
});

/// |x|^p.
pub fn power(x: f64, p: f64) -> [f64; 3] {
    let a = x.abs();
    let slope = p * a.powf(p - 1.0) * x.signum();
    [a.powf(p), slope, p * (p - 1.0) * a.powf(p - 2.0)]
}

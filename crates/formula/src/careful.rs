//! The scalar evaluator, which defines what each operation means and does not overflow on the way.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2};

use crate::node::{Binary, Node, Unary};
use crate::wide::Wide;

/// Past this, e^|x| is close to overflowing, and 1 is nothing beside it.
const LARGE: f64 = 700.0;

/// The value of the last node. `values` is working space.
pub(crate) fn value(nodes: &[Node], variables: &[f64], values: &mut Vec<Wide>) -> f64 {
    values.clear();
    for &node in nodes {
        values.push(match node {
            Node::Constant(bits) => f64::from_bits(bits).into(),
            Node::Variable(index) => variables[index].into(),
            Node::Unary(op, a) => unary(op, values[a]),
            Node::Binary(op, a, b) => binary(op, values[a], values[b]),
            Node::Select(condition, ..) if values[condition].is_nan() => values[condition],
            Node::Select(condition, _, b) if values[condition].is_zero() => values[b],
            Node::Select(_, a, _) => values[a],
        });
    }
    values[nodes.len() - 1].to_f64()
}

pub(crate) fn unary(op: Unary, a: Wide) -> Wide {
    use Unary::*;
    let x = a.to_f64();
    match op {
        Asinh | Atan | Atanh | Expm1 | Log1p | Sin | Sinh | Tan | Tanh if a.is_tiny() => a,
        Erf if a.is_tiny() => a * FRAC_2_SQRT_PI.into(),
        Expm1 if x > LARGE => Wide::exp(x),
        Log1p if !a.fits() => a.ln().into(),
        Asinh if !a.fits() => (a.abs().ln() + LN_2).copysign(x).into(),
        Acosh if !a.fits() && x > 1.0 => (a.ln() + LN_2).into(),
        Cosh if x.abs() > LARGE => Wide::exp(x.abs()) * 0.5.into(),
        Sinh if x.abs() > LARGE => Wide::exp(x.abs()) * 0.5_f64.copysign(x).into(),
        Sigmoid | Softplus if x < -LARGE => Wide::exp(x),
        Softplus if x > LARGE => a,
        Abs => a.abs(),
        Acosh if x < 1.0 => f64::NAN.into(),
        Acosh => libm::acosh(x).into(),
        Asinh => libm::asinh(x).into(),
        Atan => x.atan().into(),
        Atanh => libm::atanh(x).into(),
        Cos => x.cos().into(),
        Cosh => x.cosh().into(),
        Erf => libm::erf(x).into(),
        Exp => Wide::exp(x),
        Expm1 => x.exp_m1().into(),
        Log => a.ln().into(),
        Log1p => x.ln_1p().into(),
        Sech2 => Wide::from(2.0) / (unary(Cosh, a + a) + 1.0.into()),
        Sigmoid => (1.0 / (1.0 + (-x).exp())).into(),
        Sign => a.signum().into(),
        Sin => x.sin().into(),
        Sinh => x.sinh().into(),
        Softplus => (x.max(0.0) + (-x.abs()).exp().ln_1p()).into(),
        Sqrt => a.sqrt(),
        Tan => x.tan().into(),
        Tanh => x.tanh().into(),
    }
}

pub(crate) fn binary(op: Binary, a: Wide, b: Wide) -> Wide {
    use Binary::*;
    match op {
        Chain if a.is_zero() || b.is_zero() => 0.0.into(),
        _ if a.is_nan() || b.is_nan() => f64::NAN.into(),
        Add => a + b,
        Sub => a + -b,
        Mul | Chain => a * b,
        Div => a / b,
        Pow => a.pow(b.to_f64()),
        Max if a > b => a,
        Min if a < b => a,
        Max | Min => b,
        Less => f64::from(a < b).into(),
        LessEqual => f64::from(a <= b).into(),
        Equal => f64::from(a == b).into(),
    }
}

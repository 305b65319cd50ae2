//! Closed forms where g is A·x + B·|x|, as relu is, or A + B·sign x, as its derivative is.
//!
//! The two parts have opposite parity, so they are uncorrelated. At an acute angle θ, the
//! correlation of |u| and |v| is cos θ + (2/π)(sin θ − θ·cos θ), and that of the signs 1 − 2θ/π.

use std::f64::consts::FRAC_2_PI;

use super::correlation::{Correlation, Mapped};
use super::estimate::Estimate;
use crate::mesh::Mesh;
use crate::survey::Function;

/// How far a value of g may be from the closed form, as a share of its size.
const TOLERANCE: f64 = 2.0 * f64::EPSILON;
/// The ratio of one input at which g is checked to the next.
const SPACING: f64 = 1.1;
/// The least such input, which is below the narrowest panel of a survey.
const LEAST_INPUT: f64 = 1e-14;

/// A function with g(sx) = g(x) or g(sx) = s·g(x) for all s > 0.
#[derive(Clone, Copy)]
pub(super) struct Homogeneous {
    has_degree_one: bool,
    /// A's share of E g².
    smooth: f64,
    /// B's share.
    broken: f64,
}

impl Homogeneous {
    /// The form of g, if the survey found no feature but at 0, and g equals it to rounding at
    /// every scale that the mesh covers.
    pub fn of(g: Function, mesh: &Mesh) -> Option<Self> {
        if mesh.edges.iter().any(|&edge| edge != 0.0) {
            return None;
        }
        let shrink = |&x: &f64| (x > LEAST_INPUT).then_some(x / SPACING);
        let positive = std::iter::successors(Some(mesh.reach), shrink);
        let inputs: Vec<f64> = positive.flat_map(|x| [x, -x]).collect();
        let values = g.at(&inputs).ok()?;
        let ends = g.at(&[1.0, -1.0]).ok()?;
        let (right, left) = (ends[0], ends[1]);
        let size = right.hypot(left);

        let fits = |&has_degree_one: &bool| {
            inputs.iter().zip(&values).all(|(&x, value)| {
                let scale = if has_degree_one { x.abs() } else { 1.0 };
                let expected = scale * if x > 0.0 { right } else { left };
                (value - expected).abs() <= TOLERANCE * scale * size
            })
        };
        let has_degree_one = [false, true].into_iter().find(fits)?;
        let [even, odd] = [right + left, right - left].map(|part| 0.5 * (part / size).powi(2));
        let (smooth, broken) = if has_degree_one {
            (odd, even)
        } else {
            (even, odd)
        };
        (size > 0.0).then_some(Self {
            has_degree_one,
            smooth,
            broken,
        })
    }

    /// For deviations above zero, on which it does not depend.
    pub fn correlate(self, input: Correlation) -> Mapped {
        let (angle, angle_error) = input.angle();
        let (sine, cosine) = (angle.sine, angle.cosine.abs());
        let acute = Estimate::within(sine.atan2(cosine), 2.0 * f64::EPSILON).widened(angle_error);
        let [smooth, broken] =
            [self.smooth, self.broken].map(|share| Estimate::within(share, TOLERANCE));
        let of_signs = Correlation {
            gap: acute * FRAC_2_PI,
            ..input
        };
        let mix = |first: Correlation, second: Correlation| {
            let (first, second) = (first.gaps(), second.gaps());
            Correlation::of_gaps([0, 1].map(|side| smooth * first[side] + broken * second[side]))
        };

        if self.has_degree_one {
            let gap = input.gap.value - FRAC_2_PI * (sine - acute.value * cosine);
            let slope = 1.0 - of_signs.gap.value + of_signs.gap.error;
            let rounding = 2.0 * f64::EPSILON * sine;
            let of_magnitudes = Correlation {
                sign: 1.0,
                gap: Estimate::new(gap, slope * input.gap.error + rounding),
            };
            Mapped {
                by_cosine: smooth + broken * of_signs.cosine(),
                ..Mapped::flat(mix(input, of_magnitudes))
            }
        } else {
            let by_cosine = if input.is_parallel() {
                Estimate::ZERO
            } else {
                broken * FRAC_2_PI / Estimate::within(sine, f64::EPSILON).widened(angle_error)
            };
            Mapped {
                by_cosine,
                ..Mapped::flat(mix(Correlation::ONE, of_signs))
            }
        }
    }
}

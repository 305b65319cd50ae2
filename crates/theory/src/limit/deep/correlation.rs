//! The cosine between two points' features, held by its distance from ±1.

use super::estimate::Estimate;
use crate::limit::angle::{Angle, cosine_error};

/// Nearer to ±1 than this, a cosine of the inputs is found again from their coordinates.
const NEARLY_PARALLEL: f64 = 1e-3;

/// The cosine c = `sign`·(1 − `gap`). A small gap keeps digits that c would round away.
#[derive(Clone, Copy)]
pub(super) struct Correlation {
    pub sign: f64,
    pub gap: Estimate,
}

/// How a point's pre-activations divide between the weights and the bias.
#[derive(Clone, Copy)]
pub(super) struct Mix {
    /// The weights' standard deviation, as a share of the whole.
    pub weights: Estimate,
    /// The bias's. The squares of the two add up to 1.
    pub bias: Estimate,
}

/// The correlation ĉ of g(u) and g(v), as a function of the cosine c and of v's deviation b.
#[derive(Clone, Copy)]
pub(super) struct Mapped {
    pub correlation: Correlation,
    /// ∂ĉ/∂c.
    pub by_cosine: Estimate,
    /// ∂ĉ/∂ ln b.
    pub by_norm: Estimate,
}

impl Mapped {
    /// With no derivatives.
    pub fn flat(correlation: Correlation) -> Self {
        Self {
            correlation,
            by_cosine: Estimate::ZERO,
            by_norm: Estimate::ZERO,
        }
    }
}

impl Correlation {
    pub const ONE: Self = Self {
        sign: 1.0,
        gap: Estimate::ZERO,
    };
    /// It also stands for the cosine with a zero vector.
    pub const ZERO: Self = Self {
        sign: 1.0,
        gap: Estimate::ONE,
    };

    pub fn of_cosine(cosine: Estimate) -> Self {
        let gap = (1.0 - cosine.value.abs()).max(0.0);
        Self {
            sign: cosine.value.signum(),
            gap: Estimate::new(gap, cosine.error + 0.5 * f64::EPSILON),
        }
    }

    /// From 1 − c and 1 + c.
    pub fn of_gaps([below, above]: [Estimate; 2]) -> Self {
        let (sign, gap) = if below.value <= above.value {
            (1.0, below)
        } else {
            (-1.0, above)
        };
        let gap = Estimate::new(gap.value.clamp(0.0, 1.0), gap.error);
        Self { sign, gap }
    }

    /// Between two inputs, given x·z/d and their norms over √d.
    pub fn of_inputs(x: &[f64], z: &[f64], inner: f64, [a, b]: [f64; 2]) -> Self {
        if a == b && x == z {
            return Self::ONE;
        } else if a == 0.0 || b == 0.0 {
            return Self::ZERO;
        }
        let error = cosine_error(x.len());
        let cosine = inner / (a * b);
        if (1e-280..1e280).contains(&(a * b)) && 1.0 - cosine.abs() > NEARLY_PARALLEL {
            return Self::of_cosine(Estimate::new(cosine, error));
        }
        let Angle { cosine, sine } = Angle::between(x, z);
        let gap = sine * sine / (1.0 + cosine.abs());
        Self {
            sign: cosine.signum(),
            gap: Estimate::new(gap.min(1.0), 2.0 * (f64::EPSILON * sine + error * gap)),
        }
    }

    pub fn cosine(self) -> Estimate {
        let cosine = self.sign * (1.0 - self.gap.value);
        Estimate::new(cosine, self.gap.error + 0.5 * f64::EPSILON)
    }

    /// 1 − c and 1 + c.
    pub fn gaps(self) -> [Estimate; 2] {
        let far = Estimate::exact(2.0) - self.gap;
        if self.sign > 0.0 {
            [self.gap, far]
        } else {
            [far, self.gap]
        }
    }

    /// Whether c is ±1 with no error.
    pub fn is_parallel(self) -> bool {
        self.gap == Estimate::ZERO
    }

    /// The angle, and its error. Its sine is zero only if [`is_parallel`](Self::is_parallel).
    pub fn angle(self) -> (Angle, f64) {
        let Estimate { value: gap, error } = self.gap;
        let sine = (gap * (2.0 - gap)).max(0.5 * error).sqrt();
        let angle_error = if error == 0.0 {
            0.0
        } else if gap > 100.0 * error {
            1.01 * error / sine
        } else {
            2.0 * error / sine
        };
        let cosine = self.cosine().value;
        (Angle { cosine, sine }, angle_error)
    }

    /// After a bias is added to both points: each gap is a sum of terms that are not negative.
    pub fn biased(self, x: Mix, z: Mix) -> Self {
        let scale = x.weights * z.weights;
        let [below, above] = self.gaps().map(|gap| scale * gap);
        let is_same_mix = x.weights.value == z.weights.value && x.bias.value == z.bias.value;
        if is_same_mix && below == Estimate::ZERO {
            return Self::ONE;
        }
        let half_square = |term: Estimate| term * term * 0.5;
        let shared = half_square(x.weights - z.weights);
        Self::of_gaps([
            below + (shared + half_square(x.bias - z.bias)),
            above + (shared + half_square(x.bias + z.bias)),
        ])
    }
}

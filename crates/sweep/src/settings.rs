//! What every cell of a sweep has in common.

use sharplaw_features::Family;
use sharplaw_linalg::norm;
use sharplaw_metrics::{METRICS, Metric, Needs, Scope};
use sharplaw_solvers::DescentLimits;

use crate::save::Save;

/// The arithmetic that a solve may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// Single precision where it is faster and shown to be accurate, else double.
    #[default]
    Auto,
    /// Double precision throughout.
    F64,
}

/// How the kernel system is solved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// To rounding error.
    #[default]
    Direct,
    /// By gradient descent from zero.
    Gd,
}

/// The length that multiplies ‖∇f‖ in S.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scale {
    /// ‖z‖, as the paper's text has it.
    #[default]
    Norm,
    /// √d, as its figures have it.
    SqrtD,
}

impl Scale {
    /// The factor of a point in S and in budgets.
    pub fn length(self, point: &[f64]) -> f64 {
        match self {
            Self::Norm => norm(point),
            Self::SqrtD => (point.len() as f64).sqrt(),
        }
    }

    /// The name used in configs and results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Norm => "norm",
            Self::SqrtD => "sqrt_d",
        }
    }
}

/// How cells are solved and what is measured.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The seed of every draw.
    pub seed: u64,
    /// Draw every cell afresh, instead of nesting the cells of a trial.
    pub independent: bool,
    /// The arithmetic.
    pub precision: Precision,
    /// The solver.
    pub method: Method,
    /// The limits of gradient descent.
    pub descent: DescentLimits,
    /// The length in S.
    pub scale: Scale,
    /// What is measured, in the order of [`METRICS`].
    pub metrics: Vec<&'static dyn Metric>,
    /// The arrays of each cell to hand to the observer.
    pub save: Save,
    /// Hand each fitted model to the observer.
    pub keep_models: bool,
    /// Fit nothing: a row holds the predictions alone.
    pub predict_only: bool,
    /// Use trials and test points that no run does, so that a run can judge what was chosen on them.
    pub validating: bool,
}

impl Settings {
    /// The metrics that are always measured, and those that these words ask for.
    pub fn metrics_with(extras: &[&str]) -> Vec<&'static dyn Metric> {
        let wanted =
            |metric: &&dyn Metric| metric.extra().is_none_or(|word| extras.contains(&word));
        METRICS.iter().copied().filter(wanted).collect()
    }

    /// The words that ask for its metrics.
    pub fn extras(&self) -> Vec<&'static str> {
        self.metrics
            .iter()
            .filter_map(|metric| metric.extra())
            .collect()
    }

    /// What its columns depend on, with these families.
    pub fn scope<'a>(&'a self, families: &'a [&'static dyn Family]) -> Scope<'a> {
        Scope {
            families,
            metrics: &self.metrics,
            gradient_descent: self.method == Method::Gd,
        }
    }

    pub(crate) fn needs(&self) -> Needs {
        let mut needs = Needs::of(&self.metrics);
        needs.predictor |= self.keep_models || self.save.is_on();
        needs
    }

    /// Whether single precision may be tried. What is saved or searched should have every digit.
    pub(crate) fn allows_single(&self) -> bool {
        self.precision == Precision::Auto && !self.needs().predictor
    }
}

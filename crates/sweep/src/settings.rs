//! What every cell of a sweep has in common.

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

/// When gradient descent stops, for [`Method::Gd`] and for the network.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Descent {
    /// The cell fails after this many steps.
    pub max_steps: usize,
    /// The relative residual that counts as converged.
    pub tolerance: f64,
}

impl Default for Descent {
    fn default() -> Self {
        Self {
            max_steps: 100_000,
            tolerance: 1e-8,
        }
    }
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
    /// The name used in configs and results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Norm => "norm",
            Self::SqrtD => "sqrt_d",
        }
    }
}

/// How cells are solved and what is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Settings {
    /// The seed of every draw.
    pub seed: u64,
    /// Draw every cell afresh, instead of nesting the cells of a trial.
    pub independent: bool,
    /// How many test points each cell is measured on.
    pub test_points: usize,
    /// The arithmetic.
    pub precision: Precision,
    /// The solver.
    pub method: Method,
    /// The limits of gradient descent.
    pub descent: Descent,
    /// The length in S.
    pub scale: Scale,
    /// Measure the kernel's extreme eigenvalues.
    pub spectrum: bool,
    /// Measure the interaction matrix.
    pub interaction: bool,
    /// Attack each model, with its cell's `delta`.
    pub attack: bool,
    /// Hand each cell's arrays to the observer.
    pub save: bool,
}

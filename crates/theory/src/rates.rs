//! The theorems' right-hand sides, as result columns.
//!
//! A `*_rate` has an unknown constant and a `*_bound` a known one. The theorems are limits whose
//! conditions on the sizes no experiment meets, so a column is given by the model, φ's parity and
//! E φ′ alone, and the ratios in those conditions are given beside it.

use sharplaw_core::{Column, Origin};

use crate::{ActivationProperties, ClosedForms, Parity, Setting};

/// The measurements that some bounds are made of.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Measured {
    /// The spectrum was asked for.
    pub spectrum: bool,
    /// The interaction matrix was asked for.
    pub interaction: bool,
    /// The mean over test points of length·‖A(z)‖_F, the length being the one in S.
    pub scaled_a_fro: Option<f64>,
    /// The mean of ‖I(z)‖_F.
    pub interaction_fro: Option<f64>,
    /// λ_min(K̃).
    pub centered_lambda_min: Option<f64>,
    /// λ_max(K̃).
    pub centered_lambda_max: Option<f64>,
}

/// What a column's formula may read.
struct Terms<'a> {
    d: f64,
    n: f64,
    k: f64,
    p: f64,
    /// The factor of k in the kernel and the interaction matrix, which are divided by p when k is
    /// infinite.
    width: f64,
    /// What the ridge adds to each eigenvalue.
    shift: f64,
    mu1: f64,
    even: bool,
    noise: Option<f64>,
    measured: &'a Measured,
}

/// A column, where it is given, and its formula.
struct Rate {
    column: Column,
    /// `None` for both.
    forms: Option<ClosedForms>,
    spectrum: bool,
    interaction: bool,
    value: fn(&Terms) -> Option<f64>,
}

impl Rate {
    const fn new(
        column: Column,
        forms: Option<ClosedForms>,
        value: fn(&Terms) -> Option<f64>,
    ) -> Self {
        Self {
            column,
            forms,
            spectrum: false,
            interaction: false,
            value,
        }
    }

    const fn spectrum(mut self) -> Self {
        self.spectrum = true;
        self
    }

    const fn interaction(mut self) -> Self {
        self.interaction = true;
        self
    }

    fn is_measured(&self, spectrum: bool, interaction: bool) -> bool {
        (spectrum || !self.spectrum) && (interaction || !self.interaction)
    }
}

const fn rate(name: &'static str, title: &'static str) -> Column {
    Column::new(name, title, Origin::Rate).of_version_0_1()
}

const fn bound(name: &'static str, title: &'static str) -> Column {
    Column::new(name, title, Origin::Bound).of_version_0_1()
}

const fn ratio(name: &'static str, title: &'static str) -> Column {
    Column::measured(name, title).of_version_0_1()
}

const BOTH: Option<ClosedForms> = None;
const RF: Option<ClosedForms> = Some(ClosedForms::Rf);
const NTK: Option<ClosedForms> = Some(ClosedForms::Ntk);

static RATES: &[Rate] = &[
    Rate::new(
        rate("universal_rate", "universal law, √(nd/p)"),
        BOTH,
        |t| Some(universal_rate(t.n, t.d, t.p).1),
    ),
    // Theorem 4.5.
    Rate::new(rate("rf_lower_rate", "n^(1/6)").theorem("4.5"), RF, |t| {
        (t.mu1 != 0.0).then(|| t.n.powf(1.0 / 6.0))
    }),
    // Theorem 5.4.
    Rate::new(
        rate("ntk_upper_rate", "log k·(1 + √(n/k))·√(n/k)").theorem("5.4"),
        NTK,
        |t| {
            let root = (t.n / t.k).sqrt();
            t.even.then(|| t.k.ln() * (1.0 + root) * root)
        },
    ),
    // Theorem 4.6.
    Rate::new(
        bound("noise_bound", "lower bound of Theorem 4.6"),
        RF,
        |t| Some(0.5 * t.noise? * t.measured.scaled_a_fro?),
    )
    .interaction(),
    // Theorem 4.7.
    Rate::new(
        bound("a_lower_bound", "lower bound of Theorem 4.7"),
        RF,
        |t| Some(t.measured.interaction_fro? / (t.measured.centered_lambda_max? + t.shift)),
    )
    .spectrum()
    .interaction(),
    Rate::new(
        bound("a_upper_bound", "upper bound of Theorem 4.7"),
        RF,
        |t| {
            let least = t.measured.centered_lambda_min? + t.shift;
            let invertible = least > t.n * f64::EPSILON * t.measured.centered_lambda_max?;
            invertible.then_some(t.measured.interaction_fro? / least)
        },
    )
    .spectrum()
    .interaction(),
    // Eq. 22, which is Lemma C.13, and the slack in Theorem 4.7.
    Rate::new(
        rate("centering_rate", "effect of centring, √(n+d)/d"),
        RF,
        |t| Some((t.n + t.d).sqrt() / t.d),
    )
    .interaction(),
    // Theorem 4.8.
    Rate::new(
        ratio("interaction_ratio", "interaction norm / (k√(n/d))"),
        RF,
        |t| Some(t.measured.interaction_fro? / (t.width * (t.n / t.d).sqrt())),
    )
    .interaction(),
    Rate::new(
        bound("interaction_limit", "limit of Theorem 4.8, (E φ′)²"),
        RF,
        |t| Some(t.mu1 * t.mu1),
    )
    .interaction(),
    // Lemma D.3.
    Rate::new(rate("interaction_op_rate", "Lemma D.3"), NTK, |t| {
        (t.even).then(|| t.k.ln() * (t.k.sqrt() + t.n.sqrt()) * t.d.sqrt())
    })
    .interaction(),
    // Lemmas C.5 and C.7, then D.1.
    Rate::new(rate("lambda_min_rate", "k for rf, kd for ntk"), RF, |t| {
        Some(t.width)
    })
    .spectrum(),
    Rate::new(rate("lambda_min_rate", "k for rf, kd for ntk"), NTK, |t| {
        Some(t.width * t.d)
    })
    .spectrum(),
    // Lemma C.8.
    Rate::new(
        rate("centered_lambda_max_rate", "Lemma C.8, k(n+d)/d"),
        RF,
        |t| Some(t.width * (t.n + t.d) / t.d),
    )
    .spectrum(),
    // Assumptions 4.3, 4.4, 5.2 and 5.3.
    Rate::new(ratio("n_over_k", "n/k").unfitted(), BOTH, |t| {
        Some(t.n / t.k)
    }),
    Rate::new(ratio("d_over_k", "d/k").unfitted(), BOTH, |t| {
        Some(t.d / t.k)
    }),
    Rate::new(ratio("n_over_d1_5", "n/d^1.5").unfitted(), BOTH, |t| {
        Some(t.n / t.d.powf(1.5))
    }),
    Rate::new(ratio("n_over_kd", "n/(kd)").unfitted(), BOTH, |t| {
        Some(t.n / (t.k * t.d))
    }),
];

/// The column of the universal law, which is about any model, and its value for `p` parameters.
pub fn universal_rate(n: f64, d: f64, p: f64) -> (&'static Column, f64) {
    (&RATES[0].column, (n * d / p).sqrt())
}

/// The columns that [`rates()`] can fill, in order, given what is measured and which models run.
pub fn rate_columns(
    spectrum: bool,
    interaction: bool,
    models: &[ClosedForms],
) -> Vec<&'static Column> {
    let runs = |rate: &&Rate| {
        models
            .iter()
            .any(|&model| rate.forms.is_none_or(|forms| forms == model))
    };
    let given = RATES
        .iter()
        .filter(runs)
        .filter(|rate| rate.is_measured(spectrum, interaction));
    let mut columns: Vec<&Column> = given.map(|rate| &rate.column).collect();
    columns.dedup();
    columns
}

/// The finite value of each column that covers the cell.
pub fn rates(
    properties: &ActivationProperties,
    setting: &Setting,
    measured: &Measured,
) -> Vec<(&'static Column, f64)> {
    let (k, per_neuron) = (setting.k, setting.parameters_per_neuron());
    let width = if k.is_finite() { k } else { per_neuron.recip() };
    let terms = Terms {
        d: setting.d as f64,
        n: setting.n as f64,
        k,
        p: k * per_neuron,
        width,
        shift: setting.ridge * width * per_neuron,
        mu1: properties.moments.mu1,
        even: properties.parity == Parity::Even,
        noise: setting.noise,
        measured,
    };
    (RATES.iter())
        .filter(|rate| rate.forms.is_none_or(|forms| forms == setting.forms))
        .filter(|rate| rate.is_measured(measured.spectrum, measured.interaction))
        .filter_map(|rate| Some((&rate.column, (rate.value)(&terms)?)))
        .filter(|(_, value)| value.is_finite())
        .collect()
}

//! The theorems' right-hand sides, as result columns.
//!
//! A `*_rate` has an unknown constant and a `*_bound` a known one. The theorems are limits whose
//! conditions on the sizes no experiment meets, so a column is given by the model, φ's parity and
//! E φ′ alone, and the ratios in those conditions are given beside it.

use crate::{Family, Parity, Setting, Traits};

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

struct Column {
    name: &'static str,
    /// `None` for both.
    family: Option<Family>,
    spectrum: bool,
    interaction: bool,
    value: fn(&Terms) -> Option<f64>,
}

impl Column {
    const fn new(
        name: &'static str,
        family: Option<Family>,
        value: fn(&Terms) -> Option<f64>,
    ) -> Self {
        Self {
            name,
            family,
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

const BOTH: Option<Family> = None;
const RF: Option<Family> = Some(Family::Rf);
const NTK: Option<Family> = Some(Family::Ntk);

const COLUMNS: &[Column] = &[
    Column::new("universal_rate", BOTH, |t| Some((t.n * t.d / t.p).sqrt())),
    // Theorem 4.5.
    Column::new("rf_lower_rate", RF, |t| {
        (t.mu1 != 0.0).then(|| t.n.powf(1.0 / 6.0))
    }),
    // Theorem 5.4.
    Column::new("ntk_upper_rate", NTK, |t| {
        let root = (t.n / t.k).sqrt();
        t.even.then(|| t.k.ln() * (1.0 + root) * root)
    }),
    // Theorem 4.6.
    Column::new("noise_bound", RF, |t| {
        Some(0.5 * t.noise? * t.measured.scaled_a_fro?)
    })
    .interaction(),
    // Theorem 4.7.
    Column::new("a_lower_bound", RF, |t| {
        Some(t.measured.interaction_fro? / (t.measured.centered_lambda_max? + t.shift))
    })
    .spectrum()
    .interaction(),
    Column::new("a_upper_bound", RF, |t| {
        let least = t.measured.centered_lambda_min? + t.shift;
        let invertible = least > t.n * f64::EPSILON * t.measured.centered_lambda_max?;
        invertible.then_some(t.measured.interaction_fro? / least)
    })
    .spectrum()
    .interaction(),
    // Eq. 22, which is Lemma C.13, and the slack in Theorem 4.7.
    Column::new("centering_rate", RF, |t| Some((t.n + t.d).sqrt() / t.d)).interaction(),
    // Theorem 4.8.
    Column::new("interaction_ratio", RF, |t| {
        Some(t.measured.interaction_fro? / (t.width * (t.n / t.d).sqrt()))
    })
    .interaction(),
    Column::new("interaction_limit", RF, |t| Some(t.mu1 * t.mu1)).interaction(),
    // Lemma D.3.
    Column::new("interaction_op_rate", NTK, |t| {
        (t.even).then(|| t.k.ln() * (t.k.sqrt() + t.n.sqrt()) * t.d.sqrt())
    })
    .interaction(),
    // Lemmas C.5 and C.7, then D.1.
    Column::new("lambda_min_rate", RF, |t| Some(t.width)).spectrum(),
    Column::new("lambda_min_rate", NTK, |t| Some(t.width * t.d)).spectrum(),
    // Lemma C.8.
    Column::new("centered_lambda_max_rate", RF, |t| {
        Some(t.width * (t.n + t.d) / t.d)
    })
    .spectrum(),
    // Assumptions 4.3, 4.4, 5.2 and 5.3.
    Column::new("n_over_k", BOTH, |t| Some(t.n / t.k)),
    Column::new("d_over_k", BOTH, |t| Some(t.d / t.k)),
    Column::new("n_over_d1_5", BOTH, |t| Some(t.n / t.d.powf(1.5))),
    Column::new("n_over_kd", BOTH, |t| Some(t.n / (t.k * t.d))),
];

/// The columns that [`rates()`] can fill, in order, given what is measured and which models run.
pub fn rate_columns(spectrum: bool, interaction: bool, rf: bool, ntk: bool) -> Vec<&'static str> {
    let runs = |column: &&Column| match column.family {
        Some(Family::Rf) => rf,
        Some(Family::Ntk) => ntk,
        None => rf || ntk,
    };
    let mut names: Vec<_> = (COLUMNS.iter().filter(runs))
        .filter(|column| column.is_measured(spectrum, interaction))
        .map(|column| column.name)
        .collect();
    names.dedup();
    names
}

/// The finite value of each column that covers the cell.
pub fn rates(traits: &Traits, setting: &Setting, measured: &Measured) -> Vec<(&'static str, f64)> {
    let (k, per_neuron) = (setting.k, setting.parameters_per_neuron());
    let width = if k.is_finite() { k } else { per_neuron.recip() };
    let terms = Terms {
        d: setting.d as f64,
        n: setting.n as f64,
        k,
        p: k * per_neuron,
        width,
        shift: setting.ridge * width * per_neuron,
        mu1: traits.moments.mu1,
        even: traits.parity == Parity::Even,
        noise: setting.noise,
        measured,
    };
    (COLUMNS.iter())
        .filter(|column| column.family.is_none_or(|family| family == setting.family))
        .filter(|column| column.is_measured(measured.spectrum, measured.interaction))
        .filter_map(|column| Some((column.name, (column.value)(&terms)?)))
        .filter(|(_, value)| value.is_finite())
        .collect()
}

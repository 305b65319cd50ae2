//! Predicts random features of one layer on any data, by a deterministic equivalent. It is a heuristic.
//!
//! Given X, the neurons are independent draws, and f(z) and ∇f(z) are ridge regressions of φ(w·z) and
//! φ′(w·z)·w on φ(Xw) from k of them. With K the limit of HHᵀ/k, k_z the limit between z and X, and
//! E = ∇k_z, the mean over the neurons is
//!
//! ```text
//! κ − ridge = (κ/k)·tr K(K + κ)⁻¹      R = (K + κ)⁻¹      M = 2R − RKR      α = RY
//! V = αᵀKα / (k − tr K²R²)
//! E S(z)²       = ‖z‖²·(‖Eα‖² + V·(G − tr EMEᵀ))          G = E φ′(w·z)²‖w‖²
//! E (f(z) − y)² = (k_zᵀα − y)² + V·(K(z, z) − k_zᵀMk_z)
//! ```
//!
//! Everything but α is diagonal in K's eigenbasis, so one decomposition serves every width, ridge and
//! set of labels.

mod filter;
mod kernel;
mod limit;
mod spectrum;

use faer::{Mat, MatRef};
use rayon::prelude::*;
use sharplaw_core::{Cost, Error, Meter, Sizes};
use sharplaw_linalg::{dot, for_each_column, product};

use filter::Filter;
use limit::LimitTerms;
pub use limit::{EquivalentInputs, PROBES};
use spectrum::Spectrum;

/// Models are predicted so many at a time, by matrix products.
const BATCH: usize = 128;

/// A prediction is withheld if rounding may have moved its square by this share.
const TOLERANCE: f64 = 0.01;

/// A square below this share of the labels' mean square is as good as zero.
const NEGLIGIBLE: f64 = 1e-8;

/// One set of labels.
#[derive(Clone, Copy)]
pub struct Targets<'a> {
    /// At the n training points.
    pub train: &'a [f64],
    /// At the test points.
    pub test: &'a [f64],
}

/// One model to predict.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// Neurons, possibly infinitely many.
    pub k: f64,
    /// The ridge, per parameter.
    pub ridge: f64,
    /// An index into the sets of labels.
    pub targets: usize,
}

/// The mean over the neurons of one model's measurements.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    /// The root mean square of S. None where φ jumps, or φ′ is wrong or has no mean square.
    pub sensitivity: Option<f64>,
    /// The mean squared error at the test points.
    pub test_mse: f64,
    /// How far a few neurons dominate: the squared coefficient of variation of their leverage,
    /// with a term for k near n, times the share of the prediction that is variance. That variance
    /// takes a neuron's leverage and its residual as independent, and both are large in the same few.
    pub dominance: f64,
}

/// Why a model has no prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Withheld {
    /// With no ridge, the mean diverges where k is K's rank.
    Diverges,
    /// It turns on eigenvalues of K that rounding hides.
    Unresolved,
}

/// Predicts models of one φ on the leading samples of one training set.
pub struct Equivalent<'a> {
    terms: LimitTerms<'a>,
}

impl<'a> Equivalent<'a> {
    /// Computes the limit kernel on all the training points.
    pub fn new(inputs: EquivalentInputs<'a>, meter: &dyn Meter) -> Result<Self, Error> {
        let terms = LimitTerms::new(inputs, meter)?;
        Ok(Self { terms })
    }

    /// The cost of [`Equivalent::new`]. Its memory is held while predictions are made.
    pub fn cost(sizes: Sizes) -> Cost {
        LimitTerms::cost(sizes)
    }

    /// The cost of [`Equivalent::predict`] for so many requests.
    pub fn prediction_cost(sizes: Sizes, requests: usize) -> Cost {
        let Sizes { d, n, points, .. } = sizes;
        let threads = rayon::current_num_threads() as f64;
        let batch = BATCH.min(requests) as f64 * (6.0 * n + points + PROBES as f64);
        let direct = threads * LimitTerms::direct_entries(d, n);
        let work = requests as f64 * work_of_a_request(n, points);
        Spectrum::cost(sizes).beside(Cost::of_entries(batch + direct, work))
    }

    /// The prediction of each request on the first `n` samples.
    pub fn predict(
        &self,
        n: usize,
        targets: &[Targets<'_>],
        requests: &[Request],
        meter: &dyn Meter,
    ) -> Result<Vec<Result<Prediction, Withheld>>, Error> {
        let spectrum = Spectrum::of(&self.terms, n, meter)?;
        let rotated: Vec<Vec<f64>> = targets.iter().map(|y| spectrum.rotate(y.train)).collect();
        let work = work_of_a_request(n as f64, self.terms.values.ncols() as f64);
        let mut predictions = Vec::with_capacity(requests.len());
        for batch in requests.chunks(BATCH) {
            meter.spend(batch.len() as f64 * work)?;
            let model = |request: &Request| {
                Ok(Model {
                    filter: Filter::new(&spectrum, request.k, request.ridge)?,
                    targets: targets[request.targets],
                    rotated: &rotated[request.targets],
                })
            };
            let models: Vec<Result<Model, Withheld>> = batch.par_iter().map(model).collect();
            predictions.extend(self.predict_batch(&spectrum, &models));
        }
        Ok(predictions)
    }

    fn predict_batch(
        &self,
        spectrum: &Spectrum,
        models: &[Result<Model, Withheld>],
    ) -> Vec<Result<Prediction, Withheld>> {
        let by_model = |entry: &(dyn Fn(&Model, usize) -> f64 + Sync)| {
            let mut matrix = Mat::zeros(spectrum.rank(), models.len());
            for_each_column(matrix.as_mut(), |c, column| {
                if let Ok(model) = &models[c] {
                    (0..column.len()).for_each(|i| column[i] = entry(model, i));
                }
            });
            matrix
        };
        let rotated_alphas = by_model(&|model, i| model.filter.resolvent[i] * model.rotated[i]);
        let alphas = product(spectrum.vectors(), rotated_alphas.as_ref());
        let resolvents = by_model(&|model, i| model.filter.resolvent[i]);
        let leverages = spectrum.leverages(resolvents.as_ref());
        let outputs = product(self.values(alphas.nrows()).transpose(), alphas.as_ref());
        let mean_gradients = self.terms.squared_gradients(alphas.as_ref());

        let predict = |(c, model): (usize, &Result<Model, Withheld>)| {
            let model = model.as_ref().map_err(|&reason| reason)?;
            let mean = MeanModel {
                outputs: outputs.col_as_slice(c),
                squared_gradient: mean_gradients[c],
            };
            model.predict(&self.terms, spectrum, mean, leverages.col_as_slice(c))
        };
        models.iter().enumerate().map(predict).collect()
    }

    fn values(&self, n: usize) -> MatRef<'_, f64> {
        self.terms.values.subrows(0, n)
    }
}

fn work_of_a_request(n: f64, points: f64) -> f64 {
    const NEWTON_WORK: f64 = 1000.0;
    n * (4.0 * n + 2.0 * (points + PROBES as f64) + NEWTON_WORK)
}

struct Model<'a> {
    filter: Filter,
    targets: Targets<'a>,
    /// UᵀY.
    rotated: &'a [f64],
}

/// The model that is the mean over the neurons, at the test points.
struct MeanModel<'a> {
    outputs: &'a [f64],
    /// The mean of ‖z‖²‖Eα‖².
    squared_gradient: f64,
}

impl Model<'_> {
    fn predict(
        &self,
        terms: &LimitTerms<'_>,
        spectrum: &Spectrum,
        mean: MeanModel<'_>,
        leverages: &[f64],
    ) -> Result<Prediction, Withheld> {
        let Targets { train, test } = self.targets;
        let negligible = NEGLIGIBLE * dot(train, train) / train.len() as f64;
        let amplification = self.filter.amplification(spectrum, self.rotated);
        let add_variance = |squared_bias: f64, projection: &spectrum::Projection| {
            let residual = self.filter.residual(spectrum, projection);
            let total = squared_bias + amplification * residual.value;
            let is_resolved = amplification * residual.error <= TOLERANCE * total.max(negligible);
            (is_resolved && total.is_finite())
                .then_some(total)
                .ok_or(Withheld::Unresolved)
        };

        let errors = mean.outputs.iter().zip(test).map(|(f, y)| (f - y).powi(2));
        let squared_bias = errors.sum::<f64>() / test.len() as f64;
        let test_mse = add_variance(squared_bias, &spectrum.of_values)?;
        let square = terms
            .has_gradient()
            .then(|| add_variance(mean.squared_gradient, &spectrum.of_gradients))
            .transpose()?;

        let variance_share = |total: f64, squared_bias: f64| match total > negligible {
            true => 1.0 - squared_bias / total,
            false => 0.0,
        };
        let of_s = square.map(|square| variance_share(square, mean.squared_gradient));
        let share = variance_share(test_mse, squared_bias).max(of_s.unwrap_or(0.0));
        Ok(Prediction {
            sensitivity: square.map(f64::sqrt),
            test_mse,
            dominance: share * (self.filter.leverage_spread(leverages) + self.filter.scarcity),
        })
    }
}

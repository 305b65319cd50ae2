//! Many models in one pass: θ = Hᵀα, f(z) = φ(Wᵀz)·θ and ∇f(z) = W(φ′(Wᵀz)∘θ).

use std::cmp::Reverse;

use faer::{Mat, MatRef};
use sharplaw_activation::Order;
use sharplaw_core::{Cost, Error, Evaluation, Meter, Sizes};
use sharplaw_linalg::{
    Storage, column, dot, for_each_column, gram_times_with_inner, multiply_add, norm,
    transpose_times,
};

use super::audit::{self, Audit, Measured};
use crate::fault::{ACTIVATION_WORK, Faults};
use crate::feature_map::ResponseSizes;
use crate::float::{Float, Narrowed};
use crate::hidden::{Block, Hidden};
use crate::response::{
    Evaluations, Fit, POINTS_AT_ONCE, PointScale, Response, Responses, evaluations_of,
    respond_in_pieces,
};

/// Neurons in one product for the gradients. A model that ends inside one is padded with zeros.
const STRIP: usize = 512;

/// The error of a term of the gradient after its sum over a strip, in ε.
const PRODUCT_ERROR: f64 = 3.0;

pub(super) fn cost(ResponseSizes { sizes, fits, block }: ResponseSizes) -> Cost {
    let Sizes {
        d, n, k, points, ..
    } = sizes;
    let piece = points.min(POINTS_AT_ONCE as f64);
    let strip = k.min(STRIP as f64);
    let results = fits * (points * (d + 10.0) + 2.0 * n);
    let sums = fits * piece * (2.0 * d + strip + 10.0);
    let partial_sums = 4.0 * rayon::current_num_threads().max(2) as f64;
    let thetas = fits * (2.0 * block + n * (2.0 + partial_sums.min((block / 512.0).ceil())));
    let at_points = 3.0 * block * piece + d * strip / 2.0;
    let audited = 4.0 * audit::CAPACITY as f64 * (n + d) * f64::from(k >= 2.0 * n);
    let work = k * (4.0 * n + points * (2.0 * d + (2.0 * d + 2.0 * ACTIVATION_WORK) / fits));
    Cost::of_entries(results + sums + thetas + at_points + audited, work)
}

/// Every model's response at the points `z`.
///
/// Whatever T is, Wᵀz and the activation there are f64, so no rounding moves a kink.
pub fn respond<T: Float>(
    hidden: &Hidden<T>,
    fits: &[Fit<'_>],
    z: MatRef<'_, f64>,
    meter: &dyn Meter,
) -> Result<Responses, Error> {
    in_one_pass(hidden, fits, z, meter, true)
}

/// The same for f and ∇f alone, which spares the products that size their errors.
pub fn evaluate<T: Float>(
    hidden: &Hidden<T>,
    fits: &[Fit<'_>],
    z: MatRef<'_, f64>,
    meter: &dyn Meter,
) -> Result<Evaluations, Error> {
    in_one_pass(hidden, fits, z, meter, false).map(evaluations_of)
}

fn in_one_pass<T: Float>(
    hidden: &Hidden<T>,
    fits: &[Fit<'_>],
    z: MatRef<'_, f64>,
    meter: &dyn Meter,
    with_errors: bool,
) -> Result<Responses, Error> {
    // Widest first, so that the models which reach a neuron are a prefix.
    let mut order: Vec<usize> = (0..fits.len()).collect();
    order.sort_by_key(|&c| Reverse(fits[c].k));
    let sorted: Vec<Fit<'_>> = order.iter().map(|&c| fits[c]).collect();
    let widest = sorted.first().map_or(0, |fit| fit.k);
    let responses = respond_in_pieces(z, |z| {
        let mut sums = Sums::new(hidden, &sorted, z, with_errors);
        hidden.for_each_block(0..widest, meter, |block| meter.spend(sums.add(block)))?;
        Ok(sums.finish())
    })?;
    let mut placed: Vec<_> = order.into_iter().zip(responses).collect();
    placed.sort_by_key(|&(c, _)| c);
    Ok(placed.into_iter().map(|(_, response)| response).collect())
}

/// Sums over one model's neurons at one point.
#[derive(Clone, Copy, Default)]
struct AtPoint {
    value: f64,
    /// ‖Φ(z)‖².
    features_squared: f64,
    /// ‖∇Φ(z)‖_F², and the largest neuron's part of it.
    slopes_squared: f64,
    largest_slope_squared: f64,
}

struct Sums<'a, T> {
    hidden: &'a Hidden<T>,
    /// Widest first.
    fits: &'a [Fit<'a>],
    z: MatRef<'a, f64>,
    /// Whether Hθ and the sizes of errors are found too.
    with_errors: bool,
    /// Hθ for each model.
    fitted: Vec<Vec<f64>>,
    /// For each model and point, as are the columns of `gradients` and `terms`.
    at_points: Vec<AtPoint>,
    gradients: Storage<T>,
    /// φ′(Wᵀz)∘θ over a strip.
    terms: Storage<T>,
    audit: Option<Audit>,
    faults: Faults,
}

impl<'a, T: Float> Sums<'a, T> {
    fn new(
        hidden: &'a Hidden<T>,
        fits: &'a [Fit<'a>],
        z: MatRef<'a, f64>,
        with_errors: bool,
    ) -> Self {
        let columns = fits.len() * z.ncols();
        let widest = fits.first().map_or(0, |fit| fit.k);
        Self {
            hidden,
            fits,
            z,
            with_errors,
            fitted: fits.iter().map(|fit| vec![0.0; fit.alpha.len()]).collect(),
            at_points: vec![AtPoint::default(); columns],
            gradients: Storage::zeros(z.nrows(), columns),
            terms: Storage::scratch(STRIP.min(widest), columns),
            audit: (with_errors && T::EPSILON > f64::EPSILON).then(Audit::default),
            faults: Faults::default(),
        }
    }

    /// How many of the models have this neuron.
    fn reaching(&self, neuron: usize) -> usize {
        self.fits.partition_point(|fit| fit.k > neuron)
    }

    /// Adds a block, and returns the work done.
    fn add(&mut self, block: Block<'_, T>) -> f64 {
        let active = &self.fits[..self.reaching(block.first)];
        let counts: Vec<usize> = active.iter().map(|fit| fit.k - block.first).collect();
        let alphas: Vec<&[f64]> = active.iter().map(|fit| fit.alpha).collect();
        let fitted = &mut self.fitted[..active.len()];
        let thetas = match self.with_errors {
            true => gram_times_with_inner(block.h, &counts, &alphas, fitted),
            false => transpose_times(block.h, &counts, &alphas),
        };

        let pre = self.hidden.neurons().at(block.first, block.w, self.z);
        let activation = &*self.hidden.activation;
        let at = |order| {
            self.faults
                .at_test_points(activation, order, block.first, pre.as_ref())
        };
        let features = at(Order::Value);
        let slopes = at(Order::First);
        for (index, sum) in self
            .at_points
            .iter_mut()
            .enumerate()
            .take(thetas.len() * pre.ncols())
        {
            sum.value += dot(
                &thetas[index / pre.ncols()],
                features.col_as_slice(index % pre.ncols()),
            );
        }
        if self.with_errors {
            let weights = self.add_sizes(block.w, &features, &slopes, &thetas);
            if let Some(audit) = &mut self.audit {
                audit.sample(block, &weights, &thetas);
            }
        }
        self.add_gradients(block, &slopes, &thetas);

        let (d, points) = self.z.shape();
        let work =
            |(theta, alpha): (&Vec<f64>, &&[f64])| theta.len() * (2 * alpha.len() + d * points);
        T::COST * 2.0 * thetas.iter().zip(&alphas).map(work).sum::<usize>() as f64
    }

    /// Adds to the sizes in `at_points`, and returns each neuron's weight in S.
    fn add_sizes(
        &mut self,
        w: MatRef<'_, f64>,
        features: &Mat<f64>,
        slopes: &Mat<f64>,
        thetas: &[Vec<f64>],
    ) -> Vec<f64> {
        let points = self.z.ncols();
        let squared_norms: Vec<f64> = (0..w.ncols())
            .map(|j| dot(column(w, j), column(w, j)))
            .collect();
        let mut weights = vec![0.0; w.ncols()];
        for t in 0..points {
            let (features, slopes) = (features.col_as_slice(t), slopes.col_as_slice(t));
            let z_squared = dot(column(self.z, t), column(self.z, t));
            let mut running = AtPoint::default();
            let mut done = 0;
            for (c, theta) in thetas.iter().enumerate().rev() {
                for j in done..theta.len() {
                    let slope_squared = slopes[j] * slopes[j] * squared_norms[j];
                    weights[j] += z_squared * slope_squared;
                    running.features_squared += features[j] * features[j];
                    running.slopes_squared += slope_squared;
                    running.largest_slope_squared =
                        running.largest_slope_squared.max(slope_squared);
                }
                done = theta.len();
                let sum = &mut self.at_points[c * points + t];
                sum.features_squared += running.features_squared;
                sum.slopes_squared += running.slopes_squared;
                sum.largest_slope_squared =
                    sum.largest_slope_squared.max(running.largest_slope_squared);
            }
        }
        weights
    }

    fn add_gradients(&mut self, block: Block<'_, T>, slopes: &Mat<f64>, thetas: &[Vec<f64>]) {
        let points = self.z.ncols();
        for start in (0..block.w.ncols()).step_by(STRIP) {
            let count = STRIP.min(block.w.ncols() - start);
            let columns = self.reaching(block.first + start) * points;
            let terms = self.terms.view_mut().submatrix_mut(0, 0, count, columns);
            for_each_column(terms, |index, out| {
                let theta = &thetas[index / points][start..];
                let slopes = &slopes.col_as_slice(index % points)[start..];
                for ((out, theta), slope) in out.iter_mut().zip(theta).zip(slopes) {
                    *out = T::round_from(theta * slope);
                }
                out[theta.len().min(count)..].fill(T::ZERO);
            });
            let w = Narrowed::new(block.w.subcols(start, count));
            let terms = self.terms.view().submatrix(0, 0, count, columns);
            let gradients = self.gradients.view_mut().subcols_mut(0, columns);
            multiply_add(gradients, 1.0, w.view(), terms);
        }
    }

    fn finish(mut self) -> Responses {
        let (d, points) = self.z.shape();
        let measured = match self.audit.take() {
            Some(audit) => audit.measure(self.hidden, self.fits),
            None => vec![Measured::default(); self.fits.len()],
        };
        let respond = |(c, fitted): (usize, Vec<f64>)| {
            let fit = self.fits[c];
            self.hidden.check(fit.alpha.len(), fit.k)?;
            self.faults.check(1, fit.k)?;
            let of_sums = measured[c]
                .theta_error
                .max(fit.entry_error * norm(fit.alpha));
            // The product with W rounds as further errors of a few ε in θ would.
            let theta_rms = (dot(fit.alpha, &fitted).abs() / fit.k as f64).sqrt();
            let theta_error = of_sums.hypot(PRODUCT_ERROR * T::EPSILON * theta_rms);
            let sums = &self.at_points[c * points..(c + 1) * points];
            let gradients = self.gradients.view().subcols(c * points, points);
            let gradients = Mat::from_fn(d, points, |i, t| gradients[(i, t)].into());
            let scale = |(t, sum): (usize, &AtPoint)| {
                let mut scale = sum.scale::<T>(d, fit.k, theta_error);
                let of_partial_sums =
                    accumulation_error::<T>(fit.k) * norm(gradients.col_as_slice(t));
                scale.gradient_error += of_partial_sums;
                scale
            };
            Ok(Response {
                scales: sums.iter().enumerate().map(scale).collect(),
                evaluation: Evaluation::scalar(
                    sums.iter().map(|sum| sum.value).collect(),
                    gradients,
                ),
                fitted: Some(fitted),
                entry_error: measured[c].entry_error.max(fit.entry_error),
            })
        };
        let fitted = std::mem::take(&mut self.fitted);
        fitted.into_iter().enumerate().map(respond).collect()
    }
}

/// The relative error of a sum of `k` terms that point one way, as they do in few dimensions. Each
/// addition rounds a partial sum, within a strip and then over the strips. This is three standard
/// deviations.
fn accumulation_error<T: Float>(k: usize) -> f64 {
    let strips = k.div_ceil(STRIP) as f64;
    0.35 * T::EPSILON * (k.min(STRIP) as f64 / strips + strips).sqrt()
}

impl AtPoint {
    /// What independent errors of `theta_error` in the entries of θ do here.
    fn scale<T: Float>(&self, d: usize, k: usize, theta_error: f64) -> PointScale {
        let feature_norm = self.features_squared.sqrt();
        // ‖∇Φ(z)‖_op, for neurons that point every way.
        let spread = (self.slopes_squared / d as f64).sqrt() + self.largest_slope_squared.sqrt();
        let has_terms = self.largest_slope_squared > 0.0 && theta_error > 0.0;
        let underflow = f64::from(has_terms) * T::TINY * (k * d) as f64;
        PointScale {
            feature_norm,
            jacobian_bound: self.slopes_squared.sqrt(),
            value_error: theta_error * feature_norm,
            gradient_error: 3.0 * theta_error * spread + underflow,
        }
    }
}

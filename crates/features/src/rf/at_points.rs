//! Many models at some points, from their θ: f(z) = φ(Wᵀz)·θ and ∇f(z) = W(φ′(Wᵀz)∘θ).

use faer::{Mat, MatRef};
use rayon::prelude::*;
use sharplaw_activation::{Activation, Order};
use sharplaw_core::{Cost, Error, Evaluation, Sizes};
use sharplaw_linalg::{Storage, column, column_mut, dot, map_columns, multiply_add, norm};

use crate::fault::{ACTIVATION_WORK, Faults};
use crate::feature_map::ResponseSizes;
use crate::float::{Float, Narrowed};
use crate::neurons::Neurons;
use crate::response::{Fit, POINTS_AT_ONCE, PointScale, Response, Responses, respond_in_pieces};

/// Neurons in one product for the gradients. A model that ends inside one is padded with zeros.
const STRIP: usize = 512;

/// Gradients in one such product, so that its terms stay in cache.
const TILE: usize = 192;

/// The error of a term of the gradient after its sum over a strip, in ε.
const PRODUCT_ERROR: f64 = 3.0;

/// The memory of these sums and of their results, and their work for each model.
pub(super) fn cost(ResponseSizes { sizes, fits, block }: ResponseSizes) -> Cost {
    let Sizes { d, k, points, .. } = sizes;
    let piece = points.min(POINTS_AT_ONCE as f64);
    let strip = k.min(STRIP as f64);
    let results = fits * points * (d + 10.0);
    let sums = fits * (piece * (2.0 * d + 10.0) + 2.0 * block);
    let terms = strip * (fits * piece).min((TILE * rayon::current_num_threads()) as f64);
    let rounded = d * strip / 2.0;
    let work = k * points * (2.0 * d + 30.0 + (2.0 * d + 2.0 * ACTIVATION_WORK) / fits);
    // Wᵀz, and φ and φ′ there.
    let bytes = 3.0 * Storage::<f64>::bytes(block, piece);
    Cost::of_entries(results + sums + terms + rounded, 0.0).beside(Cost { bytes, work })
}

/// Calls `respond` with the models in order of falling width and with pieces of the points, and
/// returns the responses in the order of `fits`.
pub(super) fn widest_first(
    fits: &[Fit<'_>],
    z: MatRef<'_, f64>,
    respond: impl Fn(&[Fit<'_>], MatRef<'_, f64>) -> Result<Responses, Error>,
) -> Result<Responses, Error> {
    let mut order: Vec<usize> = (0..fits.len()).collect();
    order.sort_by_key(|&c| std::cmp::Reverse(fits[c].k));
    let sorted: Vec<Fit<'_>> = order.iter().map(|&c| fits[c]).collect();
    let responses = respond_in_pieces(z, |z| respond(&sorted, z))?;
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

/// Sums over blocks of neurons, with the products for the gradients in precision G.
///
/// Whatever G is, Wᵀz and the activation there are f64, so no rounding moves a kink.
pub(super) struct PointSums<'a, G> {
    neurons: &'a Neurons,
    activation: &'a dyn Activation,
    /// Widest first, so that the models which reach a neuron are a prefix.
    fits: &'a [Fit<'a>],
    z: MatRef<'a, f64>,
    /// For each point, for each model.
    at_points: Vec<AtPoint>,
    /// For each model, for each point.
    gradients: Storage<G>,
    faults: Faults,
}

impl<'a, G: Float> PointSums<'a, G> {
    pub fn new(
        neurons: &'a Neurons,
        activation: &'a dyn Activation,
        fits: &'a [Fit<'a>],
        z: MatRef<'a, f64>,
    ) -> Self {
        let columns = fits.len() * z.ncols();
        Self {
            neurons,
            activation,
            fits,
            z,
            at_points: vec![AtPoint::default(); columns],
            gradients: Storage::zeros(z.nrows(), columns),
            faults: Faults::default(),
        }
    }

    /// How many of the models have this neuron.
    pub fn reaching(&self, neuron: usize) -> usize {
        self.fits.partition_point(|fit| fit.k > neuron)
    }

    /// Adds the neurons `w` from `first` on, given each model's entries of θ there. Returns φ′(Wᵀz).
    pub fn add(&mut self, first: usize, w: MatRef<'_, f64>, thetas: &[&[f64]]) -> Storage<f64> {
        let mut pre = Storage::scratch(w.ncols(), self.z.ncols());
        self.neurons.write_at(first, w, self.z, pre.view_mut());
        let at =
            |order| (self.faults).stored_at_test_points(self.activation, order, first, pre.view());
        let (features, slopes) = (at(Order::Value), at(Order::First));
        let squared_norms = squared_norms(w);
        let of_points = self.at_points.par_chunks_mut(self.fits.len()).enumerate();
        of_points.with_min_len(4).for_each(|(t, sums)| {
            let (features, slopes) = (column(features.view(), t), column(slopes.view(), t));
            let mut running = AtPoint::default();
            let mut done = 0;
            for (sum, theta) in sums.iter_mut().zip(thetas).rev() {
                let new = done..theta.len();
                running.add_sizes(
                    &features[new.clone()],
                    &slopes[new.clone()],
                    &squared_norms[new],
                );
                done = theta.len();
                sum.value += dot(theta, features);
                sum.features_squared += running.features_squared;
                sum.slopes_squared += running.slopes_squared;
                sum.largest_slope_squared =
                    sum.largest_slope_squared.max(running.largest_slope_squared);
            }
        });
        self.add_gradients(first, w, slopes.view(), thetas);
        slopes
    }

    /// The work of that.
    pub fn work(&self, thetas: &[&[f64]]) -> f64 {
        let entries: usize = thetas.iter().map(|theta| theta.len()).sum();
        G::COST * 2.0 * (entries * self.z.nrows() * self.z.ncols()) as f64
    }

    fn add_gradients(
        &mut self,
        first: usize,
        w: MatRef<'_, f64>,
        slopes: MatRef<'_, f64>,
        thetas: &[&[f64]],
    ) {
        let points = self.z.ncols();
        for start in (0..w.ncols()).step_by(STRIP) {
            let count = STRIP.min(w.ncols() - start);
            let columns = self.reaching(first + start) * points;
            let w = Narrowed::<G>::new(w.subcols(start, count));
            let gradients = self.gradients.view_mut().subcols_mut(0, columns);
            let tiles = gradients.par_col_chunks_mut(TILE).enumerate();
            let scratch = || Storage::<G>::scratch(count, TILE.min(columns));
            tiles.for_each_init(scratch, |terms, (tile, gradients)| {
                let own = gradients.ncols();
                for j in 0..own {
                    let index = tile * TILE + j;
                    let theta = &thetas[index / points][start..];
                    let slopes = &column(slopes, index % points)[start..];
                    let out = column_mut(terms.view_mut(), j);
                    for ((out, theta), slope) in out.iter_mut().zip(theta).zip(slopes) {
                        *out = G::round_from(theta * slope);
                    }
                    out[theta.len().min(count)..].fill(G::ZERO);
                }
                multiply_add(gradients, 1.0, w.view(), terms.view().subcols(0, own));
            });
        }
    }

    /// The response of model `c`, whose entries of θ have this root mean square and this error.
    pub fn response(&self, c: usize, theta_rms: f64, theta_error: f64) -> Result<Response, Error> {
        let (d, points) = self.z.shape();
        let fit = self.fits[c];
        self.faults.check(1, fit.k)?;
        // The product with W rounds as further errors of a few ε in θ would.
        let theta_error = theta_error.hypot(PRODUCT_ERROR * G::EPSILON * theta_rms);
        let sum = |t: usize| &self.at_points[t * self.fits.len() + c];
        let gradients = self.gradients.view().subcols(c * points, points);
        let gradients = Mat::from_fn(d, points, |i, t| gradients[(i, t)].into());
        let scale = |t: usize| {
            let mut scale = sum(t).scale::<G>(d, fit.k, theta_error);
            scale.gradient_error +=
                accumulation_error::<G>(fit.k) * norm(gradients.col_as_slice(t));
            scale
        };
        Ok(Response {
            scales: (0..points).map(scale).collect(),
            evaluation: Evaluation::scalar((0..points).map(|t| sum(t).value).collect(), gradients),
            fitted: None,
            entry_error: fit.entry_error,
        })
    }
}

pub(super) fn squared_norms(a: MatRef<'_, f64>) -> Vec<f64> {
    map_columns(a, |column| dot(column, column))
}

/// The relative error of a sum of `k` terms that point one way, as they do in few dimensions. Each
/// addition rounds a partial sum, within a strip and then over the strips. This is three standard
/// deviations.
fn accumulation_error<T: Float>(k: usize) -> f64 {
    let strips = k.div_ceil(STRIP) as f64;
    0.35 * T::EPSILON * (k.min(STRIP) as f64 / strips + strips).sqrt()
}

impl AtPoint {
    fn add_sizes(&mut self, features: &[f64], slopes: &[f64], squared_norms: &[f64]) {
        self.features_squared += dot(features, features);
        for (slope, squared_norm) in slopes.iter().zip(squared_norms) {
            let slope_squared = slope * slope * squared_norm;
            self.slopes_squared += slope_squared;
            if slope_squared > self.largest_slope_squared {
                self.largest_slope_squared = slope_squared;
            }
        }
    }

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

//! Many models in one pass. With u = Hφ′(Wᵀz) and v = α∘Xᵀz:
//!
//! f(z) = 2u·v and ∇f(z) = 2X(α∘u) + 2W(φ″(Wᵀz)∘Hᵀv).
//!
//! The gradient's three large products are in precision T. All else is f64, f and φ's arguments
//! too. With a ridge, their terms can be a million times their sum, so the root of the sum of the
//! squared terms is found as well: rounding errors are a few ε of that, not of the gradient.

use std::ops::Range;

use faer::{Mat, MatRef};
use sharplaw_activation::Order;
use sharplaw_core::{Cost, Error, Evaluation, Meter, Sizes};
use sharplaw_linalg::{
    Storage, column, column_mut, dot, frobenius_norm, map_columns, multiply, multiply_add, norm,
};

use crate::fault::{ACTIVATION_WORK, Faults};
use crate::feature_map::ResponseSizes;
use crate::float::{Float, Narrowed};
use crate::hidden::{Block, Hidden};
use crate::response::{
    Fit, POINTS_AT_ONCE, PointScale, Response, Responses, respond_in_pieces, share_along_gradient,
};

/// Models of one n share a product until it has about this many columns.
const PANEL_COLUMNS: usize = 96;

/// The error of a matrix product, in ε of the size of its terms and its result. Sums run over a few
/// hundred terms before they are stored, which gives about 3.
const PRODUCT_ERROR: f64 = 8.0;

pub(super) fn cost(ResponseSizes { sizes, fits, block }: ResponseSizes) -> Cost {
    let Sizes {
        d, n, k, points, ..
    } = sizes;
    let piece = points.min(POINTS_AT_ONCE as f64);
    let results = fits * (points * (d + 10.0) + n);
    let sums = fits * piece * (2.0 * d + 10.0);
    let stored = Storage::<f64>::bytes;
    let panel_columns = (piece + PANEL_COLUMNS as f64).min(fits * piece);
    let panel = stored(n, panel_columns) + stored(block, panel_columns);
    let at_points = 3.0 * stored(n, piece) + 4.0 * stored(block, piece);
    let bytes = stored(n, fits * piece) + panel + at_points;
    let rounded = (n * d).max(block * (n + d)) / 2.0;
    let shared_work = 2.0 * (n * d + k * (d + n + ACTIVATION_WORK));
    let work = points * (2.0 * (k * d + n * (d + k)) + shared_work / fits);
    Cost::of_entries(results + sums + rounded, 0.0).beside(Cost { bytes, work })
}

/// Every model's response at the points `z`.
pub(super) fn respond<T: Float>(
    hidden: &Hidden<f64>,
    fits: &[Fit<'_>],
    z: MatRef<'_, f64>,
    meter: &dyn Meter,
) -> Result<Responses, Error> {
    let mut models: Vec<Model> = fits.iter().enumerate().map(Model::new).collect();
    models.sort_by_key(|model| (model.alpha.len(), model.k));
    let widest = fits.iter().map(|fit| fit.k).max().unwrap_or(0);
    let responses = respond_in_pieces(z, |z| {
        let mut sums = Sums::<T>::new(hidden, &models, z);
        hidden.for_each_block(0..widest, meter, |block| meter.spend(sums.add(block)))?;
        meter.spend(sums.add_points())?;
        Ok((0..models.len()).map(|c| sums.response(c)).collect())
    })?;
    let mut placed: Vec<_> = models.iter().zip(responses).collect();
    placed.sort_by_key(|(model, _)| model.index);
    Ok(placed.into_iter().map(|(_, response)| response).collect())
}

/// A fit whose α is scaled to length one, so that the labels' size cannot overflow T.
struct Model {
    index: usize,
    k: usize,
    alpha: Vec<f64>,
    alpha_norm: f64,
    entry_error: f64,
}

impl Model {
    fn new((index, fit): (usize, &Fit<'_>)) -> Self {
        let alpha_norm = norm(fit.alpha);
        let divisor = alpha_norm.max(f64::MIN_POSITIVE);
        Self {
            index,
            k: fit.k,
            alpha: fit.alpha.iter().map(|a| a / divisor).collect(),
            alpha_norm,
            entry_error: fit.entry_error,
        }
    }
}

fn by_n(models: &[Model]) -> impl Iterator<Item = &[Model]> {
    models.chunk_by(|a, b| a.alpha.len() == b.alpha.len())
}

/// Sums over the neurons so far, at one point.
#[derive(Clone, Copy, Default)]
struct NeuronSums {
    /// ‖φ′(Wᵀz)‖².
    slopes_squared: f64,
    /// Σ_j ‖w_j‖²φ″(w_j·z)².
    curvatures_squared: f64,
    /// Σ_j ‖w_j‖²φ″(w_j·z)²·max_i H_ij², which bounds the squared terms of W(φ″∘Hᵀv) for a unit v.
    terms_squared: f64,
}

/// What is known of one model at one point once its last neuron is in.
#[derive(Clone, Copy, Default)]
struct AtPoint {
    half_value: f64,
    /// The root of the sum of the squared terms of f/2, and of ∇f/2.
    value_terms: f64,
    gradient_terms: f64,
    neurons: NeuronSums,
}

/// Half of f and of ∇f, a column for each model and point. The models ascend in n, then in k.
struct Sums<'a, T> {
    hidden: &'a Hidden<f64>,
    models: &'a [Model],
    z: MatRef<'a, f64>,
    x_norms: Vec<f64>,
    /// Xᵀz and u, n×T.
    inner: Storage<f64>,
    u: Storage<f64>,
    neuron_sums: Vec<NeuronSums>,
    /// The largest factor that was rounded to T, which bounds the harm of an underflow in another.
    largest_factor: f64,
    /// α∘u.
    weighted: Storage<T>,
    at_points: Vec<AtPoint>,
    gradients: Storage<T>,
    faults: Faults,
}

impl<'a, T: Float> Sums<'a, T> {
    fn new(hidden: &'a Hidden<f64>, models: &'a [Model], z: MatRef<'a, f64>) -> Self {
        let x = hidden.x();
        let (d, n) = x.shape();
        let columns = models.len() * z.ncols();
        let x_norms = map_columns(x, norm);
        let mut inner = Storage::scratch(n, z.ncols());
        multiply(inner.view_mut(), x.transpose(), z);
        Self {
            hidden,
            models,
            z,
            largest_factor: norm(&x_norms).max(frobenius_norm(inner.view())).max(1.0),
            x_norms,
            inner,
            u: Storage::zeros(n, z.ncols()),
            neuron_sums: vec![NeuronSums::default(); z.ncols()],
            weighted: Storage::scratch(n, columns),
            at_points: vec![AtPoint::default(); columns],
            gradients: Storage::zeros(d, columns),
            faults: Faults::default(),
        }
    }

    /// Adds a block, and returns the work done.
    fn add(&mut self, block: Block<'_, f64>) -> f64 {
        let mut pre = Storage::scratch(block.w.ncols(), self.z.ncols());
        multiply(pre.view_mut(), block.w.transpose(), self.z);
        let activation = &*self.hidden.activation;
        let at = |order| {
            self.faults
                .stored_at_test_points(activation, order, block.first, pre.view())
        };
        let slopes = at(Order::First);
        let curvatures = at(Order::Second);

        let end = block.first + block.h.ncols();
        let mut done = block.first;
        while done < end {
            let later = self
                .models
                .iter()
                .map(|model| model.k)
                .filter(|&k| k > done);
            let stop = later.fold(end, usize::min);
            self.grow(
                block,
                done - block.first..stop - block.first,
                slopes.view(),
                curvatures.view(),
            );
            for c in (0..self.models.len()).filter(|&c| self.models[c].k == stop) {
                self.complete(c);
            }
            done = stop;
        }
        T::COST * self.add_curvatures(block, curvatures.view())
    }

    /// Adds some neurons of a block to u and to the sums that size the terms.
    fn grow(
        &mut self,
        block: Block<'_, f64>,
        neurons: Range<usize>,
        slopes: MatRef<'_, f64>,
        curvatures: MatRef<'_, f64>,
    ) {
        let h = block.h.get(.., neurons.clone());
        multiply_add(self.u.view_mut(), 1.0, h, slopes.get(neurons.clone(), ..));
        for j in neurons {
            let w_norm = norm(column(block.w, j));
            let largest_h = largest_magnitude(column(block.h, j));
            let mut largest = self.largest_factor.max(w_norm).max(largest_h);
            for (t, sums) in self.neuron_sums.iter_mut().enumerate() {
                let curvature_squared = (w_norm * curvatures[(j, t)]).powi(2);
                sums.slopes_squared += slopes[(j, t)].powi(2);
                sums.curvatures_squared += curvature_squared;
                sums.terms_squared += curvature_squared * largest_h * largest_h;
                largest = largest.max(curvatures[(j, t)].abs());
            }
            self.largest_factor = largest;
        }
    }

    /// Takes up u for a model whose last neuron is in.
    fn complete(&mut self, c: usize) {
        let alpha = &self.models[c].alpha;
        let points = self.z.ncols();
        let mut weighted = vec![0.0; alpha.len()];
        let mut terms = weighted.clone();
        let mut norm_of_product = |a: &[f64], b: &[f64]| {
            multiply_entries(&mut terms, a, b);
            norm(&terms)
        };
        for t in 0..points {
            let inner = column(self.inner.view(), t);
            multiply_entries(&mut weighted, alpha, column(self.u.view(), t));
            let neurons = self.neuron_sums[t];
            let through_points = norm_of_product(&weighted, &self.x_norms);
            let through_weights = norm_of_product(alpha, inner) * neurons.terms_squared.sqrt();
            self.at_points[c * points + t] = AtPoint {
                half_value: dot(&weighted, inner),
                value_terms: norm_of_product(&weighted, inner),
                gradient_terms: through_points.hypot(through_weights),
                neurons,
            };
            let out = column_mut(self.weighted.view_mut(), c * points + t);
            for (out, &term) in out.iter_mut().zip(&weighted) {
                *out = T::round_from(term);
            }
        }
    }

    /// Adds W(φ″(Wᵀz)∘Hᵀv) over a block. Returns the operations done.
    fn add_curvatures(&mut self, block: Block<'_, f64>, curvatures: MatRef<'_, f64>) -> f64 {
        let points = self.z.ncols();
        let h = Narrowed::<T>::new(block.h);
        let w = Narrowed::<T>::new(block.w);
        let reach = |model: &Model| model.k.saturating_sub(block.first).min(block.h.ncols());
        let models_a_panel = PANEL_COLUMNS.div_ceil(points.max(1));
        let mut columns = 0..0;
        let mut work = 0;
        for panel in by_n(self.models).flat_map(|group| group.chunks(models_a_panel)) {
            columns = columns.end..columns.end + panel.len() * points;
            let n = panel[0].alpha.len();
            let count = reach(&panel[panel.len() - 1]);
            if count == 0 {
                continue;
            }
            let mut v = Storage::<T>::scratch(n, columns.len());
            for index in 0..columns.len() {
                let alpha = &panel[index / points].alpha;
                let inner = column(self.inner.view(), index % points);
                let out = column_mut(v.view_mut(), index);
                for ((out, alpha), inner) in out.iter_mut().zip(alpha).zip(inner) {
                    *out = T::round_from(alpha * inner);
                }
            }
            let mut terms = Storage::<T>::scratch(count, columns.len());
            multiply(
                terms.view_mut(),
                h.view().get(..n, ..count).transpose(),
                v.view(),
            );
            for index in 0..columns.len() {
                let own_neurons = reach(&panel[index / points]);
                let (own, beyond) = column_mut(terms.view_mut(), index).split_at_mut(own_neurons);
                for (term, &curvature) in own.iter_mut().zip(column(curvatures, index % points)) {
                    *term = *term * T::round_from(curvature);
                }
                beyond.fill(T::ZERO);
            }
            let gradients = self.gradients.view_mut().get_mut(.., columns.clone());
            multiply_add(gradients, 1.0, w.view().subcols(0, count), terms.view());
            work += 2 * columns.len() * count * (n + block.w.nrows());
        }
        work as f64
    }

    /// Adds X(α∘u), and returns the work done.
    fn add_points(&mut self) -> f64 {
        let x = Narrowed::<T>::new(self.hidden.x());
        let mut columns = 0..0;
        let mut work = 0;
        for group in by_n(self.models) {
            let n = group[0].alpha.len();
            columns = columns.end..columns.end + group.len() * self.z.ncols();
            let weighted = self.weighted.view().get(..n, columns.clone());
            let gradients = self.gradients.view_mut().get_mut(.., columns.clone());
            multiply_add(gradients, 1.0, x.view().subcols(0, n), weighted);
            work += 2 * x.view().nrows() * n * columns.len();
        }
        T::COST * work as f64
    }

    fn response(&self, c: usize) -> Result<Response, Error> {
        let model = &self.models[c];
        let n = model.alpha.len();
        self.hidden.check(n, model.k)?;
        self.faults.check(1, model.k)?;
        let (d, points) = self.z.shape();
        let factor = 2.0 * model.alpha_norm;
        let sums = &self.at_points[c * points..(c + 1) * points];
        let halves = self.gradients.view().subcols(c * points, points);
        let gradients = Mat::from_fn(d, points, |i, t| factor * halves[(i, t)].into());
        // A term has three factors besides the one that underflows.
        let underflow = T::TINY * self.largest_factor.powi(3) * (n * model.k) as f64;
        let relative_error = PRODUCT_ERROR * T::EPSILON * share_along_gradient(d.min(model.k));
        let scale = |(t, sum): (usize, &AtPoint)| {
            let z_norm = norm(column(self.z, t));
            let slopes = sum.neurons.slopes_squared.sqrt();
            let curvatures = sum.neurons.curvatures_squared.sqrt();
            let size = factor * sum.gradient_terms + norm(gradients.col_as_slice(t));
            PointScale {
                feature_norm: std::f64::consts::SQRT_2 * z_norm * slopes,
                jacobian_bound: std::f64::consts::SQRT_2 * (slopes + z_norm * curvatures),
                value_error: PRODUCT_ERROR * f64::EPSILON * factor * sum.value_terms,
                gradient_error: relative_error * size + f64::from(size > 0.0) * factor * underflow,
            }
        };
        let scales = sums.iter().enumerate().map(scale).collect();
        let values = sums.iter().map(|sum| factor * sum.half_value).collect();
        Ok(Response {
            evaluation: Evaluation::scalar(values, gradients),
            scales,
            fitted: None,
            entry_error: model.entry_error,
        })
    }
}

fn multiply_entries(out: &mut [f64], a: &[f64], b: &[f64]) {
    for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
        *out = a * b;
    }
}

fn largest_magnitude(values: &[f64]) -> f64 {
    // As integers, whose order is the same and whose maximum the compiler can vectorise.
    let largest = values.iter().map(|value| value.abs().to_bits()).max();
    f64::from_bits(largest.unwrap_or(0))
}

//! Many models in one pass over H, from their α: θ = Hᵀα.

use faer::MatRef;
use sharplaw_core::{Cost, Error, Meter, Sizes};
use sharplaw_linalg::{column, dot, gram_times_with_inner, norm, transpose_times};

use super::at_points::{self, PointSums, squared_norms, widest_first};
use super::audit::{self, Audit, Measured};
use crate::feature_map::ResponseSizes;
use crate::float::Float;
use crate::hidden::{Block, Hidden};
use crate::response::{Evaluations, Fit, Response, Responses, evaluations_of};

pub(super) fn cost(sizes: ResponseSizes) -> Cost {
    let ResponseSizes { fits, block, .. } = sizes;
    let Sizes { d, n, k, .. } = sizes.sizes;
    let partial_sums = 4.0 * rayon::current_num_threads().max(2) as f64;
    let vectors = fits * n * (4.0 + partial_sums.min((block / 512.0).ceil()));
    let audited = 4.0 * audit::CAPACITY as f64 * (n + d) * f64::from(k >= 2.0 * n);
    at_points::cost(sizes).beside(Cost::of_entries(vectors + audited, 4.0 * n * k))
}

/// Every model's response at the points `z`, with the products for the gradients in precision G.
pub fn respond<T: Float, G: Float>(
    hidden: &Hidden<T>,
    fits: &[Fit<'_>],
    z: MatRef<'_, f64>,
    meter: &dyn Meter,
) -> Result<Responses, Error> {
    in_one_pass::<T, G>(hidden, fits, z, meter, true)
}

/// The same for f and ∇f alone, which spares the products that size their errors.
pub fn evaluate<T: Float, G: Float>(
    hidden: &Hidden<T>,
    fits: &[Fit<'_>],
    z: MatRef<'_, f64>,
    meter: &dyn Meter,
) -> Result<Evaluations, Error> {
    in_one_pass::<T, G>(hidden, fits, z, meter, false).map(evaluations_of)
}

fn in_one_pass<T: Float, G: Float>(
    hidden: &Hidden<T>,
    fits: &[Fit<'_>],
    z: MatRef<'_, f64>,
    meter: &dyn Meter,
    with_errors: bool,
) -> Result<Responses, Error> {
    widest_first(fits, z, |fits, z| {
        let mut sums = Sums::<T, G> {
            hidden,
            fits,
            z,
            with_errors,
            fitted: fits.iter().map(|fit| vec![0.0; fit.alpha.len()]).collect(),
            at_points: PointSums::new(hidden.neurons(), &*hidden.activation, fits, z),
            audit: (with_errors && T::EPSILON > f64::EPSILON).then(Audit::default),
        };
        let widest = fits.first().map_or(0, |fit| fit.k);
        hidden.for_each_block(0..widest, meter, |block| meter.spend(sums.add(block)))?;
        Ok(sums.finish())
    })
}

struct Sums<'a, T, G> {
    hidden: &'a Hidden<T>,
    /// Widest first.
    fits: &'a [Fit<'a>],
    z: MatRef<'a, f64>,
    /// Whether Hθ and the sizes of errors are found too.
    with_errors: bool,
    /// Hθ for each model.
    fitted: Vec<Vec<f64>>,
    at_points: PointSums<'a, G>,
    audit: Option<Audit>,
}

impl<T: Float, G: Float> Sums<'_, T, G> {
    /// Adds a block, and returns the work done.
    fn add(&mut self, block: Block<'_, T>) -> f64 {
        let active = &self.fits[..self.at_points.reaching(block.first)];
        let counts: Vec<usize> = active.iter().map(|fit| fit.k - block.first).collect();
        let alphas: Vec<&[f64]> = active.iter().map(|fit| fit.alpha).collect();
        let fitted = &mut self.fitted[..active.len()];
        let thetas = match self.with_errors {
            true => gram_times_with_inner(block.h, &counts, &alphas, fitted),
            false => transpose_times(block.h, &counts, &alphas),
        };
        let slices: Vec<&[f64]> = thetas.iter().map(Vec::as_slice).collect();
        let slopes = self.at_points.add(block.first, block.w, &slices);
        if let Some(audit) = &mut self.audit {
            audit.sample(
                block,
                &weights_in_s(block.w, self.z, slopes.view()),
                &thetas,
            );
        }
        let entries = thetas
            .iter()
            .zip(&alphas)
            .map(|(theta, alpha)| theta.len() * alpha.len());
        T::COST * 4.0 * entries.sum::<usize>() as f64 + self.at_points.work(&slices)
    }

    fn finish(self) -> Responses {
        let measured = match self.audit {
            Some(audit) => audit.measure(self.hidden, self.fits),
            None => vec![Measured::default(); self.fits.len()],
        };
        let respond = |(c, fitted): (usize, Vec<f64>)| {
            let fit = self.fits[c];
            self.hidden.check(fit.alpha.len(), fit.k)?;
            let theta_error = measured[c]
                .theta_error
                .max(fit.entry_error * norm(fit.alpha));
            let theta_rms = (dot(fit.alpha, &fitted).abs() / fit.k as f64).sqrt();
            Ok(Response {
                fitted: Some(fitted),
                entry_error: measured[c].entry_error.max(fit.entry_error),
                ..self.at_points.response(c, theta_rms, theta_error)?
            })
        };
        self.fitted.into_iter().enumerate().map(respond).collect()
    }
}

/// Each neuron's weight in S, summed over the points.
fn weights_in_s(w: MatRef<'_, f64>, z: MatRef<'_, f64>, slopes: MatRef<'_, f64>) -> Vec<f64> {
    let of_neurons = squared_norms(w);
    let mut weights = vec![0.0; w.ncols()];
    for (t, of_point) in squared_norms(z).into_iter().enumerate() {
        for ((weight, slope), of_neuron) in
            weights.iter_mut().zip(column(slopes, t)).zip(&of_neurons)
        {
            *weight += of_point * slope * slope * of_neuron;
        }
    }
    weights
}

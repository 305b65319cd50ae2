//! Random features: θ = Hᵀα, f(z) = φ(Wᵀz)·θ and ∇f(z) = W(φ′(Wᵀz)∘θ).

use faer::MatRef;
use sharplaw_activation::Order;
use sharplaw_linalg::{
    Storage, column, dot, for_each_column, gram_times_with_inner, multiply_add, product,
};

use crate::fault::Faults;
use crate::float::{Float, Narrowed};
use crate::{Error, Fault, Fit, Hidden, Response};

/// Neurons in one product for the gradients. A model that ends inside one is padded with zeros.
const STRIP: usize = 512;

/// Every model's response at the points `z`, in one pass over the neurons.
///
/// Whatever T is, Wᵀz and the activation there are f64, so no rounding moves a kink.
pub fn respond_rf<T: Float>(
    hidden: &Hidden<'_, T>,
    fits: &[Fit<'_>],
    z: MatRef<'_, f64>,
) -> Result<Vec<Result<Response, Fault>>, Error> {
    let (d, points) = z.shape();
    // Widest first, so that the models which reach a neuron are a prefix.
    let mut order: Vec<usize> = (0..fits.len()).collect();
    order.sort_by_key(|&c| std::cmp::Reverse(fits[c].k));
    let (widths, alphas): (Vec<usize>, Vec<&[f64]>) =
        order.iter().map(|&c| (fits[c].k, fits[c].alpha)).unzip();
    let widest = widths.first().copied().unwrap_or(0);

    let mut fitted: Vec<Vec<f64>> = alphas.iter().map(|alpha| vec![0.0; alpha.len()]).collect();
    let mut values = vec![vec![0.0; points]; fits.len()];
    let mut feature_slopes = values.clone();
    let mut gradients = Storage::<T>::zeros(d, fits.len() * points);
    let mut terms = Storage::<T>::scratch(STRIP.min(widest), fits.len() * points);

    let faults = Faults::default();

    hidden.for_each_block(0..widest, |block| {
        let reach = |first: usize| widths.partition_point(|&k| k > first);
        let active = reach(block.first);
        let left: Vec<usize> = widths[..active].iter().map(|k| k - block.first).collect();
        let thetas =
            gram_times_with_inner(block.h, &left, &alphas[..active], &mut fitted[..active]);

        let pre = product(block.w.transpose(), z);
        let features =
            faults.at_test_points(hidden.activation, Order::Value, block.first, pre.as_ref());
        let slopes =
            faults.at_test_points(hidden.activation, Order::First, block.first, pre.as_ref());
        let lengths: Vec<f64> = (0..block.w.ncols())
            .map(|j| dot(column(block.w, j), column(block.w, j)))
            .collect();
        for t in 0..points {
            let mut running = vec![0.0];
            for (slope, length) in slopes.col_as_slice(t).iter().zip(&lengths) {
                running.push(running[running.len() - 1] + slope * slope * length);
            }
            for (c, theta) in thetas.iter().enumerate() {
                values[c][t] += dot(theta, features.col_as_slice(t));
                feature_slopes[c][t] += running[theta.len()];
            }
        }

        for start in (0..block.w.ncols()).step_by(STRIP) {
            let (count, columns) = (
                STRIP.min(block.w.ncols() - start),
                reach(block.first + start) * points,
            );
            for_each_column(
                terms.view_mut().submatrix_mut(0, 0, count, columns),
                |index, out| {
                    let (theta, slope) = (
                        &thetas[index / points][start..],
                        &slopes.col_as_slice(index % points)[start..],
                    );
                    for ((out, theta), slope) in out.iter_mut().zip(theta).zip(slope) {
                        *out = T::round_from(theta * slope);
                    }
                    out[theta.len().min(count)..].fill(T::ZERO);
                },
            );
            let w = Narrowed::new(block.w.subcols(start, count));
            let terms = terms.view().submatrix(0, 0, count, columns);
            multiply_add(
                gradients.view_mut().subcols_mut(0, columns),
                1.0,
                w.view(),
                terms,
            );
        }
        let work: usize = thetas
            .iter()
            .zip(&alphas)
            .map(|(theta, alpha)| theta.len() * (2 * alpha.len() + d * points))
            .sum();
        hidden.layer.inputs.spend(T::COST * 2.0 * work as f64)
    })?;

    let parts = values
        .into_iter()
        .zip(fitted)
        .zip(feature_slopes)
        .enumerate();
    let mut responses: Vec<_> = parts
        .map(|(c, ((values, fitted), feature_slopes))| {
            let own = gradients.view().subcols(c * points, points);
            let gradients = faer::Mat::from_fn(d, points, |i, t| own[(i, t)].into());
            let usable = hidden
                .check(fitted.len(), widths[c])
                .and_then(|()| faults.check(1, widths[c]));
            (
                order[c],
                usable.map(|()| Response {
                    values,
                    gradients,
                    fitted: Some(fitted),
                    feature_slopes,
                }),
            )
        })
        .collect();
    responses.sort_by_key(|(c, _)| *c);
    Ok(responses
        .into_iter()
        .map(|(_, response)| response)
        .collect())
}

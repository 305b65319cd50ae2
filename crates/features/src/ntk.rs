//! Tangent features. With u = Hφ′(Wᵀz) and v = α∘Xᵀz:
//!
//! f(z) = 2u·v and ∇f(z) = 2X(α∘u) + 2W(φ″(Wᵀz)∘Hᵀv).

use faer::{Mat, MatRef};
use sharplaw_activation::Order;
use sharplaw_linalg::{Storage, column, column_mut, dot, multiply, multiply_add, product};

use crate::fault::Faults;
use crate::{Block, Error, Fault, Fit, Hidden, Response};

/// Models of one n share a product until it has about this many columns.
const COLUMNS: usize = 96;

/// Every model's response at the points `z`, in one pass over the neurons.
pub(crate) fn respond_ntk(
    hidden: &Hidden<'_, f64>,
    fits: &[Fit<'_>],
    z: MatRef<'_, f64>,
) -> Result<Vec<Result<Response, Fault>>, Error> {
    let inputs = hidden.layer.inputs;
    let (d, points) = z.shape();
    let mut order: Vec<usize> = (0..fits.len()).collect();
    order.sort_by_key(|&c| (fits[c].alpha.len(), fits[c].k));
    let sorted: Vec<Fit<'_>> = order.iter().map(|&c| fits[c]).collect();
    let by_n = || sorted.chunk_by(|a, b| a.alpha.len() == b.alpha.len());
    let mut widths: Vec<usize> = fits.iter().map(|fit| fit.k).collect();
    widths.sort_unstable();
    widths.dedup();

    let inner = product(inputs.x.transpose(), z);
    let mut u = Mat::zeros(inner.nrows(), points);
    // α∘u and the gradient, for each model and point.
    let mut weighted = Storage::<f64>::zeros(inner.nrows(), fits.len() * points);
    let mut gradients = Storage::<f64>::zeros(d, fits.len() * points);
    let faults = Faults::default();

    hidden.for_each_block(0..widths.last().copied().unwrap_or(0), |block| {
        let (first, end) = (block.first, block.first + block.h.ncols());
        let pre = product(block.w.transpose(), z);
        let slopes = faults.at_test_points(hidden.activation, Order::First, first, pre.as_ref());
        let curvatures =
            faults.at_test_points(hidden.activation, Order::Second, first, pre.as_ref());

        let mut done = 0;
        for stop in widths
            .iter()
            .copied()
            .filter(|&k| first < k && k < end)
            .chain([end])
        {
            let neurons = done..stop - first;
            multiply_add(
                u.as_mut(),
                1.0,
                block.h.get(.., neurons.clone()),
                slopes.get(neurons, ..),
            );
            done = stop - first;
            for (c, fit) in sorted.iter().enumerate().filter(|(_, fit)| fit.k == stop) {
                for t in 0..points {
                    let out = column_mut(weighted.view_mut(), c * points + t);
                    for ((out, alpha), u) in out.iter_mut().zip(fit.alpha).zip(u.col_as_slice(t)) {
                        *out = alpha * u;
                    }
                }
            }
        }

        let mut start = 0;
        for panel in by_n().flat_map(|group| group.chunks(COLUMNS.div_ceil(points))) {
            let terms = curvature_terms(block, panel, inner.as_ref(), curvatures.as_ref());
            let out = gradients.view_mut().subcols_mut(start, terms.nrows());
            multiply_add(
                out,
                2.0,
                block.w.subcols(0, terms.ncols()),
                terms.transpose(),
            );
            start += terms.nrows();
            inputs
                .spend(2.0 * (terms.nrows() * terms.ncols() * (d + panel[0].alpha.len())) as f64)?;
        }
        Ok(())
    })?;

    let mut start = 0;
    for group in by_n() {
        let (n, columns) = (group[0].alpha.len(), group.len() * points);
        let out = gradients.view_mut().subcols_mut(start, columns);
        multiply_add(
            out,
            2.0,
            inputs.x.subcols(0, n),
            weighted.view().submatrix(0, start, n, columns),
        );
        start += columns;
        inputs.spend(2.0 * (d * n * columns) as f64)?;
    }

    let mut places = vec![0; fits.len()];
    order
        .iter()
        .enumerate()
        .for_each(|(place, &c)| places[c] = place);
    let respond = |(fit, place): (&Fit<'_>, usize)| {
        hidden.check(fit.alpha.len(), fit.k)?;
        faults.check(1, fit.k)?;
        let value = |t: usize| {
            2.0 * dot(
                column(weighted.view(), place * points + t),
                inner.col_as_slice(t),
            )
        };
        Ok(Response::new(
            (0..points).map(value).collect(),
            gradients.view().subcols(place * points, points).to_owned(),
        ))
    };
    Ok(fits.iter().zip(places).map(respond).collect())
}

/// φ″(Wᵀz)∘Hᵀv over a block, a row for each model and point. The models share n, and ascend in k.
fn curvature_terms(
    block: Block<'_, f64>,
    panel: &[Fit<'_>],
    inner: MatRef<'_, f64>,
    curvatures: MatRef<'_, f64>,
) -> Mat<f64> {
    let (n, points) = (panel[0].alpha.len(), inner.ncols());
    let count = panel[panel.len() - 1]
        .k
        .saturating_sub(block.first)
        .min(block.h.ncols());
    let mut terms = Mat::zeros(panel.len() * points, count);
    if count == 0 {
        return terms;
    }
    let mut v = Mat::zeros(n, terms.nrows());
    for index in 0..terms.nrows() {
        let factors = panel[index / points]
            .alpha
            .iter()
            .zip(column(inner, index % points));
        v.col_as_slice_mut(index)
            .iter_mut()
            .zip(factors)
            .for_each(|(v, (alpha, inner))| *v = alpha * inner);
    }
    multiply(
        terms.as_mut(),
        v.transpose(),
        block.h.submatrix(0, 0, n, count),
    );
    for j in 0..count {
        for (fit, terms) in panel
            .iter()
            .zip(terms.col_as_slice_mut(j).chunks_mut(points))
        {
            for (t, term) in terms.iter_mut().enumerate() {
                *term = if block.first + j < fit.k {
                    *term * curvatures[(j, t)]
                } else {
                    0.0
                };
            }
        }
    }
    terms
}

//! Tangent features. With u = Hφ′(Wᵀz) and v = α∘Xᵀz:
//!
//! f(z) = 2u·v and ∇f(z) = 2X(α∘u) + 2W(φ″(Wᵀz)∘Hᵀv).

use faer::{Mat, MatRef};
use sharplaw_activation::Order;
use sharplaw_linalg::{Storage, column, column_mut, dot, multiply, multiply_add, norm, product};

use crate::fault::Faults;
use crate::float::{Float, Narrowed};
use crate::{Block, Error, Fault, Fit, Hidden, Response};

/// Models of one n share a product until it has about this many columns.
const COLUMNS: usize = 96;

/// Every model's response at the points `z`, in one pass over the neurons.
///
/// The gradient's three large products are in precision T. All else is f64, f and φ's arguments too.
pub fn respond_ntk<T: Float>(
    hidden: &Hidden<'_, f64>,
    fits: &[Fit<'_>],
    z: MatRef<'_, f64>,
) -> Result<Vec<Result<Response, Fault>>, Error> {
    let inputs = hidden.layer.inputs;
    let mut order: Vec<usize> = (0..fits.len()).collect();
    order.sort_by_key(|&c| (fits[c].alpha.len(), fits[c].k));
    // Each α is scaled to length one, so that the labels' size cannot overflow T.
    let lengths: Vec<f64> = order
        .iter()
        .map(|&c| norm(fits[c].alpha).max(f64::MIN_POSITIVE))
        .collect();
    let alphas: Vec<Vec<f64>> = order
        .iter()
        .zip(&lengths)
        .map(|(&c, length)| fits[c].alpha.iter().map(|a| a / length).collect())
        .collect();
    let sorted: Vec<Fit<'_>> = order
        .iter()
        .zip(&alphas)
        .map(|(&c, alpha)| Fit {
            k: fits[c].k,
            alpha,
        })
        .collect();

    let (mut sums, faults) = (Sums::<T>::new(&sorted, inputs.x, z), Faults::default());
    hidden.for_each_block(
        0..fits.iter().map(|fit| fit.k).max().unwrap_or(0),
        |block| {
            let pre = product(block.w.transpose(), z);
            let at =
                |order| faults.at_test_points(hidden.activation, order, block.first, pre.as_ref());
            sums.add_slopes(block, at(Order::First).as_ref());
            inputs.spend(T::COST * sums.add_curvatures(block, at(Order::Second).as_ref()))
        },
    )?;
    inputs.spend(T::COST * sums.add_points(inputs.x))?;

    let (d, points) = z.shape();
    let mut places = vec![0; fits.len()];
    order
        .iter()
        .enumerate()
        .for_each(|(place, &c)| places[c] = place);
    let respond = |(fit, place): (&Fit<'_>, usize)| {
        hidden.check(fit.alpha.len(), fit.k)?;
        faults.check(1, fit.k)?;
        let (factor, own) = (2.0 * lengths[place], place * points..(place + 1) * points);
        let gradients = sums.gradients.view().get(.., own.clone());
        let values = sums.values[own]
            .iter()
            .map(|value| factor * value)
            .collect();
        Ok(Response::new(
            values,
            Mat::from_fn(d, points, |i, t| factor * gradients[(i, t)].into()),
        ))
    };
    Ok(fits.iter().zip(places).map(respond).collect())
}

/// Half of f and of ∇f, a column for each model and point. The models ascend in n, then in k.
struct Sums<'a, T> {
    fits: &'a [Fit<'a>],
    /// Xᵀz and u, n×T.
    inner: Mat<f64>,
    u: Mat<f64>,
    /// α∘u.
    weighted: Storage<T>,
    values: Vec<f64>,
    gradients: Storage<T>,
}

fn by_n<'a>(fits: &'a [Fit<'a>]) -> impl Iterator<Item = &'a [Fit<'a>]> {
    fits.chunk_by(|a, b| a.alpha.len() == b.alpha.len())
}

impl<'a, T: Float> Sums<'a, T> {
    fn new(fits: &'a [Fit<'a>], x: MatRef<'_, f64>, z: MatRef<'_, f64>) -> Self {
        let ((d, n), columns) = (x.shape(), fits.len() * z.ncols());
        Self {
            fits,
            inner: product(x.transpose(), z),
            u: Mat::zeros(n, z.ncols()),
            weighted: Storage::scratch(n, columns),
            values: vec![0.0; columns],
            gradients: Storage::zeros(d, columns),
        }
    }

    /// Grows u over a block, and takes it up for each model that ends there.
    fn add_slopes(&mut self, block: Block<'_, f64>, slopes: MatRef<'_, f64>) {
        let (first, end, points) = (block.first, block.first + block.h.ncols(), self.u.ncols());
        let mut done = first;
        while done < end {
            let stop = self
                .fits
                .iter()
                .map(|fit| fit.k)
                .filter(|&k| k > done)
                .fold(end, usize::min);
            let neurons = done - first..stop - first;
            multiply_add(
                self.u.as_mut(),
                1.0,
                block.h.get(.., neurons.clone()),
                slopes.get(neurons, ..),
            );
            for (c, fit) in self
                .fits
                .iter()
                .enumerate()
                .filter(|(_, fit)| fit.k == stop)
            {
                for t in 0..points {
                    let terms: Vec<f64> = fit
                        .alpha
                        .iter()
                        .zip(self.u.col_as_slice(t))
                        .map(|(alpha, u)| alpha * u)
                        .collect();
                    self.values[c * points + t] = dot(&terms, self.inner.col_as_slice(t));
                    let out = column_mut(self.weighted.view_mut(), c * points + t);
                    out.iter_mut()
                        .zip(terms)
                        .for_each(|(out, term)| *out = T::round_from(term));
                }
            }
            done = stop;
        }
    }

    /// Adds W(φ″(Wᵀz)∘Hᵀv) over a block. Returns the operations done.
    fn add_curvatures(&mut self, block: Block<'_, f64>, curvatures: MatRef<'_, f64>) -> f64 {
        let (points, h, w) = (
            self.u.ncols(),
            Narrowed::<T>::new(block.h),
            Narrowed::<T>::new(block.w),
        );
        let (mut columns, mut work) = (0..0, 0);
        for panel in by_n(self.fits).flat_map(|group| group.chunks(COLUMNS.div_ceil(points))) {
            columns = columns.end..columns.end + panel.len() * points;
            let reach = |fit: &Fit<'_>| fit.k.saturating_sub(block.first).min(block.h.ncols());
            let (n, count) = (panel[0].alpha.len(), reach(&panel[panel.len() - 1]));
            if count == 0 {
                continue;
            }
            let (mut v, mut terms) = (
                Storage::<T>::scratch(n, columns.len()),
                Storage::<T>::scratch(count, columns.len()),
            );
            for index in 0..columns.len() {
                let factors = panel[index / points]
                    .alpha
                    .iter()
                    .zip(self.inner.col_as_slice(index % points));
                column_mut(v.view_mut(), index)
                    .iter_mut()
                    .zip(factors)
                    .for_each(|(v, (alpha, inner))| *v = T::round_from(alpha * inner));
            }
            multiply(
                terms.view_mut(),
                h.view().get(..n, ..count).transpose(),
                v.view(),
            );
            for index in 0..columns.len() {
                let (own, beyond) =
                    column_mut(terms.view_mut(), index).split_at_mut(reach(&panel[index / points]));
                own.iter_mut()
                    .zip(column(curvatures, index % points))
                    .for_each(|(term, &curvature)| *term = *term * T::round_from(curvature));
                beyond.fill(T::ZERO);
            }
            multiply_add(
                self.gradients.view_mut().get_mut(.., columns.clone()),
                1.0,
                w.view().subcols(0, count),
                terms.view(),
            );
            work += 2 * columns.len() * count * (n + block.w.nrows());
        }
        work as f64
    }

    /// Adds X(α∘u). Returns the operations done.
    fn add_points(&mut self, x: MatRef<'_, f64>) -> f64 {
        let (x, mut columns, mut work) = (Narrowed::<T>::new(x), 0..0, 0);
        for group in by_n(self.fits) {
            let n = group[0].alpha.len();
            columns = columns.end..columns.end + group.len() * self.u.ncols();
            let weighted = self.weighted.view().get(..n, columns.clone());
            multiply_add(
                self.gradients.view_mut().get_mut(.., columns.clone()),
                1.0,
                x.view().subcols(0, n),
                weighted,
            );
            work += 2 * x.view().nrows() * n * columns.len();
        }
        work as f64
    }
}

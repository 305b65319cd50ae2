//! The limit's terms in the eigenbasis of K, on the first n samples.

use faer::{Mat, MatRef};
use sharplaw_core::{Cost, Error, Meter, Sizes};
use sharplaw_linalg::{column, dot, eigen, eigen_scratch_bytes, for_each_column, product};

use super::limit::{LimitTerms, PROBES};

/// An eigendecomposition takes as long as this many times n³ operations of a product.
const EIGEN_WORK: f64 = 14.0;

/// Test points are rotated so many at a time.
const STRIP: usize = 256;

pub(super) struct Spectrum {
    /// The eigenvalues that rounding does not hide, ascending.
    pub values: Vec<f64>,
    /// How far rounding and the kernel's integrals may have moved one.
    pub noise: f64,
    pub of_values: Projection,
    pub of_gradients: Projection,
    /// All the eigenvectors. The last ones belong to `values`.
    all_vectors: Mat<f64>,
    /// (uᵀφ)² for each eigenvector u, a column, and each probe neuron's features φ, a row.
    probe_squares: Mat<f64>,
}

/// A neuron's value or gradient at the test points, against the eigenvectors.
pub(super) struct Projection {
    /// Its mean square.
    pub total: f64,
    pub total_error: f64,
    /// The mean square of its covariance with each eigenvector's feature.
    pub squares: Vec<f64>,
    /// The rounding in each of those.
    pub square_error: f64,
}

impl Spectrum {
    pub fn cost(Sizes { n, points, .. }: Sizes) -> Cost {
        let decomposition = Cost {
            bytes: eigen_scratch_bytes(n as usize, true),
            work: EIGEN_WORK * n.powi(3),
        };
        let rotation = Cost::of_entries(
            n * (2.0 * n + (PROBES + STRIP) as f64),
            2.0 * n * n * (n + points + PROBES as f64),
        );
        decomposition.then(rotation)
    }

    pub fn of(terms: &LimitTerms<'_>, n: usize, meter: &dyn Meter) -> Result<Self, Error> {
        meter.spend(0.0)?;
        let gram = terms.gram.submatrix(0, 0, n, n);
        let (mut values, all_vectors) =
            eigen(gram).map_err(|error| Error::Numerical(error.to_string()))?;
        let sizes = Sizes {
            n: n as f64,
            points: terms.values.ncols() as f64,
            ..Sizes::default()
        };
        meter.spend(Self::cost(sizes).work)?;

        // The same cutoff as the solver's, so both see the same rank.
        let cutoff = n as f64 * f64::EPSILON * values[n - 1];
        let mean_diagonal = values.iter().sum::<f64>() / n as f64;
        values.retain(|&value| value > cutoff.max(f64::MIN_POSITIVE));
        let vectors = all_vectors.subcols(n - values.len(), values.len());

        let mut probe_squares = product(terms.probes.subrows(0, n).transpose(), vectors);
        for_each_column(probe_squares.as_mut(), |_, entries| {
            entries.iter_mut().for_each(|entry| *entry *= *entry);
        });
        Ok(Self {
            noise: cutoff.max((n as f64).sqrt() * terms.entry_error * mean_diagonal),
            of_values: project_values(terms, vectors),
            of_gradients: project_gradients(terms, vectors),
            values,
            probe_squares,
            all_vectors,
        })
    }

    pub fn rank(&self) -> usize {
        self.values.len()
    }

    /// U, n×rank.
    pub fn vectors(&self) -> MatRef<'_, f64> {
        let hidden = self.all_vectors.ncols() - self.rank();
        self.all_vectors.subcols(hidden, self.rank())
    }

    /// Uᵀy.
    pub fn rotate(&self, y: &[f64]) -> Vec<f64> {
        let vectors = self.vectors();
        (0..self.rank())
            .map(|i| dot(column(vectors, i), y))
            .collect()
    }

    /// φᵀRφ for each probe, a row, and each R, a column of its eigenvalues.
    pub fn leverages(&self, resolvents: MatRef<'_, f64>) -> Mat<f64> {
        product(self.probe_squares.as_ref(), resolvents)
    }
}

fn project_values(terms: &LimitTerms<'_>, vectors: MatRef<'_, f64>) -> Projection {
    let (n, points) = (vectors.nrows(), terms.values.ncols());
    let mut squares = vec![0.0; vectors.ncols()];
    for first in (0..points).step_by(STRIP) {
        let strip = terms
            .values
            .submatrix(0, first, n, STRIP.min(points - first));
        let rotated = product(strip.transpose(), vectors);
        for (i, square) in squares.iter_mut().enumerate() {
            *square += dot(rotated.col_as_slice(i), rotated.col_as_slice(i)) / points as f64;
        }
    }
    Projection {
        total: terms.value_power,
        total_error: terms.entry_error * terms.value_power,
        squares,
        // These are squared after the rotation, so their rounding is relative.
        square_error: 0.0,
    }
}

fn project_gradients(terms: &LimitTerms<'_>, vectors: MatRef<'_, f64>) -> Projection {
    let n = vectors.nrows();
    let images = product(terms.gradient_gram.submatrix(0, 0, n, n), vectors);
    let square = |i: usize| dot(column(vectors, i), images.col_as_slice(i));
    let total = terms.gradient_power.unwrap_or(0.0);
    Projection {
        total,
        total_error: terms.entry_error * total,
        squares: (0..vectors.ncols()).map(square).collect(),
        square_error: terms.gradient_gram_rounding(n),
    }
}

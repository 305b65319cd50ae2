//! Eigenvalues of symmetric matrices.
//!
//! A = QTQᵀ by Householder reflections, then the tridiagonal T is diagonalised. If A has low
//! rank, each step of the reduction works on the rounding error of the last, so T trails off as
//! ε, ε², … into subnormal numbers, on which the iteration cannot converge. Entries of T below
//! its own rounding are therefore set to zero in between.

use faer::diag::{Diag, DiagRef};
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::evd::tridiag::tridiag_in_place;
use faer::linalg::evd::{
    ComputeEigenvectors, SelfAdjointEvdParams, self_adjoint_evd_scratch,
    tridiagonal_self_adjoint_evd,
};
use faer::linalg::householder::apply_block_householder_sequence_on_the_left_in_place_with_conj as apply_reflections;
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::linalg::temp_mat_scratch;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Auto, Conj, Mat, MatMut, MatRef, Par};

use crate::{Error, add_scaled, column, dot, frobenius_norm, gram, norm};

/// The eigenvalues, ascending.
pub fn eigenvalues(a: MatRef<'_, f64>) -> Result<Vec<f64>, Error> {
    decompose(a, None)
}

/// The eigenvalues, ascending, and the eigenvectors as columns.
pub fn eigen(a: MatRef<'_, f64>) -> Result<(Vec<f64>, Mat<f64>), Error> {
    let mut vectors = Mat::zeros(a.nrows(), a.nrows());
    Ok((decompose(a, Some(vectors.as_mut()))?, vectors))
}

/// The largest singular value.
pub fn operator_norm(a: MatRef<'_, f64>) -> Result<f64, Error> {
    let size = frobenius_norm(a);
    // The Gram matrix squares the entries, which must stay within the range of f64.
    if size.is_normal() && !(1e-100..1e100).contains(&size) {
        let scaled = Mat::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)] / size);
        return Ok(size * operator_norm(scaled.as_ref())?);
    }
    let tall = if a.nrows() >= a.ncols() {
        a
    } else {
        a.transpose()
    };
    Ok(eigenvalues(gram(tall).as_ref())?
        .last()
        .map_or(0.0, |top| top.max(0.0).sqrt()))
}

/// The most memory that [`eigen`] or, without `vectors`, [`eigenvalues`] allocates for an n×n
/// matrix, its result included: about four such matrices, or one.
pub fn eigen_scratch_bytes(n: usize, vectors: bool) -> f64 {
    let n = n.max(1);
    let matrices = if vectors { 2 } else { 1 };
    let block = recommended_block_size::<f64>(n, n);
    let held = matrices * matrix_bytes(n, n) + matrix_bytes(block, n) + matrix_bytes(n, 12);
    held as f64 + workspace(n, vectors).size_bytes() as f64
}

fn matrix_bytes(rows: usize, columns: usize) -> usize {
    temp_mat_scratch::<f64>(rows, columns).size_bytes()
}

/// faer's workspace for a whole decomposition, less its copy of the matrix.
fn workspace(n: usize, vectors: bool) -> StackReq {
    let wanted = if vectors {
        ComputeEigenvectors::Yes
    } else {
        ComputeEigenvectors::No
    };
    let whole = self_adjoint_evd_scratch::<f64>(n, wanted, Par::Seq, Default::default());
    StackReq::new_aligned::<u8>(whole.size_bytes() - matrix_bytes(n, n), whole.align_bytes())
}

fn decompose(a: MatRef<'_, f64>, mut vectors: Option<MatMut<'_, f64>>) -> Result<Vec<f64>, Error> {
    let n = a.nrows();
    if n == 0 {
        return Ok(Vec::new());
    }
    if n > 256 {
        crate::release_memory();
    }
    let a = Scaled::new(a)?;
    let mut buffer = MemBuffer::new(workspace(n, vectors.is_some()));
    let stack = MemStack::new(&mut buffer);
    let reduced = Tridiagonal::of(&a, stack);

    let divide_and_conquer = <SelfAdjointEvdParams as Auto<f64>>::auto();
    let mut qr_iteration = divide_and_conquer;
    qr_iteration.recursion_threshold = usize::MAX;
    // The slower method is tried only if the faster fails its check.
    for method in [divide_and_conquer, qr_iteration] {
        let Some(values) = reduced.diagonalise(vectors.rb_mut(), method, stack) else {
            continue;
        };
        if a.has_spectrum(&values) && vectors.rb().is_none_or(|u| a.has_vectors(&values, u)) {
            return Ok(values.iter().map(|value| value * a.scale).collect());
        }
    }
    Err(Error::NoConvergence)
}

/// A matrix divided by a power of two, since faer's tolerances assume entries of size about one.
struct Scaled<'a> {
    matrix: MatRef<'a, f64>,
    scale: f64,
}

impl<'a> Scaled<'a> {
    fn new(matrix: MatRef<'a, f64>) -> Result<Self, Error> {
        let mut largest = f64::MIN_POSITIVE;
        for (i, j) in lower_triangle(matrix.nrows()) {
            if !matrix[(i, j)].is_finite() {
                return Err(Error::NotFinite);
            }
            largest = largest.max(matrix[(i, j)].abs());
        }
        let scale = largest.log2().floor().min(1023.0).exp2();
        Ok(Self { matrix, scale })
    }

    fn at(&self, i: usize, j: usize) -> f64 {
        self.matrix[(i, j)] / self.scale
    }

    /// Whether the values have the matrix's trace and Frobenius norm.
    fn has_spectrum(&self, values: &[f64]) -> bool {
        let n = values.len();
        let (mut trace, mut square) = (0.0, 0.0);
        for j in 0..n {
            let below: f64 = (j + 1..n).map(|i| self.at(i, j).powi(2)).sum();
            trace += self.at(j, j);
            square += self.at(j, j).powi(2) + 2.0 * below;
        }
        let allowed = tolerance(n) * square.sqrt();
        let trace_error = (values.iter().sum::<f64>() - trace).abs();
        let norm_error = (norm(values) - square.sqrt()).abs();
        trace_error <= allowed * (n as f64).sqrt() && norm_error <= allowed
    }

    /// Whether AU = UΛ and UᵀU = I, on one vector that mixes all the columns.
    fn has_vectors(&self, values: &[f64], u: MatRef<'_, f64>) -> bool {
        let n = values.len();
        let probe: Vec<f64> = (1..=n).map(|j| ((j * j) as f64).sin()).collect();
        let (mut mixed, mut residual) = (vec![0.0; n], vec![0.0; n]);
        for j in 0..n {
            add_scaled(&mut mixed, probe[j], column(u, j));
            add_scaled(&mut residual, -probe[j] * values[j], column(u, j));
        }
        for (i, j) in lower_triangle(n) {
            residual[i] += self.at(i, j) * mixed[j];
            if i != j {
                residual[j] += self.at(i, j) * mixed[i];
            }
        }
        let returned = (0..n).map(|j| dot(column(u, j), &mixed) - probe[j]);
        let allowed = tolerance(n) * norm(&probe);
        let largest = values[0].abs().max(values[n - 1].abs());
        norm(&residual) <= allowed * largest && norm(&returned.collect::<Vec<_>>()) <= allowed
    }
}

fn lower_triangle(n: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..n).flat_map(move |j| (j..n).map(move |i| (i, j)))
}

/// The backward error that a sound decomposition stays well within.
fn tolerance(n: usize) -> f64 {
    16.0 * (n + 16) as f64 * f64::EPSILON
}

/// A = QTQᵀ.
struct Tridiagonal {
    diagonal: Vec<f64>,
    subdiagonal: Vec<f64>,
    /// Q, as Householder vectors below the subdiagonal and their block factors.
    reflections: Mat<f64>,
    factors: Mat<f64>,
}

impl Tridiagonal {
    fn of(a: &Scaled, stack: &mut MemStack) -> Self {
        let n = a.matrix.nrows();
        let mut reflections = Mat::from_fn(n, n, |i, j| if i >= j { a.at(i, j) } else { 0.0 });
        let mut factors = Mat::zeros(recommended_block_size::<f64>(n, n), n - 1);
        let (t, h) = (reflections.as_mut(), factors.as_mut());
        tridiag_in_place(t, h, Par::Seq, stack, Default::default());

        let mut diagonal: Vec<f64> = (0..n).map(|i| reflections[(i, i)]).collect();
        let mut subdiagonal: Vec<f64> = (1..n).map(|i| reflections[(i, i - 1)]).collect();
        let entries = diagonal.iter().chain(&subdiagonal);
        let largest = entries.fold(0.0, |largest, entry| entry.abs().max(largest));
        for entry in diagonal.iter_mut().chain(&mut subdiagonal) {
            if entry.abs() < f64::EPSILON / 16.0 * largest {
                *entry = 0.0;
            }
        }
        Self {
            diagonal,
            subdiagonal,
            reflections,
            factors,
        }
    }

    /// The eigenvalues, and A's eigenvectors if there is a place for them.
    fn diagonalise(
        &self,
        mut vectors: Option<MatMut<'_, f64>>,
        method: SelfAdjointEvdParams,
        stack: &mut MemStack,
    ) -> Option<Vec<f64>> {
        let n = self.diagonal.len();
        let mut values = Diag::zeros(n);
        tridiagonal_self_adjoint_evd(
            DiagRef::from_slice(&self.diagonal),
            DiagRef::from_slice(&self.subdiagonal),
            values.as_mut(),
            vectors.rb_mut(),
            Par::Seq,
            stack,
            method.into(),
        )
        .ok()?;
        if let Some(vectors) = vectors {
            apply_reflections(
                self.reflections.submatrix(1, 0, n - 1, n - 1),
                self.factors.as_ref(),
                Conj::No,
                vectors.subrows_mut(1, n - 1),
                Par::Seq,
                stack,
            );
        }
        Some(values.column_vector().iter().copied().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_near, outer, random};

    #[test]
    fn an_operator_norm_survives_extreme_scales() {
        for scale in [1e-200, 1.0, 1e200] {
            let a = Mat::from_fn(3, 2, |i, j| scale * [3.0, 4.0, 0.0][i] * [5.0, 12.0][j]);
            assert_near(
                &[operator_norm(a.as_ref()).unwrap() / scale],
                &[65.0],
                1e-12,
            );
        }
    }

    #[test]
    fn the_second_difference_matrix_has_its_known_spectrum_at_any_scale() {
        let n = 150;
        let angle = std::f64::consts::PI / (n + 1) as f64;
        let expected: Vec<f64> = (1..=n)
            .map(|j| 2.0 - 2.0 * (j as f64 * angle).cos())
            .collect();
        for scale in [1e-150, 1.0, 1e150] {
            let a = Mat::from_fn(n, n, |i, j| scale * [2.0, -1.0, 0.0][i.abs_diff(j).min(2)]);
            for values in [
                eigenvalues(a.as_ref()).unwrap(),
                eigen(a.as_ref()).unwrap().0,
            ] {
                assert_near(
                    &values.iter().map(|v| v / scale).collect::<Vec<_>>(),
                    &expected,
                    1e-13,
                );
            }
        }
    }

    /// Holds both calls to the definition, entry by entry, and to the rank.
    fn assert_decomposes(a: &Mat<f64>, rank: usize) {
        let n = a.nrows();
        let (values, u) = eigen(a.as_ref()).unwrap();
        let allowed = 1e-13 * values[n - 1];
        assert_near(&eigenvalues(a.as_ref()).unwrap(), &values, allowed);
        assert_eq!(values.iter().filter(|v| v.abs() > allowed).count(), rank);
        let stretched = Mat::from_fn(n, n, |i, j| u[(i, j)] * values[j]);
        let (rebuilt, identity) = (outer(&stretched, &u), outer(&u, &u));
        for (i, j) in lower_triangle(n) {
            assert_near(&[rebuilt[(i, j)]], &[a[(i, j)]], allowed);
            assert_near(&[identity[(i, j)]], &[f64::from(i == j)], 1e-13);
        }
    }

    #[test]
    fn zero_rows_repeated_rows_and_tiny_blocks_converge() {
        for (seed, n) in [1, 2, 3, 60, 100, 129, 257, 300].into_iter().enumerate() {
            let rows = random(n, 3, seed as u64);
            let gram_of = |entry: &dyn Fn(usize, usize) -> f64| {
                let features = Mat::from_fn(n, 3, entry);
                outer(&features, &features)
            };
            for period in [2, 7, 40] {
                let rank = n.div_ceil(period).min(3);
                for rest in [0.0, 1e-80, 1e-158] {
                    let size = |i: usize| if i.is_multiple_of(period) { 1.0 } else { rest };
                    assert_decomposes(&gram_of(&|i, j| size(i) * rows[(i, j)]), rank);
                }
                let repeated = gram_of(&|i, j| rows[(i % period, j)]);
                assert_decomposes(&repeated, n.min(period).min(3));
            }
            assert_decomposes(&Mat::full(n, n, 1.0), 1);
            assert_decomposes(&Mat::zeros(n, n), 0);
        }
    }

    #[test]
    fn the_check_refuses_a_wrong_decomposition() {
        let features = random(20, 30, 1);
        let a = outer(&features, &features);
        let scaled = Scaled::new(a.as_ref()).unwrap();
        let (mut values, mut u) = eigen(a.as_ref()).unwrap();
        values.iter_mut().for_each(|value| *value /= scaled.scale);
        assert!(scaled.has_spectrum(&values) && scaled.has_vectors(&values, u.as_ref()));
        u[(3, 5)] += 1e-9;
        assert!(!scaled.has_vectors(&values, u.as_ref()));
        values[7] += 1e-9;
        assert!(!scaled.has_spectrum(&values));
    }

    #[test]
    fn the_stated_memory_is_the_peak() {
        for n in [1, 50, 300] {
            let features = random(n, n, 1);
            let a = outer(&features, &features);
            // The first product on a thread reserves its packing buffers.
            eigen(a.as_ref()).unwrap();
            let peaks = [
                allocation_counter::measure(|| drop(eigenvalues(a.as_ref()))),
                allocation_counter::measure(|| drop(eigen(a.as_ref()))),
            ];
            for (peak, vectors) in peaks.iter().zip([false, true]) {
                let (peak, stated) = (peak.bytes_max as f64, eigen_scratch_bytes(n, vectors));
                assert!(
                    peak <= stated && stated <= 1.05 * peak + 1e4,
                    "{peak} {stated}"
                );
            }
        }
    }

    #[test]
    fn a_nan_is_refused() {
        assert_eq!(
            eigenvalues(Mat::full(2, 2, f64::NAN).as_ref()),
            Err(Error::NotFinite)
        );
    }
}

//! Eigenvalues of symmetric matrices.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::{Mat, MatMut, MatRef, Par};

use crate::{Error, gram};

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
    let tall = if a.nrows() >= a.ncols() {
        a
    } else {
        a.transpose()
    };
    Ok(eigenvalues(gram(tall).as_ref())?
        .last()
        .map_or(0.0, |top| top.max(0.0).sqrt()))
}

fn decompose(a: MatRef<'_, f64>, vectors: Option<MatMut<'_, f64>>) -> Result<Vec<f64>, Error> {
    let n = a.nrows();
    if n > 256 {
        crate::release_memory();
    }
    let lower = || (0..n).flat_map(|j| (j..n).map(move |i| a[(i, j)]));
    if !lower().all(f64::is_finite) {
        return Err(Error::NotFinite);
    }
    // faer's tolerances assume entries of size about one.
    let largest = lower().fold(f64::MIN_POSITIVE, |largest, entry| largest.max(entry.abs()));
    let scale = largest.log2().floor().exp2();
    let scaled = Mat::from_fn(n, n, |i, j| if i >= j { a[(i, j)] / scale } else { 0.0 });
    let wanted = if vectors.is_some() {
        ComputeEigenvectors::Yes
    } else {
        ComputeEigenvectors::No
    };
    let mut buffer = MemBuffer::new(self_adjoint_evd_scratch::<f64>(
        n,
        wanted,
        Par::Seq,
        Default::default(),
    ));
    let mut values = Diag::zeros(n);
    let stack = MemStack::new(&mut buffer);
    self_adjoint_evd(
        scaled.as_ref(),
        values.as_mut(),
        vectors,
        Par::Seq,
        stack,
        Default::default(),
    )
    .map_err(|_| Error::NoConvergence)?;
    Ok(values
        .column_vector()
        .iter()
        .map(|value| value * scale)
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_near;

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

    #[test]
    fn a_nan_is_refused() {
        assert_eq!(
            eigenvalues(Mat::full(2, 2, f64::NAN).as_ref()),
            Err(Error::NotFinite)
        );
    }
}

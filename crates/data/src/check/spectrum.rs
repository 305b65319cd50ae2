//! The top of a covariance's spectrum, by subspace iteration, without forming the d×d matrix.

use faer::{Mat, MatRef};
use sharplaw_linalg::{Error, add_scaled, dot, eigen, gram, norm, product};

use crate::columns;
use crate::stream::{Key, Purpose, fill_normal};

const SHOWN: usize = 3;
const BLOCK: usize = 8;
/// Enough for a spike to many digits, and for the edge of a flat spectrum to a few percent.
const ITERATIONS: usize = 20;

/// The largest eigenvalues of XXᵀ/n, descending, and the direction of the first.
pub(super) fn top(points: MatRef<'_, f64>) -> Result<(Vec<f64>, Vec<f64>), Error> {
    let (d, n) = points.shape();
    let key = Key::of_seed(0);
    let mut basis = columns::build(d, BLOCK.min(d), &|j, out| {
        fill_normal(key, Purpose::Probe, j as u64, out)
    });
    for _ in 0..ITERATIONS {
        basis = product(points, product(points.transpose(), basis.as_ref()).as_ref());
        orthonormalise(&mut basis);
    }
    let (values, vectors) =
        eigen(gram(product(points.transpose(), basis.as_ref()).as_ref()).as_ref())?;
    let direction = product(basis.as_ref(), vectors.subcols(values.len() - 1, 1));
    let values = values
        .iter()
        .rev()
        .take(SHOWN)
        .map(|value| value.max(0.0) / n as f64);
    Ok((values.collect(), direction.col_as_slice(0).to_vec()))
}

/// Gram–Schmidt. A column that depends on the earlier ones becomes zero.
fn orthonormalise(basis: &mut Mat<f64>) {
    for j in 0..basis.ncols() {
        let mut vector = basis.col_as_slice(j).to_vec();
        let before = norm(&vector);
        for earlier in columns::iter(basis).take(j) {
            let overlap = dot(&vector, earlier);
            add_scaled(&mut vector, -overlap, earlier);
        }
        let radius = if norm(&vector) > 1e-7 * before {
            1.0
        } else {
            0.0
        };
        columns::rescale(&mut vector, radius);
        basis.col_as_slice_mut(j).copy_from_slice(&vector);
    }
}

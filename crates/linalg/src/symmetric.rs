//! A symmetric matrix times a few vectors.

use faer::MatRef;
use rayon::prelude::*;

use crate::skinny::longest_first;
use crate::{Real, add_scaled, column};

/// Columns read together.
const PANEL: usize = 8;

/// Below this order, one thread is faster.
const THREADED_ORDER: usize = 700;

/// (a + shift·I)x for each vector x, with a cut to the leading block of x's length.
pub fn symmetric_times(a: MatRef<'_, f64>, shift: f64, vectors: &[&[f64]]) -> Vec<Vec<f64>> {
    let order = longest_first(vectors);
    let xs: Vec<&[f64]> = order.iter().map(|&c| vectors[c]).collect();
    let n = xs.first().map_or(0, |x| x.len());
    let parts = if n < THREADED_ORDER {
        1
    } else {
        rayon::current_num_threads().max(2)
    };
    // Columns are cut so that each part holds an equal area of the triangle.
    let edge = |part: usize| {
        let share = 1.0 - (1.0 - part as f64 / parts as f64).sqrt();
        ((share * n as f64) as usize).next_multiple_of(PANEL).min(n)
    };
    let partial: Vec<_> = (0..parts)
        .into_par_iter()
        .map(|part| columns_times(a, edge(part), edge(part + 1), &xs))
        .collect();
    let mut results: Vec<Vec<f64>> = vectors
        .iter()
        .map(|x| x.iter().map(|x| shift * x).collect())
        .collect();
    for part in &partial {
        for (&c, y) in order.iter().zip(part) {
            add_scaled(&mut results[c], 1.0, y);
        }
    }
    results
}

/// The terms that come from columns `from..to` of the lower triangle and from their mirror image.
fn columns_times(a: MatRef<'_, f64>, from: usize, to: usize, xs: &[&[f64]]) -> Vec<Vec<f64>> {
    let mut ys: Vec<Vec<f64>> = xs.iter().map(|x| vec![0.0; x.len()]).collect();
    let mut weights = vec![0.0; PANEL * xs.len()];
    for first in (from..to).step_by(PANEL) {
        let end = (first + PANEL).min(to);
        for (x, y) in xs.iter().zip(&mut ys) {
            let end = end.min(x.len());
            for j in first..end {
                let entries = column(a, j);
                let mut sum = entries[j] * x[j];
                for i in j + 1..end {
                    y[i] += entries[i] * x[j];
                    sum += entries[i] * x[i];
                }
                y[j] += sum;
            }
        }
        let (width, panel) = (end - first, a.get(end.., first..end));
        let below: Vec<&[f64]> = xs
            .iter()
            .filter(|x| x.len() > end)
            .map(|x| &x[end..])
            .collect();
        let weights = &mut weights[..width * below.len()];
        f64::dots(panel, &below, weights);
        for (c, weights) in weights.chunks_mut(width).enumerate() {
            add_scaled(&mut ys[c][first..end], 1.0, weights);
            weights.copy_from_slice(&xs[c][first..end]);
        }
        let mut targets: Vec<&mut [f64]> = ys[..below.len()]
            .iter_mut()
            .map(|y| &mut y[end..])
            .collect();
        f64::axpys(panel, weights, &mut targets);
    }
    ys
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Storage;
    use crate::testing::{assert_near, leading_times, outer, ragged, random};

    #[test]
    fn each_vector_meets_its_own_leading_block() {
        let root = random(733, 3, 1);
        let full = outer(&root, &root);
        let lower = Storage::<f64>::lower_of(full.as_ref(), -0.5);
        let vectors = ragged(&[5, 733, 64, 401, 733]);
        let slices: Vec<&[f64]> = vectors.iter().map(Vec::as_slice).collect();
        for (x, y) in vectors
            .iter()
            .zip(symmetric_times(lower.view(), 0.5, &slices))
        {
            assert_near(&y, &leading_times(&full, x), 1e-11);
        }
    }
}

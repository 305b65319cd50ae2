//! The gradient penalty against least squares on its explicit rows.

use sharplaw_core::KeyValues;
use sharplaw_linalg::{eigen, gram};

use super::*;
use crate::penalty::GRADIENT_PENALTY;

const D: usize = 8;
const N: usize = 12;

/// The shortest least-squares solution of `rows`·θ = y, where y is zero after its given entries.
fn least_squares(rows: &Mat<f64>, y: &[f64]) -> Vec<f64> {
    let (values, vectors) = eigen(gram(rows.transpose().to_owned().as_ref()).as_ref()).unwrap();
    let mut alpha = Mat::<f64>::zeros(rows.nrows(), 1);
    for (r, value) in values.iter().enumerate() {
        if *value > 1e-13 * values[values.len() - 1] {
            let vector = vectors.col_as_slice(r);
            sharplaw_linalg::add_scaled(alpha.col_as_slice_mut(0), dot(vector, y) / value, vector);
        }
    }
    product(rows.transpose(), alpha.as_ref())
        .col_as_slice(0)
        .to_vec()
}

fn solve(
    x: &Mat<f64>,
    y: &[f64],
    (k, m, gamma, shift): (usize, usize, f64, f64),
    formed: bool,
) -> Vec<f64> {
    let keys = KeyValues::default().with(&GRADIENT_PENALTY, gamma);
    let inputs = PenaltyInputs {
        x: x.subcols(0, N),
        u: x.subcols(0, m),
        lengths: &Vec::from_iter((0..m).map(|i| norm(x.col_as_slice(i)))),
        neurons: &neurons(D, 64),
        k,
        activation: &wave(),
        shift,
    };
    let penalty = GradientPenalty::of(&keys).unwrap();
    let system = PenaltySystem::new(penalty, inputs, &Unmetered).unwrap();
    let solution = system
        .solve(&[y], formed, 1e-13, &Unmetered)
        .unwrap()
        .remove(0);
    let error = norm(&solution.error) / norm(&solution.theta);
    assert!(
        solution.converged && error < 1e-8,
        "k = {k}, formed: {formed}: {error:e}"
    );
    solution.theta
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    norm(&Vec::from_iter(a.iter().zip(b).map(|(a, b)| a - b))) / norm(b)
}

#[test]
fn theta_is_the_shortest_minimiser_with_the_matrix_and_without() {
    let (x, y) = (normal(D, 20, 0), normal(N, 1, 100));
    let y = y.col_as_slice(0);
    // Fewer neurons than samples; a unique minimiser; a ridge; and more neurons than rows.
    for case in [
        (7, 12, 0.1, 0.0),
        (40, 20, 0.01, 0.0),
        (60, 5, 0.3, 0.5),
        (150, 4, 0.01, 0.0),
    ] {
        let (k, m, gamma, shift) = case;
        let w = neurons(D, 64).matrix(k);
        let pre = product(x.transpose(), w.as_ref());
        let entry = |row: usize, j: usize| match row.checked_sub(N) {
            None => pre[(row, j)].sin() + pre[(row, j)].powi(2) / 4.0,
            Some(row) if row < m * D => {
                let (i, l) = (row / D, row % D);
                let slope = pre[(i, j)].cos() + pre[(i, j)] / 2.0;
                (gamma * N as f64 / m as f64).sqrt() * norm(x.col_as_slice(i)) * slope * w[(l, j)]
            }
            Some(row) => f64::from(row - m * D == j) * f64::sqrt(shift),
        };
        let expected = least_squares(&Mat::from_fn(N + m * D + k, k, entry), y);
        for formed in [true, false] {
            let error = distance(&solve(&x, y, case, formed), &expected);
            assert!(error < 1e-8, "{case:?}, formed: {formed}: {error:e}");
        }
    }
}

#[test]
fn a_vanishing_penalty_has_a_limit_that_rounding_does_not_hide() {
    let (x, y) = (normal(D, 20, 0), normal(N, 1, 100));
    let at = |gamma: f64, formed| solve(&x, y.col_as_slice(0), (40, 20, gamma, 0.0), formed);
    let smoothest = at(1e-40, true);
    assert!(distance(&at(1e-40, false), &smoothest) < 1e-9);
    // The distance from the limit is in proportion to γ.
    let ratio = distance(&at(1e-7, true), &smoothest) / distance(&at(1e-9, false), &smoothest);
    assert!((ratio / 100.0 - 1.0).abs() < 0.01, "{ratio}");
}

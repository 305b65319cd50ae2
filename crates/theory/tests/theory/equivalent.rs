//! The prediction from the data against its formulas in dense matrices, for φ = x², whose kernel
//! and moments are polynomials.

use std::sync::Arc;

use faer::Mat;
use sharplaw_core::Unmetered;
use sharplaw_theory::{
    Equivalent, EquivalentInputs, PROBES, Prediction, Request, Targets, Withheld,
};

use crate::activations::{LINEAR, Phi, SIGN, SQUARE, TANH};
use crate::assert_near;

const TEST_POINTS: usize = 5;

/// Numbers of mean zero and variance about one, with no pattern that matters here.
fn scattered(rows: usize, columns: usize, salt: usize) -> Mat<f64> {
    Mat::from_fn(rows, columns, |i, j| {
        let place = (salt + i + rows * j + 1) as f64;
        (place * place * 0.618).sin() + (place * place * place * 0.271).cos()
    })
}

struct Task {
    x: Mat<f64>,
    z: Mat<f64>,
    y: Vec<f64>,
    test_y: Vec<f64>,
    lengths: Vec<f64>,
    weight_scale: f64,
    bias: f64,
}

impl Task {
    fn new(d: usize, n: usize, weight_scale: f64, bias: f64) -> Self {
        Self {
            x: scattered(d, n, 0),
            z: scattered(d, TEST_POINTS, 1000),
            y: scattered(n, 1, 2000).col_as_slice(0).to_vec(),
            test_y: scattered(TEST_POINTS, 1, 3000).col_as_slice(0).to_vec(),
            lengths: (1..=TEST_POINTS).map(|t| t as f64).collect(),
            weight_scale,
            bias,
        }
    }

    fn predict(&self, phi: Phi, n: usize, k: f64, ridge: f64) -> Result<Prediction, Withheld> {
        let inputs = EquivalentInputs {
            activation: Arc::new(phi),
            properties: Arc::new(phi.properties()),
            weight_scale: self.weight_scale,
            bias: self.bias,
            x: Arc::new(self.x.clone()),
            n: self.x.ncols(),
            z: self.z.as_ref(),
            lengths: &self.lengths,
            normals: scattered(self.x.nrows() + 1, PROBES, 4000),
        };
        let targets = [Targets {
            train: &self.y[..n],
            test: &self.test_y,
        }];
        let request = Request {
            k,
            ridge,
            targets: 0,
        };
        let equivalent = Equivalent::new(inputs, &Unmetered).unwrap();
        equivalent
            .predict(n, &targets, &[request], &Unmetered)
            .unwrap()[0]
    }

    fn covariance(&self, a: &[f64], b: &[f64]) -> f64 {
        self.weight_scale.powi(2) * dot(a, b) / a.len() as f64 + self.bias.powi(2)
    }

    /// E u²v².
    fn kernel(&self, a: &[f64], b: &[f64]) -> f64 {
        self.covariance(a, a) * self.covariance(b, b) + 2.0 * self.covariance(a, b).powi(2)
    }

    /// The root mean square of S and the test error, with x².
    fn dense(&self, n: usize, k: f64, ridge: f64) -> [f64; 2] {
        let (d, y) = (self.x.nrows(), &self.y[..n]);
        let x = |i: usize| self.x.col_as_slice(i);
        let gram = Mat::from_fn(n, n, |i, j| self.kernel(x(i), x(j)));
        let resolvent = |kappa: f64| {
            inverse(Mat::from_fn(n, n, |i, j| {
                gram[(i, j)] + kappa * f64::from(i == j)
            }))
        };
        let (mut low, mut high) = (0.0, ridge + trace(&gram));
        for _ in 0..100 {
            let kappa = f64::midpoint(low, high);
            match kappa - ridge > kappa / k * trace(&times(&gram, &resolvent(kappa))) {
                true => high = kappa,
                false => low = kappa,
            }
        }
        let r = resolvent(low);
        let kr = times(&gram, &r);
        let rkr = times(&r, &kr);
        let m = Mat::from_fn(n, n, |i, j| 2.0 * r[(i, j)] - rkr[(i, j)]);
        let v = form(y, &rkr, y) / (k - trace(&times(&kr, &kr)));

        let slope = self.weight_scale.powi(2) / d as f64;
        let (mut square, mut error) = (0.0, 0.0);
        for t in 0..TEST_POINTS {
            let z = self.z.col_as_slice(t);
            let variance = self.covariance(z, z);
            let mut gradient = v * 4.0 * slope * (d as f64 * variance + 2.0 * slope * dot(z, z));
            for l in 0..d {
                let entry = |i: usize| {
                    let own = 2.0 * self.covariance(x(i), x(i)) * z[l];
                    slope * (own + 4.0 * self.covariance(x(i), z) * x(i)[l])
                };
                let row: Vec<f64> = (0..n).map(entry).collect();
                gradient += form(&row, &r, y).powi(2) - v * form(&row, &m, &row);
            }
            square += self.lengths[t].powi(2) * gradient;
            let cross: Vec<f64> = (0..n).map(|i| self.kernel(x(i), z)).collect();
            error += (form(&cross, &r, y) - self.test_y[t]).powi(2);
            error += v * (self.kernel(z, z) - form(&cross, &m, &cross));
        }
        [
            (square / TEST_POINTS as f64).sqrt(),
            error / TEST_POINTS as f64,
        ]
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn trace(a: &Mat<f64>) -> f64 {
    (0..a.nrows()).map(|i| a[(i, i)]).sum()
}

fn times(a: &Mat<f64>, b: &Mat<f64>) -> Mat<f64> {
    let n = a.nrows();
    Mat::from_fn(n, n, |i, j| (0..n).map(|l| a[(i, l)] * b[(l, j)]).sum())
}

fn form(left: &[f64], a: &Mat<f64>, right: &[f64]) -> f64 {
    let terms = right.iter().enumerate();
    terms
        .map(|(j, right)| dot(left, a.col_as_slice(j)) * right)
        .sum()
}

/// Of a positive definite matrix, by Gauss–Jordan elimination in place.
fn inverse(mut a: Mat<f64>) -> Mat<f64> {
    let n = a.nrows();
    for p in 0..n {
        let pivot = std::mem::replace(&mut a[(p, p)], 1.0);
        (0..n).for_each(|j| a[(p, j)] /= pivot);
        for i in (0..n).filter(|&i| i != p) {
            let factor = std::mem::take(&mut a[(i, p)]);
            for j in 0..n {
                let above = a[(p, j)];
                a[(i, j)] -= factor * above;
            }
        }
    }
    a
}

#[test]
fn it_follows_its_formulas_on_any_leading_samples() {
    for (weight_scale, bias) in [(1.0, 0.0), (1.7, 0.6)] {
        let task = Task::new(8, 14, weight_scale, bias);
        for (n, k, ridge) in [
            (14, 5.0, 0.0),
            (14, 13.0, 0.0),
            (14, 14.0, 1e-4),
            (14, 40.0, 0.0),
            (14, 40.0, 0.3),
            (9, 4.0, 0.3),
            (1, 3.0, 0.0),
            (9, f64::INFINITY, 0.01),
        ] {
            let found = task.predict(SQUARE, n, k, ridge).unwrap();
            let [sensitivity, test_mse] = task.dense(n, k, ridge);
            assert_near(found.sensitivity.unwrap(), sensitivity, 1e-9);
            assert_near(found.test_mse, test_mse, 1e-9);
        }
    }
}

/// In three dimensions x² has six features, so any more neurons span them and the draw is of no account.
#[test]
fn a_kernel_of_low_rank_diverges_at_its_rank_and_is_its_limit_beyond() {
    let task = Task::new(3, 14, 1.0, 0.0);
    assert_eq!(task.predict(SQUARE, 14, 6.0, 0.0), Err(Withheld::Diverges));
    let [sensitivity, test_mse] = task.dense(14, f64::INFINITY, 1e-6);
    for k in [7.0, 14.0, f64::INFINITY] {
        let found = task.predict(SQUARE, 14, k, 0.0).unwrap();
        assert_near(found.sensitivity.unwrap(), sensitivity, 1e-5);
        assert_near(found.test_mse, test_mse, 1e-5);
    }
}

/// A large bias hides the slope of 2x + 1 in K's small eigenvalues, which Q would square.
#[test]
fn an_ill_conditioned_kernel_keeps_its_digits() {
    let sensitivity = |bias: f64| {
        let found = Task::new(4, 12, 1.0, bias).predict(LINEAR, 12, 50.0, 0.0);
        found.unwrap().sensitivity.unwrap()
    };
    assert_near(sensitivity(1e4), sensitivity(1.0), 1e-5);
}

#[test]
fn what_rounding_hides_is_withheld() {
    let task = Task::new(1, 60, 1.0, 0.0);
    assert_eq!(
        task.predict(TANH, 60, 500.0, 0.0),
        Err(Withheld::Unresolved)
    );
    assert!(task.predict(TANH, 60, 500.0, 1e-3).is_ok());
}

#[test]
fn a_jump_leaves_the_test_error_alone() {
    let found = Task::new(8, 14, 1.0, 0.0)
        .predict(SIGN, 14, 40.0, 0.0)
        .unwrap();
    assert!(found.sensitivity.is_none() && found.test_mse > 0.0);
}

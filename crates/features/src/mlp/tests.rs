//! Training against finite differences of the loss, written out by its definition.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use faer::Mat;
use sharplaw_core::{Error, KeyValues, Meter, Unmetered};
use sharplaw_linalg::{dot, norm};
use sharplaw_solvers::Algorithm;

use super::{Mlp, PARAMETRIZATION, ZERO_START};
use crate::keys::{BIAS, DEPTH, OUTPUT_SCALE, WEIGHT_SCALE};
use crate::schedule::{BATCH, LEARNING_RATE, METHOD, TRAIN_EPSILON};
use crate::tests::{KEY, neurons, normal, points, wave};
use crate::*;

const SGD: f64 = 2.0;
const ADAM: f64 = 3.0;

struct Case {
    family: &'static dyn Family,
    keys: KeyValues,
    x: Mat<f64>,
    labels: Vec<f64>,
    k: usize,
    options: TrainingOptions,
}

/// Each layer's weights, a neuron after another, and then its biases.
type Parameters = Vec<Vec<f64>>;

impl Case {
    fn new(keys: KeyValues, [d, n, k, outputs]: [usize; 4]) -> Self {
        Self {
            family: &Mlp,
            keys,
            x: normal(d, n, 0),
            labels: normal(n * outputs, 1, 1 << 20).col_as_slice(0).to_vec(),
            k,
            options: TrainingOptions::default(),
        }
    }

    fn train(&self, epochs: usize, meter: &dyn Meter) -> Result<Trained, Error> {
        let Training::Descent(trainer) = self.family.training(&self.keys) else {
            panic!("a trained model");
        };
        let set = TrainingSet {
            points: points(&self.x),
            labels: &self.labels,
            fixed_length: None,
            neurons: &neurons(self.x.nrows(), 64),
            streams: KEY,
            k: self.k,
            activation: &wave(),
            ridge: 0.0,
        };
        trainer.start(set, self.options, meter)?.checkpoint(epochs)
    }

    fn parameters_after(&self, epochs: usize) -> Parameters {
        let predictor = self.train(epochs, &Unmetered).unwrap().predictor;
        let arrays = predictor.arrays();
        let trained = arrays
            .iter()
            .filter(|array| array.name.ends_with("_trained"));
        let columns = trained.map(|array| array.entries.col_iter());
        columns
            .map(|columns| columns.flat_map(|column| column.iter().copied()).collect())
            .collect()
    }

    fn g(&self, parameters: &Parameters, x: &[f64]) -> Vec<f64> {
        let [weight_scale, bias] = [&WEIGHT_SCALE, &BIAS].map(|key| self.keys.or_default(key));
        let mut a = x.to_vec();
        let mut u = Vec::new();
        for layer in parameters.chunks(2) {
            let neurons = layer[0].chunks(a.len()).zip(&layer[1]);
            u = neurons
                .map(|(w, b)| weight_scale * dot(w, &a) + bias * b)
                .collect();
            a = u.iter().map(|u| u.sin() + u * u / 4.0).collect();
        }
        u
    }

    fn loss_at(&self, now: &Parameters, start: &Parameters, sample: usize, x: &[f64]) -> f64 {
        let s = self.keys.or_default(&OUTPUT_SCALE);
        let subtracted = self.keys.or_default(&ZERO_START);
        let outputs = self.g(now, x).into_iter().zip(self.g(start, x));
        let labels = &self.labels[sample * outputs.len()..];
        let residuals = outputs
            .zip(labels)
            .map(|((g, g0), y)| s * (g - subtracted * g0) - y);
        residuals.map(|r| r * r / 2.0).sum()
    }

    /// The point that stands for a sample under an ℓ₂ budget.
    fn attacked(&self, now: &Parameters, start: &Parameters, sample: usize) -> Vec<f64> {
        let centre = self.x.col_as_slice(sample);
        let Some(radius) = self.keys.get(&TRAIN_EPSILON) else {
            return centre.to_vec();
        };
        let loss = |x: &[f64]| self.loss_at(now, start, sample, x);
        let mut met = vec![centre.to_vec()];
        for step in 0..5 {
            let gradient = differences(&met[step], loss);
            if norm(&gradient) == 0.0 {
                break;
            }
            let offset =
                |i: usize| met[step][i] - centre[i] + radius / 2.0 * gradient[i] / norm(&gradient);
            let offset: Vec<f64> = (0..centre.len()).map(offset).collect();
            let scale = (radius / norm(&offset)).min(1.0);
            met.push(
                centre
                    .iter()
                    .zip(offset)
                    .map(|(x, offset)| x + scale * offset)
                    .collect(),
            );
        }
        met.into_iter()
            .max_by(|a, b| loss(a).total_cmp(&loss(b)))
            .unwrap()
    }

    /// Full-batch steps, by the textbook's recursion.
    fn expected_after(&self, steps: i32) -> Parameters {
        let start = self.parameters_after(0);
        let rate = self.keys.or_default(&LEARNING_RATE);
        let n = self.x.ncols();
        let mut now = start.clone();
        let mut moments: Vec<_> = now
            .iter()
            .map(|array| vec![(0.0, 0.0); array.len()])
            .collect();
        for t in 1..=steps {
            let before = now.clone();
            let batch: Vec<_> = (0..n).map(|i| self.attacked(&before, &start, i)).collect();
            for (index, array) in now.iter_mut().enumerate() {
                let gradient = differences(array, |changed| {
                    let mut tried = before.clone();
                    tried[index] = changed.to_vec();
                    (0..n)
                        .map(|i| self.loss_at(&tried, &start, i, &batch[i]))
                        .sum::<f64>()
                        / n as f64
                });
                let is_scaled = index % 2 == 0 && self.keys.is_set(&PARAMETRIZATION);
                let inputs = if is_scaled {
                    array.len() / before[index + 1].len()
                } else {
                    1
                };
                let root = (inputs as f64).sqrt();
                for ((value, g), (m, v)) in array.iter_mut().zip(gradient).zip(&mut moments[index])
                {
                    let g = g / root;
                    *m = 0.9 * *m + 0.1 * g;
                    *v = 0.999 * *v + 0.001 * g * g;
                    let adam = *m
                        / (1.0 - 0.9_f64.powi(t))
                        / ((*v / (1.0 - 0.999_f64.powi(t))).sqrt() + 1e-8);
                    *value -= rate / root
                        * if self.keys.get(&METHOD) == Some(SGD) {
                            g
                        } else {
                            adam
                        };
                }
            }
        }
        now
    }

    #[track_caller]
    fn assert_follows_the_recursion(&self, steps: usize) {
        let found = self.parameters_after(steps).concat();
        let expected = self.expected_after(steps as i32).concat();
        assert_ne!(found, self.parameters_after(0).concat());
        for (found, expected) in found.iter().zip(expected) {
            assert!(
                (found - expected).abs() < 1e-8,
                "{found} is not {expected}: {:?}",
                self.keys
            );
        }
    }
}

/// A gradient by central differences of the fourth order.
fn differences(at: &[f64], f: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    const H: f64 = 5e-4;
    let derivative = |i: usize| {
        let moved = |steps: f64| {
            let mut point = at.to_vec();
            point[i] += steps * H;
            f(&point)
        };
        (8.0 * (moved(1.0) - moved(-1.0)) - (moved(2.0) - moved(-2.0))) / (12.0 * H)
    };
    (0..at.len()).map(derivative).collect()
}

fn keys(method: f64, depth: f64) -> KeyValues {
    let optimiser = KeyValues::default()
        .with(&METHOD, method)
        .with(&LEARNING_RATE, 0.02);
    optimiser
        .with(&DEPTH, depth)
        .with(&WEIGHT_SCALE, 0.8)
        .with(&BIAS, 0.3)
}

#[test]
fn the_first_steps_follow_the_gradient_of_the_loss() {
    for method in [SGD, ADAM] {
        for (depth, outputs, ntk, zero_start) in
            [(1, 1, 0, 0), (2, 3, 1, 0), (3, 1, 1, 1), (2, 3, 0, 1)]
        {
            let keys = keys(method, depth.into())
                .with(&PARAMETRIZATION, ntk.into())
                .with(&ZERO_START, zero_start.into())
                .with(&OUTPUT_SCALE, 1.5);
            Case::new(keys, [3, 5, 4, outputs]).assert_follows_the_recursion(3);
        }
    }
}

#[test]
fn a_batch_of_several_blocks_is_one_step() {
    Case::new(keys(SGD, 1.0), [2, 1100, 2, 1]).assert_follows_the_recursion(2);
}

#[test]
fn adversarial_steps_are_taken_at_the_points_of_projected_ascent() {
    for zero_start in [0.0, 1.0] {
        let keys = keys(SGD, 2.0)
            .with(&TRAIN_EPSILON, 0.3)
            .with(&ZERO_START, zero_start);
        let case = Case::new(keys, [3, 4, 3, 3]);
        // A network that starts at zero has no gradient in its points until it has moved.
        case.assert_follows_the_recursion(3);
    }
}

#[test]
fn gradients_and_pullbacks_are_those_of_the_values() {
    let keys = keys(ADAM, 2.0)
        .with(&ZERO_START, 1.0)
        .with(&OUTPUT_SCALE, 2.0);
    let case = Case::new(keys, [3, 5, 4, 3]);
    let [start, now] = [0, 4].map(|epochs| case.parameters_after(epochs));
    let predictor = case.train(4, &Unmetered).unwrap().predictor;
    let (z, weights) = (normal(3, 2, 50), normal(3, 2, 60));
    let direct = predictor
        .pull_back(z.as_ref(), weights.as_ref(), &Unmetered)
        .unwrap();
    let evaluation = predictor.evaluate(z.as_ref(), &Unmetered).unwrap();
    for found in [direct, evaluation.pull_back(weights.as_ref())] {
        let w = weights.col_as_slice(1);
        let f = |z: &[f64]| 2.0 * (dot(w, &case.g(&now, z)) - dot(w, &case.g(&start, z)));
        assert!((dot(w, &found.values[3..]) - f(z.col_as_slice(1))).abs() < 1e-13);
        for (i, expected) in differences(z.col_as_slice(1), f).iter().enumerate() {
            assert!((found.gradients[(i, 1)] - expected).abs() < 1e-10);
        }
    }
}

#[test]
fn no_digit_of_the_weights_depends_on_the_threads() {
    let mut case = Case::new(keys(ADAM, 2.0).with(&BATCH, 150.0), [290, 200, 290, 3]);
    case.options.allows_single = true;
    let on = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap().install(|| case.parameters_after(1))
    };
    assert!(on(1) == on(3));
}

#[test]
fn features_that_are_kept_train_as_those_that_are_not() {
    let mut case = Case::new(keys(ADAM, 2.0).with(&BATCH, 300.0), [4, 1100, 6, 3]);
    case.family = &RandomFeatures;
    let again = case.train(3, &Unmetered).unwrap();
    case.options.keep_features = true;
    let kept = case.train(3, &Unmetered).unwrap();
    assert_eq!(
        kept.algorithm,
        Algorithm::Adam {
            steps: 12,
            single: false
        }
    );
    assert!(norm(&kept.fitted) > 0.1);
    for (kept, again) in kept.fitted.iter().zip(again.fitted) {
        assert!((kept - again).abs() < 1e-12);
    }
}

/// Stops after a hundred calls.
struct Impatient(AtomicUsize);

impl Meter for Impatient {
    fn spend(&self, _: f64) -> Result<(), Error> {
        match self.0.fetch_add(1, Relaxed) < 100 {
            true => Ok(()),
            false => Err(Error::Stopped),
        }
    }
}

#[test]
fn a_stop_is_heard_inside_one_large_batch() {
    for family in [&Mlp as &dyn Family, &RandomFeatures] {
        let mut case = Case::new(keys(SGD, 1.0), [2, 20_000, 2, 1]);
        case.family = family;
        let meter = Impatient(AtomicUsize::new(0));
        assert_eq!(case.train(1_000_000, &meter).err(), Some(Error::Stopped));
        // The first batch alone has 157 chunks.
        assert!(meter.0.load(Relaxed) < 120);
    }
}

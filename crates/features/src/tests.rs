use faer::{Mat, MatRef};
use sharplaw_activation::{Activation, EvalError, Order};
use sharplaw_data::{Key, Purpose, draw_neuron, fill_normal};
use sharplaw_linalg::{dot, gram, product};

use crate::*;

const KEY: Key = Key {
    seed: 7,
    trial: 0,
    salt: 0,
};

/// sin x + x²/4, which fails above a limit.
struct Wave(f64);

impl Activation for Wave {
    fn eval(&self, order: Order, x: &[f64], y: &mut [f64]) -> Result<(), EvalError> {
        for (y, &x) in y.iter_mut().zip(x) {
            if x > self.0 {
                return Err(EvalError("too far".into()));
            }
            *y = [x.sin() + x * x / 4.0, x.cos() + x / 2.0, 0.5 - x.sin()][order as usize];
        }
        Ok(())
    }
}

const WAVE: Wave = Wave(f64::INFINITY);

fn normal(rows: usize, columns: usize, first: u64) -> Mat<f64> {
    let mut matrix = Mat::zeros(rows, columns);
    (0..columns).for_each(|j| {
        fill_normal(
            KEY,
            Purpose::Probe,
            first + j as u64,
            matrix.col_as_slice_mut(j),
        )
    });
    matrix
}

fn inputs(x: &Mat<f64>, block: usize) -> Inputs<'_> {
    Inputs {
        x: x.as_ref(),
        neurons: &|j, out| draw_neuron(KEY, j, out),
        block,
        meter: &|_| true,
    }
}

#[track_caller]
fn assert_gradients_match_differences(respond: impl Fn(MatRef<'_, f64>) -> Response, z: &Mat<f64>) {
    let gradients = respond(z.as_ref()).gradients;
    for axis in 0..z.nrows() {
        let moved = |step: f64| {
            respond(
                Mat::from_fn(z.nrows(), z.ncols(), |i, t| {
                    z[(i, t)] + step * f64::from(i == axis)
                })
                .as_ref(),
            )
            .values
        };
        for (t, (up, down)) in moved(1e-5).iter().zip(moved(-1e-5)).enumerate() {
            let (difference, exact) = ((up - down) / 2e-5, gradients[(axis, t)]);
            assert!(
                (difference - exact).abs() < 1e-7 * (10.0 + exact.abs()),
                "{difference} is not {exact}"
            );
        }
    }
}

#[test]
fn gradients_match_finite_differences_and_the_interaction_matrix() {
    let (x, z, alpha) = (normal(6, 11, 0), normal(6, 3, 100), normal(11, 1, 200));
    let layer = Layer::new(inputs(&x, 8));
    for features in [Features::Random, Features::Tangent] {
        let hidden = Hidden::new(&layer, &WAVE, features);
        let fits = [(13, 11), (21, 4), (3, 11), (16, 4)].map(|(k, n)| Fit {
            k,
            alpha: &alpha.col_as_slice(0)[..n],
        });
        for (c, fit) in fits.iter().enumerate() {
            assert_gradients_match_differences(
                |z| hidden.respond(&fits, z).unwrap().remove(c).unwrap(),
                &z,
            );
            let mut interaction = Interaction::new(&hidden, z.as_ref());
            hidden
                .for_each_block(0..fit.k, |block| interaction.add(block, &[]))
                .unwrap();
            let n = fit.alpha.len();
            let expected = product(interaction.matrix(2, n).as_ref(), alpha.subrows(0, n));
            let gradients = hidden
                .respond(&fits, z.as_ref())
                .unwrap()
                .remove(c)
                .unwrap()
                .gradients;
            assert!((0..6).all(|i| (gradients[(i, 2)] - expected[(i, 0)]).abs() < 1e-11));
        }
    }
}

#[test]
fn f_at_the_training_points_is_the_kernel_times_alpha_kept_or_drawn_again() {
    let (x, alpha) = (normal(5, 9, 0), normal(9, 1, 200));
    let (alpha, inner) = (alpha.col_as_slice(0), gram(x.as_ref()));
    for (features, keep) in [Features::Random, Features::Tangent]
        .into_iter()
        .flat_map(|f| [(f, false), (f, true)])
    {
        let mut layer = Layer::new(inputs(&x, 550));
        if keep {
            layer.keep(700).unwrap();
        }
        let hidden = Hidden::new(&layer, &WAVE, features).stored(None);
        let mut kernel = match features {
            Features::Random => Kernel::random(inputs(&x, 550)),
            Features::Tangent => Kernel::tangent(inputs(&x, 550), inner.as_ref()),
        };
        hidden
            .for_each_block(0..700, |block| kernel.add(block))
            .unwrap();
        let response = hidden
            .respond(&[Fit { k: 700, alpha }], x.as_ref())
            .unwrap()
            .remove(0)
            .unwrap();
        let row = |i: usize| {
            (0..9)
                .map(|j| kernel.lower()[(i.max(j), i.min(j))])
                .collect::<Vec<_>>()
        };
        let mut routes: Vec<(usize, f64)> = response.values.into_iter().enumerate().collect();
        routes.extend(
            response
                .fitted
                .into_iter()
                .flatten()
                .enumerate()
                .chain(kernel.witnessed(alpha)),
        );
        assert!(
            routes.len() > 9
                && routes
                    .iter()
                    .all(|&(i, value)| (value - dot(&row(i), alpha)).abs() < 1e-9)
        );
    }
}

#[test]
fn a_fault_spoils_exactly_the_models_that_include_it() {
    let x = normal(4, 12, 0);
    let (layer, mut w) = (Layer::<f64>::new(inputs(&x, 5)), Mat::zeros(4, 20));
    inputs(&x, 5).draw(0, w.as_mut());
    let pre = product(x.transpose(), w.as_ref());
    let hidden = Hidden::new(&layer, &Wave(1.7), Features::Random);
    hidden.for_each_block(0..20, |_| Ok(())).unwrap();
    assert!(
        hidden
            .check(12, 20)
            .unwrap_err()
            .to_string()
            .ends_with("failed: too far")
    );
    for (n, k) in (1..=12).flat_map(|n| (1..=20).map(move |k| (n, k))) {
        let spoilt = (0..n).any(|i| (0..k).any(|j| pre[(i, j)] > 1.7));
        assert_eq!(hidden.check(n, k).is_err(), spoilt, "n = {n}, k = {k}");
    }
}

#[test]
fn a_network_step_follows_its_tangent_kernel_and_its_gradients_match_differences() {
    for n in [7, 14] {
        let (x, gap) = (normal(5, n, 0), normal(n, 1, 200));
        let network = Network::new(inputs(&x, 8), &WAVE, 6, 3.0);
        let start = network.untrained().unwrap();
        let direction = network.direction(&start, gap.col_as_slice(0)).unwrap();
        let expected = network.tangent_times(&start, gap.col_as_slice(0)).unwrap();
        let nudged = network.step(&start, &direction, 1e-7).unwrap();
        assert!(
            nudged
                .outputs
                .iter()
                .zip(&expected)
                .all(|(f, e)| (f / 1e-7 - e).abs() < 1e-5)
        );

        let moved = network.step(&start, &direction, 0.01).unwrap();
        let (neurons, _) = network.neurons(&moved);
        let values = network
            .respond(neurons.as_ref(), x.as_ref())
            .unwrap()
            .values;
        assert!(
            values
                .iter()
                .zip(&moved.outputs)
                .all(|(a, b)| (a - b).abs() < 1e-11)
        );
        assert_gradients_match_differences(
            |z| network.respond(neurons.as_ref(), z).unwrap(),
            &normal(5, 2, 100),
        );
    }
}

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_activation::{Activation, EvalError, Order};
use sharplaw_core::{Evaluation, Predictor, Unmetered};
use sharplaw_data::{Key, Purpose, draw_neuron, fill_normal};
use sharplaw_linalg::{dot, norm, product};
use sharplaw_train::LeastSquares;

use crate::network::weights::Objective;
use crate::*;

mod deep;
mod penalty;

pub(crate) const KEY: Key = Key {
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

pub(crate) fn wave() -> Arc<dyn Activation> {
    Arc::new(Wave(f64::INFINITY))
}

fn feature_maps() -> impl Iterator<Item = Arc<dyn FeatureMap>> {
    FAMILIES.iter().filter_map(|family| family.features())
}

pub(crate) fn normal(rows: usize, columns: usize, first: u64) -> Mat<f64> {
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

pub(crate) fn points(x: &Mat<f64>) -> Points {
    Points {
        all: Arc::new(x.clone()),
        n: x.ncols(),
    }
}

pub(crate) fn neurons(d: usize, block: usize) -> Neurons {
    Neurons::new(d, |j, out| draw_neuron(KEY, j, out)).in_blocks_of(block)
}

fn layer<T: Float>(x: &Mat<f64>, block: usize) -> Arc<Layer<T>> {
    Arc::new(Layer::new(points(x), neurons(x.nrows(), block)))
}

fn fit(k: usize, alpha: &[f64]) -> Fit<'_> {
    Fit {
        k,
        alpha,
        entry_error: 0.0,
    }
}

fn respond(
    features: &dyn FeatureMap,
    hidden: &Hidden<f64>,
    fits: &[Fit<'_>],
    z: MatRef<'_, f64>,
    gradients: Gradients,
) -> Vec<Response> {
    let responses = features.respond(hidden, fits, z, gradients, &Unmetered);
    responses.unwrap().into_iter().map(Result::unwrap).collect()
}

#[track_caller]
fn assert_gradients_match_differences(
    respond: impl Fn(MatRef<'_, f64>) -> Evaluation,
    z: &Mat<f64>,
) {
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
fn gradients_match_finite_differences_the_predictor_and_the_interaction_matrix() {
    let (x, z, alpha) = (normal(6, 11, 0), normal(6, 3, 100), normal(11, 1, 200));
    for features in feature_maps() {
        let hidden = Hidden::new(&layer(&x, 8), &wave(), features.order());
        let fits =
            [(13, 11), (21, 4), (3, 11), (16, 4)].map(|(k, n)| fit(k, &alpha.col_as_slice(0)[..n]));
        for (c, fit) in fits.iter().enumerate() {
            let evaluate = |z: MatRef<'_, f64>| {
                respond(&*features, &hidden, &fits, z, Gradients::Double)
                    .remove(c)
                    .evaluation
            };
            assert_gradients_match_differences(evaluate, &z);
            let together = evaluate(z.as_ref());
            let predictor = features
                .predictor(&hidden, fit.k, &[fit.alpha], &Unmetered)
                .unwrap();
            let alone = predictor.evaluate(z.as_ref(), &Unmetered).unwrap();
            let mut interaction = features.interaction(&hidden, z.as_ref());
            let add = |block: Block<'_, f64>| interaction.add(block, &[], &Unmetered);
            hidden.for_each_block(0..fit.k, &Unmetered, add).unwrap();
            let n = fit.alpha.len();
            let expected = product(interaction.matrix(2, n).as_ref(), alpha.subrows(0, n));
            for found in [&together, &alone] {
                assert!((0..6).all(|i| (found.gradients[(i, 2)] - expected[(i, 0)]).abs() < 1e-11));
            }
            assert!((alone.values[2] - together.values[2]).abs() < 1e-11);
        }
    }
}

#[test]
fn points_beyond_one_pass_get_what_they_get_alone() {
    let (x, z, alpha) = (
        normal(3, 5, 0),
        normal(3, POINTS_AT_ONCE + 2, 100),
        normal(5, 1, 9),
    );
    let last = z.subcols(POINTS_AT_ONCE + 1, 1);
    for features in feature_maps() {
        let hidden = Hidden::new(&layer(&x, 8), &wave(), features.order());
        let fits = [fit(7, alpha.col_as_slice(0))];
        let predictor = features
            .predictor(&hidden, fits[0].k, &[fits[0].alpha], &Unmetered)
            .unwrap();
        let alone = predictor.evaluate(last, &Unmetered).unwrap();
        let in_a_pass = respond(&*features, &hidden, &fits, z.as_ref(), Gradients::Double);
        let predicted = predictor.evaluate(z.as_ref(), &Unmetered).unwrap();
        for all in [&in_a_pass[0].evaluation, &predicted] {
            let t = all.points() - 1;
            assert_eq!(t, POINTS_AT_ONCE + 1);
            assert!((all.values[t] - alone.values[0]).abs() < 1e-12);
            assert!((all.gradients[(2, t)] - alone.gradients[(2, 0)]).abs() < 1e-12);
        }
    }
}

#[test]
fn f_at_the_training_points_is_the_kernel_times_alpha_kept_or_drawn_again() {
    let (x, alpha) = (normal(5, 9, 0), normal(9, 1, 200));
    let alpha = alpha.col_as_slice(0);
    for (features, keep) in feature_maps().flat_map(|f| [(f.clone(), false), (f, true)]) {
        let mut layer = Layer::new(points(&x), neurons(5, 550));
        if keep {
            layer.keep(700, &Unmetered).unwrap();
        }
        let hidden = Hidden::new(&Arc::new(layer), &wave(), features.order()).stored(None);
        let point_kernel = features.point_kernel(&points(&x));
        let mut kernel = features.kernel(&points(&x), point_kernel.as_ref().map(|p| p.view()));
        let add = |block: Block<'_, f64>| kernel.add(block, &Unmetered);
        hidden.for_each_block(0..700, &Unmetered, add).unwrap();
        let fits = [fit(700, alpha)];
        let response = respond(&*features, &hidden, &fits, x.as_ref(), Gradients::Double).remove(0);
        let row = |i: usize| Vec::from_iter((0..9).map(|j| kernel.lower()[(i.max(j), i.min(j))]));
        let mut routes = Vec::from_iter(response.evaluation.values.into_iter().enumerate());
        routes.extend(response.fitted.into_iter().flatten().enumerate());
        routes.extend(kernel.witnessed(alpha));
        assert!(routes.len() > 9);
        assert!(
            routes
                .iter()
                .all(|&(i, value)| (value - dot(&row(i), alpha)).abs() < 1e-9)
        );
    }
}

#[test]
fn the_tangent_kernels_witnesses_expose_a_wrong_product() {
    let (x, alpha) = (normal(5, 9, 0), normal(9, 1, 200));
    let hidden = Hidden::new(&layer(&x, 8), &wave(), Order::First);
    let wrong = points(&x).gram(1.0 + 1e-6);
    let mut kernel = NeuralTangent.kernel(&points(&x), Some(wrong.view()));
    let add = |block: Block<'_, f64>| kernel.add(block, &Unmetered);
    hidden.for_each_block(0..20, &Unmetered, add).unwrap();
    let (row, witnessed) = kernel.witnessed(alpha.col_as_slice(0))[0];
    let formed = (0..9).map(|j| kernel.lower()[(j, row)] * alpha[(j, 0)]);
    assert!((formed.sum::<f64>() / witnessed - 1.0 - 1e-6).abs() < 1e-12);
}

/// The largest true error of ‖∇f‖ over the stated one.
fn understatement(single: &Response, double: &Response) -> f64 {
    let ratio = |(t, scale): (usize, &PointScale)| {
        let [single, double] =
            [single, double].map(|r| norm(r.evaluation.gradients.col_as_slice(t)));
        (single - double).abs() / scale.gradient_error
    };
    single
        .scales
        .iter()
        .enumerate()
        .map(ratio)
        .fold(0.0, f64::max)
}

#[test]
fn single_precision_states_its_error_with_offsets_cancellation_and_underflow() {
    let n = 300;
    // Alternating signs cancel what the points have in common.
    let alpha = Vec::from_iter((0..n).map(|i| [1.0, -1.0][i % 2]));
    let fits = [fit(200, &alpha), fit(900, &alpha)];
    for (d, offset, z_scale) in [
        (2, 0.0, 1.0),
        (50, 0.0, 1.0),
        (4, 300.0, 1.0),
        (4, 0.0, 1e-44),
    ] {
        let (x, z) = (normal(d, n, 0), normal(d, 8, 1000));
        let x = Mat::from_fn(d, n, |i, j| x[(i, j)] + offset);
        let z = Mat::from_fn(d, 8, |i, j| z_scale * (z[(i, j)] + offset));

        let hidden = Hidden::new(&layer(&x, 512), &wave(), Order::First);
        let [single, double] = [Gradients::Single, Gradients::Double]
            .map(|gradients| respond(&NeuralTangent, &hidden, &fits, z.as_ref(), gradients));
        for (single, double) in single.iter().zip(&double) {
            assert!(
                understatement(single, double) < 1.0,
                "ntk, d = {d}, {offset}"
            );
        }

        let hidden = Hidden::new(&layer(&x, 512), &wave(), Order::Value);
        let double = respond(
            &*feature_maps().next().unwrap(),
            &hidden,
            &fits,
            z.as_ref(),
            Gradients::Double,
        );
        let hidden = Hidden::<f32>::new(&layer(&x, 512), &wave(), Order::Value);
        let single = respond_rf::<f32, f32>(&hidden, &fits, z.as_ref(), &Unmetered).unwrap();
        for (single, double) in single.iter().flatten().zip(&double) {
            assert!(
                understatement(single, double) < 1.0,
                "rf, d = {d}, {offset}: {}",
                understatement(single, double)
            );
        }
    }
}

#[test]
fn a_fault_spoils_exactly_the_models_that_include_it() {
    let x = normal(4, 12, 0);
    let pre = product(x.transpose(), neurons(4, 5).matrix(20).as_ref());
    let failing: Arc<dyn Activation> = Arc::new(Wave(1.7));
    let hidden = Hidden::<f64>::new(&layer(&x, 5), &failing, Order::Value);
    hidden
        .for_each_block(0..20, &Unmetered, |_| Ok(()))
        .unwrap();
    let fault = hidden.check(12, 20).unwrap_err();
    assert!(fault.to_string().ends_with("failed: too far"));
    for (n, k) in (1..=12).flat_map(|n| (1..=20).map(move |k| (n, k))) {
        let spoilt = (0..n).any(|i| (0..k).any(|j| pre[(i, j)] > 1.7));
        assert_eq!(hidden.check(n, k).is_err(), spoilt, "n = {n}, k = {k}");
    }
}

#[test]
fn a_network_step_follows_its_tangent_kernel_and_its_gradients_match_differences() {
    for n in [7, 14] {
        let (x, residual) = (normal(5, n, 0), normal(n, 1, 200));
        let residual = residual.col_as_slice(0);
        let set = TrainingSet {
            fixed_length: None,
            streams: KEY,
            ridge: 0.0,
            points: points(&x),
            labels: residual,
            neurons: &neurons(5, 8),
            k: 6,
            activation: &wave(),
        };
        let objective = Objective::new(&set, 3.0, &Unmetered);
        let start = objective.untrained().unwrap();
        let direction = objective.direction(&start, residual).unwrap();
        let expected = objective.tangent_times(&start, residual).unwrap();
        let nudged = objective.step(&start, &direction, 1e-7).unwrap();
        let mut pairs = nudged.outputs.iter().zip(&expected);
        assert!(pairs.all(|(f, e)| (f / 1e-7 - e).abs() < 1e-5));

        let moved = objective.step(&start, &direction, 0.01).unwrap();
        let (model, _) = objective.model(&moved);
        let evaluate = |z: MatRef<'_, f64>| model.evaluate(z, &Unmetered).unwrap();
        let values = evaluate(x.as_ref()).values;
        assert!(
            values
                .iter()
                .zip(&moved.outputs)
                .all(|(a, b)| (a - b).abs() < 1e-11)
        );
        assert_gradients_match_differences(evaluate, &normal(5, 2, 100));
    }
}

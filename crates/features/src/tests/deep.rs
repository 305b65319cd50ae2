//! Whole kernels against their own predictors, and those against finite differences.

use sharplaw_core::KeyValues;
use sharplaw_theory::Effort;

use super::*;
use crate::keys::{BIAS, DEPTH, WEIGHT_SCALE};

type MakePredictor<'a> = dyn Fn(&[&[f64]]) -> Arc<dyn Predictor> + 'a;

/// Each whole kernel on the points `x`, and its name.
fn kernels(x: &Mat<f64>) -> Vec<(String, Box<dyn BuiltKernel>)> {
    let activation = NamedActivation::new("wave".into(), wave());
    let neurons = neurons(x.nrows(), 64);
    let mut built = Vec::new();
    for family in [&RandomFeatures as &dyn Family, &MlpTangent] {
        for (depth, k) in [(1.0, 11.0), (3.0, 11.0), (2.0, f64::INFINITY)] {
            let keys = KeyValues::default().with(&DEPTH, depth);
            let keys = keys.with(&WEIGHT_SCALE, 0.8).with(&BIAS, 0.3);
            let Training::Whole(kernel) = family.training_at(k, &keys) else {
                continue;
            };
            let inputs = KernelInputs {
                points: points(x),
                neurons: &neurons,
                streams: KEY,
                k: 11,
                activation: &activation,
                effort: Effort::Usual,
            };
            let name = format!("{family:?}, depth {depth}, k = {k}");
            built.push((name, kernel.build(inputs, &Unmetered).unwrap()));
        }
    }
    assert_eq!(built.len(), 5);
    built
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], name: &str) {
    let difference: Vec<f64> = found.iter().zip(expected).map(|(a, b)| a - b).collect();
    assert_eq!(found.len(), expected.len());
    assert!(
        norm(&difference) < 1e-9 * norm(expected),
        "{name}: {found:?} is not {expected:?}"
    );
}

#[test]
fn a_model_at_its_training_points_is_its_kernel_times_alpha() {
    let (x, alpha) = (normal(4, 9, 0), normal(7, 1, 50));
    let alpha = alpha.col_as_slice(0);
    for (name, kernel) in kernels(&x) {
        let lower = kernel.gram(&Unmetered).unwrap();
        let row = |i: usize| (0..7).map(|j| lower[(i.max(j), i.min(j))] * alpha[j]).sum();
        let at_points = kernel.at(x.as_ref(), &Unmetered).unwrap();
        let values = at_points.evaluate(alpha).unwrap().values;
        assert_near(&values, &(0..9).map(row).collect::<Vec<f64>>(), &name);
        assert_near(
            &[at_points.feature_norm(2).powi(2)],
            &[lower[(2, 2)]],
            &name,
        );
    }
}

#[test]
fn gradients_match_differences_and_the_interaction_matrix() {
    let (x, z, alpha) = (normal(4, 70, 0), normal(4, 3, 100), normal(67, 1, 200));
    for (name, kernel) in kernels(&x) {
        let predictor = kernel.predictor(&[alpha.col_as_slice(0)]);
        let evaluate = |z: MatRef<'_, f64>| predictor.evaluate(z, &Unmetered).unwrap();
        assert_gradients_match_differences(evaluate, &z);
        let at_points = kernel.at(z.as_ref(), &Unmetered).unwrap();
        let interaction = at_points.interaction(1, 67).unwrap();
        let gradient = product(interaction.as_ref(), alpha.as_ref());
        let expected = evaluate(z.as_ref()).gradients;
        assert_near(gradient.col_as_slice(0), expected.col_as_slice(1), &name);
    }
}

#[test]
fn several_outputs_are_each_its_own_model_and_pull_back_to_their_sum() {
    let (x, z) = (normal(4, 9, 0), normal(4, 400, 100));
    let (alpha, weights) = (normal(9, 3, 600), normal(3, 400, 700));
    let alphas = [0, 1, 2].map(|c| alpha.col_as_slice(c));
    let check = |name: &str, make: &MakePredictor<'_>| {
        let alone = |alpha| make(&[alpha]).evaluate(z.as_ref(), &Unmetered).unwrap();
        let expected = Evaluation::stack(alphas.map(alone).into());
        let together = make(&alphas).evaluate(z.as_ref(), &Unmetered).unwrap();
        assert_near(&together.values, &expected.values, name);
        let [found, last] = [&together, &expected].map(|all| all.gradients.col_as_slice(1198));
        assert_near(found, last, name);

        let pulled = make(&alphas).pull_back(z.as_ref(), weights.as_ref(), &Unmetered);
        let (pulled, expected) = (pulled.unwrap(), expected.pull_back(weights.as_ref()));
        assert_near(&pulled.values, &expected.values, name);
        let [found, last] = [&pulled, &expected].map(|all| all.gradients.col_as_slice(399));
        assert_near(found, last, name);
    };
    for (name, kernel) in kernels(&x) {
        check(&name, &|alphas| kernel.predictor(alphas));
    }
    for features in feature_maps() {
        let hidden = Hidden::new(&layer(&x, 8), &wave(), features.order());
        check("one layer", &|alphas| {
            features.predictor(&hidden, 20, alphas, &Unmetered).unwrap()
        });
    }
}

//! The library's progress, cancellation, errors and warnings, and activations that misbehave.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use sharplaw::{Activation, Dataset, ErrorKind, Experiment, Inputs, Model};

use crate::support::{Scratch, close};

const OWN: &str = r#"
    trials = 3
    data = { source = "gaussian", d = 6, n = 4 }
    model = { kind = "rf", activation = "own", k = 30 }
"#;

fn points(n: usize) -> Vec<[f64; 3]> {
    (0..n)
        .map(|i| [1.0, 2.3, 3.7].map(|rate| (rate * (i * i + 1) as f64).sin()))
        .collect()
}

fn labels(n: usize) -> Vec<f64> {
    (0..n).map(|i| (i as f64).cos()).collect()
}

/// sin x, of which `meddle` is told at each call and may change the value.
fn sine(meddle: impl Fn() -> f64 + Send + Sync + 'static) -> Activation {
    let function = move |x: f64| {
        let factor = meddle();
        [factor * x.sin(), factor * x.cos(), -factor * x.sin()]
    };
    Activation::from_fn("own", function).unwrap()
}

#[test]
fn a_kernel_that_disagrees_with_its_features_is_refused() {
    let (calls, drifts) = (AtomicUsize::new(0), Arc::new(AtomicBool::new(false)));
    let armed = drifts.clone();
    let drifting = sine(move || match drifts.load(Relaxed) {
        true => 1.0 + 1e-6 * (calls.fetch_add(1, Relaxed) % 7) as f64,
        false => 1.0,
    });
    let fit = || Model::random_features(drifting.clone(), 20).fit(&points(5), &labels(5));
    fit().unwrap();
    armed.store(true, Relaxed);
    let error = fit().unwrap_err();
    assert!(
        error.to_string().contains("disagrees with its features"),
        "{error}"
    );
    assert_eq!(error.kind(), ErrorKind::Numerical);
}

#[test]
fn a_fit_warns_of_lost_digits_and_of_a_singular_kernel() {
    let fit = |activation: &str, n: usize| {
        let model = Model::random_features(Activation::new(activation).unwrap(), 200);
        model
            .fit(&points(n), &labels(n))
            .unwrap()
            .warnings()
            .join("\n")
    };
    assert_eq!(fit("tanh", 5), "");
    assert!(fit("x", 5).contains("singular"));
    assert!(fit("x + 1e-6 * x^2", 5).contains("digits are lost"));
}

#[test]
fn a_batch_gives_what_its_points_give_alone() {
    for model in [Model::random_features, Model::neural_tangent] {
        let fitted = model(sine(|| 1.0), 40).fit(&points(6), &labels(6)).unwrap();
        let batch = fitted.evaluate(&points(9)).unwrap();
        assert_eq!(batch.len(), 9);
        for (found, z) in batch.iter().zip(points(9)) {
            assert!(close(found.value, fitted.predict(&z).unwrap(), 1e-10));
            assert!(close(
                found.gradient[1],
                fitted.gradient(&z).unwrap()[1],
                1e-10
            ));
            assert!(close(
                found.sensitivity,
                fitted.sensitivity(&z).unwrap(),
                1e-10
            ));
        }
        assert!(fitted.evaluate(&points(0)).unwrap().is_empty());
        assert_eq!(
            fitted.evaluate(&[[1.0]]).unwrap_err().kind(),
            ErrorKind::Data
        );
    }
}

#[test]
fn an_experiment_on_arrays_gives_the_single_models_sensitivity() {
    let (x, y, z) = (points(6), labels(6), [[0.5, -1.0, 0.25]]);
    let data = Dataset::new(&x, &y).unwrap().with_test(&z, &[0.0]).unwrap();
    let inputs = Inputs::new().dataset("mine", data).activation(sine(|| 1.0));
    let sets = ["data={ source = 'mine', n = 6, shuffle = false }"];
    let results = Experiment::parse_with(OWN, &sets, &inputs)
        .unwrap()
        .run()
        .unwrap();
    let row = results.rows().next().unwrap();
    let fitted = Model::random_features(sine(|| 1.0), 30)
        .fit(&x, &y)
        .unwrap();
    assert_eq!(row.text("data"), Some("mine"));
    assert!(close(
        row.number("sensitivity").unwrap(),
        fitted.sensitivity(&z[0]).unwrap(),
        1e-9
    ));
}

#[test]
fn a_cancelled_run_keeps_its_work_and_progress_rises_to_one() {
    let scratch = Scratch::new();
    let shares = Arc::new(Mutex::new(Vec::new()));
    let seen = shares.clone();
    let experiment = Experiment::parse(OWN, &["model.activation=tanh", "trials=300"]).unwrap();
    let experiment = experiment
        .threads(1)
        .on_progress(move |share| seen.lock().unwrap().push(share));
    let parts = scratch.path("out/parts");
    let cancelled = experiment.clone().cancel_when(move || parts.exists());
    assert_eq!(
        cancelled.run_into(scratch.path("out")).unwrap_err().kind(),
        ErrorKind::Cancelled
    );
    assert!(!crate::sweeps::stored_rows(&scratch.path("out")).is_empty());

    shares.lock().unwrap().clear();
    assert_eq!(
        experiment
            .run_into(scratch.path("out"))
            .unwrap()
            .rows()
            .len(),
        300
    );
    let shares = shares.lock().unwrap();
    assert!(shares.is_sorted() && shares.len() > 1 && shares.last() == Some(&1.0));
}

#[test]
fn errors_say_what_they_are_about() {
    let scratch = Scratch::new();
    scratch.write("other/notes.txt", "mine");
    let parse = |set: &str| Experiment::parse(OWN, &["model.activation=tanh", set]);
    let absent = "data={ source = 'files', train = 'absent.csv', label = 0, n = 2 }";
    let kinds = [
        parse("trials=0").unwrap_err(),
        parse(absent).unwrap().run().unwrap_err(),
        parse("trials=1").unwrap().memory(1000).run().unwrap_err(),
        parse("trials=1")
            .unwrap()
            .run_into(scratch.path("other"))
            .unwrap_err(),
    ];
    let expected = [
        ErrorKind::Config,
        ErrorKind::Data,
        ErrorKind::Resources,
        ErrorKind::Folder,
    ];
    assert_eq!(kinds.map(|error| error.kind()), expected);
}

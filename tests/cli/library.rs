//! The library, against the executable and against finite differences.

use sharplaw::{Activation, Experiment, Model};

use crate::support::{Scratch, close, number};

const POINTS: [[f64; 3]; 4] = [
    [1.0, 0.5, -1.0],
    [0.25, 1.5, 1.0],
    [-1.0, 1.0, 0.5],
    [0.5, -0.75, 1.25],
];
const LABELS: [f64; 4] = [1.0, -1.0, 0.5, 2.0];
const Z: [f64; 3] = [0.75, 1.0, -0.5];

fn own_tanh() -> Activation {
    let tanh = |x: f64| {
        let t = x.tanh();
        [t, 1.0 - t * t, -2.0 * t * (1.0 - t * t)]
    };
    Activation::from_fn("own", tanh).unwrap()
}

fn models(k: usize) -> [Model; 2] {
    [
        Model::random_features(own_tanh(), k),
        Model::neural_tangent(own_tanh(), k),
    ]
}

#[test]
fn an_experiment_gives_the_rows_of_the_executable() {
    let scratch = Scratch::new();
    let config = "data = { source = 'cube', d = 8, n = 6 }\nmodel = { kind = 'rf', activation = ['cos', 'x'], k = 4 }";
    let expected = scratch.run("run", config, &["--set", "trials=2"]);
    let results = Experiment::load(scratch.path("run.toml"), &["trials=2"])
        .unwrap()
        .run()
        .unwrap();
    assert_eq!(
        (results.rows().len(), results.failed()),
        (expected.len(), 0)
    );
    for (row, expected) in results.rows().zip(&expected) {
        assert_eq!(row.trial().to_string(), expected["trial"]);
        for column in results.columns() {
            match row.number(column) {
                Some(value) => assert!(close(value, number(expected, column), 1e-9), "{column}"),
                None => assert_eq!(row.text(column).unwrap_or_default(), expected[column]),
            }
        }
    }
    let cell = results.cells().next().unwrap();
    let [a, b] = [0, 1].map(|trial| number(&expected[trial], "sensitivity"));
    assert!(close(
        cell.mean("sensitivity").unwrap(),
        (a + b) / 2.0,
        1e-9
    ));
    assert!(close(
        cell.standard_error("sensitivity").unwrap(),
        (a - b).abs() / 2.0,
        1e-6
    ));
    assert!(
        !results.warnings().is_empty(),
        "k < n makes the kernel singular"
    );
}

#[test]
fn a_failed_cell_is_a_row_and_not_an_error() {
    let config = "trials = 1\ndata = { source = 'cube', d = 8, n = 6 }\nmodel = { kind = 'rf', activation = 'cos', k = 9 }";
    let experiment =
        Experiment::parse(config, &["solver.method=gd", "solver.max_steps=1"]).unwrap();
    let results = experiment.run().unwrap();
    let row = results.rows().next().unwrap();
    assert!(row.failure().is_some() && results.failed() == 1);
    assert_eq!(
        (row.number("k"), row.number("sensitivity")),
        (Some(9.0), None)
    );
}

#[test]
fn one_fit_is_the_first_trial_of_an_experiment_on_the_same_points() {
    let scratch = Scratch::new();
    let line = |([a, b, c], y): (&[f64; 3], &f64)| format!("{a},{b},{c},{y}\n");
    scratch.write(
        "train.csv",
        POINTS.iter().zip(&LABELS).map(line).collect::<String>(),
    );
    scratch.write("test.csv", line((&Z, &0.0)));
    let config = "seed = 5
        trials = 1
        data = { source = 'files', train = 'train.csv', test = 'test.csv', label = -1, n = 4 }
        model = { kind = ['rf', 'ntk'], activation = 'tanh', k = 30 }
        solver = { ridge = 0.01, precision = 'f64' }";
    let rows = scratch.run("run", config, &[]);
    for (model, row) in models(30).into_iter().zip(&rows) {
        let fitted = model.seed(5).ridge(0.01).fit(&POINTS, &LABELS).unwrap();
        assert!(close(
            fitted.sensitivity(&Z).unwrap(),
            number(row, "sensitivity"),
            1e-9
        ));
    }
    assert_eq!(rows.len(), 2);
}

#[test]
fn a_fit_interpolates_and_its_gradient_is_its_slope() {
    for model in models(30) {
        let fitted = model.fit(&POINTS, &LABELS).unwrap();
        assert_eq!(fitted.rank(), Some(4));
        for (point, label) in POINTS.iter().zip(LABELS) {
            assert!(close(fitted.predict(point).unwrap(), label, 1e-9));
        }
        for (axis, slope) in fitted.gradient(&Z).unwrap().into_iter().enumerate() {
            let at = |step: f64| {
                let mut z = Z;
                z[axis] += step;
                fitted.predict(&z).unwrap()
            };
            assert!(close((at(1e-5) - at(-1e-5)) / 2e-5, slope, 1e-6));
        }
    }
}

#[test]
fn parameters_reach_the_activation() {
    let fit = |activation: Result<Activation, _>| {
        let fitted = Model::random_features(activation.unwrap(), 30).fit(&POINTS, &LABELS);
        fitted.unwrap().sensitivity(&Z).unwrap()
    };
    let named = fit(Activation::with_parameters("leaky_relu", &[("slope", 0.5)]));
    assert!(close(named, fit(Activation::new("max(x, x / 2)")), 1e-9));
}

#[test]
fn bad_arrays_are_errors_that_name_the_place() {
    let [model, _] = models(5);
    let fitted = model.fit(&POINTS, &LABELS).unwrap();
    let errors = [
        (
            model.fit(&[vec![1.0, 2.0], vec![3.0]], &[0.0, 1.0]).err(),
            "point 1 has length 1",
        ),
        (
            model.fit(&[[1.0, f64::NAN]], &[0.0]).err(),
            "point 0 has NaN at index 1",
        ),
        (
            model.fit(&POINTS, &[0.0]).err(),
            "labels has length 1, where 4",
        ),
        (model.fit(&POINTS[..0], &[]).err(), "at least one point"),
        (models(0)[0].fit(&POINTS, &LABELS).err(), "one neuron"),
        (
            model.clone().ridge(-1.0).fit(&POINTS, &LABELS).err(),
            "ridge",
        ),
        (fitted.predict(&[1.0]).err(), "has length 1, where 3"),
        (
            fitted.gradient(&[0.0, f64::INFINITY, 0.0]).err(),
            "inf at index 1",
        ),
    ];
    for (error, words) in errors {
        assert!(
            error
                .as_ref()
                .is_some_and(|error| error.to_string().contains(words)),
            "{error:?}"
        );
    }
}

// Callers rely on these auto traits, so losing one has to break the build.
const _: () = {
    const fn shareable<T: Send + Sync>() {}
    shareable::<(Activation, Model, sharplaw::Fitted)>();
    shareable::<(Experiment, sharplaw::Results, sharplaw::Error)>();
};

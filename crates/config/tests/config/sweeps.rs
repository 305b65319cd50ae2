//! What a valid config means.

use std::path::Path;

use sharplaw_data::{
    Class, Classes, Column, Covariance, Files, Labelling, Origin, Sampler, Step, TableOptions,
    Teacher,
};
use sharplaw_runner::{Experiment, TestPoints, Weights};
use sharplaw_solvers::DescentLimits;
use sharplaw_sweep::{Method, Precision, Scale, Settings, Width};

use crate::{BASE, Cells, parse, with};

const ARRAYS: &str = "data={ source = 'files', train_x = 'x.npy', train_y = 'y.npy', n = 'd / 2' }";

fn widths(k: &str) -> Vec<f64> {
    let cells = with(&[&format!("model.k={k}")]).cells_at(100).unwrap();
    cells.iter().map(|cell| cell.k.as_f64()).collect()
}

fn labels(activation: &str) -> Vec<String> {
    let experiment = with(&[&format!("model.activation={activation}")]);
    experiment
        .activations
        .iter()
        .map(|one| one.label.clone())
        .collect()
}

/// The names of the key columns after the fixed ones, without those that describe the data.
fn further_keys(experiment: &Experiment) -> Vec<String> {
    let keys = experiment.columns().keys.into_iter().skip(9);
    keys.filter(|key| !key.appended)
        .map(|key| key.name.into())
        .collect()
}

#[test]
fn defaults_are_the_documented_ones() {
    let experiment = with(&[]);
    let settings = Settings {
        metrics: Settings::metrics_with(&[]),
        ..Settings::default()
    };
    assert_eq!(
        format!("{:?}", experiment.settings),
        format!("{settings:?}")
    );
    assert_eq!(experiment.trials, 10);
    let [data] = &experiment.data[..] else {
        panic!("one source")
    };
    assert_eq!(
        data.spec.origin,
        Origin::Sampler(Sampler::Gaussian(Covariance::Identity))
    );
    assert_eq!(data.test_points, TestPoints::Exactly(32));
    let labelling = Labelling {
        teacher: Teacher::None,
        noise: 1.0,
        flip: 0.0,
    };
    assert_eq!(data.labellings, [labelling]);
    let [cell] = &experiment.cells_at(100).unwrap()[..] else {
        panic!("one cell")
    };
    assert_eq!((cell.ridge, cell.keys.iter().count()), (0.0, 0));
}

#[test]
fn every_setting_reaches_the_sweep() {
    let experiment = with(&[
        "seed=9007199254740993",
        "draws=independent",
        "data.test_points=3",
        "solver={ precision = 'f64', method = 'gd', max_steps = 1e3, tolerance = 1e-4 }",
        "measure={ scale = 'sqrt_d', extra = ['spectrum', 'interaction', 'attack'], save = true }",
    ]);
    let settings = Settings {
        seed: 9_007_199_254_740_993,
        independent: true,
        precision: Precision::F64,
        method: Method::Gd,
        descent: DescentLimits {
            max_steps: 1000,
            tolerance: 1e-4,
        },
        scale: Scale::SqrtD,
        metrics: Settings::metrics_with(&["spectrum", "interaction", "attack"]),
        save: sharplaw_sweep::Save::All,
        keep_models: false,
        predict_only: false,
        validating: false,
    };
    assert_eq!(
        format!("{:?}", experiment.settings),
        format!("{settings:?}")
    );
    assert_eq!(experiment.data[0].test_points, TestPoints::Exactly(3));
}

#[test]
fn ranges_include_their_end_and_never_pass_it() {
    assert_eq!(
        widths("{ from = 10, to = 30, step = 10 }"),
        [10.0, 20.0, 30.0]
    );
    assert_eq!(
        widths("{ from = 10, to = 39, step = 10 }"),
        [10.0, 20.0, 30.0]
    );
    assert_eq!(widths("{ from = 7, to = 7, step = 10 }"), [7.0]);
    assert_eq!(
        widths("{ from = 10, to = 1e3, points = 5 }"),
        [10.0, 32.0, 100.0, 316.0, 1000.0]
    );
}

#[test]
fn sizes_round_to_the_nearest_and_repeats_are_dropped() {
    assert_eq!(
        widths("[9.6, 10, 3, { from = 1, to = 3, points = 50 }]"),
        [10.0, 3.0, 1.0, 2.0]
    );
    assert_eq!(widths("['inf', 5, inf]"), [f64::INFINITY, 5.0]);
}

#[test]
fn formulas_follow_the_sizes_before_them() {
    let experiment = with(&[
        "data.d=[4, 100]",
        "data.n=['d^1.5 / 2', 3]",
        "model.k={ from = 'n', to = 'n + d', step = 'd' }",
    ]);
    assert_eq!(experiment.data[0].dimensions, [4, 100]);
    let sizes = |d| {
        let cells = experiment.cells_at(d).unwrap().into_iter();
        cells
            .map(|cell| (cell.n, cell.k.finite().unwrap()))
            .collect::<Vec<_>>()
    };
    assert_eq!(sizes(4), [(4, 4), (4, 8), (3, 3), (3, 7)]);
    assert_eq!(sizes(100), [(500, 500), (500, 600), (3, 3), (3, 103)]);
}

#[test]
fn ranges_give_the_decimals_that_a_user_would_write() {
    let tenths = ["-0.3", "-0.2", "-0.1", "0", "0.1", "0.2", "0.3"];
    assert_eq!(
        labels("{ name = 'blend', t = { from = -0.3, to = 0.3, step = 0.1 } }"),
        tenths.map(|t| format!("blend(t={t})"))
    );
    let cells =
        with(&["solver.ridge=[-0.0, 0, { from = 1e-20, to = 1e-17, points = 4 }]"]).cells_at(100);
    let ridges: Vec<f64> = cells.unwrap().iter().map(|cell| cell.ridge).collect();
    assert_eq!(ridges, [0.0, 1e-20, 1e-19, 1e-18, 1e-17]);
}

#[test]
fn parameters_are_swept_as_a_product_and_get_columns() {
    let activation = "['x^2', 'x^2', 'blend', { name = 'blend', t = [0, 0.5], a = [1, 2] }]";
    let expected = [
        "x^2",
        "blend",
        "blend(a=1,t=0)",
        "blend(a=2,t=0)",
        "blend(a=1,t=0.5)",
        "blend(a=2,t=0.5)",
    ];
    assert_eq!(labels(activation), expected);

    let experiment = with(&[&format!("model.activation={activation}")]);
    assert_eq!(further_keys(&experiment), ["param_a", "param_t"]);
    let cells = experiment.cells_at(100).unwrap();
    let row = |index: usize| {
        let setting = sharplaw_runner::OpenedSource {
            d: 100,
            outputs: 1,
            test_points: Some(32),
            scale: Scale::Norm,
        };
        let keys = experiment.keys(&experiment.columns(), &experiment.data[0], setting, &cells);
        keys[index]
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        row(0),
        "rf gaussian x^2 100 20 50 50 0 norm   none 1 none identity 32"
    );
    assert_eq!(
        row(1),
        "rf gaussian blend 100 20 50 50 0 norm 1 0.1 none 1 none identity 32"
    );
}

#[test]
fn the_output_scale_multiplies_only_the_networks_cells() {
    let experiment = with(&[
        "model.kind=['ntk', 'network']",
        "model.output_scale=[1, 10]",
        "measure.extra=['spectrum', 'attack']",
    ]);
    assert_eq!(further_keys(&experiment), ["output_scale", "delta"]);
    let cells = experiment.cells_at(100).unwrap().into_iter();
    let cells: Vec<_> = cells
        .map(|cell| {
            (
                cell.family.name(),
                cell.coordinate("output_scale").number(),
                cell.coordinate("delta").number().unwrap(),
            )
        })
        .collect();
    let expected = [
        ("ntk", None, 0.01),
        ("ntk", None, 0.1),
        ("network", Some(1.0), 0.01),
        ("network", Some(1.0), 0.1),
        ("network", Some(10.0), 0.01),
        ("network", Some(10.0), 0.1),
    ];
    assert_eq!(cells, expected);
}

#[test]
fn a_teacher_turns_the_default_noise_off() {
    let experiment = with(&["data.teacher=sign(x)", "data.covariance.spikes=[9, 4]"]);
    let origin = Origin::Sampler(Sampler::Gaussian(Covariance::Spikes(vec![9.0, 4.0])));
    assert_eq!(experiment.data[0].spec.origin, origin);
    let labelling = &experiment.data[0].labellings[0];
    assert_eq!(
        (labelling.teacher.name(), labelling.noise),
        ("sign(x)", 0.0)
    );

    let both = with(&["data.teacher=['none', 'linear']"]);
    let noises = both.data[0]
        .labellings
        .iter()
        .map(|labelling| labelling.noise);
    assert_eq!(noises.collect::<Vec<_>>(), [1.0, 0.0]);
}

#[test]
fn a_key_applies_to_those_of_a_blocks_sources_that_have_it() {
    let experiment = with(&[
        "data.source=['sphere', 'gaussian', 'generator', 'mnist']",
        "data.covariance.power_law={ from = 0, to = 1, step = 0.5 }",
        "data.latent=[2, 3]",
        "data.depth=2",
        "data.teacher=['linear', 'quadratic']",
    ]);
    let found = experiment
        .data
        .iter()
        .map(|data| (&*data.name, data.labellings.len()));
    let mut expected = vec![("sphere", 2)];
    expected.extend([("gaussian", 2); 3]);
    expected.extend([("generator", 2), ("generator", 2), ("mnist", 1)]);
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

#[test]
fn an_override_reaches_every_block_of_data_or_the_one_that_it_numbers() {
    let blocks = "data=[{ source = 'sphere', d = 3, n = 2 }, { source = 'cube', d = 3, n = 2 }]";
    let experiment = with(&[blocks, "data.d=5", "data.1.d=[6, 7]"]);
    assert_eq!(experiment.data[0].dimensions, [5]);
    assert_eq!(experiment.data[1].dimensions, [6, 7]);
}

#[test]
fn paths_start_from_the_file_or_the_shell_that_names_them() {
    let data = "source = 'files'\ntrain = 'rows.csv'\nlabel = -1\nclasses = ['cat', 2]\n\
                preprocess = ['sphere', 'center', 'sphere']";
    let text = BASE.replace("source = \"gaussian\"\nd = 100", data) + "weights = 'w.npz:first'";
    let experiment = parse(&text, &["data.test=held.csv"]).unwrap();
    let origin = Origin::Files {
        files: Files::Table {
            train: "/lab/rows.csv".into(),
            test: Some(std::env::current_dir().unwrap().join("held.csv")),
            options: TableOptions::with_label(Column::Index(-1)),
        },
        classes: Some(Classes::Listed(vec![
            Class::Text("cat".into()),
            Class::Number(2.0),
        ])),
        shuffle: true,
    };
    assert_eq!(experiment.data[0].spec.origin, origin);
    assert_eq!(
        experiment.data[0].spec.preprocess,
        [Step::Sphere, Step::Center, Step::Sphere]
    );
    let Some(Weights::File(weights)) = &experiment.weights else {
        panic!("weights in a file")
    };
    assert_eq!(
        (&*weights.path, weights.key.as_deref()),
        (Path::new("/lab/w.npz"), Some("first"))
    );
}

#[test]
fn sizes_of_a_users_files_wait_for_their_dimension() {
    let experiment = with(&[ARRAYS, "model.k=n - 4"]);
    assert!(experiment.data[0].dimensions.is_empty());
    assert_eq!(experiment.cells_at(30).unwrap()[0].k, Width::Finite(11));
    let error = experiment.cells_at(8).unwrap_err().to_string();
    assert!(error.contains("but is 0 where n = 4"), "{error}");
}

#[test]
fn only_a_default_number_of_test_points_gives_way_to_a_small_test_set() {
    assert_eq!(with(&[ARRAYS]).data[0].test_points_of(Some(3)), 3);
    let data = with(&[ARRAYS, "data.test_points=32"]).data[0].clone();
    assert_eq!(data.test_points_of(Some(3)), 32);
    let error = data.blame.unwrap()("test_points", "too many").unwrap();
    assert!(
        error.contains("data.test_points=32") && error.contains("^^"),
        "{error}"
    );
}

#[test]
fn overrides_apply_in_order_and_need_no_quotes_around_a_word() {
    let experiment = with(&["model.kind='rf'", " model.kind = ntk ", "title=a = b"]);
    assert_eq!(format!("{:?}", experiment.families), "[ntk]");
    assert_eq!(experiment.title.as_deref(), Some("a = b"));
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    let saved = format!("\u{feff}{}", BASE.replace('\n', "\r\n"));
    assert_eq!(
        parse(&saved, &[]).unwrap().config.clone(),
        with(&[]).config.clone()
    );
}

#[test]
fn labels_that_are_all_zero_get_a_note() {
    assert!(with(&["data.noise=0"]).notes[0].contains("every label is zero"));
    assert!(
        with(&["data.noise=0", "data.teacher=linear"])
            .notes
            .is_empty()
    );
}

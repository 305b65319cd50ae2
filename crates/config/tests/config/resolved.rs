//! The resolved config, which is what a run folder keeps.

use std::fs;
use std::path::Path;

use sharplaw_runner::{Experiment, ExperimentSpec};

use crate::{BASE, Cells, parse, registry, with};

/// Reads an experiment back from a `run.toml` in another folder.
fn again(experiment: &Experiment, registry: sharplaw_activation::Registry) -> Experiment {
    let mut run = toml::toml! { format = 1 version = "0.1.0" };
    run.insert("config".into(), experiment.config.clone().into());
    sharplaw_config::parse(
        "run.toml",
        &run.to_string(),
        Path::new("/elsewhere"),
        &[],
        registry,
    )
    .unwrap_or_else(|error| panic!("{error}"))
}

fn meaning(experiment: &Experiment) -> String {
    let ExperimentSpec {
        title,
        trials,
        settings,
        data,
        scales,
        weights,
        plots,
        ..
    } = &**experiment;
    let activations = experiment
        .activations
        .iter()
        .map(|one| (&one.label, &one.fingerprint));
    let sweep = (
        activations.collect::<Vec<_>>(),
        experiment.cells_at(100).unwrap(),
    );
    format!(
        "{:#?}",
        (title, trials, settings, data, scales, weights, plots, sweep)
    )
}

#[test]
fn it_reads_back_as_the_same_experiment() {
    let arrays = "source = 'files'\ntrain_x = 'all.npz:x'\ntrain_y = '../y.npy'";
    let experiments = [
        with(&[]),
        with(&[
            "title='<a \"b\">'",
            "seed=3",
            "data.n=['d / 3', 5]",
            "model.k=[inf, 'n^2']",
        ]),
        with(&[
            "model.kind=['network', 'rf']",
            "measure.extra=attack",
            "plot={ x = 'delta' }",
        ]),
        with(&[
            "model.activation=['-x^2', { name = 'blend', t = { from = 0.1, to = 1, points = 4 } }]",
        ]),
        with(&["data={ source = 'cifar10', n = 9, path = 'images', preprocess = 'center' }"]),
        parse(
            &(BASE.replace("source = \"gaussian\"\nd = 100", arrays) + "weights = 'w.npy'"),
            &[],
        )
        .unwrap(),
    ];
    for experiment in &experiments {
        let again = again(experiment, registry());
        assert_eq!(meaning(&again), meaning(experiment));
        assert_eq!(again.config.clone(), experiment.config.clone());
    }
}

#[test]
fn it_spells_out_the_defaults() {
    insta::assert_snapshot!(
        with(&["model.kind=network", "measure.extra=attack"])
            .config
            .clone()
    );
}

#[test]
fn it_runs_without_the_users_manifests_and_beside_them() {
    let folder = tempfile::tempdir().unwrap();
    let (manifest, config) = (
        folder.path().join("bump.toml"),
        folder.path().join("study.toml"),
    );
    fs::write(
        &manifest,
        "name = 'bump'\nformula = 'exp(-w * x^2)'\nparams = { w = 2 }",
    )
    .unwrap();
    fs::write(
        &config,
        format!("plugins = ['bump.toml']\n{}", BASE.replace("tanh", "bump")),
    )
    .unwrap();
    let experiment = sharplaw_config::load(&config, &[], registry()).unwrap();

    let mut still_installed = registry();
    still_installed.add_path(&manifest).unwrap();
    assert_eq!(
        meaning(&again(&experiment, still_installed)),
        meaning(&experiment)
    );
    folder.close().unwrap();
    assert_eq!(
        meaning(&again(&experiment, registry())),
        meaning(&experiment)
    );
}

//! Several runs in one report.

use sharplaw_core::{PlotSpec, Table};
use sharplaw_report::join;

use crate::seen::Seen;
use crate::sources::law;
use crate::support::{Output, Sweep, plot, with_plot, words};

fn run(name: &str, sweep: Sweep) -> (String, Table) {
    (name.to_owned(), sweep.sensitivities(2, law))
}

#[test]
fn a_join_has_every_column_and_every_row() {
    let old = Sweep::new().table(1, &["sensitivity", "predicted"], |_, _| {
        Ok(vec![1.0.into(), 2.0.into()])
    });
    let new = Sweep::new().with("noise", &[0.5]);
    let new = new.table(
        2,
        &["sensitivity", "a_fro", "predicted"],
        |_, trial| match trial {
            0 => Ok(vec![3.0.into(), 4.0.into(), 5.0.into()]),
            _ => Err("diverged".into()),
        },
    );
    let joined = join(vec![("a".into(), old.clone()), ("a".into(), new)]);
    let joined = join(vec![("both".into(), joined), ("c".into(), old)]);
    let output = Output::of(&joined);
    let tails = [
        "trial,status,sensitivity,a_fro,predicted,noise,run",
        "0,ok,1,,2,,both/a",
        "0,ok,3,4,5,0.5,both/a (2)",
        "1,diverged,,,,0.5,both/a (2)",
        "0,ok,1,,2,,c",
    ];
    let lines = output.text("results.csv").lines();
    let lines: Vec<&str> = lines
        .map(|line| line.splitn(13, ',').last().unwrap())
        .collect();
    assert_eq!(lines, tails);
}

#[test]
fn runs_are_curves_until_a_plot_names_what_differs_between_them() {
    let mut runs = Vec::new();
    for data in ["gaussian", "sphere"] {
        for noise in [0.0, 0.3, 1.0] {
            let sweep = Sweep::source(data, 50.0).with("noise", &[noise]);
            runs.push(run(
                &format!("{data}-{noise}"),
                sweep.k(&[1000.0, 2000.0, 4000.0]),
            ));
        }
    }
    let table = join(runs);
    let output = Output::of(&table);
    Seen::of("runs", &output, "sensitivity_vs_k")
        .says(&["gaussian-0.3", "sphere-1"])
        .explains("sphere-1: sphere data, noise = 1");
    assert_eq!(output.records("fits.csv").len(), 6);

    let against_noise = with_plot(PlotSpec {
        by: words(&["data"]),
        ..plot("noise", &[])
    });
    let output = Output::with(&against_noise, &table);
    let seen = Seen::of("across-runs", &output, "sensitivity_vs_noise");
    let seen = seen.says(&["gaussian", "sphere", "k = 4000"]);
    assert_eq!(seen.first_curves()[0].len(), 3);
}

#[test]
fn runs_that_share_a_cell_or_differ_in_an_unrecorded_key_stay_apart() {
    let noisy = |noise| Sweep::new().with("noise", &[noise]);
    let report = with_plot(plot("noise", &[]));
    let twins = join(vec![
        run("a", noisy(0.0)),
        run("b", noisy(0.0)),
        run("c", noisy(1.0)),
    ]);
    let seen = Seen::of(
        "twins",
        &Output::with(&report, &twins),
        "sensitivity_vs_noise",
    );
    assert!(seen.says(&["a", "b", "c"]).first_curves().is_empty());

    let taught = |noise| noisy(noise).with("teacher", &["sign"]);
    let table = join(vec![
        run("a", taught(0.0)),
        run("b", taught(1.0)),
        run("c", noisy(2.0)),
    ]);
    let seen = Seen::of(
        "unrecorded",
        &Output::with(&report, &table),
        "sensitivity_vs_noise",
    );
    assert_eq!(seen.says(&["teacher = sign"]).first_curves()[0].len(), 2);
}

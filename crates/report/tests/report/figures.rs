//! Figures, in the usual cases and the hard ones. Each is saved under `target/tmp/report/`.

use sharplaw_core::{Axis, PlotSpec, Table};
use sharplaw_report::{PlotFault, Published, Report, check_plot};

use crate::seen::Seen;
use crate::support::{Cell, Output, Sweep, normal, plot, with_plot, words};

const WIDTHS: [f64; 6] = [5000.0, 7000.0, 10000.0, 14000.0, 24000.0, 40000.0];
const SAMPLES: [f64; 3] = [400.0, 800.0, 1600.0];

/// The shape of the paper's first figure: only an even activation gains from width.
fn law(cell: &Cell) -> f64 {
    let floor = match cell.activation.as_str() {
        "square" => 0.0,
        name => cell.t.map_or(name.len() as f64 / 4.0, |t| 9.0 * t * t),
    };
    (cell.n * (floor + 2500.0 / cell.k)).sqrt()
}

fn noisy(cell: &Cell, trial: u64) -> f64 {
    law(cell) * (0.1 * normal(cell.n, trial) + 0.03 * normal(cell.k, trial)).exp()
}

fn logarithmic(x: &str, y: &[&str]) -> Report {
    with_plot(PlotSpec {
        log: Some(vec![Axis::X, Axis::Y]),
        ..plot(x, y)
    })
}

#[test]
fn the_default_is_s_against_k_with_a_curve_for_each_n_and_a_panel_for_each_activation() {
    let sweep = Sweep::new()
        .activations(&["tanh", "square"])
        .n(&SAMPLES)
        .k(&WIDTHS);
    let table = sweep.table(10, &["sensitivity", "predicted"], |cell, trial| {
        Ok(vec![noisy(cell, trial).into(), law(cell).into()])
    });
    let published = |(activation, sensitivity): (&str, f64)| Published {
        activation: activation.into(),
        n: 400,
        k: 5000,
        sensitivity,
    };
    let report = Report {
        published: [("tanh", 24.4), ("square", 13.7), ("absent", 1.0)]
            .map(published)
            .into(),
        ..Report::default()
    };
    let seen = Seen::of(
        "default",
        &Output::with(&report, &table),
        "sensitivity_vs_k",
    )
    .says(&[
        "tanh",
        "square",
        "n = 400",
        "n = 1600",
        "width k",
        "sensitivity S",
    ])
    .says(&[
        "predicted rms of S (heuristic)",
        "published",
        "± 1 standard error",
    ])
    .explains("Means over 10 trials");
    // Two rings, and one in the legend.
    assert_eq!(seen.svg.matches("r=\"42\"").count(), 3);
}

#[test]
fn a_power_law_is_straight_on_log_axes_and_points_lie_in_proportion_on_linear_ones() {
    let sweep = Sweep::new().k(&[100.0, 1000.0, 100_000.0]);
    let table = sweep.sensitivities(1, |cell, _| cell.k.powf(-0.5));
    let shares = |case, report: &Report| {
        let seen = Seen::of(case, &Output::with(report, &table), "sensitivity_vs_k");
        let [a, b, c] = seen.first_curves()[0][..] else {
            panic!("three points")
        };
        assert!(c.0 > a.0 && c.1 > a.1, "it falls to the right");
        ((b.0 - a.0) / (c.0 - a.0), (b.1 - a.1) / (c.1 - a.1))
    };
    let (x, y) = shares("log", &Report::default());
    assert!((x - 1.0 / 3.0).abs() < 1e-3 && (y - 1.0 / 3.0).abs() < 1e-3);
    let linear = PlotSpec {
        log: Some(vec![]),
        ..PlotSpec::default()
    };
    let (x, y) = shares("linear", &with_plot(linear));
    assert!((x - 900.0 / 99_900.0).abs() < 1e-3);
    assert!((y - (0.1 - 0.001f64.sqrt()) / (0.1 - 1e-5f64.sqrt())).abs() < 1e-3);
}

#[test]
fn a_swept_parameter_makes_one_curve_though_it_changes_the_label() {
    let ts = [0.0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0];
    let sweep = Sweep::new().blend(&ts).and(Sweep::new());
    let table = sweep
        .over(&["rf", "ntk"], |cell, m| cell.model = m)
        .sensitivities(5, noisy);
    let seen = Seen::of("parameter", &Output::of(&table), "sensitivity_vs_param_t")
        .says(&[
            "blend(a=2)",
            "tanh",
            "rf",
            "ntk",
            "activation parameter t",
            "0",
        ])
        .explains("sets zero apart");
    assert_eq!(seen.first_curves()[0].len(), ts.len());
}

#[test]
fn infinite_width_is_a_level_line() {
    let sweep = Sweep::new()
        .n(&SAMPLES)
        .k(&[&WIDTHS[..], &[f64::INFINITY]].concat());
    let output = Output::of(&sweep.sensitivities(5, noisy));
    let seen = Seen::of("infinite", &output, "sensitivity_vs_k").says(&["k = ∞"]);
    let lines = seen.first_curves();
    let (level, curve) = (&lines[0], &lines[1]);
    assert_eq!(
        (level.len(), level[0].1, curve.len()),
        (2, level[1].1, WIDTHS.len())
    );
}

#[test]
fn a_model_without_an_output_scale_is_a_level_line_beside_the_network() {
    let network = Sweep::new().over(&[0.1, 1.0, 10.0, 100.0], |cell, scale| {
        (cell.model, cell.output_scale) = ("network", Some(scale));
    });
    let sweep = network.and(Sweep::new().over(&["ntk"], |cell, m| cell.model = m));
    let table = sweep
        .activations(&["tanh", "square"])
        .sensitivities(5, |cell, trial| {
            noisy(cell, trial) * (1.0 + cell.output_scale.map_or(0.0, |s| 0.2 / s))
        });
    let seen = Seen::of(
        "network",
        &Output::of(&table),
        "sensitivity_vs_output_scale",
    );
    assert_eq!(
        seen.says(&["network", "ntk", "tanh"])
            .count("output scale s"),
        2
    );
}

#[test]
fn sizes_that_move_together_make_curves_named_for_their_formulas() {
    let sweep = Sweep::new()
        .over(&[50.0f64, 100.0, 200.0, 400.0], |c, d| {
            (c.d, c.n) = (d, (d.powf(1.5) / 10.0).round())
        })
        .over(&[2.0, 4.0, 8.0], |cell, factor| cell.k = factor * cell.n);
    let table = sweep.table(
        4,
        &["sensitivity", "rf_lower_rate", "universal_rate", "theorem"],
        |cell, trial| {
            let universal = (cell.n * cell.d / cell.k).sqrt();
            Ok(vec![
                noisy(cell, trial).into(),
                cell.n.powf(1.0 / 6.0).into(),
                universal.into(),
                "4.5".into(),
            ])
        },
    );
    let report = with_plot(plot(
        "n",
        &["sensitivity", "rf_lower_rate", "universal_rate"],
    ));
    let seen = Seen::of("tied", &Output::with(&report, &table), "sensitivity_vs_n")
        .says(&[
            "k = 2n",
            "k = 8n",
            "Theorem 4.5, n^(1/6) (rate, constant unknown)",
        ])
        .explains("n ≈ d^1.5/10")
        .explains("compare its slope");
    assert_eq!(seen.first_curves()[0].len(), 4);
}

#[test]
fn a_metric_can_be_the_horizontal_axis() {
    let sweep = Sweep::new()
        .activations(&["tanh", "square", "softplus"])
        .k(&WIDTHS);
    let table = sweep.table(6, &["sensitivity", "test_mse"], |cell, trial| {
        let error = 10.0 / law(cell).sqrt() + 0.1 * normal(1.0, trial);
        Ok(vec![noisy(cell, trial).into(), error.into()])
    });
    let output = Output::with(&with_plot(plot("test_mse", &[])), &table);
    Seen::of("metric", &output, "sensitivity_vs_test_mse")
        .says(&["test error (MSE)", "softplus"])
        .explains("in order of width k");
}

#[test]
fn attack_budgets_split_only_the_curves_that_depend_on_them() {
    let sweep = Sweep::new()
        .k(&WIDTHS)
        .over(&[0.01, 0.1], |c, delta| c.delta = Some(delta));
    let metrics = ["sensitivity", "attack_shift", "lambda_min", "lambda_max"];
    let table = sweep.n(&SAMPLES[..2]).table(3, &metrics, |cell, trial| {
        let s = noisy(cell, trial);
        Ok([s, s * cell.delta.unwrap(), cell.k / s, cell.k * s]
            .map(Into::into)
            .into())
    });
    let output = Output::of(&table);
    assert_eq!(
        Seen::of("attack", &output, "sensitivity_vs_k").count("δ = 0.1"),
        0
    );
    Seen::of("attack", &output, "attack_shift_vs_k").says(&["δ = 0.01", "δ = 0.1"]);
    Seen::of("attack", &output, "lambda_min_vs_k").says(&["eigenvalue", "largest eigenvalue of K"]);
}

#[test]
fn one_cell_is_readable() {
    for trials in [1, 5] {
        let output = Output::of(&Sweep::new().sensitivities(trials, noisy));
        Seen::of("one-cell", &output, "sensitivity_vs_activation").says(&["tanh", "sensitivity S"]);
    }
}

#[test]
fn a_failed_cell_leaves_a_gap_and_a_failed_panel_says_so() {
    let sweep = Sweep::new().activations(&["tanh", "log(x)"]).k(&WIDTHS);
    let table = sweep.table(3, &["sensitivity"], |cell, trial| {
        match cell.activation == "log(x)" || cell.k == WIDTHS[2] {
            true => Err("φ is not finite".into()),
            false => Ok(vec![noisy(cell, trial).into()]),
        }
    });
    let report = with_plot(PlotSpec {
        panels: words(&["activation"]),
        ..PlotSpec::default()
    });
    let seen = Seen::of("failed", &Output::with(&report, &table), "sensitivity_vs_k")
        .says(&["every trial failed"])
        .explains("7 cells that failed");
    assert_eq!(
        seen.first_curves().iter().map(Vec::len).collect::<Vec<_>>(),
        [2, 3]
    );
}

#[test]
fn empty_metrics_and_empty_tables_say_so() {
    let table = Sweep::new()
        .k(&WIDTHS)
        .table(2, &["sensitivity", "test_accuracy"], |_, _| {
            Ok(vec![1.0.into(), None::<f64>.into()])
        });
    let output = Output::with(&logarithmic("k", &["test_accuracy"]), &table);
    Seen::of("empty-metric", &output, "test_accuracy_vs_k")
        .says(&["no values for these cells"])
        .explains("No cell here has a value of test_accuracy");
    let output = Output::of(&Table::new(table.columns().clone()));
    Seen::of("empty-table", &output, "sensitivity_vs_activation").says(&["no cell has finished"]);
}

#[test]
fn zeros_stay_on_a_log_axis_and_negative_values_make_it_linear() {
    let sweep = Sweep::new().over(&[0.0, 1e-8, 1e-6, 1e-4, 1e-2], |c, ridge| c.ridge = ridge);
    let figure = |case, s: fn(f64) -> f64| {
        let table = sweep.sensitivities(3, |c, trial| s(c.ridge) * (1.0 + trial as f64));
        let output = Output::with(&logarithmic("ridge", &[]), &table);
        let seen = Seen::of(case, &output, "sensitivity_vs_ridge");
        assert_eq!(seen.first_curves()[0].len(), 5);
        seen
    };
    assert_eq!(
        figure("zeros", |ridge| ridge * ridge)
            .says(&["10⁻⁸"])
            .count("0"),
        2
    );
    figure("only-zeros", |_| 0.0).explains("linear, since it has only zeros");
    figure("negative", |ridge| ridge - 0.005).explains("linear, since it has negative values");
    figure("extreme", |ridge| if ridge > 1e-5 { 1e290 } else { 1e-310 });
}

#[test]
fn thirty_activations_are_all_named() {
    let names: Vec<String> = (0..30)
        .map(|i| format!("activation{}_{i}", "x".repeat(i % 9)))
        .collect();
    let expected: Vec<&str> = names.iter().map(String::as_str).collect();
    let sweep = || Sweep::new().activations(&names);
    let rows = sweep()
        .over(&["rf", "ntk"], |c, m| c.model = m)
        .sensitivities(3, noisy);
    Seen::of(
        "thirty-rows",
        &Output::of(&rows),
        "sensitivity_vs_activation",
    )
    .says(&expected);
    let table = sweep().k(&WIDTHS[..4]).sensitivities(3, noisy);
    Seen::of("thirty-panels", &Output::of(&table), "sensitivity_vs_k").says(&expected);
    let report = with_plot(PlotSpec {
        by: words(&["activation"]),
        ..PlotSpec::default()
    });
    Seen::of(
        "thirty-curves",
        &Output::with(&report, &table),
        "sensitivity_vs_k",
    )
    .says(&expected);
}

#[test]
fn curves_past_telling_apart_are_left_out_with_a_word() {
    let ns: Vec<f64> = (1..=60).map(f64::from).collect();
    let table = Sweep::new().n(&ns).k(&WIDTHS[..2]).sensitivities(1, noisy);
    let report = with_plot(PlotSpec {
        by: words(&["n"]),
        ..plot("k", &[])
    });
    Seen::of("excess", &Output::with(&report, &table), "sensitivity_vs_k")
        .explains("the first 56 of 60 curves");
}

#[test]
fn long_formulas_are_abridged_and_markup_stays_text() {
    let long = |end| format!("{}{end}", "sin(x)*cos(2*x)+".repeat(200));
    let names = [
        long("x^2"),
        long("x^3"),
        "<script>&\"\u{1}\u{ffff}漢".to_owned(),
    ];
    let table = Sweep::new()
        .activations(&names)
        .k(&WIDTHS)
        .sensitivities(2, noisy);
    let plots = [
        ("long-curves", "k", PlotSpec::default()),
        (
            "long-panels",
            "k",
            PlotSpec {
                panels: words(&["activation"]),
                ..PlotSpec::default()
            },
        ),
        (
            "long-rows",
            "activation",
            PlotSpec {
                title: Some(long("")),
                ..plot("activation", &[])
            },
        ),
    ];
    for (case, x, plot) in plots {
        let output = Output::with(&with_plot(plot), &table);
        let seen = Seen::of(case, &output, &format!("sensitivity_vs_{x}"));
        let has = |holds: fn(&str) -> bool| seen.texts.iter().any(|text| holds(text));
        assert!(has(|text| text.ends_with("x^2")) && has(|text| text.ends_with("x^3")));
        assert!(has(|text| text.starts_with("<script>&\"")));
        assert!(!seen.svg.contains("<script"));
    }
}

#[test]
fn equal_plots_get_different_files_and_equal_input_equal_bytes() {
    let table = Sweep::new().k(&WIDTHS).sensitivities(2, noisy);
    let report = Report {
        plots: vec![PlotSpec::default(); 2],
        ..Report::default()
    };
    let output = Output::with(&report, &table);
    Seen::of("twice", &output, "sensitivity_vs_k-2");
    assert_eq!(output.names().len(), 14);
    for (first, second) in output.0.iter().zip(Output::with(&report, &table).0) {
        // svg2pdf lists a page's resources in no fixed order.
        assert!(
            *first == second || first.name.ends_with(".pdf"),
            "{}",
            first.name
        );
    }
}

#[test]
fn a_plot_is_refused_with_the_column_and_the_reason() {
    let table = Sweep::new().table(0, &["sensitivity", "solver"], |_, _| Ok(vec![]));
    let refusal = |plot: PlotSpec| check_plot(&plot, table.columns()).unwrap_err();
    let unknown = refusal(plot("k", &["sensitivty"]));
    assert_eq!(unknown.field, "y");
    let choices = words(&["sensitivity"]);
    assert_eq!(unknown.fault, PlotFault::UnknownColumn(choices));
    let by = |by| PlotSpec {
        by: words(&[by]),
        ..plot("k", &[])
    };
    for (plot, reason) in [
        (plot("k", &["solver"]), "holds words"),
        (plot("trial", &[]), "means over the trials"),
        (plot("k", &["n"]), "it is a setting"),
        (by("sensitivity"), "it is a metric"),
        (by("k"), "uses it already"),
    ] {
        assert!(refusal(plot).to_string().contains(reason), "{reason}");
    }
}

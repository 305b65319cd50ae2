//! Formulas, `where`, references, labels, ranges and sizes.

use sharplaw_core::{Axis, PlotKind, PlotSpec, Table};
use sharplaw_report::{Error, check_plot, rehearse};

use crate::seen::Seen;
use crate::support::{Output, Record, Sweep, number, plot, with_plot, words};

/// S = √(n/k) times 1 and 3 in its two trials, and times the length of the activation's name.
pub fn table() -> Table {
    let sweep = Sweep::new().activations(&["tanh", "square"]);
    let sweep = sweep.over(&[0.0, 0.1 + 0.2], |cell, ridge| cell.ridge = ridge);
    let sweep = sweep.n(&[100.0, 200.0, 400.0]).k(&[250.0, 800.0, 3200.0]);
    let metrics = ["sensitivity", "test_mse", "predicted", "universal_rate"];
    sweep.table(2, &metrics, |cell, trial| {
        let law = (cell.n / cell.k).sqrt() * cell.activation.len() as f64;
        let s = law * (1.0 + 2.0 * trial as f64);
        Ok([s, 1.0 / s + cell.ridge, 2.0 * law, law / 9.0]
            .map(Into::into)
            .into())
    })
}

fn only(condition: &str, spec: PlotSpec) -> PlotSpec {
    PlotSpec {
        condition: Some(condition.into()),
        ..spec
    }
}

fn points(spec: PlotSpec, name: &str) -> Vec<Record> {
    Output::with(&with_plot(spec), &table()).records(&format!("figures/{name}.csv"))
}

fn warnings(spec: PlotSpec, table: &Table) -> Vec<String> {
    let rendered = with_plot(spec).render_within(table, u64::MAX, |_| Ok::<(), Error>(()));
    rendered.unwrap()
}

#[test]
fn a_formula_is_worked_out_in_each_trial_before_the_mean() {
    let spec = PlotSpec {
        reference: words(&["16 * n / k"]),
        ..only(
            "activation == 'tanh' and ridge == 0",
            plot("k / n", &["sensitivity^2"]),
        )
    };
    let points = points(spec, "sensitivity_2_vs_k_over_n");
    assert_eq!(points.len(), 18);
    for point in &points {
        let law = 16.0 / number(point, "x");
        // The squares of 1 and 3 have the mean 5 and the standard error 4.
        let expected = match &*point["metric"] {
            "sensitivity^2" => [law, 5.0 * law, 9.0 * law],
            _ => [law; 3],
        };
        for (column, expected) in ["y_low", "y", "y_high"].into_iter().zip(expected) {
            assert!(
                (number(point, column) / expected - 1.0).abs() < 1e-12,
                "{point:?}"
            );
        }
    }
}

#[test]
fn where_keeps_the_cells_that_it_names() {
    for (condition, cells) in [
        ("ridge == 0.3", 18),
        ("k > 2 * n", 24),
        ("activation != \"tanh\" and (n == 100 or k == 250)", 10),
        ("(n == 100) or n == 200 and k == 250", 16),
        ("sensitivity > 12", 2),
        ("output_scale == 1 or n == 400", 12),
    ] {
        let drawn = points(only(condition, plot("k", &[])), "sensitivity_vs_k");
        assert_eq!(drawn.len(), cells, "{condition}");
    }
    let output = Output::with(
        &with_plot(only("ridge > 0 and n == 100", plot("k", &[]))),
        &table(),
    );
    let seen = Seen::of("where", &output, "sensitivity_vs_k");
    assert!(seen.texts.concat().contains("n = 100, ridge = 0.3"));
}

#[test]
fn an_activation_answers_to_its_name_whatever_its_parameters() {
    let table = Sweep::new()
        .blend(&[0.0, 1.0])
        .and(Sweep::new())
        .sensitivities(1, |_, _| 1.0);
    let spec = only("activation == 'blend'", plot("param_t", &[]));
    let output = Output::with(&with_plot(spec), &table);
    assert_eq!(
        output.records("figures/sensitivity_vs_param_t.csv").len(),
        2
    );
}

#[test]
fn what_a_figure_lacks_is_a_warning_and_on_the_page() {
    let table = Sweep::new()
        .k(&[1.0, 2.0])
        .table(1, &["sensitivity", "predicted"], |cell, _| {
            Ok(vec![cell.k.into(), None::<f64>.into()])
        });
    let tiny = PlotSpec {
        width: Some(72.0),
        ..PlotSpec::default()
    };
    for (spec, expected) in [
        (
            plot("k", &["sensitivity", "predicted"]),
            "no cell here has a value of predicted: it needs a kernel model",
        ),
        (
            plot("k", &["sqrt(sensitivity - 2)"]),
            "is not a finite number in 1 row",
        ),
        (
            only("sensitivity > 9", plot("k", &[])),
            "no cell meets `where = ",
        ),
        (
            only("activation != 'tahn'", plot("k", &[])),
            "`where` names 'tahn', which no cell has",
        ),
        (
            PlotSpec {
                y_range: Some([5.0, 9.0]),
                ..plot("k", &[])
            },
            "every point lies outside",
        ),
        (
            PlotSpec {
                title: Some("宽".into()),
                ..plot("k", &[])
            },
            "the font lacks",
        ),
        (tiny, "too small for its labels"),
    ] {
        let [warning] = &warnings(spec.clone(), &table)[..] else {
            panic!("one warning for {spec:?}")
        };
        assert!(warning.contains(expected), "{warning}");
        assert!(
            Output::with(&with_plot(spec), &table)
                .page()
                .contains(expected)
        );
    }
    assert!(warnings(plot("k", &[]), &table).is_empty());
}

#[test]
fn what_the_keys_decide_is_refused_before_any_result() {
    let table = table();
    let refusal = |spec: PlotSpec| {
        let cells = table.rows().iter().filter(|row| row.trial == 0);
        let plots = [PlotSpec::default(), spec];
        let outcome = rehearse(&plots, table.columns(), cells.map(|row| row.key.clone()));
        outcome.err().map(|error| error.to_string())
    };
    let empty = refusal(only("n > 400", plot("k", &[]))).unwrap();
    assert!(empty.contains("number 2") && empty.contains("no cell meets `where = \"n > 400\"`"));
    let misspelt = refusal(only("activation == 'tahn'", plot("k", &[]))).unwrap();
    assert!(misspelt.ends_with("none has 'tahn'"), "{misspelt}");
    assert_eq!(refusal(only("sensitivity > 1e9", plot("k", &[]))), None);
    let sized = |height| PlotSpec {
        width: Some(234.0),
        height: Some(height),
        ..PlotSpec::default()
    };
    assert!(
        refusal(sized(80.0))
            .unwrap()
            .contains("too small for its labels")
    );
    assert_eq!(refusal(sized(300.0)), None);
}

#[test]
fn a_mistake_is_refused_at_its_place() {
    let titled = |title: &str| PlotSpec {
        title: Some(title.into()),
        ..PlotSpec::default()
    };
    let condition = |text| only(text, PlotSpec::default());
    let of_kind = |kind, spec| PlotSpec { kind, ..spec };
    let ranged = |range| PlotSpec {
        y_range: Some(range),
        log: Some(vec![Axis::Y]),
        ..PlotSpec::default()
    };
    let table = table();
    #[rustfmt::skip]
    let mistakes = [
        (plot("k / m", &[]), "m", "no column `m`"),
        (plot("k n", &[]), "n", "expected an operator"),
        (plot("k / model", &[]), "model", "holds words"),
        (condition("n > 1 and rige == 0"), "rige", "no column `rige`"),
        (condition("not n == 100"), "not", "the opposite comparison"),
        (condition("k == 'inf'"), "k == 'inf'", "without quotes"),
        (titled(r"$\lambda"), "$", "never closed"),
        (condition("ridge = 0"), "=", "write `==`"),
        (condition("n > 1 && k > 1"), "&", "with `and` or `or`"),
        (condition("activation == tanh"), "tanh", "in quotes"),
        (condition("activation == 'é"), "'", "never closed"),
        (condition("activation == 0"), "activation == 0", "a word in quotes"),
        (condition("n == 'é'"), "n == 'é'", "only a column of words"),
        (titled(r"$\lamda$"), r"\lamda", r"did you mean `\lambda`?"),
        (of_kind(PlotKind::Pareto, plot("k", &[])), "k", "takes a metric"),
        (of_kind(PlotKind::Heatmap, plot("k", &["test_mse"])), "test_mse", "only a setting"),
        (ranged([2.0, 1.0]), "", "a lower end and"),
        (ranged([0.0, 1.0]), "", "start above 0"),
    ];
    for (spec, culprit, reason) in mistakes {
        let error = check_plot(&spec, table.columns()).unwrap_err();
        assert_eq!(error.culprit(), culprit, "{error}");
        assert!(error.to_string().contains(reason), "{error}");
    }
}

#[test]
fn labels_have_their_maths_and_an_old_title_that_is_none_stays_text() {
    let spec = PlotSpec {
        title: Some(r"$\foo$ <b>".into()),
        x_label: Some(r"$\lambda_{\min}^{<}$ & $\hat\theta$".into()),
        y_label: Some(r"$\|\nabla f\|^2$".into()),
        ..plot("k", &[])
    };
    let output = Output::with(&with_plot(spec), &table());
    let seen = Seen::of("labels", &output, "sensitivity_vs_k");
    let seen = seen.says(&[r"$\foo$ <b>", "λ", "min", "<", "& θ\u{302}", "‖∇f‖"]);
    let height = |text: &str| {
        let (before, _) = seen.svg.split_once(&format!(">\n{text}\n<")).unwrap();
        let (_, y) = before.rsplit_once(" y=\"").unwrap();
        -y.split('"').next().unwrap().parse::<i32>().unwrap()
    };
    assert!(height("min") < height("λ") && height("λ") < height("&lt;"));
}

#[test]
fn a_range_cuts_a_curve_without_bending_it() {
    let table = Sweep::new()
        .k(&[1.0, 2.0, 9.0])
        .sensitivities(1, |cell, _| cell.k);
    let spec = PlotSpec {
        x_range: Some([0.0, 10.0]),
        y_range: Some([0.0, 5.0]),
        ..plot("k", &[])
    };
    let output = Output::with(&with_plot(spec), &table);
    let seen = Seen::of("range", &output, "sensitivity_vs_k")
        .says(&["10", "5"])
        .explains("ranges: 1 point");
    let [a, b, cut] = seen.first_curves()[0][..] else {
        panic!("three corners")
    };
    // From k = 1, the line leaves at k = 5, which is four times as far as k = 2.
    for share in [(cut.0 - a.0) / (b.0 - a.0), (cut.1 - a.1) / (b.1 - a.1)] {
        assert!((share - 4.0).abs() < 0.03, "{share}");
    }
}

fn page_size(pdf: &[u8]) -> Vec<f64> {
    let text = String::from_utf8_lossy(pdf);
    let (_, rest) = text.split_once("/MediaBox [0 0 ").unwrap();
    let sides = rest.split_once(']').unwrap().0.split(' ');
    sides.map(|side| side.parse().unwrap()).collect()
}

#[test]
fn a_size_is_met_exactly_with_no_text_small_cut_off_or_covered() {
    let kind = |kind| {
        only(
            "ridge == 0",
            PlotSpec {
                kind,
                ..PlotSpec::default()
            },
        )
    };
    let theory = PlotSpec {
        title: Some(r"Sensitivity as $\lambda_{\min} \to 0$".into()),
        ..only(
            "ridge == 0",
            plot("k", &["sensitivity", "predicted", "universal_rate"]),
        )
    };
    let plots = [
        only("ridge == 0 and activation == 'tanh'", plot("k / n", &[])),
        theory,
        only(
            "ridge == 0 and n == 100",
            plot("k", &["sensitivity", "test_mse"]),
        ),
        only("ridge == 0 and k == 250", plot("activation", &[])),
        kind(PlotKind::Pareto),
        kind(PlotKind::Heatmap),
    ];
    let sizes = [
        (234.0, None),
        (8.0 / 2.54 * 72.0, Some(250.5)),
        (486.0, Some(190.0)),
    ];
    let table = table();
    for (index, plot) in plots.into_iter().enumerate() {
        for (width, height) in sizes {
            let spec = PlotSpec {
                width: Some(width),
                height,
                ..plot.clone()
            };
            let output = Output::with(&with_plot(spec), &table);
            let name = output.names()[3]
                .trim_start_matches("figures/")
                .trim_end_matches(".svg");
            let seen = Seen::of(&format!("size-{index}-{width:.0}"), &output, name);
            assert!(!seen.texts.concat().contains('…'), "{:?}", seen.texts);
            let found = page_size(output.bytes(&format!("figures/{name}.pdf")));
            let expected = [width, height.unwrap_or(found[1])];
            assert!(
                (0..2).all(|i| (found[i] - expected[i]).abs() < 1e-4),
                "{index}: {found:?}"
            );
        }
    }
}

#[test]
fn where_can_name_an_infinite_width() {
    let table = Sweep::new()
        .k(&[1.0, 2.0, f64::INFINITY])
        .sensitivities(1, |_, _| 1.0);
    for (condition, cells) in [
        ("k == inf", 1),
        ("k != inf", 2),
        ("k < inf", 2),
        ("k > 1", 2),
    ] {
        let output = Output::with(&with_plot(only(condition, plot("k", &[]))), &table);
        let points = output.records("figures/sensitivity_vs_k.csv");
        assert_eq!(points.len(), cells, "{condition}");
    }
}

#[test]
fn exponents_are_raised_in_every_name_but_stay_plain_in_the_points() {
    let sweep = Sweep::new().activations(&["x^3", "tanh"]).k(&[1.0, 2.0]);
    let spec = PlotSpec {
        panels: words(&["activation"]),
        reference: words(&["k^(-1/2)"]),
        title: Some(r"$\mathbb{E}$ of a^b".into()),
        ..plot("k^1.5", &[])
    };
    let table = sweep.sensitivities(1, |cell, _| cell.k);
    assert!(warnings(spec.clone(), &table).is_empty());
    let output = Output::with(&with_plot(spec), &table);
    let seen = Seen::of("powers", &output, "sensitivity_vs_k_1_5");
    let seen = seen.says(&["x^3", "k^(−1/2)", "k^(1.5)", "𝔼 of a^b"]);
    assert_eq!(seen.svg.matches('^').count(), 1);
    let points = output.records("figures/sensitivity_vs_k_1_5.csv");
    assert_eq!(points[0]["panel"], "x^3");
}

#[test]
fn a_png_states_the_resolution_that_gives_the_figures_width() {
    let spec = PlotSpec {
        width: Some(234.0),
        ..plot("k", &[])
    };
    let table = Sweep::new().k(&[1.0, 2.0]).sensitivities(1, |_, _| 1.0);
    let output = Output::with(&with_plot(spec), &table);
    let reader = png::Decoder::new(output.bytes("figures/sensitivity_vs_k.png"))
        .read_info()
        .unwrap();
    let metres = f64::from(reader.info().width) / f64::from(reader.info().pixel_dims.unwrap().xppu);
    assert!((metres / 0.0254 - 3.25).abs() < 0.004);
}

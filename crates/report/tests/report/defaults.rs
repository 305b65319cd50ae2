//! What a figure does unasked.

use sharplaw_core::{PlotSpec, Value};

use crate::control;
use crate::page::assert_says;
use crate::seen::Seen;
use crate::support::{Output, Sweep, plot, with_plot, words};

const WIDTHS: [f64; 3] = [1000.0, 2000.0, 4000.0];

fn lightness(colour: &str) -> f64 {
    let channel = |at: usize| f64::from(u8::from_str_radix(&colour[at..at + 2], 16).unwrap());
    0.3 * channel(1) + 0.59 * channel(3) + 0.11 * channel(5)
}

#[test]
fn different_quantities_get_panels_of_their_own_with_their_theory() {
    let spec = PlotSpec {
        condition: Some("ridge == 0 and activation == 'tanh'".into()),
        ..plot("k", &["sensitivity", "test_mse", "predicted"])
    };
    let output = Output::with(&with_plot(spec), &control::table());
    Seen::of("quantities", &output, "sensitivity_vs_k")
        .says(&["sensitivity S", "test error (MSE)"]);
    for point in output.records("figures/sensitivity_vs_k.csv") {
        assert_eq!(point["subplot"] == "1", point["metric"] == "test_mse");
    }
}

#[test]
fn an_ordered_setting_gets_ever_lighter_colours_and_one_notation() {
    let sweep = Sweep::new().over(&[1e-2, 0.0, 1.0, 1e-4, 0.5], |cell, ridge| {
        cell.ridge = ridge
    });
    let table = sweep
        .k(&WIDTHS)
        .sensitivities(1, |cell, _| 1.0 + cell.ridge);
    let output = Output::with(&with_plot(plot("k", &[])), &table);
    let labels = [
        "ridge = 0",
        "ridge = 10⁻⁴",
        "ridge = 10⁻²",
        "ridge = 5×10⁻¹",
        "ridge = 1",
    ];
    let seen = Seen::of("ordered", &output, "sensitivity_vs_k").says(&labels);
    let lightness: Vec<f64> = seen.curve_colours()[..5]
        .iter()
        .copied()
        .map(lightness)
        .collect();
    assert!(
        lightness.windows(2).all(|pair| pair[1] > pair[0] + 15.0),
        "{lightness:?}"
    );
}

#[test]
fn a_baseline_is_in_every_panel_under_its_own_name() {
    let sweep = Sweep::new()
        .blend(&[0.0, 0.5, 1.0])
        .and(Sweep::new())
        .k(&WIDTHS);
    let table = sweep.sensitivities(1, |cell, _| cell.k);
    let (by, panels) = (words(&["param_t"]), words(&["param_t"]));
    for (spec, copies) in [
        (
            PlotSpec {
                by,
                ..plot("k", &[])
            },
            1,
        ),
        (
            PlotSpec {
                panels,
                ..plot("k", &[])
            },
            3,
        ),
    ] {
        let output = Output::with(&with_plot(spec), &table);
        Seen::of("baseline", &output, "sensitivity_vs_k").says(&["tanh"]);
        let points = output.records("figures/sensitivity_vs_k.csv");
        let panels = points.iter().map(|point| &point["subplot"]).max().unwrap();
        assert_eq!(*panels, (copies - 1).to_string());
        assert_eq!(
            points
                .iter()
                .filter(|point| point["curve"] == "tanh")
                .count(),
            3 * copies
        );
    }
}

#[test]
fn theory_is_drawn_over_the_data_in_another_shade() {
    let output = Output::with(
        &with_plot(plot("k", &["sensitivity", "predicted"])),
        &control::table(),
    );
    let seen = Seen::of("theory", &output, "sensitivity_vs_k");
    let dash = seen.svg.find("stroke-width=\"8\"").unwrap();
    assert!(seen.svg[..dash].contains("<circle"));
    let line = seen.svg[..dash].lines().last().unwrap();
    assert!(
        seen.curve_colours()
            .iter()
            .all(|colour| !line.contains(colour)),
        "{line}"
    );
}

#[test]
fn predictions_are_drawn_and_judged_as_their_columns_declare() {
    let metrics = ["sensitivity", "test_mse", "guess", "floor"];
    let table = Sweep::new().k(&WIDTHS).table(2, &metrics, |_, trial| {
        Ok([3.0, 2.0, 2.0 + trial as f64, 1.0].map(Into::into).into())
    });
    let output = Output::of(&table);
    Seen::of("declared", &output, "sensitivity_vs_k").says(&["predicted floor"]);
    Seen::of("declared", &output, "test_mse_vs_k").says(&["predicted test error"]);
    let page = output.page();
    assert_says(
        &page,
        "from the measured test error (MSE) by a median of 25.0%",
    );
    assert_eq!(page.matches("Our prediction").count(), 1);
}

#[test]
fn an_attack_opens_with_robust_accuracy_where_there_is_one() {
    let sweep = Sweep::new().over(&[0.01, 0.03, 0.1], |cell, delta| cell.delta = Some(delta));
    for (has_classes, figure) in [(true, "attack_accuracy"), (false, "attack_shift")] {
        let table = sweep.table(
            2,
            &["sensitivity", "attack_shift", "attack_accuracy"],
            |cell, _| {
                let accuracy = cell.delta.filter(|_| has_classes).map(|delta| 1.0 - delta);
                Ok(vec![1.0.into(), cell.delta.into(), accuracy.into()])
            },
        );
        let output = Output::of(&table);
        assert_eq!(output.names()[3], format!("figures/{figure}_vs_delta.svg"));
        assert_eq!(output.names().len(), 4 + 2 * 5);
    }
}

#[test]
fn a_mixed_sweep_is_drawn_against_what_its_models_share() {
    let trained = Sweep::new().with("epochs", &[1.0, 2.0, 4.0, 8.0, 16.0]);
    let trained = trained.over(&["network"], |cell, model| {
        (cell.model, cell.output_scale) = (model, Some(1.0))
    });
    let sweep = trained.and(Sweep::new()).k(&WIDTHS);
    let table = sweep.table(1, &["sensitivity", "lambda_min"], |cell, _| {
        let eigenvalue = Value::from((cell.model == "rf").then_some(cell.k));
        Ok(vec![(1.0 + cell.number("epochs")).into(), eigenvalue])
    });
    let output = Output::of(&table);
    let seen = Seen::of("mixed", &output, "sensitivity_vs_k").says(&["rf", "network, epochs = 16"]);
    assert_eq!(seen.count("width k"), 1);
    assert!(!seen.texts.iter().any(|text| text.contains(", s = 1")));
    let spectrum = Seen::of("mixed", &output, "lambda_min_vs_k");
    assert!(spectrum.texts[0].starts_with("rf model"));
}

#[test]
fn a_formula_that_doubles_is_drawn_in_equal_steps_as_one_that_counts_is() {
    for widths in [
        [800.0, 1600.0, 3200.0, 6400.0],
        [800.0, 2400.0, 4000.0, 5600.0],
    ] {
        let table = Sweep::new().k(&widths).sensitivities(1, |_, _| 1.0);
        let output = Output::with(&with_plot(plot("k / n", &[])), &table);
        let seen = Seen::of("doubling", &output, "sensitivity_vs_k_over_n").says(&["k/n"]);
        let curve = &seen.first_curves()[0];
        let [first, last] = [0, 2].map(|point| curve[point + 1].0 - curve[point].0);
        assert!((first - last).abs() <= 1.0, "{curve:?}");
    }
}

#[test]
fn theory_contrasts_with_every_colour_of_an_ordered_scale() {
    let sweep = Sweep::new()
        .n(&[10.0, 20.0, 30.0, 40.0, 50.0, 60.0])
        .k(&WIDTHS);
    let table = sweep.table(1, &["sensitivity", "predicted"], |cell, _| {
        Ok(vec![cell.n.into(); 2])
    });
    let output = Output::with(&with_plot(plot("k", &["sensitivity", "predicted"])), &table);
    let seen = Seen::of("contrast", &output, "sensitivity_vs_k");
    let mut dashes = seen.colours_of_width(8);
    dashes.dedup();
    assert_eq!(dashes.len(), 7, "one for each curve, and the legend's");
    for (curve, dash) in seen.curve_colours().into_iter().zip(&dashes[..6]) {
        assert!(
            (lightness(curve) - lightness(dash)).abs() > 38.0,
            "{dash} on {curve}"
        );
    }
}

#[test]
fn a_width_from_a_range_of_formulas_goes_by_its_formula() {
    let sweep = Sweep::new().n(&[500.0, 1000.0, 2000.0]);
    let sweep = sweep.over(&[0.02, 0.11247], |cell, share| {
        cell.k = (share * cell.n).round()
    });
    let output = Output::with(
        &with_plot(plot("n", &[])),
        &sweep.sensitivities(1, |_, _| 1.0),
    );
    Seen::of("shares", &output, "sensitivity_vs_n").says(&["k = n/50", "k = 0.1125n"]);
}

#[test]
fn the_one_prediction_of_each_panel_has_the_same_dashes() {
    let metrics = ["sensitivity", "predicted", "test_mse", "guess"];
    let table = Sweep::new()
        .k(&WIDTHS)
        .table(1, &metrics, |cell, _| Ok(vec![cell.k.into(); 4]));
    let output = Output::with(&with_plot(plot("k", &metrics)), &table);
    let points = output.records("figures/sensitivity_vs_k.csv");
    let style = |metric| {
        &points
            .iter()
            .find(|point| point["metric"] == metric)
            .unwrap()["style"]
    };
    assert_eq!(style("predicted"), style("guess"));
}

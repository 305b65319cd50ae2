//! Pareto fronts and heat maps.

use std::collections::BTreeSet;

use sharplaw_core::{PlotKind, PlotSpec};

use crate::control;
use crate::seen::Seen;
use crate::support::{Cell, Output, Sweep, normal, number, plot, with_plot};

fn of_kind(kind: PlotKind, spec: PlotSpec) -> PlotSpec {
    PlotSpec { kind, ..spec }
}

#[test]
fn the_front_is_the_cells_that_no_other_beats() {
    let widths: Vec<f64> = (1000..1200).map(f64::from).collect();
    let sweep = Sweep::new().k(&widths);
    // Points near a circle, which has a front in each quarter. Rounding makes ties.
    let draw = |cell: &Cell, metric: usize| {
        let radius = 10.0 + normal(cell.k, 0);
        (20.0 + radius * [cell.k.sin(), cell.k.cos()][metric]).round()
    };
    let table = sweep.table(
        1,
        &["sensitivity", "test_mse", "test_accuracy"],
        |cell, _| {
            Ok([draw(cell, 0), draw(cell, 1), draw(cell, 1) / 40.0]
                .map(Into::into)
                .into())
        },
    );
    for (x, sign) in [("test_mse", 1.0), ("test_accuracy", -1.0)] {
        let costs = |cell: &Cell| (draw(cell, 0), sign * draw(cell, 1));
        let is_beaten = |cell: &Cell| {
            let own = costs(cell);
            let mut others = sweep.0.iter().map(costs);
            others.any(|other| other != own && other.0 <= own.0 && other.1 <= own.1)
        };
        let front = sweep.0.iter().filter(|cell| !is_beaten(cell));
        let expected: BTreeSet<String> = front.map(|cell| format!("k = {}", cell.k)).collect();
        assert!(expected.len() > 2);

        let output = Output::with(&with_plot(of_kind(PlotKind::Pareto, plot(x, &[]))), &table);
        let seen =
            Seen::of(x, &output, &format!("sensitivity_vs_{x}_front")).says(&["Pareto front", "1"]);
        let named = seen
            .texts
            .iter()
            .filter_map(|text| Some(text.split_once(": ")?.1.to_owned()));
        assert_eq!(named.collect::<BTreeSet<_>>(), expected);
        let page = output.page();
        assert!(page.contains(&format!(
            "The Pareto front: {} of 200 cells",
            expected.len()
        )));
        assert!(
            expected
                .iter()
                .all(|name| page.contains(&format!(">{name}</td>")))
        );
    }
}

#[test]
fn a_long_front_names_a_dozen_and_lists_all() {
    let widths: Vec<f64> = (1000..1040).map(f64::from).collect();
    let table = Sweep::new()
        .k(&widths)
        .table(1, &["sensitivity", "test_mse"], |cell, _| {
            Ok(vec![
                (cell.k - 999.0).into(),
                (cell.k - 999.0).recip().into(),
            ])
        });
    let output = Output::with(
        &with_plot(of_kind(PlotKind::Pareto, PlotSpec::default())),
        &table,
    );
    let seen = Seen::of("long-front", &output, "sensitivity_vs_test_mse_front")
        .says(&["1: k = 1039", "40: k = 1000"]);
    assert_eq!(
        seen.texts.iter().filter(|text| text.contains(": ")).count(),
        12
    );
    let page = output.page();
    assert!(page.find("Findings").unwrap() < page.find("40 of 40 cells").unwrap());
}

#[test]
fn curves_of_a_trade_off_come_with_their_front() {
    let output = Output::with(&with_plot(plot("test_mse", &[])), &control::table());
    Seen::of("trade-off", &output, "sensitivity_vs_test_mse_front").says(&["Pareto front"]);
}

#[test]
fn a_heat_map_has_each_cell_once_at_its_settings() {
    let table = control::table();
    let law = |n: f64, k: f64, panel: &str| {
        let length = if panel.starts_with("tanh") { 4.0 } else { 6.0 };
        2.0 * length * (n / k).sqrt()
    };
    type Width = fn(f64, f64) -> f64;
    let widths: [(&str, &str, Width); 2] =
        [("k", "k", |x, _| x), ("k / n", "k_over_n", |x, n| x * n)];
    for (x, stem, width) in widths {
        let output = Output::with(
            &with_plot(of_kind(PlotKind::Heatmap, plot(x, &["n"]))),
            &table,
        );
        let name = format!("sensitivity_vs_{stem}_and_n");
        Seen::of("heat", &output, &name).says(&["sensitivity S", "400", "tanh, ridge = 0"]);
        let tiles = output.records(&format!("figures/{name}.csv"));
        let places = tiles
            .iter()
            .map(|t| [&t["subplot"], &t["column"], &t["row"]]);
        assert_eq!(places.collect::<BTreeSet<_>>().len(), 36);
        for tile in &tiles {
            let n = number(tile, "y");
            let expected = law(n, width(number(tile, "x"), n), &tile["panel"]);
            assert!((number(tile, "value") - expected).abs() < 1e-12, "{tile:?}");
        }
    }
}

#[test]
fn the_ends_of_the_colour_scale_are_the_least_and_the_largest_value() {
    let table = Sweep::new()
        .n(&[1.0, 2.0])
        .k(&[10.0, 20.0])
        .sensitivities(1, |cell, _| cell.n + cell.k);
    let output = Output::with(
        &with_plot(of_kind(PlotKind::Heatmap, plot("k", &["n"]))),
        &table,
    );
    let seen = Seen::of("heat-ends", &output, "sensitivity_vs_k_and_n").says(&["11", "22"]);
    let tiles: Vec<&str> = seen
        .svg
        .lines()
        .filter(|line| line.starts_with("<rect"))
        .skip(1)
        .collect();
    assert!(
        tiles[0].contains("#440154") && tiles[3].contains("#FEE825"),
        "{tiles:?}"
    );
}

#[test]
fn a_formula_on_a_front_is_best_where_its_metrics_are() {
    let table = Sweep::new().k(&[1.0, 2.0, 3.0, 4.0]).table(
        1,
        &["sensitivity", "test_accuracy"],
        |cell, _| {
            let [s, accuracy] =
                [[1.0, 0.6], [2.0, 0.9], [3.0, 0.8], [4.0, 0.5]][cell.k as usize - 1];
            Ok(vec![s.into(), accuracy.into()])
        },
    );
    for (x, y) in [
        ("100 * test_accuracy", "sensitivity / sqrt(d)"),
        ("1 - test_accuracy", "1 / sensitivity"),
        ("log(test_accuracy)", "-sensitivity"),
    ] {
        let page =
            Output::with(&with_plot(of_kind(PlotKind::Pareto, plot(x, &[y]))), &table).page();
        for text in [
            "2 of 4 cells",
            ">k = 1</td>",
            ">k = 2</td>",
            "est for k = 1:",
        ] {
            assert!(page.contains(text), "{x}, {y}: {text}");
        }
    }
}

#[test]
fn a_long_front_names_the_one_cell_of_a_colour() {
    let widths: Vec<f64> = (1000..1040).map(f64::from).collect();
    let sweep = Sweep::new()
        .k(&widths)
        .and(Sweep::new().activations(&["relu"]).k(&[1001.5]));
    let table = sweep.table(1, &["sensitivity", "test_mse"], |cell, _| {
        Ok(vec![
            (cell.k - 999.0).into(),
            (cell.k - 999.0).recip().into(),
        ])
    });
    let output = Output::with(
        &with_plot(of_kind(PlotKind::Pareto, PlotSpec::default())),
        &table,
    );
    let seen = Seen::of("lone", &output, "sensitivity_vs_test_mse_front");
    assert!(
        seen.texts.iter().any(|text| text.starts_with("39: relu")),
        "{:?}",
        seen.texts
    );
}

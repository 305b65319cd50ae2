//! A theorem is credited only at the cells that meet its conditions.

use sharplaw_core::Table;

use crate::seen::Seen;
use crate::support::{Output, Sweep, plot, with_plot};

const CREDITED: &str = "Theorem 4.5, n^(1/6) (rate, constant unknown)";
const FORMULA: &str = "n^(1/6) (rate, constant unknown)";

/// The theorem covers tanh alone.
fn table(activations: &[&str], metrics: [&str; 3], theorem: &str) -> Table {
    let sweep = Sweep::new()
        .activations(activations)
        .n(&[40.0, 130.0, 400.0]);
    sweep.table(1, &metrics, |cell, _| {
        let theorem = (cell.activation == "tanh").then_some(theorem);
        let s = cell.n.sqrt() / cell.activation.len() as f64;
        Ok(vec![
            s.into(),
            cell.n.powf(1.0 / 6.0).into(),
            theorem.into(),
        ])
    })
}

#[test]
fn a_rate_that_is_asked_for_is_drawn_but_credited_only_where_its_theorem_holds() {
    let report = with_plot(plot("n", &["sensitivity", "rf_lower_rate"]));
    for (activations, last_metric, theorem, expected) in [
        (&["tanh"][..], "theorem", "4.5", (1, 0)),
        (&["linear"], "theorem", "4.5", (0, 1)),
        (&["tanh"], "theorem", "5.4", (0, 1)),
        (&["tanh"], "solver", "4.5", (0, 1)),
        (&["tanh", "linear"], "theorem", "4.5", (1, 1)),
    ] {
        let table = table(
            activations,
            ["sensitivity", "rf_lower_rate", last_metric],
            theorem,
        );
        let output = Output::with(&report, &table);
        let seen = Seen::of("theorem", &output, "sensitivity_vs_n");
        assert_eq!((seen.count(CREDITED), seen.count(FORMULA)), expected);
        assert_eq!(output.page().contains("Theorem"), expected.0 == 1);
    }
}

#[test]
fn an_axis_credits_a_theorem_only_if_it_covers_every_cell() {
    let metrics = ["sensitivity", "rf_lower_rate", "theorem"];
    for (activations, title) in [
        (&["tanh"][..], "Theorem 4.5, n^(1/6)"),
        (&["tanh", "linear"], "n^(1/6)"),
    ] {
        let table = table(activations, metrics, "4.5");
        for (x, y) in [("n", "rf_lower_rate"), ("rf_lower_rate", "sensitivity")] {
            let output = Output::with(&with_plot(plot(x, &[y])), &table);
            Seen::of("theorem-axis", &output, &format!("{y}_vs_{x}")).says(&[title]);
        }
    }
}

#[test]
fn a_default_figure_draws_a_rate_only_where_its_theorem_holds() {
    let figure = |activations| {
        let table = table(activations, ["margin", "margin_scaling", "theorem"], "9.9");
        Seen::of("theorem-default", &Output::of(&table), "margin_vs_n").says(&["smallest margin"])
    };
    let rates = |seen: Seen| Vec::from_iter(seen.texts.into_iter().filter(|t| t.contains("1/√n")));
    assert!(rates(figure(&["linear"])).is_empty());
    assert_eq!(
        rates(figure(&["tanh", "linear"])),
        ["Theorem 9.9, 1/√n (rate, constant unknown)"]
    );
}

//! Any table renders.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use sharplaw_core::{Axis, PlotKind, PlotSpec};
use sharplaw_report::check_plot;

use crate::seen::Seen;
use crate::support::{Output, Sweep, with_plot, words};

const METRICS: [&str; 3] = ["sensitivity", "test_mse", "predicted"];

fn value() -> impl Strategy<Value = Option<f64>> {
    let extremes = vec![
        0.0,
        -1.0,
        5e-324,
        1e-300,
        1e299,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    let value = prop_oneof![4 => 0.0..100.0, 1 => select(extremes), 1 => Just(1.0 + 1e-15)];
    proptest::option::weighted(0.9, value)
}

fn spec() -> impl Strategy<Value = PlotSpec> {
    let xs = vec![
        "k",
        "n",
        "p",
        "d",
        "activation",
        "param_t",
        "delta",
        "test_mse",
        "k / n",
        "log(test_mse)",
    ];
    let keys = || subsequence(vec!["activation", "n", "k", "p", "param_t"], 0..=1);
    let log = proptest::option::of(subsequence(vec![Axis::X, Axis::Y], 0..=2));
    let ys = subsequence(METRICS.to_vec(), 0..=3);
    let kind = select(vec![PlotKind::Lines, PlotKind::Pareto, PlotKind::Heatmap]);
    let condition = proptest::option::of(select(vec!["k > n", "sensitivity > 50"]));
    let width = proptest::option::of(100.0..600.0);
    let range = proptest::option::weighted(0.3, Just([20.0, 60.0]));
    let x = proptest::option::of(select(xs));
    let parts = (kind, x, ys, keys(), keys(), log, condition, width, range);
    parts.prop_map(|(kind, x, y, by, panels, log, condition, width, y_range)| {
        let common = PlotSpec {
            kind,
            x: x.map(String::from),
            panels: words(&panels),
            condition: condition.map(String::from),
            width,
            ..PlotSpec::default()
        };
        match kind {
            PlotKind::Heatmap => common,
            PlotKind::Pareto => PlotSpec {
                x: None,
                by: words(&by),
                log,
                y_range,
                ..common
            },
            PlotKind::Lines => PlotSpec {
                y: words(&y),
                by: words(&by),
                log,
                y_range,
                ..common
            },
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 80,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_values_in_any_plot_give_a_readable_figure_and_no_nan(
        ks in subsequence(vec![1.0, 50.0, 51.0, 1e6, f64::INFINITY], 1..=4),
        ns in subsequence(vec![1.0, 30.0], 1..=2),
        ts in subsequence(vec![-1.0, 0.0, 0.5], 0..=2),
        values in proptest::collection::vec(value(), 1..30),
        trials in 1..4u64,
        spec in spec(),
    ) {
        let sweep = Sweep::new().blend(&ts).and(Sweep::new()).n(&ns).k(&ks);
        let values = std::cell::RefCell::new(values.iter().cycle());
        let table = sweep.table(trials, &METRICS, |_, _| {
            Ok(values.borrow_mut().by_ref().take(3).map(|&value| value.into()).collect())
        });
        prop_assume!(check_plot(&spec, table.columns()).is_ok());
        let output = Output::with(&with_plot(spec), &table);
        let name = output.names()[3].trim_start_matches("figures/").trim_end_matches(".svg");
        Seen::of("any", &output, name);
        for name in ["summary.csv", "fits.csv", "report.html"] {
            prop_assert!(!output.text(name).contains("NaN"), "{}", name);
        }
    }
}

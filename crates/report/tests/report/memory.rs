//! Rendering within a budget.

use resvg::tiny_skia::Pixmap;
use sharplaw_core::{PlotKind, PlotSpec, Table};
use sharplaw_report::{Error, Footprint, Report, footprint};

use crate::attacked::noisy_gallery;
use crate::support::{Output, Sweep, normal, plot, with_plot, words};

const MIB: u64 = 1 << 20;
const TRIALS: u64 = 2;

/// What a footprint allows for code and stacks, which are not on the heap.
const CODE_BYTES: u64 = 4 * MIB;

fn range(count: u32) -> Vec<f64> {
    (1..=count).map(|step| 10.0 * f64::from(step)).collect()
}

fn table(sweep: &Sweep) -> Table {
    let metrics = ["sensitivity", "test_mse", "predicted", "universal_rate"];
    sweep.table(TRIALS, &metrics, |cell, trial| {
        let s = (cell.n / cell.k).sqrt() * cell.activation.len() as f64;
        let noisy = s * (0.3 * normal(cell.k + cell.n, trial)).exp();
        Ok([noisy, 1.0 / noisy, s, s / 2.0].map(Into::into).into())
    })
}

fn planned(report: &Report, table: &Table) -> Footprint {
    let cells = table.rows().iter().filter(|row| row.trial == 0);
    footprint(
        report,
        table.columns(),
        cells.map(|row| row.key.clone()),
        TRIALS,
    )
}

fn peak_of_heap(report: &Report, table: &Table, budget: u64) -> u64 {
    let render = || {
        report
            .render_within(table, budget, |_| Ok::<(), Error>(()))
            .unwrap();
    };
    // Allocations are counted by thread.
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    pool.install(|| allocation_counter::measure(render).bytes_max)
}

fn many_panels() -> (Report, Table) {
    let sweep = Sweep::new().activations(&["tanh", "cos", "relu", "gelu", "erf", "abs"]);
    let report = with_plot(PlotSpec {
        panels: words(&["n", "activation"]),
        ..plot("k", &[])
    });
    (report, table(&sweep.n(&range(8)).k(&[20.0, 40.0])))
}

#[test]
fn a_footprint_bounds_the_heap() {
    let names: Vec<String> = (0..40)
        .map(|i| format!("sin({i} * x) + tanh(x) / {i}"))
        .collect();
    let dashed = with_plot(plot("k", &["sensitivity", "predicted", "universal_rate"]));
    let usual = || Sweep::new().activations(&["tanh", "square"]).n(&range(3));
    let formulas = PlotSpec {
        condition: Some("n > 10".into()),
        reference: words(&["sqrt(n / k)"]),
        width: Some(234.0),
        ..plot("k / n", &["sensitivity^2", "test_mse"])
    };
    let of_kind = |kind| {
        with_plot(PlotSpec {
            kind,
            ..PlotSpec::default()
        })
    };
    let cases = [
        ("one cell", (Report::default(), table(&Sweep::new()))),
        ("panels", many_panels()),
        ("images", noisy_gallery()),
        ("usual", (Report::default(), table(&usual().k(&range(17))))),
        (
            "cells",
            (Report::default(), table(&usual().k(&range(1000)))),
        ),
        (
            "bars",
            (
                with_plot(plot("test_mse", &[])),
                table(&usual().k(&range(200))),
            ),
        ),
        (
            "formulas",
            (with_plot(formulas), table(&usual().k(&range(500)))),
        ),
        (
            "front",
            (of_kind(PlotKind::Pareto), table(&usual().k(&range(300)))),
        ),
        (
            "tiles",
            (
                of_kind(PlotKind::Heatmap),
                table(&Sweep::new().n(&range(40)).k(&range(40))),
            ),
        ),
        (
            "rows",
            (
                Report::default(),
                table(&Sweep::new().activations(&names).n(&range(2))),
            ),
        ),
        (
            "dashes",
            (
                dashed,
                table(
                    &Sweep::new()
                        .activations(&names[..9])
                        .n(&range(7))
                        .k(&range(8)),
                ),
            ),
        ),
    ];
    for (case, (report, table)) in cases {
        let Footprint { least, parallel } = planned(&report, &table);
        for budget in [least, parallel] {
            let peak = peak_of_heap(&report, &table, budget);
            println!("{case}: {} KiB of {} KiB", peak >> 10, budget >> 10);
            assert!(peak + CODE_BYTES <= budget, "{case}: {peak} of {budget}");
        }
    }
}

#[test]
fn a_small_budget_gives_the_same_files_and_the_same_picture() {
    let (report, table) = many_panels();
    let budget = planned(&report, &table).least;
    assert!(budget < 32 * MIB, "{budget}");
    let mut files = Vec::new();
    let keep = |file| {
        files.push(file);
        Ok::<(), Error>(())
    };
    report.render_within(&table, budget, keep).unwrap();
    let (tight, loose) = (Output(files), Output::with(&report, &table));
    tight.save("tight");
    assert_eq!(tight.names(), loose.names());
    for name in loose.names() {
        let is_text = !name.ends_with(".png") && !name.ends_with(".pdf");
        assert!(!is_text || tight.bytes(name) == loose.bytes(name), "{name}");
    }
    let picture =
        |output: &Output| Pixmap::decode_png(output.bytes("figures/sensitivity_vs_k.png")).unwrap();
    let (tight, loose) = (picture(&tight), picture(&loose));
    assert_eq!(
        (tight.width(), tight.height()),
        (loose.width(), loose.height())
    );
    // Edges are smoothed in quarters of a pixel, which can round either way.
    let channels = tight.data().iter().zip(loose.data());
    let differing = channels.filter(|(a, b)| a.abs_diff(**b) > 64).count();
    assert!(differing * 10_000 < loose.data().len(), "{differing}");
}

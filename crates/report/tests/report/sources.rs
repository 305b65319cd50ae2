//! Tables that hold several sources of data.

use sharplaw_core::PlotSpec;
use sharplaw_report::Summary;

use crate::seen::Seen;
use crate::support::{Cell, Output, Sweep, normal, number, plot, with_plot, words};

const WIDTHS: [f64; 3] = [1000.0, 2000.0, 4000.0];

/// S ∝ n^(1/2) on MNIST and n^(1/4) elsewhere, times k^(−noise − flip − a).
pub fn law(cell: &Cell, trial: u64) -> f64 {
    let in_n = if cell.data == "mnist" { 0.5 } else { 0.25 };
    let in_k = -cell.number("noise") - cell.number("flip") - cell.number("power_law");
    let teacher = cell.more.get("teacher").map(|teacher| teacher.to_string());
    let words = teacher.unwrap_or_default().len() + cell.data.len() + cell.activation.len();
    let scatter = (0.05 * normal(1.0, trial)).exp();
    words as f64 * cell.n.powf(in_n) * (cell.k / 500.0).powf(in_k) * scatter
}

fn gaussian() -> Sweep {
    Sweep::source("gaussian", 100.0).with("teacher", &["linear"])
}

fn mnist() -> Sweep {
    Sweep::source("mnist", 784.0)
        .with("classes", &["4 9"])
        .with("noise", &[0.0])
}

#[test]
fn what_follows_the_source_is_said_in_the_caption_and_not_in_the_legend() {
    let gaussian = gaussian().with("noise", &[0.3]).n(&[200.0]);
    let table = gaussian.and(mnist()).k(&WIDTHS).sensitivities(3, law);
    let seen = Seen::of("two-sources", &Output::of(&table), "sensitivity_vs_k")
        .says(&["gaussian", "mnist", "rf model, tanh"])
        .explains("gaussian: d = 100, n = 200, teacher = linear, noise = 0.3; mnist: d = 784");
    assert!(!seen.texts.iter().any(|text| text.contains(" = ")));
    assert_eq!(seen.count("width k"), 1);
    let digest = Summary::of(&table).digest();
    assert_eq!(digest.header, ["data", "activation", "k", "sensitivity"]);
    assert!(digest.caption.contains("mnist: d = 784, n = 400"));

    let by_d = with_plot(PlotSpec {
        by: words(&["d"]),
        ..PlotSpec::default()
    });
    Seen::of("by-d", &Output::with(&by_d, &table), "sensitivity_vs_k")
        .says(&["gaussian, d = 100", "mnist, d = 784"]);
    let against_d = Output::with(&with_plot(plot("d", &[])), &table);
    assert!(
        Seen::of("against-d", &against_d, "sensitivity_vs_d")
            .first_curves()
            .is_empty()
    );
}

#[test]
fn a_fit_keeps_to_one_source_and_one_noise_level() {
    let gaussian = gaussian()
        .with("noise", &[0.0, 0.5])
        .n(&[100.0, 200.0, 400.0]);
    let sweep = gaussian.and(mnist().n(&[500.0, 1000.0, 2000.0])).k(&WIDTHS);
    let output = Output::of(&sweep.sensitivities(2, law));
    Seen::of("own-sizes", &output, "sensitivity_vs_k");
    let fits = output.records("fits.csv");
    // Three sources or noise levels, each with three curves along n and three along k.
    assert_eq!(fits.len(), 18);
    for fit in &fits {
        let expected = match (&*fit["against"], &*fit["data"]) {
            ("n", "mnist") => 0.5,
            ("n", "gaussian") => 0.25,
            ("k", _) => -number(fit, "noise"),
            _ => panic!("{fit:?}"),
        };
        assert!(
            (number(fit, "exponent") - expected).abs() < 1e-12,
            "{fit:?}"
        );
        assert!(!fit.contains_key("tied"), "n is no formula of d");
    }
}

#[test]
fn each_source_is_drawn_against_what_it_sweeps() {
    let samplers = Sweep::source("gaussian", 100.0).and(Sweep::source("sphere", 100.0));
    let samplers = samplers.with("teacher", &["linear", "quadratic"]);
    let sweep = samplers
        .with("noise", &[0.0, 0.3, 1.0])
        .and(mnist().with("flip", &[0.0, 0.1]));
    let output = Output::of(&sweep.sensitivities(3, law));
    let seen = Seen::of("design", &output, "sensitivity_vs_noise");
    let seen = seen.says(&[
        "label noise",
        "gaussian",
        "mnist",
        "teacher = linear",
        "flip = 0.1",
    ]);
    assert_eq!((seen.count("others"), seen.count("label noise")), (0, 3));
    let seen = Seen::of("design", &output, "sensitivity_vs_flip").says(&["mnist, noise = 0"]);
    assert_eq!(seen.count("share of labels flipped"), 1);
    let page = output.page();
    assert!(page.contains("Left out, as they have no flip: gaussian; sphere."));
    assert!(page.contains("mnist, noise = 0.</strong> S falls by about 21%"));
    assert!(
        output
            .page()
            .contains("rf, tanh, sphere, teacher = quadratic")
    );
}

#[test]
fn a_source_that_sweeps_nothing_is_still_in_a_default_figure() {
    let sweep = gaussian().and(mnist().with("flip", &[0.0, 0.1, 0.2]));
    let output = Output::of(&sweep.sensitivities(2, law));
    Seen::of("lone-source", &output, "sensitivity_vs_flip").says(&["mnist"]);
    Seen::of("lone-source", &output, "sensitivity_vs_data").says(&["gaussian", "mnist"]);
}

#[test]
fn activations_are_compared_within_a_source() {
    let sweep = gaussian().and(mnist()).activations(&["cos", "softplus"]);
    let page = Output::of(&sweep.sensitivities(3, law)).page();
    for source in ["gaussian", "mnist"] {
        let finding = format!("Best cell at {source}.</strong> S is lowest for cos: ");
        assert!(page.contains(&finding), "{source}");
    }
}

#[test]
fn a_covariance_that_names_its_power_law_is_one_setting_with_it() {
    let sweep = gaussian()
        .with("power_law", &[0.5, 1.0, 2.0])
        .over(&[()], |cell, ()| {
            let name = format!("power_law={}", cell.number("power_law"));
            cell.more.insert("covariance", name.into());
        });
    let table = sweep.k(&WIDTHS[..2]).sensitivities(2, law);
    let seen = Seen::of("power-law", &Output::of(&table), "sensitivity_vs_power_law");
    assert_eq!(seen.first_curves()[0].len(), 3);
    let by_covariance = with_plot(PlotSpec {
        by: words(&["covariance"]),
        ..PlotSpec::default()
    });
    let output = Output::with(&by_covariance, &table);
    let seen = Seen::of("covariance", &output, "sensitivity_vs_k").says(&["a = 0.5", "a = 2"]);
    assert_eq!(seen.count("width k"), 1);
}

#[test]
fn keys_that_never_vary_change_only_the_heading() {
    let sweep = || {
        Sweep::new()
            .activations(&["tanh", "square"])
            .n(&[10.0, 20.0])
            .k(&WIDTHS)
    };
    let s = |cell: &Cell, trial| cell.n / cell.k * (2.0 + trial as f64);
    let before = Output::of(&sweep().sensitivities(2, s));
    let sweep = sweep().with("teacher", &["sign"]).with("noise", &[0.1]);
    let after = Output::of(&sweep.sensitivities(2, s));
    assert_eq!(before.names(), after.names());
    let svg = "figures/sensitivity_vs_k.svg";
    assert!(
        after
            .text(svg)
            .contains("d = 1000, teacher = sign, noise = 0.1")
    );
    let points = "figures/sensitivity_vs_k.csv";
    assert_eq!(before.text(points), after.text(points));
    let fits = after.text("fits.csv").replace(",teacher,noise", "");
    assert_eq!(before.text("fits.csv"), fits.replace(",sign,0.1", ""));
    assert!(
        after
            .page()
            .contains("d = 1000, teacher = sign, noise = 0.1. Swept: activation")
    );
}

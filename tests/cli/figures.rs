//! Figures, fits and the page, from real sweeps.

use crate::support::{Scratch, number, rows};

const SWEEP: &str = r#"
title = "<b>Width</b>"
trials = 4

[data]
source = "gaussian"
d = 60
n = 20

[model]
kind = "rf"
activation = ["tanh", "square"]
k = [200, 400, 800]
"#;

#[test]
fn a_run_draws_s_against_k_in_three_formats_and_explains_it() {
    let scratch = Scratch::new();
    scratch.run("out", SWEEP, &[]);
    for (extension, start) in [("svg", &b"<svg"[..]), ("png", b"\x89PNG"), ("pdf", b"%PDF")] {
        let figure = scratch.path(&format!("out/figures/sensitivity_vs_k.{extension}"));
        assert!(std::fs::read(figure).unwrap().starts_with(start));
    }
    let page = scratch.read("out/report.html");
    for text in [
        "&lt;b&gt;Width&lt;/b&gt;",
        "S is lowest for square",
        "<h3>tanh</h3>",
        "predicted rms of S",
    ] {
        assert!(page.contains(text), "{text}");
    }
}

#[test]
fn the_fit_of_a_rate_along_sizes_that_move_together_is_its_known_exponent() {
    let scratch = Scratch::new();
    let sizes = [
        "data.d=[16, 36, 64]",
        "data.n='d^1.5 / 8'",
        "model.k='4 * n'",
    ];
    scratch.run("out", SWEEP, &sizes.map(|size| ["--set", size]).concat());
    let fits = rows(&scratch.path("out/fits.csv"));
    // √(nd/p) = √(d/4), and d grows as n^(2/3).
    for (against, exponent) in [("d", 0.5), ("n", 1.0 / 3.0), ("k", 1.0 / 3.0)] {
        let mut fits = fits.iter();
        let fit = fits.find(|fit| fit["metric"] == "universal_rate" && fit["against"] == against);
        assert!((number(fit.unwrap(), "exponent") - exponent).abs() < 1e-12);
    }
}

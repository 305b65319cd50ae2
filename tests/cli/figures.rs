//! Figures, fits and the page, from real sweeps.

use crate::support::{Scratch, checkout, number, rows};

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

const PLOT: &str = r#"
[[plot]]
x = "k / n"
y = "sensitivity / sqrt(d)"
where = "activation == 'square'"
reference = "sqrt(n / k)"
y_label = '$S / \sqrt{d}$'
y_range = [0.01, 2]
log = ["x", "y"]
width = "3.25in"
height = "6cm"

[[plot]]
kind = "heatmap"
x = "k"
y = "activation"
color = "test_mse"
log = "color"
"#;

#[test]
fn a_figure_has_the_summarys_points_and_its_size_and_a_folder_keeps_every_key() {
    const NAME: &str = "out/figures/sensitivity_over_sqrt_d_vs_k_over_n";
    let scratch = Scratch::new();
    scratch.run("out", &[SWEEP, PLOT].concat(), &[]);
    let pdf = std::fs::read(scratch.path(&format!("{NAME}.pdf"))).unwrap();
    assert!(String::from_utf8_lossy(&pdf).contains("/MediaBox [0 0 234 170.07"));
    let points = rows(&scratch.path(&format!("{NAME}.csv")));
    let summary = rows(&scratch.path("out/summary.csv"));
    assert_eq!(points.len(), 6);
    for (point, cell) in points.iter().zip(&summary[3..]) {
        assert_eq!(number(point, "x"), number(cell, "k") / 20.0);
        let expected = number(cell, "sensitivity_mean") / 60f64.sqrt();
        assert!((number(point, "y") - expected).abs() < 1e-12);
    }
    let figures = || {
        [NAME, "out/figures/test_mse_vs_k_and_activation"]
            .map(|name| scratch.read(&format!("{name}.svg")))
    };
    let before = figures();
    std::fs::remove_dir_all(scratch.path("out/figures")).unwrap();
    scratch.sharplaw(&["report", "out"]).exits(0);
    assert_eq!(figures(), before);
}

#[test]
fn a_plot_that_cannot_be_drawn_is_refused_before_anything_is_written() {
    let scratch = Scratch::new();
    for (keys, message) in [
        ("x = 'k / widht'", "no column `widht`"),
        (
            "y = 'lambda_min / k'",
            "it comes with \"spectrum\" in `extra`",
        ),
        ("where = 'k > 800'", "no cell meets `where = \"k > 800\"`"),
        (r"title = '$\lamda$'", r"unknown maths `\lamda`"),
        ("width = '3.25'", "as in \"3.25in\""),
        ("width = '1cm'", "too small"),
        (
            "width = '1.2in'\nheight = '1in'",
            "too small for its labels",
        ),
        ("x_range = [1]", "two numbers"),
        ("color = 'test_mse'", "kind = \"heatmap\""),
    ] {
        scratch.write("sweep.toml", format!("{SWEEP}[[plot]]\n{keys}\n"));
        let run = scratch.sharplaw(&["run", "sweep.toml", "--out", "out"]);
        run.exits(2).says(message);
        assert!(!scratch.path("out").exists(), "{keys}");
    }
    scratch.run("out", SWEEP, &[]);
    let redraw = scratch.sharplaw(&["report", "out", "--set", "plot.where='n == 1'"]);
    redraw.exits(2).says("no cell meets");
}

#[test]
fn a_column_without_values_is_a_warning_of_run_and_of_report() {
    let scratch = Scratch::new();
    scratch.write(
        "sweep.toml",
        format!("{SWEEP}[[plot]]\ny = 'test_accuracy'\n"),
    );
    for command in [
        &["run", "sweep.toml", "--out", "out"][..],
        &["report", "out"],
    ] {
        let warning = "no cell here has a value of test_accuracy: it needs labels that are classes";
        scratch.sharplaw(command).exits(0).says(warning);
    }
}

/// The page of a config in `tests/cli/findings/`.
fn page_of(name: &str) -> String {
    let scratch = Scratch::new();
    let config = checkout(&format!("tests/cli/findings/{name}.toml"));
    let run = scratch.sharplaw(&["run", config.to_str().unwrap(), "--out", "out"]);
    run.exits(0);
    scratch.read("out/report.html")
}

#[test]
fn a_training_error_is_judged_by_the_size_of_the_labels() {
    const INEXACT: &str = "does not fit its training data";
    assert!(!page_of("large_labels").contains(INEXACT));
    assert!(page_of("small_labels").contains(INEXACT));
    let page = page_of("rounding");
    assert!(
        page.contains("zero up to rounding in every cell") && !page.contains("error (MSE) falls")
    );
}

#[test]
fn at_k_equal_to_n_the_figure_has_medians() {
    let page = page_of("threshold");
    assert!(
        page.contains("Medians and quartiles over 5 trials, since S is heavy-tailed in 2 cells")
    );
}

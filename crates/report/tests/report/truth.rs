//! Sentences and error bars that could be false.

use sharplaw_core::Table;
use sharplaw_report::{Report, Summary};

use crate::page::assert_says;
use crate::seen::Seen;
use crate::support::{Cell, Output, Sweep, normal, number, plot, with_plot};

const WIDTHS: [f64; 6] = [100.0, 200.0, 400.0, 800.0, 1600.0, 3200.0];
const CLAIMS: [&str; 5] = [" rises", " falls", " peaks", " dips", "fitted exponent"];

/// The section of the page that makes claims.
fn findings(table: &Table) -> String {
    let page = Output::of(table).page();
    page.split("<section").nth(1).unwrap().to_owned()
}

fn claims_in_200_seeds(
    sweep: &Sweep,
    trials: u64,
    s: impl Fn(f64, &Cell, u64) -> f64 + Sync,
) -> usize {
    let claims = |seed: &u32| {
        let table = sweep.sensitivities(trials, |cell, trial| s(f64::from(*seed), cell, trial));
        let findings = findings(&table);
        CLAIMS.iter().any(|claim| findings.contains(claim))
    };
    let count = (1..=200).filter(claims).count();
    println!("{count} of 200");
    count
}

/// A binomial count of mean 10 passes this once in 40 times.
const MOST_FALSE_CLAIMS: usize = 16;

#[test]
fn a_flat_curve_gets_a_claim_in_about_one_seed_of_twenty() {
    let noise = |seed: f64, cell: &Cell, trial| (0.7 * normal(1e4 * seed + cell.k, trial)).exp();
    let sweep = Sweep::new().n(&[10.0]).k(&WIDTHS);
    assert!(claims_in_200_seeds(&sweep, 4, noise) <= MOST_FALSE_CLAIMS);
}

#[test]
fn many_flat_curves_with_nested_draws_get_no_more() {
    let noise = |seed: f64, cell: &Cell, trial| {
        let draws = WIDTHS.iter().filter(|&&k| k <= cell.k);
        let draws = draws.map(|k| normal(1e4 * seed + k + cell.n, trial));
        (0.2 * draws.sum::<f64>()).exp()
    };
    let sweep = Sweep::new().n(&[10.0, 20.0, 30.0, 40.0]).k(&WIDTHS);
    assert!(claims_in_200_seeds(&sweep, 3, noise) <= MOST_FALSE_CLAIMS);
}

#[test]
fn one_trial_shows_no_peak_however_high() {
    let table = Sweep::new()
        .k(&WIDTHS)
        .sensitivities(1, |cell, _| if cell.k == 800.0 { 50.0 } else { 1.0 });
    let findings = findings(&table);
    assert!(findings.contains("through 50 at k = 800") && !findings.contains("peaks"));
}

#[test]
fn a_trend_is_claimed_exactly_when_the_exponents_interval_leaves_out_zero() {
    let mut outcomes = Vec::new();
    for step in 0..12 {
        let table = Sweep::new()
            .n(&[10.0])
            .k(&WIDTHS)
            .sensitivities(4, |cell, trial| {
                cell.k.powf(0.01 * f64::from(step)) * (0.1 * normal(cell.k, trial)).exp()
            });
        let output = Output::of(&table);
        let is_positive = number(&output.records("fits.csv")[0], "low") > 0.0;
        let page = output.page();
        assert_eq!(page.contains("S rises"), is_positive, "{step}");
        assert_eq!(page.contains("establish no trend"), !is_positive, "{step}");
        assert!(is_positive || !page.contains("fitted exponent"));
        outcomes.push(is_positive);
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn a_curve_that_bends_is_marked_and_gets_no_exponent_on_the_page() {
    let output = |trials, law: fn(f64) -> f64| {
        let noisy = |cell: &Cell, trial| law(cell.k) * (0.02 * normal(cell.k, trial)).exp();
        Output::of(
            &Sweep::new()
                .n(&[10.0])
                .k(&WIDTHS)
                .sensitivities(trials, noisy),
        )
    };
    let mark = |output: &Output| output.records("fits.csv")[0]["is_power_law"].clone();
    let saturating = |k: f64| 1.0 + 1000.0 / k;
    let bent = output(6, saturating);
    assert_eq!(mark(&bent), "no");
    assert_says(&bent.page(), "it is no power law in k");
    assert!(!bent.page().contains("fitted exponent"));
    assert_eq!(mark(&output(1, saturating)), "unclear");
    assert_eq!(mark(&output(6, |k| k.powf(-0.3))), "yes");

    // The line through ln(1, e, 1) is level at 1/3.
    let table = Sweep::new()
        .k(&[1.0, 2.0, 4.0])
        .sensitivities(1, |cell, _| f64::from(cell.k == 2.0).exp());
    assert!(
        (number(&Output::of(&table).records("fits.csv")[0], "departure") - 2.0 / 3.0).abs() < 1e-12
    );
}

/// Labels of this size, and a training error of this share of their mean square at k = 100.
fn errors(size: f64, share: f64) -> Table {
    let metrics = ["sensitivity", "train_mse", "test_mse", "output_rms"];
    Sweep::new()
        .n(&[10.0])
        .k(&WIDTHS)
        .table(3, &metrics, |cell, _| {
            let square = size * size;
            Ok([size, share * square * 100.0 / cell.k, square, size / 2.0]
                .map(Into::into)
                .into())
        })
}

#[test]
fn a_training_error_is_judged_against_the_labels() {
    for size in [1e-5, 1.0, 1e5] {
        let is_said = |share| findings(&errors(size, share)).contains("does not fit its training");
        assert!(is_said(0.5) && !is_said(1e-12), "{size}");
    }
}

#[test]
fn rounding_has_no_trend_even_through_a_formula() {
    for y in ["train_mse", "sqrt(train_mse)"] {
        let page = |share| Output::with(&with_plot(plot("k", &[y])), &errors(1.0, share)).page();
        assert_says(&page(1e-28), "zero up to rounding in every cell");
        assert!(!page(1e-28).contains(" falls"));
        assert_says(&page(0.1), " falls");
    }
}

#[test]
fn at_the_threshold_a_figure_has_medians_and_quartiles() {
    let values = [1.0, 2.0, 4.0, 7.0];
    let output = |ridge: f64| {
        let sweep = Sweep::new().over(&[ridge], |cell, ridge| cell.ridge = ridge);
        Output::of(
            &sweep
                .k(&[400.0, 800.0])
                .sensitivities(4, |_, trial| values[trial as usize]),
        )
    };
    let heavy = output(0.0);
    // numpy.percentile([1, 2, 4, 7], [25, 50, 75])
    let expected = [1.75, 3.0, 4.75];
    let summary = heavy.records("summary.csv");
    assert_eq!(
        ["q1", "median", "q3"].map(|s| number(&summary[0], &format!("sensitivity_{s}"))),
        expected
    );
    assert_eq!(
        [0, 1].map(|cell| &*summary[cell]["heavy_tailed"]),
        ["yes", "no"]
    );
    for point in heavy.records("figures/sensitivity_vs_k.csv") {
        assert_eq!(
            ["y_low", "y", "y_high"].map(|column| number(&point, column)),
            expected
        );
    }
    Seen::of("heavy", &heavy, "sensitivity_vs_k").says(&["median and quartiles"]);
    assert_says(&heavy.page(), "Heavy tails");
    assert_eq!(
        output(0.1).records("figures/sensitivity_vs_k.csv")[0]["y"],
        "3.5"
    );
}

#[test]
fn a_trial_far_above_the_others_shows_a_heavy_tail_anywhere() {
    let table = Sweep::new().sensitivities(5, |_, trial| if trial == 3 { 60.0 } else { 1.0 });
    assert!(
        Summary::of(&table)
            .digest()
            .caption
            .contains("heavy-tailed in 1 cell")
    );
}

#[test]
fn test_points_that_every_trial_shares_are_said_to_be_left_out_of_the_error() {
    let table = |sweep: Sweep| {
        let sweep = sweep.with("test_points", &[32.0]);
        sweep.table(2, &["sensitivity", "test_accuracy"], |_, _| {
            Ok(vec![1.0.into(), (31.0 / 32.0).into()])
        })
    };
    let dataset = table(Sweep::source("mnist", 784.0));
    let output = Output::with(&Report::default(), &dataset);
    let caution = "32 test points, the same in every trial, so ± leaves out their sampling";
    assert!(Summary::of(&dataset).digest().caption.contains(caution));
    Seen::of("test-points", &output, "sensitivity_vs_activation").explains(caution);
    // scipy.stats.binomtest(31, 32).proportion_ci(method="wilson")
    assert_says(&output.page(), "the 95% interval 0.843 to 0.994");
    assert_eq!(output.records("summary.csv")[0]["same_test_points"], "yes");

    let sampler = Output::of(&table(Sweep::new().with("teacher", &["linear"])));
    assert!(
        sampler
            .page()
            .contains("32 test points, drawn anew in each trial")
    );
    assert!(!sampler.page().contains("leaves out"));
}

#[test]
fn a_bend_that_two_trials_cannot_prove_is_no_power_law_either() {
    let table = Sweep::new()
        .n(&[10.0])
        .k(&WIDTHS)
        .sensitivities(2, |cell, trial| {
            (1.0 + 1000.0 / cell.k) * (0.02 * normal(cell.k, trial)).exp()
        });
    let output = Output::of(&table);
    assert_eq!(output.records("fits.csv")[0]["is_power_law"], "unclear");
    assert!(!output.page().contains("fitted exponent"));
}

#[test]
fn an_exact_fit_is_drawn_as_zero_and_the_error_of_a_small_ridge_as_it_is() {
    let sweep = Sweep::new().over(&[0.0, 1e-6], |cell, ridge| cell.ridge = ridge);
    let table = sweep
        .k(&WIDTHS)
        .table(3, &["sensitivity", "train_mse"], |cell, _| {
            let error = if cell.ridge > 0.0 {
                1e-12
            } else {
                1e-28 / cell.k
            };
            Ok(vec![1.0.into(), error.into()])
        });
    for (y, name, ridged) in [
        ("train_mse", "train_mse", 1e-12),
        ("sqrt(train_mse)", "sqrt_train_mse", 1e-6),
    ] {
        let output = Output::with(&with_plot(plot("k", &[y])), &table);
        for point in output.records(&format!("figures/{name}_vs_k.csv")) {
            let expected = if point["curve"] == "ridge = 0" {
                0.0
            } else {
                ridged
            };
            assert!(
                (number(&point, "y") - expected).abs() <= 1e-12 * expected,
                "{point:?}"
            );
        }
    }
}

#[test]
fn findings_give_the_medians_that_the_figure_draws_at_every_cell() {
    let values = [1.0, 2.0, 4.0, 7.0];
    let table = Sweep::new()
        .k(&[400.0, 800.0])
        .sensitivities(4, |cell, trial| values[trial as usize] * 800.0 / cell.k);
    let page = Output::of(&table).page();
    assert_says(
        &page,
        "by a factor of about 2, from 6.00 [3.50, 9.50] at k = 400 to 3.00 [1.75, 4.75]",
    );
    assert_says(&page, "median [lower quartile, upper quartile]");
}

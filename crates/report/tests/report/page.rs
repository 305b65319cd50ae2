//! report.html and its findings.

use sharplaw_core::Table;
use sharplaw_report::{Profile, Published, Report, TextTable};

use crate::support::{Cell, Output, Sweep, normal, plot, with_plot};

const WIDTHS: [f64; 5] = [100.0, 200.0, 400.0, 800.0, 1600.0];

fn page(trials: u64, s: impl Fn(&Cell, u64) -> f64) -> String {
    Output::of(&Sweep::new().k(&WIDTHS).sensitivities(trials, s)).page()
}

#[track_caller]
pub fn assert_says(page: &str, text: &str) {
    let findings = page.split("<section").nth(1).unwrap();
    assert!(findings.contains(text), "no {text:?} in {findings}");
}

/// Plus and minus in turn, so that an even number of trials has a known mean.
fn sign(trial: u64) -> f64 {
    [1.0, -1.0][trial as usize % 2]
}

#[test]
fn a_fall_is_stated_with_its_exponent_even_under_noise_that_cells_share() {
    // Far from k = n, where the page would give medians.
    let table = Sweep::new()
        .n(&[10.0])
        .k(&WIDTHS)
        .sensitivities(10, |cell, trial| {
            (1.0 + 0.3 * sign(trial)) * 100.0 / cell.k.sqrt()
        });
    let page = Output::of(&table).page();
    assert_says(
        &page,
        "S falls by a factor of about 4, from 10.0 ± 1.0 at k = 100 to 2.50 ± 0.25 at k = 1600",
    );
    assert_says(
        &page,
        "the fitted exponent in k is −0.50 (95% interval −0.5",
    );
}

#[test]
fn no_change_is_claimed_within_the_scatter_or_from_one_trial() {
    let s = |cell: &Cell, trial| 10.0 + cell.k / 1600.0 * (0.1 + sign(trial));
    assert_says(&page(10, s), "10 trials establish no trend");
    assert_says(&page(1, s), "it takes more trials to test that");
    assert_says(
        &page(10, |cell, _| 1.0 + 1e-15 * cell.k),
        "10 trials establish no trend",
    );
}

#[test]
fn a_thousandfold_rise_is_seen_though_its_larger_end_scatters_widely() {
    let page = page(3, |cell, trial| cell.k.powf(2.5) * (1.0 + trial as f64));
    assert_says(&page, "S rises by a factor of about 1000,");
}

#[test]
fn a_peak_is_not_hidden_behind_an_exponent() {
    let page = page(4, |cell, trial| match cell.k {
        400.0 => 100.0 + 50.0 * sign(trial),
        _ => 10.0 + normal(cell.k, trial),
    });
    assert_says(&page, "peaks at 100 [50.0, 150] at k = 400");
    assert!(!page.contains("fitted exponent"));
}

#[test]
fn a_low_s_stands_beside_the_error_and_the_size_of_the_output() {
    let metrics = ["sensitivity", "test_mse", "output_rms", "train_mse"];
    let sweep = Sweep::new().activations(&["tanh", "square"]);
    let table = sweep.table(4, &metrics, |cell, trial| {
        let values = match cell.activation.as_str() {
            "tanh" => [20.0 + sign(trial), 0.25, 0.75, 1e-28],
            _ => [2.0, 1.0, 0.125, 0.5],
        };
        Ok(values.map(Into::into).into())
    });
    let page = Output::of(&table).page();
    assert_says(
        &page,
        "lowest for square: 2, with a test error of 1 and an output rms of 0.1250",
    );
    assert_says(&page, "the gap is larger than scatter explains");
    assert_says(
        &page,
        "In 1 of 2 cells the model does not fit its training data exactly",
    );
    assert_says(&page, "In 1 cell (rf, square) the outputs are small");
}

#[test]
fn the_prediction_is_held_against_the_root_mean_square_and_the_paper_against_the_mean() {
    let metrics = ["sensitivity", "sensitivity_rms", "predicted"];
    let table = Sweep::new().table(2, &metrics, |_, trial| {
        let s = [1.0, 7.0][trial as usize];
        Ok([s, s, 5.5].map(Into::into).into())
    });
    let (activation, n, k) = ("tanh".into(), 400, 5000);
    let report = Report {
        published: vec![Published {
            activation,
            n,
            k,
            sensitivity: 5.0,
        }],
        ..Report::default()
    };
    let page = Output::with(&report, &table).page();
    assert_says(&page, "root mean square of S by 10.0%");
    assert_says(&page, "differs from the paper's by 20.0%");
}

#[test]
fn findings_follow_the_axes_and_metrics_that_are_plotted() {
    let sweep = Sweep::new().over(&[10.0, 20.0, 40.0], |cell, d| (cell.d, cell.n) = (d, d * d));
    let table = sweep.table(2, &["sensitivity", "a_fro"], |cell, _| {
        Ok(vec![cell.d.into(), (104.0 - cell.d * 0.4).into()])
    });
    let report = Report {
        plots: vec![plot("n", &[]), plot("d", &["a_fro"])],
        ..Report::default()
    };
    let page = Output::with(&report, &table).page();
    assert_says(&page, "the fitted exponent in n is 0.50");
    assert_says(
        &page,
        "The Frobenius norm of A falls by about 12%, from 100 at d = 10",
    );
}

/// A run with every section of the page, and `text` wherever a user's words can go.
pub fn full_run(text: &str) -> Output {
    let sweep = Sweep::new().activations(&["tanh", text]);
    let sweep = sweep.k(&[1000.0, 90.0, f64::INFINITY, 200.0]);
    let metrics = ["sensitivity", "test_mse", "output_rms"];
    let table = sweep.table(3, &metrics, |cell, trial| {
        if cell.activation == text && cell.k == 200.0 {
            return Err(format!("failure {text}"));
        }
        let s = (5.0 + 900.0 / cell.k) * (1.0 + 0.1 * normal(cell.k, trial));
        Ok([s, s / 5.0, 1.0 / s].map(Into::into).into())
    });
    let profile = |label: &str, phi: fn(f64) -> [f64; 3]| Profile {
        label: label.to_owned(),
        samples: (-40..=40).map(|i| phi(f64::from(i) / 10.0)).collect(),
        facts: vec![(format!("fact {text}"), format!("value {text}"))],
        verdicts: vec![format!("verdict {text}")],
    };
    let report = Report {
        title: format!("title {text}"),
        warnings: vec![format!("warning {text}")],
        missing: vec![format!("missing {text}")],
        provenance: vec![(format!("name {text}"), format!("hash {text}"))],
        tables: vec![TextTable {
            title: format!("caption {text}"),
            header: vec![format!("heading {text}")],
            rows: vec![vec![format!("entry {text}")]],
        }],
        config: format!("config {text}"),
        profiles: vec![
            profile("tanh", |x| [x, x.tanh(), x.cosh().powi(-2)]),
            profile(text, |x| [x, x.ln(), x.recip()]),
        ],
        ..Report::default()
    };
    Output::with(&report, &table)
}

#[test]
fn every_section_is_there_and_users_text_stays_text_in_each() {
    let page = full_run("<script>\"&").page();
    let places =
        "title warning missing name hash config fact value verdict failure caption heading entry";
    for place in places.split(' ') {
        assert!(
            page.contains(&format!("{place} &lt;script&gt;&quot;&amp;")),
            "{place}"
        );
    }
    assert_eq!(page.matches("<script").count(), 1);
    assert!(page.contains("k = 200 (3 trials)"));
}

#[test]
fn the_callers_sentences_take_the_place_of_the_findings() {
    let table = Sweep::new().k(&WIDTHS).sensitivities(2, |cell, _| cell.k);
    let report = Report {
        lead: vec!["The <best> is cos.".into()],
        ..Report::default()
    };
    let page = Output::with(&report, &table).page();
    assert_says(&page, "<ul><li>The &lt;best&gt; is cos.</li></ul>");
    assert!(!page.contains("S rises"));
}

#[test]
fn the_page_opens_with_the_figure_and_then_the_largest_effects() {
    // Nothing happens in the last slice, ridge = 1.
    let sweep = Sweep::new().over(&[0.0, 0.5, 1.0], |cell, ridge| cell.ridge = ridge);
    let sweep = sweep.n(&[10.0, 40.0]).k(&WIDTHS);
    let table = sweep.sensitivities(4, |cell, trial| {
        let law = cell.n.powf(0.25) * (cell.k / 400.0).powf(cell.ridge - 1.0);
        law * (1.0 + 0.1 * sign(trial))
    });
    let page = Output::of(&table).page();
    let place = |text| page.find(text).expect(text);
    // Over k, the mean exponent is −1/2, and 16^(1/2) = 4; over n, 4^(1/4) = 1.41.
    let places = [
        "<figure",
        "depends most on width k (higher by a factor of about 4 at k = 100 than at k = 1600)",
        "then on training samples n (higher by about 41% at n = 40 than at n = 10)",
        "leave open the average effect on S of ridge",
        "S is lowest for n = 10, k = 1600, ridge = 0:",
        "S falls by a factor of about 16,",
        "S falls by a factor of about 4,",
        "S falls in 1 and has no trend that passes the test in 2",
    ];
    assert!(places.map(place).is_sorted());
}

#[test]
fn a_trade_off_names_the_best_cell_at_each_end() {
    let table =
        Sweep::new()
            .n(&[10.0])
            .k(&WIDTHS)
            .table(2, &["sensitivity", "test_mse"], |cell, _| {
                Ok(vec![cell.k.into(), (3200.0 / cell.k).into()])
            });
    let page = Output::with(&with_plot(plot("test_mse", &[])), &table).page();
    assert_says(
        &page,
        "S is lowest for k = 100: 100, with a test error of 32",
    );
    assert_says(
        &page,
        "(MSE) is lowest for k = 1600: 2, with a sensitivity of 1600",
    );
}

#[test]
fn a_sentence_writes_a_setting_as_the_legend_does() {
    let sweep = Sweep::new().over(&[0.0, 1e-4, 0.1], |cell, ridge| cell.ridge = ridge);
    let page = Output::of(&sweep.sensitivities(2, |cell, _| 1.0 + cell.ridge)).page();
    assert_says(&page, "at ridge = 10⁻¹");
    assert!(!page.contains("ridge = 0.1"));
}

#[test]
fn an_untested_peak_comes_before_a_slight_slope() {
    let table = Sweep::new()
        .n(&[10.0, 20.0])
        .k(&WIDTHS)
        .sensitivities(1, |cell, _| match cell.n {
            10.0 => cell.k.powf(0.1),
            _ => 1.0 + 9.0 * f64::from(cell.k == 400.0),
        });
    let page = Output::of(&table).page();
    let place = |text| page.find(text).expect(text);
    assert!(place("tanh, n = 20.") < place("tanh, n = 10."));
}

#[test]
fn the_page_defines_s_with_the_scale_that_was_used() {
    let table = Sweep::new().sensitivities(1, |_, _| 1.0);
    assert_says(&Output::of(&table).page(), "S is ‖z‖·‖∇f(z)‖");
    let mut row = table.rows()[0].clone();
    row.key[table.columns().key("scale").unwrap()] = "sqrt_d".into();
    let mut scaled = Table::new(table.columns().clone());
    scaled.push(row);
    assert_says(&Output::of(&scaled).page(), "S is √d·‖∇f(z)‖");
}

#[test]
fn a_fall_through_a_hump_that_is_not_established_is_only_a_fall_overall() {
    let table = Sweep::new()
        .n(&[10.0])
        .k(&WIDTHS)
        .sensitivities(2, |cell, trial| match cell.k {
            400.0 => 3.0 + sign(trial),
            _ => 100.0 / cell.k,
        });
    assert_says(
        &Output::of(&table).page(),
        "S falls overall by a factor of about 16",
    );
}

//! fits.csv.

use sharplaw_core::Table;

use crate::support::{Cell, Output, Record, Sweep, normal, number, plot, with_plot};

const SIZES: [f64; 3] = [100.0, 200.0, 400.0];

fn fits(table: &Table) -> Vec<Record> {
    Output::of(table).records("fits.csv")
}

/// "against, n, k, tied, exponent" for each fit.
fn outline(sweep: &Sweep, s: fn(&Cell) -> f64) -> Vec<String> {
    let line = |fit: &Record| {
        let tied = fit.get("tied").map_or("", String::as_str);
        let exponent = number(fit, "exponent");
        format!(
            "{}|{}|{}|{tied}|{exponent:.2}",
            fit["against"], fit["n"], fit["k"]
        )
    };
    fits(&sweep.sensitivities(1, |cell, _| s(cell)))
        .iter()
        .map(line)
        .collect()
}

#[test]
fn each_size_of_a_product_is_fitted_with_the_others_fixed() {
    let sweep = Sweep::new().n(&SIZES).k(&[10.0, 30.0, 70.0, f64::INFINITY]);
    let law = |cell: &Cell| cell.n.powf(0.25) / cell.k.min(1e3).sqrt();
    let expected = [
        "n||10||0.25",
        "n||30||0.25",
        "n||70||0.25",
        "n||inf||0.25",
        "k|100|||-0.50",
        "k|200|||-0.50",
        "k|400|||-0.50",
    ];
    assert_eq!(outline(&sweep, law), expected);
    let output = Output::of(&sweep.sensitivities(1, |cell, _| law(cell)));
    let lines: Vec<&str> = output.text("fits.csv").lines().collect();
    assert!(lines[0].ends_with("param_t,metric,against,exponent,low,high,is_power_law,departure"));
    assert!(lines[1].contains(",,,yes,"), "one trial gives no interval");
}

#[test]
fn the_interval_is_students_over_the_slopes_of_the_trials() {
    let slopes = [-0.4, -0.5, -0.9];
    // A factor common to a trial's cells, however large, must not widen the interval.
    let table = Sweep::new().k(&SIZES).sensitivities(3, |cell, trial| {
        1e3f64.powi(trial as i32) * cell.k.powf(slopes[trial as usize])
    });
    let fit = &fits(&table)[0];
    // With two degrees of freedom, t = c·√(2 / (1 − c²)) at the confidence c.
    let half = 0.95 * (2.0f64 / (1.0 - 0.95 * 0.95)).sqrt() * (0.07f64 / 3.0).sqrt();
    for (column, expected) in [
        ("exponent", -0.6),
        ("low", -0.6 - half),
        ("high", -0.6 + half),
    ] {
        assert!(
            (number(fit, column) - expected).abs() < 1e-9,
            "{column} in {fit:?}"
        );
    }
}

#[test]
fn intervals_cover_the_true_exponent_19_times_in_20_though_cells_are_correlated() {
    let ridges: Vec<f64> = (1..=1000).map(f64::from).collect();
    let sweep = Sweep::new()
        .over(&ridges, |cell, ridge| cell.ridge = ridge)
        .k(&SIZES);
    let table = sweep.sensitivities(4, |cell, trial| {
        // Nested draws: a cell has the noise of every smaller one, and some of its own.
        let smaller = SIZES.iter().filter(|&&k| k <= cell.k);
        let noise: f64 = smaller
            .map(|k| normal(k + 1000.0 * cell.ridge, trial))
            .sum();
        cell.k.powf(-0.5) * (0.2 * noise).exp()
    });
    let fits = Output::with(&with_plot(plot("ridge", &[])), &table).records("fits.csv");
    let covers = |fit: &&Record| (number(fit, "low")..number(fit, "high")).contains(&-0.5);
    assert_eq!(fits.len(), 1000);
    // Three deviations of a binomial count.
    assert!((929..=971).contains(&fits.iter().filter(covers).count()));
}

#[test]
fn there_is_no_fit_under_three_sizes_or_through_a_zero() {
    assert!(outline(&Sweep::new().k(&[1.0, 2.0, f64::INFINITY]), |cell| cell.n).is_empty());
    assert!(outline(&Sweep::new().k(&[1.0, 2.0, 3.0, 4.0]), |cell| cell.k - 1.0).is_empty());
    assert!(outline(&Sweep::new().k(&SIZES), |cell| -cell.k).is_empty());
}

#[test]
fn a_trial_with_a_failed_cell_is_left_out_and_so_is_a_size_that_always_fails() {
    let sweep = Sweep::new().k(&[1.0, 2.0, 4.0, 8.0, 16.0]);
    let table = sweep.table(3, &["sensitivity"], |cell, trial| match (cell.k, trial) {
        (4.0, _) | (16.0, 1) => Err("diverged".into()),
        _ => Ok(vec![cell.k.powi([1, 7, 2][trial as usize]).into()]),
    });
    assert!((number(&fits(&table)[0], "exponent") - 1.5).abs() < 1e-12);
}

#[test]
fn rounding_errors_are_not_fitted() {
    let table = Sweep::new()
        .k(&SIZES)
        .table(2, &["residual", "train_mse", "rank"], |cell, _| {
            Ok([1e-15 * cell.k, 1e-28 * cell.k, 400.0]
                .map(Into::into)
                .into())
        });
    let [fit] = &fits(&table)[..] else {
        panic!("one fit")
    };
    assert_eq!(
        ["metric", "exponent", "low"].map(|c| &*fit[c]),
        ["rank", "0", "0"]
    );
}

#[test]
fn sizes_that_are_formulas_of_d_move_together() {
    let sweep = Sweep::new().over(&SIZES, |cell, d| {
        cell.d = d;
        cell.n = (d.powf(1.5) / 10.0).round();
        cell.k = 4.0 * cell.n;
    });
    let tied = "n ≈ d^1.5/10, k = 4n";
    let expected = [("d", "0.50"), ("n", "0.33"), ("k", "0.33")];
    let expected = expected.map(|(size, exponent)| format!("{size}|||{tied}|{exponent}"));
    assert_eq!(outline(&sweep, |cell| cell.d.sqrt()), expected);
}

#[test]
fn formulas_are_told_apart_where_they_meet_each_other_or_a_constant() {
    let against_n = |formulas: &[fn(f64) -> f64]| {
        let mut sweep = Sweep::new()
            .n(&SIZES)
            .over(formulas, |cell, k| cell.k = k(cell.n));
        sweep.0.dedup_by(|a, b| (a.n, a.k) == (b.n, b.k));
        let mut lines = outline(&sweep, |cell| cell.k);
        lines.retain(|line| line.starts_with('n'));
        lines
    };
    assert_eq!(
        against_n(&[|n| n, |n| 2.0 * n, |n| 4.0 * n]),
        ["n|||k = n|1.00", "n|||k = 2n|1.00", "n|||k = 4n|1.00"]
    );
    assert_eq!(
        against_n(&[|n| 4.0 * n, |_| 500.0]),
        ["n|||k = 4n|1.00", "n||500||0.00"]
    );
    // A cell that both give counts with the constant, which leaves the formula two sizes.
    assert_eq!(against_n(&[|n| 4.0 * n, |_| 800.0]), ["n||800||0.00"]);
    assert_eq!(
        against_n(&[|n| (n / 3.0).round(), |n| n + 100.0]),
        ["n|||k = n/3|1.01", "n|||k = 200…500|0.66"]
    );
}

//! results.csv, summary.csv and the terminal's table.

use std::process::Command;

use sharplaw_core::{Table, Value};
use sharplaw_report::Summary;

use crate::support::{Output, Sweep, number};

const AWKWARD: [f64; 6] = [0.1 + 0.2, 1e-300, -2.5e17, 5e-324, 1.0 / 3.0, 400.0];

fn awkward_table() -> Table {
    let names = ["tanh", "=1+1", "max(x, \"0\")\r\n", " @x"];
    let sweep = Sweep::new().activations(&names).k(&[100.0, f64::INFINITY]);
    sweep.table(7, &["sensitivity", "solver", "rank"], |_, trial| {
        let s = AWKWARD
            .get(trial as usize)
            .ok_or("-1 is not a pivot, at all")?;
        Ok(vec![(*s).into(), "cholesky".into(), Value::Empty])
    })
}

#[test]
fn results_read_back_exactly_under_the_promised_header() {
    let output = Output::of(&awkward_table());
    let mut lines = output.text("results.csv").lines();
    assert_eq!(
        lines.next().unwrap(),
        "model,data,activation,d,n,k,p,ridge,scale,output_scale,delta,param_t,trial,status,\
         sensitivity,solver,rank"
    );
    assert_eq!(
        lines.nth(7).unwrap(),
        "rf,gaussian,tanh,1000,400,inf,inf,0,norm,,,,0,ok,0.30000000000000004,cholesky,"
    );
    for (record, expected) in output.records("results.csv").iter().zip(AWKWARD) {
        assert_eq!(number(record, "sensitivity").to_bits(), expected.to_bits());
    }
}

#[test]
fn no_text_starts_like_a_spreadsheet_formula_or_spans_lines() {
    let output = Output::of(&awkward_table());
    let records = output.records("results.csv");
    assert_eq!(
        output.text("results.csv").lines().count(),
        records.len() + 1
    );
    assert_eq!(records[6]["status"], "'-1 is not a pivot, at all");
    let labels: Vec<&str> = records
        .iter()
        .step_by(14)
        .map(|r| &*r["activation"])
        .collect();
    assert_eq!(labels, ["tanh", "'=1+1", "max(x, \"0\")  ", "' @x"]);
}

fn partly_failed_table() -> Table {
    let sweep = Sweep::new().k(&[1.0, 2.0, 3.0]);
    sweep.table(5, &["sensitivity", "solver"], |cell, trial| {
        let values = [2.0, 4.0, f64::NAN, 9.0];
        let value = values.get(trial as usize);
        let value = value.filter(|_| cell.k == 1.0 || cell.k == 2.0 && trial == 1);
        Ok(vec![(*value.ok_or("diverged")?).into(), "gd".into()])
    })
}

#[test]
fn failed_trials_and_nans_reach_no_mean() {
    let output = Output::of(&partly_failed_table());
    assert_eq!(
        output.records("results.csv")[2]["status"],
        "sensitivity is not a number"
    );
    let header = output.text("summary.csv").lines().next().unwrap();
    assert!(header.contains("param_t,trials,sensitivity_mean,sensitivity_sd,sensitivity_se,"));
    let summary = output.records("summary.csv");
    let columns = [
        "trials",
        "sensitivity_mean",
        "sensitivity_sd",
        "sensitivity_se",
    ];
    // 2, 4 and 9 have the mean 5 and the sample variance (9 + 1 + 16) / 2.
    let expected = [3.0, 5.0, 13f64.sqrt(), (13.0f64 / 3.0).sqrt()];
    for (column, expected) in columns.into_iter().zip(expected) {
        assert!(
            (number(&summary[0], column) - expected).abs() < 1e-14,
            "{column}"
        );
    }
    assert_eq!(columns.map(|c| &*summary[1][c]), ["1", "4", "", ""]);
    assert_eq!(columns.map(|c| &*summary[2][c]), ["0", "", "", ""]);
}

#[test]
fn spreads_survive_large_offsets_and_extreme_sizes() {
    for (offset, unit) in [(1e9, 1.0), (0.0, 1e200), (0.0, 1e-200), (0.1, 0.0)] {
        let table = Sweep::new().sensitivities(3, |_, trial| offset + unit * trial as f64);
        let statistic = Summary::of(&table).cells()[0]
            .statistic("sensitivity")
            .unwrap();
        assert!(
            (statistic.sd.unwrap() - unit).abs() <= 1e-12 * unit,
            "{statistic:?}"
        );
    }
}

#[test]
fn the_digest_shows_what_differs_and_says_the_rest_once() {
    let digest = Summary::of(&partly_failed_table()).digest();
    assert_eq!(
        digest.caption,
        "rf model, gaussian data, tanh, d = 1000, n = 400; mean ± standard error over the trials \
         that succeeded"
    );
    assert_eq!(digest.header, ["activation", "k", "trials", "sensitivity"]);
    assert_eq!(digest.rows[0], ["tanh", "1", "3", "5.0 ± 2.1"]);
    assert_eq!(digest.rows[2], ["tanh", "3", "0", "failed"]);
}

#[test]
fn appended_columns_come_after_all_that_version_0_1_wrote() {
    let sweep = Sweep::new().with("noise", &[0.5]).n(&[10.0, 20.0, 40.0]);
    let sweep = sweep.over(&[2.0], |cell, factor| cell.k = factor * cell.n);
    let metrics = ["margin", "sensitivity", "theorem", "solver"];
    let table = sweep.table(1, &metrics, |cell, _| {
        Ok(vec![7.0.into(), cell.n.into(), "4.5".into(), "gd".into()])
    });
    let output = Output::of(&table);
    for (file, header, row) in [
        (
            "results.csv",
            "param_t,trial,status,sensitivity,solver,noise,margin,theorem",
            ",0,ok,10,gd,0.5,7,4.5",
        ),
        (
            "summary.csv",
            "param_t,trials,sensitivity_mean,sensitivity_sd,sensitivity_se,noise,margin_mean,\
             margin_sd,margin_se,theorem,margin_median,margin_q1,margin_q3,sensitivity_median,\
             sensitivity_q1,sensitivity_q3,heavy_tailed,same_test_points",
            ",1,10,,,0.5,7,,,4.5,7,7,7,10,10,10,no,",
        ),
        (
            "fits.csv",
            "param_t,tied,metric,against,exponent,low,high,noise,is_power_law,departure",
            ",k = 2n,margin,n,0,,,0.5,yes,0",
        ),
    ] {
        let lines: Vec<&str> = output.text(file).lines().collect();
        assert!(lines[0].ends_with(header), "{}", lines[0]);
        assert!(lines[1].ends_with(row), "{}", lines[1]);
    }
    let digest = Summary::of(&table).digest();
    assert_eq!(
        digest.header,
        ["activation", "n", "k", "sensitivity", "margin"]
    );
}

#[test]
#[ignore = "needs python3 with pandas"]
fn pandas_loads_every_table_with_no_options() {
    let folder = Output::of(&awkward_table()).save("pandas");
    let script = "\
import pandas as pd
results, summary, fits = (pd.read_csv(f'{name}.csv') for name in ('results', 'summary', 'fits'))
print(results.shape, results.n.dtype, results.sensitivity.dtype, results.k.max())
print(results.sensitivity.isna().sum(), summary.trials.sum(), fits.columns[-5])";
    let mut python = Command::new("python3");
    let output = python
        .args(["-c", script])
        .current_dir(folder)
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "(56, 17) int64 float64 inf\n8 48 exponent\n",
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

//! The matplotlib script beside each figure.

use std::process::Command;

use serde_json::{Value, json};
use sharplaw_core::{PlotKind, PlotSpec};
use sharplaw_report::Report;

use crate::support::{Output, Record, Sweep, normal, number, plot, words};

const HOSTILE: &str = "_\"\"\"); raise SystemExit(3) # \\\n$x$ {0} '\u{2028}";

fn point(record: &Record) -> Value {
    let columns = match record.contains_key("value") {
        true => &["subplot", "column", "row", "value"][..],
        false => &["subplot", "x", "y"],
    };
    let entry = |column: &&str| (!record[*column].is_empty()).then(|| number(record, column));
    json!(Vec::from_iter(columns.iter().map(entry)))
}

fn sorted(points: impl Iterator<Item = Value>) -> Vec<String> {
    let numbers =
        |point: Value| Vec::from_iter(point.as_array().unwrap().iter().map(Value::as_f64));
    let mut points: Vec<String> = points
        .map(|point| format!("{:?}", numbers(point)))
        .collect();
    points.sort();
    points
}

#[test]
#[ignore = "needs python3 with matplotlib"]
fn each_script_draws_the_points_of_its_figure_and_users_text_stays_text() {
    let sweep = Sweep::new().activations(&["tanh", HOSTILE]);
    let sweep = sweep.over(&[0.0, 1e-4, 1e-2], |cell, ridge| cell.ridge = ridge);
    let sweep = sweep.k(&[800.0, 1600.0, 6400.0, f64::INFINITY]);
    let table = sweep.table(
        3,
        &["sensitivity", "test_mse", "predicted"],
        |cell, trial| {
            let law =
                cell.activation.len() as f64 * (1.0 + 900.0 / cell.k) / (1.0 + 50.0 * cell.ridge);
            let s = law * (0.1 * normal(cell.k, trial)).exp();
            Ok([s, 1.0 / s, law].map(Into::into).into())
        },
    );
    let of_kind = |kind| PlotSpec {
        kind,
        ..PlotSpec::default()
    };
    let plots = vec![
        PlotSpec {
            title: Some(r#"$\lambda_{\min}^{\%\text{"a b"}}$ costs \$5 \"#.into()),
            by: words(&["activation"]),
            reference: words(&["n / k"]),
            ..plot("k / n", &["sensitivity", "predicted", "test_mse"])
        },
        PlotSpec {
            condition: Some("activation == 'tanh'".into()),
            width: Some(234.0),
            ..plot("ridge", &[])
        },
        plot("activation", &[]),
        of_kind(PlotKind::Pareto),
        of_kind(PlotKind::Heatmap),
    ];
    let output = Output::with(
        &Report {
            plots,
            ..Report::default()
        },
        &table,
    );
    let folder = output.save("scripts");
    let mut scripts = output.names();
    scripts.retain(|name| name.ends_with(".py"));
    let ran = Command::new("python3")
        .args(["-W", "error", "-c", include_str!("drawn.py")])
        .args(&scripts)
        .env("MPLBACKEND", "agg")
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(
        ran.status.success(),
        "{}",
        String::from_utf8_lossy(&ran.stderr)
    );
    let drawn: Vec<Value> = serde_json::from_slice(&ran.stdout).unwrap();
    assert_eq!(drawn.len(), 5);
    for (script, drawn) in scripts.iter().zip(&drawn) {
        let records = output.records(&script.replace(".py", ".csv"));
        let found = sorted(drawn["points"].as_array().unwrap().iter().cloned());
        assert!(found.len() >= 12, "{script}");
        assert_eq!(found, sorted(records.iter().map(point)), "{script}");
        assert!(
            folder
                .join(script.replace(".py", ".matplotlib.pdf"))
                .exists()
        );
    }
    assert!(
        drawn[0]["texts"]
            .to_string()
            .contains("raise SystemExit(3)")
    );
    assert_eq!(drawn[1]["width"], 3.25);
}

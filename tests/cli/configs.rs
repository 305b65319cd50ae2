//! The shipped configs, the starter, the schemas and `predict`.

use std::fs;

use serde_json::Value;

use crate::support::{Row, Scratch, checkout, number, rows};

const SMALL: &str = r#"
trials = 1
data = { source = "gaussian", d = 40, n = [10, 20] }
model = { kind = ["rf", "ntk"], activation = ["tanh", "if(x > 0, x^2, -x^2)"], k = [15, 60] }
"#;

fn predict(scratch: &Scratch, config: &str, flags: &[&str]) -> Vec<Row> {
    let finished = scratch
        .sharplaw(&[&["predict", config], flags].concat())
        .exits(0);
    rows(&scratch.write("predicted.csv", finished.stdout))
}

/// The mean of a column over the rows that have these entries.
fn mean(rows: &[Row], column: &str, entries: &[(&str, &str)]) -> f64 {
    let rows = rows
        .iter()
        .filter(|row| entries.iter().all(|(key, value)| row[*key] == *value));
    let values: Vec<f64> = rows.map(|row| number(row, column)).collect();
    assert!(!values.is_empty(), "no row has {entries:?}");
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
fn the_quick_start_shows_that_width_helps_the_square_and_not_tanh() {
    let config = fs::read_to_string(checkout("configs/quickstart.toml")).unwrap();
    let results = Scratch::new().run("quick", &config, &["--set", "trials=1"]);
    let gain = |activation| {
        let s = |k| {
            mean(
                &results,
                "sensitivity",
                &[("activation", activation), ("k", k)],
            )
        };
        s("2000") / s("32000")
    };
    assert!(gain("tanh") < 1.2, "{}", gain("tanh"));
    assert!(gain("square") > 2.5, "{}", gain("square"));
}

#[test]
fn the_asymmetry_study_loses_robustness_as_the_odd_part_grows() {
    let config = fs::read_to_string(checkout("configs/studies/asymmetry.toml")).unwrap();
    let smaller = ["trials=1", "data.d=200"];
    let results = Scratch::new().run(
        "study",
        &config,
        &smaller.map(|set| ["--set", set]).concat(),
    );
    for model in ["rf", "ntk"] {
        let s = |t| mean(&results, "sensitivity", &[("model", model), ("param_t", t)]);
        assert!(s("1") > 1.5 * s("0"), "{model}: {} and {}", s("0"), s("1"));
    }
}

#[test]
fn the_starter_runs_as_written_and_is_never_written_over() {
    let scratch = Scratch::new();
    scratch
        .sharplaw(&["new", "experiment", "first-try"])
        .exits(0);
    scratch.sharplaw(&["run", "first-try.toml"]).exits(0);
    assert_eq!(rows(&scratch.path("runs/first-try/summary.csv")).len(), 20);

    let uncommented = scratch.read("first-try.toml").replace("\n# ", "\n");
    scratch.write("first-try.toml", &uncommented);
    scratch.sharplaw(&["predict", "first-try.toml"]).exits(0);
    scratch
        .sharplaw(&["new", "experiment", "first-try.toml"])
        .exits(2)
        .says("already exists");
    assert_eq!(scratch.read("first-try.toml"), uncommented);
}

#[test]
fn a_starters_name_cannot_lead_out_of_the_folder() {
    let scratch = Scratch::new();
    for name in ["../up", "a/b", "", ".toml", "a\"b"] {
        scratch
            .sharplaw(&["new", "experiment", name])
            .exits(2)
            .says("letters");
    }
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 0);
}

#[test]
fn predict_gives_the_cells_and_the_column_of_a_run() {
    let scratch = Scratch::new();
    let measured = scratch.run("small", SMALL, &[]);
    let predicted = predict(&scratch, "small.toml", &[]);
    assert_eq!(predicted.len(), measured.len());
    for (predicted, measured) in predicted.iter().zip(&measured) {
        assert_eq!(predicted.len(), 10);
        assert!(
            predicted
                .iter()
                .all(|(column, entry)| measured[column] == *entry),
            "{predicted:?}"
        );
        let singular =
            predicted["model"] == "rf" && number(predicted, "k") < number(predicted, "n");
        assert_eq!(predicted["predicted"].is_empty(), singular, "{predicted:?}");
    }
}

#[test]
fn predict_answers_at_sizes_that_no_machine_could_simulate() {
    let scratch = Scratch::new();
    scratch.write("small.toml", SMALL);
    let sizes = [
        "data.d=1e6",
        "data.n=1e6",
        "model.k=[1e8, inf]",
        "model.activation=x^2",
        "model.kind=rf",
    ];
    let predicted = predict(
        &scratch,
        "small.toml",
        &sizes.map(|set| ["--set", set]).concat(),
    );
    // For x², Σ = 2 and the formula is S² = 2nd/(k − n) + 4n/d.
    for (row, square) in predicted.iter().zip([2e12 / 99e6 + 4.0, 4.0]) {
        assert!(
            (number(row, "predicted") / f64::sqrt(square) - 1.0).abs() < 1e-6,
            "{row:?}"
        );
    }
    assert_eq!(predicted.len(), 2);
}

#[test]
fn predict_says_why_it_has_nothing_to_say() {
    let scratch = Scratch::new();
    scratch.write("small.toml", SMALL);
    for set in [
        "solver.ridge=0.1",
        "data.teacher=linear",
        "data={ source = 'mnist', n = [1, 2] }",
    ] {
        let finished = scratch
            .sharplaw(&["predict", "small.toml", "--set", set])
            .exits(0);
        let finished = finished.says("16 of 16 cells have no prediction");
        assert!(
            finished
                .stdout
                .lines()
                .skip(1)
                .all(|line| line.ends_with(','))
        );
    }
}

fn schema(file: &str) -> Value {
    serde_json::from_str(&Scratch::new().sharplaw(&["schema", file]).exits(0).stdout).unwrap()
}

/// Every key and fixed word that a schema names.
fn vocabulary(schema: &Value, words: &mut Vec<String>) {
    words.extend(
        schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(|keys| keys.keys().cloned()),
    );
    let fixed = schema["enum"].as_array().into_iter().flatten();
    words.extend(fixed.filter_map(Value::as_str).map(String::from));
    match schema {
        Value::Object(parts) => parts.values().for_each(|part| vocabulary(part, words)),
        Value::Array(parts) => parts.iter().for_each(|part| vocabulary(part, words)),
        _ => {}
    }
}

#[test]
fn the_reference_names_every_key_and_word_of_the_schema() {
    let reference = fs::read_to_string(checkout("docs/configs.md")).unwrap();
    let mut words = Vec::new();
    vocabulary(&schema("config"), &mut words);
    assert!(
        ["output_scale", "points", "sqrt_d"]
            .iter()
            .all(|word| words.contains(&word.to_string()))
    );
    words.retain(|word| {
        let forms = [
            format!("`{word}`"),
            format!("\"{word}\""),
            format!("{word} = "),
        ];
        !forms.iter().any(|form| reference.contains(form))
    });
    assert!(words.is_empty(), "not in docs/configs.md: {words:?}");
}

#[test]
fn the_manifest_schema_has_the_keys_of_a_manifest() {
    let schema = schema("manifest");
    let keys: Vec<&String> = schema["properties"].as_object().unwrap().keys().collect();
    assert_eq!(
        keys,
        [
            "name",
            "description",
            "formula",
            "first",
            "second",
            "library",
            "verify",
            "params"
        ]
    );
    assert_eq!(schema["additionalProperties"], false);
}

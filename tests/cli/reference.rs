//! The reference cases, whose answers come from explicit features, an SVD and automatic
//! differentiation.

use crate::support::{Scratch, checkout, close, number, rows};

const KEYS: [&str; 5] = ["model", "activation", "n", "k", "ridge"];

#[test]
fn every_column_of_every_reference_row_agrees() {
    let scratch = Scratch::new();
    let mut results = Vec::new();
    for model in ["rf", "ntk"] {
        let config = checkout(&format!("tests/reference/cases/{model}.toml"));
        scratch
            .sharplaw(&["run", config.to_str().unwrap(), "--out", model])
            .exits(0);
        results.extend(rows(&scratch.path(model).join("results.csv")));
    }
    let expected = rows(&checkout("tests/reference/cases/expected.csv"));
    assert_eq!((expected.len(), results.len()), (120, 120));

    let mut wrong = Vec::new();
    for want in &expected {
        let got = results
            .iter()
            .find(|row| KEYS.iter().all(|&key| row[key] == want[key]))
            .unwrap();
        let ridged = number(want, "ridge") > 0.0;
        for column in want.keys().filter(|name| !KEYS.contains(&name.as_str())) {
            if !(column == "rank" && ridged
                || close(number(got, column), number(want, column), 1e-8))
            {
                wrong.push(format!(
                    "{:?} {column}: {} is not {}",
                    KEYS.map(|key| &want[key]),
                    got[column],
                    want[column]
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

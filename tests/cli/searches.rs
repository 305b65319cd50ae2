//! Columns that must not claim more than they show: the searches for the largest S, and the theorems.

use crate::support::{Row, Scratch, number};
use crate::sweeps::results;

const RELU_NETWORK: &str = r#"
    trials = 2
    data = { source = "sphere", d = 30, n = 50, test_points = 16 }
    model = { kind = "network", activation = "relu", k = 30, output_scale = 0.1 }
    solver = { max_steps = 20000, tolerance = 1e-4 }
"#;

#[test]
fn with_relu_the_search_beats_a_thousand_random_points_and_the_ascent_is_warned_of() {
    let scratch = Scratch::new();
    scratch.write("c.toml", RELU_NETWORK);
    let extras = "measure={ extra = ['attack', 'lipschitz'], delta = 0.1 }";
    let searched = scratch.sharplaw(&["run", "c.toml", "--out", "out", "--set", extras]);
    searched.exits(0).says("relu is piecewise linear");
    // Every test point of this source lies on one sphere.
    let sampled = scratch.run("sampled", RELU_NETWORK, &["--set", "data.test_points=1000"]);
    let searched = results(&scratch, "out");
    assert_eq!((searched.len(), sampled.len()), (2, 2));
    for (searched, sampled) in searched.iter().zip(&sampled) {
        assert!(number(searched, "lipschitz") > number(sampled, "sensitivity_max"));
        assert!(number(searched, "lipschitz") > number(searched, "sensitivity_max"));
    }
}

#[test]
fn a_theorem_is_named_and_credited_only_where_its_conditions_hold() {
    let scratch = Scratch::new();
    let base = "trials = 1\ndata = { source = 'sphere', d = 20, n = 10 }\n\
                model = { kind = 'rf', activation = 'tanh', k = [40, 80] }";
    let (ntk, cos) = ("model.kind=ntk", "model.activation=cos");
    let cases: [(&[&str], &str, &str); 9] = [
        (&[], "rf_lower_rate", "4.5"),
        (&["model.activation=linear"], "rf_lower_rate", ""),
        (&["data.teacher=linear"], "rf_lower_rate", ""),
        (&["solver.ridge=0.1"], "rf_lower_rate", ""),
        (&[ntk, cos], "ntk_upper_rate", "5.4"),
        (&[ntk, "model.activation=abs"], "ntk_upper_rate", ""),
        (&[ntk, cos, "model.k=1"], "ntk_upper_rate", ""),
        (&[ntk, cos, "model.k=64*d"], "ntk_upper_rate", ""),
        (&["model.kind=network", cos], "ntk_upper_rate", ""),
    ];
    for (index, (sets, rate, theorem)) in cases.into_iter().enumerate() {
        let flags = Vec::from_iter(sets.iter().flat_map(|set| ["--set", set]));
        let found = scratch.run(&index.to_string(), base, &flags);
        let holds = |row: &Row| row["theorem"] == theorem && !row[rate].is_empty();
        assert!(found.iter().all(holds), "{sets:?}: {found:?}");
        let figures = std::fs::read_dir(scratch.path(&format!("{index}/figures"))).unwrap();
        let mut figures = figures.map(|file| std::fs::read(file.unwrap().path()).unwrap());
        let credited = figures.any(|bytes| String::from_utf8_lossy(&bytes).contains("Theorem "));
        assert!(!credited || !theorem.is_empty(), "{sets:?}");
    }
}

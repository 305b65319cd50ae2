//! Snapshots of a small sweep of each model, compared within a tolerance so that they hold on any
//! processor.

use insta::{Comparator, Snapshot};

use crate::support::{Scratch, close, number};

const KEYS: [&str; 4] = ["activation", "n", "k", "trial"];
const METRICS: [&str; 5] = [
    "sensitivity",
    "sensitivity_max",
    "tangent_sensitivity",
    "test_mse",
    "output_rms",
];

/// Words must be equal, and numbers within this share of each other.
#[derive(Clone)]
struct Within(f64);

impl Within {
    fn holds(&self, reference: &str, test: &str) -> bool {
        let (reference, test) = (reference.split_whitespace(), test.split_whitespace());
        reference.clone().count() == test.clone().count()
            && reference
                .zip(test)
                .all(|(a, b)| match (a.parse(), b.parse()) {
                    (Ok(a), Ok(b)) if f64::is_finite(a - b) => close(a, b, self.0),
                    _ => a == b,
                })
    }
}

impl Comparator for Within {
    fn matches(&self, reference: &Snapshot, test: &Snapshot) -> bool {
        let texts = reference.as_text().zip(test.as_text());
        texts.is_some_and(|(reference, test)| self.holds(&reference.to_string(), &test.to_string()))
    }

    fn dyn_clone(&self) -> Box<dyn Comparator> {
        Box::new(self.clone())
    }
}

fn assert_sweep(model: &str, k: &str, tolerance: f64) {
    let config = format!(
        "seed = 1
         trials = 2
         data = {{ source = 'gaussian', d = 16, n = [6, 12], test_points = 4 }}
         model = {{ kind = '{model}', activation = ['tanh', 'square'], k = {k} }}
         solver.precision = 'f64'"
    );
    let mut table = format!("{} {}\n", KEYS.join(" "), METRICS.join(" "));
    for row in Scratch::new().run("sweep", &config, &[]) {
        let metrics = METRICS.map(|metric| format!("{:.10e}", number(&row, metric)));
        table += &format!(
            "{} {}\n",
            KEYS.map(|key| &*row[key]).join(" "),
            metrics.join(" ")
        );
    }
    insta::with_settings!({ comparator => Box::new(Within(tolerance)) }, {
        insta::assert_snapshot!(model, table);
    });
}

#[test]
fn random_features_keep_their_values() {
    assert_sweep("rf", "[8, 48, inf]", 1e-8);
}

#[test]
fn tangent_features_keep_their_values() {
    assert_sweep("ntk", "[2, 24, inf]", 1e-8);
}

#[test]
fn the_trained_network_keeps_its_values() {
    // Descent stops at a residual of 1e-8, and rounding can move that by a step.
    assert_sweep("network", "24", 1e-6);
}

#[test]
fn the_comparison_forgives_rounding_and_nothing_else() {
    let holds = |test| Within(1e-8).holds("tanh 2.0 inf", test);
    assert!(holds("tanh 2.00000001 inf"));
    assert!(
        ![
            "tanh 2.0000001 inf",
            "cos 2.0 inf",
            "tanh 2.0",
            "tanh NaN inf",
            "tanh 2.0 9"
        ]
        .into_iter()
        .any(holds)
    );
}

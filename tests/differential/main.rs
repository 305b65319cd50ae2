//! Seeded random configs, each run in ways that must agree.
//!
//! `auto` is compared with `f64`, one thread with three and eight, a tight budget with none, and a
//! cell alone with the cell in its sweep. Where it is affordable, every row is also held against
//! a dense computation, and deep and penalised models against the same with their samples in reverse.
//! A row must meet the manual's accuracy unless it carries a warning that digits are lost.
//!
//! `cargo test` runs each kind of config once, and `scripts/differential` runs thousands through
//! `DIFFERENTIAL_COUNT`, `DIFFERENTIAL_FIRST_SEED` and `SHARPLAW_BINARY`.

mod case;
mod check;
mod choose;
#[path = "../common/mod.rs"]
mod common;
mod data;
mod generate;
mod models;
mod reference;
mod rule;
mod sizes;
mod tally;

use rayon::prelude::*;
use tally::{INVERTED_BLOCKS, Tally};

/// `eigen` is left out: it runs only where digits are lost.
const ROUTES: [&str; 17] = [
    "cholesky",
    "min_norm",
    "pcg",
    "pcg_f32_factor",
    "pcg_features",
    "pcg_f32_features",
    "normal_cholesky",
    "cg_shifts",
    "gd",
    "k = inf",
    "network",
    "deep rf",
    "deep mlp_ntk",
    "deep rf at k = inf",
    "deep mlp_ntk at k = inf",
    "penalty_cholesky",
    "penalty_pcg",
];

/// Only large configs of one kind take these, so not every variant of them does.
const LARGE_ROUTES: [&str; 3] = ["pcg_mixed_features", "normal_pcg", "packed_cholesky"];

/// Each is one of a few choices, so only a long run is sure to meet them all.
const TRAINED_ROUTES: [&str; 8] = [
    "mlp by adam",
    "mlp by adam_f32",
    "mlp by sgd",
    "mlp by sgd_f32",
    "rf by adam",
    "rf by adam_f32",
    "rf by sgd",
    "rf by sgd_f32",
];

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

#[test]
fn no_value_is_outside_the_stated_accuracy_without_a_warning() {
    let first = setting("DIFFERENTIAL_FIRST_SEED", 0);
    let count = setting("DIFFERENTIAL_COUNT", generate::MIX_LENGTH);
    let tallies = (first..first + count).par_bridge().map(check::check);
    let tally = tallies.reduce(Tally::default, Tally::merge);
    println!("\n{tally}");

    assert!(
        tally.failing_seeds.is_empty(),
        "failing seeds: {:?}",
        tally.failing_seeds
    );
    // A few seeds picked to repeat a failure need not reach every route.
    if count >= 3 * generate::MIX_LENGTH || (first == 0 && count >= generate::MIX_LENGTH) {
        let mut routes = ROUTES.map(String::from).to_vec();
        routes.extend(LARGE_ROUTES.map(String::from));
        // The first config is sure to be large enough.
        routes.extend((first == 0).then(|| INVERTED_BLOCKS.to_owned()));
        if count >= 30 * generate::MIX_LENGTH {
            for route in ROUTES
                .iter()
                .chain(&TRAINED_ROUTES)
                .filter(|&&route| route != "network")
            {
                routes.extend([", with classes", ", scaled"].map(|how| format!("{route}{how}")));
            }
        }
        for route in routes {
            assert!(
                tally.routes.contains_key(&route),
                "no unwarned row took the route {route}"
            );
        }
        assert!(tally.count("cells with a reference") > 0);
        assert!(tally.count("comparisons of attacks") > 0);
        assert!(tally.count("rows from sweeps over labels") > 0);
        let warned = tally.count("cells warned of lost digits");
        assert!(
            4 * (warned + tally.count("cells that overflowed")) < tally.count("cells"),
            "warnings and overflows excuse too many cells"
        );
    }
}

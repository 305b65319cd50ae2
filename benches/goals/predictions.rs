//! `sharplaw predict` and `sharplaw search`.

use crate::process::{Usage, measure, medians, read, scratch, sharplaw};

fn on_config(name: &str, config: &str, args: &[&str]) -> f64 {
    let folder = scratch(config);
    let Usage {
        seconds, peak_mib, ..
    } = measure(sharplaw(&folder).args(args).arg("config.toml"));
    println!("  {name:<40}{seconds:8.2} s {peak_mib:6.0} MiB");
    seconds
}

/// The predictions of a whole grid of widths and ridges, against that of one cell.
pub fn prediction() {
    let predict = |name: &str, k: &str, ridge: &str| {
        let config = format!(
            "trials = 1\ndata = {{ source = 'gaussian', d = 200, n = 2000, teacher = 'linear' }}\n\
             model = {{ kind = 'rf', activation = 'tanh', k = {k} }}\n\
             solver.ridge = {ridge}\nmeasure.extra = ['prediction']"
        );
        on_config(name, &config, &["predict"])
    };
    let widths = "{ from = 500, to = 32000, points = 50 }";
    let ridges = "{ from = 1e-6, to = 1, points = 20 }";
    let [one, grid] = medians(|| {
        [
            predict("one cell", "4000", "1e-3"),
            predict("50 widths × 20 ridges", widths, ridges),
        ]
    });
    let ratio = grid / one;
    println!("1000 predictions take {ratio:.2} times as long as one (goal: at most 3)");
}

pub fn search() {
    let config = &read("configs/studies/best-activation.toml");
    let [seconds] = medians(|| [on_config("300 evaluations", config, &["search", "--quiet"])]);
    println!("A search of 300 evaluations at n = 500 takes {seconds:.0} s (goal: about a minute)");
}

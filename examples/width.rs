//! Runs a sweep, and prints how the sensitivity falls with width for an odd and an even activation.

use sharplaw::{Error, Experiment};

const CONFIG: &str = r#"
trials = 5

[data]
source = "gaussian"
d = 200
n = 100

[model]
kind = "rf"
activation = ["tanh", "x^2"]
k = { from = 1000, to = 16000, points = 3 }
"#;

fn main() -> Result<(), Error> {
    let results = Experiment::parse(CONFIG, &[])?.run()?;
    for warning in results.warnings() {
        eprintln!("warning: {warning}");
    }
    for cell in results.cells() {
        let activation = cell.text("activation").unwrap_or_default();
        let k = cell.number("k").unwrap_or_default();
        match cell
            .mean("sensitivity")
            .zip(cell.standard_error("sensitivity"))
        {
            Some((mean, error)) => {
                println!("{activation:4}  k = {k:5}  S = {mean:5.2} ± {error:.2}")
            }
            None => println!("{activation:4}  k = {k:5}  failed"),
        }
    }
    Ok(())
}

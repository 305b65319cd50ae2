//! Reads configs through the crate's public interface.

mod mistakes;
mod resolved;
mod sweeps;

use std::path::Path;

use sharplaw_activation::Registry;
use sharplaw_config::Error;
use sharplaw_runner::Experiment;
use sharplaw_sweep::Cell;

const BASE: &str = r#"[data]
source = "gaussian"
d = 100
n = 20

[model]
kind = "rf"
activation = "tanh"
k = 50
"#;

const BLEND: &str =
    "name = 'blend'\nformula = 'a * cos(x) + t * sin(x)'\nparams = { a = 1, t = 0.1 }";

fn registry() -> Registry {
    Registry::new(["name = 'tanh'\nformula = 'tanh(x)'", BLEND]).unwrap()
}

fn parse(text: &str, overrides: &[&str]) -> Result<Experiment, Error> {
    let overrides: Vec<String> = overrides.iter().map(|text| text.to_string()).collect();
    sharplaw_config::parse(
        "study.toml",
        text,
        Path::new("/lab"),
        &overrides,
        registry(),
    )
}

#[track_caller]
fn with(overrides: &[&str]) -> Experiment {
    parse(BASE, overrides).unwrap_or_else(|error| panic!("{error}"))
}

trait Cells {
    /// The cells of the first source in dimension `d`.
    fn cells_at(&self, d: usize) -> Result<Vec<Cell>, sharplaw_runner::Error>;
}

impl Cells for Experiment {
    fn cells_at(&self, d: usize) -> Result<Vec<Cell>, sharplaw_runner::Error> {
        let data = &self.data[0];
        Ok(self.cells(data.labellings.len(), &data.sizes.at(d)?))
    }
}

//! `sharplaw predict`.

use std::path::PathBuf;

use sharplaw_core::{Column, Value};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::flags::SetFlags;
use crate::{output, session};

const EXAMPLES: &str = "\
The prediction is of the root mean square of S. It is sharplaw's own heuristic, by Gaussian
equivalence, and not a result of the paper.

Examples:
  sharplaw predict width.toml
  sharplaw predict width.toml --set data.d=100000 --set 'model.k=[1e6, 1e9, inf]'";

const SCOPE: &str = "A prediction needs plain gaussian, sphere, hypercube or cube data with no \
teacher, ridge or given weights, n ≤ d²/10, and a kernel that is not singular (for rf, k > n). \
There is none for network, or for ntk where φ′ jumps";

/// Print the closed-form sensitivity of each cell as CSV, without simulating
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The experiment
    config: PathBuf,

    #[command(flatten)]
    overrides: SetFlags,
}

pub fn run(args: Args, context: &Context) -> Result {
    let experiment = session::load(&args.config, &args.overrides, context)?;
    let table = sharplaw_runner::predictions(&experiment).map_err(Error::input)?;
    let columns = table.columns();
    let keys = table.telling_keys();
    let is_shown = |column: &&Column| keys.contains(column) || columns.metrics.contains(column);
    let names: Vec<&str> = columns
        .all()
        .filter(is_shown)
        .map(|column| &*column.name)
        .collect();
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(&names).map_err(Error::failed)?;
    let mut empty = 0;
    for row in table.rows() {
        let predicted = &row.metrics.as_ref().expect("a prediction does not fail")[0];
        empty += usize::from(*predicted == Value::Empty);
        let value = |name: &str| columns.key(name).map_or(predicted, |place| &row.key[place]);
        csv.write_record(names.iter().map(|name| value(name).to_string()))
            .map_err(Error::failed)?;
    }
    if empty > 0 {
        let cells = table.rows().len();
        output::note(format_args!(
            "note: {empty} of {cells} cells have no prediction. {SCOPE}."
        ));
    }
    output::print(String::from_utf8_lossy(
        &csv.into_inner().map_err(Error::failed)?,
    ))
}

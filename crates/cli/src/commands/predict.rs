//! `sharplaw predict`.

use std::path::PathBuf;

use sharplaw_config::Experiment;
use sharplaw_data::{Origin, Source, Store};
use sharplaw_report::Value;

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
    let subjects = experiment.subjects();
    let mut csv = csv::Writer::from_writer(Vec::new());
    let mut header = experiment.columns().keys;
    header.push("predicted".into());
    csv.write_record(header).map_err(Error::failed)?;

    let (mut cells, mut empty) = (0, 0);
    for (d, source) in sources(&experiment)? {
        for cell in experiment.cells(d).map_err(Error::input)? {
            let subject = &subjects[cell.activation];
            let predicted = source.as_ref().filter(|_| experiment.weights.is_none());
            let predicted =
                predicted.and_then(|data| sharplaw_sweep::predict(data, subject, &cell));
            cells += 1;
            empty += usize::from(predicted.is_none());
            let mut row = experiment.key(experiment.data.origin.name(), d, &cell);
            row.push(predicted.into());
            csv.write_record(row.iter().map(Value::to_string))
                .map_err(Error::failed)?;
        }
    }
    if empty > 0 {
        output::note(format_args!(
            "note: {empty} of {cells} cells have no prediction. {SCOPE}."
        ));
    }
    output::print(String::from_utf8_lossy(
        &csv.into_inner().map_err(Error::failed)?,
    ))
}

/// Each d with its source. Images have no prediction and a known d, so they need not be here.
fn sources(experiment: &Experiment) -> Result<Vec<(usize, Option<Source>)>> {
    if let Origin::Images { set, .. } = experiment.data.origin {
        return Ok(vec![(set.d(), None)]);
    }
    let store = Store::default();
    let sources = experiment.sources(&store).map(|source| {
        let source = source.map_err(Error::input)?;
        Ok((source.d(), Some(source)))
    });
    sources.collect()
}

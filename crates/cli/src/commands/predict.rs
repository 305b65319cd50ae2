//! `sharplaw predict`.

use std::path::PathBuf;

use sharplaw_core::{Column, Row, Table, Value};
use sharplaw_runner::Experiment;

use super::execution;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::flags::{DataFlags, MachineFlags, SetFlags};
use crate::terminal::Terminal;
use crate::{allocator, output, session};

const EXAMPLES: &str = "\
`predicted` is a closed form for the root mean square of S. With extra = [\"prediction\"] in [measure],
rf is predicted from each trial's data instead, with its test error, for any data, ridge and width.
Both are sharplaw's own heuristics, and not results of the paper.

Examples:
  sharplaw predict width.toml
  sharplaw predict width.toml --set data.d=100000 --set 'model.k=[1e6, 1e9, inf]'
  sharplaw predict width.toml --set measure.extra=prediction";

const SCOPE: &str = "The closed form needs plain gaussian, sphere, hypercube or cube data with no \
teacher, ridge or given weights, n ≤ d²/10, and a kernel that is not singular (for rf, k > n). \
There is none for network, or for ntk where φ′ jumps";

/// Print the predictions for each cell as CSV, without simulating
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The experiment
    config: PathBuf,

    #[command(flatten)]
    overrides: SetFlags,

    #[command(flatten)]
    machine: MachineFlags,

    #[command(flatten)]
    data: DataFlags,
}

pub fn run(args: Args, context: &Context) -> Result {
    allocator::restart_if_tight(&args.machine);
    let experiment = session::load(&args.config, &args.overrides, context)?;
    let from_data = experiment.predicts_from_data();
    let terminal = Terminal::new(false);
    if from_data {
        execution::fetch(&experiment, &args.data, false)?;
        terminal.begin(0.0);
    }
    let options = execution::options(&args.machine, &args.data);
    let table = sharplaw_runner::predictions(&experiment, &options, &terminal);
    let table = table.map_err(Error::input)?;
    drop(terminal);

    if let Some(note) = about_unpredicted(&table, &experiment) {
        output::note(format_args!("note: {note}"));
    }
    output::print(String::from_utf8_lossy(&predictions_as_csv(&table)))
}

/// The predictions, beside the keys that tell their cells apart.
pub fn predictions_as_csv(table: &Table) -> Vec<u8> {
    let columns = table.columns();
    let keys = table.telling_keys();
    let is_shown = |column: &&Column| keys.contains(column) || columns.metrics.contains(column);
    let names: Vec<&str> = columns
        .all()
        .filter(is_shown)
        .map(|column| &*column.name)
        .collect();
    let write = || -> csv::Result<Vec<u8>> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(&names)?;
        for row in table.rows() {
            let metrics = row.metrics.as_ref().expect("a prediction does not fail");
            let value = |name: &str| match columns.metric(name) {
                Some(place) => metrics[place].to_string(),
                None => row.key[columns.key(name).expect("a column")].to_string(),
            };
            csv.write_record(names.iter().map(|name| value(name)))?;
        }
        Ok(csv.into_inner().map_err(|error| error.into_error())?)
    };
    write().expect("rows of one length can be written to memory")
}

/// How many cells have no prediction, and why, if any has none.
pub fn about_unpredicted(table: &Table, experiment: &Experiment) -> Option<String> {
    let is_empty = |row: &&Row| row.metrics.as_ref().is_ok_and(|all| all[0] == Value::Empty);
    let empty = table.rows().iter().filter(is_empty).count();
    let cells = table.rows().len();
    let why = match experiment.predicts_from_data() {
        true => {
            format!("For rf the warnings say why; other kinds have only the closed form. {SCOPE}")
        }
        false => format!("{SCOPE}. --set measure.extra=prediction predicts rf on any data"),
    };
    (empty > 0).then(|| format!("{empty} of {cells} cells have no prediction. {why}."))
}

//! `sharplaw data fetch`, and the same for commands that find a dataset missing.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{DecimalBytes, ProgressBar, ProgressFinish, ProgressStyle};
use sharplaw_data::{Classes, ImageSet, Origin, Progress, Source, Spec, Store};

use crate::error::{Error, Result};
use crate::flags::DataFlags;
use crate::output;

const EXAMPLES: &str = "\
Each file is checked against its SHA-256. HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY are
honoured, and SHARPLAW_DATA_MIRROR replaces the dataset's address.

Examples:
  sharplaw data fetch mnist
  sharplaw data fetch cifar10 --data-dir /scratch/datasets";

/// Download a standard dataset, unless it is here already, and print its folder
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The dataset
    #[arg(value_parser = image_set())]
    name: ImageSet,

    #[command(flatten)]
    data: DataFlags,

    /// Print no progress
    #[arg(long, short)]
    quiet: bool,
}

fn image_set() -> impl TypedValueParser<Value = ImageSet> {
    PossibleValuesParser::new(ImageSet::ALL.map(ImageSet::name)).try_map(|name| {
        ImageSet::ALL
            .into_iter()
            .find(|set| set.name() == name)
            .ok_or("no such dataset")
    })
}

pub fn run(args: Args) -> Result {
    let store = Store::from_env(args.data.data_dir, args.data.offline);
    let folder = store
        .fetch(args.name, &mut display(args.quiet))
        .map_err(Error::input)?;
    // Files that were here already have had no sum checked, so see that they load.
    let origin = Origin::Images {
        set: args.name,
        classes: Classes::numbered([0, 1]),
        path: None,
        shuffle: false,
    };
    Source::open(
        &Spec {
            origin,
            preprocess: Vec::new(),
        },
        None,
        0,
        &store,
    )
    .map_err(Error::input)?;
    output::print(folder.display())
}

/// Makes sure that the dataset which `spec` names, if any, is on this machine.
pub fn ensure(store: &Store, spec: &Spec, quiet: bool) -> Result {
    store
        .ensure(spec, &mut display(quiet))
        .map_err(Error::input)
}

/// A line for each attempt, which a log keeps, and a bar under it on a terminal.
fn display(quiet: bool) -> impl FnMut(Progress<'_>) {
    let mut bar = ProgressBar::hidden();
    move |Progress {
              file,
              resumed_at,
              done,
              total,
          }| {
        if done == resumed_at && !quiet {
            bar.finish_and_clear();
            let size = DecimalBytes(total);
            match resumed_at {
                0 => output::note(format_args!("downloading {file} ({size})")),
                _ => output::note(format_args!(
                    "resuming {file} at {} of {size}",
                    DecimalBytes(resumed_at)
                )),
            }
            let style = ProgressStyle::with_template(
                "{wide_bar} {decimal_bytes} at {decimal_bytes_per_sec}, {eta} left",
            );
            bar = ProgressBar::new(total)
                .with_position(resumed_at)
                .with_style(style.expect("the template is valid"))
                .with_finish(ProgressFinish::AndClear);
            bar.reset_eta();
        }
        bar.set_position(done);
    }
}

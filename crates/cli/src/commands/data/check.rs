//! `sharplaw data check`.

use std::path::PathBuf;

use sharplaw_data::check::{Aspect, Measures, Report, check};
use sharplaw_data::{Source, Step, Store};
use sharplaw_runner::DataSweep;

use super::fetch::ensure;
use crate::error::{Error, Result};
use crate::flags::{DataFlags, SetFlags};
use crate::output::{self, number};
use crate::{Context, session};

const EXAMPLES: &str = "\
Assumption 4.1 asks that ‖x‖ = √d, that E x = 0, and that every Lipschitz function of x
concentrates. The verdict never changes the exit status.

Examples:
  sharplaw data check width.toml
  sharplaw data check mnist.toml --set 'data.preprocess=[\"center\", \"sphere\"]'";

/// Say how far a config's data is from Assumption 4.1, and what preprocessing would help
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The experiment
    config: PathBuf,

    #[command(flatten)]
    overrides: SetFlags,

    #[command(flatten)]
    data: DataFlags,
}

pub fn run(args: Args, context: &Context) -> Result {
    let experiment = session::load(&args.config, &args.overrides, context)?;
    let store = Store::from_env(args.data.data_dir, args.data.offline);
    // Labels and test points make no difference to the check.
    let mut sources = Vec::new();
    for data in &experiment.data {
        for d in data.each_dimension() {
            let is_same =
                |&(known, known_d): &(&DataSweep, _)| known.spec == data.spec && known_d == d;
            if !sources.iter().any(is_same) {
                ensure(&store, &data.spec, false)?;
                sources.push((data, d));
            }
        }
    }
    for (index, (data, d)) in sources.into_iter().enumerate() {
        let spec = &data.spec;
        let source = data
            .open(d, experiment.settings.seed, &store)
            .map_err(Error::input)?;
        data.label(&source).map_err(Error::input)?;
        source.notes().iter().for_each(output::note);
        source.warnings().iter().for_each(output::warn);
        let report = check(&source).map_err(Error::input)?;
        let parts = [
            heading(&source, &report, &spec.preprocess),
            summary(&report),
            tails(&report.measures),
            verdict(&report, &spec.preprocess),
        ];
        output::print(format_args!(
            "{}{}",
            if index > 0 { "\n" } else { "" },
            parts.join("\n\n")
        ))?;
    }
    Ok(())
}

fn setting(steps: &[Step]) -> String {
    format!(
        "preprocess = {:?}",
        steps.iter().map(|step| step.name()).collect::<Vec<_>>()
    )
}

fn heading(source: &Source, report: &Report, steps: &[Step]) -> String {
    let steps = if steps.is_empty() {
        "no preprocessing".into()
    } else {
        setting(steps)
    };
    let kind = if source.available().is_some() {
        "training rows"
    } else {
        "reference points"
    };
    let classes = match source.classes().len() {
        ..=2 => String::new(),
        count => format!("{count} classes, "),
    };
    format!(
        "{}, d = {}, {classes}{steps}: measured on {} of {} {kind}",
        source.name(),
        source.d(),
        report.measures.points,
        source.population_size()
    )
}

fn summary(
    Report {
        measures, repeats, ..
    }: &Report,
) -> String {
    let judge = |far| if far { "far" } else { "close" }.to_owned();
    let mut rows = Vec::from(Aspect::ALL.map(|aspect| {
        let name = match aspect {
            Aspect::Length => "mean of ‖x‖/√d",
            Aspect::Spread => "deviation of ‖x‖, over its mean",
            Aspect::Mean => "‖E x‖, over the rms of ‖x‖",
            Aspect::Spectrum => "top covariance eigenvalue, over the mean one",
            Aspect::Tails => "smallest concentration constant c",
        };
        vec![
            name.into(),
            number(measures.value(aspect)),
            number(measures.gaussian(aspect)),
            judge(measures.is_far(aspect)),
        ]
    }));
    rows.push(vec![
        "repeated rows, among all".into(),
        repeats.to_string(),
        "0".into(),
        judge(*repeats > 0),
    ]);
    let top: Vec<String> = measures
        .spectrum
        .iter()
        .map(|&value| number(value))
        .collect();
    format!(
        "{}\n\nThe largest eigenvalues, over the mean one, are {}.",
        output::table(&["measure", "found", "N(0, I)", "verdict"], &rows),
        top.join(", ")
    )
}

fn tails(measures: &Measures) -> String {
    let rows: Vec<_> = measures
        .tails
        .iter()
        .map(|tail| {
            vec![
                tail.function.into(),
                number(tail.deviation),
                number(tail.largest),
                number(tail.c),
            ]
        })
        .collect();
    format!(
        "Tails, as P(|f − E f| > t) ≤ 2·exp(−c·t²), of centred points scaled to E‖x‖² = d:\n{}",
        output::table(
            &["1-Lipschitz function f", "deviation", "largest t", "c"],
            &rows
        )
    )
}

fn faults(measures: &Measures) -> String {
    let describe = |aspect| {
        let value = number(measures.value(aspect));
        match aspect {
            Aspect::Length => format!(
                "\n  - ‖x‖ is about {value}·√d, so φ sees its inputs at another scale than in the theory."
            ),
            Aspect::Spread => format!(
                "\n  - The points are not on one sphere: ‖x‖ varies by {value} of its mean."
            ),
            Aspect::Mean => format!(
                "\n  - The points are not centred: their mean is {value} of a point's length."
            ),
            Aspect::Spectrum => format!(
                "\n  - A few directions hold much of the variance: the first has {value} times its share."
            ),
            Aspect::Tails => format!(
                "\n  - Lipschitz functions concentrate poorly: c is {value}, where N(0, I) has 0.5."
            ),
        }
    };
    measures.faults().into_iter().map(describe).collect()
}

fn verdict(
    Report {
        measures,
        repeats,
        remedy,
    }: &Report,
    steps: &[Step],
) -> String {
    let found = faults(measures);
    let mut text = match remedy {
        _ if found.is_empty() && *repeats == 0 => {
            return "The data is close to Assumption 4.1.".into();
        }
        _ if found.is_empty() => {
            "Apart from its repeated rows, the data is close to Assumption 4.1.".into()
        }
        None => format!(
            "The data is far from Assumption 4.1:{found}\n\nNo further preprocessing removes any of these."
        ),
        Some((more, after)) => {
            let outcome = match faults(after) {
                left if left.is_empty() => "brings it close.".into(),
                left => format!("helps, and leaves:{left}"),
            };
            format!(
                "The data is far from Assumption 4.1:{found}\n\n{} {outcome}",
                setting(&[steps, more].concat())
            )
        }
    };
    if *repeats > 0 {
        text += "\n\nA trial that draws a row twice has a singular kernel, and is fitted by least squares.";
    }
    text
}

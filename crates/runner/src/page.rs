//! What the page shows of an experiment besides its results.

use itertools::Itertools;
use rayon::prelude::*;
use sharplaw_activation::{Order, Resolved};
use sharplaw_report::{Gallery, Profile, Report};
use sharplaw_theory::Parity;

use crate::error::Error;
use crate::folder::MOST_GALLERIES;
use crate::run::Run;
use crate::wording::number;

/// Past this many activations, a sweep over a parameter is better read from the figures.
const MAX_PROFILES: usize = 100;

/// Past this many sources, the heading names no more.
const MAX_NAMES: usize = 8;

pub(crate) fn of(run: &Run) -> Report {
    let experiment = run.experiment;
    let sources = experiment
        .data
        .iter()
        .map(|data| &data.name)
        .unique()
        .take(MAX_NAMES)
        .join(", ");
    let untitled = || format!("Sensitivity on {sources} data");
    let activations = experiment.activations.par_iter().take(MAX_PROFILES);
    Report {
        title: experiment.title.clone().unwrap_or_else(untitled),
        plots: experiment.plots.clone(),
        profiles: activations.map(profile).collect(),
        warnings: run.warnings().map(String::from).collect(),
        galleries: vec![Gallery::default(); most_galleries(run)],
        ..Report::default()
    }
}

/// Refuses the plots that the sweep's cells already show cannot be drawn.
pub(crate) fn rehearse(run: &Run) -> Result<(), Error> {
    let keys = run.outline.cells.iter().map(|cell| cell.key.clone());
    Ok(sharplaw_report::rehearse(
        &run.experiment.plots,
        &run.outline.columns,
        keys,
    )?)
}

/// The figures of attacked images that the run may come to have, whose memory is planned for.
fn most_galleries(run: &Run) -> usize {
    let metrics = &run.experiment.settings.metrics;
    let attacks = metrics.iter().any(|one| one.extra() == Some("attack"));
    let stages = run.stages.iter();
    let of_images = stages.filter(|stage| attacks && stage.sources[0].images().is_some());
    of_images.take(MOST_GALLERIES).count()
}

/// What a page shows of an activation.
pub fn profile(activation: &Resolved) -> Profile {
    let mut profile = Profile {
        label: activation.label.clone(),
        samples: samples(activation).unwrap_or_default(),
        ..Profile::default()
    };
    let mut fact = |name: &str, text: String| profile.facts.push((name.to_owned(), text));
    let manifest = activation.manifest.as_ref();
    if let Some(formula) = manifest.and_then(|manifest| manifest.formula.clone()) {
        fact("φ(x)", formula);
    }
    for (name, value) in &activation.params {
        fact(name, value.to_string());
    }
    let found = match sharplaw_theory::Profile::of(&*activation.function) {
        Ok(found) => found,
        Err(error) => {
            profile
                .verdicts
                .push(format!("It cannot be profiled: {error}"));
            return profile;
        }
    };
    let parity = match found.parity {
        Parity::Even => "even".to_owned(),
        Parity::Odd => "odd".to_owned(),
        Parity::Neither => format!("neither ({}% odd)", number(100.0 * found.odd_share)),
    };
    fact("Parity", parity);
    fact("E φ(ρ)", number(found.moments.mean));
    fact("E φ′(ρ)", number(found.moments.mu1));
    fact("Var φ(ρ)", number(found.moments.variance));
    let constants = [
        found.lipschitz.value,
        found.lipschitz.first,
        found.lipschitz.second,
    ];
    let constants = constants.map(|constant| constant.map_or("none".to_owned(), number));
    fact("Lipschitz φ, φ′, φ″", constants.join(", "));
    profile
        .verdicts
        .extend(found.verdicts().map(|verdict| verdict.text.clone()));
    profile.verdicts.extend(found.notes);
    profile
}

/// (x, φ, φ′) over [−4, 4].
fn samples(activation: &Resolved) -> Option<Vec<[f64; 3]>> {
    let x: Vec<f64> = (-64..=64).map(|step| f64::from(step) / 16.0).collect();
    let (mut value, mut slope) = (x.clone(), x.clone());
    activation
        .function
        .eval(Order::Value, &x, &mut value)
        .ok()?;
    activation
        .function
        .eval(Order::First, &x, &mut slope)
        .ok()?;
    Some((0..x.len()).map(|i| [x[i], value[i], slope[i]]).collect())
}

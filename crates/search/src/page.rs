//! The page of a search: the verdict, the front of test error against S, and the winner's φ.

use sharplaw_core::{Column, Columns, PlotKind, PlotSpec, Row, Table, Value};
use sharplaw_report::{File, Report, TextTable};
use sharplaw_runner::profile;
use sharplaw_runner::wording::count;

use crate::candidate::{Candidate, Scored};
use crate::comparison::Contestant;
use crate::error::Error;
use crate::evaluate::{Evaluator, SHOWN};
use crate::outcome::{Outcome, Scores, WINNER};

const GROUP: &str = "group";

/// `report.html` and the files of its figure.
pub(crate) fn files(
    scores: &Scores<'_>,
    outcome: &Outcome,
    evaluator: &Evaluator<'_>,
    winner: &Contestant,
    rivals: &[Contestant],
) -> Result<Vec<File>, Error> {
    let search = scores.search;
    let untitled = || {
        format!(
            "The activation with the least {}",
            search.goal.objective.text
        )
    };
    let best_rival = rivals.first().map(|rival| &rival.chosen.activation);
    let mut config = search.experiment.config.clone();
    config.insert("search".into(), search.config.clone().into());
    if let Some(model) = config.get_mut("model").and_then(toml::Value::as_table_mut) {
        model.remove("activation");
    }
    if search.config.contains_key("ridge")
        && let Some(solver) = config.get_mut("solver").and_then(toml::Value::as_table_mut)
    {
        solver.remove("ridge");
    }
    let is_predicted = evaluator.why_simulated.is_none();
    let basis = format!(
        "the search's own scores, {} over {} of {}",
        if is_predicted {
            "predicted or simulated"
        } else {
            "simulated"
        },
        count(search.trials, "trial"),
        count(evaluator.points, "point"),
    );
    let report = Report {
        title: search.experiment.title.clone().unwrap_or_else(untitled),
        plots: vec![PlotSpec {
            kind: PlotKind::Pareto,
            title: Some("Each activation at its best ridge, as the search scored it".into()),
            x: Some("sensitivity".into()),
            y: vec!["test_mse".into()],
            by: vec![GROUP.into()],
            ..PlotSpec::default()
        }],
        basis: Some(basis),
        lead: outcome.verdict.clone(),
        tables: vec![TextTable {
            title: "On fresh trials and test points".into(),
            header: outcome.comparison.header.clone(),
            rows: outcome.comparison.readable_rows(),
        }],
        warnings: outcome.warnings.clone(),
        profiles: [&outcome.winner]
            .into_iter()
            .chain(best_rival)
            .map(profile)
            .collect(),
        provenance: vec![("version".into(), env!("CARGO_PKG_VERSION").into())],
        config: config.to_string(),
        ..Report::default()
    };
    let mut files = report
        .render(&table(scores, outcome, &winner.keys, is_predicted))
        .map_err(sharplaw_runner::Error::from)?;
    // Its other tables are a run's, and search.csv says the same.
    files.retain(|file| file.name == "report.html" || file.name.starts_with("figures/"));
    Ok(files)
}

/// A row for each activation that has a score. All share the winner's `keys`, which state the task,
/// apart from φ and the ridge.
fn table(
    scores: &Scores<'_>,
    outcome: &Outcome,
    keys: &[(Column, Value)],
    is_predicted: bool,
) -> Table {
    let columns = scores.search.experiment.columns();
    let declared = |name: &str| columns.get(name).expect("every run has it").clone();
    let mut metrics = Vec::from(SHOWN.map(declared));
    // The scores then hold this in place of the mean.
    for metric in &mut metrics {
        if is_predicted && metric.name == "sensitivity" {
            metric.title = declared("sensitivity_rms").title;
        }
    }
    metrics.push(Column::measured("objective", "objective"));
    let mut keys = keys.to_vec();
    keys.retain(|(column, _)| column.parameter_name().is_none());
    // Next to the activation, so that the winner is named once.
    let place = keys
        .iter()
        .position(|(column, _)| column.name == "activation");
    keys.insert(
        place.unwrap_or(0),
        (Column::setting(GROUP, "group", "").text(), Value::Empty),
    );
    let mut table = Table::new(Columns {
        keys: keys.iter().map(|(column, _)| column.clone()).collect(),
        metrics,
    });
    let mut add = |group: &str, label: &str, scored: &Scored| {
        let shown = SHOWN.map(|name| Value::from(scored.cell.values.get(name).copied()));
        let key = |(column, shared): &(Column, Value)| match &*column.name {
            GROUP => group.into(),
            "activation" => label.into(),
            "ridge" => scored.cell.ridge.into(),
            _ => shared.clone(),
        };
        table.push(Row {
            key: keys.iter().map(key).collect(),
            trial: 0,
            metrics: Ok(shown
                .into_iter()
                .chain([scored.score.objective.into()])
                .collect()),
        });
    };
    let mut winner = None;
    for (index, scored) in with_scores(scores.candidates) {
        match scored.activation.fingerprint == outcome.winner.fingerprint {
            true => winner = Some(scored),
            false => add("candidate", &format!("#{index}"), scored),
        }
    }
    for (_, scored) in with_scores(scores.standards) {
        add("standard", &scored.activation.label, scored);
    }
    // Last, so that it is drawn on top.
    winner.inspect(|scored| add(WINNER, WINNER, scored));
    table
}

fn with_scores(all: &[Candidate]) -> impl Iterator<Item = (usize, &Scored)> {
    let numbered = all.iter().enumerate();
    numbered.filter_map(|(index, one)| Some((index, one.scored.as_ref().ok()?)))
}

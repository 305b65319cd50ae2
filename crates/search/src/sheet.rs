//! The small tables of a search.

use sharplaw_core::Value;
use sharplaw_runner::wording::number;

use crate::candidate::Candidate;
use crate::comparison::Contestant;
use crate::evaluate::kept_metrics;
use crate::goal::{Goal, Score, Values};

/// Rows under a header.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sheet {
    /// The names of the columns.
    pub header: Vec<String>,
    /// A value for each.
    pub rows: Vec<Vec<Value>>,
}

impl Sheet {
    /// Activations as the search scored them, in order, with a column for each of `parameters`.
    pub(crate) fn of_candidates(all: &[Candidate], parameters: &[String], goal: &Goal) -> Self {
        let mut header = names(["evaluation", "activation"]);
        header.extend(parameters.iter().map(|name| format!("param_{name}")));
        header.extend(score_names(goal));
        header.extend(names(["scored_by", "status"]));
        let row = |(index, candidate): (usize, &Candidate)| {
            let scored = candidate.scored.as_ref().ok();
            let mut row: Vec<Value> = vec![index.into(), candidate.label.as_str().into()];
            row.extend(parameters.iter().map(|name| candidate.params[name].into()));
            row.extend(scores(
                goal,
                scored.map(|own| (own.score, &own.cell.values)),
            ));
            row.push(scored.map(|own| own.cell.scored_by.name()).into());
            row.push(status(&candidate.scored));
            row
        };
        let rows = all.iter().enumerate().map(row).collect();
        Self { header, rows }
    }

    /// Activations on the fresh trials.
    pub(crate) fn of_contestants<'a>(
        all: impl Iterator<Item = &'a Contestant>,
        goal: &Goal,
    ) -> Self {
        let mut header = names(["activation"]);
        header.extend(score_names(goal));
        header.extend(names(["objective_se", "search_objective", "status"]));
        let row = |contestant: &Contestant| {
            let (chosen, fresh) = (&contestant.chosen, contestant.fresh.as_ref().ok());
            let mut row: Vec<Value> = vec![chosen.activation.label.as_str().into()];
            row.extend(scores(goal, fresh.map(|own| (own.score, &own.values))));
            row.push(fresh.and_then(|own| own.standard_error()).into());
            row.push(chosen.score.objective.into());
            row.push(status(&contestant.fresh));
            row
        };
        let rows = all.map(row).collect();
        Self { header, rows }
    }

    /// Its rows with their numbers rounded, for people to read.
    pub fn readable_rows(&self) -> Vec<Vec<String>> {
        let text = |value: &Value| value.number().map_or_else(|| value.to_string(), number);
        let rows = self.rows.iter();
        rows.map(|row| row.iter().map(text).collect()).collect()
    }

    /// As its file has it.
    pub fn to_csv(&self) -> Vec<u8> {
        let write = || -> csv::Result<Vec<u8>> {
            let mut writer = csv::Writer::from_writer(Vec::new());
            writer.write_record(&self.header)?;
            for row in &self.rows {
                writer.write_record(row.iter().map(Value::to_string))?;
            }
            Ok(writer.into_inner().map_err(|error| error.into_error())?)
        };
        write().expect("rows of one length can be written to memory")
    }
}

fn names<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    names.into_iter().map(String::from).collect()
}

fn score_names(goal: &Goal) -> Vec<String> {
    names(
        ["ridge", "objective", "feasible"]
            .into_iter()
            .chain(kept_metrics(goal)),
    )
}

fn scores(goal: &Goal, scored: Option<(Score, &Values)>) -> Vec<Value> {
    let value = |name: &str| Value::from(scored.and_then(|(_, all)| all.get(name).copied()));
    let feasible = |score: Score| if score.is_feasible() { "true" } else { "false" };
    let mut row = vec![
        value("ridge"),
        scored.map(|(score, _)| score.objective).into(),
        scored.map(|(score, _)| feasible(score)).into(),
    ];
    row.extend(kept_metrics(goal).into_iter().map(value));
    row
}

fn status<T>(result: &Result<T, String>) -> Value {
    match result {
        Ok(_) => "ok".into(),
        Err(reason) => format!("failed: {reason}").as_str().into(),
    }
}

//! What a search has to show.

use itertools::Itertools;
use sharplaw_activation::{Manifest, Resolved};
use sharplaw_report::File;
use sharplaw_runner::Run;
use sharplaw_runner::wording::{count, number};

use crate::candidate::Scored;
use crate::candidate::{Candidate, ScoredBy};
use crate::comparison::{Contestant, TestPoints, verdict};
use crate::error::Error;
use crate::evaluate::Evaluator;
use crate::page;
use crate::sheet::Sheet;
use crate::spec::Search;

/// The name of the winner's manifest.
pub(crate) const WINNER: &str = "winner";

/// The winner of a search, and how it compares.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Its activation, labelled `winner`, with the manifest that `winner.toml` holds.
    pub winner: Resolved,
    /// Its ridge.
    pub ridge: f64,
    /// What was found, in sentences.
    pub verdict: Vec<String>,
    /// `search.csv`: every candidate, as the search scored it.
    pub candidates: Sheet,
    /// `standards.csv`: the same for the standard activations.
    pub standards: Sheet,
    /// `comparison.csv`: the winner and the best of those, on fresh trials and test points.
    pub comparison: Sheet,
    /// `experiment.toml`: a config that runs the winner at its ridge, from `winner.toml`.
    pub experiment: toml::Table,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// All that a search has scored.
pub(crate) struct Scores<'a> {
    pub search: &'a Search,
    pub candidates: &'a [Candidate],
    pub standards: &'a [Candidate],
}

impl Scores<'_> {
    fn sheets(&self) -> [Sheet; 2] {
        let Search { goal, space, .. } = self.search;
        [
            Sheet::of_candidates(self.candidates, &space.parameters(), goal),
            Sheet::of_candidates(self.standards, &[], goal),
        ]
    }

    /// The files of a search with or without a winner.
    pub fn files(&self) -> Vec<File> {
        let sheets = ["search.csv", "standards.csv"]
            .into_iter()
            .zip(self.sheets());
        sheets
            .map(|(name, sheet)| file(name, sheet.to_csv()))
            .collect()
    }

    /// How many candidates there were, and what became of them.
    fn account(&self, evaluator: &Evaluator<'_>) -> Vec<String> {
        let all = self.candidates;
        let scored = all.iter().filter_map(|one| one.scored.as_ref().ok());
        let predicted = scored
            .clone()
            .filter(|one| one.cell.scored_by == ScoredBy::Prediction);
        let (scored, predicted) = (scored.count(), predicted.count());
        let method = match &evaluator.why_simulated {
            Some(reason) => format!("by simulation, since {reason}"),
            None => format!(
                "{predicted} by the prediction, which is sharplaw's own heuristic, and {} by simulation",
                scored - predicted
            ),
        };
        let mut sentences = vec![format!(
            "The search scored {}, each at the best of {} on {} of {}: {method}.",
            count(scored, "candidate"),
            count(self.search.experiment.ridges.len(), "ridge"),
            count(self.search.trials, "trial"),
            count(evaluator.points, "point"),
        )];
        let names_s = self.search.goal.columns().any(|name| name == "sensitivity");
        if names_s && evaluator.why_simulated.is_none() {
            let stand_in = "Its scores take the root mean square of S for `sensitivity`, as the \
                            prediction does. The fresh trials take the mean.";
            sentences.push(stand_in.into());
        }
        let failure = |one: &Candidate| Some((one.label.clone(), one.scored.clone().err()?));
        if let Some((label, reason)) = all.iter().find_map(failure) {
            let failed = count(all.len() - scored, "more candidate");
            sentences.push(format!(
                "It passed over {failed}. The first is {label}: {reason}."
            ));
        }
        sentences
    }

    /// The outcome, given the fresh trials of the winner and of its rivals, which come best first.
    pub fn outcome(
        &self,
        run: &Run<'_>,
        evaluator: &Evaluator<'_>,
        winner: &Contestant,
        rivals: &[Contestant],
    ) -> Result<Outcome, Error> {
        let Search {
            goal, experiment, ..
        } = self.search;
        let fresh = winner.fresh.as_ref().map_err(|reason| {
            Error::NoWinner(format!(
                "the best candidate failed on fresh trials: {reason}"
            ))
        })?;
        let (chosen, stage) = (&winner.chosen, run.first_stage());
        let error = fresh.standard_error().map(number);
        let error = error.map(|error| format!(" ± {error} (standard error)"));
        let mut sentences = vec![format!(
            "At ridge {}, the winner gives {} = {}{}, in {}, on {} that the search never saw. \
             The search's own score for it, {}, is biased by selection.",
            number(chosen.cell.ridge),
            goal.objective.text,
            number(fresh.score.objective),
            error.unwrap_or_default(),
            count(experiment.trials, "trial"),
            count(stage.test_points, "test point"),
            number(chosen.score.objective),
        )];
        let test_points = match run.spare_training_rows() {
            Some(_) => TestPoints::Shared,
            None => TestPoints::Drawn,
        };
        sentences.extend(verdict(fresh, rivals, goal, test_points));
        sentences.extend(self.account(evaluator));

        let contestants = || [winner].into_iter().chain(rivals);
        let warnings = contestants().flat_map(|one| one.warnings.iter().cloned());
        let [candidates, standards] = self.sheets();
        Ok(Outcome {
            winner: Resolved {
                manifest: Some(manifest(&chosen.activation, &goal.objective.text)),
                ..chosen.activation.clone()
            },
            ridge: chosen.cell.ridge,
            verdict: sentences,
            candidates,
            standards,
            comparison: Sheet::of_contestants(contestants(), goal),
            experiment: config(self.search, chosen.cell.ridge, stage.test_points),
            warnings: warnings
                .chain(
                    contestants()
                        .take(2)
                        .filter_map(|one| self.at_a_bound(&one.chosen)),
                )
                .unique()
                .collect(),
        })
    }

    /// A warning if the bounds on the ridge may have decided an activation's score.
    fn at_a_bound(&self, chosen: &Scored) -> Option<String> {
        let ridges = &self.search.experiment.ridges;
        let (end, beyond) = match Some(&chosen.cell.ridge) {
            _ if ridges.len() < 2 || !self.search.config.contains_key("ridge") => return None,
            ridge if ridge == ridges.last() => ("largest", "larger"),
            ridge if ridge == ridges.first() => ("smallest", "smaller"),
            _ => return None,
        };
        let label = &chosen.activation.label;
        Some(format!(
            "{label} has the {end} ridge that `search.ridge` allows, so a {beyond} one may serve it better"
        ))
    }

    /// The files of a search that has a winner.
    pub fn files_with(
        &self,
        outcome: &Outcome,
        evaluator: &Evaluator<'_>,
        winner: &Contestant,
        rivals: &[Contestant],
    ) -> Result<Vec<File>, Error> {
        let manifest = toml::to_string(&outcome.winner.manifest);
        let mut files = self.files();
        files.extend([
            file("comparison.csv", outcome.comparison.to_csv()),
            file(
                "winner.toml",
                manifest.expect("a manifest that was read can be written"),
            ),
            file("experiment.toml", outcome.experiment.to_string()),
        ]);
        files.extend(page::files(self, outcome, evaluator, winner, rivals)?);
        Ok(files)
    }
}

fn file(name: &str, bytes: impl Into<Vec<u8>>) -> File {
    let (name, bytes) = (name.to_owned(), bytes.into());
    File { name, bytes }
}

/// The candidate's manifest, with its parameters as the defaults.
fn manifest(winner: &Resolved, objective: &str) -> Manifest {
    let own = winner.manifest.clone().expect("a candidate has a manifest");
    Manifest {
        description: Some(format!(
            "The `{}` that a search chose for the least {objective}",
            own.name
        )),
        name: WINNER.into(),
        params: winner.params.clone(),
        ..own
    }
}

fn config(search: &Search, ridge: f64, test_points: usize) -> toml::Table {
    let mut config = search.experiment.config.clone();
    config.insert("plugins".into(), vec!["winner.toml"].into());
    let settings: [(&str, &str, toml::Value); 3] = [
        ("model", "activation", WINNER.into()),
        ("solver", "ridge", ridge.into()),
        ("data", "test_points", (test_points as i64).into()),
    ];
    for (table, key, value) in settings {
        let table = config.get_mut(table).and_then(toml::Value::as_table_mut);
        table
            .expect("a resolved config has it")
            .insert(key.into(), value);
    }
    config
}

//! The steps of a search, in order.

use std::collections::HashMap;
use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;

use sharplaw_activation::{Params, Resolved};
use sharplaw_data::{Key, Purpose};
use sharplaw_runner::wording::{count, number};
use sharplaw_runner::{Run, Watcher};

use crate::candidate::{Candidate, Scored, ranked};
use crate::comparison::Contestant;
use crate::error::Error;
use crate::evaluate::{Evaluator, kept_metrics};
use crate::folder::Folder;
use crate::optimise::minimise;
use crate::outcome::{Outcome, Scores, WINNER};
use crate::spec::Search;

/// The standard activations that the winner is set beside.
const RIVALS: usize = 5;

/// Those whose Hermite series the search starts from.
const STARTS: usize = 3;

/// After so many proposals in a row that were scored before, the space has no more to give.
const MAX_REPEATS: usize = 10_000;

/// A search whose data is open, and that nothing has refused.
pub struct PreparedSearch<'a> {
    search: &'a Search,
    run: &'a Run<'a>,
    evaluator: Evaluator<'a>,
    folder: Option<Folder>,
}

impl Search {
    /// Checks the search against its opened experiment, and against the folder `out` if it is to
    /// have one. This writes nothing.
    pub fn prepare<'a>(
        &'a self,
        run: &'a Run<'a>,
        out: Option<&Path>,
    ) -> Result<PreparedSearch<'a>, Error> {
        run.work(None, sharplaw_runner::Shard::WHOLE)?;
        let evaluator = Evaluator::new(self, run)?;
        let predicts = evaluator.why_simulated.is_none();
        let folder = out.map(|out| Folder::inspect(out, self, run, predicts));
        Ok(PreparedSearch {
            search: self,
            run,
            evaluator,
            folder: folder.transpose()?,
        })
    }
}

impl PreparedSearch<'_> {
    /// Searches, judges the winner, and writes the outputs.
    pub fn execute(&self, watcher: &dyn Watcher) -> Result<Outcome, Error> {
        let search = self.search;
        if let Some(folder) = &self.folder {
            folder.claim()?;
        }
        let mut progress = Progress {
            watcher,
            done: 0,
            steps: search.standards.len() + search.evaluations + 1 + RIVALS,
        };
        let standards = search.standards.iter().cloned();
        let standards = standards.map(|standard| self.score(standard, &mut progress));
        let standards: Vec<Candidate> = standards.collect::<Result<_, _>>()?;
        let best_standards = ranked(&standards);
        if best_standards.is_empty()
            && let Some(Candidate {
                label,
                scored: Err(reason),
                ..
            }) = standards.first()
        {
            return Err(Error::NoWinner(format!(
                "no standard activation has a score, so the search did not start; for {label}, {reason}"
            )));
        }
        let candidates = self.explore(&best_standards, &mut progress)?;

        let scores = Scores {
            search,
            candidates: &candidates,
            standards: &standards,
        };
        let judged = self.judge(&scores, &mut progress);
        if let Err(Error::NoWinner(_)) = judged {
            self.write(&scores.files())?;
        }
        judged.inspect(|outcome| outcome.warnings.iter().for_each(|text| watcher.warn(text)))
    }

    /// A first guess at the time that it takes.
    pub fn seconds(&self) -> f64 {
        self.evaluator.seconds * (self.search.standards.len() + self.search.evaluations) as f64
    }

    /// Simulates the best candidate and the best standard activations afresh.
    fn judge(&self, scores: &Scores<'_>, progress: &mut Progress<'_>) -> Result<Outcome, Error> {
        let winner = self.winner(scores.candidates)?;
        let mut simulate = |chosen: Scored| {
            let contestant = Contestant::simulate(self.search, self.run, chosen, progress);
            progress.done += 1;
            contestant
        };
        let winner = simulate(winner)?;
        let rivals = ranked(scores.standards).into_iter().take(RIVALS);
        let rivals = rivals.map(|rival| simulate(rival.clone()));
        let mut rivals: Vec<Contestant> = rivals.collect::<Result<_, _>>()?;
        rivals.sort_by(|a, b| a.cost().total_cmp(&b.cost()));

        let outcome = scores.outcome(self.run, &self.evaluator, &winner, &rivals)?;
        if self.folder.is_some() {
            let files = || scores.files_with(&outcome, &self.evaluator, &winner, &rivals);
            self.write(&self.run.on_pool(files)?)?;
        }
        Ok(outcome)
    }

    /// The candidates that the optimiser proposes, each once.
    fn explore(
        &self,
        best_standards: &[&Scored],
        progress: &mut Progress<'_>,
    ) -> Result<Vec<Candidate>, Error> {
        let Search {
            space, evaluations, ..
        } = self.search;
        let starts = best_standards.iter().take(STARTS);
        let starts: Vec<&Resolved> = starts.map(|standard| &standard.activation).collect();
        let key = Key {
            seed: self.search.experiment.settings.seed,
            trial: 0,
            salt: 0,
        };
        let mut candidates = Vec::new();
        let mut costs: HashMap<Vec<u64>, f64> = HashMap::new();
        let mut repeats = 0;
        let cost = |point: &[f64]| {
            if candidates.len() == *evaluations || repeats == MAX_REPEATS {
                return Break(Ok(()));
            }
            let params = space.params(point);
            let bits: Vec<u64> = params.values().map(|value| value.to_bits()).collect();
            if let Some(&cost) = costs.get(&bits) {
                repeats += 1;
                return Continue(cost);
            }
            repeats = 0;
            let candidate = match self.try_out(params, progress) {
                Ok(candidate) => candidate,
                Err(error) => return Break(Err(error)),
            };
            let cost = candidate.cost();
            costs.insert(bits, cost);
            candidates.push(candidate);
            Continue(cost)
        };
        let stream = key.stream(Purpose::Search, 0);
        minimise(space, space.landmarks(&starts), stream, cost)?;
        Ok(candidates)
    }

    fn try_out(&self, params: Params, progress: &mut Progress<'_>) -> Result<Candidate, Error> {
        let space = &self.search.space;
        match space.resolve(&params) {
            Ok(activation) => self.score(activation, progress),
            Err(error) => {
                progress.done += 1;
                // The rest of the message shows the manifest.
                let reason = error.to_string().lines().next().map(String::from);
                Ok(Candidate {
                    label: space.label(&params),
                    params,
                    scored: Err(reason.unwrap_or_default()),
                })
            }
        }
    }

    fn score(&self, activation: Resolved, progress: &mut Progress<'_>) -> Result<Candidate, Error> {
        if progress.should_stop() {
            progress.stopped();
            return Err(sharplaw_runner::Error::Stopped.into());
        }
        let folder = self.folder.as_ref();
        let evaluation = match folder.and_then(|folder| folder.recall(&activation)) {
            Some(stored) => stored,
            None => {
                let evaluation = self.evaluator.evaluate(&activation, progress)?;
                // A larger budget would score it.
                let lacks_memory = evaluation
                    .failure
                    .iter()
                    .any(|why| why.contains("--memory"));
                if let Some(folder) = folder.filter(|_| !lacks_memory) {
                    folder.store(&activation, &evaluation)?;
                }
                evaluation
            }
        };
        progress.done += 1;
        Ok(Candidate::new(activation, evaluation, &self.search.goal))
    }

    /// The best candidate, under its new name, if it meets the constraints.
    fn winner(&self, candidates: &[Candidate]) -> Result<Scored, Error> {
        let goal = &self.search.goal;
        let tried = count(candidates.len(), "candidate");
        let Some(&best) = ranked(candidates).first() else {
            let Candidate { label, scored, .. } = &candidates[0];
            let reason = scored.as_ref().err().map_or("", String::as_str);
            return Err(Error::NoWinner(format!(
                "none of {tried} has a score. The first is {label}: {reason}"
            )));
        };
        if best.score.is_feasible() {
            let mut winner = best.clone();
            winner.activation.label = WINNER.into();
            return Ok(winner);
        }
        let values = &best.cell.values;
        let mut message = format!(
            "none of {tried} meets the constraints. The nearest is {} at ridge {}:",
            best.activation.label,
            number(best.cell.ridge)
        );
        for name in kept_metrics(goal) {
            let value = values
                .get(name)
                .map_or("empty".into(), |&value| number(value));
            message += &format!("\n  {name} = {value}");
        }
        let constraints = goal.constraints.iter();
        for missed in constraints.filter(|own| own.violation(values) != Some(0.0)) {
            message += &format!("\nIt misses `{}`.", missed.text());
        }
        Err(Error::NoWinner(message))
    }

    fn write(&self, files: &[sharplaw_report::File]) -> Result<(), Error> {
        let folder = self.folder.as_ref();
        folder.map_or(Ok(()), |folder| folder.write(files))
    }
}

/// Follows the runs of a search for its own watcher. What they warn of is about candidates that
/// are mostly thrown away, so it goes no further.
struct Progress<'a> {
    watcher: &'a dyn Watcher,
    done: usize,
    steps: usize,
}

impl Watcher for Progress<'_> {
    fn progressed(&self, _share: f64) {
        self.watcher
            .progressed(self.done as f64 / self.steps as f64);
    }

    fn should_stop(&self) -> bool {
        self.watcher.should_stop()
    }

    fn stopped(&self) {
        self.watcher.stopped();
    }
}

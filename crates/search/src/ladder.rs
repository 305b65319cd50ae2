//! Finds one activation's best ridge, simulating as few ridges as it can.
//!
//! A prediction that cannot be trusted still shows where the best ridge lies, and errs on the low
//! side. So a ridge is simulated only if it is the best so far, or beside it.

use crate::candidate::{AtRidge, Evaluation, ScoredBy};
use crate::goal::{Goal, Values};

/// With nothing to go by, one ridge in so many is simulated first.
const STRIDE: usize = 4;

/// The ridges on each side of the best that are simulated with it.
const NEIGHBOURS: usize = 2;

enum Rung {
    Unknown,
    /// Predicted, and not to be trusted.
    Guessed(Values),
    Scored(ScoredBy, Values),
    Failed,
}

pub(crate) struct Ladder<'a> {
    goal: &'a Goal,
    /// Ascending.
    rungs: Vec<(f64, Rung)>,
    failure: Option<String>,
}

impl<'a> Ladder<'a> {
    pub fn new(ridges: &[f64], goal: &'a Goal) -> Self {
        let mut rungs: Vec<_> = ridges.iter().map(|&ridge| (ridge, Rung::Unknown)).collect();
        rungs.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self {
            goal,
            rungs,
            failure: None,
        }
    }

    pub fn predicted(&mut self, values: Values, is_trusted: bool) {
        let ridge = values["ridge"];
        let rung = match is_trusted {
            true => Rung::Scored(ScoredBy::Prediction, values),
            false => Rung::Guessed(values),
        };
        self.set(ridge, rung);
    }

    pub fn simulated(&mut self, ridge: f64, result: Result<Values, String>) {
        let rung = match result {
            Ok(values) => Rung::Scored(ScoredBy::Simulation, values),
            Err(reason) => {
                self.failure.get_or_insert(reason);
                Rung::Failed
            }
        };
        self.set(ridge, rung);
    }

    fn set(&mut self, ridge: f64, rung: Rung) {
        let place = self.rungs.partition_point(|(own, _)| *own < ridge);
        self.rungs[place].1 = rung;
    }

    /// None once the best ridge has a score, and so have those beside it.
    pub fn next_to_simulate(&self) -> Option<Vec<f64>> {
        let is_open =
            |place: usize| matches!(self.rungs[place].1, Rung::Unknown | Rung::Guessed(_));
        let is_unknown = |place: usize| matches!(self.rungs[place].1, Rung::Unknown);
        let last = self.rungs.len() - 1;
        let places: Vec<usize> = match self.best() {
            None if last < 2 * STRIDE => (0..=last).collect(),
            None => (0..last).step_by(STRIDE).chain([last]).collect(),
            Some(best) => {
                let around = |reach: usize| best.saturating_sub(reach)..=last.min(best + reach);
                let is_settled = !is_open(best) && !around(1).any(is_unknown);
                around(NEIGHBOURS).filter(|_| !is_settled).collect()
            }
        };
        let open = places.into_iter().filter(|&place| is_open(place));
        let ridges: Vec<f64> = open.map(|place| self.rungs[place].0).collect();
        (!ridges.is_empty()).then_some(ridges)
    }

    /// The place of the least cost, guesses included.
    fn best(&self) -> Option<usize> {
        let costs = self
            .rungs
            .iter()
            .enumerate()
            .filter_map(|(place, (_, rung))| {
                let (Rung::Guessed(values) | Rung::Scored(_, values)) = rung else {
                    return None;
                };
                Some((place, self.goal.score(values)?.cost()))
            });
        costs.min_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0)
    }

    pub fn into_evaluation(self) -> Evaluation {
        let scored = self
            .rungs
            .into_iter()
            .filter_map(|(ridge, rung)| match rung {
                Rung::Scored(scored_by, values) => Some(AtRidge {
                    ridge,
                    scored_by,
                    values,
                }),
                _ => None,
            });
        Evaluation {
            failure: self.failure,
            cells: scored.collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use sharplaw_core::{Column, Columns};

    use super::*;
    use crate::goal::Expression;

    /// The best ridge of 0 to 24, where the error is least at `truth`, and how many were simulated.
    fn climb(truth: f64, guess: Option<(f64, bool)>) -> (f64, usize) {
        let columns = Columns {
            keys: Vec::new(),
            metrics: vec![Column::measured("error", "")],
        };
        let goal = Goal {
            objective: Expression::parse("error", &columns).unwrap(),
            constraints: Vec::new(),
        };
        let values = |ridge: f64, best: f64| {
            Values::from([
                ("ridge".into(), ridge),
                ("error".into(), (ridge - best).abs() + 1.0),
            ])
        };
        let ridges: Vec<f64> = (0..25).rev().map(f64::from).collect();
        let mut ladder = Ladder::new(&ridges, &goal);
        if let Some((best, is_trusted)) = guess {
            for &ridge in &ridges {
                ladder.predicted(values(ridge, best), is_trusted);
            }
        }
        let mut simulated = 0;
        while let Some(ridges) = ladder.next_to_simulate() {
            simulated += ridges.len();
            for ridge in ridges {
                ladder.simulated(ridge, Ok(values(ridge, truth)));
            }
        }
        let cells = ladder.into_evaluation().cells.into_iter();
        let best = cells.min_by(|a, b| a.values["error"].total_cmp(&b.values["error"]));
        (best.unwrap().ridge, simulated)
    }

    #[test]
    fn the_best_ridge_is_found_from_few_simulations() {
        for truth in (0..25).map(f64::from) {
            assert_eq!(climb(truth, Some((truth, true))), (truth, 0));
            let (found, simulated) = climb(truth, None);
            assert!(
                found == truth && simulated <= 12,
                "{truth}: {found}, {simulated}"
            );
            let (found, simulated) = climb(truth, Some((truth + 1.0, false)));
            assert!(
                found == truth && simulated <= 5,
                "{truth}: {found}, {simulated}"
            );
        }
        assert_eq!(climb(10.0, Some((15.0, false))).0, 10.0);
    }
}

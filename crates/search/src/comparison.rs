//! The winner against the best standard activations, on trials and test points that chose none of them.

use sharplaw_core::{Column, Table, Value};
use sharplaw_runner::wording::{count, number};
use sharplaw_runner::{ExperimentSpec, Run, Watcher};
use sharplaw_sweep::Save;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::candidate::Scored;
use crate::error::Error;
use crate::evaluate::{execute, failure, kept_metrics, means};
use crate::goal::{Goal, Score, Values};
use crate::spec::Search;

const CONFIDENCE: f64 = 0.95;

/// Objectives that differ by less than this share are equal to rounding.
const ROUNDING: f64 = 1e-5;

/// One activation, simulated at the ridge that the search chose for it.
pub(crate) struct Contestant {
    /// As the search scored it.
    pub chosen: Scored,
    /// Or why it has no score here.
    pub fresh: Result<Fresh, String>,
    pub warnings: Vec<String>,
    /// The key columns of its cell, with their values.
    pub keys: Vec<(Column, Value)>,
}

pub(crate) struct Fresh {
    pub values: Values,
    pub score: Score,
    /// The objective without each trial in turn, for the jackknife. Empty if that cannot be had.
    left_out: Vec<f64>,
}

impl Contestant {
    pub fn simulate(
        search: &Search,
        run: &Run<'_>,
        chosen: Scored,
        watcher: &dyn Watcher,
    ) -> Result<Self, Error> {
        let mut spec = ExperimentSpec::clone(&search.experiment);
        spec.activations = vec![chosen.activation.clone()];
        spec.ridges = vec![chosen.cell.ridge];
        spec.settings.save = Save::Nothing;
        spec.plots.clear();
        let results = execute(run, spec, watcher)?;
        let columns = results.table.columns().keys.iter().cloned();
        let values = results.table.rows().iter().flat_map(|row| row.key.clone());
        Ok(Self {
            chosen,
            keys: columns.zip(values).collect(),
            fresh: Fresh::of(&results.table, &search.goal),
            warnings: results.warnings,
        })
    }

    pub fn cost(&self) -> f64 {
        let fresh = self.fresh.as_ref();
        fresh.map_or(Score::COST_OF_FAILURE, |fresh| fresh.score.cost())
    }
}

impl Fresh {
    fn of(table: &Table, goal: &Goal) -> Result<Self, String> {
        let (rows, metrics) = (table.rows(), kept_metrics(goal));
        failure(rows).map_or(Ok(()), Err)?;
        let values = means(table, rows, &metrics);
        let without = |trial: usize| {
            let rest = rows[..trial].iter().chain(&rows[trial + 1..]);
            Some(goal.score(&means(table, rest, &metrics))?.objective)
        };
        let left_out: Option<Vec<f64>> = (0..rows.len()).map(without).collect();
        let score = goal.score(&values);
        Ok(Self {
            score: score.ok_or("the objective or a constraint is not a finite number")?,
            left_out: left_out.unwrap_or_default(),
            values,
        })
    }

    /// The standard error of the objective, unless every trial is the same fit.
    pub fn standard_error(&self) -> Option<f64> {
        let rounding = f64::EPSILON.sqrt() * self.score.objective.abs();
        jackknife(&self.left_out).filter(|&error| error > rounding)
    }

    /// Half the width of the interval of the difference between two objectives. The two share
    /// their trials, so the difference is taken within each.
    fn margin_over(&self, other: &Self) -> Option<f64> {
        let pairs = self.left_out.iter().zip(&other.left_out);
        let differences: Vec<f64> = pairs.map(|(own, other)| own - other).collect();
        let error = jackknife(&differences)?;
        let law = StudentsT::new(0.0, 1.0, differences.len() as f64 - 1.0).ok()?;
        Some(error * law.inverse_cdf(0.5 + CONFIDENCE / 2.0))
    }
}

/// The standard error of a statistic, from its values without each trial. None for one trial.
fn jackknife(left_out: &[f64]) -> Option<f64> {
    let trials = left_out.len() as f64;
    (trials > 1.0).then(|| {
        let mean = sharplaw_metrics::mean(left_out);
        let deviations: Vec<f64> = left_out.iter().map(|value| value - mean).collect();
        sharplaw_linalg::norm(&deviations) * ((trials - 1.0) / trials).sqrt()
    })
}

/// How the test points of two trials are related.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TestPoints {
    Drawn,
    /// A dataset's test rows, whose sampling no spread over the trials shows.
    Shared,
}

/// What the fresh trials say of the winner, against rivals that come best first.
pub(crate) fn verdict(
    winner: &Fresh,
    rivals: &[Contestant],
    goal: &Goal,
    test_points: TestPoints,
) -> Vec<String> {
    let is_missed = |own: &&crate::Constraint| own.violation(&winner.values) != Some(0.0);
    let missed = goal.constraints.iter().filter(is_missed).map(|missed| {
        let text = missed.text();
        format!("On the fresh trials the winner misses `{text}`, which it met in the search.")
    });
    let mut sentences: Vec<String> = missed.collect();
    let rival = rivals.first().and_then(|rival| {
        let label = &rival.chosen.activation.label;
        Some((label, rival.fresh.as_ref().ok()?))
    });
    sentences.push(match rival {
        Some((label, rival)) if rival.score.is_feasible() => {
            against(winner, label, rival, test_points)
        }
        Some(_) => format!(
            "None of the {} that did best in the search meets the constraints on the fresh trials.",
            count(rivals.len(), "standard activation")
        ),
        None => "No standard activation has a score to compare with.".into(),
    });
    if test_points == TestPoints::Shared {
        let caveat = "Every trial has the same test points, so nothing here counts their sampling: on \
                      others the order can differ.";
        sentences.push(caveat.into());
    }
    sentences
}

fn against(winner: &Fresh, label: &str, rival: &Fresh, test_points: TestPoints) -> String {
    let (own, other) = (winner.score.objective, rival.score.objective);
    let gain = other - own;
    let best = format!(
        "The best standard activation, {label}, gives {}",
        number(other)
    );
    if !winner.score.is_feasible() {
        return format!("{best}, and meets the constraints.");
    }
    if gain.abs() <= ROUNDING * own.abs() {
        return format!("{best}, as the winner does.");
    }
    let Some(margin) = winner.margin_over(rival) else {
        return format!("{best}. It takes two trials or more to tell a gain from noise.");
    };
    let size = match margin > ROUNDING * gain.abs() {
        true => format!("{} ± {} (95% interval)", number(gain.abs()), number(margin)),
        false => format!("{} in every trial", number(gain.abs())),
    };
    match (gain.abs() > margin, gain > 0.0) {
        (true, is_lower) if test_points == TestPoints::Shared => {
            let side = if is_lower { "lower" } else { "higher" };
            format!("{best}. On these test points alone, the winner's is {side} by {size}.")
        }
        (true, true) => format!("{best}. The winner is better by {size}."),
        (true, false) => format!("{best}, and is better than the winner by {size}."),
        (false, true) => format!("{best}. The winner's gain of {size} is within the noise."),
        (false, false) => format!("{best}. The winner's loss of {size} is within the noise."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fresh(objectives: &[f64]) -> Fresh {
        let (sum, trials) = (objectives.iter().sum::<f64>(), objectives.len() as f64);
        Fresh {
            values: Values::new(),
            score: Score {
                violation: 0.0,
                objective: sum / trials,
            },
            left_out: objectives
                .iter()
                .map(|own| (sum - own) / (trials - 1.0))
                .collect(),
        }
    }

    #[test]
    fn the_jackknife_of_a_mean_is_its_standard_error() {
        let error = fresh(&[1.0, 2.0, 6.0]).standard_error().unwrap();
        assert!((error - (7.0_f64 / 3.0).sqrt()).abs() < 1e-12);
    }

    #[test]
    fn a_gain_is_judged_within_each_trial() {
        let rival = fresh(&[10.0, 20.0, 30.0]);
        let says = |own: &[f64]| against(&fresh(own), "tanh", &rival, TestPoints::Drawn);
        // The differences 0.9, 1 and 1.1 have the standard error 0.1/√3, and t is 4.303.
        assert!(says(&[9.1, 19.0, 28.9]).contains("winner is better by 1.000 ± 0.2484"));
        assert!(says(&[10.9, 21.0, 31.1]).contains("is better than the winner"));
        assert!(
            says(&[11.0, 19.0, 27.0]).contains("gain of 1.000 ± 4.968 (95% interval) is within")
        );
        assert!(says(&[10.0 - 1e-9, 20.0 - 1e-9, 30.0 - 1e-9]).contains("as the winner does"));
        assert!(says(&[5.0]).contains("two trials or more"));
    }

    #[test]
    fn no_win_is_claimed_from_shared_test_points_or_past_a_constraint() {
        let (mut winner, rival) = (fresh(&[1.0; 3]), fresh(&[3.0; 3]));
        let said = against(&winner, "tanh", &rival, TestPoints::Shared);
        assert!(
            said.ends_with(
                "these test points alone, the winner's is lower by 2.000 in every trial."
            ),
            "{said}"
        );
        winner.score.violation = 0.1;
        let said = against(&winner, "tanh", &rival, TestPoints::Drawn);
        assert!(said.ends_with("and meets the constraints."), "{said}");
    }
}

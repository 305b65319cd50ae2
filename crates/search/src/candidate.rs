//! An activation with its scores.

use serde::{Deserialize, Serialize};
use sharplaw_activation::{Params, Resolved};

use crate::goal::{Goal, Score, Values};

/// Where a cell's numbers come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ScoredBy {
    Prediction,
    Simulation,
}

impl ScoredBy {
    pub fn name(self) -> &'static str {
        match self {
            Self::Prediction => "prediction",
            Self::Simulation => "simulation",
        }
    }
}

/// The means over the search's trials at one ridge.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct AtRidge {
    pub ridge: f64,
    pub scored_by: ScoredBy,
    pub values: Values,
}

/// What was found of one activation. A search's folder stores these.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Evaluation {
    /// Why a ridge is not among the cells.
    pub failure: Option<String>,
    pub cells: Vec<AtRidge>,
}

/// An activation at its best ridge.
#[derive(Clone, Debug)]
pub(crate) struct Scored {
    pub activation: Resolved,
    pub cell: AtRidge,
    pub score: Score,
}

/// A standard activation, or a point that the optimiser proposed.
#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub label: String,
    pub params: Params,
    /// Or why it was passed over.
    pub scored: Result<Scored, String>,
}

impl Candidate {
    pub fn new(activation: Resolved, evaluation: Evaluation, goal: &Goal) -> Self {
        let Evaluation { failure, cells } = evaluation;
        let empty = |name: &&str| cells.iter().any(|cell| !cell.values.contains_key(*name));
        let empty = goal.columns().find(empty);
        let empty = empty.map(|name| format!("its `{name}` is empty"));
        let scores = cells
            .into_iter()
            .filter_map(|cell| Some((goal.score(&cell.values)?, cell)));
        let best = scores.min_by(|a, b| a.0.cost().total_cmp(&b.0.cost()));
        Self {
            label: activation.label.clone(),
            params: activation.params.clone(),
            scored: match best {
                Some((score, cell)) => Ok(Scored {
                    activation,
                    cell,
                    score,
                }),
                None => Err(failure
                    .or(empty)
                    .unwrap_or("the objective or a constraint is not a finite number".into())),
            },
        }
    }

    pub fn cost(&self) -> f64 {
        let scored = self.scored.as_ref();
        scored.map_or(Score::COST_OF_FAILURE, |scored| scored.score.cost())
    }
}

/// Those that have a score, the best first.
pub(crate) fn ranked(candidates: &[Candidate]) -> Vec<&Scored> {
    let scored = candidates.iter().filter_map(|one| one.scored.as_ref().ok());
    let mut scored: Vec<&Scored> = scored.collect();
    scored.sort_by(|a, b| a.score.cost().total_cmp(&b.score.cost()));
    scored
}

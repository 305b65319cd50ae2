//! The fewest panels on which a function is smooth.

use sharplaw_activation::Order;

use crate::Error;
use crate::quadrature::CUTOFF;
use crate::survey::{Function, Survey, chebyshev_points, same_place};

/// Where quadrature of one function must split, on [−reach, reach].
#[derive(Clone, Debug)]
pub(crate) struct Mesh {
    reach: f64,
    pub kinks: Vec<f64>,
    /// Ascending, the kinks among them.
    pub edges: Vec<f64>,
}

impl Mesh {
    /// Surveys `function` and its derivatives afresh.
    pub fn of(function: Function, reach: f64) -> Result<Self, Error> {
        let survey = Survey::of(function, reach)?;
        // Higher derivatives only place kinks more sharply, so their faults do not matter.
        let higher = [Order::First, Order::Second]
            .into_iter()
            .filter(|&order| order as u8 > function.order as u8)
            .filter_map(|order| Survey::of(Function { order, ..function }, reach).ok());
        let breaks = survey.breaks.iter().copied();
        let mut kinks: Vec<f64> = Vec::new();
        for (x, _) in breaks.chain(higher.flat_map(|survey| survey.breaks)) {
            if !kinks.iter().any(|&kink| same_place(kink, x)) {
                kinks.push(x);
            }
        }
        Ok(Self::merged(function, &survey, &kinks, reach))
    }

    /// Joins neighbouring panels of a survey for as long as they stay resolved, but never across
    /// a kink. This drops the ladder of tiny panels that bisection leaves around each jump.
    pub fn merged(function: Function, survey: &Survey, kinks: &[f64], reach: f64) -> Self {
        let mut candidates: Vec<(f64, bool)> = (survey.edges.iter())
            .filter(|&&edge| !kinks.iter().any(|&kink| same_place(kink, edge)))
            .map(|&edge| (edge, false))
            .chain(kinks.iter().map(|&kink| (kink, true)))
            .collect();
        candidates.sort_by(|a, b| a.0.total_cmp(&b.0));

        let mut edges = Vec::new();
        let mut start = candidates[0].0;
        for pair in candidates[1..].windows(2) {
            let ((edge, is_kink), (next, _)) = (pair[0], pair[1]);
            // The value at a kink itself belongs to neither side.
            let inset = 1e-11 * start.abs().max(next.abs()).max(1.0);
            let (low, high) = (start + inset, next - inset);
            let joins = !is_kink
                && (function.at(&chebyshev_points(low, high)))
                    .is_ok_and(|values| survey.resolves(&values, low, high));
            if !joins {
                edges.push(edge);
                start = edge;
            }
        }
        let kinks = kinks.to_vec();
        Self {
            reach,
            kinks,
            edges,
        }
    }

    /// Whether the mesh covers Gaussian inputs of the given deviation.
    pub fn serves(&self, deviation: f64) -> bool {
        deviation * CUTOFF <= self.reach
    }

    /// The edges in terms of ρ, for inputs `mean` + `deviation`·ρ.
    pub fn splits(&self, mean: f64, deviation: f64) -> impl Iterator<Item = f64> {
        self.edges.iter().map(move |edge| (edge - mean) / deviation)
    }
}

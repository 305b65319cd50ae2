//! The fewest panels on which a function is smooth.

use sharplaw_activation::Order;

use crate::Error;
use crate::quadrature::CUTOFF;
use crate::survey::{Function, Survey, chebyshev_points, same_place};

/// Where quadrature of one function must split, on [−reach, reach].
#[derive(Clone, Debug)]
pub(crate) struct Mesh {
    pub reach: f64,
    /// The function has no jump, cusp or pole, so it is the integral of its derivative.
    pub is_unbroken: bool,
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
            is_unbroken: survey.breaks.is_empty(),
            kinks,
            edges,
        }
    }

    /// The mesh with steps from each narrow panel into a much wider one. A wide panel may start
    /// with a tail that is below the survey's tolerance, and that all its nodes would miss.
    pub fn graded(&self) -> Self {
        let mut edges = self.edges.clone();
        for (i, &edge) in self.edges.iter().enumerate() {
            if self.kinks.contains(&edge) {
                continue;
            }
            let below = i.checked_sub(1).map_or(-self.reach, |i| self.edges[i]);
            let above = self.edges.get(i + 1).copied().unwrap_or(self.reach);
            for (narrow, wide) in [(edge - below, above - edge), (edge - above, below - edge)] {
                let steps = [2.0, 8.0, 32.0].map(|widths| widths * narrow).into_iter();
                let inside = steps.filter(|step| 4.0 * step.abs() < wide.abs());
                edges.extend(inside.map(|step| edge + step));
            }
        }
        edges.sort_by(f64::total_cmp);
        Self {
            edges,
            ..self.clone()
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

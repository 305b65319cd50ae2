//! What is to be searched.

use sharplaw_activation::Resolved;
use sharplaw_runner::Experiment;

use crate::goal::Goal;
use crate::space::Space;

/// Near its best ridge a score is flat, so that this many in a factor of ten miss little.
const RIDGES_A_DECADE: f64 = 4.0;

/// Wider bounds get a coarser grid.
const MAX_RIDGES: f64 = 49.0;

/// A search that has been checked, as far as it can be before its data is opened.
#[derive(Clone, Debug)]
pub struct Search {
    /// The task: a cell for each ridge to choose from, with any one activation. The winner is
    /// judged on its trials.
    pub experiment: Experiment,
    /// The candidates.
    pub space: Space,
    /// What makes one better than another.
    pub goal: Goal,
    /// How many to try.
    pub evaluations: usize,
    /// The trials that each is scored on.
    pub trials: usize,
    /// What the winner is set beside.
    pub standards: Vec<Resolved>,
    /// The `[search]` of the config, with its defaults.
    pub config: toml::Table,
}

/// The ridges to choose from, evenly spaced in the logarithm. The bounds are positive and ascending.
pub fn ridges_between(low: f64, high: f64) -> Vec<f64> {
    let decades = high.log10() - low.log10();
    let steps = (RIDGES_A_DECADE * decades - 1e-9).ceil();
    let steps = steps.clamp(1.0, MAX_RIDGES - 1.0) as usize;
    let inner = (1..steps).map(|step| {
        let ridge = 10_f64.powf(low.log10() + decades * step as f64 / steps as f64);
        format!("{ridge:.2e}").parse().unwrap_or(ridge)
    });
    [low].into_iter().chain(inner).chain([high]).collect()
}

#[cfg(test)]
mod tests {
    use super::ridges_between;

    #[test]
    fn ridges_span_their_bounds() {
        assert_eq!(ridges_between(0.1, 1.0), [0.1, 0.178, 0.316, 0.562, 1.0]);
        assert_eq!(ridges_between(1.0, 1.001), [1.0, 1.001]);
        let wide = ridges_between(1e-300, 1e300);
        assert_eq!(wide.len(), 49);
        assert!(wide.is_sorted_by(|a, b| a < b));
    }
}

//! What a sweep tells its caller.

use faer::MatRef;

/// One entry of a result row.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A finite number.
    Number(f64),
    /// A word, such as the solver's name.
    Text(String),
}

/// The result of one cell in one trial.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// An index into the cells that were asked for.
    pub cell: usize,
    /// The metrics by column name, without those that do not apply; or why the cell failed.
    pub metrics: Result<Vec<(&'static str, Value)>, String>,
    /// What the user should know. Equal causes have equal texts, so a run shows each once.
    pub warnings: Vec<String>,
}

/// Receives a sweep's results as they come, from any thread.
pub trait Observer: Sync {
    /// Some cells are done. Every cell comes exactly once, unless the sweep is stopped.
    fn finished(&self, outcomes: Vec<Outcome>);

    /// A cell's named arrays, before its outcome, when `save` is set. `Y`, `alpha` and `outputs`
    /// are vectors.
    fn arrays(&self, _cell: usize, _arrays: &[(&'static str, MatRef<'_, f64>)]) {}

    /// A further share of the work is done. The shares add up to about one.
    fn advanced(&self, _share: f64) {}

    /// Polled often. Once true, the sweep returns without its remaining cells.
    fn should_stop(&self) -> bool {
        false
    }
}

//! What a run has to show.

use sharplaw_core::Table;

/// What a run has to show.
#[derive(Clone, Debug)]
pub struct Results {
    /// A row for each finished cell and trial, in the config's order.
    pub table: Table,
    /// What the user should know, each once.
    pub warnings: Vec<String>,
    /// How many of the rows are failures.
    pub failed: usize,
    /// A sentence on each reason for them, the commonest first.
    pub failures: Vec<String>,
    /// A sentence on the rows that are not finished, if there are any.
    pub missing: Option<String>,
    /// The places in the table of the rows that version 0.1.0 computed by a shortcut which it did
    /// not check.
    pub in_doubt: Vec<usize>,
}

//! The column `predicted`, which `extra = ["prediction"]` changes from the closed form to the
//! prediction from the data.
//!
//! Each of the two is stored under a name of its own, whichever column shows it. So a folder that
//! gains or loses the extra never mixes them.

use sharplaw_core::{Columns, Value};
use sharplaw_metrics::{PREDICTED, PREDICTED_CLOSED_FORM, PREDICTED_FROM_DATA, PREDICTED_TEST_MSE};

/// The places of the columns that the extra rearranges.
#[derive(Clone, Copy)]
pub(crate) struct Places {
    predicted: usize,
    closed_form: usize,
    test_mse: usize,
}

impl Places {
    /// None for a table without the extra.
    pub fn of(columns: &Columns) -> Option<Self> {
        Some(Self {
            predicted: columns.metric(&PREDICTED.name)?,
            closed_form: columns.metric(&PREDICTED_CLOSED_FORM.name)?,
            test_mse: columns.metric(&PREDICTED_TEST_MSE.name)?,
        })
    }

    /// Gives a row that has no prediction from the data, such as one of `ntk`, its closed form.
    pub fn complete(self, row: &mut [Value]) {
        if row[self.test_mse] == Value::Empty {
            row[self.predicted] = row[self.closed_form].clone();
        }
    }
}

/// The name under which each metric column is measured and stored.
pub(crate) fn stored_names(columns: &Columns) -> Vec<String> {
    let metrics = columns.metrics.iter();
    let mut names: Vec<String> = metrics.map(|column| column.name.to_string()).collect();
    if let Some(places) = Places::of(columns) {
        names[places.predicted] = PREDICTED_FROM_DATA.name.to_string();
        names[places.closed_form] = PREDICTED.name.to_string();
    }
    names
}

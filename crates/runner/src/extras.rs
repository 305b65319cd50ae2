//! Which of a table's extras a stored row lacks.

use sharplaw_core::Columns;
use sharplaw_features::FAMILIES;
use sharplaw_metrics::{METRICS, Metric, Scope};

use crate::outline::NamedCell;

/// An extra that a table has.
pub(crate) struct Extra {
    /// Its word in a config.
    pub name: &'static str,
    /// The place of its first column. A row has the extra if it was stored with that column.
    pub column: usize,
    metric: &'static dyn Metric,
}

/// The extras of a table. They follow from its columns, since `report` has no config.
pub(crate) struct Extras {
    all: Vec<Extra>,
    model_column: Option<usize>,
}

impl Extras {
    pub fn of(columns: &Columns) -> Self {
        let scope = Scope {
            families: FAMILIES,
            metrics: METRICS,
            gradient_descent: false,
        };
        let extra = |&metric: &&'static dyn Metric| {
            Some(Extra {
                name: metric.extra()?,
                column: columns.metric(&metric.columns(&scope).first()?.name)?,
                metric,
            })
        };
        Self {
            all: METRICS.iter().filter_map(extra).collect(),
            model_column: columns.key("model"),
        }
    }

    /// Those that apply to a cell, and are not among the columns that were `measured`.
    pub fn lacking(&self, cell: &NamedCell, measured: &[bool]) -> impl Iterator<Item = &Extra> {
        let model = self.model_column.and_then(|place| cell.key[place].text());
        let family = FAMILIES.iter().find(|family| Some(family.name()) == model);
        self.all.iter().filter(move |extra| {
            !measured[extra.column] && family.is_some_and(|&family| extra.metric.applies_to(family))
        })
    }
}

//! What stands for a cell's trials in a figure.

use sharplaw_core::Origin;

use crate::CellSummary;
use crate::draw::Estimate;
use crate::grid::Grid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Centre {
    /// With one standard error either way.
    Mean,
    /// With the quartiles.
    Median,
}

impl Centre {
    /// One kind for a whole figure, so that its points compare. An accuracy has no tail.
    pub fn of(grid: &Grid, cells: &[usize], metrics: &[String]) -> Self {
        let mut columns = metrics.iter().filter_map(|metric| grid.columns.get(metric));
        let is_unbounded =
            columns.any(|column| column.origin == Origin::Measured && !column.is_accuracy());
        match is_unbounded && cells.iter().any(|&cell| grid.cells[cell].is_heavy_tailed) {
            true => Self::Median,
            false => Self::Mean,
        }
    }

    pub fn estimate(self, cell: &CellSummary, metric: &str) -> Option<Estimate> {
        let statistic = cell.statistic(metric)?;
        // Thirty decades of rounding would flatten all else on a logarithmic axis.
        if cell.is_exact_zero(metric) {
            return Estimate::exact(0.0);
        }
        let (mean, se) = (statistic.mean, statistic.se().unwrap_or(0.0));
        let [low, value, high] = match self {
            Self::Mean => [mean - se, mean, mean + se],
            Self::Median => statistic.quartiles,
        };
        // Some theory depends on the draw, but a band around a dashed line would read as measurement.
        match cell.columns.get(metric)?.origin {
            Origin::Measured => Estimate::between(low, value, high),
            _ => Estimate::exact(value),
        }
    }

    /// The name of a band or a bar in a legend.
    pub fn spread(self) -> &'static str {
        match self {
            Self::Mean => "± 1 standard error",
            Self::Median => "median and quartiles",
        }
    }
}

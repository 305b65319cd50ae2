//! How each model was fitted.

use sharplaw_core::{Column, Error, Sizes};

use crate::metric::{Metric, MetricCost, Needs, Scope};
use crate::views::{Findings, ModelView};

static RANK: Column = Column::measured("rank", "rank").of_version_0_1();
static RESIDUAL: Column = Column::measured("residual", "residual")
    .unfitted()
    .of_version_0_1();
static SOLVER: Column = Column::measured("solver", "solver").text().of_version_0_1();
static STEPS: Column = Column::measured("steps", "steps").of_version_0_1();
static STOP: Column = Column::measured("stop", "stop").text().of_version_0_1();

pub(crate) struct SolverDiagnostics;

impl Metric for SolverDiagnostics {
    fn extra(&self) -> Option<&'static str> {
        None
    }

    fn columns(&self, scope: &Scope<'_>) -> Vec<&'static Column> {
        let mut columns = vec![&RANK, &RESIDUAL, &SOLVER];
        let trained = scope.families.iter().any(|family| !family.has_kernel());
        if scope.gradient_descent || trained {
            columns.extend([&STEPS, &STOP]);
        }
        columns.extend(scope.families.iter().flat_map(|family| family.columns()));
        columns
    }

    fn needs(&self) -> Needs {
        Needs::default()
    }

    fn cost(&self, _: Sizes) -> MetricCost {
        MetricCost::default()
    }

    fn measure(&self, model: &ModelView<'_>, findings: &mut Findings) -> Result<(), Error> {
        let diagnostics = model.diagnostics;
        let row = &mut findings.values;
        // With a ridge the system's rank is not that of the features.
        row.set(&RANK, diagnostics.rank.filter(|_| model.case.ridge == 0.0));
        row.set(&RESIDUAL, diagnostics.residual);
        row.set(&SOLVER, diagnostics.algorithm.name());
        if let Some((steps, stop)) = diagnostics.algorithm.steps() {
            row.set(&STEPS, steps);
            row.set(&STOP, stop.to_string());
        }
        Ok(())
    }
}

//! The extreme eigenvalues of K, and of the kernel of the centred features.

use faer::MatRef;
use sharplaw_core::{Column, Cost, Error, Meter, Sizes};
use sharplaw_linalg::{eigen_scratch_bytes, eigenvalues};
use sharplaw_solvers::zero_threshold;

use crate::metric::{Metric, MetricCost, Needs, Scope};
use crate::views::{Findings, KernelView};

const fn declare(name: &'static str, title: &'static str) -> Column {
    Column::measured(name, title)
        .quantity("eigenvalue")
        .of_version_0_1()
}

static LAMBDA_MIN: Column = declare("lambda_min", "smallest eigenvalue of K").figure("spectrum");
pub(crate) static LAMBDA_MAX: Column =
    declare("lambda_max", "largest eigenvalue of K").figure("spectrum");
pub(crate) static CENTRED_MIN: Column =
    declare("centered_lambda_min", "smallest eigenvalue of centred K");
pub(crate) static CENTRED_MAX: Column =
    declare("centered_lambda_max", "largest eigenvalue of centred K");

pub(crate) struct Spectrum;

impl Metric for Spectrum {
    fn extra(&self) -> Option<&'static str> {
        Some("spectrum")
    }

    fn columns(&self, scope: &Scope<'_>) -> Vec<&'static Column> {
        let mut columns = vec![&LAMBDA_MIN, &LAMBDA_MAX];
        if scope.has_centring() {
            columns.extend([&CENTRED_MIN, &CENTRED_MAX]);
        }
        columns
    }

    fn needs(&self) -> Needs {
        Needs {
            kernel: true,
            centring: true,
            ..Needs::default()
        }
    }

    fn cost(&self, Sizes { n, .. }: Sizes) -> MetricCost {
        let own = Cost {
            bytes: eigen_scratch_bytes(n as usize, false),
            work: 1.5 * eigenvalue_work(n),
        };
        MetricCost {
            own,
            ..MetricCost::default()
        }
    }

    fn measure_kernel(
        &self,
        view: &KernelView<'_>,
        by_shift: &mut [(f64, Findings)],
    ) -> Result<(), Error> {
        let kernels = [
            (Some(view.kernel), &LAMBDA_MIN, &LAMBDA_MAX),
            (view.centred, &CENTRED_MIN, &CENTRED_MAX),
        ];
        for (kernel, min_column, max_column) in kernels {
            let Some(kernel) = kernel else { continue };
            let (smallest, largest) = extremes(kernel, view.meter)?;
            for (_, findings) in &mut *by_shift {
                findings.values.set(min_column, smallest);
                findings.values.set(max_column, largest);
            }
        }
        Ok(())
    }
}

/// The work of all the eigenvalues of a symmetric matrix.
pub(crate) fn eigenvalue_work(n: f64) -> f64 {
    n * n * (4.0 * n + 1000.0)
}

/// λ_min, or zero if it counts as zero, and λ_max.
fn extremes(kernel: MatRef<'_, f64>, meter: &dyn Meter) -> Result<(f64, f64), Error> {
    let n = kernel.nrows();
    let values = eigenvalues(kernel).map_err(sharplaw_solvers::Error::from)?;
    meter.spend(eigenvalue_work(n as f64))?;
    let largest = values[n - 1];
    let counts = values[0] > zero_threshold(n, largest);
    Ok((if counts { values[0] } else { 0.0 }, largest))
}

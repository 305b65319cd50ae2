//! The route for wide random features: conjugate gradients instead of K, with H in f32 or f64.
//!
//! Forming K costs n²k, and applying HHᵀ to a vector 4nk. Preconditioned by the kernel at infinite
//! width, each step shrinks the error by about √(n/k), so a dozen steps do. Every cell takes its
//! step in one pass over H. The vectors and the long sums are always f64.

mod accuracy;
mod solver;

pub(crate) use accuracy::Grade;

use sharplaw_features::{Features, Float, Hidden, Layer};
use sharplaw_linalg::{Storage, cholesky_in_place};
use sharplaw_theory::series_kernel;

use crate::problem::{Problem, by_activation, extent, ridges};
use crate::trial::Trial;
use crate::{Subject, cost};
use accuracy::Rounding;
use solver::Solver;

/// Returns the problems that it could not answer accurately.
pub(crate) fn run<'p>(
    trial: &Trial<'_>,
    problems: &[&'p Problem],
    grade: Grade,
) -> Vec<&'p Problem> {
    if problems.is_empty() || trial.observer.should_stop() {
        return Vec::new();
    }
    let mut answered = if grade == Grade::SINGLE {
        answer::<f32>(trial, problems, grade)
    } else {
        answer::<f64>(trial, problems, grade)
    };
    answered.sort_unstable();
    problems
        .iter()
        .copied()
        .filter(|problem| answered.binary_search(&problem.members[0]).is_err())
        .collect()
}

/// Returns the first cell of each problem that it answered.
fn answer<T: Float>(trial: &Trial<'_>, problems: &[&Problem], grade: Grade) -> Vec<usize> {
    let ((n, k), (layout, _)) = (
        extent(problems),
        cost::implicit(&trial.job, problems, trial.room, grade),
    );
    let inputs = trial.inputs(n, layout.block);
    let mut layer = Layer::<T>::new(inputs);
    let mut groups = Vec::new();
    {
        let exact = Layer::<f64>::new(inputs);
        for group in by_activation(problems) {
            let rounding = Rounding::measure(
                &layer,
                &exact,
                trial.subject(group[0]),
                extent(group).1,
                grade,
            );
            for ridge in ridges(group) {
                let own = group
                    .iter()
                    .copied()
                    .filter(|problem| problem.cell.ridge == ridge);
                groups.push((own.collect::<Vec<_>>(), rounding));
            }
        }
    }
    let (mut answered, mut inner, mut started) = (Vec::new(), None, false);
    for (index, (group, rounding)) in groups.iter().enumerate() {
        let (subject, last) = (trial.subject(group[0]), index + 1 == groups.len());
        let own_inner = inner
            .take()
            .unwrap_or_else(|| inputs.inner(1.0 / trial.d() as f64));
        inner = (!last).then(|| Storage::lower_of(own_inner.view(), 0.0));
        let Some((rounding, factor)) = rounding.zip(preconditioner(
            trial,
            subject,
            own_inner,
            group[0].cell.ridge,
        )) else {
            continue;
        };
        let solver = Solver {
            trial,
            factor,
            rounding,
            grade,
        };
        let (promising, doubtful) = solver.screen(group);
        if extent(&doubtful).1 == extent(group).1 {
            // The whole layer will be made in f64, so making it in f32 too would not pay.
            if !started && grade == Grade::SINGLE {
                break;
            }
            continue;
        }
        if !std::mem::replace(&mut started, true) && layout.keep && layer.keep(k).is_err() {
            break;
        }
        let taken = if last {
            layer.take_preactivations()
        } else {
            None
        };
        let hidden = Hidden::new(&layer, &*subject.function, Features::Random).stored(taken);
        answered.extend(
            solver
                .answer(&hidden, &promising, layout)
                .unwrap_or_default(),
        );
    }
    answered
}

/// Turns XᵀX/d into the Cholesky factor of an approximate K/k + ridge·I at infinite width.
fn preconditioner(
    trial: &Trial<'_>,
    subject: &Subject,
    mut factor: Storage<f64>,
    ridge: f64,
) -> Option<Storage<f64>> {
    let n = factor.view().nrows();
    trial.spend(cost::preconditioner_work(n as f64)).ok()?;
    series_kernel(
        &*subject.function,
        subject.traits().ok()?,
        factor.view_mut(),
    )
    .ok()?;
    (0..n).for_each(|i| factor.view_mut()[(i, i)] += ridge);
    cholesky_in_place(factor.view_mut()).ok()?;
    Some(factor)
}

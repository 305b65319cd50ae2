//! The route for infinite width, where the kernel is K/p.

use std::sync::{Arc, PoisonError};

use faer::{Mat, MatRef};
use rayon::prelude::*;
use sharplaw_features::Response;
use sharplaw_linalg::{add_scaled, column, dot, product};
use sharplaw_metrics::mean;
use sharplaw_theory::{Cross, Effort, Family, LimitKernel};

use crate::cost;
use crate::measure;
use crate::operators::Operators;
use crate::problem::{Problem, by_activation, extent};
use crate::solve::Solver;
use crate::theory::family;
use crate::trial::Trial;
use crate::{Error, Model, Plan, Subject};

pub(crate) fn run(trial: &Trial<'_>, problems: &[&Problem], plan: &Plan) {
    for group in by_activation(problems) {
        if let Err(error) = answer(trial, group, plan) {
            trial.emit(group.iter().map(|&problem| (problem, Err(error.clone()))));
        }
    }
}

fn answer(trial: &Trial<'_>, problems: &[&Problem], plan: &Plan) -> Result<(), Error> {
    let (settings, subject, model) = (
        trial.job.settings,
        trial.subject(problems[0]),
        problems[0].cell.model,
    );
    let (x, z) = (trial.sample.x.subcols(0, extent(problems).0), trial.z());
    trial.spend(cost::LIMIT_ENTRY_WORK * x.ncols().pow(2) as f64 / 2.0)?;
    let limit = limit_kernel(subject, family(model), x)?;
    let kernel = limit.gram()?;
    let centring = if model == Model::Rf && (settings.spectrum || settings.interaction) {
        Some(Centring::new(trial, problems[0], x, &kernel, plan)?)
    } else {
        None
    };
    let at_test_points = crosses(trial, &limit, z)?;
    let interaction = |t: usize, n: usize| {
        let Cross {
            along_x, along_z, ..
        } = &at_test_points[t];
        let matrix = Mat::from_fn(x.nrows(), n, |l, i| {
            along_x[i] * x[(l, i)] + along_z[i] * z[(l, t)]
        });
        Ok((
            matrix,
            centring.as_ref().map_or(Vec::new(), |centring| {
                centring.offsets.col_as_slice(t).to_vec()
            }),
        ))
    };
    let (layout, _) = cost::limit(&trial.job, problems, trial.room);
    let operators = Operators {
        kernel: kernel.as_ref(),
        centred: centring.as_ref().map(|centring| centring.kernel.as_ref()),
        interaction: &interaction,
        spare_bytes: layout.spare_bytes,
    };
    for (&problem, solved) in problems
        .iter()
        .zip(Solver::new(trial, problems, layout).solve(problems, &operators, None))
    {
        let outcomes = solved.and_then(|solved| {
            let alpha = &solved.solution.alpha;
            let response = respond(x, z, &at_test_points, alpha);
            measure::save(trial, &solved, &response, None);
            let model = |z: MatRef<'_, f64>| {
                Ok(respond(x, z, &crosses(trial, &limit, z)?, alpha).into_values_and_gradients())
            };
            measure::outcomes(trial, &solved, &response, &model)
        });
        trial.emit([(problem, outcomes)]);
    }
    Ok(())
}

fn limit_kernel(
    subject: &Subject,
    family: Family,
    x: MatRef<'_, f64>,
) -> Result<LimitKernel, Error> {
    let (function, traits) = (
        subject.function.clone(),
        Arc::new(subject.traits()?.clone()),
    );
    let (n, x) = (x.ncols(), Arc::new(x.to_owned()));
    Ok(LimitKernel::new(
        function,
        traits,
        family,
        x,
        n,
        Effort::Usual,
    )?)
}

/// The kernel between each point and the kernel's own, with its gradient.
fn crosses(
    trial: &Trial<'_>,
    limit: &LimitKernel,
    points: MatRef<'_, f64>,
) -> Result<Vec<Cross>, Error> {
    let cross = |t: usize| {
        let cross = limit.cross(column(points, t))?;
        trial
            .spend(cost::LIMIT_ENTRY_WORK * cross.values.len() as f64)
            .map(|()| cross)
    };
    (0..points.ncols()).into_par_iter().map(cross).collect()
}

/// Σ_i α_i K(x_i, z) and its gradient.
fn respond(x: MatRef<'_, f64>, z: MatRef<'_, f64>, crosses: &[Cross], alpha: &[f64]) -> Response {
    let weights = Mat::from_fn(alpha.len(), z.ncols(), |i, t| {
        alpha[i] * crosses[t].along_x[i]
    });
    let mut gradients = product(x.subcols(0, alpha.len()), weights.as_ref());
    for (t, cross) in crosses.iter().enumerate() {
        add_scaled(
            gradients.col_as_slice_mut(t),
            dot(alpha, &cross.along_z),
            column(z, t),
        );
    }
    Response::new(
        crosses
            .iter()
            .map(|cross| dot(alpha, &cross.values))
            .collect(),
        gradients,
    )
}

/// K̃(x, x′) = K(x, x′) − m(x) − m(x′) + E m, with m(x) the mean of K(x, ·) over the population.
struct Centring {
    kernel: Mat<f64>,
    /// ∇m at each test point.
    offsets: Mat<f64>,
}

impl Centring {
    fn new(
        trial: &Trial<'_>,
        problem: &Problem,
        x: MatRef<'_, f64>,
        kernel: &Mat<f64>,
        plan: &Plan,
    ) -> Result<Self, Error> {
        let (source, subject) = (trial.job.source, trial.subject(problem));
        let population = source.population(0..cost::limit_population(source));
        let limit = limit_kernel(subject, Family::Rf, population.as_ref())?;
        let means = |points: MatRef<'_, f64>| -> Result<Vec<f64>, Error> {
            let at = |t: usize| {
                Ok(mean(
                    &crosses(trial, &limit, points.subcols(t, 1))?[0].values,
                ))
            };
            (0..points.ncols()).into_par_iter().map(at).collect()
        };
        // The lock is not held while computing: a thread that waits on the pool may take up another trial.
        let cache = || {
            plan.mean_kernels
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let known = cache().get(&problem.cell.activation).copied();
        let overall = known.map_or_else(|| means(population.as_ref()).map(|all| mean(&all)), Ok)?;
        cache().insert(problem.cell.activation, overall);
        let m = means(x)?;
        let uniform = vec![1.0 / population.ncols() as f64; population.ncols()];
        Ok(Self {
            kernel: Mat::from_fn(m.len(), m.len(), |i, j| {
                kernel[(i, j)] - m[i] - m[j] + overall
            }),
            offsets: respond(
                population.as_ref(),
                trial.z(),
                &crosses(trial, &limit, trial.z())?,
                &uniform,
            )
            .gradients,
        })
    }
}

//! The cost of each route.

use sharplaw_data::Source;
use sharplaw_solvers::eigen_bytes;

use super::stages::*;
use super::{Cost, Layout, Room, likely_grade};
use crate::implicit::Grade;
use crate::problem::{Problem, by_activation, by_width, extent, ridges};
use crate::{Job, Method, Model, Precision, means};

/// The sizes that costs depend on.
#[derive(Clone, Copy)]
struct Sizes {
    n: f64,
    k: f64,
    d: f64,
    points: f64,
}

impl Sizes {
    fn of(job: &Job<'_>, problems: &[&Problem]) -> Self {
        let (n, k) = extent(problems);
        Self {
            n: n as f64,
            k: k as f64,
            d: job.source.d() as f64,
            points: job.settings.test_points as f64,
        }
    }

    fn sample_bytes(self) -> f64 {
        8.0 * self.d * (self.n + self.points)
    }

    /// Drawing every neuron and multiplying it into the data, with f32 counting half.
    fn layer_work(self, precision: f64) -> f64 {
        self.k * self.d * (DRAW_WORK + precision * 2.0 * self.n)
    }

    /// The buffers for evaluating `fits` models at `points` points each.
    fn response_bytes(self, fits: f64, points: f64, block: f64) -> f64 {
        8.0 * (fits * points * (1.5 * self.d + 0.5 * self.n)
            + 3.0 * points * (block + self.n)
            + fits * (block + 4.0 * self.n))
    }
}

/// The widest random-feature model with fewer neurons than samples, or zero.
pub(crate) fn widest_below_n(problems: &[&Problem]) -> usize {
    let narrow = problems
        .iter()
        .filter(|problem| problem.cell.model == Model::Rf && problem.k() < problem.cell.n);
    narrow.map(|problem| problem.k()).max().unwrap_or(0)
}

/// The points that centre a kernel at infinite width, which costs their number squared: all of a
/// dataset's, and a part of a sampler's.
pub(crate) fn limit_population(source: &Source) -> usize {
    source
        .population_size()
        .min(if source.available().is_some() {
            usize::MAX
        } else {
            4096
        })
}

/// Drawing the data.
pub(super) fn drawing(job: &Job<'_>, n: usize) -> Cost {
    let entries = (job.source.d() as f64) * (n as f64 + job.settings.test_points as f64);
    Cost {
        bytes: 8.0 * entries,
        work: 2.0 * DRAW_WORK * entries,
    }
}

pub(crate) fn implicit(
    job: &Job<'_>,
    problems: &[&Problem],
    room: Room,
    grade: Grade,
) -> (Layout, Cost) {
    let sizes = Sizes::of(job, problems);
    let Sizes { n, k, d, points } = sizes;
    let solves = by_activation(problems)
        .map(|group| ridges(group).len())
        .sum::<usize>() as f64;
    let together = by_activation(problems).map(<[_]>::len).max().unwrap_or(0) as f64;
    let passes = problems
        .iter()
        .map(|problem| steps(problem, grade) * problem.k() as f64 / k)
        .fold(0.0, f64::max)
        + 1.0;
    let cell_work = |problem: &&Problem| {
        let (n, k) = (problem.cell.n as f64, problem.k() as f64);
        (steps(problem, grade) + 1.0) * n * (5.0 * grade.size * k + 4.0 * n)
            + 2.0 * grade.size * k * d * points
    };
    let cells: f64 = problems.iter().map(cell_work).sum();
    Layout::best(room, job.settings.test_points, |layout| {
        let block = (layout.block as f64).min(k);
        let layer = if layout.keep {
            8.0 * k * (d + grade.size * n * solves.min(2.0))
        } else {
            8.0 * block * (d + grade.size * (d + n))
        };
        let vectors = 8.0 * together * n * (6.0 + 4.0 * room.threads.max(2) as f64);
        let responses = sizes.response_bytes(together.min(layout.fits as f64), points, block);
        let activate = grade.size * ACTIVATION_WORK * n * k;
        let features = if layout.keep {
            // Each pass also waits for H to cross the memory bus.
            sizes.layer_work(grade.size) + solves * (activate + 10.0 * grade.size * passes * n * k)
        } else {
            solves * passes * (sizes.layer_work(grade.size) + activate)
        };
        Cost {
            bytes: sizes.sample_bytes()
                + 8.0 * n * (grade.size * d + n * solves.min(2.0))
                + layer
                + vectors
                + responses,
            work: features + n * n * d + solves * preconditioner_work(n) + cells,
        }
    })
}

pub(crate) fn formed(job: &Job<'_>, problems: &[&Problem], room: Room) -> (Layout, Cost) {
    let sizes = Sizes::of(job, problems);
    let (Sizes { n, k, d, points }, settings) = (sizes, job.settings);
    let has = |model: Model| f64::from(problems.iter().any(|problem| problem.cell.model == model));
    let centred = has(Model::Rf) * f64::from(settings.spectrum || settings.interaction);
    let population = if job.source.facts().standard_gaussian {
        0.0
    } else {
        centred * job.source.population_size() as f64
    };
    let together = by_activation(problems).map(<[_]>::len).max().unwrap_or(0) as f64;
    let (solving, ridges) = (solving(job, problems), ridges(problems).len() as f64);
    let narrow = widest_below_n(problems) as f64;
    let lanes = |layout: Layout| layout.lanes.min(by_activation(problems).count()).max(1) as f64;
    let cost = |layout: Layout| {
        let block = (layout.block as f64).min(k);
        let factors = 8.0 * n * n * if layout.keep_factors { ridges } else { 1.0 };
        let shared = n * d + has(Model::Ntk) * n * n + f64::from(layout.keep) * k * (d + n);
        let layer = block * (n + if layout.keep { 0.0 } else { d });
        let interaction = f64::from(settings.interaction) * (points * d * n + block * d);
        let centring =
            centred * block * n + population.min(means::CHUNK as f64) * (2.0 * d + block);
        let saved = f64::from(settings.save) * k * d;
        let entries = (1.0 + centred) * n * n + n * narrow + layer + interaction + centring + saved;
        let attacks = f64::from(settings.attack) * sizes.response_bytes(3.0, 6.0 * points, block);
        let in_f32 = has(Model::Ntk) * f64::from(settings.precision == Precision::Auto);
        let responses = sizes.response_bytes(together.min(layout.fits as f64), points, block)
            + attacks
            + in_f32 * 4.0 * (n * d + block * (n + d));
        // The factors are dropped before the last pass, which is usually the only one.
        let passing = if together <= layout.fits as f64 {
            factors.max(responses)
        } else {
            factors + responses
        };

        let mut work = solving.work
            + has(Model::Ntk) * n * n * d
            + if layout.keep {
                sizes.layer_work(1.0)
            } else {
                0.0
            };
        for group in by_activation(problems) {
            let own = Sizes {
                n,
                ..Sizes::of(job, group)
            };
            let pass = ACTIVATION_WORK * n * own.k
                + if layout.keep {
                    0.0
                } else {
                    own.layer_work(1.0)
                };
            let per_neuron = n * n * (1.0 + centred)
                + population * (2.0 * d + ACTIVATION_WORK)
                + f64::from(settings.interaction) * 2.0 * points * d * n;
            work += pass * (1.0 + group.len().div_ceil(layout.fits) as f64) + own.k * per_neuron;
            for problem in group {
                let (n, k) = (problem.cell.n as f64, problem.k() as f64);
                let per_point = 2.0
                    * if problem.cell.model == Model::Rf {
                        k * d
                    } else {
                        k * d + n * (d + k)
                    };
                let attacked = attack_points(job, problem);
                work += 6.0 * n * k
                    + per_point * points * (1.0 + 2.0 * attacked)
                    + attacked * pass * k / own.k / 2.0;
            }
        }
        Cost {
            bytes: sizes.sample_bytes()
                + 8.0 * shared
                + lanes(layout) * (8.0 * entries + passing + solving.bytes),
            work,
        }
    };
    // Any kernel may turn out singular, so room for its eigenvectors is left where there is any.
    let careful = Room {
        bytes: room.bytes
            - room.threads.min(by_activation(problems).count()) as f64
                * (eigen_bytes(n as usize) - solving.bytes).max(0.0),
        ..room
    };
    let fitting = Some(Layout::best(careful, settings.test_points, cost))
        .filter(|best| best.1.bytes <= careful.bytes);
    let (layout, cost) = fitting.unwrap_or_else(|| Layout::best(room, settings.test_points, cost));
    let spare_bytes = (room.bytes - cost.bytes) / lanes(layout) + solving.bytes;
    (
        Layout {
            spare_bytes,
            ..layout
        },
        cost,
    )
}

pub(crate) fn limit(job: &Job<'_>, problems: &[&Problem], room: Room) -> (Layout, Cost) {
    let sizes = Sizes::of(job, problems);
    let (Sizes { n, d, points, .. }, settings) = (sizes, job.settings);
    let centred = |group: &[&Problem]| {
        f64::from(group[0].cell.model == Model::Rf && (settings.spectrum || settings.interaction))
    };
    let population = limit_population(job.source) as f64;
    let entries = |group: &[&Problem]| {
        let attacked: f64 = group
            .iter()
            .map(|problem| attack_points(job, problem))
            .sum();
        n * n / 2.0
            + (n + LIMIT_POINT_ENTRIES) * points * (1.0 + attacked)
            + centred(group) * (population + LIMIT_POINT_ENTRIES) * (population + n)
    };
    let centring = by_activation(problems).map(centred).fold(0.0, f64::max)
        * (n * n + population * (d + 3.0 * points + 100.0));
    let crosses = points * (4.0 * n + 3.0 * d) * if settings.attack { 7.0 } else { 1.0 };
    let solving = solving(job, problems);
    let cost = Cost {
        bytes: sizes.sample_bytes()
            + 8.0 * (2.0 * n * n + 100.0 * n + centring + crosses)
            + solving.bytes,
        work: by_activation(problems).map(entries).sum::<f64>() * (LIMIT_ENTRY_WORK + 2.0 * d)
            + solving.work,
    };
    let (layout, _) = Layout::best(room, settings.test_points, |_| cost);
    (
        Layout {
            keep_factors: false,
            spare_bytes: room.bytes - cost.bytes + solving.bytes,
            ..layout
        },
        cost,
    )
}

pub(super) fn network(job: &Job<'_>, problems: &[&Problem]) -> Cost {
    let steps = DESCENT_STEPS.min(job.settings.descent.max_steps as f64);
    let one = |problem: &&Problem| {
        let sizes = Sizes::of(job, &[problem]);
        let (Sizes { n, k, d, points }, attacked) = (sizes, attack_points(job, problem));
        let tried = points * if job.settings.attack { 6.0 } else { 1.0 };
        Cost {
            bytes: sizes.sample_bytes()
                + 8.0 * (2.0 * k * (7.0 * n + 3.0 * d + 3.0 * tried) + n * n.min(2.0 * d)),
            work: 2.0
                * k
                * (steps * n * (2.0 * n.min(2.0 * d) + 4.0 * ACTIVATION_WORK)
                    + 4.0 * d * points * (1.0 + attacked)),
        }
    };
    problems.iter().map(one).fold(Cost::default(), Cost::then)
}

/// How often a problem's attacks evaluate it, for each test point.
fn attack_points(job: &Job<'_>, problem: &Problem) -> f64 {
    f64::from(job.settings.attack) * (ASCENT_POINTS + ATTACK_POINTS * problem.members.len() as f64)
}

/// The solves and the spectral measures, beyond the kernel and one factor of it.
fn solving(job: &Job<'_>, problems: &[&Problem]) -> Cost {
    let (settings, d) = (job.settings, job.source.d() as f64);
    let grade = likely_grade(job);
    let first_factors = |group: &[&Problem]| {
        ridges(group).len() as f64 * grade.size * (extent(group).0 as f64).powi(3) / 3.0
    };
    let mut cost = Cost {
        bytes: 0.0,
        work: by_activation(problems).map(first_factors).sum(),
    };
    for group in by_activation(problems)
        .flat_map(by_width)
        .flat_map(|width| width.chunk_by(|a, b| a.cell.ridge == b.cell.ridge))
    {
        cost.work += solve_work(extent(group).0 as f64, grade);
        for problem in group {
            let (cell, n) = (&problem.cell, problem.cell.n as f64);
            let kernels = if cell.model == Model::Rf { 2.0 } else { 1.0 };
            let rank = if cell.model == Model::Rf {
                cell.k.as_f64()
            } else {
                cell.k.as_f64() * d
            };
            // Few random features have a shortcut to their solution, and to nothing else.
            let shortcut = cell.model == Model::Rf
                && !settings.interaction
                && settings.method == Method::Direct;
            if rank < n && cell.ridge == 0.0 {
                let (bytes, work) = if shortcut {
                    (8.0 * rank * rank, 2.0 * n * rank * rank)
                } else {
                    (eigen_bytes(cell.n), 3.0 * eigenvalue_work(n))
                };
                cost = cost.then(Cost { bytes, work });
            }
            if settings.method == Method::Gd {
                cost.work += n.powi(3) / 3.0
                    + DESCENT_STEPS.min(settings.descent.max_steps as f64) * step_work(n);
            }
            if settings.spectrum {
                cost = cost.then(Cost {
                    bytes: 16.0 * n * n,
                    work: kernels * eigenvalue_work(n),
                });
            }
            if settings.interaction {
                let work = (kernels + 1.0) * settings.test_points as f64 * norm_work(n, d);
                cost = cost.then(Cost {
                    bytes: 8.0 * (n * n + 2.0 * n * d + 3.0 * n.min(d).powi(2)),
                    work,
                });
            }
        }
    }
    cost
}

//! Where the climbs about a test point start: at the exact optima of the linearised model.

use faer::MatRef;
use sharplaw_attack::Threat;
use sharplaw_linalg::{column, dot};

use super::climb::{Climb, Objective, Region};
use super::found::Target;
use super::linear;
use crate::errors::class_of;
use crate::jacobian::{combine, top_output_direction};

/// The most wrong classes that are tried against the true one.
const RIVALS: usize = 9;

/// The most directions of the outputs in which a shift is tried.
const DIRECTIONS: usize = 22;

/// Further starts of each contest, in random directions. They leave a point where ∇f is zero.
const RANDOM_STARTS: usize = 2;

/// The streams of each test point: for the starts of two contests, and last for the linear shift.
const DRAWS_A_POINT: usize = 2 * RANDOM_STARTS + 1;

/// Draws the standard normal vector of this index.
pub(crate) type Normal<'a> = dyn Fn(usize, &mut [f64]) + Sync + 'a;

/// Climbs about one test point that have one aim, so that only the highest need go on.
pub(super) struct Contest<'a> {
    pub point: usize,
    pub climbs: Vec<Climb<'a>>,
}

/// The most climbs in each contest of a point.
pub(super) fn contest_sizes(outputs: usize) -> [usize; 2] {
    let aimed = match outputs {
        1 => [1, 1],
        _ => [DIRECTIONS.min(2 * outputs + 3), RIVALS.min(outputs - 1)],
    };
    aimed.map(|count| count + RANDOM_STARTS)
}

/// For one output, a contest to raise it and one to lower it. For several, one for the shift and,
/// with classes, one against the margin.
pub(super) fn contests<'a>(target: Target<'a>, t: usize, normal: &Normal<'_>) -> Vec<Contest<'a>> {
    let region = Region {
        threat: target.threat,
        centre: column(target.z, t),
        radius: target.radii[t],
    };
    let jacobian = target.clean.jacobian(t);
    let mut aims = match target.outputs() {
        1 => Vec::from([1.0, -1.0].map(|sign| vec![Aim::weighted(0.0, vec![sign])])),
        _ => {
            let draw = |out: &mut [f64]| normal((t + 1) * DRAWS_A_POINT - 1, out);
            vec![shifts(jacobian, region, draw)]
        }
    };
    if let Some(labels) = target.labels.filter(|_| target.outputs() > 1) {
        let values = target.at(&target.clean.values, t);
        aims.push(rivals(values, target.at(labels, t)));
    }

    let sizes = contest_sizes(target.outputs());
    let contest = |(index, aims): (usize, Vec<Aim>)| {
        let mut starts = best_starts(aims, sizes[index] - RANDOM_STARTS, jacobian, region);
        for draw in 0..RANDOM_STARTS {
            let mut direction = vec![0.0; region.centre.len()];
            let stream = t * DRAWS_A_POINT + index * RANDOM_STARTS + draw;
            normal(stream, &mut direction);
            starts.push((starts[0].0.clone(), region.farthest(direction)));
        }
        let climb =
            |(aim, offset): (Aim, _)| Climb::new(region, aim.objective, aim.weights, offset);
        Contest {
            point: t,
            climbs: starts.into_iter().map(climb).collect(),
        }
    };
    aims.into_iter().enumerate().map(contest).collect()
}

#[derive(Clone)]
struct Aim {
    objective: Objective,
    weights: Vec<f64>,
}

impl Aim {
    fn weighted(base: f64, weights: Vec<f64>) -> Self {
        let objective = Objective::Weighted(base);
        Self { objective, weights }
    }
}

fn unit(outputs: usize, c: usize) -> Vec<f64> {
    (0..outputs).map(|other| f64::from(other == c)).collect()
}

/// Both ways along the top singular vector, which is the optimum of a linear f in a whole ℓ₂ ball,
/// and along each output. Any other region has its own best direction.
fn shifts(jacobian: MatRef<'_, f64>, region: Region<'_>, draw: impl Fn(&mut [f64])) -> Vec<Aim> {
    let outputs = jacobian.ncols();
    let axes = (0..outputs).map(|c| unit(outputs, c));
    let directions = [top_output_direction(jacobian)].into_iter().chain(axes);
    let both_ways = directions.flat_map(|w| [w.iter().map(|w| -w).collect(), w]);
    let own = (region.threat != Threat::default()).then(|| {
        let mut starts = vec![0.0; linear::TRIES * outputs];
        draw(&mut starts);
        linear::best_weights(jacobian, region, &starts)
    });
    let objective = Objective::Shift;
    let aim = |weights| Aim { objective, weights };
    both_ways.chain(own).map(aim).collect()
}

/// Each wrong class's output less that of the true class.
fn rivals(values: &[f64], labels: &[f64]) -> Vec<Aim> {
    let class = class_of(labels).unwrap_or_default();
    let aim = |rival: usize| {
        let mut weights = unit(values.len(), rival);
        weights[class] = -1.0;
        Aim::weighted(values[rival] - values[class], weights)
    };
    (0..values.len()).filter(|&c| c != class).map(aim).collect()
}

/// The `count` aims that get highest on the linearised model, best first, each with its Δ.
fn best_starts(
    aims: Vec<Aim>,
    count: usize,
    jacobian: MatRef<'_, f64>,
    region: Region<'_>,
) -> Vec<(Aim, Vec<f64>)> {
    let mut best = Vec::new();
    for aim in aims {
        let gradient = combine(jacobian, &aim.weights);
        let offset = region.farthest(gradient.clone());
        let base = match aim.objective {
            Objective::Weighted(base) => base,
            Objective::Shift => 0.0,
        };
        best.push((base + dot(&gradient, &offset), aim, offset));
        best.sort_by(|a, b| b.0.total_cmp(&a.0));
        best.truncate(count);
    }
    let start = |(_, aim, offset)| (aim, offset);
    best.into_iter().map(start).collect()
}

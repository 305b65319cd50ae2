//! κ by nested quadrature, for cosines so near ±1 that the series is slow.
//!
//! Write u = aρ and v = bcρ + ση, with σ = b·sine and η independent of ρ. The gradient is
//! b·E[g(u)g′(v)ρ] along x and b·E[g(u)g′(v)η] normal to it. Where g jumps, or σ is large, the
//! derivative falls on the density of η instead: given ρ, E g′(v) = E[ηg(v)]/σ and
//! E[ηg′(v)] = E[(η² − 1)g(v)]/σ.
//!
//! Everything is integrated by two rules, and their difference is the error.

use super::angle::Angle;
use super::inner::InnerRule;
use super::pair::{Effort, Integrand, Pair, share};
use super::point::Point;
use crate::Error;
use crate::mesh::Mesh;
use crate::quadrature::Rule;

/// The sines that stand in for zero in a gradient across a jump, one for each rule.
const LEAST_SINES: [f64; 2] = [3e-8, 1e-8];
/// An outer node that brings less than this share of κ's size is passed over.
const NEGLIGIBLE: f64 = 1e-20;

/// κ, and its gradient if asked, for points other than zero.
pub(super) fn integrate<const GRADIENT: bool>(
    integrand: Integrand,
    x: &Point,
    z: &Point,
    angle: Angle,
) -> Result<Pair, Error> {
    // Differences of g cancel over a narrow Gaussian, and a sharp g′ does over a wide one.
    let is_narrow = angle.sine < 1e-3 || z.norm * angle.sine < 1.0;
    let slope = integrand.slope.filter(|_| is_narrow);
    let integrand = Integrand { slope, ..integrand };
    let points = match integrand.effort {
        Effort::Usual => [12, 16],
        Effort::Utmost => [18, 24],
    };
    let [coarse, fine] = [0, 1].map(|rule| {
        let mut sums = nested::<GRADIENT>(integrand, x, z, angle, points[rule])?;
        if GRADIENT && angle.sine == 0.0 && integrand.slope.is_none() {
            let sine = LEAST_SINES[rule];
            let near = nested::<true>(integrand, x, z, Angle { sine, ..angle }, points[rule])?;
            // The part along z is all that is left of the mean over the directions of approach.
            sums.along = near.along + angle.cosine * sine * near.normal;
        }
        Ok::<_, Error>(sums)
    });
    let (coarse, fine) = (coarse?, fine?);

    // The unit normal is (z/‖z‖ − c·x/‖x‖)/sine, so the two parts cancel as the sine shrinks.
    let along_z = share(fine.normal, angle.sine);
    let measured = (fine.value - coarse.value).abs()
        + (fine.along - coarse.along).hypot(fine.normal - coarse.normal);
    let rounding = 8.0 * f64::EPSILON * (fine.along.abs() + along_z.abs() + fine.magnitude);
    let size = x.short.mean_square.sqrt() * z.short.mean_square.sqrt();
    // Both rules share the cutoff, the norms and the angle.
    let shared = x.short.error + z.short.error + 8.0 * f64::EPSILON;
    let takes_differences = GRADIENT && slope.is_none() && angle.sine > 0.0;
    let cancelled = if takes_differences {
        f64::EPSILON / angle.sine
    } else {
        0.0
    };
    Ok(Pair {
        value: fine.value,
        along_x: fine.along - angle.cosine * along_z,
        along_z,
        error: share(2.0 * measured + rounding, size) + shared + cancelled,
    })
}

/// κ, and ‖z‖·∇κ along x and normal to it.
#[derive(Clone, Copy, Default)]
struct Sums {
    value: f64,
    along: f64,
    normal: f64,
    /// The size of the terms in g′, whose rounding stays when they cancel.
    magnitude: f64,
}

fn nested<const GRADIENT: bool>(
    integrand: Integrand,
    x: &Point,
    z: &Point,
    angle: Angle,
    points: usize,
) -> Result<Sums, Error> {
    let Integrand { g, mesh, .. } = integrand;
    let (a, b) = (x.norm, z.norm);
    let (parallel, sigma) = (b * angle.cosine, b * angle.sine);
    let blurred = blurred_edges(mesh, sigma).into_iter();
    let splits = mesh
        .splits(0.0, a)
        .chain(blurred.map(|edge| edge / parallel));
    let outer = Rule::with_points(splits, 0, points);
    let at_u = g.at(&outer.inputs(0.0, a))?;
    let at_mean = g.at(&outer.inputs(0.0, parallel))?;
    let (u_size, v_size) = (x.short.mean_square.sqrt(), z.short.mean_square.sqrt());

    let mut inner = InnerRule::new(points);
    let mut sums = Sums::default();
    for (i, &rho) in outer.nodes.iter().enumerate() {
        let weight = outer.weights[i] * at_u[i];
        if weight.abs() * (at_mean[i].abs() + v_size) <= NEGLIGIBLE * u_size * v_size {
            continue;
        }
        let mean = parallel * rho;
        let (rule, inputs) = inner.at(mesh, mean, sigma);
        // Without the constant, the rule's own error is not divided by σ.
        let changes = moments(rule, &g.at(inputs)?, at_mean[i]);
        sums.value += weight * (at_mean[i] + changes[0]);
        if !GRADIENT {
            continue;
        }
        let (slope, tilt) = match integrand.slope {
            Some(slope) => {
                let at_v = slope.at(inputs)?;
                let [mean_slope, tilt, _] = moments(rule, &at_v, 0.0);
                let term = |j: usize| at_v[j].abs() * (rho.abs() + rule.nodes[j].abs());
                sums.magnitude += weight.abs() * b * rule.mean(term);
                (b * mean_slope, b * tilt)
            }
            None => (share(changes[1], angle.sine), share(changes[2], angle.sine)),
        };
        sums.along += weight * slope * rho;
        sums.normal += weight * tilt;
    }
    Ok(sums)
}

/// The means of `values` − `constant` times 1, η and η² − 1.
fn moments(rule: &Rule, values: &[f64], constant: f64) -> [f64; 3] {
    let mut sums = [0.0; 3];
    for ((eta, weight), value) in rule.nodes.iter().zip(&rule.weights).zip(values) {
        let change = weight * (value - constant);
        sums[0] += change;
        sums[1] += change * eta;
        sums[2] += change * (eta * eta - 1.0);
    }
    sums
}

/// A mesh for m ↦ E g(m + ση). A kink, or any feature narrower than σ, spreads into a ramp that
/// reaches 9σ to either side, over panels on which g itself is flat.
fn blurred_edges(mesh: &Mesh, sigma: f64) -> Vec<f64> {
    if sigma == 0.0 {
        return mesh.edges.clone();
    }
    let step = 3.0 * sigma;
    let mut edges = Vec::new();
    for (i, &edge) in mesh.edges.iter().enumerate() {
        let neighbours = &mesh.edges[i.saturating_sub(1)..mesh.edges.len().min(i + 2)];
        let is_narrow = neighbours.windows(2).any(|pair| pair[1] - pair[0] < step);
        if is_narrow || mesh.kinks.contains(&edge) {
            // On one lattice, so that the ramps of neighbours share their edges.
            let (below, above) = ((edge / step).floor(), (edge / step).ceil());
            for steps in [0.0, 1.0, 2.0, 3.0] {
                edges.extend([(below - steps) * step, (above + steps) * step]);
            }
        } else {
            edges.push(edge);
        }
    }
    edges
}

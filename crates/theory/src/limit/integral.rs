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
pub(super) const LEAST_SINES: [f64; 2] = [3e-8, 1e-8];
/// An outer node that brings less than this share of κ's size is passed over.
const NEGLIGIBLE: f64 = 1e-20;

/// κ, and its gradient if asked, for points other than zero.
pub(super) fn integrate<const GRADIENT: bool>(
    integrand: Integrand,
    x: &Point,
    z: &Point,
    angle: Angle,
) -> Result<Pair, Error> {
    let nested = Nested::new(integrand, Marginal::of(x), Marginal::of(z), angle);
    let [coarse, fine] = nested.by_both_rules::<GRADIENT, false>()?;

    // The unit normal is (z/‖z‖ − c·x/‖x‖)/sine, so the two parts cancel as the sine shrinks.
    let along_z = share(fine.normal, angle.sine);
    let measured = (fine.value - coarse.value).abs()
        + (fine.along - coarse.along).hypot(fine.normal - coarse.normal);
    let rounding = 8.0 * f64::EPSILON * (fine.along.abs() + along_z.abs() + fine.magnitude);
    let size = x.short.mean_square.sqrt() * z.short.mean_square.sqrt();
    // Both rules share the cutoff, the norms and the angle.
    let shared = x.short.error + z.short.error + 8.0 * f64::EPSILON;
    let cancelled = if GRADIENT { nested.cancelled() } else { 0.0 };
    Ok(Pair {
        value: fine.value,
        along_x: fine.along - angle.cosine * along_z,
        along_z,
        error: share(2.0 * measured + rounding, size) + shared + cancelled,
    })
}

/// One of u and v.
#[derive(Clone, Copy)]
pub(super) struct Marginal {
    /// Its standard deviation.
    pub norm: f64,
    /// The root mean square of g there.
    pub size: f64,
}

impl Marginal {
    pub fn of(point: &Point) -> Self {
        Self {
            norm: point.norm,
            size: point.short.mean_square.sqrt(),
        }
    }
}

/// κ, and ‖z‖·∇κ along x and normal to it.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub value: f64,
    pub along: f64,
    pub normal: f64,
    /// The size of the terms in g′, whose rounding stays when they cancel.
    pub magnitude: f64,
    /// 1 ∓ κ/√(κ(x, x)κ(z, z)), as means of squares, which do not cancel.
    pub gaps: [f64; 2],
}

/// The integral for one pair.
#[derive(Clone, Copy)]
pub(super) struct Nested<'a> {
    integrand: Integrand<'a>,
    pub x: Marginal,
    pub z: Marginal,
    pub angle: Angle,
}

impl<'a> Nested<'a> {
    pub fn new(integrand: Integrand<'a>, x: Marginal, z: Marginal, angle: Angle) -> Self {
        // Differences of g cancel over a narrow Gaussian, and a sharp g′ does over a wide one.
        let is_narrow = angle.sine < 1e-3 || z.norm * angle.sine < 1.0;
        let slope = integrand.slope.filter(|_| is_narrow);
        let integrand = Integrand { slope, ..integrand };
        Self {
            integrand,
            x,
            z,
            angle,
        }
    }

    /// By the coarse rule and by the fine one.
    pub fn by_both_rules<const GRADIENT: bool, const GAPS: bool>(self) -> Result<[Sums; 2], Error> {
        let [coarse, fine] = match self.integrand.effort {
            Effort::Usual => [12, 16],
            Effort::Utmost => [18, 24],
        };
        Ok([
            self.by_rule::<GRADIENT, GAPS>(coarse, LEAST_SINES[0])?,
            self.by_rule::<GRADIENT, GAPS>(fine, LEAST_SINES[1])?,
        ])
    }

    /// With so many nodes on a panel.
    pub fn by_rule<const GRADIENT: bool, const GAPS: bool>(
        self,
        points: usize,
        sine: f64,
    ) -> Result<Sums, Error> {
        let mut sums = nested::<GRADIENT, GAPS>(self, points)?;
        if GRADIENT && self.angle.sine == 0.0 && self.integrand.slope.is_none() {
            let angle = Angle { sine, ..self.angle };
            let near = nested::<true, false>(Self { angle, ..self }, points)?;
            // The part along z is all that is left of the mean over the directions of approach.
            sums.along = near.along + angle.cosine * sine * near.normal;
        }
        Ok(sums)
    }

    /// The share of κ's size that the gradient loses in differences of g.
    pub fn cancelled(self) -> f64 {
        if self.integrand.slope.is_none() && self.angle.sine > 0.0 {
            f64::EPSILON / self.angle.sine
        } else {
            0.0
        }
    }
}

fn nested<const GRADIENT: bool, const GAPS: bool>(
    Nested {
        integrand,
        x,
        z,
        angle,
    }: Nested,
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
    let (u_size, v_size) = (x.size, z.size);

    let mut inner = InnerRule::new(points);
    let mut sums = Sums::default();
    for (i, &rho) in outer.nodes.iter().enumerate() {
        let weight = outer.weights[i] * at_u[i];
        let is_negligible = if GAPS {
            let squares = (at_u[i] / u_size).powi(2) + (at_mean[i] / v_size).powi(2);
            outer.weights[i] * (squares + 1.0) <= NEGLIGIBLE
        } else {
            weight.abs() * (at_mean[i].abs() + v_size) <= NEGLIGIBLE * u_size * v_size
        };
        if is_negligible {
            continue;
        }
        let mean = parallel * rho;
        let (rule, inputs) = inner.at(mesh, mean, sigma);
        let values = g.at(inputs)?;
        // Without the constant, the rule's own error is not divided by σ.
        let changes = moments(rule, &values, at_mean[i]);
        if GAPS {
            let (at_u, scale) = (at_u[i] / u_size, v_size.recip());
            for (gap, target) in sums.gaps.iter_mut().zip([at_u, -at_u]) {
                let square = rule.mean(|j| (values[j] * scale - target).powi(2));
                *gap += 0.5 * outer.weights[i] * square;
            }
        }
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

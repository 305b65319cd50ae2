//! κ by nested quadrature, for cosines so near ±1 that the series is slow.
//!
//! Write u = aρ and v = bcρ + ση, with σ = b√(1 − c²) and η independent of ρ. Derivatives fall on
//! the density of η, not on g: E g′(v) = E[ηg(v)]/σ and E g″(v) = E[(η² − 1)g(v)]/σ² given ρ.

use super::Pair;
use crate::Error;
use crate::mesh::Mesh;
use crate::quadrature::Rule;
use crate::survey::Function;

/// The angle that stands in for zero in a gradient.
const LEAST_SINE: f64 = 1e-7;

/// κ alone.
pub(super) fn value(g: Function, mesh: &Mesh, a: f64, b: f64, c: f64) -> Result<f64, Error> {
    if c.abs() < 1.0 {
        return Ok(pair(g, mesh, a, b, c)?.value);
    }
    let rule = Rule::new(mesh.splits(0.0, a).chain(mesh.splits(0.0, b * c)), 0);
    let (at_u, at_v) = (g.at(&rule.inputs(0.0, a))?, g.at(&rule.inputs(0.0, b * c))?);
    Ok(rule.mean(|i| at_u[i] * at_v[i]))
}

/// κ and its gradient, for positive a and b.
pub(super) fn pair(g: Function, mesh: &Mesh, a: f64, b: f64, c: f64) -> Result<Pair, Error> {
    let sine = ((1.0 - c) * (1.0 + c)).sqrt().max(LEAST_SINE);
    let sigma = b * sine;
    // Averaging over η turns each kink into a ramp a few sines wide.
    let around = |rho: f64| [-9.0, -3.0, 0.0, 3.0, 9.0].map(|steps| rho + steps * sine / c);
    let ramps = mesh.kinks.iter().flat_map(|kink| around(kink / (b * c)));
    let splits = mesh.splits(0.0, a).chain(mesh.splits(0.0, b * c));
    let outer = Rule::new(splits.chain(ramps), 0);
    let at_u = g.at(&outer.inputs(0.0, a))?;
    let at_mean = g.at(&outer.inputs(0.0, b * c))?;
    let negligible = 1e-28 * outer.mean(|i| at_u[i] * at_u[i]);

    let unsplit = Rule::new(std::iter::empty(), 0);
    let (mut kappa, mut slope, mut curvature) = (0.0, 0.0, 0.0);
    for (i, &rho) in outer.nodes.iter().enumerate() {
        if outer.weights[i] * at_u[i] * at_u[i] <= negligible {
            continue;
        }
        let mean = b * c * rho;
        let mut splits = mesh
            .splits(mean, sigma)
            .filter(|s| s.abs() < 9.0)
            .peekable();
        let split = splits.peek().is_some().then(|| Rule::new(splits, 0));
        let inner = split.as_ref().unwrap_or(&unsplit);
        let at_v = g.at(&inner.inputs(mean, sigma))?;
        let weight = outer.weights[i] * at_u[i];
        kappa += weight * at_mean[i];
        for ((eta, w), at_v) in inner.nodes.iter().zip(&inner.weights).zip(at_v) {
            // Without the constant, the rule's own error is not divided by σ.
            let change = weight * w * (at_v - at_mean[i]);
            kappa += change;
            slope += change * rho * eta;
            curvature += change * (eta * eta - 1.0);
        }
    }
    // The gradient is slope/σ along x/a, and curvature/σ² along the part of z normal to x.
    let (kappa, along_z) = if c.abs() < 1.0 {
        (kappa, curvature / (sigma * sigma))
    } else {
        (value(g, mesh, a, b, c)?, 0.0)
    };
    Ok(Pair {
        value: kappa,
        along_x: (slope / sigma - b * c * along_z) / a,
        along_z,
    })
}

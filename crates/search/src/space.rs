//! The candidates, as the points of a space in which the optimiser moves freely.

use std::f64::consts::PI;
use std::path::Path;

use itertools::Itertools;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use sharplaw_activation::{Manifest, Params, Registry, Resolved};
use sharplaw_linalg::norm;
use sharplaw_theory::ActivationProperties;

/// The highest degree of a Hermite series.
pub const MAX_DEGREE: usize = 12;

/// Positive bounds that are this many times apart are searched in the logarithm.
const LOGARITHMIC_RATIO: f64 = 100.0;

/// Coordinates are rounded to so many steps in a unit, so that a winner can be written down.
const RESOLUTION: f64 = 1e5;

/// A parameter of a manifest, and its bounds.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// The least value.
    pub low: f64,
    /// The greatest, which is above it.
    pub high: f64,
}

/// A family of activations.
#[derive(Clone, Debug)]
pub struct Space {
    registry: Registry,
    name: String,
    shape: Shape,
}

#[derive(Clone, Debug)]
enum Shape {
    /// A point is the direction of the coefficients.
    Hermite { degree: usize },
    /// A coordinate swings between its bounds as a cosine, so that no point is outside them.
    Bounded {
        free: Vec<Parameter>,
        fixed: Params,
        /// The manifest's own values.
        defaults: Params,
    },
}

impl Space {
    /// Σ c_r·He_r/√r! up to a degree from 1 to [`MAX_DEGREE`], with E φ² = Σ c_r² = 1.
    pub fn hermite(degree: usize) -> Self {
        let manifest = Manifest {
            name: "hermite".into(),
            description: None,
            formula: Some((0..=degree).map(hermite_term).join(" + ")),
            first: None,
            second: None,
            library: None,
            verify: true,
            params: (0..=degree).map(|r| (coefficient(r), 0.0)).collect(),
        };
        let (name, mut registry) = (manifest.name.clone(), Registry::default());
        let added = registry.add_inline(manifest, Path::new("search"));
        added.expect("a Hermite series is a valid formula");
        Self {
            registry,
            name,
            shape: Shape::Hermite { degree },
        }
    }

    /// The manifest `name` of a registry. `defaults` holds the value of each of its parameters.
    pub fn bounded(
        registry: Registry,
        name: &str,
        free: Vec<Parameter>,
        fixed: Params,
        defaults: Params,
    ) -> Self {
        Self {
            registry,
            name: name.to_owned(),
            shape: Shape::Bounded {
                free,
                fixed,
                defaults,
            },
        }
    }

    /// The degrees of freedom.
    pub(crate) fn dimension(&self) -> usize {
        match &self.shape {
            Shape::Hermite { degree } => *degree,
            Shape::Bounded { free, .. } => free.len(),
        }
    }

    /// The parameters that differ between candidates.
    pub(crate) fn parameters(&self) -> Vec<String> {
        match &self.shape {
            Shape::Hermite { degree } => (0..=*degree).map(coefficient).collect(),
            Shape::Bounded { free, .. } => free.iter().map(|one| one.name.clone()).collect(),
        }
    }

    /// The parameters' values at a point.
    pub(crate) fn params(&self, point: &[f64]) -> Params {
        match &self.shape {
            Shape::Hermite { .. } => {
                // φ and −φ give the same model, and the one that rises reads better.
                let length = norm(point).max(f64::MIN_POSITIVE).copysign(point[1]);
                let values = point.iter().map(|entry| rounded(entry / length));
                self.parameters().into_iter().zip(values).collect()
            }
            Shape::Bounded { free, fixed, .. } => {
                let pairs = free.iter().zip(point);
                let values = pairs.map(|(parameter, &t)| (parameter.name.clone(), parameter.at(t)));
                values.chain(fixed.clone()).collect()
            }
        }
    }

    pub(crate) fn resolve(&self, params: &Params) -> Result<Resolved, sharplaw_activation::Error> {
        self.registry.resolve(&self.name, params)
    }

    pub(crate) fn label(&self, params: &Params) -> String {
        Resolved::label_of(&self.name, params)
    }

    pub(crate) fn random_point(&self, stream: &mut ChaCha8Rng) -> Vec<f64> {
        match &self.shape {
            // Useful activations have little of the high degrees.
            Shape::Hermite { degree } => (0..=*degree)
                .map(|r| stream.sample::<f64, _>(StandardNormal) / r.max(1) as f64)
                .collect(),
            Shape::Bounded { free, .. } => {
                let shares = free.iter().map(|_| stream.random());
                shares.map(coordinate_of).collect()
            }
        }
    }

    /// The points that are worth a look before any random one, given the best standard activations.
    pub(crate) fn landmarks(&self, standards: &[&Resolved]) -> Vec<Vec<f64>> {
        match &self.shape {
            Shape::Hermite { degree } => {
                let truncated = standards.iter().filter_map(|standard| {
                    let properties = ActivationProperties::of(&*standard.function).ok()?;
                    Some(properties.hermite[..=*degree].to_vec())
                });
                let pure = |r: usize| (0..=*degree).map(|s| f64::from(r == s)).collect();
                let points = truncated.chain((1..=*degree).map(pure));
                points.filter(|point| norm(point) > 0.0).collect()
            }
            Shape::Bounded { free, defaults, .. } => {
                let own = free.iter().map(|one| one.coordinate(defaults[&one.name]));
                vec![own.collect(), vec![0.0; free.len()], vec![1.0; free.len()]]
            }
        }
    }

    /// A point and its neighbours, one for each degree of freedom and each a step of `step()` away.
    pub(crate) fn simplex(&self, point: &[f64], mut step: impl FnMut() -> f64) -> Vec<Vec<f64>> {
        let mut first = point.to_vec();
        let mut held = None;
        if let Shape::Hermite { .. } = self.shape {
            first.iter_mut().for_each(|entry| *entry /= norm(point));
            // The length changes nothing, so the largest coefficient can stay where it is.
            held = first
                .iter()
                .position_max_by(|a, b| a.abs().total_cmp(&b.abs()));
        }
        let mut vertices = vec![first.clone()];
        for axis in (0..first.len()).filter(|&axis| Some(axis) != held) {
            let mut vertex = first.clone();
            vertex[axis] += step();
            vertices.push(vertex);
        }
        vertices
    }
}

impl Parameter {
    fn is_logarithmic(&self) -> bool {
        self.low > 0.0 && self.high >= LOGARITHMIC_RATIO * self.low
    }

    fn at(&self, coordinate: f64) -> f64 {
        let share = rounded((1.0 - (PI * coordinate).cos()) / 2.0);
        let between = |low: f64, high: f64| (1.0 - share) * low + share * high;
        let value: Result<f64, _> = match self.is_logarithmic() {
            true => format!("{:.5e}", between(self.low.ln(), self.high.ln()).exp()).parse(),
            false => format!("{:.12e}", between(self.low, self.high)).parse(),
        };
        value.unwrap_or(self.low).clamp(self.low, self.high)
    }

    /// That of the nearest value within the bounds.
    fn coordinate(&self, value: f64) -> f64 {
        let value = value.clamp(self.low, self.high);
        let axis = |x: f64| {
            if self.is_logarithmic() {
                x.ln()
            } else {
                x / 2.0
            }
        };
        coordinate_of((axis(value) - axis(self.low)) / (axis(self.high) - axis(self.low)))
    }
}

/// The coordinate that lies this share of the way between two bounds.
fn coordinate_of(share: f64) -> f64 {
    (1.0 - 2.0 * share).acos() / PI
}

fn rounded(x: f64) -> f64 {
    (x * RESOLUTION).round() / RESOLUTION + 0.0
}

fn coefficient(r: usize) -> String {
    format!("c{r}")
}

/// c_r·He_r(x)/√r!, as a formula.
fn hermite_term(r: usize) -> String {
    match r {
        0 => return "c0".into(),
        1 => return "c1 * x".into(),
        _ => {}
    }
    let factorial = |m: usize| (1..=m as u64).product::<u64>();
    let mut polynomial = format!("x^{r}");
    for m in 1..=r / 2 {
        let size = factorial(r) / (factorial(m) * factorial(r - 2 * m) * (1 << m));
        let sign = if m % 2 == 1 { '-' } else { '+' };
        polynomial += &match r - 2 * m {
            0 => format!(" {sign} {size}"),
            1 => format!(" {sign} {size} * x"),
            power => format!(" {sign} {size} * x^{power}"),
        };
    }
    format!("c{r} * ({polynomial}) / sqrt({})", factorial(r))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parameters_of_a_series_are_its_hermite_coefficients() {
        let space = Space::hermite(MAX_DEGREE);
        let point: Vec<f64> = (0..=MAX_DEGREE).map(|r| (r as f64 + 2.5).sin()).collect();
        let params = space.params(&point);
        let phi = space.resolve(&params).unwrap();
        let properties = ActivationProperties::of(&*phi.function).unwrap();
        assert!((properties.moments.mean_square - 1.0).abs() < 1e-4);
        assert!(properties.moments.mu1 > 0.0);
        for (r, h) in properties.hermite.iter().enumerate() {
            assert!((h - params[&coefficient(r)]).abs() < 1e-9, "degree {r}");
            assert!((h + point[r] / norm(&point)).abs() < 1e-5, "degree {r}");
        }
    }

    #[test]
    fn a_parameter_reaches_its_bounds_and_never_leaves_them() {
        for (low, high, middle) in [(-1.0, 0.3, -0.35), (1e-4, 1.0, 0.01), (-1e308, 1e308, 0.0)] {
            let name = "a".into();
            let parameter = Parameter { name, low, high };
            assert_eq!(
                [0.0, 0.5, 1.0].map(|t| parameter.at(t)),
                [low, middle, high]
            );
            assert_eq!(parameter.at(parameter.coordinate(middle)), middle);
            for step in -50..50 {
                assert!((low..=high).contains(&parameter.at(f64::from(step) * 0.13)));
            }
        }
    }
}

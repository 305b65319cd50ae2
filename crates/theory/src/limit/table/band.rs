//! The norms of the table.

use std::f64::consts::LN_2;
use std::sync::OnceLock;

use sharplaw_linalg::dot;

use super::TOLERANCE;
use super::chebyshev::{basis, interpolate, node};
use crate::ActivationProperties;
use crate::limit::pair::{Effort, Integrand, Pair};
use crate::limit::point::Point;
use crate::mesh::Mesh;
use crate::series::largest;
use crate::survey::Function;

/// The nodes that a band may have. One is enough for a homogeneous g, such as relu.
pub const NORMS: [usize; 3] = [1, 10, MOST_NORMS];
const MOST_NORMS: usize = 18;

/// Where in its band a norm is checked, and where in its octave a cosine. Errors peak at the ends.
pub const CHECKS: [f64; 3] = [-1.0, 0.29, 1.0];

/// g, and what is known of it.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub g: Function<'a>,
    pub properties: &'a ActivationProperties,
}

/// Norms within half an octave of a power of two.
pub struct Band {
    pub centre: f64,
    mesh: Mesh,
    /// The points at the nodes, for each of [`NORMS`].
    nodes: [OnceLock<Option<Vec<Point>>>; NORMS.len()],
    pub checks: Vec<Point>,
    /// The root mean square of g at the centre, and the power of the norm as which it grows there.
    size: f64,
    growth: f64,
    /// E g² over the square of a place's size, as a Chebyshev series, and its error.
    mean_square: Option<(Vec<f64>, f64)>,
}

/// A norm, as the table reads it.
pub struct Place {
    pub band: usize,
    /// About the root mean square of g. The table holds κ over these, which varies less.
    pub size: f64,
    pub basis: [f64; MOST_NORMS],
}

impl Band {
    pub fn new(source: Source, exponent: i32) -> Option<Self> {
        let centre = f64::from(exponent).exp2();
        let mesh = source
            .properties
            .mesh(source.g, 1.42 * centre)
            .ok()?
            .graded();
        let mut band = Self {
            centre,
            mesh,
            nodes: Default::default(),
            checks: Vec::new(),
            size: 0.0,
            growth: 0.0,
            mean_square: None,
        };
        band.checks = band.points(source, CHECKS.into_iter())?;
        let at_centre = &band.nodes(source, 0)?[0].short;
        (band.size, band.growth) = (at_centre.mean_square.sqrt(), at_centre.growth);
        if !((1e-100..1e100).contains(&band.size) && band.growth.abs() < 100.0) {
            return None;
        }
        band.mean_square = band.checked_mean_square(source);
        Some(band)
    }

    fn checked_mean_square(&self, source: Source) -> Option<(Vec<f64>, f64)> {
        let scaled =
            |point: &Point| point.diagonal().value / self.place(0, point.norm).size.powi(2);
        let nodes = self.nodes(source, NORMS.len() - 1)?;
        let mut series: Vec<f64> = nodes.iter().map(scaled).collect();
        interpolate(&mut series, MOST_NORMS, 1);
        let errors = nodes
            .iter()
            .chain(&self.checks)
            .map(|point| point.diagonal().error);
        let of_nodes = largest(&errors.collect::<Vec<_>>());
        let miss =
            |point: &Point| dot(&series, &self.place(0, point.norm).basis) / scaled(point) - 1.0;
        let miss = largest(&self.checks.iter().map(miss).collect::<Vec<_>>());
        (miss <= TOLERANCE + 2.0 * of_nodes).then_some((series, miss + of_nodes))
    }

    /// κ of a point with itself.
    pub fn diagonal(&self, place: &Place) -> Option<Pair> {
        let (series, error) = self.mean_square.as_ref()?;
        Some(Pair {
            value: place.size.powi(2) * dot(series, &place.basis),
            error: *error,
            ..Pair::default()
        })
    }

    pub fn integrand<'a>(&'a self, source: Source<'a>) -> Integrand<'a> {
        Integrand::new(source.g, source.properties, &self.mesh, Effort::Usual)
    }

    fn points(&self, source: Source, places: impl Iterator<Item = f64>) -> Option<Vec<Point>> {
        let point =
            |u: f64| Point::new(self.integrand(source), self.centre * (u / 2.0).exp2()).ok();
        places.map(point).collect()
    }

    pub fn nodes(&self, source: Source, level: usize) -> Option<&[Point]> {
        let places = (0..NORMS[level]).map(|i| node(i, NORMS[level]));
        self.nodes[level]
            .get_or_init(|| self.points(source, places))
            .as_deref()
    }

    pub fn place(&self, band: usize, norm: f64) -> Place {
        let logarithm = (norm / self.centre).ln();
        Place {
            band,
            size: self.size * (self.growth * logarithm).exp(),
            basis: basis(2.0 * logarithm / LN_2),
        }
    }
}

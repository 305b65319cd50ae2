//! A point as a kernel holds it. Where the table has its norm, its series waits until a pair needs it.

use std::sync::OnceLock;

use super::pair::{Integrand, Pair};
use super::point::Point;
use super::table::Place;
use crate::Error;

pub(super) struct Site {
    /// ‖x‖/√d.
    pub norm: f64,
    pub place: Option<Place>,
    /// κ of the point with itself.
    pub diagonal: Pair,
    point: OnceLock<Result<Point, Error>>,
}

impl Site {
    /// `tabulated` is its place in the table, with its diagonal if the table has that too.
    pub fn new(
        integrand: Integrand,
        norm: f64,
        tabulated: Option<(Place, Option<Pair>)>,
    ) -> Result<Self, Error> {
        let (place, diagonal) = tabulated.unzip();
        let mut site = Self {
            norm,
            place,
            diagonal: Pair::default(),
            point: OnceLock::new(),
        };
        site.diagonal = match diagonal.flatten() {
            Some(diagonal) => diagonal,
            None => site.point(integrand)?.diagonal(),
        };
        Ok(site)
    }

    pub fn point(&self, integrand: Integrand) -> Result<&Point, Error> {
        let point = self.point.get_or_init(|| Point::new(integrand, self.norm));
        point.as_ref().map_err(Error::clone)
    }
}

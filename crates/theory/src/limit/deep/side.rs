//! One of the two points of a pair, in one layer, for one of φ and φ′.

use super::trace::{Activated, Size};
use crate::limit::pair::Integrand;

#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    /// Of the pre-activations.
    pub deviation: Size,
    pub activated: &'a Activated,
    /// The one that made its series. The second point's serves both.
    pub integrand: Integrand<'a>,
}

impl Side<'_> {
    /// The relative error of the deviation.
    pub fn norm_error(&self) -> f64 {
        self.deviation.rms.relative_error()
    }

    /// The root mean square of g.
    pub fn rms(&self) -> f64 {
        self.activated.size.rms.value
    }
}

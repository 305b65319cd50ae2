//! One cell of the table: a polynomial in the cosine and in the logarithms of the norms.

use super::band::Place;
use crate::limit::pair::Pair;

/// Its nodes in the cosine.
pub const COSINES: usize = 16;

/// A polynomial in the cosine's place in its octave.
type Polynomial = [f64; COSINES];

pub struct Cell {
    pub norms: usize,
    /// For each part of a [`Pair`], for each degree in z's norm, for each in x's.
    pub polynomials: Vec<Polynomial>,
    pub error: f64,
}

impl Cell {
    /// The same with z's norm summed out.
    pub fn at(&self, z: &Place) -> Self {
        let of_part = |part: &[Polynomial]| {
            let of_degree = |degree: usize| combine(part[degree..].iter().step_by(self.norms), z);
            (0..self.norms).map(of_degree).collect::<Vec<_>>()
        };
        let parts = self.polynomials.chunks(self.norms.pow(2));
        Self {
            polynomials: parts.flat_map(of_part).collect(),
            ..*self
        }
    }

    /// Its value, once z's norm is summed out.
    pub fn pair<const GRADIENT: bool>(&self, x: &Place, z: &Place, u: f64) -> Pair {
        let part = |index: usize| {
            let value = match &self.polynomials[index * self.norms..][..self.norms] {
                [only] => evaluate(only, u),
                several => evaluate(&combine(several.iter(), x), u),
            };
            x.size * z.size * value
        };
        Pair {
            value: part(0),
            along_x: if GRADIENT { part(1) } else { 0.0 },
            along_z: if GRADIENT { part(2) } else { 0.0 },
            error: self.error,
        }
    }
}

/// The sum of polynomials, each weighted by its degree's T at a norm.
fn combine<'a>(polynomials: impl Iterator<Item = &'a Polynomial>, place: &Place) -> Polynomial {
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            let mut sum = [0.0; COSINES];
            for (polynomial, weight) in polynomials.zip(&place.basis) {
                for power in 0..COSINES {
                    sum[power] += weight * polynomial[power];
                }
            }
            sum
        },
    )
}

/// By Horner's rule in u⁴, on independent lanes.
fn evaluate(polynomial: &Polynomial, u: f64) -> f64 {
    let square = u * u;
    let fourth = square * square;
    let mut sums = [0.0; 4];
    for chunk in polynomial.as_chunks::<4>().0.iter().rev() {
        (0..4).for_each(|lane| sums[lane] = sums[lane] * fourth + chunk[lane]);
    }
    (sums[0] + u * sums[1]) + square * (sums[2] + u * sums[3])
}

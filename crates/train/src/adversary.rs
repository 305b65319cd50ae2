//! Projected gradient ascent on each point's loss.
//!
//! It starts at the point itself and draws nothing. A random start would sometimes flip the sign of
//! the residual, and climb the lower side of the parabola; from the centre the result is exact for a
//! linear model of one output without a box. Where the gradient vanishes, as at θ = 0, a point stays.

use faer::{Mat, MatMut, MatRef};
use sharplaw_attack::Threat;
use sharplaw_core::Cost;
use sharplaw_linalg::{add_scaled, column};

use crate::error::Error;

/// The length of a step, as a share of the radius. Two steps reach the boundary, and the rest
/// travel along it.
const STEP_SIZE: f64 = 0.5;

/// The work of one step's projection, for each coordinate.
const PROJECTION_WORK: f64 = 400.0;

/// How far a point may move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    /// δ, a share of the point's length.
    Relative(f64),
    /// ε, the radius itself.
    Absolute(f64),
}

/// A model's loss at each of some points, whose labels it knows.
pub trait PointLosses {
    /// Writes the losses at the columns of `points`, and if it is asked their gradients, each up to
    /// a positive factor.
    fn evaluate(
        &mut self,
        points: MatRef<'_, f64>,
        losses: &mut [f64],
        gradients: Option<MatMut<'_, f64>>,
    ) -> Result<(), Error>;
}

/// The attack that a model is trained against.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Adversary {
    /// The shape of the region about each point.
    pub threat: Threat,
    /// Its size.
    pub budget: Budget,
}

impl Adversary {
    /// The steps of ascent. Each takes the losses and gradients, and the last point the losses again.
    pub const STEPS: usize = 5;

    /// The cost of [`Adversary::worst_points`], without the model's.
    pub fn cost(d: f64, points: f64) -> Cost {
        let work = Self::STEPS as f64 * PROJECTION_WORK * d * points;
        Cost::of_entries(4.0 * d * points, work)
    }

    /// Checks that every point lies in the box, as the projection assumes.
    pub fn check(&self, points: MatRef<'_, f64>) -> Result<(), Error> {
        let Some([low, high]) = self.threat.bounds else {
            return Ok(());
        };
        let is_outside = |&i: &usize| column(points, i).iter().any(|&x| x < low || x > high);
        let outside = (0..points.ncols()).find(is_outside);
        outside.map_or(Ok(()), |i| Err(Error::OutOfBounds(i + 1)))
    }

    /// The radius about a point of this length.
    pub fn radius(&self, length: f64, d: usize) -> f64 {
        match self.budget {
            Budget::Relative(delta) => self.threat.radius(delta, length, d),
            Budget::Absolute(epsilon) => epsilon,
        }
    }

    /// For each column of `centres`, the point of highest loss that the ascent meets within its
    /// radius. The centre is one of those that it meets.
    pub fn worst_points(
        &self,
        centres: MatRef<'_, f64>,
        radii: &[f64],
        model: &mut impl PointLosses,
    ) -> Result<Mat<f64>, Error> {
        let (d, count) = centres.shape();
        let mut points = centres.to_owned();
        let mut worst = centres.to_owned();
        let mut offsets = Mat::zeros(d, count);
        let mut gradients = Mat::zeros(d, count);
        let mut losses = vec![0.0; count];
        let mut highest = vec![f64::NEG_INFINITY; count];
        for step in 0..=Self::STEPS {
            let moves_on = step < Self::STEPS;
            model.evaluate(
                points.as_ref(),
                &mut losses,
                moves_on.then(|| gradients.as_mut()),
            )?;
            for (t, &radius) in radii.iter().enumerate() {
                let point = points.col_as_slice_mut(t);
                if losses[t] > highest[t] {
                    highest[t] = losses[t];
                    worst.col_as_slice_mut(t).copy_from_slice(point);
                }
                if moves_on {
                    let centre = column(centres, t);
                    let offset = offsets.col_as_slice_mut(t);
                    self.ascend(offset, gradients.col_as_slice_mut(t), centre, radius);
                    point.copy_from_slice(centre);
                    add_scaled(point, 1.0, offset);
                }
            }
        }
        Ok(worst)
    }

    fn ascend(&self, offset: &mut [f64], gradient: &mut [f64], centre: &[f64], radius: f64) {
        self.threat.steepest(gradient);
        add_scaled(offset, STEP_SIZE * radius, gradient);
        self.threat.project(offset, centre, radius);
    }
}

#[cfg(test)]
mod tests {
    use sharplaw_attack::Norm;
    use sharplaw_linalg::dot;

    use super::*;

    /// ½(w·x − 1)².
    struct Linear([f64; 2]);

    impl PointLosses for Linear {
        fn evaluate(
            &mut self,
            points: MatRef<'_, f64>,
            losses: &mut [f64],
            gradients: Option<MatMut<'_, f64>>,
        ) -> Result<(), Error> {
            let residual = dot(&self.0, column(points, 0)) - 1.0;
            losses[0] = residual * residual / 2.0;
            if let Some(mut gradients) = gradients {
                gradients.copy_from(Mat::from_fn(2, 1, |i, _| residual * self.0[i]));
            }
            Ok(())
        }
    }

    #[track_caller]
    fn assert_moves_to(norm: Norm, bounds: Option<[f64; 2]>, w: [f64; 2], expected: [f64; 2]) {
        let adversary = Adversary {
            threat: Threat { norm, bounds },
            budget: Budget::Absolute(0.5),
        };
        let centre = MatRef::from_column_major_slice(&[0.2, 0.1], 2, 1);
        let found = adversary
            .worst_points(centre, &[0.5], &mut Linear(w))
            .unwrap();
        for (found, expected) in found.col_as_slice(0).iter().zip(expected) {
            assert!(
                (found - expected).abs() < 1e-15,
                "{found} is not {expected}"
            );
        }
    }

    #[test]
    fn it_finds_the_worst_point_of_a_linear_model() {
        assert_moves_to(Norm::L2, None, [3.0, -4.0], [-0.1, 0.5]);
        assert_moves_to(Norm::Linf, None, [3.0, -4.0], [-0.3, 0.6]);
        assert_moves_to(Norm::Linf, Some([0.0, 1.0]), [3.0, -4.0], [0.0, 0.6]);
    }

    #[test]
    fn a_point_outside_the_box_is_named() {
        let adversary = Adversary {
            threat: Threat {
                norm: Norm::L2,
                bounds: Some([0.0, 1.0]),
            },
            budget: Budget::Absolute(0.5),
        };
        let points = MatRef::from_column_major_slice(&[0.0, 1.0, 0.5, 1.5], 2, 2);
        assert_eq!(adversary.check(points), Err(Error::OutOfBounds(2)));
    }

    #[test]
    fn a_point_without_a_gradient_stays() {
        for norm in [Norm::L2, Norm::Linf] {
            for bounds in [None, Some([0.0, 1.0])] {
                assert_moves_to(norm, bounds, [0.0, 0.0], [0.2, 0.1]);
            }
        }
    }
}

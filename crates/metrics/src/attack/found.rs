//! The worst that an attack has found so far.

use faer::{Mat, MatRef};
use sharplaw_attack::Threat;
use sharplaw_core::Evaluation;
use sharplaw_linalg::norm;

use crate::errors::{class_of, margin, margins};
use crate::views::Attacked;

/// The test points, and where each may be moved.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    /// d×T.
    pub z: MatRef<'a, f64>,
    /// f and ∇f there.
    pub clean: &'a Evaluation,
    /// Their labels, if these are classes.
    pub labels: Option<&'a [f64]>,
    pub threat: Threat,
    pub radii: &'a [f64],
}

impl Target<'_> {
    pub fn outputs(&self) -> usize {
        self.clean.outputs()
    }

    /// The part that belongs to one point, of a list with an entry for each output.
    pub fn at<'b>(&self, flat: &'b [f64], t: usize) -> &'b [f64] {
        &flat[t * self.outputs()..][..self.outputs()]
    }
}

/// For each test point, the worst of all the points that were tried about it.
pub(crate) struct Found<'a> {
    pub target: Target<'a>,
    /// The largest ‖f(z + Δ) − f(z)‖.
    pub shifts: Vec<f64>,
    /// The least margin; none without classes.
    pub margins: Vec<f64>,
    /// z + Δ at the least margin, or without classes at the largest shift. d×T.
    pub points: Mat<f64>,
    /// f there.
    values: Vec<f64>,
    /// With classes, z + Δ at the largest shift.
    farthest: Option<Mat<f64>>,
}

impl<'a> Found<'a> {
    /// Before any attack, the worst point is z itself.
    pub fn new(target: Target<'a>) -> Self {
        let values = target.clean.values.clone();
        let labels = target.labels.unwrap_or_default();
        Self {
            shifts: vec![0.0; target.z.ncols()],
            margins: margins(&values, labels, target.outputs()),
            points: target.z.to_owned(),
            values,
            farthest: target.labels.map(|_| target.z.to_owned()),
            target,
        }
    }

    /// The points behind the shifts and the margins.
    pub fn ends(&self) -> impl Iterator<Item = MatRef<'_, f64>> {
        self.farthest.iter().chain([&self.points]).map(Mat::as_ref)
    }

    /// The first `count` points, if they have classes.
    pub fn examples(&self, count: usize) -> Vec<Attacked> {
        let target = self.target;
        let example = |t: usize| {
            Some(Attacked {
                class: class_of(target.at(target.labels?, t))?,
                predicted: class_of(target.at(&target.clean.values, t)),
                predicted_attacked: class_of(target.at(&self.values, t)),
                point: self.points.col_as_slice(t).to_vec(),
            })
        };
        (0..count.min(target.z.ncols()))
            .map_while(example)
            .collect()
    }

    /// Takes in that f changes by `change` from test point `t` to `point`.
    pub fn record(&mut self, t: usize, point: &[f64], change: &[f64]) {
        let target = self.target;
        let clean = target.at(&target.clean.values, t);
        let values: Vec<f64> = clean.iter().zip(change).map(|(f, by)| f + by).collect();

        let shift = norm(change);
        let mut is_worst = shift > self.shifts[t];
        if let Some(farthest) = self.farthest.as_mut().filter(|_| is_worst) {
            farthest.col_as_slice_mut(t).copy_from_slice(point);
        }
        self.shifts[t] = self.shifts[t].max(shift);
        if let Some(labels) = target.labels {
            let margin = margin(&values, target.at(labels, t));
            is_worst = margin < self.margins[t];
            self.margins[t] = self.margins[t].min(margin);
        }
        if is_worst {
            self.points.col_as_slice_mut(t).copy_from_slice(point);
            self.values[t * values.len()..][..values.len()].copy_from_slice(&values);
        }
    }
}

//! One run of projected gradient ascent, with momentum, on w·(f(z + Δ) − f(z)).

use sharplaw_attack::Threat;
use sharplaw_linalg::{add_scaled, dot, norm};

/// The share of the last direction that goes into the next.
const MOMENTUM: f64 = 0.5;

/// A climb rests once this many steps in a row have each moved it by less than this share of ‖Δ‖.
const STILL_STEPS: usize = 2;
const LEAST_MOVE: f64 = 1e-5;

/// What a climb raises.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Objective {
    /// This number plus w·(f(z + Δ) − f(z)), for fixed w.
    Weighted(f64),
    /// ‖f(z + Δ) − f(z)‖. Its w is the direction of the last change in f, since the weights of a
    /// gradient must be known before the values are.
    Shift,
}

/// The set in which Δ must stay.
#[derive(Clone, Copy)]
pub(super) struct Region<'a> {
    pub threat: Threat,
    pub centre: &'a [f64],
    pub radius: f64,
}

impl Region<'_> {
    /// The Δ with the largest product with `direction`.
    pub fn farthest(self, mut direction: Vec<f64>) -> Vec<f64> {
        self.threat
            .farthest(&mut direction, self.centre, self.radius);
        direction
    }
}

pub(super) struct Climb<'a> {
    region: Region<'a>,
    objective: Objective,
    /// w.
    pub weights: Vec<f64>,
    /// The Δ to try next.
    offset: Vec<f64>,
    velocity: Vec<f64>,
    /// The most that the objective has been, and the Δ at which it was.
    pub height: f64,
    summit: Vec<f64>,
    still_steps: usize,
}

impl<'a> Climb<'a> {
    pub fn new(
        region: Region<'a>,
        objective: Objective,
        weights: Vec<f64>,
        offset: Vec<f64>,
    ) -> Self {
        Self {
            region,
            objective,
            weights,
            velocity: vec![0.0; offset.len()],
            height: f64::NEG_INFINITY,
            summit: offset.clone(),
            offset,
            still_steps: 0,
        }
    }

    pub fn is_moving(&self) -> bool {
        self.still_steps < STILL_STEPS
    }

    /// Writes the point to try next.
    pub fn place(&self, point: &mut [f64]) {
        let Region { threat, centre, .. } = self.region;
        threat.place(point, centre, &self.offset);
    }

    /// Takes in the change in f and the gradient at that point, and moves by `step` radii.
    pub fn advance(&mut self, change: &[f64], gradient: &[f64], step: f64) {
        let height = match self.objective {
            Objective::Weighted(base) => base + dot(&self.weights, change),
            Objective::Shift => norm(change),
        };
        if height > self.height {
            self.height = height;
            self.summit.copy_from_slice(&self.offset);
        }
        if self.objective == Objective::Shift && height > 0.0 {
            self.weights = change.iter().map(|by| by / height).collect();
        }

        self.velocity.iter_mut().for_each(|v| *v *= MOMENTUM);
        let slope = norm(gradient);
        if slope.is_normal() {
            add_scaled(&mut self.velocity, slope.recip(), gradient);
        }
        let Region {
            threat,
            centre,
            radius,
        } = self.region;
        let mut next = self.velocity.clone();
        threat.steepest(&mut next);
        for (next, offset) in next.iter_mut().zip(&self.offset) {
            *next = offset + step * radius * *next;
        }
        threat.project(&mut next, centre, radius);

        let mut moved = std::mem::replace(&mut self.offset, next);
        add_scaled(&mut moved, -1.0, &self.offset);
        let is_still = norm(&moved) <= LEAST_MOVE * norm(&self.offset);
        self.still_steps = if is_still { self.still_steps + 1 } else { 0 };
    }

    /// Goes back to the best Δ so far.
    pub fn return_to_summit(&mut self) {
        if self.offset != self.summit {
            self.offset.copy_from_slice(&self.summit);
            self.velocity.fill(0.0);
        }
    }
}

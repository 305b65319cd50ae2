//! What the theory needs to know of an activation.

use std::borrow::Cow;

use serde::Serialize;
use sharplaw_activation::{Activation, Order};

use crate::mesh::Mesh;
use crate::moments::DEGREES;
use crate::quadrature::{CUTOFF, Rule};
use crate::survey::{Break, Function, ORDERS, Survey, same_place};
use crate::{Error, Lipschitz, Moments, Parity, hermite};

/// Kinks are sought on |x| ≤ REACH.
pub(crate) const REACH: f64 = 16.0;

/// What a function does at a [`Kink`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum KinkKind {
    /// It steps from one value to another.
    Jump {
        /// The value on the right less that on the left.
        size: f64,
    },
    /// It grows without bound.
    Unbounded,
}

/// A point at which φ, φ′ or φ″ is discontinuous.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Kink {
    /// Where.
    pub x: f64,
    /// The lowest derivative that is discontinuous there: 0 for φ itself.
    pub derivative: usize,
    /// How.
    #[serde(flatten)]
    pub kind: KinkKind,
}

/// The parity, moments and kinks of an activation, all found numerically.
#[derive(Clone, Debug)]
pub struct ActivationProperties {
    /// The symmetry.
    pub parity: Parity,
    /// The odd part's share of E φ².
    pub odd_share: f64,
    /// The Gaussian moments.
    pub moments: Moments,
    /// h_r(φ) for r from 0 to 12.
    pub hermite: Vec<f64>,
    /// The kinks on |x| ≤ 16, ascending.
    pub kinks: Vec<Kink>,
    /// φ is discontinuous.
    pub value_jumps: bool,
    /// φ′ is discontinuous.
    pub slope_jumps: bool,
    /// φ has a kink, and φ″ = 0 everywhere else.
    pub piecewise_linear: bool,
    /// The Lipschitz constants.
    pub lipschitz: Lipschitz,
    /// The first of φ′ and φ″ that is not the derivative of the one before, as can happen in a
    /// plugin with `verify = false`.
    pub wrong_derivative: Option<Order>,
    /// Of φ and φ′, and of φ″ if it could be made.
    surveys: Vec<Survey>,
    /// One for each survey.
    meshes: Vec<Mesh>,
}

impl ActivationProperties {
    /// Examines an activation. Fails where φ or φ′ is not finite, or E φ² does not exist.
    pub fn of(activation: &dyn Activation) -> Result<Self, Error> {
        let [phi, first, second] = ORDERS.map(|order| Function { activation, order });
        let mut surveys = vec![Survey::of(phi, REACH)?];
        let mut breaks = surveys[0].breaks.iter();
        if let Some(&(x, _)) = breaks.find(|(_, kind)| matches!(kind, Break::Pole(_))) {
            return Err(phi.not_finite(x));
        }
        surveys.push(Survey::of(first, REACH)?);
        // Random features never use φ″, so its faults cost only e₂.
        surveys.extend(Survey::of(second, REACH).ok());

        let kinks = kinks(&surveys);
        let places: Vec<f64> = kinks.iter().map(|kink| kink.x).collect();
        let meshes: Vec<Mesh> = ([phi, first, second].into_iter().zip(&surveys))
            .map(|(function, survey)| Mesh::merged(function, survey, &places, REACH))
            .collect();
        let edges = meshes.iter().flat_map(|mesh| &mesh.edges);
        let rule = Rule::new(edges.flat_map(|&edge| [edge, -edge]), DEGREES);

        let values = phi.at(&rule.nodes)?;
        let mean_square = rule.mean_square(&values).ok_or(Error::NoMoments {
            order: Order::Value,
            deviation: 1.0,
        })?;
        let (parity, odd_share) = Parity::of(&rule, &values, &phi.at(&rule.inputs(0.0, -1.0))?);
        let mut samples = vec![values, first.at(&rule.nodes)?];
        samples.extend(surveys.get(2).and_then(|_| second.at(&rule.nodes).ok()));
        let squares = [1, 2].map(|order| {
            let too_steep = |(_, kind): &(f64, Break)| matches!(kind, Break::Pole(p) if *p > 0.49);
            let exists = !surveys.get(order)?.breaks.iter().any(too_steep);
            rule.mean_square(samples.get(order)?).filter(|_| exists)
        });
        let (moments, hermite) = Moments::of(&rule, &samples[0], mean_square, squares);

        let jumps = |order: usize| surveys[order].breaks.iter().any(|b| b.1 != Break::Cusp);
        let is_straight = moments.e2.is_some_and(|e2| e2 <= 1e-24 * mean_square);
        Ok(Self {
            piecewise_linear: is_straight && !kinks.is_empty(),
            lipschitz: Lipschitz::of(activation, &surveys),
            parity,
            odd_share,
            moments,
            hermite,
            kinks,
            value_jumps: jumps(0),
            slope_jumps: jumps(1),
            wrong_derivative: wrong_derivative(&rule, &samples, &surveys),
            surveys,
            meshes,
        })
    }

    /// The derivative of φ or φ′, if the activation's own is right and bounded.
    pub(crate) fn derivative_of(&self, order: Order) -> Option<Order> {
        let next = order as usize + 1;
        let mut breaks = self.surveys.get(next)?.breaks.iter();
        let has_pole = breaks.any(|(_, kind)| matches!(kind, Break::Pole(_)));
        let is_wrong = self.wrong_derivative == Some(ORDERS[next]);
        (!has_pole && !is_wrong).then_some(ORDERS[next])
    }

    /// A mesh of φ or φ′ that serves Gaussian inputs of deviation up to `norm`.
    pub(crate) fn mesh(&self, function: Function, norm: f64) -> Result<Cow<'_, Mesh>, Error> {
        let known = &self.meshes[function.order as usize];
        if known.serves(norm) {
            Ok(Cow::Borrowed(known))
        } else if norm.is_finite() {
            Mesh::of(function, norm * CUTOFF).map(Cow::Owned)
        } else {
            Err(function.not_finite(norm))
        }
    }
}

fn kinks(surveys: &[Survey]) -> Vec<Kink> {
    let mut kinks: Vec<Kink> = Vec::new();
    for (derivative, survey) in surveys.iter().enumerate() {
        for &(x, kind) in &survey.breaks {
            let kind = match kind {
                Break::Jump(size) => KinkKind::Jump { size },
                Break::Pole(_) => KinkKind::Unbounded,
                Break::Cusp => continue,
            };
            if !kinks.iter().any(|kink| same_place(kink.x, x)) {
                kinks.push(Kink {
                    x,
                    derivative,
                    kind,
                });
            }
        }
    }
    kinks.sort_by(|a, b| a.x.total_cmp(&b.x));
    kinks
}

/// Checks h_r(g′) = √(r+1)·h_{r+1}(g), up to the first g with a break, where it need not hold.
fn wrong_derivative(rule: &Rule, samples: &[Vec<f64>], surveys: &[Survey]) -> Option<Order> {
    let series: Vec<Vec<f64>> = (samples.iter())
        .map(|values| hermite::coefficients(rule, values, DEGREES))
        .collect();
    (1..series.len())
        .take_while(|&order| surveys[order - 1].breaks.is_empty())
        .find(|&order| {
            let (g, slope) = (&series[order - 1], &series[order]);
            let size: f64 = series[0].iter().chain(g).map(|h| h.abs()).sum();
            (1..DEGREES).any(|r| (slope[r - 1] - (r as f64).sqrt() * g[r]).abs() > 1e-4 * size)
        })
        .map(|order| ORDERS[order])
}

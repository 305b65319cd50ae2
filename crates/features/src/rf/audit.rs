//! Measures what single precision did to θ, on the neurons that weigh most in the gradients.
//!
//! A uniform sample of neurons is not enough. Where φ saturates, the few neurons that are not
//! saturated make the whole gradient, and they are also the ones whose entries are rounded worst.

use faer::Mat;
use sharplaw_activation::Order;
use sharplaw_linalg::{add_scaled, column, dot, norm, product};

use crate::fault::Faults;
use crate::float::Float;
use crate::hidden::{Block, Hidden};
use crate::response::Fit;

/// Neurons always audited among those that every model has.
const COMMON: usize = 8;

/// Candidates taken from each run of neurons, of which the heaviest stay.
const RUN: usize = 512;
const PER_RUN: usize = 4;
pub(super) const CAPACITY: usize = 64;

struct AuditedNeuron {
    /// Its share in the gradients.
    weight: f64,
    index: usize,
    w: Vec<f64>,
    /// Its column of H, as it was rounded.
    h: Vec<f64>,
    /// Its entry of θ as it was computed, for each model that has it. The widest come first.
    thetas: Vec<f64>,
}

/// The measured errors of one model.
#[derive(Clone, Copy, Default)]
pub(super) struct Measured {
    /// Of an entry of H.
    pub entry_error: f64,
    /// Of an entry of θ.
    pub theta_error: f64,
}

#[derive(Default)]
pub(super) struct Audit {
    common: Vec<AuditedNeuron>,
    heaviest: Vec<AuditedNeuron>,
}

impl Audit {
    /// Keeps the heaviest neurons of a block. `thetas` holds each model's entries of θ over the
    /// block, widest first.
    pub fn sample<T: Float>(&mut self, block: Block<'_, T>, weights: &[f64], thetas: &[Vec<f64>]) {
        let heaviest_of = |neurons: std::ops::Range<usize>, count: usize| {
            let mut order: Vec<usize> = neurons.collect();
            order.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
            order.truncate(count);
            order.into_iter().map(|j| AuditedNeuron {
                weight: weights[j],
                index: block.first + j,
                w: column(block.w, j).to_vec(),
                h: column(block.h, j).iter().map(|&h| h.into()).collect(),
                thetas: thetas
                    .iter()
                    .map_while(|theta| theta.get(j).copied())
                    .collect(),
            })
        };
        if block.first == 0 {
            let narrowest = thetas.last().map_or(0, Vec::len);
            self.common.extend(heaviest_of(0..narrowest, COMMON));
        }
        for first in (0..weights.len()).step_by(RUN) {
            let run = first..weights.len().min(first + RUN);
            self.heaviest.extend(heaviest_of(run, PER_RUN));
            self.heaviest.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            self.heaviest.truncate(CAPACITY);
        }
    }

    /// Computes the sampled neurons in f64, and compares each model, widest first, with them.
    pub fn measure<T: Float>(self, hidden: &Hidden<T>, fits: &[Fit<'_>]) -> Vec<Measured> {
        let neurons: Vec<AuditedNeuron> = self.common.into_iter().chain(self.heaviest).collect();
        let x = hidden.x();
        let w = Mat::from_fn(x.nrows(), neurons.len(), |i, j| neurons[j].w[i]);
        let mut pre = product(x.transpose(), w.as_ref());
        for (j, neuron) in neurons.iter().enumerate() {
            if let Some(bias) = hidden.neurons().bias(neuron.index) {
                pre.col_as_slice_mut(j).iter_mut().for_each(|u| *u += bias);
            }
        }
        // A value that is unusable in f64 becomes zero, and so shows as an error.
        let exact =
            Faults::default().at_test_points(&*hidden.activation, Order::Value, 0, pre.as_ref());
        let entry_errors = neurons.iter().enumerate().map(|(j, neuron)| {
            let mut errors = neuron.h.clone();
            add_scaled(&mut errors, -1.0, exact.col_as_slice(j));
            errors
        });
        let entry_errors: Vec<Vec<f64>> = entry_errors.collect();

        let measure = |(c, fit): (usize, &Fit<'_>)| {
            let n = fit.alpha.len();
            let (mut total, mut of_entries, mut of_theta) = (0.0_f64, 0.0_f64, 0.0_f64);
            for (j, neuron) in neurons.iter().enumerate() {
                let Some(theta) = neuron.thetas.get(c) else {
                    continue;
                };
                let root_weight = neuron.weight.sqrt();
                let entry_error = norm(&entry_errors[j][..n]) / (n as f64).sqrt();
                let theta_error = theta - dot(exact.col_as_slice(j), fit.alpha);
                total = total.hypot(root_weight);
                of_entries = of_entries.hypot(root_weight * entry_error);
                of_theta = of_theta.hypot(root_weight * theta_error);
            }
            if total == 0.0 {
                return Measured::default();
            }
            Measured {
                entry_error: of_entries / total,
                theta_error: of_theta / total,
            }
        };
        fits.iter().enumerate().map(measure).collect()
    }
}

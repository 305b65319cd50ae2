//! The matrices of a penalised model, and M = γB + ridge·p·I as a matrix or as an operator.

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_activation::{Activation, Order};
use sharplaw_core::{Error, Meter, Predictor};
use sharplaw_linalg::{
    Storage, add_gram, add_scaled, add_weighted_gram, column, for_each_column, frobenius_norm,
    map_columns, norm, product, symmetric_times,
};
use sharplaw_solvers::{DIGITS_LOST, Penalised, PenalisedSolution, Preconditioner, unit_noise};

use super::predictor::Model;
use crate::fault::Faults;
use crate::neurons::Neurons;
use crate::penalty::{BLOCK, GradientPenalty};

/// The least scalar part of the stand-in for B, as a share of B's mean eigenvalue.
const LEAST_SHARE: f64 = 1e-2;

/// The share of its solution at which the probe of the conditioning usually stops.
const PROBE_TOLERANCE: f64 = 1e-7;

/// What a penalised model is fitted to.
pub struct PenaltyInputs<'a> {
    /// The training points.
    pub x: MatRef<'a, f64>,
    /// The penalty's points.
    pub u: MatRef<'a, f64>,
    /// The factor of each of those in S.
    pub lengths: &'a [f64],
    /// The layer, with its weight scale and biases.
    pub neurons: &'a Neurons,
    /// Its width.
    pub k: usize,
    /// φ.
    pub activation: &'a Arc<dyn Activation>,
    /// ridge·p.
    pub shift: f64,
}

/// The least-squares problem of one penalised model, for any labels.
pub struct PenaltySystem {
    neurons: Neurons,
    activation: Arc<dyn Activation>,
    /// H, n×k.
    features: Mat<f64>,
    /// √(γn/m)·Dᵀ, k×m.
    slopes: Mat<f64>,
    shift: f64,
}

impl PenaltySystem {
    /// H and D.
    pub fn new(
        penalty: GradientPenalty,
        inputs: PenaltyInputs<'_>,
        meter: &dyn Meter,
    ) -> Result<Self, Error> {
        let PenaltyInputs {
            x,
            u,
            k,
            activation,
            ..
        } = inputs;
        let neurons = inputs.neurons.clone().held(k);
        let w = neurons.weights().expect("the neurons are held");
        let faults = Faults::default();
        let at_block = |order: Order, points: MatRef<'_, f64>, first: usize| {
            let block = points.subcols(first, BLOCK.min(points.ncols() - first));
            meter.spend(2.0 * (block.nrows() * k * block.ncols()) as f64)?;
            let values =
                faults.at_test_points(&**activation, order, 0, neurons.at(0, w, block).as_ref());
            faults.check(1, k).map(|()| values)
        };
        let mut features = Mat::zeros(x.ncols(), k);
        for first in (0..x.ncols()).step_by(BLOCK) {
            let values = at_block(Order::Value, x, first)?;
            features
                .subrows_mut(first, values.ncols())
                .copy_from(values.transpose());
        }
        let weight = (penalty.gamma * x.ncols() as f64 / u.ncols() as f64).sqrt();
        let mut slopes = Mat::zeros(k, u.ncols());
        for first in (0..u.ncols()).step_by(BLOCK) {
            let values = at_block(Order::First, u, first)?;
            for_each_column(slopes.subcols_mut(first, values.ncols()), |i, row| {
                add_scaled(
                    row,
                    weight * inputs.lengths[first + i],
                    values.col_as_slice(i),
                );
            });
        }
        Ok(Self {
            neurons,
            activation: activation.clone(),
            features,
            slopes,
            shift: inputs.shift,
        })
    }

    fn w(&self) -> MatRef<'_, f64> {
        self.neurons.weights().expect("the neurons are held")
    }

    fn blocks(&self) -> impl Iterator<Item = MatRef<'_, f64>> {
        let m = self.slopes.ncols();
        let block = move |first: usize| self.slopes.subcols(first, BLOCK.min(m - first));
        (0..m).step_by(BLOCK).map(block)
    }

    /// θ for each vector of labels, with M = γB + ridge·p·I `formed` or not.
    pub fn solve(
        &self,
        labels: &[&[f64]],
        formed: bool,
        tolerance: f64,
        meter: &dyn Meter,
    ) -> Result<Vec<PenalisedSolution>, Error> {
        let features = self.features.as_ref();
        let matrix = formed.then(|| self.matrix(meter)).transpose()?;
        let preconditioner = match &matrix {
            Some(matrix) => Preconditioner::dense(features, matrix.view())?,
            None => self.low_rank()?,
        };
        let penalty = |theta: &[f64]| match &matrix {
            Some(matrix) => {
                meter.spend(40.0 * theta.len().pow(2) as f64)?;
                Ok(symmetric_times(matrix.view(), 0.0, &[theta]).swap_remove(0))
            }
            None => self.times(theta, meter),
        };
        let problem = Penalised {
            features,
            penalty: &penalty,
            trace: self.trace() + self.shift * features.ncols() as f64,
            preconditioner: &preconditioner,
        };
        // Near or past k = md, one singular value of G can lie far below the rest, and it shows only
        // in the last steps. A formed M has more rounding than that, and a sharper preconditioner.
        let (d, k) = self.w().shape();
        let probe_tolerance = match preconditioner.scalar() {
            Some(scalar) if 2 * k > self.slopes.ncols() * d => {
                PROBE_TOLERANCE.min(10.0 * f64::EPSILON * problem.trace / scalar)
            }
            _ => PROBE_TOLERANCE,
        };
        let is_bounded = problem.trace < DIGITS_LOST * self.shift;
        let is_sound = is_bounded || problem.is_well_conditioned(&self.probe(), probe_tolerance)?;
        let solve = |y: &&[f64]| {
            let mut solution = problem.solve(y, tolerance)?;
            solution.converged &= is_sound;
            Ok(solution)
        };
        labels.iter().map(solve).collect()
    }

    /// tr γB.
    fn trace(&self) -> f64 {
        let w = self.w();
        let lengths = map_columns(w, norm);
        let of_point = |i: usize| -> f64 {
            let pairs = self.slopes.col_as_slice(i).iter().zip(&lengths);
            pairs.map(|(slope, length)| (slope * length).powi(2)).sum()
        };
        (0..self.slopes.ncols()).map(of_point).sum()
    }

    /// Adds Gᵀg for the model's `gradients` g at a block of the penalty's points, where γB = GᵀG.
    fn add_transposed(&self, sum: &mut [f64], slopes: MatRef<'_, f64>, gradients: &Mat<f64>) {
        let terms = product(self.w().transpose(), gradients.as_ref());
        for i in 0..slopes.ncols() {
            let pairs = column(slopes, i).iter().zip(terms.col_as_slice(i));
            for (sum, (slope, term)) in sum.iter_mut().zip(pairs) {
                *sum += slope * term;
            }
        }
    }

    /// The same for noise in place of every gradient, and of the ridge's rows.
    fn probe(&self) -> Vec<f64> {
        let (d, k) = self.w().shape();
        let mut sum: Vec<f64> = (0..k).map(|j| self.shift.sqrt() * unit_noise(j)).collect();
        for (block, slopes) in self.blocks().enumerate() {
            let noise = |l: usize, i: usize| unit_noise(k + (block * BLOCK + i) * d + l);
            self.add_transposed(&mut sum, slopes, &Mat::from_fn(d, slopes.ncols(), noise));
        }
        sum
    }

    /// The lower triangle of M.
    fn matrix(&self, meter: &dyn Meter) -> Result<Storage<f64>, Error> {
        let k = self.slopes.nrows();
        let mut of_weights = Storage::zeros(k, k);
        add_gram(of_weights.view_mut(), 1.0, self.w().transpose());
        let mut matrix = Storage::zeros(k, k);
        matrix.view_mut().diagonal_mut().fill(self.shift);
        for block in self.blocks() {
            add_weighted_gram(matrix.view_mut(), 1.0, of_weights.view(), block);
            meter.spend((k * k * block.ncols()) as f64)?;
        }
        Ok(matrix)
    }

    /// Mθ, through the model's gradients at the penalty's points.
    fn times(&self, theta: &[f64], meter: &dyn Meter) -> Result<Vec<f64>, Error> {
        let w = self.w();
        let mut sum: Vec<f64> = theta.iter().map(|entry| self.shift * entry).collect();
        for slopes in self.blocks() {
            let mut terms = slopes.to_owned();
            for_each_column(terms.as_mut(), |_, terms| {
                terms
                    .iter_mut()
                    .zip(theta)
                    .for_each(|(term, theta)| *term *= theta);
            });
            let gradients = product(w, terms.as_ref());
            drop(terms);
            self.add_transposed(&mut sum, slopes, &gradients);
            meter.spend(4.0 * (w.nrows() * w.ncols() * slopes.ncols()) as f64)?;
        }
        Ok(sum)
    }

    /// B's d largest eigenvalues come from each neuron's mean slope. The rest are taken to be equal.
    fn low_rank(&self) -> Result<Preconditioner<'_>, Error> {
        let w = self.w();
        let (k, m) = self.slopes.shape();
        let mut sums = vec![0.0; k];
        for i in 0..m {
            add_scaled(&mut sums, 1.0, self.slopes.col_as_slice(i));
        }
        let further = Mat::from_fn(w.nrows(), k, |l, j| w[(l, j)] * sums[j] / (m as f64).sqrt());
        let trace = self.trace();
        let rest = trace - frobenius_norm(further.as_ref()).powi(2);
        let mut scalar = self.shift + rest.max(LEAST_SHARE * trace) / k.min(m * w.nrows()) as f64;
        if scalar == 0.0 {
            // With φ′ = 0 this is plain least squares.
            scalar = (1e-4 * frobenius_norm(self.features.as_ref())).powi(2) / k as f64;
        }
        let scalar = if scalar > 0.0 { scalar } else { 1.0 };
        Ok(Preconditioner::low_rank(
            self.features.as_ref(),
            further,
            scalar,
        )?)
    }

    /// The model that has an output for each θ.
    pub fn predictor(&self, thetas: &[&[f64]]) -> Arc<dyn Predictor> {
        Arc::new(Model {
            neurons: self.neurons.clone(),
            activation: self.activation.clone(),
            theta: Mat::from_fn(thetas.len(), thetas[0].len(), |c, j| thetas[c][j]),
        })
    }
}

//! All that the prediction needs of the infinitely wide model.

use std::sync::Arc;

use faer::{Mat, MatRef};
use rayon::prelude::*;
use sharplaw_activation::{Activation, Order};
use sharplaw_core::{Cost, Error, Meter, Sizes};
use sharplaw_linalg::{add_gram, add_scaled, column, dot, for_each_column, gram, norm, product};

use super::kernel::Kernel;
use crate::quadrature::Rule;
use crate::series::largest;
use crate::survey::Function;
use crate::{ActivationProperties, interpolate};

/// The random directions from which the spread of the neurons' leverage is estimated.
pub const PROBES: usize = 512;

/// The work of one entry of the kernel.
const ENTRY_WORK: f64 = 4000.0;

/// Expanding φ at a point's norm takes as long as this many entries.
const ENTRIES_A_POINT: f64 = 1000.0;

/// Test points are taken so many at a time.
const STRIP: usize = 256;

/// αᵀQα stands for the mean of ‖z‖²‖Eα‖² if its rounding is below this share of it.
const FORM_TOLERANCE: f64 = 1e-7;

/// A layer of infinitely many neurons, and the points of one trial.
pub struct EquivalentInputs<'a> {
    /// φ.
    pub activation: Arc<dyn Activation>,
    /// Its moments and kinks.
    pub properties: Arc<ActivationProperties>,
    /// σ_w.
    pub weight_scale: f64,
    /// σ_b.
    pub bias: f64,
    /// The training points, in the first `n` columns.
    pub x: Arc<Mat<f64>>,
    /// The most samples that a model has.
    pub n: usize,
    /// The test points.
    pub z: MatRef<'a, f64>,
    /// Each one's factor in S.
    pub lengths: &'a [f64],
    /// Standard normal numbers, (d + 1)×[`PROBES`]: a probe's weights, and then its bias.
    pub normals: Mat<f64>,
}

pub(super) struct LimitTerms<'a> {
    /// K.
    pub gram: Mat<f64>,
    /// k_z, a column for each test point.
    pub values: Mat<f64>,
    /// The mean of K(z, z).
    pub value_power: f64,
    /// Q, the mean of ‖z‖²EᵀE.
    pub gradient_gram: Mat<f64>,
    /// The mean of ‖z‖²G, if a model's gradient is that of its limit.
    pub gradient_power: Option<f64>,
    /// The features of each probe, a column.
    pub probes: Mat<f64>,
    /// The relative error of the kernel's entries.
    pub entry_error: f64,
    /// Column i of ‖z‖·E is `along_x[i]`·x_i + `along_z[i]`·z. Each test point has a column of both.
    along_x: Mat<f64>,
    along_z: Mat<f64>,
    /// The size of the terms that each diagonal entry of Q was summed from.
    gradient_sizes: Vec<f64>,
    x: Arc<Mat<f64>>,
    z: MatRef<'a, f64>,
}

impl<'a> LimitTerms<'a> {
    pub fn cost(Sizes { d, n, points, .. }: Sizes) -> Cost {
        let probes = PROBES as f64;
        let entries = n * (2.0 * n + 3.0 * points + probes + 2.0 * STRIP as f64) + d * probes;
        let kernel_entries = n * (n / 2.0 + points) + (n + points) * ENTRIES_A_POINT;
        Cost {
            bytes: 8.0 * entries + Kernel::bytes(n as usize),
            work: kernel_entries * ENTRY_WORK
                + n * n * (2.0 * d + 3.0 * points)
                + n * (4.0 * d * points + (2.0 * d + 100.0) * probes),
        }
    }

    /// The numbers that one thread holds in [`LimitTerms::squared_gradients`].
    pub fn direct_entries(d: f64, n: f64) -> f64 {
        STRIP as f64 * (n + d)
    }

    pub fn new(inputs: EquivalentInputs<'a>, meter: &dyn Meter) -> Result<Self, Error> {
        let EquivalentInputs { n, z, lengths, .. } = inputs;
        let kernel = Kernel::new(&inputs)?;
        let [mut values, mut along_x, mut along_z] = [(); 3].map(|()| Mat::zeros(n, z.ncols()));
        let mut value_power = 0.0;
        for first in (0..z.ncols()).step_by(STRIP) {
            let cross = |t: usize| {
                meter.spend((n as f64 + ENTRIES_A_POINT) * ENTRY_WORK)?;
                Ok(kernel.cross(column(z, t))?)
            };
            let strip = (first..z.ncols().min(first + STRIP)).into_par_iter();
            let crosses = strip.map(cross).collect::<Result<Vec<_>, Error>>()?;
            for (t, cross) in (first..).zip(crosses) {
                values.col_as_slice_mut(t).copy_from_slice(&cross.values);
                add_scaled(along_x.col_as_slice_mut(t), lengths[t], &cross.along_x);
                add_scaled(along_z.col_as_slice_mut(t), lengths[t], &cross.along_z);
                value_power += cross.diagonal / z.ncols() as f64;
            }
        }
        let x = inputs.x.subcols(0, n);
        let (gradient_gram, gradient_sizes) = gradient_gram(x, z, &along_x, &along_z);
        let gram = kernel.gram(meter)?;
        meter.spend(n as f64 * (n as f64 / 2.0 + ENTRIES_A_POINT) * ENTRY_WORK)?;
        Ok(Self {
            gram,
            values,
            value_power,
            gradient_gram,
            gradient_power: gradient_power(&inputs)?,
            probes: probe_features(&inputs)?,
            entry_error: kernel.relative_error().max(16.0 * f64::EPSILON),
            along_x,
            along_z,
            gradient_sizes,
            x: inputs.x,
            z,
        })
    }

    pub fn has_gradient(&self) -> bool {
        self.gradient_power.is_some()
    }

    /// The rounding in uᵀQu, for a unit vector u of `n` entries.
    pub fn gradient_gram_rounding(&self, n: usize) -> f64 {
        f64::EPSILON * self.gradient_sizes[..n].iter().sum::<f64>()
    }

    /// The mean of ‖z‖²‖Eα‖², for each column α.
    pub fn squared_gradients(&self, alphas: MatRef<'_, f64>) -> Vec<f64> {
        let n = alphas.nrows();
        let images = product(self.gradient_gram.submatrix(0, 0, n, n), alphas);
        let rounding = self.gradient_gram_rounding(n);
        let square = |c: usize| {
            let alpha = column(alphas, c);
            let form = dot(alpha, images.col_as_slice(c));
            // The form squares K's condition number, which the gradients themselves do not.
            match rounding * dot(alpha, alpha) <= FORM_TOLERANCE * form {
                true => form,
                false => self.squared_gradient(alpha),
            }
        };
        (0..alphas.ncols()).into_par_iter().map(square).collect()
    }

    fn squared_gradient(&self, alpha: &[f64]) -> f64 {
        let (n, points) = (alpha.len(), self.z.ncols());
        let mut sum = 0.0;
        for first in (0..points).step_by(STRIP) {
            let count = STRIP.min(points - first);
            let weights = Mat::from_fn(n, count, |i, t| alpha[i] * self.along_x[(i, first + t)]);
            let mut gradients = product(self.x.subcols(0, n), weights.as_ref());
            for t in 0..count {
                let gradient = gradients.col_as_slice_mut(t);
                let along_z = dot(alpha, self.along_z.col_as_slice(first + t));
                add_scaled(gradient, along_z, column(self.z, first + t));
                sum += dot(gradient, gradient);
            }
        }
        sum / points as f64
    }
}

/// Q, and the size of the terms on its diagonal.
///
/// With a and b the two multiples and ẑ = z/‖z‖, a point adds (XᵀX)∘aaᵀ − ppᵀ + rrᵀ, where
/// p = a∘Xᵀẑ and r = p + ‖z‖·b. So no E is formed, and d enters only through XᵀX.
fn gradient_gram(
    x: MatRef<'_, f64>,
    z: MatRef<'_, f64>,
    along_x: &Mat<f64>,
    along_z: &Mat<f64>,
) -> (Mat<f64>, Vec<f64>) {
    let (n, points) = along_x.shape();
    let share = (points as f64).recip();
    let mut q = Mat::zeros(n, n);
    add_gram(q.as_mut(), share, along_x.as_ref());
    let inner = gram(x);
    for_each_column(q.as_mut(), |j, entries| {
        let pairs = entries.iter_mut().zip(inner.col_as_slice(j));
        pairs.for_each(|(entry, inner)| *entry *= inner);
    });
    drop(inner);
    let mut sizes: Vec<f64> = (0..n).map(|i| q[(i, i)]).collect();

    for first in (0..points).step_by(STRIP) {
        let strip = z.subcols(first, STRIP.min(points - first));
        let mut radial = product(x.transpose(), strip);
        for_each_column(radial.as_mut(), |t, entries| {
            let length = norm(column(strip, t)).max(f64::MIN_POSITIVE);
            let pairs = entries.iter_mut().zip(along_x.col_as_slice(first + t));
            pairs.for_each(|(entry, a)| *entry = *entry / length * a);
        });
        add_gram(q.as_mut(), -share, radial.as_ref());
        for_each_column(radial.as_mut(), |t, entries| {
            let length = norm(column(strip, t));
            add_scaled(entries, length, along_z.col_as_slice(first + t));
        });
        add_gram(q.as_mut(), share, radial.as_ref());
    }
    for j in 0..n {
        sizes[j] += q[(j, j)].abs();
        for i in 0..j {
            q[(i, j)] = q[(j, i)];
        }
    }
    (q, sizes)
}

/// The mean of ‖z‖²G, unless the gradients of finite models miss a part of their limit's.
///
/// A neuron's input at z is sρ, with s² = σ_w²‖z‖²/d + σ_b², of which the weights give the share γ².
/// Then G = σ_w²·E[φ′(sρ)²·(d + γ²(ρ² − 1))]/d.
fn gradient_power(inputs: &EquivalentInputs<'_>) -> Result<Option<f64>, crate::Error> {
    let EquivalentInputs {
        weight_scale,
        bias,
        z,
        lengths,
        ..
    } = *inputs;
    let properties = &inputs.properties;
    let is_wrong = properties.wrong_derivative == Some(Order::First);
    if properties.value_jumps || is_wrong || properties.moments.e1.is_none() {
        return Ok(None);
    }
    let d = z.nrows() as f64;
    let of_weights = |t: usize| weight_scale * norm(column(z, t)) / d.sqrt();
    let deviations: Vec<f64> = (0..z.ncols()).map(|t| of_weights(t).hypot(bias)).collect();
    let slope = Function {
        activation: &*inputs.activation,
        order: Order::First,
    };
    let mesh = properties.mesh(slope, largest(&deviations))?;
    let moments = interpolate::at_norms(&deviations, 2, |deviation| {
        let rule = Rule::new(mesh.splits(0.0, deviation), 2);
        let slopes = slope.at(&rule.inputs(0.0, deviation))?;
        let plain = rule.mean_square(&slopes).ok_or(crate::Error::NoMoments {
            order: Order::First,
            deviation,
        })?;
        let weighted = rule.mean(|i| (slopes[i] * rule.nodes[i]).powi(2));
        Ok(vec![plain, weighted])
    })?;
    let power = |t: usize| {
        let (plain, weighted) = (moments[0][t], moments[1][t]);
        let gamma = of_weights(t) / deviations[t].max(f64::MIN_POSITIVE);
        let g = plain + gamma * gamma * (weighted - plain) / d;
        (lengths[t] * weight_scale).powi(2) * g
    };
    Ok(Some(
        (0..z.ncols()).map(power).sum::<f64>() / z.ncols() as f64,
    ))
}

fn probe_features(inputs: &EquivalentInputs<'_>) -> Result<Mat<f64>, crate::Error> {
    let (x, normals) = (inputs.x.subcols(0, inputs.n), &inputs.normals);
    let d = x.nrows();
    let scale = inputs.weight_scale / (d as f64).sqrt();
    let phi = Function {
        activation: &*inputs.activation,
        order: Order::Value,
    };
    let mut features = product(x.transpose(), normals.subrows(0, d));
    for j in 0..features.ncols() {
        let entries = features.col_as_slice_mut(j);
        let bias = inputs.bias * normals[(d, j)];
        entries.iter_mut().for_each(|u| *u = scale * *u + bias);
        let values = phi.at(entries)?;
        entries.copy_from_slice(&values);
    }
    Ok(features)
}

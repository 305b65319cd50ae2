//! The kernels of deep models at infinite width, for any φ.
//!
//! With (u, v) centred Gaussians of covariance Σˡ,
//!
//! ```text
//! Σ¹ = Θ¹ = σ_w²·x·z/d + σ_b²
//! Σˡ⁺¹ = σ_w²·E φ(u)φ(v) + σ_b²
//! Θˡ⁺¹ = Σˡ⁺¹ + σ_w²·E φ′(u)φ′(v)·Θˡ
//! ```
//!
//! The kernel is E φ(u)φ(v) under Σᴸ, or Θᴸ⁺¹. The variances depend on a point's norm alone, and
//! are found once for each norm. A pair carries only its cosine c from layer to layer, as 1 − |c|:
//! depth drives c towards 1, where a kink turns an error δ in c into one of δ/√(1 − c).
//!
//! In each layer, for g = φ and g = φ′, the correlation of g(u) and g(v) comes from the first of:
//!
//! 1. a closed form, if g is linear or constant on each side of 0, which is checked on every scale
//!    that the layer's inputs reach;
//! 2. the Hermite series, if 1024 terms are enough;
//! 3. nested quadrature, which is about a thousand times slower.
//!
//! The gradient follows by the chain rule, and counts the jumps of φ and φ′. Every number carries
//! its error, to which each layer adds its own and what it makes of those before it.

mod correlation;
mod estimate;
mod gradient;
mod homogeneous;
mod integrated;
mod layer;
mod recursion;
mod side;
mod spec;
mod summed;
mod trace;

use std::borrow::Cow;
use std::sync::Arc;

use faer::{Mat, MatMut};
use rayon::prelude::*;
use sharplaw_activation::Activation;
use sharplaw_core::Meter;
use sharplaw_linalg::dot;

use super::angle::scaled_norm;
use super::cross::Cross;
use super::pair::{Effort, LargestError, share};
use super::point::STRIP;
use crate::series::largest;
use crate::{ActivationProperties, Error};
use correlation::Correlation;
use gradient::Gradient;
use layer::{Layer, Network, SCRATCH_BYTES};
use recursion::{Jet, Path};
pub use spec::DeepSpec;
use trace::Trace;

/// The meter is asked once in about so many layers of entries.
const LAYERS_AT_ONCE: usize = 64;

/// The limit of a deep model's kernel as the width grows, on a training set.
pub struct DeepLimitKernel {
    network: Network,
    x: Arc<Mat<f64>>,
    layers: Vec<Layer>,
    /// One for each distinct norm.
    traces: Vec<Trace>,
    /// The place in `traces` of each point.
    trace_of: Vec<usize>,
    error: LargestError,
}

impl DeepLimitKernel {
    /// The kernel on the first `n` columns of `x`.
    ///
    /// Fails if a variance grows beyond 1e280, or falls below 1e-280 without being zero, or if φ
    /// needs over 2048 panels on a layer's inputs.
    pub fn new(
        activation: Arc<dyn Activation>,
        properties: Arc<ActivationProperties>,
        spec: DeepSpec,
        x: Arc<Mat<f64>>,
        n: usize,
        effort: Effort,
    ) -> Result<Self, Error> {
        spec.check()?;
        let network = Network {
            activation,
            properties,
            spec,
            effort,
        };
        let norms: Vec<f64> = (0..n).map(|i| scaled_norm(x.col_as_slice(i))).collect();
        let mut distinct = norms.clone();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let place = |norm: &f64| distinct.partition_point(|other| other < norm);
        let trace_of = norms.iter().map(place).collect();
        let start = |&norm: &f64| Trace::new(norm, x.nrows(), spec);
        let mut traces: Vec<Trace> = distinct.iter().map(start).collect();

        let mut layers = Vec::with_capacity(spec.depth);
        for number in 1..=spec.depth {
            let deviations = traces.iter().map(|trace| trace.next_deviation(spec));
            let deviations = deviations.collect::<Result<Vec<_>, _>>()?;
            let layer = network.layer(number, largest(&deviations))?;
            let advance = |trace: &mut Trace| trace.advance(&network, &layer).err();
            // The first failure, whatever the timing.
            if let Some(error) = traces.par_iter_mut().find_map_first(advance) {
                return Err(error);
            }
            layers.push(layer);
        }
        Ok(Self {
            network,
            x,
            layers,
            traces,
            trace_of,
            error: LargestError::default(),
        })
    }

    /// The most memory that a kernel on `n` points holds, besides x and what it returns, on the
    /// current rayon pool.
    pub fn bytes(spec: DeepSpec, n: usize) -> f64 {
        let threads = rayon::current_num_threads() as f64;
        // A point's index, its norm twice, and its deviation in a vector that grows by doubling.
        let point = Trace::bytes(spec) + 48.0;
        let layers = spec.depth as f64 * Layer::BYTES as f64;
        (n as f64 + threads) * point + (1.0 + threads) * layers + threads * SCRATCH_BYTES as f64
    }

    /// The largest error in any [`gram`](Self::gram) or [`cross`](Self::cross) made so far.
    ///
    /// A value is within this share of √(K(x, x)K(z, z)), and a gradient, in norm, within this
    /// share of √(K(x, x)K(z, z))/‖z‖.
    pub fn relative_error(&self) -> f64 {
        self.error.get()
    }

    /// The full n×n kernel matrix. It counts no work on the meter, but asks it often.
    pub fn gram(&self, meter: &dyn Meter) -> Result<Mat<f64>, sharplaw_core::Error> {
        let n = self.trace_of.len();
        meter.spend(0.0)?;
        let mut gram = sharplaw_linalg::gram(self.x.subcols(0, n));
        let strips = gram.par_col_chunks_mut(STRIP).enumerate().with_max_len(1);
        strips.try_for_each(|(index, strip)| self.fill_strip(strip, index * STRIP, meter))?;
        for j in 0..n {
            for i in 0..j {
                gram[(i, j)] = gram[(j, i)];
            }
        }
        Ok(gram)
    }

    /// Turns the lower triangle of XᵀX into the kernel's, in the columns from `first` on.
    fn fill_strip(
        &self,
        mut strip: MatMut<'_, f64>,
        first: usize,
        meter: &dyn Meter,
    ) -> Result<(), sharplaw_core::Error> {
        let d = self.x.nrows() as f64;
        let end = first + strip.ncols();
        let entries =
            (first..strip.nrows()).flat_map(|i| (first..end.min(i + 1)).map(move |j| (i, j)));
        let at_once = LAYERS_AT_ONCE.div_ceil(self.layers.len());
        let mut error = 0.0;
        for (count, (i, j)) in entries.enumerate() {
            if count % at_once == 0 {
                meter.spend(0.0)?;
            }
            let entry = &mut strip[(i, j - first)];
            let z = self.path(j);
            let (jet, _) = self.entry::<false>(i, self.x.col_as_slice(j), z, *entry / d)?;
            error = largest(&[error, share(jet.value.error, self.size(i, z))]);
            *entry = jet.value.value;
        }
        self.error.record(error);
        Ok(())
    }

    /// The kernel between `z` and each training point, and its gradient in `z`.
    ///
    /// Where the kernel has a conical peak, as the tangent kernel has at z = x_i if φ′ jumps, the
    /// gradient is the mean over the directions of approach.
    pub fn cross(&self, z: &[f64]) -> Result<Cross, Error> {
        let (d, b) = (z.len() as f64, scaled_norm(z));
        let (trace, layers) = self.trace(b)?;
        let path = Path {
            trace: &trace,
            layers: &layers,
        };
        let mut cross = Cross {
            diagonal: trace.diagonal,
            ..Cross::default()
        };
        let mut error = 0.0;
        for i in 0..self.trace_of.len() {
            let a = self.path(i).trace.input.rms.value;
            let inner = dot(self.x.col_as_slice(i), z) / d;
            let (jet, correlation) = self.entry::<true>(i, z, path, inner)?;
            let gradient = Gradient::of(jet, correlation, [a, b], d);
            let layer = self.layers.len();
            let gradient = gradient.ok_or(Error::Explodes { layer })?;
            let in_both = jet.value.error.max(gradient.error);
            error = largest(&[error, share(in_both, self.size(i, path))]);
            cross.values.push(jet.value.value);
            cross.along_x.push(gradient.along_x);
            cross.along_z.push(gradient.along_z);
        }
        self.error.record(error);
        Ok(cross)
    }

    /// The trace of a test point, and layers that serve it and the training points.
    fn trace(&self, scaled_norm: f64) -> Result<(Trace, Cow<'_, [Layer]>), Error> {
        let spec = self.network.spec;
        let mut trace = Trace::new(scaled_norm, self.x.nrows(), spec);
        let mut layers = Cow::Borrowed(&self.layers[..]);
        for l in 0..spec.depth {
            let deviation = trace.next_deviation(spec)?;
            if !layers[l].serves(deviation) {
                layers.to_mut()[l] = self.network.layer(l + 1, deviation)?;
            }
            trace.advance(&self.network, &layers[l])?;
        }
        Ok((trace, layers))
    }

    /// K(x_i, z) and the correlation of the inputs, given x_i·z/d.
    fn entry<const GRADIENT: bool>(
        &self,
        i: usize,
        coordinates: &[f64],
        z: Path,
        inner: f64,
    ) -> Result<(Jet, Correlation), Error> {
        let x = self.path(i);
        let norms = [x, z].map(|path| path.trace.input.rms.value);
        let correlation = Correlation::of_inputs(self.x.col_as_slice(i), coordinates, inner, norms);
        let jet = recursion::kernel::<GRADIENT>(&self.network, x, z, correlation)?;
        Ok((jet, correlation))
    }

    fn path(&self, i: usize) -> Path<'_> {
        Path {
            trace: &self.traces[self.trace_of[i]],
            layers: &self.layers,
        }
    }

    /// √(K(x_i, x_i)K(z, z)).
    fn size(&self, i: usize, z: Path) -> f64 {
        self.path(i).trace.diagonal.sqrt() * z.trace.diagonal.sqrt()
    }
}

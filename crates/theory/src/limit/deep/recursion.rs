//! One pair's way through the layers, with the derivatives in z carried forward.
//!
//! The kernel depends on z through ‖z‖ and τ = x·z/(‖x‖√d). So two derivatives make the gradient:
//! a radial one, in ln ‖z‖ at a fixed angle, and a transverse one, in τ at a fixed norm.

use sharplaw_activation::Order;

use super::correlation::{Correlation, Mapped, Mix};
use super::estimate::Estimate;
use super::homogeneous::Homogeneous;
use super::layer::{Layer, Network, in_layer};
use super::side::Side;
use super::spec::DeepSpec;
use super::trace::{Size, Stage, Trace};
use super::{integrated, summed};
use crate::Error;
use crate::limit::pair::slope_at_zero;

/// A function of the pair, and its two derivatives.
#[derive(Clone, Copy, Default)]
pub(super) struct Jet {
    pub value: Estimate,
    pub radial: Estimate,
    pub transverse: Estimate,
}

/// A point, with the layers that made its trace. The second point's serve both.
#[derive(Clone, Copy)]
pub(super) struct Path<'a> {
    pub trace: &'a Trace,
    pub layers: &'a [Layer],
}

/// The values of one layer at both points.
#[derive(Clone, Copy)]
struct Features {
    x: Size,
    z: Size,
    correlation: Correlation,
    /// The radial derivative of the cosine.
    radial: Estimate,
    /// The transverse derivative of the cosine times z's size, which is finite at z = 0 too.
    transverse: Estimate,
}

/// K(x, z), from the inputs' correlation. The derivatives are zero unless asked for.
pub(super) fn kernel<const GRADIENT: bool>(
    network: &Network,
    x: Path,
    z: Path,
    correlation: Correlation,
) -> Result<Jet, Error> {
    let spec = network.spec;
    let can_turn = x.trace.input.rms.value > 0.0 && !correlation.is_parallel();
    let mut features = Features {
        x: x.trace.input,
        z: z.trace.input,
        correlation,
        radial: Estimate::ZERO,
        transverse: Estimate::exact(f64::from(can_turn)),
    };
    let mut tangent = Jet::default().next::<GRADIENT>(spec, features, None);
    for l in 0..spec.depth {
        let stages = [x, z].map(|path| &path.trace.stages[l]);
        let (x_layer, z_layer) = (&x.layers[l], &z.layers[l]);
        let inputs = features.affine::<GRADIENT>(spec, stages);
        let activate = |activated: [_; 2], methods: [_; 2]| {
            let [x, z] = [0, 1].map(|i| Side {
                deviation: stages[i].deviation,
                activated: activated[i],
                integrand: network.integrand(methods[i]),
            });
            let features = inputs.activate::<GRADIENT>(x, z, methods[1].closed_form);
            features.map_err(|cause| in_layer(l + 1, z.deviation.rms.value, cause))
        };
        features = activate(
            stages.map(|stage| &stage.value),
            [&x_layer.value, &z_layer.value],
        )?;
        let slopes = stages[0].slope.as_ref().zip(stages[1].slope.as_ref());
        let methods = x_layer.slope.as_ref().zip(z_layer.slope.as_ref());
        if let Some((slopes, methods)) = slopes.zip(methods) {
            let slopes = activate(slopes.into(), methods.into())?;
            tangent = tangent.next::<GRADIENT>(spec, features, Some(slopes));
        }
    }
    Ok(if spec.tangent {
        tangent
    } else {
        features.inner::<GRADIENT>()
    })
}

impl Jet {
    /// Θˡ⁺¹ from Θˡ, and from φ and φ′ in layer l.
    fn next<const GRADIENT: bool>(
        self,
        spec: DeepSpec,
        values: Features,
        slopes: Option<Features>,
    ) -> Self {
        let inner = values.inner::<GRADIENT>();
        let gain = slopes.map_or_else(Self::default, Features::inner::<GRADIENT>);
        let scale = |term: Estimate| term * spec.weight_scale * spec.weight_scale;
        let bias = Estimate::exact(spec.bias) * spec.bias;
        let value = scale(inner.value + gain.value * self.value) + bias;
        if !GRADIENT {
            return Self { value, ..self };
        }
        let derivative =
            |of_inner, of_gain, own| scale(of_inner + of_gain * self.value + gain.value * own);
        Self {
            value,
            radial: derivative(inner.radial, gain.radial, self.radial),
            transverse: derivative(inner.transverse, gain.transverse, self.transverse),
        }
    }
}

impl Features {
    /// The mean product of the two points' values.
    fn inner<const GRADIENT: bool>(self) -> Jet {
        let (sizes, cosine) = (self.x.rms * self.z.rms, self.correlation.cosine());
        let mut jet = Jet {
            value: sizes * cosine,
            ..Jet::default()
        };
        if GRADIENT {
            jet.radial = sizes * (self.radial + cosine * self.z.growth);
            jet.transverse = self.x.rms * self.transverse;
        }
        jet
    }

    /// The next layer's pre-activations.
    fn affine<const GRADIENT: bool>(self, spec: DeepSpec, [x, z]: [&Stage; 2]) -> Self {
        let mut next = Self {
            x: x.deviation,
            z: z.deviation,
            transverse: self.transverse * spec.weight_scale,
            ..self
        };
        if spec.bias == 0.0 {
            return next;
        }
        next.correlation = self.correlation.biased(x.mix, z.mix);
        if GRADIENT {
            let Mix { weights, bias } = z.mix;
            let tilt = x.mix.weights * bias * self.correlation.cosine() - x.mix.bias * weights;
            next.radial = weights * (x.mix.weights * self.radial + bias * tilt * self.z.growth);
            next.transverse = x.mix.weights * next.transverse;
        }
        next
    }

    /// g of these pre-activations.
    fn activate<const GRADIENT: bool>(
        self,
        x: Side,
        z: Side,
        closed_form: Option<Homogeneous>,
    ) -> Result<Self, Error> {
        let mapped = correlate::<GRADIENT>(x, z, self.correlation, closed_form)?;
        let mut next = Self {
            x: x.activated.size,
            z: z.activated.size,
            correlation: mapped.correlation,
            radial: Estimate::ZERO,
            transverse: Estimate::ZERO,
        };
        if !GRADIENT || x.rms() == 0.0 {
            return Ok(next);
        }
        if self.z.rms.value == 0.0 {
            // ∂κ/∂t = E g′(u)·g′(0). That of φ′ is only ever multiplied by Θ, which is zero here.
            if z.integrand.g.order == Order::Value {
                let linear = x.activated.point.short.h[1] / x.rms();
                next.transverse = self.transverse * linear * slope_at_zero(z.integrand.g)?;
            }
            return Ok(next);
        }
        next.radial = mapped.by_norm * self.z.growth;
        // A cosine of ±1 is an extremum. Any cone there has no slope in the mean over directions.
        if !self.correlation.is_parallel() {
            next.radial = next.radial + mapped.by_cosine * self.radial;
            next.transverse = mapped.by_cosine * (self.transverse / self.z.rms) * next.z.rms;
        }
        Ok(next)
    }
}

/// The correlation of g(u) and g(v), by the fastest route that is accurate.
fn correlate<const GRADIENT: bool>(
    x: Side,
    z: Side,
    input: Correlation,
    closed_form: Option<Homogeneous>,
) -> Result<Mapped, Error> {
    let (a, b) = (x.deviation.rms.value, z.deviation.rms.value);
    if x.rms() == 0.0 || z.rms() == 0.0 {
        return Ok(Mapped::flat(Correlation::ZERO));
    }
    if a == b && input.is_parallel() && input.sign > 0.0 {
        return Ok(Mapped::flat(Correlation::ONE));
    }
    if let Some(form) = closed_form.filter(|_| a > 0.0 && b > 0.0) {
        return Ok(form.correlate(input));
    }
    match summed::correlate::<GRADIENT>(x, z, input)? {
        Some(mapped) => Ok(mapped),
        None => integrated::correlate::<GRADIENT>(x, z, input),
    }
}

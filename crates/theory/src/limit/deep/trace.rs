//! One point's way through the layers, which depends on its norm alone.

use sharplaw_linalg::norm;

use super::correlation::Mix;
use super::estimate::Estimate;
use super::layer::{Layer, Method, Network, in_layer};
use super::spec::DeepSpec;
use crate::Error;
use crate::limit::angle::cosine_error;
use crate::limit::point::Point;

/// The standard deviations whose squares, and the errors of those, f64 holds in full.
const LEAST: f64 = 1e-140;
const MOST: f64 = 1e140;

/// The root mean square of a layer's values at one point z.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub rms: Estimate,
    /// ∂ ln rms/∂ ln ‖z‖.
    pub growth: Estimate,
}

/// φ or φ′ of a layer's pre-activations.
pub(super) struct Activated {
    pub size: Size,
    pub point: Point,
}

/// One point in one layer.
pub(super) struct Stage {
    pub mix: Mix,
    /// Of the pre-activations.
    pub deviation: Size,
    pub value: Activated,
    pub slope: Option<Activated>,
}

pub(super) struct Trace {
    /// ‖z‖/√d.
    pub input: Size,
    pub stages: Vec<Stage>,
    /// K(z, z) of the layers so far.
    pub diagonal: f64,
}

impl Trace {
    /// Before the first layer, for a point of d coordinates.
    pub fn new(scaled_norm: f64, d: usize, spec: DeepSpec) -> Self {
        let input = Size {
            rms: Estimate::within(scaled_norm, 0.5 * cosine_error(d)),
            growth: Estimate::ONE,
        };
        Self {
            input,
            stages: Vec::with_capacity(spec.depth),
            diagonal: affine(input, spec).0.rms.value.powi(2),
        }
    }

    /// The memory of a trace that has all its series.
    pub fn bytes(spec: DeepSpec) -> f64 {
        let points = 1 + usize::from(spec.tangent);
        let stage = size_of::<Stage>() + points * Point::bytes();
        size_of::<Self>() as f64 + spec.depth as f64 * stage as f64
    }

    /// The standard deviation of the next layer's pre-activations.
    pub fn next_deviation(&self, spec: DeepSpec) -> Result<f64, Error> {
        let deviation = affine(self.output(), spec).0.rms.value;
        let layer = self.stages.len() + 1;
        (deviation <= MOST)
            .then_some(deviation)
            .ok_or(Error::Explodes { layer })
    }

    /// Goes through one more layer.
    pub fn advance(&mut self, network: &Network, layer: &Layer) -> Result<(), Error> {
        let spec = network.spec;
        let (deviation, mix) = affine(self.output(), spec);
        let activate = |method| {
            let activated = Activated::new(network, method, deviation);
            activated.map_err(|cause| in_layer(layer.number, deviation.rms.value, cause))
        };
        let value = activate(&layer.value)?;
        let slope = layer.slope.as_ref().map(activate).transpose()?;

        self.diagonal = match &slope {
            None => value.size.rms.value.powi(2),
            Some(slope) => {
                let variance = affine(value.size, spec).0.rms.value.powi(2);
                variance + (spec.weight_scale * slope.size.rms.value).powi(2) * self.diagonal
            }
        };
        let layer = layer.number;
        if self.diagonal.is_nan() || self.diagonal > MOST * MOST {
            return Err(Error::Explodes { layer });
        }
        let is_faint = value.size.rms.value > 0.0 && self.diagonal < LEAST * LEAST;
        if is_faint || value.underflows(network) {
            return Err(Error::DiesOut { layer });
        }
        self.stages.push(Stage {
            mix,
            deviation,
            value,
            slope,
        });
        Ok(())
    }

    fn output(&self) -> Size {
        let last = self.stages.last();
        last.map_or(self.input, |stage| stage.value.size)
    }
}

impl Activated {
    fn new(network: &Network, method: &Method, deviation: Size) -> Result<Self, Error> {
        let point = Point::new(network.integrand(method), deviation.rms.value)?;
        let series = &point.short;
        let rms = series.mean_square.sqrt();
        let inherited = deviation.rms.relative_error();
        let own = series.error + f64::EPSILON;
        // The growth changes with ln deviation at no more than about twice its own size.
        let change = 2.0 * (1.0 + series.growth.abs()) * (inherited + own);
        let growth = Estimate::new(series.growth, series.growth_error + change);
        let size = if rms < LEAST {
            Size {
                rms: Estimate::ZERO,
                growth: Estimate::ZERO,
            }
        } else {
            Size {
                rms: Estimate::within(rms, own + series.growth.abs() * inherited),
                growth: growth * deviation.growth,
            }
        };
        Ok(Self { size, point })
    }

    /// ∂ ln rms/∂ ln deviation, without the error that the deviation brings.
    pub fn own_growth(&self) -> Estimate {
        let series = &self.point.short;
        let rounding = (1.0 + series.growth.abs()) * series.error;
        Estimate::new(series.growth, series.growth_error + rounding)
    }

    /// Whether the size is zero though φ does not vanish on the inputs. Only φ with a kink can
    /// vanish on some inputs and not on all.
    fn underflows(&self, network: &Network) -> bool {
        let properties = &network.properties;
        let never_vanishes = properties.kinks.is_empty() && properties.moments.mean_square > 0.0;
        let is_positive =
            norm(&self.point.short.h) > 0.0 || (never_vanishes && self.point.norm > 0.0);
        self.size.rms.value == 0.0 && is_positive
    }
}

/// The pre-activations that follow values of the given size.
fn affine(input: Size, spec: DeepSpec) -> (Size, Mix) {
    let weighted = input.rms * spec.weight_scale;
    if spec.bias == 0.0 {
        let mix = Mix {
            weights: Estimate::ONE,
            bias: Estimate::ZERO,
        };
        return (
            Size {
                rms: weighted,
                ..input
            },
            mix,
        );
    }
    let deviation = weighted.value.hypot(spec.bias);
    let (weights, bias) = (weighted.value / deviation, spec.bias / deviation);
    let inherited = weighted.relative_error();
    let mix = Mix {
        weights: Estimate::within(weights, bias * bias * inherited + f64::EPSILON),
        bias: Estimate::within(bias, weights * weights * inherited + f64::EPSILON),
    };
    let size = Size {
        rms: Estimate::within(
            deviation,
            weights * weights * inherited + 0.5 * f64::EPSILON,
        ),
        growth: mix.weights * mix.weights * input.growth,
    };
    (size, mix)
}

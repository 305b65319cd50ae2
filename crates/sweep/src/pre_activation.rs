//! Whether φ(w·x) keeps its digits at the sizes that w·x has in a trial.
//!
//! The estimates in `accuracy` take every feature to be right to rounding. That fails where w·x is
//! so large that its own rounding moves φ, and where the formula of φ cancels, as cos(x) − 1 does
//! near zero.

use faer::MatRef;
use sharplaw_activation::Order;
use sharplaw_features::{Architecture, NamedActivation};
use sharplaw_linalg::{map_columns, norm};

/// The relative error of a feature that is passed over.
const ALLOWED: f64 = 1e-7;

/// Multiples of a size at which φ is tried. None is round, since kinks are.
const PLACES: [f64; 8] = [
    -1.9137, -1.1071, -0.6823, -0.3137, 0.2917, 0.7159, 1.1393, 1.8761,
];

const TOO_LONG: &str = "some points are so long that digits are lost in w·x, where φ still varies, \
    so S or f may be off by more than 1e-5: centre or rescale the data";

const CANCELS: &str = "digits are lost inside φ at the size that w·x has here, so S or f may be off by \
    more than 1e-5: rescale the data, or write φ without cancellation, as expm1(x) for exp(x) - 1";

type Sample = [f64; PLACES.len()];

/// The size of w·x, which is ‖x‖/√d.
#[derive(Clone, Copy)]
pub(crate) struct PreActivationSize {
    /// Over the training points.
    pub typical: f64,
    /// Over those and the test points.
    largest: f64,
}

impl PreActivationSize {
    pub fn of(x: MatRef<'_, f64>, z: MatRef<'_, f64>) -> Self {
        let root_d = (x.nrows() as f64).sqrt();
        let [train, test] = [x, z].map(|points| map_columns(points, norm));
        let longest = train.iter().chain(&test).copied().fold(0.0, f64::max);
        Self {
            typical: norm(&train) / (x.ncols() as f64).sqrt() / root_d,
            largest: longest / root_d,
        }
    }

    /// The same with a weight scale and biases.
    fn in_layer(self, layer: Architecture) -> Self {
        let scaled = |size: f64| (layer.weight_scale * size).hypot(layer.bias);
        Self {
            typical: scaled(self.typical),
            largest: scaled(self.largest),
        }
    }

    /// Why digits are lost, if they are. Where φ fails, the cell itself says so.
    pub fn warning(
        self,
        activation: &NamedActivation,
        layers: Architecture,
    ) -> Option<&'static str> {
        let mut size = self.in_layer(layers);
        let moves = |order| size.rounding_moves(activation, order) == Some(true);
        if moves(Order::Value) || moves(Order::First) {
            return Some(TOO_LONG);
        }
        for _ in 0..layers.depth {
            if size.cancels(activation)? {
                return Some(CANCELS);
            }
            size = size.after(activation)?.in_layer(layers);
        }
        None
    }

    /// Roughly, the size of φ at this size. None once it is too small for its digits to be told.
    fn after(self, activation: &NamedActivation) -> Option<Self> {
        let places = PLACES.map(|place| place * self.typical);
        let typical = norm(&sample(activation, Order::Value, places)?) / norm(&PLACES);
        let largest = typical;
        (typical > 1e-150).then_some(Self { typical, largest })
    }

    fn rounding_moves(self, activation: &NamedActivation, order: Order) -> Option<bool> {
        const NUDGE: f64 = 4.0 * f64::EPSILON;
        if NUDGE * self.largest <= ALLOWED {
            return Some(false);
        }
        let places = PLACES.map(|place| place * self.largest);
        let values = sample(activation, order, places)?;
        let nudged = sample(activation, order, places.map(|u| u * (1.0 + NUDGE)))?;
        let changes: Sample = std::array::from_fn(|i| nudged[i] - values[i]);
        Some(norm(&changes) > ALLOWED * norm(&values))
    }

    /// Holds the rise of φ over a short step against Simpson's rule for φ′.
    fn cancels(self, activation: &NamedActivation) -> Option<bool> {
        if activation.properties().ok()?.wrong_derivative.is_some() {
            return Some(false);
        }
        let step = 1e-5 * self.typical.min(1.0);
        let middle = PLACES.map(|place| place * self.typical);
        let (left, right) = (middle.map(|u| u - step), middle.map(|u| u + step));
        let value = |places| sample(activation, Order::Value, places);
        let slope = |places| sample(activation, Order::First, places);
        let (from, to) = (value(left)?, value(right)?);
        let (first, second, third) = (slope(left)?, slope(middle)?, slope(right)?);
        let defects: Sample = std::array::from_fn(|i| {
            let mean_slope = (first[i] + 4.0 * second[i] + third[i]) / 6.0;
            to[i] - from[i] - (right[i] - left[i]) * mean_slope
        });
        Some(norm(&defects) > ALLOWED * norm(&from))
    }
}

fn sample(activation: &NamedActivation, order: Order, places: Sample) -> Option<Sample> {
    let mut values = Sample::default();
    let outcome = activation.function.eval(order, &places, &mut values);
    outcome.ok().map(|()| values)
}

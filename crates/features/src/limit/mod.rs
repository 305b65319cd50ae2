//! A model at infinite width: f(z) = Σ_i α_i K(x_i, z), with K the limit of the kernel over p.

mod points;

use std::sync::Arc;

use faer::{Mat, MatMut, MatRef};
use sharplaw_activation::Order;
use sharplaw_core::{Array, Cost, Error, Evaluation, Meter, Predictor, Pullback, Sizes};
use sharplaw_linalg::Storage;
use sharplaw_solvers::Tiles;
use sharplaw_theory::{ClosedForms, DeepLimitKernel, DeepSpec, Effort, LimitKernel};

use crate::architecture::Architecture;
use crate::layer::Points;
use crate::learned::Learned;
use crate::response::{evaluate_in_pieces, points_at_once, pull_back_in_pieces};
use crate::whole::{BuiltKernel, KernelAtPoints, KernelInputs, WholeKernel};
pub use points::LimitPoints;
use points::{ENTRIES_A_POINT, ENTRY_WORK};

/// Marks an α that belongs to the kernel of [`Effort::Utmost`].
const UTMOST: &str = "utmost";

/// The effort behind the kernel that α was solved with.
pub(crate) fn effort_of(learned: &Learned) -> Effort {
    match learned.0.contains_key(UTMOST) {
        true => Effort::Utmost,
        false => Effort::Usual,
    }
}

/// The limit of a model's kernel.
#[derive(Clone, Copy)]
pub(crate) enum Limit {
    /// One of the paper's.
    TwoLayer(ClosedForms),
    /// One with more layers, a weight scale or biases.
    Deep(DeepSpec),
}

impl Limit {
    /// That of the last layer's features, or of the `tangent` features.
    pub fn deep(architecture: Architecture, tangent: bool) -> Self {
        Self::Deep(DeepSpec {
            depth: architecture.depth,
            weight_scale: architecture.weight_scale,
            bias: architecture.bias,
            tangent,
        })
    }

    /// The work of one entry among `n` points, without their inner product.
    fn entry_work(self, n: f64) -> f64 {
        match self {
            Self::TwoLayer(_) => LimitKernel::entry_work(n as usize),
            Self::Deep(spec) => spec.depth as f64 * (1.0 + f64::from(spec.tangent)) * ENTRY_WORK,
        }
    }

    /// The work of expanding φ at a point's norm, or its share of a table.
    fn point_work(self, n: f64) -> f64 {
        self.entry_work(n) * ENTRIES_A_POINT
    }
}

impl WholeKernel for Limit {
    fn order(&self) -> Order {
        match self {
            Self::TwoLayer(ClosedForms::Rf) => Order::Value,
            Self::TwoLayer(ClosedForms::Ntk) => Order::First,
            Self::Deep(spec) if spec.tangent => Order::First,
            Self::Deep(_) => Order::Value,
        }
    }

    fn closed_forms(&self) -> Option<ClosedForms> {
        match *self {
            Self::TwoLayer(forms) => Some(forms),
            Self::Deep(_) => None,
        }
    }

    fn has_features(&self) -> bool {
        false
    }

    fn max_rank(&self, _d: f64, _k: f64) -> f64 {
        f64::INFINITY
    }

    fn cost(&self, Sizes { d, n, .. }: Sizes) -> Cost {
        let held = match *self {
            Self::TwoLayer(_) => LimitKernel::bytes(n as usize),
            Self::Deep(spec) => DeepLimitKernel::bytes(spec, n as usize),
        };
        Cost {
            bytes: Storage::<f64>::bytes(n, n) + held,
            work: n * n / 2.0 * (self.entry_work(n) + 2.0 * d) + n * self.point_work(n),
        }
    }

    fn tiled_cost(&self, sizes: Sizes) -> Option<Cost> {
        let bytes = LimitKernel::bytes(sizes.n as usize);
        matches!(self, Self::TwoLayer(_)).then(|| Cost {
            bytes,
            ..self.cost(sizes)
        })
    }

    fn points_cost(&self, sizes: Sizes) -> Cost {
        let Sizes { d, n, points, .. } = sizes;
        Cost {
            work: points * (n * (2.0 * self.entry_work(n) + 4.0 * d) + self.point_work(n)),
            ..LimitPoints::cost(sizes)
        }
    }

    fn evaluation_cost(&self, sizes: Sizes) -> Cost {
        let Sizes { d, n, outputs, .. } = sizes;
        let points = sizes.points.min(points_at_once(outputs as usize) as f64);
        let piece = self.points_cost(Sizes { points, ..sizes });
        let results = outputs * (2.0 * n + (sizes.points + 2.0 * points) * (d + 1.0));
        Cost {
            bytes: piece.bytes + 8.0 * results,
            work: self.points_cost(sizes).work
                + (outputs - 1.0) * sizes.points * n * (2.0 * d + 100.0),
        }
    }

    fn build(
        &self,
        inputs: KernelInputs<'_>,
        _: &dyn Meter,
    ) -> Result<Box<dyn BuiltKernel>, Error> {
        let KernelInputs { points, effort, .. } = inputs;
        let function = inputs.activation.function.clone();
        let properties = inputs.activation.properties()?.clone();
        let (x, n) = (points.all.clone(), points.n);
        let entries = match *self {
            Self::TwoLayer(forms) => Entries::TwoLayer(TwoLayer(LimitKernel::new(
                function, properties, forms, x, n, effort,
            )?)),
            Self::Deep(spec) => Entries::Deep(DeepLimitKernel::new(
                function, properties, spec, x, n, effort,
            )?),
        };
        Ok(Box::new(Built {
            limit: *self,
            entries: Arc::new(entries),
            effort,
            points,
        }))
    }
}

enum Entries {
    TwoLayer(TwoLayer),
    Deep(DeepLimitKernel),
}

struct TwoLayer(LimitKernel);

impl Tiles for TwoLayer {
    fn tile(
        &self,
        corner: [usize; 2],
        out: MatMut<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<(), Error> {
        let above_diagonal = if corner[0] == corner[1] {
            out.ncols().pow(2) / 2
        } else {
            0
        };
        meter.spend((out.nrows() * out.ncols() - above_diagonal) as f64 * self.0.tile_work())?;
        Ok(self.0.tile(corner, out)?)
    }

    fn entry_error(&self) -> f64 {
        self.0.relative_error()
    }
}

#[derive(Clone)]
struct Built {
    limit: Limit,
    entries: Arc<Entries>,
    effort: Effort,
    points: Points,
}

impl Built {
    fn points_at<'a>(
        &'a self,
        z: MatRef<'a, f64>,
        meter: &dyn Meter,
    ) -> Result<LimitPoints<'a>, Error> {
        let entries = &*self.entries;
        let cross = |z: &[f64], inner: &[f64]| match entries {
            Entries::TwoLayer(TwoLayer(kernel)) => kernel.cross_given(z, inner),
            Entries::Deep(kernel) => kernel.cross(z),
        };
        let entry_work = 2.0 * self.limit.entry_work(self.points.n as f64);
        LimitPoints::of(&cross, entry_work, self.points.x(), z, meter)
    }
}

impl BuiltKernel for Built {
    fn gram(&self, meter: &dyn Meter) -> Result<Mat<f64>, Error> {
        let (d, n) = self.points.x().shape();
        let sizes = Sizes {
            d: d as f64,
            n: n as f64,
            ..Sizes::default()
        };
        meter.spend(self.limit.cost(sizes).work)?;
        match &*self.entries {
            Entries::TwoLayer(TwoLayer(kernel)) => Ok(kernel.gram()?),
            Entries::Deep(kernel) => kernel.gram(meter),
        }
    }

    fn tiles(&self) -> Option<&dyn Tiles> {
        match &*self.entries {
            Entries::TwoLayer(kernel) => Some(kernel),
            Entries::Deep(_) => None,
        }
    }

    fn features(&self) -> Option<MatRef<'_, f64>> {
        None
    }

    fn entry_error(&self) -> f64 {
        match &*self.entries {
            Entries::TwoLayer(TwoLayer(kernel)) => kernel.relative_error(),
            Entries::Deep(kernel) => kernel.relative_error(),
        }
    }

    fn at<'a>(
        &'a self,
        z: MatRef<'a, f64>,
        meter: &'a dyn Meter,
    ) -> Result<Box<dyn KernelAtPoints + 'a>, Error> {
        Ok(Box::new(self.points_at(z, meter)?))
    }

    fn predictor(&self, alphas: &[&[f64]]) -> Arc<dyn Predictor> {
        Arc::new(Model {
            kernel: self.clone(),
            alphas: alphas.iter().map(|alpha| alpha.to_vec()).collect(),
        })
    }
}

/// One fitted model.
struct Model {
    kernel: Built,
    alphas: Vec<Vec<f64>>,
}

impl Predictor for Model {
    fn outputs(&self) -> usize {
        self.alphas.len()
    }

    fn learned(&self) -> Vec<Array<'_>> {
        let is_utmost = self.kernel.effort == Effort::Utmost;
        Vec::from_iter(is_utmost.then(|| Array::vector(UTMOST, &[1.0])))
    }

    fn evaluate(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error> {
        let step = points_at_once(self.outputs());
        evaluate_in_pieces(z, self.outputs(), step, |z| {
            let at_points = self.kernel.points_at(z, meter)?;
            let outputs = self.alphas.iter().map(|alpha| at_points.model(alpha));
            Ok(Evaluation::stack(outputs.collect()))
        })
    }

    fn pull_back(
        &self,
        z: MatRef<'_, f64>,
        weights: MatRef<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<Pullback, Error> {
        let step = points_at_once(self.outputs());
        pull_back_in_pieces(z, weights, step, |z, weights| {
            let at_points = self.kernel.points_at(z, meter)?;
            Ok(at_points.pull_back(&self.alphas, weights))
        })
    }
}

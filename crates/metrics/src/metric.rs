//! What the rest of sharplaw needs to know of a group of columns.

use std::fmt;

use sharplaw_core::{Column, Cost, Error, Key, KeyValues, Measurements, Sizes};
use sharplaw_features::Family;

use crate::views::{Case, DataView, Findings, KernelView, ModelView, Unfitted};

/// What a metric needs besides f and ∇f at the test points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// K as a matrix. A family without a fixed kernel is then not measured.
    pub kernel: bool,
    /// The kernel of the centred features, where they can be centred.
    pub centring: bool,
    /// E(z) at each test point.
    pub interaction: bool,
    /// The model as a predictor, solved to rounding, since a search can turn on the last digits.
    pub predictor: bool,
    /// The same in f32, if it has that form, to search on.
    pub single: bool,
    /// Features that are the outputs of one layer of neurons. Other families are then not measured.
    pub neurons_as_features: bool,
}

impl Needs {
    /// What any of these metrics needs.
    pub fn of(metrics: &[&dyn Metric]) -> Self {
        let any = |need: fn(Self) -> bool| metrics.iter().any(|metric| need(metric.needs()));
        Self {
            kernel: any(|needs| needs.kernel),
            centring: any(|needs| needs.centring),
            interaction: any(|needs| needs.interaction),
            predictor: any(|needs| needs.predictor),
            single: any(|needs| needs.single),
            neurons_as_features: any(|needs| needs.neurons_as_features),
        }
    }
}

/// What an experiment runs, as far as that decides its columns.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// Its families.
    pub families: &'a [&'static dyn Family],
    /// Its metrics.
    pub metrics: &'a [&'static dyn Metric],
    /// Some of its cells are fitted by descent, though their family need not be.
    pub gradient_descent: bool,
}

impl Scope<'_> {
    /// Whether some family's features can be centred.
    pub(crate) fn has_centring(&self) -> bool {
        let mut features = self.families.iter().filter_map(|family| family.features());
        features.any(|features| features.is_hidden_layer())
    }

    pub(crate) fn has(&self, metric: &dyn Metric) -> bool {
        self.metrics.iter().any(|own| own.extra() == metric.extra())
    }
}

/// What measuring one fitted model takes.
#[derive(Clone, Copy, Debug, Default)]
pub struct MetricCost {
    /// The metric's own memory and work.
    pub own: Cost,
    /// The calls of the predictor.
    pub calls: f64,
    /// The most points in one call.
    pub points_a_call: f64,
}

impl MetricCost {
    /// The cost of doing `next` after this has given back its memory.
    pub fn then(self, next: Self) -> Self {
        let points_a_call = self.points_a_call.max(next.points_a_call);
        let points = self.calls * self.points_a_call + next.calls * next.points_a_call;
        Self {
            own: self.own.then(next.own),
            calls: points / points_a_call.max(1.0),
            points_a_call,
        }
    }
}

/// A group of columns. Of the five stages that can fill them, a metric takes those that it needs.
pub trait Metric: Sync {
    /// The word in `extra` that asks for it; none if it is always measured.
    fn extra(&self) -> Option<&'static str>;

    /// Its columns in such an experiment. The first must not depend on the scope: a stored row is
    /// known by it to have been measured.
    fn columns(&self, scope: &Scope<'_>) -> Vec<&'static Column>;

    /// What it needs.
    fn needs(&self) -> Needs;

    /// What it costs for one model, apart from [`Metric::measure_at`].
    fn cost(&self, sizes: Sizes) -> MetricCost;

    /// What [`Metric::measure_at`] costs.
    fn cost_at(&self, _sizes: Sizes, _keys: &KeyValues) -> MetricCost {
        MetricCost::default()
    }

    /// What [`Metric::measure_data`] costs, for cells whose largest sizes these are.
    fn data_cost(&self, _cases: &[Case<'_>], _sizes: Sizes) -> Cost {
        Cost::default()
    }

    /// The keys that it reads. Each value of one has a row of its own.
    fn keys(&self) -> Vec<&'static Key> {
        Vec::new()
    }

    /// The arrays that it can add to `save`.
    fn arrays(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Fills what follows from the cell alone. This is done when the table is laid out, and so
    /// reaches rows that were stored earlier.
    fn derive(&self, _case: &Case<'_>, _row: &mut Measurements) {}

    /// Measures the data of cells that share φ and their layers, before any is fitted.
    fn measure_data(&self, _data: &DataView<'_>, _cells: &mut [Unfitted<'_>]) -> Result<(), Error> {
        Ok(())
    }

    /// Measures a kernel, for each of the shifts that a ridge adds to its diagonal.
    fn measure_kernel(
        &self,
        _kernel: &KernelView<'_>,
        _by_shift: &mut [(f64, Findings)],
    ) -> Result<(), Error> {
        Ok(())
    }

    /// Measures a fitted model.
    fn measure(&self, _model: &ModelView<'_>, _findings: &mut Findings) -> Result<(), Error> {
        Ok(())
    }

    /// Measures a fitted model at one value of each of [`Metric::keys`].
    fn measure_at(
        &self,
        _model: &ModelView<'_>,
        _keys: &KeyValues,
        _findings: &mut Findings,
    ) -> Result<(), Error> {
        Ok(())
    }
}

impl dyn Metric {
    /// Whether it has anything to say of this family.
    pub fn applies_to(&self, family: &'static dyn Family) -> bool {
        let needs = self.needs();
        let has_neurons = || family.features().is_some_and(|own| own.is_hidden_layer());
        (!needs.kernel || family.has_kernel()) && (!needs.neurons_as_features || has_neurons())
    }
}

impl fmt::Debug for dyn Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.extra().unwrap_or("always"))
    }
}

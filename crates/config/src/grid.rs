//! The product of everything that is swept.

use sharplaw_sweep::{Cell, Model, Width};

use crate::axis::Axis;
use crate::error::Result;
use crate::limits::{self, grouped};
use crate::place::Place;

#[derive(Clone, Debug)]
pub struct Grid {
    pub models: Vec<Model>,
    pub activations: usize,
    pub n: Axis,
    pub k: Axis,
    pub ridges: Vec<f64>,
    /// Empty without a network.
    pub output_scales: Vec<f64>,
    /// Empty without attacks.
    pub deltas: Vec<f64>,
    pub trials: usize,
    pub trials_place: Place,
}

impl Grid {
    /// Checks every size, and that the sweep over these d is within the limits. Its work is
    /// bounded by those limits, however many cells were asked for.
    pub fn check(&self, dimensions: &[usize]) -> Result<()> {
        let (mut cells, mut sizes) = (0.0, Vec::new());
        for (done, &d) in dimensions.iter().enumerate() {
            let d = d as f64;
            let samples = self.n.count(&[d])?;
            let ns = self.n.values(&[d])?;
            // Repeats count too, or ranges that round to a few sizes could take for ever to list.
            let share = samples / ns.len() as f64;
            for (index, &n) in ns.iter().enumerate() {
                let each = self.k.count(&[d, n])? * self.cells_of_a_size() * share;
                if cells + each > limits::CELLS as f64 + 0.5 {
                    let later = (dimensions.len() - done - 1) * ns.len();
                    let total = cells + each * (ns.len() - index + later) as f64;
                    return Err(self.k.place.error(format!(
                        "this sweep has about {} cells, and the limit is {}; \
                         shorten its lists, or split it into several configs",
                        grouped(total),
                        grouped(limits::CELLS as f64),
                    )));
                }
                cells += each;
                sizes.push([d, n]);
            }
        }
        let rows = cells.round() * self.trials as f64;
        if rows > limits::ROWS as f64 {
            return Err(self.trials_place.error(format!(
                "{} trials of {} cells make {} rows, and the limit is {}; take fewer of either",
                grouped(self.trials as f64),
                grouped(cells),
                grouped(rows),
                grouped(limits::ROWS as f64),
            )));
        }
        sizes
            .iter()
            .try_for_each(|sizes| self.k.values(sizes).map(drop))
    }

    /// How many cells share one d, n and k.
    fn cells_of_a_size(&self) -> f64 {
        let models = self.models.iter();
        let variants: usize = models
            .map(|&model| self.scales_of(model).len().max(1))
            .sum();
        let counts = [
            variants,
            self.activations,
            self.ridges.len(),
            self.deltas.len().max(1),
        ];
        counts.iter().map(|&count| count as f64).product()
    }

    fn scales_of(&self, model: Model) -> &[f64] {
        match model {
            Model::Network => &self.output_scales,
            Model::Rf | Model::Ntk => &[],
        }
    }

    /// The cells in dimension `d`, in the order of the results' columns.
    pub fn cells(&self, d: usize) -> Result<Vec<Cell>> {
        self.check(&[d])?;
        let mut sizes = Vec::new();
        for n in self.n.values(&[d as f64])? {
            for k in self.k.values(&[d as f64, n])? {
                let k = match k.is_finite() {
                    true => Width::Finite(k as usize),
                    false => Width::Infinite,
                };
                sizes.push((n as usize, k));
            }
        }
        let deltas = some_or_none(&self.deltas);
        let mut cells = Vec::new();
        for &model in &self.models {
            let scales = some_or_none(self.scales_of(model));
            let all =
                itertools::iproduct!(0..self.activations, &sizes, &self.ridges, &scales, &deltas);
            cells.extend(all.map(
                |(activation, &(n, k), &ridge, &output_scale, &delta)| Cell {
                    model,
                    activation,
                    n,
                    k,
                    ridge,
                    output_scale,
                    delta,
                },
            ));
        }
        Ok(cells)
    }
}

/// Each value, or one `None` where the key does not apply.
fn some_or_none(values: &[f64]) -> Vec<Option<f64>> {
    match values {
        [] => vec![None],
        _ => values.iter().copied().map(Some).collect(),
    }
}

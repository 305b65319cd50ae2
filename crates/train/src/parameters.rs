//! A matrix of parameters, with what an optimiser keeps for it.

use faer::{Accum, MatMut, MatRef};
use rayon::prelude::*;
use sharplaw_core::Cost;
use sharplaw_linalg::Aligned;

use crate::error::Error;
use crate::gradients::Gradients;
use crate::optimiser::{Optimiser, Step, Tile, Trainable};

/// The entries of a tile, so that its gradient is still in cache when it is applied.
const TILE_ENTRIES: usize = 1 << 15;

/// The fewest columns of a tile, below which the product that gives its gradient slows down.
const TILE_COLUMNS: usize = 64;

/// The work of an update, for each byte of state.
const UPDATE_WORK: f64 = 4.0;

/// A column-major matrix that is trained, or that is frozen and keeps nothing but its values.
pub struct Parameters<T> {
    rows: usize,
    columns: usize,
    values: Aligned<T>,
    gradients: Gradients<T>,
    /// For each tile in turn: its compensation and Adam's moments.
    state: Aligned<T>,
    optimiser: Option<Optimiser>,
}

/// The arrays of state.
fn arrays(optimiser: Option<Optimiser>) -> usize {
    optimiser.map_or(0, |optimiser| 1 + optimiser.moments())
}

impl<T: Trainable> Parameters<T> {
    /// A matrix with these entries, which is frozen if it has no optimiser.
    pub fn new(
        (rows, columns): (usize, usize),
        entry: impl Fn(usize, usize) -> f64,
        optimiser: Option<Optimiser>,
    ) -> Self {
        let stride = Self::stride(rows);
        let mut values = Aligned::zeros(stride * columns, 1);
        for (j, column) in values.entries_mut().chunks_mut(stride).enumerate() {
            for (i, value) in column[..rows].iter_mut().enumerate() {
                *value = T::round_from(entry(i, j));
            }
        }
        let tile_columns = Self::tile_columns(rows).min(columns);
        let tiles = optimiser.map_or(0, |_| columns.div_ceil(tile_columns));
        Self {
            rows,
            columns,
            gradients: Gradients::new(tiles, stride * tile_columns),
            state: Aligned::zeros(arrays(optimiser) * stride * columns, 1),
            values,
            optimiser,
        }
    }

    /// The memory of such a matrix, and the work of one update.
    pub fn cost(rows: f64, columns: f64, optimiser: Option<Optimiser>) -> Cost {
        let stride = Self::stride(rows as usize) as f64;
        let state = arrays(optimiser) as f64 * stride * columns;
        let tile_columns = columns.min(Self::tile_columns(rows as usize) as f64);
        let tiles = optimiser.map_or(0.0, |_| (columns / tile_columns).ceil());
        let bytes_of = |entries: f64| Aligned::<T>::bytes(entries, 1.0);
        let gradients = tiles * bytes_of(stride * tile_columns);
        let bytes = bytes_of(stride * columns) + gradients + bytes_of(state);
        let work = UPDATE_WORK * size_of::<T>() as f64 * state;
        Cost { bytes, work }
    }

    /// An odd number of cache lines, so that the entries of a row fall in different cache sets.
    /// The padding has no gradient, and stays zero.
    fn stride(rows: usize) -> usize {
        let line = 64 / size_of::<T>();
        match rows < 128 {
            true => rows.max(1),
            false => (rows.div_ceil(line) | 1) * line,
        }
    }

    fn tile_columns(rows: usize) -> usize {
        (TILE_ENTRIES / Self::stride(rows)).max(TILE_COLUMNS)
    }

    /// The entries of a whole tile.
    fn tile_length(&self) -> usize {
        Self::stride(self.rows) * Self::tile_columns(self.rows)
    }

    /// Whether it has an optimiser.
    pub fn is_trained(&self) -> bool {
        self.optimiser.is_some()
    }

    /// The values.
    pub fn view(&self) -> MatRef<'_, T> {
        let stride = Self::stride(self.rows);
        MatRef::from_column_major_slice_with_stride(
            self.values.entries(),
            self.rows,
            self.columns,
            stride,
        )
    }

    /// The sum of the steps that an entry has taken from `start`, with the digits that its value
    /// cannot hold.
    pub fn movement(&self, i: usize, j: usize, start: f64) -> f64 {
        let index = j * Self::stride(self.rows) + i;
        let first = index - index % self.tile_length();
        let values = self.values.entries();
        let tile = arrays(self.optimiser) * first;
        let compensation = self.state.entries().get(tile + (index - first));
        let held = values[index].into() - T::round_from(start).into();
        held + compensation.map_or(0.0, |&rest| rest.into())
    }

    /// Has `sum` replace the gradient or add to it, as `accumulate` says that it will, and then takes
    /// `step` if there is one. Both happen a tile at a time, on all threads. `sum` gets a tile's first
    /// column and its gradient.
    pub fn update(
        &mut self,
        sum: impl Fn(usize, MatMut<'_, T>) + Sync,
        accumulate: Accum,
        step: Option<Step>,
    ) -> Result<(), Error> {
        if !self.is_trained() {
            return Ok(());
        }
        let rows = self.rows;
        let stride = Self::stride(rows);
        let length = self.tile_length();
        let state_length = arrays(self.optimiser) * length;
        let values = self.values.entries_mut().par_chunks_mut(length);
        let tiles = values.zip(self.state.entries_mut().par_chunks_mut(state_length));
        let finite = tiles.enumerate().all(|(index, (values, state))| {
            // A gradient that is used at once need never leave the cache.
            let mut buffer = match accumulate == Accum::Replace && step.is_some() {
                true => self.gradients.any(),
                false => self.gradients.of_tile(index),
            };
            let gradient = &mut buffer.entries_mut()[..values.len()];
            let mut state = state.chunks_mut(values.len());
            let [compensation, first_moment, second_moment] =
                std::array::from_fn(|_| state.next().unwrap_or_default());
            let padded =
                MatMut::from_column_major_slice_mut(gradient, stride, values.len() / stride);
            sum(index * length / stride, padded.subrows_mut(0, rows));
            let tile = Tile {
                values,
                gradient,
                compensation,
                first_moment,
                second_moment,
            };
            step.is_none_or(|step| T::update(tile, step))
        });
        finite.then_some(()).ok_or(Error::Overflow)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(optimiser: Optimiser, number: usize, weight_decay: f64) -> Option<Step> {
        Some(Step {
            optimiser,
            learning_rate: 0.05,
            number,
            weight_decay,
        })
    }

    fn fill<T: Trainable>(entry: impl Fn(usize, usize) -> f64) -> impl Fn(usize, MatMut<'_, T>) {
        move |first, mut tile| {
            for j in 0..tile.ncols() {
                for i in 0..tile.nrows() {
                    tile[(i, j)] = T::round_from(entry(i, first + j));
                }
            }
        }
    }

    #[test]
    fn each_rule_follows_its_recursion_in_every_tile() {
        let start = |i: usize, j: usize| ((3 * i + j) as f64).sin();
        let gradient = |t: usize, i: usize, j: usize| ((t * i + 7 * j) as f64).cos() / 100.0;
        for optimiser in [Optimiser::Sgd, Optimiser::Adam] {
            let mut parameters = Parameters::<f64>::new((130, 500), start, Some(optimiser));
            for t in 1..=4 {
                let accumulate = fill(|i, j| gradient(t, i, j));
                parameters
                    .update(accumulate, Accum::Replace, step(optimiser, t, 0.01))
                    .unwrap();
            }
            for (i, j) in [(0, 0), (129, 0), (64, 250), (129, 499)] {
                let (mut theta, mut m, mut v) = (start(i, j), 0.0, 0.0);
                for t in 1..=4 {
                    let g = gradient(t, i, j) + 0.01 * theta;
                    m = 0.9 * m + 0.1 * g;
                    v = 0.999 * v + 0.001 * g * g;
                    let m_hat = m / (1.0 - 0.9_f64.powi(t as i32));
                    let v_hat = v / (1.0 - 0.999_f64.powi(t as i32));
                    theta -= match optimiser {
                        Optimiser::Sgd => 0.05 * g,
                        Optimiser::Adam => 0.05 * m_hat / (v_hat.sqrt() + 1e-8),
                    };
                }
                assert!((parameters.view()[(i, j)] - theta).abs() < 1e-13);
            }
        }
    }

    #[test]
    fn idle_moments_never_become_subnormal() {
        let mut parameters = Parameters::<f32>::new((1, 1), |_, _| 1.0, Some(Optimiser::Adam));
        for t in 1..2000 {
            let accumulate = fill(|_, _| f64::from(t == 1));
            parameters
                .update(accumulate, Accum::Replace, step(Optimiser::Adam, t, 0.0))
                .unwrap();
            assert!(
                !parameters
                    .state
                    .entries()
                    .iter()
                    .any(|entry| entry.is_subnormal())
            );
        }
    }

    #[test]
    fn steps_below_the_last_digit_add_up() {
        let mut parameters = Parameters::<f32>::new((130, 500), |_, _| 1.1, Some(Optimiser::Sgd));
        let gradient = |i: usize, j: usize| 1e-10 * (i + j + 1) as f64;
        for t in 1..=50 {
            parameters
                .update(fill(gradient), Accum::Replace, step(Optimiser::Sgd, t, 0.0))
                .unwrap();
        }
        for (i, j) in [(0, 0), (64, 250), (129, 499)] {
            let expected = -50.0 * 0.05 * gradient(i, j);
            assert!((parameters.movement(i, j, 1.1) / expected - 1.0).abs() < 1e-5);
        }
    }

    #[test]
    fn a_second_moment_that_overflows_is_an_error() {
        let mut parameters = Parameters::<f32>::new((1, 1), |_, _| 1.0, Some(Optimiser::Adam));
        let updated = parameters.update(
            fill(|_, _| 1e25),
            Accum::Replace,
            step(Optimiser::Adam, 1, 0.0),
        );
        assert_eq!(updated, Err(Error::Overflow));
    }
}

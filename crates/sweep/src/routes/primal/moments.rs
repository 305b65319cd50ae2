//! HᵀH and HᵀY, grown a block of samples at a time.

use faer::{Mat, MatRef};
use sharplaw_core::Error;
use sharplaw_features::{Float, SampleFeatures};
use sharplaw_linalg::{Storage, add_gram, column, dot, for_each_column, map_columns, multiply_add};

use crate::problem::{Problem, largest_k};
use crate::trial::Trial;

pub(super) struct Moments<'a> {
    trial: &'a Trial<'a>,
    /// The lower triangle of HᵀH over the first `summed` samples.
    gram: Storage<f64>,
    pub summed: usize,
    in_single: bool,
    /// For each set of labels and each output, its problem of the most samples.
    labellings: Vec<&'a Problem>,
    /// Hᵀy for each of those, over the first `n` samples.
    rhs: Mat<f64>,
    n: usize,
    /// The trace of HᵀH over those samples and all the neurons.
    pub trace: f64,
}

fn labelling(problem: &Problem) -> (usize, usize) {
    (problem.cell.labels, problem.output)
}

/// For each set of labels and each output, its problem of the most samples.
pub(super) fn labellings<'p>(problems: &[&'p Problem]) -> Vec<&'p Problem> {
    let mut sorted = problems.to_vec();
    sorted.sort_by_key(|problem| (labelling(problem), std::cmp::Reverse(problem.cell.n)));
    sorted.dedup_by_key(|problem| labelling(problem));
    sorted
}

impl<'a> Moments<'a> {
    /// Over no samples. With `in_single`, HᵀH is summed in f32.
    pub fn new(trial: &'a Trial<'a>, problems: &[&'a Problem], in_single: bool) -> Self {
        let (k, labellings) = (largest_k(problems), labellings(problems));
        Self {
            trial,
            gram: Storage::zeros(k, k),
            summed: 0,
            in_single,
            rhs: Mat::zeros(k, labellings.len()),
            labellings,
            n: 0,
            trace: 0.0,
        }
    }

    /// Goes on to the first `n` samples, and HᵀH to the first `summed` of them.
    pub fn grow(
        &mut self,
        features: &SampleFeatures,
        n: usize,
        summed: usize,
    ) -> Result<(), Error> {
        let (k, meter) = (self.rhs.nrows(), self.trial.meter);
        let mut single = self.in_single.then(|| Storage::<f32>::zeros(k, k));
        features.for_each_block(self.n..n, k, meter, |first, block| {
            self.add_labels(first, block);
            let squares = map_columns(block, |sample| dot(sample, sample));
            self.trace += squares.iter().sum::<f64>();
            let block = block.subcols(0, summed.saturating_sub(first).min(block.ncols()));
            match single.as_mut().zip(features.rounded()) {
                Some((sum, rounded)) => {
                    add_gram(sum.view_mut(), 1.0, rounded.subcols(first, block.ncols()))
                }
                None => add_gram(self.gram.view_mut(), 1.0, block),
            }
            let precision = if self.in_single { f32::COST } else { f64::COST };
            meter.spend(precision * (k * k * block.ncols()) as f64)
        })?;
        if let Some(sum) = single {
            for_each_column(self.gram.view_mut(), |j, entries| {
                let terms = entries.iter_mut().zip(column(sum.view(), j)).skip(j);
                terms.for_each(|(entry, &term)| *entry += f64::from(term));
            });
        }
        (self.n, self.summed) = (n, summed);
        Ok(())
    }

    fn add_labels(&mut self, first: usize, block: MatRef<'_, f64>) {
        let mut labels = Mat::zeros(block.ncols(), self.labellings.len());
        for (c, problem) in self.labellings.iter().enumerate() {
            let own = self.trial.labels(problem).iter().skip(first);
            labels
                .col_as_slice_mut(c)
                .iter_mut()
                .zip(own)
                .for_each(|(entry, y)| *entry = *y);
        }
        multiply_add(self.rhs.as_mut(), 1.0, block, labels.as_ref());
    }

    /// The lower triangle of HᵀH for `k` neurons.
    pub fn gram(&self, k: usize) -> MatRef<'_, f64> {
        self.gram.view().get(..k, ..k)
    }

    /// Hᵀy for a problem.
    pub fn rhs(&self, problem: &Problem) -> &[f64] {
        let place = self
            .labellings
            .partition_point(|own| labelling(own) < labelling(problem));
        &self.rhs.col_as_slice(place)[..problem.k()]
    }
}

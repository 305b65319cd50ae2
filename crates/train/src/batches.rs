//! The batches of an epoch.

use std::slice::Chunks;

use rand::RngExt;
use sharplaw_data::{Key, Purpose};

/// Deals n samples into batches, without replacement.
pub(crate) struct Batches {
    order: Vec<usize>,
    size: usize,
    streams: Key,
}

impl Batches {
    pub fn new(n: usize, size: usize, streams: Key) -> Self {
        Self {
            order: (0..n).collect(),
            size: size.max(1),
            streams,
        }
    }

    /// Whether an epoch is one batch.
    pub fn is_single(&self) -> bool {
        self.size >= self.order.len()
    }

    /// The samples of each batch. The last may be short. What a seed draws here never changes.
    pub fn of_epoch(&mut self, epoch: usize) -> Chunks<'_, usize> {
        let n = self.order.len();
        // A single batch has the same loss in any order.
        if !self.is_single() {
            for (i, sample) in self.order.iter_mut().enumerate() {
                *sample = i;
            }
            let mut stream = self.streams.stream(Purpose::Batches, epoch as u64);
            for i in 0..n {
                let j = stream.random_range(i as u64..n as u64);
                self.order.swap(i, j as usize);
            }
        }
        self.order.chunks(self.size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn batches(seed: u64, trial: u64) -> Batches {
        let salt = 0;
        Batches::new(10, 4, Key { seed, trial, salt })
    }

    fn order(batches: &mut Batches, epoch: usize) -> Vec<usize> {
        batches.of_epoch(epoch).flatten().copied().collect()
    }

    #[test]
    fn an_epoch_takes_each_sample_once() {
        let mut batches = batches(0, 0);
        let sizes: Vec<usize> = batches.of_epoch(1).map(<[_]>::len).collect();
        assert_eq!(sizes, [4, 4, 2]);
        let mut samples = order(&mut batches, 1);
        samples.sort();
        assert_eq!(samples, Vec::from_iter(0..10));
    }

    #[test]
    fn the_order_depends_on_the_seed_the_trial_and_the_epoch_alone() {
        let mut used = batches(0, 0);
        let first = order(&mut used, 1);
        assert_ne!(order(&mut used, 2), first);
        assert_eq!(order(&mut used, 1), first);
        assert_ne!(order(&mut batches(1, 0), 1), first);
        assert_ne!(order(&mut batches(0, 1), 1), first);
    }
}

//! Room for a matrix's gradient, a buffer for each tile.

use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use sharplaw_linalg::{Aligned, Real};

pub(crate) struct Gradients<T>(Vec<Mutex<Aligned<T>>>);

impl<T: Real> Gradients<T> {
    pub fn new(tiles: usize, length: usize) -> Self {
        let buffer = |_| Mutex::new(Aligned::zeros(length, 1));
        Self((0..tiles).map(buffer).collect())
    }

    /// A tile's own buffer, for a sum that goes on from one call to the next.
    pub fn of_tile(&self, tile: usize) -> MutexGuard<'_, Aligned<T>> {
        self.0[tile].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A buffer that no tile is using, and most often the one that this thread has in cache. There
    /// is one, since a tile holds at most one.
    pub fn any(&self) -> MutexGuard<'_, Aligned<T>> {
        let mut index = rayon::current_thread_index().unwrap_or(0);
        loop {
            match self.0[index % self.0.len()].try_lock() {
                Ok(buffer) => return buffer,
                Err(TryLockError::Poisoned(poisoned)) => return poisoned.into_inner(),
                Err(TryLockError::WouldBlock) => index += 1,
            }
        }
    }
}

//! Memory for large matrices.
//!
//! Fresh memory costs a fault and a clearing for each page, a tenth of a wide trial's time. So
//! large buffers are mapped in huge pages, and a dropped one waits for the next request of its
//! size. Waiting buffers are given back before they would raise the peak by more than a sixteenth
//! or [`MOST_WAITING_BYTES`], and none waits unless a [`BufferCache`] is alive.

use std::sync::{Mutex, MutexGuard, PoisonError};

use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;

/// The most that waiting buffers add to the peak, however high that is.
pub const MOST_WAITING_BYTES: usize = 512 << 20;

struct Pool {
    /// Largest first.
    waiting: Vec<MmapMut>,
    in_use: usize,
    peak: usize,
    caches: usize,
}

fn pool() -> MutexGuard<'static, Pool> {
    static POOL: Mutex<Pool> = Mutex::new(Pool {
        waiting: Vec::new(),
        in_use: 0,
        peak: 0,
        caches: 0,
    });
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives back the memory of dropped matrices, before work that allocates in other ways.
pub fn release_memory() {
    let mut pool = pool();
    pool.waiting.clear();
    pool.peak = pool.in_use;
}

/// While one of these lives, the memory of dropped matrices is kept for the next.
pub struct BufferCache(());

impl BufferCache {
    /// Starts keeping buffers.
    pub fn open() -> Self {
        pool().caches += 1;
        Self(())
    }
}

impl Drop for BufferCache {
    fn drop(&mut self) {
        pool().caches -= 1;
        release_memory();
    }
}

/// A mapping that returns to the pool when dropped.
pub(crate) struct Pages {
    map: Option<MmapMut>,
    fresh: bool,
}

impl Pages {
    /// At least `bytes`, unless that is too little to map or cannot be mapped.
    pub fn take(bytes: usize) -> Option<Self> {
        if bytes < HUGE_PAGE {
            return None;
        }
        let (bytes, mut pool) = (bytes.next_multiple_of(HUGE_PAGE), pool());
        let found = pool
            .waiting
            .iter()
            .position(|map| map.len() == bytes)
            .map(|place| pool.waiting.remove(place));
        pool.peak = pool.peak.max(pool.in_use + bytes);
        while pool.in_use + bytes + pool.waiting.iter().map(|map| map.len()).sum::<usize>()
            > pool.peak + (pool.peak / 16).min(MOST_WAITING_BYTES)
        {
            pool.waiting.pop();
        }
        let fresh = found.is_none();
        let map = found.or_else(|| MmapMut::map_anon(bytes).ok())?;
        // Only a hint: without it the pages are small.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        pool.in_use += bytes;
        Some(Self {
            map: Some(map),
            fresh,
        })
    }

    /// The memory that a buffer of `bytes` takes: whole huge pages, if it is mapped.
    pub fn bytes_for(bytes: f64) -> f64 {
        let page = HUGE_PAGE as f64;
        if bytes < page {
            bytes
        } else {
            (bytes / page).ceil() * page
        }
    }

    /// Whether it was all zeros when taken.
    pub fn is_fresh(&self) -> bool {
        self.fresh
    }

    pub fn bytes(&self) -> &[u8] {
        self.map.as_deref().unwrap_or_default()
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.map.as_deref_mut().unwrap_or_default()
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        let (Some(map), mut pool) = (self.map.take(), pool()) else {
            return;
        };
        pool.in_use -= map.len();
        if pool.caches == 0 {
            return;
        }
        let place = pool
            .waiting
            .partition_point(|other| other.len() > map.len());
        pool.waiting.insert(place, map);
    }
}

#[cfg(test)]
mod tests {
    use crate::{Storage, column};

    #[test]
    fn zeros_are_zero_in_memory_that_was_used_before() {
        let _cache = super::BufferCache::open();
        for _ in 0..3 {
            let mut matrix = Storage::<f64>::zeros(700, 900);
            assert!((0..900).all(|j| column(matrix.view(), j).iter().all(|&entry| entry == 0.0)));
            matrix.view_mut().fill(f64::NAN);
        }
    }
}

//! The ways to trade memory for time.

use std::fmt;

use sharplaw_core::Cost;
use sharplaw_linalg::release_memory;

/// Models evaluated together share Wᵀz and φ there. With this many, that is the smaller part of the work.
const SHARING_FITS: usize = 8;

/// What one trial may use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MemoryBudget {
    pub bytes: f64,
    pub threads: usize,
}

impl MemoryBudget {
    pub fn holds_twice(self, cost: Cost) -> bool {
        2.0 * cost.bytes <= self.bytes
    }

    /// What is left beside `bytes`.
    pub fn less(self, bytes: f64) -> Self {
        let bytes = self.bytes - bytes;
        Self { bytes, ..self }
    }
}

/// How a route uses its memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    /// Hold W and XᵀW, instead of drawing them again for each pass.
    pub keep: bool,
    /// Kernels swept side by side, since a solve's steps are too short to share out well.
    pub lanes: usize,
    /// Neurons in a block, or samples where the sums are over those.
    pub block: usize,
    /// Models evaluated together at the test points.
    pub fits: usize,
    /// Hold a Cholesky factor for each ridge from one width to the next.
    pub cache_factors: bool,
    /// What is left over, for the eigenvectors of a singular kernel.
    pub spare_bytes: f64,
    /// Whether all that it plans would fit twice.
    pub is_roomy: bool,
}

impl Layout {
    /// The layout that takes the least memory.
    pub const LEANEST: Self = Self {
        keep: false,
        lanes: 1,
        block: 64,
        fits: 1,
        cache_factors: false,
        spare_bytes: 0.0,
        is_roomy: false,
    };

    /// Called between solving and evaluating, which are planned in the same memory. Dropped factors
    /// would wait there for the next solve.
    pub fn release_factors(self) {
        if !self.is_roomy {
            release_memory();
        }
    }

    /// The fastest layout that fits, or else the leanest.
    pub fn best(
        budget: MemoryBudget,
        test_points: usize,
        cost: impl Fn(Self) -> Cost,
    ) -> (Self, Cost) {
        let fits_for = |columns: usize| (columns / test_points.max(1)).max(1);
        let fastest = Self {
            lanes: budget.threads,
            block: 1024 * budget.threads.min(16),
            fits: fits_for(8192).max(SHARING_FITS),
            cache_factors: true,
            ..Self::LEANEST
        };
        let one_lane = Self {
            lanes: 1,
            fits: fits_for(2048),
            ..fastest
        };
        let small_blocks = Self {
            block: 512,
            fits: fits_for(512),
            ..one_lane
        };
        let no_factors = Self {
            cache_factors: false,
            ..small_blocks
        };
        let with_fits = |fits: usize| Self { fits, ..fastest };
        let sizes = [
            fastest,
            with_fits(fits_for(8192).max(SHARING_FITS / 2)),
            with_fits(fits_for(8192)),
            with_fits(one_lane.fits),
            one_lane,
            small_blocks,
            no_factors,
            Self::LEANEST,
        ];
        let kept = sizes.map(|layout| Self {
            keep: true,
            ..layout
        });
        let mut costed = kept
            .into_iter()
            .chain(sizes)
            .map(|layout| (layout, cost(layout)));
        let fitting = costed.find(|(_, cost)| cost.bytes <= budget.bytes);
        let (layout, cost) = fitting.unwrap_or_else(|| (Self::LEANEST, cost(Self::LEANEST)));
        let is_roomy = budget.holds_twice(cost);
        (Self { is_roomy, ..layout }, cost)
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let layer = match self.keep {
            true => "kept in memory",
            false => "drawn again for each pass",
        };
        write!(
            f,
            "the hidden layer {layer}, in blocks of {} neurons",
            self.block
        )
    }
}

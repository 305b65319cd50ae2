//! The ways to trade memory for time.

use std::fmt;

/// What one trial may use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    pub bytes: f64,
    pub threads: usize,
}

/// A peak of memory and an amount of work.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub bytes: f64,
    pub work: f64,
}

impl Cost {
    /// The cost of doing `next` afterwards.
    pub fn then(self, next: Self) -> Self {
        Self {
            bytes: self.bytes.max(next.bytes),
            work: self.work + next.work,
        }
    }
}

/// How a route uses its memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    /// Hold W and XᵀW, instead of drawing them again for each pass.
    pub keep: bool,
    /// Activations swept side by side, since a solve's steps are too short to share out well.
    pub lanes: usize,
    /// Neurons in a block.
    pub block: usize,
    /// Models evaluated in one pass.
    pub fits: usize,
    /// Hold a Cholesky factor for each ridge from one width to the next.
    pub keep_factors: bool,
    /// What is left over, for the eigenvectors of a singular kernel.
    pub spare_bytes: f64,
}

impl Layout {
    /// The fastest layout that fits, or else the smallest.
    pub fn best(room: Room, test_points: usize, cost: impl Fn(Self) -> Cost) -> (Self, Cost) {
        let wide = 1024 * room.threads.min(16);
        let sizes = [
            (room.threads, wide, 2048, true),
            (1, wide, 2048, true),
            (1, 512, 512, true),
            (1, 512, 512, false),
            (1, 64, 1, false),
        ];
        let layouts = [true, false].into_iter().flat_map(|keep| {
            sizes.map(|(lanes, block, columns, keep_factors)| Self {
                keep,
                lanes,
                block,
                fits: (columns / test_points.max(1)).max(1),
                keep_factors,
                spare_bytes: 0.0,
            })
        });
        let mut layouts = layouts.map(|layout| (layout, cost(layout)));
        let mut chosen = layouts.next().expect("there is a layout");
        while chosen.1.bytes > room.bytes {
            let Some(next) = layouts.next() else { break };
            chosen = next;
        }

        chosen
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let layer = if self.keep {
            "kept in memory"
        } else {
            "drawn again for each pass"
        };
        write!(
            f,
            "the hidden layer {layer}, in blocks of {} neurons",
            self.block
        )
    }
}

//! Shares of a sweep that need no coordination.
//!
//! Trials cost the same and share nothing, so as many as divide evenly are dealt out whole. The
//! rest are laid end to end, cells that share work side by side, and cut so that the dearest piece
//! is as cheap as it can be. The division depends on the sweep alone, never on what is finished.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use sharplaw_sweep::{Cell, ShareCost};

/// Far above any cluster's limit on a job array.
const MAX_SHARDS: usize = 100_000;

/// Share I of N of a sweep, counting from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

impl Shard {
    /// The whole sweep.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub(crate) fn new(index: usize, count: usize) -> Result<Self, String> {
        if count > MAX_SHARDS {
            Err(format!("a sweep can have at most {MAX_SHARDS} shards"))
        } else if index >= count {
            Err("write I/N with I from 0 to N-1, such as 0/4".into())
        } else {
            Ok(Self { index, count })
        }
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |(index, count): (&str, &str)| index.parse().ok().zip(count.parse().ok());
        let (index, count) = text.split_once('/').and_then(parse).unwrap_or_default();
        Self::new(index, count)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// Cells of one stage in one trial, which run together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Unit {
    /// An index into the sweep's stages.
    pub stage: usize,
    pub trial: u64,
    /// Indices into that stage's cells.
    pub cells: Vec<usize>,
}

/// A sweep divided into some number of shards.
pub(crate) struct Division<'a> {
    stages: Vec<(usize, &'a [Cell])>,
    nested: bool,
    /// One trial's (stage, cell), in sharing order.
    order: Vec<(usize, usize)>,
    /// The trials dealt out whole.
    whole: usize,
    count: usize,
    /// Ranges of the line on which the other trials lie; at most one for each shard.
    pieces: Vec<Range<usize>>,
}

impl<'a> Division<'a> {
    pub fn new(
        stages: Vec<(usize, &'a [Cell])>,
        nested: bool,
        trials: usize,
        count: usize,
    ) -> Self {
        let places = stages.iter().enumerate();
        let mut order: Vec<_> = places
            .flat_map(|(place, (_, cells))| (0..cells.len()).map(move |cell| (place, cell)))
            .collect();
        order.sort_by_cached_key(|&(place, cell)| (place, stages[place].1[cell].sharing_order()));
        let line = 0..trials % count * order.len();
        let mut division = Self {
            stages,
            nested,
            order,
            whole: trials - trials % count,
            count,
            pieces: Vec::new(),
        };
        if !line.is_empty() {
            division.pieces = division.cut_evenly(line, count);
            division.occupy_idle_shards();
        }
        division
    }

    /// The work of one shard.
    pub fn units(&self, index: usize) -> Vec<Unit> {
        let length = self.order.len();
        let whole = (index..self.whole).step_by(self.count);
        let whole = whole.flat_map(|trial| trial * length..(trial + 1) * length);
        let piece = self.pieces.get(index).cloned().unwrap_or_default();
        let mut units: Vec<Unit> = Vec::new();
        for position in whole.chain(piece.map(|position| self.whole * length + position)) {
            let trial = (position / length) as u64;
            let (stage, cell) = self.order[position % length];
            match units.last_mut() {
                Some(unit) if (unit.stage, unit.trial) == (stage, trial) => {
                    unit.cells.push(cell);
                }
                _ => units.push(Unit {
                    stage,
                    trial,
                    cells: vec![cell],
                }),
            }
        }
        units.iter_mut().for_each(|unit| unit.cells.sort_unstable());
        units
    }

    /// The cost of each prefix of a stretch of the line, if one process computes it.
    fn running_cost(&self, stretch: Range<usize>) -> impl Iterator<Item = f64> {
        let (mut unit, mut cost, mut total) = (None, ShareCost::new(0, self.nested), 0.0);
        stretch.map(move |position| {
            let (place, cell) = self.order[position % self.order.len()];
            let (d, cells) = self.stages[place];
            let here = Some((position / self.order.len(), place));
            if unit != here {
                (unit, cost) = (here, ShareCost::new(d, self.nested));
            }
            total += cost.add(&cells[cell]);
            total
        })
    }

    fn cost(&self, stretch: Range<usize>) -> f64 {
        self.running_cost(stretch).last().unwrap_or(0.0)
    }

    /// At most `count` pieces, by bisection on the cost of the dearest.
    fn cut_evenly(&self, stretch: Range<usize>, count: usize) -> Vec<Range<usize>> {
        let (mut low, mut high) = (0.0, self.cost(stretch.clone()));
        let mut best = vec![stretch.clone()];
        for _ in 0..30 {
            let limit = (low + high) / 2.0;
            let (mut pieces, mut start) = (Vec::new(), stretch.start);
            while start < stretch.end && pieces.len() < count {
                let costs = self.running_cost(start..stretch.end);
                let end = start + costs.take_while(|&cost| cost <= limit).count();
                if end == start {
                    break;
                }
                pieces.push(start..end);
                start = end;
            }
            if start == stretch.end {
                (best, high) = (pieces, limit);
            } else {
                low = limit;
            }
        }
        best
    }

    /// When one cell sets the pace, fewer pieces than shards reach it. Halving the longest of
    /// the others still brings their results sooner.
    fn occupy_idle_shards(&mut self) {
        while self.pieces.len() < self.count {
            let mut longest: Vec<usize> = (0..self.pieces.len()).collect();
            longest.retain(|&place| self.pieces[place].len() > 1);
            longest.sort_by_key(|&place| std::cmp::Reverse(self.pieces[place].len()));
            longest.truncate(self.count - self.pieces.len());
            if longest.is_empty() {
                return;
            }
            for place in longest {
                let Range { start, end } = self.pieces[place];
                let middle = start.midpoint(end);
                self.pieces[place].end = middle;
                self.pieces.push(middle..end);
            }
        }
    }
}

#[cfg(test)]
mod tests;

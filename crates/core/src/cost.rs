//! The memory and time that work takes.
//!
//! Work is counted in operations of an f64 matrix product, so that choices depend on the sizes
//! alone and not on the machine's load. A step that runs below that rate counts for more.

/// A peak of memory and an amount of work.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// The most bytes held at once.
    pub bytes: f64,
    /// Operations.
    pub work: f64,
}

impl Cost {
    /// The cost of holding so many f64 numbers and doing so much work.
    pub fn of_entries(entries: f64, work: f64) -> Self {
        let bytes = 8.0 * entries;
        Self { bytes, work }
    }

    /// The cost of doing `next` after this has given back its memory.
    pub fn then(self, next: Self) -> Self {
        Self {
            bytes: self.bytes.max(next.bytes),
            work: self.work + next.work,
        }
    }

    /// The cost of doing `other` while this holds its memory.
    pub fn beside(self, other: Self) -> Self {
        Self {
            bytes: self.bytes + other.bytes,
            work: self.work + other.work,
        }
    }
}

/// The sizes that costs depend on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sizes {
    /// The input dimension.
    pub d: f64,
    /// Training samples.
    pub n: f64,
    /// Neurons; zero at infinite width, which has none to hold.
    pub k: f64,
    /// Test points.
    pub points: f64,
    /// The model's outputs.
    pub outputs: f64,
}

//! Runs a sharplaw experiment into a run folder that resumes, shards and merges.

mod shard;

pub use shard::Shard;

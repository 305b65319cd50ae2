//! Progress and cancellation.

use crate::Error;

/// Told of work as it is done, from any thread.
pub trait Meter: Sync {
    /// Counts work in the units of [`Cost`](crate::Cost). Fails with [`Error::Stopped`] once the
    /// caller wants no more.
    fn spend(&self, work: f64) -> Result<(), Error>;
}

/// A meter that counts nothing and never stops.
pub struct Unmetered;

impl Meter for Unmetered {
    fn spend(&self, _work: f64) -> Result<(), Error> {
        Ok(())
    }
}

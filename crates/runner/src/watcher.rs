//! What a run tells its caller while it goes.

use std::time::Duration;

/// Follows a run, from any thread. `()` is a watcher that ignores everything.
pub trait Watcher: Sync {
    /// Something that the user should know. The same text may come more than once.
    fn warn(&self, _warning: &str) {}

    /// Something that was done on the user's behalf, such as how a table was read.
    fn note(&self, _note: &str) {}

    /// This share of the work is done, from 0 to 1.
    fn progressed(&self, _share: f64) {}

    /// A part has reached the disk, which took this long.
    fn stored(&self, _took: Duration) {}

    /// Polled often. Once true, the run stores what it has and ends with [`Error::Stopped`].
    ///
    /// [`Error::Stopped`]: crate::Error::Stopped
    fn should_stop(&self) -> bool {
        false
    }

    /// A stopping run has stored everything finished. It may yet take a while to return, if a
    /// large factorisation is under way, but the process can exit now and lose nothing more.
    fn stopped(&self) {}
}

impl Watcher for () {}

//! A run as the user sees it: a progress bar, warnings, and Ctrl-C.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;
use std::{io, process};

use indicatif::{ProgressBar, ProgressStyle};
use sharplaw_runner::{Watcher, wording};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::output;

/// A sweep can find a different thing to say of each cell. The page lists them all.
const MAX_WARNINGS: usize = 20;

const STEPS: u64 = 1000;

/// Watches one run.
pub struct Terminal {
    bar: ProgressBar,
    quiet: bool,
    said: Mutex<HashSet<String>>,
    /// When the work began, and how long the planner expects it to take.
    began: OnceLock<(Instant, f64)>,
    /// What to say on stopping, once there is work worth stopping carefully for.
    farewell: OnceLock<String>,
}

impl Terminal {
    /// The bar shows only on a terminal, and only once the work begins.
    pub fn new(quiet: bool) -> Self {
        let bar = if quiet {
            ProgressBar::hidden()
        } else {
            ProgressBar::new(STEPS)
        };
        let style = ProgressStyle::with_template("[{bar:30}] {percent:>3}%  {msg}");
        bar.set_style(style.expect("the template is valid").progress_chars("=> "));
        Self {
            bar,
            quiet,
            said: Mutex::default(),
            began: OnceLock::new(),
            farewell: OnceLock::new(),
        }
    }

    /// Work that should take `seconds` starts now.
    pub fn begin(&self, seconds: f64) {
        let _ = self.began.set((Instant::now(), seconds));
    }

    /// Until this terminal is dropped or the work is done, the first SIGINT or SIGTERM lets the run
    /// store what it has, and the process then ends with `farewell`.
    pub fn catch_signals(&self, farewell: String) {
        let _ = self.farewell.set(farewell);
        signals().fatal.store(false, Relaxed);
    }
}

impl Watcher for Terminal {
    fn warn(&self, warning: &str) {
        let mut said = self.said.lock().expect("nothing panics under this lock");
        if said.len() > MAX_WARNINGS || said.contains(warning) {
            return;
        }
        said.insert(warning.to_owned());
        let last = "there are more warnings, which report.html lists";
        let warning = if said.len() > MAX_WARNINGS {
            last
        } else {
            warning
        };
        match self.began.get() {
            Some(_) => self.bar.suspend(|| output::warn(warning)),
            None => output::warn(warning),
        }
    }

    fn note(&self, note: &str) {
        if !self.quiet {
            output::note(format_args!("note: {note}"));
        }
    }

    fn progressed(&self, share: f64) {
        if let Some(&(start, expected)) = self.began.get().filter(|_| !self.bar.is_hidden()) {
            let left = time_left(share, start.elapsed().as_secs_f64(), expected);
            self.bar
                .set_message(format!("{} left", wording::duration(left.ceil())));
            self.bar.set_position((share * STEPS as f64) as u64);
        }
    }

    fn should_stop(&self) -> bool {
        self.farewell.get().is_some() && signals().caught.load(Relaxed) != 0
    }

    fn stopped(&self) {
        self.bar.finish_and_clear();
        self.farewell.get().into_iter().for_each(output::note);
        // The status that a shell reports for a process killed by that signal.
        process::exit(128 + signals().caught.load(Relaxed) as i32);
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        if self.farewell.get().is_some() {
            signals().fatal.store(true, Relaxed);
        }
        // A signal that came while the report was written must still end a series of runs.
        if self.should_stop() {
            self.stopped();
        }
    }
}

/// The planner's estimate at first, giving way to the measured pace.
fn time_left(share: f64, elapsed: f64, expected: f64) -> f64 {
    const PRIOR: f64 = 0.02;
    (1.0 - share) * (elapsed + PRIOR * expected) / (share + PRIOR)
}

struct Signals {
    /// The last signal, or zero.
    caught: Arc<AtomicUsize>,
    /// Whether the next one acts as if there were no handler. Each signal sets this.
    fatal: Arc<AtomicBool>,
}

/// SIGHUP is left alone, so that `nohup` keeps its meaning.
fn signals() -> &'static Signals {
    static SIGNALS: OnceLock<Signals> = OnceLock::new();
    SIGNALS.get_or_init(|| {
        let (caught, fatal) = (Arc::default(), Arc::default());
        let register = |signal| -> io::Result<_> {
            flag::register_conditional_default(signal, Arc::clone(&fatal))?;
            flag::register_usize(signal, Arc::clone(&caught), signal as usize)?;
            flag::register(signal, Arc::clone(&fatal))
        };
        // Without a handler a signal is a plain kill, which a run survives too.
        let _ = [SIGINT, SIGTERM].map(register);
        Signals { caught, fatal }
    })
}

#[cfg(test)]
mod tests {
    use super::time_left;

    #[test]
    fn the_time_left_starts_at_the_estimate_and_follows_the_pace() {
        assert!((time_left(0.0, 0.0, 60.0) - 60.0).abs() < 1e-9);
        assert!((time_left(0.5, 100.0, 60.0) - 100.0).abs() < 3.0);
        assert_eq!(time_left(1.0, 200.0, 60.0), 0.0);
    }
}

//! A panic costs the cells of its trial, and not the run.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sharplaw_activation::{Activation, EvalError, Order, Registry};
use sharplaw_runner::{ExperimentSpec, Options, Run, Shard};

/// Panics on the first call after it is armed.
struct Fragile {
    inner: Arc<dyn Activation>,
    armed: Arc<AtomicBool>,
}

impl Activation for Fragile {
    fn eval(&self, order: Order, x: &[f64], y: &mut [f64]) -> Result<(), EvalError> {
        assert!(!self.armed.swap(false, Ordering::Relaxed), "a bug");
        self.inner.eval(order, x, y)
    }
}

#[test]
fn a_panic_fails_one_trial_and_the_others_finish() {
    let config = r#"
        trials = 3
        data = { source = "gaussian", d = 6, n = 4 }
        model = { kind = "rf", activation = "tanh(x)", k = 30 }
    "#;
    let registry = Registry::new([]).unwrap();
    let parsed = sharplaw_config::parse("test", config, Path::new(""), &[], registry).unwrap();
    let mut spec = ExperimentSpec::clone(&parsed);
    let armed = Arc::new(AtomicBool::new(false));
    let function = &mut spec.activations[0].function;
    *function = Arc::new(Fragile {
        inner: function.clone(),
        armed: armed.clone(),
    });
    let experiment = spec.check().unwrap();
    let options = Options {
        threads: Some(1),
        offline: true,
        ..Options::default()
    };
    let run = Run::prepare(&experiment, &options, &()).unwrap();
    let work = run.work(None, Shard::WHOLE).unwrap();
    armed.store(true, Ordering::Relaxed);
    let results = work.execute(&()).unwrap();

    let rows = results.table.rows();
    assert_eq!((rows.len(), results.failed), (3, 1));
    assert!(rows[0].metrics.as_ref().unwrap_err().contains("a bug"));
}

//! The theory against closed forms and plain sums.

mod activations;
mod closed_forms;
mod deep_extremes;
mod deep_forms;
mod deep_kernels;
mod equivalent;
mod kernel_errors;
mod kernels;
mod moments;
mod prediction;
mod profile;
mod rates;
mod theorem;
mod wide;

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    let allowed = tolerance * expected.abs().max(1.0);
    assert!(
        (found - expected).abs() <= allowed,
        "{found} is not {expected}"
    );
}

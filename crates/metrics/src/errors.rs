//! Averages, and errors against labels.

use sharplaw_linalg::norm;

/// The mean.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The root mean square.
pub fn root_mean_square(values: &[f64]) -> f64 {
    norm(values) / (values.len() as f64).sqrt()
}

/// The mean of (f − y)².
pub fn mean_squared_error(outputs: &[f64], labels: &[f64]) -> f64 {
    outputs
        .iter()
        .zip(labels)
        .map(|(f, y)| (f - y).powi(2))
        .sum::<f64>()
        / outputs.len() as f64
}

/// The share of outputs with their label's sign. An output of zero is wrong.
pub fn accuracy(outputs: &[f64], labels: &[f64]) -> f64 {
    outputs
        .iter()
        .zip(labels)
        .filter(|&(f, y)| f * y > 0.0)
        .count() as f64
        / outputs.len() as f64
}

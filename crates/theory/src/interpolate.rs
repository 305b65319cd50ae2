//! Evaluates a costly smooth function of a norm at many norms, by Chebyshev interpolation.

use crate::Error;
use crate::survey::{POINTS, chebyshev_coefficient, chebyshev_error, chebyshev_points};

const TOLERANCE: f64 = 1e-13;

/// The `width` outputs of `exact` at each of `norms`, as `width` vectors.
pub(crate) fn at_norms(
    norms: &[f64],
    width: usize,
    exact: impl Fn(f64) -> Result<Vec<f64>, Error>,
) -> Result<Vec<Vec<f64>>, Error> {
    let mut outputs = vec![vec![0.0; norms.len()]; width];
    // Zero stands apart: at a jump of φ it is not the limit of small norms.
    let (zero, positive): (Vec<usize>, _) = (0..norms.len()).partition(|&i| norms[i] == 0.0);
    let mut groups = vec![zero, positive];
    while let Some(group) = groups.pop() {
        let members = || group.iter().map(|&i| norms[i]);
        let low = members().fold(f64::INFINITY, f64::min);
        let high = members().fold(0.0, f64::max);
        let middle = 0.5 * (low + high);
        if group.is_empty() {
        } else if high - low <= 4.0 * f64::EPSILON * high {
            for (output, value) in outputs.iter_mut().zip(exact(middle)?) {
                group.iter().for_each(|&i| output[i] = value);
            }
        } else if group.len() <= POINTS {
            groups.extend(group.iter().map(|&i| vec![i]));
        } else if let Some(polynomials) = fit(low, high, width, &exact)? {
            for (output, polynomial) in outputs.iter_mut().zip(&polynomials) {
                for &i in &group {
                    output[i] = clenshaw(polynomial, (norms[i] - middle) / (high - middle));
                }
            }
        } else {
            let (below, above) = group.iter().partition(|&&i| norms[i] <= middle);
            groups.extend([below, above]);
        }
    }
    Ok(outputs)
}

/// The Chebyshev coefficients of each output, if they have all converged.
fn fit(
    low: f64,
    high: f64,
    width: usize,
    exact: impl Fn(f64) -> Result<Vec<f64>, Error>,
) -> Result<Option<Vec<[f64; POINTS]>>, Error> {
    let samples = chebyshev_points(low, high).into_iter().map(exact);
    let samples = samples.collect::<Result<Vec<_>, _>>()?;
    let size = |sample: &Vec<f64>| sample.iter().map(|value| value.abs()).sum::<f64>();
    let smallest = samples.iter().map(size).fold(f64::INFINITY, f64::min);
    let polynomial = |output: usize| {
        let values: [f64; POINTS] = std::array::from_fn(|j| samples[j][output]);
        (chebyshev_error(&values) <= TOLERANCE * smallest)
            .then(|| std::array::from_fn(|r| chebyshev_coefficient(&values, r)))
    };
    Ok((0..width).map(polynomial).collect())
}

fn clenshaw(coefficients: &[f64; POINTS], t: f64) -> f64 {
    let (next, after) = (coefficients[1..].iter().rev()).fold((0.0, 0.0), |(next, after), c| {
        (c - after + 2.0 * t * next, next)
    });
    coefficients[0] + t * next - after
}

//! A layer's correlation by the Hermite series.
//!
//! The error of the cosine is multiplied by the series' own derivative, not by a bound on it,
//! since that factor compounds over the layers. All other errors only add up.

use super::correlation::{Correlation, Mapped};
use super::estimate::Estimate;
use super::side::Side;
use crate::Error;
use crate::limit::pair::Effort;
use crate::limit::point::{self, LANES, Truncated};

/// `None` if the longest series is too short.
pub(super) fn correlate<const GRADIENT: bool>(
    x: Side,
    z: Side,
    input: Correlation,
) -> Result<Option<Mapped>, Error> {
    // Later layers amplify what is left out, so it is less than in a kernel of one layer.
    let tolerance = match x.integrand.effort {
        Effort::Usual => 2e-14,
        Effort::Utmost => f64::EPSILON,
    };
    let c = input.cosine().widened(f64::EPSILON);
    let [x_point, z_point] = [x, z].map(|side| (&side.activated.point, side.integrand));
    let Some(series) = point::truncate::<GRADIENT>(x_point, z_point, c.value, tolerance)? else {
        return Ok(None);
    };
    let size = x.rms() * z.rms();
    // Of the coefficients over their norm.
    let x_error = series.x.error + x.activated.point.short.error + series.x.drift * x.norm_error();
    let z_error = series.z.error + z.activated.point.short.error + series.z.drift * z.norm_error();
    let normalised = |value: f64, slope: f64| {
        let carried = (slope / size).abs() * c.error;
        Estimate::new(value / size, series.left_out + x_error + z_error + carried)
    };
    if !GRADIENT {
        let (value, slope) = value_and_slope(&series, c.value);
        let correlation = Correlation::of_cosine(normalised(value, slope));
        return Ok(Some(Mapped::flat(correlation)));
    }

    let sums = point::with_gradient(series.x, series.z, c.value, series.terms);
    let cosine = normalised(sums.value, sums.along_x);
    // This bounds r·|c|^(r−1), and twice its square bounds r²·|c|^(r−2).
    let highest = input.gap.value.recip();
    let (x_degree, z_degree) = (series.x.degree.min(highest), series.z.degree.min(highest));
    let of_coefficients = x_error * z_degree + z_error * x_degree;
    let of_cosine = c.error * (series.x.degree * series.z.degree).min(2.0 * highest * highest);
    let by_cosine = Estimate::new(
        sums.along_x / size,
        series.left_out + of_coefficients + of_cosine,
    );

    // The coefficients' derivative in ln b, less the growth, has the norm `drift`.
    let growth = z.activated.own_growth();
    let of_coefficients = x_error * series.z.drift + z_error * 2.0 * (x_degree + 1.0);
    let of_cosine = c.error * x_degree * series.z.drift;
    let of_growth = 2.0 * (1.0 + growth.value.abs()) * z.norm_error() + growth.error;
    let by_norm = Estimate::new(
        (sums.along_z + c.value * sums.along_x) / size - cosine.value * growth.value,
        series.left_out * (1.0 + growth.value.abs()) + of_coefficients + of_cosine + of_growth,
    );
    Ok(Some(Mapped {
        correlation: Correlation::of_cosine(cosine),
        by_cosine,
        by_norm,
    }))
}

/// κ and ∂κ/∂c, by Horner's rule in c⁸ on independent lanes.
fn value_and_slope(series: &Truncated, c: f64) -> (f64, f64) {
    let step = c.powi(LANES as i32);
    let x = series.x.h[..series.terms].as_chunks::<LANES>().0;
    let z = series.z.h[..series.terms].as_chunks::<LANES>().0;
    let (mut values, mut slopes) = ([0.0; LANES], [0.0; LANES]);
    for (x, z) in x.iter().zip(z).rev() {
        for lane in 0..LANES {
            slopes[lane] = slopes[lane] * step + values[lane];
            values[lane] = values[lane] * step + x[lane] * z[lane];
        }
    }
    let step_slope = LANES as f64 * c.powi(LANES as i32 - 1);
    let (mut value, mut slope) = (0.0, 0.0);
    for lane in (0..LANES).rev() {
        slope = slope * c + value + step_slope * slopes[lane];
        value = value * c + values[lane];
    }
    (value, slope)
}

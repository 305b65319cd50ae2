//! The tails of 1-Lipschitz functions of centred points.

use faer::MatRef;
use sharplaw_linalg::{column, dot, norm};

use crate::columns;
use crate::stream::{Key, Purpose, fill_normal};

/// How one function f is spread about its mean.
#[derive(Clone, Debug)]
pub struct Tail {
    /// The function, in words.
    pub function: &'static str,
    /// Its deviation: at most 1 for N(0, I).
    pub deviation: f64,
    /// The largest |f − E f| in the sample.
    pub largest: f64,
    /// The largest c for which the sample obeys P(|f − E f| > t) ≤ 2·exp(−ct²) at every t.
    pub c: f64,
}

pub(super) fn measure(points: MatRef<'_, f64>, principal: &[f64]) -> Vec<Tail> {
    let mut random = vec![0.0; points.nrows()];
    fill_normal(Key::of_seed(1), Purpose::Probe, 0, &mut random);
    columns::rescale(&mut random, 1.0);
    let tail = |function, f: &dyn Fn(&[f64]) -> f64| {
        Tail::of(
            function,
            (0..points.ncols()).map(|j| f(column(points, j))).collect(),
        )
    };
    vec![
        tail("the principal direction", &|x| dot(x, principal)),
        tail("a random direction", &|x| dot(x, &random)),
        tail("the distance from the mean", &norm),
        tail("the largest coordinate", &|x| {
            x.iter().fold(0.0, |most, x| x.abs().max(most))
        }),
    ]
}

impl Tail {
    fn of(function: &'static str, mut values: Vec<f64>) -> Self {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        values
            .iter_mut()
            .for_each(|value| *value = (*value - mean).abs());
        values.sort_unstable_by(|a, b| b.total_cmp(a));
        // Just below the i-th largest gap, i of the points lie beyond t. Gaps of rounding size are none.
        let gaps = values.iter().zip(1..).take_while(|(t, _)| **t > 1e-9);
        let bounds = gaps.map(|(t, i)| (2.0 * count / f64::from(i)).ln() / (t * t));
        Self {
            function,
            deviation: norm(&values) / count.sqrt(),
            largest: values[0],
            c: bounds.fold(f64::INFINITY, f64::min),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_coin_has_the_constant_that_its_one_gap_allows() {
        let tail = Tail::of("", vec![7.0, 1.0, 7.0, 1.0]);
        assert_eq!((tail.deviation, tail.largest), (3.0, 3.0));
        assert_eq!(tail.c, 2.0_f64.ln() / 9.0);
    }
}

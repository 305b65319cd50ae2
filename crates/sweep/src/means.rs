//! Each neuron's mean output over the population.

use faer::MatRef;
use sharplaw_features::{Features, Hidden, Inputs, Layer};
use sharplaw_linalg::{column, norm};
use sharplaw_theory::neuron_means;

use crate::trial::Trial;
use crate::{Error, Subject};

/// Population points held at once.
pub(crate) const CHUNK: usize = 1024;

/// E_x φ(w·x) for each column w: by quadrature for N(0, I), else over the source's population.
pub(crate) fn population_means(
    trial: &Trial<'_>,
    subject: &Subject,
    w: MatRef<'_, f64>,
) -> Result<Vec<f64>, Error> {
    let (source, count) = (trial.job.source, w.ncols());
    if source.facts().standard_gaussian {
        let norms: Vec<f64> = (0..count).map(|j| norm(column(w, j))).collect();
        return Ok(neuron_means(&*subject.function, subject.traits()?, &norms)?);
    }
    let (size, mut means) = (source.population_size(), vec![0.0; count]);
    let neurons = |j: usize, out: &mut [f64]| out.copy_from_slice(column(w, j));
    for first in (0..size).step_by(CHUNK) {
        let points = source.population(first..size.min(first + CHUNK));
        let layer = Layer::<f64>::new(Inputs {
            x: points.as_ref(),
            neurons: &neurons,
            block: count,
            meter: &*trial.meter,
        });
        let hidden = Hidden::new(&layer, &*subject.function, Features::Random);
        hidden.for_each_block(0..count, |block| {
            means.iter_mut().enumerate().for_each(|(j, mean)| {
                *mean += column(block.h, j).iter().sum::<f64>() / size as f64
            });
            Ok(())
        })?;
        hidden.check(points.ncols(), count)?;
    }
    Ok(means)
}

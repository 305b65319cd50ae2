//! Hermite coefficients, by the three-term recurrence of He_r/√r!.

use crate::Error;
use crate::mesh::Mesh;
use crate::quadrature::Rule;
use crate::survey::Function;

/// h_r(g) for r below `count`, from the values of g at the nodes.
pub(crate) fn coefficients(rule: &Rule, g: &[f64], count: usize) -> Vec<f64> {
    const LANES: usize = 8;
    let mut current: Vec<f64> = rule.weights.iter().zip(g).map(|(w, g)| w * g).collect();
    let mut previous = vec![0.0; g.len()];
    let step = |r: usize| {
        let (back, forward) = ((r as f64).sqrt(), (r as f64 + 1.0).sqrt().recip());
        let mut sums = [0.0; LANES];
        let chunks = (previous.as_chunks_mut::<LANES>().0.iter_mut())
            .zip(current.as_chunks::<LANES>().0)
            .zip(rule.nodes.as_chunks::<LANES>().0);
        for ((previous, current), nodes) in chunks {
            for lane in 0..LANES {
                sums[lane] += current[lane];
                previous[lane] = (nodes[lane] * current[lane] - back * previous[lane]) * forward;
            }
        }
        std::mem::swap(&mut previous, &mut current);
        sums.iter().sum::<f64>()
    };
    (0..count).map(step).collect()
}

/// The start of the Hermite series of ρ ↦ g(norm·ρ).
pub(crate) struct Expansion {
    pub coefficients: Vec<f64>,
    /// The sum of the squares of all the coefficients, those left out too.
    pub mean_square: f64,
}

impl Expansion {
    pub fn of(g: Function, mesh: &Mesh, norm: f64, count: usize) -> Result<Self, Error> {
        let rule = Rule::new(mesh.splits(0.0, norm), count);
        let values = g.at(&rule.inputs(0.0, norm))?;
        let mean_square = rule.mean_square(&values).ok_or(Error::NoMoments {
            order: g.order,
            deviation: norm,
        })?;
        Ok(Self {
            coefficients: coefficients(&rule, &values, count),
            mean_square,
        })
    }
}

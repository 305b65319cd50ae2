//! Hermite coefficients, by the three-term recurrence of He_r/√r!.

use sharplaw_linalg::add_scaled;

use crate::Error;
use crate::mesh::Mesh;
use crate::quadrature::Rule;
use crate::survey::Function;

const LANES: usize = 8;

/// h_r(g) for r below `count`, from the values of g at the nodes, which number a multiple of 8.
pub(crate) fn coefficients(rule: &Rule, g: &[f64], count: usize) -> Vec<f64> {
    let weighted: Vec<f64> = rule.weights.iter().zip(g).map(|(w, g)| w * g).collect();
    let chunks = (weighted.as_chunks::<LANES>().0.iter()).zip(rule.nodes.as_chunks::<LANES>().0);
    let (terms, nodes) = chunks.filter(|(g, _)| **g != [0.0; LANES]).unzip();
    pulp::Arch::new().dispatch(Projection {
        terms,
        nodes,
        count,
    })
}

/// The recurrence, compiled for each instruction set. The order of its sums is the same in all.
struct Projection {
    /// g times the weight at each node.
    terms: Vec<[f64; LANES]>,
    nodes: Vec<[f64; LANES]>,
    count: usize,
}

impl pulp::WithSimd for Projection {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) -> Vec<f64> {
        let mut current = self.terms;
        let mut previous = vec![[0.0; LANES]; current.len()];
        let mut h = vec![0.0; self.count];
        for (r, h) in h.iter_mut().enumerate() {
            let (back, forward) = recurrence(r);
            let (back, forward) = (simd.splat_f64s(back), simd.splat_f64s(forward));
            let mut sums = [0.0; LANES];
            let lanes = S::as_mut_simd_f64s(&mut sums).0;
            for ((previous, current), nodes) in previous.iter_mut().zip(&current).zip(&self.nodes) {
                let previous = S::as_mut_simd_f64s(previous).0;
                let (current, nodes) = (S::as_simd_f64s(current).0, S::as_simd_f64s(nodes).0);
                for (i, sum) in lanes.iter_mut().enumerate() {
                    *sum = simd.add_f64s(*sum, current[i]);
                    let raised = simd.mul_f64s(nodes[i], current[i]);
                    let lowered = simd.mul_f64s(back, previous[i]);
                    previous[i] = simd.mul_f64s(simd.sub_f64s(raised, lowered), forward);
                }
            }
            std::mem::swap(&mut previous, &mut current);
            *h = sums.iter().sum();
        }
        h
    }
}

/// The mean square of g less its series `h`. Unlike E g² − Σ h², this does not cancel.
pub(crate) fn residual_square(rule: &Rule, g: &[f64], h: &[f64]) -> f64 {
    let mut residual = g.to_vec();
    let (mut current, mut previous) = (vec![1.0; g.len()], vec![0.0; g.len()]);
    for (r, h) in h.iter().enumerate() {
        let (back, forward) = recurrence(r);
        add_scaled(&mut residual, -h, &current);
        for ((previous, current), node) in previous.iter_mut().zip(&current).zip(&rule.nodes) {
            *previous = (node * current - back * *previous) * forward;
        }
        std::mem::swap(&mut previous, &mut current);
    }
    rule.mean(|i| residual[i] * residual[i])
}

/// The factors in p_{r+1} = (ρ·p_r − back·p_{r−1})·forward.
#[inline(always)]
fn recurrence(r: usize) -> (f64, f64) {
    ((r as f64).sqrt(), (r as f64 + 1.0).sqrt().recip())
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

//! The dense computation of a row, with any weight scale, classes and gradient penalty.

use sharplaw_linalg::{dot, norm};

use crate::case::Case;
use crate::common::dense::{
    Metrics, Problem, Responses, Vectors, activation, ridge_by_qr, summarise, transpose,
};
use crate::common::stored::StoredRow;

/// The activations whose kernels at infinite width the dense computation knows.
pub const WITH_CLOSED_FORM: [&str; 6] = ["relu", "erf", "cos", "square", "linear", "erf(20*x)"];

/// `None` where the problem is too ill conditioned, or the row has layers that sharplaw draws.
pub fn metrics(case: &Case, row: &StoredRow) -> Option<Metrics> {
    let arrays = case.arrays.as_ref()?;
    if row.number("bias") > 0.0 {
        return None;
    }
    let (n, k) = (row.number("n") as usize, row.number("k"));
    if k.is_infinite() && !WITH_CLOSED_FORM.contains(&row.text("activation")) {
        return None;
    }
    let scaled = |neuron: &Vec<f64>| neuron.iter().map(|w| case.weight_scale * w).collect();
    let neurons: Vectors = arrays.neurons.iter().take(k as usize).map(scaled).collect();
    let output = |c: usize| {
        let label = |&y: &f64| match case.outputs {
            1 => y,
            _ if y == c as f64 => 1.0,
            _ => -1.0,
        };
        let problem = Problem {
            tangent: row.text("model") == "ntk",
            activation: row.text("activation"),
            neurons: k.is_finite().then_some(&neurons[..]),
            x: &arrays.x[..n],
            y: &arrays.y[..n].iter().map(label).collect::<Vec<_>>(),
            ridge: row.number("ridge"),
        };
        let gamma = row.number("gradient_penalty");
        if gamma > 0.0 {
            let points = &arrays.x[..case.penalty_points.unwrap_or(n)];
            penalised(&problem, gamma, points, &arrays.z)
        } else {
            problem.responses(&arrays.z)
        }
    };
    let outputs: Option<Vec<Responses>> = (0..case.outputs).map(output).collect();
    Some(summarise(&outputs?, &arrays.z))
}

/// Each partial derivative at each of the penalty's points is one more sample, whose label is zero.
fn penalised(
    problem: &Problem<'_>,
    gamma: f64,
    points: &[Vec<f64>],
    z: &[Vec<f64>],
) -> Option<Responses> {
    let neurons = problem.neurons?;
    let phi = activation(problem.activation);
    let weight = (gamma * problem.x.len() as f64 / points.len() as f64).sqrt();
    let features = problem.x.iter().map(|x| problem.features(neurons, x));
    let mut rows: Vectors = features.collect();
    for u in points {
        let gradient = |neuron: &Vec<f64>| {
            let factor = weight * norm(u) * phi(dot(neuron, u))[1];
            neuron.iter().map(|w| factor * w).collect()
        };
        rows.extend(transpose(&neurons.iter().map(gradient).collect()));
    }
    let mut labels = problem.y.to_vec();
    labels.resize(rows.len(), 0.0);
    let is_tall = neurons.len() < rows.len();
    let columns = if is_tall { transpose(&rows) } else { rows };
    let shift = problem.ridge * neurons.len() as f64;
    let theta = ridge_by_qr(columns, is_tall, shift, &labels)?;
    let respond = |z: &Vec<f64>| problem.respond(neurons, &theta, z);
    Some(z.iter().map(respond).collect())
}

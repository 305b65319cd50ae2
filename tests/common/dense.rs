//! The models by their definitions: explicit features and an orthogonal decomposition, or a
//! kernel in closed form. Of sharplaw it uses only operations on single vectors.

use std::f64::consts::{FRAC_2_SQRT_PI, PI, SQRT_2, TAU};

use sharplaw_linalg::{add_scaled, dot, norm};

/// Points, neurons or the columns of a matrix.
pub type Vectors = Vec<Vec<f64>>;

/// Past this condition number of K the manual promises a warning, not a value.
const CONDITION_LIMIT: f64 = 1e10;
/// The longest side on which an SVD is taken.
const LARGEST_SVD: usize = 110;

/// One cell.
pub struct Problem<'a> {
    pub tangent: bool,
    pub activation: &'a str,
    /// `None` at infinite width.
    pub neurons: Option<&'a [Vec<f64>]>,
    pub x: &'a [Vec<f64>],
    pub y: &'a [f64],
    pub ridge: f64,
}

/// What is compared, in the order of [`COLUMNS`].
pub type Metrics = [f64; 4];
pub const COLUMNS: [&str; 4] = [
    "sensitivity",
    "sensitivity_max",
    "sensitivity_rms",
    "output_rms",
];

/// One output's value and gradient at each test point.
pub type Responses = Vec<(f64, Vec<f64>)>;

/// The metrics of a model that has these outputs.
pub fn summarise(outputs: &[Responses], z: &[Vec<f64>]) -> Metrics {
    let sensitivity = |(t, z): (usize, &Vec<f64>)| {
        let jacobian = outputs.iter().map(|output| output[t].1.clone()).collect();
        operator_norm(jacobian) * norm(z)
    };
    let s: Vec<f64> = z.iter().enumerate().map(sensitivity).collect();
    let values: Vec<f64> = outputs.iter().flatten().map(|at| at.0).collect();
    let count = z.len() as f64;
    [
        s.iter().sum::<f64>() / count,
        s.iter().copied().fold(0.0, f64::max),
        norm(&s) / count.sqrt(),
        norm(&values) / (values.len() as f64).sqrt(),
    ]
}

fn operator_norm(mut columns: Vectors) -> f64 {
    let longest = |columns: &Vectors| columns.iter().map(|c| norm(c)).fold(0.0, f64::max);
    // The SVD squares the entries, which could underflow.
    let scale = longest(&columns).max(f64::MIN_POSITIVE);
    let entries = columns.iter_mut().flatten();
    entries.for_each(|entry| *entry /= scale);
    scale * longest(&jacobi_svd(columns).0)
}

/// φ, φ′ and φ″.
pub fn activation(name: &str) -> fn(f64) -> [f64; 3] {
    fn tanh(x: f64) -> [f64; 3] {
        let slope = x.cosh().powi(-2);
        [x.tanh(), slope, -2.0 * x.tanh() * slope]
    }
    fn erf(x: f64) -> [f64; 3] {
        let slope = FRAC_2_SQRT_PI * (-x * x).exp();
        [libm::erf(x), slope, -2.0 * x * slope]
    }
    match name {
        "tanh" => tanh,
        "erf" => erf,
        "linear" => |x| [x, 1.0, 0.0],
        "square" => |x| [x * x, 2.0 * x, 2.0],
        "cos" => |x| [x.cos(), -x.sin(), -x.cos()],
        "relu" => |x| [x.max(0.0), f64::from(x > 0.0), 0.0],
        "abs" => |x| [x.abs(), x.signum(), 0.0],
        "max(x-2,0)" => |x| [(x - 2.0).max(0.0), f64::from(x > 2.0), 0.0],
        "30+tanh(x)" => |x| [30.0 + tanh(x)[0], tanh(x)[1], tanh(x)[2]],
        "erf(20*x)" => |x| {
            let [value, first, second] = erf(20.0 * x);
            [value, 20.0 * first, 400.0 * second]
        },
        other => panic!("{other} has no reference"),
    }
}

impl Problem<'_> {
    /// The metrics at the test points, unless the problem is both large and nearly singular.
    #[allow(
        dead_code,
        reason = "the differential test joins several outputs itself"
    )]
    pub fn metrics(&self, z: &[Vec<f64>]) -> Option<Metrics> {
        Some(summarise(&[self.responses(z)?], z))
    }

    /// f and ∇f at the test points, on the same condition.
    pub fn responses(&self, z: &[Vec<f64>]) -> Option<Responses> {
        Some(match self.neurons {
            Some(neurons) => {
                let theta = self.parameters(neurons)?;
                z.iter().map(|z| self.respond(neurons, &theta, z)).collect()
            }
            None => {
                let alpha = self.dual_coefficients();
                z.iter().map(|z| self.respond_in_limit(&alpha, z)).collect()
            }
        })
    }

    /// Φ(x). The two halves of the tangent features are equal, so one stands for both.
    pub fn features(&self, neurons: &[Vec<f64>], x: &[f64]) -> Vec<f64> {
        let phi = activation(self.activation);
        let mut features = Vec::new();
        for neuron in neurons {
            let [value, slope, _] = phi(dot(neuron, x));
            if self.tangent {
                features.extend(x.iter().map(|entry| SQRT_2 * slope * entry));
            } else {
                features.push(value);
            }
        }
        features
    }

    fn parameters(&self, neurons: &[Vec<f64>]) -> Option<Vec<f64>> {
        let rows: Vectors = self.x.iter().map(|x| self.features(neurons, x)).collect();
        let (n, width) = (rows.len(), rows[0].len());
        let shift = self.ridge * (width * if self.tangent { 2 } else { 1 }) as f64;
        let is_tall = width < n;
        let columns = if is_tall { transpose(&rows) } else { rows };
        let theta = ridge_by_qr(columns.clone(), is_tall, shift, self.y);
        if theta.is_some() || columns.len() > LARGEST_SVD {
            return theta;
        }
        let (scaled, rotation) = jacobi_svd(columns);
        let eigenvalues: Vec<f64> = scaled.iter().map(|column| dot(column, column)).collect();
        let (left, right) = if is_tall {
            (&scaled, &rotation)
        } else {
            (&rotation, &scaled)
        };
        let mut theta = vec![0.0; width];
        for j in counted(&eigenvalues, n, shift) {
            let weight = dot(&left[j], self.y) / (eigenvalues[j] + shift);
            add_scaled(&mut theta, weight, &right[j]);
        }
        Some(theta)
    }

    pub fn respond(&self, neurons: &[Vec<f64>], theta: &[f64], z: &[f64]) -> (f64, Vec<f64>) {
        let phi = activation(self.activation);
        let mut gradient = vec![0.0; z.len()];
        for (neuron, own) in neurons
            .iter()
            .zip(theta.chunks(theta.len() / neurons.len()))
        {
            let [_, slope, curvature] = phi(dot(neuron, z));
            if self.tangent {
                add_scaled(&mut gradient, SQRT_2 * slope, own);
                add_scaled(&mut gradient, SQRT_2 * curvature * dot(own, z), neuron);
            } else {
                add_scaled(&mut gradient, slope * own[0], neuron);
            }
        }
        (dot(&self.features(neurons, z), theta), gradient)
    }

    fn dual_coefficients(&self) -> Vec<f64> {
        let column = |z: &Vec<f64>| self.x.iter().map(|x| self.limit(x, z).0).collect();
        let (scaled, vectors) = jacobi_svd(self.x.iter().map(column).collect());
        let eigenvalues: Vec<f64> = scaled.iter().map(|column| norm(column)).collect();
        let mut alpha = vec![0.0; self.y.len()];
        for j in counted(&eigenvalues, self.y.len(), self.ridge) {
            let weight = dot(&vectors[j], self.y) / (eigenvalues[j] + self.ridge);
            add_scaled(&mut alpha, weight, &vectors[j]);
        }
        alpha
    }

    fn respond_in_limit(&self, alpha: &[f64], z: &[f64]) -> (f64, Vec<f64>) {
        let (mut output, mut gradient) = (0.0, vec![0.0; z.len()]);
        for (x, &alpha) in self.x.iter().zip(alpha) {
            let (value, slope) = self.limit(x, z);
            output += alpha * value;
            add_scaled(&mut gradient, alpha, &slope);
        }
        (output, gradient)
    }

    /// K(x, z)/p and its gradient in z.
    fn limit(&self, x: &[f64], z: &[f64]) -> (f64, Vec<f64>) {
        let d = x.len() as f64;
        let (xx, zz, t) = (dot(x, x) / d, dot(z, z) / d, dot(x, z) / d);
        // xx·zz − t², by Lagrange's identity, which does not cancel at small angles.
        let pairs = (0..x.len()).flat_map(|i| (0..i).map(move |j| x[i] * z[j] - x[j] * z[i]));
        let area = norm(&pairs.collect::<Vec<_>>()) / d;
        let [mut value, mut by_t, mut by_zz] =
            closed_form(self.activation, self.tangent, [xx, zz, t, area]);
        if self.tangent {
            [value, by_t, by_zz] = [t * value, t * by_t + value, t * by_zz];
        }
        let gradient = x
            .iter()
            .zip(z)
            .map(|(x, z)| (by_t * x + 2.0 * by_zz * z) / d);
        (value, gradient.collect())
    }
}

/// E g(u)g(v) and its derivatives in t = E uv and in E v², where g is φ, or φ′ if `tangent`.
fn closed_form(name: &str, tangent: bool, [xx, zz, t, area]: [f64; 4]) -> [f64; 3] {
    match (name, tangent) {
        ("linear", false) => [t, 1.0, 0.0],
        ("linear", true) => [1.0, 0.0, 0.0],
        ("square", false) => [xx * zz + 2.0 * t * t, 4.0 * t, xx],
        ("square", true) => [4.0 * t, 4.0, 0.0],
        ("cos", _) => {
            let decay = (t.abs() - 0.5 * (xx + zz)).exp();
            let gap = -0.5 * (-2.0 * t.abs()).exp_m1();
            let (cosh, sinh) = (decay * (1.0 - gap), decay * gap * t.signum());
            let (value, by_t) = if tangent { (sinh, cosh) } else { (cosh, sinh) };
            [value, by_t, -0.5 * value]
        }
        ("relu", false) => {
            let rest = PI - area.atan2(t);
            [(area + rest * t) / TAU, rest / TAU, area / (2.0 * TAU * zz)]
        }
        ("relu", true) => {
            let by_t = 1.0 / (TAU * area);
            [(PI - area.atan2(t)) / TAU, by_t, -0.5 * t / zz * by_t]
        }
        ("erf" | "erf(20*x)", _) => {
            let gain = if name == "erf" { 2.0 } else { 800.0 };
            let determinant = 1.0 + gain * (xx + zz) + (gain * area).powi(2);
            let slope = 2.0 / PI * gain / determinant.sqrt();
            if tangent {
                let fall = slope * gain / determinant;
                [slope, fall * gain * t, -0.5 * fall * (1.0 + gain * xx)]
            } else {
                let value = 2.0 / PI * (gain * t).atan2(determinant.sqrt());
                [value, slope, -0.5 * slope * gain * t / (1.0 + gain * zz)]
            }
        }
        _ => panic!("{name} has no closed form"),
    }
}

/// The eigenvalues of K that count. A ridge keeps them all.
fn counted(eigenvalues: &[f64], n: usize, shift: f64) -> Vec<usize> {
    let largest = eigenvalues.iter().copied().fold(0.0, f64::max);
    let keeps_all = shift > 0.0;
    let counts = |&j: &usize| keeps_all || eigenvalues[j] > n as f64 * f64::EPSILON * largest;
    (0..eigenvalues.len()).filter(counts).collect()
}

pub fn transpose(rows: &Vectors) -> Vectors {
    let column = |j| rows.iter().map(|row| row[j]).collect();
    (0..rows[0].len()).map(column).collect()
}

fn unit(length: usize, at: usize) -> Vec<f64> {
    (0..length).map(|i| f64::from(i == at)).collect()
}

/// AV = UΣ by one-sided Jacobi rotations: the columns of UΣ, and those of V.
fn jacobi_svd(mut a: Vectors) -> (Vectors, Vectors) {
    let m = a.len();
    let mut v: Vectors = (0..m).map(|j| unit(m, j)).collect();
    let mut squares: Vec<f64> = a.iter().map(|column| dot(column, column)).collect();
    let noise = f64::EPSILON.powi(2) * squares.iter().copied().fold(0.0, f64::max);
    // Columns with repeated entries round alike, so the error grows with their length.
    let dot_error = f64::EPSILON * (8 + a[0].len() / 8) as f64;
    for _sweep in 0..60 {
        let mut has_settled = true;
        for (i, j) in (0..m).flat_map(|j| (0..j).map(move |i| (i, j))) {
            let (ii, jj) = (squares[i], squares[j]);
            if ii.min(jj) <= noise {
                continue;
            }
            let ij = dot(&a[i], &a[j]);
            if ij.abs() <= dot_error * ii.sqrt() * jj.sqrt() {
                continue;
            }
            has_settled = false;
            let angle = 0.5 * (2.0 * ij / (jj - ii)).atan();
            rotate(&mut a, i, j, angle);
            rotate(&mut v, i, j, angle);
            (squares[i], squares[j]) = (dot(&a[i], &a[i]), dot(&a[j], &a[j]));
        }
        if has_settled {
            return (a, v);
        }
    }
    panic!("the reference SVD did not converge");
}

/// A plane rotation of two columns, as three shears.
fn rotate(columns: &mut Vectors, i: usize, j: usize, angle: f64) {
    let [first, second] = columns.get_disjoint_mut([i, j]).unwrap();
    let shear = -(0.5 * angle).tan();
    add_scaled(first, shear, second);
    add_scaled(second, angle.sin(), first);
    add_scaled(first, shear, second);
}

/// θ from the QR of Φ, if tall, or of Φᵀ, with √shift·I stacked below. Modified Gram–Schmidt is
/// backward stable for both when applied as here (Björck and Paige, 1992).
pub fn ridge_by_qr(mut q: Vectors, is_tall: bool, shift: f64, y: &[f64]) -> Option<Vec<f64>> {
    let (m, length) = (q.len(), q[0].len());
    let trace: f64 = q.iter().map(|column| dot(column, column)).sum();
    // Column j of R, down to the diagonal.
    let mut r: Vectors = Vec::new();
    for j in 0..m {
        let (done, rest) = q.split_at_mut(j);
        let column = &mut rest[0];
        column.resize(length + j, 0.0);
        column.push(shift.sqrt());
        let mut along = project_out(done, column);
        let pivot = norm(column);
        if pivot * pivot * CONDITION_LIMIT <= trace {
            return None;
        }
        column.iter_mut().for_each(|entry| *entry /= pivot);
        along.push(pivot);
        r.push(along);
    }
    let mut stacked = vec![0.0; length + m];
    if is_tall {
        stacked[..length].copy_from_slice(y);
        let mut theta = project_out(&q, &mut stacked);
        for j in (0..m).rev() {
            theta[j] /= r[j][j];
            let solved = theta[j];
            add_scaled(&mut theta[..j], -solved, &r[j]);
        }
        return Some(theta);
    }
    let mut solved: Vec<f64> = Vec::new();
    for j in 0..m {
        solved.push((y[j] - dot(&r[j], &solved)) / r[j][j]);
    }
    for (q, solved) in q.iter().zip(solved).rev() {
        let missing = solved - dot(q, &stacked);
        add_scaled(&mut stacked, missing, q);
    }
    stacked.truncate(length);
    Some(stacked)
}

/// Removes from `vector` its part along each of `basis` in turn, and returns those parts.
fn project_out(basis: &[Vec<f64>], vector: &mut [f64]) -> Vec<f64> {
    let remove = |q: &Vec<f64>| {
        let along = dot(q, vector);
        add_scaled(vector, -along, q);
        along
    };
    basis.iter().map(remove).collect()
}

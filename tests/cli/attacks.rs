//! Attacks, from a config to its columns, arrays and figure.

use std::fs;
use std::path::Path;

use faer::Mat;
use sharplaw_data::{ArrayPath, read_matrix};
use sharplaw_linalg::{add_scaled, dot, norm, product};

use crate::support::{Row, Scratch, close, number};

const LINEAR: &str = "trials = 1\n\
    data = { source = 'cube', d = 6, n = 30, teacher = 'sign(x)', test_points = 12 }\n\
    model = { kind = 'rf', activation = 'linear', k = 12 }\nsolver.ridge = 1e-3\n";

/// An array of a folder that has one row, with a point or neuron a column.
fn saved(folder: &Path, name: &str) -> Mat<f64> {
    let mut files = fs::read_dir(folder.join("arrays")).unwrap();
    let path = files.next().unwrap().unwrap().path();
    assert!(files.next().is_none());
    let key = Some(name.to_owned());
    read_matrix(&ArrayPath { path, key }).unwrap()
}

fn columns(matrix: &Mat<f64>) -> impl Iterator<Item = &[f64]> {
    (0..matrix.ncols()).map(|j| matrix.col_as_slice(j))
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values = Vec::from_iter(values);
    values.iter().sum::<f64>() / values.len() as f64
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

#[test]
fn a_linear_model_shifts_by_the_dual_norm_of_its_gradient() {
    let scratch = Scratch::new();
    let run = |name: &str, keys: &str| -> Row {
        let config = format!("{LINEAR}measure = {{ extra = 'attack', save = true, {keys} }}");
        scratch.run(name, &config, &[]).remove(0)
    };
    let linf = run("linf", "norm = 'linf', epsilon = '8/255'");
    let [z, gradients] = ["Z", "gradients"].map(|name| saved(&scratch.path("linf"), name));
    let g = gradients.col_as_slice(0);
    let l1: f64 = g.iter().map(|g| g.abs()).sum();
    let length = mean(columns(&z).map(norm));
    let rooms = |z: &[f64], sign: f64| -> f64 {
        let gain = |(g, z): (&f64, &f64)| g.abs() * f64::min(0.5, 1.75 - sign * g.signum() * z);
        g.iter().zip(z).map(gain).sum()
    };
    let in_box = mean(columns(&z).map(|z| rooms(z, 1.0).max(rooms(z, -1.0))));
    assert!(in_box < 0.5 * l1);

    let boxed = "norm = 'linf', epsilon = 0.5, bounds = [-1.75, 1.75]";
    let relative = 0.1 * length / 6.0_f64.sqrt();
    for (row, shift) in [
        (linf, 8.0 / 255.0 * l1),
        (run("l2", "epsilon = 0.3"), 0.3 * norm(g)),
        (run("delta", "delta = 0.1"), 0.1 * length * norm(g)),
        (run("both", "norm = 'linf', delta = 0.1"), relative * l1),
        (run("box", boxed), in_box),
    ] {
        assert!(close(number(&row, "attack_shift"), shift, 1e-9), "{row:?}");
        let is_cut = row.contains_key("bounds_low");
        assert_eq!(row["average_stability"].is_empty(), is_cut);
    }
    // Each saved point has moved straight against its label or straight along it.
    let worst = saved(&scratch.path("delta"), "Z_adversarial");
    for (worst, z) in columns(&worst).zip(columns(&z)) {
        let change = dot(g, &difference(worst, z));
        assert!(close(change.abs(), 0.1 * norm(z) * norm(g), 1e-9));
    }
}

/// MNIST's files in `images/`, where a digit is a bright row at its own height.
fn with_images() -> Scratch {
    let scratch = Scratch::new();
    for (part, count) in [("train", 30_u32), ("t10k", 5)] {
        let pixel = |at: u32| match at % 784 / 28 == 5 * (at / 784 % 3) {
            true => 255,
            false => (at * 37 % 41) as u8,
        };
        let sizes = [0x803, count, 28, 28].map(u32::to_be_bytes).concat();
        let images = [sizes, (0..784 * count).map(pixel).collect()].concat();
        scratch.write(&format!("images/{part}-images-idx3-ubyte"), images);
        let sizes = [0x801, count].map(u32::to_be_bytes).concat();
        let labels = [sizes, (0..count).map(|i| (i % 3) as u8).collect()].concat();
        scratch.write(&format!("images/{part}-labels-idx1-ubyte"), labels);
    }
    scratch
}

const IMAGES: &str = "trials = 2\n\
    data = { source = 'mnist', path = 'images', classes = 'all', n = 30, test_points = 3 }\n\
    model = { kind = 'rf', activation = 'tanh', k = 16 }\nsolver.ridge = 1e-3\n\
    measure = { extra = 'attack', norm = 'linf', epsilon = [1e-4, 0.5], bounds = [0, 1] }\n";

#[test]
fn points_outside_the_bounds_are_refused_at_the_key_before_any_work() {
    let scratch = with_images();
    let sampled = format!("{LINEAR}measure = {{ extra = 'attack', bounds = [0, 1] }}");
    let cases = [
        (IMAGES, "data.preprocess=['center']", "row 1 of "),
        (&sampled, "data.source=cube", "range from -1.732"),
        (&sampled, "data.source=gaussian", "no box holds"),
    ];
    for (config, set, cause) in cases {
        scratch.write("c.toml", config);
        let refused = scratch.sharplaw(&["run", "c.toml", "--out", "out", "--set", set]);
        let refused = refused.exits(2).says(cause);
        refused.says("bounds = [0, 1] }").says("^^^^^^");
        assert!(!scratch.path("out").exists());
    }
}

#[test]
fn the_figure_of_examples_outlasts_shards_resuming_and_the_data() {
    const FIGURE: &str = "figures/attacked-examples.svg";
    let scratch = with_images();
    let rows = scratch.run("whole", IMAGES, &[]);
    let accuracies = rows.iter().map(|row| number(row, "attack_accuracy"));
    assert_eq!(Vec::from_iter(accuracies), [1.0, 1.0, 0.0, 0.0]);
    let figure = scratch.read(&format!("whole/{FIGURE}"));
    assert_eq!(figure.matches("<image").count(), 9);
    for class in 0..3 {
        assert_eq!(figure.matches(&format!("{class} → ")).count(), 2);
        assert_eq!(figure.matches(&format!("{class} → {class}")).count(), 1);
    }
    assert!(scratch.read("whole/report.html").contains(&figure));

    let run = |more: &[&str]| {
        let args = [&["run", "whole.toml", "--out", "parts"], more].concat();
        scratch.sharplaw(&args).exits(0)
    };
    run(&["--set", "measure.epsilon=0.5", "--shard", "0/2"]);
    run(&["--shard", "0/2"]);
    run(&["--shard", "1/2"]);
    fs::remove_dir_all(scratch.path("images")).unwrap();
    scratch.sharplaw(&["report", "parts", "--strict"]).exits(0);
    assert_eq!(scratch.read(&format!("parts/{FIGURE}")), figure);

    let mut files = fs::read_dir(scratch.path("parts/examples")).unwrap();
    fs::write(files.next().unwrap().unwrap().path(), "[{").unwrap();
    let damaged = scratch.sharplaw(&["report", "parts"]).exits(0);
    damaged.says("cannot be read, so the figure");
    let figure = scratch.read(&format!("parts/{FIGURE}"));
    assert_eq!(figure.matches("<image").count(), 6);
}

/// Random features, from their saved arrays.
struct Features {
    w: Mat<f64>,
    theta: Mat<f64>,
    /// φ and φ′.
    phi: fn(f64) -> [f64; 2],
}

impl Features {
    /// f at each point, and the gradient of the outputs weighted by `weigh(t, f)`.
    fn at(&self, z: &Mat<f64>, weigh: &dyn Fn(usize, &[f64]) -> Vec<f64>) -> [Mat<f64>; 2] {
        let u = product(self.w.transpose(), z.as_ref());
        let (k, count) = u.shape();
        let features = Mat::from_fn(k, count, |j, t| (self.phi)(u[(j, t)])[0]);
        let f = product(self.theta.as_ref(), features.as_ref());
        let weights = Vec::from_iter(columns(&f).enumerate().map(|(t, f)| weigh(t, f)));
        let term =
            |j, t: usize| (self.phi)(u[(j, t)])[1] * dot(self.theta.col_as_slice(j), &weights[t]);
        let terms = Mat::from_fn(k, count, term);
        [f, product(self.w.as_ref(), terms.as_ref())]
    }
}

/// The largest `loss(t, f).0` that 100 steps of 2.5ε/100 reach from each point, within [0, 1]. The
/// second part of a loss is its gradient in f.
fn plain_pgd(
    model: &Features,
    z: &Mat<f64>,
    (is_linf, epsilon): (bool, f64),
    loss: impl Fn(usize, &[f64]) -> (f64, Vec<f64>),
) -> Vec<f64> {
    let mut points = z.clone();
    let mut best = vec![f64::NEG_INFINITY; z.ncols()];
    for _ in 0..=100 {
        let [f, gradients] = model.at(&points, &|t, f| loss(t, f).1);
        for (t, (z, g)) in columns(z).zip(columns(&gradients)).enumerate() {
            best[t] = best[t].max(loss(t, f.col_as_slice(t)).0);
            let mut offset = difference(points.col_as_slice(t), z);
            let step = 0.025 * epsilon;
            if is_linf {
                let signed = offset.iter_mut().zip(g);
                signed.for_each(|(x, g)| *x = (*x + step * g.signum()).clamp(-epsilon, epsilon));
            } else {
                add_scaled(&mut offset, step / norm(g), g);
                let scale = (epsilon / norm(&offset)).min(1.0);
                offset.iter_mut().for_each(|x| *x *= scale);
            }
            for (x, (z, offset)) in points
                .col_as_slice_mut(t)
                .iter_mut()
                .zip(z.iter().zip(offset))
            {
                *x = (z + offset).clamp(0.0, 1.0);
            }
        }
    }
    best
}

#[test]
#[ignore = "needs MNIST under SHARPLAW_DATA_DIR"]
fn on_mnist_the_attack_is_feasible_and_beats_100_steps_of_plain_pgd() {
    let data = std::env::var("SHARPLAW_DATA_DIR").expect("SHARPLAW_DATA_DIR is set");
    let data = std::path::absolute(data).unwrap();
    for (activation, name, epsilon) in [
        ("relu", "linf", 0.02),
        ("relu", "linf", 0.1),
        ("relu", "l2", 0.5),
        ("cos", "linf", 0.02),
        ("cos", "l2", 2.0),
    ] {
        let scratch = Scratch::new();
        let config = format!(
            "trials = 1\ndata = {{ source = 'mnist', classes = 'all', n = 2000, test_points = 40 }}\n\
             model = {{ kind = 'rf', activation = '{activation}', k = 400 }}\nsolver.ridge = 1e-3\n\
             [measure]\nextra = 'attack'\nnorm = '{name}'\nepsilon = {epsilon}\nbounds = [0, 1]\n\
             save = ['W', 'theta', 'Z', 'test_Y', 'outputs', 'Z_adversarial']"
        );
        let flags = ["--data-dir", data.to_str().unwrap()];
        let row = scratch.run("out", &config, &flags).remove(0);
        let [w, theta, z, y, clean, worst] =
            ["W", "theta", "Z", "test_Y", "outputs", "Z_adversarial"]
                .map(|name| saved(&scratch.path("out"), name));
        let phi = match activation {
            "relu" => |u: f64| [u.max(0.0), f64::from(u > 0.0)],
            _ => |u: f64| [u.cos(), -u.sin()],
        };
        let model = Features { w, theta, phi };
        let ball = (name == "linf", epsilon);

        for (worst, z) in columns(&worst).zip(columns(&z)) {
            let offset = difference(worst, z);
            let largest = offset.iter().fold(0.0, |size, x| x.abs().max(size));
            assert!(if ball.0 { largest } else { norm(&offset) } <= epsilon * (1.0 + 1e-13));
            assert!(worst.iter().all(|x| (0.0..=1.0).contains(x)));
        }
        let against_label = |t: usize, f: &[f64]| {
            let class = (0..10).find(|&c| y[(c, t)] > 0.0).unwrap();
            let others = (0..10).filter(|&c| c != class);
            let rival = others.max_by(|&a, &b| f[a].total_cmp(&f[b])).unwrap();
            let weight = |c| f64::from(c == rival) - f64::from(c == class);
            (f[rival] - f[class], (0..10).map(weight).collect())
        };
        let [f, _] = model.at(&worst, &|_, f| f.to_vec());
        let found = Vec::from_iter(columns(&f).enumerate().map(|(t, f)| against_label(t, f).0));
        let accuracy = |losses: &[f64]| mean(losses.iter().map(|&loss| f64::from(loss < 0.0)));
        assert_eq!(accuracy(&found), number(&row, "attack_accuracy"));

        let plain = plain_pgd(&model, &z, ball, against_label);
        let shift = |t: usize, f: &[f64]| {
            // The shift has no gradient at z itself, so the first step is against the label.
            let change = difference(f, clean.col_as_slice(t));
            match norm(&change) {
                size if size > 1e-6 => (size, change),
                size => (size, against_label(t, f).1),
            }
        };
        let plain_shift = mean(plain_pgd(&model, &z, ball, shift));
        println!(
            "{activation}, {name} {epsilon}: accuracy {} against {}, margin {:.3} against {:.3}, \
             shift {:.3} against {plain_shift:.3}",
            accuracy(&found),
            accuracy(&plain),
            -mean(found.clone()),
            -mean(plain.clone()),
            number(&row, "attack_shift"),
        );
        // Where both reach one local optimum, they differ by how far each has converged.
        assert!(
            found
                .iter()
                .zip(&plain)
                .all(|(ours, its)| ours + 1e-5 >= *its)
        );
        assert!(accuracy(&found) <= accuracy(&plain) && mean(found) >= mean(plain));
        assert!(number(&row, "attack_shift") >= plain_shift);
    }
}

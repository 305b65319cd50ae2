//! What the theory adds to a run: an activation's properties, the prediction and the limit kernels.

use std::hint::black_box;
use std::sync::Arc;

use criterion::{BatchSize, Criterion};
use faer::Mat;
use sharplaw_activation::{Params, Registry};
use sharplaw_core::Unmetered;
use sharplaw_data::{Key, Source};
use sharplaw_theory::{
    ActivationProperties, ClosedForms, DeepLimitKernel, DeepSpec, Effort, LimitKernel, Setting,
    neuron_means, predict, series_kernel,
};

const D: usize = 784;
const N: usize = 1600;

/// Gaussian points pulled towards one direction, so that their cosines run up to 0.98, as those
/// of uncentred images do.
fn correlated_points() -> Mat<f64> {
    let key = Key {
        seed: 0,
        trial: 0,
        salt: 0,
    };
    let x = Source::gaussian(D).draw(key, N, 1).unwrap().x;
    Mat::from_fn(D, N, |i, j| {
        let shared = 0.3 + 0.68 * j as f64 / N as f64;
        shared.sqrt() + (1.0 - shared).sqrt() * x[(i, j)]
    })
}

/// Kernels of four hidden layers. A bias drives the cosines towards 1, where elu's kink makes the
/// series too slow.
fn deep_kernels(criterion: &mut Criterion, registry: &Registry, x: &Arc<Mat<f64>>) {
    for (name, formula, n) in [
        ("relu", "max(x, 0)", N),
        ("tanh", "tanh(x)", N),
        ("gelu", "x * (1 + erf(x / sqrt(2))) / 2", N),
        ("elu", "if(x > 0, x, expm1(x))", 50),
    ] {
        let function = registry.resolve(formula, &Params::new()).unwrap().function;
        let properties = Arc::new(ActivationProperties::of(&*function).unwrap());
        let mut group = criterion.benchmark_group(format!("deep_{name}"));
        for (kind, tangent) in [("rf", false), ("ntk", true)] {
            for bias in [0.0, 1.0] {
                let spec = DeepSpec {
                    depth: 4,
                    weight_scale: 1.0,
                    bias,
                    tangent,
                };
                let kernel = || {
                    let (phi, properties) = (function.clone(), properties.clone());
                    DeepLimitKernel::new(phi, properties, spec, x.clone(), n, Effort::Usual)
                        .unwrap()
                };
                let name = format!("{kind}_bias_{bias}");
                group.bench_function(name, |b| b.iter(|| kernel().gram(&Unmetered).unwrap()));
            }
        }
    }
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let x = Arc::new(correlated_points());
    let gram = sharplaw_linalg::gram(x.subcols(0, N));
    let inner = || Mat::from_fn(N, N, |i, j| gram[(i, j)] / D as f64);
    let norms: Vec<f64> = (0..40_000).map(|j| 0.9 + f64::from(j) / 2e5).collect();
    let setting = Setting {
        forms: ClosedForms::Rf,
        d: D,
        n: N,
        k: 40_000.0,
        ridge: 0.0,
        noise: Some(1.0),
    };
    let registry = Registry::new([]).unwrap();
    for (name, formula) in [("tanh", "tanh(x)"), ("relu", "max(x, 0)")] {
        let function = registry.resolve(formula, &Params::new()).unwrap().function;
        let phi = &*function;
        let properties = Arc::new(ActivationProperties::of(phi).unwrap());
        let mut group = criterion.benchmark_group(name);
        group.bench_function("properties", |b| {
            b.iter(|| ActivationProperties::of(phi).unwrap())
        });
        group.bench_function("predict", |b| {
            b.iter(|| predict(&properties, black_box(&setting)))
        });
        group.bench_function("neuron_means", |b| {
            b.iter(|| neuron_means(phi, &properties, &norms).unwrap())
        });
        group.bench_function("series_kernel", |b| {
            let run =
                |inner: &mut Mat<f64>| series_kernel(phi, &properties, inner.as_mut()).unwrap();
            b.iter_batched_ref(inner, run, BatchSize::PerIteration)
        });
        for (name, forms) in [
            ("rf_limit", ClosedForms::Rf),
            ("ntk_limit", ClosedForms::Ntk),
        ] {
            let kernel = || {
                let (phi, properties) = (function.clone(), properties.clone());
                LimitKernel::new(phi, properties, forms, x.clone(), N, Effort::Usual).unwrap()
            };
            group.bench_function(name, |b| b.iter(|| kernel().gram().unwrap()));
        }
    }
    deep_kernels(&mut criterion, &registry, &x);
    criterion.final_summary();
}

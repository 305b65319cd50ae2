//! What the theory adds to a run: an activation's traits, the prediction and the limit kernels.

use std::hint::black_box;
use std::sync::Arc;

use criterion::{BatchSize, Criterion};
use faer::Mat;
use sharplaw_activation::{Params, Registry};
use sharplaw_data::{Key, Source};
use sharplaw_theory::{
    Effort, Family, LimitKernel, Setting, Traits, neuron_means, predict, series_kernel,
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

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let x = Arc::new(correlated_points());
    let gram = sharplaw_linalg::gram(x.subcols(0, N));
    let inner = || Mat::from_fn(N, N, |i, j| gram[(i, j)] / D as f64);
    let norms: Vec<f64> = (0..40_000).map(|j| 0.9 + f64::from(j) / 2e5).collect();
    let setting = Setting {
        family: Family::Rf,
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
        let traits = Arc::new(Traits::of(phi).unwrap());
        let mut group = criterion.benchmark_group(name);
        group.bench_function("traits", |b| b.iter(|| Traits::of(phi).unwrap()));
        group.bench_function("predict", |b| {
            b.iter(|| predict(&traits, black_box(&setting)))
        });
        group.bench_function("neuron_means", |b| {
            b.iter(|| neuron_means(phi, &traits, &norms).unwrap())
        });
        group.bench_function("series_kernel", |b| {
            let run = |inner: &mut Mat<f64>| series_kernel(phi, &traits, inner.as_mut()).unwrap();
            b.iter_batched_ref(inner, run, BatchSize::PerIteration)
        });
        for (name, family) in [("rf_limit", Family::Rf), ("ntk_limit", Family::Ntk)] {
            let kernel = || {
                let (phi, traits) = (function.clone(), traits.clone());
                LimitKernel::new(phi, traits, family, x.clone(), N, Effort::Usual).unwrap()
            };
            group.bench_function(name, |b| b.iter(|| kernel().gram().unwrap()));
        }
    }
    criterion.final_summary();
}

//! Each stage of a trial on one thread, at the sizes of the paper's Figures 1 and 3.
//!
//! Throughput counts floating-point operations for the products, and entries for the rest.
#![allow(missing_docs, reason = "criterion's macros write public functions")]

use std::hint::black_box;
use std::sync::Arc;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, Throughput, criterion_group, criterion_main};
use sharplaw_activation::{Order, Registry};
use sharplaw_core::Unmetered;
use sharplaw_data::{Key, draw_neuron};
use sharplaw_features::{Fit, Float, Hidden, Layer, Neurons, Points, respond_rf};
use sharplaw_linalg::{self as linalg, Real, Storage};

const D: usize = 1000;
const N: usize = 1600;
const K: usize = 4096;
const SIZES: [usize; 3] = [400, 800, 1600];
const KEY: Key = Key {
    seed: 0,
    trial: 0,
    salt: 0,
};

type Group<'a> = BenchmarkGroup<'a, WallTime>;

fn random<T: Real>(rows: usize, columns: usize) -> Storage<T> {
    let (mut wide, mut matrix) = (
        Storage::<f64>::zeros(rows, columns),
        Storage::zeros(rows, columns),
    );
    linalg::for_each_column(wide.view_mut(), |j, out| {
        draw_neuron(Key { salt: 1, ..KEY }, j, out)
    });
    linalg::convert(matrix.view_mut(), wide.view());
    matrix
}

fn time<R>(group: &mut Group<'_>, name: &str, count: usize, mut stage: impl FnMut() -> R) {
    group.throughput(Throughput::Elements(count as u64));
    group.bench_function(name, |bencher| bencher.iter(|| black_box(stage())));
}

fn in_precision<T: Float>(group: &mut Group<'_>, points: &Points, neurons: &Neurons) {
    let (x, w, mut h) = (random::<T>(N, D), random::<T>(D, 1024), random::<T>(N, K));
    time(group, "product", 2 * N * D * 1024, || {
        linalg::multiply(h.view_mut().subcols_mut(0, 1024), x.view(), w.view())
    });
    let mut kernel = Storage::<T>::zeros(N, N);
    time(group, "triangle", N * N * D, || {
        linalg::add_gram(kernel.view_mut(), 1.0, x.view())
    });

    let (symmetric, mut factor) = (random::<f64>(N, N), Storage::<T>::zeros(0, 0));
    let mut factorise = || {
        factor = Storage::lower_of(symmetric.view(), 10.0);
        linalg::cholesky_in_place(factor.view_mut())
    };
    factorise().expect("the shift makes it positive");
    time(group, "cholesky", N * N * N / 3, factorise);
    let ones = [1.0; N];
    let vectors: Vec<&[f64]> = (0..51).map(|c| &ones[..SIZES[c % 3]]).collect();
    let squares: usize = SIZES.iter().map(|n| n * n).sum();
    time(group, "triangular solves", 2 * squares, || {
        linalg::cholesky_solve(factor.view(), &vectors[..3])
    });

    let tanh = Registry::new([])
        .and_then(|registry| registry.resolve("tanh(x)", &Default::default()))
        .expect("a formula")
        .function;
    let mut layer = Layer::<T>::new(points.clone(), neurons.clone());
    layer.keep(K, &Unmetered).expect("nothing stops it");
    let layer = Arc::new(layer);
    let activate = || Hidden::new(&layer, &tanh, Order::Value).stored(None);
    time(group, "activation", N * K, activate);
    let (hidden, rows) = (activate(), vectors.iter().map(|v| v.len()).sum::<usize>());
    time(group, "conjugate gradient step", 4 * rows * K, || {
        hidden.gram_times(&[K; 51], &vectors, &Unmetered)
    });
    let (z, fits) = (
        random::<f64>(D, 32),
        vectors
            .iter()
            .map(|&alpha| Fit {
                k: K,
                alpha,
                entry_error: 0.0,
            })
            .collect::<Vec<_>>(),
    );
    time(group, "gradients", K * (4 * rows + 2 * 51 * 32 * D), || {
        respond_rf::<T, T>(&hidden, &fits, z.view(), &Unmetered)
    });
}

fn f64_only(group: &mut Group<'_>, neurons: &Neurons) {
    let mut w = Storage::zeros(D, 256);
    time(group, "draws", D * 256, || neurons.draw(0, w.view_mut()));
    let (mut kernel, inner, h) = (random(N, N), random(N, N), random(N, 15));
    time(group, "tangent kernel update", N * N * 16, || {
        linalg::add_weighted_gram(kernel.view_mut(), 2.0, inner.view(), h.view())
    });
    let (ones, squares) = ([1.0; N], SIZES.iter().map(|n| n * n).sum::<usize>());
    time(group, "symmetric product", 2 * squares, || {
        linalg::symmetric_times(inner.view(), 0.0, &SIZES.map(|n| &ones[..n]))
    });
}

fn stages(criterion: &mut Criterion) {
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global()
        .expect("the first pool");
    let x = sharplaw_data::Source::gaussian(D)
        .draw(KEY, N, 1)
        .expect("a sampler has no limit")
        .x;
    let points = Points {
        all: Arc::new(x),
        n: N,
    };
    let neurons = Neurons::new(D, |j, out| draw_neuron(KEY, j, out));
    let _buffers = linalg::BufferCache::open();
    in_precision::<f32>(&mut criterion.benchmark_group("f32"), &points, &neurons);
    let mut group = criterion.benchmark_group("f64");
    in_precision::<f64>(&mut group, &points, &neurons);
    f64_only(&mut group, &neurons);
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(std::time::Duration::from_millis(200))
        .measurement_time(std::time::Duration::from_secs(1));
    targets = stages
}
criterion_main!(benches);

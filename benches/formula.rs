//! What an activation costs per element. `formula.py` times NumPy on the same block.

use std::hint::black_box;
use std::path::Path;
use std::time::Duration;

use criterion::{
    BenchmarkGroup, Criterion, Throughput, criterion_group, criterion_main, measurement::WallTime,
};
use pulp::{Arch, Simd, WithSimd};
use sharplaw_activation::{Order, Params, Registry};
use sharplaw_formula::simd::{Math, Real};

const ELEMENTS: usize = 4096;

/// Points of [−4, 4] in a scattered order.
fn block<T: Real>() -> Vec<T> {
    (0..ELEMENTS)
        .map(|i| T::of((i as f64 * 0.618).fract() * 8.0 - 4.0))
        .collect()
}

fn group<'a>(criterion: &'a mut Criterion, name: &str) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(name);
    group
        .throughput(Throughput::Elements(ELEMENTS as u64))
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    group
}

fn time<T: Real>(group: &mut BenchmarkGroup<WallTime>, name: &str, eval: impl Fn(&[T], &mut [T])) {
    let (x, mut y) = (block(), block());
    let name = format!("{name} {}", std::any::type_name::<T>());
    group.bench_function(name, |bencher| {
        bencher.iter(|| eval(black_box(&x), black_box(&mut y)))
    });
}

/// Times a standard activation or a formula, by the route that a run takes.
fn time_activation(group: &mut BenchmarkGroup<WallTime>, name: &str, text: &str) {
    let mut registry = Registry::default();
    registry
        .add_path(&Path::new(env!("CARGO_MANIFEST_DIR")).join("plugins"))
        .unwrap();
    let function = registry.resolve(text, &Params::new()).unwrap().function;
    time(group, name, |x, y| {
        function.eval(Order::Value, x, y).unwrap()
    });
    time(group, name, |x, y| {
        function.eval_f32(Order::Value, x, y).unwrap()
    });
}

fn manifests(criterion: &mut Criterion) {
    let mut group = group(criterion, "manifest");
    for name in ["tanh", "square", "cos", "softplus", "gelu", "relu"] {
        time_activation(&mut group, name, name);
    }
}

/// Times a formula beside one fused loop over the same SIMD functions.
macro_rules! against_hand {
    ($criterion:ident, $text:literal, |$x:ident| $value:expr) => {{
        struct ByHand<'a, T>(&'a [T], &'a mut [T]);

        #[inline(always)]
        fn value<T: Real, const FUSED: bool>($x: T) -> T {
            $value
        }

        impl<T: Real> WithSimd for ByHand<'_, T> {
            type Output = ();

            #[inline(always)]
            fn with_simd<S: Simd>(self, _: S) {
                for (y, &x) in self.1.iter_mut().zip(self.0) {
                    *y = if S::IS_SCALAR {
                        value::<T, false>(x)
                    } else {
                        value::<T, true>(x)
                    };
                }
            }
        }

        let mut group = group($criterion, $text);
        time_activation(&mut group, "formula", $text);
        time::<f64>(&mut group, "by hand", |x, y| {
            Arch::new().dispatch(ByHand(x, y))
        });
        time::<f32>(&mut group, "by hand", |x, y| {
            Arch::new().dispatch(ByHand(x, y))
        });
    }};
}

fn five_operations(criterion: &mut Criterion) {
    against_hand!(criterion, "x * tanh(x) + exp(-x)", |x| {
        x * Math::<T, FUSED>::tanh(x) + Math::<T, FUSED>::exp(-x)
    });
    against_hand!(criterion, "cos(2 * x) + 0.1 * sin(x)", |x| {
        Math::<T, FUSED>::cos(T::of(2.0) * x) + T::of(0.1) * Math::<T, FUSED>::sin(x)
    });
    against_hand!(criterion, "x * exp(-0.5 * x^2) + 1", |x| {
        x * Math::<T, FUSED>::exp(T::of(-0.5) * (x * x)) + T::of(1.0)
    });
    // The worst case: with no function to amortise them, the passes over the block are the cost.
    against_hand!(criterion, "x * x * x - 3 * x + 1", |x| {
        x * x * x - T::of(3.0) * x + T::of(1.0)
    });
}

criterion_group!(benches, manifests, five_operations);
criterion_main!(benches);

//! What a run's tables, figures and page cost.
#![allow(missing_docs)]

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sharplaw_core::{Column, Columns, Origin, Row, Table, Value};
use sharplaw_report::{Profile, Published, Report};

const METRICS: &str = "sensitivity sensitivity_max sensitivity_rms tangent_sensitivity train_mse \
                       test_mse output_rms rank residual";
const ACTIVATIONS: [&str; 2] = ["tanh", "square"];
const SAMPLES: [usize; 3] = [400, 800, 1600];

/// Made-up results in the shape of the paper's Figure 1.
fn table(widths: &[usize], trials: u64) -> Table {
    let declare = |list: &str, origin| {
        let column = |name| Column::undeclared(name, origin).of_version_0_1();
        list.split(' ').map(column).collect::<Vec<_>>()
    };
    let keys = [
        declare("model data activation d n k", Origin::Setting),
        declare("p", Origin::Implied),
        declare("ridge scale", Origin::Setting),
    ];
    let metrics = [
        declare(METRICS, Origin::Measured),
        vec![Column::undeclared("predicted", Origin::Prediction).predicts("sensitivity_rms")],
        declare("universal_rate", Origin::Rate),
    ];
    let mut table = Table::new(Columns {
        keys: keys.concat(),
        metrics: metrics.concat(),
    });
    let metric_count = table.columns().metrics.len();
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for (activation, floor) in ACTIVATIONS.into_iter().zip([1.0, 0.0]) {
        for n in SAMPLES {
            for &k in widths {
                let mut key: Vec<Value> = ["rf", "gaussian", activation].map(Value::from).into();
                key.extend([1000, n, k, k, 0].map(Value::from));
                key.push("norm".into());
                let s = (n as f64 * (floor + 2500.0 / k as f64)).sqrt();
                for trial in 0..trials {
                    let noisy = |_| Value::Number(s * random.random_range(0.9..1.1));
                    table.push(Row {
                        key: key.clone(),
                        trial,
                        metrics: Ok((0..metric_count).map(noisy).collect()),
                    });
                }
            }
        }
    }
    table
}

fn report() -> Report {
    let sample = |i: i32| {
        let x = f64::from(i) / 12.5;
        [x, x.tanh(), x.cosh().powi(-2)]
    };
    let profile = |label: &str| Profile {
        label: label.to_owned(),
        samples: (-50..=50).map(sample).collect(),
        ..Profile::default()
    };
    let published = |n| Published {
        activation: "tanh".to_owned(),
        n,
        k: 5000,
        sensitivity: 30.0,
    };
    Report {
        profiles: ACTIVATIONS.map(profile).into(),
        published: SAMPLES.map(published).into(),
        ..Report::default()
    }
}

fn figure_1(criterion: &mut Criterion) {
    let widths = (5000..=14000)
        .step_by(1000)
        .chain((16000..=40000).step_by(4000));
    let (table, report) = (table(&widths.collect::<Vec<_>>(), 10), report());
    criterion.bench_function("report/figure 1", |bencher| {
        bencher.iter(|| report.render(&table).unwrap());
    });
}

/// Every file again, as the cells grow in number: the rate should not fall.
fn many_rows(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("report/rows");
    for width_count in [167, 1667, 6667] {
        let widths: Vec<usize> = (5000..).take(width_count).collect();
        let (table, report) = (table(&widths, 10), report());
        let rows = table.rows().len();
        group.throughput(Throughput::Elements(rows as u64));
        group.bench_function(BenchmarkId::from_parameter(rows), |bencher| {
            bencher.iter(|| report.render(&table).unwrap());
        });
    }
    group.finish();
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = figure_1, many_rows
}
criterion_main!(benches);

//! Drawing neurons, loading MNIST from `SHARPLAW_DATA_DIR`, and how CSV loading grows with size.

use std::fs::File;
use std::hint::black_box;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};
use sharplaw_data::{
    Column, Files, ImageSet, Key, Origin, Source, Spec, Store, TableOptions, draw_neuron,
};

const KEY: Key = Key {
    seed: 0,
    trial: 0,
    salt: 0,
};

fn open(origin: &Origin) -> Result<Source, sharplaw_data::Error> {
    let spec = Spec {
        origin: origin.clone(),
        preprocess: Vec::new(),
    };
    Source::open(&spec, None, 0, &Store::from_env(None, true))
}

fn neurons(criterion: &mut Criterion) {
    let (mut neuron, mut j) = ([0.0; 1000], 0);
    let mut group = criterion.benchmark_group("draw");
    group
        .throughput(Throughput::Elements(1000))
        .bench_function("neuron", |bencher| {
            bencher.iter(|| {
                j += 1;
                draw_neuron(KEY, j, black_box(&mut neuron));
            });
        });
}

fn images(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("load");
    group.sampling_mode(SamplingMode::Flat);
    for set in [ImageSet::Mnist, ImageSet::Cifar10] {
        let origin = Origin::Images {
            set,
            classes: sharplaw_data::Classes::numbered([0, 1]),
            path: None,
            shuffle: true,
        };
        match open(&origin) {
            Ok(_) => drop(group.bench_function(set.name(), |bencher| {
                bencher.iter(|| open(&origin).unwrap())
            })),
            Err(error) => eprintln!("not measured: {error}"),
        }
    }
}

/// Rows of 99 features and a label, at full precision, as pandas writes them.
fn write_table(path: &Path, bytes: u64) -> std::io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    let (mut row, mut written) = ([0.0; 100], 0);
    for i in 0.. {
        if written >= bytes {
            break;
        }
        draw_neuron(KEY, i, &mut row);
        let line = row.map(|x| x.to_string()).join(",");
        writeln!(file, "{line}")?;
        written += line.len() as u64 + 1;
    }
    file.flush()
}

fn tables(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let mut group = criterion.benchmark_group("csv");
    group.sampling_mode(SamplingMode::Flat);
    for megabytes in [20, 200] {
        let train = folder.path().join(format!("{megabytes}.csv"));
        let files = Files::Table {
            train: train.clone(),
            test: None,
            options: TableOptions::with_label(Column::Index(-1)),
        };
        let origin = Origin::Files {
            files,
            classes: None,
            shuffle: true,
        };
        group.throughput(Throughput::BytesDecimal(megabytes * 1_000_000));
        group.bench_function(format!("{megabytes} MB"), |bencher| {
            if !train.exists() {
                write_table(&train, megabytes * 1_000_000).unwrap();
                let peak = allocation_counter::measure(|| drop(open(&origin).unwrap())).bytes_max;
                eprintln!("\ncsv/{megabytes} MB: peak heap {} MB", peak / 1_000_000);
            }
            bencher.iter(|| open(&origin).unwrap());
        });
    }
}

fn main() {
    let quick = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500));
    let mut criterion = quick
        .measurement_time(Duration::from_secs(3))
        .configure_from_args();
    neurons(&mut criterion);
    images(&mut criterion);
    tables(&mut criterion);
    criterion.final_summary();
}

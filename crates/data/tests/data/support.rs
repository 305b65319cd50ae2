//! Small sources, and writers of the formats that are read.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use faer::Mat;
use flate2::write::GzEncoder;
use sharplaw_data::*;

pub const KEY: Key = Key {
    seed: 7,
    trial: 0,
    salt: 0,
};

pub fn labelled(
    sampler: Sampler,
    teacher: Teacher,
    noise: f64,
    d: usize,
    steps: &[Step],
) -> Result<Source, Error> {
    let labelling = Labelling {
        teacher,
        noise,
        flip: 0.0,
    };
    open(Origin::Sampler(sampler), Some(d), steps)?.labelled(&labelling)
}

pub fn open(origin: Origin, d: Option<usize>, steps: &[Step]) -> Result<Source, Error> {
    Source::open(
        &Spec {
            origin,
            preprocess: steps.to_vec(),
        },
        d,
        KEY.seed,
        &Store::default(),
    )
}

pub fn sampler(sampler: Sampler, d: usize) -> Source {
    open(Origin::Sampler(sampler), Some(d), &[]).unwrap()
}

pub const GAUSSIAN: Sampler = Sampler::Gaussian(Covariance::Identity);
pub const ISOTROPIC: [Sampler; 4] = [GAUSSIAN, Sampler::Sphere, Sampler::Hypercube, Sampler::Cube];

pub fn rows(points: &Mat<f64>) -> Vec<Vec<f64>> {
    (0..points.ncols())
        .map(|j| points.col_as_slice(j).to_vec())
        .collect()
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn square(point: &[f64]) -> f64 {
    point.iter().map(|x| x * x).sum()
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not {expected} ± {tolerance}"
    );
}

/// Every row of a dataset.
pub fn everything(source: &Source) -> Sample {
    let Available { train, test } = source.available().unwrap();
    source.draw(KEY, train, test).unwrap()
}

#[track_caller]
pub fn refused<T: std::fmt::Debug>(result: Result<T, Error>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(
        parts.iter().all(|part| message.contains(part)),
        "{parts:?} are not all in: {message}"
    );
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn pair(&self, x: &str, y: &str) -> ArrayPair {
        ArrayPair {
            x: ArrayPath::parse(x, self.path()),
            y: ArrayPath::parse(y, self.path()),
        }
    }

    /// One table as both the training set and the test set.
    pub fn table(
        &self,
        bytes: impl AsRef<[u8]>,
        label: Column,
        classes: Option<[Class; 2]>,
    ) -> Origin {
        let train = self.write("rows.csv", bytes);
        let files = Files::Table {
            test: Some(train.clone()),
            train,
            options: TableOptions::with_label(label),
        };
        Origin::Files {
            files,
            classes: classes.map(|pair| Classes::Listed(pair.into())),
            shuffle: false,
        }
    }

    pub fn images(&self, set: ImageSet, classes: [u8; 2]) -> Result<Source, Error> {
        self.images_of(set, Classes::numbered(classes))
    }

    pub fn images_of(&self, set: ImageSet, classes: Classes) -> Result<Source, Error> {
        let path = Some(self.path().to_owned());
        open(
            Origin::Images {
                set,
                classes,
                path,
                shuffle: false,
            },
            None,
            &[],
        )
    }
}

/// Opens a training table and a test table.
pub fn tables(
    train: impl AsRef<[u8]>,
    test: impl AsRef<[u8]>,
    options: TableOptions,
) -> Result<Source, Error> {
    let folder = Folder::new();
    let files = Files::Table {
        train: folder.write("train.txt", train),
        test: Some(folder.write("test.txt", test)),
        options,
    };
    open(
        Origin::Files {
            files,
            classes: None,
            shuffle: false,
        },
        None,
        &[],
    )
}

pub fn name(name: &str) -> Column {
    Column::Name(name.into())
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn npy(descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
        data,
    ]
    .concat()
}

pub fn npy_f64(shape: &str, values: &[f64]) -> Vec<u8> {
    npy(
        "<f8",
        false,
        shape,
        &values
            .iter()
            .flat_map(|x| x.to_le_bytes())
            .collect::<Vec<_>>(),
    )
}

pub fn npz(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default()
        .compression_method(zip::CompressionMethod::Deflated);
    for (name, bytes) in entries {
        archive.start_file(*name, options).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn idx(shape: &[u32], data: &[u8]) -> Vec<u8> {
    let sizes: Vec<u8> = shape.iter().flat_map(|size| size.to_be_bytes()).collect();
    [&[0, 0, 8, shape.len() as u8], &sizes[..], data].concat()
}

/// An image whose pixel j is (j + shade) mod 256.
pub fn image(d: usize, shade: u8) -> Vec<u8> {
    (0..d).map(|j| (j as u8).wrapping_add(shade)).collect()
}

/// MNIST's four files, unpacked and without `.gz`. The shade of an image is its row.
pub fn mnist_files(train: &[u8], test: &[u8]) -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for (part, labels) in [("train", train), ("t10k", test)] {
        let count = labels.len() as u32;
        let pixels: Vec<u8> = (0..count).flat_map(|row| image(784, row as u8)).collect();
        files.push((
            format!("{part}-images-idx3-ubyte"),
            idx(&[count, 28, 28], &pixels),
        ));
        files.push((format!("{part}-labels-idx1-ubyte"), idx(&[count], labels)));
    }
    files
}

/// CIFAR-10's six batches, of different lengths. The shade of an image is its batch.
pub fn cifar_files() -> Vec<(String, Vec<u8>)> {
    let labels: [&[u8]; 6] = [&[3, 5], &[9], &[5, 0, 3], &[3], &[1], &[2, 5, 3]];
    let batch = |(labels, number): (&[u8], u8)| {
        let name = if number == 6 {
            "test_batch.bin".into()
        } else {
            format!("data_batch_{number}.bin")
        };
        (
            name,
            labels
                .iter()
                .flat_map(|&label| [vec![label], image(3072, number)].concat())
                .collect(),
        )
    };
    labels.into_iter().zip(1..).map(batch).collect()
}

/// Names are written as they are, even those that climb out of a folder.
pub fn tar(prefix: &str, files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        archive
            .append(
                &tar_header(&format!("{prefix}{name}"), bytes.len() as u64),
                &bytes[..],
            )
            .unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn tar_header(name: &str, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_size(size);
    header.set_cksum();
    header
}

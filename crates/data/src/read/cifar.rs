//! CIFAR-10's binary format: records of one label byte and 3072 pixel bytes.

use std::io::{self, Read};
use std::path::Path;

use super::Problem;
use super::input::{IMAGE_LIMIT, Input, explain, foreign, is_pickle, too_large};
use crate::spec::{Class, Classes};

const PIXELS: usize = 3072;

/// The five training batches, then the test batch.
pub(crate) const BATCHES: [&str; 6] = [
    "data_batch_1.bin",
    "data_batch_2.bin",
    "data_batch_3.bin",
    "data_batch_4.bin",
    "data_batch_5.bin",
    "test_batch.bin",
];

pub(crate) const PICKLED: &str = "holds the Python version of CIFAR-10, whose pickles are never loaded \
    because they can run code; use the binary version, cifar-10-binary.tar.gz";

/// Every record's label, and the pixels of the wanted classes alone.
#[derive(Default)]
pub(crate) struct Batch {
    pub labels: Vec<u8>,
    pub pixels: Vec<u8>,
}

pub(crate) fn read_file(path: &Path, classes: &Classes) -> Result<Batch, Problem> {
    read_batch(Input::open(path, IMAGE_LIMIT)?, classes)
}

fn read_batch(mut input: Input<'_>, classes: &Classes) -> Result<Batch, Problem> {
    if is_pickle(&input.head) {
        return Err(PICKLED.into());
    }
    if let Some(found) = foreign(&input.head).filter(|_| input.head[0] > 9) {
        return Err(format!("is {found}; delete it and download it again"));
    }
    let (mut batch, mut record) = (Batch::default(), Vec::new());
    while input
        .by_ref()
        .take(1 + PIXELS as u64)
        .read_to_end(&mut record)
        .map_err(explain)?
        > 0
    {
        let (number, label) = (batch.labels.len() + 1, record[0]);
        if label > 9 {
            return Err(format!(
                "record {number} has the label {label}, so this is not a batch of CIFAR-10; download it again"
            ));
        }
        if record.len() <= PIXELS {
            return Err(format!(
                "is cut short: record {number} has {} of its {} bytes; download it again",
                record.len(),
                1 + PIXELS
            ));
        }
        batch.labels.push(label);
        if classes.keeps(&Class::Number(label.into())) {
            batch.pixels.extend_from_slice(&record[1..]);
        }
        record.clear();
    }
    Ok(batch)
}

/// Reads the [`BATCHES`] straight out of a tar archive. Nothing is written to disk, so the paths
/// and links in the archive can do no harm.
pub(crate) fn read_archive(path: &Path, classes: &Classes) -> Result<Vec<Batch>, Problem> {
    let input = Input::open(path, IMAGE_LIMIT)?;
    if input.head.get(257..262) != Some(b"ustar") {
        let found = foreign(&input.head).unwrap_or("not a tar archive");
        return Err(format!(
            "is {found}; use cifar-10-binary.tar.gz or the folder of its batches, or load arrays with source = \"files\""
        ));
    }
    let mut archive = tar::Archive::new(input);
    let mut batches = BATCHES.map(|_| None);
    // Raw, because tar would otherwise read a long name into memory whatever its size.
    for entry in archive.entries().map_err(explain)?.raw(true) {
        let entry = entry.map_err(explain)?;
        if entry.size() > IMAGE_LIMIT {
            return Err(too_large(IMAGE_LIMIT));
        }
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let name = path.rsplit('/').next().unwrap_or_default();
        if !entry.header().entry_type().is_file() {
            continue;
        }
        if name == "data_batch_1" {
            return Err(PICKLED.into());
        }
        if let Some(index) = BATCHES.iter().position(|batch| *batch == name) {
            let batch =
                Input::new(entry, None, IMAGE_LIMIT).and_then(|input| read_batch(input, classes));
            batches[index] = Some(batch.map_err(|problem| format!("{name}: {problem}"))?);
        }
    }
    // gzip's checksum comes after the archive's end.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(explain)?;
    let present = |(batch, name): (Option<Batch>, &str)| {
        batch.ok_or_else(|| format!("holds no {name}; use the whole of cifar-10-binary.tar.gz"))
    };
    batches.into_iter().zip(BATCHES).map(present).collect()
}

//! Matrices to and from NumPy.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use faer::Mat;
use sharplaw_core::Array;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::columns;
use crate::error::Error;
use crate::file_spec::ArrayPath;
use crate::read::{npy, npz};

/// Reads an array with one vector a row, such as k×d weights, as a matrix with one a column (d×k).
pub fn read_matrix(place: &ArrayPath) -> Result<Mat<f64>, Error> {
    let array = npz::read(place).map_err(|problem| Error::file(place, problem))?;
    if array.shape.len() < 2 {
        let shape = array.shape_text();
        return Err(Error::file(
            place,
            format!("has the shape {shape}; save a matrix, one vector a row"),
        ));
    }
    Ok(columns::build(
        array.width(),
        array.shape[0],
        &|row, out| array.values.copy_row(row, out),
    ))
}

/// What a .npz archive says of itself.
pub struct NpzContents {
    /// The names of its arrays.
    pub names: Vec<String>,
    /// The comment that it was written with.
    pub comment: String,
}

/// Opens an archive that is there and not cut short: it ends in a directory of arrays, and each
/// array's entry starts where that says. The numbers are not read, so damage to them goes unnoticed.
fn open_whole(path: &Path) -> Option<ZipArchive<io::BufReader<File>>> {
    let mut archive = ZipArchive::new(io::BufReader::new(File::open(path).ok()?)).ok()?;
    let is_whole = (0..archive.len()).all(|index| archive.by_index_raw(index).is_ok());
    is_whole.then_some(archive)
}

/// The contents of a .npz archive, if it is there and not cut short.
pub fn npz_contents(path: &Path) -> Option<NpzContents> {
    let mut archive = open_whole(path)?;
    let count = archive.len();
    let name = |index| {
        let entry = archive.by_index_raw(index).ok()?;
        Some(entry.name().ok()?.trim_end_matches(".npy").to_owned())
    };
    let names = (0..count).map(name).collect::<Option<_>>()?;
    let comment = String::from_utf8_lossy(archive.comment()).into_owned();
    Some(NpzContents { names, comment })
}

/// Writes a .npz archive that `numpy.load` opens. It keeps the other arrays of the one at `earlier`.
pub fn write_npz(
    to: impl Write + Seek,
    arrays: &[Array<'_>],
    comment: &str,
    earlier: Option<&Path>,
) -> io::Result<()> {
    let mut archive = ZipWriter::new(io::BufWriter::new(to));
    archive.set_comment(comment)?;
    // Floats hardly compress, and a wide W can pass the 4 GiB of a plain zip entry.
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .large_file(true);
    let file_name = |array: &Array<'_>| format!("{}.npy", array.name);
    for array in arrays {
        archive.start_file(file_name(array), options)?;
        write_npy(&mut archive, array)?;
    }
    if let Some(mut earlier) = earlier.and_then(open_whole) {
        for index in 0..earlier.len() {
            let entry = earlier.by_index_raw(index)?;
            let name = entry.name()?.into_owned();
            if arrays.iter().all(|array| file_name(array) != name) {
                archive.raw_copy_file(entry)?;
            }
        }
    }
    archive.finish()?.flush()
}

/// Writes a .npy file.
pub fn write_npy(to: &mut impl Write, array: &Array<'_>) -> io::Result<()> {
    let lengths: Vec<String> = array.shape.iter().map(usize::to_string).collect();
    let shape = match &lengths[..] {
        [only] => format!("({only},)"),
        _ => format!("({})", lengths.join(", ")),
    };
    // Padded so that the entries start at byte 128.
    let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}, }}");
    to.write_all(npy::MAGIC)?;
    to.write_all(&[1, 0, 118, 0])?;
    writeln!(to, "{header:117}")?;
    for column in array.entries.col_iter() {
        let words: Vec<[u8; 8]> = column.iter().map(|x| x.to_le_bytes()).collect();
        to.write_all(words.as_flattened())?;
    }
    Ok(())
}

//! Matrices to and from NumPy.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use faer::{Mat, MatRef};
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

/// Whether a .npz archive is there and not cut short: it ends in a directory of arrays, and each
/// array's entry starts where that says. The numbers are not read, so damage to them goes unnoticed.
pub fn npz_is_whole(path: &Path) -> bool {
    let Ok(file) = File::open(path) else {
        return false;
    };
    let Ok(mut archive) = ZipArchive::new(io::BufReader::new(file)) else {
        return false;
    };
    !archive.is_empty() && (0..archive.len()).all(|index| archive.by_index_raw(index).is_ok())
}

/// Writes matrices, in the shapes given, as a .npz archive that `numpy.load` opens. The columns named
/// `Y`, `alpha` and `outputs` become vectors.
pub fn write_npz(to: impl Write + Seek, arrays: &[(&str, MatRef<'_, f64>)]) -> io::Result<()> {
    let mut archive = ZipWriter::new(io::BufWriter::new(to));
    // Floats hardly compress, and a wide W can pass the 4 GiB of a plain zip entry.
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .large_file(true);
    for (name, matrix) in arrays {
        archive.start_file(format!("{name}.npy"), options)?;
        let shape = match matrix.shape() {
            (rows, 1) if ["Y", "alpha", "outputs"].contains(name) => format!("({rows},)"),
            (rows, columns) => format!("({rows}, {columns})"),
        };
        // Padded so that the entries start at byte 128.
        let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}, }}");
        archive.write_all(
            &[
                npy::MAGIC,
                &[1, 0, 118, 0],
                format!("{header:117}\n").as_bytes(),
            ]
            .concat(),
        )?;
        for row in matrix.row_iter() {
            let words: Vec<[u8; 8]> = row.iter().map(|x| x.to_le_bytes()).collect();
            archive.write_all(words.as_flattened())?;
        }
    }
    archive.finish()?.flush()
}

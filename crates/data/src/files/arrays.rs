//! Datasets from arrays, in files or in memory.

use std::collections::BTreeSet;

use crate::classes::Unsorted;
use crate::columns;
use crate::error::Error;
use crate::file_spec::{ArrayPair, ArrayPath, MemoryPair};
use crate::read::npy::Array;
use crate::read::npz;
use crate::rows::{Rows, Values};
use crate::spec::Class;

/// An array, and what messages call it.
struct Named {
    name: String,
    array: Array,
}

pub(super) fn from_files(
    train: &ArrayPair,
    test: Option<&ArrayPair>,
) -> Result<(Unsorted, Option<Unsorted>), Error> {
    let read = |place: &ArrayPath| named(place.to_string(), npz::read(place));
    let pair = |pair: &ArrayPair| Ok::<_, Error>([read(&pair.x)?, read(&pair.y)?]);
    join(pair(train)?, test.map(pair).transpose()?)
}

pub(super) fn from_memory(
    train: &MemoryPair,
    test: Option<&MemoryPair>,
) -> Result<(Unsorted, Option<Unsorted>), Error> {
    let pair = |part: &str, MemoryPair { x, y }: &MemoryPair| {
        let mut entries = Vec::with_capacity(x.nrows() * x.ncols());
        columns::iter(x).for_each(|point| entries.extend_from_slice(point));
        let x = Array::new(vec![x.ncols(), x.nrows()], Values::Floats(entries));
        let y = Array::new(vec![y.len()], Values::Floats(y.to_vec()));
        Ok::<_, Error>([
            named(format!("{part}_x"), x)?,
            named(format!("{part}_y"), y)?,
        ])
    };
    join(
        pair("train", train)?,
        test.map(|test| pair("test", test)).transpose()?,
    )
}

fn named(name: String, array: Result<Array, String>) -> Result<Named, Error> {
    let array = array.map_err(|problem| Error::file(&name, problem))?;
    Ok(Named { name, array })
}

fn join(
    train: [Named; 2],
    test: Option<[Named; 2]>,
) -> Result<(Unsorted, Option<Unsorted>), Error> {
    if let Some(test) = &test {
        check_axes(&train[0], &test[0])?;
    }
    Ok((rows(train)?, test.map(rows).transpose()?))
}

/// Refuses points that flatten to the same length in different orders, as 3×4×4 and 4×4×3 do.
fn check_axes(train: &Named, test: &Named) -> Result<(), Error> {
    // Merging neighbouring axes keeps the order of the entries, and only takes strides away.
    let strides = |array: &Array| -> BTreeSet<usize> {
        let axes = 1..=array.shape.len();
        axes.map(|axis| array.shape[axis..].iter().product())
            .collect()
    };
    let (ours, theirs) = (strides(&train.array), strides(&test.array));
    // Different lengths are refused later, with both numbers.
    if train.array.width() != test.array.width()
        || ours.is_subset(&theirs)
        || theirs.is_subset(&ours)
    {
        return Ok(());
    }
    let problem = format!(
        "has the shape {}, but {} has {}, so their features would be in different orders; give both \
         the same axes, with numpy.moveaxis",
        test.array.shape_text(),
        train.name,
        train.array.shape_text()
    );
    Err(Error::file(&test.name, problem))
}

fn rows([x, y]: [Named; 2]) -> Result<Unsorted, Error> {
    let Some(&n) = x.array.shape.first() else {
        return Err(Error::file(
            x.name,
            "holds a single number; save a matrix, one point a row",
        ));
    };
    if y.array.shape.iter().filter(|&&size| size > 1).count() > 1 {
        let problem = format!(
            "has the shape {}, but labels are one number a point; for one-hot labels, save y.argmax(axis=1)",
            y.array.shape_text()
        );
        return Err(Error::file(y.name, problem));
    }
    let d = x.array.width();
    let mut labels = vec![0.0; y.array.shape.iter().product()];
    y.array.values.copy_row(0, &mut labels);
    if labels.len() != n {
        let advice = if labels.len() == d {
            "points are rows, so save x.T"
        } else {
            "save one label a row"
        };
        let problem = format!(
            "has {n} rows, but {} has {} labels; {advice}",
            y.name,
            labels.len()
        );
        return Err(Error::file(x.name, problem));
    }
    let rows = Rows::unlabelled(x.name, d, x.array.values, (1..=n).collect());
    Ok((rows, labels.into_iter().map(Class::Number).collect()))
}

//! MNIST's IDX format: two zero bytes, a type, a rank, big-endian sizes, then the entries.

use std::path::Path;

use super::Problem;
use super::input::{IMAGE_LIMIT, Input, foreign};

const UNSIGNED_BYTE: u8 = 8;

/// Reads a file of bytes whose items have the shape `item`: 28×28 for images, and none for labels.
pub(crate) fn read(path: &Path, item: &[u32]) -> Result<Vec<u8>, Problem> {
    let mut input = Input::open(path, IMAGE_LIMIT)?;
    if !input.head.starts_with(&[0, 0, UNSIGNED_BYTE]) {
        let found = foreign(&input.head).unwrap_or("not an IDX file of bytes");
        return Err(format!("is {found}; delete it and download it again"));
    }
    let rank = usize::from(input.header(4)?[3]);
    let sizes = input.header(4 * rank)?;
    let shape: Vec<u32> = sizes
        .as_chunks()
        .0
        .iter()
        .map(|size| u32::from_be_bytes(*size))
        .collect();
    if shape.get(1..) != Some(item) {
        let wanted = if item.is_empty() {
            "a list of labels"
        } else {
            "images of 28×28"
        };
        return Err(format!(
            "holds an array of shape {shape:?}, not {wanted}; check the files' names"
        ));
    }
    let mut bytes = Vec::new();
    let claimed = shape.iter().map(|&size| u128::from(size)).product();
    input.body(claimed, &mut |piece| bytes.extend_from_slice(piece))?;
    Ok(bytes)
}

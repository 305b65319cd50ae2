//! NumPy's .npy format: a magic string, a header that is a Python dict, then the entries.
//!
//! The crate `npyz` (0.9) cannot stand in for this module, even behind a size check. It refuses the
//! headers that Python 2 wrote, with shapes such as `(2L, 3L)`, which NumPy loads. It also multiplies
//! a shape out, unchecked, while it parses the header, so a check would have to parse that first.

use super::Problem;
use super::input::{Input, foreign};
use crate::rows::Values;

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_RANK: usize = 64;

/// An array of finite numbers, in row-major order.
pub(crate) struct Array {
    pub shape: Vec<usize>,
    pub values: Values,
}

impl Array {
    /// Refuses an array that is empty, or has an entry that is not finite.
    pub fn new(shape: Vec<usize>, values: Values) -> Result<Self, Problem> {
        check_filled(&shape)?;
        let array = Self { shape, values };
        if let Values::Floats(all) = &array.values
            && let Some(at) = all.iter().position(|x| !x.is_finite())
        {
            let (row, column) = (at / array.width() + 1, at % array.width() + 1);
            return Err(format!(
                "row {row}, column {column} (counting from 1) is {}; drop the row or fill it in",
                all[at]
            ));
        }
        Ok(array)
    }

    /// The shape as Python prints it.
    pub fn shape_text(&self) -> String {
        let sizes: Vec<String> = self.shape.iter().map(usize::to_string).collect();
        format!(
            "({}{})",
            sizes.join(", "),
            if sizes.len() == 1 { "," } else { "" }
        )
    }

    /// The number of entries in each row.
    pub fn width(&self) -> usize {
        self.shape.iter().skip(1).product()
    }
}

pub(crate) fn read(mut input: Input<'_>) -> Result<Array, Problem> {
    if !input.head.starts_with(MAGIC) {
        let found = foreign(&input.head).unwrap_or("not a .npy or .npz file");
        return Err(format!(
            "is {found}; save a numeric array with numpy.save, or give CSV as `train`"
        ));
    }
    let length_bytes = match input.header(MAGIC.len() + 2)?[MAGIC.len()] {
        1 => 2,
        2 | 3 => 4,
        other => {
            return Err(format!(
                "is in version {other} of the .npy format; save it as version 1 to 3"
            ));
        }
    };
    let length = input
        .header(length_bytes)?
        .iter()
        .rev()
        .fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let damaged = || "has a damaged .npy header; save it again with numpy.save".to_owned();
    if length > 1 << 20 {
        return Err(damaged());
    }
    let header = String::from_utf8_lossy(&input.header(length)?).replace('"', "'");
    let kind = Kind::parse(entry(&header, "descr").ok_or_else(damaged)?)?;
    let (shape, fortran) = layout(&header).ok_or_else(damaged)?;
    let times = |total: usize, &size: &usize| total.checked_mul(size.max(1));
    let Some(bytes) = shape.iter().try_fold(kind.size, times) else {
        return Err("its header claims more bytes than any file has; save it again".into());
    };
    check_filled(&shape)?;

    let values = if kind.is_byte {
        let mut all = Vec::new();
        input.body(bytes as u128, &mut |piece| all.extend_from_slice(piece))?;
        Values::Bytes(row_major(all, &shape, fortran))
    } else {
        let mut all = Vec::new();
        input.body(bytes as u128, &mut |piece| {
            all.extend(
                piece
                    .chunks_exact(kind.size)
                    .map(|entry| kind.decode(entry)),
            );
        })?;
        Values::Floats(row_major(all, &shape, fortran))
    };
    Array::new(shape, values)
}

fn check_filled(shape: &[usize]) -> Result<(), Problem> {
    if shape.contains(&0) {
        return Err(format!("holds no numbers: its shape is {shape:?}"));
    }
    Ok(())
}

/// The header from the value of `key` on.
fn entry<'a>(header: &'a str, key: &str) -> Option<&'a str> {
    let (_, rest) = header.split_once(&format!("'{key}'"))?;
    Some(rest.trim_start().strip_prefix(':')?.trim_start())
}

/// The shape, and whether the first index varies fastest.
fn layout(header: &str) -> Option<(Vec<usize>, bool)> {
    let order = entry(header, "fortran_order")?;
    let (sizes, _) = entry(header, "shape")?.strip_prefix('(')?.split_once(')')?;
    let sizes = sizes
        .split(',')
        .map(str::trim)
        .filter(|size| !size.is_empty());
    // Python 2 wrote an L after its integers.
    let shape: Vec<usize> = sizes
        .map(|size| size.trim_end_matches('L').parse().ok())
        .collect::<Option<_>>()?;
    let fortran = order.starts_with("True");
    ((fortran || order.starts_with("False")) && shape.len() <= MAX_RANK).then_some((shape, fortran))
}

/// A type of entry.
struct Kind {
    size: usize,
    big_endian: bool,
    is_byte: bool,
    from_bits: fn(u64) -> f64,
}

impl Kind {
    fn parse(descr: &str) -> Result<Self, Problem> {
        let Some((name, _)) = descr
            .strip_prefix('\'')
            .and_then(|rest| rest.split_once('\''))
        else {
            return Err("holds records with named fields; save a plain array, as \
                        numpy.lib.recfunctions.structured_to_unstructured makes"
                .into());
        };
        let code = name.trim_start_matches(['<', '>', '|', '=']);
        let (size, from_bits): (usize, fn(u64) -> f64) = match code {
            "b1" | "u1" => (1, |bits| bits as f64),
            "u2" => (2, |bits| bits as f64),
            "u4" => (4, |bits| bits as f64),
            "u8" => (8, |bits| bits as f64),
            "i1" => (1, |bits| f64::from(bits as i8)),
            "i2" => (2, |bits| f64::from(bits as i16)),
            "i4" => (4, |bits| f64::from(bits as i32)),
            "i8" => (8, |bits| bits as i64 as f64),
            "f2" => (2, |bits| half::f16::from_bits(bits as u16).to_f64()),
            "f4" => (4, |bits| f64::from(f32::from_bits(bits as u32))),
            "f8" => (8, f64::from_bits),
            _ if code.starts_with('O') => {
                return Err(
                    "holds pickled Python objects, which are never loaded because they can \
                            run code; save numbers, as in numpy.save(path, array.astype(float))"
                        .into(),
                );
            }
            _ if code.starts_with(['U', 'S']) => {
                return Err(
                    "holds text; save numbers, or use CSV, whose labels may be text".into(),
                );
            }
            _ => {
                return Err(format!(
                    "holds entries of type {}; save it as array.astype(float)",
                    super::quoted(name)
                ));
            }
        };
        Ok(Self {
            size,
            big_endian: name.starts_with('>'),
            is_byte: matches!(code, "b1" | "u1"),
            from_bits,
        })
    }

    fn decode(&self, entry: &[u8]) -> f64 {
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        (self.from_bits)(match self.big_endian {
            true => entry.iter().fold(0, push),
            false => entry.iter().rev().fold(0, push),
        })
    }
}

fn row_major<T: Copy>(mut entries: Vec<T>, shape: &[usize], fortran: bool) -> Vec<T> {
    if !fortran || shape.len() < 2 {
        entries.shrink_to_fit();
        return entries;
    }
    // Where each entry of the first row lies; those of row i lie i further on.
    let (mut offsets, mut stride) = (vec![0], shape[0]);
    for &size in &shape[1..] {
        offsets = offsets
            .iter()
            .flat_map(|start| (0..size).map(move |i| start + i * stride))
            .collect();
        stride *= size;
    }
    let mut ordered = Vec::with_capacity(entries.len());
    for row in 0..shape[0] {
        ordered.extend(offsets.iter().map(|offset| entries[offset + row]));
    }
    ordered
}

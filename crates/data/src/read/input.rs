//! Opening a file: compression and foreign formats are told by their first bytes, never by name.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use super::Problem;

/// The most that a compressed file of images may unpack to.
pub(crate) const IMAGE_LIMIT: u64 = 1 << 30;
/// The most that a user's compressed table or array may unpack to.
pub(crate) const USER_LIMIT: u64 = 4 << 30;

const HEAD: u64 = 512;

/// A stream of plain bytes whose start can be looked at.
pub(crate) struct Input<'a> {
    pub head: Vec<u8>,
    /// The length, where it is known for certain.
    size: Option<u64>,
    limit: u64,
    position: u64,
    reader: Box<dyn Read + 'a>,
}

impl<'a> Input<'a> {
    /// Opens a file, through gzip if it is compressed.
    pub fn open(path: &Path, limit: u64) -> Result<Self, Problem> {
        if path.is_dir() {
            return Err("is a folder; name a file inside it".into());
        }
        let file = File::open(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                "no such file; paths are relative to the config that names them".into()
            }
            _ => format!("cannot be opened: {error}"),
        })?;
        let size = file
            .metadata()
            .ok()
            .filter(|data| data.is_file())
            .map(|data| data.len());
        let mut input = Self::new(BufReader::new(file), size, u64::MAX)?;
        // Some servers compress a .gz once more on the way.
        for _ in 0..2 {
            if input.head.starts_with(&[0x1f, 0x8b]) {
                input = Self::new(
                    MultiGzDecoder::new(BufReader::with_capacity(1 << 16, input)),
                    None,
                    limit,
                )?;
            }
        }
        Ok(input)
    }

    pub fn new(mut reader: impl Read + 'a, size: Option<u64>, limit: u64) -> Result<Self, Problem> {
        let mut head = Vec::new();
        reader
            .by_ref()
            .take(HEAD)
            .read_to_end(&mut head)
            .map_err(explain)?;
        if head.is_empty() {
            return Err("is empty; save or download it again".into());
        }
        let reader = Box::new(Cursor::new(head.clone()).chain(reader));
        Ok(Self {
            head,
            size,
            limit,
            position: 0,
            reader,
        })
    }

    /// Whether the bytes are those of a file on disk, which can be opened again.
    pub fn is_plain_file(&self) -> bool {
        self.size.is_some()
    }

    /// The next `count` bytes, which are part of a header.
    pub fn header(&mut self, count: usize) -> Result<Vec<u8>, Problem> {
        let mut bytes = Vec::new();
        self.take(count as u64)
            .read_to_end(&mut bytes)
            .map_err(explain)?;
        if bytes.len() < count {
            return Err("is cut short inside its header; save or download it again".into());
        }
        Ok(bytes)
    }

    /// Hands `sink` the rest, in pieces that are multiples of 8 bytes but for the last. A header
    /// has claimed that it is `claimed` bytes long.
    pub fn body(mut self, claimed: u128, sink: &mut dyn FnMut(&[u8])) -> Result<(), Problem> {
        let start = self.position;
        let mismatch = |found: u64| match u128::from(found) < claimed {
            true => format!(
                "is cut short: its header claims {claimed} bytes of data, but only {found} follow; \
                 save or download it again"
            ),
            false => format!(
                "goes on after the {claimed} bytes of data that its header claims; save one array a file"
            ),
        };
        match self.size.map(|size| size.saturating_sub(start)) {
            Some(found) if u128::from(found) != claimed => return Err(mismatch(found)),
            _ if claimed > u128::from(self.limit) => return Err(too_large(self.limit)),
            _ => {}
        }
        let mut piece = Vec::new();
        // Reading to the very end makes a decompressor check its sum.
        while self
            .by_ref()
            .take(1 << 16)
            .read_to_end(&mut piece)
            .map_err(explain)?
            > 0
        {
            if u128::from(self.position - start) > claimed {
                break;
            }
            sink(&piece);
            piece.clear();
        }
        let found = self.position - start;
        if u128::from(found) == claimed {
            Ok(())
        } else {
            Err(mismatch(found))
        }
    }

    /// All the remaining bytes.
    pub fn rest(mut self) -> Result<Vec<u8>, Problem> {
        let mut bytes = Vec::new();
        let size = usize::try_from(self.size.unwrap_or(0)).unwrap_or(usize::MAX);
        bytes
            .try_reserve_exact(size)
            .map_err(|_| "does not fit in memory; save fewer rows")?;
        self.read_to_end(&mut bytes).map_err(explain)?;
        Ok(bytes)
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.position += count as u64;
        if self.position > self.limit {
            return Err(io::Error::new(
                io::ErrorKind::FileTooLarge,
                too_large(self.limit),
            ));
        }
        Ok(count)
    }
}

pub(crate) fn too_large(limit: u64) -> Problem {
    let limit = limit as f64 / f64::from(1 << 30);
    format!("unpacks past the limit of {limit} GiB; if it really is that large, unpack it yourself")
}

/// Words a failure to read.
pub(crate) fn explain(error: io::Error) -> Problem {
    use io::ErrorKind::{FileTooLarge, InvalidData, InvalidInput, Other, UnexpectedEof};
    match error.kind() {
        FileTooLarge => error.to_string(),
        UnexpectedEof => "is cut short, as by a broken download; save or download it again".into(),
        InvalidData | InvalidInput | Other => {
            format!("is damaged ({error}); save or download it again")
        }
        _ => format!("cannot be read: {error}"),
    }
}

pub(crate) fn is_web_page(head: &[u8]) -> bool {
    let text = String::from_utf8_lossy(&head[..head.len().min(HEAD as usize)]).to_lowercase();
    let text = text.trim_start_matches('\u{feff}').trim_start();
    ["<!doctype", "<html", "<?xml", "<head", "<body", "<!--"]
        .iter()
        .any(|tag| text.starts_with(tag))
}

pub(crate) fn is_pickle(head: &[u8]) -> bool {
    matches!(head, [0x80, 2..=5, ..]) || head.starts_with(b"(dp") || head.starts_with(b"}q")
}

/// Names a format that people mistake for one of ours.
pub(crate) fn foreign(head: &[u8]) -> Option<&'static str> {
    const SIGNATURES: &[(&[u8], &str)] = &[
        (
            b"version https://git-lfs",
            "a Git LFS pointer, not the data (run `git lfs pull`)",
        ),
        (b"\x93NUMPY", "a NumPy array"),
        (
            b"PK\x03\x04",
            "a zip archive, such as a .npz or a spreadsheet",
        ),
        (b"\xd0\xcf\x11\xe0", "an Excel workbook"),
        (b"PAR1\x15", "a Parquet file"),
        (b"ARROW1\0", "a Feather file"),
        (b"\x89HDF", "an HDF5 file"),
        (b"MATLAB 5.0 MAT", "a MATLAB file"),
        (b"MATLAB 7.3 MAT", "a MATLAB file"),
        (b"X\n\0\0", "an R data file"),
        (b"RDX3\n", "an R data file"),
        (b"BZh91AY", "compressed with bzip2 (unpack it first)"),
        (b"\xfd7zXZ", "compressed with xz (unpack it first)"),
        (
            b"\x28\xb5\x2f\xfd",
            "compressed with zstd (unpack it first)",
        ),
    ];
    if is_web_page(head) {
        return Some("a web page, such as a failed download leaves");
    }
    if is_pickle(head) {
        return Some("a Python pickle, which is never loaded because it can run code");
    }
    SIGNATURES
        .iter()
        .find(|(signature, _)| head.starts_with(signature))
        .map(|(_, name)| *name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_stream_stops_at_the_limit() {
        let input = Input::new(io::repeat(b'1'), None, 1 << 20).unwrap();
        assert!(input.rest().unwrap_err().contains("unpacks past the limit"));
    }
}

//! Tells a truncated ELF library, which the system's loader would map and then die of SIGBUS.

use object::Endianness;
use object::elf::{ELFMAG, FileHeader32, FileHeader64};
use object::read::FileKind;
use object::read::elf::{FileHeader, ProgramHeader};

/// Whether `bytes` is an ELF file that ends before its segments do. Anything else is left to the
/// loader, which has a reason of its own to give.
pub(crate) fn is_truncated(bytes: &[u8]) -> bool {
    let is_whole = match FileKind::parse(bytes) {
        Ok(FileKind::Elf32) => has_segments::<FileHeader32<Endianness>>(bytes),
        _ => has_segments::<FileHeader64<Endianness>>(bytes),
    };
    bytes.starts_with(&ELFMAG) && !is_whole.unwrap_or(false)
}

/// Whether every segment lies within `bytes`. It fails if even the headers do not.
fn has_segments<Header: FileHeader>(bytes: &[u8]) -> object::Result<bool> {
    let header = Header::parse(bytes)?;
    let endian = header.endian()?;
    let mut segments = header.program_headers(endian, bytes)?.iter();
    Ok(segments.all(|segment| segment.data(endian, bytes).is_ok()))
}

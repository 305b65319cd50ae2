//! Tells a truncated ELF library, which the system's loader would map and then die of SIGBUS.

/// Whether `bytes` is an ELF file of this machine's byte order that ends before its segments do.
/// Anything else is left to the loader, which has a reason of its own to give.
pub(crate) fn is_truncated(bytes: &[u8]) -> bool {
    let native_order = if cfg!(target_endian = "little") { 1 } else { 2 };
    match *bytes {
        [0x7f, b'E', b'L', b'F', class, order, ..] if order == native_order => {
            segments_end(bytes, class == 2).is_none_or(|end| end > bytes.len() as u64)
        }
        _ => false,
    }
}

/// Where the last segment ends, or `None` if even the table of segments is cut short.
fn segments_end(bytes: &[u8], is_64_bit: bool) -> Option<u64> {
    let from = |at: u64| bytes.get(usize::try_from(at).ok()?..);
    let half = |at| Some(u64::from(u16::from_ne_bytes(*from(at)?.first_chunk()?)));
    let address = |at| match is_64_bit {
        true => Some(u64::from_ne_bytes(*from(at)?.first_chunk()?)),
        false => Some(u32::from_ne_bytes(*from(at)?.first_chunk()?).into()),
    };
    // The positions of e_phoff, e_phentsize and e_phnum in the file, and of p_offset and p_filesz
    // in an entry of the table.
    let [table, stride, count, offset, size] = if is_64_bit {
        [32, 54, 56, 8, 32]
    } else {
        [28, 42, 44, 4, 16]
    };
    let (table, stride) = (address(table)?, half(stride)?);
    (0..half(count)?).try_fold(0, |end: u64, index| {
        let field = |at| address(table.checked_add(index * stride + at)?);
        Some(end.max(field(offset)?.checked_add(field(size)?)?))
    })
}

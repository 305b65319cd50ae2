//! From bytes to text.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::read::Problem;

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark, and else Excel's Windows-1252.
pub(super) fn decode(bytes: Vec<u8>) -> Result<String, Problem> {
    // Digits in UTF-16 have a zero in every other byte.
    let zeros = |parity| {
        bytes
            .iter()
            .take(512)
            .skip(parity)
            .step_by(2)
            .filter(|&&byte| byte == 0)
            .count()
    };
    let quarter = bytes.len().min(512) / 4;
    let encoding = match Encoding::for_bom(&bytes) {
        Some((encoding, _)) => encoding,
        None if zeros(1) > quarter => UTF_16LE,
        None if zeros(0) > quarter => UTF_16BE,
        None => UTF_8,
    };
    let text = if encoding == UTF_8 {
        String::from_utf8(bytes)
            .unwrap_or_else(|error| WINDOWS_1252.decode(error.as_bytes()).0.into_owned())
    } else {
        encoding.decode(&bytes).0.into_owned()
    };
    if text.contains('\0') {
        return Err("is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV in UTF-8".into());
    }
    Ok(text)
}

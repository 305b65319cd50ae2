//! From bytes to text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

/// Decodes as a browser does: by the byte-order mark, or else as chardetng finds.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    // The detector skips leading ASCII quickly, and is slow on what follows.
    let end = bytes
        .len()
        .min(Encoding::ascii_valid_up_to(bytes) + (1 << 16));
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..end], end == bytes.len());
    // A table has few letters to go by. A Western domain settles doubt in favour of Windows-1252.
    let detected = detector.guess(Some(b"fr"), Utf8Detection::Allow);
    unmarked_utf16(bytes).unwrap_or(detected).decode(bytes).0
}

/// chardetng leaves UTF-16 to the byte-order mark. Without one, digits show it by their zero bytes.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let units = bytes[..bytes.len().min(512)].as_chunks::<2>().0;
    let is_mostly_zero =
        |at: usize| 2 * units.iter().filter(|unit| unit[at] == 0).count() > units.len();
    [UTF_16BE, UTF_16LE]
        .get((0..2).find(|&at| is_mostly_zero(at))?)
        .copied()
}

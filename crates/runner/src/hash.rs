//! The hash behind checksums and names.

use sha2::{Digest, Sha256};

/// The first `digits` hexadecimal digits of the SHA-256 of `bytes`.
pub(crate) fn sha256(bytes: impl AsRef<[u8]>, digits: usize) -> String {
    let digest = Sha256::digest(bytes);
    let pairs = digest.iter().take(digits / 2);
    pairs.map(|byte| format!("{byte:02x}")).collect()
}

//! Telling MNIST from Fashion-MNIST, whose files have the same names and sizes.

use sha2::{Digest, Sha256};

use crate::spec::ImageSet;

/// How a set's training part or test part starts.
struct Start {
    set: ImageSet,
    /// The first eight bytes of the first image's SHA-256.
    image: u64,
    labels: [u8; 16],
}

#[rustfmt::skip]
const STARTS: [Start; 4] = [
    Start { set: ImageSet::Mnist, image: 0x23ce_aef5_eb61_f0e7, labels: [5, 0, 4, 1, 9, 2, 1, 3, 1, 4, 3, 5, 3, 6, 1, 7] },
    Start { set: ImageSet::Mnist, image: 0x8f6a_418c_9a63_9f9e, labels: [7, 2, 1, 0, 4, 1, 4, 9, 5, 9, 0, 6, 9, 0, 1, 5] },
    Start { set: ImageSet::FashionMnist, image: 0x5bd4_4e33_1a6d_6998, labels: [9, 0, 0, 3, 0, 2, 7, 2, 5, 5, 0, 9, 5, 5, 7, 9] },
    Start { set: ImageSet::FashionMnist, image: 0xffc7_351e_d0f8_bae5, labels: [9, 2, 1, 1, 6, 1, 4, 6, 5, 7, 4, 5, 7, 3, 4, 1] },
];

/// The published set that starts with these pixels, if any does.
pub(super) fn by_pixels(pixels: &[u8]) -> Option<ImageSet> {
    let digest = Sha256::digest(pixels.get(..ImageSet::Mnist.d())?);
    let matches = |start: &&Start| digest.starts_with(&start.image.to_be_bytes());
    STARTS.iter().find(matches).map(|start| start.set)
}

/// The published set that starts with these labels, if any does.
pub(super) fn by_labels(labels: &[u8]) -> Option<ImageSet> {
    let matches = |start: &&Start| labels.starts_with(&start.labels);
    STARTS.iter().find(matches).map(|start| start.set)
}

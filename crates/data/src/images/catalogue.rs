//! The names and addresses of each set's published files.

use crate::spec::ImageSet;

/// Training images and labels, then test images and labels.
pub(crate) const IDX_FILES: [&str; 4] = [
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
];

pub(crate) const CIFAR_ARCHIVE: &str = "cifar-10-binary.tar.gz";

/// What comes before a file's name in its address.
pub(crate) fn address(set: ImageSet) -> &'static str {
    match set {
        ImageSet::Mnist => "https://storage.googleapis.com/cvdf-datasets/mnist/",
        // Keras's copy. Zalando's address is http://, and proxies refuse a tunnel to port 80.
        ImageSet::FashionMnist => "https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
        ImageSet::Cifar10 => "https://www.cs.toronto.edu/~kriz/",
    }
}

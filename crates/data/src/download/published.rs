//! The size and SHA-256 of each file that can be downloaded.

use crate::images::catalogue::{CIFAR_ARCHIVE, IDX_FILES};
use crate::spec::ImageSet;

/// A file to download.
pub(super) struct Published {
    pub name: &'static str,
    pub bytes: u64,
    /// The SHA-256 of the original, then of known copies that unpack to the same data.
    pub sums: &'static [&'static str],
}

pub(super) fn files(set: ImageSet) -> &'static [Published] {
    match set {
        ImageSet::Mnist => MNIST,
        ImageSet::FashionMnist => FASHION_MNIST,
        ImageSet::Cifar10 => CIFAR_10,
    }
}

const MNIST: &[Published] = &[
    Published {
        name: IDX_FILES[0],
        bytes: 9_912_422,
        sums: &["440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"],
    },
    Published {
        name: IDX_FILES[1],
        bytes: 28_881,
        sums: &["3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"],
    },
    Published {
        name: IDX_FILES[2],
        bytes: 1_648_877,
        sums: &["8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"],
    },
    Published {
        name: IDX_FILES[3],
        bytes: 4_542,
        sums: &["f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"],
    },
];

// The second sums are Debian's, whose copies lack the file name in their gzip headers.
const FASHION_MNIST: &[Published] = &[
    Published {
        name: IDX_FILES[0],
        bytes: 26_421_880,
        sums: &[
            "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
            "b0564c3eedabfbf835052cff8503ea422014ce006caf5b757f851416ee8300c7",
        ],
    },
    Published {
        name: IDX_FILES[1],
        bytes: 29_515,
        sums: &[
            "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
            "0ae29f65d86684f32d1b9c85147786c547b9c6aebcaf235f0400a0cce308b056",
        ],
    },
    Published {
        name: IDX_FILES[2],
        bytes: 4_422_102,
        sums: &[
            "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
            "cc1d090a38ace84dfa1aa66e3ada7c336ef481a96936906477e6dd344da56eaa",
        ],
    },
    Published {
        name: IDX_FILES[3],
        bytes: 5_148,
        sums: &[
            "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
            "8d3605d196f4be44669e46906da9733c8131fef761fdbfec72c424d5222f1a05",
        ],
    },
];

const CIFAR_10: &[Published] = &[Published {
    name: CIFAR_ARCHIVE,
    bytes: 170_052_171,
    sums: &["c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"],
}];

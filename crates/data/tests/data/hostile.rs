//! No bytes make a reader panic, or allocate far beyond what the file holds.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use sharplaw_data::*;

use crate::support::*;

/// Runs a reader, which may succeed or fail, and bounds the memory that it took.
fn survives<T>(bytes: &[u8], read: impl FnOnce() -> Result<T, Error>) {
    let peak = allocation_counter::measure(|| drop(read())).bytes_max;
    assert!(
        peak < (1 << 20) + 64 * bytes.len() as u64,
        "{peak} bytes for a file of {}",
        bytes.len()
    );
}

/// A good file with a few bytes overwritten, mostly in its headers, and perhaps cut short.
fn damaged(good: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![any::<u8>(), select(&b"\x00\xff\x7f99,()'"[..])];
    let edits = prop::collection::vec(
        (any::<Index>(), select(&[8, 130, usize::MAX][..]), byte),
        0..6,
    );
    (
        select(good),
        edits,
        prop::option::weighted(0.2, any::<Index>()),
    )
        .prop_map(|(mut bytes, edits, cut)| {
            for (at, span, byte) in edits {
                let at = at.index(bytes.len().min(span));
                bytes[at] = byte;
            }
            bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
            bytes
        })
}

fn arrays() -> impl Strategy<Value = Vec<u8>> {
    let good = npy_f64("(2, 3)", &[1.0; 6]);
    let size = select(&[0, 1, 2, 3, 1 << 20, 1 << 28, 1 << 32, u64::MAX][..]);
    let claims = (
        prop::collection::vec(size, 0..4),
        select(&["<f8", "|u1", ">i2"][..]),
        any::<(bool, bool)>(),
    );
    let claims = claims.prop_map(|(shape, descr, (fortran, packed))| {
        let sizes: String = shape.iter().map(|size| format!("{size},")).collect();
        let bytes = npy(descr, fortran, &format!("({sizes})"), &[0; 8]);
        if packed {
            npz(&[("x.npy", &bytes)])
        } else {
            bytes
        }
    });
    prop_oneof![
        claims,
        damaged(vec![npz(&[("x.npy", &good)]), gzip(&good), good])
    ]
}

fn tables() -> impl Strategy<Value = Vec<u8>> {
    const PIECES: &[&str] = &[
        "\n",
        "\n",
        "\n",
        "\r",
        ",",
        ",",
        ",",
        ";",
        "\t",
        " ",
        "\"",
        "#",
        "y",
        "y",
        "é",
        "0",
        "1",
        "2",
        "1.5",
        "1,234",
        "-",
        "%",
        "NaN",
        "\u{feff}",
        " 1:",
        "@attribute y ",
        "@data\n",
        "{",
        "}",
    ];
    let soup = prop::collection::vec(select(PIECES), 0..40)
        .prop_map(|pieces| pieces.concat().into_bytes());
    let good = b"Title\n,a,b,y\n0,1.5,2,cat\n1,3,4,dog\n".to_vec();
    let arff = b"@attribute a real\n@attribute y {p,'q'}\n@data\n1,p\n{0 2,1 q}\n".to_vec();
    let libsvm = b"1 qid:1 1:0.5 3:2\n-1 2:1 # note\n".to_vec();
    prop_oneof![4 => soup, 4 => damaged(vec![gzip(&good), good, arff, libsvm]), 1 => any::<Vec<u8>>()]
}

fn cases(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(cases(600))]

    #[test]
    fn the_array_reader_survives(bytes in arrays()) {
        let folder = Folder::new();
        folder.write("x", &bytes);
        let files = Files::Arrays { train: folder.pair("x", "x"), test: None };
        survives(&bytes, || open(Origin::Files { files, classes: None, shuffle: true }, None, &[]));
        survives(&bytes, || read_matrix(&ArrayPath::parse("x", folder.path())));
    }
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn the_table_reader_survives(bytes in tables(), index in -2..2_i64) {
        let folder = Folder::new();
        for label in [name("y"), Column::Index(index)] {
            let origin = folder.table(&bytes, label, None);
            survives(&bytes, || open(origin, None, &[]));
        }
    }

    #[test]
    fn the_idx_reader_survives(
        bytes in damaged(mnist_files(&[0, 1], &[0]).into_iter().map(|(_, bytes)| bytes).collect()),
        which in 0..2_usize,
        packed: bool,
    ) {
        let (folder, files) = (Folder::new(), mnist_files(&[0, 1], &[0]));
        files.iter().for_each(|(name, good)| drop(folder.write(name, good)));
        folder.write(&files[which].0, if packed { gzip(&bytes) } else { bytes.clone() });
        survives(&bytes, || folder.images(ImageSet::Mnist, [0, 1]));
    }

    #[test]
    fn the_cifar_reader_survives(bytes in damaged(vec![tar("", &cifar_files()), gzip(&tar("", &cifar_files()))])) {
        let folder = Folder::new();
        folder.write("cifar-10-binary.tar.gz", &bytes);
        survives(&bytes, || folder.images(ImageSet::Cifar10, [3, 5]));
    }
}

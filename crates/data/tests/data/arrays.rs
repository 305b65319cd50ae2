//! .npy and .npz in each form, against plain f64.

use std::fs::File;

use faer::mat;
use sharplaw_data::*;

use crate::support::*;

const X: [i8; 12] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 120];

fn matrix(bytes: &[u8], place: &str) -> Result<Vec<Vec<f64>>, Error> {
    let folder = Folder::new();
    folder.write(place.split(':').next().unwrap(), bytes);
    read_matrix(&ArrayPath::parse(place, folder.path())).map(|matrix| rows(&matrix))
}

fn plain() -> Vec<u8> {
    npy_f64("(2, 6)", &X.map(f64::from))
}

fn expected(values: [i8; 12]) -> Vec<Vec<f64>> {
    values
        .map(f64::from)
        .chunks(6)
        .map(<[f64]>::to_vec)
        .collect()
}

#[test]
fn every_type_and_byte_order_reads_as_f64() {
    type Encode = fn(i8) -> Vec<u8>;
    let whole: Encode = |x| i64::from(x).to_le_bytes().to_vec();
    let kinds: [(&str, &[usize], Encode); 5] = [
        ("u", &[1, 2, 4, 8], whole),
        ("i", &[1, 2, 4, 8], whole),
        ("f", &[2], |x| half::f16::from(x).to_le_bytes().to_vec()),
        ("f", &[4], |x| f32::from(x).to_le_bytes().to_vec()),
        ("f", &[8], |x| f64::from(x).to_le_bytes().to_vec()),
    ];
    for (kind, sizes, encode) in kinds {
        let values = if kind == "u" { X } else { X.map(|x| 6 - x) };
        for (&size, order) in sizes.iter().flat_map(|size| [(size, '<'), (size, '>')]) {
            let mut entries = values.map(|x| encode(x)[..size].to_vec());
            if order == '>' {
                entries.iter_mut().for_each(|entry| entry.reverse());
            }
            let descr = format!("{order}{kind}{size}");
            assert_eq!(
                matrix(&npy(&descr, false, "(2, 6)", &entries.concat()), "x.npy").unwrap(),
                expected(values),
                "{descr}"
            );
        }
    }
    assert_eq!(
        matrix(&npy("|b1", false, "(1, 2)", &[1, 0]), "x.npy").unwrap(),
        [[1.0, 0.0]]
    );
}

#[test]
fn every_layout_and_container_reads_as_the_plain_array() {
    let forms = [
        (
            npy(
                "|u1",
                true,
                "(2, 6)",
                &[1, 7, 2, 8, 3, 9, 4, 10, 5, 11, 6, 120],
            ),
            "x.npy",
        ),
        (
            npy(
                "|i1",
                true,
                "(2, 2, 3)",
                &[1, 7, 4, 10, 2, 8, 5, 11, 3, 9, 6, 120],
            ),
            "x.npy",
        ),
        (npy_f64("(2, 2, 3)", &X.map(f64::from)), "x.npy"),
        (npy_f64("(2L, 6L)", &X.map(f64::from)), "x.npy"),
        (
            [
                b"\x93NUMPY\x02\x00",
                &plain()[8..10],
                &[0, 0],
                &plain()[10..],
            ]
            .concat(),
            "x.npy",
        ),
        (gzip(&plain()), "x.npy.gz"),
        (gzip(&npz(&[("x.npy", &plain())])), "x.npz.gz"),
        (
            gzip(&npz(&[("w.npy", b"?"), ("x.npy", &plain())])),
            "x.npz.gz:x",
        ),
        (npz(&[("arr_0.npy", &plain())]), "x.npz"),
        (
            npz(&[("other.npy", b"?"), ("a:b.npy", &plain())]),
            "x.npz:a:b",
        ),
    ];
    for (bytes, place) in forms {
        assert_eq!(matrix(&bytes, place).unwrap(), expected(X), "{place}");
    }
}

#[test]
fn faulty_arrays_are_refused_with_their_cause() {
    let two = npz(&[("train_x.npy", &plain()), ("y.npy", &plain())]);
    let mut flipped = npz(&[("x.npy", &plain())]);
    flipped[50] ^= 1;
    let cases: [(&[u8], &str, &str); 14] = [
        (
            &npy("|O", false, "(2,)", b"\x80\x04"),
            "x.npy",
            "array.astype(float)",
        ),
        (b"\x80\x04\x95....", "x.npy", "pickle"),
        (&npy("<U3", false, "(1,)", &[0; 12]), "x.npy", "holds text"),
        (&npy("<c16", false, "(1,)", &[0; 16]), "x.npy", "\"<c16\""),
        (
            &npy_f64("(1000000, 1000000)", &[1.0]),
            "x.npy",
            "claims 8000000000000 bytes of data, but only 8",
        ),
        (
            &npy_f64("(99999999999, 99999999999)", &[1.0]),
            "x.npy",
            "more bytes than any file",
        ),
        (
            &npz(&[("x.npy", &npy_f64("(100000, 100000)", &[1.0]))]),
            "x.npz",
            "limit of 4 GiB",
        ),
        (&[plain(), plain()].concat(), "x.npy", "one array a file"),
        (
            &npy_f64("(2, 2)", &[1.0, 2.0, f64::NAN, 4.0]),
            "x.npy",
            "row 2, column 1",
        ),
        (&npy_f64("(0, 5)", &[]), "x.npy", "no numbers"),
        (&two, "x.npz", "choose one"),
        (&two, "x.npz:trainx", "did you mean \"train_x\""),
        (&two[..two.len() - 30], "x.npz:y", "cut short"),
        (&flipped, "x.npz", "damaged"),
    ];
    for (bytes, place, cause) in cases {
        refused(matrix(bytes, place), &[place, cause]);
    }
}

fn dataset(y: &[u8], test_x: &[u8], classes: Option<[f64; 2]>) -> Result<Sample, Error> {
    let folder = Folder::new();
    folder.write("x.npy", npy_f64("(3, 2)", &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
    folder.write("y.npy", y);
    folder.write("z.npy", test_x);
    folder.write("t.npy", npy_f64("(1,)", &[7.0]));
    let files = Files::Arrays {
        train: folder.pair("x.npy", "y.npy"),
        test: Some(folder.pair("z.npy", "t.npy")),
    };
    let origin = Origin::Files {
        files,
        classes: classes.map(Classes::numbered),
        shuffle: false,
    };
    open(origin, None, &[]).map(|source| everything(&source))
}

#[test]
fn labels_may_be_a_column_and_classes_pick_rows() {
    let (y, z) = (
        |shape| npy_f64(shape, &[7.0, 1.0, 4.0]),
        npy_f64("(1, 2)", &[0.0, 1.0]),
    );
    assert_eq!(
        dataset(&y("(3, 1)"), &z, None).unwrap(),
        dataset(&y("(3,)"), &z, None).unwrap()
    );
    let picked = dataset(&y("(3,)"), &z, Some([4.0, 7.0])).unwrap();
    assert_eq!(
        (rows(&picked.x).concat(), picked.y),
        (vec![1.0, 2.0, 5.0, 6.0], vec![-1.0, 1.0])
    );
    refused(
        dataset(&y("(3,)"), &z, Some([7.0, 9.0])),
        &["0 of the 3 rows", "class 9", "4 (1 row"],
    );
    refused(
        dataset(&y("(3,)"), &z, Some([1.0, 4.0])),
        &["z.npy", "class 1 or 4"],
    );
}

#[test]
fn shapes_that_disagree_are_refused_with_both_numbers() {
    let (y, z) = (npy_f64("(3,)", &[1.0; 3]), npy_f64("(1, 2)", &[1.0; 2]));
    refused(
        dataset(&npy_f64("(2,)", &[1.0; 2]), &z, None),
        &["3 rows", "2 labels", "x.T"],
    );
    refused(
        dataset(&npy_f64("(3, 2)", &[1.0; 6]), &z, None),
        &["(3, 2)", "argmax"],
    );
    refused(
        dataset(&y, &npy_f64("(1, 5)", &[1.0; 5]), None),
        &["5 features", "have 2"],
    );
}

#[test]
fn training_and_test_points_must_flatten_in_the_same_order() {
    let with_test = |shape| {
        let folder = Folder::new();
        folder.write("x.npy", npy_f64("(1, 3, 4, 4)", &[1.0; 48]));
        folder.write("z.npy", npy_f64(shape, &[1.0; 48]));
        folder.write("y.npy", npy_f64("(1,)", &[1.0]));
        let files = Files::Arrays {
            train: folder.pair("x.npy", "y.npy"),
            test: Some(folder.pair("z.npy", "y.npy")),
        };
        open(
            Origin::Files {
                files,
                classes: None,
                shuffle: false,
            },
            None,
            &[],
        )
    };
    for shape in ["(1, 48)", "(1, 3, 16)", "(1, 1, 3, 4, 4, 1)"] {
        assert_eq!(with_test(shape).unwrap().d(), 48);
    }
    for shape in ["(1, 4, 4, 3)", "(1, 16, 3)", "(1, 6, 8)"] {
        refused(with_test(shape), &["z.npy", shape, "(1, 3, 4, 4)"]);
    }
}

#[test]
fn arrays_in_memory_are_treated_as_those_in_files() {
    let entries: Vec<f64> = (0..30).map(|i| f64::from(i).sin()).collect();
    let labels: Vec<f64> = (0..10).map(|i| f64::from(i % 3)).collect();
    let memory = |entries: &[f64], labels: &[f64]| MemoryPair {
        x: faer::Mat::from_fn(3, 10, |i, j| entries[3 * j + i]).into(),
        y: labels.into(),
    };
    let source = |files| {
        let classes = Some(Classes::numbered([2, 0]));
        open(
            Origin::Files {
                files,
                classes,
                shuffle: true,
            },
            None,
            &[],
        )
    };
    let folder = Folder::new();
    folder.write("x.npy", npy_f64("(10, 3)", &entries));
    folder.write("y.npy", npy_f64("(10,)", &labels));
    let (held, stored) = (memory(&entries, &labels), folder.pair("x.npy", "y.npy"));
    for has_test in [false, true] {
        let test = has_test.then(|| held.clone());
        let found = source(Files::Memory {
            train: held.clone(),
            test,
        })
        .unwrap();
        let test = has_test.then(|| stored.clone());
        let expected = source(Files::Arrays {
            train: stored.clone(),
            test,
        })
        .unwrap();
        assert_eq!(everything(&found), everything(&expected));
        assert_eq!(found.fingerprint(), expected.fingerprint());
        assert!(found.warnings()[0].contains("3 of the 10 rows of train_x"));
    }
    let with_test = |test| {
        source(Files::Memory {
            train: held.clone(),
            test: Some(test),
        })
    };
    let mut faulty = entries.clone();
    faulty[5] = f64::NAN;
    refused(
        with_test(memory(&faulty, &labels)),
        &["test_x: row 2, column 3"],
    );
    refused(
        with_test(memory(&entries, &faulty[..10])),
        &["test_y: row 6"],
    );
    refused(
        with_test(memory(&entries, &labels[..4])),
        &["10 rows", "test_y has 4 labels"],
    );
    refused(
        with_test(memory(&entries, &[])),
        &["test_y: holds no numbers"],
    );
}

#[test]
fn an_archive_cut_anywhere_is_not_whole() {
    let npz_is_whole = |path: &std::path::Path| npz_contents(path).is_some();
    let folder = Folder::new();
    let path = saved(&folder);
    assert!(npz_is_whole(&path));
    let bytes = std::fs::read(path).unwrap();
    for length in 0..bytes.len() {
        assert!(
            !npz_is_whole(&folder.write("cut.npz", &bytes[..length])),
            "{length}"
        );
    }
    assert!(!npz_is_whole(
        &folder.write("zeros.npz", vec![0; bytes.len()])
    ));
    assert!(!npz_is_whole(&folder.path().join("absent.npz")));
}

fn saved(folder: &Folder) -> std::path::PathBuf {
    let (w, y) = (mat![[1.0, 2.0, 3.0], [4.0, 5.0, 0.1]], mat![[7.0], [8.0]]);
    let path = folder.path().join("saved.npz");
    let arrays = [
        sharplaw_core::Array::of_columns("W", w.transpose()),
        sharplaw_core::Array::of_columns("T", w.as_ref()),
        sharplaw_core::Array::of_columns("gradients", y.transpose()),
        sharplaw_core::Array::vector("Y", y.col_as_slice(0)),
    ];
    write_npz(File::create(&path).unwrap(), &arrays, "", None).unwrap();
    path
}

#[test]
fn written_matrices_read_back_exactly() {
    let bytes = std::fs::read(saved(&Folder::new())).unwrap();
    assert_eq!(
        matrix(&bytes, "a.npz:W").unwrap(),
        [[1.0, 2.0, 3.0], [4.0, 5.0, 0.1]]
    );
    assert_eq!(
        matrix(&bytes, "a.npz:T").unwrap(),
        [[1.0, 4.0], [2.0, 5.0], [3.0, 0.1]]
    );
    refused(matrix(&bytes, "a.npz:Y"), &["shape (2,)"]);
}

#[test]
#[ignore = "needs python3 with NumPy"]
fn numpy_reads_what_is_written_and_writes_what_is_read() {
    let folder = Folder::new();
    saved(&folder);
    let script = "import numpy as np
a = np.load('saved.npz')
assert a['W'].tolist() == [[1, 2, 3], [4, 5, 0.1]] and (a['T'] == a['W'].T).all()
assert a['Y'].shape == (2,) and a['gradients'].shape == (2, 1)
x = np.arange(2 * 28 * 28).reshape(2, 28, 28)
np.savez_compressed('out.npz', half=np.asfortranarray(x, '>f2'), whole=x.astype('i2'))";
    let status = std::process::Command::new("python3")
        .args(["-c", script])
        .current_dir(folder.path())
        .status();
    assert!(status.unwrap().success());
    for place in ["out.npz:half", "out.npz:whole"] {
        let found = read_matrix(&ArrayPath::parse(place, folder.path())).unwrap();
        assert_eq!(
            found,
            faer::Mat::from_fn(784, 2, |i, j| (784 * j + i) as f64)
        );
    }
}

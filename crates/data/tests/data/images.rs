//! MNIST and CIFAR-10 in each form that people have them.

use std::path::PathBuf;

use sharplaw_data::*;

use crate::support::*;

const PAGE: &[u8] = b"\n<!DOCTYPE html><html><body>Sign in</body></html>";

fn digits() -> Vec<(String, Vec<u8>)> {
    mnist_files(&[5, 3, 0, 3, 5], &[1, 3, 5])
}

fn filled(files: &[(String, Vec<u8>)], place: impl Fn(&str) -> String, pack: bool) -> Folder {
    let folder = Folder::new();
    for (name, bytes) in files {
        folder.write(&place(name), if pack { gzip(bytes) } else { bytes.clone() });
    }
    folder
}

fn pictures(d: usize, shades: &[u8]) -> Vec<Vec<f64>> {
    shades
        .iter()
        .map(|&shade| {
            image(d, shade)
                .into_iter()
                .map(|byte| f64::from(byte) / 255.0)
                .collect()
        })
        .collect()
}

#[test]
fn idx_files_load_under_every_name_packed_or_not() {
    let places: [fn(&str) -> String; 7] = [
        |name| format!("{name}.gz"),
        |name| name.into(),
        |name| name.replace("-idx", ".idx"),
        |name| format!("{name}/{name}"),
        |name| format!("{name}/{}", name.replace("-idx", ".idx")),
        |name| format!("MNIST/raw/{name}"),
        |name| format!("raw/{name}.gz"),
    ];
    for (place, pack) in places
        .into_iter()
        .flat_map(|place| [(place, true), (place, false)])
    {
        let sample = everything(
            &filled(&digits(), place, pack)
                .images(ImageSet::Mnist, [3, 5])
                .unwrap(),
        );
        assert_eq!(
            (rows(&sample.x), sample.y),
            (pictures(784, &[0, 1, 3, 4]), vec![-1.0, 1.0, 1.0, -1.0])
        );
        assert_eq!(
            (rows(&sample.z), sample.test_y),
            (pictures(784, &[1, 2]), vec![1.0, -1.0])
        );
    }
}

#[test]
fn a_torchvision_root_serves_as_the_store_and_the_sets_stay_apart() {
    let folder = filled(&digits(), |name| format!("MNIST/raw/{name}"), false);
    let store = Store {
        root: Some(folder.path().to_owned()),
        offline: true,
        mirror: None,
    };
    assert!(
        store
            .fetch(ImageSet::Mnist, &mut |_| ())
            .unwrap()
            .ends_with("MNIST/raw")
    );
    refused(
        store.fetch(ImageSet::FashionMnist, &mut |_| ()),
        &["fashion-mnist is missing", "t10k-labels-idx1-ubyte.gz"],
    );
}

#[test]
fn a_faulty_idx_file_is_named_with_its_fault() {
    let images = &digits()[0].1;
    let packed = gzip(images);
    let mut flipped = packed.clone();
    flipped[packed.len() - 6] ^= 1;
    let cases: [(&[u8], &[&str]); 10] = [
        (PAGE, &["web page"]),
        (&gzip(PAGE), &["web page"]),
        (b"", &["empty"]),
        (&packed[..packed.len() / 2], &["cut short"]),
        (&flipped, &["damaged"]),
        (&images[..1000], &["claims 3920 bytes", "only 984"]),
        (&idx(&[u32::MAX, 28, 28], &[0]), &["cut short"]),
        (&gzip(&idx(&[u32::MAX, 28, 28], &[0])), &["limit of 1 GiB"]),
        (&idx(&[2, 28, 28], &[0; 1568]), &["2 images", "5 labels"]),
        (&digits()[1].1, &["shape [5]"]),
    ];
    for (bytes, causes) in cases {
        let folder = filled(&digits(), str::to_owned, false);
        folder.write("train-images-idx3-ubyte", bytes);
        refused(
            folder.images(ImageSet::Mnist, [3, 5]),
            &[causes, &["train-images-idx3-ubyte: "]].concat(),
        );
    }
}

#[test]
fn an_absent_class_is_refused_with_those_present() {
    let folder = filled(&digits(), str::to_owned, false);
    refused(
        folder.images(ImageSet::Mnist, [3, 8]),
        &["0 of the 5 rows", "class 8", "5 (2 rows)"],
    );
    refused(folder.images(ImageSet::Mnist, [3, 3]), &["twice"]);
}

#[test]
fn keras_archive_loads_as_the_idx_files_do() {
    let files = digits();
    let archive = |descr: &str, train_shape: &str| {
        npz(&[
            (
                "x_train.npy",
                &npy(descr, false, train_shape, &files[0].1[16..]),
            ),
            ("y_train.npy", &npy_f64("(5,)", &[5.0, 3.0, 0.0, 3.0, 5.0])),
            (
                "x_test.npy",
                &npy("|u1", false, "(3, 784)", &files[2].1[16..]),
            ),
            ("y_test.npy", &npy("|u1", false, "(3,)", &files[3].1[8..])),
        ])
    };
    let load = |bytes: &[u8]| archived("mnist.npz", bytes).images(ImageSet::Mnist, [3, 5]);
    let expected = filled(&files, str::to_owned, false).images(ImageSet::Mnist, [3, 5]);
    let found = load(&archive("|u1", "(5, 28, 28)"));
    assert_eq!(
        found.unwrap().fingerprint(),
        expected.unwrap().fingerprint()
    );
    for (bytes, cause) in [
        (archive("|i1", "(5, 28, 28)"), "0 to 255"),
        (archive("|u1", "(784, 5)"), "(784, 5)"),
        (npz(&[("X.npy", b"?")]), "no array \"x_train\""),
        (files[0].1.clone(), "not a .npy or .npz"),
    ] {
        refused(load(&bytes), &["mnist.npz", cause, "source = \"files\""]);
    }
}

#[test]
fn the_labels_of_one_set_do_not_pass_for_the_other() {
    let digits = [5, 0, 4, 1, 9, 2, 1, 3, 1, 4, 3, 5, 3, 6, 1, 7];
    let clothes = [9, 2, 1, 1, 6, 1, 4, 6, 5, 7, 4, 5, 7, 3, 4, 1];
    let (mnist, fashion) = (ImageSet::Mnist, ImageSet::FashionMnist);
    for (files, own, other, file) in [
        (mnist_files(&digits, &[3]), mnist, fashion, "train-labels"),
        (
            mnist_files(&[3, 5], &clothes),
            fashion,
            mnist,
            "t10k-labels",
        ),
    ] {
        let folder = filled(&files, str::to_owned, false);
        folder.images(own, [3, 5]).unwrap();
        let cause = format!("belongs to {}, not to {}", own.name(), other.name());
        refused(folder.images(other, [3, 5]), &[file, &cause]);
    }
}

#[test]
#[ignore = "needs MNIST under SHARPLAW_DATA_DIR, and Debian's dataset-fashion-mnist"]
fn each_real_file_is_known_among_those_of_the_other_set() {
    let root =
        PathBuf::from(std::env::var_os("SHARPLAW_DATA_DIR").expect("SHARPLAW_DATA_DIR is set"));
    for (own, other, real) in [
        (ImageSet::Mnist, ImageSet::FashionMnist, root.join("mnist")),
        (
            ImageSet::FashionMnist,
            ImageSet::Mnist,
            "/usr/share/datasets/fashion-mnist".into(),
        ),
    ] {
        for (name, _) in digits() {
            let folder = filled(&digits(), str::to_owned, false);
            folder.write(
                &name,
                std::fs::read(real.join(format!("{name}.gz"))).unwrap(),
            );
            refused(
                folder.images(other, [3, 5]),
                &[&name, &format!("belongs to {}", own.name())],
            );
        }
    }
}

#[test]
#[cfg(not(feature = "download"))]
fn a_build_without_downloads_says_which_files_belong_where() {
    let folder = Folder::new();
    let store = Store {
        root: Some(folder.path().to_owned()),
        offline: false,
        mirror: None,
    };
    refused(
        store.fetch(ImageSet::Mnist, &mut |_| ()),
        &["mnist is missing", "t10k-labels", "offline"],
    );
}

fn archived(name: &str, bytes: &[u8]) -> Folder {
    let folder = Folder::new();
    folder.write(name, bytes);
    folder
}

#[test]
fn cifar_loads_loose_nested_or_archived() {
    let mut files = cifar_files();
    files.reverse();
    let archive = tar("cifar-10-batches-bin/", &files);
    for folder in [
        filled(&files, str::to_owned, false),
        filled(&files, |name| format!("cifar-10-batches-bin/{name}"), false),
        archived("cifar-10-binary.tar.gz", &gzip(&archive)),
        archived("cifar-10-binary.tar.gz", &archive),
        archived("cifar-10-binary.tar", &archive),
    ] {
        let sample = everything(&folder.images(ImageSet::Cifar10, [3, 5]).unwrap());
        assert_eq!(
            (rows(&sample.x), sample.y),
            (
                pictures(3072, &[1, 1, 3, 3, 4]),
                vec![1.0, -1.0, -1.0, 1.0, 1.0]
            )
        );
        assert_eq!(
            (rows(&sample.z), sample.test_y),
            (pictures(3072, &[6, 6]), vec![-1.0, 1.0])
        );
    }
}

#[test]
fn an_archive_writes_nothing_wherever_its_names_point() {
    let folder = archived(
        "a/cifar-10-binary.tar.gz",
        &gzip(&tar("../", &cifar_files())),
    );
    let path = Some(folder.path().join("a/cifar-10-binary.tar.gz"));
    open(
        Origin::Images {
            set: ImageSet::Cifar10,
            classes: Classes::numbered([3, 5]),
            path,
            shuffle: true,
        },
        None,
        &[],
    )
    .unwrap();
    for inside in ["", "a"] {
        assert_eq!(
            std::fs::read_dir(folder.path().join(inside))
                .unwrap()
                .count(),
            1
        );
    }
}

#[test]
fn faulty_cifar_is_named_with_its_fault() {
    let pickle = b"\x80\x02}q\x01(U\x0bbatch_label".to_vec();
    let whole = gzip(&tar("", &cifar_files()));
    let archive = "cifar-10-binary.tar.gz";
    let cases: [(&str, &[u8], &str); 8] = [
        (
            "cifar-10-batches-py/data_batch_1",
            &pickle,
            "use the binary version",
        ),
        ("cifar-10-python.tar.gz", b"?", "use the binary version"),
        (
            archive,
            &gzip(&tar("py/", &[("data_batch_1".into(), pickle.clone())])),
            "use the binary version",
        ),
        (archive, PAGE, "web page"),
        (archive, &whole[..whole.len() / 2], "cut short"),
        (
            archive,
            &gzip(&tar("", &cifar_files()[1..])),
            "no data_batch_1.bin",
        ),
        (
            archive,
            &gzip(tar_header("padding", 1 << 32).as_bytes()),
            "limit of 1 GiB",
        ),
        ("test_batch.bin", b"?", "lack data_batch_1.bin"),
    ];
    for (name, bytes, cause) in cases {
        refused(
            archived(name, bytes).images(ImageSet::Cifar10, [3, 5]),
            &[cause],
        );
    }
    for (bytes, cause) in [
        (&[3; 4000][..], "record 2 has 927"),
        (&[40; 3073], "label 40"),
        (&pickle, "pickles"),
    ] {
        let folder = filled(&cifar_files(), str::to_owned, false);
        folder.write("data_batch_2.bin", bytes);
        refused(
            folder.images(ImageSet::Cifar10, [3, 5]),
            &["data_batch_2.bin", cause],
        );
    }
}

fn real(set: ImageSet) -> Source {
    let root =
        PathBuf::from(std::env::var_os("SHARPLAW_DATA_DIR").expect("SHARPLAW_DATA_DIR is set"));
    let path = Some(root.join(set.name()));
    open(
        Origin::Images {
            set,
            classes: Classes::numbered([0, 1]),
            path,
            shuffle: true,
        },
        None,
        &[],
    )
    .unwrap()
}

#[test]
#[ignore = "needs MNIST and CIFAR-10 under SHARPLAW_DATA_DIR"]
fn real_sets_have_their_known_counts_and_first_test_image() {
    for (set, count, length) in [
        (ImageSet::Mnist, 12_665, 0.198),
        (ImageSet::Cifar10, 10_000, 0.646),
    ] {
        let source = real(set);
        assert_eq!(source.population_size(), count);
        let z = rows(&source.draw(KEY, 1, 1).unwrap().z);
        assert_near((square(&z[0]) / set.d() as f64).sqrt(), length, 5e-4);
    }
}

#[test]
fn pictures_undo_the_preprocessing_and_put_colours_together() {
    let folder = filled(&cifar_files(), |name| name.into(), false);
    let source = |steps: &[Step]| {
        let origin = Origin::Images {
            set: ImageSet::Cifar10,
            classes: Classes::numbered([3, 5]),
            path: Some(folder.path().to_owned()),
            shuffle: false,
        };
        open(origin, None, steps).unwrap()
    };
    let steps = [Step::Sphere, Step::Standardize, Step::Sphere, Step::Center];
    let preprocessed = source(&steps);
    let [clean, undone] = preprocessed
        .pictures(1, &rows(&everything(&preprocessed).z)[1])
        .unwrap();
    assert_eq!((&clean[..6], &clean), (&[6, 6, 6, 7, 7, 7][..], &undone));

    let centred = source(&[Step::Center]);
    let mut point = rows(&everything(&centred).z).remove(1);
    point[0] -= 1.0;
    point[1024] += 10.0 / 255.0;
    point[2049] += 2.0;
    let [_, moved] = centred.pictures(1, &point).unwrap();
    assert_eq!(moved[..6], [0, 16, 6, 7, 7, 255]);
}

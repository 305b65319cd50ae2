//! Holding out, shuffling, sizes and fingerprints.

use faer::mat;
use sharplaw_data::*;

use crate::support::*;

/// Row i has the feature i and the label −i.
fn numbered(count: i32, shuffle: bool, seed: u64) -> Result<Source, Error> {
    let folder = Folder::new();
    let text: String = (0..count).map(|i| format!("{i},{}\n", -i)).collect();
    let files = Files::Table {
        train: folder.write("rows.csv", format!("a,y\n{text}")),
        test: None,
        options: TableOptions::with_label(name("y")),
    };
    let spec = Spec {
        origin: Origin::Files {
            files,
            classes: None,
            shuffle,
        },
        preprocess: Vec::new(),
    };
    Source::open(&spec, None, seed, &Store::default())
}

#[test]
fn without_shuffling_the_last_fifth_is_held_out() {
    let sample = everything(&numbered(11, false, 0).unwrap());
    assert_eq!(
        rows(&sample.x).concat(),
        (0..9).map(f64::from).collect::<Vec<_>>()
    );
    assert_eq!(sample.test_y, [-9.0, -10.0]);
    refused(numbered(1, false, 0), &["one row"]);
}

#[test]
fn a_shuffled_split_uses_each_row_once_with_its_label() {
    let sample = everything(&numbered(50, true, 3).unwrap());
    let mut features = [rows(&sample.x), rows(&sample.z)].concat().concat();
    assert!(
        features
            .iter()
            .zip(sample.y.iter().chain(&sample.test_y))
            .all(|(x, y)| *x == -y)
    );
    features.sort_by(f64::total_cmp);
    assert_eq!(features, (0..50).map(f64::from).collect::<Vec<_>>());
    assert_ne!(
        sample.test_y,
        everything(&numbered(50, true, 4).unwrap()).test_y
    );
}

#[test]
fn shuffled_draws_nest_and_trials_share_their_test_points() {
    let source = numbered(50, true, 3).unwrap();
    let (small, large) = (
        source.draw(KEY, 6, 2).unwrap(),
        source.draw(KEY, 40, 10).unwrap(),
    );
    assert_eq!(
        (&small.y[..], &small.test_y[..]),
        (&large.y[..6], &large.test_y[..2])
    );
    let other = source.draw(Key { trial: 1, ..KEY }, 6, 2).unwrap();
    assert!(other.y != small.y && other.z == small.z);
    insta::assert_snapshot!(format!(
        "{:?}\n{:?}\n{}",
        small.y,
        large.test_y,
        source.fingerprint()
    ));
}

#[test]
fn each_row_is_as_likely_to_be_drawn() {
    let source = numbered(5, true, 0).unwrap();
    let second = |trial| source.draw(Key { trial, ..KEY }, 2, 0).unwrap().x[(0, 1)];
    let draws: Vec<f64> = (0..4000).map(second).collect();
    for row in rows(&source.population(0..4)) {
        assert_near(
            draws.iter().filter(|&&x| x == row[0]).count() as f64,
            1000.0,
            140.0,
        );
    }
}

#[test]
fn sizes_beyond_the_rows_are_refused_with_both_numbers() {
    let source = numbered(50, true, 0).unwrap();
    refused(source.draw(KEY, 41, 1), &["`n`", "41", "40 training rows"]);
    refused(
        source.check_sizes(40, 11),
        &["`test_points`", "11", "10 test rows"],
    );
}

#[test]
fn a_fingerprint_follows_the_numbers_and_not_the_container() {
    let folder = Folder::new();
    let of_table = |text, steps| {
        open(folder.table(text, name("y"), None), None, steps)
            .unwrap()
            .fingerprint()
    };
    folder.write(
        "d.npz",
        npz(&[
            ("x.npy", &npy("|u1", false, "(2, 2)", &[0, 2, 3, 4])),
            ("y.npy", &npy_f64("(2,)", &[1.0, -1.0])),
        ]),
    );
    let train = folder.pair("d.npz:x", "d.npz:y");
    let origin = Origin::Files {
        files: Files::Arrays {
            test: Some(train.clone()),
            train,
        },
        classes: None,
        shuffle: false,
    };
    let expected = open(origin, None, &[]).unwrap().fingerprint();
    assert_eq!(of_table("a,b,y\n-0.0,2,1\n3,4,-1\n", &[]), expected);
    assert_ne!(of_table("a,b,y\n0,2,1\n3,4.5,-1\n", &[]), expected);
    assert_ne!(of_table("a,b,y\n0,2,1\n3,4,1\n", &[]), expected);
    assert_ne!(
        of_table("a,b,y\n0,2,1\n3,4,-1\n", &[Step::Center]),
        expected
    );
}

#[test]
fn arrays_in_memory_are_checked_and_drawn_in_order() {
    let (x, z) = (mat![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], mat![[7.0], [8.0]]);
    let from = |y: &[f64]| Source::from_arrays(x.as_ref(), y, z.as_ref(), &[1.0]);
    let sample = from(&[1.0, -1.0, 1.0]).unwrap().draw(KEY, 2, 1).unwrap();
    assert_eq!((sample.x.as_ref(), &sample.z), (x.subcols(0, 2), &z));
    refused(from(&[1.0, 1.0]), &["3 points but 2 labels"]);
    refused(from(&[1.0, f64::NAN, 1.0]), &["index 1"]);
}

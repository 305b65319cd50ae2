//! Three or more classes, and `"all"`.

use sharplaw_data::*;

use crate::support::*;

/// A table whose feature is the number of its row.
fn table(labels: &[&str]) -> String {
    let rows = labels.iter().enumerate();
    let rows = rows.map(|(row, label)| format!("{row}.5,{label}\n"));
    format!("x,y\n{}", rows.collect::<String>())
}

fn source(train: &[&str], test: &[&str], classes: Option<Classes>) -> Result<Source, Error> {
    let folder = Folder::new();
    let files = Files::Table {
        train: folder.write("train.csv", table(train)),
        test: Some(folder.write("test.csv", table(test))),
        options: TableOptions::with_label(name("y")),
    };
    let origin = Origin::Files {
        files,
        classes,
        shuffle: false,
    };
    open(origin, None, &[])
}

fn all(train: &[&str], test: &[&str]) -> Result<Source, Error> {
    source(train, test, Some(Classes::All))
}

/// The place of the one +1 among each point's labels, whose others are −1.
#[track_caller]
fn places(labels: &[f64], outputs: usize) -> Vec<usize> {
    let place = |point: &[f64]| {
        assert_eq!(point.iter().filter(|&&y| y == -1.0).count(), outputs - 1);
        point.iter().position(|&y| y == 1.0).unwrap()
    };
    labels.chunks(outputs).map(place).collect()
}

/// The training labels of 2,000 rows of four classes in turn.
fn spoilt(n: usize, noise: f64, flip: f64) -> Vec<f64> {
    let labels = ["0", "1", "2", "3"].repeat(500);
    let labelling = Labelling {
        noise,
        flip,
        ..Labelling::default()
    };
    let clean = all(&labels, &labels).unwrap();
    let sample = clean.labelled(&labelling).unwrap().draw(KEY, n, 4).unwrap();
    assert_eq!(places(&sample.test_y, 4), [0, 1, 2, 3]);
    sample.y
}

#[test]
fn a_list_sets_the_order_of_the_outputs_and_leaves_other_rows_out() {
    let listed = Some(Classes::numbered([7, 2, 10]));
    let source = source(&["10", "7", "4", "2"], &["4", "2"], listed).unwrap();
    let sample = everything(&source);
    assert_eq!(rows(&sample.x).concat(), [0.5, 1.5, 3.5]);
    assert_eq!(places(&sample.y, 3), [2, 0, 1]);
    assert_eq!(sample.test_y, [-1.0, 1.0, -1.0]);
    assert!(source.facts().signed_labels);
    assert_eq!(source.facts().outputs, 3);
    assert!(source.warnings()[0].contains("leaves out 1 of the 4 rows"));
}

#[test]
fn all_takes_numbers_by_value_and_then_words() {
    let source = all(&["dog", "10", "9", "cat", "-1", "9.0"], &["cat"]).unwrap();
    assert_eq!(places(&everything(&source).y, 5), [4, 2, 1, 3, 0, 1]);
    let order = "5 classes, in the order -1, 9, 10, \"cat\", \"dog\"";
    assert!(source.notes().iter().any(|note| note.ends_with(order)));
}

#[test]
fn all_of_two_classes_is_the_list_of_both() {
    let labels = ["5", "3", "5"];
    let listed = source(&labels, &labels, Some(Classes::numbered([3, 5]))).unwrap();
    let found = all(&labels, &labels).unwrap();
    assert_eq!(everything(&found).y, [-1.0, 1.0, -1.0]);
    assert_eq!(found.fingerprint(), listed.fingerprint());
}

#[test]
fn classes_and_their_order_are_in_the_fingerprint() {
    let labels = ["0", "1", "2"];
    let of = |classes| source(&labels, &labels, classes).unwrap().fingerprint();
    let in_order = of(Some(Classes::numbered([0, 1, 2])));
    assert_eq!(in_order, of(Some(Classes::All)));
    assert_ne!(in_order, of(Some(Classes::numbered([0, 2, 1]))));
    assert_ne!(in_order, of(None));
}

#[test]
fn labels_that_make_no_classes_are_refused() {
    refused(all(&["1", "2.5", "3"], &["1"]), &["2.5", "targets"]);
    refused(all(&["4", "4"], &["4"]), &["only the label 4"]);
    refused(
        all(&["1", "2", "3"], &["1", "8"]),
        &["test.csv", "row 3", "label 8"],
    );
    let many: Vec<String> = (0..1001).map(|label| label.to_string()).collect();
    let many: Vec<&str> = many.iter().map(String::as_str).collect();
    refused(all(&many, &["1"]), &["1001 different labels"]);

    let listed = |classes: &[u8], test| {
        let classes = Some(Classes::numbered(classes.iter().copied()));
        source(&["1", "2", "3"], &[test], classes)
    };
    refused(listed(&[1, 2, 4], "1"), &["the class 4"]);
    refused(listed(&[1, 2, 1], "1"), &["1 twice"]);
    refused(listed(&[1], "1"), &["two or more"]);
    refused(listed(&[1, 2, 3], "9"), &["any of the 3 classes"]);
}

#[test]
fn flips_go_evenly_to_the_other_classes_and_nest() {
    let flipped = places(&spoilt(2000, 0.0, 0.6), 4);
    let mut counts = [0.0; 4];
    for (i, place) in flipped.iter().enumerate() {
        counts[(place + 4 - i % 4) % 4] += 1.0;
    }
    assert_near(counts[0], 800.0, 4.0);
    // Four standard deviations of a binomial count.
    counts[1..]
        .iter()
        .for_each(|&count| assert_near(count, 400.0, 66.0));

    let fewer = places(&spoilt(300, 0.0, 0.2), 4);
    let changed: Vec<usize> = (0..300).filter(|&i| fewer[i] != i % 4).collect();
    assert_near(changed.len() as f64, 60.0, 4.0);
    assert!(changed.iter().all(|&i| fewer[i] == flipped[i]));
}

#[test]
fn noise_is_independent_in_each_output_and_nests() {
    let noisy = spoilt(2000, 0.5, 0.0);
    assert_eq!(spoilt(10, 0.5, 0.0), noisy[..40]);
    let clean = spoilt(2000, 0.0, 0.0);
    let noise: Vec<f64> = noisy
        .iter()
        .zip(clean)
        .map(|(y, clean)| y - clean)
        .collect();
    for (a, b) in (0..4).flat_map(|a| (0..=a).map(move |b| (a, b))) {
        let covariance = mean(noise.chunks(4).map(|point| point[a] * point[b]));
        assert_near(covariance, if a == b { 0.25 } else { 0.0 }, 0.03);
    }
}

#[test]
fn images_keep_their_pixels_with_their_classes() {
    let folder = Folder::new();
    let digits = mnist_files(&[5, 3, 0, 3, 8], &[8, 0, 5]);
    for (name, bytes) in [digits, cifar_files()].concat() {
        folder.write(&name, bytes);
    }
    let shades = |x| Vec::from_iter(rows(x).iter().map(|image| (255.0 * image[0]).round() as u8));

    let digits = everything(&folder.images_of(ImageSet::Mnist, Classes::All).unwrap());
    assert_eq!(places(&digits.y, 4), [2, 1, 0, 1, 3]);
    assert_eq!(places(&digits.test_y, 4), [3, 0, 2]);

    let photographs = folder.images_of(ImageSet::Cifar10, Classes::numbered([9, 5, 0]));
    let photographs = everything(&photographs.unwrap());
    assert_eq!(places(&photographs.y, 3), [1, 0, 1, 2]);
    assert_eq!(shades(&photographs.x), [1, 2, 3, 3]);
    assert_eq!(places(&photographs.test_y, 3), [1]);
}

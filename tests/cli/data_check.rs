//! `sharplaw data check`.

use crate::support::Scratch;

fn check(scratch: &Scratch, data: &str, flags: &[&str]) -> String {
    scratch.write(
        "c.toml",
        format!("[model]\nkind = 'rf'\nactivation = 'tanh'\nk = 9\n[data]\nn = 5\n{data}"),
    );
    scratch
        .sharplaw(&[&["data", "check", "c.toml"], flags].concat())
        .exits(0)
        .stdout
}

#[test]
fn an_isotropic_sampler_is_close_in_each_dimension_swept() {
    let report = check(&Scratch::new(), "source = 'cube'\nd = [20, 40]", &[]);
    assert_eq!(
        report
            .matches("The data is close to Assumption 4.1.")
            .count(),
        2,
        "{report}"
    );
}

#[test]
fn the_suggested_preprocessing_does_what_is_said_of_it() {
    let scratch = Scratch::new();
    let row = |i: u32| {
        let [a, b, c] = [1.0, 2.3, 3.7].map(|rate| (rate * f64::from(i % 199)).sin());
        format!("{},{},{c},1\n", 170.0 + 9.0 * a, 70.0 + 30.0 * b)
    };
    scratch.write("rows.csv", (0..250).map(row).collect::<String>());
    let data = "source = 'files'\ntrain = 'rows.csv'\nlabel = -1\nshuffle = false";
    let before = check(&scratch, data, &[]);
    insta::assert_snapshot!(before);
    let advice = before
        .lines()
        .find_map(|line| line.strip_suffix(" brings it close."))
        .unwrap();
    let after = check(
        &scratch,
        data,
        &["--set", &format!("data.{}", advice.replace(' ', ""))],
    );
    assert!(after.contains("the data is close"), "{after}");
}

#[test]
#[ignore = "needs MNIST under SHARPLAW_DATA_DIR"]
fn raw_mnist_is_far() {
    let folder = std::env::var("SHARPLAW_DATA_DIR").expect("SHARPLAW_DATA_DIR is set");
    let report = check(
        &Scratch::new(),
        "source = 'mnist'",
        &["--data-dir", &folder],
    );
    for finding in [
        "is far from",
        "not centred",
        "A few directions",
        r#"preprocess = ["center", "sphere"] helps"#,
    ] {
        assert!(report.contains(finding), "{report}");
    }
}

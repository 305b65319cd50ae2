//! Files that are easily misread. In each folder of `data_doubtful/`, `run.toml` reads such a file,
//! and `clean.toml` the same numbers in a plain form.

use std::fs;

use crate::support::{Row, Scratch, checkout, number};

struct Case(Scratch);

impl Case {
    fn new(name: &str) -> Self {
        let scratch = Scratch::new();
        for entry in fs::read_dir(checkout("tests/cli/data_doubtful").join(name)).unwrap() {
            let entry = entry.unwrap();
            scratch.write(
                entry.file_name().to_str().unwrap(),
                fs::read(entry.path()).unwrap(),
            );
        }
        Self(scratch)
    }

    fn results(&self, name: &str, flags: &[&str]) -> Vec<Row> {
        self.0
            .run(name, &self.0.read(&format!("{name}.toml")), flags)
    }

    #[track_caller]
    fn is_clean(&self, flags: &[&str]) {
        assert_eq!(self.results("run", flags), self.results("clean", &[]));
    }

    #[track_caller]
    fn is_refused(&self, parts: &[&str]) -> &Self {
        let refusal = self.0.sharplaw(&["run", "run.toml"]).exits(2);
        parts
            .iter()
            .fold(refusal, |refusal, part| refusal.says(part));
        assert!(!self.0.path("runs").exists());
        self
    }
}

#[test]
fn a_file_with_one_reading_gives_the_clean_result() {
    for name in [
        "title-drops-first-column",
        "numbered-header-read-as-row",
        "tab-and-spaces-refused",
        "libsvm",
        "arff-comment",
    ] {
        Case::new(name).is_clean(&[]);
    }
}

#[test]
fn a_refusal_names_the_key_that_gives_the_clean_result() {
    for (name, advice, setting) in [
        (
            "concat-header-read-as-row",
            "`header = true`",
            "data.header=true",
        ),
        (
            "tab-and-spaces-merged",
            "`delimiter = \"space\"`",
            "data.delimiter='space'",
        ),
        (
            "no-way-to-skip-column",
            "`drop = [\"batch\"]`",
            "data.drop=['batch']",
        ),
    ] {
        Case::new(name)
            .is_refused(&[advice])
            .is_clean(&["--set", setting]);
    }
}

#[test]
fn images_with_their_axes_in_another_order_are_refused() {
    Case::new("axes-differ").is_refused(&[", 3, 4, 4)", ", 4, 4, 3)"]);
}

#[test]
fn keras_archive_serves_as_the_path_of_mnist() {
    let rows = Case::new("mnist-npz-path").results("run", &["--set", "data.test_points=1"]);
    assert_eq!((&*rows[0]["data"], number(&rows[0], "d")), ("mnist", 784.0));
}

#[test]
fn data_check_says_how_a_table_was_read() {
    let case = Case::new("title-drops-first-column");
    let checked = case.0.sharplaw(&["data", "check", "run.toml"]).exits(0);
    checked
        .says("read 10 rows of 3 features")
        .says("1 title or comment line");
}

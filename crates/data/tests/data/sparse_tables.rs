//! LIBSVM and ARFF, against the same numbers as CSV.

use sharplaw_data::*;

use crate::support::*;

const CSV: &str = "1,0.5,0,2\n-1,0,0,0\n1,0,-1.5,3\n";
const LIBSVM: &str = "+1 1:0.5 3:2\n-1\n+1 2:-1.5 3:3\n";
const HEAD: &str = "@relation toy\n@attribute a numeric\n@attribute b real\n@attribute c integer\n\
                    @attribute y {cat,dog}\n@data\n";
const DENSE: &str = "0.5,0,2,cat\n0,0,0,dog\n0,-1.5,3,cat\n";

fn read(text: &str) -> Result<Source, Error> {
    tables(text, text, TableOptions::default())
}

#[track_caller]
fn assert_clean(source: Result<Source, Error>) {
    let clean = tables(CSV, CSV, TableOptions::with_label(Column::Index(0))).unwrap();
    let source = source.unwrap();
    assert_eq!(everything(&source), everything(&clean));
    assert_eq!(source.fingerprint(), clean.fingerprint());
}

#[test]
fn libsvm_reads_as_the_dense_table() {
    for form in [
        LIBSVM.into(),
        LIBSVM.replace('\n', " \r\n"),
        LIBSVM.replace('\n', "\r"),
        LIBSVM.replace(' ', "\t"),
        format!(
            "\u{feff}# Generated, 1:2\n\n{}",
            LIBSVM.replace('\n', " # 4:4\n")
        ),
        "1 qid:7 1:0.5 3:2\n-1 qid:7\n1 qid:8 2:-1.5 3:3\n".into(),
        "1 0:5e-1 2:2\n-1.0\n1 1:-1.5 2:3".into(),
        "1 3:2 1:.5\n-1 2:0\n1 2:-1.5 3:3\n".into(),
    ] {
        assert_clean(read(&form));
    }
    let options = TableOptions {
        drop: Some(vec![Column::Index(2)]),
        ..TableOptions::with_label(Column::Index(0))
    };
    let wider = "1 1:0.5 2:9 4:2\n-1\n1 3:-1.5 4:3\n";
    assert_clean(tables(wider, wider, options));
}

#[test]
fn libsvm_files_share_their_first_and_last_index() {
    let both = |train, test| {
        let sample = everything(&tables(train, test, TableOptions::default()).unwrap());
        [rows(&sample.x).concat(), rows(&sample.z).concat()]
    };
    assert_eq!(
        both("1 1:5 3:6", "1 2:7"),
        [[5.0, 0.0, 6.0], [0.0, 7.0, 0.0]]
    );
    assert_eq!(both("1 1:5", "1 3:7"), [[5.0, 0.0, 0.0], [0.0, 0.0, 7.0]]);
    assert_eq!(both("1 1:5", "1 0:7"), [[0.0, 5.0], [7.0, 0.0]]);
}

#[test]
fn faulty_libsvm_is_refused_with_its_row() {
    for (row, cause) in [
        ("1 2:1 2:3", "index 2 comes twice"),
        ("1 2:nan", "not a finite number"),
        ("1 2:", "not index:value"),
        ("1 -2:1", "not index:value"),
        ("1,3 2:1", "not one finite number"),
        ("2:1 3:1", "not one finite number"),
        ("1 99999999999:1", "above the limit"),
    ] {
        refused(
            read(&format!("{LIBSVM}{row}\n")),
            &["train.txt: row 4", cause],
        );
    }
    refused(read(&"1 1000000:1\n".repeat(1000)), &["7.5 GiB"]);
    let with = |options| tables(LIBSVM, LIBSVM, options);
    refused(
        with(TableOptions::with_label(Column::Index(-1))),
        &["leave out `label`"],
    );
    refused(
        with(TableOptions {
            header: Some(true),
            ..TableOptions::default()
        }),
        &["LIBSVM", "`header`"],
    );
}

#[test]
fn arff_reads_as_the_plain_table() {
    let plain = format!("{HEAD}{DENSE}");
    for form in [
        plain.clone(),
        format!(
            "% benches A, B, C, D\n\n{}",
            plain.replace('\n', " % it's, so\r\n")
        ),
        plain
            .replace("@attribute", "@ATTRIBUTE\t")
            .replace("@data", "@DATA"),
        plain.replace(',', " , "),
        plain
            .replace(" a ", " 'it\\'s {a}, 5%' ")
            .replace(" y ", " \"the y\""),
        plain.replace("cat", "'big, cat'"),
        plain.replace("cat", "+").replace("dog", "-"),
        plain.replace("c integer", "c {0,2,3}"),
        format!("{HEAD}{}", DENSE.replace(',', "\t")),
        format!("{HEAD}{}", DENSE.replace('\n', ",{1}\n")),
        format!("{HEAD}{{0 0.5, 2 2}}\n{{3 dog}}\n{{1 -1.5,2 3,3 'cat'}}, {{1}}\n"),
    ] {
        assert_clean(read(&form));
    }
    let text = plain
        .replace("@data", "@attribute note string\n@data")
        .replace("t\n0", "t,?\n0");
    let options = TableOptions {
        drop: Some(vec![name("note")]),
        ..TableOptions::with_label(name("y"))
    };
    assert_clean(tables(&text, &text, options));
}

#[test]
fn faulty_arff_is_refused_with_its_place() {
    for (row, cause) in [
        (
            "1,?,3,cat",
            "column 2 (\"b\"): \"?\" is not a finite number",
        ),
        ("1,2,3,?", "column 4 (\"y\")"),
        ("{1 ?}", "column 2 (\"b\")"),
        ("1,,3,cat", "the cell is empty"),
        ("1,2,3,cow", "not among the declared values"),
        ("1,2,cat", "has 3 cells"),
        ("1,2,3,'cat", "quote"),
        ("1,2,3,cat,{2}", "weight"),
        ("{4 1}", "4 attributes"),
        ("{0 1, 0 2}", "twice"),
        ("{0 1", "braces"),
    ] {
        refused(
            read(&format!("{HEAD}{DENSE}{row}\n")),
            &["train.txt: row 10", cause],
        );
    }
    let nominal = HEAD.replace("a numeric", "a {red,blue}") + "red,1,2,cat\n";
    refused(read(&nominal), &["`drop = [\"a\"]`"]);
    refused(
        read(&HEAD.replace("real", "relational")),
        &["row 3", "\"relational\""],
    );
    refused(read(&HEAD.replace("@data", "")), &["no @data"]);
    refused(read(HEAD), &["0 rows"]);
}

#[test]
fn the_note_names_the_format() {
    let note = |text: &str| {
        read(text).unwrap().notes()[0]
            .split_once(".txt: ")
            .unwrap()
            .1
            .to_owned()
    };
    assert_eq!(
        note("# two rows\n1 qid:1 0:2\n-1 qid:1 4:2\n"),
        "read 2 rows of 5 features as LIBSVM, with the indices 0 to 4. The label is column 1. \
         Passed over: 1 title or comment line; each qid"
    );
    assert_eq!(
        note(&format!("{HEAD}{DENSE}")),
        "read 3 rows of 3 features as ARFF. The label is column 4 (\"y\")"
    );
}

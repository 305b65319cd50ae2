//! CSV as people save it, against the clean file.

use sharplaw_data::*;

use crate::support::*;

const CLEAN: &str = "a,b,y\n0.5,1250.25,1\n-2,3.5,-1\n0.001,4.75,1\n";

fn read(
    bytes: impl AsRef<[u8]>,
    label: Column,
    classes: Option<[&str; 2]>,
) -> Result<Sample, Error> {
    let folder = Folder::new();
    let classes = classes.map(|pair| pair.map(|class| Class::Text(class.into())));
    open(folder.table(bytes, label, classes), None, &[]).map(|source| everything(&source))
}

#[track_caller]
fn assert_clean(bytes: impl AsRef<[u8]>, label: Column, classes: Option<[&str; 2]>) {
    let shown = format!(
        "{:?} with {label:?}",
        String::from_utf8_lossy(bytes.as_ref())
    );
    let sample = read(bytes, label, classes).unwrap_or_else(|error| panic!("{shown}: {error}"));
    assert_eq!(
        rows(&sample.x),
        [[0.5, 1250.25], [-2.0, 3.5], [0.001, 4.75]],
        "{shown}"
    );
    assert_eq!(sample.y, [1.0, -1.0, 1.0], "{shown}");
}

fn german() -> String {
    CLEAN.replace(',', ";").replace('.', ",")
}

#[test]
fn every_dialect_reads_as_the_clean_file() {
    let forms = [
        CLEAN.into(),
        CLEAN.trim_end().into(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\r\r\n"),
        CLEAN.replace('\n', "\n\n,,\n  \n"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', "   "),
        CLEAN.replace('-', "−"),
        CLEAN.replace("1250.25", "\"1,250.25\""),
        CLEAN.replace("0.001", "0.1%"),
        CLEAN.replace("a,b,y", "\"a, in\nmetres\",\"b\",\"y\""),
        CLEAN.replace("a,b,y", "a,b, Y "),
        CLEAN.replace("a,b,y", "400,410,y"),
        CLEAN.replace("a,b,y", "0,1,y"),
        german(),
        german().replace(';', "\t"),
        german().replace("1250", "1.250"),
        german()
            .replace("1250", "1\u{a0}250")
            .replace("0,001", "1,00E-03"),
        format!("sep=;\r\n{}", german()),
        format!("Messwerte, Stand 2024;;\n;;\n{}", german()),
        format!("Results\nExported,2024,by me\n\n{CLEAN}"),
        format!("# seed 3\n# {}# end of 3 rows\n", CLEAN.replace(',', " ")),
        format!("# {CLEAN}"),
        format!("#{CLEAN}# 7,8,1\n"),
        "a,b,y\n\"0,5\",\"1250,25\",1\n-2,\"3,5\",-1\n\"0,001\",\"4,75\",1\n".into(),
        ",a,b,y\n0,0.5,1250.25,1\n1,-2,3.5,-1\n2,0.001,4.75,1\n".into(),
        ",0,1,y\n0,0.5,1250.25,1\n1,-2,3.5,-1\n2,0.001,4.75,1\n".into(),
        ",Unnamed: 0,a,b,y\n0,7,0.5,1250.25,1\n1,3,-2,3.5,-1\n2,9,0.001,4.75,1\n".into(),
        "\"\",\"a\",\"b\",\"y\"\n\"one\",0.5,1250.25,1\n\"two\",-2,3.5,-1\n\"six\",1e-03,4.75,1\n"
            .into(),
        "\"a\" \"b\" \"y\"\n\"1\" 0.5 1250.25 1\n\"2\" -2 3.5 -1\n\"3\" 0.001 4.75 1\n".into(),
        ",,,\n,a,b,y\n,0.5,1250.25,1\n,-2,3.5,-1\n,0.001,4.75,1\n".into(),
    ];
    for form in forms {
        assert_clean(&form, name("y"), None);
        // Names that are arbitrary numbers make a header only when the label is given by name.
        if !form.starts_with("400") {
            assert_clean(&form, Column::Index(2), None);
        }
    }
}

#[test]
fn every_encoding_reads_as_the_clean_file() {
    let text = CLEAN.replace("a,b,y", "a,b,größe").replace(',', "\t");
    let utf16 = |mark: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("{mark}{text}")
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let forms = [
        utf16("\u{feff}", u16::to_le_bytes),
        utf16("\u{feff}", u16::to_be_bytes),
        utf16("", u16::to_le_bytes),
        utf16("", u16::to_be_bytes),
        text.chars().map(|c| c as u8).collect(),
        gzip(text.as_bytes()),
    ];
    forms
        .iter()
        .for_each(|form| assert_clean(form, name("größe"), None));
}

#[test]
fn a_file_without_a_header_keeps_its_first_row() {
    let bare = CLEAN.replace("a,b,y\n", "");
    let savetxt = "5.000000000000000000e-01 1.250250000000000000e+03 1.000000000000000000e+00\n-2e+00 3.5e+00 -1e+00\n1e-03 4.75e+00 1e+00\n";
    for form in [
        &bare,
        savetxt,
        &format!("\u{feff}{bare}"),
        &format!("My data\n{bare}"),
        &format!("Trial 12\n{savetxt}"),
        &format!("The data of our last trial\n{savetxt}"),
        &format!("0,1,2\n{bare}"),
    ] {
        assert_clean(form, Column::Index(-1), None);
    }
    assert_clean(
        "cat,0.5,1250.25\ndog,-2,3.5\ncat,0.001,4.75\n",
        Column::Index(0),
        None,
    );
    assert_clean(
        "#1,0.5,1250.25\nb,-2,3.5\n#1,0.001,4.75\n",
        Column::Index(0),
        None,
    );
    assert_clean(format!("0,1,2\n{bare}"), name("2"), None);
}

#[test]
fn text_labels_become_plus_and_minus_one() {
    let with = |first: &str, second: &str| {
        CLEAN
            .replace(",1\n", &format!(",{first}\n"))
            .replace(",-1\n", &format!(",{second}\n"))
    };
    assert_clean(with("big cat", "dog"), name("y"), None);
    assert_clean(
        with("yes", "no") + "8,9,maybe\n",
        name("y"),
        Some(["yes", "no"]),
    );
    assert_clean(with("NA", "EU"), name("y"), Some(["NA", "EU"]));
    assert_clean(with("TRUE", "FALSE"), name("y"), Some(["True", "0"]));
    assert_clean(with("7.0", "3"), name("y"), Some(["7", "3"]));
    refused(
        read(with("a", "b") + "8,9,c\n", name("y"), None),
        &["\"a\" (2 rows)", "`classes`"],
    );
    refused(
        read(
            with("a", "b") + "8,9,\"c\n1,2,a\n",
            name("y"),
            Some(["a", "b"]),
        ),
        &["row 5", "quote"],
    );
}

#[test]
fn a_faulty_cell_or_row_is_named_by_row_and_column() {
    let cases = [
        ("-2,,-1", "row 4, column 2 (\"b\"): the cell is empty"),
        (
            "-2,NaN,-1",
            "row 4, column 2 (\"b\"): \"NaN\" is not a finite",
        ),
        ("-2,1e999,-1", "row 4, column 2"),
        ("#N/A,3.5,-1", "row 4, column 1"),
        ("#DIV/0!,#DIV/0!,#DIV/0!", "row 4, column 1"),
        (
            "two,3.5,-1",
            "row 4, column 1 (\"a\"): \"two\" is not a number",
        ),
        (
            "-2,\"3,5\",-1",
            "row 4, column 2 (\"b\"): \"3,5\" is not written with the decimal point",
        ),
        ("-2,3.5,", "row 4, column 3 (\"y\"): the cell is empty"),
        ("-2,3.5,NA", "row 4, column 3"),
        ("-2,3.5,oops", "row 4 has the label \"oops\""),
        (
            "-2,3.5",
            "row 4 has 2 cells where the table has 3 columns, so column 3",
        ),
        (
            "-2,3.5,-1,8",
            "row 4 has 4 cells where the table has 3 columns, so column 4",
        ),
    ];
    for (row, place) in cases {
        for end in ["\n", "\r\n", "\r"] {
            let text = CLEAN
                .replace("-2,3.5,-1", &format!("\n{row}"))
                .replace('\n', end);
            refused(read(text, name("y"), None), &["rows.csv", place]);
        }
    }
}

#[test]
fn a_damaged_first_row_is_not_taken_for_a_title_or_a_header() {
    let rest = "1.5,2.5,1\n3.5,4.5,-1\n5.5,6.5,1\n";
    for first in [
        "0.5,1",
        "0.5",
        "abc,2.5,1",
        "NaN,NaN,NaN",
        ",2.5,1",
        "?,?,1",
        "0.5,1,2,3",
        "abc,2.5",
    ] {
        refused(
            read(format!("{first}\n{rest}"), Column::Index(-1), None),
            &["row 1"],
        );
        for label in [name("y"), Column::Index(-1)] {
            refused(
                read(format!("a,b,y\n{first}\n{rest}"), label, None),
                &["row 2"],
            );
        }
    }
}

#[test]
fn an_emptied_column_does_not_move_the_label_to_another() {
    let cases = [
        (
            "a,b,y\n1.5,2,\n2.5,3,\n",
            -1,
            "row 2, column 3 (\"y\"): the cell is empty",
        ),
        ("a,b,y\n1.5,2\n2.5,3\n", -1, "row 2 has 2 cells"),
        (",1.5,2\n,2.5,3\n", 0, "row 1, column 1: the cell is empty"),
    ];
    for (text, index, place) in cases {
        refused(read(text, Column::Index(index), None), &[place]);
    }
}

#[test]
fn what_is_ambiguous_is_refused_with_its_cause() {
    let counted: String = (0..10).map(|i| format!("{i},0.5,1\n")).collect();
    let cases = [
        (
            "a;y\n1.234;1\n5.678;-1\n",
            name("y"),
            "may be 1.234 or 1234",
        ),
        (
            "a\ty\n1,234\t1\n5,678\t-1\n",
            name("y"),
            "may be 1234 or 1.234",
        ),
        (
            "0,1,2\n5,7,1\n3,4,0\n",
            Column::Index(2),
            "header that pandas wrote",
        ),
        (&counted, Column::Index(-1), "index=False"),
        (
            ",b,y\n0.5,1,1\n1.5,2,1\n",
            name("y"),
            "lacks a name for column 1",
        ),
        ("b,y\n0.5,1,1\n1.5,2,1\n", name("y"), "2 names"),
        ("b,y\n1,1,1\n1,2,1\n", name("y"), "2 names"),
        ("y,b,y\n1,2,3\n", name("y"), "2 columns called \"y\""),
        (
            "a,b,label\n1,2,3\n",
            name("lable"),
            "did you mean \"label\"",
        ),
        ("1,2,3\n4,5,6\n", name("y"), "no header"),
        (CLEAN, Column::Index(3), "has 3 columns"),
        ("a,b,y\n", name("y"), "no rows"),
        ("PK\x03\x04....", name("y"), "spreadsheet"),
        ("<html>404</html>", name("y"), "web page"),
    ];
    for (text, label, cause) in cases {
        refused(read(text, label, None), &["rows.csv", cause]);
    }
}

#[test]
fn test_columns_are_matched_by_name() {
    let with_test = |text| {
        let folder = Folder::new();
        let files = Files::Table {
            train: folder.write("train.csv", CLEAN),
            test: Some(folder.write("test.csv", text)),
            options: TableOptions::with_label(name("y")),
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
        .map(|source| rows(&everything(&source).z))
    };
    assert_eq!(with_test("y;b;a\n1;2,5;7\n").unwrap(), [[7.0, 2.5]]);
    refused(
        with_test("a,c,y\n1,2,3\n"),
        &["test.csv", "no feature \"b\""],
    );
    refused(
        with_test("a,y\n1,2\n"),
        &["test.csv", "1 features", "have 2"],
    );
}

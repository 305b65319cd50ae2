//! Tables that can be read in two ways, the keys that settle them, and the note that says which.

use sharplaw_data::*;

use crate::support::*;

const POINTS: [[f64; 3]; 4] = [
    [34.0, 0.5, 1.5],
    [51.0, -2.5, 0.25],
    [27.0, 3.5, 4.5],
    [62.0, 0.1, 7.5],
];
const LABELS: [f64; 4] = [0.5, -1.5, 2.5, 0.75];
const ROWS: &str = "34,0.5,1.5,0.5\n51,-2.5,0.25,-1.5\n27,3.5,4.5,2.5\n62,0.1,7.5,0.75\n";

fn last() -> TableOptions {
    TableOptions::with_label(Column::Index(-1))
}

fn header(header: bool) -> TableOptions {
    TableOptions {
        header: Some(header),
        ..last()
    }
}

fn dropping(columns: &[Column]) -> TableOptions {
    TableOptions {
        drop: Some(columns.to_vec()),
        ..last()
    }
}

fn read(text: &str, options: TableOptions) -> Result<Source, Error> {
    tables(text, text, options)
}

fn points(text: &str, options: TableOptions) -> Vec<Vec<f64>> {
    rows(&everything(&read(text, options).unwrap()).x)
}

#[track_caller]
fn assert_clean(text: &str, options: TableOptions) {
    let sample = everything(&read(text, options).unwrap_or_else(|error| panic!("{text}: {error}")));
    assert_eq!(rows(&sample.x), POINTS, "{text}");
    assert_eq!(sample.y, LABELS, "{text}");
}

fn prefixed(cells: [&str; 4]) -> String {
    cells
        .iter()
        .zip(ROWS.lines())
        .map(|(cell, row)| format!("{cell},{row}\n"))
        .collect()
}

#[test]
fn a_comment_of_any_length_costs_no_column_and_no_row() {
    for delimiter in [" ", ",", "\t", ";"] {
        for count in 1..8 {
            let words = vec!["word"; count].join(delimiter);
            let body = ROWS.replace(',', delimiter);
            assert_clean(&format!("# {words}\n{body}"), last());
            if count <= 3 {
                assert_clean(&format!("% {words}\n{body}"), last());
                assert_clean(&format!("//{words}\n{body}"), last());
            }
            assert_clean(&format!("#{words}\n# lr 0.1, 0.2, 0.3\n{body}"), last());
        }
    }
}

#[test]
fn a_line_one_cell_short_is_a_title_or_a_header_as_the_config_says() {
    let text = format!("bench trial two\n{}", ROWS.replace(',', " "));
    refused(
        read(&text, last()),
        &["row 1", "`header = false`", "`header = true`"],
    );
    assert_clean(&text, header(false));
    assert_clean(
        &text,
        TableOptions {
            skip_rows: 1,
            ..last()
        },
    );
    assert_eq!(points(&text, header(true))[0], [0.5, 1.5]);
    for names in [["1", "2", "3", "4"], ["p", "q", "r", "s"]] {
        assert_clean(&format!("a,b,c,y\n{}", prefixed(names)), last());
    }
    let quoted = prefixed(["\"9\"", "\"4\"", "\"7\"", "\"1\""]);
    assert_clean(&format!("\"a\",\"b\",\"c\",\"y\"\n{quoted}"), last());
    assert_eq!(
        points("\"a\" \"y\"\n\"9\" 5 cat\n\"4\" 7 dog\n", last()),
        [[5.0], [7.0]]
    );
}

#[test]
fn a_header_of_numbers_never_becomes_a_row() {
    for names in [
        "0,1,2,3",
        "\"1\",\"2\",\"3\",\"4\"",
        "\"400.5\",\"7\",\"90\",\"y\"",
    ] {
        assert_clean(&format!("{names}\n{ROWS}"), last());
    }
    for names in [
        "0,1,2,0",
        "0,0,1,2",
        "0,1,0,1",
        "1,2,3,4",
        "2019,2020,2024,1",
        "400.5,401,401.5,402",
    ] {
        for title in ["", "My data\n", "# four,words,of,title\n"] {
            let text = format!("{title}{names}\n{ROWS}");
            refused(
                read(&text, last()),
                &["`header = true`", "`header = false`"],
            );
            assert_clean(&text, header(true));
            assert_eq!(points(&text, header(false)).len(), 5);
        }
    }
    for names in ["0,1,2,0", "1,2,3,4", "10,20,30,40"] {
        refused(
            read(&format!("{names}\n7,3,9,1\n2,8,8,0\n"), last()),
            &["`header = true`"],
        );
    }
    refused(
        read(&format!("400,410,500,y\n{ROWS}"), last()),
        &["`header = true`"],
    );
    assert_clean(&format!("400,410,500,y\n{ROWS}"), header(true));
    refused(
        read(&format!("0,1,2,3\n{ROWS}0,1,2,3\n{ROWS}"), last()),
        &["row 6 repeats the header"],
    );
}

#[test]
fn an_ordinary_first_row_needs_no_key() {
    for first in ["0,0,0,1", "1,1,1,1", "3,0.5,2,1", "170,70,0,1"] {
        assert_eq!(points(&format!("{first}\n{ROWS}"), last()).len(), 5);
    }
    assert_eq!(points("1,2,3,cat\n2,5,1,dog\n4,1,1,cat\n", last()).len(), 3);
    assert_eq!(points("1,2,3,1\n4,5,6,0\n", last()).len(), 2);
    assert_eq!(
        points("\"7\",\"2\",\"3\"\n\"4\",\"9\",\"6\"\n", last()).len(),
        2
    );
}

#[test]
fn tabs_and_spaces_may_be_mixed_unless_spaces_could_separate_thousands() {
    let spaced = ROWS.replace(',', " ");
    let tab_first: String = spaced
        .lines()
        .map(|row| row.replacen(' ', "\t", 1) + "\n")
        .collect();
    for text in [
        tab_first,
        spaced.replacen(' ', "\t", 6),
        spaced.replace(' ', " \t"),
    ] {
        assert_clean(&text, last());
    }
    let doubtful = "10 200 300\t0\n11 207 313\t1\n";
    let split_at = |delimiter| TableOptions {
        delimiter: Some(delimiter),
        ..last()
    };
    refused(
        read(doubtful, last()),
        &["\"10 200 300\"", "`delimiter = \"space\"`"],
    );
    assert_eq!(points(doubtful, split_at(b' '))[0], [10.0, 200.0, 300.0]);
    assert_eq!(points(doubtful, split_at(b'\t'))[0], [10_200_300.0]);
    assert_eq!(
        points(&format!("size\ty\n{doubtful}"), last())[0],
        [10_200_300.0]
    );
    assert_eq!(points("1 250\t0\n980\t1\n", last()), [[1250.0], [980.0]]);
    assert_clean(&ROWS.replace(',', ":"), split_at(b':'));
}

#[test]
fn columns_are_dropped_by_name_or_by_index() {
    let bare = prefixed(["p", "\"q, 1.5\"", "", "2024-01-02"]);
    let named = format!("batch,a,b,c,y\n{bare}");
    refused(
        read(&named, last()),
        &["row 2, column 1", "`drop = [\"batch\"]`"],
    );
    refused(read(&bare, last()), &["row 1, column 1", "`drop = [0]`"]);
    assert_clean(&named, dropping(&[name("batch")]));
    assert_clean(
        &named,
        TableOptions {
            label: Some(Column::Index(4)),
            ..dropping(&[Column::Index(-5)])
        },
    );
    assert_clean(&bare, dropping(&[Column::Index(0)]));
    refused(
        read(&named, dropping(&[name("bacth")])),
        &["did you mean \"batch\"", "`drop`"],
    );
    refused(
        read(&named, dropping(&[name("y")])),
        &["both the `label` and in `drop`"],
    );
    refused(read(&named, dropping(&[Column::Index(5)])), &["`drop = 5`"]);
    refused(
        read("a,y\n1,2\n", dropping(&[name("a")])),
        &["leaves no feature"],
    );
    let indexed = format!(",a,b,c,y\n{}", prefixed(["0", "1", "2", "3"]));
    refused(
        read(&indexed, dropping(&[Column::Index(0)])),
        &["row names", "give `drop` names"],
    );
    let unclosed = format!("batch,a,b,c,y\n{}", prefixed(["p", "\"q", "r\"", "s"]));
    refused(
        read(&unclosed, dropping(&[name("batch")])),
        &["row 3", "quote"],
    );
}

#[test]
fn drop_says_whether_a_column_that_counts_the_rows_is_a_feature() {
    let text: String = (0..10).map(|i| format!("{i},0.5,1\n")).collect();
    refused(read(&text, last()), &["`drop = [0]`", "`drop = []`"]);
    assert_eq!(points(&text, dropping(&[Column::Index(0)]))[9], [0.5]);
    assert_eq!(points(&text, dropping(&[]))[9], [9.0, 0.5]);
}

#[test]
fn a_delimiter_after_each_row_is_passed_over_and_noted() {
    for delimiter in [",", "\t"] {
        let text = ROWS.replace('\n', ",\n").replace(',', delimiter);
        assert_clean(&text, last());
        assert_clean(&text, TableOptions::with_label(Column::Index(3)));
        let source = read(&text, last()).unwrap();
        assert!(
            source.notes()[0].ends_with("The label is column 4. Passed over: column 5 as empty")
        );
    }
}

#[test]
fn chosen_rows_of_an_r_table_do_not_make_their_names_a_feature() {
    let tabbed = format!("a,b,c,y\n{}", prefixed(["9", "4", "7", "1"])).replace(',', "\t");
    assert_clean(&tabbed, last());
    let named = |count| -> String {
        (0..12)
            .map(|i| format!("\"{}\" 0.5 1\n", 7 * i % count))
            .collect()
    };
    refused(read(&named(20), last()), &["`drop = [0]`", "`drop = []`"]);
    assert_eq!(points(&named(20), dropping(&[Column::Index(0)]))[1], [0.5]);
    assert_eq!(points(&named(2), last())[1], [1.0, 0.5]);
}

#[test]
fn numbers_below_a_line_of_words_may_be_a_second_header() {
    for top in ["x,x,x,y\n0,1,2,0", "Bench,trial,two,y\n0,1,2,3"] {
        let text = format!("{top}\n{ROWS}");
        for options in [last(), TableOptions::with_label(name("y"))] {
            refused(read(&text, options), &["row 2", "`skip_rows = 1`"]);
        }
        assert_clean(
            &text,
            TableOptions {
                skip_rows: 1,
                ..header(true)
            },
        );
        assert_eq!(points(&text, header(true)).len(), 5);
    }
    assert_eq!(
        points(&format!("a,b,c,y\n1,2,3,4\n{ROWS}"), last()).len(),
        5
    );
}

#[test]
fn a_last_row_of_totals_is_not_a_point() {
    let rows = prefixed(["p", "q", "r", "Total"]);
    refused(
        read(&format!(",a,b,c,y\n{rows}"), last()),
        &["row 5", "totals"],
    );
    let unbatched = || dropping(&[Column::Index(0)]);
    refused(read(&rows, unbatched()), &["row 4", "totals"]);
    assert_clean(&prefixed(["p", "All", "p", "All"]), unbatched());
}

#[test]
fn sodium_is_a_name_and_a_time_of_day_is_no_libsvm_pair() {
    assert_clean(&format!("RI,Na,Mg,Type\n{ROWS}"), last());
    assert_clean(&format!("20240102 12:30\na,b,c,y\n{ROWS}"), last());
}

#[test]
fn decimal_settles_a_mark_that_may_separate_thousands() {
    let text = "1,234\t1\n5,678\t-1\n";
    let marked = |mark| TableOptions {
        decimal: Some(mark),
        ..last()
    };
    refused(read(text, last()), &["`decimal = \",\"`"]);
    assert_eq!(points(text, marked(DecimalMark::Point))[0], [1234.0]);
    assert_eq!(points(text, marked(DecimalMark::Comma))[0], [1.234]);
}

#[test]
fn skipped_lines_may_hold_anything_and_still_count_in_messages() {
    let skipping = |skip_rows| TableOptions {
        skip_rows,
        ..last()
    };
    for end in ["\n", "\r\n", "\r"] {
        let text = format!("4,3\n\n\"open quote\n{ROWS}").replace('\n', end);
        assert_clean(&text, skipping(3));
        refused(
            read(&text.replace("3.5", "x"), skipping(3)),
            &["row 6, column 2"],
        );
        refused(read(&text, skipping(7)), &["nothing after the 7 lines"]);
    }
    refused(read(&format!("4,3\n{ROWS}"), last()), &["`skip_rows = 1`"]);
    let named = || TableOptions::with_label(name("y"));
    refused(
        read(&format!("a,b,c,y\nm,kg,s,-\n{ROWS}"), named()),
        &["row 2", "units"],
    );
    for options in [named(), last()] {
        assert_clean(&format!("a,b,c,y\n# m,kg,s,-\n{ROWS}"), options);
    }
    refused(read(ROWS, TableOptions::default()), &["needs `label`"]);
}

#[test]
fn the_note_says_how_a_table_was_read() {
    let note = |text: &str, options| {
        let source = read(text, options).unwrap();
        source.notes()[0]
            .split_once("train.txt: ")
            .unwrap()
            .1
            .to_owned()
    };
    assert_eq!(
        note(ROWS, last()),
        "read 4 rows of 3 features as cells separated by \",\", without a header. The label is column 4"
    );
    let text = format!(
        "Title\n,id,b,c,y\n{}# end\n",
        prefixed(["0", "1", "2", "3"])
    );
    assert_eq!(
        note(
            &text.replace(',', ";").replace('.', ","),
            dropping(&[name("c")])
        ),
        "read 4 rows of 2 features as cells separated by \";\", with decimal commas, below a header in \
         row 2. The label is column 5 (\"y\"). Passed over: 2 title or comment lines; column 1 as row \
         names; column 4 (\"c\") as dropped. The feature in column 2 (\"id\") looks like an identifier; \
         if it is one, set `drop = [\"id\"]`"
    );
}

#[test]
fn short_western_words_are_read_as_windows_1252() {
    let words = [
        "süß", "weiß", "Größe", "Säure", "été", "à", "ñ", "año", "não", "çà", "µm", "°C", "€", "£",
        "m²", "Å", "ø", "þú", "ÄÖÜ", "œuf", "±", "così", "Übel", "l’eau", "ÉÉ", "½",
    ];
    for word in words {
        let text = format!("a|{word}\n1\u{a0}250,5|1\n2|0\n");
        for text in [text.replace('\u{a0}', ""), text] {
            let bytes = encoding_rs::WINDOWS_1252.encode(&text).0;
            let source = tables(&bytes, &bytes, TableOptions::with_label(name(word)));
            assert_eq!(
                rows(&everything(&source.unwrap()).x),
                [[1250.5], [2.0]],
                "{word}"
            );
        }
    }
}

//! Runs on users' files and on real datasets.

use crate::support::{Scratch, checkout, close, number};

pub const DEBIAN_FASHION_MNIST: &str = "/usr/share/datasets/fashion-mnist";

fn config(data: &str) -> String {
    format!("trials = 2\n[model]\nkind = 'rf'\nactivation = 'tanh'\nk = 400\n[data]\n{data}")
}

/// Thirty rows of four features, each with its row number and whether it is of the first class.
fn table(row: impl Fn(u32, [f64; 4], bool) -> String) -> String {
    let features = |i| [1.0, 2.3, 3.7, 5.1].map(|rate| (rate * f64::from(i)).sin());
    (0..30).map(|i| row(i, features(i), i % 3 == 0)).collect()
}

#[test]
fn a_table_as_people_save_it_gives_the_clean_files_results() {
    let scratch = Scratch::new();
    let results = |name: &str, bytes: Vec<u8>, keys: &str| {
        scratch.write(&format!("{name}.csv"), bytes);
        let data = format!(
            "source = 'files'\ntrain = '{name}.csv'\nn = 12\npreprocess = ['standardize']\n{keys}"
        );
        scratch.run(name, &config(&data), &[])
    };
    let sign = |first| if first { 1 } else { -1 };
    let clean = table(|_, [a, b, c, d], first| format!("{a},{b},{c},{d},{}\n", sign(first)));
    let pandas = table(|i, [a, b, c, d], first| format!("{i},{a},{b},{c},{d},{}\n", sign(first)));
    let savetxt = table(|_, [a, b, c, d], first| {
        format!("{} {a:.18e} {b:.18e} {c:.18e} {d:.18e}\n", sign(first))
    });
    let excel = table(|_, [a, b, c, d], first| {
        format!(
            "{a};{b};{c};{d};{}\r\n",
            if first { "süß" } else { "sauer" }
        )
    });
    let excel = format!(
        "\u{feff}Messung;;;;\r\n;;;;\r\na;b;c;d;Art\r\n{}",
        excel.replace('.', ",")
    );

    let expected = results("clean", format!("a,b,c,d,y\n{clean}").into(), "label = 'y'");
    assert!(number(&expected[0], "sensitivity") > 0.0 && number(&expected[0], "d") == 4.0);
    assert_eq!(
        results(
            "pandas",
            format!(",0,1,2,3,4\n{pandas}").into(),
            "label = -1"
        ),
        expected
    );
    assert_eq!(results("savetxt", savetxt.into(), "label = 0"), expected);
    let excel = excel.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut found = results("excel", excel, "label = 'Art'\nclasses = ['süß', 'sauer']");
    for row in &mut found {
        assert_eq!(row.remove("classes").unwrap(), "süß vs sauer");
    }
    assert_eq!(found, expected);
}

#[test]
fn faulty_data_exits_2_before_anything_is_written() {
    let good = "a,b,y\n1,2,1\n3,4,-1\n5,7,1\n";
    let cases = [
        (
            "a,b,y\n1,2,1\n3,,-1\n",
            "n = 1",
            "rows.csv: row 3, column 2 (\"b\")",
        ),
        (good, "n = 3", "3 is more than the 2 training rows"),
        (
            good,
            "n = 2\ntest_points = 2",
            "2 is more than the 1 test rows",
        ),
        (good, "n = 2\nclasses = [1, 2]", "class 2"),
        (
            "a,b,y\n0,0,1\n3,4,-1\n",
            "n = 1\npreprocess = ['sphere']",
            "row 2 is zero",
        ),
    ];
    for (text, keys, cause) in cases {
        let scratch = Scratch::new();
        scratch.write("rows.csv", text);
        scratch.write(
            "c.toml",
            config(&format!(
                "source = 'files'\ntrain = 'rows.csv'\nlabel = 'y'\n{keys}"
            )),
        );
        scratch.sharplaw(&["run", "c.toml"]).exits(2).says(cause);
        assert!(!scratch.path("runs").exists());
    }
}

#[test]
fn every_sampler_runs_and_a_cell_does_not_depend_on_larger_ones() {
    let sources = [
        "'gaussian'\ncovariance = { power_law = 1.0 }\npreprocess = ['standardize', 'sphere']",
        "'gaussian'\ncovariance = { spikes = [9, 4] }\nteacher = 'quadratic'",
        "'sphere'\nteacher = 'sin(2*x)'\nnoise = 0.1",
        "'hypercube'",
        "'cube'\nteacher = 'linear'",
        "'generator'\nlatent = 10\ndepth = 2",
    ];
    for source in sources {
        let scratch = Scratch::new();
        let run = |name, n| {
            scratch.run(
                name,
                &config(&format!("source = {source}\nd = 24\nn = {n}")),
                &[],
            )
        };
        let (alone, within) = (run("alone", "10"), run("within", "[10, 30]"));
        let small = within.iter().find(|row| row["n"] == "10").unwrap();
        for column in ["sensitivity", "test_mse"] {
            assert!(
                close(number(&alone[0], column), number(small, column), 1e-5),
                "{source}"
            );
        }
    }
}

#[test]
fn the_teacher_study_shows_that_an_even_activation_learns_no_linear_target() {
    let scratch = Scratch::new();
    let study = std::fs::read_to_string(checkout("configs/studies/teachers.toml")).unwrap();
    let smaller = [
        "trials=3",
        "data.d=20",
        "data.n=100",
        "model.k=1000",
        "model.activation=['tanh', 'cos']",
    ];
    let rows = scratch.run("study", &study, &smaller.map(|set| ["--set", set]).concat());
    for row in rows {
        let error = number(&row, "test_mse");
        assert!(
            if row["activation"] == "tanh" {
                error < 0.3
            } else {
                error > 0.8
            },
            "{row:?}"
        );
    }
}

#[test]
#[ignore = "needs Debian's dataset-fashion-mnist"]
fn fashion_mnist_tells_trousers_from_sneakers() {
    let data = format!(
        "source = 'fashion-mnist'\npath = '{DEBIAN_FASHION_MNIST}'\nclasses = [1, 7]\nn = 60\ntest_points = 200"
    );
    for row in Scratch::new().run("fashion", &config(&data), &[]) {
        assert_eq!((&*row["data"], &*row["d"]), ("fashion-mnist", "784"));
        assert!(number(&row, "test_accuracy") > 0.97, "{row:?}");
    }
}

#[test]
fn rows_in_neither_class_are_counted_once_by_label() {
    let scratch = Scratch::new();
    let pets = |odd: &[(u32, &str)]| {
        let rows = table(|i, [a, b, c, d], first| {
            let usual = if first { "cat" } else { "dog" };
            let label = odd.iter().find(|(row, _)| *row == i);
            format!("{a},{b},{c},{d},{}\n", label.map_or(usual, |odd| odd.1))
        });
        format!("a,b,c,d,y\n{rows}")
    };
    let data = "source = 'files'\ntrain = 'train.csv'\ntest = 'test.csv'\nn = 12\n\
                label = 'y'\nclasses = ['cat', 'dog']";
    scratch.write("pets.toml", config(data));
    scratch.write("train.csv", pets(&[]));
    scratch.write("test.csv", pets(&[]));
    let clean = scratch
        .sharplaw(&["run", "pets.toml", "--dry-run"])
        .exits(0);
    assert!(!clean.stderr.contains("warning"), "{}", clean.stderr);

    scratch.write("train.csv", pets(&[(4, "DOG"), (5, "DOG"), (6, "fox")]));
    scratch.write("test.csv", pets(&[(1, "Cat")]));
    for command in [&["run"][..], &["run", "--dry-run"], &["data", "check"]] {
        let finished = scratch
            .sharplaw(&[command, &["pets.toml"]].concat())
            .exits(0)
            .says("`classes` leaves out 3 of the 30 rows of ")
            .says(r#"train.csv, labelled "DOG" (2 rows), "fox" (1 row); and 1 of the 30 rows"#)
            .says(r#"test.csv, labelled "Cat" (1 row)"#);
        assert_eq!(finished.stderr.matches("leaves out").count(), 1);
    }
    let page = scratch.read("runs/pets/report.html");
    assert_eq!(page.matches("leaves out 3 of the 30 rows").count(), 1);
    scratch.sharplaw(&["report", "runs/pets"]).exits(0);
    assert!(scratch.read("runs/pets/report.html") == page);
}

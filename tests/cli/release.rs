//! Every version gives the rows, names and draws of 0.1.0, and resumes its folders.
//!
//! `tests/reference/release-0.1.0` says how its files were made.

use std::fs;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use crate::support::{Scratch, checkout, close, rows};
use crate::sweeps::{contents, parts, stored_rows};

/// Which method ran, and its rounding, may change.
const FREE_COLUMNS: [&str; 2] = ["solver", "residual"];

fn kept(relative: &str) -> PathBuf {
    checkout("tests/reference/release-0.1.0").join(relative)
}

fn text(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

/// New columns may only follow the old ones.
#[track_caller]
fn assert_starts_with(found: &str, old: &str, place: &Path) {
    let header = |text: &str| format!("{},", text.lines().next().unwrap());
    let (found, old) = (header(found), header(old));
    assert!(found.starts_with(&old), "{place:?}:\n{found}\n{old}");
}

fn assert_same_tables(found: &Path, old: &Path, tolerance: f64) {
    for table in ["results.csv", "summary.csv", "fits.csv"] {
        let old = old.join(table);
        assert_starts_with(&text(&found.join(table)), &text(&old), &old);
    }
    let [found, old] = [found, old].map(|folder| rows(&folder.join("results.csv")));
    assert_eq!(found.len(), old.len());
    for (found, old) in found.iter().zip(&old) {
        for (column, entry) in old {
            let agrees = match (found[column].parse(), entry.parse()) {
                (Ok(a), Ok(b)) => close(a, b, tolerance),
                _ => found[column] == *entry,
            };
            let is_free = FREE_COLUMNS.contains(&column.as_str());
            assert!(agrees || is_free, "{column}:\n{found:?}\n{old:?}");
        }
    }
}

fn assert_same_names(found: &Path, old: &Path) {
    let stored = stored_rows(found).into_iter();
    let mut names: Vec<String> = stored
        .map(|(cell, trial)| format!("{} {trial}", cell.trim_matches('"')))
        .collect();
    names.sort();
    assert_eq!(
        names,
        text(&old.join("rows.txt")).lines().collect::<Vec<_>>()
    );

    let hashes = |path: PathBuf| text(&path).parse::<toml::Table>().unwrap()["hashes"].clone();
    let found = hashes(found.join("run.toml"));
    for (name, hash) in hashes(old.join("hashes.toml")).as_table().unwrap() {
        assert_eq!(found.get(name), Some(hash), "the hash of {name}");
    }
}

/// The header and the numbers of one array of an .npz.
fn array(archive: &[u8], name: &str) -> (String, Vec<f64>) {
    let mut archive = zip::ZipArchive::new(Cursor::new(archive)).unwrap();
    let mut bytes = Vec::new();
    archive
        .by_name(name)
        .unwrap()
        .read_to_end(&mut bytes)
        .unwrap();
    let end = 10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]]));
    let header = String::from_utf8_lossy(&bytes[10..end]);
    // Writers differ in spaces and trailing commas.
    let header = header
        .replace([' ', '\n'], "")
        .replace(",)", ")")
        .replace(",}", "}");
    let numbers = bytes[end..].as_chunks::<8>().0.iter();
    (
        header,
        numbers.map(|bytes| f64::from_le_bytes(*bytes)).collect(),
    )
}

fn assert_same_arrays(found: &Path, old: &Path, tolerance: f64) {
    assert_eq!(found.exists(), old.exists());
    if !old.exists() {
        return;
    }
    let (found, old) = (contents(found), contents(old));
    assert!(found.keys().eq(old.keys()), "{:?}", found.keys());
    for (file, bytes) in &old {
        let archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
        for index in 0..archive.len() {
            let name = archive
                .clone()
                .by_index(index)
                .unwrap()
                .name()
                .unwrap()
                .to_string();
            let is_drawn = ["X.npy", "Y.npy", "Z.npy", "W.npy"].contains(&name.as_str());
            let tolerance = if is_drawn { 1e-13 } else { tolerance };
            let (found, old) = (array(&found[file], &name), array(bytes, &name));
            assert_eq!((&found.0, found.1.len()), (&old.0, old.1.len()));
            let size = old.1.iter().fold(0.0, |size, entry| entry.abs().max(size));
            let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * size;
            assert!(
                found.1.iter().zip(&old.1).all(is_near),
                "{name} of {file:?}"
            );
        }
    }
}

fn assert_as_released(name: &str) {
    let (scratch, config) = (Scratch::new(), kept(&format!("configs/{name}.toml")));
    scratch
        .sharplaw(&["run", config.to_str().unwrap(), "--out", "out"])
        .exits(0);
    // The manual's accuracy, except that descent stops at a tolerance of its own.
    let tolerance = match text(&config) {
        config if config.contains("tolerance") => 1e-7,
        config if config.contains("\"f64\"") => 1e-9,
        _ => 1e-5,
    };
    let (found, old) = (scratch.path("out"), kept(&format!("runs/{name}")));
    assert_same_tables(&found, &old, tolerance);
    assert_same_names(&found, &old);
    assert_same_arrays(&found.join("arrays"), &old.join("arrays"), tolerance);
}

macro_rules! released_configs {
    ($($name:ident),* $(,)?) => {
        $(#[test]
        fn $name() {
            assert_as_released(&stringify!($name).replace('_', "-"));
        })*

        #[test]
        fn every_recorded_run_has_a_test() {
            let tested = [$(stringify!($name)),*].len();
            assert_eq!(fs::read_dir(kept("runs")).unwrap().count(), tested);
        }
    };
}

released_configs![
    arrays_classes,
    arrays_weights,
    auto,
    cube_sign,
    descent,
    extras,
    extras_infinite,
    folder_extras,
    folder_plain,
    gaussian,
    generator,
    hypercube_quadratic,
    independent_ridges,
    independent_scales,
    network,
    parameters,
    power_law,
    sphere_linear,
    spikes,
    table,
    widths,
];

#[test]
fn a_released_folder_resumes_without_computing_a_row_again() {
    for name in ["folder-plain", "folder-extras"] {
        let (old, config) = (
            kept(&format!("runs/{name}")),
            kept(&format!("configs/{name}.toml")),
        );
        let from_config = ["run", config.to_str().unwrap(), "--out", "old"];
        for args in [&["run", "old/run.toml"][..], &from_config] {
            let scratch = Scratch::new();
            for (path, bytes) in contents(&old) {
                if path
                    .extension()
                    .is_some_and(|end| end != "csv" && end != "txt")
                {
                    scratch.write(&format!("old/{}", path.display()), bytes);
                }
            }
            scratch.sharplaw(args).exits(0).says("Computing 0 rows");
            let folder = scratch.path("old");
            assert_eq!(parts(&folder).len(), parts(&old).len());
            assert_same_tables(&folder, &old, 0.0);
            assert_same_names(&folder, &old);
            assert_same_arrays(&folder.join("arrays"), &old.join("arrays"), 0.0);
        }
    }
}

/// Lays out each shipped config in a shard that is empty, and returns how many there were.
fn assert_shipped_as_released(on_images: bool, flags: &[&str]) -> usize {
    let mut count = 0;
    for (path, record) in contents(&kept("shipped")) {
        let config = checkout("configs").join(path.with_extension("toml"));
        let source = text(&config);
        if on_images
            != ["\"mnist\"", "\"cifar10\""]
                .iter()
                .any(|name| source.contains(name))
        {
            continue;
        }
        let scratch = Scratch::new();
        let args = [
            "run",
            config.to_str().unwrap(),
            "--out",
            "out",
            "--shard",
            "9999/10000",
        ];
        scratch.sharplaw(&[&args, flags].concat()).exits(0);
        let sweep: serde_json::Value =
            serde_json::from_str(&scratch.read("out/sweep.json")).unwrap();
        let list = |key: &str| sweep[key].as_array().unwrap().iter();

        let record = String::from_utf8(record).unwrap();
        let mut lines = record.lines();
        for key in ["keys", "metrics"] {
            let old: Vec<&str> = lines.next().unwrap().split(',').collect();
            let found = list(key).map(|name| name.as_str().unwrap());
            let found: Vec<&str> = found.filter(|name| old.contains(name)).collect();
            assert_eq!(found, old, "{path:?}");
        }
        let names = list("cells").map(|cell| cell["name"].as_str().unwrap());
        assert_eq!(
            names.collect::<Vec<_>>(),
            lines.collect::<Vec<_>>(),
            "{path:?}"
        );
        count += 1;
    }
    count
}

#[test]
fn the_shipped_configs_keep_their_cells_and_columns() {
    assert_eq!(assert_shipped_as_released(false, &[]), 21);
}

#[test]
#[ignore = "needs CIFAR-10 and MNIST under SHARPLAW_DATA_DIR"]
fn the_shipped_configs_on_images_keep_their_cells_and_columns() {
    let data = std::env::var("SHARPLAW_DATA_DIR").expect("SHARPLAW_DATA_DIR is set");
    assert_eq!(assert_shipped_as_released(true, &["--data-dir", &data]), 8);
}

//! Scratch folders, the executable, and its tables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A row of a CSV file, by column name.
pub type Row = BTreeMap<String, String>;

/// A path inside the checkout.
pub fn checkout(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// What a finished command left.
#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().expect("the command starts");
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no {text:?} in:\n{}",
            self.stderr
        );
        self
    }
}

/// A temporary working folder.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, relative: &str) -> String {
        std::fs::read_to_string(self.path(relative)).unwrap()
    }

    /// The executable, offline and cut off from the user's cache and plugins.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sharplaw"));
        command
            .args(args)
            .current_dir(self.0.path())
            .env("HOME", self.path("home"))
            .env("XDG_CACHE_HOME", self.path("home/cache"))
            .env("SHARPLAW_OFFLINE", "1")
            .env_remove("SHARPLAW_DATA_DIR")
            .env_remove("SHARPLAW_DATA_MIRROR")
            .env_remove("SHARPLAW_PLUGINS");
        command
    }

    pub fn sharplaw(&self, args: &[&str]) -> Finished {
        Finished::of(&mut self.command(args))
    }

    /// Runs `config` into the folder `name`, which must succeed, and returns its results.
    #[track_caller]
    pub fn run(&self, name: &str, config: &str, flags: &[&str]) -> Vec<Row> {
        let file = format!("{name}.toml");
        self.write(&file, config);
        self.sharplaw(&[&["run", &file, "--out", name], flags].concat())
            .exits(0);
        rows(&self.path(name).join("results.csv"))
    }
}

pub fn rows(path: &Path) -> Vec<Row> {
    let mut reader = csv::Reader::from_path(path).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

#[track_caller]
pub fn number(row: &Row, column: &str) -> f64 {
    let parsed = row.get(column).and_then(|text| text.parse().ok());
    parsed.unwrap_or_else(|| panic!("no number under {column} in {row:?}"))
}

/// Holds when the two differ by at most `relative` of the larger, or by at most 1e-12.
pub fn close(a: f64, b: f64, relative: f64) -> bool {
    a == b || (a - b).abs() <= (relative * a.abs().max(b.abs())).max(1e-12)
}

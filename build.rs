//! Lists the standard manifests and configs for `src/embedded.rs`.
//!
//! A macro cannot tell cargo about files that do not exist yet; this script can, so adding a
//! manifest or a config rebuilds the binary.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    // The subfolders of plugins/ hold the native examples, which are not standard activations.
    for (folder, nested) in [("plugins", false), ("configs", true)] {
        println!("cargo::rerun-if-changed={folder}");
        let mut names = text_files(Path::new(folder), nested)?;
        names.sort();
        let entries: String = names
            .iter()
            .map(|name| {
                let path = format!("/{folder}/{name}");
                format!(
                    "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),"
                )
            })
            .collect();
        fs::write(out.join(format!("{folder}.rs")), format!("&[{entries}]"))?;
    }
    Ok(())
}

/// The TOML files, and the tables that go with configs, in `folder`, by their paths from it, with `/` on every platform.
fn text_files(folder: &Path, nested: bool) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') {
            continue;
        }
        if name.ends_with(".toml") || nested && name.ends_with(".csv") {
            names.push(name);
        } else if nested && entry.path().is_dir() {
            let inside = text_files(&entry.path(), nested)?;
            names.extend(inside.iter().map(|file| format!("{name}/{file}")));
        }
    }
    Ok(names)
}

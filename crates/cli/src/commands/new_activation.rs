//! `sharplaw new activation`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use sharplaw_activation::{Registry, check_name};
use sharplaw_plugin::{C_HEADER, RUST_SOURCE};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  sharplaw new activation ripple               Write ripple.toml, which holds a formula
  sharplaw new activation ripple --lang rust   Write ripple/, a crate with its manifest
  sharplaw new activation ripple --lang c      Write ripple/, a C file with its manifest";

/// Write a working activation to start from
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Its name, which is also that of the file or folder written here
    name: String,
    /// What to write it in
    #[arg(long, value_enum, default_value = "formula")]
    lang: Language,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Language {
    Formula,
    Rust,
    C,
}

/// What a native starter has beside its manifest.
struct Native {
    files: Vec<(String, String)>,
    /// The manifest's `library`.
    library: String,
    /// The command that builds it, from the current folder.
    build: String,
}

pub fn run(Args { name, lang }: Args, context: &Context) -> Result {
    // A name that passes is safe as it stands in a path, a shell command and a string literal.
    check_name(&name).map_err(|reason| Error::Input(format!("{name:?} will not do: {reason}")))?;
    if name.eq_ignore_ascii_case("cargo") {
        return Err(Error::input(
            "Cargo.toml belongs to Rust's build tool: choose another name",
        ));
    }
    let (manifest, build) = match lang {
        Language::Formula => {
            let manifest = format!("{name}.toml");
            let text = include_str!("starters/formula.toml.in").replace("@NAME@", &name);
            write(Path::new(&manifest), &text)?;
            (manifest, String::new())
        }
        Language::Rust => write_native(&name, rust(&name))?,
        Language::C => write_native(&name, c(&name))?,
    };
    let standard = Registry::new(context.plugins.iter().map(|&(_, text)| text));
    if standard.is_ok_and(|standard| standard.get(&name).is_some()) {
        output::warn(format_args!(
            "`{name}` will shadow the standard activation of that name"
        ));
    }
    output::print(format_args!(
        "Wrote {manifest}. Try it:\n{build}  sharplaw inspect {manifest}\n\
         Then give a config plugins = [\"{manifest}\"], and activation = \"{name}\" under [model]."
    ))
}

fn rust(name: &str) -> Native {
    // The suffix keeps clear of names that cargo reserves, such as `test`.
    let package = format!("{}_activation", name.to_lowercase().replace('-', "_"));
    let interface =
        include_str!("starters/interface.toml.in").replace("@VERSION@", env!("CARGO_PKG_VERSION"));
    let files = [
        (
            "Cargo.toml",
            include_str!("starters/package.toml.in").replace("@CRATE@", &package),
        ),
        (
            "src/lib.rs",
            include_str!("starters/plugin.rs.in").replace("@NAME@", name),
        ),
        ("sharplaw-plugin/Cargo.toml", interface),
        ("sharplaw-plugin/src/lib.rs", RUST_SOURCE.into()),
        (".gitignore", "/target\n".into()),
    ];
    Native {
        files: files.map(|(path, text)| (path.into(), text)).into(),
        library: format!("target/release/{package}"),
        build: format!(
            "cargo build --release --manifest-path {name}/Cargo.toml --target-dir {name}/target"
        ),
    }
}

fn c(name: &str) -> Native {
    Native {
        files: vec![
            (
                format!("{name}.c"),
                include_str!("starters/plugin.c.in").replace("@NAME@", name),
            ),
            ("sharplaw_plugin.h".into(), C_HEADER.into()),
        ],
        library: name.into(),
        build: format!(
            "cc -O2 -shared -fPIC {name}/{name}.c -o {name}/{DLL_PREFIX}{name}{DLL_SUFFIX} -lm"
        ),
    }
}

/// Writes the folder `name`, and returns the manifest's path and the line that builds the library.
fn write_native(
    name: &str,
    Native {
        files,
        library,
        build,
    }: Native,
) -> Result<(String, String)> {
    let folder = Path::new(name);
    fs::create_dir(folder).map_err(|error| cannot_write(folder, &error))?;
    for (path, text) in files {
        write(&folder.join(path), &text)?;
    }
    let manifest = format!("{name}/{name}.toml");
    let text = include_str!("starters/native.toml.in")
        .replace("@NAME@", name)
        .replace("@LIBRARY@", &library)
        .replace("@BUILD@", &build);
    write(Path::new(&manifest), &text)?;
    Ok((manifest, format!("  {build}\n")))
}

fn write(path: &Path, text: &str) -> Result {
    fs::create_dir_all(path.parent().unwrap_or(Path::new("")))
        .and_then(|()| File::create_new(path)?.write_all(text.as_bytes()))
        .map_err(|error| cannot_write(path, &error))
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    let path = path.display();
    Error::Input(match error.kind() {
        io::ErrorKind::AlreadyExists => {
            format!("{path} already exists: choose another name, or move it")
        }
        _ => format!("cannot write {path}: {error}"),
    })
}

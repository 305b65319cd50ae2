//! Plugins built apart from sharplaw, with `cc` and `cargo`, and run by the unchanged binary.
#![cfg(unix)]

use std::fs;
use std::process::Command;

use sharplaw_activation::{Order, Params, Registry, Resolved};

use crate::activations::{assert_twins, sweep};
use crate::support::{Finished, Scratch, checkout, rows};

fn shell(scratch: &Scratch, line: &str) {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", line])
        .current_dir(scratch.path(""))
        .env("CARGO_NET_OFFLINE", "true");
    let built = Finished::of(&mut shell).exits(0);
    assert!(!built.stderr.contains("warning"), "{}", built.stderr);
}

/// Writes a starter named `ripple`, and returns the command that it says will build it.
fn starter(scratch: &Scratch, lang: &str) -> String {
    let written = scratch
        .sharplaw(&["new", "activation", "ripple", "--lang", lang])
        .exits(0);
    written.stdout.lines().nth(1).unwrap().into()
}

#[track_caller]
fn edit(scratch: &Scratch, file: &str, from: &str, to: &str) {
    let text = scratch.read(file);
    assert!(text.contains(from), "no {from} in {file}");
    scratch.write(file, text.replace(from, to));
}

fn copy_in(scratch: &Scratch, files: &[&str]) {
    for file in files {
        scratch.write(file, fs::read(checkout(file)).unwrap());
    }
}

const SNAKE: &str = "plugins/snake/snake.toml";
const SNAKE_SOURCE: &str = "plugins/snake/snake.c";
const SNAKE_LIBRARY: &str = "plugins/snake/libsnake.so";

/// The C example with one edit, built as its manifest says.
pub fn snake(from: &str, to: &str) -> Scratch {
    let scratch = Scratch::new();
    copy_in(
        &scratch,
        &[
            SNAKE,
            SNAKE_SOURCE,
            "crates/plugin/include/sharplaw_plugin.h",
        ],
    );
    edit(&scratch, SNAKE_SOURCE, from, to);
    let manifest = scratch.read(SNAKE);
    let build = manifest.lines().nth(1).unwrap().trim_start_matches('#');
    shell(&scratch, &format!("cd plugins/snake && {build}"));
    scratch
}

fn resolve(scratch: &Scratch, manifest: &str) -> Resolved {
    Registry::default()
        .resolve_file(&scratch.path(manifest), &Params::new())
        .unwrap()
}

#[test]
fn each_native_starter_builds_offline_and_agrees_with_its_formula_twin() {
    for lang in ["rust", "c"] {
        let scratch = Scratch::new();
        shell(&scratch, &starter(&scratch, lang));
        let activations = "['ripple', { name = 'ripple', a = 2 }, 'x + sin(x)', 'x + sin(2 * x)']";
        for (precision, tolerance) in [("f64", 1e-10), ("auto", 1e-5)] {
            let rows = scratch.run(precision, &sweep(&["ripple"], activations, precision), &[]);
            assert_twins(&rows, ["ripple", "x + sin(x)"], tolerance);
            assert_twins(&rows, ["ripple(a=2)", "x + sin(2 * x)"], tolerance);
        }
    }
}

#[test]
fn the_c_example_agrees_with_its_formula_twin() {
    let scratch = snake("", "");
    scratch.write(SNAKE, scratch.read(SNAKE) + "params.a = 1.5");
    // A bare file name means the one beside the manifest, not one in the working folder.
    scratch.write("libsnake.so", "a decoy");
    let twin = "x + sin(1.5 * x)^2 / 1.5";
    let rows = scratch.run(
        "out",
        &sweep(&[SNAKE], &format!("['snake', '{twin}']"), "f64"),
        &[],
    );
    assert_twins(&rows, ["snake", twin], 1e-10);
}

#[test]
fn the_rust_example_runs_and_is_a_smooth_curve_through_its_table() {
    let scratch = Scratch::new();
    let manifest = "plugins/spline/spline.toml";
    copy_in(
        &scratch,
        &[
            manifest,
            "plugins/spline/Cargo.toml",
            "plugins/spline/src/lib.rs",
        ],
    );
    let interface = format!("{:?}", checkout("crates/plugin"));
    edit(
        &scratch,
        "plugins/spline/Cargo.toml",
        "\"../../crates/plugin\"",
        &interface,
    );
    shell(
        &scratch,
        "cd plugins/spline && cargo build --release --target-dir target",
    );

    let rows = scratch.run("out", &sweep(&["plugins/spline"], "'spline'", "f64"), &[]);
    assert_eq!(rows.iter().filter(|row| row["status"] == "ok").count(), 2);

    let spline = resolve(&scratch, manifest).function;
    for (knot, value) in (-4..=4)
        .map(f64::from)
        .zip([0.0, -0.02, -0.1, -0.25, 0.0, 0.8, 1.5, 1.8, 1.9])
    {
        for order in Order::ALL {
            let mut y = [0.0; 3];
            spline
                .eval(order, &[knot - 1e-9, knot, knot + 1e-9], &mut y)
                .unwrap();
            assert!((y[0] - y[2]).abs() < 1e-8, "{order:?} jumps at {knot}");
            assert!(order != Order::Value || (y[1] - value).abs() < 1e-14);
        }
    }
}

#[test]
fn a_panic_fails_the_plugins_cells_and_no_others() {
    let scratch = Scratch::new();
    let build = starter(&scratch, "rust");
    edit(
        &scratch,
        "ripple/src/lib.rs",
        "let a = params[0];",
        "let a = params[0]; assert!(a < 2.0);",
    );
    shell(&scratch, &build);
    scratch.write(
        "config.toml",
        sweep(
            &["ripple"],
            "[{ name = 'ripple', a = [1, 3] }, 'tanh']",
            "auto",
        ),
    );
    scratch
        .sharplaw(&["run", "config.toml", "--out", "out"])
        .exits(1);
    let rows = rows(&scratch.path("out/results.csv"));
    assert_eq!(rows.len(), 6);
    for row in rows {
        let expected = if row["activation"] == "ripple(a=3)" {
            "panicked"
        } else {
            "ok"
        };
        assert!(row["status"].contains(expected), "{row:?}");
    }
}

#[track_caller]
fn refusal(scratch: &Scratch) -> Finished {
    scratch
        .sharplaw(&["activations", SNAKE])
        .exits(2)
        .says("snake.toml:")
}

#[test]
fn a_library_that_breaks_the_abi_or_its_derivatives_is_refused() {
    for (from, to, says) in [
        (
            "*sharplaw_plugin(void)",
            "*other(void)",
            "define `sharplaw_plugin`",
        ),
        ("return &DESCRIPTOR", "return NULL", "returned null"),
        ("= SHARPLAW_ABI_VERSION", "= 7", "ABI version 7"),
        ("sizeof(sharplaw_descriptor)", "8", "size is 8"),
        (
            ".eval_f64 = eval_f64",
            ".eval_f64 = NULL",
            "`eval_f64` is null",
        ),
        (".params = PARAMS", ".params = NULL", "`param_count` is 1"),
        ("{\"a\", 1.0}", "{\"x\", 1.0}", "`x` already has a meaning"),
        (
            "{\"a\", 1.0}",
            "{\"a\", 1.0}, {\"a\", 2.0}",
            "two parameters named `a`",
        ),
        (
            "2 * a * cos",
            "a * cos",
            "φ″ of `snake` does not match: at x = ",
        ),
        ("(real)params[0]", "sizeof(real)", "in f32"),
    ] {
        refusal(&snake(from, to)).says(says);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_cannot_be_loaded_is_refused_with_the_reason() {
    let unlinked = snake(
        "return &DESCRIPTOR",
        "void absent(void); absent(); return &DESCRIPTOR",
    );
    refusal(&unlinked).says("absent");

    let scratch = snake("", "");
    let whole = fs::read(scratch.path(SNAKE_LIBRARY)).unwrap();
    for length in [10, 100, 1000, 4096, whole.len() / 2] {
        scratch.write(SNAKE_LIBRARY, &whole[..length]);
        refusal(&scratch).says("truncated");
    }
    for junk in ["", &"<html>".repeat(100)] {
        scratch.write(SNAKE_LIBRARY, junk);
        refusal(&scratch).says("must be a complete shared library");
    }
    fs::remove_file(scratch.path(SNAKE_LIBRARY)).unwrap();
    refusal(&scratch)
        .says("there is no library")
        .says(SNAKE_LIBRARY);
}

#[test]
fn a_manifest_cannot_set_a_parameter_that_its_library_lacks() {
    let scratch = snake("", "");
    scratch.write(SNAKE, scratch.read(SNAKE) + "params.b = 2");
    refusal(&scratch).says("no parameter \"b\": the choices are a");
}

#[test]
fn a_fingerprint_follows_the_librarys_bytes_and_not_its_path() {
    let (original, moved) = (snake("", ""), Scratch::new());
    moved.write("copy.so", fs::read(original.path(SNAKE_LIBRARY)).unwrap());
    moved.write("copy.toml", "name = 'copy'\nlibrary = 'copy.so'");
    moved.write(
        "other.toml",
        "name = 'copy'\nlibrary = 'copy.so'\nparams.a = 2",
    );
    let fingerprint = resolve(&original, SNAKE).fingerprint;
    assert_eq!(fingerprint, resolve(&moved, "copy.toml").fingerprint);
    assert_ne!(fingerprint, resolve(&moved, "other.toml").fingerprint);
    assert_ne!(
        fingerprint,
        resolve(&snake("x[i] + s", "1 + x[i] + s"), SNAKE).fingerprint
    );
}

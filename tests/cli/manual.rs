//! Runs each page of the manual from top to bottom, in a scratch folder of its own.
//!
//! A block with `file=NAME` in its info string is written to NAME. An `sh` block is run and must
//! succeed, unless it is marked `no-test`. A picture from `gallery/` must be one that the page draws.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use crate::support::{Finished, Scratch, checkout};

struct Block {
    line: usize,
    info: Vec<String>,
    text: String,
}

fn pages() -> Vec<PathBuf> {
    let files = fs::read_dir(checkout("docs")).unwrap();
    let files = files.map(|entry| entry.unwrap().path());
    let pages: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|x| x == "md"))
        .collect();
    assert!(!pages.is_empty());
    pages
}

fn blocks(page: &str) -> Vec<Block> {
    let (mut lines, mut blocks) = ((1..).zip(page.lines()), Vec::new());
    while let Some((line, opening)) = lines.next() {
        let Some((indent, info)) = opening
            .split_once("```")
            .filter(|(before, _)| before.trim().is_empty())
        else {
            continue;
        };
        let body = lines
            .by_ref()
            .map(|(_, text)| text.strip_prefix(indent).unwrap_or(text));
        blocks.push(Block {
            line,
            info: info.split_whitespace().map(String::from).collect(),
            text: body
                .take_while(|text| text.trim() != "```")
                .flat_map(|text| [text, "\n"])
                .collect(),
        });
    }
    blocks
}

/// A shell that stops at the first failure, in the surroundings that the executable's tests have.
fn shell(scratch: &Scratch, script: &str) -> Command {
    let sharplaw = scratch.command(&[]);
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(scratch.path(""));
    for (name, value) in sharplaw.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    // Pages that build a plugin need the toolchain, which is found from the real home.
    for (name, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        if let (None, Some(home)) = (env::var_os(name), env::home_dir()) {
            shell.env(name, home.join(folder));
        }
    }
    let built = Path::new(sharplaw.get_program())
        .parent()
        .unwrap()
        .to_owned();
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([built].into_iter().chain(env::split_paths(&path)));
    shell
        .env("PATH", path.unwrap())
        .env_remove("CARGO_TARGET_DIR");
    shell
}

/// Follows a page, and says how many scripts it ran or why one failed.
fn follow(name: &str, page: &str) -> Result<usize, String> {
    let (scratch, mut scripts) = (Scratch::new(), 0);
    for Block { line, info, text } in blocks(page) {
        if let Some(file) = info.iter().find_map(|word| word.strip_prefix("file=")) {
            scratch.write(file, text);
        } else if info == ["sh"] {
            let Finished {
                code,
                stdout,
                stderr,
            } = Finished::of(&mut shell(&scratch, &text));
            if code != Some(0) {
                return Err(format!(
                    "{name}:{line} exited with {code:?}:\n{text}{stdout}{stderr}"
                ));
            }
            scripts += 1;
        }
    }
    for link in page.split("](gallery/").skip(1) {
        check_picture(&scratch, link.split(')').next().unwrap())?;
    }
    Ok(scripts)
}

/// Compares labels and ticks alone, since rounding can move a point on another processor.
fn check_picture(scratch: &Scratch, name: &str) -> Result<(), String> {
    let runs = fs::read_dir(scratch.path("runs")).unwrap();
    let mut figures = runs.map(|run| run.unwrap().path().join("figures").join(name));
    let drawn = figures.find_map(|path| fs::read_to_string(path).ok());
    let drawn = drawn.ok_or(format!("no run in runs/ draws {name}"))?;
    let shown = fs::read_to_string(checkout(&format!("docs/gallery/{name}"))).unwrap_or_default();
    let is_text = |line: &&str| !line.starts_with('<');
    if drawn
        .lines()
        .filter(is_text)
        .eq(shown.lines().filter(is_text))
    {
        return Ok(());
    }
    let fresh = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&fresh, drawn).unwrap();
    Err(format!(
        "docs/gallery/{name} is out of date: see {}",
        fresh.display()
    ))
}

#[test]
fn every_page_works_as_written() {
    let follow = |page: PathBuf| {
        thread::spawn(move || {
            follow(
                &page.display().to_string(),
                &fs::read_to_string(page).unwrap(),
            )
        })
    };
    let threads: Vec<_> = pages().into_iter().map(follow).collect();
    let outcomes: Vec<_> = threads
        .into_iter()
        .map(|thread| thread.join().unwrap())
        .collect();
    let failures: Vec<&str> = outcomes
        .iter()
        .filter_map(|x| x.as_ref().err().map(String::as_str))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(outcomes.iter().flatten().sum::<usize>() > 0);
}

#[test]
fn a_failing_line_fails_its_page_unless_it_is_only_shown() {
    let page = "```toml file=a/b.toml\nx = 1\n```\n```sh no-test\nfalse\n```\n- ```\n  ```sh\n  test -s a/b.toml\n  ```\n";
    assert_eq!(follow("page", page), Ok(1));
    assert!(
        follow("page", "text\n```sh\nfalse\ntrue\n```")
            .unwrap_err()
            .starts_with("page:2")
    );
}

#[test]
fn every_link_between_pages_leads_to_a_file() {
    let mut broken = Vec::new();
    for page in pages().into_iter().chain([checkout("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose.split("](").skip(1) {
            let file = link.split([')', '#']).next().unwrap();
            if !file.contains("://") && !page.parent().unwrap().join(file).exists() {
                broken.push(format!("{}: {file}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

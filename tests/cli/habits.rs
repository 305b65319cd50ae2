//! What any command-line tool is expected to do.

use std::io;

use crate::support::{Finished, Scratch};
use crate::sweeps::*;

#[test]
fn every_command_has_examples_in_its_help() {
    let scratch = Scratch::new();
    let help = scratch.sharplaw(&["--help"]).exits(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = listed.map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = commands.filter(|name| *name != "help").collect();
    assert!(commands.contains(&"submit"), "{help}");
    for command in commands {
        let help = scratch.sharplaw(&[command, "--help"]).exits(0).stdout;
        assert!(help.contains(&format!("  sharplaw {command}")), "{help}");
    }
}

#[test]
fn the_version_and_completions_are_printed() {
    let scratch = Scratch::new();
    let version = scratch.sharplaw(&["--version"]).exits(0).stdout;
    assert_eq!(version, format!("sharplaw {}\n", env!("CARGO_PKG_VERSION")));
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            scratch
                .sharplaw(&["completions", shell])
                .exits(0)
                .stdout
                .contains("shard")
        );
    }
}

#[test]
fn no_color_turns_colour_off() {
    let scratch = Scratch::new();
    let mut command = scratch.command(&["--help"]);
    command.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR");
    assert!(Finished::of(&mut command).stdout.contains('\x1b'));
    assert!(
        !Finished::of(command.env("NO_COLOR", "1"))
            .stdout
            .contains('\x1b')
    );
}

#[test]
fn a_closed_pipe_ends_a_command_quietly_and_costs_no_file() {
    let scratch = scratch();
    for args in [
        &["--help"][..],
        &["completions", "bash"],
        &run_into("out", &[]),
    ] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let finished = Finished::of(scratch.command(args).stdout(writer)).exits(0);
        assert!(!finished.stderr.contains("error"), "{}", finished.stderr);
    }
    assert_eq!(results(&scratch, "out").len(), 48);
}

#[test]
fn control_characters_in_a_users_text_stay_off_the_terminal() {
    let scratch = scratch();
    let missing = scratch
        .sharplaw(&["run", "a\x1b[2Jb.toml"])
        .exits(2)
        .says("a\\u001b[2Jb.toml");
    let misspelt = scratch
        .sharplaw(&run_into("out", &["--set", r#"data.source="\u001b[2J""#]))
        .exits(2);
    assert!(!(missing.stderr + &misspelt.stderr).contains('\x1b'));
}

#[test]
fn a_wrong_argument_is_told_what_would_do() {
    let scratch = Scratch::new();
    scratch.write("a.toml", "seed = 18446744073709551615");
    for (args, advice) in [
        (&["run", "a.toml", "--threads", "0"][..], "1 or more"),
        (&["submit", "a.toml", "--jobs", "0"], "1 or more"),
        (&["run", "a.toml"], "9223372036854775807"),
        (&["report", "a.toml"], "it is not a run folder"),
        (&["report", "."], "figN/SOURCE"),
    ] {
        scratch.sharplaw(args).exits(2).says(advice);
    }
}

//! Users' text in shell commands.

/// One word that a POSIX shell reads back as exactly `text`.
pub fn quote(text: &str) -> String {
    // Arguments and paths hold no NUL, which is all that shlex can refuse.
    let quoted = shlex::Quoter::new().allow_nul(true).quote(text);
    quoted.expect("NUL is allowed").into_owned()
}

#[cfg(all(test, unix))]
mod tests {
    use std::process::Command;

    #[test]
    fn the_shell_reads_back_any_text() {
        for text in [
            "",
            "a/b",
            "a b",
            "$(echo x)",
            "`x`",
            "it's",
            "\"\\",
            "a\nb",
            "*",
            "~",
            "#",
        ] {
            let script = format!("printf '[%s]' {}", super::quote(text));
            let output = Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&output.stdout), format!("[{text}]"));
        }
    }
}

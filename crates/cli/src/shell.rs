//! Users' text in shell commands.

/// One word that a POSIX shell reads back as exactly `text`.
pub fn quote(text: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "/._-+:,".contains(c);
    if !text.is_empty() && text.chars().all(plain) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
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

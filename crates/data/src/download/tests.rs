//! Downloads of a small file, from servers that these tests start on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use tempfile::TempDir;

use super::*;

/// The two-block test vector of FIPS 180.
const TEXT: &str = "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq";
const FILE: Published = Published {
    name: "text.gz",
    bytes: 56,
    sums: &["248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1"],
};

fn answer(status: u16, headers: &str, length: usize, body: &str) -> String {
    format!(
        "HTTP/1.1 {status} -\r\nConnection: close\r\n{headers}Content-Length: {length}\r\n\r\n{body}"
    )
}

/// An answer for the text from `start` on, which breaks off at `end`.
fn part(start: usize, end: usize) -> String {
    let (status, headers) = match start {
        0 => (200, String::new()),
        _ => (206, format!("Content-Range: bytes {start}-55/56\r\n")),
    };
    answer(status, &headers, 56 - start, &TEXT[start..end])
}

fn status(code: u16) -> String {
    answer(code, "", 0, "")
}

/// Installs from a server that gives these answers in turn. Also returns where each request started.
fn install(
    files: &[&Published],
    answers: Vec<String>,
    folder: &TempDir,
) -> (Result<(), String>, Vec<u64>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://user:secret@{}/", listener.local_addr().unwrap());
    let (log, starts) = mpsc::channel();
    thread::spawn(move || {
        for (answer, stream) in answers.iter().zip(listener.incoming().flatten()) {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let range = head
                .iter()
                .find_map(|line| line.strip_prefix("range: bytes="));
            log.send(range.map_or(0, |range| range.trim_end_matches('-').parse().unwrap()))
                .unwrap();
            (&stream).write_all(answer.as_bytes()).unwrap();
        }
    });
    let result = Downloader::new(None, Duration::ZERO).install(
        files,
        &[address],
        folder.path(),
        &mut |_| (),
    );
    (
        result.map_err(|error| error.to_string()),
        starts.try_iter().collect(),
    )
}

fn contents(folder: &TempDir) -> Vec<(String, String)> {
    let entries = fs::read_dir(folder.path()).unwrap().flatten();
    let read = |entry: fs::DirEntry| {
        (
            entry.file_name().into_string().unwrap(),
            fs::read_to_string(entry.path()).unwrap(),
        )
    };
    entries.map(read).collect()
}

#[track_caller]
fn assert_installs(kept: &str, answers: Vec<String>, starts: &[u64]) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("text.gz.part"), kept).unwrap();
    assert_eq!(
        install(&[&FILE], answers, &folder),
        (Ok(()), starts.to_vec())
    );
    assert_eq!(contents(&folder), [("text.gz".into(), TEXT.into())]);
}

#[test]
fn a_download_goes_on_after_any_number_of_breaks_that_get_further() {
    let answers = (0..7).map(|i| part(8 * i, 8 * i + 8));
    let answers = [status(503)].into_iter().chain(answers).collect();
    assert_installs("", answers, &[0, 0, 8, 16, 24, 32, 40, 48]);
}

#[test]
fn a_server_may_ignore_the_range_or_start_earlier() {
    assert_installs(&TEXT[..20], vec![part(0, 56)], &[20]);
    assert_installs(&TEXT[..20], vec![part(0, 5), part(0, 56)], &[20, 20]);
    assert_installs(&TEXT[..20], vec![part(16, 56)], &[20]);
    assert_installs(&TEXT[..20], vec![part(30, 56), part(0, 56)], &[20, 0]);
}

#[test]
fn kept_bytes_that_are_wrong_cost_one_fresh_start() {
    assert_installs("wrong", vec![part(5, 56), part(0, 56)], &[5, 0]);
    assert_installs(&"?".repeat(99), vec![status(416), part(0, 56)], &[56, 0]);
    assert_installs(TEXT, vec![status(416)], &[56]);
}

#[test]
fn a_later_run_goes_on_from_an_earlier_one_whatever_came_between() {
    let folder = TempDir::new().unwrap();
    let (result, starts) = install(
        &[&FILE],
        vec![part(0, 9), status(503), status(503)],
        &folder,
    );
    assert!(result.unwrap_err().contains("503, after 3 attempts"));
    assert_eq!(starts, [0, 9, 9]);
    let (result, _) = install(&[&FILE], vec![answer(200, "", 6, "<html>")], &folder);
    assert!(result.unwrap_err().contains("web page"));
    assert_eq!(
        contents(&folder),
        [("text.gz.part".into(), TEXT[..9].into())]
    );
    assert_eq!(
        install(&[&FILE], vec![part(9, 56)], &folder),
        (Ok(()), vec![9])
    );
    assert_eq!(contents(&folder), [("text.gz".into(), TEXT.into())]);
}

#[test]
fn a_wrong_file_is_not_kept_and_its_message_shows_no_password() {
    let other = Published {
        name: "other.gz",
        ..FILE
    };
    let whole = vec![answer(200, "", 56, &TEXT.to_uppercase())];
    let short = [answer(200, "", 3, "abd"), status(416)];
    for wrong in [whole, [short.clone(), short].concat()] {
        let folder = TempDir::new().unwrap();
        let (result, _) = install(
            &[&FILE, &other],
            [vec![part(0, 56)], wrong].concat(),
            &folder,
        );
        let message = result.unwrap_err();
        assert!(
            message.contains("SHA-256") && !message.contains("secret"),
            "{message}"
        );
        assert_eq!(contents(&folder), [("text.gz".into(), TEXT.into())]);
    }
}

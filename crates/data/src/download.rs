//! Downloads that leave a verified file or nothing.
//!
//! Files are held in memory until all of them have the right sum, so that neither a failure nor a
//! signal can leave part of one behind.

use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use sha2::{Digest, Sha256};
use ureq::tls::TlsConfig;
use ureq::{Agent, Proxy};

use crate::error::Error;
use crate::fingerprint::hex;
use crate::images::catalogue::Published;
use crate::read::input::is_web_page;

const ATTEMPTS: u32 = 3;
const PATIENCE: Option<Duration> = Some(Duration::from_secs(30));

/// How far the download of one file has come. A retry starts again from zero.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// The file's name.
    pub file: &'a str,
    /// Bytes so far.
    pub done: u64,
    /// Bytes expected.
    pub total: u64,
}

pub(crate) struct Downloader {
    agent: Agent,
    /// The wait before the second attempt, and twice that before the third.
    pause: Duration,
}

enum Failure {
    /// Worth another attempt.
    Passing(String),
    /// Worth trying the next address.
    NotThere(String),
    Final(String),
}

impl Downloader {
    /// Goes through the proxy that the usual variables name, if any.
    pub fn from_env() -> Self {
        Self::new(Proxy::try_from_env(), Duration::from_millis(500))
    }

    fn new(proxy: Option<Proxy>, pause: Duration) -> Self {
        // rustls deprecates ring for lacking post-quantum key exchange. These files are public and
        // checked by their sums, and the other provider is a large C build.
        #[allow(deprecated)]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let config = Agent::config_builder()
            .tls_config(
                TlsConfig::builder()
                    .unversioned_rustls_crypto_provider(ring)
                    .build(),
            )
            .proxy(proxy)
            .user_agent(concat!("sharplaw/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(PATIENCE)
            .timeout_connect(PATIENCE)
            .timeout_per_read(PATIENCE)
            .timeout_per_write(PATIENCE);
        Self {
            agent: config.build().new_agent(),
            pause,
        }
    }

    /// Puts `files` into `folder`, each from the first of `addresses` that has it.
    pub fn install(
        &self,
        files: &[&Published],
        addresses: &[String],
        folder: &Path,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<(), Error> {
        let mut verified = Vec::new();
        for file in files {
            verified.push(self.obtain(file, addresses, progress).map_err(|(url, why)| {
                let names: Vec<_> = files.iter().map(|file| file.name).collect();
                let problem = format!(
                    "{why}.\nNothing was saved. Try again, set SHARPLAW_DATA_MIRROR to another address, \
                     or put these into the folder {}:\n  {}",
                    folder.display(), names.join("\n  ")
                );
                Error::Download { url: without_password(&url), problem }
            })?);
        }
        files.iter().zip(verified).try_for_each(|(file, bytes)| {
            save(folder, file.name, &bytes).map_err(|error| {
                Error::at(
                    folder,
                    format!("cannot be written to ({error}); choose another with --data-dir"),
                )
            })
        })
    }

    /// The file, or the last address tried and why it failed.
    fn obtain(
        &self,
        file: &Published,
        addresses: &[String],
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Vec<u8>, (String, String)> {
        let (mut address, mut attempt) = (0, 1);
        loop {
            let url = format!("{}{}", addresses[address], file.name);
            match self.attempt(file, &url, progress) {
                Ok(bytes) => return Ok(bytes),
                Err(Failure::NotThere(_)) if address + 1 < addresses.len() => address += 1,
                Err(Failure::Passing(_)) if attempt < ATTEMPTS => {
                    thread::sleep(self.pause * attempt);
                    attempt += 1;
                }
                Err(Failure::Passing(why)) => {
                    return Err((url, format!("{why}, after {ATTEMPTS} attempts")));
                }
                Err(Failure::NotThere(why) | Failure::Final(why)) => return Err((url, why)),
            }
        }
    }

    fn attempt(
        &self,
        file: &Published,
        url: &str,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Vec<u8>, Failure> {
        let total = file.bytes;
        progress(Progress {
            file: file.name,
            done: 0,
            total,
        });
        let response = self.agent.get(url).call().map_err(classify)?;
        // One byte more than expected shows a file to be wrong, however long it goes on.
        let mut body = response.into_body().into_reader().take(total + 1);
        let mut bytes = Vec::new();
        let broken = loop {
            match body.by_ref().take(1 << 16).read_to_end(&mut bytes) {
                Ok(0) => break false,
                Ok(_) => progress(Progress {
                    file: file.name,
                    done: bytes.len() as u64,
                    total,
                }),
                Err(_) => break true,
            }
        };
        let (sum, length) = (hex(&Sha256::digest(&bytes)), bytes.len() as u64);
        if file.sums.contains(&sum.as_str()) {
            return Ok(bytes);
        }
        let wrong_sum = format!("its SHA-256 is {sum}, not {}", file.sums[0]);
        Err(if is_web_page(&bytes) {
            Failure::Final(
                "the server sent a web page instead, as a network's sign-in page does".into(),
            )
        } else if length > total {
            Failure::Final(format!(
                "it is longer than the {total} bytes of the real file, so its SHA-256 is wrong"
            ))
        } else if broken {
            Failure::Passing(format!("it was cut short at {length} of {total} bytes"))
        } else if length < total {
            Failure::Passing(format!(
                "it is cut short or another file, with {length} of {total} bytes: {wrong_sum}"
            ))
        } else {
            Failure::Final(wrong_sum)
        })
    }
}

fn classify(error: ureq::Error) -> Failure {
    let answer = |code| format!("the server answered with HTTP status {code}");
    match error {
        ureq::Error::StatusCode(code @ (408 | 429 | 500..)) => Failure::Passing(answer(code)),
        ureq::Error::StatusCode(code) => Failure::NotThere(answer(code)),
        ureq::Error::BadUri(_) | ureq::Error::Http(_) => {
            Failure::Final("that is not an address that starts with http:// or https://".into())
        }
        other => Failure::Passing(format!("the connection failed ({other})")),
    }
}

/// Renames a whole file into place, so that processes that fetch at once do no harm.
fn save(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    // Created as any other file is, so that a shared folder stays readable by its group.
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(folder.join(name))?;
    Ok(())
}

/// Messages end up in logs, where a mirror's password should not.
fn without_password(url: &str) -> String {
    let start = url.find("://").map_or(0, |at| at + 3);
    let authority = url[start..].split('/').next().unwrap_or_default();
    match authority.rfind('@') {
        Some(at) => format!("{}{}", &url[..start], &url[start + at + 1..]),
        None => url.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;

    use super::*;

    /// The test vector of FIPS 180.
    const ABC: Published = Published {
        name: "abc.gz",
        bytes: 3,
        sums: &["ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"],
    };

    /// Installs `files` from a loopback server that gives these answers in turn.
    fn install(
        files: &[&Published],
        answers: &'static [(u16, &str)],
        folder: &Path,
    ) -> Result<Vec<u64>, Error> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://user:secret@{}/", listener.local_addr().unwrap());
        thread::spawn(move || {
            for ((status, body), stream) in answers.iter().zip(listener.incoming().flatten()) {
                BufReader::new(&stream)
                    .lines()
                    .map_while(Result::ok)
                    .find(String::is_empty);
                let head = "Connection: close\r\nContent-Length: 3";
                write!(&stream, "HTTP/1.1 {status} -\r\n{head}\r\n\r\n{body}").unwrap();
            }
        });
        let mut seen = Vec::new();
        Downloader::new(None, Duration::ZERO).install(
            files,
            &[address],
            folder,
            &mut |progress| seen.push(progress.done),
        )?;
        Ok(seen)
    }

    #[test]
    fn passing_failures_are_retried_and_only_the_file_is_left() {
        let folder = tempfile::tempdir().unwrap();
        let seen = install(
            &[&ABC],
            &[(503, "..."), (200, "a"), (200, "abc")],
            folder.path(),
        )
        .unwrap();
        assert_eq!(seen, [0, 0, 0, 3]);
        assert_eq!(fs::read(folder.path().join("abc.gz")).unwrap(), b"abc");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn one_wrong_sum_saves_no_file_and_shows_no_password() {
        let folder = tempfile::tempdir().unwrap();
        let error = install(&[&ABC, &ABC], &[(200, "abc"), (200, "abd")], folder.path())
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("SHA-256") && !error.contains("secret"),
            "{error}"
        );
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}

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
    /// The wait before the second attempt, and half that before the third.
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
                     or put in the folder {}:\n  {}",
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

//! Downloads that go on where they broke off. A file gets its name only once its SHA-256 is right.

mod partial;
mod proxy;
mod published;
#[cfg(test)]
mod tests;

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use sha2::{Digest, Sha256};
use ureq::http::{Response, StatusCode, header};
use ureq::tls::TlsConfig;
use ureq::{Agent, Body, Proxy};

use self::partial::Partial;
use self::published::Published;
use crate::error::Error;
use crate::images::catalogue;
use crate::progress::Progress;
use crate::read::input::is_web_page;
use crate::spec::ImageSet;

/// Attempts in a row that get no further.
const ATTEMPTS: u32 = 3;
const TIMEOUT: Option<Duration> = Some(Duration::from_secs(30));
const PIECE_BYTES: u64 = 1 << 16;

/// Downloads the files of `set` with these `names` into `folder`, from the set's own address or else
/// from a `mirror`, and through the proxy that the usual variables name, if any.
pub(crate) fn fetch(
    set: ImageSet,
    names: &[&str],
    mirror: Option<&str>,
    folder: &Path,
    progress: &mut dyn FnMut(Progress<'_>),
) -> Result<(), Error> {
    let files = published::files(set).iter();
    let wanted: Vec<_> = files.filter(|file| names.contains(&file.name)).collect();
    let addresses = match mirror.map(|mirror| mirror.trim_end_matches('/')) {
        Some(mirror) => vec![format!("{mirror}/{}/", set.name()), format!("{mirror}/")],
        None => vec![catalogue::address(set).to_owned()],
    };
    let downloader = Downloader::new(proxy::from_env(), Duration::from_millis(500));
    downloader.install(&wanted, &addresses, folder, progress)
}

struct Downloader {
    agent: Agent,
    /// The wait before the second attempt, and twice that before the third.
    pause: Duration,
}

enum Failure {
    /// Worth another attempt.
    Transient(String),
    /// Worth trying the next address.
    NotThere(String),
    /// The bytes are wrong, which may be the fault of those kept from before.
    Stale(String),
    Final(String),
    Unwritable(io::Error),
}

impl Downloader {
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
            .timeout_resolve(TIMEOUT)
            .timeout_connect(TIMEOUT)
            .timeout_per_read(TIMEOUT)
            .timeout_per_write(TIMEOUT);
        Self {
            agent: config.build().new_agent(),
            pause,
        }
    }

    /// Puts `files` into `folder`, each from the first of `addresses` that has it.
    fn install(
        &self,
        files: &[&Published],
        addresses: &[String],
        folder: &Path,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<(), Error> {
        let new_folders: Vec<&Path> = folder
            .ancestors()
            .take_while(|path| !path.exists())
            .collect();
        for (index, file) in files.iter().enumerate() {
            if let Err((url, failure)) = self.obtain(file, addresses, folder, progress) {
                // This removes only those that are empty.
                new_folders
                    .iter()
                    .for_each(|path| drop(fs::remove_dir(path)));
                return Err(explain(failure, &url, &files[index..], folder));
            }
        }
        Ok(())
    }

    /// Saves one file, or returns the last address tried and why it failed.
    fn obtain(
        &self,
        file: &Published,
        addresses: &[String],
        folder: &Path,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<(), (String, Failure)> {
        let load = || Partial::load(folder, file.name, file.bytes);
        let mut partial = load();
        let mut furthest = partial.len();
        let mut has_restarted = false;
        let (mut address, mut failures) = (0, 0);
        loop {
            let url = format!("{}{}", addresses[address], file.name);
            let Err(failure) = self.attempt(file, &url, partial, progress) else {
                return Ok(());
            };
            partial = load();
            // Only a real gain counts, so that a trickle cannot go on for ever.
            if partial.len() > furthest + file.bytes / 1000 {
                furthest = partial.len();
                failures = 0;
            }
            match failure {
                Failure::NotThere(_) if address + 1 < addresses.len() => address += 1,
                Failure::Stale(_) if !has_restarted => {
                    has_restarted = true;
                    furthest = 0;
                }
                Failure::Transient(_) if failures + 1 < ATTEMPTS => {
                    failures += 1;
                    thread::sleep(self.pause * failures);
                }
                _ => return Err((url, failure)),
            }
        }
    }

    fn attempt(
        &self,
        file: &Published,
        url: &str,
        mut partial: Partial<'_>,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<(), Failure> {
        let total = file.bytes;
        let resumed_at = partial.len();
        let mut report = |done| {
            progress(Progress {
                file: file.name,
                resumed_at,
                done,
                total,
            })
        };
        report(resumed_at);
        let mut request = self.agent.get(url);
        if resumed_at > 0 {
            request = request.header(header::RANGE, format!("bytes={resumed_at}-"));
        }
        let response = match request.call() {
            // The server has nothing beyond what is here.
            Err(ureq::Error::StatusCode(416)) => return verify(file, partial, Ending::Whole, true),
            other => other.map_err(classify)?,
        };
        let Some(start) = first_byte(&response).filter(|&start| start <= resumed_at) else {
            partial.discard();
            return Err(Failure::Stale(
                "the server sent another part than was asked for".into(),
            ));
        };
        partial.bytes.truncate(start as usize);

        // One byte more than expected shows a file to be wrong, however long it goes on.
        let mut body = response.into_body().into_reader().take(total + 1 - start);
        let mut piece = Vec::new();
        let ending = loop {
            let read = body.by_ref().take(PIECE_BYTES).read_to_end(&mut piece);
            if partial.len() == 0 && is_web_page(&piece) {
                let why = "the server sent a web page instead, as a network's sign-in page does";
                return Err(Failure::Final(why.into()));
            }
            if !piece.is_empty() {
                partial.append(&piece).map_err(Failure::Unwritable)?;
                report(partial.len());
            }
            match read {
                Ok(0) => break Ending::Closed,
                Ok(_) => piece.clear(),
                Err(_) => break Ending::Broken,
            }
        };
        verify(file, partial, ending, start > 0)
    }
}

/// How the server's answer ended.
#[derive(PartialEq)]
enum Ending {
    /// It says that its file has no more bytes.
    Whole,
    /// In good order, though perhaps early.
    Closed,
    Broken,
}

/// Where the body starts in the file. A server that ignores the range sends it from the start.
fn first_byte(response: &Response<Body>) -> Option<u64> {
    if response.status() != StatusCode::PARTIAL_CONTENT {
        return Some(0);
    }
    let range = response
        .headers()
        .get(header::CONTENT_RANGE)?
        .to_str()
        .ok()?;
    range
        .strip_prefix("bytes ")?
        .split_once('-')?
        .0
        .parse()
        .ok()
}

/// Saves a file that is right, keeps one that may yet be, and discards any other.
fn verify(
    file: &Published,
    partial: Partial<'_>,
    ending: Ending,
    is_resumed: bool,
) -> Result<(), Failure> {
    let digest = Sha256::digest(&partial.bytes);
    let sum: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    if file.sums.contains(&sum.as_str()) {
        return partial.finish().map_err(Failure::Unwritable);
    }
    let (length, total) = (partial.len(), file.bytes);
    if length < total && ending != Ending::Whole {
        let or_wrong = if ending == Ending::Closed {
            ", or is another file"
        } else {
            ""
        };
        return Err(Failure::Transient(format!(
            "it was cut short at {length} of {total} bytes{or_wrong}"
        )));
    }
    partial.discard();
    let why = if length > total {
        format!("it is longer than the {total} bytes of the real file, so its SHA-256 is wrong")
    } else {
        format!("its SHA-256 is {sum}, not {}", file.sums[0])
    };
    Err(if is_resumed {
        Failure::Stale(why)
    } else {
        Failure::Final(why)
    })
}

fn classify(error: ureq::Error) -> Failure {
    let answer = |code| format!("the server answered with HTTP status {code}");
    match error {
        ureq::Error::StatusCode(code @ (408 | 429 | 500..)) => Failure::Transient(answer(code)),
        ureq::Error::StatusCode(code) => Failure::NotThere(answer(code)),
        ureq::Error::BadUri(_) | ureq::Error::Http(_) => {
            Failure::Final("that is not an address that starts with http:// or https://".into())
        }
        other => Failure::Transient(format!("the connection failed ({other})")),
    }
}

fn explain(failure: Failure, url: &str, missing: &[&Published], folder: &Path) -> Error {
    let mut why = match failure {
        Failure::Transient(why) => format!("{why}, after {ATTEMPTS} attempts"),
        Failure::NotThere(why) | Failure::Stale(why) | Failure::Final(why) => why,
        Failure::Unwritable(error) => {
            let problem = format!("cannot be written to ({error}); choose another with --data-dir");
            return Error::at(folder, problem);
        }
    };
    if proxy::is_only_socks() {
        why += ".\nThe SOCKS proxy that is set cannot be used; name an HTTP proxy in HTTPS_PROXY";
    }
    let names: Vec<_> = missing.iter().map(|file| file.name).collect();
    let problem = format!(
        "{why}.\nTry again, which goes on from what has arrived; set SHARPLAW_DATA_MIRROR to another \
         address; or put these into the folder {}:\n  {}",
        folder.display(),
        names.join("\n  ")
    );
    Error::Download {
        url: without_password(url),
        problem,
    }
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

//! Downloads, from servers that these tests start on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{env, fs, thread};

use crate::support::{Finished, Scratch, rows};

const FIRST: &str = "train-images-idx3-ubyte.gz";
const FIRST_BYTES: usize = 9_912_422;

const CONFIG: &str = "trials = 1
[data]
source = 'mnist'
n = 20
[model]
kind = 'rf'
activation = 'tanh'
k = 50";

/// A status, the length announced, and the bytes sent.
type Answer = (u16, usize, Vec<u8>);

struct Server {
    url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Answers by path. Asked as a proxy, it answers for itself and connects to nobody.
    fn start(answer: impl Fn(&str) -> Answer + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
                while let Some(request) = lines.next() {
                    lines.find(String::is_empty);
                    if request.starts_with("CONNECT") {
                        (&stream).write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
                        continue;
                    }
                    let path = request.split(' ').nth(1).unwrap();
                    log.lock().unwrap().push(path.to_owned());
                    let (status, length, body) = answer(path);
                    let head = format!(
                        "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
                    );
                    // The client hangs up on a file that is too long.
                    let _ = (&stream).write_all(&[head.into_bytes(), body].concat());
                    break;
                }
            }
        });
        Self { url, requests }
    }

    fn of_folder(folder: PathBuf) -> Self {
        Self::start(move |path| match fs::read(folder.join(&path[1..])) {
            Ok(bytes) => (200, bytes.len(), bytes),
            Err(_) => (404, 0, Vec::new()),
        })
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    /// The executable, allowed to download from this server alone.
    fn client(&self, scratch: &Scratch, args: &[&str]) -> Command {
        let mut command = scratch.command(args);
        command
            .env("SHARPLAW_DATA_MIRROR", &self.url)
            .env_remove("SHARPLAW_OFFLINE");
        for name in ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"] {
            command.env_remove(name).env_remove(name.to_lowercase());
        }
        command
    }
}

const FETCH: &[&str] = &["data", "fetch", "mnist", "--data-dir", "sets"];

#[test]
fn a_bad_download_is_explained_tried_boundedly_and_never_takes_the_files_name() {
    let page = b"<!DOCTYPE html><title>Sign in</title>".to_vec();
    let cases = [
        (
            (200, FIRST_BYTES, vec![1; 1000]),
            "cut short at 1000 of 9912422 bytes",
            3,
        ),
        (
            (200, FIRST_BYTES, vec![1; FIRST_BYTES]),
            "its SHA-256 is",
            1,
        ),
        (
            (200, 2 * FIRST_BYTES, vec![1; 2 * FIRST_BYTES]),
            "longer than",
            1,
        ),
        ((200, page.len(), page), "a web page", 1),
        ((503, 0, Vec::new()), "status 503, after 3 attempts", 3),
        ((404, 0, Vec::new()), "status 404", 2),
    ];
    for (answer, cause, requests) in cases {
        let (scratch, server) = (Scratch::new(), Server::start(move |_| answer.clone()));
        Finished::of(&mut server.client(&scratch, FETCH))
            .exits(2)
            .says(cause)
            .says(FIRST);
        assert_eq!(server.requests().len(), requests, "{cause}");
        assert!(!scratch.path(&format!("sets/mnist/{FIRST}")).exists());
        assert_eq!(scratch.path("sets").exists(), cause.contains("cut short"));
    }
}

#[test]
fn a_mirror_is_asked_for_the_sets_own_folder_and_then_for_its_top() {
    let (scratch, server) = (Scratch::new(), Server::start(|_| (404, 0, Vec::new())));
    scratch.write("c.toml", CONFIG);
    Finished::of(&mut server.client(&scratch, &["run", "c.toml"]))
        .exits(2)
        .says("cannot download");
    assert_eq!(
        server.requests(),
        [format!("/mnist/{FIRST}"), format!("/{FIRST}")]
    );
    assert!(!scratch.path("runs").exists());
}

#[test]
fn offline_asks_nobody_and_says_which_files_belong_where() {
    let (scratch, server) = (Scratch::new(), Server::start(|_| (404, 0, Vec::new())));
    scratch.write("c.toml", CONFIG);
    scratch.write(&format!("sets/mnist/{FIRST}"), "");
    let run = ["run", "c.toml", "--data-dir", "sets", "--offline"];
    let refusal = Finished::of(&mut server.client(&scratch, &run)).exits(2);
    insta::assert_snapshot!(refusal.stderr.replace('\\', "/"));
    Finished::of(server.client(&scratch, FETCH).env("SHARPLAW_OFFLINE", "1"))
        .exits(2)
        .says("mnist is missing");
    assert!(server.requests().is_empty());
}

#[test]
fn the_proxy_variables_are_honoured() {
    let scratch = Scratch::new();
    let mirror = Server::start(|_| (404, 0, Vec::new()));
    let proxy = Server::start(|_| (410, 0, Vec::new()));
    let mut command = mirror.client(&scratch, FETCH);
    Finished::of(command.env("http_proxy", &proxy.url))
        .exits(2)
        .says("status 410");
    assert!(mirror.requests().is_empty());
    Finished::of(command.env("no_proxy", "127.0.0.1"))
        .exits(2)
        .says("status 404");
}

#[test]
fn a_socks_proxy_does_not_hide_an_http_proxy() {
    let scratch = Scratch::new();
    let mirror = Server::start(|_| (404, 0, Vec::new()));
    let proxy = Server::start(|_| (410, 0, Vec::new()));
    let socks = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut command = mirror.client(&scratch, FETCH);
    command.env(
        "ALL_PROXY",
        format!("socks5://{}", socks.local_addr().unwrap()),
    );
    Finished::of(&mut command)
        .exits(2)
        .says("status 404")
        .says("SOCKS proxy");
    let with_password = proxy.url.replace("//", "//me:p%40ss@");
    Finished::of(command.env("HTTPS_PROXY", with_password))
        .exits(2)
        .says("status 410");
    Finished::of(command.env("NO_PROXY", "localhost, 127.0.0.1"))
        .exits(2)
        .says("status 404");
}

#[test]
fn a_download_that_an_earlier_run_began_is_resumed() {
    let (scratch, server) = (Scratch::new(), Server::start(|_| (404, 0, Vec::new())));
    let part = scratch.write(&format!("sets/mnist/{FIRST}.part"), vec![1; 2000]);
    Finished::of(&mut server.client(&scratch, FETCH))
        .exits(2)
        .says(&format!("resuming {FIRST} at 2.00 kB of 9.91 MB"));
    assert_eq!(fs::read(part).unwrap().len(), 2000);
}

#[test]
fn tls_is_set_up_and_refuses_a_server_that_does_not_speak_it() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
        }
    });
    let (scratch, server) = (
        Scratch::new(),
        Server {
            url,
            requests: Arc::default(),
        },
    );
    Finished::of(&mut server.client(&scratch, FETCH))
        .exits(2)
        .says("the connection failed");
}

#[test]
#[ignore = "needs MNIST under SHARPLAW_DATA_DIR"]
fn a_run_on_a_fresh_machine_fetches_its_dataset_once() {
    let real = PathBuf::from(env::var_os("SHARPLAW_DATA_DIR").expect("SHARPLAW_DATA_DIR is set"));
    let (scratch, server) = (Scratch::new(), Server::of_folder(real));
    scratch.write("c.toml", CONFIG);
    Finished::of(&mut server.client(&scratch, &["run", "c.toml"]))
        .exits(0)
        .says("downloading");
    assert_eq!(rows(&scratch.path("runs/c/results.csv"))[0]["d"], "784");
    let again = Finished::of(&mut server.client(&scratch, &FETCH[..3])).exits(0);
    assert_eq!(fs::read_dir(again.stdout.trim()).unwrap().count(), 4);
    assert_eq!(server.requests().len(), 4);
}

#[test]
#[ignore = "needs Debian's dataset-fashion-mnist"]
fn debians_fashion_mnist_can_be_a_mirror() {
    let (scratch, server) = (
        Scratch::new(),
        Server::of_folder(crate::data_files::DEBIAN_FASHION_MNIST.into()),
    );
    let fetched =
        Finished::of(&mut server.client(&scratch, &["data", "fetch", "fashion-mnist"])).exits(0);
    assert!(fetched.stdout.trim().ends_with("fashion-mnist"));
}

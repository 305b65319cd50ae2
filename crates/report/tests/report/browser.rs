//! The page in a real browser, driven through its DevTools pipe.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::page::full_run;

/// Only so that a browser that hangs fails the test.
const PATIENCE: Duration = Duration::from_secs(120);

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --remote-debugging-pipe";

struct Browser {
    process: Child,
    messages: Receiver<Value>,
    events: Vec<Value>,
    session: Option<Value>,
    _profile: tempfile::TempDir,
}

impl Browser {
    fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        // Chromium takes commands on descriptor 3 and answers on 4.
        let mut process = Command::new("sh")
            .args([
                "-c",
                "exec chromium \"$@\" 3<&0 4>&1 0</dev/null 1>&2",
                "sh",
            ])
            .args(FLAGS.split_whitespace())
            .arg("--host-resolver-rules=MAP * ~NOTFOUND")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            // It refuses to start as root with its sandbox on.
            .args(is_root.then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap()).split(0);
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            let mut answers = answers.map_while(Result::ok);
            answers.try_for_each(|bytes| sender.send(serde_json::from_slice(&bytes).unwrap()))
        });
        let mut browser = Self {
            process,
            messages,
            events: Vec::new(),
            session: None,
            _profile: profile,
        };
        let tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let tab = json!({ "targetId": tab["targetId"], "flatten": true });
        browser.session = Some(browser.call("Target.attachToTarget", tab)["sessionId"].take());
        for domain in ["Page", "Network", "Log", "Runtime"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    fn send(&mut self, method: &str, params: Value) {
        let mut command = json!({ "id": 1, "method": method, "params": params });
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        // A browser that is gone shows in the answer that does not come.
        let _ = write!(self.process.stdin.as_ref().unwrap(), "{command}\0");
    }

    fn receive(&self) -> Value {
        let message = self.messages.recv_timeout(PATIENCE);
        message.expect("`chromium` is on the PATH and answers")
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        loop {
            let mut message = self.receive();
            if message["id"] == 1 {
                assert!(message["error"].is_null(), "{message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn events(&self, method: &str) -> Vec<&Value> {
        let events = self.events.iter().filter(|event| event["method"] == method);
        events.map(|event| &event["params"]).collect()
    }

    fn open(&mut self, url: &str) {
        self.events.clear();
        self.call("Page.navigate", json!({ "url": url }));
        let is_loaded = "location.protocol == 'file:' && document.readyState == 'complete'";
        while self.evaluate(is_loaded) != true {
            self.events.push(self.receive());
        }
    }

    fn evaluate(&mut self, expression: &str) -> Value {
        let request = json!({ "expression": expression, "returnByValue": true });
        self.call("Runtime.evaluate", request)["result"]["value"].take()
    }

    /// Clicks a heading with the mouse, and returns the entries under it.
    fn sort_by(&mut self, column: &str) -> Vec<String> {
        let heading = format!(
            "[...document.querySelectorAll('#table th')].find(th => th.textContent == '{column}')"
        );
        self.evaluate(&format!("{heading}.scrollIntoView({{ block: 'center' }})"));
        let area = self.evaluate(&format!("{heading}.getBoundingClientRect().toJSON()"));
        let [x, y] = ["x", "y"].map(|side| area[side].as_f64().unwrap() + 5.0);
        for kind in ["mousePressed", "mouseReleased"] {
            let click = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", click);
        }
        let rows = "[...document.querySelector('#table tbody').rows]";
        let entries = format!("{rows}.map(row => row.cells[{heading}.cellIndex].textContent)");
        serde_json::from_value(self.evaluate(&entries)).unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.session = None;
        self.send("Browser.close", json!({}));
        if std::thread::panicking() {
            let _ = self.process.kill();
        }
        let _ = self.process.wait();
    }
}

#[test]
#[ignore = "needs chromium"]
fn the_page_sorts_fits_a_phone_logs_nothing_and_asks_for_no_other_file() {
    let markup = "</script></svg><img src=x onerror=console.error(1)>";
    let output = full_run(markup);
    output.save("page");
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("report.html");
    std::fs::write(&page, output.bytes("report.html")).unwrap();
    let url = format!("file://{}", page.display());
    let mut browser = Browser::start();
    browser.open(&url);
    assert_eq!(
        browser.evaluate("document.title"),
        format!("title {markup}")
    );
    assert_eq!(browser.evaluate("document.images.length"), 0);

    let mut widths = ["90", "90", "200", "200", "1000", "1000", "inf", "inf"];
    assert_eq!(browser.sort_by("k"), widths);
    widths.reverse();
    assert_eq!(browser.sort_by("k"), widths);
    for sign in [1.0, -1.0] {
        let mut entries = browser.sort_by("sensitivity");
        assert_eq!(entries.pop().unwrap(), "", "the failed cell is last");
        let mean = |entry: &String| entry.split(' ').next().unwrap().parse::<f64>().unwrap();
        assert!(
            entries.iter().map(|entry| sign * mean(entry)).is_sorted(),
            "{entries:?}"
        );
    }
    assert_eq!(browser.sort_by("activation")[4..], ["tanh"; 4]);

    let phone = json!({ "width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": true });
    browser.call("Emulation.setDeviceMetricsOverride", phone);
    assert_eq!(
        browser.evaluate("document.documentElement.scrollWidth"),
        360
    );

    let requests = browser.events("Network.requestWillBeSent");
    let urls = requests
        .iter()
        .map(|event| event["request"]["url"].as_str().unwrap());
    assert_eq!(
        urls.filter(|url| !url.starts_with("data:"))
            .collect::<Vec<_>>(),
        [url]
    );
    for noise in [
        "Log.entryAdded",
        "Runtime.exceptionThrown",
        "Runtime.consoleAPICalled",
    ] {
        assert!(
            browser.events(noise).is_empty(),
            "{:?}",
            browser.events(noise)
        );
    }
}

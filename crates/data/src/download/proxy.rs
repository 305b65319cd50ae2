//! The proxy that the environment names.
//!
//! ureq's own choice is the first variable that parses. If that is a SOCKS proxy, which this build
//! cannot speak to, it connects directly and never tries an HTTP proxy in a later variable.

use std::env;

use ureq::{Proxy, ProxyProtocol};

const VARIABLES: [&str; 6] = [
    "ALL_PROXY",
    "all_proxy",
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
];

fn named() -> impl Iterator<Item = Proxy> {
    let addresses = VARIABLES.iter().filter_map(|name| env::var(name).ok());
    addresses.filter_map(|address| Proxy::new(&address).ok())
}

fn is_http(proxy: &Proxy) -> bool {
    matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https)
}

/// The first HTTP proxy, with the exceptions in `NO_PROXY`.
pub(super) fn from_env() -> Option<Proxy> {
    let proxy = named().find(is_http)?;
    // Only a builder takes exceptions.
    let mut builder = Proxy::builder(proxy.protocol())
        .host(proxy.host())
        .port(proxy.port());
    if let Some(username) = proxy.username() {
        builder = builder.username(username);
    }
    if let Some(password) = proxy.password() {
        builder = builder.password(password);
    }
    let exceptions = env::var("NO_PROXY").or_else(|_| env::var("no_proxy"));
    for host in exceptions.unwrap_or_default().split(',') {
        builder = builder.no_proxy(host.trim());
    }
    builder.build().ok()
}

/// Whether proxies are set, but none that can be used.
pub(super) fn is_only_socks() -> bool {
    named().next().is_some() && !named().any(|proxy| is_http(&proxy))
}

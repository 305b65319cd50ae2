//! The files built into the binary and the library, as (path, text) in order of path.

/// The standard manifests, such as `tanh.toml`.
pub const PLUGINS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/plugins.rs"));

/// The shipped configs, by their path under `configs/`.
pub const CONFIGS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/configs.rs"));

//! Reads and checks sharplaw experiments written in TOML.

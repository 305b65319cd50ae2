//! The `sharplaw` binary.

fn main() {}

//! The C ABI of sharplaw's native activations, with a safe Rust trait and export macro.

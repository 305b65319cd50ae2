//! The `sharplaw` binary.

use sharplaw::embedded;

fn main() -> std::process::ExitCode {
    sharplaw_cli::main(&sharplaw_cli::Context {
        plugins: embedded::PLUGINS,
        configs: embedded::CONFIGS,
    })
}

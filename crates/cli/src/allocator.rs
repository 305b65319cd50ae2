//! Keeps glibc's allocator from holding freed matrices, where the budget has no room for them.
//!
//! Once it has freed a block of up to 32 MiB, glibc serves such blocks from each thread's heap and
//! keeps them there. That can double a small run's memory. A fixed threshold prevents it, at the
//! price of clearing fresh pages more often, and is read only when a program starts.

use crate::flags::MachineFlags;

/// Replaces the process by one with a fixed threshold, if the budget is tight. This must come before
/// any input is read.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn restart_if_tight(machine: &MachineFlags) {
    use std::env;
    use std::os::unix::process::CommandExt;

    const THRESHOLD: &str = "MALLOC_MMAP_THRESHOLD_";
    const TIGHT_BYTES_A_THREAD: u64 = 256 << 20;

    let threads = machine.threads.map(usize::from);
    let share = sharplaw_runner::Resources::memory_a_thread(machine.memory, threads);
    if share >= TIGHT_BYTES_A_THREAD || env::var_os(THRESHOLD).is_some() {
        return;
    }
    let Ok(invocation) = crate::invocation::Invocation::current() else {
        return;
    };
    let mut command = std::process::Command::new(invocation.program);
    command.args(invocation.prefix).args(invocation.arguments);
    command.env(THRESHOLD, (1 << 20).to_string());
    command.env("MALLOC_TRIM_THRESHOLD_", (2 << 20).to_string());
    // This returns only if it fails, and then the run goes on as it is.
    let _ = command.exec();
}

/// Other allocators have no such threshold.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn restart_if_tight(_machine: &MachineFlags) {}

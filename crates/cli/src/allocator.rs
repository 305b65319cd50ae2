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
    const TRIM: &str = "MALLOC_TRIM_THRESHOLD_";
    // A thread keeps up to about ten blocks, which are then 4% of its share.
    const BLOCKS_A_SHARE: u64 = 256;

    let threads = machine.threads.map(usize::from);
    let share = sharplaw_runner::Resources::memory_a_thread(machine.memory, threads);
    let ample = match machine.memory {
        Some(_) => BLOCKS_A_SHARE * (32 << 20),
        // The default budget leaves a fifth of the memory, which has room for them sooner.
        None => 2 << 30,
    };
    if share >= ample || env::var_os(THRESHOLD).is_some() {
        return;
    }
    let Ok(invocation) = crate::invocation::Invocation::current() else {
        return;
    };
    let mut command = std::process::Command::new(invocation.program);
    command.args(invocation.prefix).args(invocation.arguments);
    let largest_kept = (share / BLOCKS_A_SHARE).max(1 << 20);
    command.env(THRESHOLD, largest_kept.to_string());
    if env::var_os(TRIM).is_none() {
        command.env(TRIM, (2 * largest_kept).to_string());
    }
    // This returns only if it fails, and then the run goes on as it is.
    let _ = command.exec();
}

/// Other allocators have no such threshold.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn restart_if_tight(_machine: &MachineFlags) {}

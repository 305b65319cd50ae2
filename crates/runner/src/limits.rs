//! The cores and memory that this process may use.
//!
//! A cluster grants a corner of a large node, and says so in several ways, any of which may be
//! the only one. Every limit that can be found is read, and the tightest wins.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, fs, thread};

/// The share of the memory limit that a run plans for. The rest absorbs the estimate's error.
pub(crate) const MEMORY_SHARE: f64 = 0.8;

const MIB: u64 = 1 << 20;

/// Assumed where the system does not tell.
const UNKNOWN_MEMORY: u64 = 8 << 30;

/// What the origin of a limit on address space is called.
pub(crate) const ULIMIT: &str = "ulimit";

/// A waiting worker runs other tasks on its own stack, whole trials among them.
pub(crate) const STACK_BYTES: u64 = 8 * MIB;

/// The address space of one of glibc's malloc arenas. Each thread gets one.
const ARENA_BYTES: u64 = 64 * MIB;

/// The program's own code, and the stacks of the threads that do not compute.
const PROGRAM_BYTES: u64 = 64 * MIB;

/// Assumed where the system does not tell.
const UNKNOWN_CACHE: u64 = 32 * MIB;

/// Whether the process is another program's, whose own memory counts against every limit.
pub(crate) static IS_HOSTED: AtomicBool = AtomicBool::new(false);

/// Reads an environment variable or, for an absolute path, a file. Tests pass their own.
type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

fn system(name: &str) -> Option<String> {
    match name.starts_with('/') {
        true => fs::read_to_string(name).ok(),
        false => env::var(name).ok(),
    }
}

/// The cores granted. The standard library follows affinity and cgroup quotas.
pub(crate) fn cores() -> usize {
    let visible = thread::available_parallelism().map_or(1, usize::from);
    slurm_cores(&system).map_or(visible, |granted| visible.min(granted as usize))
}

/// The tightest limit on memory in bytes, and what sets it.
pub(crate) fn memory(threads: usize) -> (u64, &'static str) {
    tightest_memory(&system, threads)
}

fn tightest_memory(lookup: Lookup, threads: usize) -> (u64, &'static str) {
    let resident = held(lookup, "RssAnon:");
    let left = |limit: Option<u64>| Some(limit?.saturating_sub(resident));
    let limits = [
        (left(installed(lookup)), "this machine"),
        (left(cgroup(lookup)), "the cgroup"),
        (
            AddressSpace::read(lookup).map(|space| space.usable(threads)),
            ULIMIT,
        ),
        (left(slurm_memory(lookup)), "the Slurm job"),
    ];
    let known = limits.into_iter();
    let known = known.filter_map(|(bytes, origin)| Some((bytes?, origin)));
    known.min().unwrap_or((UNKNOWN_MEMORY, "a guess"))
}

/// The bytes that a host holds already, by one of the measures in its status.
fn held(lookup: Lookup, measure: &str) -> u64 {
    let status = IS_HOSTED.load(Relaxed).then(|| lookup("/proc/self/status"));
    let kibibytes = status.flatten().and_then(|status| field(&status, measure));
    1024 * kibibytes.unwrap_or(0)
}

/// A whole number, where zero, `max` and `unlimited` all mean no limit.
fn positive(text: &str) -> Option<u64> {
    text.trim().parse().ok().filter(|&number| number > 0)
}

/// The number after `label` in a table such as /proc/meminfo.
fn field(table: &str, label: &str) -> Option<u64> {
    let rest = table.lines().find_map(|line| line.strip_prefix(label))?;
    positive(rest.split_whitespace().next()?)
}

fn installed(lookup: Lookup) -> Option<u64> {
    if cfg!(target_os = "macos") {
        let sysctl = Command::new("sysctl").args(["-n", "hw.memsize"]).output();
        return positive(&String::from_utf8_lossy(&sysctl.ok()?.stdout));
    }
    Some(field(&lookup("/proc/meminfo")?, "MemTotal:")? * 1024)
}

/// The least limit of this process's cgroup and its ancestors, in either version. Slurm sets it
/// on the job, two levels above the task, and a container shows its own group as the root.
fn cgroup(lookup: Lookup) -> Option<u64> {
    let mut limits = Vec::new();
    for line in lookup("/proc/self/cgroup")?.lines() {
        let [_, controllers, group] = line.splitn(3, ':').collect::<Vec<_>>()[..] else {
            continue;
        };
        let (mount, files): (_, &[_]) = if controllers.is_empty() {
            ("/sys/fs/cgroup", &["memory.max", "memory.high"])
        } else if controllers.split(',').any(|name| name == "memory") {
            ("/sys/fs/cgroup/memory", &["memory.limit_in_bytes"])
        } else {
            continue;
        };
        for ancestor in Path::new(group).ancestors() {
            let ancestor = ancestor.to_string_lossy();
            let folder = format!("{mount}{}", ancestor.trim_end_matches('/'));
            let read = |file| positive(&lookup(&format!("{folder}/{file}"))?);
            limits.extend(files.iter().filter_map(read));
        }
    }
    limits.into_iter().min()
}

/// The limits of `ulimit -v` and `-d`, which count memory that is reserved and never filled.
pub(crate) struct AddressSpace {
    mapped: Option<u64>,
    writable: Option<u64>,
    /// For each thread that multiplies matrices, faer reserves twice the last-level cache.
    packing: u64,
}

impl AddressSpace {
    /// The process's limits, if it has either.
    pub fn of_process() -> Option<Self> {
        Self::read(&system)
    }

    fn read(lookup: Lookup) -> Option<Self> {
        let limits = lookup("/proc/self/limits")?;
        let cache = lookup("/sys/devices/system/cpu/cpu0/cache/index3/size");
        let cache = cache.and_then(|size| positive(size.trim().strip_suffix('K')?));
        let left = |limit, usage| Some(field(&limits, limit)?.saturating_sub(held(lookup, usage)));
        let space = Self {
            mapped: left("Max address space", "VmSize:"),
            writable: left("Max data size", "VmData:"),
            packing: 2 * cache.map_or(UNKNOWN_CACHE, |kibibytes| kibibytes * 1024),
        };
        space.mapped.or(space.writable).map(|_| space)
    }

    /// What so many threads reserve, as `-v` and as `-d` count it.
    fn reserved(&self, threads: usize) -> (u64, u64) {
        let threads = threads as u64;
        let writable = threads * (STACK_BYTES + self.packing + 2 * MIB) + 8 * MIB;
        // Each trial in flight has a thread of its own, and an arena is mapped twice over at first.
        let arenas = (2 * threads + 1) * ARENA_BYTES;
        (writable + arenas + PROGRAM_BYTES, writable)
    }

    pub fn reserved_for_one_thread(&self) -> u64 {
        let (mapped, writable) = self.reserved(1);
        if self.mapped.is_some() {
            mapped
        } else {
            writable
        }
    }

    /// The bytes that are left for the work.
    pub fn usable(&self, threads: usize) -> u64 {
        let (mapped, writable) = self.reserved(threads);
        let left = |limit: Option<u64>, reserved: u64| {
            limit.map_or(u64::MAX, |limit| limit.saturating_sub(reserved))
        };
        left(self.mapped, mapped).min(left(self.writable, writable))
    }
}

fn slurm_cores(lookup: Lookup) -> Option<u64> {
    let names = ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"];
    names.iter().find_map(|name| positive(&lookup(name)?))
}

fn slurm_memory(lookup: Lookup) -> Option<u64> {
    let mebibytes = |name| positive(&lookup(name)?);
    let cores = slurm_cores(lookup).unwrap_or(1);
    let by_core = mebibytes("SLURM_MEM_PER_CPU").map(|each| each.saturating_mul(cores));
    let granted = mebibytes("SLURM_MEM_PER_NODE").or(by_core)?;
    Some(granted.saturating_mul(MIB))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    const GIB: u64 = 1 << 30;

    /// The limit on a node of 512 GiB that also shows these variables and files.
    fn limit(entries: &[(&str, &str)]) -> (u64, &'static str) {
        let node = [("/proc/meminfo", "MemTotal:  536870912 kB\nMemFree: 1 kB\n")];
        let lookup = |name: &str| {
            let found = entries.iter().chain(&node).find(|entry| entry.0 == name);
            found.map(|entry| entry.1.to_owned())
        };
        tightest_memory(&lookup, 2)
    }

    #[test]
    fn an_unlimited_process_may_use_the_machine() {
        let unlimited = [
            ("/proc/self/cgroup", "4:memory:/\n0::/\n"),
            ("/sys/fs/cgroup/memory.max", "max\n"),
            (
                "/sys/fs/cgroup/memory/memory.limit_in_bytes",
                "9223372036854771712\n",
            ),
            (
                "/proc/self/limits",
                "Max address space  unlimited  unlimited  bytes\n",
            ),
            ("SLURM_MEM_PER_NODE", "0"),
        ];
        assert_eq!(limit(&unlimited), (512 * GIB, "this machine"));
    }

    #[test]
    fn an_ancestors_cgroup_limit_counts_in_version_2() {
        let entries = [
            ("/proc/self/cgroup", "0::/slurm/job_7/step_0/task_0\n"),
            (
                "/sys/fs/cgroup/slurm/job_7/step_0/task_0/memory.max",
                "max\n",
            ),
            ("/sys/fs/cgroup/slurm/job_7/memory.max", "2147483648\n"),
        ];
        assert_eq!(limit(&entries), (2 * GIB, "the cgroup"));
    }

    #[test]
    fn a_containers_cgroup_is_found_at_the_root_in_version_1() {
        let entries = [
            (
                "/proc/self/cgroup",
                "5:cpu:/docker/ab\n4:memory:/docker/ab\n",
            ),
            (
                "/sys/fs/cgroup/memory/memory.limit_in_bytes",
                "1073741824\n",
            ),
        ];
        assert_eq!(limit(&entries), (GIB, "the cgroup"));
    }

    #[test]
    fn slurm_grants_memory_by_node_or_by_core() {
        assert_eq!(limit(&[("SLURM_MEM_PER_NODE", "2048")]).0, 2 * GIB);
        let by_core = [
            ("SLURM_MEM_PER_CPU", "1024"),
            ("SLURM_CPUS_PER_TASK", "3"),
            ("SLURM_CPUS_ON_NODE", "12"),
        ];
        assert_eq!(limit(&by_core), (3 * GIB, "the Slurm job"));
    }

    #[test]
    fn a_limit_on_address_space_leaves_room_for_the_threads() {
        let limits = "Max data size  unlimited  unlimited  bytes\n\
                      Max address space  4294967296  unlimited  bytes\n";
        let cache = "/sys/devices/system/cpu/cpu0/cache/index3/size";
        let with_cache = |size| limit(&[("/proc/self/limits", limits), (cache, size)]);
        let (small, large) = (with_cache("32768K\n"), with_cache("262144K\n"));
        assert_eq!(small, ((4096 - 2 * 74 - 8 - 5 * 64 - 64) * MIB, "ulimit"));
        assert_eq!(small.0 - large.0, 2 * 2 * (256 - 32) * MIB);
    }
}

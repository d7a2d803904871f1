//! The memory that is really free. An allocation that fails aborts the process, and one that the
//! system overcommits gets it killed later, so a step that needs much memory asks here first.

use super::words::significant;
use super::{Error, Result};
use std::sync::atomic::{AtomicU64, Ordering};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// Asking the system reads several files, so it is asked only once claims have added up to this
/// many bytes.
const UNCHECKED_BYTES: u64 = 16 << 20;
/// Kept free for the unchecked claims, for small allocations that nobody claims, and for showing an
/// error.
const RESERVE_BYTES: f64 = 48e6;
/// A claim this small is granted out of the reserve, so that tiny jobs still run when memory is
/// short.
const TINY_CLAIM_BYTES: f64 = RESERVE_BYTES / 1000.0;

/// The remedy when memory grows with the rows. Another `filter` or `split` would need memory too,
/// so none is advised.
pub(crate) const FEWER_ROWS: &str = "work on a table with fewer rows, or close other programs";

/// The bytes that were claimed since the system was last asked. Memory is the whole process's, and
/// so is this count.
static UNCHECKED: AtomicU64 = AtomicU64::new(0);

/// Fails unless `bytes` more can be allocated now. Nothing is set aside, so call it just before the
/// allocation.
pub(crate) fn claim(bytes: f64, what: &str, remedy: &str) -> Result<()> {
    let counted = (bytes as u64).min(UNCHECKED_BYTES);
    if UNCHECKED.fetch_add(counted, Ordering::Relaxed) + counted < UNCHECKED_BYTES {
        return Ok(());
    }
    let free = (free_in_system().min(free_under_ulimit()) - RESERVE_BYTES).max(0.0);
    // With no room for another run of unchecked claims, the count stays full and the next claim
    // asks again.
    if bytes + UNCHECKED_BYTES as f64 <= free {
        UNCHECKED.store(0, Ordering::Relaxed);
    }
    if bytes <= free.max(TINY_CLAIM_BYTES) {
        return Ok(());
    }
    Err(Error::out_of_memory(format!(
        "there is not enough memory: {what} would need about {}, and {} is free; {remedy}",
        spelt(bytes),
        spelt(free)
    )))
}

fn spelt(bytes: f64) -> String {
    match bytes {
        1e9.. => format!("{:.1} GB", bytes / 1e9),
        1e7.. => format!("{:.0} MB", bytes / 1e6),
        _ => format!("{} MB", significant(bytes / 1e6, 2)),
    }
}

/// What the machine has left, swap included, within the limit of this process's control group (a
/// container's, say).
fn free_in_system() -> f64 {
    let mut system = System::new();
    system.refresh_memory();
    if system.total_memory() == 0 {
        return f64::INFINITY;
    }
    // macOS and Windows grow their swap on demand, so there only the machine's whole memory is a
    // firm bound.
    let unused = if cfg!(target_os = "linux") {
        system.available_memory()
    } else {
        system.total_memory()
    };
    let own_group = sysinfo::get_current_pid().ok().and_then(|pid| {
        let refresh = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, refresh);
        system.process(pid)?.cgroup_limits()
    });
    // A group's own `free_memory` counts cached files as used, though the kernel gives them up when
    // asked.
    let in_group = own_group
        .or_else(|| system.cgroup_limits())
        .filter(|group| group.total_memory < system.total_memory())
        .map_or(u64::MAX, |group| {
            group.total_memory.saturating_sub(group.rss)
        });
    (unused + system.free_swap()).min(in_group) as f64
}

/// The caps of `ulimit -v` and `ulimit -d` that are set, each with the line of /proc/self/status
/// that it bounds.
#[cfg(target_os = "linux")]
pub(crate) fn ulimits() -> impl Iterator<Item = (u64, &'static str)> {
    use rustix::process::{Resource, getrlimit};
    [(Resource::As, "VmSize:"), (Resource::Data, "VmData:")]
        .into_iter()
        .filter_map(|(resource, line)| Some((getrlimit(resource).current?, line)))
}

#[cfg(target_os = "linux")]
fn free_under_ulimit() -> f64 {
    /// These caps count a thread's whole stack, and a job may yet start two pools of threads: ours
    /// and Polars'.
    const STACK_BYTES_PER_CORE: f64 = 2.0 * 2.2e6;
    let free = |(cap, line): (u64, &str)| {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let kilobytes: f64 = status
            .split_once(line)?
            .1
            .split_whitespace()
            .next()?
            .parse()
            .ok()?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Some(cap as f64 - 1024.0 * kilobytes - STACK_BYTES_PER_CORE * cores as f64)
    };
    ulimits().filter_map(free).fold(f64::INFINITY, f64::min)
}

/// Other systems do not enforce such caps.
#[cfg(not(target_os = "linux"))]
fn free_under_ulimit() -> f64 {
    f64::INFINITY
}

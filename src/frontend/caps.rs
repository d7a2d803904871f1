//! Prepares the process to live under the caps that `ulimit` sets. It runs once, before any thread
//! starts.

pub(super) fn prepare() {
    // A write past `ulimit -f` then fails as any write can, where the signal would end the process.
    // SAFETY: ignoring a signal installs no handler.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if crate::base::memory::ulimits().next().is_some() {
        // glibc reserves 64 MB of addresses for each thread's arena, and keeps freed blocks of up
        // to 32 MB for reuse. A cap counts both as used. With one arena and a fixed threshold, what
        // is counted is what is in use.
        // SAFETY: these only set the allocator's parameters, and no other thread is running.
        unsafe {
            libc::mallopt(libc::M_ARENA_MAX, 1);
            libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        }
    }
}

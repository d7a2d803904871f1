//! Cancellation and progress, handed down from a front end to the passes over rows.

use super::error::catch_panic;
use super::{Error, Result};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

/// As much stack as a main thread has, since libraries' parsers recurse.
const STACK_BYTES: usize = 8 << 20;
/// Short enough that an interrupt seems immediate.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// How far a piece of work has come.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, such as "cross-validating".
    pub task: String,
    /// Units finished.
    pub done: usize,
    /// Units in all, or zero when that is unknown.
    pub total: usize,
}

#[derive(Default)]
struct Shared {
    stopped: AtomicBool,
    progress: Mutex<Option<Progress>>,
    #[cfg(test)]
    rows_read: std::sync::atomic::AtomicUsize,
}

/// Lets another thread watch and stop long work. Clones share one state; the default is watched by
/// nobody.
#[derive(Clone, Default)]
pub struct Control {
    shared: Option<Arc<Shared>>,
    quiet: bool,
}

impl Control {
    /// A control that can be stopped and that records progress.
    pub fn watched() -> Self {
        Self {
            shared: Some(Arc::default()),
            quiet: false,
        }
    }

    /// Asks the work to stop. It then returns an error for which [`Error::is_interrupted`] holds.
    pub fn stop(&self) {
        if let Some(shared) = &self.shared {
            shared.stopped.store(true, Ordering::Relaxed);
        }
    }

    /// The latest progress that the work reported.
    pub fn progress(&self) -> Option<Progress> {
        self.shared
            .as_ref()?
            .progress
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// Fails if the work was asked to stop.
    pub fn check(&self) -> Result<()> {
        match &self.shared {
            Some(shared) if shared.stopped.load(Ordering::Relaxed) => Err(Error::interrupted()),
            _ => Ok(()),
        }
    }

    /// Records progress.
    pub fn report(&self, task: &str, done: usize, total: usize) {
        if !self.quiet
            && let Some(shared) = &self.shared
        {
            let progress = Progress {
                task: task.to_owned(),
                done,
                total,
            };
            *shared
                .progress
                .lock()
                .unwrap_or_else(PoisonError::into_inner) = Some(progress);
        }
    }

    /// Counts rows that a pass has read, so that tests can tell how much work a fit did.
    #[cfg(test)]
    pub(crate) fn count_rows(&self, rows: usize) {
        if let Some(shared) = &self.shared {
            shared.rows_read.fetch_add(rows, Ordering::Relaxed);
        }
    }

    #[cfg(test)]
    pub(crate) fn rows_read(&self) -> usize {
        self.shared
            .as_ref()
            .map_or(0, |shared| shared.rows_read.load(Ordering::Relaxed))
    }

    /// For inner work: it can be stopped, but leaves the reporting to its caller.
    pub(crate) fn quiet(&self) -> Self {
        Self {
            shared: self.shared.clone(),
            quiet: true,
        }
    }

    /// Runs a library call that cannot be stopped on a thread of its own, and stops waiting for it
    /// when asked to stop. The call must have no effect but its result.
    pub(crate) fn abandonable<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if self.shared.is_none() {
            return catch_panic(work);
        }
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || sender.send(catch_panic(work)).is_ok())?;
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(result) => return result,
                Err(_) => self.check()?,
            }
        }
    }
}

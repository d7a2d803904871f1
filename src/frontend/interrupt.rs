//! Turns Ctrl-C into a stop of whatever statement is running.

use crate::base::Control;
use std::sync::{Mutex, Once, PoisonError};

/// The one piece of process-wide state: a signal has no other way to find its statement.
static RUNNING: Mutex<Option<Control>> = Mutex::new(None);

/// Stops the running statement, if there is one.
pub(super) fn stop() {
    RUNNING
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .iter()
        .for_each(Control::stop);
}

/// From now on, SIGINT stops a statement and not the process.
pub(super) fn listen() {
    static LISTENING: Once = Once::new();
    // If the handler cannot be set, Ctrl-C keeps its usual meaning.
    LISTENING.call_once(|| drop(ctrlc::set_handler(stop)));
}

/// A fresh control, which the next interrupt stops.
pub(super) fn control() -> Control {
    listen();
    RUNNING
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .insert(Control::watched())
        .clone()
}

/// Runs `work`, and calls `tick` ten times a second once it has taken long enough to wonder about.
pub(super) fn with_ticks<T>(tick: impl Fn() + Send, work: impl FnOnce() -> T) -> T {
    use std::sync::mpsc::{RecvTimeoutError, channel};
    use std::time::Duration;
    let (working, finished) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut wait = Duration::from_millis(300);
            while finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                tick();
                wait = Duration::from_millis(100);
            }
        });
        let _working = working;
        work()
    })
}

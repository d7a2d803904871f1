//! Turns Ctrl-C into a stop of whatever statement is running.

use crate::base::Control;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, Once, PoisonError};
use std::time::Duration;

/// The one piece of process-wide state: a signal has no other way to find its statement.
static RUNNING: Mutex<Option<Control>> = Mutex::new(None);

/// Stops the running statement, if there is one.
pub(super) fn stop() {
    let running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(control) = running.as_ref() {
        control.stop();
    }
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

/// Work that ends sooner than this shows no progress, so that quick statements do not flicker.
const FIRST_TICK: Duration = Duration::from_millis(300);
const TICK_INTERVAL: Duration = Duration::from_millis(100);

/// Runs `work`, and calls `tick` from another thread at intervals until it ends.
pub(super) fn with_ticks<T>(tick: impl Fn() + Send, work: impl FnOnce() -> T) -> T {
    let (working, finished) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut wait = FIRST_TICK;
            while finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                tick();
                wait = TICK_INTERVAL;
            }
        });
        // Dropping the sender, even in a panic, ends the ticking thread.
        let _working = working;
        work()
    })
}

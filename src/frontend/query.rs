//! Asks the terminal which image protocols it supports. The reply arrives as keystrokes, so a late
//! one must be filtered out of the prompt.

use rustyline::{
    Cmd, ConditionalEventHandler, Event, EventContext, KeyCode, KeyEvent, Modifiers, RepeatCount,
};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

/// Whether the terminal still owes a reply.
static OWED: AtomicBool = AtomicBool::new(false);

/// The terminal's reply to three questions: whether it takes a kitty image, its name (XTVERSION),
/// and its attributes (DA1), which all terminals give and which therefore end the reply. Gives
/// nothing if the terminal cannot be asked or is silent, or if the user has typed ahead, since
/// reading the reply would swallow that.
#[cfg(unix)]
pub(super) fn ask() -> Option<String> {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcgetpgrp, tcsetattr};
    const QUESTIONS: &str = "\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\\x1b[>q\x1b[c";
    /// Enough for a slow remote connection. Only a terminal that never replies costs this long, and
    /// only once.
    const PATIENCE_SECONDS: i64 = 2;

    let input = std::io::stdin();
    // A job in the background would be suspended for touching the terminal.
    let is_in_background = tcgetpgrp(&input).is_ok_and(|group| group != rustix::process::getpgrp());
    if is_in_background || OWED.load(Ordering::Relaxed) {
        return None;
    }
    let usual = tcgetattr(&input).ok()?;
    let mut raw = usual.clone();
    raw.local_modes
        .remove(LocalModes::ICANON | LocalModes::ECHO);
    tcsetattr(&input, OptionalActions::Now, &raw).ok()?;
    let has_input_within = |seconds: i64| {
        poll(
            &mut [PollFd::new(&input, PollFlags::IN)],
            Some(&Timespec {
                tv_sec: seconds,
                tv_nsec: 0,
            }),
        )
        .is_ok_and(|count| count > 0)
    };
    let is_whole = |reply: &str| reply.ends_with('c') && reply.contains("\x1b[?");
    let mut reply = String::new();
    if !has_input_within(0) {
        super::console::print(QUESTIONS);
        let mut byte = [0u8];
        while !is_whole(&reply)
            && has_input_within(PATIENCE_SECONDS)
            && rustix::io::read(&input, &mut byte) == Ok(1)
        {
            reply.push(char::from(byte[0]));
        }
        OWED.store(!is_whole(&reply), Ordering::Relaxed);
        // A terminal that does not know a question may have printed it.
        super::console::print("\r\x1b[K");
    }
    tcsetattr(&input, OptionalActions::Now, &usual).ok()?;
    is_whole(&reply).then_some(reply)
}

#[cfg(not(unix))]
pub(super) fn ask() -> Option<String> {
    None
}

/// How much of a late reply the line editor has read.
#[derive(Clone, Copy, Default)]
enum Part {
    #[default]
    Outside,
    /// After `ESC _` or `ESC P`, up to `ESC \`.
    Text,
    /// After `ESC [ ?`, up to `c`.
    Attributes,
}

/// Drops the keys that a late reply turns into, and lets those that the user types through.
#[derive(Default)]
pub(super) struct LateReply(Mutex<Part>);

impl ConditionalEventHandler for LateReply {
    fn handle(&self, event: &Event, _: RepeatCount, _: bool, _: &EventContext) -> Option<Cmd> {
        if !OWED.load(Ordering::Relaxed) {
            return None;
        }
        let mut part = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *part = match (*part, *event.get(0)?) {
            (Part::Outside, KeyEvent(KeyCode::Char('_' | 'P'), Modifiers::ALT)) => Part::Text,
            (Part::Outside, KeyEvent(KeyCode::UnknownEscSeq, _)) => Part::Attributes,
            (Part::Text, KeyEvent(KeyCode::Char('\\'), Modifiers::ALT)) => Part::Outside,
            (Part::Text, KeyEvent(KeyCode::Char(_), Modifiers::NONE)) => Part::Text,
            (Part::Attributes, KeyEvent(KeyCode::Char('0'..='9' | ';'), _)) => Part::Attributes,
            (Part::Attributes, KeyEvent(KeyCode::Char('c'), Modifiers::NONE)) => {
                OWED.store(false, Ordering::Relaxed);
                Part::Outside
            }
            _ => {
                *part = Part::Outside;
                return None;
            }
        };
        Some(Cmd::Noop)
    }
}

//! Standard output and standard error: values, errors and the progress bar.

use super::graphics::Graphics;
use super::interrupt;
use crate::base::{Control, Error, Progress, Result};
use crate::display::{Block, Document, Terminal, error_json};
use crate::plot::Colours;
use crate::session::{Output, Session};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{ErrorKind, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

/// Wrapping to a narrower terminal would leave a word or two on each line.
const MIN_COLUMNS: usize = 30;
/// The status of a process that Ctrl-C stopped, by the shells' convention.
const INTERRUPTED: u8 = 130;

pub(super) struct Console {
    json: bool,
    /// Whether errors give their line's number, as they do for scripts.
    pub numbers_lines: bool,
    graphics: Graphics,
    shown: bool,
}

/// The size and colours of a stream's terminal, or plain text for anything else.
pub(super) fn terminal_of(stream: impl IsTerminal) -> Terminal {
    let variable = |name: &str| std::env::var(name).unwrap_or_default();
    let colours = match variable("COLORTERM").as_str() {
        _ if !variable("NO_COLOR").is_empty() => Colours::None,
        _ if (!stream.is_terminal() || variable("TERM") == "dumb")
            && matches!(variable("CLICOLOR_FORCE").as_str(), "" | "0") =>
        {
            Colours::None
        }
        "truecolor" | "24bit" => Colours::Full,
        _ => Colours::Palette,
    };
    match terminal_size::terminal_size() {
        Some((width, height)) if stream.is_terminal() => Terminal {
            columns: usize::from(width.0).max(MIN_COLUMNS),
            rows: usize::from(height.0),
            colours,
        },
        _ => Terminal {
            colours,
            ..Terminal::default()
        },
    }
}

/// Why standard output stopped taking text, once it has.
static OUTPUT_FAILURE: OnceLock<std::io::Error> = OnceLock::new();

/// Writes to standard output. If that fails the statements still run, since a later one may save
/// their results.
pub(super) fn print(text: &str) {
    // Nothing more is written after a failure, since output with a gap in it would mislead.
    if OUTPUT_FAILURE.get().is_some() {
        return;
    }
    let mut out = std::io::stdout().lock();
    if let Err(error) = out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        OUTPUT_FAILURE.get_or_init(|| error);
    }
}

/// The program's `status`, or a failure if output was lost. A reader that left early, as `head`
/// does, lost nothing.
pub(super) fn final_status(status: ExitCode) -> ExitCode {
    let Some(error) = OUTPUT_FAILURE
        .get()
        .filter(|error| error.kind() != ErrorKind::BrokenPipe)
    else {
        return status;
    };
    let _ = writeln!(
        std::io::stderr(),
        "error: cannot write the output, so it is incomplete: {error}"
    );
    if status == ExitCode::SUCCESS {
        ExitCode::FAILURE
    } else {
        status
    }
}

/// A bar on standard error that appears at the first tick and goes when there is something to show.
#[derive(Default)]
struct Bar(Mutex<Option<ProgressBar>>);

impl Bar {
    fn tick(&self, Progress { task, done, total }: Progress) {
        let template = match (done, total) {
            (0, 0) => "{spinner} {msg} ({elapsed}; Ctrl-C stops)",
            (_, 0) => "{spinner} {msg}: {pos} ({elapsed}; Ctrl-C stops)",
            _ => "{msg} {bar:24} {pos}/{len} ({elapsed}; Ctrl-C stops)",
        };
        // While a value is being printed the lock is held, and the tick is skipped.
        let Ok(mut bar) = self.0.try_lock() else {
            return;
        };
        let bar = bar.get_or_insert_with(ProgressBar::no_length);
        bar.set_style(
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        bar.update(|state| {
            state.set_len(total as u64);
            state.set_pos(done as u64);
        });
        bar.set_message(task);
        bar.tick();
    }

    fn cleared_for(&self, print: impl FnOnce()) {
        let mut bar = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        bar.take().inspect(ProgressBar::finish_and_clear);
        print();
    }
}

impl Console {
    pub fn new(json: bool) -> Self {
        Self {
            json,
            numbers_lines: true,
            graphics: Graphics::default(),
            shown: false,
        }
    }

    /// Starts a new run of values, the first of which needs no blank line before it.
    pub fn restart(&mut self) {
        self.shown = false;
    }

    pub fn show(&mut self, output: &Output) {
        if self.json {
            return print(&format!("{}\n", output.value.json(output.seconds)));
        }
        let terminal = terminal_of(std::io::stdout());
        let mut text = String::from(if self.shown { "\n" } else { "" });
        for block in &output.document.blocks {
            match if let Block::Plot(plot) = block {
                self.graphics.image(plot, terminal)
            } else {
                None
            } {
                Some(image) => text += &image,
                None => terminal.block(block, &mut text),
            }
        }
        self.shown = true;
        print(&text);
    }

    /// Shows an error, and returns the exit status for it.
    pub fn complain(&self, error: &Error, source: &str, seconds: f64) -> ExitCode {
        if self.json {
            print(&format!("{}\n", error_json(error, source, seconds)));
        }
        // If standard output has failed, the error still goes to standard error.
        if !self.json || OUTPUT_FAILURE.get().is_some() {
            let first_line = (self.numbers_lines && source.trim_end().contains('\n')).then_some(1);
            let document = Document::of_error(
                error,
                if error.is_interrupted() { "" } else { source },
                first_line,
            );
            let _ = std::io::stderr()
                .write_all(document.text(terminal_of(std::io::stderr())).as_bytes());
        }
        ExitCode::from(if error.is_interrupted() {
            INTERRUPTED
        } else {
            1
        })
    }

    /// Runs `work` with Ctrl-C and a progress bar, showing its values as they come, and then any
    /// error with its source.
    pub fn watch(
        &mut self,
        work: impl FnOnce(&Control, &mut dyn FnMut(&Output)) -> Result<(), (Error, String)>,
    ) -> ExitCode {
        let control = interrupt::control();
        let bar = Bar::default();
        let mut start = Instant::now();
        let run = || {
            work(&control, &mut |output| {
                (
                    bar.cleared_for(|| self.show(output)),
                    start = Instant::now(),
                )
                    .0
            })
        };
        let tick = || {
            if let Some(progress) = control.progress() {
                bar.tick(progress);
            }
        };
        let outcome = if std::io::stderr().is_terminal() {
            interrupt::with_ticks(tick, run)
        } else {
            run()
        };
        bar.cleared_for(|| ());
        outcome.map_or_else(
            |(error, source)| self.complain(&error, &source, start.elapsed().as_secs_f64()),
            |()| ExitCode::SUCCESS,
        )
    }

    pub fn run(&mut self, session: &mut Session, source: &str) -> ExitCode {
        self.watch(|control, show| {
            session
                .execute(source, control, show)
                .map_err(|error| (error, source.to_owned()))
        })
    }
}

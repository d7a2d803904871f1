//! The process that holds evcxr. It is apart from the session so that an interrupt can end it
//! together with cargo and the user's code, and so that nothing evcxr does can lose a frame or a
//! model.

use crate::display::Media;
use evcxr::{CommandContext, Error, EvalCallbacks};
use serde::{Deserialize, Serialize};
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

/// evcxr reports success even after a panic or an error from `?`, but it forgets the new variables.
/// So each piece of code first defines this variable, and it ran to its end if the variable still
/// exists.
const WITNESS: &str = "logitlab_witness";

/// What the worker sends, as one line of JSON each. It receives lines too: code as a JSON string,
/// and answers to `Ask`.
#[derive(Serialize, Deserialize)]
pub(super) enum Event {
    /// A request from the `lab` module.
    Ask(String),
    Done {
        printed: String,
        result: Media,
    },
    Failed(String),
    /// The worker could not start.
    Ended(String),
}

fn send(event: &Event) {
    let _ = writeln!(
        std::io::stdout(),
        "{}",
        serde_json::to_string(event).unwrap_or_default()
    );
}

/// The compiler's complaints, each with the user's own line and a pointer.
fn compiler_messages(errors: &[evcxr::CompilationError], code: &str) -> String {
    let mut text = "the Rust code does not compile".to_owned();
    for error in errors.iter().take(5) {
        text += &format!(
            "\n{}{}",
            error
                .code()
                .map_or_else(String::new, |code| format!("[{code}] ")),
            error.message()
        );
        for message in error.spanned_messages() {
            let Some((span, line)) = message
                .span
                .as_ref()
                .and_then(|span| Some((span, code.lines().nth(span.start_line.checked_sub(1)?)?)))
            else {
                continue;
            };
            let length = if span.end_line == span.start_line {
                span.end_column.saturating_sub(span.start_column)
            } else {
                1
            };
            text += &format!(
                "\n  {line}\n  {}{} {}",
                " ".repeat(span.start_column.saturating_sub(1)),
                "^".repeat(length.max(1)),
                message.label
            );
        }
        text.extend(
            error
                .help()
                .iter()
                .map(String::as_str)
                .chain(error.evcxr_extra_hint())
                .map(|help| format!("\n  help: {help}")),
        );
    }
    text
}

/// Why the code stopped, from what it wrote to standard error.
fn runtime_failure(complaints: &[String]) -> String {
    let panic = complaints
        .iter()
        .position(|line| line.starts_with("thread '") && line.contains("panicked at"));
    let lines = complaints[panic.map_or(0, |start| start + 1)..]
        .iter()
        .map(String::as_str);
    let cause: Vec<&str> = lines
        .take_while(|line| {
            !line.starts_with("stack backtrace:") && !line.starts_with("note: run with")
        })
        .collect();
    format!(
        "the Rust code {}: {}",
        if panic.is_some() {
            "panicked"
        } else {
            "failed"
        },
        cause.join("\n")
    )
}

pub(in crate::frontend) fn run() {
    let (lines, inbox) = mpsc::channel();
    std::thread::spawn(move || {
        for line in std::io::stdin().lines().map_while(Result::ok) {
            let _ = lines.send(line);
        }
        // Standard input has closed, so the session has ended or been killed. End every process
        // that this one started.
        super::end_group(std::process::id());
        std::process::exit(0)
    });
    let (mut context, outputs) = match CommandContext::new() {
        Ok(started) => started,
        Err(error) => {
            return send(&Event::Ended(format!(
                "Rust could not be started; check that `cargo build` works\n{error}"
            )));
        }
    };
    // evcxr waits until its standard output has been drained.
    let printed = Arc::new(Mutex::new(String::new()));
    let sink = printed.clone();
    let stdout = outputs.stdout;
    std::thread::spawn(move || {
        for line in stdout {
            let mut sink = sink.lock().unwrap_or_else(PoisonError::into_inner);
            // An endless loop of printing must not fill the memory.
            if sink.len() < 1 << 22 {
                *sink += &(line + "\n");
            }
        }
    });
    for line in &inbox {
        let code: String = serde_json::from_str(&line).unwrap_or_default();
        // evcxr's own commands, such as `:dep`, must stay in front.
        let commands: usize = code
            .split_inclusive('\n')
            .take_while(|line| line.starts_with(':'))
            .map(str::len)
            .sum();
        let code = format!(
            "{}\nlet {WITNESS}: bool = true;\n{}",
            &code[..commands],
            &code[commands..]
        );
        let ask = |prompt: String| {
            send(&Event::Ask(prompt));
            inbox.recv().unwrap_or_default()
        };
        let outcome = context.execute_with_callbacks(
            &code,
            &mut EvalCallbacks {
                input_reader: &|request| ask(request.prompt),
            },
        );
        // Standard error comes by another pipe, a moment later.
        let complaints: Vec<String> =
            std::iter::from_fn(|| outputs.stderr.recv_timeout(Duration::from_millis(40)).ok())
                .take(10_000)
                .collect();
        let printed = std::mem::take(&mut *printed.lock().unwrap_or_else(PoisonError::into_inner));
        let with_output = |message: String| {
            if printed.trim().is_empty() {
                message
            } else {
                format!("{message}\nBefore that it printed:\n{}", printed.trim())
            }
        };
        send(&match (
            outcome,
            context
                .variables_and_types()
                .any(|(name, _)| name == WITNESS),
        ) {
            (Err(Error::CompilationErrors(errors)), _) => {
                Event::Failed(compiler_messages(&errors, &code))
            }
            (Err(Error::SubprocessTerminated(_)), _) => {
                let cause = complaints.join("\n");
                Event::Failed(with_output(format!(
                    "the Rust code ended its process, so its variables are gone; frames and \
                     models are kept\n{cause}"
                )))
            }
            (Err(error), _) => Event::Failed(with_output(error.to_string())),
            (Ok(_), false) => Event::Failed(with_output(runtime_failure(&complaints))),
            (Ok(result), true) => Event::Done {
                printed: printed + &complaints.join("\n"),
                result: result.content_by_mime_type.into_iter().collect(),
            },
        });
    }
}

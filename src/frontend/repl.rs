//! The REPL, on rustyline.

use super::console::{Console, print, terminal_of};
use super::highlight::highlighted;
use super::{interrupt, query};
use crate::base::{Error, Result};
use crate::display::{Block, Document, Role};
use crate::plot::Colours;
use crate::session::{Session, is_incomplete};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{ColorMode, CompletionType, Config, Context, Editor, Event, EventHandler};
use std::borrow::Cow;
use std::path::PathBuf;

const HISTORY_LINES: usize = 5000;

/// The editor's view of the session.
struct Helper(Session);

impl Completer for Helper {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let completions = self.0.complete(line, cursor);
        Ok((completions.start, completions.candidates))
    }
}

impl Highlighter for Helper {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        highlighted(line).into()
    }

    fn highlight_prompt<'b, 's: 'b, 'p: 'b>(&'s self, prompt: &'p str, _: bool) -> Cow<'b, str> {
        format!("\x1b[1;32m{prompt}\x1b[0m").into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl Validator for Helper {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        // Two empty lines submit an unfinished statement, so that its error shows what is missing.
        let waits = is_incomplete(context.input()) && !context.input().ends_with("\n\n");
        Ok(if waits {
            ValidationResult::Incomplete
        } else {
            ValidationResult::Valid(None)
        })
    }
}

impl Hinter for Helper {
    type Hint = String;
}

impl rustyline::Helper for Helper {}

fn banner() -> Document {
    let steps = [
        ("load penguins", "or your own table: load \"FILE.csv\""),
        (
            "compare sex ~ bill_depth_mm + body_mass_g",
            "LDA against logistic regression",
        ),
        ("plot boundary", "both boundaries over the points"),
    ];
    let mut document = Document::default();
    document.heading(
        concat!("logitlab ", env!("CARGO_PKG_VERSION")),
        ": which classifier suits your data, and why? Try:",
    );
    for (statement, meaning) in steps {
        document.push(Block::Item(vec![
            Role::Code.of(format!("{statement:43}")),
            Role::Faint.of(format!("# {meaning}")),
        ]));
    }
    document
        .say("`help` lists the verbs, `tour` teaches, Tab completes, and Ctrl-D leaves.")
        .push(Block::Gap);
    document
}

/// The history file, which `LOGITLAB_HISTORY` can name. It exists afterwards: rustyline locks a
/// file that it adds to, but would make a new one without a lock.
fn history_file() -> Option<PathBuf> {
    let path = std::env::var_os("LOGITLAB_HISTORY")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::data_dir()?.join("logitlab/history")))?;
    std::fs::create_dir_all(crate::base::files::folder_of(&path)).ok()?;
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.create(true).append(true).open(&path).ok()?;
    file.lock().ok()?;
    if file.metadata().ok()?.len() == 0 {
        // rustyline's mark of the format that keeps a statement's line breaks.
        std::io::Write::write_all(&mut file, b"#V2\n").ok()?;
    }
    Some(path)
}

pub(super) fn run(session: Session, console: &mut Console) -> Result<()> {
    let failed =
        |error: ReadlineError| Error::new(format!("cannot read from the terminal: {error}"));
    let terminal = terminal_of(std::io::stdout());
    let config = Config::builder()
        .completion_type(CompletionType::List)
        .completion_show_all_if_ambiguous(true)
        .color_mode(if terminal.colours == Colours::None {
            ColorMode::Disabled
        } else {
            ColorMode::Enabled
        })
        .max_history_size(HISTORY_LINES)
        .map_err(failed)?;
    let mut editor: Editor<Helper, FileHistory> =
        Editor::with_config(config.build()).map_err(failed)?;
    // This must follow the editor's creation, since the editor installs a signal handler of its
    // own.
    interrupt::listen();
    editor.bind_sequence(
        Event::Any,
        EventHandler::Conditional(Box::new(query::LateReply::default())),
    );
    editor.set_helper(Some(Helper(session)));
    // Work goes on without a history if its file cannot be read or written.
    let history = history_file().filter(|path| editor.load_history(path).is_ok());
    console.numbers_lines = false;
    print(&banner().text(terminal));
    loop {
        let source = match editor.readline("» ") {
            Ok(source)
                if source.trim().is_empty()
                    && editor.helper().is_some_and(|helper| helper.0.is_touring()) =>
            {
                "tour".to_owned()
            }
            Ok(source) if source.trim().is_empty() => continue,
            Ok(source) => source,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Io(error)) if error.kind() == std::io::ErrorKind::InvalidData => {
                continue;
            }
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(failed(error)),
        };
        if editor.add_history_entry(source.trim_end()).is_ok()
            && let Some(path) = &history
        {
            let _ = editor.append_history(path);
        }
        let Helper(session) = editor.helper_mut().expect("the helper was set above");
        console.restart();
        console.run(session, &source);
        if session.is_finished() {
            return Ok(());
        }
        print("\n");
    }
}

//! Runs statements. The REPL, scripts and the kernel all go through [`Session::execute`].
//!
//! A verb reads the variables and returns values; only after it succeeds does the session bind
//! them. So a statement that fails or is interrupted has nothing to roll back.

mod backticks;
mod call;
mod cells;
mod complete;
mod help;
mod inspect;
mod options;
mod outputs;
mod reference;
mod rust;
mod tour;
mod transcript;
mod variables;
mod verbs;

pub use complete::Completions;
pub use outputs::Author;
pub use reference::reference;
pub use rust::{RustHost, RustOutput, lab};
pub use tour::{LESSON_FILE, LESSONS, Lesson};
pub use transcript::{Entry, Exporter};

use crate::base::error::catch_panic;
use crate::base::words::{counted, nearest};
use crate::base::{Control, Error, Result, bail, ensure};
use crate::display::{Block, Document, Value};
use crate::syntax::{Body, Expr, Name, Script, Shape, Statement};
use call::Call;
use cells::Transcript;
use outputs::Outputs;
use std::path::PathBuf;
use std::time::Instant;
use variables::Variables;
use verbs::{Outcome, VERBS, Verb};

/// A value that a statement shows.
#[derive(Clone)]
#[non_exhaustive]
pub struct Output {
    /// The value.
    pub value: Value,
    /// How it is shown.
    pub document: Document,
    /// The whole statement's wall time.
    pub seconds: f64,
}

/// The variables of one run of the program.
///
/// ```
/// let mut session = logitlab::session::Session::default();
/// let outputs = session.run("load iris; m = fit lda species ~ .")?;
/// assert_eq!(outputs[1].value.kind(), "model");
/// # Ok::<(), logitlab::Error>(())
/// ```
#[derive(Default)]
pub struct Session {
    variables: Variables,
    outputs: Outputs,
    transcript: Transcript,
    exporter: Option<Exporter>,
    rust: Option<Box<dyn RustHost>>,
    tour: Option<Box<tour::Tour>>,
    /// The folder that relative paths start from. It is empty except in a tour.
    folder: PathBuf,
    finished: bool,
}

fn shape_of(word: &str) -> Shape {
    Verb::named(word).map_or(Shape::Plain, |verb| verb.shape)
}

/// Whether a statement can start with this word.
pub fn is_verb(word: &str) -> bool {
    Verb::named(word).is_some()
}

/// Whether `source` ends in the middle of a statement, so that a front end should ask for another
/// line.
pub fn is_incomplete(source: &str) -> bool {
    syntax_error(source).is_some_and(|error| error.is_incomplete())
}

/// The first fault in the way that `source` is written, if it has one.
pub fn syntax_error(source: &str) -> Option<Error> {
    Script::new(source, shape_of).find_map(Result::err)
}

/// Rewords an interrupt so that its message stays true when `earlier` statements have already run.
fn after_statements(error: Error, earlier: usize) -> Error {
    if !error.is_interrupted() || earlier == 0 {
        return error;
    }
    let ran = if earlier == 1 {
        "the first statement".to_owned()
    } else {
        format!("the first {earlier} statements")
    };
    // Rust code keeps its own message, since an interrupt loses its variables.
    let message = if error.message() == Error::interrupted().message() {
        format!("interrupted; {ran} ran, and the rest changed nothing")
    } else {
        format!("{error}; {ran} ran")
    };
    error.worded(message)
}

impl Session {
    /// Sets the function that writes files for `export`. [`crate::notebook::session`] sets it for
    /// you.
    #[must_use]
    pub fn with_exporter(self, exporter: Exporter) -> Self {
        Self {
            exporter: Some(exporter),
            ..self
        }
    }

    /// Sets the host that runs Rust code.
    #[must_use]
    pub fn with_rust(self, host: Box<dyn RustHost>) -> Self {
        Self {
            rust: Some(host),
            ..self
        }
    }

    /// The statements that succeeded, except those that only export or quit.
    pub fn transcript(&self) -> &[Entry] {
        self.transcript.entries()
    }

    /// Names the script or notebook that is being run, which may then replace the files that its
    /// earlier runs wrote.
    pub fn set_author(&mut self, author: Author) {
        self.outputs.author = Some(author);
    }

    /// Says that the statements to come are a cell of a live notebook. In the transcript they take
    /// the place of an earlier run of the cell with this `id`.
    pub fn begin_cell(&mut self, id: Option<&str>, source: &str) {
        self.transcript.begin_cell(id, source);
    }

    /// Takes a deleted cell out of the transcript.
    pub fn remove_cell(&mut self, id: &str) {
        self.transcript.remove_cell(id);
    }

    /// Adds a Markdown cell to the transcript, as a `note`.
    pub fn add_markdown(&mut self, text: &str) {
        self.transcript.push(Entry::of_markdown(text));
    }

    /// Whether a lesson is under way.
    pub fn is_touring(&self) -> bool {
        self.tour.is_some()
    }

    /// Clears a pending `quit`, and returns whether there was one.
    pub fn resume(&mut self) -> bool {
        std::mem::take(&mut self.finished)
    }

    /// Runs statements and returns all that they show. It stops at the first error.
    pub fn run(&mut self, source: &str) -> Result<Vec<Output>> {
        let mut outputs = Vec::new();
        self.execute(source, &Control::default(), &mut |output| {
            outputs.push(output.clone())
        })?;
        Ok(outputs)
    }

    /// Runs statements, handing `show` each value as it is made. It stops at the first error, whose
    /// span points into `source`. The statement that fails changes nothing.
    pub fn execute(
        &mut self,
        source: &str,
        control: &Control,
        show: &mut dyn FnMut(&Output),
    ) -> Result<()> {
        let mut consumed = 0;
        for (earlier, statement) in Script::new(source, shape_of).enumerate() {
            let statement =
                statement.map_err(|error| self.explain_bare_names(error, source, consumed))?;
            let start = Instant::now();
            control
                .check()
                .map_err(|error| after_statements(error, earlier))?;
            control.report("working", 0, 0);
            let values = catch_panic(|| self.statement(&statement, control));
            let values = values
                .map_err(|error| after_statements(error, earlier))
                .map_err(|error| match statement.body {
                    // The Rust compiler's messages already point at the code.
                    Body::Rust(_) if error.message().contains('\n') => error,
                    Body::Rust(_) => error.at(&statement.span),
                    Body::Call { .. } => {
                        let error = error
                            .at(&statement.span)
                            .in_statement(source, &statement.span);
                        self.explain_bare_names(error, source, consumed)
                    }
                })?;
            let seconds = start.elapsed().as_secs_f64();
            let outputs: Vec<Output> = values
                .into_iter()
                .map(|value| Output {
                    document: value.document(),
                    value,
                    seconds,
                })
                .collect();
            for output in &outputs {
                show(output);
            }
            self.record(
                &statement,
                transcript::with_comments(source, consumed, &statement.span),
                outputs,
            );
            consumed = statement.span.end;
            if self.finished {
                break;
            }
        }
        Ok(())
    }

    /// Replaces `error` with advice if its cause is a column's name without backticks in the
    /// statement at `start`.
    fn explain_bare_names(&self, error: Error, source: &str, start: usize) -> Error {
        let named = self
            .variables
            .names()
            .filter_map(|name| match self.variables.get(name) {
                Some(Value::Frame(frame)) => Some(frame),
                _ => None,
            });
        backticks::explain(
            error,
            source,
            start,
            self.variables.current.iter().chain(named),
        )
    }

    /// Whether `quit` has run.
    pub fn is_finished(&self) -> bool {
        self.finished
    }

    /// The value of a variable.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.variables.get(name)
    }

    fn record(&mut self, statement: &Statement, source: String, outputs: Vec<Output>) {
        let exports = match &statement.body {
            Body::Call {
                verb, arguments, ..
            } => verb.text == "export" && !arguments.is_empty(),
            _ => false,
        };
        let shown: Vec<Document> = outputs.into_iter().map(|output| output.document).collect();
        let note = match shown.first().map(|document| &document.blocks[..]) {
            Some([Block::Markdown(text)]) if statement.names.is_empty() => Some(text.clone()),
            _ => None,
        };
        if !exports && !self.finished {
            self.transcript.push(Entry {
                source,
                shown,
                note,
            });
        }
    }

    /// `name = rust EXPR` hands the expression's table back under that name.
    fn run_rust(&mut self, code: &str, names: &[Name], control: &Control) -> Result<Vec<Value>> {
        let Some(host) = &mut self.rust else {
            bail!("Rust code runs only in the logitlab program; here, call the library directly")
        };
        let code = match names {
            [] => code.to_owned(),
            [name] => format!("lab::put({:?}, {{\n{code}\n}})?;", name.text),
            [_, second, ..] => {
                bail!(
                    at second.span,
                    "Rust code gives one frame; hand back more with `lab::put(\"name\", table)?`"
                )
            }
        };
        let find = |kind: &str, name: &str| match kind {
            "model" => self.variables.model(&Expr::name(name)).map(Value::Model),
            _ => self.variables.frame(&Expr::name(name)).map(Value::Frame),
        };
        let RustOutput { shown, frames } = host.run(&code, &find, control)?;
        let text = (frames.is_empty() || !shown.blocks.is_empty()).then_some(Value::Text(shown));
        Ok(text
            .into_iter()
            .chain(
                frames
                    .into_iter()
                    .map(|frame| self.variables.set_current(frame.name(), frame.clone())),
            )
            .collect())
    }

    fn statement(&mut self, statement: &Statement, control: &Control) -> Result<Vec<Value>> {
        let outcome = match &statement.body {
            Body::Rust(code) => return self.run_rust(code, &statement.names, control),
            Body::Call {
                verb,
                arguments,
                options,
            } => self.call(verb, arguments, options, statement.names.len(), control)?,
        };
        self.variables.bind(&statement.names, outcome)
    }

    fn call(
        &mut self,
        word: &Name,
        arguments: &[Expr],
        options: &[(Name, Expr)],
        names: usize,
        control: &Control,
    ) -> Result<Outcome> {
        let alone = arguments.is_empty() && options.is_empty();
        let variable = self.variables.get(&word.text);
        let verb = match (Verb::named(&word.text), variable) {
            (_, Some(value)) if alone => return Ok(Outcome::Shown(value.clone())),
            (Some(verb), _) => verb,
            (None, Some(value)) => {
                let kind = value.kind();
                let verb = if kind == "model" { "evaluate" } else { "head" };
                bail!(
                    at word.span,
                    "`{0}` is a {kind}, not a verb; a statement starts with its verb, as in \
                     `{verb} {0}`",
                    word.text
                )
            }
            (None, None) => {
                let mut known: Vec<&str> = VERBS.iter().map(|verb| verb.name).collect();
                if alone {
                    known.extend(self.variables.names());
                }
                let remedy = match nearest(&word.text, known) {
                    _ if crate::model::Method::named(&word.text).is_ok() => {
                        format!("to fit one, write `fit {} y ~ .`", word.text)
                    }
                    _ if word.text == "exit" => "did you mean `quit`?".to_owned(),
                    Some(near) => format!("did you mean `{near}`?"),
                    None => "`help` lists the verbs and `vars` the variables".to_owned(),
                };
                let expected = if alone { "verb or variable" } else { "verb" };
                bail!(at word.span, "there is no {expected} `{}`; {remedy}", word.text)
            }
        };
        ensure!(
            names == 0 || names == verb.results,
            "`{}` gives {}; write it as `{}`",
            verb.name,
            counted(verb.results, "value"),
            verb.example
        );
        let mut call = Call {
            session: self,
            verb,
            arguments,
            options,
            control,
        };
        call.check_options()?;
        (verb.run)(&mut call)
    }
}

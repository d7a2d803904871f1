//! Runs statements. The REPL, scripts and the kernel all go through [`Session::execute`].
//!
//! A verb reads the variables and returns values; only after it succeeds does the session bind them. So a statement
//! that fails or is interrupted has nothing to roll back.

mod call;
mod complete;
mod help;
mod options;
mod variables;
mod verbs;

pub use complete::Completions;
pub use help::reference;

use crate::base::error::catch_panic;
use crate::base::words::{counted, nearest};
use crate::base::{Control, Error, Result, bail, ensure};
use crate::display::Value;
use crate::syntax::{Body, Expr, Name, Script, Shape, Statement};
use call::Call;
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;
use variables::Variables;
use verbs::{Outcome, VERBS, Verb};

/// A value that a statement shows.
#[derive(Clone)]
pub struct Output {
    /// The value.
    pub value: Value,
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
    /// Files that this run wrote, which it may write again unasked.
    written: HashSet<PathBuf>,
    finished: bool,
}

fn shape_of(word: &str) -> Shape {
    Verb::named(word).map_or(Shape::Plain, |verb| verb.shape)
}

/// Whether a statement can start with this word.
pub fn is_verb(word: &str) -> bool {
    Verb::named(word).is_some()
}

/// Whether `source` ends in the middle of a statement, so that a front end should ask for another line.
pub fn is_incomplete(source: &str) -> bool {
    syntax_error(source).is_some_and(|error| error.is_incomplete())
}

/// The first fault in the way that `source` is written, if it has one.
pub fn syntax_error(source: &str) -> Option<Error> {
    Script::new(source, shape_of).find_map(Result::err)
}

impl Session {
    /// Runs statements and returns all that they show. It stops at the first error.
    pub fn run(&mut self, source: &str) -> Result<Vec<Output>> {
        let mut outputs = Vec::new();
        self.execute(source, &Control::default(), &mut |output| outputs.push(output.clone()))?;
        Ok(outputs)
    }

    /// Runs statements, handing `show` each value as it is made. It stops at the first error, whose span points into
    /// `source`. The statement that fails changes nothing.
    pub fn execute(&mut self, source: &str, control: &Control, show: &mut dyn FnMut(&Output)) -> Result<()> {
        for statement in Script::new(source, shape_of) {
            let (statement, start) = (statement?, Instant::now());
            control.check()?;
            control.report("working", 0, 0);
            let values =
                catch_panic(|| self.statement(&statement, control)).map_err(|error| error.at(&statement.span))?;
            let seconds = start.elapsed().as_secs_f64();
            values.into_iter().for_each(|value| show(&Output { value, seconds }));
            if self.finished {
                break;
            }
        }
        Ok(())
    }

    /// Whether `quit` has run.
    pub fn is_finished(&self) -> bool {
        self.finished
    }

    /// The value of a variable.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.variables.get(name)
    }

    fn statement(&mut self, statement: &Statement, control: &Control) -> Result<Vec<Value>> {
        let outcome = match &statement.body {
            Body::Rust(_) => bail!("Rust code cannot run here"),
            Body::Call { verb, arguments, options } => {
                self.call(verb, arguments, options, statement.names.len(), control)?
            }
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
        let (alone, variable) = (arguments.is_empty() && options.is_empty(), self.variables.get(&word.text));
        let verb = match (Verb::named(&word.text), variable) {
            (_, Some(value)) if alone => return Ok(Outcome::Shown(value.clone())),
            (Some(verb), _) => verb,
            (None, Some(value)) => {
                bail!(at word.span, "`{0}` is a {1}, not a verb; a statement starts with its verb, as in `{2} {0}`",
                word.text, value.kind(), if value.kind() == "model" { "evaluate" } else { "head" })
            }
            (None, None) => {
                let known = VERBS.iter().map(|verb| verb.name).chain(self.variables.names().filter(|_| alone));
                let remedy = match nearest(&word.text, known) {
                    _ if crate::model::Method::named(&word.text).is_ok() => {
                        format!("to fit one, write `fit {} y ~ .`", word.text)
                    }
                    _ if word.text == "exit" => "did you mean `quit`?".to_owned(),
                    Some(near) => format!("did you mean `{near}`?"),
                    None => "`help` lists the verbs and `vars` the variables".to_owned(),
                };
                bail!(at word.span, "there is no {} `{}`; {remedy}", if alone { "verb or variable" } else { "verb" }, word.text)
            }
        };
        ensure!(
            names == 0 || names == verb.results,
            "`{}` gives {}; write it as `{}`",
            verb.name,
            counted(verb.results, "value"),
            verb.example
        );
        let mut call = Call { session: self, verb, arguments, options, control };
        call.check_options()?;
        (verb.run)(&mut call)
    }
}

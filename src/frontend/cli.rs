//! The command line.

use super::console::Console;
use super::repl;
use crate::base::{Error, Result};
use crate::session::Session;
use clap::{CommandFactory, Parser, Subcommand};
use std::io::{IsTerminal, Read};
use std::path::PathBuf;
use std::process::ExitCode;

/// Does a generative or a discriminative classifier suit your table, and why?
///
/// Without arguments it opens the REPL, or runs the script on standard input when that is no terminal.
#[derive(Parser)]
#[command(name = "logitlab", version)]
struct Arguments {
    /// Run these statements and leave
    #[arg(short = 'c', value_name = "STATEMENTS", allow_hyphen_values = true)]
    statements: Option<String>,

    /// Print each value as one line of JSON
    #[arg(long, global = true)]
    json: bool,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Run a .lab script
    Run {
        /// The file to run
        file: PathBuf,
    },
}

fn read_script(bytes: std::io::Result<Vec<u8>>, name: &str) -> Result<String> {
    let bytes = bytes.map_err(|error| Error::from(error).during(format!("cannot read {name}")))?;
    Ok(crate::data::decode(&bytes).0.into_owned())
}

/// Runs the program. A script's first error gives status 1, and wrong usage 2.
pub fn main() -> ExitCode {
    let Arguments { statements, json, command } = Arguments::parse();
    // A panic becomes an error where it is caught, so the hook has nothing to add.
    std::panic::set_hook(Box::new(|_| {}));
    let (mut console, mut session) = (Console::new(json), Session::default());
    let script = match (statements, command) {
        (Some(_), Some(_)) => {
            Arguments::command().error(clap::error::ErrorKind::ArgumentConflict, "give either -c or a command").exit()
        }
        (Some(statements), None) => Ok(statements),
        (None, Some(Command::Run { file })) => read_script(std::fs::read(&file), &file.display().to_string()),
        (None, None) if std::io::stdin().is_terminal() => {
            let outcome = repl::run(session, &mut console);
            return console.conclude(outcome);
        }
        (None, None) => {
            let mut bytes = Vec::new();
            read_script(std::io::stdin().read_to_end(&mut bytes).map(|_| bytes), "standard input")
        }
    };
    match script {
        Ok(script) => console.run(&mut session, &script),
        Err(error) => console.conclude(Err(error)),
    }
}

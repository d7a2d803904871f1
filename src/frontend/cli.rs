//! The command line.

use super::console::{Console, final_status, print};
use super::{caps, kernel, repl, rust};
use crate::base::files::{extension, write_bytes};
use crate::base::{Error, Result, ensure};
use crate::notebook::{self, Notebook};
use crate::session::{Author, Session};
use clap::{CommandFactory, Parser, Subcommand};
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Does a generative or a discriminative classifier suit your table, and why?
///
/// Without arguments it opens the REPL, or runs the script on standard input when that is no
/// terminal.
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
    /// Run a .lab script or an .ipynb notebook
    Run {
        /// The file to run
        file: PathBuf,
        /// Write it, executed, as .ipynb or as one self-contained .html
        #[arg(long, value_name = "FILE", value_parser = output_path)]
        out: Option<PathBuf>,
    },
    /// Set up the Jupyter kernel
    #[command(subcommand)]
    Kernel(KernelCommand),
    #[command(hide = true)]
    RustWorker,
}

#[derive(Subcommand)]
enum KernelCommand {
    /// Register the kernel with Jupyter, for this user by default
    Install {
        /// Install under DIR/share/jupyter, as for a virtual environment
        #[arg(long, value_name = "DIR")]
        prefix: Option<PathBuf>,
    },
    /// Serve a connection file; Jupyter calls this
    Run {
        /// The file that says where to listen
        connection_file: PathBuf,
        /// Some launchers add arguments of their own
        #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
        ignored: Vec<String>,
    },
}

fn output_path(text: &str) -> Result<PathBuf> {
    Notebook::check_path(Path::new(text)).map(|()| text.into())
}

fn read_text(bytes: std::io::Result<Vec<u8>>, name: impl std::fmt::Display) -> Result<String> {
    let bytes = bytes.map_err(|error| Error::from(error).during(format!("cannot read {name}")))?;
    Ok(crate::data::decode(&bytes).0.into_owned())
}

/// Runs a script or a notebook. The result is written only if all of it ran, so a failure leaves an
/// old one whole.
fn run_file(
    console: &mut Console,
    session: &mut Session,
    file: &Path,
    out: Option<&Path>,
) -> Result<ExitCode> {
    let text = read_text(std::fs::read(file), file.display())?;
    ensure!(
        out.is_none_or(|out| crate::base::files::folder_of(out).is_dir()),
        "the folder for `--out` does not exist; create it first"
    );
    session.set_author(Author::of_file(file));
    let mut notebook = (extension(file) == "ipynb")
        .then(|| Notebook::parse(&text))
        .transpose()
        .map_err(|error| error.during(file.display()))?;
    let status = match &mut notebook {
        Some(notebook) => console.watch(|control, show| notebook.run(session, control, show)),
        None => console.run(session, &text),
    };
    if let Some(out) = out
        && status == ExitCode::SUCCESS
    {
        write_bytes(
            out,
            &notebook
                .unwrap_or_else(|| Notebook::from_transcript(session.transcript()))
                .file_bytes(out)?,
        )?;
    }
    Ok(status)
}

fn dispatch(
    Arguments {
        statements,
        command,
        ..
    }: Arguments,
    console: &mut Console,
) -> Result<ExitCode> {
    let mut session = notebook::session().with_rust(Box::new(rust::Evcxr::default()));
    match (statements, command) {
        (Some(_), Some(_)) => Arguments::command()
            .error(
                clap::error::ErrorKind::ArgumentConflict,
                "give either -c or a command",
            )
            .exit(),
        (Some(statements), None) => return Ok(console.run(&mut session, &statements)),
        (None, Some(Command::Run { file, out })) => {
            return run_file(console, &mut session, &file, out.as_deref());
        }
        (None, Some(Command::Kernel(KernelCommand::Install { prefix }))) => {
            print(&format!(
                "Installed the kernel in {}. Choose \"logitlab\" in Jupyter.\n",
                kernel::install(prefix.as_deref())?.display()
            ));
        }
        (
            None,
            Some(Command::Kernel(KernelCommand::Run {
                connection_file, ..
            })),
        ) => kernel::run(&connection_file, session)?,
        (None, Some(Command::RustWorker)) => rust::worker::run(),
        (None, None) if std::io::stdin().is_terminal() => repl::run(session, console)?,
        (None, None) => {
            let mut bytes = Vec::new();
            let script = read_text(
                std::io::stdin().read_to_end(&mut bytes).map(|_| bytes),
                "standard input",
            )?;
            return Ok(console.run(&mut session, &script));
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Runs the program. A script's first error gives status 1, and wrong usage 2.
pub fn main() -> ExitCode {
    // evcxr starts this same program to run the user's code and to wrap the compiler.
    evcxr::runtime_hook();
    caps::prepare();
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(usage) if usage.use_stderr() => usage.exit(),
        // Print the help or the version ourselves, since clap ignores a failure to write them.
        Err(text) => {
            print(&text.to_string());
            return final_status(ExitCode::SUCCESS);
        }
    };
    // A panic becomes an error where it is caught, so the hook has nothing to add.
    std::panic::set_hook(Box::new(|_| {}));
    let mut console = Console::new(arguments.json);
    let status = crate::base::error::catch_panic(|| dispatch(arguments, &mut console))
        .unwrap_or_else(|error| console.complain(&error, "", 0.0));
    final_status(status)
}

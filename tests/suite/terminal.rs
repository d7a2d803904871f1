//! The REPL in a pseudo-terminal.

use crate::support::*;
use rexpect::session::{PtySession, spawn_command};
use std::path::Path;

/// Generous, since it only ends a test that has already failed.
const PATIENCE_MS: u64 = 60_000;
/// rustyline turns bracketed paste on when it is ready for a line.
const READY: &str = "\x1b[?2004h";

fn repl(folder: &Path, colours: bool) -> Result<PtySession, rexpect::error::Error> {
    let mut command = program(folder);
    command.env("NO_COLOR", if colours { "" } else { "1" });
    let mut repl = spawn_command(command, Some(PATIENCE_MS))?;
    repl.exp_string("load penguins")?;
    repl.exp_string(READY)?;
    Ok(repl)
}

/// Types `keys`, and returns all that appears up to the next prompt.
fn type_in(repl: &mut PtySession, keys: &str) -> Result<String, rexpect::error::Error> {
    repl.send(keys)?;
    repl.flush()?;
    repl.exp_string(READY)
}

#[test]
fn it_completes_continues_lines_and_remembers() -> Test {
    let folder = tempfile::tempdir()?;
    let mut first = repl(folder.path(), false)?;
    assert!(type_in(&mut first, "load peng\t\r")?.contains("344 rows"));
    let fitted = type_in(&mut first, "fit lda sex ~ bill_d\t +\rbody_m\t\r")?;
    assert!(fitted.contains("sex ~ bill_depth_mm + body_mass_g on 333 rows") && !fitted.contains("\x1b[0m"));
    assert!(type_in(&mut first, "evaluate ldaa\r")?.contains("did you mean `lda`?"));

    // A second REPL, open at the same time, sees that history and adds to it.
    let mut second = repl(folder.path(), true)?;
    let recalled = type_in(&mut second, "\x10\x10\x10\r")?;
    assert!(recalled.contains("344 rows") && recalled.contains("\x1b[1;34mload"));
    type_in(&mut second, "datasets\r")?;
    type_in(&mut first, "vars\r")?;
    first.send_control('d')?;
    first.exp_eof()?;
    let history = std::fs::read_to_string(folder.path().join("history"))?;
    assert!(history.ends_with("datasets\nvars\n") && history.contains("+\\nbody_mass_g"), "{history}");
    Ok(())
}

#[test]
fn ctrl_c_stops_a_statement_and_loses_nothing() -> Test {
    let folder = tempfile::tempdir()?;
    let mut repl = repl(folder.path(), false)?;
    type_in(&mut repl, "load wdbc; m = fit lda diagnosis ~ .\r")?;
    repl.send_line("m = fit logistic diagnosis ~ . solver=gd steps=10000000")?;
    repl.exp_string("Ctrl-C stops")?;
    assert!(type_in(&mut repl, "\x03")?.contains("interrupted"));
    assert!(type_in(&mut repl, "vars\r")?.contains("lda diagnosis ~ ."));
    Ok(())
}

#[test]
fn a_terminal_that_answers_with_sixel_gets_it() -> Test {
    let folder = tempfile::tempdir()?;
    let mut repl = repl(folder.path(), true)?;
    repl.send_line("load iris; fit lda species ~ .; plot boundary")?;
    repl.exp_string("\x1b[c")?;
    assert!(type_in(&mut repl, "\x1b[?62;4;22c")?.contains("\x1bP"));
    Ok(())
}

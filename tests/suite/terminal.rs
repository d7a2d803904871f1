//! The REPL in a pseudo-terminal.

use crate::support::*;
use rexpect::session::{PtySession, spawn_command};
use std::path::Path;

/// Generous, since it only ends a test that has already failed.
const PATIENCE_MS: u64 = 60_000;
/// rustyline turns bracketed paste on when it is ready for a line.
const READY: &str = "\x1b[?2004h";

fn repl(folder: &Path, colours: bool) -> Result<PtySession, rexpect::error::Error> {
    repl_with(folder, &[("NO_COLOR", if colours { "" } else { "1" })])
}

fn repl_with(
    folder: &Path,
    variables: &[(&str, &str)],
) -> Result<PtySession, rexpect::error::Error> {
    let mut command = program(folder);
    command.envs(variables.iter().copied());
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
    assert!(
        fitted.contains("sex ~ bill_depth_mm + body_mass_g on 333 rows")
            && !fitted.contains("\x1b[0m")
    );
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
    assert!(
        history.ends_with("datasets\nvars\n") && history.contains("+\\nbody_mass_g"),
        "{history}"
    );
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

const PLOT: &str = "load iris; fit lda species ~ .; plot boundary";
const ITERM_IMAGE: &str = "\x1b]1337;File";
const KITTY_IMAGE: &str = "\x1b_Ga=T";

/// Whether a plot was drawn in text cells.
fn is_text_plot(shown: &str) -> bool {
    shown.contains("virginica") && !shown.contains(ITERM_IMAGE) && !shown.contains(KITTY_IMAGE)
}

#[test]
fn a_slow_reply_is_waited_for() -> Test {
    let folder = tempfile::tempdir()?;
    let mut repl = repl(folder.path(), true)?;
    repl.send_line(PLOT)?;
    repl.exp_string("\x1b[c")?;
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert!(type_in(&mut repl, "\x1b_Gi=31;OK\x1b\\\x1b[?62;22c")?.contains(KITTY_IMAGE));
    Ok(())
}

#[test]
fn a_reply_that_comes_at_the_prompt_is_not_typed() -> Test {
    let folder = tempfile::tempdir()?;
    let mut repl = repl(folder.path(), false)?;
    assert!(is_text_plot(&type_in(&mut repl, &format!("{PLOT}\r"))?));
    let reply = "\x1b_Gi=31;OK\x1b\\\x1bP>|kitty(0.40.1)\x1b\\\x1b[?62;4;22c";
    assert!(type_in(&mut repl, &format!("load pen{reply}guins\r"))?.contains("344 rows"));
    Ok(())
}

#[test]
fn the_reply_of_the_terminal_outranks_inherited_variables() -> Test {
    let folder = tempfile::tempdir()?;
    let inherited = [
        ("LC_TERMINAL", "iTerm2"),
        ("TERM_PROGRAM", "iTerm.app"),
        ("TERM", "xterm-kitty"),
    ];
    for (reply, is_iterm) in [
        ("\x1b[?1;2c", false),
        ("\x1bP>|iTerm2 3.5.0\x1b\\\x1b[?62;4c", true),
    ] {
        let mut repl = repl_with(folder.path(), &inherited)?;
        repl.send_line(PLOT)?;
        repl.exp_string("\x1b[c")?;
        let shown = type_in(&mut repl, reply)?;
        assert!(if is_iterm {
            shown.contains(ITERM_IMAGE)
        } else {
            is_text_plot(&shown)
        });
    }
    Ok(())
}

#[test]
fn a_silent_terminal_in_an_editor_or_a_multiplexer_gets_text() -> Test {
    let folder = tempfile::tempdir()?;
    for inner in [("TERM_PROGRAM", "vscode"), ("TMUX", "1"), ("NVIM", "1")] {
        let mut repl = repl_with(
            folder.path(),
            &[
                ("LC_TERMINAL", "iTerm2"),
                ("TERM_PROGRAM", "iTerm.app"),
                inner,
            ],
        )?;
        assert!(
            is_text_plot(&type_in(&mut repl, &format!("{PLOT}\r"))?),
            "{inner:?}"
        );
    }
    Ok(())
}

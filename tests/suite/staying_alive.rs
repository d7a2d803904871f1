//! The real program under caps on memory and file size, and with files and pipes that change under it.

#![cfg(target_os = "linux")]

use crate::support::*;
use rexpect::session::spawn_command;
use std::path::Path;
use std::process::{Command, Stdio};

/// The program under `ulimit`, with as many threads on any machine.
fn capped(folder: &Path, cap: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args([
        "-c",
        &format!("ulimit {cap}; exec \"$0\" \"$@\""),
        env!("CARGO_BIN_EXE_logitlab"),
    ]);
    shell
        .current_dir(folder)
        .env("LOGITLAB_HISTORY", folder.join("history"))
        .env("TERM", "xterm")
        .env("NO_COLOR", "1");
    shell
        .env("RAYON_NUM_THREADS", "2")
        .env("POLARS_MAX_THREADS", "2");
    shell
}

/// A cap that leaves this many megabytes beside what is kept for the stacks of this machine's threads.
fn memory_cap(option: &str, megabytes: usize) -> String {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    format!("{option} {}", (megabytes + 5 * cores) * 1000)
}

/// Types each statement into a REPL under `cap`, checks what it shows, and then checks that an earlier model is kept.
fn assert_survives(folder: &Path, cap: &str, steps: &[(&str, &str)]) -> Test {
    let mut repl = spawn_command(capped(folder, cap), Some(120_000))?;
    repl.exp_string(READY)?;
    let first = ("load iris; kept = fit lda species ~ .", "150 rows");
    let last = ("vars", "lda species ~ .");
    for (statement, expected) in [&[first], steps, &[last]].concat() {
        repl.send_line(statement)?;
        let shown = repl.exp_string(READY)?;
        assert!(
            shown.contains(expected),
            "under ulimit {cap}, `{statement}` showed {shown}"
        );
    }
    Ok(())
}

/// rustyline turns bracketed paste on when it is ready for a line.
const READY: &str = "\x1b[?2004h";
const SHORT: &str = "not enough memory";

#[test]
fn short_memory_is_an_error_that_keeps_the_variables() -> Test {
    let folder = tempfile::tempdir()?;
    let steps = [
        ("simulate gaussian rows=30000000", SHORT),
        ("simulate gaussian rows=4000 columns=3000", SHORT),
        (
            "simulate gaussian rows=1000000 columns=30",
            "1,000,000 rows",
        ),
        ("split", SHORT),
        ("filter x1 > -100", SHORT),
        (
            "fit qda y ~ .^2 + poly(x1, x2, x3, x4, x5, degree=10)",
            SHORT,
        ),
        ("select x1, y; filter x1 > -100", "Kept 1,000,000"),
        (
            "simulate gaussian rows=3000 classes=50; m = fit lda y ~ .; simulate gaussian rows=2000000; predict m",
            SHORT,
        ),
    ];
    assert_survives(folder.path(), &memory_cap("-d", 480), &steps)
}

#[test]
fn a_file_that_is_too_large_for_memory_is_refused() -> Test {
    let folder = tempfile::tempdir()?;
    let text = format!("a,b,c,d\n{}", "1,2,3,4\n".repeat(8_000_000));
    std::fs::write(folder.path().join("large.csv"), &text)?;
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, text.as_bytes())?;
    std::fs::write(
        folder.path().join("large.csv.gz"),
        packed.finish()?.repeat(8),
    )?;
    assert!(
        program(folder.path())
            .args(["-c", "load \"large.csv\"; save df \"large.parquet\""])
            .output()?
            .status
            .success()
    );
    let steps = [
        ("load \"large.csv\"", SHORT),
        ("load \"large.csv.gz\"", SHORT),
        ("load \"large.parquet\"", SHORT),
    ];
    assert_survives(folder.path(), &memory_cap("-d", 250), &steps)
}

#[test]
fn a_column_of_distinct_texts_does_not_exhaust_memory() -> Test {
    let folder = tempfile::tempdir()?;
    let names: String = (0..1_500_000)
        .map(|row| format!("customer-{row},1\n"))
        .collect();
    std::fs::write(folder.path().join("names.csv"), format!("name,x\n{names}"))?;
    let steps = [
        ("load \"names.csv\"", "1,500,000 rows"),
        ("filter name != \"a\"", SHORT),
    ];
    assert_survives(folder.path(), &memory_cap("-d", 280), &steps)
}

#[test]
fn no_cap_on_memory_ends_the_process() -> Test {
    let folder = tempfile::tempdir()?;
    let script = "simulate gaussian rows=1500000 columns=4; derive z as x1 * x2 + 1; a, b = split by=y; \
                  m = fit logistic y ~ .; predict m; evaluate m; compare y ~ . folds=2";
    for option in ["-d", "-v"] {
        let mut statuses = Vec::new();
        for megabytes in [200, 250, 300, 350, 400, 500, 1200] {
            let cap = memory_cap(option, megabytes);
            let output = capped(folder.path(), &cap).args(["-c", script]).output()?;
            let complaint = String::from_utf8(output.stderr)?;
            let is_refused = output.status.code() == Some(1) && complaint.contains(SHORT);
            assert!(
                output.status.success() || is_refused,
                "under ulimit {cap}: {complaint}"
            );
            statuses.push(output.status.success());
        }
        assert_eq!(
            (statuses.first(), statuses.last()),
            (Some(&false), Some(&true))
        );
    }
    Ok(())
}

#[test]
fn a_limit_on_file_size_is_an_error_that_leaves_no_file() -> Test {
    let folder = tempfile::tempdir()?;
    let steps = [
        ("load wdbc; save df \"a.csv\"", "ulimit -f"),
        ("save df \"a.parquet\"", "ulimit -f"),
        ("plot boundary kept to=\"a.png\"", "ulimit -f"),
    ];
    assert_survives(folder.path(), "-f 8", &steps)?;
    let names = std::fs::read_dir(folder.path())?.map(|entry| Ok(entry?.file_name()));
    assert_eq!(names.collect::<std::io::Result<Vec<_>>>()?, ["history"]);
    Ok(())
}

#[test]
fn statements_still_run_after_the_reader_has_left() -> Test {
    for (ending, status) in [("", 0), ("; load nothing", 1)] {
        let folder = tempfile::tempdir()?;
        let (reader, writer) = std::io::pipe()?;
        drop(reader);
        let script = format!("load iris; head; save df \"out.csv\"{ending}");
        let output = program(folder.path())
            .args(["--json", "-c", &script])
            .stdout(writer)
            .output()?;
        assert_eq!(output.status.code(), Some(status));
        assert_eq!(
            String::from_utf8(output.stderr)?.contains("cannot load"),
            status == 1
        );
        assert_eq!(
            std::fs::read_to_string(folder.path().join("out.csv"))?
                .lines()
                .count(),
            151
        );
    }
    Ok(())
}

#[test]
fn output_that_is_lost_is_a_failure() -> Test {
    let folder = tempfile::tempdir()?;
    for arguments in [
        &["-c", "load iris; save df \"out.csv\""][..],
        &["--version"],
    ] {
        let full = std::fs::File::options().write(true).open("/dev/full")?;
        let output = program(folder.path())
            .args(arguments)
            .stdout(full)
            .stderr(Stdio::piped())
            .output()?;
        assert_eq!(output.status.code(), Some(1));
        assert_eq!(
            String::from_utf8(output.stderr)?
                .matches("cannot write the output")
                .count(),
            1
        );
    }
    assert!(folder.path().join("out.csv").exists());
    Ok(())
}

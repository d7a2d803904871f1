//! The command line.

use crate::support::*;
use serde_json::Value as Json;
use std::io::Write;
use std::process::Stdio;

fn json_lines(output: &std::process::Output) -> Vec<Json> {
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .map(|line| serde_json::from_str(line).expect("each line is JSON"))
        .collect()
}

#[test]
fn statuses_and_streams() -> Test {
    let folder = tempfile::tempdir()?;
    let failed = program(folder.path())
        .args(["--json", "-c", "load iris; fit lda specis ~ .; head"])
        .output()?;
    let kinds: Vec<Json> = json_lines(&failed)
        .iter()
        .map(|value| value["kind"].clone())
        .collect();
    assert_eq!(
        (failed.status.code(), kinds),
        (Some(1), vec!["frame".into(), "error".into()])
    );
    assert_eq!(
        program(folder.path())
            .arg("--nonsense")
            .output()?
            .status
            .code(),
        Some(2)
    );

    std::fs::write(
        folder.path().join("a.lab"),
        "\u{feff}load iris # flowers\r\nfit lda species ~ petal_width +\r\n  petal_length\r\n",
    )?;
    let ran = program(folder.path())
        .args(["run", "a.lab", "--json"])
        .output()?;
    assert_eq!(json_lines(&ran)[1]["terms"][2], "petal_length");

    let mut piped = program(folder.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    piped
        .stdin
        .take()
        .unwrap()
        .write_all(b"load wine\nquit\nload nothing")?;
    let output = piped.wait_with_output()?;
    assert!(
        output.status.success()
            && output.stdout.starts_with(b"df: 178 rows")
            && !output.stdout.contains(&0x1b)
    );
    Ok(())
}

#[test]
fn a_closed_pipe_ends_it_quietly() -> Test {
    let folder = tempfile::tempdir()?;
    let mut child = program(folder.path())
        .args(["-c", &"load sonar; head 200;".repeat(50)])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    drop(child.stdout.take());
    let output = child.wait_with_output()?;
    assert!(output.status.success() && output.stderr.is_empty());
    Ok(())
}

#[test]
fn each_graphics_protocol_can_be_forced() -> Test {
    let folder = tempfile::tempdir()?;
    for (protocol, mark) in [
        ("kitty", "\x1b_Ga=T,f=100"),
        ("iterm2", "\x1b]1337;File=inline=1"),
        ("sixel", "\x1bP"),
        ("text", "┤"),
    ] {
        let output = program(folder.path())
            .env("LOGITLAB_GRAPHICS", protocol)
            .args(["-c", "load iris; fit lda species ~ .; plot boundary"])
            .output()?;
        assert!(
            String::from_utf8(output.stdout)?.contains(mark),
            "{protocol}"
        );
    }
    Ok(())
}

#[test]
fn threads_change_no_digit_and_instruction_sets_only_the_last() -> Test {
    let folder = tempfile::tempdir()?;
    write_parquet(
        &Draws::new(5).table(70_000, 12, |x| x[0] - x[1] * x[2]),
        &folder.path().join("t.parquet"),
    )?;
    let run = |threads: &str, instructions: &str| -> Result<Vec<Json>, std::io::Error> {
        let script = "load \"t.parquet\"; fit logistic y ~ .; fit lda y ~ .; evaluate lda; compare y ~ . folds=3";
        let output = program(folder.path())
            .env("RAYON_NUM_THREADS", threads)
            .env("LOGITLAB_SIMD", instructions)
            .args(["--json", "-c", script])
            .output()?;
        Ok(json_lines(&output)
            .into_iter()
            .map(|mut value| (value["seconds"].take(), value).1)
            .collect())
    };
    let expected = run("1", "")?;
    assert_eq!(expected.len(), 5);
    assert_eq!(run("5", "")?, expected);
    let numbers = |values: &[Json]| {
        [1, 2]
            .iter()
            .flat_map(|&i| {
                values[i]["coef"][0]
                    .as_array()
                    .unwrap()
                    .iter()
                    .filter_map(Json::as_f64)
            })
            .collect::<Vec<_>>()
    };
    for instructions in ["avx2", "portable"] {
        assert_close(
            &numbers(&run("2", instructions)?),
            &numbers(&expected),
            1e-10,
        );
    }
    Ok(())
}

#[test]
fn the_manifest_loads_with_only_the_files_that_the_rust_host_unpacks() -> Test {
    let folder = tempfile::tempdir()?;
    std::fs::create_dir(folder.path().join("src"))?;
    for file in ["Cargo.toml", "src/lib.rs", "src/main.rs"] {
        std::fs::copy(
            crate::documents::root().join(file),
            folder.path().join(file),
        )?;
    }
    let mut cargo = std::process::Command::new(env!("CARGO"));
    let output = cargo
        .args(["metadata", "--no-deps", "--offline"])
        .current_dir(folder.path())
        .output()?;
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}

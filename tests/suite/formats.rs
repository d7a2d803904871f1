//! Archives, ARFF, backslashes, and files that change while they load. `tests/test_formats.py` has other programs' files.

use crate::support::{Test, last, program};
use logitlab::data::Cell;
use logitlab::{Frame, load};
use std::io::Write;
use std::process::Stdio;

const CSV: &str = "x,y\n1,a\n2,b\n";

fn load_bytes(name: &str, bytes: impl AsRef<[u8]>) -> logitlab::Result<Frame> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join(name), bytes)?;
    load(folder.path().join(name))
}

fn refusal(name: &str, bytes: impl AsRef<[u8]>) -> String {
    load_bytes(name, bytes)
        .expect_err("the file is refused")
        .message()
        .to_owned()
}

fn zipped(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in entries {
        archive
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_zip_gives_its_one_table_and_names_several() -> Test {
    let one = zipped(&[
        ("__MACOSX/d/._t.csv", "\0\u{5}"),
        ("d/.DS_Store", "\0"),
        ("codes.txt", "x is"),
        ("d/t.csv", CSV),
    ]);
    let frame = load_bytes("t.zip", &one)?;
    assert_eq!((frame.columns(), frame.rows()), (vec!["x", "y"], 2));
    assert!(frame.notes()[0].contains("d/t.csv"));
    assert_eq!(
        load_bytes("t.zip", zipped(&[("README.txt", "Hello"), ("t.txt", CSV)]))?.rows(),
        2
    );
    assert!(
        refusal("t.zip", zipped(&[("train.csv", CSV), ("test.csv", CSV)]))
            .contains("train.csv and test.csv")
    );
    assert!(refusal("t.zip", zipped(&[("paper.pdf", "%PDF")])).contains("no table"));
    assert!(refusal("t.zip", &one[..one.len() / 2]).contains("damaged"));
    Ok(())
}

#[test]
fn sparse_and_dense_arff_agree() -> Test {
    let header = "% A trial\n@RELATION t\n@attribute 'the dose' REAL\n@attribute arm{placebo, 'drug, new'}\n@DATA\n";
    let dense = load_bytes(
        "t.arff",
        format!("{header}0, placebo\n1.5,'drug, new' % late\n?,?\n"),
    )?;
    let sparse = load_bytes(
        "t.arff",
        format!("{header}{{}}\n{{0 1.5, 1 \"drug, new\"}}\n{{0 ?,1 ?}}\n"),
    )?;
    assert!(dense.table().equals_missing(sparse.table()));
    assert_eq!(
        dense.row(1),
        Some(vec![Cell::Number(1.5), Cell::Text("drug, new".into())])
    );
    assert_eq!(dense.row(2), Some(vec![Cell::Missing, Cell::Missing]));
    assert_eq!(
        dense.filter("arm > \"placebo\"")?.numbers("the dose")?,
        [1.5]
    );
    let weighted = load_bytes(
        "t.arff",
        format!("{header}0,placebo,{{2}}\n{{0 1}}, {{3}}\n1,placebo\n"),
    )?;
    assert_eq!(weighted.numbers("instance_weight")?, [2.0, 3.0, 1.0]);
    for row in ["1", "one,placebo", "1,other", "1,'placebo", "{2 1}", "{0 1"] {
        assert!(
            refusal("t.arff", format!("{header}{row}\n")).contains("line 6"),
            "{row}"
        );
    }
    Ok(())
}

#[test]
fn formats_that_are_not_read_are_named() -> Test {
    let sas = [&[0; 12][..], &[0xC2, 0xEA, 0x81, 0x60]].concat();
    for (bytes, words) in [
        (&b"X\n\0\0\0\x03"[..], "readRDS"),
        (b"RDX3\nX\n", "R workspace"),
        (&sas, "SAS"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"MATLAB 5.0 MAT-file", "MATLAB"),
        (b"\xFD7zXZ\0", "xz"),
    ] {
        assert!(refusal("t", bytes).contains(words), "{words}");
    }
    assert_eq!(
        load_bytes("t.txt", "id time\n1 10:30\n2 11:45\n")?.rows(),
        2
    );
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_backslash_in_a_file_name_is_itself() -> Test {
    let folder = tempfile::tempdir()?;
    let script = r#"load iris; save df "a\train.csv"; load "a\\train.csv"; save df "\\net\b.csv"; load "\\\\net\\b.csv"
        m = fit lda species ~ .; plot confusion m to="a\new.svg"; export "a\today.lab""#;
    let done = program(folder.path()).args(["-c", script]).output()?;
    assert!(
        done.status.success(),
        "{}",
        String::from_utf8_lossy(&done.stderr)
    );
    for name in [r"a\train.csv", r"\\net\b.csv", r"a\new.svg"] {
        assert!(folder.path().join(name).exists(), "{name}");
    }
    std::fs::remove_file(folder.path().join(r"a\train.csv"))?;
    assert!(
        program(folder.path())
            .args(["run", r"a\today.lab"])
            .output()?
            .status
            .success()
    );
    assert!(folder.path().join(r"a\train.csv").exists());
    Ok(())
}

#[test]
fn a_backslash_in_mathematics_is_itself() {
    for (typed, meant) in [
        (
            r"$\theta \times \nu \neq \nabla$\nso\tthen",
            "$\\theta \\times \\nu \\neq \\nabla$\nso\tthen",
        ),
        (r"$\\theta$", r"$\theta$"),
        (r"$\sigma(\\theta)$", r"$\sigma(\theta)$"),
        (r"$$\nx = \tau\n$$", "$$\nx = \\tau\n$$"),
        (
            r"$\begin{matrix}a\\b \\ \theta\end{matrix}$",
            r"$\begin{matrix}a\\b \\ \theta\end{matrix}$",
        ),
        (r"$a \\\\ b\\,c$", r"$a \\ b\,c$"),
        (r"$5\n$6\ttea, $7 or $\tau$", "$5\n$6\ttea, $7 or $\\tau$"),
        (r"5$\ttea\t6$", "5$\ttea\t6$"),
    ] {
        assert_eq!(
            last(&format!("note \"{typed}\""))["text"]
                .as_str()
                .map(str::trim_end),
            Some(meant),
            "{typed}"
        );
    }
}

#[test]
fn a_pasted_prompt_is_ignored() {
    assert_eq!(
        last("» load iris\n  »filter species == \"setosa\"")["rows"],
        50
    );
    assert!(
        logitlab::session::Session::default()
            .run("load » iris")
            .is_err()
    );
}

#[test]
fn a_file_that_changes_while_it_loads_is_an_error() -> Test {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("t.csv");
    let content = format!("x,y\n{}", "1.25,some text\n".repeat(1_000_000));
    std::fs::write(&path, &content)?;
    let file = std::fs::OpenOptions::new().append(true).open(&path)?;
    let mut noticed = 0;
    for _ in 0..5 {
        let mut child = program(folder.path())
            .args(["-c", "load \"t.csv\""])
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        // Half of the file is cut off and written again for as long as the program runs.
        while child.try_wait()?.is_none() {
            file.set_len(content.len() as u64 / 2)?;
            (&file).write_all(&content.as_bytes()[content.len() / 2..])?;
        }
        let run = child.wait_with_output()?;
        assert!(run.status.code().is_some(), "a signal ended the program");
        noticed += usize::from(String::from_utf8_lossy(&run.stderr).contains("changed while"));
    }
    assert!(noticed > 0);
    Ok(())
}

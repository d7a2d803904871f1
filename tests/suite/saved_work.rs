//! Notes, exports, and running scripts and notebooks into files.

use crate::support::*;
use serde_json::{Value as Json, json};
use std::fs::{read_to_string, write};

#[test]
fn an_export_holds_what_succeeded_and_runs_to_the_same_outputs() -> Test {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name).display().to_string();
    let mut session = logitlab::notebook::session();
    session.run("# the data\nload penguins # all of it\nnote \"## Sex\\nfrom *mass*\"")?;
    assert!(
        session
            .run("train, test = split; fit lda nothing ~ .")
            .is_err()
    );
    session.run(&format!(
        "compare sex ~ body_mass_g +\n year; plot boundary; export {:?}; export {:?}",
        path("a.lab"),
        path("a.html")
    ))?;
    let script = "# the data\nload penguins # all of it\nnote \"## Sex\\nfrom *mass*\"\ntrain, test = split\ncompare sex ~ body_mass_g +\n year\nplot boundary\n";
    assert_eq!(read_to_string(path("a.lab"))?, script);

    assert!(
        program(folder.path())
            .args(["run", "a.lab", "--out", "b.html"])
            .output()?
            .status
            .success()
    );
    let page = read_to_string(path("b.html"))?;
    assert_eq!(page, read_to_string(path("a.html"))?);
    assert!(page.contains("<em>mass</em>") && page.contains("<svg") && !page.contains("src="));
    Ok(())
}

#[test]
fn running_a_notebook_keeps_all_but_its_outputs() -> Test {
    let folder = tempfile::tempdir()?;
    let prose = json!({"cell_type": "markdown", "metadata": {"tags": ["intro"]}, "source": "# Title", "attachments": {}});
    let code = |source: &str| json!({"cell_type": "code", "metadata": {"scrolled": true}, "source": [source], "execution_count": 9, "outputs": []});
    let notebook = |last: &str| json!({"cells": [prose, code("load iris"), code(last)], "metadata": {"course": "ML 1"}, "nbformat": 4, "nbformat_minor": 2});
    let (file, run) = (folder.path().join("n.ipynb"), || {
        program(folder.path())
            .args(["run", "n.ipynb", "--out", "n.ipynb"])
            .output()
    });

    write(&file, notebook("fit lda species ~ .").to_string())?;
    assert!(run()?.status.success());
    let after: Json = serde_json::from_str(&read_to_string(&file)?)?;
    assert_eq!(
        (
            &after["cells"][0],
            &after["metadata"]["course"],
            &after["cells"][2]["metadata"]["scrolled"]
        ),
        (&prose, &json!("ML 1"), &json!(true))
    );
    assert!(
        after["cells"][2]["execution_count"] == 2
            && after["cells"][2]["outputs"]
                .to_string()
                .contains("petal_width")
    );

    write(&file, notebook("fit lda nothing ~ .").to_string())?;
    let failed = run()?;
    assert!(
        failed.status.code() == Some(1) && String::from_utf8(failed.stderr)?.contains("cell 3")
    );
    assert_eq!(
        read_to_string(&file)?,
        notebook("fit lda nothing ~ .").to_string()
    );
    Ok(())
}

#[test]
fn a_file_from_before_this_run_changes_only_when_asked() -> Test {
    let folder = tempfile::tempdir()?;
    let run = |script: &str| {
        program(folder.path())
            .args(["-c", script])
            .output()
            .map(|output| output.status.success())
    };
    assert!(run("load iris; export \"a.lab\"; head; export \"a.lab\"")?);
    assert!(
        run("load iris; head; export \"a.lab\"")?,
        "the same content is no change"
    );
    assert!(!run("load wine; export \"a.lab\"")?);
    assert_eq!(
        read_to_string(folder.path().join("a.lab"))?,
        "load iris\nhead\n"
    );
    assert!(run("load wine; export \"a.lab\" replace=true")?);
    Ok(())
}

#[test]
fn a_script_replaces_its_own_outputs_and_no_others() -> Test {
    let folder = tempfile::tempdir()?;
    let output = folder.path().join("rows.csv");
    let run = |name: &str, dataset: &str, options: &str| -> std::io::Result<String> {
        write(
            folder.path().join(name),
            format!("load {dataset}; save df \"rows.csv\" {options}"),
        )?;
        let done = program(folder.path())
            .env("XDG_DATA_HOME", folder.path())
            .args(["run", name])
            .output()?;
        Ok(String::from_utf8_lossy(&done.stderr).into_owned())
    };
    assert_eq!(run("mine.lab", "iris", "")?, "");
    assert_eq!(run("mine.lab", "penguins", "")?, "");
    assert!(run("other.lab", "wine", "")?.contains("exists already"));

    let edited = read_to_string(&output)?.replacen("Adelie", "Gentoo", 1);
    write(&output, &edited)?;
    assert!(run("mine.lab", "penguins", "")?.contains("has been changed"));
    assert_eq!(read_to_string(&output)?, edited);
    assert_eq!(run("mine.lab", "iris", "replace=true")?, "");
    assert_eq!(run("mine.lab", "wine", "")?, "");
    Ok(())
}

#[test]
fn a_markdown_cell_survives_as_a_note_in_a_script() -> Test {
    let text = "# \"Odds\"\nSee $\\theta \\\\ \\nu$ and\n$$\n\\tau\n$$\nin C:\\temp\\new, for $5.";
    let mut session = logitlab::notebook::session();
    session.add_markdown(text);
    let script = logitlab::notebook::export(session.transcript(), "a.lab".as_ref())?;
    session.run(std::str::from_utf8(&script)?)?;
    assert_eq!(session.transcript()[1].note.as_deref(), Some(text));
    Ok(())
}

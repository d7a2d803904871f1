//! Each script in `tests/scripts` against its snapshot. A blank line parts the steps, and a step may fail.
//! `INSTA_UPDATE=always` rewrites the snapshots.

use crate::support::*;
use logitlab::display::{Document, Terminal};
use logitlab::session::Session;

#[test]
fn scripts_match_their_snapshots() -> Test {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scripts"))? {
        let path = entry?.path();
        if path.extension().is_none_or(|extension| extension != "lab") {
            continue;
        }
        let (mut session, mut transcript) = (Session::default(), String::new());
        for step in std::fs::read_to_string(&path)?.trim().split("\n\n") {
            transcript += &format!("» {step}\n");
            let outcome = session.execute(step, &Default::default(), &mut |output| {
                transcript += &output.value.document().text(Terminal::default())
            });
            transcript += &outcome.map_or_else(
                |error| Document::of_error(&error, step, None).text(Terminal::default()),
                |()| String::new(),
            );
            transcript += "\n";
        }
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        insta::with_settings!({snapshot_path => "../scripts", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(name, transcript);
        });
    }
    Ok(())
}

#[test]
fn a_failed_statement_changes_nothing() -> Test {
    let mut session = Session::default();
    session.run("load iris; m = fit lda species ~ .")?;
    let before = session
        .run("vars; m; head")?
        .iter()
        .map(|output| output.value.json(0.0))
        .collect::<Vec<_>>();
    for wrong in [
        "m = fit lda species ~ nothing",
        "df = load \"nothing.csv\"",
        "a, a = split",
        "m, df = load wine",
        "derive species as 1",
    ] {
        assert!(session.run(wrong).is_err(), "{wrong}");
    }
    assert_eq!(
        session
            .run("vars; m; head")?
            .iter()
            .map(|output| output.value.json(0.0))
            .collect::<Vec<_>>(),
        before
    );
    Ok(())
}

#[test]
fn formulas_expand_as_in_r() {
    let terms = |inputs: &str| {
        last(&format!(
            "load penguins; derive x as bill_depth_mm; derive z as year; fit lda species ~ {inputs}"
        ))["terms"]
            .to_string()
            .replace('"', "")
    };
    assert_eq!(
        terms("x:sex + z + sex * x"),
        "[(intercept),z,sex[male],x,x:sex[male]]"
    );
    assert_eq!(terms("sex:x"), "[(intercept),sex[female]:x,sex[male]:x]");
    assert_eq!(
        terms("(x + Z + sex)^2 - z:sex"),
        "[(intercept),x,z,sex[male],x:z,x:sex[male]]"
    );
    assert_eq!(
        terms("poly(x, z, degree=2) + factor(z)"),
        "[(intercept),x,z,x^2,x:z,z^2,factor(z)[2008],factor(z)[2009]]"
    );
}

#[test]
fn completion_knows_verbs_options_names_columns_and_paths() -> Test {
    let mut session = Session::default();
    session.run("flowers = load iris; load penguins; first = fit lda sex ~ year")?;
    let complete = |source: &str| {
        let cursor = source.find('|').unwrap_or(source.len());
        session
            .complete(&source.replace('|', ""), cursor)
            .candidates
            .join(" ")
    };
    assert_eq!(complete("m = comp"), "compare");
    assert_eq!(complete("fit logi"), "logistic");
    assert_eq!(
        complete("fit lda sex ~ year + bill"),
        "bill_length_mm bill_depth_mm"
    );
    assert_eq!(
        complete("fit lda species ~ petal_l| data=flowers"),
        "petal_length"
    );
    assert_eq!(complete("fit logistic sex ~ . sol"), "solver=");
    assert_eq!(complete("fit logistic sex ~ . solver="), "auto newton gd");
    assert_eq!(complete("head; evaluate f"), "first");
    assert_eq!(complete("evaluate first data=fl"), "flowers");
    assert_eq!(complete("load ir"), "iris");
    assert_eq!(complete("load \"Cargo.t"), "\"Cargo.toml\"");
    assert_eq!(complete("load \"Cargo.t|\""), "\"Cargo.toml");
    assert_eq!(complete("select `bill_l|`"), "`bill_length_mm");
    Ok(())
}

#[test]
fn inspection_explains_the_word_in_its_statement() -> Test {
    let mut session = Session::default();
    session.run("load penguins; fit logistic sex ~ year")?;
    let inspect = |source: &str| {
        let cursor = source.find('|').unwrap_or(source.len());
        let found = session.inspect(&source.replace('|', ""), cursor);
        found
            .map(|document| document.text(Terminal::default()))
            .unwrap_or_default()
    };
    for source in [
        "fit logistic|",
        "f|it logistic sex ~ .",
        "m = fit logi|stic sex ~ .",
        "fit logistic sex ~ . ",
    ] {
        assert!(inspect(source).starts_with("fit logistic"), "{source}");
    }
    for source in [
        "fit logistic sex ~ . sol|ver=gd",
        "fit logistic sex ~ . solver=",
        "fit logistic sex ~ . solver=gd",
    ] {
        assert!(
            inspect(source).trim_start().starts_with("solver="),
            "{source}"
        );
    }
    assert!(
        inspect("compare sex ~ . da|ta=df")
            .trim_start()
            .starts_with("data=")
    );
    assert!(inspect("compare sex ~ . data=df").contains("344 rows"));
    assert!(inspect("evaluate logistic").contains("log-likelihood"));
    assert!(inspect("fit logistic sex ~ ye|ar").contains("2009"));
    Ok(())
}

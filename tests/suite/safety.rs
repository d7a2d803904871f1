//! Limits, hostile text, failed writes, and seeded properties of the parser and of saved files.

use crate::files::cells;
use crate::support::*;
use logitlab::display::{Document, Terminal};
use logitlab::polars::prelude::{NamedFrom, Series};
use logitlab::prelude::*;
use logitlab::session::Session;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// The program under a shell's `ulimit`.
#[cfg(unix)]
fn capped(
    limits: &str,
    folder: &std::path::Path,
    script: &str,
) -> std::io::Result<std::process::Output> {
    std::fs::write(folder.join("script.lab"), script)?;
    let line = format!("{limits}; exec \"$0\" --json run script.lab");
    let mut shell = std::process::Command::new("sh");
    shell
        .current_dir(folder)
        .env("RAYON_NUM_THREADS", "2")
        .env("POLARS_MAX_THREADS", "2");
    shell
        .args(["-c", &line, env!("CARGO_BIN_EXE_logitlab")])
        .output()
}

#[test]
#[cfg(target_os = "linux")]
fn each_limit_is_refused_within_caps_on_memory_and_processor_time() -> Test {
    let folder = tempfile::tempdir()?;
    let ids = "simulate gaussian rows=20000; derive id as round(x1 * 1e9)";
    let scripts = [
        format!(
            "load iris; filter {}1{}",
            "(".repeat(100_000),
            ")".repeat(100_000)
        ),
        format!("load iris; filter {}true", "not ".repeat(100_000)),
        "load sonar; fit lda Class ~ .^5".into(),
        "load sonar; fit lda Class ~ poly(V1, V2, V3, V4, V5, V6, V7, V8, degree=30)".into(),
        "load sonar; fit lda Class ~ poly(V1, degree=1e9)".into(),
        format!("{ids}; fit lda y ~ factor(id)"),
        format!("{ids}; fit lda id ~ x2"),
        format!("{ids}; compare y ~ x2 folds=15000"),
        format!("{ids}; derive g as mod(id, 150); fit logistic g ~ factor(mod(id, 1001))"),
        format!("{ids}; fit lda y ~ factor(mod(id, 97)) * factor(mod(id, 101))"),
        "load iris; fit cascade species ~ . hidden=1e9".into(),
        "load iris; fit logistic species ~ . solver=gd steps=1e12".into(),
        "load iris; plot learning species ~ . repeats=1e15".into(),
        "load iris; plot boundary species ~ . width=100000".into(),
        "simulate gaussian rows=1000 classes=100; plot confusion y ~ . models=[lda]".into(),
        "simulate gaussian rows=1e12".into(),
        "simulate gaussian columns=1e6".into(),
    ];
    for script in scripts {
        let output = capped("ulimit -d 1000000; ulimit -t 5", folder.path(), &script)?;
        let last = String::from_utf8(output.stdout)?
            .lines()
            .last()
            .unwrap_or_default()
            .to_owned();
        assert!(
            output.status.code() == Some(1) && last.contains("limit of"),
            "{:.90}: {last:.200}",
            script
        );
    }
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_leaves_the_old_file_and_no_other() -> Test {
    let folder = tempfile::tempdir()?;
    for name in ["a.csv", "a.parquet"] {
        std::fs::write(folder.path().join(name), "precious")?;
        let output = capped(
            "ulimit -f 8",
            folder.path(),
            &format!("load wdbc; save df \"{name}\" replace=true"),
        )?;
        assert!(
            output.status.code() == Some(1)
                && String::from_utf8(output.stdout)?.contains("cannot write")
        );
        assert_eq!(
            std::fs::read_to_string(folder.path().join(name))?,
            "precious"
        );
    }
    assert_eq!(std::fs::read_dir(folder.path())?.count(), 3);
    Ok(())
}

#[test]
fn a_panic_becomes_an_error_and_the_session_lives_on() -> Test {
    let mut session = Session::default().with_exporter(|_, _| panic!("a library gave up"));
    assert!(
        session
            .run("load iris; export \"a.lab\"")
            .is_err_and(|error| error.message().contains("a library gave up"))
    );
    assert_eq!(session.run("df")?[0].value.json(0.0)["rows"], 150);
    Ok(())
}

#[test]
fn hostile_labels_stay_text() -> Test {
    const HOSTILE: &str = "</text><script>\u{1b}]0;x\u{7}\u{202e}'&\u{0}\nEVCXR_END_CONTENT";
    let mut session = logitlab::notebook::session();
    let table = format!(
        "table `{HOSTILE}`=[1, 2, 3, 4, 5, 6] g=[{0}, {0}, b, {0}, b, b] y=[{0}, b, {0}, b, {0}, b]",
        format_args!("\"{HOSTILE}\"")
    );
    let script = format!(
        "{table}; describe; compare y ~ . folds=2; lda; explain lda; evaluate lda; predict lda; plot boundary; plot confusion; plot coef title=\"{HOSTILE}\"; vars"
    );
    let wrong = format!("fit lda y ~ `{HOSTILE}x`");
    let mut documents: Vec<Document> = session
        .run(&script)?
        .into_iter()
        .map(|output| output.document)
        .collect();
    documents.push(Document::of_error(
        &session.run(&wrong).err().unwrap(),
        &wrong,
        None,
    ));
    session.run(&format!(
        "note \"{HOSTILE} [a](javascript:x) $\\\\text{{<script>}}$\""
    ))?;
    let page = String::from_utf8(logitlab::notebook::export(
        session.transcript(),
        "a.html".as_ref(),
    )?)?;
    for text in documents.iter().map(Document::html).chain([page]) {
        assert!(
            !text.contains("<script")
                && !text.contains("href=\"javascript")
                && !text.contains(['\u{1b}', '\u{0}', '\u{202e}']),
            "{text:.300}"
        );
    }
    assert!(documents.iter().all(|document| {
        !document
            .text(Terminal::default())
            .contains(['\u{1b}', '\u{7}', '\u{202e}'])
    }));
    Ok(())
}

/// Text that a CSV could get wrong.
fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = [
        "=",
        "+",
        "-",
        "@",
        "'",
        "\"",
        ",",
        ";",
        "\t",
        "\r",
        "\n",
        " ",
        "#",
        "NA",
        "1",
        "007",
        ".5",
        "true",
        "a",
        "é",
        "e\u{301}",
        "2024-01-31",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..4)
        .prop_map(|pieces| pieces.concat())
}

/// Statements made of the language's own words, in any order.
fn word_salad() -> impl Strategy<Value = String> {
    let words = "fit lda logistic compare filter derive select as head describe evaluate predict split table help data df x y g y~ ~ . + - * : ^ / ( ) [ ] , ; = == \
                 in not and true 1 0.5 1e999 \"a\" `x` \" ` # \n é log( if( poly( factor( lump( I( by= folds= l2= degree= rust let {";
    prop::collection::vec(
        prop::sample::select(words.split(' ').collect::<Vec<_>>()),
        0..12,
    )
    .prop_map(|words| words.join(" "))
}

fn expression() -> impl Strategy<Value = String> {
    prop::sample::select(vec!["x", "2", "0.5", "`x`"])
        .prop_map(String::from)
        .prop_recursive(4, 16, 2, |inner| {
            let operator = prop::sample::select(vec!["+", "-", "*", "/", "^"]);
            prop_oneof![
                (inner.clone(), operator, inner.clone())
                    .prop_map(|(a, operator, b)| format!("{a} {operator} {b}")),
                (prop::sample::select(vec!["", "-", "abs"]), inner)
                    .prop_map(|(before, a)| format!("{before}({a})")),
            ]
        })
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn no_statement_panics_or_points_outside_itself(start in prop::sample::select(vec!["", "fit lda y ~ ", "filter ", "derive z as "]), salad in word_salad()) {
        let (mut session, source) = (Session::default(), format!("{start}{salad}"));
        session.run("table x=[1, 2, 4, 3, NA] g=[a, b, a, b, a] y=[0, 1, 1, 0, 1]").unwrap();
        if let Err(error) = session.run(&source) {
            prop_assert!(!error.message().contains("internal step") && error.span().is_none_or(|span| source.get(span).is_some()), "{error}");
        }
        for cursor in (0..=source.len()).filter(|&cursor| source.is_char_boundary(cursor)) {
            prop_assert!(session.complete(&source, cursor).start <= cursor);
        }
    }

    #[test]
    fn a_printed_expression_means_the_same(source in expression()) {
        let frame = Frame::from_slices(&[("x", &[0.7, 1.3, 1.9, 1.1])], ("y", &[0i64, 1, 0, 1])).unwrap();
        let Ok(model) = Linear::default().fit(&frame, &format!("y ~ I({source})")) else { return Ok(()) };
        let values = |source: &str| cells(&frame.derive("z", source).unwrap());
        prop_assert_eq!(values(&model.terms()[1]), values(&source));
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_saved_frame_loads_back_unchanged_and_holds_no_formula(
        name in awkward_text().prop_filter("an empty name is replaced on loading", |name| !name.is_empty()),
        rows in prop::collection::vec((prop::option::of(awkward_text()), prop::option::of(-1e6..1e6f64), any::<i32>(), any::<bool>()), 1..12),
        ending in prop::sample::select(vec!["csv", "tsv", "parquet", "arrow"]),
    ) {
        // One word makes it a column of text whatever else it holds.
        let rows = [rows, vec![(Some("word".into()), Some(0.5), 0, true)]].concat();
        let frame = Frame::from_columns([
            Series::new("x".into(), rows.iter().map(|row| row.1).collect::<Vec<_>>()),
            Series::new(name.as_str().into(), rows.iter().map(|row| row.0.as_deref()).collect::<Vec<_>>()),
            Series::new("n".into(), rows.iter().map(|row| row.2).collect::<Vec<_>>()),
            Series::new("flag".into(), rows.iter().map(|row| row.3).collect::<Vec<_>>()),
        ]).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(format!("t.{ending}"));
        frame.save(&path).unwrap();
        let again = load(&path).map_err(|error| TestCaseError::fail(error.to_string()))?;
        prop_assert_eq!((again.columns(), cells(&again)), (frame.columns(), cells(&frame)));
        for record in csv::ReaderBuilder::new().has_headers(false).from_path(&path).unwrap().records().take(if ending == "csv" { 99 } else { 0 }) {
            let cell = &record.unwrap()[1];
            prop_assert!(!cell.starts_with(['=', '+', '-', '@', '\t', '\r']) || cell.len() == 1 || cell.parse::<f64>().is_ok(), "{cell}");
        }
    }

    #[test]
    fn a_changed_model_file_is_refused_or_means_the_same(place in any::<prop::sample::Index>(), byte in 32..127u8) {
        let frame = crate::logistic::two_by_two();
        let model = Bayes::default().fit(&frame, "y ~ x + factor(x)").unwrap();
        let mut bytes = model.to_json().unwrap().into_bytes();
        *place.get_mut(&mut bytes) = byte;
        if let Ok(changed) = Model::from_json(&String::from_utf8_lossy(&bytes)) {
            prop_assert_eq!(cells(&changed.predict(&frame).unwrap()), cells(&model.predict(&frame).unwrap()));
        }
    }
}

//! What a comparison shows at once, and what it leaves to `explain`.

use crate::support::last;
use logitlab::display::{Terminal, Value};
use logitlab::prelude::*;
use logitlab::session::Session;

const WINNER: &str = "load wdbc\ncompare diagnosis ~ area_error + worst_texture repeats=1";

fn shown(script: &str) -> Value {
    let mut outputs = Session::default()
        .run(script)
        .unwrap_or_else(|error| panic!("{script}: {error}"));
    outputs.pop().expect("the script shows something").value
}

fn screen(script: &str) -> String {
    let terminal = Terminal {
        columns: 80,
        ..Terminal::default()
    };
    shown(script).document().text(terminal)
}

/// The lines under "Next:", comments and all.
fn next_lines(face: &str) -> Vec<&str> {
    let lines = face.lines().skip_while(|line| *line != "Next:").skip(1);
    lines.take_while(|line| line.starts_with("  ")).collect()
}

#[test]
fn a_winner_has_its_reason_and_its_check_on_one_screen() {
    let face = screen(WINNER);
    assert!(face.lines().count() < 24, "{face}");
    assert!(
        face.lines().all(|line| line.chars().count() <= 80),
        "{face}"
    );
    let json = last(WINNER);
    let check = json["reasons"][0]["check"].as_str().expect("a check");
    let places = ["log loss", "Verdict:", "Why:", check, "Next:", "plot why"]
        .map(|part| face.find(part).unwrap_or_else(|| panic!("{part}: {face}")));
    assert!(places.is_sorted(), "{face}");
    assert!(!face.contains("parameters estimated"), "{face}");
    assert!(json["agreement"].is_null());
}

#[test]
fn the_weights_are_shown_whole_or_left_to_explain() {
    let few = screen("simulate gaussian rows=100\ncompare y ~ . repeats=1");
    assert!(few.contains("\nb ") && few.contains("\nw x2 "), "{few}");
    let many = "simulate gaussian rows=100 columns=8\ncompare y ~ . repeats=1";
    assert!(!screen(many).contains("w x1"));
    let working = screen(&format!("{many}\nexplain"));
    // LDA has 2 · 8 means, 8 · 9 / 2 covariances and a prior.
    for part in [
        "w x8",
        "53 for lda and 9 for logistic",
        "° apart",
        "spread:",
    ] {
        assert!(working.contains(part), "{part}: {working}");
    }
}

#[test]
fn without_a_winner_there_is_no_reason_to_plot() {
    let script = "simulate gaussian rows=100\ncompare y ~ . repeats=1";
    assert_eq!(last(script)["reasons"], serde_json::json!([]));
    assert!(!screen(script).contains("plot why"));
}

#[test]
fn two_logistic_fits_say_nothing_of_lda() {
    let script = "load penguins\nsmall = fit logistic sex ~ body_mass_g
        big = fit logistic sex ~ body_mass_g + bill_depth_mm\ncompare small big repeats=1";
    for text in [screen(script), screen(&format!("{script}\nexplain"))] {
        assert!(!text.to_lowercase().contains("lda"), "{text}");
    }
}

#[test]
fn explain_takes_the_named_or_the_latest_result() -> logitlab::Result<()> {
    let compared = "load penguins\nc = compare sex ~ body_mass_g repeats=1";
    let working = screen(&format!("{compared}\nexplain"));
    let refitted = format!("{compared}\nfit lda sex ~ bill_depth_mm");
    assert_eq!(screen(&format!("{refitted}\nexplain c")), working);
    assert_eq!(
        screen(&format!("{refitted}\nexplain")),
        screen(&format!("{refitted}\nexplain lda"))
    );
    let comparison = Compare::default()
        .repeats(1)
        .run(&load("penguins")?, "sex ~ body_mass_g")?;
    let counts = "The parameters estimated are 4 for lda and 2 for logistic.";
    assert!(comparison.explain().to_string().contains(counts));
    assert!(working.contains(counts), "{working}");
    Ok(())
}

#[test]
fn every_next_statement_runs() {
    let awkward = "load penguins\nbirds = rename body_mass_g as `body mass`\nload iris
        compare sex ~ `body mass` data=birds missing=impute positive=\"female\" repeats=1";
    for script in [WINNER, awkward] {
        let face = screen(script);
        let lines = next_lines(&face);
        assert!(lines.last().is_some_and(|line| line.contains("improve")));
        shown(&format!("{script}\n{}", lines.join("\n")));
    }
}

#[test]
fn the_step_after_a_giveaway_leaves_it_out() {
    let table = "simulate gaussian rows=100\nderive leak as y";
    for inputs in [".", "x1 + leak", "leak"] {
        let face = screen(&format!("{table}\ncompare y ~ {inputs} repeats=1"));
        let step = next_lines(&face).pop().expect("a step");
        let after = last(&format!("{table}\n{step}"));
        assert_eq!(after["giveaway"], serde_json::json!([]), "{step}");
    }
}

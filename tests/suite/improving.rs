//! `improve`: its statement, its estimate of the gain, and its choice of model.

use crate::support::{Draws, Test, last, write_parquet};
use logitlab::polars::prelude::{NamedFrom, Series};
use logitlab::prelude::*;

fn curved(seed: u64, rows: usize) -> Frame {
    Draws::new(seed).table(rows, 2, |x| 1.5 * x[0] * x[0] + x[1] - 1.5)
}

fn with_column(frame: &Frame, column: Series) -> Result<Frame, logitlab::Error> {
    let old = frame.table().columns().iter();
    let old = old.map(|column| column.as_materialized_series().clone());
    Frame::from_columns(old.chain([column]))
}

/// Runs `improve` and then its statement after `setup`, and checks that they give one model.
#[track_caller]
fn assert_refits(setup: &str, improve: &str) -> serde_json::Value {
    let improved = last(&format!("{setup}\nm = {improve}"));
    let statement = improved["statement"].as_str().expect("it has a statement");
    let again = last(&format!("{setup}\nm = {statement}"));
    assert_eq!(improved["kind"], "model");
    for field in ["model", "classes", "terms", "coef", "log_lik", "rows"] {
        assert_eq!(improved[field], again[field], "{field} of {statement}");
    }
    improved
}

#[test]
fn the_statement_gives_the_same_model_with_awkward_names_and_options() -> Test {
    let mut table = curved(1, 300).table().clone();
    table.set_column_names(&["body mass (g)", "in", "is ill?"])?;
    let columns = table.columns().iter();
    let frame = Frame::from_columns(columns.map(|c| c.as_materialized_series().clone()))?;
    let weights: Vec<i64> = (0..300).map(|row| 1 + row % 2).collect();
    let frame = with_column(&frame, Series::new("how many".into(), weights))?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("t.parquet");
    write_parquet(&frame, &path)?;

    let improved = assert_refits(
        &format!("t = load {path:?}\nother = load iris"),
        "improve `is ill?` ~ . data=t weights=`how many` counts=false positive=0 threshold=0.3",
    );
    assert_eq!(improved["classes"][1], "0");
    assert!(improved["changes"].to_string().contains("body mass (g)"));
    assert!(improved["statement"].to_string().contains("threshold=0.3"));
    Ok(())
}

#[test]
fn several_classes_are_improved_and_the_result_is_a_model() {
    let improve = "improve species ~ bill_depth_mm + body_mass_g";
    assert_refits("load penguins", improve);
    let scores = last(&format!("load penguins\nm = {improve}\nevaluate m"));
    assert_eq!(scores["classes"].as_array().map(Vec::len), Some(3));
}

#[test]
fn the_reported_gain_agrees_with_a_fresh_sample() -> Test {
    let train = curved(2, 400);
    let fresh = curved(3, 5000);
    let improved = train.improve("y ~ x0 + x1")?;
    let plain = Logistic::default().fit(&train, "y ~ x0 + x1")?;
    let loss = |model: &Model| model.evaluate(&fresh).map(|scores| scores.log_loss);
    let real = loss(&plain)?.ok_or("no loss")? - loss(&improved.model)?.ok_or("no loss")?;
    let gain = improved.gain.ok_or("no gain")?;
    assert!(0.0 < gain.low, "{gain:?}");
    assert!(gain.low < real && real < gain.high, "{real}: {gain:?}");
    Ok(())
}

#[test]
fn when_nothing_pays_the_model_is_the_plain_one() -> Test {
    let frame = Draws::new(4).table(600, 2, |x| x[0] - x[1]);
    let improved = frame.improve("y ~ x0 + x1")?;
    assert_eq!(improved.statement, "fit logistic y ~ x0 + x1");
    assert_eq!(improved.gain.map(|gain| gain.estimate), Some(0.0));
    assert!(improved.to_string().contains("Nothing paid"));
    Ok(())
}

#[test]
fn repeated_measurements_of_a_subject_are_no_new_evidence() -> Test {
    let subjects = curved(5, 100);
    let mut table = subjects.table().clone();
    for _ in 1..6 {
        table.vstack_mut(subjects.table())?;
    }
    let columns = table.columns().iter();
    let frame = Frame::from_columns(columns.map(|c| c.as_materialized_series().clone()))?;
    let who: Vec<i64> = (0..600).map(|row| row % 100).collect();
    let frame = with_column(&frame, Series::new("who".into(), who))?;
    let width = |groups| -> Result<f64, Box<dyn std::error::Error>> {
        let improved = Improve::default()
            .groups(groups)
            .run(&frame, "y ~ x0 + x1")?;
        let gain = improved.gain.ok_or("no gain")?;
        Ok(gain.high - gain.low)
    };
    // Six copies of each row would narrow the interval by √6 if they were independent.
    assert!(width("who")? > 1.8 * width("none")?);
    Ok(())
}

#[test]
fn a_column_that_gives_the_target_away_is_named() -> Test {
    let frame = Draws::new(6).table(200, 2, |x| 1e6 * x[1]);
    let notes = frame.improve("y ~ x0 + x1")?.notes;
    assert!(
        notes[0].starts_with("x1 alone all but gives away y"),
        "{notes:?}"
    );
    Ok(())
}

//! The reasons why a winner won: each planted cause is found, and each check does what it claims.

use crate::support::{Draws, Test};
use logitlab::evaluate::{Cause, Comparison, Finding};
use logitlab::prelude::*;
use logitlab::session::Session;

/// `x1` is log-normal, and the log-odds are linear in it, which suits logistic and not LDA.
fn skewed() -> Frame {
    let mut draws = Draws::new(1);
    let mut inputs: Vec<Vec<f64>> = (0..3).map(|_| draws.normals(1000)).collect();
    inputs[1].iter_mut().for_each(|x| *x = (1.5 * *x).exp());
    draws.labelled(&inputs, |x| x[0] + x[1] - x[2] - 1.0)
}

fn gap(comparison: &Comparison) -> f64 {
    let loss = |place: usize| comparison.contenders[place].log_loss.unwrap().value;
    (loss(0) - loss(1)).abs()
}

/// Runs each check as a user would. With one repeat it has the folds of its experiment.
fn assert_checks_hold(comparison: &Comparison, frame: &Frame) -> Test {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("t.parquet");
    crate::support::write_parquet(frame, &path)?;
    let mut session = Session::default();
    session.run(&format!("load {path:?}"))?;
    for reason in &comparison.reasons {
        let outputs = session.run(&format!("{} why=false", reason.check))?;
        let json = outputs.last().unwrap().value.json(0.0);
        let loss = |place: usize| json["models"][place]["log_loss"].as_f64().unwrap();
        let share = 1.0 - (loss(0) - loss(1)).abs() / gap(comparison);
        assert!((share - reason.share).abs() < 1e-6, "{share}: {reason:?}");
    }
    Ok(())
}

#[test]
fn a_skewed_column_is_named_and_its_check_closes_the_share() -> Test {
    let frame = skewed();
    for formula in ["y ~ .", "y ~ x0 * x1 + x2"] {
        let comparison = Compare::default().repeats(1).run(&frame, formula)?;
        let named = comparison.reasons.iter().find(|r| !r.columns.is_empty());
        assert_eq!(named.unwrap().columns[0], "x1");
        assert!(comparison.reasons.is_sorted_by(|a, b| a.share >= b.share));
        assert_checks_hold(&comparison, &frame)?;
    }
    Ok(())
}

#[test]
fn naive_bayes_is_told_of_the_columns_that_it_counts_twice() -> Test {
    let mut draws = Draws::new(2);
    let common = draws.normals(1000);
    let mut copy = || -> Vec<f64> {
        let noise = draws.normals(1000);
        common.iter().zip(noise).map(|(x, e)| x + 0.2 * e).collect()
    };
    let inputs = [copy(), copy(), copy()];
    let frame = draws.labelled(&inputs, |x| 1.5 * x[0]);
    let plan = Compare::default()
        .model(Bayes::default())
        .model(Logistic::default().l2(0.5));
    let comparison = plan.repeats(1).seed(3).run(&frame, "y ~ .")?;
    let reason = comparison
        .reasons
        .iter()
        .find(|r| r.cause == Cause::Correlation)
        .unwrap();
    assert_eq!(reason.loser, "bayes");
    assert_eq!(reason.columns.len(), 2);
    assert_checks_hold(&comparison, &frame)
}

#[test]
fn reasons_can_be_turned_off() -> Test {
    let comparison = Compare::default()
        .repeats(1)
        .reasons(false)
        .run(&skewed(), "y ~ .")?;
    assert_eq!(comparison.finding, Finding::Winner);
    assert!(comparison.reasons.is_empty() && comparison.agreement.is_none());
    Ok(())
}

#[test]
fn models_that_agree_are_told_why() -> Test {
    let frame = Draws::new(3).table(3000, 2, |x| x[0] - x[1]);
    let comparison = Compare::default().repeats(1).run(&frame, "y ~ .")?;
    assert_eq!(comparison.finding, Finding::Same);
    assert!(comparison.reasons.is_empty());
    assert!(
        comparison
            .agreement
            .unwrap()
            .starts_with("They agree because")
    );
    Ok(())
}

#[test]
fn extreme_values_are_clipped_by_a_check_that_runs() -> Test {
    let mut draws = Draws::new(5);
    let mut inputs = [draws.normals(2000), draws.normals(2000)];
    inputs[0][..12].iter_mut().for_each(|x| *x = 40.0 + x.abs());
    let frame = draws.labelled(&inputs, |x| 2.0 * x[0] + x[1]);
    let comparison = Compare::default().repeats(1).run(&frame, "y ~ .")?;
    let mut reasons = comparison.reasons.iter();
    let reason = reasons.find(|r| r.cause == Cause::WildRows).unwrap();
    assert_eq!(reason.columns, ["x0"]);
    assert_checks_hold(&comparison, &frame)
}

#[test]
fn unequal_spreads_are_no_reason_against_a_model_that_allows_them() -> Test {
    let plan = Compare::default()
        .model(Bayes::default())
        .model(Logistic::default());
    let formula =
        "diagnosis ~ mean_radius + mean_area + mean_perimeter + worst_radius + worst_texture";
    let reasons = plan.run(&load("wdbc")?, formula)?.reasons;
    assert!(reasons.iter().any(|r| r.cause == Cause::Columns));
    assert!(reasons.iter().all(|r| !r.text.contains("as spread")));
    Ok(())
}

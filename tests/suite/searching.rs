//! The search of `improve`: it finds what was planted, and nothing where there is nothing.

use crate::support::{Draws, Test};
use logitlab::polars::prelude::{NamedFrom, Series};
use logitlab::prelude::*;

/// The terms that were kept, without the penalty.
fn kept(improve: &Improve, frame: &Frame, formula: &str) -> Result<Vec<String>, logitlab::Error> {
    let changes = improve.run(frame, formula)?.changes.into_iter();
    let terms = changes.map(|change| change.term);
    Ok(terms.filter(|term| !term.starts_with("l2=")).collect())
}

#[test]
fn a_planted_curve_is_found() -> Test {
    let frame = Draws::new(1).table(500, 3, |x| x[0] + 1.2 * x[1] * x[1] - 1.0);
    let terms = kept(&Improve::default(), &frame, "y ~ .")?;
    assert!(terms[0].starts_with("spline(x1,"), "{terms:?}");
    Ok(())
}

#[test]
fn a_planted_interaction_is_found() -> Test {
    let frame = Draws::new(2).table(500, 3, |x| x[0] + 0.5 * x[2] + 1.5 * x[0] * x[2]);
    let terms = kept(&Improve::default(), &frame, "y ~ .")?;
    assert_eq!(terms[0], "scale(x0):scale(x2)");
    Ok(())
}

#[test]
fn a_plain_truth_seldom_keeps_a_term() -> Test {
    let mut changed = 0;
    for seed in 0..20 {
        let frame = Draws::new(seed).table(200, 3, |x| x[0] - 0.5 * x[1]);
        changed += usize::from(!kept(&Improve::default(), &frame, "y ~ .")?.is_empty());
    }
    assert!(changed <= 2, "{changed} of 20");
    Ok(())
}

#[test]
fn repeats_within_groups_are_no_evidence_of_a_curve() -> Test {
    let people = Draws::new(3).table(60, 2, |x| x[0]);
    let mut table = people.table().clone();
    for _ in 1..10 {
        table.vstack_mut(people.table())?;
    }
    let person: Vec<i64> = (0..600).map(|row| row % 60).collect();
    table.with_column(Series::new("who".into(), person).into())?;
    let columns = table.columns().iter();
    let visits = Frame::from_columns(columns.map(|c| c.as_materialized_series().clone()))?;
    let terms = |groups| kept(&Improve::default().groups(groups), &visits, "y ~ x0 + x1");
    assert!(!terms("none")?.is_empty());
    assert_eq!(terms("who")?, [""; 0]);
    Ok(())
}

#[test]
fn new_terms_score_values_that_training_never_had() -> Test {
    let mut draws = Draws::new(4);
    let skewed = draws.normals(600).iter().map(|z| (2.0 * z).exp()).collect();
    let counts = (0..600).map(|row| f64::from(row % 5)).collect();
    let frame = draws.labelled(&[skewed, counts], |x| {
        x[0].ln() + if x[1] % 2.0 == 0.0 { 1.5 } else { -1.5 }
    });
    let better = frame.improve("y ~ x0 + x1")?;
    for term in ["log(max(x0, ", "cut(x1, [0, 1, 2, 3])"] {
        assert!(better.statement.contains(term), "{}", better.statement);
    }
    let strange = draws.labelled(&[vec![-3.0, 0.0, 1e9], vec![-1.0, 2.5, 9.0]], |_| 0.0);
    let predictions = better.model.predict(&strange)?;
    let columns = predictions.table().columns();
    assert!(columns.iter().all(|column| column.null_count() == 0));
    Ok(())
}

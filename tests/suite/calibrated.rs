//! `calibrate=true`.

use crate::support::{Draws, Test, assert_close, estimates, last};
use logitlab::model::Method;
use logitlab::prelude::*;

const FORMULA: &str = "sex ~ bill_depth_mm + body_mass_g";

/// Rows whose log-odds are `weight`·x0.
fn table(rows: usize, weight: f64) -> Frame {
    let mut draws = Draws::new(3);
    let inputs = [draws.normals(rows)];
    draws.labelled(&inputs, |x| weight * x[0])
}

#[test]
fn a_column_counted_three_times_gets_a_third_of_the_slope() -> Test {
    // The larger table is calibrated on its training scores, and the smaller on folds.
    for rows in [3_000, 24_000] {
        let frame = table(rows, 1.0)
            .derive("b", "x0 + 1")?
            .derive("c", "2 * x0")?;
        let model = Bayes::default()
            .calibrate(true)
            .fit(&frame, "y ~ x0 + b + c")?;
        assert_close(&[model.calibration_slope().unwrap()], &[1.0 / 3.0], 0.05);
        assert!(model.notes().iter().any(|note| note.contains("too sure")));
    }
    Ok(())
}

#[test]
fn squashed_and_least_squares_weights_return_to_the_true_log_odds() -> Test {
    let frame = table(3_000, 1.5);
    let best = estimates(&Logistic::default().fit(&frame, "y ~ x0")?);
    for recipe in [
        Logistic::default().l2(300.0).calibrate(true),
        Linear::default().calibrate(true),
    ] {
        assert_close(
            &estimates(&recipe.fit(&frame, "y ~ x0")?)[1..],
            &best[1..],
            0.03,
        );
    }
    Ok(())
}

#[test]
fn every_kind_is_calibrated_saved_and_explained() -> Test {
    let penguins = load("penguins")?;
    for (kind, _) in Method::KINDS {
        for formula in [FORMULA, "species ~ bill_length_mm"] {
            let method = match Method::named(kind)? {
                Method::Probit(_) if formula != FORMULA => continue,
                Method::Cascade(cascade) => cascade.hidden(1).steps(20).into(),
                method => method,
            };
            let model = method.calibrate(true).fit(&penguins, formula)?;
            let chance = -(model.rows() as f64) * (model.classes().len() as f64).ln();
            assert!(model.log_lik().unwrap() > 0.7 * chance, "{kind}");
            let loaded = Model::from_json(&model.to_json()?)?;
            assert!(loaded.recipe().calibrate);
            let column = format!("p_{}", model.classes()[1]);
            assert_eq!(
                loaded.predict(&penguins)?.column(&column)?,
                model.predict(&penguins)?.column(&column)?
            );
            let sections = loaded.explain()?.sections;
            assert!(
                sections
                    .iter()
                    .any(|section| section.caption.starts_with("Calibration"))
            );
        }
    }
    Ok(())
}

#[test]
fn separated_and_wild_scores_give_a_sensible_slope() -> Test {
    let separated = table(200, 1e6);
    let model = Lda::default().calibrate(true).fit(&separated, "y ~ x0")?;
    assert!((1.0..20.0).contains(&model.calibration_slope().unwrap()));

    let wild = table(1_000, 2.0).derive("rare", "(x0 > 3.1) * 1000 + x0 / 1000")?;
    let model = Bayes::default()
        .calibrate(true)
        .fit(&wild, "y ~ x0 + rare")?;
    assert!(model.log_lik().unwrap() > -600.0);
    Ok(())
}

#[test]
fn without_inputs_it_gives_the_classes_shares() -> Test {
    let model = Logistic::default()
        .calibrate(true)
        .fit(&load("penguins")?, "species == \"Gentoo\" ~ 1")?;
    assert_close(&estimates(&model), &[(124.0f64 / 220.0).ln()], 0.01);
    Ok(())
}

#[test]
fn given_priors_are_not_silently_undone() -> Test {
    let recipe = Lda::default().priors(Priors::Equal).calibrate(true);
    assert!(recipe.options().contains(&("calibrate", "true".into())));
    let error = recipe.fit(&load("penguins")?, FORMULA).err().unwrap();
    assert!(error.to_string().contains("undo `priors=`"));
    Ok(())
}

#[test]
fn standard_errors_are_refused_with_the_reason() -> Test {
    let model = Logistic::default()
        .calibrate(true)
        .fit(&load("penguins")?, FORMULA)?;
    assert!(model.inference().is_none());
    assert!(
        model
            .covariance()
            .unwrap_err()
            .to_string()
            .contains("without `calibrate=true`")
    );
    let fitted = last(&format!("load penguins\nfit lda {FORMULA} calibrate=true"));
    assert!(fitted.to_string().contains("Calibrated with a slope"));
    Ok(())
}

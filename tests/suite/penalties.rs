//! Offsets, and penalties that cross-validation chooses.

use crate::support::*;
use logitlab::Control;
use logitlab::model::Lasso;
use logitlab::prelude::*;

#[test]
fn an_offset_of_a_term_only_moves_that_terms_weight() -> Test {
    for rows in [300, 40_000] {
        let frame = Draws::new(1).table(rows, 8, |x| x[0] - x[1]);
        for recipe in [Recipe::from(Logistic::default()), Probit::default().into()] {
            let plain = recipe.clone().fit(&frame, "y ~ .")?;
            let shifted = recipe.fit(&frame, "y ~ . + offset(2 * x0 + 1)")?;
            let mut expected = estimates(&plain);
            expected[0] -= 1.0;
            expected[1] -= 2.0;
            expected.push(1.0);
            assert_close(&estimates(&shifted), &expected, 1e-4);
            assert_close(&std_errs(&shifted), &std_errs(&plain), 1e-4);
            let [a, b] =
                [&plain, &shifted].map(|model| model.evaluate(&frame).unwrap().log_loss.unwrap());
            assert_close(&[a], &[b], 1e-8);
        }
    }
    Ok(())
}

#[test]
fn the_test_against_no_inputs_keeps_the_offset() -> Test {
    let frame = Draws::new(2).table(300, 2, |x| x[0] + x[1]);
    let full = Logistic::default().fit(&frame, "y ~ x0 + offset(x1)")?;
    let null = Logistic::default().fit(&frame, "y ~ offset(x1)")?;
    let gain = 2.0 * (full.log_lik().unwrap() - null.log_lik().unwrap());
    assert_close(&[full.inference().unwrap().lr_statistic], &[gain], 1e-8);
    let error = Lda::default()
        .fit(&frame, "y ~ x0 + offset(x1)")
        .unwrap_err();
    assert!(error.message().contains("logistic"), "{error}");
    Ok(())
}

#[test]
fn cross_validation_finds_a_sparse_lasso() -> Test {
    let frame = Draws::new(3).table(200, 30, |x| 2.0 * x[0] - 2.0 * x[1]);
    let model = Logistic::default()
        .l1(Lasso::CrossValidated)
        .fit(&frame, "y ~ .")?;
    let weights = estimates(&model);
    assert!(weights[1] > 1.0 && weights[2] < -1.0);
    assert!(weights.iter().filter(|&&weight| weight == 0.0).count() >= 10);
    let chosen = model.chosen_l1().unwrap();
    assert_close(
        &estimates(&Logistic::default().l1(chosen).fit(&frame, "y ~ .")?),
        &weights,
        1e-6,
    );
    assert_eq!(
        Model::from_json(&model.to_json()?)?.chosen_l1(),
        Some(chosen)
    );

    // The path starts where the first term is about to enter, and is lowest at the choice.
    let path = model.penalty_path(&Control::default())?;
    let active = |step: usize| {
        path.weights[step]
            .iter()
            .filter(|weight| weight.abs() > 1e-4)
            .count()
    };
    assert!(active(0) == 0 && active(1) > 0);
    let lowest =
        (0..path.held_out.len()).min_by(|&a, &b| path.held_out[a].total_cmp(&path.held_out[b]));
    assert_eq!(path.strengths[lowest.unwrap()], chosen);
    Ok(())
}

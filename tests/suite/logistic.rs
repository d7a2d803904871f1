//! Logistic regression and LDA against R's values, closed forms, and each other.

use crate::support::*;
use logitlab::prelude::*;

/// A 2 × 2 table, whose fit is a closed form: b = ln(1/3) and w = ln 9.
pub fn two_by_two() -> Frame {
    Frame::from_slices(
        &[("x", &[0., 0., 0., 0., 1., 1., 1., 1.])],
        ("y", &[0i64, 0, 0, 1, 0, 1, 1, 1]),
    )
    .expect("it is well formed")
}

#[test]
fn every_solver_reaches_the_closed_form() -> Test {
    for solver in [Solver::Auto, Solver::Newton, Solver::Gd] {
        let model = Logistic::default()
            .solver(solver)
            .fit(&two_by_two(), "y ~ x")?;
        assert!(model.converged());
        assert_close(&estimates(&model), &[-(3f64.ln()), 9f64.ln()], 1e-7);
        assert_close(
            &std_errs(&model),
            &[(4.0f64 / 3.0).sqrt(), (8.0f64 / 3.0).sqrt()],
            1e-6,
        );
        assert_close(&[model.trace()[0].loss], &[2f64.ln()], 1e-14);
    }
    Ok(())
}

#[test]
fn penguins_match_r() -> Test {
    let model = Logistic::default().fit(&load("penguins")?, "sex ~ . - island - year")?;
    assert_eq!(
        model.terms()[..3],
        ["(intercept)", "species[Chinstrap]", "species[Gentoo]"]
    );
    assert_close(&estimates(&model), &PENGUIN_COEF, 1e-6);
    assert_close(&std_errs(&model), &PENGUIN_SE, 1e-5);
    Ok(())
}

#[test]
fn iris_matches_scikit_learn() -> Test {
    let iris = load("iris")?;
    let second_row = |model: &Model| -> logitlab::Result<Vec<f64>> {
        model
            .classes()
            .iter()
            .map(|class| Ok(model.predict(&iris)?.numbers(&format!("p_{class}"))?[1].ln()))
            .collect()
    };
    let logistic = Logistic::default().fit(&iris, "species ~ .")?;
    assert_eq!(logistic.separated(), Some(true));
    assert_close(&second_row(&logistic)?, &IRIS_RIDGE.map(f64::ln), 1e-6);
    assert_close(
        &second_row(&Lda::default().fit(&iris, "species ~ .")?)?,
        &IRIS_LDA.map(f64::ln),
        1e-6,
    );
    Ok(())
}

#[test]
fn one_step_of_each_textbook_solver() -> Test {
    let descent = Logistic::default()
        .solver(Solver::Gd)
        .rate(0.5)
        .steps(1)
        .scale(false)
        .fit(&two_by_two(), "y ~ x")?;
    assert_close(&estimates(&descent), &[0.0, 0.0625], 1e-12);
    assert!(!descent.converged());
    // From zero, S = 1/4 and z = ±2, so the first Newton step is the least-squares line through z.
    let newton = Logistic::default()
        .solver(Solver::Newton)
        .steps(1)
        .fit(&two_by_two(), "y ~ x")?;
    assert_close(&estimates(&newton), &[-1.0, 2.0], 1e-12);
    assert_close(
        &newton.step_rows(1)?.numbers("z")?,
        &[-2., -2., -2., 2., -2., 2., 2., 2.],
        1e-12,
    );
    Ok(())
}

#[test]
fn the_sampled_path_ends_where_newton_does() -> Test {
    let frame = Draws::new(1).table(60_000, 8, |x| x[0] - 0.5 * x[1] - 4.0);
    let frame = frame
        .derive("group", "floor(abs(x2) * 8)")?
        .derive("k", "if(y == 1, 2, x3 + x4 * x5 > 0)")?
        .filter("group < 20")?;
    for (formula, l2) in [
        ("y ~ . - group - k + factor(group)", 0.0),
        ("k ~ . - y - group", 0.0),
        ("k ~ . - y - group", 30.0),
    ] {
        let fit = |solver| {
            Logistic::default()
                .solver(solver)
                .l2(l2)
                .fit(&frame, formula)
        };
        let (fast, plain) = (fit(Solver::Auto)?, fit(Solver::Newton)?);
        assert_close(&estimates(&fast), &estimates(&plain), 1e-6);
        assert_close(&std_errs(&fast), &std_errs(&plain), 1e-4);
    }
    Ok(())
}

#[test]
fn one_separated_row_in_many_is_found_and_a_large_effect_is_not_mistaken_for_one() -> Test {
    let frame = Draws::new(2).table(80_000, 5, |x| 25.0 * x[0]);
    assert_eq!(
        Logistic::default().fit(&frame, "y ~ .")?.separated(),
        Some(false)
    );
    let largest = frame.numbers("x1")?.into_iter().fold(0.0, f64::max);
    let model = Logistic::default().fit(
        &frame.derive("rare", &format!("x1 >= {largest}"))?,
        "y ~ x2 + x3 + x4 + rare",
    )?;
    assert_eq!(model.separated(), Some(true));
    assert!(
        model.notes()[0].contains("rare[true] (1 row"),
        "{:?}",
        model.notes()
    );
    Ok(())
}

#[test]
fn lda_is_its_closed_form() -> Test {
    // The means are 1 and 4 and the pooled variance is 4/6, or 4/4 unbiased.
    let frame = Frame::from_slices(
        &[("x", &[0., 1., 2., 3., 4., 5.])],
        ("y", &["a", "a", "a", "b", "b", "b"]),
    )?;
    assert_close(
        &estimates(&Lda::default().fit(&frame, "y ~ x")?),
        &[-11.25, 4.5],
        1e-12,
    );
    assert_close(
        &estimates(
            &Lda::default()
                .covariance(Covariance::Unbiased)
                .fit(&frame, "y ~ x")?,
        ),
        &[-7.5, 3.0],
        1e-12,
    );
    // Classes a billion standard deviations apart keep their variance.
    let far = frame.replace("x", "x + 1e9 * (y == \"b\")")?;
    assert_close(
        &estimates(&Lda::default().fit(&far, "y ~ x")?)[1..],
        &[1.5e9 + 4.5],
        1e-9,
    );
    Ok(())
}

#[test]
fn more_terms_than_rows_is_ordinary() -> Test {
    let frame = Draws::new(3).table(40, 600, |x| 3.0 * x[0]);
    for recipe in [Recipe::from(Logistic::default()), Lda::default().into()] {
        let model = recipe.fit(&frame, "y ~ .")?;
        assert!(
            model.converged()
                && estimates(&model)
                    .iter()
                    .all(|estimate| estimate.is_finite())
        );
        assert_eq!(model.evaluate(&frame)?.accuracy, 1.0);
    }
    let log_lik = |settings: Qda| settings.fit(&frame, "y ~ .").map(|model| model.log_lik());
    assert_eq!(
        log_lik(Qda::default())?,
        log_lik(Qda::default().covariance(Covariance::Diagonal))?
    );
    // Fully shrunk, the solution through the rows is the diagonal one.
    let fit = |settings: Lda| settings.fit(&frame, "y ~ .").map(|model| estimates(&model));
    assert_close(
        &fit(Lda::default().shrinkage(1.0))?,
        &fit(Lda::default().covariance(Covariance::Diagonal))?,
        1e-4,
    );
    Ok(())
}

const PENGUIN_COEF: [f64; 7] = [
    -79.02500788,
    -6.980329217,
    -8.353894768,
    0.6137816058,
    1.622860677,
    0.02077370839,
    0.005865280986,
];
const PENGUIN_SE: [f64; 7] = [
    12.11585627,
    1.574352255,
    2.523626158,
    0.1310120518,
    0.3324101179,
    0.04782991573,
    0.001083344466,
];
const IRIS_RIDGE: [f64; 3] = [0.9842134329, 0.01578656713, 9.414462056e-12];
const IRIS_LDA: [f64; 3] = [1.0, 3.225423931e-18, 9.159088027e-38];

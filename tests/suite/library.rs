//! The library's builders, and coefficients by name.

use crate::logistic::two_by_two;
use crate::support::*;
use logitlab::prelude::*;

#[track_caller]
fn assert_fails<T>(result: logitlab::Result<T>, words: &str) {
    let message = result.err().expect("it should fail").to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn settings_may_come_before_or_after_the_shared_ones() {
    macro_rules! assert_commutes {
        ($kind:ident $(.$setter:ident($value:expr))+) => {
            let before = $kind::default()$(.$setter($value))+.weights("n");
            let after = $kind::default().weights("n")$(.$setter($value))+;
            assert_eq!(format!("{before:?}"), format!("{after:?}"));
        };
    }
    assert_commutes!(
        Logistic
            .solver(Solver::Gd)
            .rate(0.1)
            .scale(false)
            .batch(8)
            .seed(3)
    );
    assert_commutes!(
        Logistic
            .estimator(Estimation::Firth)
            .se(StandardErrors::Robust)
    );
    assert_commutes!(
        Logistic
            .loss(Criterion::Squared)
            .steps(7)
            .start(&[1.0, 2.0])
    );
    assert_commutes!(Logistic.l2(Ridge::CrossValidated).l1(2.0));
    assert_commutes!(
        Lda.priors(Priors::Equal)
            .covariance(Covariance::Unbiased)
            .shrinkage(0.2)
    );
    assert_commutes!(
        Qda.priors(Priors::Equal)
            .covariance(Covariance::Diagonal)
            .shrinkage(0.2)
    );
    assert_commutes!(Bayes.priors(Priors::Equal).smoothing(0.5));
    assert_commutes!(Probit.l2(0.5).se(StandardErrors::Robust).steps(9));
    assert_commutes!(Cascade.hidden(2).l2(0.5).steps(9).seed(4));
}

#[test]
fn a_penalty_after_the_weights_is_fitted() -> Test {
    let frame = two_by_two().derive("n", "1")?;
    let before = Logistic::default()
        .l2(1.0)
        .weights("n")
        .fit(&frame, "y ~ x")?;
    let after = Logistic::default()
        .weights("n")
        .l2(1.0)
        .fit(&frame, "y ~ x")?;
    assert_eq!(estimates(&before), estimates(&after));
    assert!(after.coefficient("x")?.estimate < Some(9f64.ln() - 0.1));
    Ok(())
}

#[test]
fn a_setter_that_the_kind_lacks_is_an_error_at_the_fit() {
    let frame = two_by_two();
    let lda = Lda::default()
        .threshold(0.4)
        .l2(1.0)
        .hidden(2)
        .shrinkage(0.1);
    let message = "the lda model has no setting `l2`; leave it out, or fit `Logistic`";
    assert_fails(lda.clone().fit(&frame, "y ~ x"), message);
    assert_fails(Compare::default().model(lda).run(&frame, "y ~ x"), message);

    let logistic = Logistic::default().threshold(0.4).priors(Priors::Equal);
    assert_fails(logistic.fit(&frame, "y ~ x"), "`Lda`, `Qda` or `Bayes`");
    let cascade = Cascade::default().threshold(0.4).l2(Ridge::CrossValidated);
    assert_fails(cascade.fit(&frame, "y ~ x"), "CrossValidated");
}

#[test]
fn a_coefficient_is_found_by_its_term() -> Test {
    let model = Logistic::default().fit(&two_by_two(), "y ~ x")?;
    let slope = model.coefficient("x")?;
    assert_eq!([&slope.term, &slope.class], ["x", "1"]);
    // The odds are 1 to 3 and 3 to 1.
    assert_close(&[slope.estimate.unwrap()], &[9f64.ln()], 1e-8);
    assert_fails(model.coefficient("xx"), "no term `xx`");
    assert_fails(model.coefficient_for("x", "0"), "for the class \"0\"");

    let curved = Qda::default().fit(&two_by_two(), "y ~ x")?;
    assert_fails(curved.coefficient("x"), "not linear");
    Ok(())
}

#[test]
fn with_more_classes_a_coefficient_is_found_by_its_class_too() -> Test {
    let penguins = load("penguins")?.derive("same", "1")?;
    for settings in [Logistic::default(), Logistic::default().l2(1.0)] {
        let model = settings.fit(&penguins, "species ~ bill_length_mm + same + sex")?;
        let rows = model.coefficients().unwrap();
        assert_eq!(rows.len(), 3);
        for (row, class) in rows.iter().zip(model.classes()) {
            for (coefficient, term) in row.iter().zip(model.terms()) {
                assert_eq!(*coefficient, model.coefficient_for(&term, class)?);
            }
        }
        assert_eq!(model.coefficient_for("same", "Gentoo")?.estimate, None);
        assert_fails(
            model.coefficient("sex[male]"),
            r#"coefficient_for("sex[male]", "Chinstrap")"#,
        );
    }
    Ok(())
}

//! Scores and verdicts.

use crate::logistic::two_by_two;
use crate::support::*;
use logitlab::prelude::*;

#[test]
fn noise_rarely_has_a_winner() -> Test {
    let mut winners = 0;
    for seed in 0..200 {
        let frame = Draws::new(seed).table(40 + 3 * seed as usize, 1 + seed as usize % 8, |_| 0.0);
        winners += usize::from(frame.compare("y ~ .")?.winner.is_some());
    }
    println!("{winners} of 200 tables of noise had a winner");
    assert!(winners <= 10);
    Ok(())
}

#[test]
fn skewed_inputs_with_a_logistic_truth_favour_logistic() -> Test {
    for seed in 0..5 {
        let mut draws = Draws::new(seed);
        let inputs: Vec<Vec<f64>> = (0..3)
            .map(|_| draws.normals(4000).into_iter().map(f64::exp).collect())
            .collect();
        let comparison = draws
            .labelled(&inputs, |x| x[0] - x[1] + 0.5 * x[2] - 0.7)
            .compare("y ~ .")?;
        assert_eq!(comparison.winner.as_deref(), Some("logistic"));
        assert_eq!(
            comparison.assumption.holds,
            logitlab::evaluate::Holds::Poorly
        );
    }
    Ok(())
}

#[test]
fn scores_are_their_closed_forms() -> Test {
    let model = Logistic::default().fit(&two_by_two(), "y ~ x")?;
    let scores = model.evaluate(&two_by_two())?;
    let expected = [
        0.75,
        -(0.75 * 0.75f64.ln() + 0.25 * 0.25f64.ln()),
        0.1875,
        0.75,
    ];
    assert_close(
        &[
            Some(scores.accuracy),
            scores.log_loss,
            scores.brier,
            scores.auc,
        ]
        .map(Option::unwrap),
        &expected,
        1e-9,
    );
    // Far rows keep their whole loss and their order.
    let far = model.evaluate(&Frame::from_slices(
        &[("x", &[1000.0, 1001.0])],
        ("y", &[0i64, 1]),
    )?)?;
    assert_close(
        &[far.log_loss, far.auc].map(Option::unwrap),
        &[(1000.0 * 9f64.ln() - 3f64.ln()) / 2.0, 1.0],
        1e-9,
    );
    Ok(())
}

#[test]
fn cross_validation_is_the_folds_fitted_by_hand() -> Test {
    let penguins = load("penguins")?.filter("not is_missing(sex)")?.replace(
        "body_mass_g",
        "if(mod(flipper_length_mm, 5) == 0, number(\"\"), body_mass_g)",
    )?;
    let (formula, recipes) = (
        "sex ~ bill_depth_mm + body_mass_g",
        [
            Lda::default().missing(Missing::Impute),
            Logistic::default().missing(Missing::Impute),
        ],
    );
    let comparison = Compare::default()
        .model(recipes[0].clone())
        .model(recipes[1].clone())
        .folds("year")
        .run(&penguins, formula)?;
    let (mut pooled, mut gaps) = (0.0, Vec::new());
    for year in 2007..=2009 {
        let (train, test) = (
            penguins.filter(&format!("year != {year}"))?,
            penguins.filter(&format!("year == {year}"))?,
        );
        let loss = |recipe: &Recipe| {
            Ok::<_, logitlab::Error>(
                recipe
                    .clone()
                    .fit(&train, formula)?
                    .evaluate(&test)?
                    .log_loss
                    .unwrap(),
            )
        };
        pooled += loss(&recipes[1])? * test.rows() as f64 / penguins.rows() as f64;
        gaps.push(loss(&recipes[0])? - loss(&recipes[1])?);
    }
    let mean = gaps.iter().sum::<f64>() / 3.0;
    let sd = (gaps.iter().map(|gap| (gap - mean).powi(2)).sum::<f64>() / 2.0).sqrt();
    let got = [
        comparison.contenders[1].log_loss.unwrap().value,
        comparison.difference.estimate.abs(),
        comparison.difference.high - comparison.difference.estimate,
    ];
    assert_close(
        &got,
        &[
            pooled,
            mean.abs(),
            4.302_652_73 * sd * (1.0f64 / 3.0 + 0.5).sqrt(),
        ],
        1e-6,
    );
    Ok(())
}

#[test]
fn two_solvers_of_one_model_tie() -> Test {
    let frame = Draws::new(4).table(300, 2, |x| 2.0 * x[0]);
    let comparison = Compare::default()
        .model(Logistic::default())
        .model(Logistic::default().solver(Solver::Gd))
        .run(&frame, "y ~ .")?;
    assert!(comparison.winner.is_none() && comparison.angle.is_some_and(|angle| angle < 1e-3));
    Ok(())
}

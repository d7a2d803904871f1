//! The whole family of models against reference values, closed forms and simulation.

use crate::logistic::two_by_two;
use crate::support::*;
use logitlab::prelude::*;

fn log_probabilities(model: &Model, frame: &Frame, row: usize) -> logitlab::Result<Vec<f64>> {
    let predictions = model.predict(frame)?;
    model
        .classes()
        .iter()
        .map(|class| Ok(predictions.numbers(&format!("p_{class}"))?[row].ln()))
        .collect()
}

#[test]
fn wine_matches_scikit_learn() -> Test {
    let wine = load("wine")?;
    let cases: [(Recipe, _); 5] = [
        (
            Lda::default().shrinkage(Shrinkage::Auto).into(),
            WINE_SHRUNK,
        ),
        (Qda::default().into(), WINE_QDA),
        (Bayes::default().into(), WINE_BAYES),
        (
            Qda::default().covariance(Covariance::Diagonal).into(),
            WINE_BAYES,
        ),
        (Logistic::default().l1(2.0).into(), WINE_LASSO),
    ];
    for (recipe, expected) in cases {
        assert_close(
            &log_probabilities(&recipe.fit(&wine, "cultivar ~ .")?, &wine, 70)?,
            &expected,
            2e-6,
        );
    }
    let lasso = Logistic::default().l1(2.0).fit(&wine, "cultivar ~ .")?;
    assert_eq!(
        estimates(&lasso)
            .iter()
            .filter(|&&weight| weight == 0.0)
            .count(),
        WINE_LASSO_ZEROS
    );
    Ok(())
}

#[test]
fn inference_matches_statsmodels() -> Test {
    let model = Logistic::default()
        .se(StandardErrors::Robust)
        .fit(&load("penguins")?, "sex ~ bill_depth_mm + body_mass_g")?;
    assert_close(&std_errs(&model), &ROBUST_SE, 1e-6);
    let overall = model.inference().unwrap();
    assert_close(
        &[overall.lr_statistic, overall.aic, overall.bic],
        &OVERALL,
        1e-8,
    );
    Ok(())
}

#[test]
fn firth_adds_a_half_to_each_cell_of_a_saturated_table() {
    let two = last(
        "table x=[0, 0, 1] y=[0, 1, 1] n=[300, 200, 1]; fit logistic y ~ x weights=n counts=true estimator=firth",
    );
    let coef = |model: &serde_json::Value, row: usize| {
        [0, 1].map(|j| model["coef"][row][j].as_f64().unwrap())
    };
    assert_close(
        &coef(&two, 0),
        &[(200.5f64 / 300.5).ln(), (3.0f64 * 300.5 / 200.5).ln()],
        1e-6,
    );
    let three = last(
        "table x=[0, 0, 0, 1] y=[0, 1, 2, 2] n=[3, 2, 1, 4]; fit logistic y ~ x weights=n counts=true estimator=firth",
    );
    assert_close(
        &coef(&three, 2),
        &[(1.5f64 / 3.5).ln(), (9.0f64 * 3.5 / 1.5).ln()],
        1e-6,
    );
    assert_eq!(
        (&two["separated"], &three["converged"]),
        (&true.into(), &true.into())
    );
}

#[test]
fn naive_bayes_counts_levels_and_priors_move_only_intercepts() -> Test {
    // P(x = 1 | y) is (3 + 1)/(4 + 2) against (1 + 1)/(4 + 2).
    let model = Bayes::default().fit(&two_by_two(), "y ~ factor(x)")?;
    assert_close(
        &log_probabilities(&model, &two_by_two(), 7)?,
        &[(1.0f64 / 3.0).ln(), (2.0f64 / 3.0).ln()],
        1e-12,
    );

    let census = Frame::from_slices(&[], ("y", &[0i64, 0, 0, 0, 1]))?;
    let plain = estimates(&Lda::default().fit(&two_by_two(), "y ~ x")?);
    let moved = Lda::default()
        .priors(Priors::counted(&census, "y")?)
        .fit(&two_by_two(), "y ~ x")?;
    assert_close(&estimates(&moved), &[plain[0] - 4f64.ln(), plain[1]], 1e-12);
    Ok(())
}

#[test]
fn looked_up_levels_give_what_plain_columns_do() -> Test {
    let mut frame = load("penguins")?
        .derive("g", "mod(flipper_length_mm, 7)")?
        .filter("not is_missing(sex)")?;
    for level in 1..7 {
        frame = frame.derive(&format!("g{level}"), &format!("1 * (g == {level})"))?;
    }
    let diagonal = Qda::default().covariance(Covariance::Diagonal);
    for recipe in [
        Recipe::from(Logistic::default().l1(1.0)),
        Lda::default().shrinkage(Shrinkage::Auto).into(),
        Qda::default().into(),
        diagonal.into(),
    ] {
        let fit = |inputs: &str| {
            log_probabilities(
                &recipe
                    .clone()
                    .fit(&frame, &format!("sex ~ {inputs} + body_mass_g"))?,
                &frame,
                9,
            )
        };
        assert_close(
            &fit("factor(g)")?,
            &fit("g1 + g2 + g3 + g4 + g5 + g6")?,
            1e-6,
        );
    }
    Ok(())
}

#[test]
fn squared_error_stalls_where_cross_entropy_does_not() -> Test {
    // Both rows are wrong by a score of 10, so one step at rate 1 moves w by the gradient of one such row.
    let frame = Frame::from_slices(&[("x", &[-1.0, 1.0])], ("y", &[0i64, 1]))?;
    let step = Logistic::default()
        .solver(Solver::Gd)
        .scale(false)
        .rate(1.0)
        .steps(1)
        .start(&[0.0, -10.0]);
    let moved = |loss| {
        step.clone()
            .loss(loss)
            .fit(&frame, "y ~ x")
            .map(|model| estimates(&model)[1] + 10.0)
    };
    let mu = 1.0 / (1.0 + 10f64.exp());
    assert_close(
        &[moved(Criterion::CrossEntropy)?, moved(Criterion::Squared)?],
        &[1.0 - mu, 2.0 * mu * (1.0 - mu).powi(2)],
        1e-9,
    );
    // A saturated model has the same optimum under either loss, from any start.
    for settings in [
        Logistic::default().loss(Criterion::Squared),
        Logistic::default().start(&[30.0, -90.0]),
    ] {
        assert_close(
            &estimates(&settings.fit(&two_by_two(), "y ~ x")?),
            &[-(3f64.ln()), 9f64.ln()],
            1e-6,
        );
    }
    Ok(())
}

#[test]
fn least_squares_is_dragged_by_rows_that_are_already_right() -> Test {
    assert_close(
        &estimates(&Linear::default().fit(&two_by_two(), "y ~ x")?),
        &[0.25, 0.5],
        1e-12,
    );
    let frame = Frame::from_slices(
        &[("x", &[1., 2., 3., 4., 5., 6., 60., 70.])],
        ("y", &[0i64, 0, 0, 1, 1, 1, 1, 1]),
    )?;
    let accuracy = |recipe: Recipe| {
        Ok::<_, logitlab::Error>(
            recipe
                .fit(&frame, "y ~ x")?
                .evaluate(&frame.head(6))?
                .accuracy,
        )
    };
    assert!(accuracy(Linear::default().into())? < 1.0);
    Ok(())
}

#[test]
fn batches_come_near_the_optimum_and_repeat() -> Test {
    let frame = Draws::new(6).table(2000, 3, |x| x[0] - x[1]);
    let fit = |seed| {
        Logistic::default()
            .solver(Solver::Gd)
            .batch(50)
            .seed(seed)
            .fit(&frame, "y ~ .")
    };
    assert_close(
        &[fit(1)?.log_lik().unwrap()],
        &[Logistic::default().fit(&frame, "y ~ .")?.log_lik().unwrap()],
        0.01,
    );
    assert!(
        estimates(&fit(1)?) == estimates(&fit(1)?) && estimates(&fit(1)?) != estimates(&fit(2)?)
    );
    Ok(())
}

#[test]
fn a_cascade_solves_xor_and_rings_whatever_the_seed() -> Test {
    let corners = Frame::from_slices(
        &[("x1", &[0., 0., 1., 1.]), ("x2", &[0., 1., 0., 1.])],
        ("y", &[0i64, 1, 1, 0]),
    )?;
    for seed in 0..100 {
        let clouds = |pattern| {
            Simulate::new(pattern)
                .noise(0.12)
                .rows(200)
                .seed(seed)
                .draw()
        };
        for (frame, hidden, least) in [
            (corners.clone(), 2, 1.0),
            (clouds(Pattern::Xor)?, 2, 0.97),
            (clouds(Pattern::Rings)?, 4, 0.98),
        ] {
            let accuracy = Cascade::default()
                .hidden(hidden)
                .seed(seed)
                .fit(&frame, "y ~ .")?
                .evaluate(&frame)?
                .accuracy;
            assert!(
                accuracy >= least,
                "seed {seed}, {} rows, {hidden} units: {accuracy}",
                frame.rows()
            );
        }
    }
    Ok(())
}

#[test]
fn intervals_cover_the_truth() -> Test {
    const TRUTH: [f64; 3] = [-0.5, 1.0, -0.5];
    for errors in [StandardErrors::Model, StandardErrors::Robust] {
        let mut covered = [0.0; 3];
        for seed in 0..2000 {
            let frame =
                Draws::new(seed).table(400, 2, |x| TRUTH[0] + TRUTH[1] * x[0] + TRUTH[2] * x[1]);
            for (j, coefficient) in Logistic::default()
                .se(errors)
                .fit(&frame, "y ~ .")?
                .coefficients()
                .unwrap()[0]
                .iter()
                .enumerate()
            {
                covered[j] += f64::from(
                    coefficient
                        .interval()
                        .is_some_and(|(low, high)| (low..high).contains(&TRUTH[j])),
                ) / 2000.0;
            }
        }
        println!("{errors:?}: {covered:.4?}");
        assert!(covered.iter().all(|share| (0.93..=0.97).contains(share)));
    }
    Ok(())
}

#[test]
fn both_models_approach_the_true_w_and_the_bayes_error() -> Test {
    let frame = Simulate::new(Pattern::Gaussian)
        .rows(300_000)
        .columns(4)
        .priors(&[0.7, 0.3])
        .draw()?;
    for recipe in [Recipe::from(Lda::default()), Logistic::default().into()] {
        let model = recipe.fit(&frame, "y ~ .")?;
        assert_close(
            &estimates(&model),
            &[(3.0f64 / 7.0).ln(), 1.0, 1.0, 1.0, 1.0],
            0.03,
        );
        assert_close(
            &[1.0 - model.evaluate(&frame)?.accuracy],
            &[frame.bayes_error().unwrap()],
            0.02,
        );
    }
    let unequal = Simulate::new(Pattern::Unequal)
        .rows(300_000)
        .classes(3)
        .correlation(0.5)
        .draw()?;
    assert_close(
        &[1.0
            - Qda::default()
                .fit(&unequal, "y ~ .")?
                .evaluate(&unequal)?
                .accuracy],
        &[unequal.bayes_error().unwrap()],
        0.02,
    );
    assert!(unequal.filter("x1 > 0")?.bayes_error().is_none());
    Ok(())
}

#[test]
fn choosing_l2_inside_a_comparison_never_sees_the_test_fold() -> Test {
    let frame = Draws::new(7)
        .table(150, 20, |x| 2.0 * x[0])
        .derive("fold", "mod(round(x19 * 1000), 3)")?;
    let (settings, mut chosen, mut by_hand) = (
        Logistic::default().l2(Ridge::CrossValidated),
        Vec::new(),
        0.0,
    );
    for fold in 0..3 {
        let (model, test) = (
            settings
                .clone()
                .fit(&frame.filter(&format!("fold != {fold}"))?, "y ~ . - fold")?,
            frame.filter(&format!("fold == {fold}"))?,
        );
        by_hand += model.evaluate(&test)?.log_loss.unwrap() * test.rows() as f64 / 150.0;
        chosen.push(model.chosen_l2());
    }
    let comparison = Compare::default()
        .model(settings)
        .model(Lda::default())
        .folds("fold")
        .run(&frame, "y ~ .")?;
    assert_close(
        &[comparison.contenders[0].log_loss.unwrap().value],
        &[by_hand],
        1e-9,
    );
    assert!(
        chosen
            .iter()
            .any(|&l2| l2 != comparison.models[0].chosen_l2()),
        "the test must be able to tell a leak"
    );
    Ok(())
}

#[test]
fn balanced_weights_move_the_fit_but_not_the_scores() -> Test {
    let frame = Frame::from_slices(
        &[("x", &[0., 0., 0., 0., 1., 1.])],
        ("y", &[0i64, 0, 0, 1, 0, 1]),
    )?;
    let model = Logistic::default()
        .weights(Weights::Balanced)
        .fit(&frame, "y ~ x")?;
    assert_close(&estimates(&model), &[(2.0f64 / 3.0).ln(), 3f64.ln()], 1e-9);
    // The sandwich gives a log-odds its unweighted variance, 1/a + 1/b.
    assert_close(&std_errs(&model)[..1], &[(4.0f64 / 3.0).sqrt()], 1e-6);
    assert!(
        model.notes()[0].contains("moved")
            && model.evaluate(&frame)?.confusion == [[3.0, 1.0], [1.0, 1.0]]
    );
    Ok(())
}

/// From statsmodels: HC0 errors; then the LR statistic, AIC and BIC.
const ROBUST_SE: [f64; 3] = [7.26939038, 0.269325414, 0.000671436397];
const OVERALL: [f64; 3] = [297.271195, 170.3378, 181.762227];
/// From scikit-learn: the log-probabilities of wine's row 71.
const WINE_SHRUNK: [f64; 3] = [-11.7575449, -0.0347969394, -3.37580285];
const WINE_QDA: [f64; 3] = [-27.463515, -1.51437408e-06, -13.4005099];
const WINE_BAYES: [f64; 3] = [-33.0077573, -0.580816468, -0.819711843];
const WINE_LASSO: [f64; 3] = [-3.48271043, -0.291841229, -1.50332778];
const WINE_LASSO_ZEROS: usize = 27;

//! Applying a model to new rows, and models that stay sane on awkward training rows.

use crate::support::{Draws, Test, assert_close, estimates};
use logitlab::model::EstimatorKind;
use logitlab::prelude::*;
use logitlab::session::Session;

/// Loads these lines as a file.
fn table(lines: &str, options: &Load) -> Result<Frame, Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("t.csv");
    std::fs::write(&path, lines)?;
    Ok(options.read(path)?)
}

fn csv(lines: &str) -> Result<Frame, Box<dyn std::error::Error>> {
    table(lines, &Load::default())
}

/// A column `g` whose level number k has one row of class 0 and k + 1 of class 1, so its P(1) is (k + 1) / (k + 2).
fn graded(levels: &[&str]) -> String {
    let rows =
        |(k, level): (usize, &&str)| format!("{level},0\n{}", format!("{level},1\n").repeat(k + 1));
    format!(
        "g,y\n{}",
        levels.iter().enumerate().map(rows).collect::<String>()
    )
}

/// The text between the backticks that hold `start`.
fn advice<'a>(message: &'a str, start: &str) -> &'a str {
    message
        .split('`')
        .find(|part| part.starts_with(start))
        .unwrap_or_else(|| panic!("no {start} in: {message}"))
}

#[test]
fn levels_match_as_spelt_whatever_type_either_column_took() -> Test {
    let pairs = [
        ["01", "02"],
        ["FALSE", "TRUE"],
        ["1.10", "2.50"],
        ["13/01/2024", "01/02/2024"],
        ["1e3", "2e3"],
    ];
    for [first, second] in pairs {
        let as_text =
            Logistic::default().fit(&csv(&graded(&[first, second, "other"]))?, "y ~ g")?;
        let typed = csv(&format!("x,g\n1,{first}\n2,{second}\n"))?;
        assert_close(
            &as_text.predict(&typed)?.numbers("p_1")?,
            &[0.5, 2.0 / 3.0],
            1e-8,
        );

        let as_typed =
            Logistic::default().fit(&csv(&graded(&[first, second]))?, "y ~ factor(g)")?;
        let text = csv(&format!("x,g\n1,{first}\n2,{second}\n3,other\n"))?;
        assert_close(
            &as_typed.predict(&text)?.numbers("p_1")?,
            &[0.5, 2.0 / 3.0, f64::NAN],
            1e-8,
        );
    }
    Ok(())
}

#[test]
fn classes_match_as_spelt() -> Test {
    let model = Lda::default().fit(
        &csv("x,y\n0,01\n1,01\n5,1.50\n6,1.50\n10,X\n11,X\n")?,
        "y ~ x",
    )?;
    assert_eq!(
        model.evaluate(&csv("x,y\n0,01\n5,1.50\n6,01\n")?)?.accuracy,
        2.0 / 3.0
    );
    Ok(())
}

#[test]
fn two_spellings_of_one_number_are_never_guessed_between() -> Test {
    let keep = Load::default().text(&["g"]);
    let model = Logistic::default().fit(&csv(&graded(&["1.1", "1.10", "2", "other"]))?, "y ~ g")?;
    let new = "x,g\n1,1.10\n2,2\n";
    let unsure = model.predict(&csv(new)?)?;
    assert_close(&unsure.numbers("p_1")?, &[f64::NAN, 0.75], 1e-8);
    assert_eq!(advice(&unsure.notes()[0], "text="), "text=[g]");
    assert_close(
        &model.predict(&table(new, &keep)?)?.numbers("p_1")?,
        &[2.0 / 3.0, 0.75],
        1e-8,
    );

    let versions = Logistic::default().fit(&table(&graded(&["1.1", "2"]), &keep)?, "y ~ g")?;
    let saved = Model::from_json(&versions.to_json()?)?;
    assert_close(
        &saved.predict(&table(new, &keep)?)?.numbers("p_1")?,
        &[f64::NAN, 2.0 / 3.0],
        1e-8,
    );
    Ok(())
}

#[test]
fn the_advice_for_rows_with_no_prediction_works() -> Test {
    let penguins = load("penguins")?;
    let new = csv("island,body_mass_g,sex\nAtlantis,4000,male\nDream,,female\n")?;
    let refused = Lda::default()
        .fit(&penguins, "sex ~ island + body_mass_g")?
        .predict(&new)?;
    let note = &refused.notes()[0];
    assert_eq!(advice(note, "missing="), "missing=impute");

    let formula = format!("sex ~ {} + body_mass_g", advice(note, "lump("));
    let model = Lda::default()
        .missing(Missing::Impute)
        .fit(&penguins, &formula)?;
    assert_eq!(model.terms().len(), 4, "only the rarest island is pooled");
    let predicted = model.predict(&new)?;
    assert!(predicted.numbers("p_male")?.iter().all(|p| p.is_finite()));
    let filled =
        ["Filled in missing values from the training rows: body_mass_g with 4050 (1 row)."];
    assert_eq!(predicted.notes(), filled);
    assert_eq!(model.evaluate(&new)?.notes, filled);
    Ok(())
}

#[test]
fn labels_spelt_otherwise_get_the_statement_that_respells_them() -> Test {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("new.csv");
    std::fs::write(
        &path,
        "petal_length,species\n1.4,setosa.\n4.2,Versicolor\n6,virginica\n",
    )?;
    let mut session = Session::default();
    session.run(&format!(
        "new = load {path:?}; load iris; m = fit lda species ~ petal_length"
    ))?;
    let message = session
        .run("evaluate m data=new")
        .err()
        .ok_or("the labels were accepted")?
        .to_string();
    assert!(!message.contains("filter"), "{message}");
    let outputs = session.run(&format!(
        "{}; evaluate m data=new",
        advice(&message, "new = derive")
    ))?;
    assert_eq!(
        outputs.last().ok_or("nothing was shown")?.value.json(0.0)["accuracy"],
        1.0
    );
    Ok(())
}

#[test]
fn a_flat_class_takes_half_the_shared_variance_in_any_units() -> Test {
    // The variances are 0 and 1, so the shared one is ½ and the flat class gets ¼.
    let log_odds_of_b = |x: f64| -0.5 * (x - 2.0).powi(2) + 0.5 * 0.25f64.ln() + 2.0 * x * x;
    let diagonal = Qda::default().covariance(Covariance::Diagonal);
    for recipe in [
        Recipe::from(Qda::default()),
        diagonal.into(),
        Bayes::default().into(),
    ] {
        for unit in [1.0, 1e-9, 1e9] {
            let x = [0.0, 0.0, 1.0, 3.0].map(|x| x * unit);
            let frame = Frame::from_slices(&[("x", &x)], ("y", &["a", "a", "b", "b"]))?;
            let model = recipe.clone().fit(&frame, "y ~ x")?;
            let want = [0.0, 0.0, 1.0, 3.0].map(|x| 1.0 / (1.0 + (-log_odds_of_b(x)).exp()));
            assert_close(&model.predict(&frame)?.numbers("p_b")?, &want, 1e-9);
            assert!(
                model.notes()[0].contains("a (x hardly varies)"),
                "{:?}",
                model.notes()
            );
        }
    }
    Ok(())
}

#[test]
fn a_variance_that_rests_on_one_row_is_not_trusted_but_a_narrow_class_is() -> Test {
    let mut draws = Draws::new(1);
    let wide = draws.normals(100);
    let narrow: Vec<f64> = draws.normals(100).iter().map(|x| x / 50.0).collect();
    let mut all_but_constant = vec![0.0; 100];
    all_but_constant[0] = 0.2;
    let labels: Vec<i64> = (0..200).map(|row| row / 100).collect();
    let frame =
        |first: &[f64]| Frame::from_slices(&[("x", &[first, &wide].concat())], ("y", &labels));
    let stray = Frame::from_slices(&[("x", &[1.5])], ("y", &[0i64]))?;
    for recipe in [Recipe::from(Qda::default()), Bayes::default().into()] {
        assert_eq!(
            recipe.clone().fit(&frame(&narrow)?, "y ~ x")?.estimator(),
            EstimatorKind::Mle
        );
        let loss = recipe
            .fit(&frame(&all_but_constant)?, "y ~ x")?
            .evaluate(&stray)?
            .log_loss;
        assert!(loss.is_some_and(|loss| loss < 6.0), "{loss:?}");
    }
    Ok(())
}

#[test]
fn a_term_that_varies_in_one_row_of_the_table_acts_as_in_lda() -> Test {
    let mut x = [0.0; 40];
    x[0] = 1.0;
    let labels: Vec<i64> = (0..40).map(|row| row / 20).collect();
    let frame = Frame::from_slices(&[("x", &x)], ("y", &labels))?;
    let new = Frame::from_slices(&[("x", &[0.0, 3.0])], ("y", &[1i64, 1]))?;
    let want = Lda::default()
        .fit(&frame, "y ~ x")?
        .predict(&new)?
        .numbers("p_1")?;
    for recipe in [Recipe::from(Qda::default()), Bayes::default().into()] {
        assert_close(
            &recipe.fit(&frame, "y ~ x")?.predict(&new)?.numbers("p_1")?,
            &want,
            1e-8,
        );
    }
    Ok(())
}

#[test]
fn a_column_constant_within_every_class_gets_the_variance_of_one_stray_row() -> Test {
    // The total variance is ¼, so four rows give Σ = 1/16 and w = 16.
    let frame = Frame::from_slices(&[("x", &[0.0, 0.0, 1.0, 1.0])], ("y", &[0i64, 0, 1, 1]))?;
    for covariance in [Covariance::Mle, Covariance::Diagonal] {
        assert_close(
            &estimates(&Lda::default().covariance(covariance).fit(&frame, "y ~ x")?),
            &[-8.0, 16.0],
            1e-12,
        );
    }
    Ok(())
}

#[test]
fn firth_is_offered_only_where_it_is_accepted() -> Test {
    let tall = Frame::from_slices(&[("x", &[0.0, 1.0, 2.0, 3.0])], ("y", &[0i64, 0, 1, 1]))?;
    let wide = Draws::new(3).table(10, 20, |x| x[0]);
    for frame in [&tall, &wide] {
        for settings in [
            Logistic::default(),
            Logistic::default().solver(Solver::Newton),
            Logistic::default().steps(50),
        ] {
            let notes = settings.clone().fit(frame, "y ~ .")?.notes().join(" ");
            let is_accepted = settings
                .estimator(Estimation::Firth)
                .fit(frame, "y ~ .")
                .is_ok();
            assert_eq!(notes.contains("firth"), is_accepted, "{notes}");
            assert!(!notes.contains("lump"), "{notes}");
        }
    }
    Ok(())
}

#[test]
fn qda_survives_a_total_with_two_typing_errors() -> Test {
    let frame = Draws::new(3).table(400, 2, |x| x[0]);
    let slip = |class: i32| {
        frame
            .filter(&format!("y == {class}"))
            .and_then(|rows| rows.numbers("x0"))
            .map(|x| x[5])
    };
    let total = format!(
        "x0 + x1 + 0.02 * (abs(x0 - {}) < 1e-12) + (abs(x0 - {}) < 1e-12)",
        slip(0)?,
        slip(1)?
    );
    let both = Compare::default()
        .model(Qda::default())
        .model(Lda::default());
    let comparison = both.run(&frame.derive("total", &total)?, "y ~ .")?;
    let loss = |model: usize| comparison.contenders[model].log_loss.unwrap().value;
    assert!(loss(0) < loss(1) + 0.1, "{comparison}");
    Ok(())
}

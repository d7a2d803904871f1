//! What every kind of model must do. A new kind is tested here as soon as it is registered.

use crate::support::*;
use logitlab::model::Method;
use logitlab::polars::prelude::*;
use logitlab::prelude::*;

const FORMULAS: [&str; 2] = [
    "sex ~ bill_depth_mm + body_mass_g + island",
    "species ~ bill_depth_mm + body_mass_g + sex",
];

/// Calls `check` with each kind's recipe, for two classes and for three.
fn for_each_model(check: impl Fn(Recipe, &Frame, &str) -> Test) -> Test {
    let penguins = load("penguins")?.filter("not is_missing(sex)")?;
    for ((kind, _), formula) in Method::KINDS
        .iter()
        .flat_map(|kind| FORMULAS.map(|formula| (kind, formula)))
    {
        if *kind == "probit" && formula.starts_with("species") {
            // It takes two classes only.
            continue;
        }
        println!("{kind}: {formula}");
        check(Method::named(kind)?.into(), &penguins, formula)?;
    }
    Ok(())
}

/// Every class's probabilities, and last the number of each row's predicted class.
fn outputs(model: &Model, frame: &Frame) -> logitlab::Result<Vec<f64>> {
    let predictions = model.predict(frame)?;
    let mut all = Vec::new();
    for class in model.classes() {
        all.extend(predictions.numbers(&format!("p_{class}"))?);
    }
    let number = |label: Option<&str>| {
        model
            .classes()
            .iter()
            .position(|class| Some(class.as_str()) == label)
            .map_or(f64::NAN, |k| k as f64)
    };
    all.extend(predictions.column("predicted")?.str()?.iter().map(number));
    Ok(all)
}

#[test]
fn probabilities_sum_to_one_and_give_the_log_likelihood() -> Test {
    for_each_model(|recipe, frame, formula| {
        let model = recipe.fit(frame, formula)?;
        let (all, rows, evaluation) = (
            outputs(&model, frame)?,
            frame.rows(),
            model.evaluate(frame)?,
        );
        assert!(evaluation.accuracy > 0.7);
        assert_eq!(
            evaluation.confusion.iter().flatten().sum::<f64>(),
            rows as f64
        );
        assert_eq!(evaluation.log_loss.is_some(), model.log_lik().is_some());
        if let Some((log_loss, log_lik)) = evaluation.log_loss.zip(model.log_lik()) {
            let sums: Vec<f64> = (0..rows)
                .map(|row| {
                    (0..model.classes().len())
                        .map(|k| all[k * rows + row])
                        .sum()
                })
                .collect();
            assert_close(&sums, &vec![1.0; rows], 1e-12);
            assert_close(&[-log_loss * rows as f64], &[log_lik], 1e-7);
        }
        Ok(())
    })
}

#[test]
fn row_order_chunks_units_and_label_spelling_change_nothing() -> Test {
    for_each_model(|recipe, frame, formula| {
        let expected = outputs(&recipe.clone().fit(frame, formula)?, frame)?;
        let reversed = frame.table().reverse();
        let shuffled = Frame::new(reversed.slice(100, 500).vstack(&reversed.slice(0, 100))?)?;
        assert_close(
            &outputs(&recipe.clone().fit(&shuffled, formula)?, frame)?,
            &expected,
            1e-4,
        );

        let respelt = frame
            .replace("body_mass_g", "body_mass_g * 1e6")?
            .replace("bill_depth_mm", "bill_depth_mm + 1e6")?;
        let respelt = respelt
            .replace("sex", "if(sex == \"male\", \"♂ <b>\", \"♀\")")?
            .replace("species", "upper(species)")?;
        assert_close(
            &outputs(&recipe.fit(&respelt, formula)?, &respelt)?,
            &expected,
            1e-4,
        );
        Ok(())
    })
}

#[test]
fn a_weight_of_two_is_the_row_twice() -> Test {
    for_each_model(|recipe, frame, formula| {
        let weighted = frame.derive("n", "mod(flipper_length_mm, 3)")?;
        let repeats = weighted
            .numbers("n")?
            .into_iter()
            .zip(0..)
            .flat_map(|(n, row)| vec![row; n as usize])
            .collect();
        let repeated = Frame::new(
            weighted
                .table()
                .take(&IdxCa::from_vec("".into(), repeats))?,
        )?;
        let (a, b) = (
            recipe
                .clone()
                .weights("n")
                .counts(true)
                .fit(&weighted, formula)?,
            recipe.fit(&repeated, formula)?,
        );
        assert_eq!(a.rows(), frame.rows());
        assert_close(&outputs(&a, frame)?, &outputs(&b, frame)?, 1e-4);
        assert_close(&std_errs(&a), &std_errs(&b), 1e-5);

        let other = || Lda::default().covariance(Covariance::Diagonal);
        let first = Compare::default().folds(3).run_fitted(
            &[
                &a,
                &other().weights("n").counts(true).fit(&weighted, formula)?,
            ],
            None,
        )?;
        let second = Compare::default()
            .folds(3)
            .run_fitted(&[&b, &other().fit(&repeated, formula)?], None)?;
        let scores = |c: &Comparison| {
            [
                c.contenders[0].accuracy.value,
                c.contenders[0].auc.map_or(0.0, |auc| auc.value),
                c.difference.estimate,
                c.difference.high,
            ]
        };
        assert_close(&scores(&first), &scores(&second), 1e-3);
        Ok(())
    })
}

#[test]
fn incomplete_rows_stay_in_place_or_are_filled_from_training() -> Test {
    let penguins = load("penguins")?;
    for_each_model(|recipe, _, formula| {
        let predictions = recipe.clone().fit(&penguins, formula)?.predict(&penguins)?;
        assert_eq!(predictions.rows(), 344);
        assert!(predictions.column("predicted")?.get(3)?.is_null());

        let model = recipe.missing(Missing::Impute).fit(&penguins, formula)?;
        let lone = Frame::new(penguins.table().slice(3, 1))?;
        let (all, alone) = (outputs(&model, &penguins)?, outputs(&model, &lone)?);
        assert!(!alone[alone.len() - 1].is_nan());
        assert_close(
            &alone,
            &all.iter().copied().skip(3).step_by(344).collect::<Vec<_>>(),
            1e-12,
        );
        Ok(())
    })
}

#[test]
fn constant_and_repeated_terms_are_survived_and_named() -> Test {
    for_each_model(|recipe, frame, formula| {
        let padded = frame
            .derive("flat", "0.1")?
            .derive("twice", "2 * body_mass_g")?;
        let model = recipe.fit(&padded, &format!("{formula} + flat + twice"))?;
        assert!(
            model.notes().iter().any(|note| note.contains("flat")),
            "{:?}",
            model.notes()
        );
        assert!(model.evaluate(&padded)?.accuracy > 0.7);
        Ok(())
    })
}

#[test]
fn every_model_explains_compares_and_plots() -> Test {
    for_each_model(|recipe, frame, formula| {
        let comparison = Compare::default()
            .model(recipe)
            .model(Lda::default().shrinkage(0.5))
            .folds(3)
            .run(frame, formula)?;
        assert!(comparison.contenders[0].accuracy.value > comparison.baseline.accuracy.value);
        assert!(!comparison.models[0].explain()?.sections.is_empty());
        assert!(
            comparison
                .plot(Boundary::default())?
                .svg()
                .contains("body_mass_g")
        );
        Ok(())
    })
}

#[test]
fn a_stopped_fit_returns_an_interruption() -> Test {
    let control = logitlab::Control::watched();
    control.stop();
    for_each_model(|recipe, frame, formula| {
        assert!(
            recipe
                .fit_with(frame, formula, &control)
                .is_err_and(|error| error.is_interrupted())
        );
        Ok(())
    })
}

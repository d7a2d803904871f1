//! The tables of inference, against closed forms and against fits made one by one.

use crate::support::{Draws, Test, assert_close, estimates, last, std_errs};
use logitlab::analysis::{Coef, Effects, Interval};
use logitlab::prelude::*;

const Z: f64 = 1.959_963_984_540_054;

/// Inputs x0 and x1, a flag, a positive `size`, a target `y`, and a target `k` of three classes.
fn table() -> logitlab::Result<Frame> {
    Draws::new(13)
        .table(150, 3, |x| 0.3 + x[0] - 0.6 * x[1] + 0.5 * x[2])
        .derive("flag", "if(x2 > 0, 1, 0)")?
        .derive("size", "exp(x1)")?
        .derive("k", "y + flag")
}

fn fit(frame: &Frame, formula: &str) -> logitlab::Result<Model> {
    Logistic::default().fit(frame, formula)
}

fn deviance(model: &Model) -> f64 {
    -2.0 * model.log_lik().expect("it has probabilities")
}

#[test]
fn terms_are_differences_of_deviance() -> Test {
    let frame = table()?;
    for (recipe, target) in [
        (Recipe::from(Logistic::default()), "y"),
        (Probit::default().into(), "y"),
        (Logistic::default().into(), "k"),
    ] {
        let fit = |inputs: &str| recipe.clone().fit(&frame, &format!("{target} ~ {inputs}"));
        let full = fit("x0 * x1")?;
        let additive = deviance(&fit("x0 + x1")?);
        let want = [
            deviance(&fit("x1")?) - additive,
            deviance(&fit("x0")?) - additive,
            additive - deviance(&full),
        ];
        assert_close(&full.term_tests()?.numbers("chi2")?, &want, 1e-6);
    }
    Ok(())
}

#[test]
fn robust_terms_are_wald_tests_and_vif_is_from_the_correlation() -> Test {
    let robust = Logistic::default().se(StandardErrors::Robust);
    let model = robust.fit(&table()?, "y ~ x1 + size")?;
    let tests = model.term_tests()?;
    assert!(tests.name().starts_with("Wald"));
    let squared_z = |j: usize| (estimates(&model)[j] / std_errs(&model)[j]).powi(2);
    assert_close(&tests.numbers("chi2")?, &[squared_z(1), squared_z(2)], 1e-9);
    let v = model.covariance()?;
    let vif = 1.0 / (1.0 - v[(1, 2)].powi(2) / (v[(1, 1)] * v[(2, 2)]));
    assert_close(&tests.numbers("vif")?, &[vif, vif], 1e-9);
    Ok(())
}

#[test]
fn collinearity_is_noted_unless_the_formula_made_it() -> Test {
    let frame = table()?
        .derive("twin", "x0 + x2 / 30")?
        .derive("year", "2000 + x0")?;
    let notes = |formula| fit(&frame, formula).map(|model| model.notes().join(" "));
    let told = notes("y ~ x0 + x1 + twin")?;
    assert!(told.contains("x0 (VIF") && told.contains("twin (VIF") && !told.contains("x1"));
    assert!(!notes("y ~ year * x1 + I(year^2) + x2")?.contains("collinear"));
    Ok(())
}

#[test]
fn a_profile_ends_where_the_deviance_has_risen_by_z_squared() -> Test {
    let frame = table()?;
    let model = fit(&frame, "y ~ x0 + x1")?;
    let profile = Coef::default().interval(Interval::Profile).run(&model)?;
    for side in ["low", "high"] {
        let end = profile.numbers(side)?[1];
        let held = fit(&frame, &format!("y ~ x1 + offset({end} * x0)"))?;
        assert_close(&[deviance(&held) - deviance(&model)], &[Z * Z], 1e-5);
        let empty = fit(&frame, &format!("y ~ offset({end} * x0)"))?;
        let gain = deviance(&empty) - deviance(&held);
        assert_close(&held.term_tests()?.numbers("chi2")?, &[gain], 1e-6);
    }
    Ok(())
}

#[test]
fn crude_odds_ratios_are_those_of_each_input_alone() -> Test {
    let frame = table()?;
    let crude = Coef::default()
        .crude(true)
        .run(&fit(&frame, "y ~ x0 + flag")?)?;
    let alone = fit(&frame, "y ~ flag")?.coef()?;
    for (name, own) in [("crude_or", "odds_ratio"), ("crude_low", "or_low")] {
        assert_close(&crude.numbers(name)?[2..], &alone.numbers(own)?[1..], 1e-7);
    }
    Ok(())
}

#[test]
fn the_effect_of_a_lone_flag_is_a_difference_of_shares() -> Test {
    let frame = table()?;
    let mut effect = 0.0;
    let mut variance = 0.0;
    for (condition, sign) in [("flag == 1", 1.0), ("flag == 0", -1.0)] {
        let y = frame.filter(condition)?.numbers("y")?;
        let share = y.iter().sum::<f64>() / y.len() as f64;
        effect += sign * share;
        variance += share * (1.0 - share) / y.len() as f64;
    }
    for model in [
        fit(&frame, "y ~ flag")?,
        Probit::default().fit(&frame, "y ~ factor(flag)")?,
    ] {
        let effects = model.effects()?;
        assert_close(&effects.numbers("effect")?, &[effect], 1e-6);
        assert_close(&effects.numbers("std_err")?, &[variance.sqrt()], 1e-6);
    }
    Ok(())
}

#[test]
fn slopes_are_those_of_the_predictions() -> Test {
    let frame = table()?.derive("x", "size")?;
    for formula in [
        "y ~ log(x) * x0 + x",
        "y ~ spline(x, df=3)",
        "y ~ scale(x)",
        "k ~ x + x0",
    ] {
        let model = fit(&frame, formula)?;
        let class = &model.classes()[usize::from(formula.starts_with('y'))];
        let mean = |step: f64| -> logitlab::Result<f64> {
            let moved = table()?.derive("x", &format!("size + {step}"))?;
            let p = model.predict(&moved)?.numbers(&format!("p_{class}"))?;
            Ok(p.iter().sum::<f64>() / p.len() as f64)
        };
        let slope = (mean(1e-5)? - mean(-1e-5)?) / 2e-5;
        assert_close(&model.effects()?.numbers("effect")?[..1], &[slope], 1e-5);
    }
    // A scaled input takes the general way, and a plain one the short cut.
    let by_flag = |formula| Effects::default().by("flag").run(&fit(&frame, formula)?);
    let scaled = by_flag("k ~ scale(x) + x0")?.numbers("std_err")?;
    assert_close(&by_flag("k ~ x + x0")?.numbers("std_err")?, &scaled, 1e-5);
    Ok(())
}

#[test]
fn leverages_sum_to_the_weights_and_squared_residuals_to_the_deviance() -> Test {
    for (formula, weights) in [("y ~ x0 + x1", 3.0), ("k ~ x0 + x1", 6.0)] {
        let model = fit(&table()?, formula)?;
        let rows = model.influence()?;
        let leverage = rows.numbers("leverage")?.iter().sum();
        let squares = rows.numbers("residual")?.iter().map(|r| r * r).sum();
        assert_close(&[leverage, squares], &[weights, deviance(&model)], 1e-8);
    }
    Ok(())
}

#[test]
fn rows_of_trials_have_binomial_influence() -> Test {
    let inputs: [(&str, &[f64]); 2] = [("x", &[0.0, 1.0, 2.0, 3.0]), ("n", &[9.0; 4])];
    let frame = Frame::from_slices(&inputs, ("s", &[2_i64, 6, 5, 8]))?;
    let model = Logistic::default().trials("n").fit(&frame, "s ~ x")?;
    let rows = model.influence()?;
    let p = model.predict(&frame)?.numbers("p_success")?[1];
    let leverage = rows.numbers("leverage")?[1];
    let residual = (12.0 * (6.0 / (9.0 * p)).ln() - 6.0 * (3.0 - 3.0 * p).ln()).sqrt();
    let pearson = (6.0 - 9.0 * p).powi(2) / (9.0 * p * (1.0 - p));
    let cooks = pearson * leverage / (2.0 * (1.0 - leverage).powi(2));
    let got = [rows.numbers("residual")?[1], rows.numbers("cooks")?[1]];
    assert_close(&got, &[residual, cooks], 1e-7);
    Ok(())
}

#[test]
fn only_nested_fits_to_the_same_rows_are_tested() {
    let compared = |small: &str, big: &str| {
        last(&format!(
            "load penguins; a = fit logistic island == \"Biscoe\" ~ {small}; \
             b = fit logistic island == \"Biscoe\" ~ {big}; compare b a folds=2 repeats=1"
        ))
    };
    assert_eq!(compared("year", "factor(year)")["lr_test"]["df"], 1);
    assert!(compared("body_mass_g", "bill_depth_mm + year")["lr_test"].is_null());
    let fewer_rows = compared("year", "year + sex");
    assert!(fewer_rows["lr_test"].is_null());
    assert!(fewer_rows["notes"].to_string().contains("different rows"));
}

#[test]
fn a_splines_columns_have_no_odds_ratios() -> Test {
    let model = fit(&table()?, "y ~ x1 + spline(x0, df=2)")?;
    let ratios = model.coef()?.numbers("odds_ratio")?;
    assert_close(&ratios[1..2], &[estimates(&model)[1].exp()], 1e-12);
    assert!(ratios[2].is_nan() && ratios[3].is_nan());
    Ok(())
}

//! Reference levels, splines, scales, cuts, nesting and trials.

use crate::support::*;
use logitlab::polars::prelude::{NamedFrom, Series};
use logitlab::prelude::*;

fn table(columns: &[(&str, &[f64])]) -> Frame {
    let series = |(name, values): &(&str, &[f64])| Series::new((*name).into(), *values);
    Frame::from_columns(columns.iter().map(series)).unwrap()
}

fn logistic(frame: &Frame, formula: &str) -> Model {
    Logistic::default().fit(frame, formula).unwrap()
}

fn log_odds(model: &Model, frame: &Frame) -> Vec<f64> {
    let column = format!("p_{}", model.classes()[1]);
    let probabilities = model.predict(frame).unwrap().numbers(&column).unwrap();
    probabilities.iter().map(|p| (p / (1.0 - p)).ln()).collect()
}

fn curved(rows: usize) -> Frame {
    let mut draws = Draws::new(7);
    let inputs = [draws.normals(rows), draws.normals(rows)];
    draws.labelled(&inputs, |x| x[0].sin() + 0.5 * x[1])
}

fn doses() -> Frame {
    table(&[
        ("dose", &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0]),
        ("n", &[20.0; 6]),
        ("dead", &[1.0, 4.0, 8.0, 12.0, 17.0, 20.0]),
    ])
}

#[test]
fn a_spline_has_the_basis_of_ns() {
    let heights: Vec<f64> = (58..=72).map(f64::from).collect();
    let y: Vec<f64> = (0..15).map(|row| f64::from(row % 3 == 1)).collect();
    let frame = table(&[("height", &heights), ("y", &y)]);
    let model = Logistic::default()
        .l2(0.1)
        .fit(&frame, "y ~ spline(height, df=5)")
        .unwrap();
    // The first three rows of R's `ns(women$height, df = 5)`.
    let basis = [
        [0.0; 5],
        [7.592323e-3, 0.0, -0.08670223, 0.2601067, -0.1734045],
        [6.073858e-2, 0.0, -0.1503044, 0.4509132, -0.3006088],
    ];
    let weights = estimates(&model);
    let score = |row: [f64; 5]| {
        weights[0]
            + row
                .iter()
                .zip(&weights[1..])
                .map(|(x, w)| x * w)
                .sum::<f64>()
    };
    assert_close(&log_odds(&model, &frame)[..3], &basis.map(score), 1e-5);
}

#[test]
fn a_spline_spans_the_truncated_power_basis_even_outside_its_knots() {
    // With 0 to 60 twice over, the knots are 0, 20, 40 and 60.
    let x: Vec<f64> = (0..122).map(|row| f64::from(row % 61)).collect();
    let frame = Draws::new(3).labelled(&[x], |x| (x[0] / 10.0).sin());
    let d = |knot: u32| format!("(max(x0 - {knot}, 0)^3 - max(x0 - 60, 0)^3) / (60 - {knot})");
    let powers = format!("y ~ x0 + I({} - {2}) + I({} - {2})", d(0), d(20), d(40));
    let new = table(&[("x0", &[-15.0, 0.0, 7.5, 20.0, 33.0, 60.0, 75.0])]);
    assert_close(
        &log_odds(&logistic(&frame, "y ~ spline(x0)"), &new),
        &log_odds(&logistic(&frame, &powers), &new),
        1e-6,
    );
}

#[test]
fn ties_keep_what_columns_the_values_allow() {
    let frame = curved(200);
    for (input, columns) in [
        ("max(x0, 0.5)", 4),
        ("x0 > 0", 1),
        ("min(max(round(x0), -1), 1)", 2),
    ] {
        let model = logistic(&frame, &format!("y ~ spline({input}, df=4)"));
        assert_eq!(model.terms().len(), 1 + columns, "{input}");
        assert!(estimates(&model).iter().all(|w| w.is_finite()), "{input}");
    }
    let constant = logistic(&frame, "y ~ x1 + spline(0 * x0) + scale(0 * x0 + 0.1)");
    assert_close(&estimates(&constant)[2..], &[f64::NAN; 2], 0.0);
}

#[test]
fn a_spline_nested_in_groups_is_each_group_s_own_curve() {
    let frame = curved(200).derive("g", "x1 > 0").unwrap();
    let nested = logistic(&frame, "y ~ g / spline(x0, df=2)");
    let crossed = logistic(&frame, "y ~ g * spline(x0, df=2)");
    assert_eq!(nested.terms()[2], "g[false]:spline(x0)[1]");
    assert_close(
        &log_odds(&nested, &frame),
        &log_odds(&crossed, &frame),
        1e-6,
    );
}

#[test]
fn a_scale_is_the_training_rows_own() {
    let frame = curved(80);
    let x = frame.numbers("x0").unwrap();
    let mean = x.iter().sum::<f64>() / 80.0;
    let sd = (x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 79.0).sqrt();
    let plain = logistic(&frame, "y ~ x0");
    let scaled = logistic(&frame, "y ~ scale(x0)");
    let w = estimates(&plain);
    assert_close(&estimates(&scaled), &[w[0] + w[1] * mean, w[1] * sd], 1e-7);
    let new = frame.head(2);
    assert_close(&log_odds(&scaled, &new), &log_odds(&plain, &new), 1e-7);
}

#[test]
fn an_interval_holds_its_upper_end_and_may_be_the_reference() {
    let model = Logistic::default()
        .trials("n")
        .fit(&doses(), "dead ~ cut(dose, [1, 3], base=\"over 1 to 3\")")
        .unwrap();
    assert_eq!(model.terms()[1], "cut(dose)[up to 1]");
    let odds = [20.0 / 20.0, 5.0 / 35.0, 37.0 / 3.0];
    assert_close(&estimates(&model), &odds.map(f64::ln), 1e-6);
}

#[test]
fn a_reference_level_comes_first_and_is_never_pooled() {
    let penguins = load("penguins").unwrap();
    let model = logistic(&penguins, "sex ~ factor(island, base=Dream)");
    assert!(model.terms()[1].ends_with("[Biscoe]") && model.terms()[2].ends_with("[Torgersen]"));
    let lumped = logistic(&penguins, "sex ~ lump(island, min=130, base=\"Torgersen\")");
    assert!(lumped.terms()[1].ends_with("[Biscoe]") && lumped.terms()[2].ends_with("[(other)]"));
    let target = logistic(&penguins, "factor(sex, base=\"male\") ~ body_mass_g");
    assert_eq!(target.classes(), ["male", "female"]);
}

#[test]
fn trials_agree_with_cbind_and_with_a_row_for_each_trial() {
    let frame = doses();
    let fit = |formula| {
        Logistic::default()
            .trials("n")
            .fit(&frame, formula)
            .unwrap()
    };
    let model = fit("dead ~ .");
    assert_close(&estimates(&model), &[-2.817999519, 1.176971131], 1e-7);
    assert_close(&std_errs(&model), &[0.540461331, 0.198469315], 1e-5);
    assert_eq!(model.rows(), 6);

    let dead = frame.numbers("dead").unwrap();
    let dose: Vec<f64> = (0..120).map(|trial| f64::from(trial / 20)).collect();
    let died: Vec<f64> = (0..120)
        .map(|trial| f64::from(((trial % 20) as f64) < dead[trial / 20]))
        .collect();
    let long = table(&[("dose", &dose), ("dead", &died)]);
    for formula in ["dead ~ scale(dose)", "dead ~ spline(dose, df=2)"] {
        let counted = fit(formula);
        let listed = logistic(&long, formula);
        assert_close(&estimates(&counted), &estimates(&listed), 1e-6);
        assert_eq!(
            counted.evaluate(&frame).unwrap().confusion,
            listed.evaluate(&long).unwrap().confusion
        );
    }
}

#[test]
fn trials_are_compared_and_drawn_on_any_frame() {
    let start = "load penguins; derive n as 6; derive k as round(body_mass_g / 1100); \
                 m = fit logistic k ~ flipper_length_mm trials=n; \
                 s = fit lda k ~ flipper_length_mm + sex trials=n; \
                 new = filter year == 2009";
    for statement in ["compare m s folds=2", "compare m s test=new"] {
        let shown = last(&format!("{start}; {statement}")).to_string();
        assert!(shown.contains("success"), "{statement}: {shown}");
    }
    assert_eq!(
        last(&format!("{start}; plot boundary m data=new"))["kind"],
        "plot"
    );
}

#[test]
fn a_saved_model_keeps_what_was_learnt() {
    let formula = "dead ~ spline(dose, df=2) + scale(mod(dose, 2)) + cut(dose, [2])";
    let model = Logistic::default()
        .l2(1.0)
        .trials("n")
        .fit(&doses(), formula)
        .unwrap();
    let loaded = Model::from_json(&model.to_json().unwrap()).unwrap();
    let new = doses().head(2);
    assert_eq!(log_odds(&loaded, &new), log_odds(&model, &doses())[..2]);
    assert_eq!(
        loaded.evaluate(&new).unwrap().confusion,
        model.evaluate(&new).unwrap().confusion
    );
}

#[test]
fn refusals_say_what_to_write() {
    let frame = curved(40);
    for (formula, advice) in [
        ("y ~ ns(x0, 4)", "`spline(x0, df=4)`"),
        ("y ~ bs(x0, df=5)", "`spline(x0, df=5)`"),
        (
            "y ~ relevel(factor(x0), ref=\"a\")",
            "`factor(x0, base=\"a\")`",
        ),
        ("y ~ as.factor(x0)", "`factor(x0)`"),
        ("y ~ C(x0)", "`factor(x0)`"),
        ("cbind(y, x1 - y) ~ x0", "`trials=x1`"),
        ("cbind(y, x1) ~ x0", "`derive total as y + x1`"),
        ("y ~ x0 + (1 | x1)", "random effects"),
        ("y ~ I(x0 > 0 | x1 > 0)", "write `or`"),
        ("y ~ I(x0 - mean(x0))", "`scale(x0)`"),
        ("y ~ x0 / x1", "`I(x0 / x1)`"),
        ("y ~ x0 / 2", "`I(x0 / 2)`"),
        ("y ~ x0 * offset(x1)", "cannot interact"),
        ("y ~ poly(spline(x0), 2)", "inside `poly`"),
        ("y ~ cut(x0, [2, 1])", "rising numbers"),
        ("y ~ spline(x0, df=0)", "whole `df`"),
        ("y ~ factor(x0 > 0, base=\"ture\")", "true"),
    ] {
        let error = Logistic::default().fit(&frame, formula).err().unwrap();
        assert!(error.message().contains(advice), "{formula}: {error}");
    }
    for (formula, advice) in [
        ("dead + 1 ~ dose", "21 successes"),
        ("dead / n ~ dose", "must be a count"),
    ] {
        let error = Logistic::default()
            .trials("n")
            .fit(&doses(), formula)
            .err()
            .unwrap();
        assert!(error.message().contains(advice), "{formula}: {error}");
    }
}

#[test]
fn the_data_of_trials_are_drawn_by_outcome() -> Test {
    let model = Logistic::default()
        .trials("n")
        .fit(&doses(), "dead ~ dose")?;
    let svg = model.plot(logitlab::plot::Pairs::default())?.svg();
    assert!(svg.contains("failure") && svg.contains("success"));
    Ok(())
}

//! Intervals, typed rows, reasons, costs and thresholds.

use crate::support::{Draws, Test, assert_close, last};
use logitlab::analysis::{Predict, Thresholds};
use logitlab::evaluate::Costs;
use logitlab::prelude::*;
use logitlab::session::Session;
use serde_json::{Value as Json, json};

const Z_95: f64 = 1.959963984540054;
const FITTED: &str =
    "load penguins; m = fit logistic sex ~ bill_depth_mm + body_mass_g + species\n";

fn sigmoid(z: f64) -> f64 {
    1.0 / (1.0 + (-z).exp())
}

fn logit(p: f64) -> f64 {
    (p / (1.0 - p)).ln()
}

fn error(script: &str) -> String {
    let outcome = Session::default().run(script);
    outcome.err().expect("it fails").to_string()
}

/// A column of a frame's JSON.
fn column(frame: &Json, name: &str) -> Vec<f64> {
    let columns = frame["columns"].as_array().unwrap();
    let place = columns.iter().position(|column| column == name).unwrap();
    let rows = frame["head"].as_array().unwrap().iter();
    rows.map(|row| row[place].as_f64().unwrap_or(f64::NAN))
        .collect()
}

/// With a weight for each level, a share p of n rows has log-odds of variance 1 / (n·p·(1 − p)).
#[test]
fn intervals_of_a_saturated_model_are_those_of_its_shares() {
    let table =
        r#"table g=["a","a","a","b","b","b"] y=["x","y","z","x","y","z"] n=[10,30,60,25,5,20]"#;
    let ends = |share: f64, rows: f64| {
        let margin = Z_95 / (rows * share * (1.0 - share)).sqrt();
        [-margin, margin].map(|margin| sigmoid(logit(share) + margin))
    };
    let predicted = |fit: &str| {
        last(&format!(
            "{table}; m = fit {fit} ~ g weights=n counts=true; predict m g=[a, b] interval=true"
        ))
    };
    let [a, b] = [ends(0.6, 100.0), ends(0.4, 50.0)];
    for (fit, suffix) in [("logistic y == \"z\"", ""), ("logistic y", "_z")] {
        let frame = predicted(fit);
        assert_close(
            &column(&frame, &format!("low{suffix}")),
            &[a[0], b[0]],
            1e-6,
        );
        assert_close(
            &column(&frame, &format!("high{suffix}")),
            &[a[1], b[1]],
            1e-6,
        );
    }
    let first = column(&predicted("logistic y"), "low_x");
    assert_close(&first, &[ends(0.1, 100.0)[0], ends(0.5, 50.0)[0]], 1e-6);
}

/// At a share of a half the probit score is 0, with the standard error √(p(1 − p)/n) / φ(0).
#[test]
fn probit_intervals_follow_the_normal_curve_at_any_level() {
    // Φ(1) − Φ(−1), so that the interval reaches one standard error.
    let frame = last(
        "table g=[a, a, b, b] y=[0, 1, 0, 1] n=[50, 50, 10, 30]
         m = fit probit y ~ g weights=n counts=true; predict m g=a level=0.682689492137",
    );
    // Φ(0.05·√(2π)).
    assert_close(&column(&frame, "high"), &[0.549869], 1e-5);
}

#[test]
fn a_model_without_intervals_says_why() {
    for (fit, reason) in [("lda", "use `fit logistic`"), ("logistic", "`se=true`")] {
        let options = if fit == "lda" { "" } else { "se=false" };
        let script =
            format!("load penguins; fit {fit} sex ~ body_mass_g {options}; predict interval=true");
        assert!(error(&script).contains(reason), "{fit}");
    }
}

#[test]
fn a_typed_row_takes_typical_values_and_says_so() {
    let partial = last(&format!("{FITTED} predict m body_mass_g=4000"));
    let whole = last(&format!(
        "{FITTED} table body_mass_g=[4000] bill_depth_mm=[17.3] species=[Adelie]; predict m"
    ));
    assert_close(&column(&partial, "p_male"), &column(&whole, "p_male"), 1e-6);
    let note = "Inputs left out take typical values: bill_depth_mm = 17.3 and species = Adelie.";
    assert_eq!(partial["notes"], json!([note]));
}

#[test]
fn slips_in_a_typed_row_are_named() {
    for (options, remedy) in [
        ("speces=Gentoo", "`species`"),
        ("species=gentoo", "`Gentoo`"),
        ("intervl=true", "`interval`"),
        ("body_mass_g=\"4000\"", "takes a number"),
        ("body_mass_g=[1, 2] bill_depth_mm=[1, 2, 3]", "one value"),
        ("costs=[1, 0]", "above zero"),
        ("costs=[1, 4] threshold=0.3", "leave out `threshold=`"),
    ] {
        let message = error(&format!("{FITTED} predict m {options}"));
        assert!(message.contains(remedy), "{message}");
    }
}

#[test]
fn a_saved_model_asks_for_the_inputs_that_it_does_not_impute() -> Test {
    let folder = tempfile::tempdir()?;
    let script = |missing: &str| {
        let path = folder.path().join(format!("{missing}.json"));
        format!(
            "load penguins; m = fit logistic sex ~ body_mass_g + island missing={missing}
             save m {path:?} replace=true; again = load {path:?}; predict again body_mass_g=4000"
        )
    };
    assert!(error(&script("drop")).contains("also give island="));
    let imputed = last(&script("impute"));
    let typed = last(&format!("{} island=Biscoe", script("impute")));
    assert_eq!(column(&imputed, "p_male"), column(&typed, "p_male"));
    Ok(())
}

#[test]
fn reasons_are_centred_terms_summed_by_input() -> Test {
    let frame = Draws::new(1).table(200, 2, |x| x[0] - x[1] * x[1] + 1.0);
    let model = Logistic::default().fit(&frame, "y ~ x0 + poly(x1, 2)")?;
    let weights = crate::support::estimates(&model);
    let centred = |name: &str, term: &dyn Fn(f64) -> f64| -> logitlab::Result<f64> {
        let values: Vec<f64> = frame.numbers(name)?.into_iter().map(term).collect();
        Ok(values[16] - values.iter().sum::<f64>() / 200.0)
    };
    let mut want = [
        centred("x0", &|x| weights[1] * x)?,
        centred("x1", &|x| weights[2] * x + weights[3] * x * x)?,
    ];
    want.sort_by(|a, b| b.abs().total_cmp(&a.abs()));
    assert_close(
        &model.explain_row(&frame, 17)?.numbers("adds")?,
        &want,
        1e-9,
    );
    let all = Predict::default().reasons(5).run(&model, &frame)?;
    let got = [all.numbers("adds_1")?[16], all.numbers("adds_2")?[16]];
    assert_close(&got, &want, 1e-9);
    Ok(())
}

/// An input with many levels is looked up, and not centred as the others are.
#[test]
fn reasons_and_intervals_hold_for_many_levels() -> Test {
    let frame = Draws::new(2).table(1200, 2, |x| 0.5 * x[0]);
    let levels: Vec<f64> = (0..1200).map(|row| f64::from(row % 40)).collect();
    let labels = frame.numbers("y")?;
    let frame = Frame::from_slices(&[("g", &levels)], ("y", &labels))?;
    let model = Logistic::default().fit(&frame, "y ~ factor(g)")?;
    let all = Predict::default()
        .reasons(1)
        .interval(true)
        .run(&model, &frame)?;
    let shares = all.numbers("p_1")?;
    let average = shares.iter().map(|&share| logit(share)).sum::<f64>() / 1200.0;
    let added: Vec<f64> = shares.iter().map(|&share| logit(share) - average).collect();
    assert_close(&all.numbers("adds_1")?, &added, 1e-8);
    let low = |&p: &f64| sigmoid(logit(p) - Z_95 / (30.0 * p * (1.0 - p)).sqrt());
    assert_close(
        &all.numbers("low")?,
        &shares.iter().map(low).collect::<Vec<_>>(),
        1e-5,
    );
    Ok(())
}

#[test]
fn thresholds_count_as_evaluate_does_and_hold_the_cheapest() -> Test {
    let frame = Draws::new(3).table(150, 1, |x| 2.0 * x[0] - 1.0);
    let model = Logistic::default().fit(&frame, "y ~ x0")?;
    let plan = Thresholds::default().costs(Costs::new(1.0, 4.0)?);
    let mut least = Vec::new();
    for table in [
        plan.run(&model, &frame)?,
        plan.all(true).run(&model, &frame)?,
    ] {
        let costs = table.numbers("mean_cost")?;
        for (row, threshold) in table.numbers("threshold")?.into_iter().enumerate() {
            let counts = model
                .at_threshold(threshold)?
                .evaluate(&frame)?
                .confusion
                .concat();
            let listed = ["tn", "fp", "fn", "tp"].map(|name| table.numbers(name).unwrap()[row]);
            assert_eq!(counts, listed);
            assert_close(
                &[costs[row]],
                &[(counts[1] + 4.0 * counts[2]) / 150.0],
                1e-12,
            );
        }
        least.push(costs.into_iter().fold(f64::INFINITY, f64::min));
    }
    assert_eq!(least[0], least[1]);
    Ok(())
}

#[test]
fn thresholds_after_compare_are_held_out() {
    let compare = "load penguins; compare sex ~ body_mass_g models=[lda] folds=3 repeats=2\n";
    let accuracy = last(compare)["models"][0]["accuracy"].as_f64().unwrap();
    let table = last(&format!("{compare} thresholds lda at=0.5"));
    let right = column(&table, "tp")[0] + column(&table, "tn")[0];
    assert_close(&[right / 333.0], &[accuracy], 1e-9);
    assert!(table["notes"].to_string().contains("held-out"));
    let training = last(&format!("{FITTED} thresholds m"));
    assert!(training["notes"].to_string().contains("training rows"));
}

#[test]
fn costs_set_the_threshold() {
    let costed = last(&format!("{FITTED} evaluate m costs=[1, 4]"));
    let plain = last(&format!("{FITTED} evaluate m threshold=0.2"));
    assert_eq!(costed["threshold"], 0.2);
    assert_eq!(costed["confusion"], plain["confusion"]);
    let count = |row: usize, column: usize| plain["confusion"][row][column].as_f64().unwrap();
    let mean = (count(0, 1) + 4.0 * count(1, 0)) / 333.0;
    assert_close(&[costed["mean_cost"].as_f64().unwrap()], &[mean], 1e-12);
    let head = |options: &str| last(&format!("{FITTED} predict m {options}"))["head"].clone();
    assert_eq!(head("costs=[1, 99]"), head("threshold=0.01"));
    assert_ne!(head("costs=[1, 99]"), head(""));
}

#[test]
fn the_inputs_of_a_typed_row_are_completed() -> Test {
    let mut session = Session::default();
    session.run(FITTED)?;
    let typed = "predict m spe";
    assert_eq!(
        session.complete(typed, typed.len()).candidates,
        ["species="]
    );
    Ok(())
}

#[test]
fn typical_values_count_repeated_rows() {
    let frame = last(
        "table g=[a, a, a, a, b, b] x=[1, 1, 2, 2, 9, 9] z=[0, 0, 0, 0, 0, 0] y=[0, 1, 0, 1, 0, 1] \
         n=[1, 2, 2, 1, 30, 20]
         m = fit logistic y ~ g + x + z weights=n counts=true; predict m z=0",
    );
    assert!(frame["notes"].to_string().contains("g = b and x = 9"));
}

#[test]
fn a_typed_row_is_read_through_transforms_and_dates() {
    let fitted = r#"load penguins
        derive day as date("2020-01-01") + flipper_length_mm
        m = fit logistic sex ~ spline(bill_depth_mm, df=2) + cut(body_mass_g, [4000]) + factor(year) + day
        "#;
    let first = column(&last(&format!("{fitted} predict m")), "p_male")[0];
    let typed = last(&format!(
        "{fitted} predict m bill_depth_mm=18.7 body_mass_g=3750 year=2007 day=\"2020-06-30\""
    ));
    assert_close(&column(&typed, "p_male"), &[first], 1e-12);
    assert_eq!(last(&format!("{fitted} explain m row=1"))["rows"], 4);
}

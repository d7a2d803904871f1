//! Plots of odds, effects, residuals, gains and paths.

use crate::logistic::two_by_two;
use crate::support::*;
use logitlab::prelude::*;

const Z: f64 = 1.959963984540054;

fn sigmoid(z: f64) -> f64 {
    1.0 / (1.0 + (-z).exp())
}

#[test]
fn a_forest_has_the_tables_odds_ratio_and_a_reference_line() -> Test {
    let model = Logistic::default().fit(&two_by_two(), "y ~ factor(x)")?;
    let plot = model.plot(OddsRatios)?;
    assert_close(&plot.series()[0].x, &[9.0], 1e-7);
    // Woolf's interval is 9·exp(±1.96·√(1/3 + 1 + 1 + 1/3)).
    let svg = plot.svg();
    for text in ["x: 0", "1 (reference)", "x: 1", "9.00 (0.37 to 221)"] {
        assert!(svg.contains(text), "{text}");
    }
    let probit = Probit::default().fit(&two_by_two(), "y ~ x")?;
    assert!(
        probit
            .plot(OddsRatios)
            .is_err_and(|error| error.to_string().contains("plot effect"))
    );
    probit.plot(Effect::default())?;
    Ok(())
}

#[test]
fn penalised_odds_of_several_classes_are_against_the_first() -> Test {
    let model = Logistic::default()
        .l2(0.1)
        .fit(&load("iris")?, "species ~ sepal_width")?;
    let weight = |class| {
        model
            .coefficient_for("sepal_width", class)
            .map(|c| c.estimate.unwrap())
    };
    let ratio = (weight("virginica")? - weight("setosa")?).exp();
    assert_close(&model.plot(OddsRatios)?.series()[1].x, &[ratio], 1e-12);
    Ok(())
}

#[test]
fn the_effect_of_a_flag_is_each_groups_share_with_its_interval() -> Test {
    let plot = Logistic::default()
        .fit(&two_by_two(), "y ~ x")?
        .plot(Effect::default())?;
    // The log-odds of one in four are −ln 3, with the variance 1/1 + 1/3.
    let margin = Z * (4.0f64 / 3.0).sqrt();
    for (series, shift) in plot.series().iter().zip([0.0, -margin, margin]) {
        let want = [-(3f64.ln()), 3f64.ln()].map(|z| sigmoid(z + shift));
        assert_close(&series.y, &want, 1e-6);
    }
    assert_eq!(plot.series().len(), 3);
    Ok(())
}

#[test]
fn an_effect_holds_other_inputs_at_the_median_of_all_rows() -> Test {
    // A rare class in more rows than a scatter plot shows would bias the median of its sample.
    let mut draws = Draws::new(3);
    let inputs = [draws.normals(3001), draws.normals(3001)];
    let frame = draws.labelled(&inputs, |x| x[0] + 2.0 * x[1] - 4.0);
    let model = Logistic::default().fit(&frame, "y ~ .")?;
    let mut sorted = inputs[1].clone();
    sorted.sort_by(f64::total_cmp);
    let w = estimates(&model);
    let plot = model.plot(Effect::default().x(&model.terms()[1]))?;
    let curve = &plot.series()[0];
    let want: Vec<f64> = curve
        .x
        .iter()
        .map(|x| sigmoid(w[0] + w[1] * x + w[2] * sorted[1500]))
        .collect();
    assert_close(&curve.y, &want, 1e-9);
    assert!(plot.caption().contains("held at their medians"));
    Ok(())
}

#[test]
fn gains_run_straight_through_tied_rows() -> Test {
    let plot = Logistic::default()
        .fit(&two_by_two(), "y ~ x")?
        .plot(Gains)?;
    let found = &plot.series()[0].y;
    assert_close(
        &[0, 10, 50, 80, 100].map(|taken| found[taken]),
        &[0.0, 15.0, 75.0, 90.0, 100.0],
        1e-12,
    );
    Ok(())
}

#[test]
fn gains_after_a_comparison_are_held_out() {
    let plot = last("load penguins; compare sex ~ body_mass_g; plot gains");
    assert!(plot.to_string().contains("Held-out predictions"));
}

#[test]
fn tied_rows_share_a_bin_so_a_saturated_model_leaves_no_residual() -> Test {
    let model = Logistic::default().fit(&load("penguins")?, "sex ~ island")?;
    let plot = model.plot(Residuals)?;
    assert!(
        plot.series()[0]
            .y
            .iter()
            .all(|residual| residual.abs() < 1e-7)
    );
    assert!(plot.series()[0].y.len() > 1);
    Ok(())
}

#[test]
fn a_planted_outlier_is_named_by_its_row_in_the_frame() -> Test {
    let x = [f64::NAN, 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 20.];
    let y = [0i64, 0, 0, 0, 0, 1, 0, 1, 1, 1, 1, 0];
    let frame = Frame::from_slices(&[("x", &x)], ("y", &y))?;
    let plot = Logistic::default().fit(&frame, "y ~ x")?.plot(Residuals)?;
    assert!(plot.caption().contains("Rows 12, ") && plot.svg().contains("row 12"));
    Ok(())
}

#[test]
fn a_lasso_path_frees_the_real_input_first() -> Test {
    let frame = Draws::new(2).table(150, 3, |x| 2.0 * x[1]);
    let plot = Logistic::default()
        .l1(0.02)
        .fit(&frame, "y ~ .")?
        .plot(WeightPaths)?;
    let entry = |term: usize| {
        plot.series()[term]
            .y
            .iter()
            .position(|&weight| weight != 0.0)
            .unwrap_or(usize::MAX)
    };
    assert!(entry(1) < entry(0).min(entry(2)));
    assert!(plot.caption().contains("own l1=0.02"));
    Ok(())
}

#[test]
fn a_table_of_counts_has_the_binned_residuals_of_its_repeated_rows() -> Test {
    let x: Vec<f64> = (0..12).map(|row| f64::from(row / 2)).collect();
    let y: Vec<i64> = (0..12).map(|row| row % 2).collect();
    let n = [9., 1., 8., 4., 5., 5., 6., 7., 2., 9., 1., 8.];
    let counted = Frame::from_slices(&[("x", &x), ("n", &n)], ("y", &y))?;
    let copies = || (0..12).flat_map(|row| vec![row; n[row] as usize]);
    let long_x: Vec<f64> = copies().map(|row| x[row]).collect();
    let long_y: Vec<i64> = copies().map(|row| y[row]).collect();
    let long = Frame::from_slices(&[("x", &long_x)], ("y", &long_y))?;
    let recipe = Logistic::default().weights("n").counts(true);
    let got = recipe.fit(&counted, "y ~ x")?.plot(Residuals)?;
    let want = Logistic::default().fit(&long, "y ~ x")?.plot(Residuals)?;
    assert_eq!(got.series()[0].y.len(), 6);
    assert_close(&got.series()[0].y, &want.series()[0].y, 1e-5);
    Ok(())
}

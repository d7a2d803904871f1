//! Plots: their numbers, their sizes, and awkward inputs.

use crate::logistic::two_by_two;
use crate::support::*;
use logitlab::plot::Colours;
use logitlab::prelude::*;

#[test]
fn the_lines_drawn_are_the_models_numbers() -> Test {
    let model = Logistic::default().solver(Solver::Newton).fit(&two_by_two(), "y ~ x")?;
    let curves = model.plot(Boundary::default())?;
    let sigmoid: Vec<f64> = curves.series()[0].x.iter().map(|x| 1.0 / (1.0 + 3.0 / 9f64.powf(*x))).collect();
    assert_close(&curves.series()[0].y, &sigmoid, 1e-9);

    let lda = Lda::default().fit(&two_by_two(), "y ~ x")?;
    let losses = Loss::default().test(two_by_two()).draw(&[&model, &lda])?;
    assert_eq!(
        losses.series().iter().map(|line| line.name.as_str()).collect::<Vec<_>>(),
        ["logistic", "logistic (test)", "lda", "lda (test)"]
    );
    assert_close(&losses.series()[0].y, &losses.series()[1].y, 1e-12);
    assert_close(&losses.series()[2].y, &[-lda.log_lik().unwrap() / 8.0; 2], 1e-12);
    Ok(())
}

#[test]
fn a_png_has_the_size_asked_for_and_shades_each_side() -> Test {
    let frame = Draws::new(1).table(40, 2, |x| 4.0 * x[0]);
    let plot = Lda::default().fit(&frame, "y ~ .")?.plot(Boundary::default())?.sized(800, 500)?;
    assert_eq!(plot.png()?[16..24], [0, 0, 3, 32, 0, 0, 1, 244]);
    let pixels = plot.rgba()?;
    let warmth = |x: usize| {
        (60..400).map(|y| i32::from(pixels[4 * (800 * y + x)]) - i32::from(pixels[4 * (800 * y + x) + 2])).sum::<i32>()
    };
    assert!(warmth(90) < 0 && warmth(600) > 0, "blue belongs on the left and orange on the right");
    Ok(())
}

#[test]
fn any_inputs_can_be_drawn() -> Test {
    let penguins = load("penguins")?
        .derive("flat", "1")?
        .derive("far", "1e9 + bill_depth_mm / 100")?
        .derive("day", "date(\"2024-01-01\") + flipper_length_mm")?;
    for inputs in [
        "island",
        "island + species",
        "flat + far",
        "day + far",
        "factor(year) + log(body_mass_g - 2690)",
        "flat + island + species",
        ".",
    ] {
        let comparison = penguins.compare(&format!("sex ~ {inputs}"))?;
        for plot in [comparison.plot(Boundary::default())?, comparison.models[0].plot(Boundary::default())?] {
            assert!(!plot.svg().contains("NaN") && plot.png()?.len() > 5000, "{inputs}");
            assert!(plot.text(60, 14, Colours::None).lines().all(|line| line.chars().count() <= 60), "{inputs}");
        }
    }
    Ok(())
}

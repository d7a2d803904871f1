//! Plots: their numbers, their sizes, and awkward inputs.

use crate::logistic::two_by_two;
use crate::support::*;
use logitlab::plot::Colours;
use logitlab::prelude::*;

#[test]
fn the_lines_drawn_are_the_models_numbers() -> Test {
    let model = Logistic::default()
        .solver(Solver::Newton)
        .fit(&two_by_two(), "y ~ x")?;
    let curves = model.plot(Boundary::default())?;
    let sigmoid: Vec<f64> = curves.series()[0]
        .x
        .iter()
        .map(|x| 1.0 / (1.0 + 3.0 / 9f64.powf(*x)))
        .collect();
    assert_close(&curves.series()[0].y, &sigmoid, 1e-9);

    let lda = Lda::default().fit(&two_by_two(), "y ~ x")?;
    let losses = Loss::default().test(two_by_two()).draw(&[&model, &lda])?;
    assert_eq!(
        losses
            .series()
            .iter()
            .map(|line| line.name.as_str())
            .collect::<Vec<_>>(),
        ["logistic", "logistic (test)", "lda", "lda (test)"]
    );
    assert_close(&losses.series()[0].y, &losses.series()[1].y, 1e-12);
    assert_close(
        &losses.series()[2].y,
        &[-lda.log_lik().unwrap() / 8.0; 2],
        1e-12,
    );
    Ok(())
}

#[test]
fn a_png_has_the_size_asked_for_and_shades_each_side() -> Test {
    let frame = Draws::new(1).table(40, 2, |x| 4.0 * x[0]);
    let plot = Lda::default()
        .fit(&frame, "y ~ .")?
        .plot(Boundary::default())?
        .sized(800, 500)?;
    assert_eq!(plot.png()?[16..24], [0, 0, 3, 32, 0, 0, 1, 244]);
    let pixels = plot.rgba()?;
    let warmth = |x: usize| {
        (60..400)
            .map(|y| {
                i32::from(pixels[4 * (800 * y + x)]) - i32::from(pixels[4 * (800 * y + x) + 2])
            })
            .sum::<i32>()
    };
    assert!(
        warmth(90) < 0 && warmth(600) > 0,
        "blue belongs on the left and orange on the right"
    );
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
        for plot in [
            comparison.plot(Boundary::default())?,
            comparison.models[0].plot(Boundary::default())?,
        ] {
            assert!(
                !plot.svg().contains("NaN") && plot.png()?.len() > 5000,
                "{inputs}"
            );
            assert!(
                plot.text(60, 14, Colours::None)
                    .lines()
                    .all(|line| line.chars().count() <= 60),
                "{inputs}"
            );
        }
    }
    Ok(())
}

#[test]
fn curves_are_their_closed_forms() -> Test {
    let model = Logistic::default().fit(&two_by_two(), "y ~ x")?;
    let line = |plot: Plot| [plot.series()[0].x.clone(), plot.series()[0].y.clone()].concat();
    assert_close(
        &line(model.plot(Roc)?),
        &[0.0, 0.25, 1.0, 0.0, 0.75, 1.0],
        1e-12,
    );
    assert_close(
        &line(model.plot(PrecisionRecall)?),
        &[0.75, 1.0, 0.75, 0.5],
        1e-12,
    );
    assert_close(
        &line(model.plot(Calibration)?),
        &[0.25, 0.75, 0.25, 0.75],
        1e-9,
    );
    // On the standardised term, whose sd is 1/2, the optimum is b = 0 and w = ln 3.
    let surface = model.plot(Surface::default())?;
    let newton = &surface.series()[0];
    assert_close(
        &[
            newton.x[newton.x.len() - 1] + 1.0,
            newton.y[newton.y.len() - 1],
        ],
        &[1.0, 3f64.ln()],
        1e-3,
    );
    Ok(())
}

#[test]
fn draws_are_paired_and_flipping_every_label_inverts_the_error() -> Test {
    let frame = Draws::new(8).table(400, 2, |x| 3.0 * x[0]);
    let model = Lda::default().fit(&frame, "y ~ .")?;
    let twins = Learning::default()
        .repeats(5)
        .draw(&[&model, &model.clone().named("twin")])?;
    assert_eq!(twins.series()[0].y, twins.series()[1].y);
    let noise = model.plot(Noise::default().shares(&[0.0, 1.0]).repeats(20))?;
    assert_close(&[noise.series()[0].y.iter().sum()], &[1.0], 0.02);
    Ok(())
}

#[test]
fn every_kind_stays_small_with_many_classes_and_rows() -> Test {
    let mut session = logitlab::session::Session::default();
    session.run("simulate gaussian rows=30000 classes=26 columns=4 distance=3; a = fit lda y ~ .; b = fit logistic y ~ . steps=6")?;
    let kinds = [
        "boundary",
        "boundary x=x1 y=x2",
        "boundary x=x1",
        "boundary animate=true",
        "loss",
        "roc",
        "pr",
        "calibration",
        "confusion",
        "coef",
        "scores",
        "data",
        "hidden",
    ];
    for kind in kinds.into_iter().chain([
        "learning repeats=2 sizes=[26, 200]",
        "noise repeats=2 size=100",
    ]) {
        let (kind, options) = kind.split_once(' ').unwrap_or((kind, ""));
        let logitlab::display::Value::Plot(plot, _) = session
            .run(&format!("plot {kind} a b {options}"))?
            .remove(0)
            .value
        else {
            panic!("no plot")
        };
        assert!(
            plot.svg().len() < 1_000_000 && !plot.svg().contains("NaN"),
            "{kind} {options}: {} bytes",
            plot.svg().len()
        );
        assert!(
            plot.text(80, 20, Colours::None)
                .lines()
                .all(|line| line.chars().count() <= 80),
            "{kind}"
        );
    }
    Ok(())
}

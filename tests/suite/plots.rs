//! Plots: their numbers, their sizes, and awkward inputs.

use crate::logistic::two_by_two;
use crate::support::*;
use logitlab::plot::{Axis, Colour, Colours, Figure, Key, Mark, Marker, Panel, Shape, Stroke};
use logitlab::plotters::prelude::{IntoDrawingArea, SVGBackend};
use logitlab::prelude::*;
use logitlab::{Control, ErrorKind};
use plotters_backend::{BackendColor, BackendCoord, DrawingBackend, DrawingErrorKind};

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
    session.run(
        "simulate gaussian rows=30000 classes=26 columns=4 distance=3; \
         a = fit lda y ~ .; b = fit logistic y ~ . steps=6",
    )?;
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

/// The least that a plotters backend can be: it sets pixels, and leaves all else to the defaults.
struct Pixels<'a> {
    rgb: &'a mut [[f64; 3]],
    width: usize,
}

type Drawn = Result<(), DrawingErrorKind<std::fmt::Error>>;

impl DrawingBackend for Pixels<'_> {
    type ErrorType = std::fmt::Error;

    fn get_size(&self) -> (u32, u32) {
        (self.width as u32, (self.rgb.len() / self.width) as u32)
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, colour: BackendColor) -> Drawn {
        let (width, height) = self.get_size();
        if (0..width as i32).contains(&x) && (0..height as i32).contains(&y) {
            let pixel = &mut self.rgb[y as usize * self.width + x as usize];
            for (old, new) in pixel.iter_mut().zip(<[u8; 3]>::from(colour.rgb)) {
                *old += colour.alpha * (f64::from(new) - *old);
            }
        }
        Ok(())
    }
}

#[test]
fn a_plot_fills_its_part_of_a_bitmap_as_it_fills_a_png() -> Test {
    let comparison = load("penguins")?.compare("sex ~ bill_depth_mm + body_mass_g")?;
    let plot = comparison.plot(Boundary::default())?;
    let mut rgb = vec![[0.0; 3]; 1000 * 500];
    let page = Pixels {
        rgb: &mut rgb,
        width: 1000,
    }
    .into_drawing_area();
    plot.draw_on(&page.split_horizontally(200).1)?;
    drop(page);
    assert!(rgb.chunks(1000).all(|row| row[..199] == [[0.0; 3]; 199]));

    // Two rasterisers differ pixel by pixel, so the mean red of each 50 × 50 tile is compared.
    let png = plot.rgba()?;
    let mut differences = [[0.0; 16]; 10];
    for y in 0..500 {
        for x in 0..800 {
            let difference = rgb[1000 * y + 200 + x][0] - f64::from(png[4 * (800 * y + x)]);
            differences[y / 50][x / 50] += difference / 2500.0;
        }
    }
    // The top and bottom rows hold text. Among the data, plotters draws small circles more heavily.
    for (row, tiles) in differences.iter().enumerate() {
        let tolerance = if row == 0 || row == 9 { 2.0 } else { 20.0 };
        assert!(
            tiles.iter().all(|mean| mean.abs() < tolerance),
            "{differences:.0?}"
        );
    }
    Ok(())
}

#[test]
fn another_backend_gets_dashes_and_the_last_frame_at_any_size() -> Test {
    let frames = ["first", "last"].map(|text| vec![Mark::label((0.5, 0.2), text)]);
    let marks = vec![
        Mark::Line(vec![(0.0, 0.5), (1.0, 0.5)], Stroke::of_model(1)),
        Mark::Frames(frames.to_vec()),
    ];
    let axis = Axis::between("", 0.0, 1.0);
    let plot = Plot::new(Figure::new("", vec![Panel::new(axis.clone(), axis, marks)]));
    let drawn = |size| -> Result<String, Box<dyn std::error::Error>> {
        let mut svg = String::new();
        plot.draw_on(&SVGBackend::with_string(&mut svg, size).into_drawing_area())?;
        Ok(svg)
    };
    let svg = drawn((800, 500))?;
    assert!(svg.contains("last") && !svg.contains("first"));
    // The line is about 735 pixels long, and a dash with its gap is 5.5 × 2.2.
    let dashes = svg.matches("#D55E00").count();
    assert!((59..=63).contains(&dashes), "{dashes}");
    assert!(drawn((1, 1))?.ends_with("</svg>\n"));
    Ok(())
}

/// A bar for each model's log-likelihood, written with the public API alone.
struct LogLikelihoods;

impl Chart for LogLikelihoods {
    fn draw_with(
        &self,
        models: &[&Model],
        _: Option<&Frame>,
        _: &Control,
    ) -> logitlab::Result<Plot> {
        let heights: Vec<f64> = models.iter().filter_map(|model| model.log_lik()).collect();
        let bars = (0..)
            .map(f64::from)
            .zip(&heights)
            .map(|(x, &height)| {
                Mark::rectangle((x - 0.4, 0.0), (x + 0.4, height), Colour(255, 0, 0), 1.0)
            })
            .collect();
        let names = models.iter().map(|model| model.name().to_owned()).collect();
        // The ends are given in the wrong order, as a user might.
        let y = Axis::between("log-likelihood", 0.0, 2.0 * heights[0]);
        let panel = Panel::new(Axis::of_levels("model", names), y, bars).titled("<b> & co");
        let key = Key::Marker(Marker::solid(Colour::nth(0), Shape::Square, 4.0));
        Ok(Plot::new(
            Figure::new("Fits", vec![panel])
                .caption("Higher is better.")
                .key("a key", key),
        ))
    }
}

#[test]
fn a_chart_of_ones_own_is_drawn_in_every_form() -> Test {
    let plot = Lda::default()
        .fit(&two_by_two(), "y ~ x")?
        .plot(LogLikelihoods)?;
    let text = plot.text(60, 14, Colours::None);
    for words in [
        "Fits",
        "lda",
        "log-likelihood",
        "a key",
        "Higher is better.",
    ] {
        assert!(
            plot.svg().contains(words) && text.contains(words),
            "{words}"
        );
    }
    assert!(plot.svg().contains("&lt;b&gt; &amp; co"));
    // The bar hangs from the top to halfway down.
    let pixels = plot.rgba()?;
    assert_eq!(pixels[4 * (800 * 150 + 380)..][..3], [255, 0, 0]);
    assert_eq!(pixels[4 * (800 * 350 + 380)..][..3], [255, 255, 255]);
    Ok(())
}

#[test]
fn errors_have_a_kind_and_keep_their_source() -> Test {
    let kind = |source: &str| {
        logitlab::session::Session::default()
            .run(source)
            .err()
            .map(|error| error.kind())
    };
    assert_eq!(
        kind("load iris; fit lda species ~ )"),
        Some(ErrorKind::Syntax)
    );
    assert_eq!(
        kind("load iris; fit lda species ~ ("),
        Some(ErrorKind::Incomplete)
    );
    assert_eq!(
        kind("load iris; fit lda species ~ nothing"),
        Some(ErrorKind::InvalidInput)
    );
    assert_eq!(
        kind("load iris; plot data width=9000"),
        Some(ErrorKind::Limit)
    );

    let folder = tempfile::tempdir()?;
    let missing = load(folder.path().join("missing.csv")).err().unwrap();
    assert_eq!(missing.kind(), ErrorKind::Io);
    let source = std::error::Error::source(&missing)
        .unwrap()
        .downcast_ref::<std::io::Error>();
    assert_eq!(source.unwrap().kind(), std::io::ErrorKind::NotFound);
    let unwritten = Plot::new(Figure::new("", Vec::new())).save(folder.path().join("no/a.svg"));
    assert_eq!(unwritten.unwrap_err().kind(), ErrorKind::Io);
    Ok(())
}

//! What every plot takes, PDF, and the statistics that plots state.

use crate::logistic::two_by_two;
use crate::support::*;
use logitlab::prelude::*;
use std::io::Read;

fn roc() -> logitlab::Result<Plot> {
    Lda::default().fit(&two_by_two(), "y ~ x")?.plot(Roc)
}

fn refusal(script: &str) -> String {
    let outcome = logitlab::session::Session::default().run(script);
    outcome.err().expect("it is refused").to_string()
}

#[test]
fn options_and_methods_draw_the_same_plot() -> Test {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("p.pdf");
    let shown = last(&format!(
        "load iris; fit lda species ~ .; plot roc xlabel=\"1 − specificity\" ylabel=\"a < b\" \
         font_size=18 caption=false to={path:?}"
    ));
    assert_eq!(shown["caption"], "");
    let model = Lda::default().fit(&load("iris")?, "species ~ .")?;
    let plot = model.plot(Roc)?.xlabel("1 − specificity").ylabel("a < b");
    let plot = plot.without_caption().font_size(18.0)?;
    assert_eq!(std::fs::read(path)?, plot.pdf()?);
    let svg = plot.svg();
    assert!(svg.contains("1 − specificity") && svg.contains("a &lt; b"));
    assert!(!svg.contains("positive rate") && !svg.contains("training rows"));
    let own = last("load iris; plot data by=species caption=\"Figure 1.\"");
    assert_eq!(own["caption"], "Figure 1.");
    Ok(())
}

#[test]
fn the_font_size_is_in_pixels_at_any_size_of_plot() -> Test {
    let number_after = |text: &str, start: &str| -> f64 {
        let rest = text.rsplit(start).next().unwrap();
        rest.split(['"', ' ']).next().unwrap().parse().unwrap()
    };
    for (width, size) in [(800, 24.0), (300, 8.0), (2400, 30.0)] {
        let svg = roc()?.sized(width, width)?.font_size(size)?.svg();
        let label = svg.split("false-positive rate").next().unwrap();
        let units = number_after(&svg, "viewBox=\"0 0 ");
        let drawn = number_after(label, "font-size=\"") * width as f64 / units;
        assert_close(&[drawn], &[size], 1e-3);
        assert!(!svg.contains('…'), "nothing is cut at {size}");
    }
    Ok(())
}

#[test]
fn a_large_font_keeps_every_name_and_two_ticks() -> Test {
    let frame = Draws::new(2).table(200, 18, |x| x[0]);
    let model = Lda::default().fit(&frame, "y ~ .")?;
    let svg = model.plot(Coefficients)?.font_size(22.0)?.svg();
    for term in &model.terms()[1..] {
        assert!(svg.contains(&format!("\n{term}\n")), "{term} is missing");
    }
    let axis = || logitlab::plot::Axis::between("", 168.0, 235.0);
    let panels = vec![logitlab::plot::Panel::new(axis(), axis(), Vec::new()); 9];
    let plot = Plot::new(logitlab::plot::Figure::new("", panels)).font_size(18.0)?;
    assert!(plot.svg().matches("<text").count() >= 9 * 4);
    Ok(())
}

#[test]
fn bad_options_name_a_remedy_that_works() -> Test {
    let start = "load iris; fit lda species ~ .; plot";
    assert!(refusal(&format!("{start} roc font_size=90")).contains("at most 32"));
    assert!(refusal(&format!("{start} roc font_size=0")).contains("at least 4"));
    assert!(refusal(&format!("{start} roc caption=3")).contains("true, false or a string"));
    let animated = format!("{start} boundary animate=true to=\"a.pdf\"");
    assert!(refusal(&animated).contains("a PDF cannot move"));
    assert!(roc()?.font_size(f64::NAN).is_err());
    assert!(roc()?.font_size(32.0)?.sized(400, 250).is_err());
    assert!(roc()?.font_size(4.0).is_ok());
    Ok(())
}

#[test]
fn one_label_never_names_two_different_axes() {
    let panel = |name: &str| {
        let axis = || logitlab::plot::Axis::between(name, 0.0, 1.0);
        logitlab::plot::Panel::new(axis(), axis(), Vec::new())
    };
    let panels = vec![panel("age"), panel("mass"), panel("age")];
    let plot = Plot::new(logitlab::plot::Figure::new("", panels));
    let one = plot.clone().xlabel("Years");
    assert_eq!(one.svg().matches("Years").count(), 2);
    assert!(one.notes()[0].contains("2 horizontal labels"));
    let both = plot.xlabels(&["Years", "Grams"]);
    assert!(both.svg().contains("Grams") && both.notes().is_empty());
}

#[test]
fn a_pdf_has_vectors_embedded_fonts_and_a_map_back_to_text() -> Test {
    let bytes = roc()?.xlabel("Ωé").pdf()?;
    let text = String::from_utf8_lossy(&bytes);
    assert!(text.starts_with("%PDF-") && text.contains("/MediaBox [0 0 800 500]"));
    assert_eq!(text.matches("/FontFile2").count(), 2);
    assert!(text.contains("<03A9>") && text.contains("<00E9>") && !text.contains("/Image"));
    let marker = b"stream\n";
    let start = bytes.windows(marker.len()).position(|part| part == marker);
    let mut page = Vec::new();
    flate2::read::ZlibDecoder::new(&bytes[start.unwrap() + marker.len()..])
        .read_to_end(&mut page)?;
    let page = String::from_utf8_lossy(&page);
    assert!(page.contains(" Tj") && page.contains(" l\n"));
    Ok(())
}

#[test]
fn the_aucs_interval_is_delongs() -> Test {
    // Rounding makes ties, and the reference compares every pair of rows.
    let mut draws = Draws::new(3);
    let x: Vec<f64> = draws
        .normals(60)
        .iter()
        .map(|x| (2.0 * x).round())
        .collect();
    let noise = draws.normals(60);
    let y: Vec<i64> = (0..60)
        .map(|i| i64::from(x[i] + 3.0 * noise[i] > 1.0))
        .collect();
    let side = |class| -> Vec<f64> { (0..60).filter(|&i| y[i] == class).map(|i| x[i]).collect() };
    let placements = |own: &[f64], others: &[f64]| {
        let n = own.len() as f64;
        let share = |a: &f64| {
            let wins = others
                .iter()
                .map(|b| (f64::from(a > b) + f64::from(a >= b)) / 2.0);
            wins.sum::<f64>() / others.len() as f64
        };
        let mean = own.iter().map(share).sum::<f64>() / n;
        let squares: f64 = own.iter().map(|a| (share(a) - mean).powi(2)).sum();
        (mean, squares / (n - 1.0) / n)
    };
    let (auc, of_positives) = placements(&side(1), &side(0));
    let (_, of_negatives) = placements(&side(0), &side(1));
    let margin = 1.959963984540054 * (of_positives + of_negatives).sqrt();
    let frame = Frame::from_slices(&[("x", &x)], ("y", &y))?;
    let plot = Lda::default().fit(&frame, "y ~ x")?.plot(Roc)?;
    let found = &plot.statistics()[0];
    let (low, high) = found.interval.unwrap();
    assert_close(
        &[low, found.value, high],
        &[auc - margin, auc, auc + margin],
        1e-9,
    );
    assert!(plot.svg().contains(&format!("({low:.3}–{high:.3})")));
    Ok(())
}

#[test]
fn after_compare_the_auc_is_the_tables() -> Test {
    for (name, formula) in [
        ("penguins", "sex ~ body_mass_g"),
        ("iris", "species ~ sepal_width"),
    ] {
        let comparison = load(name)?.compare(formula)?;
        let svg = comparison.plot(Roc)?.svg();
        for contender in &comparison.contenders {
            let auc = contender.auc.unwrap();
            assert!(svg.contains(&format!(
                "AUC {:.3} ± {:.3}",
                auc.value,
                auc.margin.unwrap()
            )));
        }
    }
    Ok(())
}

#[test]
fn calibration_finds_a_model_that_is_too_sure() -> Test {
    // The model's log-odds are ±ln 3, and these rows' are ±ln 2.
    let model = Logistic::default().fit(&two_by_two(), "y ~ x")?;
    let x = [0., 0., 0., 1., 1., 1.];
    let draw = |y: &[i64]| {
        let frame = Frame::from_slices(&[("x", &x)], ("y", y))?;
        Calibration.draw_with(&[&model], Some(&frame), &Default::default())
    };
    let plot = draw(&[0, 0, 1, 0, 1, 1])?;
    assert_close(
        &[plot.statistics()[0].value],
        &[2f64.ln() / 3f64.ln()],
        1e-6,
    );
    // A local line reproduces a straight one.
    let curve = &plot.series()[1];
    let line: Vec<f64> = curve.x.iter().map(|p| 0.5 + (p - 0.5) / 1.5).collect();
    assert_close(&curve.y, &line, 1e-6);
    assert!(draw(&[0, 0, 0, 1, 1, 1])?.svg().contains("no finite slope"));
    Ok(())
}

#[test]
fn calibration_ignores_the_scale_of_weights_that_are_not_counts() -> Test {
    let drawn = |weight: f64| -> logitlab::Result<String> {
        let x = [0., 0., 0., 0., 1., 1., 1., 1.];
        let y = [0i64, 0, 0, 1, 0, 1, 1, 1];
        let frame = Frame::from_slices(&[("x", &x), ("w", &[weight; 8])], ("y", &y))?;
        let model = Logistic::default().weights("w").fit(&frame, "y ~ x")?;
        Ok(model.plot(Calibration)?.svg())
    };
    assert_eq!(drawn(1.0 / 1024.0)?, drawn(1.0)?);
    Ok(())
}

#[test]
fn a_yes_or_no_has_one_weight_however_it_is_stored() -> Test {
    let mut draws = Draws::new(5);
    let age = draws.normals(80);
    let smokes: Vec<bool> = draws.normals(80).iter().map(|&z| z > 0.8).collect();
    let noise = draws.normals(80);
    let y: Vec<bool> = (0..80)
        .map(|i| age[i] + f64::from(smokes[i]) + noise[i] > 0.0)
        .collect();
    let coded = |no: i32| {
        smokes
            .iter()
            .map(|&yes| no + i32::from(yes))
            .collect::<Vec<_>>()
    };
    let frame = Frame::new(logitlab::polars::df!(
        "y" => y, "age" => age, "flag" => &smokes, "zero_one" => coded(0), "one_two" => coded(1),
    )?)?;
    let drawn = |column: &str| -> logitlab::Result<Vec<f64>> {
        let model = Logistic::default().fit(&frame, &format!("y ~ age + {column}"))?;
        Ok(model
            .plot(Coefficients)?
            .statistics()
            .iter()
            .map(|weight| weight.value)
            .collect())
    };
    let flag = drawn("flag")?;
    let model = Logistic::default().fit(&frame, "y ~ age + flag")?;
    assert_close(&flag[1..], &estimates(&model)[2..], 1e-9);
    assert_close(&drawn("zero_one")?, &flag, 1e-6);
    assert_close(&drawn("one_two")?, &flag, 1e-6);
    Ok(())
}

//! The walkthroughs and the gallery are current, and what their prose quotes is true.

use crate::documents::{check_generated, root};
use crate::support::*;
use logitlab::session::{LESSON_FILE, LESSONS, Session};
use serde_json::Value as Json;
use std::path::Path;

/// Runs the program on its portable instructions, whose last digits are the same on every processor.
fn run_portably(folder: &Path, arguments: &[&str]) -> Test {
    let output = program(folder)
        .env("LOGITLAB_SIMD", "portable")
        .args(arguments)
        .output()?;
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}

/// Efron's efficiency at a Mahalanobis distance, by quadrature.
fn efficiency(distance: f64) -> f64 {
    let integrand =
        |z: f64| (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt() / (distance * z / 2.0).cosh();
    (1.0 + distance * distance / 4.0)
        * (-distance * distance / 8.0).exp()
        * (-800..=800)
            .map(|step| integrand(f64::from(step) / 100.0) / 100.0)
            .sum::<f64>()
}

/// The numbers of two or more digits in a text. Single digits belong to equations and headings.
fn numbers(text: &str) -> Vec<&str> {
    let runs = text
        .split(|c: char| !c.is_ascii_digit() && c != '.' && c != ',')
        .map(|run| run.trim_matches(['.', ',']));
    runs.filter(|run| run.len() > 1).collect()
}

#[test]
fn the_notebooks_are_current_and_their_prose_quotes_only_their_outputs() -> Test {
    check_generated(
        &format!("notebooks/{}", LESSON_FILE.0),
        LESSON_FILE.1.as_bytes(),
    )?;
    let theory = format!(
        "{:.3} {:.2} {:.2} {:.2}",
        2f64.ln(),
        efficiency(2.0),
        efficiency(3.0),
        efficiency(4.0)
    );
    for lesson in LESSONS {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join(LESSON_FILE.0), LESSON_FILE.1)?;
        std::fs::write(folder.path().join("lesson.lab"), lesson.script)?;
        run_portably(
            folder.path(),
            &["run", "lesson.lab", "--out", "lesson.ipynb"],
        )?;
        let bytes = std::fs::read(folder.path().join("lesson.ipynb"))?;
        check_generated(&format!("notebooks/{}.ipynb", lesson.name), &bytes)?;

        // The years are those of the two papers that lesson 5 cites.
        let (mut prose, mut computed) = (String::new(), format!("{theory} 1975 2001"));
        for cell in serde_json::from_slice::<Json>(&bytes)?["cells"]
            .as_array()
            .unwrap()
        {
            let source: String = cell["source"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(Json::as_str)
                .collect();
            if cell["cell_type"] == "markdown" {
                // What stands in backticks is code to try, not a claim.
                prose.extend(source.split('`').step_by(2).chain(["\n"]));
            } else {
                let shown = cell["outputs"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .filter(|output| output["data"]["image/png"].is_null());
                computed.extend(
                    shown
                        .filter_map(|output| output["data"]["text/plain"].as_str())
                        .chain([source.as_str()])
                        .flat_map(|text| [" ", text]),
                );
            }
        }
        let known = numbers(&computed);
        let unfounded: Vec<&str> = numbers(&prose)
            .into_iter()
            .filter(|number| !known.contains(number))
            .collect();
        assert!(
            unfounded.is_empty(),
            "{} quotes {unfounded:?}, which it does not compute",
            lesson.name
        );
    }
    Ok(())
}

#[test]
fn learning_curves_agree_with_efron() -> Test {
    use logitlab::prelude::*;
    for distance in [2.0, 3.0, 4.0] {
        let frame = Simulate::new(Pattern::Gaussian)
            .rows(150_000)
            .columns(6)
            .distance(distance)
            .seed(9)
            .draw()?;
        let models = [
            Lda::default().fit(&frame, "y ~ .")?,
            Logistic::default().fit(&frame, "y ~ .")?,
        ];
        let plot = Learning::default()
            .sizes(&[3000])
            .repeats(400)
            .draw(&[&models[0], &models[1]])?;
        let [lda, logistic] =
            [0, 1].map(|model| plot.series()[model].y[0] - frame.bayes_error().unwrap());
        assert!(
            logistic < 1e-3 && (lda / logistic - efficiency(distance)).abs() < 0.06,
            "{distance}: {lda} and {logistic}"
        );
    }
    Ok(())
}

#[test]
fn the_gallery_shows_what_its_lines_draw() -> Test {
    let (page, folder) = (
        std::fs::read_to_string(root().join("docs/gallery.md"))?,
        tempfile::tempdir()?,
    );
    let (mut script, mut images) = (String::new(), Vec::new());
    for line in page.lines() {
        if let Some(statement) = line.strip_prefix("» ") {
            script += &format!("\n{statement}");
        } else if let Some((_, image)) = line.trim_end_matches(')').split_once("](images/") {
            script += &format!(" to=\"{image}\"");
            images.push(image);
        }
    }
    run_portably(folder.path(), &["-c", &script])?;
    images.iter().try_for_each(|image| {
        check_generated(
            &format!("docs/images/{image}"),
            &std::fs::read(folder.path().join(image))?,
        )
    })
}

#[test]
fn a_tour_goes_step_by_step_and_leaves_the_variables_alone() -> Test {
    let mut session = Session::default();
    let first = session.run("load iris; tour 8")?[1].value.json(0.0)["text"].to_string();
    assert!(session.is_touring() && first.contains("» load") && !first.contains("Set rows aside"));
    assert!(
        session.run("tour all=true")?[0].value.json(0.0)["text"]
            .to_string()
            .contains("Things to try")
    );
    assert!(
        !session.is_touring()
            && session.get("final").is_none()
            && !Path::new("chinstrap.json").exists()
    );
    assert_eq!(session.run("df")?[0].value.json(0.0)["rows"], 150);
    Ok(())
}

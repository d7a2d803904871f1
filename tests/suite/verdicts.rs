//! The five findings, what may not decide them, and the columns that give a class away.

use crate::support::*;
use logitlab::evaluate::Finding;
use logitlab::prelude::*;

fn skewed(seed: u64, rows: usize) -> Frame {
    let mut draws = Draws::new(seed);
    let inputs: Vec<Vec<f64>> = (0..3)
        .map(|_| draws.normals(rows).into_iter().map(f64::exp).collect())
        .collect();
    draws.labelled(&inputs, |x| x[0] - x[1] + 0.5 * x[2] - 0.7)
}

/// A table for each finding.
fn tables() -> [(Finding, Frame); 5] {
    [
        (
            Finding::Perfect,
            Draws::new(1)
                .table(200, 2, |x| x[0])
                .replace("x1", "y + x1 / 100")
                .unwrap(),
        ),
        (Finding::NoSignal, Draws::new(2).table(200, 2, |_| 0.0)),
        (Finding::Same, Draws::new(3).table(2000, 2, |x| 0.7 * x[0])),
        (Finding::Winner, skewed(4, 2000)),
        (
            Finding::Undecided,
            Draws::new(5).table(60, 4, |x| 3.0 * x[0]),
        ),
    ]
}

#[test]
fn each_finding_is_true_to_its_numbers() -> Test {
    for (finding, frame) in tables() {
        let comparison = frame.compare("y ~ .")?;
        assert_eq!(comparison.finding, finding, "{comparison}");
        assert_eq!(comparison.winner.is_some(), finding == Finding::Winner);
        let gap = comparison.difference;
        let tolerance = 0.01 * comparison.baseline.log_loss.unwrap().value;
        match finding {
            Finding::Same => assert!(-tolerance <= gap.low && gap.high <= tolerance),
            Finding::Winner => assert!(gap.high < 0.0 && comparison.ruled_out == ["lda"]),
            Finding::Undecided => assert!(
                gap.low < 0.0 && gap.high > 0.0 && comparison.verdict.contains("would tell")
            ),
            _ => {}
        }
    }
    Ok(())
}

#[test]
fn class_names_and_units_change_no_finding() -> Test {
    let borderline = (0..8).map(|seed| skewed(seed, 80 + 40 * seed as usize));
    for frame in tables()
        .map(|(_, frame)| frame)
        .into_iter()
        .chain(borderline)
    {
        let plain = frame.compare("y ~ .")?;
        let renamed = frame.replace("y", "if(y == 1, \"a\", \"b\")")?;
        let rescaled = frame
            .replace("x0", "1000 - 250 * x0")?
            .replace("x1", "x1 / 1e6")?;
        for changed in [renamed, rescaled] {
            let other = changed.compare("y ~ .")?;
            assert_eq!(
                (other.finding, &other.winner, &other.giveaway),
                (plain.finding, &plain.winner, &plain.giveaway)
            );
            assert_close(&[other.difference.high], &[plain.difference.high], 1e-3);
        }
    }
    Ok(())
}

#[test]
fn small_tables_repeat_their_folds() -> Test {
    let repeats = |rows| {
        Draws::new(1)
            .table(rows, 1, |x| x[0])
            .compare("y ~ .")
            .map(|comparison| comparison.repeats)
    };
    assert_eq!(
        [repeats(3000)?, repeats(20_000)?, repeats(50_000)?],
        [Some(10), Some(3), Some(1)]
    );
    assert_eq!(
        last("load penguins; compare sex ~ body_mass_g folds=year")["repeats"],
        1
    );
    assert_eq!(
        last("load penguins; compare sex ~ body_mass_g repeats=4")["repeats"],
        4
    );
    Ok(())
}

#[test]
fn one_wild_row_neither_decides_nor_hides() -> Test {
    for (finding, frame) in tables()
        .into_iter()
        .filter(|(finding, _)| matches!(finding, Finding::Same | Finding::Winner))
    {
        let plain = frame.compare("y ~ .")?;
        for (row, wild) in [(0, 1e5), (0, -1e5), (7, 1e3), (7, -1e9)] {
            let own = frame.numbers("x0")?[row];
            let spoilt = frame
                .replace("x0", &format!("if(abs(x0 - {own}) < 1e-12, {wild}, x0)"))?
                .compare("y ~ .")?;
            assert_eq!(
                (spoilt.finding, &spoilt.winner),
                (finding, &plain.winner),
                "{spoilt}"
            );
            if spoilt.rows < plain.rows {
                assert!(
                    spoilt
                        .notes
                        .iter()
                        .any(|note| note.starts_with(&format!("Row {} is left out", row + 1)))
                );
            }
        }
    }
    Ok(())
}

#[test]
fn our_penalty_does_not_make_a_loser() -> Test {
    // Well parted Gaussian classes are separated, and the fixed penalty leaves logistic regression too unsure.
    let frame = Simulate::new(Pattern::Gaussian)
        .rows(300usize)
        .columns(40usize)
        .distance(3.0)
        .draw()?;
    let comparison = frame.compare("y ~ .")?;
    let fixed = Compare::default()
        .model(Logistic::default())
        .run(&frame, "y ~ .")?;
    assert!(fixed.contenders[0].separated_folds > Some(0));
    let loss = |contender: &logitlab::evaluate::Contender| contender.log_loss.unwrap().value;
    assert!(
        comparison.winner.is_none() || loss(&comparison.contenders[1]) < loss(&fixed.contenders[0]),
        "{comparison}"
    );
    Ok(())
}

#[test]
fn the_fewest_columns_that_tell_the_class_are_named() -> Test {
    let frame = Draws::new(6).table(600, 8, |x| x[0]);
    let giveaway = |frame: Frame| frame.compare("y ~ .").map(|comparison| comparison.giveaway);
    assert!(giveaway(frame.clone())?.is_empty());
    assert_eq!(giveaway(frame.replace("y", "x3 > 0.4")?)?, ["x3"]);
    assert_eq!(
        giveaway(frame.replace("y", "if(x3 > 0.4, \"a\", if(x3 < -1, \"b\", \"c\"))")?)?,
        ["x3"]
    );
    assert_eq!(
        giveaway(frame.derive("code", "if(y == 1, 2, if(x1 > 0, 1, 3))")?)?,
        ["code"]
    );
    assert_eq!(
        giveaway(frame.derive("ward", "if(y == 1, \"b\", if(x1 > 0, \"a\", \"c\"))")?)?,
        ["ward"]
    );
    let pair = frame
        .filter("abs(x2 - x5) > 0.3")?
        .replace("y", "x2 > x5")?;
    assert_eq!(giveaway(pair)?, ["x2", "x5"]);
    // Among so many columns, chance parts so few rows.
    assert!(
        !Draws::new(7)
            .table(10, 400, |_| 0.0)
            .compare("y ~ .")?
            .verdict
            .contains("alone")
    );
    Ok(())
}

#[test]
fn one_model_alone_meets_the_baseline() {
    let alone = last("load penguins; m = fit lda sex ~ bill_depth_mm + body_mass_g; compare m");
    let together = last("load penguins; compare sex ~ bill_depth_mm + body_mass_g");
    assert_eq!(
        alone["models"][0]["log_loss"],
        together["models"][0]["log_loss"]
    );
    assert_eq!(
        (&alone["finding"], &alone["winner"]),
        (&"winner".into(), &"m".into())
    );
    assert_eq!(
        last("load penguins; compare sex ~ year models=[qda]")["finding"],
        "no_signal"
    );
}

#[test]
fn of_three_models_the_worse_is_ruled_out() {
    let comparison = last(
        "load penguins; compare sex ~ bill_depth_mm + body_mass_g models=[lda, logistic, bayes]",
    );
    assert_eq!(comparison["ruled_out"], serde_json::json!(["bayes"]));
    assert!(
        comparison["verdict"]
            .as_str()
            .unwrap()
            .contains("bayes can be ruled out")
    );
}

#[test]
fn the_filter_offered_for_lone_classes_works() -> Test {
    for labels in [
        "1, 1, 1, 2, 2, 2, 3, 4",
        "\"a\", \"a\", \"a\", \"b\", \"b\", \"b\", \"c\", \"d\"",
    ] {
        let table = format!("table x=[1, 2, 4, 3, 5, 6, 7, 8] y=[{labels}]");
        let error = logitlab::session::Session::default()
            .run(&format!("{table}; compare y ~ x"))
            .err()
            .unwrap();
        let advice = error.message().split('`').nth(1).unwrap();
        assert_eq!(
            last(&format!("{table}; {advice}; compare y ~ x"))["rows"],
            6
        );
    }
    Ok(())
}

#[test]
fn plots_after_compare_show_the_held_out_scores() -> Test {
    // Noise in many columns: the training rows are fitted well, and the held-out ones no better than chance.
    let frame = Draws::new(8).table(77, 30, |_| 0.0);
    let comparison = frame.compare("y ~ .")?;
    let svg = comparison.plot(Confusion)?.svg();
    for contender in &comparison.contenders {
        assert!(svg.contains(&format!(
            "{}: accuracy {:.3}",
            contender.name, contender.accuracy.value
        )));
    }
    let start = "load penguins; c = compare sex ~ body_mass_g; m = fit lda sex ~ body_mass_g";
    for kind in ["roc", "pr", "calibration", "confusion", "scores"] {
        let caption =
            |rest: &str| last(&format!("{start}; plot {kind} {rest}"))["caption"].to_string();
        assert!(caption("c").contains("Held-out") && caption("lda").contains("Held-out"));
        assert!(
            caption("m").contains("training rows")
                && caption("lda data=df").contains("training rows")
        );
    }
    Ok(())
}

//! `plot why`, and the words for what is odd about a column.

use crate::support::*;
use logitlab::evaluate::{Cause, Comparison};
use logitlab::prelude::*;
use logitlab::session::Session;

const ROWS: usize = 400;

/// Two equal classes, where `x` is made from a row's place in its class, the class and a normal.
fn table(x: impl Fn(usize, bool, f64) -> f64) -> logitlab::Result<Frame> {
    let mut draws = Draws::new(1);
    let is_yes = |row: usize| row >= ROWS / 2;
    let labels: Vec<&str> = (0..ROWS)
        .map(|row| if is_yes(row) { "yes" } else { "no" })
        .collect();
    let normals = draws.normals(ROWS).into_iter().enumerate();
    let x: Vec<f64> = normals
        .map(|(row, z)| x(row % (ROWS / 2), is_yes(row), z))
        .collect();
    Frame::from_slices(
        &[("x", &x), ("z", &draws.normals(ROWS))],
        ("y", &labels[..]),
    )
}

/// A comparison that lda loses, for the long tail of `x`.
fn skewed() -> logitlab::Result<Comparison> {
    let frame = table(|_, yes, z| (1.2 * z + 2.5 * f64::from(yes)).exp())?;
    Compare::default().run(&frame, "y ~ x + z")
}

fn blaming(cause: Cause, columns: &[&str]) -> logitlab::Result<Comparison> {
    let mut comparison = skewed()?;
    comparison.reasons[0].cause = cause;
    comparison.reasons[0].columns = columns.iter().map(|name| name.to_string()).collect();
    Ok(comparison)
}

#[test]
fn the_bells_are_those_that_the_loser_fitted() -> Test {
    let comparison = blaming(Cause::Columns, &["z"])?;
    let plot = comparison.plot(Why)?;
    assert_eq!(plot.title(), "Why logistic beats lda: z in each class");
    assert!(plot.caption().starts_with(&comparison.reasons[0].text));
    let z = table(|_, _, z| z)?.numbers("z")?;
    let halves: Vec<&[f64]> = z.chunks(ROWS / 2).collect();
    let mean = |half: &[f64]| half.iter().sum::<f64>() / half.len() as f64;
    let squares = |half: &&[f64]| half.iter().map(|z| (z - mean(half)).powi(2)).sum::<f64>();
    let variance = halves.iter().map(squares).sum::<f64>() / ROWS as f64;
    for (half, drawn) in halves.iter().zip(plot.series().chunks(2)) {
        let [bars, bell] = drawn else {
            panic!("a class has bars and a bell")
        };
        assert_close(&[bars.y.iter().sum()], &[100.0], 1e-9);
        let scale = 100.0 * (bars.x[1] - bars.x[0]) / (std::f64::consts::TAU * variance).sqrt();
        let height = |x: &f64| scale * (-(x - mean(half)).powi(2) / (2.0 * variance)).exp();
        assert_close(
            &bell.y,
            &bell.x.iter().map(height).collect::<Vec<_>>(),
            1e-8,
        );
    }
    assert_eq!(plot.series().len(), 4);
    Ok(())
}

#[test]
fn each_cause_has_its_picture() -> Test {
    let sure = blaming(Cause::Overconfidence, &[])?;
    assert_eq!(sure.plot(Why)?.series(), sure.plot(Calibration)?.series());
    assert!(sure.plot(Why)?.title().ends_with("lda is too sure"));
    let wild = blaming(Cause::WildRows, &["x"])?.plot(Why)?;
    assert!(wild.caption().contains("Each point is a row"));
    let correlated = blaming(Cause::Correlation, &["x", "z"])?.plot(Why)?;
    assert!(correlated.svg().lines().any(|line| line == "z"));
    Ok(())
}

/// The picture that blames `x`, in a comparison of `input` on a table made by `x`.
fn drawn(
    input: &str,
    x: impl Fn(usize, bool, f64) -> f64,
    blamed: &Comparison,
) -> logitlab::Result<Plot> {
    let mut comparison = Compare::default().run(&table(x)?, &format!("y ~ {input} + z"))?;
    comparison.winner = blamed.winner.clone();
    comparison.reasons = blamed.reasons.clone();
    comparison.plot(Why)
}

#[test]
fn each_planted_oddity_is_named() -> Test {
    let blamed = blaming(Cause::Columns, &["x"])?;
    type Maker = fn(usize, bool, f64) -> f64;
    let cases: [(&str, Maker, &str); 10] = [
        ("x", |_, yes, z| z + f64::from(yes), "in each class"),
        ("log(x)", |_, _, z| z.exp(), "in each class"),
        ("x", |i, _, _| (i % 2) as f64, "in each class"),
        ("x", |_, _, z| z.exp(), "has a long right tail"),
        ("x", |_, _, z| -z.exp(), "has a long left tail"),
        (
            "x",
            |i, _, z| if i < 170 { 0.0 } else { z.exp() },
            "is 0 in 85% of rows",
        ),
        (
            "x",
            |i, yes, _| i as f64 * if yes { 3.1 } else { 1.0 },
            "is 3.1 times as spread in class yes as in class no",
        ),
        (
            "x",
            |i, yes, z| if yes && i < 2 { 999.0 } else { z },
            "has a few far values",
        ),
        (
            "x",
            |i, _, z| z + 10.0 * (i % 2) as f64,
            "falls into two humps within a class",
        ),
        (
            "factor(x)",
            |i, yes, _| (i % if yes { 3 } else { 2 }) as f64,
            "is a category, and its level 2 never occurs in class no",
        ),
    ];
    for (input, x, phrase) in cases {
        let plot = drawn(input, x, &blamed)?;
        assert_eq!(plot.title(), format!("Why logistic beats lda: x {phrase}"));
    }
    let flag = drawn(
        "x",
        |i, yes, _| f64::from(i < if yes { 62 } else { 4 }),
        &blamed,
    )?;
    assert!(
        flag.title()
            .ends_with("x is a flag that is rarely 1 in class no")
    );
    assert_close(&flag.series()[0].x, &[2.0, 98.0], 1e-9);
    assert_close(&flag.series()[1].x, &[31.0, 69.0], 1e-9);
    Ok(())
}

#[test]
fn a_flag_has_no_shape_to_report() -> Test {
    let frame = table(|i, _, _| f64::from(i < 4))?;
    let shape = Compare::default()
        .run(&frame, "y ~ x + z")?
        .assumption
        .shape;
    assert_eq!(shape, "1 two-valued term cannot be Gaussian");
    Ok(())
}

#[test]
fn without_a_reason_the_error_says_what_to_draw() -> Test {
    let mut session = Session::default();
    session.run("load penguins; fit lda sex ~ body_mass_g")?;
    let refusal =
        |session: &mut Session| session.run("plot why").err().map(|error| error.to_string());
    assert!(refusal(&mut session).is_some_and(|text| text.contains("run `compare`")));
    session.run("compare sex ~ body_mass_g")?;
    assert!(
        refusal(&mut session)
            .is_some_and(|text| text.contains("no winner") && text.contains("`plot roc`"))
    );
    session.run("plot roc")?;
    Ok(())
}

//! Tables large enough for the shortcuts (samples, folds that start from the whole) give what the plain ways give.

use crate::support::*;
use logitlab::polars::prelude::{DataType, NamedFrom, Series};
use logitlab::prelude::*;

/// 60,000 rows of eight inputs, with each row's number and a fold.
fn numbered(seed: u64, log_odds: impl Fn(&[f64]) -> f64) -> logitlab::Result<Frame> {
    let table = Draws::new(seed).table(60_000, 8, log_odds);
    let columns = table
        .table()
        .columns()
        .iter()
        .map(|column| column.as_materialized_series().clone());
    let row = Series::new("row".into(), (0..table.rows() as i64).collect::<Vec<_>>());
    Frame::from_columns(columns.chain([row]))?.derive("fold", "mod(floor(abs(x0) * 1e6), 7)")
}

const INPUTS: &str = "x0 + x1 + x2 + x3 + x4 + x5 + x6 + x7";

/// Tables that a sample or a fold sees differently from the whole, each with a formula.
fn awkward_tables() -> logitlab::Result<Vec<(Frame, String)>> {
    let plain = numbered(1, |x| x[0] - 0.5 * x[1] - 1.0)?;
    let with = |name: &str, values: &str| {
        Ok((
            plain.derive(name, values)?,
            format!("y ~ {INPUTS} + {name}"),
        ))
    };
    let lone_row = plain.filter("y == 0")?.numbers("row")?[20_000];
    let wild_rows = plain
        .filter("y == 0 and fold == 2 and row > 30000")?
        .numbers("row")?;
    [
        Ok((plain.clone(), format!("y ~ {INPUTS}"))),
        Ok((
            plain.derive("k", "if(y == 1, 2, x3 + x4 * x5 > 0)")?,
            format!("k ~ {INPUTS}"),
        )),
        Ok((
            plain.derive("g", "mod(row, 31)")?,
            format!("y ~ {INPUTS} + factor(g)"),
        )),
        Ok((
            numbered(2, |x| 40.0 * (x[0] + x[1]))?,
            format!("y ~ {INPUTS}"),
        )),
        Ok((
            numbered(3, |x| 1e9 * (x[0] + x[1]))?,
            format!("y ~ {INPUTS}"),
        )),
        with("separating", "y == 1 and mod(row, 100) == 0"),
        with(
            "one_row_short_of_separating",
            &format!("y == 1 and mod(row, 10) == 0 or row == {lone_row}"),
        ),
        with("only_in_one_fold", "if(fold == 3, x0 * x1, 0)"),
        // Two of them, in one fold, since a comparison sets a single wild row aside.
        with(
            "wild_rows",
            &format!(
                "if(row in [{}, {}], 1e9, y + x0 * x1)",
                wild_rows[0], wild_rows[1]
            ),
        ),
        with("far_from_zero", "1e9 + x0 * x1"),
    ]
    .into_iter()
    .collect()
}

#[test]
fn the_shortcut_ends_where_newton_does() -> Test {
    for (frame, formula) in awkward_tables()? {
        for l2 in [0.0, 30.0] {
            let fit = |solver, errors| {
                Logistic::default()
                    .solver(solver)
                    .l2(l2)
                    .se(errors)
                    .fit(&frame, &formula)
            };
            let (fast, plain) = (
                fit(Solver::Auto, StandardErrors::Model)?,
                fit(Solver::Newton, StandardErrors::Model)?,
            );
            println!("{formula}, l2={l2}");
            assert!(fast.converged() && plain.converged());
            assert_close(&estimates(&fast), &estimates(&plain), 1e-5);
            assert_close(&std_errs(&fast), &std_errs(&plain), 1e-4);
            let bare = fit(Solver::Auto, StandardErrors::None)?;
            assert_close(
                &[bare.log_lik().unwrap()],
                &[plain.log_lik().unwrap()],
                if l2 == 0.0 && plain.separated() == Some(false) {
                    1e-9
                } else {
                    1e-5
                },
            );
        }
    }
    Ok(())
}

#[test]
fn separation_is_decided_by_all_the_rows() -> Test {
    let separated = |(frame, formula): &(Frame, String)| {
        Logistic::default()
            .fit(frame, formula)
            .map(|model| model.separated() == Some(true))
    };
    let found = awkward_tables()?
        .iter()
        .map(separated)
        .collect::<logitlab::Result<Vec<bool>>>()?;
    assert_eq!(
        found,
        [
            false, false, false, false, true, true, false, false, false, false
        ]
    );
    Ok(())
}

#[test]
fn a_fold_that_starts_from_the_whole_is_the_fold_fitted_alone() -> Test {
    let recipes = [
        Recipe::from(Logistic::default()),
        Logistic::default().l2(30.0).into(),
        Lda::default().into(),
        Qda::default().into(),
        Bayes::default().into(),
    ];
    for (frame, formula) in awkward_tables()? {
        for recipe in &recipes {
            // Alone, a model cannot lose, so its fallback is never tuned.
            let contender = Compare::default()
                .folds("fold")
                .model(recipe.clone())
                .run(&frame, &formula)?
                .contenders
                .remove(0);
            let (mut loss, mut separated) = (0.0, 0);
            for fold in 0..7 {
                let model = recipe
                    .clone()
                    .fit(&frame.filter(&format!("fold != {fold}"))?, &formula)?;
                let scores = model.evaluate(&frame.filter(&format!("fold == {fold}"))?)?;
                loss += scores.log_loss.unwrap() * scores.rows as f64 / frame.rows() as f64;
                separated += usize::from(model.separated() == Some(true));
            }
            println!("{formula}: {}", contender.name);
            assert_close(&[contender.log_loss.unwrap().value], &[loss], 1e-4);
            assert_eq!(contender.separated_folds.unwrap_or(0), separated);
        }
    }
    Ok(())
}

#[test]
fn a_value_too_large_to_square_is_named_wherever_it_lies() -> Test {
    let frame = numbered(4, |x| x[0])?;
    let row = frame.filter("y == 0")?.numbers("row")?[11_111];
    let frame = frame.derive("wild", &format!("if(row == {row}, 1e200, x0)"))?;
    let message = Logistic::default()
        .fit(&frame, "y ~ wild + x1 + x2 + x3 + x4 + x5")
        .err()
        .map(|error| error.to_string());
    assert!(message.is_some_and(|message| message.contains("too large to square")));
    Ok(())
}

#[test]
fn labels_are_coded_alike_across_pieces_and_types() -> Test {
    let numbers: Vec<Option<i64>> = (0..300_000)
        .map(|row| (row % 1001 != 7).then_some((300_000 - row) / 70_000 * 256))
        .collect();
    let spelt = |prefix: &str| {
        numbers
            .iter()
            .map(|number| number.map(|number| format!("{prefix}{number:04}")))
            .collect::<Vec<_>>()
    };
    let x = Series::new("x".into(), Draws::new(5).normals(numbers.len()));
    let fit = |y: Series| Lda::default().fit(&Frame::from_columns([x.clone(), y])?, "y ~ x");
    let by_number = fit(Series::new("y".into(), &numbers))?;
    assert_eq!(
        (by_number.classes().join(" "), by_number.rows()),
        ("0 256 512 768 1024".into(), 299_700)
    );
    let narrow = Series::new("y".into(), &numbers).cast(&DataType::Float32)?;
    for y in [
        narrow,
        Series::new("y".into(), spelt("c")),
        Series::new("y".into(), spelt("a label too long for its view ")),
    ] {
        assert_eq!(estimates(&fit(y)?), estimates(&by_number));
    }
    Ok(())
}

//! Groups, order and copied rows, wherever rows are held out.

use crate::support::{Draws, Test};
use logitlab::polars::prelude::{IdxCa, NamedFrom, Series};
use logitlab::prelude::*;
use std::collections::BTreeSet;

const SUBJECTS: usize = 40;
const VISITS: usize = 5;

/// Visits of subjects whose class is noise. A model can only do well by recognising the subject.
fn visits(subject_column: &str, jitter: f64) -> Result<Frame, logitlab::Error> {
    let mut draws = Draws::new(3);
    let subjects = || (0..SUBJECTS * VISITS).map(|row| row / VISITS);
    let mut columns = Vec::new();
    for input in 0..36 {
        let own = draws.normals(SUBJECTS);
        let noise = draws.normals(SUBJECTS * VISITS);
        let values: Vec<f64> = subjects()
            .zip(noise)
            .map(|(subject, noise)| own[subject] + jitter * noise)
            .collect();
        columns.push(Series::new(format!("x{input}").into(), values));
    }
    columns.push(Series::new(
        "y".into(),
        subjects()
            .map(|subject| subject as i64 % 2)
            .collect::<Vec<_>>(),
    ));
    columns.push(Series::new(
        subject_column.into(),
        subjects().map(|subject| subject as i64).collect::<Vec<_>>(),
    ));
    Frame::from_columns(columns)
}

fn taken(
    frame: &Frame,
    rows: impl IntoIterator<Item = u32>,
) -> Result<Frame, Box<dyn std::error::Error>> {
    Ok(Frame::new(frame.table().take(&IdxCa::from_vec(
        "".into(),
        rows.into_iter().collect(),
    ))?)?)
}

/// Compares two models that have the same handling.
fn compared(
    frame: &Frame,
    formula: &str,
    handle: impl Fn(Recipe) -> Recipe,
) -> Result<Comparison, logitlab::Error> {
    let compare = Compare::default().model(handle(Lda::default().into()));
    compare
        .model(handle(Logistic::default().l2(1.0).into()))
        .run(frame, formula)
}

fn accuracy(comparison: &Comparison) -> f64 {
    comparison.contenders[1].accuracy.value
}

fn values(frame: &Frame, column: &str) -> Result<BTreeSet<u64>, logitlab::Error> {
    Ok(frame
        .numbers(column)?
        .into_iter()
        .map(f64::to_bits)
        .collect())
}

/// Whether `split` finds copies, which it tells in a note.
fn has_copies(frame: &Frame) -> Result<bool, logitlab::Error> {
    Ok(frame
        .split(Split::default())?
        .1
        .notes()
        .iter()
        .any(|note| note.contains("copies")))
}

#[test]
fn noise_by_subject_scores_at_chance() -> Test {
    let named = visits("who", 0.2)?;
    assert!(accuracy(&compared(&named, "y ~ . - who", |recipe| recipe)?) > 0.9);
    assert!(accuracy(&compared(&named, "y ~ . - who", |recipe| recipe.groups("who"))?) < 0.7);
    let identified = visits("subject", 0.2)?;
    let copied = visits("who", 0.0)?;
    for (frame, formula) in [(identified, "y ~ ."), (copied, "y ~ . - who")] {
        assert!(accuracy(&compared(&frame, formula, |recipe| recipe)?) < 0.7);
        assert!(accuracy(&compared(&frame, formula, |recipe| recipe.groups("none"))?) > 0.9);
    }
    Ok(())
}

#[test]
fn a_split_parts_no_group_and_keeps_the_classes_in_proportion() -> Test {
    for (column, split) in [
        ("who", Split::default().groups("who")),
        ("subject", Split::default()),
    ] {
        let frame = visits(column, 0.2)?;
        let mut tested = BTreeSet::new();
        for seed in 0..10 {
            let (train, test) = frame.split(split.clone().by("y").seed(seed))?;
            assert!(values(&train, column)?.is_disjoint(&values(&test, column)?));
            assert_eq!((test.rows(), test.filter("y == 1")?.rows()), (50, 25));
            tested.insert(values(&test, column)?);
        }
        assert_eq!(tested.len(), 10);
    }
    let (_, test) = visits("subject", 0.2)?.split(Split::default().by("subject"))?;
    assert_eq!(values(&test, "subject")?.len(), SUBJECTS);
    Ok(())
}

#[test]
fn copies_are_told_from_rows_that_are_equal_by_chance() -> Test {
    let mut draws = Draws::new(4);
    for (rows, columns) in [(100, 2), (300, 6), (40_000, 3)] {
        let frame = draws.table(rows, columns, |x| x[0] - 3.0);
        let all = || 0..rows as u32;
        assert!(!has_copies(&frame)?);
        assert!(
            has_copies(&taken(&frame, all().chain(all()))?)?,
            "pasted, {rows}"
        );
        let resampled = draws
            .normals(rows)
            .into_iter()
            .map(|z| (z.abs() * 1e9) as u64 % rows as u64);
        assert!(
            has_copies(&taken(&frame, resampled.map(|row| row as u32))?)?,
            "resampled, {rows}"
        );
        assert!(
            has_copies(&taken(
                &frame,
                all().chain(all().take(rows / 10).cycle().take(rows))
            )?)?,
            "oversampled, {rows}"
        );
    }
    for (rows, columns, correlation) in [
        (200, 5, 0.0),
        (2000, 4, 0.5),
        (500, 12, 2.0),
        (1000, 20, 3.0),
        (60_000, 10, 1.0),
    ] {
        let shared = draws.normals(rows);
        let answer =
            |(own, shared): (f64, &f64)| (own + correlation * shared).round().clamp(-1.0, 1.0);
        let inputs: Vec<Vec<f64>> = (0..columns)
            .map(|_| {
                draws
                    .normals(rows)
                    .into_iter()
                    .zip(&shared)
                    .map(answer)
                    .collect()
            })
            .collect();
        assert!(
            !has_copies(&draws.labelled(&inputs, |x| x[0]))?,
            "{rows} rows of {columns} answers"
        );
    }
    assert!(!has_copies(&load("iris")?)?);
    Ok(())
}

#[test]
fn a_default_gives_way_where_a_request_is_refused() -> Test {
    let frame = visits("subject", 0.2)?.replace("y", "if(subject == 0, 2, y)")?;
    assert!(accuracy(&compared(&frame, "y ~ .", |recipe| recipe)?) < 0.7);
    let error = compared(&frame, "y ~ .", |recipe| recipe.groups("subject"))
        .err()
        .ok_or("it was not refused")?;
    assert!(
        error.to_string().contains("has the same `subject`"),
        "{error}"
    );
    let mended = frame.filter("y != 2")?;
    compared(&mended, "y ~ .", |recipe| recipe.groups("subject"))?;
    assert_eq!(
        Compare::default()
            .folds(100)
            .run(&mended, "y ~ . - x0")?
            .folds,
        Some(SUBJECTS - 1)
    );
    Ok(())
}

#[test]
fn folds_do_not_depend_on_the_names_of_classes_or_groups() -> Test {
    let frame = visits("who", 0.5)?;
    let renamed = frame
        .replace("y", "1 - y")?
        .replace("who", "1000 - 7 * who")?;
    for groups in ["who", "none"] {
        let brier = |frame| {
            let comparison = compared(frame, "y ~ x0 + x1", |recipe| recipe.groups(groups));
            comparison.map(|comparison| {
                comparison.contenders[0]
                    .brier
                    .map_or(f64::NAN, |score| score.value)
            })
        };
        assert!((brier(&frame)? - brier(&renamed)?).abs() < 1e-12);
    }
    Ok(())
}

#[test]
fn a_penalty_is_chosen_on_other_groups() -> Test {
    let frame = visits("subject", 0.2)?;
    let size = |recipe: Recipe| {
        let model = recipe.fit(&frame, "y ~ .");
        model.map(|model| {
            crate::support::estimates(&model)
                .iter()
                .map(|weight| weight * weight)
                .sum::<f64>()
        })
    };
    let tuned = || Logistic::default().l2(Ridge::CrossValidated);
    assert!(10.0 * size(tuned().groups("subject"))? < size(tuned().groups("none"))?);
    Ok(())
}

/// Days of ten rows, out of order. The class follows x0 until day 20, and −x0 from then on.
fn days() -> Result<Frame, logitlab::Error> {
    let mut draws = Draws::new(5);
    let day = (0..400).map(|row| f64::from(row * 7 % 40)).collect();
    let inputs = [draws.normals(400), day];
    draws
        .labelled(
            &inputs,
            |x| if x[1] < 20.0 { 6.0 * x[0] } else { -6.0 * x[0] },
        )
        .derive("day", "x1")
}

#[test]
fn folds_in_order_learn_only_from_earlier_rows() -> Test {
    // Days 9 to 27 are tested. The 8 last are predicted by the old rule, so about 11 in 19 are predicted well.
    let frame = days()?.filter("day < 28")?;
    let forwards = accuracy(&compared(&frame, "y ~ x0", |recipe| recipe.order("day"))?);
    assert!((0.45..0.65).contains(&forwards), "{forwards}");
    let late_class = frame.replace("y", "if(day > 15 and x0 > 1, 2, y)")?;
    compared(&late_class, "y ~ x0", |recipe| recipe.order("day"))?;
    let last_class = frame.replace("y", "if(day == 27, 2, y)")?;
    assert!(compared(&last_class, "y ~ x0", |recipe| recipe.order("day")).is_err());
    assert!(compared(&frame, "y ~ x0", |recipe| recipe.order("day").groups("x1")).is_err());
    Ok(())
}

#[test]
fn a_split_in_order_holds_out_the_latest_whole_days() -> Test {
    let frame = days()?;
    let (train, test) = frame.split(Split::default().order("day").test(0.26))?;
    assert_eq!(
        (
            train.filter("day < 30")?.rows(),
            test.filter("day >= 30")?.rows(),
            test.rows()
        ),
        (300, 100, 100)
    );
    let text = frame.derive("month", "if(day < 20, \"March\", \"April\")")?;
    assert!(text.split(Split::default().order("month")).is_err());
    let quarters = frame.derive("quarter", "if(day < 30, \"2023-Q4\", \"2024-Q1\")")?;
    assert_eq!(
        values(&quarters.split(Split::default().order("quarter"))?.1, "day")?,
        values(&test, "day")?
    );
    Ok(())
}

#[test]
fn experiments_test_on_other_groups_and_on_later_rows() -> Test {
    let error = |model: &Model, chart: Learning| {
        model
            .plot(chart.repeats(20))
            .map(|plot| plot.series()[0].y.last().copied().unwrap_or(f64::NAN))
    };
    let model = Logistic::default()
        .l2(1.0)
        .fit(&visits("subject", 0.2)?, "y ~ .")?;
    assert!(error(&model, Learning::default())? > 0.3);
    assert!(error(&model, Learning::default().groups("none"))? < 0.1);
    assert!(error(&model, Learning::default().sizes(&[198]))? < 0.1);
    assert!(error(&model, Learning::default().sizes(&[198]).groups("subject")).is_err());
    let model = Lda::default().fit(&days()?.filter("day < 27")?, "y ~ x0")?;
    assert!(error(&model, Learning::default())? < 0.4);
    assert!(error(&model, Learning::default().order("day"))? > 0.8);
    Ok(())
}

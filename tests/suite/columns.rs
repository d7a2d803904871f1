//! What `.` stands for, weights as counts, and the advice in refusals.

use crate::support::*;
use logitlab::polars::prelude::{NamedFrom, Series};
use logitlab::prelude::*;
use logitlab::session::Session;

const ROWS: usize = 240;

/// A column's name, and its cell in each row.
type Column<'a> = (&'a str, fn(usize) -> String);

/// A session whose frame has an input `x`, then `columns`, then a class `y` that is 1 in every third row.
fn session(columns: &[Column]) -> Session {
    let x: Column = ("x", |row| format!("{:.4}", (row as f64).sin()));
    let y: Column = ("y", |row| usize::from(row % 3 == 0).to_string());
    let columns = [&[x], columns, &[y]].concat();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.csv");
    let mut writer = csv::Writer::from_path(&path).unwrap();
    writer
        .write_record(columns.iter().map(|(name, _)| name))
        .unwrap();
    (0..ROWS).for_each(|row| {
        writer
            .write_record(columns.iter().map(|(_, cell)| cell(row)))
            .unwrap()
    });
    writer.flush().unwrap();
    let mut session = Session::default();
    session.run(&format!("load {path:?}")).unwrap();
    session
}

/// The terms, but for the intercept, and the notes of the model that a statement fits.
#[track_caller]
fn fitted(session: &mut Session, statement: &str) -> (Vec<String>, String) {
    let outputs = session
        .run(statement)
        .unwrap_or_else(|error| panic!("{statement}: {error}"));
    let logitlab::display::Value::Model(model) = &outputs.last().unwrap().value else {
        panic!("no model")
    };
    (model.terms()[1..].to_vec(), model.notes().join("\n"))
}

#[track_caller]
fn refusal(session: &mut Session, statement: &str) -> String {
    session
        .run(statement)
        .err()
        .unwrap_or_else(|| panic!("{statement} ran"))
        .message()
        .to_owned()
}

fn whole(row: usize) -> String {
    (row * 37 % 101).to_string()
}

fn gap_unless(present: bool, row: usize) -> String {
    if present { whole(row) } else { String::new() }
}

const UNTIDY: [Column; 8] = [
    ("customer code", |row| {
        format!("{row:04}-{}{}", char::from(b'A' + (row % 26) as u8), "XYZ")
    }),
    ("remark", |row| {
        format!("call number {row}, and there was no reply")
    }),
    ("cabin", |row| gap_unless(row % 5 == 0, row)),
    ("blank", |_| String::new()),
    ("ratio", |row| {
        if row == 7 {
            "inf".into()
        } else {
            format!("{row}.5")
        }
    }),
    ("dose", |row| format!("{row} {}", ["mg", "g"][row % 2])),
    ("mass", |row| {
        if row == 9 {
            "4o.5".into()
        } else {
            format!("{}.5", whole(row))
        }
    }),
    ("answer", |row| ["yes", "no", "Yes", "no"][row % 4].into()),
];

#[test]
fn a_dot_leaves_out_or_mends_every_flawed_column_and_says_so() {
    let mut session = session(&UNTIDY);
    let (terms, notes) = fitted(&mut session, "fit lda y ~ .");
    assert_eq!(terms, ["x", "number(mass)", "lower(answer)[yes]"]);
    let left_out = notes.lines().next().unwrap();
    assert!(
        UNTIDY[..6].iter().all(|(name, _)| left_out.contains(name)),
        "{notes}"
    );
    assert!(notes.contains("\"4o.5\" is missing"), "{notes}");

    let (terms, notes) = fitted(
        &mut session,
        "fit lda y ~ . - remark - mass + factor(answer) missing=impute",
    );
    assert_eq!(
        terms,
        ["x", "cabin", "factor(answer)[no]", "factor(answer)[yes]"]
    );
    assert!(
        ["remark", "mass", "answer"]
            .iter()
            .all(|name| !notes.contains(name)),
        "{notes}"
    );
    assert!(
        fitted(&mut session, "filter abs(ratio) < 1e300; fit lda y ~ .")
            .0
            .contains(&"ratio".into())
    );
}

#[test]
fn identifiers_are_known_by_whole_words_over_many_whole_values() {
    let is_kept = |column: Column| fitted(&mut session(&[column]), "fit lda y ~ .").0.len() == 2;
    for name in [
        "id",
        "PassengerId",
        "subject_id",
        "CLIENTNUM",
        "#",
        "Subject",
        "ID_code",
        "caseid",
        "Patient No.",
    ] {
        assert!(!is_kept((name, whole)), "{name}");
        assert!(
            is_kept((name, |row| (row % 19).to_string())),
            "{name} with few values"
        );
        assert!(
            is_kept((name, |row| format!("{row}.25"))),
            "{name} with fractions"
        );
    }
    for name in [
        "acid",
        "valid",
        "HUMID",
        "n_bids",
        "idle",
        "NO2",
        "heat_index",
        "num_customers",
        "patient3",
        "cases",
    ] {
        assert!(is_kept((name, whole)), "{name}");
    }
    assert!(!is_kept(("Sl No", |row| (row + 1).to_string())));
    let (terms, notes) = fitted(&mut session(&[("Id", whole)]), "fit lda y ~ . + Id");
    assert!(terms == ["x", "Id"] && notes.is_empty(), "{notes}");
}

#[test]
fn a_first_column_that_counts_many_rows_stays_out_after_a_split() -> Test {
    let table = |rows: usize| {
        let counter = Series::new("n".into(), (1..=rows as i64).collect::<Vec<_>>());
        let rest = Draws::new(1).table(rows, 1, |x| x[0]);
        Frame::from_columns([
            counter,
            rest.column("x0")?.clone(),
            rest.column("y")?.clone(),
        ])
    };
    let terms = |frame: &Frame| {
        Lda::default()
            .fit(frame, "y ~ .")
            .map(|model| model.terms().len() - 1)
    };
    assert_eq!(terms(&table(49)?)?, 2);
    assert_eq!(terms(&table(50)?)?, 1);
    assert_eq!(terms(&table(50)?.split(Split::default())?.0)?, 1);
    Ok(())
}

#[test]
fn only_the_gaps_that_cost_half_of_the_rows_or_a_class_go() {
    let mut session = session(&[
        ("wage", |row| gap_unless(row % 3 != 0 || row < 9, row)),
        ("most", |row| gap_unless(row % 5 > 1, row + 1)),
        ("some", |row| gap_unless(row % 7 > 1, row * row)),
    ]);
    assert_eq!(fitted(&mut session, "fit lda y ~ .").0, ["x", "some"]);
    assert_eq!(
        fitted(&mut session, "fit lda y ~ . - some").0,
        ["x", "most"]
    );
    assert_eq!(
        fitted(&mut session, "fit lda y ~ . + most").0,
        ["x", "most"]
    );
    assert_eq!(
        fitted(&mut session, "fit lda y ~ . missing=impute").0.len(),
        4
    );
}

#[test]
fn a_refusal_ends_in_one_statement_that_works() {
    let mut session = session(&UNTIDY);
    for (formula, mended) in [
        (
            "x + `customer code` + remark + cabin + blank + ratio + dose + MASS * answer",
            "x + number(mass) * lower(answer)",
        ),
        ("remark - x + x:blank + poly(x, ratio, 2)", "poly(x, 2)"),
        ("(x + remark)^2", "x"),
        ("cabin", "."),
    ] {
        let message = refusal(
            &mut session,
            &format!("m = fit logistic y ~ {formula} l2=1"),
        );
        let statement = message.lines().last().unwrap();
        assert_eq!(statement, format!("m = fit logistic y ~ {mended} l2=1"));
        fitted(&mut session, statement);
    }
    let message = refusal(&mut session, "fit lda y ~ x + `customer code`");
    assert!(
        message.contains("identifier") && !message.contains("number("),
        "{message}"
    );
}

#[test]
fn a_bare_name_with_a_space_or_a_hyphen_gets_its_backticks() {
    for statement in [
        "compare y ~ body mass + cap-size",
        "fit lda y ~ . - cap-size",
        "fit lda y ~ x + fat %",
        "fit lda y ~ x + 2020",
        "fit lda y ~ x weights=body mass counts=true",
        "filter body mass > 2020 or cap-size < 50",
        "derive z as log(body mass + 1)",
        "select body mass, cap-size",
    ] {
        let mut session = session(&[
            ("body mass", whole),
            ("cap-size", whole),
            ("fat %", whole),
            ("2020", whole),
        ]);
        let message = refusal(
            &mut session,
            &format!("head 1 # first\n{statement}; head 2"),
        );
        let mended = message.lines().last().unwrap();
        assert!(
            message.contains("backticks") && mended.replace('`', "") == statement,
            "{message}"
        );
        session
            .run(mended)
            .unwrap_or_else(|error| panic!("{mended}: {error}"));
    }
    assert!(
        !refusal(&mut session(&[("a-b", whole)]), "fit lda y ~ x + nothing").contains("backticks")
    );
}

#[test]
fn a_filter_that_keeps_no_rows_points_at_the_slip() -> Test {
    let penguins = load("penguins")?;
    for (condition, advice) in [
        ("species == \"adelie\"", "did you mean \"Adelie\"?"),
        (
            "year > 0 and species in [\"Gento\"]",
            "did you mean \"Gentoo\"?",
        ),
        ("species == \"Biscoe\"", "the column island"),
        ("\"sex\" == \"male\"", "for the column, write sex"),
        ("sex == \"unknown\"", "\"female\" and \"male\""),
    ] {
        let notes = penguins.filter(condition)?.notes().join(" ");
        assert!(notes.contains(advice), "{notes}");
    }
    assert_eq!(
        penguins
            .filter("species == \"Adelie\" and year < 0")?
            .notes()
            .len(),
        1
    );
    Ok(())
}

#[test]
fn whole_weights_must_say_whether_they_are_counts() -> Test {
    let frame = Draws::new(3)
        .table(200, 2, |x| x[0])
        .derive("w", "1000 + round(100 * x1)")?;
    let frame = frame
        .derive("share", "w / 1234.5")?
        .derive("kept", "x1 > -1")?;
    let weighted = |column: &str| Logistic::default().weights(column);
    let message = weighted("w")
        .fit(&frame, "y ~ x0")
        .err()
        .unwrap()
        .message()
        .to_owned();
    assert!(
        message.contains("counts=true") && message.contains("counts=false"),
        "{message}"
    );
    // Weights that are not counts have no scale.
    let survey = weighted("w").counts(false).fit(&frame, "y ~ x0")?;
    assert_close(
        &std_errs(&survey),
        &std_errs(&weighted("share").fit(&frame, "y ~ x0")?),
        1e-6,
    );
    assert!(
        std_errs(&weighted("w").counts(true).fit(&frame, "y ~ x0")?)[1]
            < std_errs(&survey)[1] / 20.0
    );
    assert!(
        weighted("share")
            .counts(true)
            .fit(&frame, "y ~ x0")
            .is_err()
    );
    assert!(
        Logistic::default()
            .counts(true)
            .fit(&frame, "y ~ x0")
            .is_err()
    );
    weighted("kept").fit(&frame, "y ~ x0")?;
    Ok(())
}

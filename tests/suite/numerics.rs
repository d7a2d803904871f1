//! Terms that are close to dependent, huge values, and probit.

use crate::support::*;
use logitlab::prelude::*;

/// Every row's probability of the second class.
fn probabilities(recipe: &Recipe, frame: &Frame, formula: &str) -> logitlab::Result<Vec<f64>> {
    recipe
        .clone()
        .fit(frame, formula)?
        .predict(frame)?
        .numbers("p_1")
}

#[test]
fn close_terms_fit_as_a_better_spelling_of_them_does() -> Test {
    let frame = Draws::new(1)
        .table(400, 3, |x| 2.0 * x[1] + 0.5 * x[2] * x[2] - 0.5)
        .derive("start", "round(1.75e9 + 3e7 * x0)")?
        .derive("duration", "round(60 + 15 * x1)")?
        .derive("end", "start + duration")?
        .derive("year", "2005 + round(6 * x2)")?
        .derive("since", "year - 2005")?;
    let pairs = [
        ("y ~ start + end", "y ~ start + duration"),
        (
            "y ~ start + end + duration + x2",
            "y ~ start + duration + x2",
        ),
        ("y ~ poly(year, degree=4)", "y ~ poly(since, degree=4)"),
    ];
    let recipes: [Recipe; 5] = [
        Logistic::default().into(),
        Logistic::default().estimator(Estimation::Firth).into(),
        Probit::default().into(),
        Lda::default().into(),
        Qda::default().into(),
    ];
    for recipe in &recipes {
        for (close, plain) in pairs {
            println!("{}: {close}", recipe.method.kind());
            assert_close(
                &probabilities(recipe, &frame, close)?,
                &probabilities(recipe, &frame, plain)?,
                2e-3,
            );
        }
    }
    let [close, plain] = ["y ~ start + end", "y ~ start + duration"]
        .map(|formula| Logistic::default().fit(&frame, formula));
    let (close, plain) = (close?, plain?);
    assert_close(
        &[estimates(&close)[2], std_errs(&close)[2]],
        &[estimates(&plain)[2], std_errs(&plain)[2]],
        1e-6,
    );
    let again = Logistic::default()
        .start(&estimates(&close))
        .fit(&frame, "y ~ start + end")?;
    assert!(again.iterations() <= 1);
    let qda = Qda::default().fit(&frame, "y ~ start + end")?;
    assert_eq!(
        Model::from_json(&qda.to_json()?)?
            .predict(&frame)?
            .numbers("p_1")?,
        qda.predict(&frame)?.numbers("p_1")?
    );
    Ok(())
}

#[test]
fn a_huge_value_is_not_separation() -> Test {
    for rows in [200, 60_000] {
        let frame = Draws::new(2).table(rows, 6, |x| x[0] + 0.5 * x[1]);
        let mark = format!(
            "abs(x2 - {}) < 1e-13",
            frame.filter("y == 1")?.numbers("x2")?[3]
        );
        let rest = Logistic::default().fit(&frame.filter(&format!("not ({mark})"))?, "y ~ .")?;
        for (value, columns) in [
            (1e12, &["x0"][..]),
            (1e30, &["x0"]),
            (999_999_999.0, &["x0", "x1"]),
        ] {
            let spoil = |frame: Frame, column: &&str| {
                frame.replace(column, &format!("if({mark}, {value:e}, {column})"))
            };
            // On its own side, the row is fitted perfectly and changes nothing.
            let model = Logistic::default()
                .fit(&columns.iter().try_fold(frame.clone(), spoil)?, "y ~ .")?;
            assert_eq!(model.separated(), Some(false), "{model}");
            assert_close(&estimates(&model), &estimates(&rest), 1e-4);
        }
        // On the wrong side, it pins that weight to zero, and the other weights fit without it.
        let model = Logistic::default().fit(
            &frame.replace("x0", &format!("if({mark}, -1e12, x0)"))?,
            "y ~ .",
        )?;
        let without =
            Logistic::default().fit(&frame.filter(&format!("not ({mark})"))?, "y ~ . - x0")?;
        assert_eq!(model.separated(), Some(false), "{model}");
        assert_close(
            &[model.log_lik().unwrap()],
            &[without.log_lik().unwrap()],
            1e-6,
        );
    }
    Ok(())
}

/// The seeds of the small awkward tables on which Firth's fit stops short, when some rows count `heavy` times.
fn firth_failures(heavy: usize) -> logitlab::Result<Vec<u64>> {
    let mut failures = Vec::new();
    for seed in 0..1500 {
        let mut draws = Draws::new(seed);
        let rows = 10 + seed as usize % 25;
        let skewed = draws
            .normals(rows)
            .into_iter()
            .map(|x| (3.0 * x).exp())
            .collect();
        let rare = draws
            .normals(rows)
            .into_iter()
            .map(|x| f64::from(x > 1.0))
            .collect();
        let inputs = [draws.normals(rows), skewed, rare, draws.normals(rows)];
        // Heavy counts beside single rows are what make the information nearly singular.
        let frame = draws
            .labelled(&inputs, |x| 4.0 * x[0])
            .derive("n", &format!("if(x3 > 0.3, {heavy}, 1)"))?;
        let formula = [
            "y ~ x0 + x1 + x2",
            "y + (x0 > 0.8) + (x1 > 3) ~ x0 + x1 + x2",
        ][seed as usize % 2];
        let firth = Logistic::default()
            .estimator(Estimation::Firth)
            .weights("n")
            .counts(true);
        if frame.filter("y == 1")?.rows() % rows == 0 {
            continue;
        }
        let model = firth.fit(&frame, formula)?;
        if !model.converged() {
            failures.push(seed);
        }
    }
    Ok(failures)
}

#[test]
fn firth_converges_on_small_awkward_tables() -> Test {
    assert_eq!(firth_failures(1)?, [0u64; 0]);
    // With such counts, a few tables' information is singular in double precision. Their fits say so.
    assert!(firth_failures(1000)?.len() <= 5);
    Ok(())
}

#[test]
fn probit_has_its_closed_form_on_a_two_by_two_table() -> Test {
    let table = "table x=[0, 0, 1, 1] y=[0, 1, 0, 1] n=[30, 10, 10, 30]";
    let model = last(&format!("{table}; fit probit y ~ x weights=n counts=true"));
    let numbers = |key: &str| {
        model[key][0]
            .as_array()
            .unwrap()
            .iter()
            .map(|n| n.as_f64().unwrap())
            .collect::<Vec<_>>()
    };
    // Φ⁻¹(¾), and the delta method's √(p(1 − p)/n) / φ.
    let quartile: f64 = 0.674_489_750_196_081_7;
    let error = (0.1875f64 / 40.0).sqrt()
        * std::f64::consts::TAU.sqrt()
        * (quartile * quartile / 2.0).exp();
    assert_close(&numbers("coef"), &[-quartile, 2.0 * quartile], 1e-8);
    assert_close(&numbers("std_err"), &[error, 2f64.sqrt() * error], 1e-7);
    Ok(())
}

#[test]
fn probit_finds_separation_and_shows_no_odds() -> Test {
    let frame = Draws::new(3).table(300, 2, |x| x[0]);
    for separated in [
        frame.replace("y", "x0 > 0")?,
        frame.derive("flag", "1 * (y == 1 and x1 > 1)")?,
    ] {
        assert_eq!(
            Probit::default().fit(&separated, "y ~ .")?.separated(),
            Some(true)
        );
    }
    let shown = Probit::default().fit(&frame, "y ~ .")?.to_string();
    assert!(
        shown.contains("95% interval") && !shown.contains("odds"),
        "{shown}"
    );
    let error = Probit::default()
        .fit(&load("iris")?, "species ~ .")
        .unwrap_err();
    assert!(error.message().contains("two classes"));
    Ok(())
}

#[test]
fn a_total_is_left_out_beside_a_constant() -> Test {
    let frame = Draws::new(4)
        .table(200, 2, |x| x[0])
        .derive("one", "0 * x0 + 1")?
        .derive("total", "x0 + x1 / 3")?;
    let model = Logistic::default().fit(&frame, "y ~ .")?;
    let plain = estimates(&Logistic::default().fit(&frame, "y ~ x0 + x1")?);
    assert_close(
        &estimates(&model),
        &[&plain[..], &[f64::NAN; 2]].concat(),
        1e-9,
    );
    Ok(())
}

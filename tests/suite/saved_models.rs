//! Saved models: every format version, and files that are damaged.

use crate::documents::root;
use crate::logistic::two_by_two;
use crate::support::*;
use logitlab::model::Method;
use logitlab::prelude::*;
use serde_json::{Value as Json, json};
use std::path::PathBuf;

const INPUTS: &str =
    "lump(island, min=60) + poly(bill_depth_mm, degree=2) + log(body_mass_g) + sex";
const VERSION_1_KINDS: [&str; 6] = ["logistic", "lda", "qda", "bayes", "linear", "cascade"];

fn fixture(name: &str) -> PathBuf {
    root().join("tests/fixtures").join(name)
}

/// A model of the penguins with every sort of term.
fn fit(kind: &str) -> logitlab::Result<Model> {
    let formula = match kind {
        // It takes only two classes.
        "probit" => format!("bill_length_mm > 45 ~ {INPUTS}"),
        _ => format!("species ~ {INPUTS}"),
    };
    Method::named(kind)?
        .missing(Missing::Impute)
        .fit(&load("penguins")?, &formula)
}

/// Feeds a value to the checksum, as `docs/model-format.md` describes it.
fn feed(crc: &mut flate2::Crc, value: &Json) {
    if let Some(fields) = value.as_object() {
        let mut keys: Vec<&String> = fields.keys().collect();
        keys.sort();
        for key in keys {
            crc.update(key.as_bytes());
            feed(crc, &fields[key]);
        }
    } else if let Some(items) = value.as_array() {
        items.iter().for_each(|item| feed(crc, item));
    } else if let Some(number) = value.as_f64() {
        crc.update(&(number + 0.0).to_le_bytes());
    } else {
        let text = value.as_str().map_or(value.to_string(), str::to_owned);
        crc.update(text.as_bytes());
    }
    crc.update(b";");
}

/// Loads the `model` part of a file under a valid checksum, as another program might write it.
fn load_body(version: u64, body: &Json) -> logitlab::Result<Model> {
    let mut crc = flate2::Crc::new();
    feed(&mut crc, body);
    let checksum = format!("{:08x}", crc.sum());
    let file = json!({"format": "logitlab model", "version": version, "checksum": checksum, "model": body});
    Model::from_json(&file.to_string())
}

fn body(model: &Model) -> Json {
    serde_json::from_str::<Json>(&model.to_json().unwrap()).unwrap()["model"].take()
}

/// The model as version 1 saved it, if it uses nothing newer than the covariance.
fn as_version_1(model: &Model) -> logitlab::Result<Model> {
    let mut body = body(model);
    body.as_object_mut().unwrap().remove("covariance_root");
    load_body(1, &body)
}

fn assert_predicts_as_recorded(name: &str) -> Test {
    let model = Model::load(fixture(&format!("{name}.json")))?;
    let predicted = model.predict(&load("penguins")?.head(6))?;
    let recorded = load(fixture(&format!("{name}.csv")))?;
    let labels = |frame: &Frame| -> Result<_, Box<dyn std::error::Error>> {
        let text = logitlab::polars::prelude::DataType::String;
        Ok(frame.table().column("predicted")?.cast(&text)?)
    };
    assert_eq!(labels(&predicted)?, labels(&recorded)?, "{name}");
    if model.kind() != "linear" {
        for class in model.classes() {
            let column = format!("p_{class}");
            assert_close(
                &predicted.numbers(&column)?,
                &recorded.numbers(&column)?,
                1e-9,
            );
        }
    }
    Ok(())
}

#[test]
fn a_saved_model_predicts_prints_and_saves_exactly_as_the_original() -> Test {
    let penguins = load("penguins")?;
    for (kind, _) in Method::KINDS {
        let model = fit(kind)?;
        let again = Model::from_json(&model.to_json()?)?;
        let expected = model.predict(&penguins)?;
        assert!(
            again
                .predict(&penguins)?
                .table()
                .equals_missing(expected.table()),
            "{kind}"
        );
        assert_eq!(again.to_string(), model.to_string());
        assert_eq!(again.to_json()?, model.to_json()?);
    }
    Ok(())
}

#[test]
fn version_1_files_predict_the_same_and_lose_nothing_when_saved_again() -> Test {
    for kind in VERSION_1_KINDS {
        assert_predicts_as_recorded(&format!("{kind}-v1"))?;
        let text = std::fs::read_to_string(fixture(&format!("{kind}-v1.json")))?;
        let original: Json = serde_json::from_str(&text)?;
        assert_eq!(body(&Model::from_json(&text)?), original["model"], "{kind}");
    }
    Ok(())
}

#[test]
fn the_settings_that_version_2_added_are_saved() -> Test {
    let frame = Draws::new(1).table(60, 3, |x| x[0]).derive("n", "2")?;
    let counted = Lda::default().weights("n").counts(true);
    for recipe in [
        counted,
        Lda::default().groups("x1"),
        Lda::default().order("x2"),
    ] {
        let model = recipe.clone().fit(&frame, "y ~ x0")?;
        assert_eq!(
            Model::from_json(&model.to_json()?)?.recipe().handling,
            recipe.handling
        );
        assert!(as_version_1(&model).is_err_and(|error| error.message().contains("unknown field")));
    }
    Ok(())
}

#[test]
fn a_version_1_model_with_whole_weights_is_fitted_again_with_counts() -> Test {
    let frame = Draws::new(3).table(200, 2, |x| x[0]).derive("w", "1")?;
    let recipe = Logistic::default().weights("w");
    let old = as_version_1(&recipe.clone().fit(&frame, "y ~ x0")?)?;
    let fourfold = frame.replace("w", "4")?;
    let halved: Vec<f64> = std_errs(&old).iter().map(|error| error / 2.0).collect();
    assert_close(
        &std_errs(&old.recipe().fit(&fourfold, "y ~ x0")?),
        &halved,
        1e-6,
    );
    Compare::default().run_fitted(&[&old, &old], Some(&fourfold))?;

    let fractional = as_version_1(&recipe.fit(&frame.replace("w", "0.5")?, "y ~ x0")?)?;
    assert_eq!(fractional.recipe().handling.counts, None);
    Ok(())
}

#[test]
fn a_damaged_or_newer_file_is_refused_clearly() -> Test {
    let saved = Lda::default().fit(&two_by_two(), "y ~ x")?.to_json()?;
    let cases = [
        (saved.replace("\"version\": 2", "\"version\": 3"), "newer"),
        (
            saved.replace("\"version\": 2", "\"version\": 0"),
            "no version",
        ),
        (saved.replace("0.75", "0.76"), "checksum"),
        (saved[..200].to_owned(), "damaged"),
        ("[1]".into(), "not a saved model"),
    ];
    for (text, cause) in cases {
        let refusal = Model::from_json(&text);
        assert!(
            refusal.is_err_and(|error| error.message().contains(cause)),
            "{cause}"
        );
    }
    Ok(())
}

/// Sets each place in a saved model of this kind to its value in turn, and expects a refusal that names `cause`.
#[track_caller]
fn assert_refused(kind: &str, cause: &str, changes: &[(&str, Json)]) {
    let sound = body(&Model::load(fixture(&format!("{kind}-v1.json"))).unwrap());
    load_body(2, &sound).expect("the unchanged model loads");
    for (place, value) in changes {
        let mut changed = sound.clone();
        let (parent, key) = place.rsplit_once('/').unwrap();
        let parent = changed.pointer_mut(parent).expect(place);
        match key.parse::<usize>() {
            Ok(index) => parent[index] = value.clone(),
            Err(_) => parent[key] = value.clone(),
        }
        let message = load_body(2, &changed).expect_err(place).to_string();
        assert!(
            message.contains("damaged") && message.contains(cause),
            "{place}: {message}"
        );
    }
}

/// The fixtures have this many columns, the intercept included, and three classes.
const WIDTH: usize = 7;

fn ones(rows: usize, columns: usize) -> Json {
    json!(vec![vec![1.0; columns]; rows])
}

#[test]
fn an_encoding_that_does_not_fit_together_is_refused() {
    let changes = [
        ("/encoding/classes", json!(["Adelie"])),
        ("/encoding/variables/0/fill", json!(3)),
        ("/encoding/terms/0/0/variable", json!(4)),
        ("/encoding/terms/0/0/level", json!(3)),
        ("/encoding/terms/0/0/level", Json::Null),
        ("/encoding/terms/2/0/level", json!(0)),
    ];
    assert_refused("logistic", "variables and terms", &changes);
    assert_refused(
        "logistic",
        "threshold",
        &[("/recipe/threshold", json!(0.3))],
    );
    assert_refused("logistic", "", &[("/encoding/target", json!("1 +"))]);
}

#[test]
fn a_field_that_is_not_understood_is_refused() {
    let places = [
        "/new",
        "/encoding/new",
        "/encoding/variables/0/new",
        "/recipe/method/lda/new",
    ];
    assert_refused(
        "lda",
        "unknown field",
        &places.map(|place| (place, json!(1))),
    );
}

#[test]
fn weights_of_the_wrong_shape_are_refused() {
    let cases = [
        ("logistic", "/parameters/logistic/scores/centre", json!([0])),
        (
            "logistic",
            "/parameters/logistic/scores/weights",
            ones(1, WIDTH),
        ),
        (
            "logistic",
            "/parameters/logistic/scores/weights/1",
            json!([0]),
        ),
        ("lda", "/parameters/lda/scores/weights", ones(4, WIDTH)),
        (
            "linear",
            "/parameters/linear/scores/weights",
            ones(3, WIDTH + 1),
        ),
        ("qda", "/parameters/qda/offsets/centre", json!([0])),
        ("qda", "/parameters/qda/offsets/weights", ones(2, WIDTH)),
        (
            "bayes",
            "/parameters/bayes/levels/0/probabilities",
            ones(2, 3),
        ),
        ("cascade", "/parameters/cascade/hidden/centre", json!([0])),
        (
            "cascade",
            "/parameters/cascade/hidden/weights/0",
            json!([0]),
        ),
        ("cascade", "/parameters/cascade/output", ones(3, 5)),
        ("cascade", "/parameters/cascade/output", ones(2, 4)),
    ];
    for (kind, place, value) in cases {
        assert_refused(kind, "its weights do not fit", &[(place, value)]);
    }
}

#[test]
fn class_distributions_of_the_wrong_shape_are_refused() {
    let size = WIDTH - 1;
    let changes = [
        ("priors", json!([0.5, 0.5])),
        ("columns/0", json!(0)),
        ("columns/5", json!(WIDTH)),
        ("means", ones(2, size)),
        ("means", ones(3, size + 1)),
        ("covariances", json!([ones(size, size), ones(size, size)])),
        ("covariances/0", ones(2, size)),
        ("covariances/0", ones(1, size + 1)),
        ("basis", json!([[WIDTH, vec![1.0; WIDTH]]])),
        ("basis", json!([[1, [1.0]]])),
    ];
    for kind in ["lda", "qda"] {
        for (field, value) in &changes {
            let place = format!("/parameters/{kind}/gaussians/{field}");
            assert_refused(kind, "class distributions", &[(&place, value.clone())]);
        }
    }
}

#[test]
fn a_summary_of_the_wrong_shape_is_refused() {
    let left_out = [json!([WIDTH]), json!([2, 1])];
    assert_refused(
        "logistic",
        "left-out",
        &left_out.map(|value| ("/summary/left_out", value)),
    );
    let errors = [ones(2, WIDTH), ones(3, 1)];
    assert_refused(
        "logistic",
        "standard errors",
        &errors.map(|value| ("/summary/std_err", value)),
    );
    assert_refused(
        "logistic",
        "covariance",
        &[("/covariance_root", ones(WIDTH, WIDTH))],
    );
    assert_refused(
        "qda",
        "covariance",
        &[("/covariance_root", ones(WIDTH, WIDTH))],
    );
    assert_refused(
        "logistic",
        "differ in length",
        &[("/covariance_root", json!([[1], [1, 2]]))],
    );
}

#[test]
fn version_2_files_of_every_kind_predict_the_same() -> Test {
    for (kind, _) in Method::KINDS {
        let name = format!("{kind}-v2");
        // A fixture is written once, for a new kind, and never again.
        let file = fixture(&format!("{name}.json"));
        if !file.exists() && std::env::var_os("LOGITLAB_UPDATE").is_some() {
            let model = fit(kind)?;
            model.save(&file)?;
            let predicted = model.predict(&load("penguins")?.head(6))?;
            predicted.save(fixture(&format!("{name}.csv")))?;
        }
        assert_predicts_as_recorded(&name)?;
        if ["logistic", "probit"].contains(kind) {
            assert_diagonal_is_the_variances(&Model::load(file)?)?;
        }
    }
    Ok(())
}

fn assert_diagonal_is_the_variances(model: &Model) -> Test {
    let coefficients = model.coefficients().unwrap().concat();
    let errors: Vec<f64> = coefficients
        .iter()
        .map(|c| c.std_err.unwrap_or(0.0))
        .collect();
    assert!(errors.iter().any(|&error| error > 0.0));
    let diagonal = model.covariance()?.diagonal();
    assert_close(diagonal.map(f64::sqrt).as_slice(), &errors, 1e-9);
    Ok(())
}

fn reloaded(model: &Model) -> logitlab::Result<Model> {
    Model::from_json(&model.to_json()?)
}

#[test]
fn the_covariance_survives_saving() -> Test {
    let penguins = load("penguins")?.derive("same", "1")?;
    let logistic = Logistic::default;
    for formula in [
        "sex ~ same + island + bill_depth_mm",
        "species ~ same + sex + bill_depth_mm",
    ] {
        for settings in [
            logistic(),
            logistic().l2(1.0),
            logistic().se(StandardErrors::Robust),
        ] {
            let model = settings.fit(&penguins, formula)?;
            assert_eq!(reloaded(&model)?.covariance()?, model.covariance()?);
            assert_diagonal_is_the_variances(&model)?;
        }
    }
    Ok(())
}

#[test]
fn the_covariance_of_a_two_by_two_table_has_its_closed_form() -> Test {
    // Each group has 4 rows and a share p of 1/4 or 3/4. The variance v of its score is 1 / (4·p·(1 − p)) in a logistic
    // model and p·(1 − p) / (4·φ(Φ⁻¹(p))²) in a probit one. The slope is the difference of the two scores.
    const DENSITY_AT_QUARTILE: f64 = 0.317776572684107;
    let variances = [
        ("logistic", 4.0 / 3.0),
        ("probit", 3.0 / 64.0 / DENSITY_AT_QUARTILE.powi(2)),
    ];
    for (kind, v) in variances {
        let model = reloaded(&Method::named(kind)?.fit(&two_by_two(), "y ~ x")?)?;
        assert_close(model.covariance()?.as_slice(), &[v, -v, -v, 2.0 * v], 1e-6);
    }
    Ok(())
}

#[test]
fn the_covariance_between_classes_has_its_closed_form() -> Test {
    // With classes of 1, 2 and 4 rows in each group, the log-odds against the first have covariance 1/n₀ + δₖₗ/nₖ.
    let x = [[0.0; 7], [1.0; 7]].concat();
    let y = [0i64, 1, 1, 2, 2, 2, 2].repeat(2);
    let frame = Frame::from_slices(&[("x", &x[..])], ("y", &y[..]))?;
    let model = reloaded(&Logistic::default().fit(&frame, "y ~ x")?)?;
    let matrix = logitlab::nalgebra::DMatrix::from_row_slice;
    let classes = matrix(3, 3, &[0.0, 0.0, 0.0, 0.0, 1.5, 1.0, 0.0, 1.0, 1.25]);
    let terms = matrix(2, 2, &[1.0, -1.0, -1.0, 2.0]);
    assert_close(
        model.covariance()?.as_slice(),
        classes.kronecker(&terms).as_slice(),
        1e-6,
    );
    Ok(())
}

#[test]
fn a_model_without_a_covariance_says_why() -> Test {
    let frame = two_by_two();
    let logistic = Logistic::default;
    let cases: [(Recipe, &str); 5] = [
        (Lda::default().into(), "no standard errors"),
        (logistic().l1(0.1).into(), "`l1=`"),
        (
            logistic().loss(Criterion::Squared).l2(0.1).into(),
            "`loss=`",
        ),
        (
            logistic().solver(Solver::Gd).steps(1).into(),
            "short of the optimum",
        ),
        (logistic().se(StandardErrors::None).into(), "`se=none`"),
    ];
    for (recipe, reason) in cases {
        let message = recipe
            .fit(&frame, "y ~ x")?
            .covariance()
            .expect_err(reason)
            .to_string();
        assert!(message.contains(reason), "{message}");
    }
    Ok(())
}

#[test]
fn a_file_without_the_covariance_asks_for_a_refit_that_gives_it() -> Test {
    let old = Model::load(fixture("logistic-v1.json"))?;
    assert!(
        old.covariance()
            .is_err_and(|error| error.message().contains("fit it again"))
    );
    assert_diagonal_is_the_variances(&old.recipe().fit(&load("penguins")?, &old.formula())?)?;

    // Ten classes with an intercept and 50 slopes each have 510 weights.
    let mut draws = Draws::new(2);
    let labels: Vec<i64> = (0..300).map(|row| row % 10).collect();
    let inputs: Vec<_> = (0..50)
        .map(|j| (format!("x{j}"), draws.normals(300)))
        .collect();
    let inputs: Vec<(&str, &[f64])> = inputs.iter().map(|(name, x)| (&name[..], &x[..])).collect();
    let large = Logistic::default()
        .l2(10.0)
        .fit(&Frame::from_slices(&inputs, ("y", &labels[..]))?, "y ~ .")?;
    let again = reloaded(&large)?;
    assert_eq!(std_errs(&again).len(), 510);
    assert!(
        again
            .covariance()
            .is_err_and(|error| error.message().contains("at most 500"))
    );
    Ok(())
}

#[test]
fn a_model_of_nearly_dependent_terms_survives_saving() -> Test {
    // The two times are years wide and about a minute apart, and the classes differ in the gap.
    let frame = Draws::new(4)
        .table(400, 2, |x| 2.0 * x[1])
        .derive("same", "1")?
        .derive("start", "1600000000 + 30000000 * x0")?
        .derive("end", "start + 60 + 10 * x1")?;
    for kind in ["lda", "qda", "logistic"] {
        let model = Method::named(kind)?.fit(&frame, "y ~ same + start + end")?;
        let again = reloaded(&model)?;
        assert_eq!(
            again.predict(&frame)?.numbers("p_1")?,
            model.predict(&frame)?.numbers("p_1")?
        );
        match kind {
            "logistic" => assert_diagonal_is_the_variances(&again)?,
            _ => assert!(model.to_json()?.contains("\"basis\""), "{kind}"),
        }
    }
    Ok(())
}

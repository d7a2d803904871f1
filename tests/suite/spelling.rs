//! A recipe's options, typed after `fit`, give the same model again.

use crate::support::*;
use logitlab::display::Value;
use logitlab::prelude::*;
use logitlab::session::Session;

fn fitted(session: &mut Session, statement: &str) -> logitlab::Result<Model> {
    session.run(&format!("m = {statement}"))?;
    match session.get("m") {
        Some(Value::Model(model)) => Ok(model.clone()),
        _ => panic!("{statement} gives no model"),
    }
}

#[test]
fn the_options_of_a_recipe_fit_the_same_model() -> Test {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("t.csv");
    let mut table = String::from("y,x,a weight,in,day\n");
    for row in 0..40 {
        let class = ["\"a \"\"b\"\"\"", "c"][usize::from(row % 3 == 0)];
        table += &format!("{class},{},{},{},{row}\n", row % 7, 1 + row % 2, row / 2);
    }
    std::fs::write(&path, table)?;
    let mut session = Session::default();
    session.run(&format!("t = load {path:?}"))?;
    for (kind, options) in [
        ("logistic", ""),
        ("logistic", "l2=0.30000000000000004 se=false threshold=0.25"),
        (
            "logistic",
            "solver=gd steps=5 rate=1e-7 scale=false batch=8 start=[-1, 0.5] seed=3",
        ),
        ("logistic", "solver=gd steps=5 loss=squared order=day"),
        ("logistic", "estimator=firth missing=impute groups=`in`"),
        (
            "probit",
            "l1=0.1 positive=\"a \\\"b\\\"\" weights=`a weight` counts=true",
        ),
        (
            "lda",
            "priors=[0.9, 0.1] covariance=unbiased shrinkage=auto",
        ),
        ("qda", "priors=equal shrinkage=0.5 groups=none"),
        ("bayes", "smoothing=2 weights=balanced missing=drop"),
        ("linear", ""),
        ("lda", "calibrate=true"),
        ("cascade", "hidden=2 l2=0.1 steps=5 seed=9"),
    ] {
        let model = fitted(&mut session, &format!("fit {kind} y ~ x {options}"))?;
        assert_eq!(spelt(&model), options);
    }
    // Priors that were counted in a frame are spelt as a list, in the order of the classes.
    let counted = fitted(
        &mut session,
        "fit lda y ~ x priors=t positive=\"a \\\"b\\\"\"",
    )?;
    let again = fitted(&mut session, &format!("fit lda y ~ x {}", spelt(&counted)))?;
    assert_close(&estimates(&again), &estimates(&counted), 1e-12);
    Ok(())
}

fn spelt(model: &Model) -> String {
    let options = model.recipe().options().into_iter();
    let options: Vec<_> = options
        .map(|(key, value)| format!("{key}={value}"))
        .collect();
    options.join(" ")
}

//! Which way a fit takes and how many passes it makes, against Newton's method on all the rows.

use super::{Logistic, Probit, Solver, StandardErrors};
use crate::base::{Control, Result, random};
use crate::data::{Frame, numbers};
use crate::model::summary::Route;
use crate::model::{Fit, Lda, Model, Purpose, Recipe};
use crate::numeric::{Data, Matrix, Rows};
use rand::RngExt;
use rand_distr::StandardNormal;

const COLUMNS: usize = 8;
const LARGE: usize = 100_000;

/// Normal inputs, and classes whose log-odds are `steepness` times the first.
fn table(rows: usize, steepness: f64) -> Result<Frame> {
    let mut generator = random(1, 0);
    let mut draw = |_| {
        (0..rows)
            .map(|_| generator.sample(StandardNormal))
            .collect()
    };
    let inputs: Vec<Vec<f64>> = (0..COLUMNS).map(&mut draw).collect();
    let label =
        |x: &f64| f64::from(generator.random::<f64>() < 1.0 / (1.0 + (-steepness * x).exp()));
    let y = numbers::to_series("y", inputs[0].iter().map(label).collect());
    let inputs = inputs
        .into_iter()
        .enumerate()
        .map(|(j, values)| numbers::to_series(&format!("x{j}"), values));
    let row = numbers::to_series("row", (0..rows).map(|row| row as f64).collect());
    Frame::from_columns(inputs.chain([y, row]))
}

const FORMULA: &str = "y ~ . - row";

fn quick() -> Logistic {
    Logistic::default().se(StandardErrors::None)
}

fn weights(model: &Model) -> Matrix {
    model.parameters().linear().expect("it is linear").raw()
}

/// The model, and its passes over the rows.
fn counted_fit(recipe: impl Into<Recipe>, frame: &Frame) -> Result<(Model, f64)> {
    let control = Control::watched();
    let model = recipe.into().fit_with(frame, FORMULA, &control)?;
    Ok((model, control.rows_read() as f64 / frame.rows() as f64))
}

#[test]
fn each_table_takes_its_own_way_in_few_passes() -> Result<()> {
    let cases = [
        (1000, 1.0, Route::Newton, 10.0),
        (LARGE, 1.0, Route::Subsample, 6.0),
        (LARGE, 40.0, Route::Subsample, 12.0),
    ];
    for (rows, steepness, route, max_passes) in cases {
        let frame = table(rows, steepness)?;
        let (model, passes) = counted_fit(quick(), &frame)?;
        let (reference, _) = counted_fit(quick().solver(Solver::Newton), &frame)?;
        assert_eq!(
            (model.summary().route, reference.summary().route),
            (route, Route::Newton)
        );
        assert!(passes <= max_passes, "{rows} rows took {passes} passes");
        assert!((weights(&model) - weights(&reference)).amax() < 1e-4 * steepness);
    }
    let (probit, passes) = counted_fit(Probit::from(quick()), &table(LARGE, 1.0)?)?;
    assert!(
        probit.summary().route == Route::Subsample && passes <= 6.0,
        "{passes} passes"
    );
    Ok(())
}

#[test]
fn another_solver_pays_for_no_optimum_but_its_own() -> Result<()> {
    let (model, passes) = counted_fit(quick().solver(Solver::Newton), &table(LARGE, 1.0)?)?;
    // One pass standardises, one evaluates the start, and samples show that there is an optimum.
    assert!(passes < model.iterations() as f64 + 3.0, "{passes} passes");
    Ok(())
}

/// A fold that holds out every tenth row, fitted from the whole's warm start.
struct Fold {
    weights: Matrix,
    route: Route,
    passes: f64,
}

fn warm_fold(recipe: &Recipe, frame: &Frame, train: impl Fn(&Rows) -> Rows) -> Result<Fold> {
    let model = recipe.clone().fit(frame, FORMULA)?;
    let training = model.training()?;
    let control = Control::watched();
    let rows = &training.problem.rows;
    let test = rows.filter(|position| position % 10 == 0);
    let held_out = &Data {
        rows: &test,
        ..training.data(&control)
    }
    .compact(rows.len());
    let whole = training
        .warm_start
        .as_ref()
        .expect("the fit hands one back");
    let estimate = recipe
        .train(
            &training.problem,
            &train(rows),
            Purpose::Fold { whole, held_out },
            &control,
        )?
        .estimate;
    Ok(Fold {
        weights: estimate.parameters.linear().expect("it is linear").raw(),
        route: estimate.summary.route,
        passes: control.rows_read() as f64 / rows.len() as f64,
    })
}

fn other_rows(rows: &Rows) -> Rows {
    rows.filter(|position| position % 10 != 0)
}

#[test]
fn a_fold_starts_from_the_whole() -> Result<()> {
    let frame = table(LARGE, 1.0)?;
    let fold = warm_fold(&quick().into(), &frame, other_rows)?;
    let alone = quick()
        .solver(Solver::Newton)
        .fit(&frame.filter("mod(row, 10) != 0")?, FORMULA)?;
    // The first fold also spends a pass on the whole's moments.
    assert!(
        fold.route == Route::WarmStart && fold.passes < 4.0,
        "{} passes",
        fold.passes
    );
    assert!((fold.weights - weights(&alone)).amax() < 1e-5);
    Ok(())
}

#[test]
fn what_is_planted_in_held_out_rows_never_reaches_a_fold() -> Result<()> {
    let plants = [
        // A leak of the class, a change of scale, a column that is otherwise constant, and a wild value.
        "if(mod(row, 10) == 0, 6 * y - 3, x1)",
        "if(mod(row, 10) == 0, 5 * x1 + 2, x1)",
        "if(mod(row, 10) == 0, y + x1, 0)",
        "if(row == 10, 1e9, x1)",
    ];
    let recipes: [Recipe; 3] = [
        quick().into(),
        quick().l2(300.0).into(),
        Lda::default().into(),
    ];
    for rows in [2000, LARGE] {
        let clean = table(rows, 1.0)?;
        for (plant, recipe) in plants
            .iter()
            .flat_map(|plant| recipes.iter().map(move |recipe| (plant, recipe)))
        {
            let frame = clean.replace("x1", plant)?;
            let alone = recipe
                .clone()
                .fit(&frame.filter("mod(row, 10) != 0")?, FORMULA)?;
            let error = (warm_fold(recipe, &frame, other_rows)?.weights - weights(&alone)).amax();
            assert!(
                error < 1e-4,
                "{plant} in {rows} rows moved {recipe:?} by {error}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_warm_start_is_refused_for_other_rows() -> Result<()> {
    let fewer = |rows: &Rows| rows.filter(|position| position % 10 > 1);
    assert_eq!(
        warm_fold(&quick().into(), &table(LARGE, 1.0)?, fewer)?.route,
        Route::Subsample
    );
    Ok(())
}

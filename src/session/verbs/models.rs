//! The verbs that fit, use and judge models.

use super::{DATA, Kind, Outcome, SEED, Verb, opt};
use crate::base::{Control, Result, bail, ensure};
use crate::data::problem::Problem;
use crate::data::{Folds, Frame};
use crate::display::Value;
use crate::evaluate::Compare;
use crate::model::Model;
use crate::session::call::{Call, With, as_whole, items};
use crate::session::options::{MODELS, SHARED, recipe};
use crate::syntax::{Expr, Shape};
use std::sync::Arc;

const COMPARE: &[super::Opt] = &[
    DATA,
    opt(
        "models",
        "[KIND, KIND]",
        "the models to fit; each gets the options that it takes (lda, logistic)",
    ),
    opt(
        "folds",
        "N|COLUMN",
        "a number of stratified folds (10), or the column that gives each row's fold",
    ),
    opt(
        "repeats",
        "N",
        "how many times to deal the folds (10 for a small table, 1 from 50,000 rows)",
    ),
    opt(
        "test",
        "FRAME",
        "score on this frame in place of cross-validating",
    ),
    opt(
        "why",
        "true|false",
        "whether to run the experiments that find why the winner won (true)",
    ),
    SEED,
];

pub(super) const VERBS: &[Verb] = &[
    Verb {
        shape: Shape::KindFirst,
        options: &[&[DATA], SHARED],
        kinds: MODELS,
        ..Verb::new(
            "fit",
            "KIND FORMULA",
            "Fit a model.",
            "m = fit logistic sex ~ bill_depth_mm + body_mass_g",
            fit,
        )
    },
    Verb {
        options: &[COMPARE, SHARED],
        kinds: MODELS,
        ..Verb::new(
            "compare",
            "FORMULA|MODEL...",
            "Cross-validate models and say which suits the data.",
            "compare sex ~ bill_depth_mm + body_mass_g",
            compare,
        )
    },
    Verb {
        options: &[&[opt(
            "at",
            "N",
            "show μ, S and z for each row at this Newton step, counting from 1",
        )]],
        ..Verb::new(
            "steps",
            "MODEL",
            "List a solver's steps.",
            "steps logistic",
            steps,
        )
    },
];

/// Work on a smaller table checks for interrupts often enough by itself, and starting a thread
/// would take much of its time.
const SMALL_TABLE_CELLS: usize = 100_000;

/// Runs `work` on `frame` so that an interrupt returns at once. The abandoned work stops when it
/// next checks its control.
pub(super) fn promptly<T: Send + 'static>(
    call: &Call,
    frame: Frame,
    work: impl FnOnce(&Frame, &Control) -> Result<T> + Send + 'static,
) -> Result<T> {
    if frame.rows() * frame.table().width() < SMALL_TABLE_CELLS {
        return work(&frame, call.control);
    }
    let control = call.control.clone();
    call.control.abandonable(move || work(&frame, &control))
}

fn fit(call: &mut Call) -> Result<Outcome> {
    let ([_, formula], frame) = (call.exactly()?, call.frame()?);
    let recipe = recipe(call, call.kind()?, &frame, formula)?;
    let formula = formula.clone();
    let model = promptly(call, frame, move |frame, control| {
        let problem = Problem::new(frame, &formula, &recipe.handling, &[])?;
        Model::fit(recipe, Arc::new(problem), control)
    })?;
    Ok(Outcome::Fitted(model))
}

/// The kinds that `models=` lists, or the usual two.
pub(super) fn listed_kinds(call: &Call) -> Result<Vec<&'static Kind>> {
    let fit = Verb::named("fit").expect("`fit` is in the table");
    let usual = [Expr::name("lda"), Expr::name("logistic")];
    let kinds = call
        .option("models")
        .map_or(&usual[..], items)
        .iter()
        .map(|word| fit.kind(word))
        .collect::<Result<Vec<_>>>()?;
    ensure!(
        !kinds.is_empty(),
        "`models=` is empty; write it as `models=[lda, logistic]`"
    );
    Ok(kinds)
}

fn compare(call: &mut Call) -> Result<Outcome> {
    let folds = call.converted("folds", "a number or a column", |value| {
        as_whole(value)
            .map(Folds::Count)
            .or_else(|| value.as_word().map(Folds::from))
    })?;
    let mut plan = Compare::default()
        .control(call.control.clone())
        .with(folds, Compare::folds)
        .with(call.whole("repeats")?, Compare::repeats)
        .with(call.word("groups")?, Compare::groups)
        .with(call.word("order")?, Compare::order)
        .with(call.frame_option("test")?, Compare::test)
        .with(call.flag("why")?, Compare::reasons)
        .with(call.seed()?, Compare::seed);
    let (comparison, fresh) = match call.arguments {
        [formula] if formula.as_formula().is_some() => {
            let frame = call.frame()?;
            plan = plan.naming_frame(call.option("data").is_some());
            let kinds = listed_kinds(call)?;
            call.allow_options(&kinds)?;
            for kind in kinds {
                plan = plan.model(recipe(call, kind, &frame, formula)?);
            }
            let formula = formula.clone();
            (
                promptly(call, frame, move |frame, _| {
                    plan.run_formula(frame, &formula)
                })?,
                true,
            )
        }
        [] => return Err(call.usage()),
        [formula, extra, ..] if formula.as_formula().is_some() => {
            bail!(
                at extra.span,
                "a formula's inputs are joined by `+`, as in `{formula} + {extra}`"
            )
        }
        // A lone word that names nothing is more likely a formula's target than a misspelt model.
        [word]
            if word
                .as_word()
                .is_some_and(|name| call.session.variables.get(name).is_none()) =>
        {
            return Err(call.usage());
        }
        names => {
            let is_about_testing = |key: &str| {
                matches!(key, "groups" | "order")
                    || key != "models" && COMPARE.iter().any(|option| option.key == key)
            };
            if let Some((key, _)) = call
                .options
                .iter()
                .find(|(key, _)| !is_about_testing(&key.text))
            {
                bail!(
                    at key.span,
                    "fitted models keep their own options; give `{}=` to `fit`, or compare a \
                     formula",
                    key.text
                );
            }
            let models = call.models(names)?;
            let frame = call.frame_option("data")?;
            let plan = plan.naming_frame(true);
            let run = move || plan.run_fitted(&models.iter().collect::<Vec<_>>(), frame.as_ref());
            (call.control.abandonable(run)?, false)
        }
    };
    Ok(Outcome::Compared {
        comparison: Arc::new(comparison),
        fresh,
    })
}

fn steps(call: &mut Call) -> Result<Outcome> {
    let model = call.model()?;
    Ok(Outcome::Shown(Value::Table(
        call.whole("at")?
            .map_or_else(|| model.steps(), |step| model.step_rows(step))?,
    )))
}

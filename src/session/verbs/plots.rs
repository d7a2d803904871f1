//! `plot`: the models that it draws, and the options that every kind takes.

use super::charts::{KINDS, chart};
use super::models::listed_kinds;
use super::{Opt, Outcome, REPLACE, Verb, opt};
use crate::base::{Result, bail, ensure};
use crate::data::problem::Problem;
use crate::display::Value;
use crate::evaluate::Comparison;
use crate::model::{Method, Model};
use crate::plot::*;
use crate::session::call::{Call, With};
use crate::syntax::Shape;
use std::path::Path;
use std::sync::Arc;

const COMMON: &[Opt] = &[
    opt(
        "data",
        "FRAME",
        "the rows to draw, in place of the training rows or, after `compare`, the held-out ones",
    ),
    opt(
        "to",
        "\"FILE\"",
        "write a .png or .svg file in place of showing the plot",
    ),
    REPLACE,
    opt(
        "models",
        "[KIND, KIND]",
        "with a formula, the models to fit and draw (lda, logistic)",
    ),
    opt("title", "\"TEXT\"", "another title"),
    opt("width", "N", "in pixels (800)"),
    opt("height", "N", "in pixels (500)"),
];

pub(super) const VERBS: &[Verb] = &[Verb {
    shape: Shape::KindFirst,
    options: &[COMMON],
    kinds: KINDS,
    ..Verb::new(
        "plot",
        "KIND [MODEL...|FORMULA]",
        "Draw models: those named, fresh ones of a formula, or those of the last fit or compare.",
        "plot boundary",
        plot,
    )
}];

/// The models that the arguments name. Given a formula, it fits new models and binds them to no
/// variable.
fn models(call: &Call) -> Result<Vec<Model>> {
    let [_, formula] = call.arguments else {
        return call.models(&call.arguments[1..]);
    };
    if formula.as_formula().is_none() {
        return call.models(&call.arguments[1..]);
    }
    let problem = Arc::new(Problem::new(
        &call.frame()?,
        formula,
        &Default::default(),
        &[],
    )?);
    listed_kinds(call)?
        .iter()
        .map(|kind| {
            Model::fit(
                Method::named(kind.name)?.into(),
                problem.clone(),
                call.control,
            )
        })
        .collect()
}

pub(super) fn draw(call: &Call, chart: impl Chart) -> Result<Plot> {
    let has_formula = call
        .arguments
        .iter()
        .any(|argument| argument.as_formula().is_some());
    if !has_formula && let Some(kinds) = call.option("models") {
        bail!(
            at kinds.span,
            "`models=` goes with a formula; name fitted models after the kind, as in `plot roc \
             lda logistic`"
        );
    }
    let models = models(call)?;
    let models: Vec<&Model> = models.iter().collect();
    match (call.frame_option("data")?, comparison_of(call, &models)) {
        (None, Some(comparison)) => chart.draw_compared(&models, comparison, call.control),
        (frame, _) => chart.draw_with(&models, frame.as_ref(), call.control),
    }
}

/// A comparison that all the models took part in: one that the arguments name, or else the latest.
fn comparison_of<'a>(call: &'a Call, models: &[&Model]) -> Option<&'a Comparison> {
    let variables = &call.session.variables;
    let named = call.arguments[1..].iter().filter_map(|argument| {
        match variables.get(argument.as_word()?)? {
            Value::Comparison(comparison) => Some(&**comparison),
            _ => None,
        }
    });
    named
        .chain(variables.last_comparison.as_deref())
        .find(|comparison| models.iter().all(|model| comparison.includes(model)))
}

fn plot(call: &mut Call) -> Result<Outcome> {
    // If only the width or the height is given, the other keeps the usual aspect ratio.
    let size = match (call.whole("width")?, call.whole("height")?) {
        (None, None) => None,
        (Some(width), height) => Some((width, height.unwrap_or((width / 8 * 5).max(200)))),
        (None, Some(height)) => Some((
            (height / 5)
                .saturating_mul(8)
                .min(crate::base::limits::PLOT_SIZE),
            height,
        )),
    };
    size.map(|(width, height)| Plot::check_size(width, height))
        .transpose()?;
    let title = call.word("title")?;
    let path = call.word("to")?;
    let still = path.is_some_and(|path| crate::base::files::extension(path.as_ref()) == "png");
    ensure!(
        !still || call.flag("animate")? != Some(true),
        "a PNG cannot move; write the animation to a .svg file"
    );
    let mut plot = chart(call)?.with(title, Plot::titled);
    if let Some((width, height)) = size {
        plot = plot.sized(width, height)?;
    }
    if let Some(path) = path {
        let drawn = plot.clone();
        let file = Path::new(path).to_owned();
        let bytes = call.control.abandonable(move || drawn.file_bytes(&file))?;
        call.write(path, &|file| Ok(file.write_all(&bytes)?))?;
    }
    Ok(Outcome::Shown(Value::Plot(plot, path.map(str::to_owned))))
}

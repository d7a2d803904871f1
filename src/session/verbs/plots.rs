//! `plot`: the models that it draws, and the options that every kind takes.

use super::charts::{KINDS, chart};
use super::models::listed_kinds;
use super::{Opt, Outcome, REPLACE, Verb, opt};
use crate::base::{Result, bail, ensure};
use crate::data::problem::Problem;
use crate::display::Value;
use crate::model::{Method, Model};
use crate::plot::*;
use crate::session::call::{Call, With, items};
use crate::syntax::{Expr, Node, Shape};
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
        "write a .png, .svg or .pdf file in place of showing the plot",
    ),
    REPLACE,
    opt(
        "models",
        "[KIND, KIND]",
        "with a formula, the models to fit and draw (lda, logistic)",
    ),
    opt("title", "\"TEXT\"", "another title"),
    opt(
        "xlabel",
        "\"TEXT\"",
        "another label for the horizontal axis; a list, if the panels differ",
    ),
    opt(
        "ylabel",
        "\"TEXT\"",
        "another label for the vertical axis; a list, if the panels differ",
    ),
    opt("caption", "false|\"TEXT\"", "no caption, or your own"),
    opt(
        "font_size",
        "N",
        "of the axis labels, in pixels (13 at 800 × 500); other text follows",
    ),
    opt("width", "N", "in pixels, or a PDF's points (800)"),
    opt("height", "N", "in pixels, or a PDF's points (500)"),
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
    match (
        call.frame_option("data")?,
        call.comparison_of(&call.arguments[1..], &models),
    ) {
        (None, Some(comparison)) => chart.draw_compared(&models, comparison, call.control),
        (frame, _) => chart.draw_with(&models, frame.as_ref(), call.control),
    }
}

/// The labels that `xlabel=` or `ylabel=` gives: one, or a list.
fn labels<'a>(call: &Call<'a>, key: &str) -> Result<Option<Vec<&'a str>>> {
    call.converted(
        key,
        "a string in double quotes, or a list of them",
        |value| items(value).iter().map(Expr::as_word).collect(),
    )
}

/// The caption that takes the place of the plot's own. `false` is an empty one.
fn caption<'a>(call: &Call<'a>) -> Result<Option<&'a str>> {
    let caption = call.converted(
        "caption",
        "true, false or a string in double quotes",
        |value| match value.node {
            Node::Flag(true) => Some(None),
            Node::Flag(false) => Some(Some("")),
            _ => value.as_word().map(Some),
        },
    )?;
    Ok(caption.flatten())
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
    let font_size = call.number("font_size")?;
    if let Some(font_size) = font_size {
        let pixels = size.map_or(Plot::USUAL_SIZE, |(width, height)| {
            (width as u32, height as u32)
        });
        Plot::check_font_size(font_size, pixels)?;
    }
    let xlabels = labels(call, "xlabel")?;
    let ylabels = labels(call, "ylabel")?;
    let caption = caption(call)?;
    let title = call.word("title")?;
    let path = call.word("to")?;
    let ending = path.map_or_else(String::new, |path| {
        crate::base::files::extension(path.as_ref())
    });
    ensure!(
        !matches!(ending.as_str(), "png" | "pdf") || call.flag("animate")? != Some(true),
        "a {} cannot move; write the animation to a .svg file",
        ending.to_uppercase()
    );
    let mut plot = chart(call)?
        .with(title, Plot::titled)
        .with(caption, Plot::captioned)
        .with(xlabels.as_deref(), Plot::xlabels)
        .with(ylabels.as_deref(), Plot::ylabels);
    if let Some((width, height)) = size {
        plot = plot.sized(width, height)?;
    }
    if let Some(font_size) = font_size {
        plot = plot.font_size(font_size)?;
    }
    if let Some(path) = path {
        let drawn = plot.clone();
        let file = Path::new(path).to_owned();
        let bytes = call.control.abandonable(move || drawn.file_bytes(&file))?;
        call.write(path, &|file| Ok(file.write_all(&bytes)?))?;
    }
    Ok(Outcome::Shown(Value::Plot(plot, path.map(str::to_owned))))
}

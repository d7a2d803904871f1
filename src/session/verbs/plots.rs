//! `plot` and its kinds.

use super::{Kind, Opt, Outcome, REPLACE, Verb, opt};
use crate::base::Result;
use crate::display::Value;
use crate::plot::{Boundary, Chart, Loss, Plot};
use crate::session::call::{Call, With};
use crate::syntax::Shape;
use std::path::Path;

const COMMON: &[Opt] = &[
    opt("data", "FRAME", "the rows to draw, in place of those that the models were fitted to"),
    opt("to", "\"FILE\"", "write a .png or .svg file in place of showing the plot"),
    REPLACE,
    opt("title", "\"TEXT\"", "another title"),
    opt("width", "N", "in pixels (800)"),
    opt("height", "N", "in pixels (500)"),
];

const X: Opt = opt("x", "COLUMN", "the input along the horizontal axis");
const Y: Opt = opt("y", "COLUMN", "the input along the vertical axis");

const KINDS: &[Kind] = &[
    Kind::new(
        "boundary",
        "The points, probability shading, each model's boundary, and Gaussian ellipses.",
        "plot boundary",
        &[X, Y],
    ),
    Kind::new(
        "loss",
        "The mean loss per row at each solver step.",
        "plot loss logistic lda",
        &[opt("test", "FRAME", "add the loss on this frame")],
    ),
];

pub(super) const VERBS: &[Verb] = &[Verb {
    shape: Shape::KindFirst,
    options: &[COMMON],
    kinds: KINDS,
    ..Verb::new(
        "plot",
        "KIND [MODEL...]",
        "Draw models: those named, or those of the last fit or compare.",
        "plot boundary",
        plot,
    )
}];

fn draw(call: &Call, chart: impl Chart) -> Result<Plot> {
    let models = call.models(&call.arguments[1..])?;
    chart.draw_with(&models.iter().collect::<Vec<_>>(), call.frame_option("data")?.as_ref(), call.control)
}

fn chart(call: &Call) -> Result<Plot> {
    match call.kind()?.name {
        "boundary" => {
            draw(call, Boundary::default().with(call.word("x")?, Boundary::x).with(call.word("y")?, Boundary::y))
        }
        "loss" => draw(call, Loss::default().with(call.frame_option("test")?, Loss::test)),
        other => unreachable!("the kind {other} has no chart"),
    }
}

fn plot(call: &mut Call) -> Result<Outcome> {
    // With one side given, the other follows at the usual proportion.
    let size = match (call.whole("width")?, call.whole("height")?) {
        (None, None) => None,
        (Some(width), height) => Some((width, height.unwrap_or((width / 8 * 5).max(200)))),
        (None, Some(height)) => Some(((height / 5).saturating_mul(8).min(crate::base::limits::PLOT_SIZE), height)),
    };
    size.map(|(width, height)| Plot::check_size(width, height)).transpose()?;
    let (title, path) = (call.word("title")?, call.word("to")?);
    let mut plot = chart(call)?.with(title, Plot::titled);
    if let Some((width, height)) = size {
        plot = plot.sized(width, height)?;
    }
    if let Some(path) = path {
        let (drawn, file) = (plot.clone(), Path::new(path).to_owned());
        let bytes = call.control.abandonable(move || drawn.file_bytes(&file))?;
        call.write(path, &|file| Ok(file.write_all(&bytes)?))?;
    }
    Ok(Outcome::Shown(Value::Plot(plot, path.map(str::to_owned))))
}

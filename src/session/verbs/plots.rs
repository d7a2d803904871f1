//! `plot` and its kinds.

use super::models::listed_kinds;
use super::{Kind, Opt, Outcome, REPLACE, SEED, Verb, opt};
use crate::base::{Result, bail, ensure};
use crate::data::problem::Problem;
use crate::display::Value;
use crate::evaluate::Comparison;
use crate::model::{Method, Model};
use crate::plot::*;
use crate::session::call::{Call, With, as_whole, items};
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

const X: Opt = opt("x", "COLUMN", "the input along the horizontal axis");
const Y: Opt = opt("y", "COLUMN", "the input along the vertical axis");

const REPEATS: Opt = opt("repeats", "N", "the number of draws at each point (100)");

const GROUPS: Opt = opt(
    "groups",
    "COLUMN",
    "test on other groups than those trained on; `none` turns the default off",
);
const ORDER: Opt = opt("order", "COLUMN", "test on the latest rows");

const SURFACE: &[Opt] = &[
    opt("x", "COLUMN|b", "the term whose weight runs across"),
    opt("y", "COLUMN|b", "the term whose weight runs up"),
    opt(
        "start",
        "[-4, -6]",
        "the two weights at which the paths start",
    ),
    opt("rate", "1", "gradient descent's rate"),
    opt("steps", "N", "gradient descent's steps (100)"),
];
const NOISE: &[Opt] = &[
    opt(
        "shares",
        "[0, 0.1, 0.2]",
        "the shares of training labels to flip",
    ),
    opt("size", "N", "the number of training rows"),
    REPEATS,
    GROUPS,
    ORDER,
    SEED,
];

const KINDS: &[Kind] = &[
    Kind::new(
        "boundary",
        "The points, probability shading, each model's boundary, and Gaussian ellipses.",
        "plot boundary",
        &[
            X,
            Y,
            opt(
                "animate",
                "true|false",
                "in SVG, move the boundary as the solver stepped",
            ),
        ],
    ),
    Kind::new(
        "loss",
        "The mean loss per row at each solver step.",
        "plot loss logistic lda",
        &[opt("test", "FRAME", "add the loss on this frame")],
    ),
    Kind::new(
        "surface",
        "Cross-entropy and squared error over two weights, with the solvers' paths.",
        "plot surface logistic",
        SURFACE,
    ),
    Kind::new(
        "learning",
        "Held-out error against training size, with the crossover.",
        "plot learning repeats=50",
        &[
            opt("sizes", "[10, 30, 100]", "the numbers of training rows"),
            REPEATS,
            GROUPS,
            ORDER,
            SEED,
        ],
    ),
    Kind::new(
        "noise",
        "Held-out error against the share of flipped training labels.",
        "plot noise size=50",
        NOISE,
    ),
    Kind::new(
        "hidden",
        "The inputs beside the features that a transform or a cascade makes.",
        "plot hidden sex ~ bill_depth_mm + body_mass_g models=[cascade]",
        &[],
    ),
    Kind::new(
        "roc",
        "The true-positive rate against the false-positive rate.",
        "plot roc",
        &[],
    ),
    Kind::new("pr", "Precision against recall.", "plot pr", &[]),
    Kind::new(
        "calibration",
        "Observed frequency against predicted probability.",
        "plot calibration",
        &[],
    ),
    Kind::new(
        "confusion",
        "Which classes are taken for which.",
        "plot confusion",
        &[],
    ),
    Kind::new(
        "coef",
        "The weights, with their intervals.",
        "plot coef",
        &[],
    ),
    Kind::new(
        "scores",
        "Each class's spread of log-odds.",
        "plot scores",
        &[],
    ),
    Kind::new(
        "data",
        "The rows by class, pair of inputs by pair. It needs no model.",
        "plot data by=species",
        &[X, Y, opt("by", "COLUMN", "the column of classes")],
    ),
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

fn draw(call: &Call, chart: impl Chart) -> Result<Plot> {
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

fn chart(call: &Call) -> Result<Plot> {
    let x = call.word("x")?;
    let y = call.word("y")?;
    let repeats = call.whole("repeats")?;
    let seed = call.seed()?;
    match call.kind()?.name {
        "boundary" => draw(
            call,
            Boundary::default()
                .with(x, Boundary::x)
                .with(y, Boundary::y)
                .with(call.flag("animate")?, Boundary::animate),
        ),
        "loss" => draw(
            call,
            Loss::default().with(call.frame_option("test")?, Loss::test),
        ),
        "surface" => {
            let surface = Surface::default()
                .with(x, Surface::x)
                .with(y, Surface::y)
                .with(call.numbers("start")?.as_deref(), Surface::start);
            draw(
                call,
                surface
                    .with(call.number("rate")?, Surface::rate)
                    .with(call.whole("steps")?, Surface::steps),
            )
        }
        "learning" => {
            let sizes: Option<Vec<usize>> =
                call.converted("sizes", "a list of whole numbers", |list| {
                    items(list).iter().map(as_whole).collect()
                })?;
            draw(
                call,
                Learning::default()
                    .with(sizes.as_deref(), Learning::sizes)
                    .with(call.word("groups")?, Learning::groups)
                    .with(call.word("order")?, Learning::order)
                    .with(repeats, Learning::repeats)
                    .with(seed, Learning::seed),
            )
        }
        "noise" => {
            let noise = Noise::default()
                .with(call.numbers("shares")?.as_deref(), Noise::shares)
                .with(call.word("groups")?, Noise::groups)
                .with(call.word("order")?, Noise::order)
                .with(call.whole("size")?, Noise::size);
            draw(
                call,
                noise.with(repeats, Noise::repeats).with(seed, Noise::seed),
            )
        }
        "hidden" => draw(call, Hidden),
        "roc" => draw(call, Roc),
        "pr" => draw(call, PrecisionRecall),
        "calibration" => draw(call, Calibration),
        "confusion" => draw(call, Confusion),
        "coef" => draw(call, Coefficients),
        "scores" => draw(call, ScoreSpread),
        "data" => {
            let pairs = Pairs::default()
                .with(x, Pairs::x)
                .with(y, Pairs::y)
                .with(call.word("by")?, Pairs::by);
            // Use the last models' target and inputs only if those models belong to this frame.
            let last = call.session.variables.last_models.first();
            let frame_alone = call.arguments.len() == 1
                && (call.option("by").is_some()
                    || !last.is_some_and(|model| {
                        call.frame().is_ok_and(|frame| model.was_fitted_to(&frame))
                    }));
            if frame_alone {
                pairs.draw_frame(&call.frame()?)
            } else {
                draw(call, pairs)
            }
        }
        other => unreachable!("the kind {other} has no chart"),
    }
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

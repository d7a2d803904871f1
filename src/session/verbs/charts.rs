//! The kinds of `plot`: their options, and the chart that each draws.

use super::plots::draw;
use super::{Kind, Opt, SEED, opt};
use crate::base::Result;
use crate::plot::*;
use crate::session::call::{Call, With, as_whole, items};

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

pub(super) const KINDS: &[Kind] = &[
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
        "why",
        "The first reason why the winner of a comparison won.",
        "simulate unequal; compare y ~ . models=[lda, qda]; plot why",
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
        "odds",
        "A forest plot of the odds ratios, with their intervals and reference levels.",
        "plot odds",
        &[],
    ),
    Kind::new(
        "effect",
        "The probability along one input, with the others at typical values.",
        "plot effect x=body_mass_g",
        &[
            X,
            opt("by", "COLUMN", "an input whose levels each get a curve"),
        ],
    ),
    Kind::new(
        "residuals",
        "Binned residuals, and the rows that sway the fit most.",
        "plot residuals",
        &[],
    ),
    Kind::new(
        "gains",
        "The share of a class that is found among the likeliest rows.",
        "plot gains",
        &[],
    ),
    Kind::new(
        "path",
        "The weights and the held-out loss against the penalty's strength.",
        "plot path logistic",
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

pub(super) fn chart(call: &Call) -> Result<Plot> {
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
        "why" => draw(call, Why),
        "confusion" => draw(call, Confusion),
        "coef" => draw(call, Coefficients),
        "odds" => draw(call, OddsRatios),
        "effect" => draw(
            call,
            Effect::default()
                .with(x, Effect::x)
                .with(call.word("by")?, Effect::by),
        ),
        "residuals" => draw(call, Residuals),
        "gains" => draw(call, Gains),
        "path" => draw(call, WeightPaths),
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

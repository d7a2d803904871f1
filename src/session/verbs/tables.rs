//! The verbs that make tables of inference from a fitted model.

use super::{Opt, Outcome, Verb, opt};
use crate::analysis::{Coef, Effects, Interval};
use crate::base::Result;
use crate::data::Frame;
use crate::display::Value;
use crate::session::call::{Call, With};

const LEVEL: Opt = opt("level", "0.9", "the intervals' confidence level (0.95)");

pub(super) const VERBS: &[Verb] = &[
    Verb {
        options: &[&[
            LEVEL,
            opt(
                "interval",
                "wald|profile",
                "profile is slower, and better with few rows (wald)",
            ),
            opt(
                "crude",
                "true|false",
                "add each input's odds ratio when it is fitted alone",
            ),
        ]],
        ..Verb::new(
            "coef",
            "MODEL",
            "List the coefficients, with intervals and odds ratios.",
            "coef logistic crude=true",
            coef,
        )
    },
    Verb::new(
        "terms",
        "MODEL",
        "Test each term of the formula, and measure its collinearity.",
        "terms logistic",
        terms,
    ),
    Verb {
        options: &[&[
            opt("by", "COLUMN", "average within each of its values"),
            LEVEL,
        ]],
        ..Verb::new(
            "effects",
            "MODEL",
            "Give each input's average effect on the probability.",
            "effects logistic by=species",
            effects,
        )
    },
    Verb {
        options: &[&[opt(
            "keep",
            "true|false",
            "put the frame's own columns first",
        )]],
        ..Verb::new(
            "influence",
            "MODEL",
            "Give each training row's residual, leverage and Cook's distance.",
            "influence logistic",
            influence,
        )
    },
];

/// Shows the table that `work` makes, which an interrupt abandons at once.
fn show(call: &Call, work: impl FnOnce() -> Result<Frame> + Send + 'static) -> Result<Outcome> {
    Ok(Outcome::Shown(Value::Table(
        call.control.abandonable(work)?,
    )))
}

fn coef(call: &mut Call) -> Result<Outcome> {
    let model = call.model()?;
    let intervals = [("wald", Interval::Wald), ("profile", Interval::Profile)];
    let plan = Coef::default()
        .control(call.control.clone())
        .with(call.number("level")?, Coef::level)
        .with(call.choice("interval", &intervals)?, Coef::interval)
        .with(call.flag("crude")?, Coef::crude);
    show(call, move || plan.run(&model))
}

fn terms(call: &mut Call) -> Result<Outcome> {
    let model = call.model()?;
    let control = call.control.clone();
    show(call, move || model.term_tests_with(&control))
}

fn effects(call: &mut Call) -> Result<Outcome> {
    let model = call.model()?;
    let plan = Effects::default()
        .control(call.control.clone())
        .with(call.word("by")?, Effects::by)
        .with(call.number("level")?, Effects::level);
    show(call, move || plan.run(&model))
}

fn influence(call: &mut Call) -> Result<Outcome> {
    let model = call.model()?;
    let keep = call.flag("keep")?.unwrap_or(false);
    let control = call.control.clone();
    let table = call
        .control
        .abandonable(move || model.influence_with(keep, &control))?;
    Ok(Outcome::Shown(table.into()))
}

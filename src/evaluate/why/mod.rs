//! Why the winner won. Every reason is an experiment that was seen to narrow the gap.
//!
//! A `study` runs each `change`. `settings` tries options, and `columns` tries the `suspects`, of
//! which `oddity` says what is unusual.

mod agreement;
mod change;
mod columns;
pub(crate) mod oddity;
mod reason;
mod settings;
mod study;
mod suspects;

pub(super) use agreement::agreement;
pub use reason::{Cause, Reason};

use super::Compare;
use super::judgement::{Judgement, unless_failed};
use crate::base::{Control, Result};
use study::{Outcome, Study};

/// A smaller share of the gap may be the luck of the folds.
const MIN_SHARE: f64 = 0.2;

/// An experiment in words, which is a reason if it closed enough of the gap.
struct Draft {
    text: String,
    columns: Vec<String>,
    cause: Cause,
    outcome: Outcome,
}

impl Outcome {
    fn is_telling(&self) -> bool {
        self.share >= MIN_SHARE
    }
}

/// Up to three reasons why the winner beat the runner-up, largest first. Only an interrupt fails.
pub(super) fn reasons(
    plan: &Compare,
    judged: &Judgement,
    control: &Control,
) -> Result<Vec<Reason>> {
    let (Some(_), Some(&loser)) = (judged.verdict.winner(), judged.verdict.ranked.get(1)) else {
        return Ok(Vec::new());
    };
    let loser = judged.entrants[loser].model.name();
    let Some(study) = unless_failed(Study::new(plan, judged, control))?.flatten() else {
        return Ok(Vec::new());
    };
    let suspects = unless_failed(suspects::ranked(&study))?.unwrap_or_default();
    let drafts = [
        unless_failed(columns::reason(&study, &suspects, loser))?,
        unless_failed(settings::confidence(&study, &suspects, loser))?,
        unless_failed(settings::too_few_rows(&study, loser))?,
    ];
    let mut reasons: Vec<Reason> = drafts
        .into_iter()
        .filter_map(Option::flatten)
        .filter(|draft| draft.outcome.is_telling())
        .map(|draft| Reason {
            text: draft.text,
            columns: draft.columns,
            share: draft.outcome.share,
            check: draft.outcome.check,
            cause: draft.cause,
            loser: loser.to_owned(),
        })
        .collect();
    reasons.sort_by(|a, b| b.share.total_cmp(&a.share));
    Ok(reasons)
}

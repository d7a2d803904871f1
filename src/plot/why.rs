//! `plot why`: the one picture that shows a comparison's first reason.

use super::spreads::{bells, shares, strips};
use super::{Calibration, Chart, Pairs, Plot, ScoreSpread};
use crate::base::{Control, Result, bail};
use crate::data::Frame;
use crate::data::by_class::ByClass;
use crate::evaluate::{Cause, Comparison, Reason, oddity};
use crate::model::Model;

/// The first of a comparison's [reasons](Comparison::reasons), as a picture: a column in each class
/// under the loser's fitted bells, a category's shares, two correlated columns, or the held-out
/// calibration.
#[derive(Clone, Copy, Debug, Default)]
pub struct Why;

impl Chart for Why {
    fn draw_with(&self, _: &[&Model], frame: Option<&Frame>, _: &Control) -> Result<Plot> {
        if frame.is_some() {
            bail!("`plot why` draws the rows that were compared; leave out `data=`");
        }
        bail!("`plot why` draws the reason that a comparison found; run `compare`, then `plot why`")
    }

    fn draw_compared(
        &self,
        _: &[&Model],
        comparison: &Comparison,
        control: &Control,
    ) -> Result<Plot> {
        let (winner, reason) = match (&comparison.winner, comparison.reasons.first()) {
            (Some(winner), Some(reason)) => (winner, reason),
            (Some(winner), None) => bail!(
                "no reason was measured for the lead of {winner}, so there is none to draw; `plot \
                 roc` shows how the models' predictions differ"
            ),
            (None, _) => bail!(
                "this comparison has no winner, so there is no reason to draw; `plot roc` shows \
                 the models side by side"
            ),
        };
        let named = |name: &str| comparison.models.iter().find(|model| model.name() == name);
        let (Some(winner), Some(loser)) = (named(winner), named(&reason.loser)) else {
            bail!("the reason names a model that was not compared; run `compare` again");
        };
        let (plot, headline) = picture(reason, [loser, winner], comparison, control)?;
        let title = format!("Why {} beats {}: {headline}", winner.name(), loser.name());
        let caption = format!("{} {}", sentence(&reason.text), plot.caption());
        Ok(plot.titled(&title).captioned(&caption))
    }
}

/// The text with a full stop. It may begin with a column's name, so its case is kept.
fn sentence(text: &str) -> String {
    format!("{}.", text.trim_end_matches('.'))
}

fn without_brackets(phrase: &str) -> &str {
    let parts = phrase
        .strip_suffix(')')
        .and_then(|rest| rest.rsplit_once(" ("));
    parts.map_or(phrase, |(claim, _)| claim)
}

/// The picture of a reason, and what it shows in a few words.
fn picture(
    reason: &Reason,
    [loser, winner]: [&Model; 2],
    comparison: &Comparison,
    control: &Control,
) -> Result<(Plot, String)> {
    let name = loser.name();
    // The models keep the order, and so the colours, that they have in the comparison's other plots.
    let both: Vec<&Model> = comparison
        .models
        .iter()
        .filter(|model| [name, winner.name()].contains(&model.name()))
        .collect();
    let calibration = || Calibration.draw_compared(&both, comparison, control);
    Ok(match (reason.cause, &reason.columns[..]) {
        (Cause::Overconfidence, _) => (calibration()?, format!("{name} is too sure")),
        (Cause::Underconfidence, _) => (calibration()?, format!("{name} is too cautious")),
        (Cause::TooFewRows, _) => (calibration()?, format!("{name} has too few rows")),
        (Cause::Correlation, columns) => {
            let pairs = match columns {
                [x, y, ..] => Pairs::default().x(x).y(y),
                _ => Pairs::default(),
            };
            let headline = format!("{name} ignores correlation");
            (pairs.draw_with(&[loser], None, control)?, headline)
        }
        (cause, [column, ..]) => {
            let problem = &loser.training()?.problem;
            let values = ByClass::read(problem, &problem.rows, column)?;
            let plot = match &values.levels {
                Some(levels) => shares(&values, levels, problem),
                None if cause == Cause::WildRows => strips(&values, problem),
                None => bells(&values, problem, loser),
            };
            // A title has no room for the measurements that follow a phrase in brackets.
            let phrase = oddity::describe(problem, loser, column)?;
            let claim = phrase.as_deref().map_or("in each class", without_brackets);
            (plot, format!("{column} {claim}"))
        }
        (_, []) => (
            ScoreSpread.draw_compared(&both, comparison, control)?,
            "their scores in each class".into(),
        ),
    })
}

//! Reasons that an option undoes: misplaced confidence, and too few rows for the parameters.

use super::change::Change;
use super::study::{Outcome, Study};
use super::suspects::{Suspect, residuals};
use super::{Cause, Draft};
use crate::base::Result;
use crate::base::words::counted;
use crate::model::Recipe;

/// With more rows of the rarest class than this for each parameter, a penalty has little to mend.
const AMPLE_ROWS_PER_PARAMETER: f64 = 20.0;
/// A weaker correlation is no fair account of a naive model's overconfidence.
const STRONG_CORRELATION: f64 = 0.5;
/// Pairs are sought among this many columns, so that wide tables stay quick.
const MAX_CORRELATED: usize = 40;

/// The outcome of a change, if the gap closed mostly because the loser got better.
fn remedy(study: &Study, change: &Change) -> Result<Option<Outcome>> {
    let outcome = study.run(change)?;
    Ok(outcome.filter(|outcome| outcome.recovery >= outcome.share / 2.0))
}

/// Whether the loser's held-out log loss is above what its own probabilities expect, their entropy.
/// That is when flatter scores would lower it.
fn is_overconfident(study: &Study) -> Result<bool> {
    let (scores, rows) = study.holdout().predictions(study.loser(), study.control)?;
    let excess = scores.rows().enumerate().map(|(position, row)| {
        let finite = row.iter().filter(|score| score.is_finite());
        let expected: f64 = finite.map(|score| score.exp() * score).sum();
        rows.weight(position) * (expected - row[rows.labels()[position] as usize])
    });
    Ok(excess.sum::<f64>() > 0.0)
}

fn is_naive(recipe: &Recipe) -> bool {
    recipe.method.kind() == "bayes"
        || recipe
            .options()
            .contains(&("covariance", "diagonal".into()))
}

/// The two most correlated columns, with their correlation, if only the loser ignores it.
fn ignored_correlation<'a>(study: &Study, suspects: &'a [Suspect]) -> Option<([&'a str; 2], f64)> {
    if !is_naive(&study.loser().recipe) || is_naive(&study.winner().recipe) {
        return None;
    }
    let rows = &study.loser().problem.rows;
    let columns: Vec<(&str, Vec<f64>)> = suspects
        .iter()
        .filter_map(|suspect| Some((&*suspect.column, residuals(suspect.numbers.as_ref()?, rows))))
        .take(MAX_CORRELATED)
        .collect();
    let pairs = columns.iter().enumerate().flat_map(|(place, (first, a))| {
        columns[place + 1..].iter().map(move |(second, b)| {
            (
                [*first, *second],
                a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>(),
            )
        })
    });
    pairs
        .filter(|(_, r)| r.abs() >= STRONG_CORRELATION)
        .max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
}

pub(super) fn confidence(
    study: &Study,
    suspects: &[Suspect],
    loser: &str,
) -> Result<Option<Draft>> {
    if !study.has_probabilities() || study.loser().recipe.calibrate {
        return Ok(None);
    }
    let Some(outcome) = remedy(study, &Change::Calibrate)?.filter(Outcome::is_telling) else {
        return Ok(None);
    };
    let mut columns = Vec::new();
    let (cause, text) = if !is_overconfident(study)? {
        let text =
            format!("{loser} is too cautious: it is right more often than its probabilities say.");
        (Cause::Underconfidence, text)
    } else if let Some(([first, second], r)) = ignored_correlation(study, suspects) {
        columns = vec![first.to_owned(), second.to_owned()];
        let text = format!(
            "{loser} is too sure of itself: it counts correlated columns, such as {first} and \
             {second} (r = {r:.2}), as separate evidence."
        );
        (Cause::Correlation, text)
    } else {
        let text =
            format!("{loser} is too sure of itself: its probabilities are too near 0 and 1.");
        (Cause::Overconfidence, text)
    };
    Ok(Some(Draft {
        text,
        columns,
        cause,
        outcome,
    }))
}

pub(super) fn too_few_rows(study: &Study, loser: &str) -> Result<Option<Draft>> {
    // A sample has fewer rows than the table, which says nothing of the table.
    if study.is_sampled() {
        return Ok(None);
    }
    let entrant = study.loser();
    let parameters = entrant.model.parameter_count();
    let sizes = entrant.rows.class_observations();
    let rarest = sizes.iter().copied().fold(f64::INFINITY, f64::min);
    let has_no_remedy =
        Change::Regularise.recipe(&entrant.recipe).options() == entrant.recipe.options();
    if has_no_remedy || rarest > AMPLE_ROWS_PER_PARAMETER * parameters as f64 {
        return Ok(None);
    }
    let text = format!(
        "{loser} has too few rows for its {}, so it fits noise: the rarest class has {}.",
        counted(parameters, "parameter"),
        counted(rarest.round() as usize, "row")
    );
    let draft = |outcome| Draft {
        text,
        columns: Vec::new(),
        cause: Cause::TooFewRows,
        outcome,
    };
    Ok(remedy(study, &Change::Regularise)?.map(draft))
}

//! Reasons that lie in particular columns, shown by leaving them out or by taming them.

use super::change::Change;
use super::study::{Outcome, Study};
use super::suspects::{Suspect, quantiles};
use super::{Cause, Draft, oddity};
use crate::base::Result;
use crate::base::words::{brief, listed};
use crate::syntax::quote_name;

/// How many suspects are left out singly: at most, and even after one has closed enough.
const MAX_TRIED: usize = 8;
const MIN_TRIED: usize = 3;
/// How many of them are tried as the next column of a set.
const PARTNERS: usize = 4;
const MAX_COLUMNS: usize = 3;
/// A set that closes this share of the gap needs no more columns.
const ENOUGH: f64 = 0.6;
/// One more column must close this much more of the gap.
const WORTH_A_COLUMN: f64 = 0.1;
/// With less of the signal left, any two models would come close.
const LITTLE_SIGNAL: f64 = 1.0 / 3.0;
/// A gap that went with the signal explains less, so it counts for this much in the search.
const TRIVIAL_DISCOUNT: f64 = 0.6;
/// Clipping moves this share of the rows at each end.
const CLIPPED: f64 = 0.01;
/// A value is wild if it lies beyond the clipped range by this many times that range.
const WILD_RANGES: f64 = 2.0;
/// An upper tail is long if it reaches this many times as far from the median as the lower.
const LONG_TAIL: f64 = 2.0;
/// Two lines of 80 columns, less what indenting and wrapping take.
const MAX_TEXT: usize = 145;

#[derive(Clone)]
struct Omission {
    columns: Vec<String>,
    outcome: Outcome,
}

impl Omission {
    fn of(study: &Study, columns: Vec<String>) -> Result<Option<Self>> {
        let outcome = study.run(&Change::Without(columns.clone()))?;
        Ok(outcome.map(|outcome| Self { columns, outcome }))
    }

    fn takes_the_signal(&self) -> bool {
        self.outcome.signal < LITTLE_SIGNAL
    }

    fn merit(&self) -> f64 {
        self.outcome.share
            * if self.takes_the_signal() {
                TRIVIAL_DISCOUNT
            } else {
                1.0
            }
    }

    fn draft(self, study: &Study, loser: &str) -> Result<Draft> {
        let signal = match (self.takes_the_signal(), self.columns.len()) {
            (false, _) => "",
            (true, 1) => " Most of the signal goes with it too.",
            (true, _) => " Most of the signal goes with them too.",
        };
        let claim = format!("{loser} makes poorer use of");
        Ok(Draft {
            text: sentences(&claim, &self.columns, signal, study)?,
            columns: self.columns,
            cause: Cause::Columns,
            outcome: self.outcome,
        })
    }
}

/// The claim, the columns, what is odd about each while there is room, and the ending.
fn sentences(claim: &str, columns: &[String], ending: &str, study: &Study) -> Result<String> {
    let problem = &study.loser().problem;
    let mut text = format!("{claim} {}", listed(columns, MAX_COLUMNS));
    for column in columns {
        let Some(oddity) = oddity::describe(problem, &study.loser().model, column)? else {
            continue;
        };
        let longer = match columns {
            [_] => format!("{text}, which {oddity}"),
            _ => format!("{text}; {column} {oddity}"),
        };
        if longer.chars().count() + ending.len() <= MAX_TEXT {
            text = longer;
        }
    }
    Ok(format!("{text}.{ending}"))
}

/// The likeliest suspects left out one at a time, the best first.
fn singles(study: &Study, suspects: &[Suspect]) -> Result<Vec<Omission>> {
    let mut tried: Vec<Omission> = Vec::new();
    for suspect in suspects.iter().take(MAX_TRIED) {
        tried.extend(Omission::of(study, vec![suspect.column.clone()])?);
        if tried.len() >= MIN_TRIED && tried.iter().any(|single| single.merit() >= ENOUGH) {
            break;
        }
    }
    tried.sort_by(|a, b| b.merit().total_cmp(&a.merit()));
    Ok(tried)
}

/// Adds to the best single column, greedily, while that pays.
fn grown(study: &Study, singles: &[Omission]) -> Result<Omission> {
    let mut best = singles[0].clone();
    while best.outcome.share < ENOUGH && best.columns.len() < MAX_COLUMNS {
        let mut larger = Vec::new();
        let partners = singles
            .iter()
            .filter(|single| !best.columns.contains(&single.columns[0]));
        for partner in partners.take(PARTNERS) {
            larger.extend(Omission::of(
                study,
                [&best.columns[..], &partner.columns].concat(),
            )?);
        }
        match larger
            .into_iter()
            .max_by(|a, b| a.merit().total_cmp(&b.merit()))
        {
            Some(set) if set.merit() >= best.merit() + WORTH_A_COLUMN => best = set,
            _ => break,
        }
    }
    Ok(best)
}

/// A reason that keeps the column, clipped or as its logarithm, if that closes enough of the gap.
fn tamed(study: &Study, suspect: &Suspect, loser: &str) -> Result<Option<Draft>> {
    let Some(values) = &suspect.numbers else {
        return Ok(None);
    };
    let column = &suspect.column;
    let columns = vec![column.clone()];
    let name = quote_name(column);
    let replaced = |term: String| -> Result<Option<Outcome>> {
        let outcome = study.run(&Change::Replace {
            column: column.clone(),
            term,
        })?;
        Ok(outcome.filter(|outcome| outcome.share >= ENOUGH && outcome.signal >= LITTLE_SIGNAL))
    };
    let [least, low, median, high, most] =
        quantiles(values, [0.0, CLIPPED, 0.5, 1.0 - CLIPPED, 1.0]);
    let overhang = (most - high).max(low - least);
    // A formula takes no summaries of a column, so the ends are written out.
    let clipped = format!("min(max({name}, {}), {})", brief(low, 6), brief(high, 6));
    if high > low
        && overhang > WILD_RANGES * (high - low)
        && let Some(outcome) = replaced(clipped)?
    {
        let claim = format!("{loser} is misled by the extreme values of");
        let text = sentences(&claim, &columns, "", study)?;
        return Ok(Some(Draft {
            text,
            columns,
            cause: Cause::WildRows,
            outcome,
        }));
    }
    // A logarithm helps only with a long upper tail.
    if least < 0.0 || high - median <= LONG_TAIL * (median - low) {
        return Ok(None);
    }
    let function = if least > 0.0 { "log" } else { "log1p" };
    let Some(outcome) = replaced(format!("{function}({name})"))? else {
        return Ok(None);
    };
    let claim = format!("{loser} makes poorer use of");
    let text = sentences(
        &claim,
        &columns,
        " With its logarithm, they are closer.",
        study,
    )?;
    Ok(Some(Draft {
        text,
        columns,
        cause: Cause::Columns,
        outcome,
    }))
}

pub(super) fn reason(study: &Study, suspects: &[Suspect], loser: &str) -> Result<Option<Draft>> {
    let singles = singles(study, suspects)?;
    // The only column cannot be left out, but it can be tamed.
    let chief = match singles.first() {
        Some(single) => suspects
            .iter()
            .find(|suspect| suspect.column == single.columns[0]),
        None => suspects.first(),
    };
    if let Some(suspect) = chief
        && let Some(draft) = tamed(study, suspect, loser)?
    {
        return Ok(Some(draft));
    }
    if singles.is_empty() {
        return Ok(None);
    }
    grown(study, &singles)?.draft(study, loser).map(Some)
}

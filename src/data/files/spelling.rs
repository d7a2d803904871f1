//! Matches the levels of a new column to those that a model knows. Loading types each file on its
//! own, so the cell `01` may be text in one file and the number 1 in the next.

use super::cells::{self, DateOrder, Decimal};
use chrono::NaiveDateTime;
use polars::prelude::{PlHashMap, PlHashSet};

/// What a cell becomes in a column that is not text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Value {
    /// The bits of a number.
    Number(u64),
    Flag(bool),
    Moment(NaiveDateTime),
}

/// The values that each level could have loaded as. A date has two if no level shows whether days
/// or months come first.
fn values_of(levels: &[String]) -> Vec<Vec<Value>> {
    let orders = [DateOrder::DayFirst, DateOrder::MonthFirst];
    let dates_read = orders.map(|order| {
        levels
            .iter()
            .filter_map(|level| cells::moment(level, order))
            .count()
    });
    let values = |level: &String| {
        if let Some(number) =
            cells::number(level, Decimal::Point).or_else(|| cells::number(level, Decimal::Comma))
        {
            // Adding zero turns −0 into 0.
            return vec![Value::Number((number + 0.0).to_bits())];
        }
        let likely = (0..2).filter(|&side| dates_read[side] >= dates_read[1 - side]);
        let mut values: Vec<Value> = likely
            .filter_map(|side| cells::moment(level, orders[side]))
            .map(Value::Moment)
            .collect();
        values.dedup();
        values.extend(cells::flag(level).map(Value::Flag));
        values
    };
    levels.iter().map(values).collect()
}

/// Whether these levels are written as those of a column of numbers, truth values or dates are.
pub(crate) fn look_typed(levels: &[String]) -> bool {
    levels.iter().all(|level| {
        level
            .parse::<f64>()
            .is_ok_and(|number| number.to_string() == *level)
            || level.parse::<bool>().is_ok()
            || level
                .get(..10)
                .is_some_and(|date| date.parse::<chrono::NaiveDate>().is_ok())
    })
}

/// For each new level, the known levels that it may have been spelt as. Where both are text, only
/// the same text will do.
pub(in crate::data) fn spellings<'a>(
    new: &[String],
    new_is_text: bool,
    known: &'a [String],
    known_is_text: bool,
) -> Vec<Vec<&'a str>> {
    let by_text: PlHashSet<&str> = known.iter().map(String::as_str).collect();
    let mut by_value = PlHashMap::<Value, Vec<&str>>::default();
    if !new_is_text || !known_is_text {
        for (level, values) in known.iter().zip(values_of(known)) {
            for value in values {
                by_value.entry(value).or_default().push(level);
            }
        }
    }
    let values = if by_value.is_empty() {
        vec![Vec::new(); new.len()]
    } else {
        values_of(new)
    };
    let candidates = |(level, values): (&String, Vec<Value>)| {
        let same_text = by_text.get(level.as_str()).copied();
        let same_value: Vec<&str> = values
            .iter()
            .filter_map(|value| by_value.get(value))
            .flatten()
            .copied()
            .collect();
        // Text has kept its spelling, so it is never in doubt: it matches one level or none.
        let is_settled = new_is_text && (same_text.is_some() || same_value.len() > 1);
        if is_settled || same_value.is_empty() {
            same_text.into_iter().collect()
        } else {
            same_value
        }
    };
    new.iter().zip(values).map(candidates).collect()
}

/// The one known level that differs from `level` only in case, spaces, quotes or a final dot.
pub(in crate::data) fn near_match<'a>(level: &str, known: &'a [String]) -> Option<&'a str> {
    let bare = |text: &str| {
        text.to_lowercase()
            .replace([' ', '\u{a0}', '_', '"', '\''], "")
            .trim_end_matches('.')
            .to_owned()
    };
    let wanted = bare(level);
    let mut matches = known.iter().filter(|candidate| bare(candidate) == wanted);
    match (matches.next(), matches.next()) {
        (Some(only), None) => Some(only),
        _ => None,
    }
}

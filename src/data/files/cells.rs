//! What the text of one cell means.

use chrono::{DateTime, NaiveDate, NaiveDateTime};
use std::borrow::Cow;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// The usual marks of a missing value, and a spreadsheet's errors. `None` is a level.
pub(super) const MISSING: [&str; 16] = [
    "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?", "<NA>", "NaT", "#DIV/0!",
    "#VALUE!", "#REF!", "#NUM!", "#NAME?",
];

/// How SAS, Stata and SPSS write a missing number. In a column of text it is text.
pub(super) const MISSING_NUMBER: &str = ".";

/// Whether a cell would be a missing value in a column of numbers.
pub(super) fn is_gap(cell: &str) -> bool {
    cell.is_empty() || cell == MISSING_NUMBER || MISSING.contains(&cell)
}

/// Whether digits would lose something as a number: a zero or plus sign in front, or the end of a
/// long code.
pub(super) fn is_code(cell: &str) -> bool {
    let digits = cell.strip_prefix('+').unwrap_or(cell);
    let is_padded = digits.len() > 1 && digits.starts_with('0');
    // A sign before this many digits begins a telephone number.
    let is_telephone = digits.len() < cell.len() && digits.len() >= 8;
    digits.bytes().all(|byte| byte.is_ascii_digit())
        && (is_padded || is_telephone || digits.len() > f64::DIGITS as usize)
}

/// The mark between a number's whole part and its fraction. The other of the two may group
/// thousands.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// How to read a date whose year comes last.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum DateOrder {
    /// 31/01/2024
    DayFirst,
    /// 01/31/2024
    MonthFirst,
}

/// A number, in any of the ways that people and spreadsheets write one.
pub(super) fn number(cell: &str, decimal: Decimal) -> Option<f64> {
    let (mark, other) = if decimal == Decimal::Point {
        ('.', ',')
    } else {
        (',', '.')
    };
    if let Ok(value) = cell.parse::<f64>()
        && (decimal == Decimal::Point || !cell.contains('.'))
    {
        return Some(value).filter(|value| !value.is_nan());
    }
    let bracketed = cell
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'));
    let negative = bracketed
        .or_else(|| cell.strip_prefix(['-', '−']))
        .or_else(|| cell.strip_suffix('-'));
    let digits = negative.unwrap_or_else(|| cell.strip_prefix('+').unwrap_or(cell));
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let groups: Vec<&str> = whole
        .split([other, ' ', '\u{a0}', '\u{202f}', '\'', '’'])
        .collect();
    let grouped_well = groups.len() == 1
        || (1..=3).contains(&groups[0].len())
            && !groups[0].starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
    let plain = groups
        .iter()
        .all(|group| group.bytes().all(|byte| byte.is_ascii_digit()));
    if !(grouped_well && plain) {
        return None;
    }
    let value: f64 = format!("{}.{fraction}", groups.concat()).parse().ok()?;
    Some(if negative.is_some() { -value } else { value })
}

/// The number in a cell that may also hold a currency or a unit, such as `$1,200` or `45 %`.
pub(in crate::data) fn quantity(cell: &str) -> Option<f64> {
    let bare = cell
        .trim_start_matches(['$', '€', '£', '¥', ' '])
        .trim_end_matches(|c: char| !c.is_ascii_digit() && c != ')');
    [cell.trim(), bare]
        .into_iter()
        .find_map(|text| number(text, Decimal::Point).or_else(|| number(text, Decimal::Comma)))
}

pub(super) fn flag(cell: &str) -> Option<bool> {
    [false, true]
        .into_iter()
        .find(|flag| cell.eq_ignore_ascii_case(if *flag { "true" } else { "false" }))
}

/// A date, with a time if it has one. A time zone is turned into UTC.
pub(super) fn moment(cell: &str, order: DateOrder) -> Option<NaiveDateTime> {
    if !(8..=40).contains(&cell.len()) {
        return None;
    }
    let year_last = if order == DateOrder::DayFirst {
        ["%d/%m/%Y", "%d-%m-%Y"]
    } else {
        ["%m/%d/%Y", "%m-%d-%Y"]
    };
    let formats = [
        "%Y-%m-%d",
        "%Y/%m/%d",
        year_last[0],
        year_last[1],
        "%d.%m.%Y",
        "%d %B %Y",
        "%d-%B-%Y",
        "%B %d, %Y",
    ];
    // A year of two digits could be anything, and `%Y` would take it for the first century.
    let parse = |format: &str| {
        NaiveDate::parse_and_remainder(cell, format)
            .ok()
            .filter(|(date, _)| chrono::Datelike::year(date) >= 1000)
    };
    let (date, rest) = formats.into_iter().find_map(parse)?;
    let Some(time) = rest.strip_prefix([' ', 'T']) else {
        return rest.is_empty().then(|| date.into());
    };
    let local = time.parse().ok().or_else(|| {
        ["%I:%M:%S %p", "%I:%M %p"]
            .iter()
            .find_map(|format| chrono::NaiveTime::parse_from_str(time, format).ok())
    });
    let zoned = || {
        let stamp = format!("{date}T{time}");
        stamp
            .parse()
            .or_else(|_| DateTime::parse_from_str(&stamp, "%Y-%m-%dT%H:%M %#z"))
            .ok()
    };
    local
        .map(|time| date.and_time(time))
        .or_else(|| Some(zoned()?.naive_utc()))
}

/// Whether a cell holds a number, a truth value or a date, by any convention.
pub(super) fn is_typed(cell: &str) -> bool {
    [Decimal::Point, Decimal::Comma]
        .iter()
        .any(|&decimal| number(cell, decimal).is_some())
        || flag(cell).is_some()
        || [DateOrder::DayFirst, DateOrder::MonthFirst]
            .iter()
            .any(|&order| moment(cell, order).is_some())
}

/// Whether a spreadsheet would run this text, or loading would change it.
pub(super) fn is_fragile(text: &str) -> bool {
    let formula = text.starts_with(['=', '+', '-', '@'])
        && !matches!(text, "+" | "-")
        && !text.parse::<f64>().is_ok_and(f64::is_finite);
    formula
        || is_gap(text)
        || text.trim() != text
        || text.starts_with(['#', '\u{feff}'])
        || !text.is_ascii() && !is_nfc(text)
}

/// The text behind a spreadsheet's mark for "this is text", a leading apostrophe, if the cell has
/// one for a reason.
pub(super) fn unguarded(cell: &str) -> Option<&str> {
    let core = cell.trim_start_matches('\'');
    (core.len() < cell.len() && (is_fragile(core) || is_typed(core))).then(|| &cell[1..])
}

/// A cell trimmed, with its accents composed, so that text that looks the same is the same.
pub(super) fn tidy(cell: &str) -> Cow<'_, str> {
    let cell = cell.trim();
    if cell.is_ascii() || is_nfc(cell) {
        cell.into()
    } else {
        cell.nfc().collect::<String>().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_only_as_they_could_be_meant() {
        let both = |cell| (number(cell, Decimal::Point), number(cell, Decimal::Comma));
        assert_eq!(both("1,000"), (Some(1000.0), Some(1.0)));
        assert_eq!(
            [both("1,5"), both("0,125"), both("1.234,5")],
            [(None, Some(1.5)), (None, Some(0.125)), (None, Some(1234.5))]
        );
        assert_eq!(
            [both("−1,000.25"), both("(2.5)"), both("1.5e-3")],
            [
                (Some(-1000.25), None),
                (Some(-2.5), None),
                (Some(0.0015), None)
            ]
        );
        assert_eq!(
            [both("1 234"), both("1,5e2")],
            [(Some(1234.0), Some(1234.0)), (None, Some(150.0))]
        );
        assert!(
            ["1,2,3", "4o.5", "-", "()", ".", "12 3", "1-2"]
                .into_iter()
                .all(|cell| both(cell) == (None, None))
        );
    }
}

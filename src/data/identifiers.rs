//! Recognises columns that name rows, by their names and by their numbers.

use super::coded::Coded;
use super::kind::{Kind, kind_of};
use super::numbers;
use crate::base::Result;
use polars::prelude::{PlHashSet, Series};

/// Fewer different values than this are a category or a quantity, whatever their name.
pub(super) const MIN_IDENTIFIERS: usize = 20;

/// A shorter run of 1, 2, 3… may well be a dose or a day.
const MIN_COUNTED_ROWS: usize = 50;

/// The first rows, which nearly always settle whether a column has many values.
const FIRST_ROWS: usize = 1_000;

/// Words that mark an identifier wherever they stand in a name.
const MARKS: [&str; 4] = ["id", "uid", "uuid", "guid"];

/// Words that are an identifier's whole name.
const WHOLE_NAMES: &str = "# nr identifier subject subj patient participant respondent person \
    individual customer client user";

/// What is commonly numbered. One of these and then one of [`ENDINGS`] is an identifier's name,
/// spaced or not.
const THINGS: &str = "id subject subj usubj sub patient pat participant respondent resp person \
    pers individual customer cust client user member employee emp student child family fam \
    household hh passenger account acct case record row obs sample serial order invoice ticket \
    transaction loan policy claim product item school class teacher study site store firm company \
    player session visit movie";

const ENDINGS: [&str; 7] = ["id", "no", "nr", "num", "number", "key", "#"];

/// Last words that may also name a quantity, as in `heat_index`, so they count only over a
/// numbering of the rows.
const WEAK_ENDINGS: [&str; 12] = [
    "no", "nr", "num", "number", "key", "#", "index", "idx", "row", "rownames", "obs", "case",
];

/// The words of a name, in lower case and without digits: `PassengerId2` has `passenger` and `id`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in name.chars() {
        if letter == '#' || letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() || letter == '#' {
            letter
        } else {
            ' '
        });
        previous = letter;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn is_identifier_name(name: &str, words: &[String]) -> bool {
    let is_thing = |word: &str| THINGS.split_whitespace().any(|thing| thing == word);
    let is_numbered_thing = |text: &str| {
        ENDINGS
            .iter()
            .filter_map(|ending| text.strip_suffix(ending))
            .any(is_thing)
    };
    // The whole name is taken with its digits, since `patient1`, `patient2`… are columns of
    // measurements.
    WHOLE_NAMES
        .split(' ')
        .any(|whole| whole.eq_ignore_ascii_case(name.trim()))
        || words.iter().any(|word| MARKS.contains(&word.as_str()))
        || words.last().is_some_and(|last| is_numbered_thing(last))
        || is_numbered_thing(&words[words.len().saturating_sub(2)..].concat())
}

fn is_whole(column: &Series) -> Result<bool> {
    let mut whole = true;
    if !column.dtype().is_integer() {
        numbers::for_each_piece(column, Some(0.0), |_, values| {
            whole = whole && values.iter().all(|value| value.fract() == 0.0);
        })?;
    }
    Ok(whole)
}

fn has_many_values(column: &Series) -> Result<bool> {
    let has_many =
        |part: &Series| -> Result<bool> { Ok(Coded::of(part)?.levels.len() >= MIN_IDENTIFIERS) };
    Ok(has_many(&column.head(Some(FIRST_ROWS)))? || has_many(column)?)
}

/// Whether no value repeats and they lie as close together as row numbers do, even after some rows
/// were removed.
fn is_numbering(column: &Series) -> Result<bool> {
    let values = numbers::to_vec(column)?;
    let low = values.iter().copied().fold(f64::INFINITY, f64::min);
    let high = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut seen = PlHashSet::default();
    Ok(high - low < 2.0 * values.len() as f64
        && values.iter().all(|value| seen.insert(value.to_bits())))
}

/// Whether a column has an identifier's name, and the values to match: many, and text or whole
/// numbers.
pub(super) fn is_named_identifier(column: &Series) -> Result<bool> {
    let words = words(column.name());
    let kind = kind_of(column.dtype());
    let is_plain_number = kind == Kind::Number && !column.dtype().is_temporal();
    if is_identifier_name(column.name(), &words) {
        return Ok((kind == Kind::Text || is_plain_number && is_whole(column)?)
            && has_many_values(column)?);
    }
    let is_weak_name = words
        .last()
        .is_some_and(|last| WEAK_ENDINGS.contains(&last.as_str()));
    Ok(is_weak_name
        && is_plain_number
        && is_whole(column)?
        && has_many_values(column)?
        && is_numbering(column)?)
}

/// Whether a long column only counts its rows, from 0 or from 1.
pub(super) fn counts_rows(column: &Series) -> Result<bool> {
    if column.len() < MIN_COUNTED_ROWS || !column.dtype().is_primitive_numeric() {
        return Ok(false);
    }
    let first = match numbers::to_vec(&column.head(Some(2)))?[..] {
        [0.0, 1.0] => 0,
        [1.0, 2.0] => 1,
        _ => return Ok(false),
    };
    let mut counts = true;
    numbers::for_each_piece(column, Some(f64::NAN), |start, values| {
        counts = counts
            && values
                .iter()
                .zip(first + start..)
                .all(|(&value, count)| value == count as f64);
    })?;
    Ok(counts)
}

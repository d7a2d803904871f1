//! What keeps a column from being an input as it is, and how to say so.

use super::coded::Coded;
use super::files::quantity;
use super::identifiers::MIN_IDENTIFIERS;
use super::wrapper::unwrapped;
use crate::base::words::{count, shortened};
use crate::syntax::{Expr, Node};
use polars::prelude::PlHashMap;

/// Text with more levels than this is never taken as categories unasked.
pub(super) const MAX_PLAIN_LEVELS: usize = 1_000;

/// Up to this many levels, a column that the formula names is taken as categories, however seldom
/// they repeat.
const MAX_NAMED_RARE_LEVELS: usize = 100;

/// From this many rows, text that never repeats is a name for each row.
const MIN_UNIQUE_LEVELS: usize = 10;

/// Text is meant as numbers when this share of its different values are numbers.
const MIN_NUMBER_SHARE: f64 = 0.9;

/// `.` makes at most this share of a column's cells missing in order to read it as numbers.
const MAX_SPOILT_SHARE: f64 = 0.05;

/// Digits with more different endings than this, as in `0002-ORFBO`, are codes and not numbers with
/// units.
const MAX_UNITS: usize = 4;

/// Values with more words than this, on average, are prose and not names.
const MAX_NAME_WORDS: usize = 4;

/// Labels up to this long are codes, in which case may matter, as in the genotypes `Aa` and `aa`.
const MAX_CODE_LETTERS: usize = 2;

/// The terminal cells that a quoted cell may take.
const CELL_WIDTH: usize = 30;

/// How an input came into a formula. The user's own choice gets the benefit of the doubt.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Named,
    Dot,
}

#[derive(Clone, PartialEq)]
pub(super) enum Flaw {
    /// An identifier's name over many values. A formula may still name it.
    IdentifierName {
        is_text: bool,
    },
    /// A row index, or a first column that counts the rows. A formula may still name it.
    RowNumbers {
        is_text: bool,
    },
    /// Text that seldom repeats.
    Identifier,
    FreeText,
    ManyLevels,
    Empty,
    /// Lists, structures or bytes.
    OtherType,
    /// The file could be read in two ways. It holds the loader's message.
    Unclear(String),
    Infinite {
        row: usize,
    },
    /// Text that is nearly all numbers. If it `is_plain`, `number` reads it rightly and loses few
    /// cells.
    Numbers {
        row: usize,
        cell: String,
        is_plain: bool,
    },
    /// Numbers in different units, with a cell of each of two.
    MixedUnits(String, String),
    /// Two labels that differ only in case.
    Case {
        first: String,
        second: String,
        are_codes: bool,
    },
    /// Missing in so many rows that too few would be left.
    Gaps {
        rows: usize,
    },
}

/// The unit or currency of a cell, such as `kg` or `$`, the same in the singular and the plural.
fn unit(cell: &str) -> String {
    if cell.parse::<f64>().is_ok() {
        return String::new();
    }
    let unit: String = cell
        .to_lowercase()
        .chars()
        .filter(|&c| c.is_alphabetic() || "%$€£¥".contains(c))
        .collect();
    // A short unit keeps its `s`, since `ms` is not `m`.
    unit.strip_suffix('s')
        .filter(|singular| singular.len() > 2)
        .unwrap_or(&unit)
        .to_owned()
}

/// Whether a cell starts as a postcode or a serial number may, and a quantity does not: `007`.
fn is_padded(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..])
}

/// Whether a cell's commas can only be groups of thousands, so that `1,250` beside it is not 1.25.
fn has_no_decimal_comma(cell: &str) -> bool {
    cell.split(',')
        .skip(1)
        .all(|group| group.bytes().take_while(u8::is_ascii_digit).count() == 3)
}

/// The flaw of text that is meant as numbers, if this is such text.
fn number_flaw(coded: &Coded) -> Option<Flaw> {
    let levels = &coded.levels;
    if levels.len() <= MIN_IDENTIFIERS {
        return None;
    }
    let is_number: Vec<bool> = levels
        .iter()
        .map(|level| quantity(level).is_some())
        .collect();
    let numbers = || {
        levels
            .iter()
            .zip(&is_number)
            .filter(|(_, is_number)| **is_number)
            .map(|(level, _)| level)
    };
    let are_codes = numbers().any(|level| is_padded(level))
        && !numbers().any(|level| level.contains(['.', ',']));
    if (numbers().count() as f64) < MIN_NUMBER_SHARE * levels.len() as f64 || are_codes {
        return None;
    }
    let mut units: Vec<(String, &String)> = Vec::new();
    for level in numbers() {
        let unit = unit(level);
        if units.iter().all(|(known, _)| *known != unit) {
            units.push((unit, level));
        }
        if units.len() > MAX_UNITS {
            return None;
        }
    }
    if let [(_, first), (_, second), ..] = units[..] {
        return Some(Flaw::MixedUnits(
            shortened(first, CELL_WIDTH),
            shortened(second, CELL_WIDTH),
        ));
    }

    let counts = coded.counts();
    let spoilt: usize = counts
        .iter()
        .zip(&is_number)
        .filter(|(_, is_number)| !**is_number)
        .map(|(rows, _)| rows)
        .sum();
    // Bare digits that were kept as text may be codes, such as postcodes.
    let may_be_codes = levels
        .iter()
        .all(|level| level.bytes().all(|byte| byte.is_ascii_digit()));
    let is_plain = !may_be_codes
        && spoilt as f64 <= MAX_SPOILT_SHARE * counts.iter().sum::<usize>() as f64
        && numbers().all(|level| {
            has_no_decimal_comma(level) && quantity(level).is_some_and(f64::is_finite)
        });
    let odd = is_number.iter().position(|is_number| !is_number);
    let odd = odd
        .or_else(|| {
            levels
                .iter()
                .position(|level| level.parse::<f64>().is_err())
        })
        .unwrap_or(0);
    let row = coded
        .codes
        .iter()
        .position(|&code| code as usize == odd)
        .unwrap_or(0);
    Some(Flaw::Numbers {
        row,
        cell: shortened(&levels[odd], CELL_WIDTH),
        is_plain,
    })
}

/// The flaw of text with too many different values to be categories. `rows` counts those that have
/// a value.
fn variety_flaw(levels: &[String], rows: usize, origin: Origin) -> Option<Flaw> {
    let seldom_repeats = 2 * levels.len() > rows;
    let is_enough = match origin {
        Origin::Named => levels.len() > MAX_NAMED_RARE_LEVELS,
        Origin::Dot => {
            levels.len() >= MIN_IDENTIFIERS || levels.len() == rows && rows >= MIN_UNIQUE_LEVELS
        }
    };
    if !(seldom_repeats && is_enough) {
        return (levels.len() > MAX_PLAIN_LEVELS).then_some(Flaw::ManyLevels);
    }
    let words: usize = levels
        .iter()
        .map(|level| level.split_whitespace().count())
        .sum();
    Some(if words > MAX_NAME_WORDS * levels.len() {
        Flaw::FreeText
    } else {
        Flaw::Identifier
    })
}

fn case_flaw(levels: &[String]) -> Option<Flaw> {
    let mut by_lower_case = PlHashMap::default();
    let (first, second) = levels
        .iter()
        .find_map(|level| Some((by_lower_case.insert(level.to_lowercase(), level)?, level)))?;
    let are_codes = levels
        .iter()
        .all(|level| level.chars().count() <= MAX_CODE_LETTERS);
    Some(Flaw::Case {
        first: first.clone(),
        second: second.clone(),
        are_codes,
    })
}

/// `function(argument)`.
pub(super) fn applied(function: &str, argument: &Expr) -> Expr {
    let node = Node::Call {
        function: function.to_owned(),
        arguments: vec![argument.clone()],
        options: Vec::new(),
    };
    Expr {
        node,
        span: argument.span.clone(),
    }
}

impl Flaw {
    /// The flaw of text that was surely not meant as categories. `rows` counts those that have a
    /// value.
    pub fn of_text(coded: &Coded, rows: usize, origin: Origin) -> Option<Self> {
        number_flaw(coded)
            .or_else(|| variety_flaw(&coded.levels, rows, origin))
            .or_else(|| case_flaw(&coded.levels))
    }

    pub fn is_identifier(&self) -> bool {
        matches!(self, Self::IdentifierName { .. } | Self::Identifier)
    }

    /// The input that was surely meant, if there is one.
    pub fn mended(&self, expr: &Expr) -> Option<Expr> {
        match self {
            Self::Numbers { is_plain: true, .. } => Some(applied("number", expr)),
            Self::Case { are_codes, .. } => {
                Some(applied(if *are_codes { "factor" } else { "lower" }, expr))
            }
            _ => None,
        }
    }

    /// The cause as a sentence about `expr`, with the ways to use it anyway.
    pub fn explained(&self, expr: &Expr) -> String {
        let name = expr.label();
        let as_categories = format!("`lump({expr})` or `factor({expr})` takes it as categories");
        match self {
            Self::IdentifierName { .. } | Self::RowNumbers { .. } | Self::Identifier => {
                format!(
                    "`{name}` looks like an identifier, since its values seldom repeat; \
                     {as_categories}"
                )
            }
            Self::FreeText => {
                format!("`{name}` looks like free text or an identifier; {as_categories}")
            }
            Self::ManyLevels => {
                format!(
                    "`{name}` has over {} different values, like an identifier; {as_categories}",
                    count(MAX_PLAIN_LEVELS)
                )
            }
            Self::Empty => format!("`{name}` is missing in every row"),
            Self::OtherType => {
                format!("`{name}` holds lists or other values that cannot be computed with")
            }
            Self::Unclear(message) => message.clone(),
            Self::Infinite { row } => format!(
                "`{name}` is infinite in row {}; correct it, or drop such rows with \
                 `filter abs({}) < 1e300`",
                count(row + 1),
                unwrapped(expr).unwrap_or(expr)
            ),
            Self::Numbers { row, cell, .. } => format!(
                "`{name}` looks like numbers but is text, as in row {}: \"{cell}\"; \
                 `number({expr})` drops any unit and makes the other text missing, and \
                 `factor({expr})` takes it as categories",
                count(row + 1)
            ),
            Self::MixedUnits(first, second) => format!(
                "`{name}` looks like numbers in different units, as in \"{first}\" and \
                 \"{second}\"; correct the file, or write `number({expr})` if the units do not \
                 matter"
            ),
            Self::Case { first, second, .. } => format!(
                "`{name}` has labels that differ only in case, \"{first}\" and \"{second}\"; \
                 `lower({expr})` merges them, and `factor({expr})` keeps them apart"
            ),
            Self::Gaps { rows } => format!(
                "`{name}` is missing in {}",
                crate::base::words::counted(*rows, "row")
            ),
        }
    }
}

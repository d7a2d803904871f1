//! Weka's ARFF, dense or sparse: `@attribute` lines that declare the columns, then `@data` and a
//! line for each row.

use super::labelled::narrowed;
use super::{Load, Loaded};
use crate::base::words::{counted, listed};
use crate::base::{Error, Result, bail, ensure, limits};
use crate::data::{dates, ordered};
use polars::prelude::*;
use std::borrow::Cow;

/// The name of the column that takes the `{2.5}` after a row.
const WEIGHT: &str = "instance_weight";

/// The lines that say something, each with its number.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..)
        .zip(text.lines().map(str::trim))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('%'))
}

/// What follows a keyword, which may be in any case.
fn after<'a>(keyword: &str, line: &'a str) -> Option<&'a str> {
    let (start, rest) = line.split_at_checked(keyword.len())?;
    (start.eq_ignore_ascii_case(keyword) && !rest.starts_with(|c: char| !c.is_whitespace()))
        .then(|| rest.trim())
}

pub(super) fn opens(text: &str) -> bool {
    lines(text)
        .next()
        .is_some_and(|(_, line)| after("@relation", line).is_some())
}

/// Takes a quoted value, or a bare one up to where `ends` holds. A bare `?` is missing.
fn value<'a>(rest: &mut &'a str, ends: impl Fn(char) -> bool) -> Result<Option<Cow<'a, str>>> {
    let text = rest.trim_start();
    let Some(quote) = text
        .chars()
        .next()
        .filter(|first| matches!(first, '\'' | '"'))
    else {
        let (bare, remainder) = text.split_at(text.find(ends).unwrap_or(text.len()));
        *rest = remainder;
        return Ok(Some(bare.trim_end())
            .filter(|bare| !matches!(*bare, "?" | ""))
            .map(Cow::from));
    };
    let mut quoted = String::new();
    let mut chars = text[1..].chars();
    while let Some(c) = chars.next() {
        match c {
            _ if c == quote => {
                *rest = chars.as_str();
                return Ok(Some(quoted.into()));
            }
            '\\' => quoted.extend(chars.next().map(|escaped| match escaped {
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                other => other,
            })),
            _ => quoted.push(c),
        }
    }
    bail!("a quote is never closed")
}

/// Takes items between commas or tabs, up to a brace, a comment or the line's end.
fn items<'a, T>(rest: &mut &'a str, item: impl Fn(&mut &'a str) -> Result<T>) -> Result<Vec<T>> {
    let mut found = Vec::new();
    loop {
        *rest = rest.trim_start();
        if rest.is_empty() || rest.starts_with(['{', '}', '%']) {
            return Ok(found);
        }
        found.push(item(rest)?);
        *rest = rest.trim_start();
        *rest = rest.strip_prefix(',').unwrap_or(rest);
    }
}

fn cell<'a>(rest: &mut &'a str) -> Result<Option<Cow<'a, str>>> {
    value(rest, |c| matches!(c, ',' | '\t' | '}' | '%'))
}

enum Cells<'a> {
    Numbers(Vec<f64>),
    Nominal {
        order: PlIndexSet<String>,
        codes: Vec<u32>,
    },
    Texts(Vec<Option<Cow<'a, str>>>),
    Dates(Vec<Option<Cow<'a, str>>>),
}

struct Attribute<'a> {
    name: String,
    cells: Cells<'a>,
}

impl<'a> Attribute<'a> {
    fn declared(mut rest: &str) -> Result<Self> {
        let name = value(&mut rest, |c| c.is_whitespace() || c == '{')?
            .unwrap_or_default()
            .into_owned();
        let kind = rest
            .trim()
            .split([' ', '\t', '[', '%'])
            .next()
            .unwrap_or_default()
            .to_lowercase();
        let cells = match (rest.trim().strip_prefix('{'), kind.as_str()) {
            (Some(mut list), _) => {
                let order = items(&mut list, cell)?
                    .into_iter()
                    .flatten()
                    .map(Cow::into_owned)
                    .collect();
                Cells::Nominal {
                    order,
                    codes: Vec::new(),
                }
            }
            (_, "numeric" | "real" | "integer") => Cells::Numbers(Vec::new()),
            (_, "string") => Cells::Texts(Vec::new()),
            (_, "date") => Cells::Dates(Vec::new()),
            _ => bail!(
                "`{name}` has the type `{kind}`, and only numeric, nominal, string and date are \
                 read"
            ),
        };
        Ok(Self { name, cells })
    }

    fn push(&mut self, cell: Option<Cow<'a, str>>) -> Result<()> {
        let name = &self.name;
        match (&mut self.cells, cell) {
            (Cells::Texts(texts) | Cells::Dates(texts), cell) => texts.push(cell),
            (Cells::Numbers(numbers), None) => numbers.push(f64::NAN),
            (Cells::Numbers(numbers), Some(cell)) => {
                let Ok(number) = cell.parse() else {
                    bail!("`{name}` is numeric, but holds \"{cell}\"")
                };
                numbers.push(number);
            }
            (Cells::Nominal { codes, .. }, None) => codes.push(crate::numeric::MISSING),
            (Cells::Nominal { order, codes }, Some(cell)) => {
                let Some(code) = order.get_index_of(&*cell) else {
                    bail!(
                        "`{name}` holds \"{cell}\", which is not among its values ({})",
                        listed(&*order, 6)
                    )
                };
                codes.push(code as u32);
            }
        }
        Ok(())
    }

    /// What a sparse row leaves out is zero, which for a nominal attribute is its first value.
    fn push_zero(&mut self) {
        match &mut self.cells {
            Cells::Numbers(numbers) => numbers.push(0.0),
            Cells::Nominal { codes, .. } => codes.push(0),
            Cells::Texts(texts) | Cells::Dates(texts) => texts.push(None),
        }
    }

    fn into_series(self) -> Result<Series> {
        let text = |cells: &[Option<Cow<str>>]| {
            StringChunked::from_iter_options(
                self.name.as_str().into(),
                cells.iter().map(Option::as_deref),
            )
            .into_series()
        };
        match self.cells {
            Cells::Numbers(numbers) => narrowed(&self.name, numbers),
            Cells::Nominal { order, codes } => {
                let coded = crate::data::coded::Coded {
                    codes: codes.into(),
                    levels: order.into_iter().collect(),
                };
                ordered::with_order(&coded.to_series(&self.name), &coded.levels)
            }
            Cells::Texts(cells) => Ok(text(&cells)),
            Cells::Dates(cells) => {
                let days_of = |cell: &Option<Cow<str>>| {
                    cell.as_deref().map_or(Some(f64::NAN), dates::parse_days)
                };
                // Dates in a pattern other than ISO's stay text.
                let days = cells.iter().map(days_of).collect::<Option<Vec<f64>>>();
                days.map_or_else(
                    || Ok(text(&cells)),
                    |days| dates::to_series(&self.name, days),
                )
            }
        }
    }
}

/// Adds one row to the attributes, and gives its weight.
fn read_row<'a>(mut rest: &'a str, attributes: &mut [Attribute<'a>]) -> Result<f64> {
    if let Some(pairs) = rest.strip_prefix('{') {
        rest = pairs;
        let pair = |rest: &mut &'a str| {
            let place =
                value(rest, char::is_whitespace)?.and_then(|place| place.parse::<usize>().ok());
            Ok((place.unwrap_or(usize::MAX), cell(rest)?))
        };
        let mut pairs = items(&mut rest, pair)?;
        pairs.sort_by_key(|(place, _)| *place);
        let mut pairs = pairs.into_iter().peekable();
        for (place, attribute) in attributes.iter_mut().enumerate() {
            match pairs.next_if(|(given, _)| *given == place) {
                Some((_, cell)) => attribute.push(cell)?,
                None => attribute.push_zero(),
            }
        }
        ensure!(
            pairs.next().is_none(),
            "an index is repeated, or is that of no attribute"
        );
        let Some(remainder) = rest.strip_prefix('}') else {
            bail!("a brace is never closed")
        };
        rest = remainder.trim_start_matches([',', ' ', '\t']);
    } else {
        let cells = items(&mut rest, cell)?;
        let declared = counted(attributes.len(), "attribute");
        ensure!(
            cells.len() == attributes.len(),
            "it has {} for {declared}",
            counted(cells.len(), "value")
        );
        attributes
            .iter_mut()
            .zip(cells)
            .try_for_each(|(attribute, cell)| attribute.push(cell))?;
    }
    let Some(mut weight) = rest.strip_prefix('{') else {
        return Ok(1.0);
    };
    cell(&mut weight)?
        .and_then(|weight| weight.parse().ok())
        .ok_or_else(|| Error::new("its weight is no number"))
}

pub(super) fn read(text: &str, options: &Load) -> Result<Loaded> {
    let on_line = |number: usize, error: Error| {
        Error::new(format!(
            "line {number}: {}; mend that line",
            error.message()
        ))
    };
    let mut lines = lines(text).skip(1);
    let mut attributes = Vec::new();
    for (number, line) in lines
        .by_ref()
        .take_while(|(_, line)| after("@data", line).is_none())
    {
        let declaration = after("@attribute", line)
            .ok_or_else(|| Error::new("`@attribute` or `@data` was expected"));
        attributes.push(
            declaration
                .and_then(Attribute::declared)
                .map_err(|error| on_line(number, error))?,
        );
    }
    let rows: Vec<(usize, &str)> = lines.collect();
    // A small sparse file can stand for a very large table.
    limits::fits_in_memory(
        rows.len() as f64 * attributes.len() as f64,
        "this table",
        "load a part of it",
    )?;
    let read =
        |&(number, line)| read_row(line, &mut attributes).map_err(|error| on_line(number, error));
    let weights = rows.iter().map(read).collect::<Result<Vec<f64>>>()?;
    let is_weighted = weights.iter().any(|&weight| weight != 1.0);
    if is_weighted {
        attributes.push(Attribute {
            name: WEIGHT.into(),
            cells: Cells::Numbers(weights),
        });
    }
    let columns = attributes
        .into_iter()
        .map(|attribute| Ok(attribute.into_series()?.into()))
        .collect::<Result<_>>()?;
    let mut loaded = options.typed("ARFF", DataFrame::new_infer_height(columns))?;
    if is_weighted {
        loaded.notes.push(format!(
            "The rows' weights are in {WEIGHT}; a model uses them with `weights={WEIGHT}`."
        ));
    }
    Ok(loaded)
}

//! One input of a formula, read from a frame and checked.

use super::coded::Coded;
use super::files::quantity;
use super::frame::{Kind, kind_of};
use super::{Frame, numbers};
use crate::base::words::count;
use crate::base::{Result, bail, limits};
use crate::numeric::MISSING;
use crate::syntax::{Expr, Node};
use polars::prelude::Series;

pub(crate) enum Input {
    Numbers(Series),
    Categories(Coded),
}

/// What `factor(x)` or `lump(x, min=10)` asks for.
pub(super) struct Wrapper<'a> {
    pub inner: &'a Expr,
    /// Levels with fewer rows than this are pooled.
    pub least_rows: f64,
}

pub(super) fn wrapper(expr: &Expr) -> Result<Option<Wrapper<'_>>> {
    let Node::Call { function, arguments, options } = &expr.node else { return Ok(None) };
    let least_rows = match (function.as_str(), arguments.len(), options.as_slice()) {
        ("factor", 1, []) => Some(0.0),
        ("lump", 1, []) => Some(10.0),
        ("lump", 1, [(key, min)]) if key == "min" => min.as_number().filter(|min| *min >= 1.0),
        ("factor", ..) => bail!(at expr.span, "write it as `factor(x)`"),
        ("lump", ..) => None,
        _ => return Ok(None),
    };
    let Some(least_rows) = least_rows else {
        bail!(at expr.span, "write it as `lump(x, min=10)`, with a `min` of 1 or more")
    };
    Ok(Some(Wrapper { inner: &arguments[0], least_rows }))
}

/// The values of `expr`, or of what it wraps, and whether it was wrapped.
fn read_column(frame: &Frame, expr: &Expr) -> Result<(Series, bool)> {
    let wrapper = wrapper(expr)?;
    let column = frame.compute(wrapper.as_ref().map_or(expr, |wrapper| wrapper.inner))?;
    let known_finite =
        matches!(&expr.node, Node::Name(_)) && !frame.facts.infinite.iter().any(|name| name == column.name());
    if column.dtype().is_float() && !known_finite {
        let mut first = None;
        numbers::for_each_piece(&column, Some(f64::NAN), |start, values| {
            first = first.or_else(|| values.iter().position(|value| value.is_infinite()).map(|offset| start + offset));
        })?;
        if let Some(row) = first {
            bail!(at expr.span, "`{}` is infinite in row {} of {}; correct it, or drop such rows with `filter abs({expr}) < 1e300`",
                expr.label(), count(row + 1), frame.name());
        }
    }
    Ok((column, wrapper.is_some()))
}

/// A column's levels, unless it is text that was surely not meant as categories. `factor` or `lump` says that it was.
fn categories(column: &Series, expr: &Expr, wrapped: bool) -> Result<Coded> {
    let (coded, name) = (Coded::of(column)?, expr.label());
    let (levels, rows) = (&coded.levels, column.len() - column.null_count());
    if wrapped || kind_of(column.dtype()) != Kind::Text {
        return Ok(coded);
    }
    if levels.len() > 20 && 10 * levels.iter().filter(|level| quantity(level).is_some()).count() >= 9 * levels.len() {
        let odd = levels
            .iter()
            .position(|level| quantity(level).is_none())
            .or_else(|| levels.iter().position(|level| level.parse::<f64>().is_err()))
            .unwrap_or(0);
        let row = coded.codes.iter().position(|&code| code as usize == odd).unwrap_or(0);
        bail!(at expr.span, "`{name}` looks like numbers but is text, as in row {}: \"{}\". Correct the file, or write `number({expr})` \
            to make such values missing or drop their units, or `factor({expr})` for categories", count(row + 1), levels[odd]);
    }
    if levels.len() > 1000 || levels.len() > 100 && 2 * levels.len() > rows {
        bail!(at expr.span, "`{name}` looks like an identifier, with {} different values in {} rows; leave it out, as in `y ~ . - {expr}`, \
            or write `lump({expr})` or `factor({expr})`", count(levels.len()), count(rows));
    }
    let mut by_lower_case = std::collections::HashMap::new();
    if let Some((first, second)) =
        levels.iter().find_map(|level| Some((by_lower_case.insert(level.to_lowercase(), level)?, level)))
    {
        bail!(at expr.span, "`{name}` has labels that differ only in case, \"{first}\" and \"{second}\"; write `lower({expr})` to merge them, \
            or `factor({expr})` to keep them apart");
    }
    Ok(coded)
}

impl Input {
    /// Reads an input to learn from: text and truth values become categories.
    pub fn read(frame: &Frame, expr: &Expr) -> Result<Self> {
        let (column, wrapped) = read_column(frame, expr)?;
        if !wrapped && matches!(kind_of(column.dtype()), Kind::Number | Kind::Date) {
            return Ok(Self::Numbers(column));
        }
        Ok(Self::Categories(categories(&column, expr, wrapped)?))
    }

    /// Reads an input that a model already knows as categories, or as numbers.
    pub fn read_as(frame: &Frame, expr: &Expr, categories: bool) -> Result<Self> {
        let (column, _) = read_column(frame, expr)?;
        if categories {
            return Ok(Self::Categories(Coded::of(&column)?));
        }
        if kind_of(column.dtype()) == Kind::Text {
            // Only a column with no values at all may pass: it has no type of its own.
            if column.null_count() < column.len() {
                super::compute::evaluate(frame, expr)?
                    .into_numbers(expr)
                    .map_err(|error| error.during(format!("in {}", frame.name())))?;
            }
        }
        Ok(Self::Numbers(column))
    }

    pub fn missing_count(&self) -> usize {
        match self {
            Self::Numbers(column) => column.null_count(),
            Self::Categories(coded) => coded.codes.iter().filter(|&&code| code == MISSING).count(),
        }
    }

    /// Clears `usable` in the rows where this is missing.
    pub fn mark_missing(&self, usable: &mut [bool]) {
        match self {
            Self::Numbers(column) => {
                let mut start = 0;
                for chunk in column.chunks() {
                    if let Some(valid) = chunk.validity() {
                        (!valid).true_idx_iter().for_each(|row| usable[start + row] = false);
                    }
                    start += chunk.len();
                }
            }
            Self::Categories(coded) => {
                usable.iter_mut().zip(coded.codes.iter()).for_each(|(usable, &code)| *usable &= code != MISSING)
            }
        }
    }
}

/// Reads the left side of a formula as classes.
pub(crate) fn read_target(frame: &Frame, expr: &Expr) -> Result<Coded> {
    let (column, wrapped) = read_column(frame, expr)?;
    let (coded, name) = (categories(&column, expr, wrapped)?, expr.label());
    let fractional = !wrapped && (column.dtype().is_float() || column.dtype().is_decimal());
    if let Some(code) = coded.levels.iter().position(|level| fractional && level.contains('.')) {
        let row = coded.codes.iter().position(|&found| found as usize == code).unwrap_or(0);
        let value = &coded.levels[code];
        bail!(at expr.span, "the target `{name}` has fractions ({value} in row {}), so it is a quantity and not a class; \
            predict a comparison, as in `{expr} > {} ~ .`, or write `factor({expr})`", count(row + 1), coded.levels[coded.levels.len() / 2]);
    }
    let what = format!("classes in `{name}`");
    limits::at_most(coded.levels.len(), limits::CLASSES, &what, "predict a column with fewer values, or a comparison")
        .map_err(|error| error.at(&expr.span))?;
    Ok(coded)
}

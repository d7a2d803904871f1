//! One input of a formula, read from a frame and checked.

use super::coded::Coded;
use super::flaw::{Flaw, Origin};
use super::kind::{Kind, kind_of};
use super::wrapper::{Treatment, wrapper};
use super::{Frame, cut, numbers};
use crate::base::words::count;
use crate::base::{Error, Result, bail, limits};
use crate::numeric::MISSING;
use crate::syntax::{Expr, Node};
use polars::prelude::{DataType, IdxCa, Series};
use std::sync::Arc;

#[derive(Clone)]
pub(crate) enum Input {
    Numbers(Series),
    Categories(Coded),
}

/// The values of `expr`, or of what it wraps, and whether the wrapper asks for categories. A `cut`
/// gives its intervals.
pub(super) fn read_values(frame: &Frame, expr: &Expr) -> Result<(Series, bool)> {
    let Some(wrapper) = wrapper(expr)? else {
        return Ok((frame.compute(expr)?, false));
    };
    let column = match &wrapper.treatment {
        Treatment::Categories { .. } => frame.compute(wrapper.inner)?,
        Treatment::Cut { breaks } => {
            let column = as_numbers(frame, wrapper.inner, frame.compute(wrapper.inner)?)?;
            // Going through text makes a 32-bit 0.1 equal to the break that a user types as 0.1.
            let column = match column.dtype() {
                DataType::Float32 => column.cast(&DataType::String)?,
                _ => column,
            };
            cut::intervals(&expr.label(), &numbers::to_vec(&column)?, breaks)?
        }
        _ => as_numbers(frame, wrapper.inner, frame.compute(wrapper.inner)?)?,
    };
    Ok((column, wrapper.gives_categories()))
}

/// `column`, the values of `expr`, as numbers. Text is an error.
fn as_numbers(frame: &Frame, expr: &Expr, column: Series) -> Result<Series> {
    match kind_of(column.dtype()) {
        Kind::Number | Kind::Date => return Ok(column),
        // Only a column with no values at all may pass: it has no type of its own.
        Kind::Text if column.null_count() < column.len() => {
            super::compute::evaluate(frame, expr)?
                .into_numbers(expr)
                .map_err(|error| error.during(format!("in {}", frame.name())))?;
        }
        _ => {}
    }
    Ok(column.cast(&DataType::Float64)?)
}

/// The values of an input that must be finite numbers.
pub(super) fn read_numbers(frame: &Frame, expr: &Expr) -> Result<Series> {
    let (column, _) = read_column(frame, expr)?;
    as_numbers(frame, expr, column)
}

/// The flaw of `column`, the values of `expr`, if one of them is infinite.
fn infinity(frame: &Frame, expr: &Expr, column: &Series) -> Result<Option<Flaw>> {
    let known_finite = matches!(&expr.node, Node::Name(_))
        && !frame
            .facts
            .infinite
            .iter()
            .any(|name| name == column.name());
    let mut first = None;
    if column.dtype().is_float() && !known_finite {
        numbers::for_each_piece(column, Some(f64::NAN), |start, values| {
            first = first.or_else(|| {
                values
                    .iter()
                    .position(|value| value.is_infinite())
                    .map(|offset| start + offset)
            });
        })?;
    }
    Ok(first.map(|row| Flaw::Infinite { row }))
}

/// As [`read_values`], but an infinity is an error.
fn read_column(frame: &Frame, expr: &Expr) -> Result<(Series, bool)> {
    let (column, wrapped) = read_values(frame, expr)?;
    if let Some(flaw) = infinity(frame, expr, &column)? {
        bail!(at expr.span, "in {}, {}", frame.name(), flaw.explained(expr));
    }
    Ok((column, wrapped))
}

/// A column's levels, unless it is text that was surely not meant as categories. `factor` or `lump`
/// says that it was.
fn categories(column: &Series, wrapped: bool, origin: Origin) -> Result<Result<Coded, Flaw>> {
    let coded = Coded::of(column)?;
    if wrapped || kind_of(column.dtype()) != Kind::Text {
        return Ok(Ok(coded));
    }
    let mut flaw = Flaw::of_text(&coded, column.len() - column.null_count(), origin);
    if column.dtype().is_enum() {
        // The file declared these categories, so they are neither misread numbers nor slips of
        // case.
        flaw = flaw
            .filter(|flaw| matches!(flaw, Flaw::Identifier | Flaw::FreeText | Flaw::ManyLevels));
    }
    Ok(flaw.map_or(Ok(coded), Err))
}

fn refusal(flaw: &Flaw, expr: &Expr) -> Error {
    Error::new(flaw.explained(expr)).at(&expr.span)
}

impl Input {
    /// Reads an input to learn from: text and truth values become categories.
    pub fn read(frame: &Frame, expr: &Expr) -> Result<Self> {
        Self::examine(frame, expr, Origin::Named)?.map_err(|flaw| refusal(&flaw, expr))
    }

    /// As [`Self::read`], but a flaw in the values is handed back. A fault in the expression is
    /// still an error.
    pub(super) fn examine(
        frame: &Frame,
        expr: &Expr,
        origin: Origin,
    ) -> Result<Result<Self, Flaw>> {
        if let Node::Name(name) = &expr.node {
            let column = frame.column(name).map_err(|error| error.at(&expr.span))?;
            if kind_of(column.dtype()) == Kind::Other {
                return Ok(Err(Flaw::OtherType));
            }
            if let Some(message) = frame.facts.unclear(column.name()) {
                return Ok(Err(Flaw::Unclear(message.to_owned())));
            }
        }
        let (column, wrapped) = read_values(frame, expr)?;
        if column.null_count() == column.len() {
            return Ok(Err(Flaw::Empty));
        }
        if let Some(flaw) = infinity(frame, expr, &column)? {
            return Ok(Err(flaw));
        }
        if !wrapped && matches!(kind_of(column.dtype()), Kind::Number | Kind::Date) {
            return Ok(Ok(Self::Numbers(column)));
        }
        Ok(categories(&column, wrapped, origin)?.map(Self::Categories))
    }

    /// Reads an input that a model already knows as categories, or as numbers.
    pub fn read_as(frame: &Frame, expr: &Expr, categories: bool) -> Result<Self> {
        if categories {
            let (column, _) = read_column(frame, expr)?;
            return Ok(Self::Categories(Coded::of(&column)?));
        }
        read_numbers(frame, expr).map(Self::Numbers)
    }

    /// The values in these rows.
    pub(super) fn take(&self, rows: &[u32]) -> Result<Self> {
        Ok(match self {
            Self::Numbers(column) => {
                Self::Numbers(column.take(&IdxCa::from_vec("".into(), rows.to_vec()))?)
            }
            Self::Categories(coded) => Self::Categories(Coded {
                codes: Arc::new(rows.iter().map(|&row| coded.codes[row as usize]).collect()),
                levels: coded.levels.clone(),
            }),
        })
    }

    pub fn missing_count(&self) -> usize {
        match self {
            Self::Numbers(column) => column.null_count(),
            Self::Categories(coded) => coded.codes.iter().filter(|&&code| code == MISSING).count(),
        }
    }

    /// The rows where this is missing, in order.
    pub fn missing_rows(&self) -> Vec<usize> {
        let mut rows = Vec::new();
        match self {
            Self::Numbers(column) => {
                let mut start = 0;
                for chunk in column.chunks() {
                    if let Some(valid) = chunk.validity() {
                        rows.extend((!valid).true_idx_iter().map(|row| start + row));
                    }
                    start += chunk.len();
                }
            }
            Self::Categories(coded) => {
                rows.extend((0..coded.codes.len()).filter(|&row| coded.codes[row] == MISSING))
            }
        }
        rows
    }

    /// Clears `usable` in the rows where this is missing.
    pub fn mark_missing(&self, usable: &mut [bool]) {
        for row in self.missing_rows() {
            usable[row] = false;
        }
    }
}

/// Reads the left side of a formula as classes.
pub(crate) fn read_target(frame: &Frame, expr: &Expr) -> Result<Coded> {
    let (column, wrapped) = read_column(frame, expr)?;
    let coded =
        categories(&column, wrapped, Origin::Named)?.map_err(|flaw| refusal(&flaw, expr))?;
    let name = expr.label();
    let fractional = !wrapped && (column.dtype().is_float() || column.dtype().is_decimal());
    if let Some(code) = coded
        .levels
        .iter()
        .position(|level| fractional && level.contains('.'))
    {
        let row = coded
            .codes
            .iter()
            .position(|&found| found as usize == code)
            .unwrap_or(0);
        let value = &coded.levels[code];
        bail!(
            at expr.span,
            "the target `{name}` has fractions ({value} in row {}), so it is a quantity and not a \
             class; predict a comparison, as in `{expr} > {} ~ .`, or write `factor({expr})`",
            count(row + 1),
            coded.levels[coded.levels.len() / 2]
        );
    }
    let what = format!("classes in `{name}`");
    limits::at_most(
        coded.levels.len(),
        limits::CLASSES,
        &what,
        "predict a column with fewer values, or a comparison",
    )
    .map_err(|error| error.at(&expr.span))?;
    Ok(coded)
}

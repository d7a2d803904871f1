//! Evaluates an expression over a frame's rows. A missing operand gives a missing result, except
//! where `and` or `or` is settled without it.

use super::coded::Coded;
use super::kind::{Kind, kind_of};
use super::values::{Values, at, common_length, flag};
use super::{Frame, dates, functions, numbers, ordered};
use crate::base::words::listed;
use crate::base::{Result, bail, ensure, memory};
use crate::numeric::MISSING;
use crate::syntax::{Expr, Node, Op};

use polars::prelude::*;
use std::cmp::Ordering;

/// The memory claimed for each row: an operand as numbers, the result, and the result as a column.
const BYTES_PER_ROW: f64 = 32.0;

fn zip(left: &[f64], right: &[f64], combine: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    (0..common_length([left.len(), right.len()]))
        .map(|row| combine(at(left, row), at(right, row)))
        .collect()
}

fn compare(
    left: &Values,
    right: &Values,
    holds: fn(Ordering) -> bool,
    whole: &Expr,
) -> Result<Vec<f64>> {
    let truth_value = |order: Option<Ordering>| order.map_or(f64::NAN, |order| flag(holds(order)));
    let as_dates = |text: &Coded| -> Result<Values> {
        let Some(days) = text
            .levels
            .iter()
            .map(|level| dates::parse_days(level))
            .collect::<Option<Vec<f64>>>()
        else {
            bail!(
                at whole.span,
                "this compares a date with text that is no date; write it as \"2024-12-31\""
            );
        };
        Ok(Values::Numeric(
            Kind::Date,
            text.codes
                .iter()
                .map(|&code| *days.get(code as usize).unwrap_or(&f64::NAN))
                .collect(),
        ))
    };
    match (left, right) {
        (Values::Numeric(_, a), Values::Numeric(_, b)) => {
            Ok(zip(a, b, |a, b| truth_value(a.partial_cmp(&b))))
        }
        (Values::Text(_), Values::Text(_)) => {
            let rows = 0..common_length([left.len(), right.len()]);
            Ok(rows
                .map(|row| truth_value(left.text(row).zip(right.text(row)).map(|(a, b)| a.cmp(b))))
                .collect())
        }
        (Values::Numeric(Kind::Date, _), Values::Text(text)) => {
            compare(left, &as_dates(text)?, holds, whole)
        }
        (Values::Text(text), Values::Numeric(Kind::Date, _)) => {
            compare(&as_dates(text)?, right, holds, whole)
        }
        _ => {
            bail!(
                at whole.span,
                "`{whole}` compares text with a number or a truth value; quote both or neither \
                 (`describe` shows the types)"
            )
        }
    }
}

/// Kleene's `or`: true if either is, else missing if either is.
fn either(a: f64, b: f64) -> f64 {
    if a == 1.0 || b == 1.0 { 1.0 } else { a + b }
}

/// `left op right` for `+`, `-`, `*`, `/` and `^`. A date plus or minus a number is a date.
fn arithmetic(
    (left, left_source): (Values, &Expr),
    op: Op,
    (right, right_source): (Values, &Expr),
) -> Result<Values> {
    let shifts_date = matches!(op, Op::Add | Op::Subtract)
        && left.kind() == Kind::Date
        && right.kind() != Kind::Date;
    let kind = if shifts_date {
        Kind::Date
    } else {
        Kind::Number
    };
    let a = left.into_numbers(left_source)?;
    let b = right.into_numbers(right_source)?;
    let values = match op {
        Op::Add => zip(&a, &b, |a, b| a + b),
        Op::Subtract => zip(&a, &b, |a, b| a - b),
        Op::Multiply => zip(&a, &b, |a, b| a * b),
        Op::Divide => zip(&a, &b, |a, b| a / b),
        _ if b == [2.0] => zip(&a, &b, |a, _| a * a),
        // `powf` would make 1 of a missing value to the power 0.
        _ => zip(&a, &b, |a, b| {
            if a.is_nan() || b.is_nan() {
                f64::NAN
            } else {
                a.powf(b)
            }
        }),
    };
    Ok(Values::Numeric(kind, values))
}

/// `left op source`, where `source` is still to be evaluated. Errors point into `whole`.
fn apply(
    frame: &Frame,
    (left, left_source): (Values, &Expr),
    op: Op,
    source: &Expr,
    whole: &Expr,
) -> Result<Values> {
    let flags = |values| Ok(Values::Numeric(Kind::Flag, values));
    let holds: fn(Ordering) -> bool = match op {
        Op::Tilde => {
            bail!(at whole.span, "a formula does not belong here; `fit` and `compare` take one")
        }
        Op::Colon => {
            bail!(
                at whole.span,
                "`:` has a meaning only between the terms of a formula; to multiply, write `*`"
            )
        }
        Op::In | Op::NotIn => {
            let Node::List(items) = &source.node else {
                bail!(at source.span, "`in` takes a list, as in `x in [1, 2]`")
            };
            let mut found = vec![0.0];
            for item in items {
                found = zip(
                    &found,
                    &compare(&left, &evaluate(frame, item)?, Ordering::is_eq, whole)?,
                    either,
                );
            }
            return flags(if op == Op::In {
                found
            } else {
                zip(&[1.0], &found, |one, found| one - found)
            });
        }
        Op::And | Op::Or => {
            let a = left.into_flags(left_source)?;
            let b = evaluate(frame, source)?.into_flags(source)?;
            return flags(if op == Op::Or {
                zip(&a, &b, either)
            } else {
                zip(&a, &b, |a, b| 1.0 - either(1.0 - a, 1.0 - b))
            });
        }
        Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Power => {
            let right = evaluate(frame, source)?;
            return arithmetic((left, left_source), op, (right, source));
        }
        Op::Equal => Ordering::is_eq,
        Op::NotEqual => Ordering::is_ne,
        Op::Less => Ordering::is_lt,
        Op::LessOrEqual => Ordering::is_le,
        Op::Greater => Ordering::is_gt,
        Op::GreaterOrEqual => Ordering::is_ge,
    };
    if let (Values::Text(text), Node::Name(word)) = (&left, &source.node) {
        ensure!(frame.column(word).is_ok() || !text.levels.contains(word), at source.span,
            "there is no column `{word}`; for the value, write \"{word}\" in quotes");
    }
    let right = evaluate(frame, source)?;
    if !matches!(op, Op::Equal | Op::NotEqual)
        && let (Values::Text(a), Values::Text(b)) = (&left, &right)
        && let Some(order) = order_named(frame, left_source).or_else(|| order_named(frame, source))
    {
        return flags(compare(
            &ranks(a, &order, whole)?,
            &ranks(b, &order, whole)?,
            holds,
            whole,
        )?);
    }
    flags(compare(&left, &right, holds, whole)?)
}

/// The stored order of the column that `expr` names.
fn order_named<'a>(frame: &'a Frame, expr: &Expr) -> Option<Vec<&'a str>> {
    let Node::Name(name) = &expr.node else {
        return None;
    };
    frame
        .column(name)
        .ok()
        .filter(|column| ordered::has_own_order(column))
        .and_then(ordered::order_of)
}

/// The levels of computed text, in the order of the column whose values `expr` passes on, as
/// `lower(arm)` and `coalesce(arm, "unknown")` do. New levels come last.
fn inherited_order(frame: &Frame, expr: &Expr, levels: &[String]) -> Option<Vec<String>> {
    if let Node::Call { arguments, .. } = &expr.node {
        return arguments
            .iter()
            .find_map(|argument| inherited_order(frame, argument, levels));
    }
    let order = order_named(frame, expr)?;
    // Going backwards, the first of two spellings is the one that stays.
    let ranks: PlHashMap<String, usize> = order
        .iter()
        .enumerate()
        .rev()
        .map(|(rank, level)| (level.to_lowercase(), rank))
        .collect();
    let mut levels = levels.to_vec();
    levels.sort_by_cached_key(|level| {
        ranks
            .get(&level.to_lowercase())
            .copied()
            .unwrap_or(usize::MAX)
    });
    Some(levels)
}

/// Each row's place in a stored order of categories, by which `<` and `>` go.
fn ranks(text: &Coded, order: &[&str], whole: &Expr) -> Result<Values> {
    let places = text.places_in(
        &order
            .iter()
            .map(|&level| level.to_owned())
            .collect::<Vec<_>>(),
    );
    if let Some(stray) = places.iter().position(|&place| place == MISSING) {
        bail!(
            at whole.span,
            "\"{}\" has no place in this order of categories; compare with one of {}",
            text.levels[stray],
            listed(order, 8)
        );
    }
    let rank = |&code: &u32| {
        places
            .get(code as usize)
            .map_or(f64::NAN, |&place| f64::from(place))
    };
    Ok(Values::Numeric(
        Kind::Number,
        text.codes.iter().map(rank).collect(),
    ))
}

/// The column that `source` names, if it can be computed with.
fn usable_column<'a>(frame: &'a Frame, name: &str, source: &Expr) -> Result<&'a Series> {
    let column = frame.column(name).map_err(|error| error.at(&source.span))?;
    ensure!(
        kind_of(column.dtype()) != Kind::Other,
        at source.span,
        "`{name}` holds values of type {}, which cannot be computed with; leave it out, as in \
         `y ~ . - {source}`",
        column.dtype()
    );
    if let Some(message) = frame.facts.unclear(column.name()) {
        bail!(at source.span, "{message}");
    }
    Ok(column)
}

pub(super) fn evaluate(frame: &Frame, expr: &Expr) -> Result<Values> {
    Ok(match &expr.node {
        Node::Number(value) => Values::Numeric(Kind::Number, vec![*value]),
        Node::Flag(value) => Values::Numeric(Kind::Flag, vec![flag(*value)]),
        Node::Text(text) => Values::Text(Coded::of_text(
            &[Some(text.as_str())].into_iter().collect(),
        )?),
        Node::Name(name) => {
            let column = usable_column(frame, name, expr)?;
            memory::claim(
                column.len() as f64 * BYTES_PER_ROW,
                "computing with a column",
                memory::FEWER_ROWS,
            )?;
            match kind_of(column.dtype()) {
                Kind::Text => Values::Text(Coded::of(column)?),
                // Going through text makes a 32-bit 0.1 equal to the 0.1 that a user types.
                _ if *column.dtype() == DataType::Float32 => Values::Numeric(
                    Kind::Number,
                    numbers::to_vec(&column.cast(&DataType::String)?)?,
                ),
                kind => Values::Numeric(kind, numbers::to_vec(column)?),
            }
        }
        Node::Negate(inner) => Values::Numeric(
            Kind::Number,
            zip(
                &[0.0],
                &evaluate(frame, inner)?.into_numbers(inner)?,
                |a, b| a - b,
            ),
        ),
        Node::Not(inner) => Values::Numeric(
            Kind::Flag,
            zip(
                &[1.0],
                &evaluate(frame, inner)?.into_flags(inner)?,
                |a, b| a - b,
            ),
        ),
        Node::Call {
            function,
            arguments,
            options,
        } => functions::call(function, arguments, options, expr, &|argument| {
            evaluate(frame, argument)
        })?,
        Node::Chain(first, rest) => {
            let mut values = evaluate(frame, first)?;
            for (op, operand) in rest {
                values = apply(frame, (values, first), *op, operand, expr)?;
            }
            values
        }
        Node::Dot => {
            bail!(at expr.span, "`.` stands for the other columns only on the right of a formula")
        }
        Node::List(_) => bail!(at expr.span, "a list belongs after `in`, as in `x in {expr}`"),
    })
}

impl Frame {
    /// As [`Self::compute`], where a string alone names a column, as it does in `select`.
    pub(super) fn compute_or_named(&self, expr: &Expr) -> Result<Series> {
        match expr.as_word() {
            Some(name) => usable_column(self, name, expr).cloned(),
            None => self.compute(expr),
        }
    }

    /// The value of `expr` in each row. A bare column is not copied.
    pub(crate) fn compute(&self, expr: &Expr) -> Result<Series> {
        if let Node::Name(name) = &expr.node {
            return usable_column(self, name, expr).cloned();
        }
        let name = expr.label();
        memory::claim(
            self.rows() as f64 * BYTES_PER_ROW,
            "a new column",
            memory::FEWER_ROWS,
        )?;
        let column = match evaluate(self, expr)? {
            Values::Text(text) => match inherited_order(self, expr, &text.levels) {
                Some(order) => ordered::with_order(&text.to_series(&name), &order)?,
                None => text.to_series(&name),
            },
            Values::Numeric(Kind::Flag, values) => {
                numbers::to_series(&name, values).cast(&DataType::Boolean)?
            }
            Values::Numeric(Kind::Date, days) => dates::to_series(&name, days)?,
            Values::Numeric(_, values) => numbers::to_series(&name, values),
        };
        Ok(if column.len() == self.rows() {
            column
        } else {
            column.new_from_index(0, self.rows())
        })
    }
}

//! New frames from old: `head`, `filter`, `derive`, `rename` and `select`.

use super::Frame;
use super::frame::without_nan;
use crate::base::words::counted;
use crate::base::{Result, bail, ensure, memory};
use crate::syntax::{Expr, Node, Op, parse_expression};
use polars::prelude::*;
use std::sync::Arc;

/// Collects `a, -b -c` as names to keep and names to drop.
fn selection<'a>(
    expr: &'a Expr,
    drop: bool,
    kept: &mut Vec<&'a Expr>,
    dropped: &mut Vec<&'a Expr>,
) -> Result<()> {
    match &expr.node {
        Node::Name(_) | Node::Text(_) => if drop { dropped } else { kept }.push(expr),
        Node::Negate(inner) => selection(inner, true, kept, dropped)?,
        Node::List(items) => items
            .iter()
            .try_for_each(|item| selection(item, drop, kept, dropped))?,
        Node::Chain(first, rest) if matches!(rest[0].0, Op::Add | Op::Subtract) => {
            selection(first, drop, kept, dropped)?;
            rest.iter().try_for_each(|(op, item)| {
                selection(item, drop || *op == Op::Subtract, kept, dropped)
            })?;
        }
        Node::Dot => {}
        _ => {
            bail!(
                at expr.span,
                "`select` takes column names, or `-name` to drop one; `derive` computes new columns"
            )
        }
    }
    Ok(())
}

impl Frame {
    /// The first `rows` rows.
    #[must_use]
    pub fn head(&self, rows: usize) -> Self {
        self.derived(self.table().head(Some(rows)))
    }

    /// The rows where a condition, such as `year > 2007 and sex == "male"`, is true.
    pub fn filter(&self, condition: &str) -> Result<Self> {
        self.filter_by(&parse_expression(condition)?)
    }

    /// Checks that there is memory for a copy of this share of the rows.
    pub(super) fn claim_copy(&self, share: f64) -> Result<()> {
        // A copy shares the text itself, and takes 16 bytes a cell to point at it.
        let column_bytes = |column: &Column| match column.dtype() {
            DataType::String => 16 * column.len(),
            _ => column.as_materialized_series().estimated_size(),
        };
        let bytes: usize = self.table().columns().iter().map(column_bytes).sum();
        let remedy = "`select` fewer columns first, or close other programs";
        memory::claim(bytes as f64 * share, "a copy of these rows", remedy)
    }

    /// A copy of the rows where `mask` is true.
    pub(super) fn rows_where(&self, mask: &BooleanChunked) -> Result<Self> {
        self.claim_copy(mask.num_trues() as f64 / self.rows().max(1) as f64)?;
        Ok(self.derived(self.table().filter(mask)?))
    }

    pub(crate) fn filter_by(&self, condition: &Expr) -> Result<Self> {
        let mask = self.compute(condition)?;
        let Ok(mask) = mask.bool() else {
            bail!(
                at condition.span,
                "`{condition}` is not true or false; compare it with something, as in \
                 `{condition} > 0`"
            );
        };
        let mut kept = self.rows_where(mask)?;
        // The rows that are left no longer follow the distribution that they were drawn from.
        Arc::make_mut(&mut kept.facts).truth = None;
        let mut note = format!(
            "Kept {} of the {} of {}",
            crate::base::words::count(kept.rows()),
            counted(self.rows(), "row"),
            self.name()
        );
        if mask.null_count() > 0 {
            note += &format!(
                "; the condition was missing in {}, which went too",
                counted(mask.null_count(), "row")
            );
        }
        let mut notes = vec![note + "."];
        if kept.rows() == 0 && self.rows() > 0 {
            notes.extend(super::no_rows::slips(self, condition));
        }
        Ok(kept.with_notes(notes))
    }

    /// With a new column computed from the others. It is an error if that would change an existing
    /// column.
    pub fn derive(&self, name: &str, expression: &str) -> Result<Self> {
        self.derive_by(name, &parse_expression(expression)?, false)
    }

    /// As [`Self::derive`], but it may change an existing column.
    pub fn replace(&self, name: &str, expression: &str) -> Result<Self> {
        self.derive_by(name, &parse_expression(expression)?, true)
    }

    pub(crate) fn derive_by(&self, name: &str, expr: &Expr, replace: bool) -> Result<Self> {
        let (column, infinite) = without_nan(&self.compute(expr)?.with_name(name.into()))?;
        // Running a notebook's cell twice derives the same values twice, which harms nothing.
        let changes = |old: &Column| {
            old.dtype() != column.dtype() || !old.as_materialized_series().equals_missing(&column)
        };
        ensure!(
            replace || !self.table().column(name).is_ok_and(changes),
            "`{}` already has a column `{name}`; choose another name, or add `replace=true`",
            self.name()
        );
        let missing = column.null_count();
        let mut table = self.table().clone();
        table.with_column(column.into())?;
        let mut frame = self.derived(table);
        Arc::make_mut(&mut frame.facts)
            .infinite
            .extend(infinite.then(|| name.to_owned()));
        Arc::make_mut(&mut frame.facts)
            .unclear
            .retain(|(unclear, _)| unclear != name);
        Arc::make_mut(&mut frame.facts)
            .row_counter
            .take_if(|counter| replace && counter == name);
        Arc::make_mut(&mut frame.facts).forget_truth_about(name);
        let notes =
            (missing > 0).then(|| format!("{name} is missing in {}.", counted(missing, "row")));
        Ok(frame.with_notes(notes.into_iter().collect()))
    }

    /// With one column under a new name, in the same place.
    pub fn rename(&self, old: &str, new: &str) -> Result<Self> {
        let old = self.column(old)?.name().as_str();
        ensure!(
            !new.trim().is_empty(),
            "a column's name cannot be empty; give it a word"
        );
        if old == new {
            return Ok(self.derived(self.table().clone()));
        }
        ensure!(
            self.table().column(new).is_err(),
            "`{}` already has a column `{new}`; choose another name, or drop that one first with \
             `select -{}`",
            self.name(),
            Expr::name(new)
        );
        let mut table = self.table().clone();
        table.rename(old, new.into())?;
        let mut frame = self.derived(table);
        Arc::make_mut(&mut frame.facts).rename(old, new);
        Ok(frame)
    }

    /// Only these columns, in this order.
    pub fn select(&self, columns: &[&str]) -> Result<Self> {
        self.select_by(
            &columns
                .iter()
                .map(|name| Expr::name(name))
                .collect::<Vec<_>>(),
        )
    }

    pub(crate) fn select_by(&self, columns: &[Expr]) -> Result<Self> {
        let mut kept = Vec::new();
        let mut dropped = Vec::new();
        columns
            .iter()
            .try_for_each(|expr| selection(expr, false, &mut kept, &mut dropped))?;
        let resolve = |exprs: Vec<&Expr>| -> Result<Vec<&str>> {
            let name = |expr: &Expr| {
                self.column(expr.as_word().unwrap_or_default())
                    .map_err(|error| error.at(&expr.span))
            };
            exprs
                .into_iter()
                .map(|expr| Ok(name(expr)?.name().as_str()))
                .collect()
        };
        let mut names = if kept.is_empty() {
            self.columns()
        } else {
            resolve(kept)?
        };
        let mut unwanted: PlHashSet<&str> = resolve(dropped)?.into_iter().collect();
        names.retain(|name| unwanted.insert(name));
        ensure!(
            !names.is_empty(),
            "that leaves no columns; keep at least one"
        );
        Ok(self.derived(self.table().select(names)?))
    }

    /// With the columns of `other`, which has as many rows, after its own.
    pub(crate) fn beside(&self, other: &Self) -> Result<Self> {
        if let Some(name) = other
            .columns()
            .into_iter()
            .find(|name| self.table().column(name).is_ok())
        {
            bail!(
                "`{}` already has a column `{name}`; drop it first with `select -{}`",
                self.name(),
                Expr::name(name)
            );
        }
        Ok(self.derived(self.table().hstack(other.table().columns())?))
    }
}

//! A target that counts successes among trials, as R's `cbind(successes, failures)` does.
//!
//! A row with both outcomes is split into one of failures and one of successes, each weighted by its
//! count. Every model, fold and score then sees what it would in a table with a row for each trial.

use super::Frame;
use super::coded::Coded;
use super::input::{Input, read_numbers};
use super::numbers;
use super::row_mask::RowMask;
use crate::base::words::{count, counted};
use crate::base::{Result, bail, memory};
use crate::numeric::{MISSING, Rows};
use crate::syntax::Expr;
use polars::prelude::IdxCa;
use std::sync::Arc;

/// The classes, in the order of their codes.
const OUTCOMES: [&str; 2] = ["failure", "success"];

/// The counts of a frame's rows. They are NaN where they are missing.
pub(super) struct Trials {
    successes: Vec<f64>,
    totals: Vec<f64>,
}

/// A frame in which each row has one outcome.
pub(super) struct Outcomes {
    pub frame: Frame,
    /// The row of the original frame that each row came from.
    pub sources: Vec<u32>,
    pub target: Coded,
    pub counts: Vec<f64>,
}

fn outcome_codes(codes: Vec<u32>) -> Coded {
    Coded {
        codes: Arc::new(codes),
        levels: OUTCOMES.map(str::to_owned).to_vec(),
    }
}

/// Says why scores and plots speak of more rows than the frame has.
pub(super) fn split_note(rows: &Rows) -> String {
    format!(
        "The rows hold {}. In scores and plots, a row with both outcomes counts as two rows.",
        counted(rows.total() as usize, "trial")
    )
}

/// Reads whole numbers from 0 up, and drops the rows that have none.
fn read_counts(frame: &Frame, expr: &Expr, mask: &mut RowMask) -> Result<Vec<f64>> {
    let column = read_numbers(frame, expr).map_err(|error| error.during("`trials=`"))?;
    let counts = numbers::to_vec(&column)?;
    mask.drop_missing(|| expr.label(), &Input::Numbers(column));
    if let Some(row) = counts.iter().position(|&n| n < 0.0 || n.fract() > 0.0) {
        bail!(
            at expr.span,
            "with `trials=`, `{}` must be a count, but it is {} in row {}; correct it, or if it \
             is a share, multiply it by the trials and `round` it",
            expr.label(),
            counts[row],
            count(row + 1)
        );
    }
    Ok(counts)
}

impl Trials {
    /// Reads the successes and the column of trials, and drops the rows that lack either.
    pub fn read(frame: &Frame, target: &Expr, column: &str, mask: &mut RowMask) -> Result<Self> {
        let successes = read_counts(frame, target, mask)?;
        let totals = read_counts(frame, &Expr::name(column), mask)?;
        if let Some(row) = (0..frame.rows()).find(|&row| successes[row] > totals[row]) {
            bail!(
                "row {} of {} has {} successes in `{}` but only {} trials in `{column}`; \
                 `trials=` takes the total of successes and failures",
                count(row + 1),
                frame.name(),
                successes[row],
                target.label(),
                totals[row]
            );
        }
        Ok(Self { successes, totals })
    }

    /// The commoner outcome of each row.
    pub fn commoner(&self) -> Coded {
        let code = |(successes, total): (&f64, &f64)| match (2.0 * successes).partial_cmp(total) {
            Some(order) => u32::from(order.is_gt()),
            None => MISSING,
        };
        outcome_codes(self.successes.iter().zip(&self.totals).map(code).collect())
    }

    /// Splits the rows of `frame`, from which these were read. The result does not depend on the
    /// inputs, so that the rows of different models line up.
    pub fn split(&self, frame: &Frame) -> Result<Outcomes> {
        let bytes = 2 * frame.table().estimated_size();
        memory::claim(bytes as f64, "splitting the trials", memory::FEWER_ROWS)?;
        let mut sources = Vec::new();
        let mut codes = Vec::new();
        let mut counts = Vec::new();
        for (row, (&successes, total)) in (0..).zip(self.successes.iter().zip(&self.totals)) {
            for (code, count) in (0..).zip([total - successes, successes]) {
                if count > 0.0 && !total.is_nan() {
                    sources.push(row);
                    codes.push(code);
                    counts.push(count);
                }
            }
        }
        let table = frame
            .table()
            .take(&IdxCa::from_vec("".into(), sources.clone()))?;
        Ok(Outcomes {
            frame: frame.split_into(table),
            sources,
            target: outcome_codes(codes),
            counts,
        })
    }
}

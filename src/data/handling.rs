//! The options that every model takes: weights, missing values, the positive class, groups and
//! order.

use crate::base::words::count;
use crate::base::{Result, bail, ensure};

/// How much each row counts.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Weights {
    /// A column of weights. With [`Handling::counts`], a weight of 2 is the row twice.
    Column(String),
    /// Every class gets the same total weight in the fit. Scores stay unweighted.
    Balanced,
}

impl From<&str> for Weights {
    fn from(column: &str) -> Self {
        Self::Column(column.to_owned())
    }
}

/// What to do with rows that lack an input.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Missing {
    /// Leave them out, however many they are.
    Drop,
    /// Fill in the training median or the commonest level, which the model keeps.
    Impute,
}

/// How a model treats the rows of a frame. Every model takes these.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Handling {
    /// How much each row counts.
    pub weights: Option<Weights>,
    /// Whether a column of weights holds numbers of repeats. Whole weights above 1 need this said.
    pub counts: Option<bool>,
    /// Without a choice, incomplete rows are left out, up to half of them. Past that, `.` leaves
    /// out columns.
    pub missing: Option<Missing>,
    /// The class to move last, which makes it the positive one.
    pub positive: Option<String>,
    /// The column whose values mark rows that belong together, and so are never parted for testing.
    pub groups: Option<String>,
    /// The column that puts the rows in order of time, so that tests are on later rows than the
    /// training.
    pub order: Option<String>,
    /// The column that has each row's number of trials. The target then counts the successes, and
    /// the classes are `failure` and `success`.
    pub trials: Option<String>,
}

impl Handling {
    pub(crate) fn weight_column(&self) -> Option<&str> {
        if let Some(Weights::Column(name)) = &self.weights {
            Some(name)
        } else {
            None
        }
    }

    /// Whether the column of weights, if there is one, holds numbers of repeats.
    pub(super) fn are_counts(&self, weights: Option<&[f64]>) -> Result<bool> {
        ensure!(
            self.trials.is_none() || self.weights.is_none(),
            "`trials=` already weighs each row by its trials; leave out `weights=`"
        );
        let Some((name, weights)) = self.weight_column().zip(weights) else {
            ensure!(
                self.counts.is_none(),
                "`counts=` says what a column of weights means; add `weights=COLUMN`, or leave it \
                 out"
            );
            return Ok(true);
        };
        // A missing weight is NaN, for which no comparison holds.
        match (
            self.counts,
            weights.iter().position(|weight| weight.fract() > 0.0),
        ) {
            (Some(true), Some(row)) => bail!(
                "the weight `{name}` is {} in row {}, which is no number of repeats; write \
                 `counts=false`",
                weights[row],
                count(row + 1)
            ),
            (Some(counts), _) => Ok(counts),
            (None, Some(_)) => Ok(false),
            (None, None) if weights.iter().any(|&weight| weight > 1.0) => bail!(
                "the weights in `{name}` are whole numbers, which can mean two things; add \
                 `counts=true` if a weight of 3 means that the row was seen 3 times, or \
                 `counts=false` if it only says how much the row matters, as in a survey"
            ),
            (None, None) => Ok(true),
        }
    }
}

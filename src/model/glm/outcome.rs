//! What a fit found, as data. `report` puts it into words.

use super::descent::Schedule;
use super::inference::Uncertainty;
use super::optimum::Separation;
use super::regression::{Regression, Solution};

/// What is known of the likelihood's maximum.
pub(super) enum Status {
    /// A penalty was asked for, so nobody looked.
    Untested,
    Exists,
    Separated(Separation),
    /// Neither could be shown.
    Unknown,
}

/// What is estimated: which terms are kept, under what penalty, and why.
pub(super) struct Estimand<'a> {
    pub regression: Regression<'a>,
    /// The columns that are not constant.
    pub varying: Vec<usize>,
    pub status: Status,
    /// Whether the penalty is ours, for want of a maximum.
    pub fallback: bool,
}

/// Why a fit that should have standard errors has none.
#[derive(Clone, Copy)]
pub(super) enum NoErrors {
    TooManyTerms,
    ShortMemory,
}

pub(super) struct Outcome<'a> {
    pub estimand: Estimand<'a>,
    pub solution: Solution,
    /// How gradient descent was run, if it was.
    pub schedule: Option<Schedule>,
    /// Nothing if no standard errors were wanted, or none exist.
    pub uncertainty: Option<Result<Uncertainty, NoErrors>>,
    pub is_robust: bool,
    /// The mean loss with no inputs, if a test against that may be shown.
    pub null_loss: Option<f64>,
}

impl Estimand<'_> {
    /// Whether the weights are left to grow for ever.
    pub fn is_endless(&self, is_firth: bool) -> bool {
        matches!(self.status, Status::Separated(_)) && !self.fallback && !is_firth
    }
}

//! Generalised linear models: P(y | x) is a fixed function of w·x + b, fitted directly.
//!
//! The layers are loss → objective → strategy → report.
//!
//! | Files | Job |
//! |---|---|
//! | `settings`, `spec` | What the user asked for, resolved once. |
//! | `loss`, `objective` | What a row costs, and the mean of that with its derivatives. |
//! | `standardize`, `regression` | The coordinates, and all that a solver is handed. |
//! | `fit` | The steps in order. Start reading here. |
//! | `optimum`, `newton`, `subsample`, `sampling` | The fastest strategy. |
//! | `irls`, `descent`, `lasso`, `firth`, `path` | The others. |
//! | `separation`, `culprits` | Whether there is a maximum, and which terms prevent one. |
//! | `inference` | The covariance of the estimates. |
//! | `likelihood` | Refits with weights held fixed, and each row's influence. |
//! | `outcome`, `report`, `explain` | What was found, as data and in words. |
//! | `tuning` | Every threshold, and the cost model. |

mod culprits;
mod descent;
mod explain;
mod firth;
mod fit;
mod inference;
mod irls;
mod kinds;
mod lasso;
pub(crate) mod likelihood;
pub(crate) mod loss;
mod newton;
pub(crate) mod objective;
mod optimum;
mod outcome;
pub(super) mod path;
mod regression;
mod report;
mod sampling;
mod separation;
mod settings;
mod spec;
pub(super) mod standardize;
mod subsample;
#[cfg(test)]
mod tests;
mod tuning;

pub(crate) use kinds::{LogisticParameters, ProbitParameters};
pub use settings::{Criterion, Estimation, Lasso, Logistic, Probit, Ridge, Solver, StandardErrors};

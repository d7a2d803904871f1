//! Judging models: scores on a frame, cross-validated comparison, and the check of the Gaussian assumption.
//!
//! A comparison takes these steps. `compare` fits the `entrant`s and deals the folds. `holdout` scores them into
//! `record`s, `verdict` reads a finding from those, and `judgement` makes sure that it is a fair one. `giveaway` looks
//! for a leak, and `wording` says it all.

mod assumption;
mod compare;
mod comparison;
mod costs;
mod cross_validation;
mod entrant;
mod evaluation;
pub(crate) mod experiment;
mod giveaway;
mod holdout;
mod judgement;
pub(crate) mod metrics;
mod nested;
mod next_steps;
mod record;
mod sides;
mod verdict;
mod why;
mod wild_rows;
mod wording;

pub use assumption::{Assumption, Holds};
pub use compare::Compare;
pub use comparison::{Comparison, Contender, Score};
pub use costs::Costs;
pub(crate) use entrant::common_rows;
pub use evaluation::Evaluation;
pub(crate) use giveaway::telling_columns;
pub use nested::LrTest;
pub(crate) use record::loss_cap;
pub use verdict::{Difference, Finding};
pub(crate) use why::oddity;
pub use why::{Cause, Reason};

//! The search for a better model than plain logistic regression.
//!
//! `builder` runs the steps. `search` finds changes to the formula, `held_out` tests the search and
//! the other `contenders` on rows that they did not see, and an `improvement` is the result.

mod builder;
mod candidates;
mod contenders;
mod held_out;
mod improvement;
mod ridge;
mod sample;
mod search;

pub use builder::Improve;
pub use improvement::{Gain, Improvement, KeptChange};

//! Judging models: scores on a frame, cross-validated comparison, and the check of the Gaussian assumption.

mod assumption;
mod compare;
mod cross_validation;
mod evaluation;
pub(crate) mod experiment;
pub(crate) mod metrics;
mod sides;
mod verdict;

pub use assumption::{Assumption, Holds};
pub use compare::{Compare, Comparison, Contender, Score};
pub(crate) use cross_validation::common_rows;
pub use evaluation::Evaluation;
pub use verdict::Difference;

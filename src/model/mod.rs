//! The classifiers: a file for each, the fitted [`Model`] that they all give, and its predictions.
//!
//! A model is a settings type that implements `Estimator` and a parameters type that implements `Rule`. One line in
//! `recipe.rs` registers the pair; everything above this module works through those two traits.

mod affine;
mod estimate;
mod explain;
mod fitted;
mod gaussian;
mod lda;
pub(crate) mod logistic;
mod recipe;
mod saved;
mod scores;

pub(crate) use affine::Affine;
pub use estimate::EstimatorKind;
pub(crate) use estimate::{Estimate, Estimator, History, Rule, Scorer, Summary, Task};
pub use explain::{Explanation, Section};
pub use fitted::{Coefficient, Model};
pub(crate) use gaussian::Gaussians;
pub use gaussian::{Covariance, Priors, Shrinkage};
pub use lda::Lda;
pub use logistic::{Estimation, Logistic, Solver, StandardErrors};
pub(crate) use recipe::Parameters;
pub use recipe::{Fit, Method, Recipe};
pub(crate) use scores::Scores;

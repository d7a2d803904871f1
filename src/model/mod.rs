//! The classifiers: a file for each, the fitted [`Model`] that they all give, and its predictions.
//!
//! A model is a settings type that implements `Estimator` and a parameters type that implements `Rule`. One line in
//! `recipe.rs` registers the pair; everything above this module works through those two traits.

mod affine;
mod bayes;
mod builder;
mod cascade;
mod coefficients;
mod covariance;
mod estimate;
mod explain;
mod fitted;
mod gaussian;
mod groundwork;
mod lda;
mod linear;
pub(crate) mod logistic;
mod qda;
mod quadratic;
mod recipe;
mod saved;
mod scores;
mod tuned;

pub(crate) use affine::Affine;
pub use bayes::Bayes;
pub use builder::Fit;
pub use cascade::Cascade;
pub use coefficients::Coefficient;
pub(crate) use covariance::CoefficientCovariance;
pub(crate) use estimate::{Estimate, Estimator, History, Rule, Scorer, Summary, Task};
pub use estimate::{EstimatorKind, Inference};
pub use explain::{Explanation, Section};
pub use fitted::Model;
pub(crate) use gaussian::Gaussians;
pub use gaussian::{Covariance, Priors, Shrinkage};
pub(crate) use groundwork::{Groundwork, Kinship, Purpose};
pub use lda::Lda;
pub use linear::Linear;
pub use logistic::{Criterion, Estimation, Logistic, Ridge, Solver, StandardErrors};
pub use qda::Qda;
pub(crate) use recipe::Parameters;
pub use recipe::{Method, Recipe};
pub(crate) use scores::Scores;

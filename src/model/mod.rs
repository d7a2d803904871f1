//! The classifiers: a file for each, the fitted [`Model`] that they all give, and its predictions.
//!
//! A model is a settings type that implements `Estimator` and a parameters type that implements `Rule`. One line in
//! `method.rs` registers the pair; everything above this module works through those two traits.

mod affine;
mod bayes;
mod builder;
mod calibrated;
mod calibration;
mod cascade;
mod coefficient_covariance;
mod coefficients;
pub(crate) mod collinearity;
mod covariance;
mod estimate;
mod explain;
mod fitted;
mod gaussian;
pub(crate) mod glm;
mod lda;
mod linear;
mod method;
mod penalty_path;
mod qda;
mod quadratic;
mod recipe;
mod refit;
mod rule;
mod saved;
mod scores;
mod section;
mod spelling;
mod summary;
mod task;
mod tuned;
mod warm_start;

pub(crate) use affine::{Affine, Scorer};
pub use bayes::Bayes;
pub use builder::Fit;
pub use cascade::Cascade;
pub(crate) use coefficient_covariance::CoefficientCovariance;
pub use coefficients::Coefficient;
pub(crate) use estimate::{Estimate, Estimator, History};

pub use explain::Explanation;
pub use fitted::Model;
pub(crate) use gaussian::Gaussians;
pub use gaussian::{Covariance, Priors, Shrinkage};

pub use glm::{Criterion, Estimation, Lasso, Logistic, Probit, Ridge, Solver, StandardErrors};
pub use lda::Lda;
pub use linear::Linear;
pub use method::Method;
pub(crate) use method::Parameters;
pub use penalty_path::PenaltyPath;
pub use qda::Qda;
pub use recipe::Recipe;
pub(crate) use rule::{Link, Rule};
pub(crate) use scores::Scores;
pub(crate) use section::FitView;
pub use section::Section;
pub(crate) use summary::Summary;
pub use summary::{EstimatorKind, Inference};
pub(crate) use task::{Purpose, Task, Trained};

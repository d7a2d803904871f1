//! Does a generative or a discriminative classifier suit a table, and why?
//!
//! ```
//! use logitlab::prelude::*;
//!
//! let penguins = load("penguins")?;
//! let comparison = penguins.compare("sex ~ bill_depth_mm + body_mass_g")?;
//! println!("{comparison}");
//! let svg = comparison.plot(Boundary::default())?.svg();
//! # assert!(svg.starts_with("<svg"));
//! # Ok::<(), logitlab::Error>(())
//! ```
//!
//! [`load`] gives a [`Frame`]. A model's settings, such as [`Logistic`] or [`Lda`], [fit](Fit) a
//! formula to a frame and give a [`Model`]. [`Compare`] judges models, and each [`Chart`] draws
//! them. Every result prints as the REPL shows it.

#![warn(missing_docs)]

mod base;
mod numeric;
mod solver;
mod syntax;

pub mod analysis;
pub mod data;
pub mod display;
pub mod evaluate;
pub mod handover;
pub mod model;
pub mod notebook;
pub mod plot;
pub mod session;

#[cfg(feature = "frontend")]
#[doc(hidden)]
pub mod frontend;

pub use base::{Control, Error, ErrorKind, Progress, Result, limits};
pub use prelude::*;
pub use solver::Step;
pub use {nalgebra, plotters, polars};

/// The names that most programs need.
pub mod prelude {
    pub use crate::analysis::{Improve, Improvement};
    pub use crate::data::{Folds, Frame, Load, Missing, Pattern, Simulate, Split, Weights, load};
    pub use crate::evaluate::{Compare, Comparison, Evaluation};
    pub use crate::model::{
        Bayes, Cascade, Covariance, Criterion, Estimation, Fit, Lda, Linear, Logistic, Model,
        Priors, Probit, Qda, Recipe, Ridge, Shrinkage, Solver, StandardErrors,
    };
    pub use crate::plot::{
        Boundary, Calibration, Chart, Coefficients, Confusion, Effect, Gains, Hidden, Learning,
        Loss, Noise, OddsRatios, Pairs, Plot, PrecisionRecall, Residuals, Roc, ScoreSpread,
        Surface, WeightPaths, Why,
    };
}

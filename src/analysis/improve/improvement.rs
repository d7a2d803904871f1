//! What `improve` found.

use crate::model::Model;
use serde::Serialize;

/// The best model that a search found, and how it differs from plain logistic regression.
#[derive(Clone)]
#[non_exhaustive]
pub struct Improvement {
    /// The model, fitted to all the rows.
    pub model: Model,
    /// The `fit` statement that gives the same model.
    pub statement: String,
    /// What was kept. With none, the model is the plain one.
    pub changes: Vec<KeptChange>,
    /// The whole gain on rows that the search did not see, unless they are too few to tell.
    pub gain: Option<Gain>,
    /// The plain model's log loss on those rows.
    pub plain_log_loss: Option<f64>,
    /// Warnings, and what was left out or decided.
    pub notes: Vec<String>,
}

/// A change to the plain model that paid.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct KeptChange {
    /// What it is in words, such as "a curve in age".
    pub text: String,
    /// How it is written, such as `spline(age)`.
    pub term: String,
    /// The fall in log loss that the search measured, which tends to be too high. A lone change
    /// has the whole gain, and a penalty beside new terms has none of its own.
    pub gain: Option<f64>,
}

/// A fall in the log loss of a row, with its 95% interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Gain {
    /// The plain model's log loss less the improved model's.
    pub estimate: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
}

//! What a fit to a large table works out that the fits to its folds can use.
//!
//! It only shortens the way. A fold's moments are the whole's less those of its held-out rows, and its solver starts near
//! the whole's optimum and stops at its own, so the held-out rows teach it nothing.

use super::logistic::Landmark;
use crate::numeric::{ClassMoments, Scatter, Subset};
use std::sync::OnceLock;

#[derive(Default)]
pub(crate) struct Groundwork {
    pub(super) moments: OnceLock<(Scatter, ClassMoments)>,
    pub(super) landmark: OnceLock<Landmark>,
}

/// How a fit stands to other fits of its recipe.
#[derive(Clone, Copy)]
pub(crate) enum Kinship<'a> {
    Alone,
    /// It lays the groundwork.
    Whole(&'a Groundwork),
    /// It has the whole's terms, and the whole's rows and weights but for those held out.
    Fold {
        whole: &'a Groundwork,
        held_out: &'a Subset,
    },
}

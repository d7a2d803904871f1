//! What a fit to a large table works out that the fits to its folds can use.
//!
//! It only shortens the way. A fold's moments are the whole's less those of its held-out rows, and its solver starts near
//! the whole's optimum and stops at its own, so the held-out rows teach it nothing.

use super::Model;
use super::logistic::Landmark;
use crate::data::Weights;
use crate::data::encoding::Encoding;
use crate::data::problem::Problem;
use crate::numeric::{ClassMoments, Rows, Scatter, Subset};
use std::sync::OnceLock;

/// From this many numbers on, a fit leaves groundwork for its folds.
const KIN_CELLS: usize = 1 << 18;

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

/// What a fit is for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    /// A model that someone will read, and may go on to cross-validate.
    Model(&'a Groundwork),
    /// A fold of this model's own rows, whose other rows are given by the model's design.
    Fold { of: &'a Model, held_out: &'a Subset },
    /// Any other fit that will only score rows.
    Trial,
}

impl<'a> Purpose<'a> {
    pub(super) fn kinship(
        self,
        problem: &Problem,
        rows: &Rows,
        encoding: &Encoding,
    ) -> Kinship<'a> {
        match self {
            _ if rows.len() * encoding.terms.len() < KIN_CELLS
                || problem.handling.weights == Some(Weights::Balanced) =>
            {
                Kinship::Alone
            }
            Self::Model(groundwork) => Kinship::Whole(groundwork),
            Self::Fold { of, held_out } => {
                let is_split = (rows.total() + held_out.rows.total() - problem.rows.total()).abs()
                    <= 1e-12 * rows.total();
                let is_kin = is_split && of.encoding().variables == encoding.variables;
                of.training()
                    .ok()
                    .filter(|_| is_kin)
                    .map_or(Kinship::Alone, |training| Kinship::Fold {
                        whole: &training.groundwork,
                        held_out,
                    })
            }
            Self::Trial => Kinship::Alone,
        }
    }
}

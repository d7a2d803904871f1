//! What a fit to a whole table hands back, so that the fits to its folds can be quicker.
//!
//! It only shortens the way. A fold's moments are the whole's less those of its held-out rows, and its
//! solver starts near the whole's optimum and stops at its own. So the held-out rows teach it nothing.

use super::glm::standardize::Coordinates;
use crate::base::{Control, Result};
use crate::data::encoding::{Encoding, Variable};
use crate::numeric::{Cholesky, ClassMoments, Rows, Scatter, Standardizer, Subset, Vector};
use std::sync::{Arc, OnceLock};

/// Class totals that differ by less than this share differ by rounding.
const SAME_TOTAL: f64 = 1e-12;

/// A direction in some coordinates.
#[derive(Clone)]
pub(crate) struct Direction {
    pub coordinates: Arc<Coordinates>,
    pub theta: Vector,
}

/// Where an iterative fit ended.
pub(crate) struct Optimum {
    pub coordinates: Arc<Coordinates>,
    pub theta: Vector,
    pub hessian: Arc<Cholesky>,
    pub is_penalised: bool,
    /// If the likelihood has no maximum, a direction that shows it.
    pub separating: Option<Direction>,
}

/// What an estimator worked out on its way.
pub(crate) enum Solved {
    Moments(Scatter, ClassMoments),
    Optimum(Optimum),
}

pub(crate) struct WarmStart {
    solved: Solved,
    variables: Vec<Variable>,
    /// The rows that were fitted.
    whole: Subset,
    /// Their moments, found when the first fold asks.
    standardizer: OnceLock<Standardizer>,
}

/// A warm start that holds for one fold.
pub(crate) struct FoldStart<'a> {
    solved: &'a Solved,
    pub held_out: &'a Subset,
    /// The moments of the fold's own rows.
    pub standardizer: Standardizer,
}

impl WarmStart {
    pub(super) fn new(solved: Solved, encoding: &Encoding, whole: Subset) -> Self {
        Self {
            solved,
            variables: encoding.variables.clone(),
            whole,
            standardizer: OnceLock::new(),
        }
    }

    /// The one check of validity. The fold must have the whole's terms, and the whole's rows but for
    /// those held out. And no term's spread may rest on those, since the whole's coordinates and sums
    /// would then say little about the fold.
    pub(super) fn for_fold<'a>(
        &'a self,
        encoding: &Encoding,
        rows: &Rows,
        held_out: &'a Subset,
        control: &Control,
    ) -> Result<Option<FoldStart<'a>>> {
        let parts = rows.class_totals().iter().zip(held_out.rows.class_totals());
        let adds_up =
            |((kept, out), all): ((&f64, &f64), &f64)| (kept + out - all).abs() <= SAME_TOTAL * all;
        let is_split =
            held_out.rows.len() > 0 && parts.zip(self.whole.rows.class_totals()).all(adds_up);
        if !is_split || encoding.variables != self.variables {
            return Ok(None);
        }
        let whole = match self.standardizer.get() {
            Some(known) => known,
            None => {
                let found = Standardizer::of(self.whole.data(control))?;
                self.standardizer.get_or_init(|| found)
            }
        };
        let standardizer = whole.without(held_out.data(control), rows.total())?;
        Ok(standardizer.map(|standardizer| FoldStart {
            solved: &self.solved,
            held_out,
            standardizer,
        }))
    }
}

impl<'a> FoldStart<'a> {
    pub fn optimum(&self) -> Option<&'a Optimum> {
        if let Solved::Optimum(optimum) = self.solved {
            Some(optimum)
        } else {
            None
        }
    }

    pub fn moments(&self, wanted: Scatter) -> Option<&'a ClassMoments> {
        match self.solved {
            Solved::Moments(kind, moments) if *kind == wanted => Some(moments),
            _ => None,
        }
    }
}

//! One step of a model's working, and what a rule is shown of its fit in order to write it.

use super::affine::Affine;
use super::summary::Summary;
use crate::data::encoding::Encoding;
use crate::numeric::{Data, Matrix};

/// The fit that some parameters belong to.
pub(crate) struct FitView<'a> {
    pub name: &'a str,
    pub kind: &'a str,
    pub encoding: &'a Encoding,
    pub summary: &'a Summary,
    /// A model that was loaded from a file has no rows.
    pub training: Option<Data<'a>>,
}

impl FitView<'_> {
    pub fn classes(&self) -> &[String] {
        &self.encoding.classes
    }

    /// The terms' names, the intercept first.
    pub fn terms(&self) -> Vec<String> {
        (0..=self.encoding.terms.len())
            .map(|column| self.encoding.name(column))
            .collect()
    }
}

/// One step of an [`Explanation`](super::Explanation): what is computed, and the numbers.
#[derive(Clone)]
#[non_exhaustive]
pub struct Section {
    /// What the numbers are, with their equation.
    pub caption: String,
    /// The name of each row of `values`.
    pub rows: Vec<String>,
    /// The name of each column of `values`.
    pub columns: Vec<String>,
    /// The numbers. A section may have none.
    pub values: Matrix,
}

impl Section {
    pub(super) fn new(
        caption: impl Into<String>,
        rows: &[String],
        columns: &[String],
        values: Matrix,
    ) -> Self {
        Self {
            caption: caption.into(),
            rows: rows.to_vec(),
            columns: columns.to_vec(),
            values,
        }
    }

    pub(super) fn text(caption: impl Into<String>) -> Self {
        Self::new(caption, &[], &[], Matrix::zeros(0, 0))
    }

    /// b and w of a linear model.
    pub(super) fn weights(caption: impl Into<String>, scores: &Affine, fit: &FitView) -> Self {
        let raw = scores.raw();
        let outputs = &fit.classes()[fit.classes().len() - raw.ncols()..];
        Self::new(caption, &fit.terms(), outputs, raw)
    }
}

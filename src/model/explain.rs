//! The working behind a model, and its solver's steps.

use super::Model;
use crate::base::{Result, ensure};
use crate::data::{Frame, numbers};
use crate::numeric::Matrix;
use polars::prelude::{NamedFrom, Series};

/// A model's working, step by step.
#[derive(Clone)]
pub struct Explanation {
    /// The model that is explained.
    pub model: Model,
    /// The steps in order.
    pub sections: Vec<Section>,
}

/// One step of an [`Explanation`]: what is computed, and the numbers.
#[derive(Clone)]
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
    pub(super) fn weights(caption: impl Into<String>, model: &Model) -> Option<Self> {
        let raw = model.parameters().rule().linear()?.raw();
        Some(Self::new(
            caption,
            &model.terms(),
            &model.classes()[model.classes().len() - raw.ncols()..],
            raw,
        ))
    }
}

impl Model {
    /// Shows how the parameters follow from the rows.
    pub fn explain(&self) -> Result<Explanation> {
        Ok(Explanation {
            model: self.clone(),
            sections: self.parameters().rule().explain(self)?,
        })
    }

    /// A frame of the solver's iterates: the mean loss, its change, and the gradient's largest entry.
    pub fn steps(&self) -> Result<Frame> {
        self.training()?;
        let trace = self.trace();
        ensure!(
            !trace.is_empty(),
            "`{0}` has a closed form and takes no steps; `explain {0}` shows its working",
            self.name()
        );
        let changes = std::iter::once(f64::NAN)
            .chain(trace.windows(2).map(|pair| pair[1].loss - pair[0].loss));
        let frame = Frame::from_columns([
            Series::new("step".into(), (0..trace.len() as i64).collect::<Vec<_>>()),
            numbers::to_series("loss", trace.iter().map(|step| step.loss).collect()),
            numbers::to_series("change", changes.collect()),
            numbers::to_series("gradient", trace.iter().map(|step| step.gradient).collect()),
        ])?;
        Ok(frame.named(&format!("The steps of {}", self.name())))
    }
}

//! What the diagnostic plots start from: each model's scores of a frame's labelled rows.

use super::{frame_for, leader, rows_of};
use crate::base::{Control, Result};
use crate::data::Frame;
use crate::model::{Model, Scores};
use crate::numeric::Rows;

pub(super) struct Judged<'a> {
    pub model: &'a Model,
    pub scores: Scores,
    pub rows: Rows,
}

/// The scored models, and the start of a caption that says on which rows.
pub(super) fn judge<'a>(
    models: &[&'a Model],
    frame: Option<&Frame>,
    control: &Control,
) -> Result<(Vec<Judged<'a>>, String)> {
    let frame = frame_for(leader(models)?, frame)?;
    let score = |&model: &&'a Model| {
        model.scores_labelled(frame, control).map(|(scores, rows, _)| Judged { model, scores, rows })
    };
    let judged = models.iter().map(score).collect::<Result<Vec<_>>>()?;
    let flattery = if models.iter().any(|model| model.was_fitted_to(frame)) {
        ", the training rows, which flatter a model"
    } else {
        ""
    };
    let source = format!("{}{flattery}.", rows_of(judged[0].rows.len(), frame));
    Ok((judged, source))
}

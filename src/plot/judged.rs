//! What the diagnostic plots start from: each model's scores of some labelled rows.

use super::{frame_for, leader, rows_of};
use crate::base::words::counted;
use crate::base::{Control, Result, bail};
use crate::data::Frame;
use crate::evaluate::Comparison;
use crate::model::{Model, Scores};
use crate::numeric::Rows;

pub(super) struct Judged<'a> {
    pub model: &'a Model,
    pub scores: Scores,
    pub rows: Rows,
}

/// The scored models of one plot.
pub(super) struct Judging<'a> {
    pub models: &'a [&'a Model],
    pub judged: Vec<Judged<'a>>,
    /// The start of a caption, which says what rows were scored.
    pub source: String,
    /// How many times each row was predicted. Those predictions share its weight.
    pub repeats: usize,
}

impl<'a> Judging<'a> {
    /// The predictions for a frame, or else for the rows that the models were fitted to.
    pub fn on_frame(
        models: &'a [&'a Model],
        frame: Option<&Frame>,
        control: &Control,
    ) -> Result<Self> {
        let frame = frame_for(leader(models)?, frame)?;
        let score = |&model: &&'a Model| {
            let (scores, rows, _) = model.scores_labelled(frame, control)?;
            // A band or an interval depends on whether a weight stands for repeated rows.
            let are_counts = rows.are_counts() || model.recipe().handling.counts == Some(true);
            Ok(Judged {
                model,
                scores,
                rows: rows.with_counts(are_counts),
            })
        };
        let judged = models.iter().map(score).collect::<Result<Vec<_>>>()?;
        let warning = if models.iter().any(|model| model.was_fitted_to(frame)) {
            ", the training rows, which flatter a model"
        } else {
            ""
        };
        let source = format!("{}{warning}.", rows_of(judged[0].rows.len(), frame));
        Ok(Self {
            models,
            judged,
            source,
            repeats: 1,
        })
    }

    /// The predictions behind a comparison's scores.
    pub fn held_out(
        models: &'a [&'a Model],
        comparison: &Comparison,
        control: &Control,
    ) -> Result<Self> {
        leader(models)?;
        let score = |&model: &&'a Model| {
            let Some(predictions) = comparison.predictions(model, control) else {
                bail!(
                    "{} was not in this comparison; compare it too, or draw it alone",
                    model.name()
                )
            };
            predictions.map(|(scores, rows)| Judged {
                model,
                scores,
                rows,
            })
        };
        let judged = models.iter().map(score).collect::<Result<Vec<_>>>()?;
        let rows = format!(
            "{} of {}",
            counted(comparison.rows, "row"),
            comparison.frame
        );
        let source = match comparison.folds {
            Some(_) => format!(
                "Held-out predictions for {rows}, pooled over {}.",
                comparison.method()
            ),
            None => format!("Predictions for {rows}, held out for testing."),
        };
        Ok(Self {
            models,
            judged,
            source,
            repeats: comparison.repeats.unwrap_or(1),
        })
    }
}

/// Makes a chart of a function that draws a [`Judging`].
macro_rules! judging_chart {
    ($chart:ty, $draw:expr) => {
        impl $crate::plot::Chart for $chart {
            fn draw_with(
                &self,
                models: &[&$crate::model::Model],
                frame: Option<&$crate::data::Frame>,
                control: &Control,
            ) -> Result<Plot> {
                $draw(Judging::on_frame(models, frame, control)?, control)
            }

            fn draw_compared(
                &self,
                models: &[&$crate::model::Model],
                comparison: &$crate::evaluate::Comparison,
                control: &Control,
            ) -> Result<Plot> {
                $draw(Judging::held_out(models, comparison, control)?, control)
            }
        }
    };
}
pub(super) use judging_chart;

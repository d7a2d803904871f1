//! How badly each training row is fitted, and how far it moves the fit.

use crate::base::{Control, Result, ensure, memory};
use crate::data::{Frame, numbers};
use crate::model::Model;
use polars::prelude::{NamedFrom, Series};

/// The four columns, and the scores and pairs that they are made from.
const BYTES_PER_ROW: f64 = 64.0;

impl Model {
    /// For each row of the training frame: its number `row`, its deviance `residual`, its
    /// `leverage` and its Cook's distance `cooks`. Rows that were not fitted are null.
    ///
    /// ```
    /// use logitlab::prelude::*;
    /// let model = Logistic::default().fit(&load("penguins")?, "sex ~ body_mass_g")?;
    /// let leverages = model.influence()?.numbers("leverage")?;
    /// let total: f64 = leverages.iter().filter(|h| !h.is_nan()).sum();
    /// assert!((total - 2.0).abs() < 1e-9);
    /// # Ok::<(), logitlab::Error>(())
    /// ```
    pub fn influence(&self) -> Result<Frame> {
        self.influence_with(false, &Control::default())
    }

    /// As [`Self::influence`]; with `keep`, the frame's own columns come first.
    pub fn influence_with(&self, keep: bool, control: &Control) -> Result<Frame> {
        let training = self.training()?;
        let frame = &training.problem.frame;
        let rows = &training.problem.rows;
        let rule = self.parameters().rule();
        ensure!(
            rule.is_probabilistic(),
            "`{}` gives no probabilities, so its rows have no deviance; fit a logistic model",
            self.name()
        );
        let bytes = frame.rows() as f64 * BYTES_PER_ROW;
        memory::claim(bytes, "this table", memory::FEWER_ROWS)?;
        let column = |name: &str, values: &mut dyn Iterator<Item = f64>| {
            let mut all = vec![f64::NAN; frame.rows()];
            for (position, value) in values.enumerate() {
                all[rows.row(position)] = value;
            }
            numbers::to_series(name, all)
        };

        let classes = self.classes().len();
        let scores = self
            .parameters()
            .scores_of(training.data(control), classes)?;
        let mut residuals = scores.rows().enumerate().map(|(position, log_p)| {
            let class = rows.labels()[position] as usize;
            let size = (-2.0 * rows.weight(position) * log_p[class]).abs().sqrt();
            if classes == 2 && class == 0 {
                -size
            } else {
                size
            }
        });

        let mut notes = Vec::new();
        let pairs = match self.why_no_likelihood() {
            None => self.likelihood(rule.centre(), control)?.influence()?,
            Some(reason) => {
                notes.push(format!(
                    "There is no leverage or Cook's distance, because {reason}."
                ));
                Vec::new()
            }
        };
        if classes > 2 {
            notes.push("With more than two classes, a residual has a size but no sign.".into());
        }
        let made = Frame::from_columns([
            Series::new("row".into(), (1..=frame.rows() as i64).collect::<Vec<_>>()),
            column("residual", &mut residuals),
            column("leverage", &mut pairs.chunks(2).map(|pair| pair[0])),
            column("cooks", &mut pairs.chunks(2).map(|pair| pair[1])),
        ])?;
        let table = if keep { frame.beside(&made)? } else { made };
        let name = format!(
            "Influence of each row of {} on {}",
            frame.name(),
            self.name()
        );
        Ok(table.named(&name).with_notes(notes))
    }
}

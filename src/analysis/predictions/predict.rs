//! Predictions, and the columns that can be asked for beside them.

use super::intervals::Intervals;
use crate::base::words::brief;
use crate::base::{Control, Result, ensure};
use crate::data::{Frame, numbers};
use crate::model::{EstimatorKind, Model};
use crate::numeric::Rows;
use polars::prelude::Series;
use statrs::distribution::{ContinuousCDF, Normal};

/// Predictions with more than [`Model::predict`] gives.
///
/// ```
/// use logitlab::{analysis::Predict, prelude::*};
/// let penguins = load("penguins")?;
/// let model = Logistic::default().fit(&penguins, "sex ~ bill_depth_mm + body_mass_g")?;
/// let predictions = Predict::default().interval(true).run(&model, &penguins)?;
/// assert!(predictions.numbers("low")?[0] < predictions.numbers("p_male")?[0]);
/// # Ok::<(), logitlab::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Predict {
    keep: bool,
    interval: Option<bool>,
    level: Option<f64>,
    control: Control,
}

impl Predict {
    /// Whether the frame's own columns come first.
    #[must_use]
    pub fn keep(mut self, keep: bool) -> Self {
        self.keep = keep;
        self
    }

    /// Whether to add `low` and `high`, the confidence interval of the positive class's
    /// probability. More than two classes each get `low_CLASS` and `high_CLASS`.
    #[must_use]
    pub fn interval(mut self, interval: bool) -> Self {
        self.interval = Some(interval);
        self
    }

    /// Asks for intervals at another level than 0.95.
    #[must_use]
    pub fn level(mut self, level: f64) -> Self {
        self.level = Some(level);
        self
    }

    /// Runs under a control that can stop it.
    #[must_use]
    pub fn control(mut self, control: Control) -> Self {
        self.control = control;
        self
    }

    /// A frame of `predicted`, `p_CLASS` for each class, and what else was asked for, row for row.
    /// Rows that cannot be scored are null.
    pub fn run(&self, model: &Model, frame: &Frame) -> Result<Frame> {
        let mut added = Vec::new();
        let mut notes = Vec::new();
        if self.interval.unwrap_or(self.level.is_some()) {
            added.extend(self.interval_columns(model, frame, &mut notes)?);
        }
        let plain = model.predict_with(frame, self.keep, &self.control)?;
        if added.is_empty() {
            return Ok(plain);
        }
        let name = plain.name().to_owned();
        notes.splice(0..0, plain.notes().iter().cloned());
        let whole = plain
            .named(frame.name())
            .beside(&Frame::from_columns(added)?)?;
        Ok(whole.named(&name).with_notes(notes))
    }

    fn interval_columns(
        &self,
        model: &Model,
        frame: &Frame,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Series>> {
        let level = self.level.unwrap_or(0.95);
        ensure!(
            level > 0.0 && level < 1.0,
            "`level=` must be between 0 and 1, such as 0.9, and not {level}"
        );
        let reach = -Normal::standard().inverse_cdf((1.0 - level) / 2.0);
        let intervals = Intervals::of(model, reach)?;
        let applied = model.encoding().apply(frame)?;
        let rows = Rows::unlabelled(applied.mask.index(), frame.rows());
        let ends = intervals.ends(&applied.design, &rows, &self.control)?;

        let percent = brief(100.0 * level, 6);
        let names: Vec<String> = if let [_, positive] = model.classes() {
            notes.push(format!(
                "low and high are the {percent}% confidence interval of p_{positive}."
            ));
            vec!["low".into(), "high".into()]
        } else {
            notes.push(format!(
                "Each class's low and high are the {percent}% confidence interval of its \
                 probability."
            ));
            let pair = |class| [format!("low_{class}"), format!("high_{class}")];
            model.classes().iter().flat_map(pair).collect()
        };
        if model.estimator() == EstimatorKind::Ridge {
            notes.push(
                "The penalty pulls the weights towards zero, and the intervals do not allow for \
                 that, so they are only a rough guide."
                    .into(),
            );
        }
        let column = |(place, name): (usize, &String)| {
            let mut values = vec![f64::NAN; frame.rows()];
            for (position, row) in ends.chunks_exact(names.len()).enumerate() {
                values[rows.row(position)] = row[place];
            }
            numbers::to_series(name, values)
        };
        Ok(names.iter().enumerate().map(column).collect())
    }
}

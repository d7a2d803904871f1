//! Predictions, and the columns that can be asked for beside them.

use super::intervals::Intervals;
use super::reasons::{Reasons, spread};
use crate::analysis::level::Level;
use crate::base::words::brief;
use crate::base::{Control, Result, setters};
use crate::data::{Frame, numbers};
use crate::evaluate::Costs;
use crate::model::{EstimatorKind, Model};
use crate::numeric::{Data, Rows};
use polars::prelude::Series;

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
    reasons: Option<usize>,
    costs: Option<Costs>,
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

    /// Adds `reason_1`, `adds_1` and so on: the inputs that move each row's log-odds furthest from
    /// the average row's, and by how much.
    #[must_use]
    pub fn reasons(mut self, count: usize) -> Self {
        self.reasons = Some(count);
        self
    }

    setters! {
        /// Predicts whichever class has the lower expected cost.
        costs: Some(Costs),
        /// Runs under a control that can stop it.
        control: (Control),
    }

    /// A frame of `predicted`, `p_CLASS` for each class, and what else was asked for, row for row.
    /// Rows that cannot be scored are null.
    pub fn run(&self, model: &Model, frame: &Frame) -> Result<Frame> {
        let shown = self.keep.then_some(frame);
        self.predict(model, frame, shown, Vec::new())
    }

    /// As [`Self::run`], for a frame of only some inputs, which [`Model::complete_rows`] completes.
    /// The given columns come first, or with [`Self::keep`] all the inputs.
    pub fn run_typed(&self, model: &Model, given: &Frame) -> Result<Frame> {
        let complete = model.complete_rows(given)?;
        let shown = if self.keep { &complete } else { given };
        self.predict(model, &complete, Some(shown), complete.notes().to_vec())
    }

    /// The predictions for `frame`, after the columns of `shown`.
    fn predict(
        &self,
        model: &Model,
        frame: &Frame,
        shown: Option<&Frame>,
        mut notes: Vec<String>,
    ) -> Result<Frame> {
        let model = match self.costs {
            Some(costs) => {
                let model = model.at_costs(costs)?;
                notes.push(format!(
                    "With these costs, {} is predicted from a probability of {} on.",
                    model.classes()[1],
                    brief(costs.threshold(), 4)
                ));
                notes.extend(Costs::caution(&model));
                model
            }
            None => model.clone(),
        };
        let mut result = model.predict_with(frame, false, &self.control)?;
        let name = result.name().to_owned();
        notes.extend_from_slice(result.notes());
        let added = self.added_columns(&model, frame, &mut notes)?;
        if !added.is_empty() {
            result = result.beside(&Frame::from_columns(added)?)?;
        }
        if let Some(shown) = shown {
            result = shown.beside(&result)?;
        }
        Ok(result.named(&name).with_notes(notes))
    }

    fn added_columns(
        &self,
        model: &Model,
        frame: &Frame,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Series>> {
        let has_interval = self.interval.unwrap_or(self.level.is_some());
        let mut columns = Vec::new();
        if !has_interval && self.reasons.is_none() {
            return Ok(columns);
        }
        let applied = model.encoding().apply(frame)?;
        let data = Data {
            design: &applied.design,
            rows: &Rows::unlabelled(applied.mask.index(), frame.rows()),
            control: &self.control,
        };
        if has_interval {
            columns.extend(self.interval_columns(model, data, frame.rows(), notes)?);
        }
        if let Some(most) = self.reasons {
            let (reasons, note) =
                Reasons::of(model, frame, data)?.columns(most, data, frame.rows())?;
            columns.extend(reasons);
            notes.push(note);
        }
        Ok(columns)
    }

    fn interval_columns(
        &self,
        model: &Model,
        data: Data,
        length: usize,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Series>> {
        let level = Level::new(self.level)?;
        let ends = Intervals::of(model, level.z())?.ends(data)?;

        let percent = level.percent();
        let names: Vec<String> = if let [_, positive] = model.classes() {
            notes.push(format!(
                "low and high are the {percent} confidence interval of p_{positive}."
            ));
            vec!["low".into(), "high".into()]
        } else {
            notes.push(format!(
                "Each class's low and high are the {percent} confidence interval of its \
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
            let end = |position: usize| ends[position * names.len() + place];
            numbers::to_series(name, spread(data.rows, length, end))
        };
        Ok(names.iter().enumerate().map(column).collect())
    }
}

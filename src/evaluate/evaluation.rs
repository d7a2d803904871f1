//! One model's scores on one frame.

use super::Costs;
use super::metrics::{Metric, Ranking, Tally, mean_auc};
use crate::base::{Control, Result};
use crate::data::Frame;
use crate::model::{Model, Scores};
use crate::numeric::{Data, Rows};

/// How well a model predicts the classes of a frame.
#[derive(Clone)]
#[non_exhaustive]
pub struct Evaluation {
    /// The model that was scored.
    pub model: Model,
    /// The frame's name.
    pub frame: String,
    /// How many of its rows were scored.
    pub rows: usize,
    /// The share of rows whose class is predicted.
    pub accuracy: f64,
    /// The mean of −ln P(true class), unclipped.
    pub log_loss: Option<f64>,
    /// The mean of (p − y)², summed over the classes when there are more than two.
    pub brier: Option<f64>,
    /// The area under the ROC curve; with more than two classes, the mean of each against the rest.
    pub auc: Option<f64>,
    /// A row for each true class and a column for each predicted one.
    pub confusion: Vec<Vec<f64>>,
    /// The costs that set the threshold, if any did.
    pub costs: Option<Costs>,
    /// Which rows were left out, and whether the rest are the training rows.
    pub notes: Vec<String>,
}

impl Evaluation {
    /// The probability from which the positive class was predicted, if there are two classes.
    pub fn threshold(&self) -> Option<f64> {
        (self.confusion.len() == 2).then(|| self.model.recipe().threshold)
    }

    /// What the mistakes cost for each row, if there are costs.
    pub fn mean_cost(&self) -> Option<f64> {
        let rows = self.confusion.iter().flatten().sum();
        Some(
            self.costs?
                .mean(self.confusion[0][1], self.confusion[1][0], rows),
        )
    }

    /// The class that is cheapest to predict for every row, and the mean cost of that.
    pub(crate) fn cost_without_model(&self) -> Option<(usize, f64)> {
        let costs = self.costs?;
        let negatives: f64 = self.confusion[0].iter().sum();
        let positives: f64 = self.confusion[1].iter().sum();
        let never = costs.mean(0.0, positives, negatives + positives);
        let always = costs.mean(negatives, 0.0, negatives + positives);
        Some((usize::from(always < never), always.min(never)))
    }

    /// The share of the rows predicted as a class that belong to it.
    pub fn precision(&self, class: usize) -> Option<f64> {
        let correct = self.confusion.get(class)?[class];
        let predicted: f64 = self.confusion.iter().map(|row| row[class]).sum();
        Some(correct / predicted).filter(|share| share.is_finite())
    }

    /// The share of a class's rows that are predicted as it.
    pub fn recall(&self, class: usize) -> Option<f64> {
        let row = self.confusion.get(class)?;
        Some(row[class] / row.iter().sum::<f64>()).filter(|share| share.is_finite())
    }
}

impl Model {
    /// The scores of a frame's labelled rows, those rows, and notes on the others.
    pub(crate) fn scores_labelled(
        &self,
        frame: &Frame,
        control: &Control,
    ) -> Result<(Scores, Rows, Vec<String>)> {
        let (design, rows, notes) = self
            .encoding()
            .apply_labelled(frame, self.recipe().handling.weight_column())?;
        let scores = self.parameters().scores(Data {
            design: &design,
            rows: &rows,
            control,
        })?;
        Ok((scores, rows, notes))
    }

    /// Whether `frame` is the one that this was fitted to.
    pub(crate) fn was_fitted_to(&self, frame: &Frame) -> bool {
        self.training()
            .is_ok_and(|training| training.problem.frame.is(frame))
    }

    /// A warning if `frame` is the one that this was fitted to.
    pub(crate) fn flattery(&self, frame: &Frame) -> Option<String> {
        self.was_fitted_to(frame).then(|| {
            "These are the training rows, so the scores flatter the model; `split` or `compare` \
             gives honest ones."
                .into()
        })
    }

    /// Scores the model at the threshold that these costs imply.
    pub fn evaluate_at_costs(
        &self,
        frame: &Frame,
        costs: Costs,
        control: &Control,
    ) -> Result<Evaluation> {
        let mut evaluation = self.at_costs(costs)?.evaluate_with(frame, control)?;
        evaluation.costs = Some(costs);
        evaluation.notes.extend(Costs::caution(self));
        Ok(evaluation)
    }

    /// Scores the model on a frame that holds the true classes.
    pub fn evaluate(&self, frame: &Frame) -> Result<Evaluation> {
        self.evaluate_with(frame, &Control::default())
    }

    /// As [`Self::evaluate`], under a control that can stop it.
    pub fn evaluate_with(&self, frame: &Frame, control: &Control) -> Result<Evaluation> {
        let (scores, rows, mut notes) = self.scores_labelled(frame, control)?;
        notes.extend(self.flattery(frame));
        let count = rows.len();
        let threshold = self.recipe().threshold;
        let measure = move || {
            Ok((
                Tally::of(&scores, &rows, threshold),
                mean_auc(Ranking::for_auc(&scores, &rows)),
            ))
        };
        let (tally, auc) = control.abandonable(measure)?;
        Ok(Evaluation {
            model: self.clone(),
            frame: frame.name().to_owned(),
            rows: count,
            accuracy: tally.accuracy(),
            log_loss: tally.mean(Metric::LogLoss),
            brier: tally.mean(Metric::Brier),
            auc,
            confusion: tally.confusion,
            costs: None,
            notes,
        })
    }
}

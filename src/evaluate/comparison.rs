//! The result of comparing models.

use super::entrant::Entrant;
use super::holdout::Holdout;
use super::record::Record;
use super::{Assumption, Difference, Finding, LrTest, Reason};
use crate::base::words::counted;
use crate::base::{Control, Result};
use crate::model::{Model, Scores};
use crate::numeric::Rows;

/// A held-out score.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The score.
    pub value: f64,
    /// Half the width of its 95% interval, if that can be told.
    pub margin: Option<f64>,
}

/// The held-out scores of a model, or of the baseline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Contender {
    /// The model's name.
    pub name: String,
    /// The share of rows whose class is predicted.
    pub accuracy: Score,
    /// The mean of −ln P(true class).
    pub log_loss: Option<Score>,
    /// The mean of (p − y)².
    pub brier: Option<Score>,
    /// The area under the ROC curve, as a mean over the folds.
    pub auc: Option<Score>,
    /// In how many folds, over all the repeats, the classes were separated, for a model that finds out.
    pub separated_folds: Option<usize>,
}

/// The outcome of a [`Compare`](super::Compare).
#[derive(Clone)]
#[non_exhaustive]
pub struct Comparison {
    /// The models, fitted to all their rows.
    pub models: Vec<Model>,
    /// Their held-out scores, in the same order.
    pub contenders: Vec<Contender>,
    /// The scores of always predicting the training class frequencies.
    pub baseline: Contender,
    /// The name of the frame whose rows were scored.
    pub frame: String,
    /// How many rows were scored.
    pub rows: usize,
    /// The number of folds, unless a test frame was scored.
    pub folds: Option<usize>,
    /// How many times the rows were dealt into those folds.
    pub repeats: Option<usize>,
    /// How the folds respect the rows' groups or order, such as "grouped by subject".
    pub arrangement: Option<String>,
    /// The angle in degrees between the first two linear models' w, on standardised terms, if they share their terms.
    pub angle: Option<f64>,
    /// How well the shared-Gaussian assumption holds for the first model's terms.
    pub assumption: Assumption,
    /// The least error rate that any classifier can reach, if the rows were simulated.
    pub bayes_error: Option<f64>,
    /// The best model's log loss minus the runner-up's, or minus the baseline's if there is one model.
    pub difference: Difference,
    /// The likelihood-ratio test, if there are two fits and one is nested in the other.
    pub lr_test: Option<LrTest>,
    /// What was found.
    pub finding: Finding,
    /// The best model's name, if the finding is [`Finding::Winner`].
    pub winner: Option<String>,
    /// The names of the models that are detectably worse than the best.
    pub ruled_out: Vec<String>,
    /// The fewest columns that tell the class, if any do. They may be a leak.
    pub giveaway: Vec<String>,
    /// The finding, in plain sentences.
    pub verdict: String,
    /// Up to three measured reasons why the winner beat the runner-up, largest first.
    pub reasons: Vec<Reason>,
    /// Why the models agree, if the finding is [`Finding::Same`].
    pub agreement: Option<String>,
    /// What was left out or decided on the way.
    pub notes: Vec<String>,
    pub(super) entrants: Vec<Entrant>,
    pub(super) holdout: Holdout,
}

impl Contender {
    pub(super) fn new(name: &str, record: &Record) -> Self {
        let Record {
            accuracy,
            log_loss,
            brier,
            auc,
            separated_folds,
            ..
        } = *record;
        Self {
            name: name.to_owned(),
            accuracy,
            log_loss,
            brier,
            auc,
            separated_folds,
        }
    }
}

impl Comparison {
    fn entrant(&self, model: &Model) -> Option<&Entrant> {
        self.entrants
            .iter()
            .find(|entrant| std::ptr::eq(entrant.model.summary(), model.summary()))
    }

    /// Whether this very fit was compared, under any name.
    pub(crate) fn includes(&self, model: &Model) -> bool {
        self.entrant(model).is_some()
    }

    /// The held-out predictions behind a model's scores, if it was compared.
    pub(crate) fn predictions(
        &self,
        model: &Model,
        control: &Control,
    ) -> Option<Result<(Scores, Rows)>> {
        Some(self.holdout.predictions(self.entrant(model)?, control))
    }

    /// How the rows were held out: `10 folds × 3, grouped by subject`.
    pub(crate) fn method(&self) -> String {
        let Some(folds) = self.folds else {
            return "held out for testing".to_owned();
        };
        let repeats = self
            .repeats
            .filter(|&repeats| repeats > 1)
            .map(|repeats| format!(" × {repeats}"));
        let arrangement = self
            .arrangement
            .as_ref()
            .map(|arrangement| format!(", {arrangement}"));
        format!(
            "{}{}{}",
            counted(folds, "fold"),
            repeats.unwrap_or_default(),
            arrangement.unwrap_or_default()
        )
    }
}

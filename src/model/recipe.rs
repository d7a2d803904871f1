//! A recipe: everything needed to fit a model again on other rows.

use super::calibrated::Calibrated;
use super::estimate::Estimate;
use super::method::{Method, Parameters};
use super::task::{Origin, Purpose, Trained};
use crate::base::{Control, Result, bail, ensure};
use crate::data::Handling;
use crate::data::problem::Problem;
use crate::numeric::Rows;

/// A model's settings together with those that all models share. It has the setters of every kind, so they can be
/// called in any order; one that its kind lacks is an error when it is fitted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recipe {
    /// The kind of model and its own settings.
    pub method: Method,
    /// Weights, missing values and the positive class.
    pub handling: Handling,
    /// With two classes, the probability from which the positive one is predicted.
    pub threshold: f64,
    /// Whether the slope and the intercepts of its scores are fitted again, on held-out rows.
    pub calibrate: bool,
    /// The message for a setter that was called though this kind lacks it.
    pub(crate) mistake: Option<String>,
}

impl<M: Into<Method>> From<M> for Recipe {
    fn from(method: M) -> Self {
        Self {
            method: method.into(),
            handling: Handling::default(),
            threshold: 0.5,
            calibrate: false,
            mistake: None,
        }
    }
}

pub(crate) fn check_threshold(threshold: f64, classes: usize) -> Result<()> {
    ensure!(
        (0.0..=1.0).contains(&threshold),
        "`threshold=` is a probability from 0 to 1, not {threshold}"
    );
    ensure!(
        classes == 2 || threshold == 0.5,
        "`threshold=` needs two classes; with {classes}, the likeliest is predicted. Leave it out"
    );
    Ok(())
}

impl Recipe {
    /// Fails if a setter was called that this kind lacks.
    pub(super) fn check_setters(&self) -> Result<()> {
        if let Some(mistake) = &self.mistake {
            bail!("{mistake}");
        }
        Ok(())
    }

    /// Learns everything, the encoding included, from `rows` of `problem`.
    pub(crate) fn train(
        &self,
        problem: &Problem,
        rows: &Rows,
        purpose: Purpose,
        control: &Control,
    ) -> Result<Trained<Estimate<Parameters>>> {
        check_threshold(self.threshold, rows.classes())?;
        let origin = Origin {
            problem,
            handling: &self.handling,
            rows,
        };
        origin.train(purpose, control, |task, _| {
            let takes_offsets = matches!(self.method, Method::Logistic(_) | Method::Probit(_)) && rows.classes() == 2;
            ensure!(
                takes_offsets || task.encoding.offsets().is_empty(),
                "`offset` needs logistic or probit, and two classes; in `compare`, add \
                 `models=[logistic]`, or write the term without `offset`"
            );
            let mut estimate = self.method.estimate(task)?;
            if origin.is_balanced() {
                // A fold balances its own rows, so its weights are not the whole's.
                estimate.solved = None;
            }
            if self.calibrate {
                ensure!(
                    !self.method.has_given_priors(),
                    "`calibrate=true` fits the classes' shares to the training rows, which would \
                     undo `priors=`; leave one of them out"
                );
                let whole = estimate.summary.clone();
                let calibrated = Calibrated::of(&mut estimate, task, |fold| {
                    let share = fold.size() / task.size();
                    self.method.for_share(share, &whole).estimate(fold)
                })?;
                estimate.parameters = Parameters::Calibrated(Box::new(calibrated));
            }
            let summary = &mut estimate.summary;
            if task.reported && summary.log_lik.is_none() {
                summary.log_lik = estimate.parameters.log_likelihood(task.data)?;
            }
            if task.reported && summary.chosen_l2.or(summary.chosen_l1).is_some() {
                summary.notes.extend(origin.dependence()?.note());
            }
            if !task.data.rows.are_counts() {
                let note = "The weights are not counts, so the probabilities have moved: they describe \
                            the weighted rows, not these.";
                summary.notes.push(note.into());
            }
            Ok(estimate)
        })
    }
}

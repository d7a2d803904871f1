//! Logistic and probit regression as kinds of model. They differ only in their link.

use super::settings::{Logistic, Probit};
use super::spec::Spec;
use super::{explain, fit, report};
use crate::base::{Control, Result};
use crate::model::affine::{Affine, Scorer};
use crate::model::estimate::{Estimate, Estimator, History};
use crate::model::rule::{Link, Rule};
use crate::model::section::{FitView, Section};
use crate::model::task::Task;
use crate::model::warm_start::Solved;
use crate::numeric::Design;
use crate::numeric::normal::NormalTail;

/// P(y = k | x) = softmax(wₖ·x + bₖ), which for two classes is σ(w·x + b).
#[derive(Clone)]
pub(crate) struct LogisticParameters {
    pub scores: Affine,
}

/// P(y = 1 | x) = Φ(w·x + b).
#[derive(Clone)]
pub(crate) struct ProbitParameters {
    pub scores: Affine,
}

fn estimate(settings: &Logistic, link: Link, task: Task) -> Result<Estimate<Affine>> {
    let spec = Spec::resolve(settings, link, task.data.rows.classes())?;
    let mut outcome = fit::fit(&spec, task)?;
    let summary = report::summary(&spec, task, &mut outcome)?;
    let solved = fit::handover(&spec, &outcome).map(Solved::Optimum);
    let affine = |theta: &[f64]| outcome.estimand.regression.affine(theta);
    let run = outcome.solution.run;
    Ok(Estimate {
        parameters: affine(run.end.theta.as_slice()),
        summary,
        history: task.reported.then(|| History::of(run.trace, affine)),
        solved,
    })
}

impl Estimator for Logistic {
    type Parameters = LogisticParameters;

    fn estimate(&self, task: Task) -> Result<Estimate<LogisticParameters>> {
        Ok(estimate(self, Link::Logit, task)?.map(|scores| LogisticParameters { scores }))
    }
}

impl Estimator for Probit {
    type Parameters = ProbitParameters;

    fn estimate(&self, task: Task) -> Result<Estimate<ProbitParameters>> {
        Ok(estimate(&self.0, Link::Probit, task)?.map(|scores| ProbitParameters { scores }))
    }
}

impl Rule for LogisticParameters {
    fn linear(&self) -> Option<&Affine> {
        Some(&self.scores)
    }

    fn link(&self) -> Option<Link> {
        Some(Link::Logit)
    }

    fn explain(&self, fit: &FitView) -> Result<Vec<Section>> {
        explain::sections(&self.scores, Link::Logit, fit)
    }
}

impl Rule for ProbitParameters {
    /// The scores are ln Φ(−z) and ln Φ(z), which their softmax leaves as they are.
    fn scorer(&self, design: &Design, classes: usize, _: &Control) -> Result<(Scorer<'_>, usize)> {
        /// What the two logarithms of Φ cost, in multiply-adds for each row.
        const COST: usize = 2000;
        let (linear, products) = self.scores.scorer(design, classes);
        let scorer: Scorer = Box::new(move |tile, scores, scratch| {
            linear(tile, scores, scratch);
            let [negative, positive] = scores.columns_mut();
            for (negative, positive) in negative.iter_mut().zip(positive) {
                *negative = NormalTail::at(-*positive).log_cdf;
                *positive = NormalTail::at(*positive).log_cdf;
            }
        });
        Ok((scorer, products + COST / design.dense_width()))
    }

    fn is_sound(&self, width: usize, classes: usize) -> bool {
        classes == 2 && self.scores.is_sound(width, 1)
    }

    fn linear(&self) -> Option<&Affine> {
        Some(&self.scores)
    }

    fn link(&self) -> Option<Link> {
        Some(Link::Probit)
    }

    fn explain(&self, fit: &FitView) -> Result<Vec<Section>> {
        explain::sections(&self.scores, Link::Probit, fit)
    }
}

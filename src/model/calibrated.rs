//! A rule whose scores are calibrated, and the choice of the rows that calibrate it.

use super::affine::{Affine, Scorer};
use super::calibration::{Calibration, Scored};
use super::estimate::Estimate;
use super::gaussian::Gaussians;
use super::rule::{Link, Rule};
use super::section::{FitView, Section};
use super::task::Task;
use crate::base::{Control, Result, ensure};
use crate::numeric::{Design, Matrix};
use std::ops::Deref;

/// A model flatters its training rows by about one unit of χ² for each parameter. With this many
/// rows of the rarest class for each, that is lost in what the rows show, and folds are not needed.
const AMPLE_ROWS_PER_PARAMETER: f64 = 200.0;
/// Below this many rows, folds cost too little to do without.
const MIN_ROWS_WITHOUT_FOLDS: usize = 20_000;
/// This many rows fix a slope to about 1%.
const SAMPLE_ROWS: usize = 100_000;
/// A sample keeps this many rows of a rare class, for its intercept.
const SAMPLE_ROWS_PER_CLASS: usize = 5_000;
/// The folds are always the same, so that a fit can be repeated.
const FOLD_SEED: u64 = 1;

/// The parameters `base` of any kind of model, with a calibration on top.
#[derive(Clone)]
pub(crate) struct Calibrated<P> {
    pub base: P,
    pub calibration: Calibration,
    /// The calibrated log-odds, if they are linear in the terms.
    folded: Option<Affine>,
}

/// slope·(w·x + b) + intercept as one linear function, unless the rule or its link is curved.
fn fold(rule: &dyn Rule, calibration: &Calibration) -> Option<Affine> {
    if rule.link() == Some(Link::Probit) {
        return None;
    }
    let mut affine = rule.linear()?.clone();
    // A lone fitted indicator f stands for the scores 1 − f and f, which differ by 2f − 1.
    let is_lone_indicator = !rule.is_probabilistic() && affine.weights.len() == 1;
    // The outputs belong to the last classes.
    let outputs = affine.weights.iter_mut().rev();
    for (weights, intercept) in outputs.zip(calibration.intercepts.iter().rev()) {
        if is_lone_indicator {
            weights.iter_mut().for_each(|weight| *weight *= 2.0);
            *weights.first_mut()? -= 1.0;
        }
        weights
            .iter_mut()
            .for_each(|weight| *weight *= calibration.slope);
        *weights.first_mut()? += intercept;
    }
    Some(affine)
}

impl<P: Deref<Target = dyn Rule> + Clone> Calibrated<P> {
    pub(super) fn new(base: P, calibration: Calibration) -> Self {
        Self {
            folded: fold(&*base, &calibration),
            base,
            calibration,
        }
    }

    /// Calibrates the `estimate` that `fit` gave for `task`, and brings its summary up to date.
    pub(super) fn of(
        estimate: &mut Estimate<P>,
        task: Task,
        fit: impl Fn(Task) -> Result<Estimate<P>> + Sync,
    ) -> Result<Self> {
        let base = estimate.parameters.clone();
        let summary = &mut estimate.summary;
        let rows = task.data.rows;
        let ample = AMPLE_ROWS_PER_PARAMETER * summary.parameter_count as f64;
        let is_large = rows.len() >= MIN_ROWS_WITHOUT_FOLDS
            && rows.class_observations().iter().all(|&size| size >= ample);
        let parts = if is_large && task.has_independent_rows()? {
            let sample = rows.representative_sample(SAMPLE_ROWS, SAMPLE_ROWS_PER_CLASS, 1);
            vec![Scored::by(&*base, task.data.with_rows(&sample))?]
        } else {
            task.map_inner_folds("calibrating", FOLD_SEED, |fold, test| {
                Scored::by(&*fit(fold)?.parameters, test)
            })
            .map_err(|error| error.during("`calibrate=true` cannot fit a part of the rows"))?
        };
        ensure!(
            !parts.is_empty(),
            "`calibrate=true` holds rows out, and these are too few; leave it out"
        );
        let calibration = Calibration::fit(&parts, rows.class_totals(), task.data.control)?;

        // These describe the weights before calibration.
        summary.std_err = None;
        summary.covariance = None;
        summary.inference = None;
        summary.log_lik = None;
        summary.description += ", then calibrated";
        if task.reported {
            summary
                .notes
                .push(calibration.note(base.is_probabilistic()));
        }
        Ok(Self::new(base, calibration))
    }
}

/// It names no link, since its weights maximise no link's likelihood.
impl<P: Deref<Target = dyn Rule>> Rule for Calibrated<P> {
    fn centre(&self) -> &[f64] {
        self.base.centre()
    }

    fn scorer(
        &self,
        design: &Design,
        classes: usize,
        control: &Control,
    ) -> Result<(Scorer<'_>, usize)> {
        if let Some(folded) = &self.folded {
            return Ok(folded.scorer(design, classes));
        }
        let (base, products) = self.base.scorer(design, classes, control)?;
        let Calibration {
            slope,
            intercepts,
            reach,
        } = &self.calibration;
        let scorer: Scorer = Box::new(move |tile, scores, scratch| {
            base(tile, scores, scratch);
            scratch.reshape(scores.rows(), 1);
            let best = scratch.column_mut(0);
            best.fill(f64::NEG_INFINITY);
            for k in 0..classes {
                for (best, score) in best.iter_mut().zip(scores.column(k)) {
                    *best = best.max(*score);
                }
            }
            for (k, intercept) in intercepts.iter().enumerate() {
                for (score, best) in scores.column_mut(k).iter_mut().zip(&*best) {
                    // Unlike `max`, `clamp` keeps the NaN that marks an overflow.
                    *score = slope * (*score - best).clamp(-reach, 0.0) + intercept;
                }
            }
        });
        Ok((scorer, products))
    }

    fn is_sound(&self, width: usize, classes: usize) -> bool {
        self.base.is_sound(width, classes)
            && self.calibration.intercepts.len() == classes
            && self.calibration.intercepts[0] == 0.0
            && self.calibration.reach > 0.0
    }

    fn linear(&self) -> Option<&Affine> {
        self.folded.as_ref()
    }

    fn gaussians(&self) -> Option<&Gaussians> {
        self.base.gaussians()
    }

    fn explain(&self, fit: &FitView) -> Result<Vec<Section>> {
        let Calibration {
            slope, intercepts, ..
        } = &self.calibration;
        let mut sections = self.base.explain(fit)?;
        sections.push(Section::new(
            "Calibration then replaces each class's score s by slope·s + intercept, and the \
             softmax of those gives the probabilities",
            fit.classes(),
            &["slope".into(), "intercept".into()],
            Matrix::from_fn(intercepts.len(), 2, |k, j| [*slope, intercepts[k]][j]),
        ));
        if let Some(folded) = &self.folded {
            sections.push(Section::weights(
                "That makes the final b and w",
                folded,
                fit,
            ));
        }
        Ok(sections)
    }
}

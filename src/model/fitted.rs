//! A fitted model of any kind.

use super::collinearity;
use super::recipe::check_threshold;
use super::summary::Route;
use super::warm_start::WarmStart;
use super::{
    Estimate, EstimatorKind, History, Link, Parameters, Purpose, Recipe, Scores, Summary, Trained,
};
use crate::base::{Control, Result, bail};
use crate::data::coded::Coded;
use crate::data::encoding::Encoding;
use crate::data::problem::Problem;
use crate::data::{Frame, numbers};
use crate::numeric::special::exp_negative;
use crate::numeric::{Data, Design, MISSING, Rows, Subset};
use crate::solver::Step;
use std::sync::Arc;

/// The rows that a model was fitted to.
pub(crate) struct Training {
    pub problem: Arc<Problem>,
    pub design: Design,
    pub history: Option<History<Parameters>>,
    pub warm_start: Option<WarmStart>,
}

impl Training {
    pub fn data<'a>(&'a self, control: &'a Control) -> Data<'a> {
        Data {
            design: &self.design,
            rows: &self.problem.rows,
            control,
        }
    }
}

pub(super) struct Fitted {
    pub recipe: Recipe,
    pub encoding: Encoding,
    pub parameters: Parameters,
    pub summary: Summary,
    pub frame_name: String,
    pub rows: usize,
    /// A model that was loaded from a file has none.
    pub training: Option<Training>,
}

/// A fitted classifier. It keeps its encoding, so it applies to any frame with the same columns. Clones are cheap.
#[derive(Clone)]
pub struct Model {
    name: String,
    threshold: f64,
    pub(super) fitted: Arc<Fitted>,
}

impl Model {
    pub(crate) fn fit(recipe: Recipe, problem: Arc<Problem>, control: &Control) -> Result<Self> {
        recipe.check_setters()?;
        let Trained {
            encoding,
            design,
            estimate,
        } = recipe.train(&problem, &problem.rows, Purpose::Report, control)?;
        let Estimate {
            parameters,
            mut summary,
            history,
            solved,
        } = estimate;
        let whole = Subset {
            design: design.clone(),
            rows: problem.rows.clone(),
        };
        let warm_start = solved.map(|solved| WarmStart::new(solved, &encoding, whole));
        summary.notes.splice(0..0, problem.notes.iter().cloned());
        let collinear = collinearity::note(&problem.formula, &encoding, &summary, control)?;
        summary.notes.extend(collinear);
        let frame_name = problem.frame.name().to_owned();
        let rows = problem.rows_used;
        let training = Some(Training {
            problem,
            design,
            history,
            warm_start,
        });
        Ok(Self::new(Fitted {
            recipe,
            encoding,
            parameters,
            summary,
            frame_name,
            rows,
            training,
        }))
    }

    pub(super) fn new(fitted: Fitted) -> Self {
        Self {
            name: fitted.recipe.method.kind().to_owned(),
            threshold: fitted.recipe.threshold,
            fitted: Arc::new(fitted),
        }
    }

    /// The same model under the name that output will use for it.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.name = name.to_owned();
        self
    }

    /// The same model, predicting the positive class from another probability on.
    pub fn at_threshold(&self, threshold: f64) -> Result<Self> {
        check_threshold(threshold, self.classes().len())?;
        Ok(Self {
            threshold,
            ..self.clone()
        })
    }

    /// The name that output uses for it: its kind, unless it was [named](Self::named).
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its kind, such as `logistic`.
    pub fn kind(&self) -> &'static str {
        self.fitted.recipe.method.kind()
    }

    /// The settings that would fit it again.
    pub fn recipe(&self) -> Recipe {
        Recipe {
            threshold: self.threshold,
            ..self.fitted.recipe.clone()
        }
    }

    /// Its formula, as it was written.
    pub fn formula(&self) -> String {
        self.encoding().formula.to_string()
    }

    /// The classes in order. The last is the positive one.
    pub fn classes(&self) -> &[String] {
        &self.encoding().classes
    }

    /// The terms' names, the intercept first.
    pub fn terms(&self) -> Vec<String> {
        (0..=self.encoding().terms.len())
            .map(|column| self.encoding().name(column))
            .collect()
    }

    /// The name of the frame that it was fitted to.
    pub fn frame_name(&self) -> &str {
        &self.fitted.frame_name
    }

    /// How many of that frame's rows it used.
    pub fn rows(&self) -> usize {
        self.fitted.rows
    }

    /// The principle by which it was fitted.
    pub fn estimator(&self) -> EstimatorKind {
        self.summary().estimator
    }

    /// The log-likelihood of the training classes given the inputs, if it has probabilities.
    pub fn log_lik(&self) -> Option<f64> {
        self.summary().log_lik
    }

    /// The likelihood-ratio test, AIC and BIC, for a logistic fit by maximum likelihood.
    pub fn inference(&self) -> Option<super::Inference> {
        self.summary().inference
    }

    /// The penalty that [`Ridge::CrossValidated`](super::Ridge::CrossValidated) chose.
    pub fn chosen_l2(&self) -> Option<f64> {
        self.summary().chosen_l2
    }

    /// What [`Fit::calibrate`](super::Fit::calibrate) multiplied its scores by. Below 1, a model
    /// with probabilities was too sure.
    pub fn calibration_slope(&self) -> Option<f64> {
        match self.parameters() {
            Parameters::Calibrated(calibrated) => Some(calibrated.calibration.slope),
            _ => None,
        }
    }

    /// Why nothing that rests on its likelihood is known, if calibration is the cause.
    pub(crate) fn why_calibration_prevents(&self) -> Option<&'static str> {
        let is_regression = self.parameters().uncalibrated().link().is_some();
        (self.fitted.recipe.calibrate && is_regression).then_some(
            "calibration moved its weights from where they were fitted; fit it again without \
             `calibrate=true`",
        )
    }

    /// Whether it is a logistic model that minimised squared error.
    pub(crate) fn has_squared_loss(&self) -> bool {
        matches!(&self.fitted.recipe.method, super::Method::Logistic(settings) if settings.loss == super::Criterion::Squared)
    }

    /// Whether its w·x + b are log-odds, so that the exponential of a weight is an odds ratio.
    pub fn has_odds(&self) -> bool {
        let rule = self.parameters().rule();
        rule.linear().is_some() && rule.is_probabilistic() && rule.link() != Some(Link::Probit)
    }

    /// How many numbers it estimated.
    pub fn parameter_count(&self) -> usize {
        self.summary().parameter_count
    }

    /// Whether the gradient vanished. A closed form always has.
    pub fn converged(&self) -> bool {
        self.summary().converged
    }

    /// The solver's steps; zero for a closed form.
    pub fn iterations(&self) -> usize {
        self.summary().iterations
    }

    /// The way that the fit took, such as `newton` or `subsample`. A closed form has none, and nor
    /// has a model that was loaded from a file.
    pub fn solver(&self) -> Option<&'static str> {
        Some(match self.summary().route {
            Route::Direct => return None,
            Route::Newton => "newton",
            Route::Subsample => "subsample",
            Route::WarmStart => "warm_start",
            Route::QuasiNewton => "quasi_newton",
            Route::ProximalNewton => "proximal_newton",
            Route::Descent => "descent",
        })
    }

    /// Whether the classes are separated. Only a logistic fit without a chosen penalty finds out.
    pub fn separated(&self) -> Option<bool> {
        self.summary().separated
    }

    /// What was left out or decided in fitting it.
    pub fn notes(&self) -> &[String] {
        &self.summary().notes
    }

    /// The solver's iterates from its starting point on; none for a closed form.
    pub fn trace(&self) -> &[Step] {
        self.history().map_or(&[], |history| &history.steps)
    }

    pub(crate) fn encoding(&self) -> &Encoding {
        &self.fitted.encoding
    }

    pub(crate) fn parameters(&self) -> &Parameters {
        &self.fitted.parameters
    }

    pub(crate) fn summary(&self) -> &Summary {
        &self.fitted.summary
    }

    pub(crate) fn history(&self) -> Option<&History<Parameters>> {
        self.fitted.training.as_ref()?.history.as_ref()
    }

    pub(crate) fn training(&self) -> Result<&Training> {
        let Some(training) = &self.fitted.training else {
            bail!(
                "`{}` was loaded from a file, which holds no training rows; give a frame with `data=` where the verb takes one, or fit it again",
                self.name
            );
        };
        Ok(training)
    }

    /// The scores of a frame's usable rows, those rows, and notes on the others.
    pub(crate) fn scores(
        &self,
        frame: &Frame,
        control: &Control,
    ) -> Result<(Scores, Rows, Vec<String>)> {
        let applied = self.encoding().apply(frame)?;
        let rows = Rows::unlabelled(applied.mask.index(), frame.rows());
        let scores = self.parameters().scores_of(
            Data {
                design: &applied.design,
                rows: &rows,
                control,
            },
            self.classes().len(),
        )?;
        Ok((scores, rows, applied.notes("got no prediction")))
    }

    /// A frame of `predicted` and then `p_CLASS` for each class, row for row. Rows that cannot be scored are null.
    pub fn predict(&self, frame: &Frame) -> Result<Frame> {
        self.predict_with(frame, false, &Control::default())
    }

    /// As [`Self::predict`]; with `keep`, the frame's own columns come first.
    pub fn predict_with(&self, frame: &Frame, keep: bool, control: &Control) -> Result<Frame> {
        let (scores, rows, notes) = self.scores(frame, control)?;
        let probability = |(k, class): (usize, &String)| {
            let mut values = vec![f64::NAN; frame.rows()];
            if scores.probabilistic {
                scores
                    .rows()
                    .enumerate()
                    .for_each(|(position, row)| values[rows.row(position)] = exp_negative(row[k]));
            }
            numbers::to_series(&format!("p_{class}"), values)
        };
        let predicted = || {
            let (mut codes, cut) = (vec![MISSING; frame.rows()], scores.cut(self.threshold));
            scores.rows().enumerate().for_each(|(position, row)| {
                codes[rows.row(position)] = Scores::decide(row, cut) as u32
            });
            Coded {
                codes: Arc::new(codes),
                levels: self.classes().to_vec(),
            }
            .to_series("predicted")
        };
        let (predicted, probabilities) = rayon::join(predicted, || {
            self.classes()
                .iter()
                .enumerate()
                .map(probability)
                .collect::<Vec<_>>()
        });
        let made = Frame::from_columns(std::iter::once(predicted).chain(probabilities))?;
        let result = if keep { frame.beside(&made)? } else { made };
        Ok(result
            .named(&format!(
                "Predictions of {} for {}",
                self.name,
                frame.name()
            ))
            .with_notes(notes))
    }
}

//! A fitted model's way back to its training rows, for the statistics that fit them again.

use super::collinearity::{FormulaTerm, estimated_columns};
use super::fitted::{Fitted, Model};
use super::glm::likelihood::Likelihood;
use super::task::{Origin, Purpose, Task};
use super::{EstimatorKind, Method, Probit, StandardErrors};
use crate::base::{Control, Result, bail};
use crate::data::Weights;

impl Model {
    /// Hands `work` the very task that was fitted.
    fn with_task<T>(&self, control: &Control, work: impl FnOnce(Task) -> Result<T>) -> Result<T> {
        let problem = &self.training()?.problem;
        let origin = Origin {
            problem,
            handling: &self.fitted.recipe.handling,
            rows: &problem.rows,
        };
        let trained = origin.train(Purpose::Report, control, |task, _| work(task))?;
        Ok(trained.estimate)
    }

    /// The terms of its formula.
    pub(crate) fn formula_terms(&self) -> Result<Vec<FormulaTerm>> {
        let formula = &self.training()?.problem.formula;
        Ok(FormulaTerm::all(formula, self.encoding(), self.summary()))
    }

    /// Why it is not an unpenalised logistic or probit fit at its optimum, and the remedy.
    pub(crate) fn why_no_likelihood(&self) -> Option<String> {
        if let Some(reason) = self.why_calibration_prevents() {
            return Some(reason.to_owned());
        }
        let summary = self.summary();
        let reason = match summary.estimator {
            _ if self.parameters().rule().link().is_none() => {
                return Some(format!(
                    "{} does not maximise the likelihood of the classes; fit a logistic model",
                    self.kind()
                ));
            }
            _ if summary.fallback => {
                "its likelihood has no maximum, so a penalty was used; leave out the terms that \
                 separate the classes"
            }
            EstimatorKind::Ridge | EstimatorKind::Lasso => {
                "a penalty shrinks its weights; fit it again without `l1=` or `l2=`"
            }
            EstimatorKind::LeastSquares => {
                "it minimised squared error; fit it again without `loss=`"
            }
            _ if !summary.converged => {
                "its fit stopped short of the optimum; fit it again with the default solver and steps"
            }
            _ => return None,
        };
        Some(reason.to_owned())
    }

    /// Why twice a difference of its log-likelihoods is not χ², if it is not.
    pub(crate) fn why_no_likelihood_ratio(&self) -> Option<String> {
        let recipe = &self.fitted.recipe;
        let are_counts = recipe.handling.weights != Some(Weights::Balanced)
            && (self.fitted.training.iter()).all(|training| training.problem.rows.are_counts());
        let is_robust = matches!(
            &recipe.method,
            Method::Logistic(settings) | Method::Probit(Probit(settings))
                if settings.se == StandardErrors::Robust
        );
        let reason = if self.estimator() == EstimatorKind::Firth {
            Some("Firth's estimate is not at the likelihood's maximum")
        } else if !are_counts {
            Some("its weights are not counts")
        } else if is_robust {
            Some("its robust standard errors do not trust the likelihood")
        } else {
            None
        };
        self.why_no_likelihood().or(reason.map(str::to_owned))
    }

    /// The likelihood about this fit, whose intercepts are those for terms centred at `centre`.
    pub(crate) fn likelihood<'a>(
        &self,
        centre: &[f64],
        control: &'a Control,
    ) -> Result<Likelihood<'a>> {
        let rule = self.parameters().rule();
        let Some((affine, link)) = rule.linear().zip(rule.link()) else {
            bail!("`{}` has no likelihood; fit a logistic model", self.name());
        };
        let columns = estimated_columns(self.encoding(), self.summary());
        let offsets = self.encoding().offsets();
        // Offsets are added as they are.
        let mut centre = centre.to_vec();
        offsets.iter().for_each(|&column| centre[column] = 0.0);
        self.with_task(control, |task| {
            let design = task.data.design.clone().centred(&centre);
            Likelihood::new(
                task.data.with_design(&design),
                columns,
                &offsets,
                affine,
                link,
                control,
            )
        })
    }

    /// The same recipe, fitted to the same rows with only an intercept, these ascending columns
    /// and any offsets. The columns come first.
    pub(crate) fn with_only(&self, columns: &[usize], control: &Control) -> Result<Self> {
        let mut encoding = self.encoding().clone();
        let columns = &[columns, &encoding.offsets()].concat()[..];
        encoding.terms = (columns.iter())
            .map(|column| encoding.terms[column - 1].clone())
            .collect();
        let recipe = self.recipe();
        let estimate = self.with_task(control, |task| {
            let design = task.data.design.select(&[&[0], columns].concat());
            let mut narrow = task;
            narrow.data.design = &design;
            narrow.encoding = &encoding;
            recipe.method.estimate(narrow)
        })?;
        Ok(Self::new(Fitted {
            recipe,
            encoding,
            parameters: estimate.parameters,
            summary: estimate.summary,
            frame_name: self.frame_name().to_owned(),
            rows: self.rows(),
            training: None,
        }))
    }
}

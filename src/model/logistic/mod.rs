//! Logistic regression: P(y = k | x) = softmax(wₖ·x + bₖ), which for two classes is σ(w·x + b).
//!
//! This file holds the settings and decides what is estimated; `objective` is the loss, `optimum` the fast way to its
//! minimum, `separation` the case where there is none, and `working` what `explain` and `steps` show.

mod inference;
pub(crate) mod objective;
mod optimum;
mod separation;
mod terms;
mod textbook;
mod working;

use super::{Affine, Estimate, Estimator, EstimatorKind, History, Model, Rule, Scorer, Section, Summary, Task};
use crate::base::words::{brief, counted};
use crate::base::{Result, bail, ensure, limits, setters};
use crate::numeric::{Design, Spread};
use optimum::{Outcome, Solution};
use serde::{Deserialize, Serialize};
use terms::Terms;

/// The penalty when no maximum-likelihood fit exists: a normal prior with sd 2.5 on standardised terms.
const FALLBACK_L2: f64 = 0.16;

/// How the optimum is reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Solver {
    /// The fastest way.
    #[default]
    Auto,
    /// Iteratively reweighted least squares from zero, with step halving.
    Newton,
    /// w ← w − rate · (mean gradient), from zero.
    Gd,
}

/// What is estimated when the classes may be separated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Estimation {
    /// Maximum likelihood where it exists, and otherwise a weak ridge penalty.
    #[default]
    Auto,
    /// Maximum likelihood, or an error.
    Mle,
}

/// Which standard errors a fit computes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StandardErrors {
    /// From the Hessian; robust ones if the weights are not counts.
    #[default]
    Model,
    /// The sandwich estimate (HC0), which does not assume that the model is right.
    Robust,
    /// None, which saves the Hessian of all the rows.
    None,
}

/// Logistic regression, and softmax regression for more than two classes. By default it is unpenalised.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Logistic {
    solver: Solver,
    estimator: Estimation,
    se: StandardErrors,
    l2: f64,
    steps: Option<usize>,
    rate: Option<f64>,
    scale: Option<bool>,
}

impl Logistic {
    setters! {
        /// How the optimum is reached.
        solver: (Solver),
        /// What is estimated when the classes may be separated.
        estimator: (Estimation),
        /// Which standard errors to compute.
        se: (StandardErrors),
        /// Adds l2/2·Σw² over standardised terms: scikit-learn's `C = 1/l2` after `StandardScaler`.
        l2: (f64),
        /// The most steps to take.
        steps: Some(usize),
        /// Gradient descent's rate. The default is one at which the loss cannot rise.
        rate: Some(f64),
        /// Whether gradient descent runs on standardised terms, as it does by default.
        scale: Some(bool),
    }

    fn check(&self) -> Result<()> {
        ensure!(self.l2 >= 0.0 && self.l2.is_finite(), "`l2=` must be 0 or more, not {}", self.l2);
        ensure!(self.rate.is_none_or(|rate| rate > 0.0 && rate.is_finite()), "`rate=` must be above 0");
        limits::at_most(self.steps.unwrap_or(0), limits::STEPS, "steps", "take fewer, or use `solver=newton`")?;
        for (option, given) in [("rate", self.rate.is_some()), ("scale", self.scale.is_some())] {
            ensure!(!given || self.solver == Solver::Gd, "`{option}=` belongs to gradient descent; add `solver=gd`");
        }
        ensure!(
            self.estimator == Estimation::Auto || self.l2 == 0.0,
            "`estimator=` and a penalty exclude each other; leave one out"
        );
        Ok(())
    }

    /// Decides which terms and penalty the fit has. That takes finding the unpenalised optimum, if there is one.
    fn plan<'a>(&self, task: Task<'a>, spread: &Spread) -> Result<Plan<'a>> {
        let varying = spread.varying();
        if self.l2 > 0.0 {
            let description = format!("ridge, l2={}", brief(self.l2, 4));
            let summary = Summary { estimator: EstimatorKind::Ridge, description, ..task.left_out(&varying, &varying) };
            return Ok(Plan {
                terms: Terms::new(task, spread, &varying, self.l2, &spread.sd),
                summary,
                solution: None,
            });
        }
        let mut terms = Terms::new(task, spread, &varying, 0.0, &spread.sd);
        let outnumbered = (varying.len() - 1) as f64 >= task.size();
        let outcome = if outnumbered { Outcome::Separated(None) } else { optimum::unpenalised(&mut terms)? };
        let mut summary = Summary {
            description: "maximum likelihood".into(),
            separated: Some(false),
            ..task.left_out(&varying, &terms.columns)
        };
        let direction = match outcome {
            Outcome::Found(solution) => return Ok(Plan { terms, summary, solution: Some(*solution) }),
            Outcome::Separated(direction) => direction,
        };

        let ranges = separation::Ranges::of(task.data)?;
        let cause = if task.reported || self.estimator == Estimation::Mle {
            separation::describe(&terms, &ranges, direction.as_ref())
        } else {
            String::new()
        };
        let remedy = "`estimator=firth` also gives finite estimates, and `lump(x)` pools rare levels";
        if self.estimator == Estimation::Mle {
            bail!(
                "no maximum-likelihood fit exists: {cause}. Leave out `estimator=mle` for a weak ridge penalty; {remedy}"
            );
        }
        if self.solver == Solver::Gd {
            summary.separated = Some(true);
            summary.notes.push(format!(
                "No maximum-likelihood fit exists: {cause}. The weights grow for as long as descent runs."
            ));
            return Ok(Plan { terms, summary, solution: None });
        }
        let description = format!("ridge, l2={FALLBACK_L2}, as the classes are separated");
        summary = Summary {
            estimator: EstimatorKind::Ridge,
            description,
            separated: Some(true),
            ..task.left_out(&varying, &varying)
        };
        summary.notes.push(format!("No maximum-likelihood fit exists: {cause}. A weak penalty (l2={FALLBACK_L2}) keeps the weights finite; {remedy}."));
        // With its own sd, a rare indicator would be almost free of the penalty.
        let units: Vec<f64> =
            (0..spread.sd.len()).map(|column| if ranges.is_binary(column) { 0.5 } else { spread.sd[column] }).collect();
        let l2 = FALLBACK_L2 * task.data.rows.total() / task.size();
        Ok(Plan { terms: Terms::new(task, spread, &varying, l2, &units), summary, solution: None })
    }
}

struct Plan<'a> {
    terms: Terms<'a>,
    summary: Summary,
    /// The optimum, if planning has found it already.
    solution: Option<Solution>,
}

impl Estimator for Logistic {
    fn estimate(&self, task: Task) -> Result<Estimate> {
        self.check()?;
        let Plan { mut terms, mut summary, solution } = self.plan(task, &Spread::of(task.data)?)?;
        let mut solution = match (self.solver, solution) {
            (Solver::Gd, _) => textbook::descend(self, &mut terms, &mut summary)?,
            (Solver::Auto, Some(solution)) if self.steps.is_none() => solution,
            (Solver::Auto, None) if self.steps.is_none() => optimum::penalised(&terms)?,
            _ => textbook::reweigh(self, &terms, &mut summary)?,
        };
        let endless = summary.separated == Some(true) && summary.estimator == EstimatorKind::Mle;
        summary.converged = solution.run.converged && !endless;
        summary.iterations = solution.run.trace.iterations();
        summary.parameter_count = terms.columns.len() * (task.data.rows.classes() - 1);
        if !summary.converged && !endless {
            let gradient = solution.run.trace.steps.last().map_or(f64::NAN, |step| step.gradient);
            let remedy = if self.solver == Solver::Gd {
                "raise `steps=`, change `rate=`, or use `solver=newton`"
            } else {
                "raise `steps=`"
            };
            let taken = counted(summary.iterations, "step");
            summary.notes.push(format!(
                "Not converged after {taken}: the gradient is still {}. To go on, {remedy}.",
                brief(gradient, 2)
            ));
        }
        if task.reported && summary.converged && self.se != StandardErrors::None {
            inference::standard_errors(
                &terms,
                &mut solution,
                self.se == StandardErrors::Robust || !task.counts,
                &mut summary,
            )?;
        }
        let run = solution.run;
        summary.log_lik = Some(-run.end.loss * task.data.rows.total());
        let parameters = |theta: &[f64]| super::Parameters::Logistic(Parameters { scores: terms.affine(theta) });
        let history = task.reported.then(|| History {
            path: run.trace.path.iter().map(|(step, theta)| (*step, parameters(theta.as_slice()))).collect(),
            steps: run.trace.steps,
        });
        Ok(Estimate { parameters: parameters(run.end.theta.as_slice()), summary, history })
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Parameters {
    pub(super) scores: Affine,
}

impl Rule for Parameters {
    fn centre(&self) -> &[f64] {
        &self.scores.centre
    }

    fn scorer(&self, design: &Design, classes: usize) -> (Scorer<'_>, usize) {
        self.scores.scorer(design, classes)
    }

    fn linear(&self) -> Option<&Affine> {
        Some(&self.scores)
    }

    fn explain(&self, model: &Model) -> Result<Vec<Section>> {
        working::explain(&self.scores, model)
    }
}

//! Logistic regression: P(y = k | x) = softmax(wₖ·x + bₖ), which for two classes is σ(w·x + b).
//!
//! `plan` decides what is estimated, and this file hands that to a solver. `objective` is the loss, `optimum` the fast way
//! to its minimum, `separation` the case where there is none, and `working` what `explain` and `steps` show.

mod choose_l2;
mod firth;
mod inference;
mod lasso;
pub(crate) mod objective;
mod optimum;
mod plan;
mod sampling;
mod separation;
mod settings;
mod shortcut;
mod terms;
mod textbook;
mod working;

pub use settings::{Criterion, Estimation, Logistic, Ridge, Solver, StandardErrors};
pub(super) use shortcut::Landmark;

use super::{
    Affine, Estimate, Estimator, EstimatorKind, History, Kinship, Model, Rule, Section, Task,
};
use crate::base::Result;
use crate::base::words::{brief, counted};
use plan::Plan;

impl Logistic {
    /// What to change in a fit that had not converged after `taken` steps. Each remedy goes with the other settings.
    fn way_to_converge(&self, taken: usize) -> &'static str {
        if self.batch.is_some() {
            "use larger batches or a lower rate, since the noise of batches never dies down"
        } else if self.solver == Solver::Gd {
            "raise `steps=`, change `rate=`, or leave out `solver=gd` and its options"
        } else if self.estimator == Estimation::Firth {
            "use fewer terms, or a penalty such as `l2=1` in place of `estimator=firth`"
        } else if self
            .steps
            .map_or(!self.is_unsteered() || self.l1 > 0.0, |steps| {
                taken >= steps
            })
        {
            "raise `steps=`"
        } else {
            "use fewer terms, or a stronger penalty"
        }
    }
}

impl Estimator for Logistic {
    fn estimate(&self, task: Task) -> Result<Estimate> {
        self.check(task.data.rows.classes())?;
        let Plan {
            mut terms,
            mut summary,
            solution,
            separating,
        } = self.plan(task)?;
        terms.loss = self.loss;
        let squared = self.loss == Criterion::Squared;
        let unsteered = self.is_unsteered();
        if squared {
            summary.description = if terms.l2 > 0.0 {
                format!("squared error, {}", summary.description)
            } else {
                "squared error".into()
            };
        }
        let mut solution = match solution {
            _ if self.estimator == Estimation::Firth => firth::fit(&terms, solution)?,
            _ if self.l1 > 0.0 => lasso::fit(&mut terms, self.steps)?,
            _ if self.solver == Solver::Gd => textbook::descend(self, &mut terms, &mut summary)?,
            Some(solution) if unsteered => solution,
            None if unsteered => optimum::penalised(&terms)?,
            _ => textbook::reweigh(self, &terms, &mut summary)?,
        };
        let endless = summary.separated == Some(true) && summary.estimator == EstimatorKind::Mle;
        summary.converged = solution.run.converged && !endless;
        summary.iterations = solution.run.trace.iterations();
        summary.parameter_count = terms.columns.len() * (task.data.rows.classes() - 1);
        if !summary.converged && !endless {
            let gradient = solution
                .run
                .trace
                .steps
                .last()
                .map_or(f64::NAN, |step| step.gradient);
            let remedy = self.way_to_converge(summary.iterations);
            let taken = counted(summary.iterations, "step");
            summary.notes.push(format!(
                "Not converged after {taken}: the gradient is still {}. To go on, {remedy}.",
                brief(gradient, 2)
            ));
        }
        if task.reported
            && summary.converged
            && self.se != StandardErrors::None
            && !squared
            && self.l1 == 0.0
        {
            inference::standard_errors(
                &terms,
                &mut solution,
                self.se == StandardErrors::Robust || !task.data.rows.are_counts(),
                &mut summary,
            )?;
        }
        if let (Kinship::Whole(groundwork), Some(hessian)) =
            (task.kinship, solution.factor.or(solution.preconditioner))
            && unsteered
            && self.l1 == 0.0
        {
            let (spread, columns, theta) = (
                terms.spread.clone(),
                terms.columns.clone(),
                solution.run.end.theta.clone(),
            );
            groundwork.landmark.get_or_init(|| Landmark {
                spread,
                columns,
                theta,
                hessian,
                separating,
            });
        }
        let run = solution.run;
        if squared {
            summary.estimator = if terms.l2 > 0.0 {
                EstimatorKind::Ridge
            } else {
                EstimatorKind::LeastSquares
            };
        } else {
            summary.log_lik = Some(-run.end.loss * task.data.rows.total());
            summary.inference = inference::overall(task, &summary);
        }
        if self.l1 > 0.0 {
            summary.parameter_count = run
                .end
                .theta
                .iter()
                .filter(|&&weight| weight != 0.0)
                .count()
                - usize::from(terms.vectors > 1);
        }
        let parameters = |theta: &[f64]| {
            super::Parameters::Logistic(Parameters {
                scores: terms.affine(theta),
            })
        };
        let history = task.reported.then(|| History::of(run.trace, parameters));
        Ok(Estimate {
            parameters: parameters(run.end.theta.as_slice()),
            summary,
            history,
        })
    }
}

#[derive(Clone)]
pub(crate) struct Parameters {
    pub(in crate::model) scores: Affine,
}

impl Rule for Parameters {
    fn linear(&self) -> Option<&Affine> {
        Some(&self.scores)
    }

    fn explain(&self, model: &Model) -> Result<Vec<Section>> {
        working::explain(&self.scores, model)
    }
}

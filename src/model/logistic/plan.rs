//! What a logistic fit estimates: which terms it keeps, and the penalty that was asked for or that separation forces.

use super::optimum::{self, Outcome, Solution};
use super::terms::Terms;
use super::{Criterion, Estimation, Logistic, Ridge, Solver, choose_l2, firth, separation};
use crate::base::words::brief;
use crate::base::{DEFAULT_SEED, Result, bail, ensure};
use crate::model::{EstimatorKind, Kinship, Summary, Task};
use crate::numeric::{Standardizer, Vector};

/// The penalty when no maximum-likelihood fit exists: a normal prior with sd 2.5 on standardised terms.
const FALLBACK_L2: f64 = 0.16;
/// The rows from which a large table is standardised.
const ROUGH_ROWS: usize = 4000;

impl Logistic {
    /// Whether only the optimum is asked for, and no particular way to it.
    pub(super) fn is_unsteered(&self) -> bool {
        self.solver == Solver::Auto
            && self.steps.is_none()
            && self.start.is_none()
            && self.loss != Criterion::Squared
    }

    /// Moments that are good enough to standardise by, if they can be had without a pass. The optimum is the same in
    /// any coordinates, as long as every column is seen to vary.
    fn rough_spread(&self, task: Task) -> Result<Option<Standardizer>> {
        let rows = task.data.rows;
        if !self.is_unsteered()
            || self.l1 > 0.0
            || self.l2 != Ridge::Amount(0.0)
            || rows.len() < 10 * ROUGH_ROWS
        {
            return Ok(None);
        }
        let spread = Standardizer::of(
            task.data
                .with_rows(&rows.representative_sample(ROUGH_ROWS, 1, 32)),
        )?;
        Ok((spread.varying().len() == spread.sd.len()).then_some(spread))
    }

    /// Decides which terms and penalty the fit has. That takes finding the unpenalised optimum, if there is one.
    pub(super) fn plan<'a>(&self, task: Task<'a>) -> Result<Plan<'a>> {
        let rough = self.rough_spread(task)?;
        let own = rough
            .clone()
            .map_or_else(|| Standardizer::of(task.data), Ok)?;
        let exact = || {
            if rough.is_none() {
                Ok(own.clone())
            } else {
                Standardizer::of(task.data)
            }
        };
        // In the whole's coordinates a fold can use the whole's Hessian, but not if a held-out row has stretched them.
        let spread = match task.kinship {
            Kinship::Fold { whole, .. } => whole
                .landmark
                .get()
                .map(|landmark| &landmark.spread)
                .filter(|spread| spread.resembles(&own)),
            _ => None,
        };
        let spread = spread.unwrap_or(&own);
        let (l2, chosen_l2) = match self.l2 {
            Ridge::Amount(l2) => (l2, None),
            Ridge::CrossValidated => choose_l2::choose(task, self.seed.unwrap_or(DEFAULT_SEED))
                .map(|l2| (l2, Some(l2)))?,
        };
        if l2 > 0.0 || self.l1 > 0.0 {
            let exact = exact()?;
            let varying = exact.varying();
            let (estimator, name) = if self.l1 > 0.0 {
                (EstimatorKind::Lasso, "lasso")
            } else {
                (EstimatorKind::Ridge, "ridge")
            };
            let amounts = [("l1", self.l1), ("l2", l2)]
                .into_iter()
                .filter(|(_, amount)| *amount > 0.0);
            let amounts: String = amounts
                .map(|(option, amount)| format!(", {option}={}", brief(amount, 4)))
                .collect();
            let description = format!(
                "{name}{amounts}{}",
                if chosen_l2.is_some() {
                    ", chosen by cross-validation"
                } else {
                    ""
                }
            );
            let summary = Summary {
                estimator,
                description,
                chosen_l2,
                ..task.left_out(&varying, &varying)
            };
            let mut terms = Terms::new(task, spread, &varying, l2, &exact.sd);
            terms.l1 = self.l1;
            return Ok(Plan::new(terms, summary, None));
        }
        let varying = spread.varying();
        let mut terms = Terms::new(task, spread, &varying, 0.0, &spread.sd);
        let outnumbered = (varying.len() - 1) as f64 >= task.size();
        let outcome = if outnumbered {
            Outcome::Separated(None)
        } else {
            optimum::unpenalised(&mut terms)?
        };
        let mut summary = Summary {
            description: "maximum likelihood".into(),
            separated: Some(false),
            ..task.left_out(&varying, &terms.columns)
        };
        if self.estimator == Estimation::Firth {
            ensure!(
                !outnumbered,
                "`estimator=firth` needs more rows than terms; use a penalty such as `l2=1` instead"
            );
            let solution = if let Outcome::Found(solution) = outcome {
                Some(*solution)
            } else {
                None
            };
            (summary.estimator, summary.separated) =
                (EstimatorKind::Firth, Some(solution.is_none()));
            summary.description = "Firth's bias-reduced estimate".into();
            return Ok(Plan::new(terms, summary, solution));
        }
        let direction = match outcome {
            Outcome::Found(solution) => return Ok(Plan::new(terms, summary, Some(*solution))),
            Outcome::Separated(direction) => direction,
        };

        let (exact, ranges) = (exact()?, separation::Ranges::of(task.data)?);
        let varying = exact.varying();
        let cause = if task.reported || self.estimator == Estimation::Mle {
            separation::describe(&terms, &ranges, direction.as_ref())
        } else {
            String::new()
        };
        let with_firth = self.clone().estimator(Estimation::Firth);
        let allows_firth = !outnumbered
            && with_firth.check(task.data.rows.classes()).is_ok()
            && firth::fits_in_memory(&terms).is_ok();
        if self.estimator == Estimation::Mle {
            let or_firth = if allows_firth {
                ", or use `estimator=firth`"
            } else {
                ""
            };
            bail!(
                "no maximum-likelihood fit exists: {cause}. To fit anyway, leave out `estimator=mle`{or_firth}"
            );
        }
        if self.solver == Solver::Gd {
            summary.separated = Some(true);
            summary.notes.push(format!(
                "No maximum-likelihood fit exists: {cause}. The weights grow for as long as descent runs."
            ));
            return Ok(Plan::new(terms, summary, None));
        }
        let description = format!("ridge, l2={FALLBACK_L2}, as the classes are separated");
        summary = Summary {
            estimator: EstimatorKind::Ridge,
            description,
            separated: Some(true),
            fallback: true,
            ..task.left_out(&varying, &varying)
        };
        let or_firth = if allows_firth {
            ", as `fit logistic` with `estimator=firth` would"
        } else {
            ""
        };
        summary.notes.push(format!(
            "No maximum-likelihood fit exists: {cause}. A weak penalty keeps the weights finite{or_firth}."
        ));
        // With its own sd, a rare indicator would be almost free of the penalty.
        let units: Vec<f64> = (0..spread.sd.len())
            .map(|column| {
                if ranges.is_binary(column) {
                    0.5
                } else {
                    exact.sd[column]
                }
            })
            .collect();
        let l2 = FALLBACK_L2 * task.data.rows.total() / task.size();
        let separating = direction.filter(|_| terms.columns == varying);
        Ok(Plan {
            separating,
            ..Plan::new(
                Terms::new(task, spread, &varying, l2, &units),
                summary,
                None,
            )
        })
    }
}

pub(super) struct Plan<'a> {
    pub terms: Terms<'a>,
    pub summary: Summary,
    /// The optimum, if planning has found it already.
    pub solution: Option<Solution>,
    /// A direction along which the likelihood of these terms rises for ever, if one was found.
    pub separating: Option<Vector>,
}

impl<'a> Plan<'a> {
    fn new(terms: Terms<'a>, summary: Summary, solution: Option<Solution>) -> Self {
        Self {
            terms,
            summary,
            solution,
            separating: None,
        }
    }
}

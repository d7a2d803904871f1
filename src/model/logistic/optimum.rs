//! `solver=auto`: the fewest passes to the optimum, deciding on the way whether there is one.
//!
//! Newton's method runs until it is near. Quasi-Newton steps then start from its Hessian, and each gains several digits
//! for the price of one pass. A large table first tries the [`Shortcut`], which keeps Newton to a sample of the rows.

use super::objective::Likelihood;
use super::sampling::{hessian_price, min_size, sample};
use super::separation::{Verdict, judge};
use super::shortcut::Shortcut;
use super::terms::Terms;
use crate::base::Result;
use crate::numeric::{Cholesky, Vector};
use crate::solver::{
    NewtonStep, Objective, Point, Preconditioner, QuasiNewton, Run, Trace, newton,
};
use std::sync::Arc;

/// Gains, as shares of the loss, at which a solver stops. Each stop is followed by one more step that costs no pass.
pub(super) const NEWTON_TOLERANCE: f64 = 1e-14;
pub(super) const QUASI_NEWTON_TOLERANCE: f64 = 1e-18;
/// Newton hands over once its step promises less than this.
pub(super) const NEAR: f64 = 2e-3;
const MAX_NEWTON_STEPS: usize = 100;
const MAX_PLAIN_STEPS: usize = 20_000;

pub(super) struct Solution {
    pub run: Run,
    /// The Hessian at the end, if the solver had it.
    pub factor: Option<Arc<Cholesky>>,
    /// A Hessian near enough to steer by, if the solver was given one.
    pub preconditioner: Option<Arc<Cholesky>>,
}

impl From<Run> for Solution {
    fn from(run: Run) -> Self {
        Self {
            run,
            factor: None,
            preconditioner: None,
        }
    }
}

impl Solution {
    /// Ends a Newton run by taking its last, tiny step.
    pub fn of_newton(objective: &Likelihood, mut run: Run, last: NewtonStep) -> Self {
        if run.converged {
            run.end.polish(objective, &last.direction);
        }
        Self {
            factor: Some(last.factor),
            ..run.into()
        }
    }
}

pub(super) enum Outcome {
    Found(Box<Solution>),
    /// With a direction along which the likelihood rises for ever, if one was found.
    Separated(Option<Vector>),
}

/// Where Newton's method was heading when it was found to have no end.
pub(super) struct Runaway {
    pub theta: Vector,
    pub direction: Vector,
}

/// Newton from `start` until its gain is under `tolerance` and an optimum is known to exist, or not to.
pub(super) fn approach(
    objective: &Likelihood,
    start: Vector,
    tolerance: f64,
) -> Result<Result<(Run, NewtonStep), Runaway>> {
    let may_be_separated = objective.ridge.iter().all(|&ridge| ridge == 0.0);
    let mut verdict = if may_be_separated {
        Verdict::Unknown
    } else {
        Verdict::Exists
    };
    let mut stop = |point: &Point, step: &NewtonStep| {
        let near = step.gain <= tolerance * point.loss;
        // The test costs a pass, and ordinary tables are near before it could say anything else.
        if verdict == Verdict::Unknown && (near || step.number >= 7) {
            verdict = judge(objective, point, step)?;
        }
        Ok(if verdict == Verdict::Exists {
            near
        } else {
            verdict == Verdict::Separated || step.gain < 1e-24
        })
    };
    let (run, last) = newton(
        objective,
        start,
        MAX_NEWTON_STEPS,
        NEWTON_TOLERANCE,
        &mut stop,
    )?;
    if verdict == Verdict::Unknown {
        verdict = judge(objective, &run.end, &last)?;
    }
    Ok(match verdict {
        Verdict::Exists => Ok((run, last)),
        Verdict::Separated => Err(Runaway {
            theta: run.end.theta,
            direction: last.direction,
        }),
        // The Hessian has vanished in some direction, so the rows that bear on it are fitted perfectly.
        Verdict::Unknown => Err(Runaway {
            theta: run.end.theta.clone(),
            direction: run.end.theta,
        }),
    })
}

/// Finds the optimum of all the rows by Newton's method, and by quasi-Newton steps once those are cheaper.
fn solve_directly(terms: &Terms) -> Result<Outcome> {
    let (objective, start) = (terms.objective(), Vector::zeros(terms.dimension()));
    let tolerance = if hessian_price(&objective) <= 3 {
        NEWTON_TOLERANCE
    } else {
        NEAR
    };
    let solution = match approach(&objective, start, tolerance)? {
        Err(runaway) => return Ok(Outcome::Separated(Some(runaway.direction))),
        Ok((run, last)) if run.converged => Solution::of_newton(&objective, run, last),
        Ok((run, last)) => finisher(&objective, last.factor, QUASI_NEWTON_TOLERANCE)
            .run(&objective, run.end, run.trace)?
            .into(),
    };
    Ok(Outcome::Found(Box::new(solution)))
}

/// Quasi-Newton steps from a Hessian that is close.
pub(super) fn finisher(
    objective: &Likelihood,
    hessian: Arc<Cholesky>,
    tolerance: f64,
) -> QuasiNewton {
    QuasiNewton {
        refresh_after: 10 + hessian_price(objective),
        ..QuasiNewton::new(Preconditioner::Hessian(hessian), 2000, tolerance)
    }
}

fn solve(terms: &Terms, shortcut: Option<Shortcut>) -> Result<Outcome> {
    let outcome = shortcut
        .map(|shortcut| shortcut.take(terms))
        .transpose()?
        .flatten();
    outcome.map_or_else(|| solve_directly(terms), Ok)
}

/// Leaves out of `terms` those that earlier ones determine, and looks for the maximum-likelihood fit.
pub(super) fn unpenalised(terms: &mut Terms) -> Result<Outcome> {
    terms.hessian_fits()?;
    let mut shortcut = Shortcut::new(terms)?;
    if !shortcut.as_ref().is_some_and(Shortcut::shows_full_rank) {
        let data = terms.task.data.with_design(&terms.design);
        let independent =
            Cholesky::new(data.gram()?, Cholesky::ALIASED, data.control)?.independent();
        if independent.len() < terms.columns.len() {
            terms.keep(
                independent
                    .into_iter()
                    .map(|place| terms.columns[place])
                    .collect(),
            );
            shortcut = Shortcut::new(terms)?;
        }
    }
    solve(terms, shortcut)
}

/// Whether a Hessian is worth forming. With very many parameters, one costs more than all the steps that it would save.
fn affords_hessian(terms: &Terms) -> bool {
    let sampled = min_size(&terms.objective()).is_some();
    let tall = 2 * terms.columns.len() <= terms.task.data.rows.len();
    terms.hessian_fits().is_ok() && (sampled || terms.dimension() <= if tall { 2500 } else { 400 })
}

/// Minimises a penalised objective, which always has an optimum.
pub(super) fn penalised(terms: &Terms) -> Result<Solution> {
    if affords_hessian(terms)
        && let Outcome::Found(solution) = solve(terms, Shortcut::new(terms)?)?
    {
        return Ok(*solution);
    }
    let solver = QuasiNewton::new(
        Preconditioner::Plain,
        MAX_PLAIN_STEPS,
        QUASI_NEWTON_TOLERANCE,
    );
    Ok(solver
        .run_from(
            &terms.objective(),
            Vector::zeros(terms.dimension()),
            Trace::default(),
        )?
        .into())
}

/// Goes from the optimum of a nearby penalty to near enough this one's for comparing held-out losses.
pub(super) fn roughly_from(terms: &Terms, start: Vector) -> Result<Vector> {
    let (objective, mut solver) = (
        terms.objective(),
        QuasiNewton::new(Preconditioner::Plain, MAX_PLAIN_STEPS, 1e-8),
    );
    if affords_hessian(terms) {
        let sample = sample(&objective);
        let mut point = terms
            .objective_on(sample.as_ref().unwrap_or(objective.data.rows))
            .evaluate(start.clone(), true)?;
        solver.preconditioner =
            Preconditioner::Hessian(NewtonStep::at(&mut point, 0, &objective)?.factor);
        (solver.refresh_after, solver.forecasts) =
            (3 + hessian_price(&objective), sample.is_some());
    }
    Ok(solver
        .run_from(&objective, start, Trace::default())?
        .end
        .theta)
}

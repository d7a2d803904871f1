//! Newton's method on some rows, which finds out on the way whether there is an optimum.
//!
//! Where a Hessian is dear, it runs only until it is near. Quasi-Newton steps then start from its
//! last Hessian, and each gains several digits for the price of one plain pass.

use super::objective::Risk;
use super::regression::Solution;
use super::separation::{Existence, existence};
use super::tuning::{
    CHEAP_HESSIAN, FIRST_TESTED_STEP, MAX_NEWTON_STEPS, MAX_PRECONDITIONED_STEPS, NEAR_TOLERANCE,
    NEWTON_TOLERANCE, QUASI_NEWTON_TOLERANCE,
};
use crate::base::Result;
use crate::model::summary::Route;
use crate::numeric::{Cholesky, Vector};
use crate::solver::{NewtonStep, Point, Preconditioner, QuasiNewton, Run, newton};
use std::sync::Arc;

/// How much of the optimum is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    /// Only whether there is one, since another solver will find it.
    Existence,
    Optimum,
}

/// What came of looking for an optimum.
pub(super) enum Search {
    /// There is one. Here it is, if that was the goal.
    Exists(Option<Box<Solution>>),
    /// The likelihood rises for ever along this direction.
    Separated(Vector),
    /// Neither could be shown.
    Unknown,
}

/// Where Newton's method stopped.
pub(super) struct Approach {
    pub run: Run,
    /// The step that it would have taken next.
    pub next: NewtonStep,
    pub existence: Existence,
}

/// Steps from `start` until the decrement is under `tolerance` and an optimum is known to exist, or
/// until it is known not to.
pub(super) fn approach(risk: &Risk, start: Vector, tolerance: f64) -> Result<Approach> {
    let mut known = if risk.is_penalised() {
        Existence::Exists
    } else {
        Existence::Unknown
    };
    let mut stop = |point: &Point, step: &NewtonStep| {
        let is_near = step.decrement <= tolerance * point.loss;
        if matches!(known, Existence::Unknown) && (is_near || step.number >= FIRST_TESTED_STEP) {
            known = existence(risk, point, step)?;
        }
        Ok(match known {
            Existence::Exists => is_near,
            Existence::Separated(_) => true,
            // Once the Hessian has lost a direction and the rest has converged, no step can tell.
            Existence::Unknown => {
                !step.factor.is_full_rank() && step.decrement <= NEWTON_TOLERANCE * point.loss
            }
        })
    };
    let (run, next) = newton(risk, start, MAX_NEWTON_STEPS, NEWTON_TOLERANCE, &mut stop)?;
    if matches!(known, Existence::Unknown) {
        known = existence(risk, &run.end, &next)?;
    }
    Ok(Approach {
        run,
        next,
        existence: known,
    })
}

/// Quasi-Newton steps from a Hessian that is close.
pub(super) fn finisher(risk: &Risk, hessian: Arc<Cholesky>, tolerance: f64) -> QuasiNewton {
    QuasiNewton {
        refresh_after: risk.costs().refresh_steps(),
        ..QuasiNewton::new(
            Preconditioner::Hessian(hessian),
            MAX_PRECONDITIONED_STEPS,
            tolerance,
        )
    }
}

/// Looks for the optimum with all the rows at every step.
pub(super) fn search(risk: &Risk, start: Vector, goal: Goal) -> Result<Search> {
    let goes_all_the_way = goal == Goal::Optimum && risk.costs().hessian_price() <= CHEAP_HESSIAN;
    let tolerance = if goes_all_the_way {
        NEWTON_TOLERANCE
    } else {
        NEAR_TOLERANCE
    };
    let Approach {
        run,
        next,
        existence,
    } = approach(risk, start, tolerance)?;
    let solution = match existence {
        Existence::Separated(direction) => return Ok(Search::Separated(direction)),
        Existence::Unknown => return Ok(Search::Unknown),
        Existence::Exists if goal == Goal::Existence => return Ok(Search::Exists(None)),
        Existence::Exists if run.converged => Solution::of_newton(risk, run, next),
        Existence::Exists => {
            let solver = finisher(risk, next.factor.clone(), QUASI_NEWTON_TOLERANCE);
            let run = solver.run(risk, run.end, run.trace)?;
            Solution {
                preconditioner: Some(next.factor),
                ..Solution::new(run, Route::Newton)
            }
        }
    };
    Ok(Search::Exists(Some(Box::new(solution))))
}

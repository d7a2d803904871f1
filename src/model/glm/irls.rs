//! `solver=newton`: iteratively reweighted least squares, step for step as a course presents it.

use super::regression::{Regression, Solution};
use super::tuning::NEWTON_TOLERANCE;
use crate::base::Result;
use crate::numeric::Vector;
use crate::solver::{NewtonStep, Point, newton};

/// Newton's steps are the same in any coordinates, so the standardised ones serve.
pub(super) fn solve(regression: &Regression, start: Vector, max_steps: usize) -> Result<Solution> {
    regression.check_hessian_fits()?;
    let risk = regression.risk();
    let mut stop =
        |point: &Point, step: &NewtonStep| Ok(step.decrement <= NEWTON_TOLERANCE * point.loss);
    let (run, last) = newton(&risk, start, max_steps, NEWTON_TOLERANCE, &mut stop)?;
    Ok(Solution::of_newton(&risk, run, last))
}

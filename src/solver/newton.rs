//! Newton's method with step halving: θ ← θ − H⁻¹g. For logistic regression this is iteratively reweighted least squares.

use super::{Objective, Point, Run, Trace, halve_step};
use crate::base::Result;
use crate::numeric::{Cholesky, Vector};
use std::sync::Arc;

/// The step that Newton's method is about to take.
pub(crate) struct NewtonStep {
    pub number: usize,
    pub direction: Vector,
    /// gᵀH⁻¹g / 2: the gradient's size in the Hessian's preconditioner, and the gain that the step promises.
    pub decrement: f64,
    pub factor: Arc<Cholesky>,
}

/// Steps from `start` until `stop` says so, `max_steps` are taken, or no step helps. Returns the step not taken too.
/// The run counts as converged if that step promises less than `tolerance` times the loss.
pub(crate) fn newton(
    objective: &dyn Objective,
    start: Vector,
    max_steps: usize,
    tolerance: f64,
    stop: &mut dyn FnMut(&Point, &NewtonStep) -> Result<bool>,
) -> Result<(Run, NewtonStep)> {
    let (mut point, mut trace) = (objective.evaluate(start, true)?, Trace::default());
    loop {
        let number = trace.steps.len();
        objective.control().report("Newton steps", number, 0);
        trace.record(objective, &point);
        let step = NewtonStep::at(&mut point, number, objective)?;
        let done = stop(&point, &step)? || number >= max_steps;
        let next = if done {
            None
        } else {
            halve_step(objective, &point, &step.direction, true)?
        };
        match next {
            Some(next) => point = next,
            None => {
                let converged = step.decrement <= tolerance * point.loss
                    && (step.factor.is_full_rank() || point.gradient.amax() < 1e-8);
                return Ok((
                    Run {
                        end: point,
                        converged,
                        trace,
                    },
                    step,
                ));
            }
        }
    }
}

impl NewtonStep {
    /// The step from `point`, whose Hessian is used up.
    pub fn at(point: &mut Point, number: usize, objective: &dyn Objective) -> Result<Self> {
        let mut hessian = point
            .hessian
            .take()
            .expect("the point was evaluated with its Hessian");
        // Far from the optimum every probability rounds to 0 or 1 and the curvature vanishes while the gradient
        // does not. A trace of damping then turns the step towards plain descent.
        if hessian.diagonal().amax() < 1e-8 * point.gradient.amax() {
            let damping = 1e-3 * point.gradient.amax();
            (0..hessian.nrows()).for_each(|j| hessian[(j, j)] += damping);
        }
        let factor = Arc::new(Cholesky::new(
            hessian,
            Cholesky::SINGULAR,
            objective.control(),
        )?);
        let direction = -factor.solve(&point.gradient);
        Ok(Self {
            number,
            decrement: -0.5 * point.gradient.dot(&direction),
            direction,
            factor,
        })
    }
}

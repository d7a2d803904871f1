//! Limited-memory BFGS that starts from a known Hessian, so that each step costs one pass and no XᵀSX.

use super::{NewtonStep, Objective, Point, Run, Trace, halve_step};
use crate::base::Result;
use crate::numeric::{Cholesky, Vector};
use std::collections::VecDeque;
use std::sync::Arc;

const MEMORY: usize = 30;
/// However well the last step did, the next is not trusted to leave less than this share.
const MIN_FORECAST: f64 = 1e-3;

/// What stands in for the Hessian before any step has been taken.
#[derive(Clone)]
pub(crate) enum Preconditioner {
    /// A multiple of the identity.
    Plain,
    /// A matrix of the right shape, whose size the steps must find.
    Shape(Cholesky),
    /// A close estimate.
    Hessian(Arc<Cholesky>),
}

pub(crate) struct QuasiNewton {
    pub preconditioner: Preconditioner,
    /// Steps after which the true Hessian is worth its price.
    pub refresh_after: usize,
    pub max_steps: usize,
    /// Converged once gᵀH⁻¹g / 2 is under this share of the loss.
    pub tolerance: f64,
    /// Whether to apply the tolerance to what the last step will leave, going by how much the one before left. That
    /// saves a pass, and holds when the preconditioner is close.
    pub forecasts: bool,
}

/// A step s and the change y in the gradient over it.
struct Secant {
    s: Vector,
    y: Vector,
    curvature: f64,
}

impl QuasiNewton {
    /// A solver that keeps its preconditioner and does not forecast.
    pub fn new(preconditioner: Preconditioner, max_steps: usize, tolerance: f64) -> Self {
        Self {
            preconditioner,
            refresh_after: usize::MAX,
            max_steps,
            tolerance,
            forecasts: false,
        }
    }

    /// Evaluates `start` and goes on from there, adding to `trace`.
    pub fn run_from(
        self,
        objective: &dyn Objective,
        start: Vector,
        mut trace: Trace,
    ) -> Result<Run> {
        let start = objective.evaluate(start, false)?;
        trace.record(objective, &start);
        self.run(objective, start, trace)
    }

    /// Continues `trace`, whose last step is `point`.
    pub fn run(
        mut self,
        objective: &dyn Objective,
        mut point: Point,
        mut trace: Trace,
    ) -> Result<Run> {
        let (mut secants, mut since_refresh, mut last_decrement, mut stumbled) =
            (VecDeque::new(), 0, 0.0, false);
        loop {
            objective
                .control()
                .report("quasi-Newton steps", trace.iterations(), 0);
            let direction = self.direction(&point.gradient, &secants);
            let decrement = -0.5 * point.gradient.dot(&direction);
            let progress = decrement / last_decrement;
            stumbled |= last_decrement > 0.0 && progress > 0.5;
            let left = match (self.forecasts, stumbled) {
                (false, _) => decrement,
                (true, false) => decrement * progress.clamp(MIN_FORECAST, 1.0),
                // The preconditioner is not close after all, so the decrement that it shows may be far too small.
                (true, true) => decrement / MIN_FORECAST,
            };
            last_decrement = decrement;
            if decrement <= 0.0 || left <= self.tolerance * point.loss {
                point.polish(objective, &direction);
                return Ok(Run {
                    end: point,
                    converged: true,
                    trace,
                });
            }
            since_refresh += 1;
            let refresh = since_refresh >= self.refresh_after;
            let allowed = trace.iterations() < self.max_steps;
            let Some(mut next) = (if allowed {
                halve_step(objective, &point, &direction, refresh)?
            } else {
                None
            }) else {
                return Ok(Run {
                    end: point,
                    converged: false,
                    trace,
                });
            };
            if refresh {
                self.preconditioner =
                    Preconditioner::Hessian(NewtonStep::at(&mut next, 0, objective)?.factor);
                (secants, since_refresh) = (VecDeque::new(), 0);
            } else {
                let (s, y) = (&next.theta - &point.theta, &next.gradient - &point.gradient);
                let curvature = s.dot(&y);
                if curvature > 1e-10 * s.norm() * y.norm() {
                    secants.truncate(MEMORY - 1);
                    secants.push_front(Secant { s, y, curvature });
                }
            }
            point = next;
            trace.record(objective, &point);
        }
    }

    /// −H⁻¹g by the two-loop recursion. `secants` has the newest first.
    fn direction(&self, gradient: &Vector, secants: &VecDeque<Secant>) -> Vector {
        let mut q = -gradient;
        let mut alphas = Vec::with_capacity(secants.len());
        for Secant { s, y, curvature } in secants {
            let alpha = s.dot(&q) / curvature;
            q.axpy(-alpha, y, 1.0);
            alphas.push(alpha);
        }
        let mut direction = match (&self.preconditioner, secants.front()) {
            (Preconditioner::Hessian(factor), _) => factor.solve(&q),
            (Preconditioner::Shape(factor), Some(newest)) => {
                factor.solve(&q) * (newest.curvature / newest.y.dot(&factor.solve(&newest.y)))
            }
            (Preconditioner::Shape(factor), None) => factor.solve(&q),
            (Preconditioner::Plain, Some(newest)) => {
                q * (newest.curvature / newest.y.norm_squared())
            }
            (Preconditioner::Plain, None) => q,
        };
        for (Secant { s, y, curvature }, alpha) in secants.iter().zip(alphas).rev() {
            let beta = y.dot(&direction) / curvature;
            direction.axpy(alpha - beta, s, 1.0);
        }
        direction
    }
}

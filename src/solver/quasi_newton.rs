//! Limited-memory BFGS that starts from a known Hessian, so that each step costs one pass and no XᵀSX.

use super::{NewtonStep, Objective, Point, Run, Trace, halve_step};
use crate::base::Result;
use crate::numeric::{Cholesky, Vector};
use std::collections::VecDeque;

const MEMORY: usize = 30;

pub(crate) struct QuasiNewton {
    /// An estimate of the Hessian. Without one, a multiple of the identity stands in.
    pub metric: Option<Cholesky>,
    /// Steps after which the true Hessian is worth its price.
    pub refresh_after: usize,
    pub most_steps: usize,
    /// Converged once gᵀH⁻¹g / 2 is under this share of the loss.
    pub tolerance: f64,
}

/// A step s and the change y in the gradient over it.
struct Secant {
    s: Vector,
    y: Vector,
    curvature: f64,
}

impl QuasiNewton {
    /// Continues `trace`, whose last step is `point`.
    pub fn run(mut self, objective: &dyn Objective, mut point: Point, mut trace: Trace) -> Result<Run> {
        let (mut secants, mut since_refresh) = (VecDeque::new(), 0);
        loop {
            objective.control().report("quasi-Newton steps", trace.iterations(), 0);
            let direction = self.direction(&point.gradient, &secants);
            let gain = -0.5 * point.gradient.dot(&direction);
            if gain <= self.tolerance * point.loss {
                point.polish(&direction);
                return Ok(Run { end: point, converged: true, trace });
            }
            since_refresh += 1;
            let refresh = since_refresh >= self.refresh_after;
            let allowed = trace.iterations() < self.most_steps;
            let Some(mut next) = (if allowed { halve_step(objective, &point, &direction, refresh)? } else { None })
            else {
                return Ok(Run { end: point, converged: false, trace });
            };
            if refresh {
                self.metric = Some(NewtonStep::at(&mut next, 0, objective)?.factor);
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
        let mut direction = match (&self.metric, secants.front()) {
            (Some(metric), _) => metric.solve(&q),
            (None, Some(newest)) => q * (newest.curvature / newest.y.norm_squared()),
            (None, None) => q,
        };
        for (Secant { s, y, curvature }, alpha) in secants.iter().zip(alphas).rev() {
            let beta = y.dot(&direction) / curvature;
            direction.axpy(alpha - beta, s, 1.0);
        }
        direction
    }
}

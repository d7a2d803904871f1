//! Gradient descent as the textbook has it: θ ← θ − rate · (mean gradient).

use super::{Objective, Point, Run, Trace};
use crate::base::{Result, ensure};
use crate::numeric::Vector;

/// Converged once no entry of the gradient is larger.
const TOLERANCE: f64 = 1e-8;

pub(crate) struct Descent {
    pub rate: f64,
    pub max_steps: usize,
}

impl Descent {
    /// Descends along the whole gradient.
    pub fn run(&self, objective: &dyn Objective, start: Vector) -> Result<Run> {
        self.run_with(objective, start, &mut |point| {
            Ok(&point.theta - &point.gradient * self.rate)
        })
    }

    /// Descends by `advance`, which makes one step, or one sweep of mini-batches, from a point.
    pub fn run_with(
        &self,
        objective: &dyn Objective,
        start: Vector,
        advance: &mut dyn FnMut(&Point) -> Result<Vector>,
    ) -> Result<Run> {
        let (mut point, mut trace) = (objective.evaluate(start, false)?, Trace::default());
        loop {
            trace.record(objective, &point);
            let converged = objective.gradient_size(&point.gradient) <= TOLERANCE;
            if converged || trace.iterations() >= self.max_steps {
                return Ok(Run {
                    end: point,
                    converged,
                    trace,
                });
            }
            objective
                .control()
                .report("gradient descent", trace.iterations(), self.max_steps);
            point = objective.evaluate(advance(&point)?, false)?;
            ensure!(
                point.value.is_finite(),
                "gradient descent overflowed at step {} with rate={}; lower `rate=`, or leave it out for a safe one",
                trace.steps.len(),
                self.rate
            );
        }
    }
}

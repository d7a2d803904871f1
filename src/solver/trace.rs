//! The record of a solver's steps.

use super::{Objective, Point};
use crate::numeric::Vector;

/// One iterate of a solver.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The mean loss per row, without any penalty.
    pub loss: f64,
    /// The largest entry of the mean gradient, on standardised terms.
    pub gradient: f64,
}

/// Every step's loss from the starting point on. Parameters are kept for the first steps, then ever more sparsely.
#[derive(Clone, Default)]
pub(crate) struct Trace {
    pub steps: Vec<Step>,
    /// (step, θ), always with the last step among them.
    pub path: Vec<(usize, Vector)>,
}

impl Trace {
    const KEPT_IN_FULL: usize = 100;

    pub fn record(&mut self, objective: &dyn Objective, point: &Point) {
        self.push(
            Step {
                loss: point.loss,
                gradient: objective.gradient_size(&point.gradient),
            },
            &point.theta,
        );
    }

    pub fn push(&mut self, step: Step, theta: &Vector) {
        if let [.., (before, _), (last, _)] = self.path[..]
            && last > Self::KEPT_IN_FULL
            && (last - before) * 50 < before
        {
            self.path.pop();
        }
        self.path.push((self.steps.len(), theta.clone()));
        self.steps.push(step);
    }

    pub fn iterations(&self) -> usize {
        self.steps.len().saturating_sub(1)
    }
}

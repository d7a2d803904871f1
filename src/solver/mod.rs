//! Minimisers of an [`Objective`]. Each returns a [`Run`]: where it ended, whether the gradient vanished, and its trace.

mod descent;
mod newton;
mod proximal;
mod quasi_newton;
mod trace;

pub(crate) use descent::Descent;
pub(crate) use newton::{NewtonStep, newton};
pub(crate) use proximal::{minimise_with_l1, violation};
pub(crate) use quasi_newton::{Preconditioner, QuasiNewton};
pub use trace::Step;
pub(crate) use trace::Trace;

use crate::base::{Control, Result};
use crate::numeric::{Matrix, Vector};

/// An objective and its derivatives at θ, all as means per row.
#[derive(Clone)]
pub(crate) struct Point {
    pub theta: Vector,
    /// What is minimised: the loss and any penalty.
    pub value: f64,
    /// The loss alone.
    pub loss: f64,
    pub gradient: Vector,
    pub hessian: Option<Matrix>,
}

pub(crate) trait Objective {
    /// The value and gradient at `theta`, and the Hessian (or a positive stand-in for it) if asked.
    fn evaluate(&self, theta: Vector, hessian: bool) -> Result<Point>;

    fn control(&self) -> &Control;

    /// As much of the value's excess over the loss as can be told without a pass.
    fn penalty(&self, _theta: &Vector) -> f64 {
        0.0
    }

    /// The most of `direction` that one step from `theta` may take.
    fn longest_step(&self, _theta: &Vector, _direction: &Vector) -> f64 {
        1.0
    }

    /// The size of a gradient, in a way that the inputs' units do not change.
    fn gradient_size(&self, gradient: &Vector) -> f64 {
        gradient.amax()
    }
}

pub(crate) struct Run {
    pub end: Point,
    /// Whether the gradient vanished. A small step never counts.
    pub converged: bool,
    pub trace: Trace,
}

/// After this many halvings a step is under the rounding error of θ.
const MAX_HALVINGS: i32 = 50;
/// The share of the fall that the slope promises which a step must achieve (Armijo).
const SUFFICIENT_FALL: f64 = 1e-4;
/// The rounding error of a plain sum, as a share of it.
const ROUNDING: f64 = 1e-14;
/// The most rounding error that any objective has, as a share of it. A log-determinant comes closest.
const NOISE: f64 = 1e-9;
/// Within that noise, a step is judged by whether it cuts the slope to this share (Hager and Zhang).
const FLATTER: f64 = 0.9;

/// Halves the step from `from` along `direction` until the objective falls as the slope promises.
/// Gives nothing when no step does, which happens only at the limit of the arithmetic.
fn halve_step(
    objective: &dyn Objective,
    from: &Point,
    direction: &Vector,
    hessian: bool,
) -> Result<Option<Point>> {
    let slope = from.gradient.dot(direction);
    let longest = objective.longest_step(&from.theta, direction);
    for halvings in 0..MAX_HALVINGS {
        let length = longest * 0.5f64.powi(halvings);
        let next =
            objective.evaluate(&from.theta + direction * length, hessian && halvings == 0)?;
        let rise = next.value - from.value;
        let has_fallen = rise <= SUFFICIENT_FALL * length * slope + ROUNDING * from.value.abs();
        let has_flattened = rise <= NOISE * from.value.abs()
            && next.gradient.dot(direction).abs() <= -FLATTER * slope;
        if !has_fallen && !has_flattened {
            continue;
        }
        let lacks_hessian = hessian && halvings > 0;
        return Ok(Some(if lacks_hessian {
            objective.evaluate(next.theta, true)?
        } else {
            next
        }));
    }
    Ok(None)
}

impl Point {
    /// Takes a last step so small that the value's change is known without another pass over the rows.
    pub fn polish(&mut self, objective: &dyn Objective, direction: &Vector) {
        let gain = 0.5 * self.gradient.dot(direction);
        let penalty = objective.penalty(&self.theta);
        self.theta += direction;
        self.value += gain;
        self.loss += gain - (objective.penalty(&self.theta) - penalty);
    }
}

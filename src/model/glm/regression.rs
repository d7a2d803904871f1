//! What a solver is handed: rows, coordinates, a loss and a penalty. And what it hands back.

use super::loss::Loss;
use super::objective::Risk;
use super::standardize::Coordinates;
use crate::base::words::count;
use crate::base::{Result, limits};
use crate::model::affine::Affine;
use crate::model::summary::Route;
use crate::numeric::{Cholesky, Data, Design, Rows, Subset, Vector};
use crate::solver::{NewtonStep, Run};
use std::sync::Arc;

/// l1·Σ|w| + l2/2·Σw², added to the summed loss.
#[derive(Clone, Default)]
pub(super) struct Penalty {
    pub l1: f64,
    pub l2: f64,
    /// For each of the task's columns, the unit in which its weight is penalised.
    pub units: Vec<f64>,
}

#[derive(Clone)]
pub(super) struct Regression<'a> {
    /// The terms in their own units.
    pub raw: Data<'a>,
    pub coordinates: Arc<Coordinates>,
    /// The terms in those coordinates.
    design: Design,
    pub loss: &'a dyn Loss,
    pub penalty: Penalty,
}

pub(super) struct Solution {
    pub run: Run,
    pub route: Route,
    /// The Hessian at the end, if the solver had it.
    pub hessian: Option<Arc<Cholesky>>,
    /// A Hessian near enough to steer by, if the solver had only that.
    pub preconditioner: Option<Arc<Cholesky>>,
}

impl Solution {
    pub fn new(run: Run, route: Route) -> Self {
        Self {
            run,
            route,
            hessian: None,
            preconditioner: None,
        }
    }

    /// Ends a Newton run by taking its last, tiny step.
    pub fn of_newton(risk: &Risk, mut run: Run, last: NewtonStep) -> Self {
        if run.converged {
            run.end.polish(risk, &last.direction);
        }
        Self {
            hessian: Some(last.factor),
            ..Self::new(run, Route::Newton)
        }
    }
}

impl<'a> Regression<'a> {
    pub fn new(
        raw: Data<'a>,
        coordinates: Arc<Coordinates>,
        loss: &'a dyn Loss,
        penalty: Penalty,
    ) -> Self {
        Self {
            raw,
            design: coordinates.design(raw.design),
            coordinates,
            loss,
            penalty,
        }
    }

    /// The same regression in other coordinates.
    pub fn moved_to(&self, coordinates: Coordinates) -> Self {
        Self::new(
            self.raw,
            Arc::new(coordinates),
            self.loss,
            self.penalty.clone(),
        )
    }

    pub fn zero(&self) -> Vector {
        Vector::zeros(self.coordinates.dimension())
    }

    /// Fails if Newton's method would need too much memory.
    pub fn check_hessian_fits(&self) -> Result<()> {
        /// The pieces of a pass each sum one, and the factor and the covariance are more.
        const MATRICES: f64 = 8.0;
        let dimension = self.coordinates.dimension();
        limits::fits_in_memory(
            MATRICES * (dimension as f64).powi(2),
            &format!("the Hessian of {} parameters", count(dimension)),
            "use fewer terms, or a penalty such as `l2=1` and no other option",
        )
    }

    /// The objective over all the training rows.
    pub fn risk(&self) -> Risk<'_> {
        self.risk_on(self.raw.rows)
    }

    /// The objective as a sample or a batch of the rows estimates it.
    pub fn risk_on<'b>(&'b self, rows: &'b Rows) -> Risk<'b> {
        let Penalty { l2, units, .. } = &self.penalty;
        let mut ridge = Vec::new();
        if *l2 > 0.0 {
            let scaled = self.coordinates.columns.iter().zip(self.design.scale());
            let curvature = |(&column, scale): (&usize, &f64)| {
                l2 * (scale * units[column]).powi(2) / self.raw.rows.total()
            };
            ridge = scaled.map(curvature).collect();
            ridge[0] = 0.0;
        }
        Risk {
            ridge,
            moments: Some(&self.coordinates.moments),
            ..Risk::new(
                self.raw.with_design(&self.design).with_rows(rows),
                self.coordinates.vectors,
                self.loss,
            )
        }
    }

    /// As [`Self::risk_on`], for rows that have their own copy of the design.
    pub fn risk_of<'b>(&'b self, subset: &'b Subset) -> Risk<'b> {
        Risk {
            data: subset.data(self.raw.control),
            ..self.risk()
        }
    }

    /// θ as the model reports it, which is linear in θ but for an offset's weight. With more than two classes, adding one vector
    /// to all changes nothing, so a penalised fit is shifted to sum to zero and any other to have a
    /// first class of zero.
    pub fn affine(&self, theta: &[f64]) -> Affine {
        let classes = self.raw.rows.classes();
        let mut affine = self
            .coordinates
            .affine(self.raw.design, &self.design, theta);
        if classes == 2 {
            return affine;
        }
        if self.penalty.l1 > 0.0 {
            // Shifting the weights would spoil their zeros, so only the intercepts are.
            let mean = affine.raw().row(0).mean();
            affine
                .weights
                .iter_mut()
                .for_each(|weights| weights[0] -= mean);
        } else if self.penalty.l2 > 0.0 {
            let width = affine.centre.len();
            let weights = &mut affine.weights;
            weights.splice(0..0, vec![vec![0.0; width]; classes - weights.len()]);
            for j in 0..width {
                let mean = weights.iter().map(|w| w[j]).sum::<f64>() / classes as f64;
                weights.iter_mut().for_each(|w| w[j] -= mean);
            }
        } else if affine.weights.len() == classes {
            let first = affine.weights.remove(0);
            for weights in &mut affine.weights {
                weights
                    .iter_mut()
                    .zip(&first)
                    .for_each(|(weight, first)| *weight -= first);
            }
        }
        affine
    }
}

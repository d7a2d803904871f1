//! The covariance of the estimates: H⁻¹/n, or the sandwich H⁻¹BH⁻¹/n, where B is the mean outer
//! product of the rows' gradients. H is Fisher's information, as in R.

use super::objective::{Curvature, Risk};
use super::regression::{Regression, Solution};
use super::separation::residual_change;
use crate::base::Result;
use crate::model::coefficient_covariance::CoefficientCovariance;
use crate::numeric::{Cholesky, Matrix, product};
use crate::solver::{NewtonStep, Objective, Point};
use std::sync::Arc;

/// Under this summed decrement, a step is too small to change any row's curvature.
const NEGLIGIBLE_DECREMENT: f64 = 1e-10;
/// A step moves an ordinary row by about √decrement. A row that moves this many times as far decides
/// some weight alone, as a rare level's rows do.
const UNEVEN_STEP: f64 = 30.0;
/// A change in curvature under this does not show in a standard error's five digits.
const NEGLIGIBLE_CHANGE: f64 = 2e-5;

pub(super) struct Uncertainty {
    pub covariance: CoefficientCovariance,
    /// For each output, each column's standard error in its own units.
    pub std_err: Vec<Vec<f64>>,
}

/// Evaluates the Hessian at `end`, and takes the Newton step that it gives.
fn step_on(risk: &Risk, end: &mut Point) -> Result<NewtonStep> {
    *end = risk.evaluate(end.theta.clone(), true)?;
    let step = NewtonStep::at(end, 0, risk)?;
    end.polish(risk, &step.direction);
    Ok(step)
}

/// The Hessian at the optimum near `end`. It is evaluated again if its own step has changed it.
fn hessian_at_optimum(risk: &Risk, end: &mut Point) -> Result<Arc<Cholesky>> {
    let step = step_on(risk, end)?;
    let allowed = (UNEVEN_STEP * step.decrement.sqrt()).max(NEGLIGIBLE_CHANGE);
    let is_stale = step.decrement * risk.data.rows.len() as f64 > NEGLIGIBLE_DECREMENT
        && residual_change(risk, &end.theta, &step.direction)? > allowed;
    Ok(if is_stale {
        step_on(risk, end)?.factor
    } else {
        step.factor
    })
}

/// A matrix R for which R·Rᵀ is n times the covariance of θ.
fn covariance_root(risk: &Risk, solution: &mut Solution, robust: bool) -> Result<Matrix> {
    let control = risk.control();
    let hessian = match solution.hessian.take() {
        Some(hessian) => hessian,
        None => hessian_at_optimum(risk, &mut solution.run.end)?,
    };
    solution.hessian = Some(hessian.clone());
    let theta = &solution.run.end.theta;
    let factor_of = |point: Point| {
        Cholesky::new(
            point.hessian.expect("it was asked for"),
            Cholesky::SINGULAR,
            control,
        )
    };
    let inverse_root = if risk.loss.is_canonical() {
        hessian.whitener(control)?
    } else {
        let information = risk.unpenalised(theta.clone(), Some(Curvature::Information))?;
        factor_of(risk.penalised(information))?.whitener(control)?
    };
    if !robust {
        return Ok(inverse_root);
    }
    let meat = factor_of(risk.unpenalised(theta.clone(), Some(Curvature::Residuals))?)?;
    let inner = product(&inverse_root.transpose(), &meat.lower(), control)?;
    product(&inverse_root, &inner, control)
}

/// It may move the solution by a last Newton step, since that comes free with the Hessian.
pub(super) fn uncertainty(
    regression: &Regression,
    solution: &mut Solution,
    robust: bool,
) -> Result<Uncertainty> {
    let root =
        covariance_root(&regression.risk(), solution, robust)? / regression.raw.rows.total().sqrt();
    // The map from θ to the reported weights is linear, so it applies to each column of the root.
    let shape = regression.affine(regression.zero().as_slice()).raw();
    let mut variances = Matrix::zeros(shape.nrows(), shape.ncols());
    let mut reported = Vec::with_capacity(shape.len() * root.ncols());
    for column in root.as_slice().chunks_exact(root.nrows()) {
        regression.raw.control.check()?;
        let mut affine = regression.affine(column);
        for &offset in &regression.coordinates.offsets {
            affine.weights[0][offset] = 0.0;
        }
        variances += affine.raw().map(|weight| weight * weight);
        reported.extend(affine.weights.into_iter().flatten());
    }
    let std_err = variances
        .column_iter()
        .map(|output| output.iter().map(|variance| variance.sqrt()).collect());
    Ok(Uncertainty {
        covariance: CoefficientCovariance {
            root: Matrix::from_vec(shape.len(), root.ncols(), reported),
        },
        std_err: std_err.collect(),
    })
}

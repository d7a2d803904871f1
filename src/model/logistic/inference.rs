//! Standard errors: from H⁻¹/n, or from the sandwich H⁻¹ B H⁻¹/n, where B is the mean outer product of the rows' gradients.

use super::objective::{Curvature, Likelihood};
use super::optimum::Solution;
use super::separation::Movement;
use super::terms::Terms;
use crate::base::Result;
use crate::model::{EstimatorKind, Inference, Summary, Task};
use crate::numeric::special::chi_squared_tail;
use crate::numeric::{Cholesky, Matrix, Vector, product};
use crate::solver::{NewtonStep, Objective, Point};
use std::sync::Arc;

/// Past this many parameters for each row, the intervals would show the penalty and not the data.
const MAX_PARAMETERS_PER_ROW: f64 = 1.0;
const TOO_MANY_TERMS: &str = "There are too many terms for standard errors.";

/// The Hessian at `end`, which also takes the Newton step that it gives.
fn hessian_at_optimum(objective: &Likelihood, end: &mut Point) -> Result<Arc<Cholesky>> {
    let step_on = |end: &mut Point| -> Result<NewtonStep> {
        *end = objective.evaluate(end.theta.clone(), true)?;
        let step = NewtonStep::at(end, 0, objective)?;
        end.polish(objective, &step.direction);
        Ok(step)
    };
    let step = step_on(end)?;
    // A step that moves all rows a little leaves the Hessian as it was. One that moves a few rows far more than the
    // rest does not: those rows decide some weight alone, as a rare level's do.
    let is_stale = step.gain * objective.data.rows.len() as f64 > 1e-10
        && Movement::along(objective, &step.direction)?.spread
            > (30.0 * step.gain.sqrt()).max(2e-5);
    Ok(if is_stale { step_on(end)? } else { step }.factor)
}

pub(super) fn standard_errors(
    terms: &Terms,
    solution: &mut Solution,
    robust: bool,
    summary: &mut Summary,
) -> Result<()> {
    if (terms.columns.len() - 1) as f64 > MAX_PARAMETERS_PER_ROW * terms.task.size() {
        summary.notes.push(TOO_MANY_TERMS.into());
        return Ok(());
    }
    if let Err(error) = terms.hessian_fits() {
        let short = "There is too little free memory for the standard errors of so many terms.";
        summary.notes.push(
            if error.is_out_of_memory() {
                short
            } else {
                TOO_MANY_TERMS
            }
            .into(),
        );
        return Ok(());
    }
    let objective = terms.objective();
    let end = &mut solution.run.end;
    let factor = solution
        .factor
        .take()
        .map_or_else(|| hessian_at_optimum(&objective, end), Ok)?;

    // The covariance is left·rightᵀ, and the map T to reported coefficients is linear, so a variance is a row of
    // T·left times the same row of T·right.
    let root = solution
        .factor
        .insert(factor)
        .whitener(terms.task.data.control)?;
    let sandwich = if robust {
        summary.description += ", with robust standard errors";
        let meat = objective
            .sums(
                end.theta.clone(),
                Some(Curvature::Residuals {
                    counts: terms.task.data.rows.are_counts(),
                }),
            )?
            .hessian;
        let times = |left: &Matrix, right: &Matrix| product(left, right, terms.task.data.control);
        meat.map(|meat| times(&root, &times(&times(&root.transpose(), &meat)?, &root)?))
            .transpose()?
    } else {
        None
    };
    let reported = |matrix: &Matrix, column: usize| {
        terms
            .affine(Vector::from(matrix.column(column)).as_slice())
            .raw()
    };
    let mut variances = reported(&root, 0) * 0.0;
    for column in 0..terms.dimension() {
        terms.task.data.control.check()?;
        let left = reported(&root, column);
        variances += sandwich.as_ref().map_or_else(
            || left.component_mul(&left),
            |right| left.component_mul(&reported(right, column)),
        );
    }
    let total = terms.task.data.rows.total();
    summary.std_err = Some(
        variances
            .column_iter()
            .map(|column| {
                column
                    .iter()
                    .map(|variance| (variance.abs() / total).sqrt())
                    .collect()
            })
            .collect(),
    );
    Ok(())
}

/// The test against the intercepts alone, AIC and BIC. They hold only at the maximum of a true likelihood.
pub(super) fn overall(task: Task, summary: &Summary) -> Option<Inference> {
    let log_lik = summary.log_lik.filter(|_| {
        summary.estimator == EstimatorKind::Mle && summary.converged && task.data.rows.are_counts()
    })?;
    let (totals, size, parameters) = (
        task.data.rows.class_totals(),
        task.size(),
        summary.parameter_count as f64,
    );
    let null: f64 = totals.iter().map(|total| total * (total / size).ln()).sum();
    let (lr_statistic, lr_df) = (
        (2.0 * (log_lik - null)).max(0.0),
        summary.parameter_count + 1 - totals.len(),
    );
    let lr_p = if lr_df == 0 {
        1.0
    } else {
        chi_squared_tail(lr_statistic, lr_df as f64)
    };
    Some(Inference {
        lr_statistic,
        lr_df,
        lr_p,
        aic: 2.0 * (parameters - log_lik),
        bic: parameters * size.ln() - 2.0 * log_lik,
    })
}

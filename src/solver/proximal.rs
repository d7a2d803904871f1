//! The inner step of a proximal Newton method: a quadratic model with an l1 penalty, by coordinate descent.

use crate::base::{Control, Result};
use crate::numeric::{Matrix, Vector, vectorised};

/// How far a gradient entry is from being balanced by the l1 penalty of its weight. It is zero at an optimum.
pub(crate) fn violation(weight: f64, gradient: f64, penalty: f64) -> f64 {
    if weight == 0.0 {
        (gradient.abs() - penalty).max(0.0)
    } else {
        (gradient + penalty.copysign(weight)).abs()
    }
}

/// Minimises g·d + ½dᵀHd + Σ penalties·|θ + d| until no violation passes `tolerance`, and returns θ + d.
/// A weight that the penalty holds at zero is exactly zero.
pub(crate) fn minimise_with_l1(
    hessian: &Matrix,
    mut gradient: Vector,
    mut theta: Vector,
    penalties: &[f64],
    tolerance: f64,
    control: &Control,
) -> Result<Vector> {
    for _ in 0..2000 {
        control.check()?;
        let mut worst: f64 = 0.0;
        vectorised!(
            for (j, column) in hessian.as_slice().chunks_exact(penalties.len()).enumerate() {
                worst = worst.max(violation(theta[j], gradient[j], penalties[j]));
                let curvature = column[j].max(1e-12);
                let unpenalised = theta[j] - gradient[j] / curvature;
                let next = (unpenalised.abs() - penalties[j] / curvature)
                    .max(0.0)
                    .copysign(unpenalised)
                    + 0.0;
                let change = next - std::mem::replace(&mut theta[j], next);
                if change != 0.0 {
                    gradient
                        .as_mut_slice()
                        .iter_mut()
                        .zip(column)
                        .for_each(|(gradient, h)| *gradient += change * h);
                }
            }
        );
        if worst <= tolerance {
            break;
        }
    }
    Ok(theta)
}

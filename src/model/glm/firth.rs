//! Firth's bias-reduced fit (1993), which is finite also under separation. It maximises
//! ln L + ½ ln|H|, where H = XᵀSX.
//!
//! With Aₖₗ = xᵀ(H⁻¹)ₖₗx for a row, the derivative of ½ ln|H| by that row's score for class m is
//! ½ μₘ (Aₘₘ − Σₖ μₖAₖₖ − 2(Aμ)ₘ + 2μᵀAμ). For two classes that is the familiar hᵢ(½ − μᵢ).

use super::loss::RowTerms;
use super::objective::Risk;
use super::regression::{Regression, Solution};
use super::tuning::{FIRTH_TOLERANCE, MAX_FIRTH_STEP, MAX_PRECONDITIONED_STEPS};
use crate::base::{Control, Result, limits};
use crate::model::summary::Route;
use crate::numeric::{Block, Cholesky, Matrix, Tile, Vector, vectorised};
use crate::solver::{Objective, Point, Preconditioner, QuasiNewton, Trace};
use std::sync::Arc;

/// Every step has the likelihood's Hessian anyway, so it is renewed often.
const REFRESH_STEPS: usize = 8;

struct Firth<'a> {
    risk: Risk<'a>,
}

#[derive(Default)]
struct Scratch {
    rows: RowTerms,
    /// For each class that has weights, each row's x times that class's rows of H⁻¹'s root.
    whitened: Vec<Block>,
    /// Aₖₖ for each such class.
    diagonal: Block,
    /// (Aμ)ₖ for each such class.
    a_mu: Block,
    /// One entry of A, and later the part of the derivative that all classes share.
    entry: Vec<f64>,
}

fn add_product(sums: &mut [f64], a: &[f64], b: &[f64]) {
    vectorised!(for ((sum, a), b) in sums.iter_mut().zip(a).zip(b) {
        *sum += a * b;
    });
}

impl Scratch {
    /// Fills Aₖₖ and (Aμ)ₖ from the whitened rows.
    fn leverages(&mut self, rows: usize, width: usize) {
        let Self {
            whitened,
            diagonal,
            a_mu,
            entry,
            ..
        } = self;
        let mu = |k: usize| self.rows.softmax.probability.column(k + 1);
        diagonal.reshape(rows, whitened.len());
        a_mu.reshape(rows, whitened.len());
        (0..whitened.len()).for_each(|k| a_mu.column_mut(k).fill(0.0));
        for l in 0..whitened.len() {
            for k in 0..=l {
                *entry = vec![0.0; rows];
                // The root is triangular, so class l's part starts l − k blocks after class k's.
                for j in 0..whitened[l].columns() {
                    add_product(
                        entry,
                        whitened[k].column(j + (l - k) * width),
                        whitened[l].column(j),
                    );
                }
                add_product(a_mu.column_mut(k), entry, mu(l));
                if k == l {
                    diagonal.column_mut(k).copy_from_slice(entry);
                } else {
                    add_product(a_mu.column_mut(l), entry, mu(k));
                }
            }
        }
    }

    /// Replaces the residuals with the derivatives of ½ ln|H| by the scores.
    fn derivatives(&mut self, weights: &[f64]) {
        let Self {
            rows,
            diagonal,
            a_mu,
            entry: shared,
            ..
        } = self;
        let mu = |k: usize| rows.softmax.probability.column(k + 1);
        shared.fill(0.0);
        for k in 0..diagonal.columns() {
            let parts = a_mu.column(k).iter().zip(diagonal.column(k)).zip(mu(k));
            for (shared, ((a_mu, a), mu)) in shared.iter_mut().zip(parts) {
                *shared += (2.0 * a_mu - a) * mu;
            }
        }
        for k in 0..diagonal.columns() {
            let parts = a_mu.column(k).iter().zip(diagonal.column(k)).zip(mu(k));
            let slopes = rows
                .residuals
                .column_mut(k + 1)
                .iter_mut()
                .zip(weights)
                .zip(&*shared);
            for (((slope, weight), shared), ((a_mu, a), mu)) in slopes.zip(parts) {
                *slope = 0.5 * weight * mu * (a - 2.0 * a_mu + shared);
            }
        }
        // For a class with μ near 1 that formula cancels, and a far row's huge A magnifies what is
        // left. The derivatives of all the classes sum to zero, so it is found from the others.
        let classes = 1..=diagonal.columns();
        for (row, (shared, weight)) in shared.iter().zip(weights).enumerate() {
            let probability = |k: usize| rows.softmax.probability.column(k)[row];
            let Some(top) = classes.clone().find(|&k| probability(k) > 0.5) else {
                continue;
            };
            let others: f64 = classes
                .clone()
                .filter(|&k| k != top)
                .map(|k| rows.residuals.column(k)[row])
                .sum();
            rows.residuals.column_mut(top)[row] = -others - 0.5 * weight * probability(0) * shared;
        }
    }
}

impl Firth<'_> {
    /// Xᵀ times the rows' derivatives, where `root` times its transpose is H⁻¹.
    fn adjustment(&self, theta: &Vector, root: &Matrix) -> Result<Vec<f64>> {
        let Risk {
            data,
            vectors,
            loss,
            ..
        } = self.risk;
        let width = data.design.width();
        let part = |k: usize| {
            root.view((k * width, k * width), (width, root.ncols() - k * width))
                .into_owned()
        };
        let parts: Vec<Matrix> = (0..vectors).map(part).collect();
        let add = |out: &mut [f64], scratch: &mut Scratch, tile: &Tile| {
            tile.multiply(theta.as_slice(), 1, &mut scratch.rows.scores);
            tile.add_offsets(&mut scratch.rows.scores);
            loss.evaluate(tile, &mut scratch.rows);
            scratch.whitened.resize_with(vectors, Block::default);
            for (part, whitened) in parts.iter().zip(&mut scratch.whitened) {
                tile.multiply(part.as_slice(), 0, whitened);
            }
            scratch.leverages(tile.rows(), width);
            scratch.derivatives(tile.weights_or_ones());
            tile.add_products(&scratch.rows.residuals, 1..vectors + 1, out);
        };
        data.sum(vectors * root.ncols() / 2, theta.len(), add)
    }

    fn factor(&self, point: &Point) -> Result<Cholesky> {
        let hessian = point.hessian.clone().expect("it was asked for");
        Cholesky::new(hessian, Cholesky::SINGULAR, self.control())
    }
}

impl Objective for Firth<'_> {
    /// The Hessian given is the likelihood's, which is near enough to steer by.
    fn evaluate(&self, theta: Vector, _: bool) -> Result<Point> {
        let total = self.risk.data.rows.total();
        let mut point = self.risk.evaluate(theta, true)?;
        let factor = self.factor(&point)?;
        if !factor.is_full_rank() {
            // Where the information vanishes the penalty is infinite, and the line search steps back.
            point.value = f64::INFINITY;
            return Ok(point);
        }
        point.value -= 0.5 * factor.log_determinant() / total;
        let adjustment = self.adjustment(&point.theta, &factor.whitener(self.control())?)?;
        point.gradient -= Vector::from_vec(adjustment) / (total * total);
        Ok(point)
    }

    fn control(&self) -> &Control {
        self.risk.control()
    }

    /// Where a few rows are fitted almost perfectly, the penalty is nearly linear and H nearly zero, so
    /// the step that H gives is far too long for any halving.
    fn longest_step(&self, theta: &Vector, direction: &Vector) -> f64 {
        ((MAX_FIRTH_STEP + theta.amax()) / direction.amax()).min(1.0)
    }

    fn gradient_size(&self, gradient: &Vector) -> f64 {
        self.risk.gradient_size(gradient)
    }
}

/// Fails if the whitened rows would need too much memory.
pub(super) fn check_fits(regression: &Regression) -> Result<()> {
    /// The rows that all threads' tiles hold at once, with room to spare.
    const ROWS_AT_ONCE: f64 = 4096.0;
    let coordinates = &regression.coordinates;
    limits::fits_in_memory(
        ROWS_AT_ONCE * (coordinates.dimension() * coordinates.vectors) as f64,
        "Firth's fit of so many parameters",
        "use a penalty such as `l2=1` in place of `estimator=firth`",
    )
}

/// Plain scoring can diverge on a rare level, so this takes quasi-Newton steps with a line search.
pub(super) fn solve(regression: &Regression, start: Vector) -> Result<Solution> {
    check_fits(regression)?;
    let firth = Firth {
        risk: regression.risk(),
    };
    let start = firth.evaluate(start, true)?;
    let mut trace = Trace::default();
    trace.record(&firth, &start);
    let preconditioner = Preconditioner::Hessian(Arc::new(firth.factor(&start)?));
    let solver = QuasiNewton {
        refresh_after: REFRESH_STEPS,
        ..QuasiNewton::new(preconditioner, MAX_PRECONDITIONED_STEPS, FIRTH_TOLERANCE)
    };
    let mut run = solver.run(&firth, start, trace)?;
    run.end = firth.risk.evaluate(run.end.theta, true)?;
    Ok(Solution {
        hessian: Some(Arc::new(firth.factor(&run.end)?)),
        ..Solution::new(run, Route::QuasiNewton)
    })
}

#[cfg(test)]
mod tests {
    use super::super::loss::CrossEntropy;
    use super::super::objective::tests::{check_derivatives, for_each_table};
    use super::*;

    #[test]
    fn the_gradient_matches_finite_differences() -> Result<()> {
        for_each_table(|data| {
            let firth = Firth {
                risk: Risk::new(data, data.rows.classes() - 1, &CrossEntropy),
            };
            check_derivatives(&firth, firth.risk.dimension(), false)
        })
    }
}

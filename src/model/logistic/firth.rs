//! Firth's bias-reduced fit, which is finite also under separation: it maximises ln L + ½ ln|XᵀSX|.
//!
//! With Aₖₗ = xᵀ(H⁻¹)ₖₗx for a row, the derivative of ½ ln|H| by that row's score for class m is
//! ½ μₘ (Aₘₘ − Σₖ μₖAₖₖ − 2(Aμ)ₘ + 2μᵀAμ). For two classes that is the familiar hᵢ(½ − μᵢ).

use super::objective::{Likelihood, Residuals};
use super::optimum::Solution;
use super::terms::Terms;
use crate::base::{Control, Result, limits};
use crate::numeric::{Block, Cholesky, Matrix, Tile, Vector, vectorised};
use crate::solver::{Objective, Point, Preconditioner, QuasiNewton, Trace};
use std::sync::Arc;

struct Firth<'a>(Likelihood<'a>);

#[derive(Default)]
struct Scratch {
    rows: Residuals,
    whitened: Vec<Block>,
    /// Aₖₖ and then (Aμ)ₖ for each class that has weights, and last Σμₖ(2(Aμ)ₖ − Aₖₖ).
    sums: Block,
    entry: Vec<f64>,
}

impl Firth<'_> {
    /// Xᵀ times the rows' derivatives above, where `root` times its transpose is H⁻¹.
    fn adjustment(&self, theta: &Vector, root: &Matrix) -> Result<Vec<f64>> {
        let (data, vectors, width) = (self.0.data, self.0.vectors, self.0.data.design.width());
        let parts: Vec<Matrix> = (0..vectors)
            .map(|k| {
                root.view((k * width, k * width), (width, root.ncols() - k * width))
                    .into_owned()
            })
            .collect();
        data.sum(
            vectors * root.ncols() / 2,
            theta.len(),
            |out, scratch: &mut Scratch, tile: &Tile| {
                let Scratch {
                    rows,
                    whitened,
                    sums,
                    entry,
                } = scratch;
                tile.multiply(theta.as_slice(), 1, &mut rows.scores);
                rows.compute(tile);
                whitened.resize_with(vectors, Block::default);
                parts
                    .iter()
                    .zip(whitened.iter_mut())
                    .for_each(|(part, whitened)| tile.multiply(part.as_slice(), 0, whitened));
                sums.reshape(tile.rows(), 2 * vectors + 1);
                (0..sums.columns()).for_each(|column| sums.column_mut(column).fill(0.0));
                let mu = |k: usize| rows.softmax.probability.column(k + 1);
                let add_product = |sums: &mut [f64], a: &[f64], b: &[f64]| {
                    vectorised!(
                        sums.iter_mut()
                            .zip(a)
                            .zip(b)
                            .for_each(|((sum, a), b)| *sum += a * b)
                    )
                };
                for (k, l) in (0..vectors).flat_map(|l| (0..=l).map(move |k| (k, l))) {
                    *entry = vec![0.0; tile.rows()];
                    // The root is triangular, so class l's part starts (l − k) blocks further on than class k's.
                    (0..whitened[l].columns()).for_each(|j| {
                        add_product(
                            entry,
                            whitened[k].column(j + (l - k) * width),
                            whitened[l].column(j),
                        )
                    });
                    add_product(sums.column_mut(vectors + k), entry, mu(l));
                    if k == l {
                        sums.column_mut(k).copy_from_slice(entry)
                    } else {
                        add_product(sums.column_mut(vectors + l), entry, mu(k))
                    }
                }
                for k in 0..vectors {
                    entry
                        .iter_mut()
                        .zip(sums.column(vectors + k))
                        .zip(sums.column(k))
                        .for_each(|((entry, a_mu), a)| *entry = 2.0 * a_mu - a);
                    add_product(sums.column_mut(2 * vectors), entry, mu(k));
                }
                for k in 0..vectors {
                    let (a, a_mu, shared, mu, weights) = (
                        sums.column(k),
                        sums.column(vectors + k),
                        sums.column(2 * vectors),
                        mu(k),
                        tile.weights_or_ones(),
                    );
                    let slopes = rows.residuals.column_mut(k + 1).iter_mut().enumerate();
                    slopes.for_each(|(i, slope)| {
                        *slope = 0.5 * weights[i] * mu[i] * (a[i] - 2.0 * a_mu[i] + shared[i])
                    });
                }
                tile.add_products(&rows.residuals, 1..vectors + 1, out);
            },
        )
    }
}

impl Objective for Firth<'_> {
    /// The Hessian given is the likelihood's, which is near enough to steer by.
    fn evaluate(&self, theta: Vector, _: bool) -> Result<Point> {
        let (mut point, total) = (self.0.evaluate(theta, true)?, self.0.data.rows.total());
        let factor = Cholesky::new(
            point.hessian.clone().expect("it was asked for"),
            Cholesky::SINGULAR,
            self.control(),
        )?;
        // Where the information vanishes the penalty is infinite, and the line search steps back.
        point.value -= if factor.is_full_rank() {
            0.5 * factor.log_determinant() / total
        } else {
            f64::NEG_INFINITY
        };
        point.gradient -=
            Vector::from_vec(self.adjustment(&point.theta, &factor.whitener(self.control())?)?)
                / (total * total);
        Ok(point)
    }

    fn control(&self) -> &Control {
        self.0.control()
    }

    fn gradient_size(&self, gradient: &Vector) -> f64 {
        self.0.gradient_size(gradient)
    }
}

pub(super) fn fits_in_memory(terms: &Terms) -> Result<()> {
    limits::fits_in_memory(
        4096.0 * (terms.dimension() * terms.vectors) as f64,
        "Firth's fit of so many parameters",
        "use a penalty such as `l2=1` in place of `estimator=firth`",
    )
}

/// Plain scoring can diverge on a rare level, so this takes quasi-Newton steps with a line search. It starts from the
/// maximum-likelihood fit if there is one and the table is large, since the two then nearly agree.
pub(super) fn fit(terms: &Terms, plain: Option<Solution>) -> Result<Solution> {
    fits_in_memory(terms)?;
    let objective = Firth(terms.objective());
    let near = plain
        .filter(|_| terms.task.data.rows.len() > 1000 * terms.vectors)
        .map(|plain| plain.run.end.theta);
    let (mut start, mut trace) = (
        objective.evaluate(
            near.unwrap_or_else(|| Vector::zeros(terms.dimension())),
            true,
        )?,
        Trace::default(),
    );
    trace.record(&objective, &start);
    let factor_at = |point: &mut Point| {
        Cholesky::new(
            point.hessian.take().expect("it was asked for"),
            Cholesky::SINGULAR,
            objective.control(),
        )
        .map(Arc::new)
    };
    let solver = QuasiNewton {
        refresh_after: 8,
        ..QuasiNewton::new(Preconditioner::Hessian(factor_at(&mut start)?), 2000, 1e-15)
    };
    let mut run = solver.run(&objective, start, trace)?;
    run.end = objective.0.evaluate(run.end.theta, true)?;
    Ok(Solution {
        factor: Some(factor_at(&mut run.end)?),
        ..run.into()
    })
}

#[cfg(test)]
mod tests {
    use super::super::objective::tests::{check_derivatives, for_each_table};
    use super::*;

    #[test]
    fn the_gradient_matches_finite_differences() -> Result<()> {
        for_each_table(|data| {
            let objective = Firth(Likelihood::new(data, data.rows.classes() - 1));
            check_derivatives(&objective, objective.0.dimension(), false)
        })
    }
}

//! The mean of a loss over some rows, with a ridge penalty, and its derivatives. With r and s the
//! weighted first and second derivatives of each row's loss by its scores,
//!
//! ```text
//! gₖ = Xᵀrₖ / Σw        Hₖₗ = Xᵀ diag(sₖₗ) X / Σw
//! ```
//!
//! θ holds a weight vector for each of the last `vectors` classes. Any class before those scores
//! zero.

use super::loss::{Loss, RowTerms};
use super::tuning::Costs;
use crate::base::{Control, Result};
use crate::numeric::{Data, Matrix, Standardizer, Tile, Vector, symmetrise};
use crate::solver::{Objective, Point};

/// The empirical risk of a linear model.
pub(crate) struct Risk<'a> {
    pub data: Data<'a>,
    pub vectors: usize,
    pub loss: &'a dyn Loss,
    /// For each column, the curvature that the penalty adds. Without a penalty it is empty.
    pub ridge: Vec<f64>,
    /// The columns' moments in their own units, by which a gradient's size is judged.
    pub moments: Option<&'a Standardizer>,
}

/// The matrix M of each row in a sum Σ M ⊗ xxᵀ.
#[derive(Clone, Copy)]
pub(super) enum Curvature {
    Hessian,
    /// Fisher's.
    Information,
    /// The outer product of the row's residuals, which is the middle of the sandwich estimate.
    Residuals,
}

impl<'a> Risk<'a> {
    /// Without a penalty.
    pub fn new(data: Data<'a>, vectors: usize, loss: &'a dyn Loss) -> Self {
        Self {
            data,
            vectors,
            loss,
            ridge: Vec::new(),
            moments: None,
        }
    }

    /// The classes that score zero: one or none.
    pub(super) fn zeros(&self) -> usize {
        self.data.rows.classes() - self.vectors
    }

    pub(super) fn dimension(&self) -> usize {
        self.data.design.width() * self.vectors
    }

    pub(super) fn costs(&self) -> Costs<'a> {
        Costs {
            data: self.data,
            vectors: self.vectors,
        }
    }

    pub(super) fn is_penalised(&self) -> bool {
        self.ridge.iter().any(|&ridge| ridge > 0.0)
    }

    /// Each row's entry of M for two classes.
    fn row_curvature(
        &self,
        tile: &Tile,
        rows: &RowTerms,
        kind: Curvature,
        classes: (usize, usize),
        out: &mut [f64],
    ) {
        match kind {
            Curvature::Hessian => self.loss.curvature(tile, rows, classes, out),
            Curvature::Information => self.loss.information(tile, rows, classes, out),
            Curvature::Residuals => {
                // A row of count w is w rows, whose products add up to (w·r)² / w.
                let are_counts = self.data.rows.are_counts();
                let residuals = rows
                    .residuals
                    .column(classes.0)
                    .iter()
                    .zip(rows.residuals.column(classes.1));
                for ((out, (a, b)), &weight) in
                    out.iter_mut().zip(residuals).zip(tile.weights_or_ones())
                {
                    *out = a * b / if are_counts { weight } else { 1.0 };
                }
            }
        }
    }

    /// The loss, its gradient and a curvature, as means and without the penalty.
    pub(super) fn unpenalised(&self, theta: Vector, curvature: Option<Curvature>) -> Result<Point> {
        let width = self.data.design.width();
        let dimension = self.dimension();
        let zeros = self.zeros();
        // The sums lie in one list: the matrix, the gradient, and last the loss.
        let gradient_start = if curvature.is_some() {
            dimension * dimension
        } else {
            0
        };
        let loss_place = gradient_start + dimension;
        let add = |sums: &mut [f64], (rows, diagonal): &mut (RowTerms, Vec<f64>), tile: &Tile| {
            tile.multiply(theta.as_slice(), zeros, &mut rows.scores);
            tile.add_offsets(&mut rows.scores);
            sums[loss_place] += self.loss.evaluate(tile, rows);
            let gradient = &mut sums[gradient_start..loss_place];
            tile.add_products(&rows.residuals, zeros..zeros + self.vectors, gradient);
            let Some(kind) = curvature else { return };
            diagonal.resize(tile.rows(), 0.0);
            for l in 0..self.vectors {
                for k in 0..=l {
                    self.row_curvature(tile, rows, kind, (zeros + k, zeros + l), diagonal);
                    let block = &mut sums[k * width + l * width * dimension..];
                    tile.add_gram(Some(diagonal), block, dimension);
                }
            }
        };
        let products = self.costs().products(curvature.is_some());
        let mut sums = self.data.sum(products, loss_place + 1, add)?;
        let inverse_total = 1.0 / self.data.rows.total();
        sums.iter_mut().for_each(|sum| *sum *= inverse_total);

        let loss = sums[loss_place];
        let gradient = Vector::from_column_slice(&sums[gradient_start..loss_place]);
        sums.truncate(gradient_start);
        let hessian = curvature.map(|_| self.symmetric(sums));
        Ok(Point {
            theta,
            value: loss,
            loss,
            gradient,
            hessian,
        })
    }

    /// The whole matrix, from the upper triangle of each block on or above the diagonal.
    fn symmetric(&self, cells: Vec<f64>) -> Matrix {
        let width = self.data.design.width();
        let mut matrix = Matrix::from_vec(self.dimension(), self.dimension(), cells);
        for l in 0..self.vectors {
            for k in 0..l {
                let mut block = matrix.view_mut((k * width, l * width), (width, width));
                block.fill_lower_triangle_with_upper_triangle();
            }
        }
        symmetrise(&mut matrix);
        matrix
    }

    /// The penalty alone, with its curvature added to any `hessian`.
    pub(super) fn penalty_at(&self, theta: Vector, hessian: Option<Matrix>) -> Point {
        let gradient = Vector::zeros(theta.len());
        self.penalised(Point {
            theta,
            value: 0.0,
            loss: 0.0,
            gradient,
            hessian,
        })
    }

    /// Adds ½·Σⱼ ridgeⱼ·Σₖ wₖⱼ². When the first of several classes is held at zero, the sum is over
    /// the K vectors shifted to mean zero, which is where the penalty puts them: Σwₖ² − (Σwₖ)²/K.
    pub(super) fn penalised(&self, mut point: Point) -> Point {
        let width = self.data.design.width();
        let classes = self.data.rows.classes();
        let is_shifted = classes > 2 && self.vectors < classes;
        let coupling = if is_shifted {
            1.0 / classes as f64
        } else {
            0.0
        };
        for (j, &ridge) in self
            .ridge
            .iter()
            .enumerate()
            .filter(|(_, ridge)| **ridge > 0.0)
        {
            let places = || (0..self.vectors).map(|k| k * width + j);
            let shift = coupling * places().map(|place| point.theta[place]).sum::<f64>();
            for place in places() {
                let slope = ridge * (point.theta[place] - shift);
                point.value += 0.5 * slope * point.theta[place];
                point.gradient[place] += slope;
                let Some(hessian) = &mut point.hessian else {
                    continue;
                };
                for other in places() {
                    hessian[(place, other)] += ridge * (f64::from(other == place) - coupling);
                }
            }
        }
        point
    }
}

impl Objective for Risk<'_> {
    fn evaluate(&self, theta: Vector, hessian: bool) -> Result<Point> {
        let curvature = hessian.then_some(Curvature::Hessian);
        Ok(self.penalised(self.unpenalised(theta, curvature)?))
    }

    fn control(&self) -> &Control {
        self.data.control
    }

    fn penalty(&self, theta: &Vector) -> f64 {
        self.penalty_at(theta.clone(), None).value
    }

    /// The largest entry that the gradient would have on standardised terms.
    fn gradient_size(&self, gradient: &Vector) -> f64 {
        let Some(Standardizer { mean, sd }) = self.moments else {
            return gradient.amax();
        };
        let design = self.data.design;
        let size = |g: &[f64]| {
            let standard = |j: usize| {
                (g[j] / design.scale()[j] - (mean[j] - design.centre()[j]) * g[0]) / sd[j]
            };
            (1..g.len()).fold(g[0].abs(), |size, j| size.max(standard(j).abs()))
        };
        gradient
            .as_slice()
            .chunks_exact(design.width())
            .map(size)
            .fold(0.0, f64::max)
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::super::loss::{CrossEntropy, ProbitLoss, SquaredError};
    use super::*;
    use crate::data::encoding::Encoding;
    use crate::data::problem::Problem;
    use crate::data::{Handling, load};

    /// Calls `check` on penguins' rows for two and three classes, with weights, dense terms and looked-up ones.
    pub(crate) fn for_each_table(check: impl Fn(Data) -> Result<()>) -> Result<()> {
        let frame = load("penguins")?
            .derive("w", "0.5 + mod(body_mass_g, 7)")?
            .derive("group", "mod(flipper_length_mm, 9)")?;
        for formula in [
            "sex ~ log(bill_depth_mm) * island",
            "species ~ I(bill_length_mm / 40) + factor(group) + factor(w)",
        ] {
            let handling = Handling {
                weights: Some("w".into()),
                ..Handling::default()
            };
            let problem = Problem::new(
                &frame,
                &crate::syntax::parse_expression(formula)?,
                &handling,
                &[],
            )?;
            let design = Encoding::learn(&problem, &problem.rows)?.bind(&problem.inputs)?;
            check(Data {
                design: &design,
                rows: &problem.rows,
                control: &Control::default(),
            })?;
        }
        Ok(())
    }

    /// Checks the gradient, and the Hessian if it is `exact`, against central differences.
    pub(crate) fn check_derivatives(
        objective: &dyn Objective,
        dimension: usize,
        exact: bool,
    ) -> Result<()> {
        const STEP: f64 = 1e-5;
        let point = objective.evaluate(
            Vector::from_fn(dimension, |i, _| 0.3 * (i as f64 * 1.7).sin()),
            exact,
        )?;
        for i in 0..dimension {
            let moved = |step: f64| {
                objective.evaluate(
                    point
                        .theta
                        .map_with_location(|j, _, x| if i == j { x + step } else { x }),
                    false,
                )
            };
            let (up, down) = (moved(STEP)?, moved(-STEP)?);
            assert!(
                ((up.value - down.value) / (2.0 * STEP) - point.gradient[i]).abs() < 1e-7,
                "gradient entry {i}"
            );
            if let Some(hessian) = point.hessian.as_ref().filter(|_| exact) {
                assert!(
                    ((up.gradient - down.gradient) / (2.0 * STEP) - hessian.column(i)).amax()
                        < 1e-7,
                    "Hessian column {i}"
                );
            }
        }
        Ok(())
    }

    #[test]
    fn derivatives_match_finite_differences() -> Result<()> {
        for_each_table(|data| {
            for vectors in [data.rows.classes() - 1, data.rows.classes()] {
                let ridge = (0..data.design.width()).map(|j| 0.1 * j as f64).collect();
                let risk = Risk {
                    ridge,
                    ..Risk::new(data, vectors, &CrossEntropy)
                };
                check_derivatives(&risk, risk.dimension(), true)?;
            }
            if data.rows.classes() == 2 {
                check_derivatives(
                    &Risk::new(data, 1, &SquaredError),
                    data.design.width(),
                    false,
                )?;
                check_derivatives(&Risk::new(data, 1, &ProbitLoss), data.design.width(), true)?;
            }
            Ok(())
        })
    }
}

//! The mean cross-entropy of a softmax model, with its ridge penalty and derivatives.
//!
//! ```text
//! loss = −Σ wᵢ ln μᵢ,yᵢ / Σ wᵢ      gₖ = Xᵀ W (μₖ − yₖ) / Σ wᵢ      Hₖₗ = Xᵀ W diag(μₖ (δₖₗ − μₗ)) X / Σ wᵢ
//! ```
//!
//! θ holds a weight vector for each of the last `vectors` classes; any class before those scores zero.

use super::Criterion;
use crate::base::{Control, Result};

use crate::numeric::{
    Block, Data, Matrix, Softmax, Standardizer, Tile, Vector, complement, symmetrise, vectorised,
};
use crate::solver::{Objective, Point};

pub(crate) struct Likelihood<'a> {
    pub data: Data<'a>,
    pub vectors: usize,
    pub loss: Criterion,
    /// For each column, the curvature that the penalty adds.
    pub ridge: Vec<f64>,
    /// The columns' moments in their own units, by which a gradient's size is judged.
    pub spread: Option<Standardizer>,
}

/// The per-row matrix M in a sum Σ M ⊗ xxᵀ.
#[derive(Clone, Copy)]
pub(super) enum Curvature {
    /// The loss's second derivative.
    Hessian,
    /// The part of squared error's second derivative that is never negative: 2(μ(1 − μ))² (Gauss and Newton).
    SquaredError,
    /// The outer product of the row's residuals, counting a weight as repeats or as a factor.
    Residuals { counts: bool },
}

/// A tile's probabilities and residuals.
#[derive(Default)]
pub(crate) struct Residuals {
    pub scores: Block,
    pub softmax: Softmax,
    /// The derivative of each row's weighted loss by each class's score.
    pub residuals: Block,
    s: Vec<f64>,
}

impl Residuals {
    /// From the scores already in place. Returns the tile's summed loss.
    pub fn compute(&mut self, tile: &Tile) -> f64 {
        self.softmax.apply(&mut self.scores);
        self.residuals.reshape(tile.rows(), self.scores.columns());
        vectorised!(for k in 0..self.scores.columns() {
            let rows = tile.labels.iter().zip(tile.weights_or_ones());
            let fitted = self
                .softmax
                .probability
                .column(k)
                .iter()
                .zip(self.softmax.others());
            for ((residual, (&label, weight)), (&mu, &others)) in self
                .residuals
                .column_mut(k)
                .iter_mut()
                .zip(rows)
                .zip(fitted)
            {
                *residual = weight
                    * if label == k as u32 {
                        -complement(mu, others)
                    } else {
                        mu
                    };
            }
        });
        -self.softmax.log_likelihood(&self.scores, tile)
    }

    /// Turns two classes' residuals into those of (y − μ)², whose slope is 2(μ − y)·μ(1 − μ), and returns its sum.
    fn square(&mut self, tile: &Tile) -> f64 {
        let (mu, complement, mut loss) = (
            self.softmax.probability.column(1),
            self.softmax.probability.column(0),
            0.0,
        );
        for (i, (residual, weight)) in self
            .residuals
            .column_mut(1)
            .iter_mut()
            .zip(tile.weights_or_ones())
            .enumerate()
        {
            loss += *residual * *residual / weight;
            *residual *= 2.0 * mu[i] * complement[i];
        }
        loss
    }

    /// Each row's weight in block (k, l) of a curvature matrix.
    fn row_weights(&mut self, tile: &Tile, curvature: Curvature, k: usize, l: usize) -> &[f64] {
        let Self {
            softmax,
            residuals,
            s,
            ..
        } = self;
        s.resize(tile.rows(), 0.0);
        let (a, b) = match curvature {
            Curvature::Hessian if k != l => {
                (softmax.probability.column(k), softmax.probability.column(l))
            }
            Curvature::Hessian | Curvature::SquaredError => {
                (softmax.probability.column(k), softmax.others())
            }
            Curvature::Residuals { .. } => (residuals.column(k), residuals.column(l)),
        };
        vectorised!(for ((s, (&a, &b)), &weight) in s
            .iter_mut()
            .zip(a.iter().zip(b))
            .zip(tile.weights_or_ones())
        {
            *s = match curvature {
                Curvature::Hessian => a * weight * if k == l { complement(a, b) } else { -b },
                Curvature::SquaredError => 2.0 * (a * complement(a, b)).powi(2) * weight,
                Curvature::Residuals { counts } => a * b / if counts { weight } else { 1.0 },
            };
        });
        s
    }
}

impl<'a> Likelihood<'a> {
    /// Without a penalty.
    pub fn new(data: Data<'a>, vectors: usize) -> Self {
        Self {
            data,
            vectors,
            loss: Criterion::CrossEntropy,
            ridge: Vec::new(),
            spread: None,
        }
    }

    /// The classes that score zero: one or none.
    pub(super) fn zeros(&self) -> usize {
        self.data.rows.classes() - self.vectors
    }

    pub(super) fn dimension(&self) -> usize {
        self.data.design.width() * self.vectors
    }

    /// The multiply-adds for each number read, in a pass with or without the Hessian.
    pub(super) fn products(&self, hessian: bool) -> usize {
        let blocks = self.vectors * (self.vectors + 1) / 2;
        2 * self.vectors
            + if hessian {
                blocks * (self.data.design.dense_width() / 2 + 4)
            } else {
                0
            }
    }

    /// The unpenalised loss, gradient and curvature, as means.
    pub(super) fn sums(&self, theta: Vector, curvature: Option<Curvature>) -> Result<Point> {
        let (width, dimension, zeros) = (self.data.design.width(), self.dimension(), self.zeros());
        let square = if curvature.is_some() {
            dimension * dimension
        } else {
            0
        };
        let mut sums = self.data.sum(
            self.products(curvature.is_some()),
            square + dimension + 1,
            |sums, rows: &mut Residuals, tile| {
                tile.multiply(theta.as_slice(), zeros, &mut rows.scores);
                let cross_entropy = rows.compute(tile);
                sums[square + dimension] += if self.loss == Criterion::Squared {
                    rows.square(tile)
                } else {
                    cross_entropy
                };
                tile.add_products(
                    &rows.residuals,
                    zeros..zeros + self.vectors,
                    &mut sums[square..square + dimension],
                );
                let Some(curvature) = curvature else { return };
                for l in 0..self.vectors {
                    for k in 0..=l {
                        let s = rows.row_weights(tile, curvature, zeros + k, zeros + l);
                        tile.add_gram(
                            Some(s),
                            &mut sums[k * width + l * width * dimension..],
                            dimension,
                        );
                    }
                }
            },
        )?;
        let inverse_total = 1.0 / self.data.rows.total();
        sums.iter_mut().for_each(|sum| *sum *= inverse_total);
        let (loss, gradient) = (
            sums[square + dimension],
            Vector::from_column_slice(&sums[square..square + dimension]),
        );
        sums.truncate(square);
        let hessian = curvature.map(|_| {
            // Only the upper triangle of each block on or above the diagonal was summed.
            let mut matrix = Matrix::from_vec(dimension, dimension, sums);
            for (k, l) in (0..self.vectors).flat_map(|l| (0..l).map(move |k| (k, l))) {
                matrix
                    .view_mut((k * width, l * width), (width, width))
                    .fill_lower_triangle_with_upper_triangle();
            }
            symmetrise(&mut matrix);
            matrix
        });
        Ok(Point {
            theta,
            value: loss,
            loss,
            gradient,
            hessian,
        })
    }

    /// The penalty alone, with its curvature added to any `hessian`.
    pub(super) fn penalty_at(&self, theta: Vector, hessian: Option<Matrix>) -> Point {
        let mut point = Point {
            gradient: Vector::zeros(theta.len()),
            theta,
            value: 0.0,
            loss: 0.0,
            hessian,
        };
        self.penalise(&mut point);
        point
    }

    /// Adds ½·Σⱼ ridgeⱼ·Σₖ wₖⱼ². When the first of several classes is held at zero, the sum is over the K vectors
    /// shifted to mean zero, which is where the penalty puts them: Σwₖ² − (Σwₖ)²/K.
    fn penalise(&self, point: &mut Point) {
        let (width, classes) = (self.data.design.width(), self.data.rows.classes());
        let coupling = if classes > 2 && self.vectors < classes {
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
                if let Some(hessian) = &mut point.hessian {
                    places().for_each(|other| {
                        hessian[(place, other)] +=
                            ridge * (f64::from(u8::from(other == place)) - coupling)
                    });
                }
            }
        }
    }
}

impl Objective for Likelihood<'_> {
    fn evaluate(&self, theta: Vector, hessian: bool) -> Result<Point> {
        let curvature = if self.loss == Criterion::Squared {
            Curvature::SquaredError
        } else {
            Curvature::Hessian
        };
        let mut point = self.sums(theta, hessian.then_some(curvature))?;
        self.penalise(&mut point);
        Ok(point)
    }

    fn control(&self) -> &Control {
        self.data.control
    }

    fn penalty(&self, theta: &Vector) -> f64 {
        self.penalty_at(theta.clone(), None).value
    }

    /// The largest entry that the gradient would have on standardised terms.
    fn gradient_size(&self, gradient: &Vector) -> f64 {
        let (Some(Standardizer { mean, sd }), design) = (&self.spread, self.data.design) else {
            return gradient.amax();
        };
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
                let objective = Likelihood {
                    ridge,
                    ..Likelihood::new(data, vectors)
                };
                check_derivatives(&objective, objective.dimension(), true)?;
            }
            let squared = Likelihood {
                loss: Criterion::Squared,
                ..Likelihood::new(data, 1)
            };
            if data.rows.classes() == 2 {
                check_derivatives(&squared, squared.dimension(), false)
            } else {
                Ok(())
            }
        })
    }
}

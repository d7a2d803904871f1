//! Seeded tables whose true model is known.

use super::dimension::Dimension;
use super::truth::{Class, Truth};
use super::{Frame, numbers};
use crate::base::{DEFAULT_SEED, Result, ensure, limits, memory, random, setters};
use crate::numeric::special::normal_cdf;
use crate::numeric::{Matrix, Rows, Vector};
use polars::prelude::{NamedFrom, Series};

use std::f64::consts::{PI, TAU};
use std::sync::{Arc, OnceLock};

/// Priors may miss a sum of 1 by this much, so that 0.33, 0.33 and 0.33 pass.
const PRIOR_TOLERANCE: f64 = 0.011;
/// The bounds of `noise=` and `distance=`, within which the densities neither overflow nor vanish.
const MIN_NOISE: f64 = 1e-6;
const MAX_SCALE: f64 = 1e6;
/// The centres along a ring or a moon.
const ALONG_CURVE: usize = 64;

/// The shape of a simulated table's classes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Pattern {
    /// Gaussian classes that share one covariance: LDA's own assumption.
    #[default]
    Gaussian,
    /// Gaussian classes with different covariances.
    Unequal,
    /// Student's t with 3 degrees of freedom in place of each Gaussian.
    Heavy,
    /// Clouds at the corners of the unit square, with opposite corners in one class.
    Xor,
    /// A ring inside a ring.
    Rings,
    /// Two interlocking half circles.
    Moons,
}

/// How to simulate a table of inputs `x1`, `x2`, ... and a class `y` of 0, 1, ...
///
/// ```
/// use logitlab::prelude::*;
/// let frame = Simulate::new(Pattern::Gaussian).distance(2.0).draw()?;
/// assert!((frame.bayes_error().unwrap() - 0.1587).abs() < 1e-4);
/// # Ok::<(), logitlab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Simulate {
    pattern: Pattern,
    rows: usize,
    columns: usize,
    classes: usize,
    distance: f64,
    correlation: f64,
    noise: f64,
    priors: Option<Vec<f64>>,
    seed: u64,
}

impl Simulate {
    /// 400 rows of two equally likely classes with two inputs.
    pub fn new(pattern: Pattern) -> Self {
        Self {
            pattern,
            rows: 400,
            columns: 2,
            classes: 2,
            distance: 2.0,
            correlation: 0.0,
            noise: 0.2,
            priors: None,
            seed: DEFAULT_SEED,
        }
    }

    setters! {
        /// The number of rows.
        rows: (usize),
        /// The number of inputs of Gaussian or heavy-tailed classes.
        columns: (usize),
        /// The number of Gaussian or heavy-tailed classes.
        classes: (usize),
        /// The Mahalanobis distance between neighbouring classes' means. The default is 2.
        distance: (f64),
        /// The correlation of neighbouring inputs within a class.
        correlation: (f64),
        /// The standard deviation around the corners of XOR, the rings or the moons. The default is
        /// 0.2.
        noise: (f64),
        /// The classes' probabilities.
        priors: Some(&[f64]),
        /// Another seed gives another draw.
        seed: (u64),
    }

    fn cloud(&self, class: usize) -> Class {
        let size = self.columns;
        let k = class as f64;
        let rho = self.correlation;
        // The Cholesky factor of the correlations ρ^|i − j|.
        let shared = Matrix::from_fn(size, size, |i, j| {
            if j > i {
                0.0
            } else {
                rho.powi((i - j) as i32)
                    * if j == 0 {
                        1.0
                    } else {
                        (1.0 - rho * rho).sqrt()
                    }
            }
        });
        // Two classes lie along the diagonal, so every input matters. More stand at the corners of
        // a regular polygon.
        let angle = TAU * k / self.classes as f64;
        let radius = self.distance / (2.0 * (PI / self.classes as f64).sin());
        let standard_mean = Vector::from_fn(size, |j, _| match j {
            _ if self.classes == 2 || size == 1 => {
                (k - (self.classes - 1) as f64 / 2.0) * self.distance / (size as f64).sqrt()
            }
            0 => radius * angle.cos(),
            1 => radius * angle.sin(),
            _ => 0.0,
        });
        let stretch = |j: usize| {
            if self.pattern == Pattern::Unequal && class > 0 {
                [0.5, 2.0, 1.0][(j + class) % if self.classes == 2 { 2 } else { 3 }]
            } else {
                1.0
            }
        };
        Class::new(
            [&shared * standard_mean],
            shared.map_with_location(|_, j, entry| entry * stretch(j)),
        )
    }

    fn figure(&self, class: usize) -> Class {
        let k = class as f64;
        let along = (0..ALONG_CURVE).map(|step| (step as f64 + 0.5) / ALONG_CURVE as f64);
        let points: Vec<[f64; 2]> = match self.pattern {
            Pattern::Xor => vec![[0.0, k], [1.0, 1.0 - k]],
            Pattern::Rings => along
                .map(|t| [(0.5 + k) * (TAU * t).cos(), (0.5 + k) * (TAU * t).sin()])
                .collect(),
            _ => along
                .map(|t| {
                    [
                        k + (PI * t).cos(),
                        0.5 * k + (1.0 - 2.0 * k) * (PI * t).sin(),
                    ]
                })
                .collect(),
        };
        Class::new(
            points.iter().map(|point| Vector::from_column_slice(point)),
            Matrix::identity(2, 2) * self.noise,
        )
    }

    fn truth(&self) -> Result<Truth> {
        let is_figure = matches!(self.pattern, Pattern::Xor | Pattern::Rings | Pattern::Moons);
        ensure!(
            self.rows >= 1 && self.columns >= 1 && self.classes >= 2,
            "a simulation needs at least 1 row, 1 column and 2 classes"
        );
        ensure!(
            !is_figure || (self.columns, self.classes) == (2, 2),
            "this pattern has two inputs and two classes; leave out `columns=` and `classes=`"
        );
        ensure!(
            self.correlation.abs() < 1.0,
            "`correlation=` must lie between -1 and 1, not {}",
            self.correlation
        );
        ensure!(
            (MIN_NOISE..=MAX_SCALE).contains(&self.noise)
                && (0.0..=MAX_SCALE).contains(&self.distance),
            "`noise=` must be above 0 and `distance=` 0 or more, and both at most 1e6"
        );
        limits::at_most(self.classes, limits::CLASSES, "classes", "simulate fewer")?;
        limits::at_most(self.rows, limits::ROWS, "rows", "simulate fewer")?;
        let columns = self.columns as f64;
        let covariances = 3.0 * self.classes as f64 * columns * columns;
        limits::fits_in_memory(covariances, "this simulation", "use fewer columns")?;
        // The labels are copied once, so they count as two columns.
        memory::claim(
            8.0 * self.rows as f64 * (columns + 2.0),
            "this simulation",
            "use fewer rows or columns",
        )?;
        let priors = self
            .priors
            .clone()
            .unwrap_or_else(|| vec![1.0 / self.classes as f64; self.classes]);
        let sum: f64 = priors.iter().sum();
        ensure!(
            priors.len() == self.classes
                && priors.iter().all(|&prior| prior > 0.0)
                && (sum - 1.0).abs() <= PRIOR_TOLERANCE,
            "`priors=` needs {} numbers above 0 that sum to 1",
            self.classes
        );

        let bayes_error = OnceLock::new();
        if let (Pattern::Gaussian, [p, q], true) = (self.pattern, &priors[..], self.distance > 0.0)
        {
            let half = self.distance / 2.0;
            let shift = (q / p).ln() / self.distance;
            bayes_error.get_or_init(|| {
                (p * normal_cdf(shift - half) + q * normal_cdf(-shift - half)) / sum
            });
        }
        let classes = (0..self.classes)
            .map(|class| {
                if is_figure {
                    self.figure(class)
                } else {
                    self.cloud(class)
                }
            })
            .collect();
        Ok(Truth {
            priors: priors.iter().map(|prior| prior / sum).collect(),
            classes,
            freedom: (self.pattern == Pattern::Heavy).then_some(3.0),
            bayes_error,
        })
    }

    /// Draws the table.
    pub fn draw(&self) -> Result<Frame> {
        let truth = self.truth()?;
        let mut generator = random(self.seed, 2);
        let mut inputs = (0..self.columns)
            .map(|_| Vec::with_capacity(self.rows))
            .collect::<Vec<Vec<f64>>>();
        let mut labels = Vec::with_capacity(self.rows);
        for _ in 0..self.rows {
            let (x, class) = truth.draw(&mut generator);
            for (input, value) in inputs.iter_mut().zip(&x) {
                input.push(*value);
            }
            labels.push(class as i64);
        }
        let inputs = truth
            .inputs()
            .zip(inputs)
            .map(|(name, values)| numbers::to_series(&name, values));
        let mut frame =
            Frame::from_columns(inputs.chain([Series::new(Truth::TARGET.into(), labels)]))?;
        Arc::make_mut(&mut frame.facts).truth = Some(Arc::new(truth));
        Ok(frame)
    }
}

impl Truth {
    /// The true log-probabilities of these `classes`, row after row, if `frame` has every input.
    pub fn log_posteriors(
        &self,
        frame: &Frame,
        rows: &Rows,
        classes: &[String],
    ) -> Option<Vec<f64>> {
        let classes: Vec<usize> = classes
            .iter()
            .map(|class| class.parse().ok())
            .collect::<Option<_>>()?;
        let inputs: Vec<Dimension> = self
            .inputs()
            .map(|name| Dimension::read(frame, &name, rows, false).ok())
            .collect::<Option<_>>()?;
        let row = |position: usize| {
            self.log_posterior(&Vector::from_fn(inputs.len(), |j, _| {
                inputs[j].values[position]
            }))
        };
        Some(
            (0..rows.len())
                .map(row)
                .flat_map(|all| classes.iter().map(move |&class| all[class]))
                .collect(),
        )
    }
}

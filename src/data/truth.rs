//! The distribution that a simulated frame was drawn from.
//!
//! Every class is an even mixture of copies of one Gaussian or Student distribution, placed at some
//! centres: one centre for a plain class, two for XOR, and many along a curve for rings and moons.
//! So one density serves all kinds, exactly.

use crate::base::{Random, random};
use crate::numeric::special::log_sum_exp;
use crate::numeric::{Matrix, Vector};
use rand::RngExt;
use rand_distr::{ChiSquared, StandardNormal};
use std::sync::OnceLock;

/// Draws for a Bayes error that has no closed form. Its standard error is then under 0.001.
const BAYES_DRAWS: usize = 40_000;
/// With many inputs or classes there are fewer draws, to keep within this many multiply-adds.
const MAX_BAYES_WORK: usize = 2_000_000_000;
/// Fewer draws than this would say too little, whatever they cost.
const MIN_BAYES_DRAWS: usize = 100;

pub(crate) struct Truth {
    pub(super) priors: Vec<f64>,
    pub(super) classes: Vec<Class>,
    /// Student's degrees of freedom, or none for Gaussians.
    pub(super) freedom: Option<f64>,
    pub(super) bayes_error: OnceLock<f64>,
}

/// x = root·(centre + z), for one of the centres and a standard z.
pub(super) struct Class {
    centres: Vec<Vector>,
    root: Matrix,
    inverse_root: Matrix,
}

impl Class {
    /// `root` is lower triangular, and the `means` are in the inputs' own units.
    pub fn new(means: impl IntoIterator<Item = Vector>, root: Matrix) -> Self {
        let inverse_root =
            root.solve_lower_triangular_unchecked(&Matrix::identity(root.nrows(), root.nrows()));
        Self {
            centres: means.into_iter().map(|mean| &inverse_root * mean).collect(),
            root,
            inverse_root,
        }
    }
}

impl Truth {
    pub const TARGET: &str = "y";

    pub fn inputs(&self) -> impl Iterator<Item = String> + use<> {
        (1..=self.classes[0].root.nrows()).map(|number| format!("x{number}"))
    }

    pub(super) fn draw(&self, generator: &mut Random) -> (Vector, usize) {
        let mut chance: f64 = generator.random();
        let number = self
            .priors
            .iter()
            .position(|prior| {
                chance -= prior;
                chance < 0.0
            })
            .unwrap_or(0);
        let class = &self.classes[number];
        let widening = self
            .freedom
            .and_then(|freedom| {
                Some((freedom / generator.sample(ChiSquared::new(freedom).ok()?)).sqrt())
            })
            .unwrap_or(1.0);
        let centre = &class.centres[generator.random_range(0..class.centres.len() as u32) as usize];
        let z = centre.map(|centre| centre + widening * generator.sample::<f64, _>(StandardNormal));
        (&class.root * z, number)
    }

    /// Each class's true log-probability at a point.
    pub(super) fn log_posterior(&self, x: &Vector) -> Vec<f64> {
        let joint = |(class, prior): (&Class, &f64)| {
            let z = &class.inverse_root * x;
            let density = |centre: &Vector| {
                let distance: f64 = z
                    .as_slice()
                    .iter()
                    .zip(centre.as_slice())
                    .map(|(z, centre)| (z - centre).powi(2))
                    .sum();
                self.freedom.map_or(-0.5 * distance, |freedom| {
                    -0.5 * (freedom + z.len() as f64) * (distance / freedom).ln_1p()
                })
            };
            let densities: Vec<f64> = class.centres.iter().map(density).collect();
            (prior / densities.len() as f64).ln()
                + class.inverse_root.diagonal().map(f64::ln).sum()
                + log_sum_exp(densities.iter().copied())
        };
        let joints: Vec<f64> = self.classes.iter().zip(&self.priors).map(joint).collect();
        let evidence = log_sum_exp(joints.iter().copied());
        joints.iter().map(|joint| joint - evidence).collect()
    }

    /// The least error rate that any classifier can have: the mean of 1 − maxₖ P(k | x).
    pub fn bayes_error(&self) -> f64 {
        *self.bayes_error.get_or_init(|| {
            let mut generator = random(0, 3);

            let draws = BAYES_DRAWS
                .min(MAX_BAYES_WORK / (self.classes.len() * self.classes[0].root.len()))
                .max(MIN_BAYES_DRAWS);
            let error = |_| {
                -self
                    .log_posterior(&self.draw(&mut generator).0)
                    .into_iter()
                    .fold(f64::NEG_INFINITY, f64::max)
                    .exp_m1()
            };
            (0..draws).map(error).sum::<f64>() / draws as f64
        })
    }
}

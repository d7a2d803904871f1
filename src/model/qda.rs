//! Quadratic discriminant analysis: x | k ~ N(μₖ, Σₖ).

use super::gaussian::{Moments, fit_with_fallback, gaussian_settings};
use super::quadratic::Quadratic;
use super::{Covariance, Estimate, Estimator, Task};
use crate::base::words::count;
use crate::base::{Result, bail};
use crate::numeric::{Matrix, Scatter};

gaussian_settings! {
    /// Quadratic discriminant analysis: Gaussian classes, each with a covariance of its own.
    Qda
}

/// From this many terms on, when they outnumber the rows, only the variances are estimated by default. Full matrices
/// would be nearly all shrinkage, and their cost grows as the cube of the terms.
const MANY_TERMS: usize = 500;

impl Moments<'_> {
    /// The rule for classes with these covariances, whose log-determinants are given.
    pub(super) fn quadratic(
        &self,
        priors: Vec<f64>,
        covariances: &[Matrix],
        log_determinants: &[f64],
    ) -> Quadratic {
        let centre = self.centre();
        let offset = |(prior, log_determinant): (&f64, &f64)| {
            (0..centre.len())
                .map(|j| {
                    if j == 0 {
                        prior.ln() - 0.5 * log_determinant
                    } else {
                        0.0
                    }
                })
                .collect()
        };
        let weights = priors.iter().zip(log_determinants).map(offset).collect();
        Quadratic {
            offsets: self.affine(weights),
            gaussians: self.gaussians(priors, covariances),
            levels: Vec::new(),
        }
    }
}

/// ln|Σ| of diagonal covariances.
pub(super) fn log_products(variances: &[Matrix]) -> Vec<f64> {
    variances
        .iter()
        .map(|variances| variances.iter().map(|variance| variance.ln()).sum())
        .collect()
}

impl Estimator for Qda {
    type Parameters = Quadratic;

    fn estimate(&self, task: Task) -> Result<Estimate<Quadratic>> {
        fit_with_fallback(task, self.tuned, |task, strength| {
            self.estimate_at(task, strength)
        })
    }
}

impl Qda {
    /// Fits with the fallbacks at this strength, or at their defaults.
    fn estimate_at(&self, task: Task, strength: Option<f64>) -> Result<Estimate<Quadratic>> {
        let (priors, shrinks) = (
            self.priors.resolve(task)?,
            self.shrinkage.checked(self.covariance)?,
        );
        let (classes, terms) = (&task.encoding.classes, task.data.design.width() - 1);
        let outnumbered = terms >= MANY_TERMS
            && terms as f64 >= task.size()
            && !shrinks
            && self.covariance == Covariance::Mle;
        let covariance = if outnumbered {
            Covariance::Diagonal
        } else {
            self.covariance
        };
        let diagonal = covariance == Covariance::Diagonal;
        let wanted = if diagonal {
            Scatter::Diagonal
        } else {
            Scatter::PerClass
        };
        let mut moments = Moments::gather(task, wanted, !shrinks)?;
        moments.strength = strength;
        let (mut covariances, amounts, log_determinants);
        if diagonal {
            covariances = moments.class_variances()?;
            amounts = Vec::new();
            log_determinants = log_products(&covariances);
        } else {
            // Unasked, a small class leans on the shared covariance, and shrinks only if even that has too few rows.
            let freedom = |k: usize| {
                if shrinks {
                    task.class_size(k) - 1.0
                } else {
                    task.size() - classes.len() as f64
                }
            };
            let too_few_rows: Vec<bool> = (0..classes.len())
                .map(|k| moments.columns.len() as f64 > freedom(k) + 1e-9)
                .collect();
            (covariances, amounts) = moments.shrunk_scatters(self.shrinkage, &too_few_rows)?;
            for (k, scatter) in covariances.iter_mut().enumerate() {
                let size = task.class_size(k);
                let share = match self.covariance {
                    Covariance::Unbiased if size <= 1.0 => {
                        bail!(
                            "`covariance=unbiased` needs two rows of the class \"{}\"; leave that option out",
                            classes[k]
                        )
                    }
                    Covariance::Unbiased => (size - 1.0) / size,
                    _ => 1.0,
                };
                *scatter /= task.data.rows.class_totals()[k] * share;
            }
            if !shrinks && too_few_rows.contains(&true) {
                moments.note_too_few_rows();
            }
            log_determinants = moments.pool_singular(&mut covariances, shrinks)?;
        }
        if outnumbered {
            let (size, terms) = (count(task.size() as usize), count(terms));
            moments.note_fallback(format!("{size} rows are too few for covariances of {terms} terms, so only their diagonals were estimated. `shrinkage=auto` keeps some of the rest, slowly."));
        }
        moments.describe(
            "Gaussian classes, each with its own covariance",
            covariance,
            &amounts,
        );
        moments.count_parameters(&self.priors, covariance, classes.len());
        let parameters = moments.quadratic(priors, &covariances, &log_determinants);
        Ok(Estimate {
            parameters,
            summary: moments.summary,
            history: None,
            solved: moments.solved,
        })
    }
}

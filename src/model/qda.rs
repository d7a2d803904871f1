//! Quadratic discriminant analysis: x | k ~ N(μₖ, Σₖ).

use super::gaussian::{Moments, gaussian_settings};
use super::quadratic::Quadratic;
use super::{Affine, Covariance, Estimate, Estimator, EstimatorKind, Gaussians, Parameters, Task};
use crate::base::words::{count, listed};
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
    /// Each class's variances, as a column, with any zero replaced.
    pub(super) fn class_variances(&mut self) -> Vec<Matrix> {
        let classes = 0..self.means.ncols();
        let variances = |k: usize| {
            let mut variances = &self.scatters[k] / self.task.data.rows.class_totals()[k];
            self.floor_variances(variances.as_mut_slice(), Some(k));
            variances
        };
        classes.map(variances).collect()
    }

    /// The rule for classes with these covariances, whose log-determinants are given.
    pub(super) fn quadratic(&self, priors: Vec<f64>, covariances: &[Matrix], log_determinants: &[f64]) -> Quadratic {
        let centre = self.centre();
        let offset = |(prior, log_determinant): (&f64, &f64)| {
            (0..centre.len()).map(|j| if j == 0 { prior.ln() - 0.5 * log_determinant } else { 0.0 }).collect()
        };
        let weights = priors.iter().zip(log_determinants).map(offset).collect();
        Quadratic {
            offsets: Affine { centre, weights },
            gaussians: Gaussians::new(priors, &self.columns, &self.means, covariances),
            levels: Vec::new(),
        }
    }
}

/// ln|Σ| of diagonal covariances.
pub(super) fn log_products(variances: &[Matrix]) -> Vec<f64> {
    variances.iter().map(|variances| variances.iter().map(|variance| variance.ln()).sum()).collect()
}

impl Estimator for Qda {
    fn estimate(&self, task: Task) -> Result<Estimate> {
        let (priors, shrinks) = (self.priors.resolve(task)?, self.shrinkage.checked(self.covariance)?);
        let (classes, terms) = (&task.encoding.classes, task.data.design.width() - 1);
        let outnumbered =
            terms >= MANY_TERMS && terms as f64 >= task.size() && !shrinks && self.covariance == Covariance::Mle;
        let covariance = if outnumbered { Covariance::Diagonal } else { self.covariance };
        let diagonal = covariance == Covariance::Diagonal;
        let mut moments =
            Moments::gather(task, if diagonal { Scatter::Diagonal } else { Scatter::PerClass }, !shrinks)?;
        let (mut covariances, mut amounts, mut log_determinants) = (Vec::new(), Vec::new(), Vec::new());
        if diagonal {
            covariances = moments.class_variances();
            log_determinants = log_products(&covariances);
        } else {
            let sizes: Vec<f64> = (0..classes.len()).map(|k| moments.class_size(k)).collect();
            let too_few_rows: Vec<bool> =
                sizes.iter().map(|size| moments.columns.len() as f64 > size - 1.0 + 1e-9).collect();
            let scatters;
            (scatters, amounts) = moments.shrunk_scatters(self.shrinkage, &too_few_rows)?;
            for (k, scatter) in scatters.into_iter().enumerate() {
                let share = match self.covariance {
                    Covariance::Unbiased if sizes[k] <= 1.0 => {
                        bail!("`covariance=unbiased` needs two rows of the class \"{}\"; leave it out", classes[k])
                    }
                    Covariance::Unbiased => (sizes[k] - 1.0) / sizes[k],
                    _ => 1.0,
                };
                let mut covariance = scatter / (task.data.rows.class_totals()[k] * share);
                log_determinants.push(moments.factor(&mut covariance, Some(k))?.log_determinant());
                covariances.push(covariance);
            }
            if !shrinks && too_few_rows.contains(&true) && task.reported {
                let small =
                    listed(classes.iter().zip(&too_few_rows).filter(|(_, few)| **few).map(|(class, _)| class), 6);
                let names = task.encoding.names(moments.columns.iter().copied());
                moments.summary.notes.push(format!("There are too few rows of {small} for a covariance of {names}, so it was shrunk towards its diagonal."));
            }
        }
        if outnumbered {
            moments.summary.estimator = EstimatorKind::Shrunk;
            let (size, terms) = (count(task.size() as usize), count(terms));
            moments.summary.notes.push(format!("{size} rows are too few for covariances of {terms} terms, so only their diagonals were estimated. `shrinkage=auto` keeps some of the rest, slowly."));
        }
        moments.describe("Gaussian classes, each with its own covariance", covariance, &amounts);
        moments.count_parameters(&self.priors, covariance, classes.len());
        let parameters = Parameters::Qda(moments.quadratic(priors, &covariances, &log_determinants));
        Ok(Estimate { parameters, summary: moments.summary, history: None })
    }
}

//! From rows to class moments: which terms a Gaussian model keeps, and what it does with a singular covariance.

use super::{Covariance, Priors};
use crate::base::{Result, limits};
use crate::model::{EstimatorKind, Kinship, Summary, Task};
use crate::numeric::{Cholesky, ClassMoments, Matrix, Scatter, Vector, variance_in};

/// The share of a term's total variance that stands in for a variance of zero.
pub(in crate::model) const VARIANCE_FLOOR: f64 = 1e-6;

/// The class moments of the terms that a fit keeps. The intercept is not among them.
pub(in crate::model) struct Moments<'a> {
    pub task: Task<'a>,
    /// The design's columns that are kept.
    pub columns: Vec<usize>,
    pub means: Matrix,
    pub scatters: Vec<Matrix>,
    pub grand_mean: Vector,
    pub total_variance: Vector,
    /// With the notes on what was left out.
    pub summary: Summary,
}

impl<'a> Moments<'a> {
    /// Leaves out constant terms and, if `drop_aliased` and the rows allow, those that earlier terms determine.
    pub fn gather(task: Task<'a>, wanted: Scatter, drop_aliased: bool) -> Result<Self> {
        let (width, totals) = (task.data.design.width(), task.data.rows.class_totals());
        if wanted != Scatter::Diagonal {
            let copies = if wanted == Scatter::PerClass { totals.len() } else { 1 };
            let what = format!("a covariance of {} terms", width - 1);
            limits::fits_in_memory(
                8.0 * (copies * width * width) as f64,
                &what,
                "use `covariance=diagonal` or fewer terms",
            )?;
        }
        let ClassMoments { means, scatters } = class_moments(task, wanted)?;
        let total = task.data.rows.total();
        // Taken about the first class, so that a constant term's mean is exact.
        let grand = Vector::from_fn(width, |j, _| {
            means[(j, 0)] + (0..totals.len()).map(|k| (means[(j, k)] - means[(j, 0)]) * totals[k]).sum::<f64>() / total
        });
        let between = Matrix::from_fn(width, totals.len(), |j, k| (means[(j, k)] - grand[j]) * totals[k].sqrt());
        let within = |j: usize| scatters.iter().map(|scatter| variance_in(scatter, j)).sum::<f64>();
        let variance = Vector::from_fn(width, |j, _| (within(j) + between.row(j).norm_squared()) / total);
        let varying: Vec<usize> =
            (1..width).filter(|&j| variance[j].sqrt() > 8.0 * f64::EPSILON * grand[j].abs()).collect();

        let mut columns = varying.clone();
        if drop_aliased && wanted != Scatter::Diagonal && (varying.len() as f64) < task.size() {
            let scatter = scatters.iter().fold(&between * between.transpose(), |sum, scatter| sum + scatter);
            let factor = Cholesky::new(square_part(&scatter, &varying), Cholesky::ALIASED, task.data.control)?;
            columns = factor.independent().into_iter().map(|place| varying[place]).collect();
        }
        let part = |scatter: &Matrix| {
            if wanted == Scatter::Diagonal { scatter.select_rows(&columns) } else { square_part(scatter, &columns) }
        };
        Ok(Self {
            task,
            summary: task.left_out(&varying, &columns),
            means: means.select_rows(&columns),
            scatters: scatters.iter().map(part).collect(),
            grand_mean: grand.select_rows(&columns),
            total_variance: variance.select_rows(&columns),
            columns,
        })
    }

    /// The grand mean as a centre for the whole design.
    pub fn centre(&self) -> Vec<f64> {
        let mut centre = vec![0.0; self.task.data.design.width()];
        self.columns.iter().zip(&self.grand_mean).for_each(|(&column, mean)| centre[column] = *mean);
        centre
    }

    /// An intercept and the kept terms' weights, as weights of the whole design.
    pub fn weights(&self, intercept: f64, slope: &Vector) -> Vec<f64> {
        let mut weights = vec![0.0; self.task.data.design.width()];
        weights[0] = intercept;
        self.columns.iter().zip(slope).for_each(|(&column, weight)| weights[column] = *weight);
        weights
    }

    /// Keeps only the terms at these places. The scatters must be diagonal.
    pub fn keep_variances_of(&mut self, places: &[usize]) {
        self.columns = places.iter().map(|&place| self.columns[place]).collect();
        self.scatters.iter_mut().chain([&mut self.means]).for_each(|matrix| *matrix = matrix.select_rows(places));
        (self.grand_mean, self.total_variance) =
            (self.grand_mean.select_rows(places), self.total_variance.select_rows(places));
    }

    /// The observations in a class.
    pub fn class_size(&self, class: usize) -> f64 {
        let rows = self.task.data.rows;
        rows.class_totals()[class] * self.task.size() / rows.total()
    }

    /// A class's standard deviation of each kept term. It needs a scatter for each class.
    pub fn class_sd(&self, class: usize) -> Vector {
        Vector::from_fn(self.columns.len(), |j, _| {
            (variance_in(&self.scatters[class], j) / self.task.data.rows.class_totals()[class]).sqrt()
        })
    }

    /// Factors a covariance, first adding a trace of the total variance to its diagonal if it is singular.
    pub fn factor(&mut self, covariance: &mut Matrix, class: Option<usize>) -> Result<Cholesky> {
        let control = self.task.data.control;
        let factor = Cholesky::new(covariance.clone(), Cholesky::ALIASED, control)?;
        if factor.is_full_rank() {
            return Ok(factor);
        }
        let independent = factor.independent();
        self.note_singular((0..self.columns.len()).filter(|j| independent.binary_search(j).is_err()).collect(), class);
        covariance.set_diagonal(&(covariance.diagonal() + &self.total_variance * VARIANCE_FLOOR));
        Cholesky::new(covariance.clone(), 0.0, control)
    }

    /// Replaces variances of zero with a trace of the total variance.
    pub fn floor_variances(&mut self, variances: &mut [f64], class: Option<usize>) {
        let flat: Vec<usize> = (0..variances.len()).filter(|&j| variances[j] <= 0.0).collect();
        flat.iter().for_each(|&j| variances[j] = self.total_variance[j] * VARIANCE_FLOOR);
        if !flat.is_empty() {
            self.note_singular(flat, class);
        }
    }

    fn note_singular(&mut self, places: Vec<usize>, class: Option<usize>) {
        self.summary.estimator = EstimatorKind::Shrunk;
        self.summary.fallback = true;
        if self.task.reported {
            let within = class
                .map_or_else(|| "the classes".to_owned(), |k| format!("the class {}", self.task.encoding.classes[k]));
            let names = self.task.encoding.names(places.into_iter().map(|place| self.columns[place]));
            self.summary.notes.push(format!(
                "The covariance is singular, so it was shrunk just enough to invert. Constant within {within}, or fixed there by other terms: {names}."
            ));
        }
    }

    /// Sets the heading and the estimator from how the covariance was made.
    pub fn describe(&mut self, sharing: &str, covariance: Covariance, amounts: &[f64]) {
        let (least, most) =
            amounts.iter().fold((1.0f64, 0.0f64), |(least, most), &amount| (least.min(amount), most.max(amount)));
        let shrunk = match most {
            0.0 => String::new(),
            _ if most - least < 0.005 => format!(", shrunk by {most:.2}"),
            _ => format!(", shrunk by {least:.2} to {most:.2}"),
        };
        let summary = &mut self.summary;
        summary.description =
            format!("{sharing}{}{shrunk}", if covariance == Covariance::Diagonal { " (diagonal)" } else { "" });
        if most > 0.0 {
            summary.estimator = EstimatorKind::Shrunk;
        } else if covariance == Covariance::Unbiased && summary.estimator == EstimatorKind::Mle {
            summary.estimator = EstimatorKind::Unbiased;
        }
    }

    /// Counts the priors, the means, and `covariances` covariances.
    pub fn count_parameters(&mut self, priors: &Priors, covariance: Covariance, covariances: usize) {
        let (terms, classes) = self.means.shape();
        let each = if covariance == Covariance::Diagonal { terms } else { terms * (terms + 1) / 2 };
        self.summary.parameter_count =
            classes * terms + covariances * each + if *priors == Priors::Observed { classes - 1 } else { 0 };
    }
}

/// The task's moments, by way of the whole's if it is a fold.
fn class_moments(task: Task, wanted: Scatter) -> Result<ClassMoments> {
    if let Kinship::Fold { whole, held_out } = task.kinship
        && let Some((_, all)) = whole.moments.get().filter(|(kind, _)| *kind == wanted)
        && let Some(moments) = all.without(held_out.data(task.data.control), task.data.rows, wanted)?
    {
        return Ok(moments);
    }
    let moments = ClassMoments::of(task.data, wanted)?;
    if let Kinship::Whole(groundwork) = task.kinship {
        groundwork.moments.get_or_init(|| (wanted, moments.clone()));
    }
    Ok(moments)
}

fn square_part(matrix: &Matrix, kept: &[usize]) -> Matrix {
    Matrix::from_fn(kept.len(), kept.len(), |i, j| matrix[(kept[i], kept[j])])
}

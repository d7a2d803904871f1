//! From rows to class moments: which terms a Gaussian model keeps, and what it does with a singular covariance.

use super::{Covariance, Priors};
use crate::base::words::{counted, listed};
use crate::base::{Result, limits};
use crate::model::warm_start::Solved;
use crate::model::{Affine, EstimatorKind, Gaussians, Summary, Task};
use crate::numeric::{
    Basis, Cholesky, ClassMoments, Combination, Data, Design, Matrix, Scatter, Vector, variance_in,
};

/// The class moments of the terms that a fit keeps. The intercept is not among them.
pub(in crate::model) struct Moments<'a> {
    pub task: Task<'a>,
    /// The task's terms, but that a combination replaces any that earlier ones come close to.
    design: Design,
    combinations: Vec<Combination>,
    /// The point about which the combinations are taken.
    origin: Vec<f64>,
    /// The design's columns that are kept.
    pub columns: Vec<usize>,
    pub means: Matrix,
    pub scatters: Vec<Matrix>,
    pub grand_mean: Vector,
    pub total_variance: Vector,
    /// From 0 to 1, how strongly a singular covariance is mended, if cross-validation chose that.
    pub strength: Option<f64>,
    /// With the notes on what was left out.
    pub summary: Summary,
    /// The moments of all the terms, if folds may want them.
    pub solved: Option<Solved>,
}

/// The moments of all the classes together.
struct Totals {
    mean: Vector,
    variance: Vector,
    /// Each class mean less the grand mean, times the root of the class's weight.
    between: Matrix,
}

impl Totals {
    fn of(ClassMoments { means, scatters }: &ClassMoments, totals: &[f64]) -> Self {
        let width = means.nrows();
        let total: f64 = totals.iter().sum();
        // Taken about the first class, so that a constant term's mean is exact.
        let shift = |j: usize| {
            (0..totals.len())
                .map(|k| (means[(j, k)] - means[(j, 0)]) * totals[k])
                .sum::<f64>()
        };
        let mean = Vector::from_fn(width, |j, _| means[(j, 0)] + shift(j) / total);
        let between = Matrix::from_fn(width, totals.len(), |j, k| {
            (means[(j, k)] - mean[j]) * totals[k].sqrt()
        });
        let within = |j: usize| {
            scatters
                .iter()
                .map(|scatter| variance_in(scatter, j))
                .sum::<f64>()
        };
        let variance = Vector::from_fn(width, |j, _| {
            (within(j) + between.row(j).norm_squared()) / total
        });
        Self {
            mean,
            variance,
            between,
        }
    }

    /// The intercept and the terms that vary by more than the rounding of their values.
    fn varying(&self) -> Vec<usize> {
        let varies = |j: usize| self.variance[j].sqrt() > 8.0 * f64::EPSILON * self.mean[j].abs();
        (0..self.mean.len())
            .filter(|&j| j == 0 || varies(j))
            .collect()
    }

    /// An independent basis for these columns of `data`, which is centred at the grand mean.
    fn basis(&self, data: Data, moments: &ClassMoments, columns: &[usize]) -> Result<Basis> {
        // The intercept and any looked-up indicators are not centred.
        let offset = &self.mean - Vector::from_column_slice(data.design.centre());
        let mut gram = &self.between * self.between.transpose();
        gram.ger(data.rows.total(), &offset, &offset, 1.0);
        moments.scatters.iter().for_each(|scatter| gram += scatter);
        Basis::of(data, columns, square_part(&gram, columns))
    }
}

impl<'a> Moments<'a> {
    /// Leaves out constant terms and, if `drop_aliased` and the rows allow, those that earlier terms determine.
    pub fn gather(task: Task<'a>, wanted: Scatter, drop_aliased: bool) -> Result<Self> {
        let (width, totals) = (task.data.design.width(), task.data.rows.class_totals());
        if wanted != Scatter::Diagonal {
            let copies = if wanted == Scatter::PerClass {
                totals.len()
            } else {
                1
            };
            let what = format!("a covariance of {} terms", width - 1);
            limits::fits_in_memory(
                8.0 * (copies * width * width) as f64,
                &what,
                "use fewer terms, or `covariance=diagonal` with no `shrinkage=`",
            )?;
        }
        let mut moments = class_moments(task, wanted)?;
        let solved = task
            .reported
            .then(|| Solved::Moments(wanted, moments.clone()));
        let mut overall = Totals::of(&moments, totals);
        let varying = overall.varying();
        let centred = task.data.design.clone().centred(overall.mean.as_slice());
        let origin = centred.centre().to_vec();

        let mut design = task.data.design.clone();
        let mut columns = varying[1..].to_vec();
        let mut combinations = Vec::new();
        if drop_aliased && wanted != Scatter::Diagonal && (columns.len() as f64) < task.size() {
            let basis = overall.basis(task.data.with_design(&centred), &moments, &varying)?;
            columns = basis.columns[1..].to_vec();
            combinations = basis.combinations;
        }
        if !combinations.is_empty() {
            design = centred.combined(&combinations).centred(&vec![0.0; width]);
            moments = ClassMoments::of(task.data.with_design(&design), wanted)?;
            overall = Totals::of(&moments, totals);
        }
        let ClassMoments { means, scatters } = moments;
        let part = |scatter: &Matrix| {
            if wanted == Scatter::Diagonal {
                scatter.select_rows(&columns)
            } else {
                square_part(scatter, &columns)
            }
        };
        Ok(Self {
            task,
            design,
            combinations,
            origin,
            solved,
            strength: None,
            summary: task.left_out(&varying, &columns),
            means: means.select_rows(&columns),
            scatters: scatters.iter().map(part).collect(),
            grand_mean: overall.mean.select_rows(&columns),
            total_variance: overall.variance.select_rows(&columns),
            columns,
        })
    }

    /// The training rows, by the terms that the moments are of.
    pub fn data(&self) -> Data<'_> {
        self.task.data.with_design(&self.design)
    }

    /// Scores in the kept terms about their grand mean, as a function of the task's own terms.
    pub fn affine(&self, weights: Vec<Vec<f64>>) -> Affine {
        let affine = Affine {
            centre: self.centre(),
            weights,
        };
        if self.combinations.is_empty() {
            return affine;
        }
        affine.expanded(&self.combinations, &self.origin)
    }

    /// The classes' distributions, with these covariances.
    pub fn gaussians(&self, priors: Vec<f64>, covariances: &[Matrix]) -> Gaussians {
        Gaussians {
            basis: self.combinations.clone(),
            ..Gaussians::new(priors, &self.columns, &self.means, covariances)
        }
    }

    /// The grand mean as a centre for the whole design.
    pub fn centre(&self) -> Vec<f64> {
        let mut centre = vec![0.0; self.task.data.design.width()];
        self.columns
            .iter()
            .zip(&self.grand_mean)
            .for_each(|(&column, mean)| centre[column] = *mean);
        centre
    }

    /// An intercept and the kept terms' weights, as weights of the whole design.
    pub fn weights(&self, intercept: f64, slope: &Vector) -> Vec<f64> {
        let mut weights = vec![0.0; self.task.data.design.width()];
        weights[0] = intercept;
        self.columns
            .iter()
            .zip(slope)
            .for_each(|(&column, weight)| weights[column] = *weight);
        weights
    }

    /// Keeps only the terms at these places. The scatters must be diagonal.
    pub fn keep_variances_of(&mut self, places: &[usize]) {
        self.columns = places.iter().map(|&place| self.columns[place]).collect();
        self.scatters
            .iter_mut()
            .chain([&mut self.means])
            .for_each(|matrix| *matrix = matrix.select_rows(places));
        (self.grand_mean, self.total_variance) = (
            self.grand_mean.select_rows(places),
            self.total_variance.select_rows(places),
        );
    }

    /// A class's standard deviation of each kept term. It needs a scatter for each class.
    pub fn class_sd(&self, class: usize) -> Vector {
        Vector::from_fn(self.columns.len(), |j, _| {
            (variance_in(&self.scatters[class], j) / self.task.data.rows.class_totals()[class])
                .sqrt()
        })
    }

    /// For each class, 1/σ of each kept term, or zero where the term is constant.
    pub fn inverse_class_sds(&self) -> Vec<Vector> {
        (0..self.means.ncols())
            .map(|k| {
                self.class_sd(k)
                    .map(|sd| if sd > 0.0 { 1.0 / sd } else { 0.0 })
            })
            .collect()
    }

    /// What stands in for a variance of zero within the classes: about what one stray row would have given. With much
    /// less, one such row among the new ones would outweigh all the others in a log loss.
    fn variance_floor(&self, place: usize) -> f64 {
        self.total_variance[place] * self.strength.unwrap_or(1.0 / self.task.size())
    }

    /// Factors the shared covariance, first giving a little variance to each term that makes it singular.
    pub fn factor(&mut self, covariance: &mut Matrix) -> Result<Cholesky> {
        let control = self.task.data.control;
        let factor = Cholesky::new(covariance.clone(), Cholesky::ALIASED, control)?;
        if factor.is_full_rank() {
            return Ok(factor);
        }
        let pivots = factor.pivots();
        let flat: Vec<usize> = (0..pivots.len()).filter(|&j| pivots[j] == 0.0).collect();
        flat.iter()
            .for_each(|&j| covariance[(j, j)] += self.variance_floor(j));
        self.note_singular(&flat);
        Cholesky::new(covariance.clone(), 0.0, control)
    }

    /// Replaces shared variances of zero with a little variance.
    pub fn floor_variances(&mut self, variances: &mut [f64]) {
        let flat: Vec<usize> = (0..variances.len())
            .filter(|&j| variances[j] <= 0.0)
            .collect();
        flat.iter()
            .for_each(|&j| variances[j] = self.variance_floor(j));
        if !flat.is_empty() {
            self.note_singular(&flat);
        }
    }

    fn note_singular(&mut self, places: &[usize]) {
        self.note_fallback(format!(
            "The shared covariance is singular, so a little variance was added. Constant within every class, or \
             fixed there by other terms: {}.",
            self.term_names(places)
        ));
    }

    /// Records that the covariance was changed though nobody asked for it.
    pub fn note_fallback(&mut self, note: String) {
        self.summary.estimator = EstimatorKind::Shrunk;
        self.summary.fallback = true;
        if self.task.reported {
            self.summary.notes.push(note);
        }
    }

    /// Tells that the rows are too few for a covariance of all the kept terms.
    pub fn note_too_few_rows(&mut self) {
        let (rows, terms) = (
            counted(self.task.size() as usize, "row"),
            counted(self.columns.len(), "term"),
        );
        self.note_fallback(format!(
            "{rows} are too few for a covariance of {terms}, so it was shrunk towards its diagonal."
        ));
    }

    /// The names of the first few kept terms at these places, as a phrase.
    pub fn term_names(&self, places: &[usize]) -> String {
        listed(
            places
                .iter()
                .map(|&place| self.task.encoding.name(self.columns[place])),
            2,
        )
    }

    /// Sets the heading and the estimator from how the covariance was made.
    pub fn describe(&mut self, sharing: &str, covariance: Covariance, amounts: &[f64]) {
        let (least, most) = amounts
            .iter()
            .fold((1.0f64, 0.0f64), |(least, most), &amount| {
                (least.min(amount), most.max(amount))
            });
        let shrunk = match most {
            0.0 => String::new(),
            _ if most - least < 0.005 => format!(", shrunk by {most:.2}"),
            _ => format!(", shrunk by {least:.2} to {most:.2}"),
        };
        let summary = &mut self.summary;
        summary.description = format!(
            "{sharing}{}{shrunk}",
            if covariance == Covariance::Diagonal {
                " (diagonal)"
            } else {
                ""
            }
        );
        if most > 0.0 {
            summary.estimator = EstimatorKind::Shrunk;
        } else if covariance == Covariance::Unbiased && summary.estimator == EstimatorKind::Mle {
            summary.estimator = EstimatorKind::Unbiased;
        }
    }

    /// Counts the priors, the means, and `covariances` covariances.
    pub fn count_parameters(
        &mut self,
        priors: &Priors,
        covariance: Covariance,
        covariances: usize,
    ) {
        let (terms, classes) = self.means.shape();
        let each = if covariance == Covariance::Diagonal {
            terms
        } else {
            terms * (terms + 1) / 2
        };
        self.summary.parameter_count = classes * terms
            + covariances * each
            + if *priors == Priors::Observed {
                classes - 1
            } else {
                0
            };
    }
}

/// The task's moments, by way of the whole's if it is a fold.
fn class_moments(task: Task, wanted: Scatter) -> Result<ClassMoments> {
    if let Some(fold) = task.warm_start
        && let Some(all) = fold.moments(wanted)
        && let Some(moments) = all.without(
            fold.held_out.data(task.data.control),
            task.data.rows,
            wanted,
        )?
    {
        return Ok(moments);
    }
    ClassMoments::of(task.data, wanted)
}

fn square_part(matrix: &Matrix, kept: &[usize]) -> Matrix {
    Matrix::from_fn(kept.len(), kept.len(), |i, j| matrix[(kept[i], kept[j])])
}

//! What the Gaussian models share: priors, class moments, the terms to keep, and shrinkage.

use super::saved::has_shape;
use super::{EstimatorKind, Model, Section, Summary, Task};
use crate::base::words::listed;
use crate::base::{Result, bail, ensure, limits};
use crate::data::Frame;
use crate::data::input::read_target;
use crate::numeric::{Cholesky, ClassMoments, Matrix, Scatter, Vector};
use crate::syntax::parse_expression;
use serde::{Deserialize, Serialize};

/// The share of a term's total variance that stands in for a variance of zero.
pub(super) const VARIANCE_FLOOR: f64 = 1e-6;
/// The least shrinkage of a covariance that has too few rows. Ledoit and Wolf's estimate is zero for two rows.
const LEAST_SHRINKAGE: f64 = 0.05;

/// The probabilities of the classes before any input is seen. They move only the intercepts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Priors {
    /// The classes' shares of the training rows.
    #[default]
    Observed,
    /// The same for every class.
    Equal,
    /// One for each class, in class order, summing to 1.
    Given(Vec<f64>),
    /// In proportion to a count for each class by name.
    Counts(Vec<(String, f64)>),
}

impl Priors {
    /// Counts the classes of `target` (a column, or the left side of a formula) in another frame.
    pub fn counted(frame: &Frame, target: &str) -> Result<Self> {
        let coded = read_target(frame, &parse_expression(target)?)?;
        Ok(Self::Counts(
            coded.levels.iter().cloned().zip(coded.counts().into_iter().map(|count| count as f64)).collect(),
        ))
    }

    pub(super) fn resolve(&self, task: Task) -> Result<Vec<f64>> {
        let classes = &task.encoding.classes;
        let amounts = match self {
            Self::Observed => task.data.rows.class_totals().to_vec(),
            Self::Equal => vec![1.0; classes.len()],
            Self::Given(priors) => {
                ensure!(
                    priors.len() == classes.len(),
                    "`priors=` needs a number for each class, in the order {}",
                    listed(classes, 12)
                );
                let sum: f64 = priors.iter().sum();
                ensure!((sum - 1.0).abs() <= 0.011, "`priors=` must sum to 1, but these sum to {sum}");
                priors.clone()
            }
            Self::Counts(counts) => {
                if let Some((stranger, _)) = counts.iter().find(|(class, _)| !classes.contains(class)) {
                    bail!(
                        "`priors=` counts the class \"{stranger}\", which the training rows lack; `filter` it out of that frame"
                    );
                }
                classes
                    .iter()
                    .map(|class| counts.iter().find(|(name, _)| name == class).map_or(0.0, |(_, count)| *count))
                    .collect()
            }
        };
        if let Some(class) = amounts.iter().position(|&amount| amount <= 0.0) {
            bail!("`priors=` leaves the class \"{}\" no chance; every class needs a prior above 0", classes[class]);
        }
        Ok(amounts.iter().map(|amount| amount / amounts.iter().sum::<f64>()).collect())
    }
}

/// How a covariance is estimated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Covariance {
    /// Divided by the number of rows, as scikit-learn does.
    #[default]
    Mle,
    /// Divided by the degrees of freedom, as R does.
    Unbiased,
    /// Variances only: the inputs are taken as independent within a class.
    Diagonal,
}

/// How far a covariance S moves towards its diagonal: Σ = (1 − α)·S + α·diag(S). Units change nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shrinkage {
    /// This α, from 0 to 1.
    Amount(f64),
    /// Ledoit and Wolf's α for each class's standardised terms.
    Auto,
}

impl Default for Shrinkage {
    fn default() -> Self {
        Self::Amount(0.0)
    }
}

impl From<f64> for Shrinkage {
    fn from(amount: f64) -> Self {
        Self::Amount(amount)
    }
}

/// Declares the settings of a Gaussian model.
macro_rules! gaussian_settings {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
        pub struct $name {
            priors: $crate::model::Priors,
            covariance: $crate::model::Covariance,
            shrinkage: $crate::model::Shrinkage,
        }

        impl $name {
            $crate::base::setters! {
                /// The classes' prior probabilities. The default is their shares of the rows.
                priors: ($crate::model::Priors),
                /// How a covariance is estimated.
                covariance: ($crate::model::Covariance),
                /// A number from 0 to 1, or [`Shrinkage::Auto`](crate::Shrinkage::Auto).
                shrinkage: (impl Into<$crate::model::Shrinkage>),
            }
        }
    };
}
pub(super) use gaussian_settings;

/// The fitted class distributions, over the design's `columns`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Gaussians {
    pub priors: Vec<f64>,
    pub columns: Vec<usize>,
    /// For each class, its mean of each column.
    pub means: Vec<Vec<f64>>,
    /// One for all classes or one for each, row after row. One of a single row holds just the variances.
    pub covariances: Vec<Vec<Vec<f64>>>,
}

impl Gaussians {
    pub(super) fn new(priors: Vec<f64>, columns: &[usize], means: &Matrix, covariances: &[Matrix]) -> Self {
        let lists = |matrix: &Matrix| matrix.column_iter().map(|column| column.iter().copied().collect()).collect();
        Self {
            priors,
            columns: columns.to_vec(),
            means: lists(means),
            covariances: covariances.iter().map(lists).collect(),
        }
    }

    pub(super) fn is_sound(&self, width: usize, classes: usize) -> bool {
        let size = self.columns.len();
        self.priors.len() == classes
            && self.columns.iter().all(|column| (1..width).contains(column))
            && has_shape(&self.means, classes, size)
            && [1, classes].contains(&self.covariances.len())
            && self.covariances.iter().all(|rows| has_shape(rows, 1, size) || has_shape(rows, size, size))
    }

    /// Entry (i, j) of a class's covariance.
    pub fn covariance(&self, class: usize, i: usize, j: usize) -> f64 {
        match &self.covariances[class.min(self.covariances.len() - 1)][..] {
            [variances] => {
                if i == j {
                    variances[i]
                } else {
                    0.0
                }
            }
            rows => rows[i][j],
        }
    }

    /// The priors, the means and the covariances.
    pub(super) fn explain(&self, model: &Model) -> Vec<Section> {
        let (classes, size) = (model.classes(), self.columns.len());
        let terms: Vec<String> = self.columns.iter().map(|&column| model.encoding().name(column)).collect();
        let mut sections = vec![
            Section::new(
                "The priors π: how likely each class is before any input is seen",
                &["prior".into()],
                classes,
                Matrix::from_row_slice(1, classes.len(), &self.priors),
            ),
            Section::new(
                "The class means μ",
                &terms,
                classes,
                Matrix::from_fn(size, classes.len(), |j, k| self.means[k][j]),
            ),
        ];
        let whose = |k: usize| {
            if self.covariances.len() == 1 { "shared by the classes".to_owned() } else { classes[k].clone() }
        };
        if self.covariances.iter().all(|covariance| covariance.len() == 1) {
            let variances = Matrix::from_fn(size, self.covariances.len(), |j, k| self.covariance(k, j, j));
            sections.push(Section::new(
                "The variances σ²: the diagonal of Σ",
                &terms,
                &(0..variances.ncols()).map(whose).collect::<Vec<_>>(),
                variances,
            ));
        } else {
            sections.extend((0..self.covariances.len()).map(|k| {
                let caption = format!("The covariance Σ ({}): the mean of (x − μ)(x − μ)ᵀ within a class", whose(k));
                Section::new(caption, &terms, &terms, Matrix::from_fn(size, size, |i, j| self.covariance(k, i, j)))
            }));
        }
        sections
    }
}

/// The class moments of the terms that a fit keeps. The intercept is not among them.
pub(super) struct Moments<'a> {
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
        let ClassMoments { means, scatters } = ClassMoments::of(task.data, wanted)?;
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

    /// Each class's α. `correlation_norm(k)` is the sum of the squares of class k's correlation matrix R.
    /// Ledoit and Wolf's α is min(β / δ, 1), where β = (mean |z|⁴ − |R|²) / n and δ = |R − I|².
    pub fn shrinkages(
        &self,
        shrinkage: Shrinkage,
        too_few_rows: &[bool],
        correlation_norm: &dyn Fn(usize) -> f64,
    ) -> Result<Vec<f64>> {
        let (classes, data) = (self.means.ncols(), self.task.data);
        let fixed = |class: usize| match shrinkage {
            Shrinkage::Amount(amount) if amount > 0.0 || !too_few_rows[class] => Some(amount),
            _ => None,
        };
        if let Some(amounts) = (0..classes).map(fixed).collect() {
            return Ok(amounts);
        }
        let inverse_sd: Vec<Vector> =
            (0..classes).map(|k| self.class_sd(k).map(|sd| if sd > 0.0 { 1.0 / sd } else { 0.0 })).collect();
        let design = data.design.clone().without_lookups();
        let fourth = data.with_design(&design).sum(8, classes, |sums, norms: &mut Vec<f64>, tile| {
            *norms = vec![0.0; tile.rows()];
            for (j, x) in self.columns.iter().filter_map(|&column| tile.column(column)).enumerate() {
                for ((norm, x), &k) in norms.iter_mut().zip(x).zip(tile.labels) {
                    *norm += ((x - self.means[(j, k as usize)]) * inverse_sd[k as usize][j]).powi(2);
                }
            }
            for ((norm, weight), &k) in norms.iter().zip(tile.weights_or_ones()).zip(tile.labels) {
                sums[k as usize] += weight * norm * norm;
            }
        })?;
        let ledoit_wolf = |k: usize| {
            let (norm, varying) =
                (correlation_norm(k), inverse_sd[k].iter().filter(|&&inverse| inverse > 0.0).count() as f64);
            let beta = (fourth[k] / data.rows.class_totals()[k] - norm) / self.class_size(k);
            let amount = if norm - varying > 1e-12 { (beta / (norm - varying)).clamp(0.0, 1.0) } else { 1.0 };
            if too_few_rows[k] { amount.max(LEAST_SHRINKAGE) } else { amount }
        };
        Ok((0..classes).map(|k| fixed(k).unwrap_or_else(|| ledoit_wolf(k))).collect())
    }

    /// Each class's scatter, shrunk. Returns the amounts too.
    pub fn shrunk_scatters(&self, shrinkage: Shrinkage, too_few_rows: &[bool]) -> Result<(Vec<Matrix>, Vec<f64>)> {
        let correlation_norm = |k: usize| {
            let s = &self.scatters[k];
            s.map_with_location(|i, j, value| if value == 0.0 { 0.0 } else { value * value / (s[(i, i)] * s[(j, j)]) })
                .sum()
        };
        let amounts = self.shrinkages(shrinkage, too_few_rows, &correlation_norm)?;
        let shrink = |(scatter, amount): (&Matrix, &f64)| {
            scatter.map_with_location(|i, j, value| if i == j { value } else { value * (1.0 - amount) })
        };
        Ok((self.scatters.iter().zip(&amounts).map(shrink).collect(), amounts))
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

impl Shrinkage {
    /// Whether any shrinkage was asked for.
    pub(super) fn checked(self, covariance: Covariance) -> Result<bool> {
        if let Self::Amount(amount) = self {
            ensure!((0.0..=1.0).contains(&amount), "`shrinkage=` is `auto` or a number from 0 to 1, not {amount}");
        }
        let asked = self != Self::default();
        ensure!(
            !asked || covariance != Covariance::Diagonal,
            "a diagonal covariance is fully shrunk already; leave out `shrinkage=`"
        );
        Ok(asked)
    }
}

/// Diagonal entry `j` of a scatter, which may be stored as its diagonal alone.
fn variance_in(scatter: &Matrix, j: usize) -> f64 {
    scatter[(j, if scatter.ncols() == 1 { 0 } else { j })]
}

fn square_part(matrix: &Matrix, kept: &[usize]) -> Matrix {
    Matrix::from_fn(kept.len(), kept.len(), |i, j| matrix[(kept[i], kept[j])])
}

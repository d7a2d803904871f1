//! A class whose own covariance is singular, or nearly so, leans on the covariance Σ that the classes share:
//!
//! ```text
//! Σₖ ← (1 − α)·Σₖ + α·Σ
//! ```
//!
//! Otherwise one new row off the class's flat direction would get a probability of all but zero. Every test here is a
//! ratio of variances or a count of rows, so units change nothing.

use super::Moments;
use crate::base::Result;
use crate::base::words::{counted, listed};
use crate::numeric::{Cholesky, Matrix, variance_in};

/// The α, unless cross-validation chooses it. On real tables, less gave worse held-out log losses.
const POOLING: f64 = 0.5;
/// Under this share of the shared variance, a class's variance counts as zero.
const FLAT: f64 = 1e-6;
/// Under this share it is trusted only if enough rows bear it out.
const NARROW: f64 = 0.25;
/// A narrow covariance needs this many rows for each term. Its smallest eigenvalue falls to zero as that nears one.
const MIN_ROWS_PER_TERM: f64 = 1.5;
/// A narrow variance must rest on this many rows. They are counted as n / kurtosis, which is m if only m rows differ.
const MIN_VARYING_ROWS: f64 = 5.0;
/// Up to twice a Gaussian's kurtosis, a variance rests on few rows only because its class is small.
const MAX_ORDINARY_KURTOSIS: f64 = 6.0;

impl Moments<'_> {
    /// Each class's variances, as a column. Those of terms that hardly vary in the class lean on the shared ones.
    pub fn class_variances(&mut self) -> Result<Vec<Matrix>> {
        let totals = self.task.data.rows.class_totals();
        let mut variances: Vec<Matrix> = self.scatters.iter().zip(totals).map(|(sums, total)| sums / *total).collect();
        let mut shared = self.shared(&variances);
        self.floor_variances(shared.as_mut_slice());
        let (pooling, mut causes) = (self.pooling(), Vec::new());
        for (class, flat) in self.flat_terms(&variances, &shared)?.iter().enumerate() {
            for &j in flat {
                variances[class][j] = (1.0 - pooling) * variances[class][j] + pooling * shared[j];
            }
            if !flat.is_empty() {
                causes.push((class, self.hardly_varying(flat)));
            }
        }
        self.note_pooling(&causes, "variances");
        Ok(variances)
    }

    /// Makes the covariances that cannot stand alone lean on the shared one, and returns every class's ln|Σₖ|.
    /// Covariances that are `shrunk` already need no more rows than they have.
    pub fn pool_singular(&mut self, covariances: &mut [Matrix], shrunk: bool) -> Result<Vec<f64>> {
        let control = self.task.data.control;
        let mut shared = self.shared(covariances);
        let shared_pivots = self.factor(&mut shared)?.pivots();
        let flat = self.flat_terms(covariances, &shared)?;
        let (mut log_determinants, mut causes) = (Vec::new(), Vec::new());
        for (class, covariance) in covariances.iter_mut().enumerate() {
            let mut factor = Cholesky::new(covariance.clone(), Cholesky::ALIASED, control)?;
            let pivots = factor.pivots();
            let under = |share: f64| (0..pivots.len()).filter(|&j| pivots[j] < share * shared_pivots[j]).collect();
            let (narrow, determined): (Vec<usize>, Vec<usize>) = (under(NARROW), under(FLAT));
            let size = self.task.class_size(class);
            let cause = if !shrunk && !narrow.is_empty() && size < MIN_ROWS_PER_TERM * pivots.len() as f64 {
                Some(format!("only {}", counted(size.round() as usize, "row")))
            } else if !flat[class].is_empty() {
                Some(self.hardly_varying(&flat[class]))
            } else if !determined.is_empty() {
                Some(format!("other terms determine {}", self.term_names(&determined)))
            } else {
                None
            };
            if let Some(cause) = cause {
                *covariance = &*covariance * (1.0 - self.pooling()) + &shared * self.pooling();
                factor = Cholesky::new(covariance.clone(), 0.0, control)?;
                causes.push((class, cause));
            }
            log_determinants.push(factor.log_determinant());
        }
        self.note_pooling(&causes, "covariance");
        Ok(log_determinants)
    }

    fn pooling(&self) -> f64 {
        self.strength.unwrap_or(POOLING)
    }

    /// The classes' covariances, averaged by their shares of the rows.
    fn shared(&self, covariances: &[Matrix]) -> Matrix {
        let rows = self.task.data.rows;
        covariances.iter().zip(rows.class_totals()).map(|(covariance, total)| covariance * (total / rows.total())).sum()
    }

    /// For each class, the places of the terms that are constant in it, or would be but for a few rows.
    fn flat_terms(&self, covariances: &[Matrix], shared: &Matrix) -> Result<Vec<Vec<usize>>> {
        let share = |k: usize, j: usize| variance_in(&covariances[k], j) / variance_in(shared, j);
        let (classes, places) = (0..covariances.len(), 0..self.columns.len());
        let is_doubtful = |j: &usize| classes.clone().any(|k| (FLAT..NARROW).contains(&share(k, *j)));
        let doubtful: Vec<usize> = places.clone().filter(is_doubtful).collect();
        let kurtoses = self.kurtoses(&doubtful)?;
        let rests_on_few_rows = |k: usize, j: usize| {
            let least = MAX_ORDINARY_KURTOSIS.max(self.task.class_size(k) / MIN_VARYING_ROWS);
            doubtful.binary_search(&j).is_ok_and(|place| kurtoses[(place, k)] > least)
        };
        let is_flat = |k: usize, j: usize| share(k, j) < FLAT || share(k, j) < NARROW && rests_on_few_rows(k, j);
        Ok(classes.clone().map(|k| places.clone().filter(|&j| is_flat(k, j)).collect()).collect())
    }

    /// The mean of ((x − μₖ) / σₖ)⁴, with a row for each of these terms and a column for each class. It reads only them.
    fn kurtoses(&self, places: &[usize]) -> Result<Matrix> {
        let (data, classes) = (self.task.data, self.means.ncols());
        if places.is_empty() {
            return Ok(Matrix::zeros(0, classes));
        }
        let columns: Vec<usize> = std::iter::once(0).chain(places.iter().map(|&j| self.columns[j])).collect();
        let design = data.design.clone().select(&columns).without_lookups();
        let inverse_sd = self.inverse_class_sds();
        let sums = data.with_design(&design).sum(8, places.len() * classes, |sums, (), tile| {
            for (place, &j) in places.iter().enumerate() {
                let values = tile.column(place + 1).unwrap_or_default();
                for ((x, weight), &label) in values.iter().zip(tile.weights_or_ones()).zip(tile.labels) {
                    let k = label as usize;
                    sums[place * classes + k] += weight * ((x - self.means[(j, k)]) * inverse_sd[k][j]).powi(4);
                }
            }
        })?;
        Ok(Matrix::from_fn(places.len(), classes, |place, k| sums[place * classes + k] / data.rows.class_totals()[k]))
    }

    fn hardly_varying(&self, places: &[usize]) -> String {
        format!("{} hardly {}", self.term_names(places), if places.len() == 1 { "varies" } else { "vary" })
    }

    /// Tells which classes lean on the shared `spread`, each with its cause.
    fn note_pooling(&mut self, causes: &[(usize, String)], spread: &str) {
        if causes.is_empty() {
            return;
        }
        let classes = &self.task.encoding.classes;
        let causes = listed(causes.iter().map(|(class, cause)| format!("{} ({cause})", classes[*class])), 3);
        self.note_fallback(format!(
            "A class with too little spread of its own leans on the {spread} that the classes share: {causes}."
        ));
    }
}

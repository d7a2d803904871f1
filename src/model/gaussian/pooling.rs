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
use crate::numeric::{Block, Cholesky, Matrix, variance_in};
use std::collections::BTreeSet;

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

/// The places of the terms whose variances within a class cannot be trusted.
struct FlatTerms {
    /// Those that vary in only a few rows of the whole table. Even their shared variance may be far too small, which
    /// does no harm only if every class has the same, so that the squared distances cancel.
    sparse: Vec<usize>,
    /// For each class, the others that are constant in it, or would be but for a few rows.
    by_class: Vec<Vec<usize>>,
}

/// Whether a variance of `size` rows, with this kurtosis, comes from only a few of them.
fn rests_on_few_rows(kurtosis: f64, size: f64) -> bool {
    kurtosis > MAX_ORDINARY_KURTOSIS.max(size / MIN_VARYING_ROWS)
}

/// Gives term `j` this variance, and no covariance with any other term.
fn isolate(covariance: &mut Matrix, j: usize, variance: f64) {
    covariance.fill_row(j, 0.0);
    covariance.fill_column(j, 0.0);
    covariance[(j, j)] = variance;
}

impl Moments<'_> {
    /// Each class's variances, as a column. Those of terms that hardly vary in the class lean on the shared ones.
    pub fn class_variances(&mut self) -> Result<Vec<Matrix>> {
        let totals = self.task.data.rows.class_totals();
        let mut variances: Vec<Matrix> = self
            .scatters
            .iter()
            .zip(totals)
            .map(|(sums, total)| sums / *total)
            .collect();
        let mut shared = self.shared(&variances);
        self.floor_variances(shared.as_mut_slice());
        let FlatTerms { sparse, by_class } = self.flat_terms(&variances, &shared)?;
        let pooling = self.pooling();
        let mut causes = Vec::new();
        for (class, flat) in by_class.iter().enumerate() {
            sparse.iter().for_each(|&j| variances[class][j] = shared[j]);
            for &j in flat {
                variances[class][j] = (1.0 - pooling) * variances[class][j] + pooling * shared[j];
            }
            if !flat.is_empty() {
                causes.push((class, self.hardly_varying(flat)));
            }
        }
        self.note_pooling(&sparse, &causes, "variances");
        Ok(variances)
    }

    /// Makes the covariances that cannot stand alone lean on the shared one, and returns every class's ln|Σₖ|.
    /// Covariances that are `shrunk` already need no more rows than they have.
    pub fn pool_singular(&mut self, covariances: &mut [Matrix], shrunk: bool) -> Result<Vec<f64>> {
        let control = self.task.data.control;
        let mut shared = self.shared(covariances);
        let mut shared_factor = self.factor(&mut shared)?;
        let FlatTerms {
            sparse,
            by_class: flat,
        } = self.flat_terms(covariances, &shared)?;
        for &j in &sparse {
            let variance = shared[(j, j)];
            covariances
                .iter_mut()
                .chain([&mut shared])
                .for_each(|covariance| isolate(covariance, j, variance));
        }
        if !sparse.is_empty() {
            shared_factor = Cholesky::new(shared.clone(), 0.0, control)?;
        }
        let shared_pivots = shared_factor.pivots();
        let mut factors = Vec::new();
        let mut causes = Vec::new();
        let mut narrow_anywhere = BTreeSet::new();
        for (class, covariance) in covariances.iter_mut().enumerate() {
            let mut factor = Cholesky::new(covariance.clone(), Cholesky::ALIASED, control)?;
            let pivots = factor.pivots();
            let under = |share: f64| {
                (0..pivots.len())
                    .filter(|&j| pivots[j] < share * shared_pivots[j])
                    .collect()
            };
            let (narrow, determined): (Vec<usize>, Vec<usize>) = (under(NARROW), under(FLAT));
            let size = self.task.class_size(class);
            let cause = if !shrunk
                && !narrow.is_empty()
                && size < MIN_ROWS_PER_TERM * pivots.len() as f64
            {
                Some(format!("only {}", counted(size.round() as usize, "row")))
            } else if !flat[class].is_empty() {
                Some(self.hardly_varying(&flat[class]))
            } else if !determined.is_empty() {
                Some(format!(
                    "other terms determine {}",
                    self.term_names(&determined)
                ))
            } else {
                None
            };
            if let Some(cause) = cause {
                *covariance = &*covariance * (1.0 - self.pooling()) + &shared * self.pooling();
                factor = Cholesky::new(covariance.clone(), 0.0, control)?;
                causes.push((class, cause));
            }
            narrow_anywhere.extend(narrow);
            factors.push(factor);
        }
        let broken = self.share_broken_relations(
            covariances,
            &mut factors,
            &shared_factor,
            &narrow_anywhere,
        )?;
        self.note_pooling(&[sparse, broken].concat(), &causes, "covariance");
        Ok(factors.iter().map(Cholesky::log_determinant).collect())
    }

    /// A term that earlier ones determine in all but a few rows, as a total with two typing errors, is like a sparse
    /// term in another direction. Every class gets the shared regression of it on those earlier terms, and the shared
    /// variance about that. Column j of a whitener U⁻¹ is exactly that pair. Returns the terms so treated.
    fn share_broken_relations(
        &self,
        covariances: &mut [Matrix],
        factors: &mut [Cholesky],
        shared: &Cholesky,
        candidates: &BTreeSet<usize>,
    ) -> Result<Vec<usize>> {
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let control = self.task.data.control;
        let shared = shared.whitener(control)?;
        let kurtoses =
            self.residual_kurtoses(&shared.select_columns(candidates.iter().collect::<Vec<_>>()))?;
        let is_broken =
            |(_, kurtosis): &(&usize, f64)| rests_on_few_rows(*kurtosis, self.task.size());
        let broken: Vec<usize> = candidates
            .iter()
            .zip(kurtoses)
            .filter(is_broken)
            .map(|(&j, _)| j)
            .collect();
        if broken.is_empty() {
            return Ok(broken);
        }
        for (covariance, factor) in covariances.iter_mut().zip(factors) {
            let mut whitener = factor.whitener(control)?;
            broken
                .iter()
                .for_each(|&j| whitener.set_column(j, &shared.column(j)));
            let mut root = Matrix::identity(whitener.nrows(), whitener.nrows());
            whitener.solve_upper_triangular_mut(&mut root);
            *covariance = root.transpose() * root;
            *factor = Cholesky::new(covariance.clone(), 0.0, control)?;
        }
        Ok(broken)
    }

    /// The mean of ((x − μₖ)·a)⁴ over all the rows, for each column a of `directions`.
    fn residual_kurtoses(&self, directions: &Matrix) -> Result<Vec<f64>> {
        let design = self.data().design.clone().centred(&self.centre());
        let weights: Vec<f64> = directions
            .column_iter()
            .flat_map(|a| self.weights(0.0, &a.into_owned()))
            .collect();
        let offsets = self
            .means
            .map_with_location(|j, _, mean| mean - design.centre()[self.columns[j]])
            .tr_mul(directions);
        let count = directions.ncols();
        let sums = self.data().with_design(&design).sum(
            count,
            count,
            |sums, scores: &mut Block, tile| {
                tile.multiply(&weights, 0, scores);
                for (place, sum) in sums.iter_mut().enumerate() {
                    for ((score, weight), &k) in scores
                        .column(place)
                        .iter()
                        .zip(tile.weights_or_ones())
                        .zip(tile.labels)
                    {
                        *sum += weight * (score - offsets[(k as usize, place)]).powi(4);
                    }
                }
            },
        )?;
        Ok(sums
            .into_iter()
            .map(|sum| sum / self.task.data.rows.total())
            .collect())
    }

    fn pooling(&self) -> f64 {
        self.strength.unwrap_or(POOLING)
    }

    /// The classes' covariances, averaged by their shares of the rows.
    fn shared(&self, covariances: &[Matrix]) -> Matrix {
        let rows = self.task.data.rows;
        covariances
            .iter()
            .zip(rows.class_totals())
            .map(|(covariance, total)| covariance * (total / rows.total()))
            .sum()
    }

    fn flat_terms(&self, covariances: &[Matrix], shared: &Matrix) -> Result<FlatTerms> {
        let task = self.task;
        let classes = 0..covariances.len();
        let share = |k: usize, j: usize| variance_in(&covariances[k], j) / variance_in(shared, j);
        let is_narrow = |j: &usize| classes.clone().any(|k| share(k, *j) < NARROW);
        let narrow: Vec<usize> = (0..self.columns.len()).filter(is_narrow).collect();
        let mut terms = FlatTerms {
            sparse: Vec::new(),
            by_class: vec![Vec::new(); covariances.len()],
        };
        for (&j, kurtoses) in narrow.iter().zip(self.kurtoses(&narrow)?.row_iter()) {
            let is_flat = |k: &usize| {
                share(*k, j) < FLAT
                    || share(*k, j) < NARROW && rests_on_few_rows(kurtoses[*k], task.class_size(*k))
            };
            let flat_in: Vec<usize> = classes.clone().filter(is_flat).collect();
            let fourth_powers: f64 = classes
                .clone()
                .map(|k| task.class_size(k) * share(k, j).powi(2) * kurtoses[k])
                .sum();
            if !flat_in.is_empty() && rests_on_few_rows(fourth_powers / task.size(), task.size()) {
                terms.sparse.push(j);
            } else {
                flat_in.into_iter().for_each(|k| terms.by_class[k].push(j));
            }
        }
        Ok(terms)
    }

    /// The mean of ((x − μₖ) / σₖ)⁴, with a row for each of these terms and a column for each class. It reads only them.
    fn kurtoses(&self, places: &[usize]) -> Result<Matrix> {
        let (data, classes) = (self.data(), self.means.ncols());
        if places.is_empty() {
            return Ok(Matrix::zeros(0, classes));
        }
        let columns: Vec<usize> = std::iter::once(0)
            .chain(places.iter().map(|&j| self.columns[j]))
            .collect();
        let design = data.design.clone().select(&columns).without_lookups();
        let inverse_sd = self.inverse_class_sds();
        let sums = data
            .with_design(&design)
            .sum(8, places.len() * classes, |sums, (), tile| {
                for (place, &j) in places.iter().enumerate() {
                    let values = tile.column(place + 1).unwrap_or_default();
                    for ((x, weight), &label) in
                        values.iter().zip(tile.weights_or_ones()).zip(tile.labels)
                    {
                        let k = label as usize;
                        sums[place * classes + k] +=
                            weight * ((x - self.means[(j, k)]) * inverse_sd[k][j]).powi(4);
                    }
                }
            })?;
        Ok(Matrix::from_fn(places.len(), classes, |place, k| {
            sums[place * classes + k] / data.rows.class_totals()[k]
        }))
    }

    fn hardly_varying(&self, places: &[usize]) -> String {
        format!(
            "{} hardly {}",
            self.term_names(places),
            if places.len() == 1 { "varies" } else { "vary" }
        )
    }

    /// Tells of the `sparse` terms, and which classes lean on the shared `spread`, each with its cause.
    fn note_pooling(&mut self, sparse: &[usize], causes: &[(usize, String)], spread: &str) {
        if !sparse.is_empty() {
            let names = self.term_names(sparse);
            self.note_fallback(format!(
                "Only a few rows stand out in {names}, so all the classes share one variance there."
            ));
        }
        if causes.is_empty() {
            return;
        }
        let classes = &self.task.encoding.classes;
        let causes = listed(
            causes
                .iter()
                .map(|(class, cause)| format!("{} ({cause})", classes[*class])),
            3,
        );
        self.note_fallback(format!(
            "A class with too little spread of its own leans on the {spread} that the classes share: {causes}."
        ));
    }
}

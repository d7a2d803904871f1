//! Naive Bayes: within a class the inputs are independent. A number is Gaussian, and a category has
//!
//! ```text
//! P(level | k) = (its count in class k + smoothing) / (the class's count + smoothing · levels)
//! ```

use super::gaussian::Moments;
use super::qda::log_products;
use super::quadratic::{LevelTable, Quadratic};
use super::{Covariance, Estimate, Estimator, Priors, Task};
use crate::base::{Result, ensure, setters};
use crate::numeric::Scatter;

/// Stands in for a probability of zero, whose logarithm no sum of scores could take back.
const IMPOSSIBLE: f64 = 1e-300;

/// Naive Bayes: a Gaussian for each number and class, and counts for each text or boolean column.
#[derive(Clone, Debug)]
pub struct Bayes {
    pub(super) priors: Priors,
    pub(super) smoothing: f64,
}

impl Default for Bayes {
    fn default() -> Self {
        Self {
            priors: Priors::default(),
            smoothing: 1.0,
        }
    }
}

impl Bayes {
    setters! {
        /// The classes' prior probabilities. The default is their shares of the rows.
        priors: (Priors),
        /// What is added to each level's count in each class. The default is 1.
        smoothing: (f64),
    }

    /// The probabilities of a variable's levels, from the means of its indicators, given as (level, place in `moments`).
    fn table(&self, moments: &Moments, variable: usize, indicators: &[(u32, usize)]) -> LevelTable {
        let levels = moments.task.encoding.variables[variable]
            .levels()
            .map_or(0, <[String]>::len);
        let of_class = |k: usize| {
            let (mut shares, size) = (vec![0.0; levels], moments.task.class_size(k));
            indicators
                .iter()
                .for_each(|&(level, place)| shares[level as usize] = moments.means[(place, k)]);
            shares[0] = 1.0 - shares.iter().sum::<f64>();
            // A share that is only rounding error is a count of zero.
            let smoothed = |share: f64| {
                (if share < 1e-13 { 0.0 } else { share * size } + self.smoothing)
                    / (size + self.smoothing * levels as f64)
            };
            shares.into_iter().map(smoothed).collect()
        };
        LevelTable {
            variable,
            probabilities: (0..moments.means.ncols()).map(of_class).collect(),
        }
    }
}

impl Estimator for Bayes {
    type Parameters = Quadratic;

    fn estimate(&self, task: Task) -> Result<Estimate<Quadratic>> {
        ensure!(
            self.smoothing >= 0.0,
            "`smoothing=` is a count to add, 0 or more, not {}",
            self.smoothing
        );
        let (priors, mut moments) = (
            self.priors.resolve(task)?,
            Moments::gather(task, Scatter::Diagonal, false)?,
        );
        let (columns, mut numeric) = (moments.columns.clone(), Vec::new());
        let mut indicators = vec![Vec::new(); task.encoding.variables.len()];
        for (place, &column) in columns.iter().enumerate() {
            match task.encoding.indicator(column) {
                Some((variable, level)) => indicators[variable].push((level, place)),
                None => numeric.push(place),
            }
        }
        let categorical = || {
            indicators
                .iter()
                .enumerate()
                .filter(|(_, indicators)| !indicators.is_empty())
        };
        let tables: Vec<LevelTable> = categorical()
            .map(|(variable, indicators)| self.table(&moments, variable, indicators))
            .collect();

        moments.keep_variances_of(&numeric);
        let variances = moments.class_variances()?;
        moments.count_parameters(&self.priors, Covariance::Diagonal, priors.len());
        moments.summary.parameter_count += (columns.len() - numeric.len()) * priors.len();
        moments.summary.description = "naive Bayes".into();
        let mut rule = moments.quadratic(priors, &variances, &log_products(&variances));
        for (table, (_, indicators)) in tables.iter().zip(categorical()) {
            for (weights, probabilities) in
                rule.offsets.weights.iter_mut().zip(&table.probabilities)
            {
                let log = |level: usize| probabilities[level].max(IMPOSSIBLE).ln();
                weights[0] += log(0);
                indicators.iter().for_each(|&(level, place)| {
                    weights[columns[place]] = log(level as usize) - log(0)
                });
            }
        }
        rule.levels = tables;
        Ok(Estimate {
            parameters: rule,
            summary: moments.summary,
            history: None,
            solved: moments.solved,
        })
    }
}

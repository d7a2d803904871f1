//! One number from a column's values, as `describe` and the summary functions give it.

use super::numbers;

/// The values of a column that are not missing.
pub(super) struct Sample(Vec<f64>);

impl Sample {
    /// NaN stands for a missing value, and is skipped.
    pub fn of(mut values: Vec<f64>) -> Self {
        values.retain(|value| !value.is_nan());
        Self(values)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn sum(&self) -> f64 {
        self.0.iter().fold(0.0, |sum, value| sum + value)
    }

    /// The mean, or NaN of no values. It is measured from the first value, so that a constant
    /// column gives exactly that constant.
    pub fn mean(&self) -> f64 {
        let origin = self.0.first().filter(|first| first.is_finite());
        let origin = origin.copied().unwrap_or(0.0);
        origin + self.0.iter().map(|value| value - origin).sum::<f64>() / self.len() as f64
    }

    /// √(Σ(x − mean)² / (n − 1)), or NaN of fewer than two values.
    pub fn sd(&self) -> f64 {
        let mean = self.mean();
        let squares: f64 = self.0.iter().map(|value| (value - mean).powi(2)).sum();
        (squares / self.len().saturating_sub(1) as f64).sqrt()
    }

    pub fn min(&self) -> f64 {
        self.0.iter().copied().fold(f64::NAN, f64::min)
    }

    pub fn max(&self) -> f64 {
        self.0.iter().copied().fold(f64::NAN, f64::max)
    }

    /// The value with this share of the others below it, interpolated as R and NumPy do by
    /// default, or NaN of no values.
    pub fn quantile(&mut self, share: f64) -> f64 {
        numbers::quantile(&mut self.0, share).unwrap_or(f64::NAN)
    }
}

//! The level of a confidence interval.

use crate::base::words::brief;
use crate::base::{Result, ensure};

/// A share between 0 and 1, by default 0.95.
#[derive(Clone, Copy)]
pub(super) struct Level(f64);

impl Level {
    pub fn new(level: Option<f64>) -> Result<Self> {
        let level = level.unwrap_or(0.95);
        ensure!(
            level > 0.0 && level < 1.0,
            "`level=` is a share between 0 and 1, such as 0.9, not {level}"
        );
        Ok(Self(level))
    }

    /// The standard errors on each side of a normal estimate.
    pub fn z(self) -> f64 {
        std::f64::consts::SQRT_2 * statrs::function::erf::erf_inv(self.0)
    }

    pub fn percent(self) -> String {
        format!("{}%", brief(100.0 * self.0, 6))
    }
}

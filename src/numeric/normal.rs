//! The normal distribution function, accurate far into its tails.

use std::f64::consts::FRAC_1_SQRT_2;

/// Past this, the normal density is zero in double precision.
pub(crate) const Z_UNDERFLOW: f64 = 37.0;
/// Below this, λ(z) + z would lose digits to cancellation, and the continued fraction is exact.
const FAR_TAIL: f64 = -8.0;
/// The depth at which that fraction has converged, from `FAR_TAIL` on.
const DEPTH: u32 = 20;
/// ln √(2π).
const LN_ROOT_TAU: f64 = 0.918_938_533_204_672_8;

/// What the probit likelihood needs of Φ at one point.
pub(crate) struct NormalTail {
    /// ln Φ(z).
    pub log_cdf: f64,
    /// λ(z) = φ(z) / Φ(z).
    pub inverse_mills: f64,
    /// λ(z) + z.
    pub mills_excess: f64,
}

impl NormalTail {
    pub fn at(z: f64) -> Self {
        let log_density = -0.5 * z * z - LN_ROOT_TAU;
        if z < FAR_TAIL {
            // Laplace's fraction: λ(z) + z = 1 / (−z + 2 / (−z + 3 / …)).
            let excess = (1..=DEPTH)
                .rev()
                .fold(0.0, |rest, k| f64::from(k) / (rest - z));
            return Self {
                log_cdf: log_density - (excess - z).ln(),
                inverse_mills: excess - z,
                mills_excess: excess,
            };
        }
        let tail = 0.5 * libm::erfc(z.abs() * FRAC_1_SQRT_2);
        let (cdf, log_cdf) = if z < 0.0 {
            (tail, tail.ln())
        } else {
            (1.0 - tail, (-tail).ln_1p())
        };
        let inverse_mills = log_density.exp() / cdf;
        Self {
            log_cdf,
            inverse_mills,
            mills_excess: inverse_mills + z,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_agree_with_known_values() {
        // ln Φ(−10) and ln Φ(1), and the two forms where they meet.
        assert!((NormalTail::at(-10.0).log_cdf + 53.231_285_150_512_47).abs() < 1e-11);
        assert!((NormalTail::at(1.0).log_cdf - 0.841_344_746_068_542_9f64.ln()).abs() < 1e-15);
        let [inside, outside] = [FAR_TAIL, FAR_TAIL - 1e-13].map(NormalTail::at);
        assert!((inside.mills_excess - outside.mills_excess).abs() < 1e-11);
    }
}

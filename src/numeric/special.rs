//! Stable special functions. `exp` and `ln_1p` have no branches or calls, so loops over them vectorise.

use super::{Block, vectorised};
use statrs::distribution::{ChiSquared, ContinuousCDF, StudentsT};
use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

/// The 97.5% point of the standard normal distribution.
pub(crate) const Z_95: f64 = 1.959_963_984_540_054;

/// The entry point of [`vectorised!`].
#[inline(always)]
pub(crate) fn dispatch<R>(work: impl FnOnce() -> R) -> R {
    super::simd::arch().dispatch(work)
}

/// Evaluates even and odd powers apart, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, highest_first: [f64; N]) -> f64 {
    let square = x * x;
    let (mut odd, mut even) = (highest_first[0], highest_first[1]);
    let mut next = 2;
    while next < N {
        odd = odd * square + highest_first[next];
        even = even * square + highest_first[next + 1];
        next += 2;
    }
    odd * x + even
}

/// eˣ for x ≤ 0, as 2ⁿ·eʳ with |r| ≤ ln 2 / 2. Results under 1e-307 become zero.
#[inline(always)]
pub(crate) fn exp_negative(x: f64) -> f64 {
    // Adding 1.5·2⁵² rounds to a whole number and leaves it in the low bits.
    const ROUND: f64 = 6_755_399_441_055_744.0;
    const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
    const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut power) = ([1.0; 14], 1);
        while power < 14 {
            terms[13 - power] = terms[14 - power] / power as f64;
            power += 1;
        }
        terms
    };
    let rounded = x * LOG2_E + ROUND;
    let n = rounded - ROUND;
    let r = x - n * LN_2_HIGH - n * LN_2_LOW;
    let power_of_two = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    if x < -707.0 { 0.0 } else { polynomial(r, TAYLOR) * power_of_two }
}

/// ln(1 + u) for u ≥ 0, as n·ln 2 + 2·atanh(f / (2 + f)) where 1 + u = 2ⁿ(1 + f).
#[inline(always)]
pub(crate) fn ln_1p(u: f64) -> f64 {
    const TWO_TO_52: f64 = 4_503_599_627_370_496.0;
    const ATANH: [f64; 10] = [1. / 19., 1. / 17., 1. / 15., 1. / 13., 1. / 11., 1. / 9., 1. / 7., 1. / 5., 1. / 3., 1.];
    let biased_exponent = ((1.0 + u) * SQRT_2).to_bits() >> 52;
    let n = f64::from_bits(biased_exponent | TWO_TO_52.to_bits()) - (TWO_TO_52 + 1023.0);
    let inverse_power = f64::from_bits(2046u64.wrapping_sub(biased_exponent) << 52);
    let f = u * inverse_power + (inverse_power - 1.0);
    let s = f / (2.0 + f);
    n * LN_2 + 2.0 * s * polynomial(s * s, ATANH)
}

/// σ(z) = 1 / (1 + e⁻ᶻ).
#[inline(always)]
pub(crate) fn sigmoid(z: f64) -> f64 {
    let e = exp_negative(-z.abs());
    (if z >= 0.0 { 1.0 } else { e }) / (1.0 + e)
}

/// The softmax of a block of scores (a column for each class), with its scratch space.
#[derive(Default)]
pub(crate) struct Softmax {
    /// μ.
    pub probability: Block,
    /// 1 − μ, accurate also when μ is nearly 1: the test for separation depends on those digits.
    pub complement: Block,
    work: Block,
}

impl Softmax {
    /// Fills the probabilities, and turns `scores` into log-probabilities in place.
    pub fn apply(&mut self, scores: &mut Block) {
        let (rows, classes) = (scores.rows(), scores.columns());
        self.probability.reshape(rows, classes);
        self.complement.reshape(rows, classes);
        self.work.reshape(rows, 3);
        // μₖ = e^(zₖ − top) / (1 + rest), where rest sums all the exponentials but one top one.
        let [top, rest, ties] = self.work.columns_mut();
        vectorised! {
            top.copy_from_slice(scores.column(0));
            for k in 1..classes {
                top.iter_mut().zip(scores.column(k)).for_each(|(top, &z)| *top = if z > *top { z } else { *top });
            }
            rest.fill(0.0);
            ties.fill(-1.0);
            for k in 0..classes {
                let (z, e) = (scores.column_mut(k), self.probability.column_mut(k));
                for ((z, e), top) in z.iter_mut().zip(e.iter_mut()).zip(top.iter()) {
                    *z -= top;
                    *e = exp_negative(*z);
                }
                for ((&e, rest), ties) in e.iter().zip(rest.iter_mut()).zip(ties.iter_mut()) {
                    *rest += if e == 1.0 { 0.0 } else { e };
                    *ties += if e == 1.0 { 1.0 } else { 0.0 };
                }
            }
            let (log_total, inverse_total) = (top, ties);
            for ((rest, log_total), inverse) in rest.iter_mut().zip(log_total.iter_mut()).zip(inverse_total.iter_mut()) {
                *rest += *inverse;
                *log_total = ln_1p(*rest);
                *inverse = 1.0 / (1.0 + *rest);
            }
            for k in 0..classes {
                scores.column_mut(k).iter_mut().zip(log_total.iter()).for_each(|(z, log_total)| *z -= log_total);
                let pairs = self.probability.column_mut(k).iter_mut().zip(self.complement.column_mut(k));
                for ((e, complement), (rest, inverse)) in pairs.zip(rest.iter().zip(inverse_total.iter())) {
                    *complement = (rest + (1.0 - *e)) * inverse;
                    *e *= inverse;
                }
            }
        }
    }
}

/// ln Σ eᶻ.
pub(crate) fn log_sum_exp(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let top = values.clone().fold(f64::NEG_INFINITY, f64::max);
    top + values.map(|value| (value - top).exp()).sum::<f64>().ln()
}

/// Φ(z).
pub(crate) fn normal_cdf(z: f64) -> f64 {
    0.5 * statrs::function::erf::erfc(-z / SQRT_2)
}

/// The 97.5% point of Student's t.
pub(crate) fn t_95(degrees: f64) -> f64 {
    // Past 1,000 degrees the first Cornish-Fisher term is exact to 1e-5, and the library's inversion is slow.
    if degrees > 1000.0 {
        return Z_95 + (Z_95.powi(3) + Z_95) / (4.0 * degrees);
    }
    StudentsT::new(0.0, 1.0, degrees).map_or(f64::NAN, |t| t.inverse_cdf(0.975))
}

/// P(χ² ≥ statistic).
pub(crate) fn chi_squared_tail(statistic: f64, degrees: f64) -> f64 {
    ChiSquared::new(degrees).map_or(f64::NAN, |chi| chi.sf(statistic.max(0.0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_and_log_match_the_standard_library() {
        for step in 0..20_000 {
            let x = -f64::from(step) * 0.035_3;
            assert!((exp_negative(x) / x.exp() - 1.0).abs() < 1e-15, "exp({x})");
            for u in [x.exp(), -x + 1e-3] {
                assert!((ln_1p(u) / u.ln_1p() - 1.0).abs() < 1e-15, "ln_1p({u})");
            }
        }
        assert_eq!(
            [exp_negative(0.0), exp_negative(-1e300), exp_negative(f64::NEG_INFINITY), ln_1p(0.0)],
            [1., 0., 0., 0.]
        );
    }

    #[test]
    fn quantiles_match_tables() {
        assert!((t_95(9.0) - 2.262_157_163).abs() < 1e-7);
        assert!((t_95(2000.0) - 1.961_150_826).abs() < 1e-5);
        assert!((chi_squared_tail(3.841_458_821, 1.0) - 0.05).abs() < 1e-9);
    }
}

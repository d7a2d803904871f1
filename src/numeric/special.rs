//! Stable special functions. `exp` and `ln_1p` have no branches or calls, so loops over them
//! vectorise.

use statrs::distribution::{ChiSquared, ContinuousCDF, StudentsT};
use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

/// The 97.5% point of the standard normal distribution.
pub(crate) const Z_95: f64 = 1.959_963_984_540_054;

/// a·b + c. Where the processor has no `FUSED` instruction for it, asking for one would call a slow
/// routine.
#[inline(always)]
fn multiply_add<const FUSED: bool>(a: f64, b: f64, c: f64) -> f64 {
    if FUSED { a.mul_add(b, c) } else { a * b + c }
}

/// Evaluates even and odd powers apart, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<const FUSED: bool, const N: usize>(x: f64, highest_first: [f64; N]) -> f64 {
    let square = x * x;
    let mut odd = highest_first[0];
    let mut even = highest_first[1];
    let mut next = 2;
    while next < N {
        odd = multiply_add::<FUSED>(odd, square, highest_first[next]);
        even = multiply_add::<FUSED>(even, square, highest_first[next + 1]);
        next += 2;
    }
    multiply_add::<FUSED>(odd, x, even)
}

/// eˣ for x ≤ 0, as 2ⁿ·eʳ with |r| ≤ ln 2 / 2. Results under 1e-307 become zero.
#[inline(always)]
pub(crate) fn exp_negative(x: f64) -> f64 {
    exp_with::<false>(x)
}

#[inline(always)]
pub(super) fn exp_with<const FUSED: bool>(x: f64) -> f64 {
    // Adding 1.5·2⁵² rounds to a whole number and leaves it in the low bits.
    const ROUND: f64 = 6_755_399_441_055_744.0;
    // Below this, 2ⁿ has no normal double.
    const UNDERFLOW: f64 = -707.0;
    // ln 2 in two parts, so that n times the first is exact (Cody and Waite).
    const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
    const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
    const TAYLOR: [f64; 14] = {
        let mut terms = [1.0; 14];
        let mut power = 1;
        while power < 14 {
            terms[13 - power] = terms[14 - power] / power as f64;
            power += 1;
        }
        terms
    };
    let rounded = multiply_add::<FUSED>(x, LOG2_E, ROUND);
    let n = rounded - ROUND;
    let r = multiply_add::<FUSED>(n, -LN_2_LOW, multiply_add::<FUSED>(n, -LN_2_HIGH, x));
    let power_of_two = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    if x < UNDERFLOW {
        0.0
    } else {
        polynomial::<FUSED, _>(r, TAYLOR) * power_of_two
    }
}

/// ln(1 + u) for u ≥ 0, as n·ln 2 + 2·atanh(f / (2 + f)) where 1 + u = 2ⁿ(1 + f).
#[inline(always)]
pub(super) fn ln_1p<const FUSED: bool>(u: f64) -> f64 {
    const TWO_TO_52: f64 = 4_503_599_627_370_496.0;
    const ATANH: [f64; 10] = [
        1. / 19.,
        1. / 17.,
        1. / 15.,
        1. / 13.,
        1. / 11.,
        1. / 9.,
        1. / 7.,
        1. / 5.,
        1. / 3.,
        1.,
    ];
    let biased_exponent = ((1.0 + u) * SQRT_2).to_bits() >> 52;
    let n = f64::from_bits(biased_exponent | TWO_TO_52.to_bits()) - (TWO_TO_52 + 1023.0);
    let inverse_power = f64::from_bits(2046u64.wrapping_sub(biased_exponent) << 52);
    let f = u * inverse_power + (inverse_power - 1.0);
    let s = f / (2.0 + f);
    n * LN_2 + 2.0 * s * polynomial::<FUSED, _>(s * s, ATANH)
}

/// σ(z) = 1 / (1 + e⁻ᶻ).
#[inline(always)]
pub(crate) fn sigmoid(z: f64) -> f64 {
    let e = exp_negative(-z.abs());
    (if z >= 0.0 { 1.0 } else { e }) / (1.0 + e)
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
    // Past 1,000 degrees the first Cornish-Fisher term is exact to 1e-5, and the library's
    // inversion is slow.
    const MAX_INVERTED_DEGREES: f64 = 1000.0;
    if degrees > MAX_INVERTED_DEGREES {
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
            for got in [exp_with::<false>(x), exp_with::<true>(x)] {
                assert!((got / x.exp() - 1.0).abs() < 1e-15, "exp({x})");
            }
            for u in [x.exp(), -x + 1e-3] {
                for got in [ln_1p::<false>(u), ln_1p::<true>(u)] {
                    assert!((got / u.ln_1p() - 1.0).abs() < 1e-15, "ln_1p({u})");
                }
            }
        }
        assert_eq!(
            [
                exp_negative(0.0),
                exp_negative(-1e300),
                exp_negative(f64::NEG_INFINITY),
                ln_1p::<false>(0.0)
            ],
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

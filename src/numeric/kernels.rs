//! The register-blocked products that all the arithmetic comes down to.
//!
//! Both operands are short columns that already lie in cache, so unlike a general `gemm` they need no packing, and
//! a symmetric product computes only its triangle.

use super::Block;
use super::simd::arch;
use pulp::{Simd, WithSimd};
use std::ops::Range;

/// Σ aᵢbᵢ.
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    struct Dot<'a>(&'a [f64], &'a [f64]);
    impl WithSimd for Dot<'_> {
        type Output = f64;
        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> f64 {
            let [[sum]] = dots(simd, [self.0], [self.1]);
            sum
        }
    }
    arch().dispatch(Dot(a, b))
}

/// Every dot product of `I` columns with `J` columns, each loaded once.
#[inline(always)]
pub(super) fn dots<S: Simd, const I: usize, const J: usize>(simd: S, a: [&[f64]; I], b: [&[f64]; J]) -> [[f64; J]; I] {
    let length = a[0].len();
    let vectors = length / S::F64_LANES;
    let mut left: [&[S::f64s]; I] = [&[]; I];
    let mut right: [&[S::f64s]; J] = [&[]; J];
    for i in 0..I {
        left[i] = &S::as_simd_f64s(a[i]).0[..vectors];
    }
    for j in 0..J {
        right[j] = &S::as_simd_f64s(b[j]).0[..vectors];
    }
    let mut sums = [[simd.splat_f64s(0.0); J]; I];
    for v in 0..vectors {
        for (sums, left) in sums.iter_mut().zip(left) {
            for (sum, right) in sums.iter_mut().zip(right) {
                // SAFETY: every slice was cut to `vectors` elements above.
                *sum = unsafe { simd.mul_add_e_f64s(*left.get_unchecked(v), *right.get_unchecked(v), *sum) };
            }
        }
    }
    let mut totals = [[0.0; J]; I];
    for i in 0..I {
        for j in 0..J {
            totals[i][j] = simd.reduce_sum_f64s(sums[i][j]);
        }
    }
    for row in vectors * S::F64_LANES..length {
        for i in 0..I {
            for j in 0..J {
                totals[i][j] += a[i][row] * b[j][row];
            }
        }
    }
    totals
}

/// Where a product's entries are added: entry (i, j) goes to `cells[row_of[i] + column_of[j] * stride]`.
pub(super) struct Target<'a> {
    pub cells: &'a mut [f64],
    pub stride: usize,
    pub row_of: Option<&'a [usize]>,
    pub column_of: Option<&'a [usize]>,
}

/// Aᵀ·diag(weights)·B over some columns of B, added to a target. With `upper`, only entries with i ≤ j are.
pub(super) struct Cross<'a> {
    pub a: &'a Block,
    pub b: &'a Block,
    pub b_columns: Range<usize>,
    pub weights: Option<(&'a [f64], &'a mut Block)>,
    pub upper: bool,
    pub target: Target<'a>,
}

impl Cross<'_> {
    /// Columns of A that are kept in the second-level cache while the columns of B go by.
    const PANEL: usize = 120;

    pub fn run(self) {
        arch().dispatch(self);
    }

    #[inline(always)]
    fn blocked<S: Simd, const I: usize, const J: usize>(mut self, simd: S) {
        let (a, b, columns) = (self.a, self.b, self.b_columns.clone());
        for panel in (0..a.columns()).step_by(Self::PANEL) {
            let first = if self.upper { panel } else { columns.start };
            for j0 in (first..columns.end).step_by(J) {
                // A block that overhangs the edge repeats the last column, and the surplus is not stored.
                let mut right: [&[f64]; J] = [&[]; J];
                for (j, column) in right.iter_mut().enumerate() {
                    *column = b.padded((j0 + j).min(columns.end - 1));
                }
                if let Some((weights, scratch)) = &mut self.weights {
                    scratch.reshape(b.rows(), J);
                    for (j, column) in right.iter().enumerate() {
                        for ((out, x), weight) in scratch.column_mut(j).iter_mut().zip(*column).zip(*weights) {
                            *out = x * weight;
                        }
                    }
                    for (j, column) in right.iter_mut().enumerate() {
                        *column = scratch.padded(j);
                    }
                }
                let end = (panel + Self::PANEL).min(if self.upper { j0 + J } else { usize::MAX }).min(a.columns());
                for i0 in (panel..end).step_by(I) {
                    let mut left: [&[f64]; I] = [&[]; I];
                    for (i, column) in left.iter_mut().enumerate() {
                        *column = a.padded((i0 + i).min(end - 1));
                    }
                    let sums = dots(simd, right, left);
                    let target = &mut self.target;
                    for (j, sums) in (j0..columns.end).zip(sums) {
                        let offset = target.column_of.map_or(j - columns.start, |map| map[j]) * target.stride;
                        for (i, sum) in (i0..if self.upper { end.min(j + 1) } else { end }).zip(sums) {
                            target.cells[offset + target.row_of.map_or(i, |map| map[i])] += sum;
                        }
                    }
                }
            }
        }
    }
}

impl WithSimd for Cross<'_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match (self.b_columns.len(), S::REGISTER_COUNT) {
            (..=2, _) => self.blocked::<S, 6, 1>(simd),
            (_, 32..) => self.blocked::<S, 4, 4>(simd),
            _ => self.blocked::<S, 3, 3>(simd),
        }
    }
}

/// Adds AᵀB, over the given columns of B, to the column-major `out`.
pub(crate) fn cross(a: &Block, b: &Block, b_columns: Range<usize>, out: &mut [f64]) {
    let target = Target { cells: out, stride: a.columns(), row_of: None, column_of: None };
    Cross { a, b, b_columns, weights: None, upper: false, target }.run();
}

struct Combine<'a> {
    x: &'a Block,
    weights: &'a [f64],
    out: &'a mut Block,
    first: usize,
}

impl Combine<'_> {
    /// `J` outputs from `k0` on, four vectors of rows at a time.
    #[inline(always)]
    fn outputs<S: Simd, const J: usize>(&mut self, simd: S, k0: usize) {
        let (inputs, stride) = (self.x.columns(), self.x.stride() / S::F64_LANES);
        let mut weights: [&[f64]; J] = [&[]; J];
        for (k, weights) in weights.iter_mut().enumerate() {
            *weights = &self.weights[(k0 + k) * inputs..][..inputs];
        }
        // Trailing zeros are skipped, which halves the work for a triangular matrix.
        let used =
            weights.iter().map(|w| w.iter().rposition(|&w| w != 0.0).map_or(0, |last| last + 1)).max().unwrap_or(0);
        let x = &S::as_simd_f64s(self.x.cells()).0[..inputs * stride];
        let out = S::as_mut_simd_f64s(self.out.cells_mut()).0;
        for row in (0..self.x.padded_rows() / S::F64_LANES).step_by(4) {
            let mut sums = [[simd.splat_f64s(0.0); 4]; J];
            for j in 0..used {
                // SAFETY: j < inputs, and the padded rows are a multiple of four vectors and fewer than the stride.
                let x = unsafe { x.get_unchecked(j * stride + row..j * stride + row + 4) };
                for (sums, weights) in sums.iter_mut().zip(weights) {
                    // SAFETY: j < inputs, the length of each slice of weights.
                    let weight = simd.splat_f64s(unsafe { *weights.get_unchecked(j) });
                    for (sum, &x) in sums.iter_mut().zip(x) {
                        *sum = simd.mul_add_e_f64s(x, weight, *sum);
                    }
                }
            }
            for (k, sums) in sums.iter().enumerate() {
                out[(self.first + k0 + k) * stride + row..][..4].copy_from_slice(sums);
            }
        }
    }
}

impl WithSimd for Combine<'_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let outputs = self.weights.len() / self.x.columns();
        let mut k = 0;
        while k < outputs {
            k += match (outputs - k, S::REGISTER_COUNT) {
                (5.., 32..) => (self.outputs::<S, 5>(simd, k), 5).1,
                (2.., _) => (self.outputs::<S, 2>(simd, k), 2).1,
                _ => (self.outputs::<S, 1>(simd, k), 1).1,
            };
        }
    }
}

/// Shapes `out` to hold `zeros` columns of zeros and then XW, where `weights` is W in column-major order.
pub(crate) fn combine(x: &Block, weights: &[f64], zeros: usize, out: &mut Block) {
    out.reshape(x.rows(), zeros + weights.len() / x.columns());
    (0..zeros).for_each(|k| out.column_mut(k).fill(0.0));
    arch().dispatch(Combine { x, weights, out, first: zeros });
}

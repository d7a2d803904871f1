//! The register-blocked products that all the arithmetic comes down to.
//!
//! Both operands are short columns that already lie in cache, so unlike a general `gemm` they need
//! no packing, and a symmetric product computes only its triangle.

use super::Block;
use super::simd::arch;
use crate::base::Control;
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
pub(super) fn dots<S: Simd, const I: usize, const J: usize>(
    simd: S,
    a: [&[f64]; I],
    b: [&[f64]; J],
) -> [[f64; J]; I] {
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
                *sum = unsafe {
                    simd.mul_add_e_f64s(*left.get_unchecked(v), *right.get_unchecked(v), *sum)
                };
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

/// Where a product's entries are added: entry (i, j) goes to
/// `cells[row_of[i] + column_of[j] * stride]`.
pub(super) struct Target<'a> {
    pub cells: &'a mut [f64],
    pub stride: usize,
    pub row_of: Option<&'a [usize]>,
    pub column_of: Option<&'a [usize]>,
}

/// Aᵀ·diag(weights)·B over some columns of B, added to a target. With `upper`, only entries with i
/// ≤ j are.
pub(super) struct Cross<'a> {
    pub a: &'a Block,
    pub b: &'a Block,
    pub b_columns: Range<usize>,
    pub weights: Option<(&'a [f64], &'a mut Block)>,
    pub upper: bool,
    /// Once this is stopped the product is left unfinished, so the caller must check it before
    /// using the sums.
    pub control: &'a Control,
    pub target: Target<'a>,
}

impl Cross<'_> {
    /// Cells of A that are kept in the second-level cache while the columns of B go by.
    const PANEL_CELLS: usize = 120 * 256;

    pub fn run(self) {
        arch().dispatch(self);
    }

    #[inline(always)]
    fn blocked<S: Simd, const I: usize, const J: usize>(mut self, simd: S) {
        let a = self.a;
        let b = self.b;
        let columns = self.b_columns.clone();
        let panel_width = (Self::PANEL_CELLS / a.padded_rows().max(1)).next_multiple_of(I * J);
        for panel in (0..a.columns()).step_by(panel_width) {
            if self.control.check().is_err() {
                return;
            }
            let first = if self.upper { panel } else { columns.start };
            for j0 in (first..columns.end).step_by(J) {
                // A block that overhangs the edge repeats the last column, and the surplus is not
                // stored.
                let mut right: [&[f64]; J] = [&[]; J];
                for (j, column) in right.iter_mut().enumerate() {
                    *column = b.padded((j0 + j).min(columns.end - 1));
                }
                if let Some((weights, scratch)) = &mut self.weights {
                    scratch.reshape(b.rows(), J);
                    for (j, column) in right.iter().enumerate() {
                        for ((out, x), weight) in
                            scratch.column_mut(j).iter_mut().zip(*column).zip(*weights)
                        {
                            *out = x * weight;
                        }
                    }
                    for (j, column) in right.iter_mut().enumerate() {
                        *column = scratch.padded(j);
                    }
                }
                let end = (panel + panel_width)
                    .min(if self.upper { j0 + J } else { usize::MAX })
                    .min(a.columns());
                for i0 in (panel..end).step_by(I) {
                    let mut left: [&[f64]; I] = [&[]; I];
                    for (i, column) in left.iter_mut().enumerate() {
                        *column = a.padded((i0 + i).min(end - 1));
                    }
                    // Without the black box, the compiler works out these addresses again in the
                    // innermost loop.
                    let sums = dots(simd, right, std::hint::black_box(left));
                    let target = &mut self.target;
                    for (j, sums) in (j0..columns.end).zip(sums) {
                        let offset = target.column_of.map_or(j - columns.start, |map| map[j])
                            * target.stride;
                        for (i, sum) in
                            (i0..if self.upper { end.min(j + 1) } else { end }).zip(sums)
                        {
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
            _ => self.blocked::<S, 3, 4>(simd),
        }
    }
}

/// Adds AᵀB, over the given columns of B, to the column-major `out`.
pub(crate) fn cross(a: &Block, b: &Block, b_columns: Range<usize>, out: &mut [f64]) {
    let target = Target {
        cells: out,
        stride: a.columns(),
        row_of: None,
        column_of: None,
    };
    Cross {
        a,
        b,
        b_columns,
        weights: None,
        upper: false,
        control: &Control::default(),
        target,
    }
    .run();
}

/// XW, where `weights` is W in column-major order. With `SQUARED`, each row's |xW|² is added to
/// column `first` of `out`; otherwise XW is written from that column on.
struct Combine<'a, const SQUARED: bool> {
    x: &'a Block,
    weights: &'a [f64],
    out: &'a mut Block,
    first: usize,
}

/// Rows are taken this many vectors at a time.
const STRIP: usize = 4;

impl<const SQUARED: bool> Combine<'_, SQUARED> {
    /// `J` outputs from `k0` on, from the first `used` inputs, for the strip that starts at vector
    /// `row`.
    #[inline(always)]
    fn outputs<S: Simd, const J: usize>(&mut self, simd: S, row: usize, k0: usize, used: usize) {
        let inputs = self.x.columns();
        let stride = self.x.stride() / S::F64_LANES;
        let weights = &self.weights[k0 * inputs..][..J * inputs];
        let x = &S::as_simd_f64s(self.x.cells()).0[..inputs * stride];
        let mut sums = [[simd.splat_f64s(0.0); STRIP]; J];
        for j in 0..used {
            let mut factors = [simd.splat_f64s(0.0); J];
            for (k, factor) in factors.iter_mut().enumerate() {
                // SAFETY: j < inputs and k < J, and there are J·inputs weights.
                *factor = simd.splat_f64s(unsafe { *weights.get_unchecked(k * inputs + j) });
            }
            for v in 0..STRIP {
                // SAFETY: j < inputs, and the padded rows are whole strips and fewer than the
                // stride.
                let x = unsafe { *x.get_unchecked(j * stride + row + v) };
                for (sums, factor) in sums.iter_mut().zip(factors) {
                    sums[v] = simd.mul_add_e_f64s(x, factor, sums[v]);
                }
            }
        }
        let out = S::as_mut_simd_f64s(self.out.cells_mut()).0;
        for (k, sums) in sums.into_iter().enumerate() {
            let column = if SQUARED {
                self.first
            } else {
                self.first + k0 + k
            };
            for (out, sum) in out[column * stride + row..][..STRIP].iter_mut().zip(sums) {
                *out = if SQUARED {
                    simd.mul_add_e_f64s(sum, sum, *out)
                } else {
                    sum
                };
            }
        }
    }

    /// Makes the outputs `group_size` at a time. Their trailing zeros are skipped, which halves the
    /// work for a triangular matrix.
    #[inline(always)]
    fn grouped<S: Simd>(mut self, simd: S, group_size: usize) {
        let inputs = self.x.columns();
        let used = |w: &[f64]| w.iter().rposition(|&w| w != 0.0).map_or(0, |last| last + 1);
        let group = |all: &[f64]| {
            (
                all.len() / inputs,
                all.chunks(inputs).map(used).max().unwrap_or(0),
            )
        };
        let groups: Vec<(usize, usize)> = self
            .weights
            .chunks(group_size * inputs)
            .map(group)
            .collect();
        // A strip stays in the nearest cache while all the outputs are made from it.
        for row in (0..self.x.padded_rows() / S::F64_LANES).step_by(STRIP) {
            for (number, &(outputs, used)) in groups.iter().enumerate() {
                match outputs {
                    5 if group_size == 5 => {
                        self.outputs::<S, 5>(simd, row, number * group_size, used)
                    }
                    4 if group_size == 5 => {
                        self.outputs::<S, 4>(simd, row, number * group_size, used)
                    }
                    3 => self.outputs::<S, 3>(simd, row, number * group_size, used),
                    2 => self.outputs::<S, 2>(simd, row, number * group_size, used),
                    _ => self.outputs::<S, 1>(simd, row, number * group_size, used),
                }
            }
        }
    }
}

impl<const SQUARED: bool> WithSimd for Combine<'_, SQUARED> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        self.grouped(simd, if S::REGISTER_COUNT >= 32 { 5 } else { 3 });
    }
}

/// Shapes `out` to hold `zeros` columns of zeros and then XW, where `weights` is W in column-major
/// order.
pub(crate) fn combine(x: &Block, weights: &[f64], zeros: usize, out: &mut Block) {
    out.reshape(x.rows(), zeros + weights.len() / x.columns());
    for k in 0..zeros {
        out.column_mut(k).fill(0.0);
    }
    arch().dispatch(Combine::<false> {
        x,
        weights,
        out,
        first: zeros,
    });
}

/// Shapes `out` to hold each row's |xW|².
pub(super) fn squared_norms(x: &Block, weights: &[f64], out: &mut Block) {
    out.reshape(x.rows(), 1);
    out.column_mut(0).fill(0.0);
    arch().dispatch(Combine::<true> {
        x,
        weights,
        out,
        first: 0,
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Matrix;

    fn block_of(matrix: &Matrix) -> Block {
        let mut block = Block::default();
        block.reshape(matrix.nrows(), matrix.ncols());
        for j in 0..matrix.ncols() {
            block
                .column_mut(j)
                .copy_from_slice(matrix.column(j).as_slice());
        }
        block
    }

    /// A processor runs only the blocking that suits its registers, so this runs them all, on whole
    /// numbers.
    #[test]
    fn every_blocking_gives_the_plain_product() {
        let simd = pulp::Scalar::new();
        let numbers = |i: usize, j: usize| ((i * i + 7 * j + i * j) % 13) as f64 - 6.0;
        for (rows, width, outputs) in [(1, 1, 1), (37, 9, 4), (512, 70, 13), (100, 14, 14)] {
            let x = Matrix::from_fn(rows, width, numbers);
            let w = Matrix::from_fn(width, outputs, numbers).upper_triangle();
            let block = block_of(&x);
            let product = &x * &w;
            for group_size in [3, 5] {
                let mut out = block_of(&Matrix::zeros(rows, outputs + 1));
                Combine::<true> {
                    x: &block,
                    weights: w.as_slice(),
                    out: &mut out,
                    first: 0,
                }
                .grouped(simd, group_size);
                Combine::<false> {
                    x: &block,
                    weights: w.as_slice(),
                    out: &mut out,
                    first: 1,
                }
                .grouped(simd, group_size);
                assert_eq!(
                    out.column(0),
                    product.component_mul(&product).column_sum().as_slice()
                );
                assert!((0..outputs).all(|k| out.column(k + 1) == product.column(k).as_slice()));
            }
            let blockings: [fn(Cross, pulp::Scalar); 3] = [
                |cross, simd| cross.blocked::<_, 6, 1>(simd),
                |cross, simd| cross.blocked::<_, 4, 4>(simd),
                |cross, simd| cross.blocked::<_, 3, 4>(simd),
            ];
            for run in blockings {
                let mut gram = Matrix::zeros(width, width);
                let target = Target {
                    cells: gram.as_mut_slice(),
                    stride: width,
                    row_of: None,
                    column_of: None,
                };
                run(
                    Cross {
                        a: &block,
                        b: &block,
                        b_columns: 0..width,
                        weights: None,
                        upper: true,
                        control: &Control::default(),
                        target,
                    },
                    simd,
                );
                assert_eq!(gram, x.tr_mul(&x).upper_triangle());
            }
        }
    }
}

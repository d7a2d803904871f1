//! A = UᵀU, skipping each column that the earlier ones determine. That is R's rule for aliased
//! terms, and the reason for not using a library's factorisation, which either fails or reorders.

use super::kernels::dots;
use super::simd::arch;
use super::{Matrix, Vector, dot, vectorised};
use crate::base::{Control, Result};
use pulp::{Simd, WithSimd};

/// Columns factored together, so that each earlier column is loaded once for all of them.
const PANEL: usize = 4;

#[derive(Clone)]
pub(crate) struct Cholesky {
    /// U in the upper triangle. A skipped column has a zero row.
    upper: Matrix,
    /// 1/Uⱼⱼ, or zero for a skipped column.
    inverse_diagonal: Vec<f64>,
    /// The least share of a column's variance that the earlier columns left unexplained.
    pub smallest_pivot: f64,
}

/// Forward substitution on a panel of columns, against the finished columns before it.
struct Eliminate<'a> {
    finished: &'a [f64],
    panel: &'a mut [f64],
    inverse_diagonal: &'a [f64],
    size: usize,
}

impl WithSimd for Eliminate<'_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let size = self.size;
        let columns = self.panel.len() / self.size;
        for i0 in (0..self.inverse_diagonal.len()).step_by(PANEL) {
            let mut earlier: [&[f64]; PANEL] = [&[]; PANEL];
            let mut current: [&[f64]; PANEL] = [&[]; PANEL];
            for offset in 0..PANEL {
                earlier[offset] = &self.finished[(i0 + offset) * size..][..i0];
                current[offset] = &self.panel[offset.min(columns - 1) * size..][..i0];
            }
            let sums = dots(simd, current, earlier);
            for (column, sums) in self.panel.chunks_exact_mut(size).zip(sums) {
                for (i, sum) in (i0..).zip(sums) {
                    let near: f64 = (i0..i)
                        .map(|k| self.finished[i * size + k] * column[k])
                        .sum();
                    column[i] = (column[i] - sum - near) * self.inverse_diagonal[i];
                }
            }
        }
    }
}

impl Cholesky {
    /// A column counts as determined by the earlier ones when they leave less than this share of
    /// its variance.
    pub const ALIASED: f64 = 1e-11;
    /// Below this share a pivot is rounding error.
    pub const SINGULAR: f64 = 1e-14;

    /// Factors the symmetric `matrix`, skipping the columns whose pivot is under `tolerance` times
    /// their diagonal.
    pub fn new(matrix: Matrix, tolerance: f64, control: &Control) -> Result<Self> {
        let size = matrix.nrows();
        let mut factor = Self {
            upper: matrix,
            inverse_diagonal: Vec::with_capacity(size),
            smallest_pivot: 1.0,
        };
        for j0 in (0..size).step_by(PANEL) {
            control.check()?;
            let (finished, rest) = factor.upper.as_mut_slice().split_at_mut(j0 * size);
            let panel = &mut rest[..PANEL.min(size - j0) * size];
            arch().dispatch(Eliminate {
                finished,
                panel,
                inverse_diagonal: &factor.inverse_diagonal,
                size,
            });
            for j in j0..(j0 + PANEL).min(size) {
                for i in j0..j {
                    factor.upper[(i, j)] = (factor.upper[(i, j)]
                        - dot(factor.above(i), &factor.above(j)[..i]))
                        * factor.inverse_diagonal[i];
                }
                let diagonal = factor.upper[(j, j)];
                let pivot = diagonal - dot(factor.above(j), factor.above(j));
                let kept = diagonal > 0.0 && pivot > tolerance * diagonal;
                factor.smallest_pivot =
                    factor
                        .smallest_pivot
                        .min(if kept { pivot / diagonal } else { 0.0 });
                factor
                    .inverse_diagonal
                    .push(if kept { 1.0 / pivot.sqrt() } else { 0.0 });
            }
        }
        Ok(factor)
    }

    pub fn size(&self) -> usize {
        self.upper.nrows()
    }

    /// Column `j` of U above the diagonal.
    fn above(&self, j: usize) -> &[f64] {
        &self.upper.as_slice()[j * self.size()..][..j]
    }

    /// The columns that were not skipped.
    pub fn independent(&self) -> Vec<usize> {
        (0..self.size())
            .filter(|&j| self.inverse_diagonal[j] > 0.0)
            .collect()
    }

    /// Each column's variance that the earlier ones leave unexplained, which is zero for a skipped
    /// column.
    pub fn pivots(&self) -> Vec<f64> {
        self.inverse_diagonal
            .iter()
            .map(|&d| if d > 0.0 { d.powi(-2) } else { 0.0 })
            .collect()
    }

    pub fn is_full_rank(&self) -> bool {
        self.smallest_pivot > 0.0
    }

    /// ln det A over the independent columns.
    pub fn log_determinant(&self) -> f64 {
        -2.0 * self
            .inverse_diagonal
            .iter()
            .filter(|&&d| d > 0.0)
            .map(|d| d.ln())
            .sum::<f64>()
    }

    /// x ← U⁻¹x, for as many leading columns as `x` is long.
    fn back_substitute(&self, x: &mut [f64]) {
        vectorised!(for j in (0..x.len()).rev() {
            x[j] *= self.inverse_diagonal[j];
            let value = x[j];
            for (x, u) in x.iter_mut().zip(self.above(j)) {
                *x -= value * u;
            }
        });
    }

    /// The slopes of column `j`'s regression on the earlier columns, with zeros for skipped ones.
    pub fn regression(&self, j: usize) -> Vec<f64> {
        let mut slopes = self.above(j).to_vec();
        self.back_substitute(&mut slopes);
        slopes
    }

    /// Uᵀ, which times its transpose is A.
    pub fn lower(&self) -> Matrix {
        let mut lower = self.upper.upper_triangle().transpose();
        lower.set_diagonal(&Vector::from_vec(self.pivots()).map(f64::sqrt));
        lower
    }

    /// A⁻¹b, with zeros for the skipped columns.
    pub fn solve(&self, b: &Vector) -> Vector {
        let mut solution = b.clone();
        let x = solution.as_mut_slice();
        for j in 0..x.len() {
            x[j] = (x[j] - dot(self.above(j), &x[..j])) * self.inverse_diagonal[j];
        }
        self.back_substitute(x);
        solution
    }

    /// The upper triangular U⁻¹. It whitens: xᵀA⁻¹x = |xᵀU⁻¹|².
    pub fn whitener(&self, control: &Control) -> Result<Matrix> {
        let size = self.size();
        let mut inverse = Matrix::identity(size, size);
        for (j, column) in inverse
            .as_mut_slice()
            .chunks_exact_mut(size.max(1))
            .enumerate()
        {
            control.check()?;
            self.back_substitute(&mut column[..=j]);
        }
        Ok(inverse)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solves_and_skips_dependent_columns() -> Result<()> {
        let mut x = Matrix::from_fn(60, 23, |i, j| {
            ((i * i * 7 + j * j * 13 + i * j) % 31) as f64 - 15.0
        });
        let a = x.tr_mul(&x);
        let b = Vector::from_fn(23, |j, _| j as f64);
        let factor = Cholesky::new(a.clone(), Cholesky::ALIASED, &Control::default())?;
        assert!((&a * factor.solve(&b) - b).amax() < 1e-9);
        assert!((factor.log_determinant() - a.determinant().ln()).abs() < 1e-9);
        let whitener = factor.whitener(&Control::default())?;
        assert!((whitener.tr_mul(&a) * &whitener).is_identity(1e-10));

        let dependent = x.column(1) * 2.0 - x.column(5);
        x.set_column(9, &dependent);
        let factor = Cholesky::new(x.tr_mul(&x), Cholesky::ALIASED, &Control::default())?;
        assert_eq!(
            factor.independent(),
            (0..23).filter(|&j| j != 9).collect::<Vec<_>>()
        );
        Ok(())
    }
}

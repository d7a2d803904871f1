//! Products of large matrices, in blocks so that they can be stopped.

use super::Matrix;
use crate::base::{Control, Result};

/// The multiply-adds between two looks at the control: some tens of milliseconds.
const WORK_PER_BLOCK: usize = 1 << 29;
/// With fewer columns, packing the left matrix for each block would cost more than the block's
/// product.
const MIN_BLOCK_COLUMNS: usize = 32;

/// left · right.
pub(crate) fn product(left: &Matrix, right: &Matrix, control: &Control) -> Result<Matrix> {
    let mut result = Matrix::zeros(left.nrows(), right.ncols());
    let block = (WORK_PER_BLOCK / left.len().max(1)).max(MIN_BLOCK_COLUMNS);
    for first in (0..right.ncols()).step_by(block) {
        control.check()?;
        let columns = block.min(right.ncols() - first);
        result
            .columns_mut(first, columns)
            .gemm(1.0, left, &right.columns(first, columns), 0.0);
    }
    Ok(result)
}

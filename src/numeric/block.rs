//! Cache-sized scratch columns, aligned and padded so that the kernels need no remainder loops.

use bytemuck::{Pod, Zeroable};
use std::cell::RefCell;

/// Columns are padded with zeros to a multiple of this: four of the widest vectors.
pub(super) const PADDING: usize = 32;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([f64; LINE]);

// SAFETY: eight doubles fill the 64 bytes exactly, and every bit pattern is a double.
unsafe impl Zeroable for CacheLine {}
// SAFETY: as above.
unsafe impl Pod for CacheLine {}

/// A small column-major matrix that is reused from tile to tile.
#[derive(Clone, Default)]
pub(crate) struct Block {
    lines: Vec<CacheLine>,
    rows: usize,
    columns: usize,
}

/// The doubles in a cache line.
const LINE: usize = 8;
/// The most dropped blocks whose memory a thread keeps for reuse.
const MAX_SPARES: usize = 12;
/// The largest block that is kept, in cache lines: 256 kB.
const MAX_SPARE_SIZE: usize = 1 << 12;

thread_local! {
    /// Memory of blocks that were dropped. On a small table, getting it afresh is a fifth of a
    /// pass.
    static SPARES: RefCell<Vec<Vec<CacheLine>>> = const { RefCell::new(Vec::new()) };
}

impl Drop for Block {
    fn drop(&mut self) {
        if (1..=MAX_SPARE_SIZE).contains(&self.lines.len()) {
            SPARES.with_borrow_mut(|spares| {
                spares.push(std::mem::take(&mut self.lines));
                spares.drain(..spares.len().saturating_sub(MAX_SPARES));
            });
        }
    }
}

/// The smallest spare buffer with at least `needed` cache lines, or else a new one.
fn lines_for(needed: usize) -> Vec<CacheLine> {
    SPARES.with_borrow_mut(|spares| {
        let best = (0..spares.len())
            .filter(|&i| spares[i].len() >= needed)
            .min_by_key(|&i| spares[i].len());
        best.map_or_else(
            || vec![CacheLine::zeroed(); needed],
            |best| spares.remove(best),
        )
    })
}

impl Block {
    /// Takes a new shape. The cells hold leftovers; only the padding is cleared.
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        if (rows, columns) == (self.rows, self.columns) {
            return;
        }
        self.rows = rows;
        self.columns = columns;
        let stride = self.stride();
        let padded = self.padded_rows();
        if self.lines.len() < stride * columns / LINE {
            self.lines = lines_for(stride * columns / LINE);
        }
        for column in self.cells_mut().chunks_exact_mut(stride).take(columns) {
            column[rows..padded].fill(0.0);
        }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    #[inline(always)]
    pub(super) fn padded_rows(&self) -> usize {
        self.rows.next_multiple_of(PADDING)
    }

    /// One extra cache line keeps the columns from all mapping to the same cache sets.
    #[inline(always)]
    pub(super) fn stride(&self) -> usize {
        self.padded_rows() + LINE
    }

    #[inline(always)]
    pub(super) fn cells(&self) -> &[f64] {
        bytemuck::cast_slice(&self.lines)
    }

    #[inline(always)]
    pub(super) fn cells_mut(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }

    #[inline(always)]
    pub(super) fn padded(&self, column: usize) -> &[f64] {
        &self.cells()[column * self.stride()..][..self.padded_rows()]
    }

    #[inline(always)]
    pub fn column(&self, column: usize) -> &[f64] {
        &self.cells()[column * self.stride()..][..self.rows]
    }

    #[inline(always)]
    pub fn column_mut(&mut self, column: usize) -> &mut [f64] {
        let start = column * self.stride();
        let rows = self.rows;
        &mut self.cells_mut()[start..][..rows]
    }

    /// The first `N` columns at once.
    #[inline(always)]
    pub fn columns_mut<const N: usize>(&mut self) -> [&mut [f64]; N] {
        self.columns_from(0)
    }

    #[inline(always)]
    pub(super) fn columns_from<const N: usize>(&mut self, first: usize) -> [&mut [f64]; N] {
        let stride = self.stride();
        let rows = self.rows;
        let mut columns = self.cells_mut()[first * stride..].chunks_exact_mut(stride);
        std::array::from_fn(|_| &mut columns.next().expect("the block has N columns")[..rows])
    }
}

//! Passes over the rows. The split into pieces depends only on the size of the job and the pieces
//! merge in a fixed order, so the number of threads never changes a digit.

use super::block::PADDING;
use super::{Design, Matrix, Rows, Tile, map_pieces, symmetrise};
use crate::base::{Control, Result, ensure, memory};

use std::ops::Range;

/// Enough for memory to stream each column, and few enough that a usual tile stays in the
/// second-level cache.
pub(super) const TILE_ROWS: usize = 512;
/// The least work worth handing to another thread, in multiply-adds.
const WORK_PER_PIECE: usize = 3_000_000;
/// A large job may always be cut into this many pieces, however wide its sums are.
const FEW_PIECES: usize = 4;
/// Enough pieces to keep the threads of a large machine evenly busy.
const MAX_PIECES: usize = 64;
/// What reading a number from memory costs, in multiply-adds.
const READ_COST: usize = 12;
/// What a row costs whatever its width, as for its exponentials, in multiply-adds.
const ROW_COST: usize = 200;
/// A piece's tile and sums must be allocated, cleared and merged. That stays small beside its
/// products if it has this many rows for each column of the design.
const MIN_ROWS_PER_COLUMN: usize = 8;
/// Likewise for each product with a column, since each has sums of its own.
const MIN_ROWS_PER_PRODUCT: usize = 24;
/// A copy of this many numbers, 8 MB, is always affordable.
const SMALL_COPY: usize = 1 << 20;
/// So is a copy of the rows if the table has this many times as many.
const MIN_TABLE_TO_COPY_RATIO: usize = 6;

/// Some rows of a design: what every pass runs over.
#[derive(Clone, Copy)]
pub(crate) struct Data<'a> {
    pub design: &'a Design,
    pub rows: &'a Rows,
    pub control: &'a Control,
}

/// Some rows that are read many times, with the design to read them by.
pub(crate) struct Subset {
    pub design: Design,
    pub rows: Rows,
}

impl Subset {
    pub fn data<'a>(&'a self, control: &'a Control) -> Data<'a> {
        Data {
            design: &self.design,
            rows: &self.rows,
            control,
        }
    }
}

impl<'a> Data<'a> {
    pub fn with_design<'b>(self, design: &'b Design) -> Data<'b>
    where
        'a: 'b,
    {
        Data { design, ..self }
    }

    pub fn with_rows<'b>(self, rows: &'b Rows) -> Data<'b>
    where
        'a: 'b,
    {
        Data { rows, ..self }
    }

    /// What one row costs in a pass that does `products` multiply-adds with each of its numbers.
    pub fn row_cost(self, products: usize) -> usize {
        self.design.dense_width() * (READ_COST + products) + ROW_COST
    }

    /// The number of rows in each piece of a pass.
    fn piece_rows(self, products: usize) -> usize {
        let rows = self.rows.len();
        let width = self.design.dense_width();
        let min_rows =
            (MIN_ROWS_PER_COLUMN * width).max(MIN_ROWS_PER_PRODUCT * products.min(width));
        let max_pieces = (rows / min_rows)
            .clamp(FEW_PIECES, MAX_PIECES)
            .min(rows / (2 * TILE_ROWS));
        let pieces = (rows * self.row_cost(products) / WORK_PER_PIECE)
            .min(max_pieces)
            .max(1);
        rows.div_ceil(pieces).next_multiple_of(PADDING).max(1)
    }

    /// Runs `piece` on consecutive ranges of positions in parallel, and merges the results in
    /// order.
    pub(super) fn reduce<A: Send>(
        self,
        products: usize,
        piece: &(dyn Fn(Range<usize>) -> Result<A> + Sync),
        merge: &(dyn Fn(&mut A, A) + Sync),
    ) -> Result<A> {
        fn halve<A: Send>(
            range: Range<usize>,
            size: usize,
            piece: &(dyn Fn(Range<usize>) -> Result<A> + Sync),
            merge: &(dyn Fn(&mut A, A) + Sync),
        ) -> Result<A> {
            if range.len() <= size {
                return piece(range);
            }
            let middle = range.start + range.len().div_ceil(size) / 2 * size;
            let (left, right) = rayon::join(
                || halve(range.start..middle, size, piece, merge),
                || halve(middle..range.end, size, piece, merge),
            );
            let mut left = left?;
            merge(&mut left, right?);
            Ok(left)
        }
        halve(0..self.rows.len(), self.piece_rows(products), piece, merge)
    }

    fn for_each_tile(self, range: Range<usize>, visit: &mut dyn FnMut(&Tile)) -> Result<()> {
        #[cfg(test)]
        self.control.count_rows(range.len());
        let mut tile = Tile::new(self.design, self.control);
        for start in range.clone().step_by(TILE_ROWS) {
            self.control.check()?;
            let positions = start..(start + TILE_ROWS).min(range.end);
            tile.labels = &self.rows.labels()[positions.clone()];
            tile.weights = self
                .rows
                .weights()
                .map(|weights| &weights[positions.clone()]);
            tile.load(self.rows.index(), positions, self.design.centre());
            visit(&tile);
        }
        // A stop may have cut the last tile's products short.
        self.control.check()
    }

    /// Adds every tile into sums that start as `start()`. `S` is scratch space; `products` is as in
    /// [`Self::row_cost`].
    pub fn fold<A: Send, S: Default>(
        self,
        products: usize,
        start: impl Fn() -> A + Sync,
        add: impl Fn(&mut A, &mut S, &Tile) + Sync,
        merge: impl Fn(&mut A, A) + Sync,
    ) -> Result<A> {
        let piece = |range| {
            self.control.check()?;
            let mut sums = start();
            let mut scratch = S::default();
            self.for_each_tile(range, &mut |tile| add(&mut sums, &mut scratch, tile))?;
            Ok(sums)
        };
        self.reduce(products, &piece, &merge)
    }

    /// [`Self::fold`] for sums that are a flat list of `length` numbers.
    pub fn sum<S: Default>(
        self,
        products: usize,
        length: usize,
        add: impl Fn(&mut [f64], &mut S, &Tile) + Sync,
    ) -> Result<Vec<f64>> {
        self.fold(
            products,
            || zeros(length),
            |sums, scratch, tile| add(sums, scratch, tile),
            |sums, more| add_to(sums, &more),
        )
    }

    /// Makes `width` numbers for each row, in row-major order.
    pub fn map<S: Default>(
        self,
        products: usize,
        width: usize,
        write: impl Fn(&mut [f64], &mut S, &Tile) + Sync,
    ) -> Result<Vec<f64>> {
        let mut all = vec![0.0; self.rows.len() * width];
        let size = self.piece_rows(products);
        let piece = |number: usize, mut out: &mut [f64]| {
            let mut scratch = S::default();
            self.for_each_tile(
                number * size..number * size + out.len() / width,
                &mut |tile| {
                    write(
                        out.split_off_mut(..tile.rows() * width)
                            .expect("the piece holds its tiles"),
                        &mut scratch,
                        tile,
                    );
                },
            )
        };
        map_pieces(&mut all, size * width, piece)
            .into_iter()
            .collect::<Result<()>>()?;
        Ok(all)
    }

    /// These rows, copied together if they are scattered and the copy is small: in itself, or
    /// beside a table of `table_rows`.
    pub fn compact(self, table_rows: usize) -> Subset {
        let is_small = self.rows.len() * self.design.dense_width() <= SMALL_COPY
            || MIN_TABLE_TO_COPY_RATIO * self.rows.len() <= table_rows;
        let bytes = (size_of::<f64>() * self.rows.len() * self.design.dense_width()) as f64;
        let fits = || memory::claim(bytes, "a copy of the rows", "they are read in place").is_ok();
        match self.rows.index() {
            Some(index) if is_small && !index.is_empty() && fits() => Subset {
                design: self.design.gathered(index),
                rows: self.rows.renumbered(),
            },
            _ => Subset {
                design: self.design.clone(),
                rows: self.rows.clone(),
            },
        }
    }

    /// XᵀWX, with the rows' weights in W.
    pub fn gram(self) -> Result<Matrix> {
        let width = self.design.width();
        let cells = self.sum(width / 2, width * width, |sums, (), tile| {
            tile.add_gram(tile.weights, sums, width)
        })?;
        ensure_finite(&cells)?;
        let mut gram = Matrix::from_vec(width, width, cells);
        symmetrise(&mut gram);
        Ok(gram)
    }

    /// X itself. Only for few rows.
    pub fn to_matrix(self) -> Matrix {
        let rows: Vec<u32> = (0..self.rows.len())
            .map(|position| self.rows.row(position) as u32)
            .collect();
        let mut matrix = Matrix::zeros(rows.len(), self.design.width());
        for (column, values) in matrix
            .as_mut_slice()
            .chunks_mut(rows.len().max(1))
            .enumerate()
        {
            self.design
                .read(column, super::Pick::Scattered(&rows), values);
        }
        matrix
    }
}

/// A vector of zeros, written out on purpose. `vec![0.0; n]` gets untouched pages, and adding to
/// one of those causes two page faults: one to read and one to write.
pub(super) fn zeros(length: usize) -> Vec<f64> {
    let mut zeros = std::hint::black_box(Vec::with_capacity(length));
    zeros.resize(length, 0.0);
    zeros
}

pub(super) fn add_to(sums: &mut [f64], more: &[f64]) {
    for (sum, more) in sums.iter_mut().zip(more) {
        *sum += more;
    }
}

/// Fails if a sum of squares overflowed.
pub(super) fn ensure_finite(sums: &[f64]) -> Result<()> {
    ensure!(
        sums.iter().all(|sum| sum.is_finite()),
        "a term is too large to square (past 1e150); rescale it with `derive`, or lower the degree"
    );
    Ok(())
}

//! Passes over the rows. The split into pieces depends only on the size of the job and the pieces merge in a fixed
//! order, so the number of threads never changes a digit.

use super::{Design, Matrix, Rows, Tile, symmetrise};
use crate::base::{Control, Result};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The least work worth handing to another thread, in multiply-adds.
const WORK_PER_PIECE: usize = 3_000_000;
const MOST_PIECES: usize = 64;
/// What reading a number from memory costs, in multiply-adds.
const READ_COST: usize = 12;

/// Some rows of a design: what every pass runs over.
#[derive(Clone, Copy)]
pub(crate) struct Data<'a> {
    pub design: &'a Design,
    pub rows: &'a Rows,
    pub control: &'a Control,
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

    pub(super) fn tile_rows(self) -> usize {
        if self.design.dense_width() <= 160 { 512 } else { 256 }
    }

    /// What one row costs in a pass that does `products` multiply-adds with each of its numbers.
    pub fn row_cost(self, products: usize) -> usize {
        self.design.dense_width() * (READ_COST + products) + 200
    }

    fn piece_rows(self, products: usize) -> usize {
        let (rows, tile) = (self.rows.len(), self.tile_rows());
        // A piece's sums are cleared and merged, which must stay small beside its products.
        let pieces = (rows * self.row_cost(products) / WORK_PER_PIECE).min(rows / (2 * tile)).clamp(1, MOST_PIECES);
        rows.div_ceil(pieces).next_multiple_of(32).max(1)
    }

    /// Runs `piece` on consecutive ranges of positions in parallel, and merges the results in order.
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
        let mut tile = Tile::new(self.design);
        for start in range.clone().step_by(self.tile_rows()) {
            self.control.check()?;
            let positions = start..(start + self.tile_rows()).min(range.end);
            tile.labels = &self.rows.labels()[positions.clone()];
            tile.weights = self.rows.weights().map(|weights| &weights[positions.clone()]);
            tile.load(self.rows.index(), positions, self.design.centre());
            visit(&tile);
        }
        Ok(())
    }

    /// Adds every tile into sums that start as `start()`. `S` is scratch space; `products` is as in [`Self::row_cost`].
    pub fn fold<A: Send, S: Default>(
        self,
        products: usize,
        start: impl Fn() -> A + Sync,
        add: impl Fn(&mut A, &mut S, &Tile) + Sync,
        merge: impl Fn(&mut A, A) + Sync,
    ) -> Result<A> {
        let piece = |range| {
            let (mut sums, mut scratch) = (start(), S::default());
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
            || vec![0.0; length],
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
        let (mut all, size) = (vec![0.0; self.rows.len() * width], self.piece_rows(products));
        let piece = |(number, mut out): (usize, &mut [f64])| {
            let mut scratch = S::default();
            self.for_each_tile(number * size..number * size + out.len() / width, &mut |tile| {
                write(out.split_off_mut(..tile.rows() * width).expect("the piece holds its tiles"), &mut scratch, tile);
            })
        };
        if self.rows.len() <= size {
            piece((0, &mut all))?;
        } else {
            all.par_chunks_mut(size * width).enumerate().try_for_each(piece)?;
        }
        Ok(all)
    }

    /// XᵀWX, with the rows' weights in W.
    pub fn gram(self) -> Result<Matrix> {
        let width = self.design.width();
        let cells = self.sum(width / 2, width * width, |sums, (), tile| tile.add_gram(tile.weights, sums, width))?;
        let mut gram = Matrix::from_vec(width, width, cells);
        symmetrise(&mut gram);
        Ok(gram)
    }

    /// X itself. Only for few rows.
    pub fn to_matrix(self) -> Matrix {
        let rows: Vec<u32> = (0..self.rows.len()).map(|position| self.rows.row(position) as u32).collect();
        let mut matrix = Matrix::zeros(rows.len(), self.design.width());
        for (column, values) in matrix.as_mut_slice().chunks_mut(rows.len().max(1)).enumerate() {
            self.design.read(column, super::Pick::Scattered(&rows), values);
        }
        matrix
    }
}

pub(super) fn add_to(sums: &mut [f64], more: &[f64]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

/// Runs numbered jobs (folds, draws, restarts) with progress, and returns their results in order. Jobs over many
/// `cells` run one after another, since their passes are threaded already and each job holds memory.
pub(crate) fn map_tasks<T: Send>(
    task: &str,
    count: usize,
    cells: usize,
    control: &Control,
    job: impl Fn(usize, &Control) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let (done, quiet) = (AtomicUsize::new(0), control.quiet());
    control.report(task, 0, count);
    let run = |number| {
        control.check()?;
        let result = job(number, &quiet);
        control.report(task, done.fetch_add(1, Ordering::Relaxed) + 1, count);
        result
    };
    if cells > 2_000_000 {
        return (0..count).map(run).collect();
    }
    // Collected in two steps so that the error reported is the first in order, whichever thread met one first.
    (0..count).into_par_iter().map(run).collect::<Vec<_>>().into_iter().collect()
}

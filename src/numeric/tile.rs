//! A few hundred rows of X in cache, and the three products that the models need of them.

use super::kernels::{Cross, Target, squared_norms};
use super::{Block, Design, MISSING, Pick, combine, dot, vectorised};
use crate::base::Control;
use std::cell::RefCell;
use std::ops::Range;

pub(crate) struct Tile<'a> {
    design: &'a Design,
    /// A product over thousands of columns takes seconds, so it ends early when this is stopped.
    control: &'a Control,
    dense: Block,
    /// For each lookup, the column of each row's indicator.
    hits: Vec<Vec<u32>>,
    offsets: Vec<f64>,
    strides: Vec<u32>,
    scratch: RefCell<Block>,
    /// Each row's class.
    pub labels: &'a [u32],
    /// Each row's weight, unless all are 1.
    pub weights: Option<&'a [f64]>,
}

impl<'a> Tile<'a> {
    pub(super) fn new(design: &'a Design, control: &'a Control) -> Self {
        let hits = vec![Vec::new(); design.lookups.len()];
        Self {
            design,
            control,
            dense: Block::default(),
            hits,
            offsets: Vec::new(),
            strides: Vec::new(),
            scratch: RefCell::default(),
            labels: &[],
            weights: None,
        }
    }

    /// Reads the table rows at `positions` of `index`, or those very rows without an index.
    pub(super) fn load(&mut self, index: Option<&[u32]>, positions: Range<usize>, centre: &[f64]) {
        let design = self.design;
        let rows = positions.len();
        let pick = match index {
            None => Pick::Run {
                first: positions.start,
                rows,
            },
            Some(index) => Pick::of(&index[positions], &mut self.strides),
        };
        self.dense.reshape(rows, design.dense.len());
        design.read_dense(pick, centre, &mut self.dense);
        self.offsets = design.read_offsets(pick, rows);
        for (lookup, hits) in design.lookups.iter().zip(&mut self.hits) {
            hits.resize(rows, MISSING);
            pick.for_each(|place, row| {
                hits[place] = lookup.column_of_level[lookup.categories.level(row) as usize]
            });
        }
    }

    pub fn rows(&self) -> usize {
        self.dense.rows()
    }

    /// A column's values. Looked-up indicators have none.
    pub fn column(&self, column: usize) -> Option<&[f64]> {
        self.design
            .dense
            .binary_search(&column)
            .ok()
            .map(|slot| self.dense.column(slot))
    }

    /// Each row's weight.
    pub fn weights_or_ones(&self) -> &[f64] {
        self.weights.unwrap_or(self.dense.column(0))
    }

    /// Shapes `out` to hold a column for each class: a row's weight in its own class, and zero in
    /// the others.
    pub fn memberships(&self, classes: usize, out: &mut Block) {
        out.reshape(self.rows(), classes);
        vectorised!(for k in 0..classes {
            for ((member, &label), &weight) in out
                .column_mut(k)
                .iter_mut()
                .zip(self.labels)
                .zip(self.weights_or_ones())
            {
                *member = if label == k as u32 { weight } else { 0.0 };
            }
        });
    }

    /// Calls `visit(row, column, value)` for each looked-up indicator that is not zero.
    #[inline(always)]
    fn for_each_hit(&self, mut visit: impl FnMut(usize, usize, f64)) {
        for hits in &self.hits {
            for (row, &column) in hits
                .iter()
                .enumerate()
                .filter(|&(_, &column)| column != MISSING)
            {
                visit(row, column as usize, self.design.scale()[column as usize]);
            }
        }
    }

    /// Shapes `out` to hold `zeros` columns of zeros and then XW, where `weights` is W in
    /// column-major order.
    pub fn multiply(&self, weights: &[f64], zeros: usize, out: &mut Block) {
        if self.hits.is_empty() {
            return combine(&self.dense, weights, zeros, out);
        }
        let outputs = weights.chunks_exact(self.design.width());
        let dense: Vec<f64> = outputs
            .clone()
            .flat_map(|w| self.design.dense.iter().map(|&column| w[column]))
            .collect();
        combine(&self.dense, &dense, zeros, out);
        for (k, weights) in outputs.enumerate() {
            let out = out.column_mut(zeros + k);
            self.for_each_hit(|row, column, value| out[row] += value * weights[column]);
        }
    }

    /// Adds the design's offsets, if it has any, to the last column of `scores`.
    pub fn add_offsets(&self, scores: &mut Block) {
        for (score, offset) in scores
            .column_mut(scores.columns() - 1)
            .iter_mut()
            .zip(&self.offsets)
        {
            *score += offset;
        }
    }

    /// Shapes `out` to hold each row's |xW|², where `weights` is W in column-major order.
    pub fn squared_norms(&self, weights: &[f64], out: &mut Block) {
        if self.hits.is_empty() {
            return squared_norms(&self.dense, weights, out);
        }
        let mut products = self.scratch.borrow_mut();
        self.multiply(weights, 0, &mut products);
        out.reshape(self.rows(), 1);
        out.column_mut(0).fill(0.0);
        vectorised!(for k in 0..products.columns() {
            for (norm, product) in out.column_mut(0).iter_mut().zip(products.column(k)) {
                *norm += product * product;
            }
        });
    }

    /// Adds XᵀR, over the given columns of R, to the column-major `out`.
    pub fn add_products(&self, r: &Block, columns: Range<usize>, out: &mut [f64]) {
        let width = self.design.width();
        let target = Target {
            cells: out,
            stride: width,
            row_of: Some(&self.design.dense),
            column_of: None,
        };
        Cross {
            a: &self.dense,
            b: r,
            b_columns: columns.clone(),
            weights: None,
            upper: false,
            control: self.control,
            target,
        }
        .run();
        for (k, out) in columns.zip(out.chunks_exact_mut(width)) {
            let r = r.column(k);
            self.for_each_hit(|row, column, value| out[column] += value * r[row]);
        }
    }

    /// Adds the upper triangle of XᵀSX to `out`, whose columns start `stride` apart. S is diagonal,
    /// or the identity.
    pub fn add_gram(&self, s: Option<&[f64]>, out: &mut [f64], stride: usize) {
        let dense = &self.dense;
        let map = Some(self.design.dense.as_slice());
        let target = Target {
            cells: out,
            stride,
            row_of: map,
            column_of: map,
        };
        let mut scratch = self.scratch.borrow_mut();
        let weights = s.map(|s| (s, &mut *scratch));
        Cross {
            a: dense,
            b: dense,
            b_columns: 0..dense.columns(),
            weights,
            upper: true,
            control: self.control,
            target,
        }
        .run();

        let s = s.unwrap_or(dense.column(0));
        let cell = |i: usize, j: usize| i.min(j) + i.max(j) * stride;
        self.for_each_hit(|row, column, value| {
            let weighted = value * s[row];
            for (slot, &other) in self.design.dense.iter().enumerate() {
                out[cell(column, other)] += weighted * dense.column(slot)[row];
            }
            for other in self
                .hits
                .iter()
                .map(|hits| hits[row] as usize)
                .filter(|&other| other <= column)
            {
                out[cell(column, other)] += weighted * self.design.scale()[other];
            }
        });
    }

    /// Adds each column's Σ s·x to `sums` and its Σ s·x² to `squares`.
    pub fn add_sums_and_squares(&self, s: Option<&[f64]>, sums: &mut [f64], squares: &mut [f64]) {
        let ones = self.dense.column(0);
        let mut scratch = self.scratch.borrow_mut();
        scratch.reshape(self.rows(), 1);
        for (slot, &column) in self.design.dense.iter().enumerate() {
            let x = self.dense.column(slot);
            let weighted = s.map_or(x, |s| {
                vectorised!(
                    for ((out, x), s) in scratch.column_mut(0).iter_mut().zip(x).zip(s) {
                        *out = x * s;
                    }
                );
                scratch.column(0)
            });
            sums[column] += dot(weighted, ones);
            squares[column] += dot(weighted, x);
        }
        let s = s.unwrap_or(ones);
        self.for_each_hit(|row, column, value| {
            sums[column] += s[row] * value;
            squares[column] += s[row] * value * value;
        });
    }
}

//! Splits a frame into training and test rows.

use super::Frame;
use super::coded::Coded;
use crate::base::words::counted;
use crate::base::{DEFAULT_SEED, Result, ensure, random, setters};
use crate::syntax::Expr;
use polars::prelude::*;
use rand::seq::SliceRandom;

/// How to split a frame into training and test rows.
#[derive(Clone, Debug)]
pub struct Split {
    by: Option<String>,
    test: f64,
    seed: u64,
}

impl Default for Split {
    fn default() -> Self {
        Self { by: None, test: 0.25, seed: DEFAULT_SEED }
    }
}

impl Split {
    setters! {
        /// Keeps this column's levels in the same proportions in both parts.
        by: Some(&str),
        /// The share of the rows that go to the test part. The default is 0.25.
        test: (f64),
        /// Another seed gives another split.
        seed: (u64),
    }
}

impl Frame {
    /// A training part and a test part, each in the frame's order.
    pub fn split(&self, split: Split) -> Result<(Self, Self)> {
        ensure!(
            split.test > 0.0 && split.test < 1.0,
            "`test=` is the share of rows to hold out, between 0 and 1, not {}",
            split.test
        );
        let mut order: Vec<u32> = (0..self.rows() as u32).collect();
        order.shuffle(&mut random(split.seed, 0));
        if let Some(by) = &split.by {
            let strata = Coded::of(&self.compute(&Expr::name(by))?)?;
            order.sort_by_key(|&row| strata.codes[row as usize]);
        }
        // Taking rows at an even pace along the strata gives each its share, to within one row, and the total too.
        let taken = |rows: usize| (rows as f64 * split.test + 0.5).floor();
        let mut held_out = vec![false; self.rows()];
        order.iter().enumerate().for_each(|(place, &row)| held_out[row as usize] = taken(place + 1) > taken(place));
        let mask = BooleanChunked::from_slice("".into(), &held_out);
        let (train, test) = (self.derived(self.table().filter(&!&mask)?), self.derived(self.table().filter(&mask)?));
        ensure!(
            train.rows() > 0 && test.rows() > 0,
            "test={} of {} leaves one part empty; choose a share nearer 0.5",
            split.test,
            counted(self.rows(), "row")
        );
        Ok((train.named("train"), test.named("test")))
    }
}

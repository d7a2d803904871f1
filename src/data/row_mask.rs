//! Keeps track of the rows that can be used, as inputs and weights with gaps are read.

use super::Frame;
use super::input::Input;
use crate::base::words::{count, listed};
use crate::base::{Result, bail};
use crate::numeric::Rows;
use crate::syntax::Expr;
use std::sync::Arc;

/// Which rows are still usable, and why the others are not.
pub(crate) struct RowMask {
    rows: usize,
    /// Whether each row is usable, or nothing while all are.
    pub(super) usable: Option<Vec<bool>>,
    /// Each input that is missing somewhere, and in how many rows.
    gaps: Vec<(String, usize)>,
}

impl RowMask {
    pub fn new(rows: usize) -> Self {
        Self {
            rows,
            usable: None,
            gaps: Vec::new(),
        }
    }

    pub fn usable_mut(&mut self) -> &mut [bool] {
        self.usable.get_or_insert_with(|| vec![true; self.rows])
    }

    pub fn drop_missing(&mut self, name: impl FnOnce() -> String, input: &Input) {
        let missing = input.missing_count();
        if missing > 0 {
            input.mark_missing(self.usable_mut());
            self.gaps.push((name(), missing));
        }
    }

    /// The mask of a frame that is made of these rows. It has nothing to say of gaps.
    pub fn take(&self, rows: &[u32]) -> Self {
        let take = |usable: &Vec<bool>| rows.iter().map(|&row| usable[row as usize]).collect();
        Self {
            usable: self.usable.as_ref().map(take),
            ..Self::new(rows.len())
        }
    }

    /// The usable rows, unless all are.
    pub fn index(&self) -> Option<Vec<u32>> {
        self.usable.as_ref().map(|usable| {
            (0..)
                .zip(usable)
                .filter(|(_, usable)| **usable)
                .map(|(row, _)| row)
                .collect()
        })
    }

    pub fn usable_count(&self) -> usize {
        self.usable.as_ref().map_or(self.rows, |usable| {
            usable.iter().filter(|&&usable| usable).count()
        })
    }

    pub fn unusable_count(&self) -> usize {
        self.rows - self.usable_count()
    }

    /// `sex (11) and mass (2)`, the worst first, or nothing if no value is missing.
    pub fn gaps(&self) -> Option<String> {
        let mut gaps: Vec<&(String, usize)> = self.gaps.iter().collect();
        gaps.sort_by_key(|(_, rows)| std::cmp::Reverse(*rows));
        (!gaps.is_empty()).then(|| {
            listed(
                gaps.iter()
                    .map(|(name, rows)| format!("{name} ({})", count(*rows))),
                6,
            )
        })
    }

    /// Reads a column of weights, dropping the rows that have none.
    pub fn read_weights(&mut self, frame: &Frame, name: &str) -> Result<Vec<f64>> {
        let input = Input::read_as(frame, &Expr::name(name), false)
            .map_err(|error| error.during("`weights=`"))?;
        self.drop_missing(|| name.to_owned(), &input);
        let weights = frame.numbers(name)?;
        if let Some(row) = weights.iter().position(|&weight| weight < 0.0) {
            bail!(
                "the weight `{name}` is negative in row {} ({}); weights are 0 or more",
                count(row + 1),
                weights[row]
            );
        }
        Ok(weights)
    }

    /// The usable rows that weigh anything, labelled by `class_of_code`.
    pub fn into_rows(
        mut self,
        codes: &Arc<Vec<u32>>,
        class_of_code: &[u32],
        classes: usize,
        weights: Option<Vec<f64>>,
    ) -> Rows {
        if let Some(weights) = weights.as_ref().filter(|weights| weights.contains(&0.0)) {
            for (usable, &weight) in self.usable_mut().iter_mut().zip(weights) {
                *usable &= weight > 0.0;
            }
        }
        match self.index() {
            None if class_of_code
                .iter()
                .copied()
                .eq(0..class_of_code.len() as u32) =>
            {
                Rows::new(None, codes.clone(), weights, classes)
            }
            None => Rows::new(
                None,
                Arc::new(
                    codes
                        .iter()
                        .map(|&code| class_of_code[code as usize])
                        .collect(),
                ),
                weights,
                classes,
            ),
            Some(index) => {
                let labels = index
                    .iter()
                    .map(|&row| class_of_code[codes[row as usize] as usize])
                    .collect();
                let weights =
                    weights.map(|weights| index.iter().map(|&row| weights[row as usize]).collect());
                Rows::new(Some(index), Arc::new(labels), weights, classes)
            }
        }
    }
}

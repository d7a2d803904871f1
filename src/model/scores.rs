//! Applies a model's parameters to rows.

use super::rule::Rule;
use crate::base::{Result, ensure, memory};
use crate::numeric::special::log_sum_exp;
use crate::numeric::{Block, Data, Softmax};

/// Each row's log-probability of each class, or its plain score if the model has no probabilities.
pub(crate) struct Scores {
    pub classes: usize,
    pub probabilistic: bool,
    /// Row after row.
    pub values: Vec<f64>,
}

#[derive(Default)]
struct Scratch {
    scores: Block,
    work: Block,
    softmax: Softmax,
}

impl dyn Rule + '_ {
    pub fn scores(&self, data: Data) -> Result<Scores> {
        self.scores_of(data, data.rows.classes())
    }

    /// [`Self::scores`] for rows that carry no labels.
    pub fn scores_of(&self, data: Data, classes: usize) -> Result<Scores> {
        // The scores, and what callers make of them: as many probabilities and a column of text, or a ranking.
        let row_bytes = (16 * classes + 24) as f64;
        memory::claim(
            data.rows.len() as f64 * row_bytes,
            "a score for each row and class",
            memory::FEWER_ROWS,
        )?;
        let probabilistic = self.is_probabilistic();
        let design = data.design.clone().centred(self.centre());
        let (scorer, products) = self.scorer(&design, classes, data.control)?;
        let values = data.with_design(&design).map(
            products,
            classes,
            |out, scratch: &mut Scratch, tile| {
                scorer(tile, &mut scratch.scores, &mut scratch.work);
                if probabilistic {
                    scratch.softmax.apply(&mut scratch.scores);
                    for k in 0..classes {
                        let rows = scratch
                            .scores
                            .column_mut(k)
                            .iter_mut()
                            .zip(scratch.softmax.log_totals());
                        rows.for_each(|(score, log_total)| *score -= log_total);
                    }
                }
                for k in 0..classes {
                    out.chunks_exact_mut(classes)
                        .zip(scratch.scores.column(k))
                        .for_each(|(row, &score)| row[k] = score);
                }
            },
        )?;
        ensure!(
            !values.iter().fold(false, |any, value| any | value.is_nan()),
            "a row is so far out that its score overflows; check the frame for absurd values"
        );
        Ok(Scores {
            classes,
            probabilistic,
            values,
        })
    }

    /// Σ w·ln P(y | x), if the model has probabilities.
    pub fn log_likelihood(&self, data: Data) -> Result<Option<f64>> {
        if !self.is_probabilistic() {
            return Ok(None);
        }
        let design = data.design.clone().centred(self.centre());
        let (scorer, products) = self.scorer(&design, data.rows.classes(), data.control)?;
        let sum =
            data.with_design(&design)
                .sum(products, 1, |sum, scratch: &mut Scratch, tile| {
                    scorer(tile, &mut scratch.scores, &mut scratch.work);
                    scratch.softmax.apply(&mut scratch.scores);
                    sum[0] += scratch.softmax.log_likelihood(&scratch.scores, tile);
                })?;
        Ok(Some(sum[0]))
    }
}

impl Scores {
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.classes)
    }

    /// How strongly a row favours `class` over all the others: its log-odds, which keep their order where
    /// probabilities round to 0 or 1.
    #[inline]
    pub fn evidence(&self, row: &[f64], class: usize) -> f64 {
        match row {
            [_, _] => row[class] - row[1 - class],
            _ if !self.probabilistic => row[class],
            _ if row[class] < -0.1 => row[class] - (-row[class].exp()).ln_1p(),
            _ => {
                row[class]
                    - log_sum_exp(
                        row.iter()
                            .enumerate()
                            .filter(|(k, _)| *k != class)
                            .map(|(_, &score)| score),
                    )
            }
        }
    }

    /// The evidence for the positive class at which its probability, or its fitted indicator, is `threshold`.
    pub fn cut(&self, threshold: f64) -> f64 {
        if self.probabilistic {
            (threshold / (1.0 - threshold)).ln()
        } else {
            2.0 * threshold - 1.0
        }
    }

    /// The predicted class: by the `cut` for two classes, and otherwise the first of the likeliest.
    #[inline]
    pub fn decide(row: &[f64], cut: f64) -> usize {
        match row {
            [negative, positive] => usize::from(positive - negative >= cut),
            _ => (1..row.len()).fold(0, |best, k| if row[k] > row[best] { k } else { best }),
        }
    }
}

//! Deals rows into cross-validation folds.

use super::Frame;
use super::coded::Coded;
use crate::base::words::{count, counted};
use crate::base::{Result, bail, ensure, limits, random};
use crate::numeric::{MISSING, Rows};
use crate::syntax::Expr;
use rand::seq::SliceRandom;
use rand_distr::{Binomial, Distribution};

/// How to divide the rows for cross-validation.
#[derive(Clone, Debug, PartialEq)]
pub enum Folds {
    /// This many random folds, each with its share of every class.
    Count(usize),
    /// A fold for each value of this column.
    Column(String),
}

impl From<usize> for Folds {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl From<&str> for Folds {
    fn from(column: &str) -> Self {
        Self::Column(column.to_owned())
    }
}

/// Counts up to this total are dealt one by one, exactly as repeated rows would be.
const MOST_DEALT: f64 = 2e7;

enum Membership {
    /// Each row's fold.
    Whole(Vec<u16>),
    /// For each fold, the positions that it holds and how many of their counts.
    Shared(Vec<Vec<(u32, f64)>>),
}

pub(crate) struct Partition {
    membership: Membership,
    /// Each fold's name.
    pub names: Vec<String>,
}

impl Partition {
    /// Stratified random folds. With `counts`, a row of weight 3 is three rows, which may fall in different folds.
    pub fn random(rows: &Rows, folds: usize, counts: bool, seed: u64) -> Result<Self> {
        let units = if counts { rows.total() } else { rows.len() as f64 };
        ensure!(folds >= 2, "cross-validation needs at least 2 folds, not {folds}");
        limits::at_most(folds, limits::FOLDS, "folds", "10 is usual")?;
        ensure!(
            folds as f64 <= units,
            "folds={folds} is more than the {}; use fewer folds",
            counted(units as usize, "usable row")
        );
        let (mut generator, mut dealt) = (random(seed, 1), 0);
        // For each class, a shuffled pack with a card for each of its rows. Dealing goes on from class to class.
        let mut packs = |sizes: Vec<usize>| -> Vec<Vec<u16>> {
            let pack = |size: usize| {
                let mut cards: Vec<u16> = (0..folds as u16).cycle().skip(dealt % folds).take(size).collect();
                dealt += size;
                cards.shuffle(&mut generator);
                cards
            };
            sizes.into_iter().map(pack).collect()
        };
        let labels = rows.labels().iter().map(|&label| label as usize);
        let membership = match rows.weights().filter(|_| counts) {
            None => {
                let mut sizes = vec![0; rows.classes()];
                labels.clone().for_each(|label| sizes[label] += 1);
                let mut packs = packs(sizes);
                Membership::Whole(labels.map(|label| packs[label].pop().unwrap_or(0)).collect())
            }
            Some(weights) if units <= MOST_DEALT => {
                let mut packs = packs(rows.class_totals().iter().map(|&total| total as usize).collect());
                let mut held: Vec<Vec<(u32, f64)>> = vec![Vec::new(); folds];
                for ((position, label), &weight) in (0..).zip(labels).zip(weights) {
                    let left = packs[label].len() - weight as usize;
                    for fold in packs[label].drain(left..) {
                        match held[usize::from(fold)].last_mut() {
                            Some((last, copies)) if *last == position => *copies += 1.0,
                            _ => held[usize::from(fold)].push((position, 1.0)),
                        }
                    }
                }
                Membership::Shared(held)
            }
            Some(weights) => {
                let mut held: Vec<Vec<(u32, f64)>> = vec![Vec::new(); folds];
                for (position, &weight) in (0..).zip(weights) {
                    let mut left = weight as u64;
                    for (fold, held) in held.iter_mut().enumerate() {
                        let copies = Binomial::new(left, 1.0 / (folds - fold) as f64)
                            .map_or(0, |draw| draw.sample(&mut generator));
                        held.extend((copies > 0).then_some((position, copies as f64)));
                        left -= copies;
                    }
                }
                Membership::Shared(held)
            }
        };
        Ok(Self { membership, names: (1..=folds).map(|fold| fold.to_string()).collect() })
    }

    /// A fold for each value that `column` has in `rows`.
    pub fn by_column(rows: &Rows, frame: &Frame, column: &str) -> Result<Self> {
        let coded = Coded::of(&frame.compute(&Expr::name(column))?)?;
        let codes: Vec<u32> = (0..rows.len()).map(|position| coded.codes[rows.row(position)]).collect();
        if let Some(position) = codes.iter().position(|&code| code == MISSING) {
            bail!(
                "`folds={column}` is missing in row {}; give every row a fold, or `filter` it out",
                count(rows.row(position) + 1)
            );
        }
        let mut present = codes.clone();
        present.sort_unstable();
        present.dedup();
        ensure!(present.len() >= 2, "`folds={column}` has only one value; name a column with two or more");
        limits::at_most(present.len(), limits::FOLDS, "folds", "name a column with fewer values")?;
        let folds = codes.iter().map(|code| present.partition_point(|other| other < code) as u16).collect();
        let names = present.iter().map(|&code| coded.levels[code as usize].clone()).collect();
        Ok(Self { membership: Membership::Whole(folds), names })
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether every fold holds some of every class.
    pub fn spreads_classes(&self, rows: &Rows) -> bool {
        let mut held = vec![false; self.len() * rows.classes()];
        let mut mark =
            |fold: usize, position: usize| held[fold * rows.classes() + rows.labels()[position] as usize] = true;
        match &self.membership {
            Membership::Whole(folds) => {
                folds.iter().enumerate().for_each(|(position, &fold)| mark(fold.into(), position))
            }
            Membership::Shared(folds) => {
                for (fold, members) in folds.iter().enumerate() {
                    members.iter().for_each(|&(position, _)| mark(fold, position as usize));
                }
            }
        }
        !held.contains(&false)
    }

    /// The training rows and the test rows of one fold of `rows`, which must be the rows that were dealt.
    pub fn fold(&self, fold: usize, rows: &Rows) -> (Rows, Rows) {
        match &self.membership {
            Membership::Whole(folds) => {
                (rows.filter(|p| usize::from(folds[p]) != fold), rows.filter(|p| usize::from(folds[p]) == fold))
            }
            Membership::Shared(held) => {
                let mut left: Vec<f64> = (0..rows.len()).map(|position| rows.weight(position)).collect();
                held[fold].iter().for_each(|&(position, copies)| left[position as usize] -= copies);
                let (train, weights) = (0..).zip(left).filter(|(_, weight)| *weight > 0.0).unzip();
                let (test, copies) = held[fold].iter().copied().unzip();
                (rows.subset(train, Some(weights)), rows.subset(test, Some(copies)))
            }
        }
    }
}

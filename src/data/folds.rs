//! Deals rows into cross-validation folds.

use super::Frame;
use super::coded::Coded;
use super::deal::Deck;
use super::groups::{Dependence, Structure};
use crate::base::words::{count, counted};
use crate::base::{Random, Result, bail, ensure, limits, random};
use crate::numeric::{MISSING, Rows};
use crate::syntax::Expr;
use rand::seq::SliceRandom;
use rand_distr::{Binomial, Distribution};

/// How to divide the rows for cross-validation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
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

/// The number of folds, unless it is given or the rows allow fewer.
const USUAL_FOLDS: usize = 10;
/// The number of folds in which a fit chooses a setting of its own.
const INNER_FOLDS: usize = 5;
/// With `order=`, this share of the rows is only learnt from, so that the first fold's fit is not
/// far poorer than the last's.
const FIRST_TRAINING_SHARE: f64 = 0.3;
/// Repeated deals draw from this random stream on, which nothing else reaches.
const REPEAT_STREAMS: u64 = 1 << 32;
/// Counts up to this total are dealt one by one, exactly as repeated rows would be.
const MAX_DEALT: f64 = 2e7;

enum Membership {
    /// Each row's fold.
    Whole(Vec<u16>),
    /// Each row's block of time. Fold i tests block i + 1, and learns from those before it.
    Ordered(Vec<u16>),
    /// For weights that are counts: each fold's positions, with how much of each one's count it
    /// holds.
    Shared(Vec<Vec<(u32, f64)>>),
}

pub(crate) struct Partition {
    membership: Membership,
    /// Each fold's name.
    pub names: Vec<String>,
}

/// The classes in the order of their first rows, which neither their names nor `positive=` can
/// change.
fn classes_by_first_row(rows: &Rows) -> Vec<usize> {
    let mut seen = vec![false; rows.classes()];
    let labels = rows.labels().iter().map(|&label| label as usize);
    labels
        .filter(|&class| !std::mem::replace(&mut seen[class], true))
        .take(rows.classes())
        .collect()
}

/// How many folds are wanted.
#[derive(Clone, Copy)]
enum Wanted {
    Exactly(usize),
    AtMost(usize),
}

impl Wanted {
    /// The number of folds, given the number of `units` (rows, groups or times) to deal.
    fn among(self, units: usize, unit: &str) -> Result<usize> {
        let folds = match self {
            Self::Exactly(folds) => folds,
            Self::AtMost(folds) => folds.min(units),
        };
        ensure!(
            folds >= 2,
            "cross-validation needs at least 2 folds, not {folds}"
        );
        limits::at_most(folds, limits::FOLDS, "folds", "10 is usual")?;
        ensure!(
            folds <= units,
            "folds={folds} is more than the {}; use fewer folds",
            counted(units, unit)
        );
        Ok(folds)
    }
}

impl Partition {
    /// Folds that honour the rows' dependence: ten, or as many as they allow, unless `folds` says.
    /// Each `repeat` is an independent deal, except in order, where there is only one.
    pub fn new(
        rows: &Rows,
        dependence: &Dependence,
        folds: Option<usize>,
        seed: u64,
        repeat: usize,
    ) -> Result<Self> {
        let stream = if repeat == 0 {
            1
        } else {
            REPEAT_STREAMS + repeat as u64
        };
        let wanted = folds.map_or(Wanted::AtMost(USUAL_FOLDS), Wanted::Exactly);
        Self::deal(rows, dependence, wanted, random(seed, stream))
    }

    /// The folds in which a fit chooses a setting from its own training rows. Rows that are too few
    /// to be held out by group or in order are dealt one by one, which can cost the fit a good
    /// setting but never flatters its score.
    pub fn inner(rows: &Rows, dependence: &Dependence, seed: u64) -> Result<Self> {
        let independent = Dependence::default();
        let deal = |dependence| {
            Self::deal(
                rows,
                dependence,
                Wanted::AtMost(INNER_FOLDS),
                random(seed, 1),
            )
        };
        match deal(dependence) {
            Ok(partition) if partition.can_train(rows) => Ok(partition),
            _ => deal(&independent),
        }
    }

    /// Whether some fold's training rows have every class.
    fn can_train(&self, rows: &Rows) -> bool {
        (0..self.len()).any(|fold| !self.fold(fold, rows).0.class_totals().contains(&0.0))
    }

    fn numbered(membership: Membership, folds: usize) -> Self {
        Self {
            membership,
            names: (1..=folds).map(|fold| fold.to_string()).collect(),
        }
    }

    fn deal(
        rows: &Rows,
        dependence: &Dependence,
        wanted: Wanted,
        mut generator: Random,
    ) -> Result<Self> {
        let name = dependence.column.as_deref().unwrap_or_default();
        let groups = match &dependence.structure {
            Structure::Independent => return Self::random(rows, wanted, generator),
            Structure::Ordered(times) => return Self::in_order(rows, times, name, wanted),
            Structure::Groups(groups) => groups,
        };
        let deck = Deck::new(rows, groups);
        let wanted = match wanted {
            Wanted::Exactly(folds) if dependence.is_default() => Wanted::AtMost(folds),
            _ => wanted,
        };
        // Default groups were found in all the rows. These rows may be too few to hold those groups
        // out.
        if dependence.is_default() && (deck.groups() < 2 || !deck.confined_classes().is_empty()) {
            return Self::random(rows, wanted, generator);
        }
        let folds = wanted.among(deck.groups(), "group")?;
        Ok(Self::numbered(
            Membership::Whole(deck.deal(&vec![1.0; folds], &mut generator)),
            folds,
        ))
    }

    /// Forward-chaining folds: blocks of about equal size, which never part rows of one time.
    fn in_order(rows: &Rows, times: &[f64], name: &str, wanted: Wanted) -> Result<Self> {
        let time = |position: &u32| times[rows.row(*position as usize)];
        let mut positions: Vec<u32> = (0..rows.len() as u32).collect();
        positions.sort_by(|a, b| time(a).total_cmp(&time(b)));
        let moments: Vec<&[u32]> = positions.chunk_by(|a, b| time(a) == time(b)).collect();

        // A moment is the rows of one time. `before[m]` counts the observations of the first m
        // moments, and it takes the first `learnable` moments to see every class.
        let mut before = vec![0.0];
        let mut learnable = 0;
        let mut seen = vec![false; rows.classes()];
        for (number, moment) in moments.iter().enumerate() {
            let mut size = before[number];
            for &position in *moment {
                size += rows.observations_at(position as usize);
                if !std::mem::replace(&mut seen[rows.labels()[position as usize] as usize], true) {
                    learnable = number + 1;
                }
            }
            before.push(size);
        }
        let later = moments.len() - learnable;
        ensure!(
            later >= 2,
            "by the time that every class has appeared, `{name}` has {} left to test on, and \
             folds in order need two; `filter` out a class that appears late, or hold out once \
             with `train, test = split order={}` and compare with `test=test` in place of \
             `order=`",
            counted(later, "value"),
            Expr::name(name)
        );

        let total = before[moments.len()];
        let usual_start = before.partition_point(|&size| size < FIRST_TRAINING_SHARE * total);
        let min_folds = if matches!(wanted, Wanted::Exactly(_)) {
            wanted.among(later, "later time")?
        } else {
            2
        };
        let mut start = usual_start.clamp(learnable, moments.len() - min_folds);
        let folds = wanted.among(moments.len() - start, "later time")?;
        let mut blocks = vec![0; rows.len()];
        for fold in 0..folds {
            let left = folds - fold;
            let goal = before[start] + (total - before[start]) / left as f64;
            let end = before
                .partition_point(|&size| size < goal)
                .clamp(start + 1, moments.len() + 1 - left);
            for &position in moments[start..end].iter().copied().flatten() {
                blocks[position as usize] = fold as u16 + 1;
            }
            start = end;
        }
        Ok(Self::numbered(Membership::Ordered(blocks), folds))
    }

    /// Stratified random folds. The three observations that a count of 3 stands for may fall in
    /// different folds.
    fn random(rows: &Rows, wanted: Wanted, mut generator: Random) -> Result<Self> {
        let sizes = rows.class_observations();
        let units: f64 = sizes.iter().sum();
        let folds = wanted.among(units as usize, "usable row")?;
        // For each class, a shuffled list with a fold number for each of its observations. The
        // numbers cycle on from one class to the next, so that the folds' sizes differ by one at
        // most.
        let mut packs = || {
            let mut packs: Vec<Vec<u16>> = vec![Vec::new(); sizes.len()];
            let mut dealt = 0;
            for class in classes_by_first_row(rows) {
                packs[class] = (0..folds as u16)
                    .cycle()
                    .skip(dealt % folds)
                    .take(sizes[class] as usize)
                    .collect();
                packs[class].shuffle(&mut generator);
                dealt += packs[class].len();
            }
            packs
        };
        let labels = rows.labels().iter().map(|&label| label as usize);
        let membership = match rows.counts() {
            None => {
                let mut packs = packs();
                Membership::Whole(
                    labels
                        .map(|label| packs[label].pop().unwrap_or(0))
                        .collect(),
                )
            }
            Some(weights) if units <= MAX_DEALT => {
                let mut packs = packs();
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
                        if copies > 0 {
                            held.push((position, copies as f64));
                        }
                        left -= copies;
                    }
                }
                Membership::Shared(held)
            }
        };
        Ok(Self::numbered(membership, folds))
    }

    /// A fold for each value that `column` has in `rows`.
    pub fn by_column(rows: &Rows, frame: &Frame, column: &str) -> Result<Self> {
        let coded = Coded::of(&frame.compute(&Expr::name(column))?)?;
        let codes: Vec<u32> = (0..rows.len())
            .map(|position| coded.codes[rows.row(position)])
            .collect();
        if let Some(position) = codes.iter().position(|&code| code == MISSING) {
            bail!(
                "`folds={column}` is missing in row {}; give every row a fold, or `filter` it out",
                count(rows.row(position) + 1)
            );
        }
        let mut present = codes.clone();
        present.sort_unstable();
        present.dedup();
        ensure!(
            present.len() >= 2,
            "`folds={column}` has only one value; name a column with two or more"
        );
        limits::at_most(
            present.len(),
            limits::FOLDS,
            "folds",
            "name a column with fewer values",
        )?;
        let folds = codes
            .iter()
            .map(|code| present.partition_point(|other| other < code) as u16)
            .collect();
        let names = present
            .iter()
            .map(|&code| coded.levels[code as usize].clone())
            .collect();
        Ok(Self {
            membership: Membership::Whole(folds),
            names,
        })
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether every fold holds some of every class.
    pub fn spreads_classes(&self, rows: &Rows) -> bool {
        let mut held = vec![false; self.len() * rows.classes()];
        let mut mark = |fold: usize, position: usize| {
            held[fold * rows.classes() + rows.labels()[position] as usize] = true
        };
        match &self.membership {
            Membership::Whole(folds) => {
                for (position, &fold) in folds.iter().enumerate() {
                    mark(fold.into(), position);
                }
            }
            Membership::Ordered(blocks) => {
                let tested = blocks.iter().enumerate().filter(|&(_, &block)| block > 0);
                for (position, &block) in tested {
                    mark(usize::from(block) - 1, position);
                }
            }
            Membership::Shared(folds) => {
                for (fold, members) in folds.iter().enumerate() {
                    for &(position, _) in members {
                        mark(fold, position as usize);
                    }
                }
            }
        }
        !held.contains(&false)
    }

    /// The training rows and the test rows of one fold of `rows`, which must be the rows that were
    /// dealt.
    pub fn fold(&self, fold: usize, rows: &Rows) -> (Rows, Rows) {
        match &self.membership {
            Membership::Whole(folds) => (
                rows.filter(|p| usize::from(folds[p]) != fold),
                rows.filter(|p| usize::from(folds[p]) == fold),
            ),
            Membership::Ordered(blocks) => (
                rows.filter(|p| usize::from(blocks[p]) <= fold),
                rows.filter(|p| usize::from(blocks[p]) == fold + 1),
            ),
            Membership::Shared(held) => {
                let mut left: Vec<f64> = (0..rows.len())
                    .map(|position| rows.weight(position))
                    .collect();
                for &(position, copies) in &held[fold] {
                    left[position as usize] -= copies;
                }
                let (train, weights) = (0..).zip(left).filter(|(_, weight)| *weight > 0.0).unzip();
                let (test, copies) = held[fold].iter().copied().unzip();
                (
                    rows.subset(train, Some(weights)),
                    rows.subset(test, Some(copies)),
                )
            }
        }
    }
}

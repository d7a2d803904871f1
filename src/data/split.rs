//! Splits a frame into training and test rows.

use super::coded::Coded;
use super::deal::Deck;
use super::default_groups::Evidence;
use super::groups::{Dependence, Structure};
use super::input::Input;
use super::kind::{Kind, kind_of};
use super::usable::identifier_columns;
use super::{Frame, copies};
use crate::base::words::counted;
use crate::base::{DEFAULT_SEED, Result, ensure, memory, random, setters};
use crate::numeric::Rows;
use crate::syntax::Expr;
use polars::prelude::*;
use rand::seq::SliceRandom;

/// A test part whose share is further than this from the one asked for is remarked on.
const SHARE_TOLERANCE: f64 = 0.05;
/// A row's level, its key in the search for copies, its group, and its place in the shuffle.
const BYTES_PER_ROW: f64 = 32.0;

/// How to split a frame into training and test rows.
#[derive(Clone, Debug)]
pub struct Split {
    by: Option<String>,
    groups: Option<String>,
    order: Option<String>,
    test: f64,
    seed: u64,
}

impl Default for Split {
    fn default() -> Self {
        Self {
            by: None,
            groups: None,
            order: None,
            test: 0.25,
            seed: DEFAULT_SEED,
        }
    }
}

impl Split {
    setters! {
        /// Keeps this column's levels in the same proportions in both parts.
        by: Some(&str),
        /// Keeps the rows that share a value of this column in one part. The default is an
        /// identifier that repeats, or the copies of a row; `"none"` turns that off.
        groups: Some(&str),
        /// Holds out the rows that come last in this column.
        order: Some(&str),
        /// The share of the rows that go to the test part. The default is 0.25.
        test: (f64),
        /// Another seed gives another split.
        seed: (u64),
    }

    /// The frame's rows, with the levels of `by` as their classes. Rows that lack it are a class of
    /// their own.
    fn strata(&self, frame: &Frame) -> Result<Rows> {
        let Some(by) = &self.by else {
            return Ok(Rows::unlabelled(None, frame.rows()));
        };
        let Coded { codes, levels } = Coded::of(&frame.compute(&Expr::name(by))?)?;
        let labels = codes
            .iter()
            .map(|&code| code.min(levels.len() as u32))
            .collect();
        Ok(Rows::new(None, Arc::new(labels), None, levels.len() + 1))
    }

    fn dependence(&self, frame: &Frame, rows: &Rows) -> Result<Dependence> {
        if let Some(dependence) =
            Dependence::requested(frame, rows, self.groups.as_deref(), self.order.as_deref())?
        {
            return Ok(dependence);
        }
        let mut identifiers = identifier_columns(frame)?;
        let mut inputs = Vec::new();
        let mut categories = Vec::new();
        // A copy may have been given a new identifier or row number.
        let labels: Vec<&str> = identifiers
            .iter()
            .chain(&frame.facts.row_index)
            .chain(&frame.facts.row_counter)
            .map(String::as_str)
            .collect();
        for name in frame
            .columns()
            .into_iter()
            .filter(|name| !labels.contains(name))
        {
            let column = frame.column(name)?;
            match kind_of(column.dtype()) {
                Kind::Number | Kind::Date => inputs.push(Input::Numbers(column.clone())),
                Kind::Flag | Kind::Text => categories.push(column),
                Kind::Other => {}
            }
        }
        // Text is slow to read, and cannot make copies of rows that differ in their numbers.
        if copies::repeating_keys(&inputs, frame.rows(), rows)?.is_some() {
            for column in categories {
                inputs.push(Input::Categories(Coded::of(column)?));
            }
        }
        // `by=subject` asks for every subject in both parts.
        let by = self.by.as_ref().map(|by| frame.column(by)).transpose()?;
        identifiers.retain(|name| by.is_none_or(|by| by.name() != name));
        Evidence {
            frame,
            identifiers: &identifiers,
            inputs: &inputs,
            rows,
            classes: &[],
        }
        .default_dependence()
    }

    /// Which rows are held out, when they are independent.
    fn at_random(&self, strata: &Rows) -> Vec<bool> {
        let mut order: Vec<u32> = (0..strata.len() as u32).collect();
        order.shuffle(&mut random(self.seed, 0));
        order.sort_by_key(|&row| strata.labels()[row as usize]);
        // Taking rows at an even pace along the strata gives each its share, to within one row, and
        // the total too.
        let taken = |rows: usize| (rows as f64 * self.test + 0.5).floor();
        let mut held_out = vec![false; strata.len()];
        for (place, &row) in order.iter().enumerate() {
            held_out[row as usize] = taken(place + 1) > taken(place);
        }
        held_out
    }

    /// Which rows are held out, when whole groups are.
    fn by_group(&self, strata: &Rows, groups: &[u32]) -> Vec<bool> {
        let parts = Deck::new(strata, groups)
            .deal(&[1.0 - self.test, self.test], &mut random(self.seed, 0));
        parts.into_iter().map(|part| part == 1).collect()
    }

    /// Which rows are the latest. The cut is the change of time that is nearest to the share asked
    /// for.
    fn latest(&self, times: &[f64]) -> Vec<bool> {
        let mut sorted = times.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let distance = |cut: &usize| (*cut as f64 - (1.0 - self.test) * times.len() as f64).abs();
        let cuts = (1..sorted.len()).filter(|&cut| sorted[cut - 1] < sorted[cut]);
        let first = cuts
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .map_or(f64::INFINITY, |cut| sorted[cut]);
        times.iter().map(|&time| time >= first).collect()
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
        ensure!(
            split.by.is_none() || split.order.is_none(),
            "`order=` holds out the latest rows, whatever their levels; leave out `by=`"
        );
        memory::claim(
            self.rows() as f64 * BYTES_PER_ROW,
            "this split",
            memory::FEWER_ROWS,
        )?;
        let strata = split.strata(self)?;
        let dependence = split.dependence(self, &Rows::unlabelled(None, self.rows()))?;
        let held_out = match &dependence.structure {
            Structure::Independent => split.at_random(&strata),
            Structure::Groups(groups) => split.by_group(&strata, groups),
            Structure::Ordered(times) => split.latest(times),
        };
        let mask = BooleanChunked::from_slice("".into(), &held_out);
        let train = self.rows_where(&!&mask)?;
        let test = self.rows_where(&mask)?;
        ensure!(
            train.rows() > 0 && test.rows() > 0,
            "test={} of {} leaves one part empty; choose a share nearer 0.5",
            split.test,
            counted(self.rows(), "row")
        );
        let mut notes = Vec::from_iter(dependence.note());
        let share = test.rows() as f64 / self.rows() as f64;
        if dependence.describe().is_some() && (share - split.test).abs() > SHARE_TOLERANCE {
            let whole = if dependence.is_ordered() {
                "rows of one time"
            } else {
                "the rows of a group"
            };
            notes.push(format!(
                "The test part has {:.0}% of the rows, since {whole} stay together.",
                100.0 * share
            ));
        }
        Ok((train.named("train"), test.named("test").with_notes(notes)))
    }
}

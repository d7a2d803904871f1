//! How rows depend on each other, which decides what may be held out from what.

use super::coded::Coded;

use super::kind::{Kind, kind_of};

use super::{Frame, copies, numbers};
use crate::base::words::{count, counted};
use crate::base::{Result, bail, ensure};
use crate::numeric::{MISSING, Rows};
use crate::syntax::Expr;
use polars::prelude::PlHashMap;
use std::sync::Arc;

/// The value of `groups=` that turns the default groups off.
const NO_GROUPS: &str = "none";
#[derive(Clone, Default)]
pub(super) enum Structure {
    #[default]
    Independent,
    /// Each table row's group, numbered from 0.
    Groups(Arc<Vec<u32>>),
    /// Each table row's time.
    Ordered(Arc<Vec<f64>>),
}

/// Whether the rows of a frame are independent, in groups, or in order. It serves any [`Rows`] of
/// that frame.
#[derive(Clone, Default)]
pub(crate) struct Dependence {
    pub(super) structure: Structure,
    /// The column of groups or of order. Copies have none.
    pub(super) column: Option<String>,
    /// Whether it was detected and not asked for. If such groups cannot be held out, folds ignore
    /// them and give no error.
    pub(super) is_default: bool,
    pub(super) note: Option<String>,
}

/// Numbers keys from 0, in order of first appearance.
pub(super) fn numbered(keys: impl IntoIterator<Item = u64>) -> Vec<u32> {
    let mut numbers = PlHashMap::default();
    let number = |key| {
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    };
    keys.into_iter().map(number).collect()
}

/// Whether all the levels have one shape that starts with a year, as `2024-Q1` does, so that they
/// sort by time.
fn sort_by_time(levels: &[String]) -> bool {
    let shape = |level: &String| level.replace(|letter: char| letter.is_ascii_digit(), "0");
    levels.first().map(shape).is_some_and(|first| {
        first.starts_with("0000") && levels.iter().all(|level| shape(level) == first)
    })
}

impl Dependence {
    /// What `groups=` or `order=` asks for, if either is given.
    pub(super) fn requested(
        frame: &Frame,
        rows: &Rows,
        groups: Option<&str>,
        order: Option<&str>,
    ) -> Result<Option<Self>> {
        let column = groups.filter(|name| Self::names_a_column(frame, name));
        match (column, order) {
            (Some(_), Some(_)) => bail!(
                "`groups=` and `order=` cannot both be kept, since a group's rows may lie far \
                 apart in time; give `groups=` to predict for new groups, or `order=` to predict \
                 later rows"
            ),
            (Some(name), None) => Self::grouped(frame, rows, name).map(Some),
            (None, Some(name)) => Self::ordered(frame, rows, name).map(Some),
            (None, None) => Ok(groups.map(|_| Self::default())),
        }
    }

    /// Whether this value of `groups=` is meant as a column, and not as the word that turns the
    /// default off.
    pub fn names_a_column(frame: &Frame, groups: &str) -> bool {
        groups != NO_GROUPS || frame.columns().contains(&NO_GROUPS)
    }

    fn grouped(frame: &Frame, rows: &Rows, name: &str) -> Result<Self> {
        let column = frame
            .column(name)
            .map_err(|error| error.during("`groups=`"))?;
        let name = column.name().to_string();
        let groups = numbered(copies::keys_of(column)?);
        ensure!(
            (1..rows.len()).any(|position| groups[rows.row(position)] != groups[rows.row(0)]),
            "`{name}` has only one value, so no group can be held out; give `groups=` a column \
             with two or more"
        );
        let missing = column.null_count();
        let note = (missing > 0).then(|| {
            format!(
                "`{name}` is missing in {}; each such row is a group of its own.",
                counted(missing, "row")
            )
        });
        Ok(Self {
            structure: Structure::Groups(groups.into()),
            column: Some(name),
            is_default: false,
            note,
        })
    }

    fn ordered(frame: &Frame, rows: &Rows, name: &str) -> Result<Self> {
        let column = frame
            .column(name)
            .map_err(|error| error.during("`order=`"))?;
        let name = column.name().to_string();
        let times = if matches!(kind_of(column.dtype()), Kind::Text | Kind::Other) {
            let coded = Coded::of(column)?;
            ensure!(
                sort_by_time(&coded.levels),
                "`{name}` is text, which does not tell which rows are later; give `order=` a \
                 column of numbers or dates"
            );
            coded
                .codes
                .iter()
                .map(|&code| {
                    if code == MISSING {
                        f64::NAN
                    } else {
                        code.into()
                    }
                })
                .collect()
        } else {
            numbers::to_vec(column)?
        };
        if let Some(row) = (0..rows.len())
            .map(|position| rows.row(position))
            .find(|&row| times[row].is_nan())
        {
            bail!(
                "`{name}` is missing in row {}, so that row has no place in the order; drop such \
                 rows with `filter not is_missing({})`",
                count(row + 1),
                Expr::name(&name)
            );
        }
        ensure!(
            (1..rows.len()).any(|position| times[rows.row(position)] != times[rows.row(0)]),
            "`{name}` has only one value, so no row is later than another; give `order=` a column \
             with two or more"
        );
        Ok(Self {
            structure: Structure::Ordered(times.into()),
            column: Some(name),
            is_default: false,
            note: None,
        })
    }

    /// What was decided without being asked.
    pub fn note(&self) -> Option<String> {
        self.note.clone()
    }

    pub fn is_default(&self) -> bool {
        self.is_default
    }

    pub fn is_ordered(&self) -> bool {
        matches!(self.structure, Structure::Ordered(_))
    }

    /// The group of a row of the frame, if the rows are in groups. It is less than the number of
    /// rows.
    pub fn group_of(&self, row: usize) -> Option<u32> {
        if let Structure::Groups(groups) = &self.structure {
            Some(groups[row])
        } else {
            None
        }
    }

    /// The time of a row of the frame, if the rows are in order.
    pub fn time_of(&self, row: usize) -> Option<f64> {
        if let Structure::Ordered(times) = &self.structure {
            Some(times[row])
        } else {
            None
        }
    }

    /// A phrase for a heading, such as "grouped by subject".
    pub fn describe(&self) -> Option<String> {
        match (&self.structure, &self.column) {
            (Structure::Independent, _) => None,
            (_, None) => Some("copies kept together".into()),
            (Structure::Groups(_), Some(name)) => Some(format!("grouped by {name}")),
            (Structure::Ordered(_), Some(name)) => Some(format!("in order of {name}")),
        }
    }
}

//! How rows depend on each other, which decides what may be held out from what.

use super::coded::Coded;
use super::deal::Deck;
use super::frame::{Kind, kind_of};
use super::input::Input;
use super::problem::Problem;
use super::{Frame, copies, numbers};
use crate::base::words::{count, counted, listed};
use crate::base::{Result, bail, ensure};
use crate::numeric::{MISSING, Rows};
use crate::syntax::Expr;
use polars::prelude::PlHashMap;
use std::sync::{Arc, Mutex};

/// The value of `groups=` that turns the default groups off.
const NO_GROUPS: &str = "none";
/// Fewer groups than this give too few folds for a default to be worth it.
const MIN_DEFAULT_GROUPS: usize = 5;
/// Copies join an identifier's groups only if they leave less than this share of them. Otherwise it explains them.
const MAX_MERGED_SHARE: f64 = 0.95;

#[derive(Clone, Default)]
pub(super) enum Structure {
    #[default]
    Independent,
    /// Each table row's group, numbered from 0.
    Groups(Arc<Vec<u32>>),
    /// Each table row's time.
    Ordered(Arc<Vec<f64>>),
}

/// Whether the rows of a frame are independent, in groups, or in order. It serves any [`Rows`] of that frame.
#[derive(Clone, Default)]
pub(crate) struct Dependence {
    pub(super) structure: Structure,
    /// The column of groups or of order. Copies have none.
    pub(super) column: Option<String>,
    /// Whether nobody asked for it, so that it must give way rather than refuse.
    is_default: bool,
    note: Option<String>,
}

/// The dependences that a problem was asked for, by `groups=` and `order=`, since every inner fold asks again.
#[derive(Default)]
pub(crate) struct Cache(Mutex<PlHashMap<[Option<String>; 2], Dependence>>);

/// The rows in which default groups are looked for.
pub(super) struct Evidence<'a> {
    pub frame: &'a Frame,
    pub identifiers: &'a [String],
    pub inputs: &'a [Input],
    pub rows: &'a Rows,
    /// The names of the classes that must be both learnt and tested, if any.
    pub classes: &'a [String],
}

/// Numbers keys from 0, in order of first appearance.
fn numbered(keys: impl IntoIterator<Item = u64>) -> Vec<u32> {
    let mut numbers = PlHashMap::default();
    let number = |key| {
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    };
    keys.into_iter().map(number).collect()
}

/// The smallest groups that part neither the groups of `first` nor those of `second`, by union-find.
fn merged(first: &[u32], second: &[u32]) -> Vec<u32> {
    fn root(parents: &mut [u32], mut group: u32) -> u32 {
        while parents[group as usize] != group {
            parents[group as usize] = parents[parents[group as usize] as usize];
            group = parents[group as usize];
        }
        group
    }
    let mut parents: Vec<u32> = (0..first.len() as u32).collect();
    let mut partners = vec![MISSING; second.len()];
    for (&group, &other) in first.iter().zip(second) {
        let partner = std::mem::replace(&mut partners[other as usize], group);
        if partner != MISSING {
            let joined = root(&mut parents, group);
            parents[joined as usize] = root(&mut parents, partner);
        }
    }
    numbered(first.iter().map(|&group| root(&mut parents, group).into()))
}

/// Whether all the levels have one shape that starts with a year, as `2024-Q1` does, so that they sort by time.
fn sort_by_time(levels: &[String]) -> bool {
    let shape = |level: &String| level.replace(|letter: char| letter.is_ascii_digit(), "0");
    levels.first().map(shape).is_some_and(|first| {
        first.starts_with("0000") && levels.iter().all(|level| shape(level) == first)
    })
}

impl Evidence<'_> {
    fn deck(&self, groups: &[u32]) -> Deck {
        Deck::new(self.rows, groups)
    }

    /// The repeating identifier with the fewest groups, which keeps those nested in it whole too, and how many they are.
    fn repeated_identifier(&self) -> Result<Option<(String, Vec<u32>, usize)>> {
        // A count repeats a row, which is no sign that its identifier names a group.
        let rows = self.rows.clone().with_counts(false);
        let mut found = Vec::new();
        for name in self.identifiers {
            let keys = copies::keys_of(self.frame.column(name)?)?;
            if copies::repeat_often(&keys, &rows) {
                let groups = numbered(keys);
                let size = self.deck(&groups).groups();
                found.push((name.clone(), groups, size));
            }
        }
        Ok(found
            .into_iter()
            .min_by_key(|&(_, _, size)| (size < MIN_DEFAULT_GROUPS, size)))
    }

    /// Groups by a repeating identifier, by copies or by both, as far as that leaves something to learn and to test.
    pub fn default_dependence(&self) -> Result<Dependence> {
        let copies = copies::find(self.inputs, self.frame.rows(), self.rows)?.map(numbered);
        let (column, mut groups, cause) = match (self.repeated_identifier()?, copies) {
            (None, None) => return Ok(Dependence::default()),
            (None, Some(copies)) => {
                let size = self.rows.observations() as usize;
                let repeats = size - self.deck(&copies).groups();
                let cause = format!(
                    "{} of {} have the same inputs as another, too many for chance",
                    count(repeats),
                    counted(size, "row")
                );
                (None, copies, cause)
            }
            (Some((name, groups, size)), copies) => {
                let both = copies.map(|copies| merged(&groups, &copies));
                let adds_much = |both: &Vec<u32>| {
                    (self.deck(both).groups() as f64) < MAX_MERGED_SHARE * size as f64
                };
                let cause = format!("`{name}` repeats ({})", counted(size, "group"));
                match both.filter(adds_much) {
                    Some(both) => (
                        Some(name),
                        both,
                        format!("{cause} and some rows are copies"),
                    ),
                    None => (Some(name), groups, cause),
                }
            }
        };
        let given_up = |reason: &str| Dependence {
            note: Some(format!(
                "{cause}, but {reason}, so rows are held out one by one and the scores may flatter."
            )),
            ..Dependence::default()
        };
        let deck = self.deck(&groups);
        if deck.groups() < MIN_DEFAULT_GROUPS {
            return Ok(given_up("the groups are too few to hold out"));
        }
        let kept = if column.is_some() {
            "each group is"
        } else {
            "such copies are"
        };
        let mut note =
            format!("{cause}, so {kept} held out together; `groups=none` turns this off.");
        let confined = if self.classes.is_empty() {
            Vec::new()
        } else {
            deck.confined_classes()
        };
        if !confined.is_empty() {
            let names = listed(
                confined
                    .iter()
                    .map(|&class| format!("\"{}\"", self.classes[class])),
                3,
            );
            groups = self.with_classes_freed(&groups, &confined);
            if !self.deck(&groups).confined_classes().is_empty() {
                return Ok(given_up(&format!("one group holds all of {names}")));
            }
            note +=
                &format!(" One group holds all of {names}, so those rows are held out one by one.");
        }
        Ok(Dependence {
            structure: Structure::Groups(groups.into()),
            column,
            is_default: true,
            note: Some(note),
        })
    }

    /// The groups, with every row of these classes in a group of its own.
    fn with_classes_freed(&self, groups: &[u32], classes: &[usize]) -> Vec<u32> {
        let mut keys: Vec<u64> = groups.iter().map(|&group| group.into()).collect();
        for (position, &label) in self.rows.labels().iter().enumerate() {
            if classes.contains(&(label as usize)) {
                keys[self.rows.row(position)] = (groups.len() + position) as u64;
            }
        }
        numbered(keys)
    }
}

impl Dependence {
    /// The dependence among a problem's rows. `groups` and `order` take the place of the problem's own.
    pub fn of(problem: &Problem, groups: Option<&str>, order: Option<&str>) -> Result<Self> {
        let [groups, order] = match (groups, order) {
            (None, None) => [
                problem.handling.groups.as_deref(),
                problem.handling.order.as_deref(),
            ],
            _ => [groups, order],
        };
        let request = [groups, order].map(|name| name.map(str::to_owned));
        let cache = || {
            problem
                .dependences
                .0
                .lock()
                .unwrap_or_else(std::sync::PoisonError::into_inner)
        };
        if let Some(known) = cache().get(&request) {
            return Ok(known.clone());
        }
        let evidence = Evidence {
            frame: &problem.frame,
            identifiers: &problem.identifiers,
            inputs: &problem.inputs,
            rows: &problem.rows,
            classes: &problem.classes,
        };
        let dependence = match Self::requested(&problem.frame, &problem.rows, groups, order)? {
            Some(dependence) => dependence,
            None => evidence.default_dependence()?,
        };
        if let (Structure::Groups(groups), Some(name), false) = (
            &dependence.structure,
            &dependence.column,
            dependence.is_default,
        ) && let Some(&class) = evidence.deck(groups).confined_classes().first()
        {
            bail!(
                "every row of the class \"{}\" has the same `{name}`, so with `groups={}` it cannot be both learnt and \
                 tested; `filter` the class out, or group by a column with more values",
                problem.classes[class],
                Expr::name(name)
            );
        }
        cache().insert(request, dependence.clone());
        Ok(dependence)
    }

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
                "`groups=` and `order=` cannot both be kept, since a group's rows may lie far apart in time; give \
                 `groups=` to predict for new groups, or `order=` to predict later rows"
            ),
            (Some(name), None) => Self::grouped(frame, rows, name).map(Some),
            (None, Some(name)) => Self::ordered(frame, rows, name).map(Some),
            (None, None) => Ok(groups.map(|_| Self::default())),
        }
    }

    /// Whether this value of `groups=` is meant as a column, and not as the word that turns the default off.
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
            "`{name}` has only one value, so no group can be held out; give `groups=` a column with two or more"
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
                "`{name}` is text, which does not tell which rows are later; give `order=` a column of numbers or dates"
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
                "`{name}` is missing in row {}, so that row has no place in the order; drop such rows with \
                 `filter not is_missing({})`",
                count(row + 1),
                Expr::name(&name)
            );
        }
        ensure!(
            (1..rows.len()).any(|position| times[rows.row(position)] != times[rows.row(0)]),
            "`{name}` has only one value, so no row is later than another; give `order=` a column with two or more"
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

    /// The group of a row of the frame, if the rows are in groups. It is less than the number of rows.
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

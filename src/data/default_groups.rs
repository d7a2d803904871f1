//! Finds the groups that nobody asked for: rows that share an identifier, and rows that are copies.

use super::deal::Deck;
use super::groups::{Dependence, Structure, numbered};
use super::input::Input;
use super::{Frame, copies};
use crate::base::Result;
use crate::base::words::{count, counted, listed};
use crate::numeric::{MISSING, Rows};

/// Fewer groups than this give too few folds for a default to be worth it.
const MIN_DEFAULT_GROUPS: usize = 5;
/// Copies are merged with an identifier's groups only if that leaves under this share of the
/// groups. Otherwise the identifier already accounts for the copies.
const MAX_MERGED_SHARE: f64 = 0.95;

/// The rows in which default groups are looked for.
pub(super) struct Evidence<'a> {
    pub frame: &'a Frame,
    pub identifiers: &'a [String],
    pub inputs: &'a [Input],
    pub rows: &'a Rows,
    /// The names of the classes that must be both learnt and tested, if any.
    pub classes: &'a [String],
}

/// The smallest groups that part neither the groups of `first` nor those of `second`, by
/// union-find.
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

impl Evidence<'_> {
    fn deck(&self, groups: &[u32]) -> Deck {
        Deck::new(self.rows, groups)
    }

    /// The name of the repeating identifier with the fewest groups, each row's group, and the
    /// number of groups. The coarsest is chosen since it also keeps together any groups nested in
    /// it.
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

    /// Groups by a repeating identifier, by copies or by both, as far as that leaves something to
    /// learn and to test.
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

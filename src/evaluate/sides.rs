//! Which rows of an experiment's pool a draw may train on, and which it tests on, when the rows
//! depend on each other.

use crate::base::Random;
use crate::data::groups::Dependence;
use crate::numeric::Rows;
use rand::seq::SliceRandom;
use std::collections::BTreeMap;

/// The share of the pool that is set aside for testing, if the training sets leave so much.
const TEST_SHARE: f64 = 0.25;

/// The rows of a pool in units that must stay on one side: groups, or the rows of one time.
pub(super) struct Units<'a> {
    pool: &'a Rows,
    /// Each unit's places in the pool. When the rows are ordered in time, the latest unit is first.
    members: Vec<Vec<u32>>,
    is_ordered: bool,
}

impl<'a> Units<'a> {
    /// Returns `None` if the rows are independent.
    pub fn of(pool: &'a Rows, dependence: &Dependence) -> Option<Self> {
        let is_ordered = dependence.is_ordered();
        let mut members = Vec::new();
        if is_ordered {
            let time = |place: &u32| {
                dependence
                    .time_of(pool.row(*place as usize))
                    .unwrap_or_default()
            };
            let mut places: Vec<u32> = (0..pool.len() as u32).collect();
            places.sort_by(|a, b| time(b).total_cmp(&time(a)));
            members.extend(
                places
                    .chunk_by(|a, b| time(a) == time(b))
                    .map(<[u32]>::to_vec),
            );
        } else {
            let mut groups = BTreeMap::<u32, Vec<u32>>::new();
            for place in 0..pool.len() {
                groups
                    .entry(dependence.group_of(pool.row(place))?)
                    .or_default()
                    .push(place as u32);
            }
            members.extend(groups.into_values());
        }
        Some(Self {
            pool,
            members,
            is_ordered,
        })
    }

    /// The share of the pool that is left to train on when the latest unit, or the largest group,
    /// is tested.
    pub fn training_share(&self) -> f64 {
        let mut sizes = self.members.iter().map(Vec::len);
        let tested = if self.is_ordered {
            sizes.next()
        } else {
            sizes.max()
        };
        1.0 - tested.unwrap_or(0) as f64 / self.pool.len() as f64
    }

    /// Which places are tested: random groups, or the latest times. At least `training` places stay
    /// untested, and they include every class. Whether any place is tested does not depend on the
    /// generator.
    pub fn tested(&self, training: usize, generator: &mut Random) -> Vec<bool> {
        let mut units: Vec<&Vec<u32>> = self.members.iter().collect();
        if !self.is_ordered {
            units.shuffle(generator);
        }
        let class = |place: &u32| self.pool.labels()[*place as usize] as usize;
        let mut untested = self.pool.class_rows();
        let mut tested = vec![false; self.pool.len()];
        let mut taken = 0;
        for unit in units {
            if taken as f64 >= TEST_SHARE * self.pool.len() as f64 {
                break;
            }
            for place in unit {
                untested[class(place)] -= 1.0;
            }
            let leaves_enough = taken + unit.len() + training <= self.pool.len();
            if leaves_enough && unit.iter().all(|place| untested[class(place)] > 0.0) {
                for &place in unit {
                    tested[place as usize] = true;
                }
                taken += unit.len();
            } else if self.is_ordered {
                break;
            } else {
                for place in unit {
                    untested[class(place)] += 1.0;
                }
            }
        }
        tested
    }
}

//! Deals whole groups into parts, each with its share of every class as nearly as the groups allow.
//!
//! The deal is greedy, as in scikit-learn's `StratifiedGroupKFold`, but its order is random, so
//! that deals differ.

use crate::base::Random;
use crate::numeric::{MISSING, Rows};
use rand::RngExt;

/// The rows of one class in one group.
struct Cell {
    group: u32,
    class: usize,
    size: f64,
}

/// The groups that some rows have, numbered by their first rows.
pub(super) struct Deck {
    group_of_position: Vec<u32>,
    groups: usize,
    /// Sorted by group, and within it by first row.
    cells: Vec<Cell>,
    class_sizes: Vec<f64>,
    /// How many groups have each class.
    class_groups: Vec<usize>,
}

impl Deck {
    /// `group_of_row` numbers the groups of the table from 0.
    pub fn new(rows: &Rows, group_of_row: &[u32]) -> Self {
        let mut renumbered = vec![MISSING; group_of_row.len()];
        let mut members: Vec<Vec<Cell>> = Vec::new();
        let mut class_groups = vec![0; rows.classes()];
        let mut group_of_position = Vec::with_capacity(rows.len());
        for (position, &label) in rows.labels().iter().enumerate() {
            let group = &mut renumbered[group_of_row[rows.row(position)] as usize];
            if *group == MISSING {
                *group = members.len() as u32;
                members.push(Vec::new());
            }
            group_of_position.push(*group);
            let cells = &mut members[*group as usize];
            let class = label as usize;
            let size = rows.observations_at(position);
            if let Some(cell) = cells.iter_mut().find(|cell| cell.class == class) {
                cell.size += size;
            } else {
                cells.push(Cell {
                    group: *group,
                    class,
                    size,
                });
                class_groups[class] += 1;
            }
        }
        Self {
            group_of_position,
            groups: members.len(),
            cells: members.into_iter().flatten().collect(),
            class_sizes: rows.class_observations(),
            class_groups,
        }
    }

    pub fn groups(&self) -> usize {
        self.groups
    }

    /// The classes of several rows that all lie in one group, and so cannot be both learnt and
    /// tested.
    pub fn confined_classes(&self) -> Vec<usize> {
        let is_confined =
            |&class: &usize| self.class_groups[class] == 1 && self.class_sizes[class] > 1.0;
        (0..self.class_sizes.len()).filter(is_confined).collect()
    }

    /// Each position's part, for parts that should hold these shares of the rows. With enough
    /// groups, none is empty.
    pub fn deal(&self, shares: &[f64], generator: &mut Random) -> Vec<u16> {
        // Large groups tend to go first, which leaves the small ones to even things out.
        let mut queue: Vec<(f64, &[Cell])> = self
            .cells
            .chunk_by(|a, b| a.group == b.group)
            .map(|cells| {
                let bulk: f64 = cells
                    .iter()
                    .map(|cell| cell.size / self.class_sizes[cell.class])
                    .sum();
                (bulk * generator.random::<f64>(), cells)
            })
            .collect();
        queue.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut parts: Vec<Part> = shares
            .iter()
            .map(|&share| Part {
                share,
                size: 0.0,
                class_sizes: vec![0.0; self.class_sizes.len()],
            })
            .collect();
        let mut empty_parts = parts.len();
        let mut part_of_group = vec![0; self.groups];
        for (dealt, (_, cells)) in queue.into_iter().enumerate() {
            let must_fill = self.groups - dealt <= empty_parts;
            let open = (0..parts.len()).filter(|&part| !must_fill || parts[part].size == 0.0);
            let costs = open.map(|part| (self.cost(&parts[part], cells), part));
            let best = costs
                .reduce(|best, other| if other.0 < best.0 { other } else { best })
                .map_or(0, |(_, part)| part);
            let part = &mut parts[best];
            empty_parts -= usize::from(part.size == 0.0);
            for cell in cells {
                part.size += cell.size;
                part.class_sizes[cell.class] += cell.size;
            }
            part_of_group[cells[0].group as usize] = best as u16;
        }
        self.group_of_position
            .iter()
            .map(|&group| part_of_group[group as usize])
            .collect()
    }

    /// What is lost by adding a group to a part, the gravest first: whether the part then holds all
    /// of a class, how much the classes' imbalance grows, and how full the part is.
    ///
    /// The imbalance is the sum over parts and classes of (the part's share of the class)² / (the
    /// share that it should have), which is least when the two are equal.
    fn cost(&self, part: &Part, cells: &[Cell]) -> (bool, f64, f64) {
        let mut takes_a_class = false;
        let mut imbalance = 0.0;
        for cell in cells
            .iter()
            .filter(|cell| self.class_groups[cell.class] > 1)
        {
            let held = part.class_sizes[cell.class];
            let all = self.class_sizes[cell.class];
            takes_a_class |= held + cell.size == all;
            imbalance += cell.size * (2.0 * held + cell.size) / (all * all);
        }
        let size: f64 = cells.iter().map(|cell| cell.size).sum();
        (
            takes_a_class,
            imbalance / part.share,
            (part.size + size / 2.0) / part.share,
        )
    }
}

/// What a part should hold, and holds so far.
struct Part {
    share: f64,
    size: f64,
    class_sizes: Vec<f64>,
}

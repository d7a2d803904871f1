//! The model matrix X, described but never built: each column is a product of factors that are read
//! where they lie.

use super::{Block, Pick, map_pieces, vectorised};
use std::ops::RangeInclusive;
use std::sync::Arc;

/// The code of a missing value, and the column of a level that has none.
pub(crate) const MISSING: u32 = u32::MAX;

/// From this many levels on, one lookup a row is cheaper than a multiplication for each level.
const LOOKUP_LEVELS: usize = 6;
/// A lookup costs about as much to read and multiply as this many dense columns.
const LOOKUP_COST: usize = 4;
/// Gathering more rows than this pays for threads, which take a column each.
const MAX_SERIAL_GATHER: usize = 2000;

/// A column of numbers in whatever form its owner keeps it.
pub(crate) trait Reader: Send + Sync {
    /// Writes (x − centre)·scale for the picked rows.
    fn read(&self, pick: Pick, centre: f64, scale: f64, out: &mut [f64]);

    /// These rows, if they lie together as doubles that need nothing filled in.
    fn doubles(&self, rows: RangeInclusive<usize>) -> Option<&[f64]>;
}

/// One column of a matrix that was gathered from scattered rows.
struct Gathered {
    cells: Arc<Vec<f64>>,
    start: usize,
}

impl Reader for Gathered {
    fn read(&self, pick: Pick, centre: f64, scale: f64, out: &mut [f64]) {
        pick.copy(
            [&self.cells[self.start..]],
            0,
            [out],
            #[inline(always)]
            move |_, value| (value - centre) * scale,
        );
    }

    fn doubles(&self, rows: RangeInclusive<usize>) -> Option<&[f64]> {
        self.cells[self.start..].get(rows)
    }
}

/// A column, and the weights of the linear combination that replaces it. They apply to the design's
/// columns in their own units, about their centres.
pub(crate) type Combination = (usize, Vec<f64>);

/// Reads a linear combination of a design's columns.
struct Combined {
    source: Design,
    weights: Vec<f64>,
}

impl Reader for Combined {
    fn read(&self, pick: Pick, centre: f64, scale: f64, out: &mut [f64]) {
        let mut values = vec![0.0; out.len()];
        out.fill(0.0);
        for (column, weight) in self
            .weights
            .iter()
            .enumerate()
            .filter(|(_, weight)| **weight != 0.0)
        {
            self.source
                .read_at(column, pick, self.source.centre[column], 1.0, &mut values);
            vectorised!(
                out.iter_mut()
                    .zip(&values)
                    .for_each(|(sum, value)| *sum += weight * value)
            );
        }
        vectorised!(
            out.iter_mut()
                .for_each(|sum| *sum = (*sum - centre) * scale)
        );
    }

    fn doubles(&self, _: RangeInclusive<usize>) -> Option<&[f64]> {
        None
    }
}

/// A categorical input: each row's code, and the model's level for each code.
#[derive(Clone)]
pub(crate) struct Categories {
    pub codes: Arc<Vec<u32>>,
    /// The last entry is the level of a missing code.
    pub level_of_code: Vec<u32>,
    pub levels: usize,
}

impl Categories {
    #[inline(always)]
    pub fn level(&self, row: usize) -> u32 {
        self.level_of_code[(self.codes[row] as usize).min(self.level_of_code.len() - 1)]
    }
}

#[derive(Clone)]
pub(crate) enum Factor {
    Number(Arc<dyn Reader>),
    Level(Arc<Categories>, u32),
}

impl Factor {
    fn read(&self, pick: Pick, centre: f64, scale: f64, out: &mut [f64]) {
        match self {
            Self::Number(reader) => reader.read(pick, centre, scale, out),
            Self::Level(categories, level) => {
                let values = [-centre * scale, (1.0 - centre) * scale];
                pick.for_each(|place, row| {
                    out[place] = values[usize::from(categories.level(row) == *level)]
                });
            }
        }
    }
}

/// The indicators of one many-levelled input. A row has at most one, so it is looked up instead of
/// multiplied.
#[derive(Clone)]
pub(super) struct Lookup {
    pub categories: Arc<Categories>,
    pub column_of_level: Vec<u32>,
}

/// The columns of X, each read as (x − centre)·scale. Column 0 is the intercept, the empty product.
#[derive(Clone)]
pub(crate) struct Design {
    columns: Arc<Vec<Vec<Factor>>>,
    centre: Vec<f64>,
    scale: Vec<f64>,
    /// The columns that a tile holds as numbers, ascending. The others belong to `lookups`.
    pub(super) dense: Vec<usize>,
    pub(super) lookups: Vec<Lookup>,
    /// Terms that are added to the last score as they are, and are none of the columns.
    offsets: Vec<Factor>,
}

impl Design {
    /// An intercept and then these terms, neither centred nor scaled.
    pub fn new(terms: impl IntoIterator<Item = Vec<Factor>>) -> Self {
        let columns: Vec<Vec<Factor>> = std::iter::once(Vec::new()).chain(terms).collect();
        let mut dense = Vec::new();
        let mut lookups = Vec::<Lookup>::new();
        for (column, factors) in columns.iter().enumerate() {
            match factors.as_slice() {
                [Factor::Level(categories, level)] if categories.levels >= LOOKUP_LEVELS => {
                    if !lookups
                        .last()
                        .is_some_and(|last| Arc::ptr_eq(&last.categories, categories))
                    {
                        lookups.push(Lookup {
                            categories: categories.clone(),
                            column_of_level: vec![MISSING; categories.levels],
                        });
                    }
                    lookups
                        .last_mut()
                        .expect("one was just pushed")
                        .column_of_level[*level as usize] = column as u32;
                }
                _ => dense.push(column),
            }
        }
        Self {
            centre: vec![0.0; columns.len()],
            scale: vec![1.0; columns.len()],
            columns: Arc::new(columns),
            dense,
            lookups,
            offsets: Vec::new(),
        }
    }

    /// The number of columns, the intercept included.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// What one row costs to read or multiply, in columns.
    pub fn dense_width(&self) -> usize {
        self.dense.len() + LOOKUP_COST * self.lookups.len()
    }

    /// Whether a tile holds this column as numbers, and not as a lookup.
    pub fn is_dense(&self, column: usize) -> bool {
        self.dense.binary_search(&column).is_ok()
    }

    pub fn centre(&self) -> &[f64] {
        &self.centre
    }

    pub fn scale(&self) -> &[f64] {
        &self.scale
    }

    /// Only these ascending columns, which start with the intercept, at their present centres and
    /// scales.
    pub fn select(&self, columns: &[usize]) -> Self {
        let chosen = Self::new(
            columns[1..]
                .iter()
                .map(|&column| self.columns[column].clone()),
        );
        let pick = |values: &[f64]| columns.iter().map(|&column| values[column]).collect();
        Self {
            centre: pick(&self.centre),
            scale: pick(&self.scale),
            ..chosen
        }
    }

    /// Centred at `centre`, but for the intercept and for looked-up indicators, which must keep
    /// their zeros. [`Self::centre`] tells what was applied.
    pub fn centred(mut self, centre: &[f64]) -> Self {
        for &column in self.dense[1..].iter() {
            self.centre[column] = centre[column];
        }
        self
    }

    /// With every column but the intercept divided by its `unit`.
    pub fn in_units(mut self, units: &[f64]) -> Self {
        for (scale, unit) in self.scale.iter_mut().zip(units).skip(1) {
            *scale = 1.0 / unit;
        }
        self
    }

    /// With these columns of `source`, which are plain numbers, as its offsets.
    pub fn with_offsets(self, source: &Self, columns: &[usize]) -> Self {
        let offsets = columns
            .iter()
            .flat_map(|&column| source.columns[column].clone());
        Self {
            offsets: offsets.collect(),
            ..self
        }
    }

    pub fn has_offsets(&self) -> bool {
        !self.offsets.is_empty()
    }

    /// The picked rows' summed offsets, or no numbers at all if there are none.
    pub(super) fn read_offsets(&self, pick: Pick, rows: usize) -> Vec<f64> {
        let read = |offset: &Factor| {
            let mut values = vec![0.0; rows];
            offset.read(pick, 0.0, 1.0, &mut values);
            values
        };
        let add =
            |sums: Vec<f64>, more: Vec<f64>| sums.iter().zip(more).map(|(a, b)| a + b).collect();
        self.offsets
            .iter()
            .map(read)
            .reduce(add)
            .unwrap_or_default()
    }

    /// With some columns replaced by combinations, which are not centred.
    pub fn combined(self, combinations: &[Combination]) -> Self {
        if combinations.is_empty() {
            return self;
        }
        let mut columns = self.columns.to_vec();
        let mut centre = self.centre.clone();
        for (column, weights) in combinations {
            let reader = Combined {
                source: self.clone(),
                weights: weights.clone(),
            };
            columns[*column] = vec![Factor::Number(Arc::new(reader))];
            centre[*column] = 0.0;
        }
        Self {
            centre,
            scale: self.scale,
            ..Self::new(columns.into_iter().skip(1))
        }
    }

    /// With every column held as numbers, so that every column can be centred.
    pub fn without_lookups(self) -> Self {
        Self {
            dense: (0..self.width()).collect(),
            lookups: Vec::new(),
            ..self
        }
    }

    /// The same terms, in which row i is table row `index[i]`. Picking scattered rows costs several
    /// times what reading a run does, so a few rows that are read often are picked only once.
    pub fn gathered(&self, index: &[u32]) -> Self {
        let mut columns = vec![Vec::new(); self.width()];
        let mut strides = Vec::new();
        let pick = Pick::of(index, &mut strides);
        // The allocator reuses one large buffer for the next fold, but would return many small ones
        // to the system.
        let terms = &self.dense[1..];
        let mut cells = vec![0.0; terms.len() * index.len()];
        let columns_per_piece = if index.len() > MAX_SERIAL_GATHER {
            1
        } else {
            terms.len()
        };
        map_pieces(
            &mut cells,
            columns_per_piece * index.len(),
            |piece, cells| {
                for (&column, values) in terms[piece * columns_per_piece..]
                    .iter()
                    .zip(cells.chunks_mut(index.len()))
                {
                    self.read_at(column, pick, 0.0, 1.0, values);
                }
            },
        );
        let cells = Arc::new(cells);
        for (slot, &column) in terms.iter().enumerate() {
            columns[column] = vec![Factor::Number(Arc::new(Gathered {
                cells: cells.clone(),
                start: slot * index.len(),
            }))];
        }
        for Lookup {
            categories,
            column_of_level,
        } in &self.lookups
        {
            let codes = Arc::new(
                index
                    .iter()
                    .map(|&row| categories.codes[row as usize])
                    .collect(),
            );
            let categories = Arc::new(Categories {
                codes,
                ..(**categories).clone()
            });
            for (level, &column) in (0..)
                .zip(column_of_level)
                .filter(|(_, column)| **column != MISSING)
            {
                columns[column as usize] = vec![Factor::Level(categories.clone(), level)];
            }
        }
        let mut offsets = Vec::new();
        if self.has_offsets() {
            let cells = Arc::new(self.read_offsets(pick, index.len()));
            offsets.push(Factor::Number(Arc::new(Gathered { cells, start: 0 })));
        }
        Self {
            offsets,
            centre: self.centre.clone(),
            scale: self.scale.clone(),
            ..Self::new(columns.into_iter().skip(1))
        }
    }

    /// Fills a block with the dense columns, centred at `centre`.
    pub(super) fn read_dense(&self, pick: Pick, centre: &[f64], out: &mut Block) {
        let first = pick.row(0);
        let last = pick.row(out.rows() - 1);
        let mut slot = 0;
        let doubles = |column: usize| match self.columns[column].as_slice() {
            [Factor::Number(reader)] => reader.doubles(first..=last),
            _ => None,
        };
        while slot < self.dense.len() {
            if let Some(&columns) = self.dense[slot..].first_chunk::<4>()
                && let Some(a) = doubles(columns[0])
                && let (Some(b), Some(c), Some(d)) = (
                    doubles(columns[1]),
                    doubles(columns[2]),
                    doubles(columns[3]),
                )
            {
                let centre = columns.map(|column| centre[column]);
                let scale = columns.map(|column| self.scale[column]);
                pick.copy(
                    [a, b, c, d],
                    first,
                    out.columns_from(slot),
                    #[inline(always)]
                    move |j, x| (x - centre[j]) * scale[j],
                );
                slot += 4;
            } else {
                let column = self.dense[slot];
                self.read_at(
                    column,
                    pick,
                    centre[column],
                    self.scale[column],
                    out.column_mut(slot),
                );
                slot += 1;
            }
        }
    }

    /// Writes one column of X for the picked rows.
    pub fn read(&self, column: usize, pick: Pick, out: &mut [f64]) {
        self.read_at(column, pick, self.centre[column], self.scale[column], out);
    }

    fn read_at(&self, column: usize, pick: Pick, centre: f64, scale: f64, out: &mut [f64]) {
        match self.columns[column].as_slice() {
            [] => out.fill(1.0),
            [only] => only.read(pick, centre, scale, out),
            [first, rest @ ..] => {
                first.read(pick, 0.0, 1.0, out);
                let mut values = vec![0.0; out.len()];
                for factor in rest {
                    factor.read(pick, 0.0, 1.0, &mut values);
                    vectorised!(for (out, value) in out.iter_mut().zip(&values) {
                        *out *= value;
                    });
                }
                vectorised!(for out in out.iter_mut() {
                    *out = (*out - centre) * scale;
                });
            }
        }
    }

    /// One table row, neither centred nor scaled.
    pub fn raw_row(&self, row: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.width()];
        for (column, value) in values.chunks_mut(1).enumerate() {
            self.read_at(column, Pick::Scattered(&[row as u32]), 0.0, 1.0, value);
        }
        values
    }
}

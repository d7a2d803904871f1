//! A column as sorted levels and a code for each row.

use super::kind::{Kind, kind_of};
use super::{numbers, ordered};
use crate::base::{Result, memory};
use crate::numeric::{MISSING, map_pieces};
use polars::prelude::*;
use std::sync::Arc;

/// Rows that one thread codes at a time.
const PIECE: usize = 1 << 17;
/// A copy of a level of usual length, with its place in a list or a hash table.
const BYTES_PER_LEVEL: usize = 80;
/// The size of the cache of recent texts, which the top 11 bits of a hash index.
const MAX_RECENT_TEXTS: usize = 2048;

/// Levels sort numbers by value, `false` before `true`, and text by code point, unless the column
/// has a stored order.
#[derive(Clone)]
pub(crate) struct Coded {
    pub codes: Arc<Vec<u32>>,
    pub levels: Vec<String>,
}

impl Coded {
    pub fn of(column: &Series) -> Result<Self> {
        if let Some(order) = ordered::order_of(column) {
            // An enum's values are stored as their places in its order.
            let Self {
                codes,
                levels: places,
            } = Self::of_numbers(&column.to_physical_repr())?;
            let levels = places
                .iter()
                .filter_map(|place| Some(order[place.parse::<usize>().ok()?].to_owned()));
            return Ok(Self {
                codes,
                levels: levels.collect(),
            });
        }
        match kind_of(column.dtype()) {
            Kind::Number
                if column.dtype().is_primitive_numeric() || column.dtype().is_decimal() =>
            {
                Self::of_numbers(column)
            }
            _ => Self::of_text(column.cast(&DataType::String)?.str()?),
        }
    }

    pub fn of_text(column: &StringChunked) -> Result<Self> {
        let has_nulls = column.null_count() > 0;
        let code_piece = |start: usize, codes: &mut [u32]| {
            let mut seen = PlHashMap::<String, u32>::default();
            let mut found = Vec::new();
            // Arrow stores each text as a 16-byte view, and equal views in one chunk are equal
            // texts. A cache of recent views saves hashing the text itself.
            let mut recent =
                vec![(0, MISSING); codes.len().min(MAX_RECENT_TEXTS).next_power_of_two()];
            let mut codes = codes.iter_mut();
            for chunk in column.slice(start as i64, codes.len()).downcast_iter() {
                recent.fill((0, MISSING));
                for ((row, view), code) in chunk.views().iter().enumerate().zip(&mut codes) {
                    let view = view.as_u128();
                    let place =
                        ((view ^ view >> 64) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 53;
                    let place = place as usize & (recent.len() - 1);
                    if has_nulls && chunk.get(row).is_none() {
                        *code = MISSING;
                        continue;
                    }
                    if recent[place].0 != view || recent[place].1 == MISSING {
                        let text = chunk.value(row);
                        let known = seen.get(text).copied().unwrap_or_else(|| {
                            found.push(text.to_owned());
                            *seen
                                .entry(text.to_owned())
                                .or_insert(found.len() as u32 - 1)
                        });
                        recent[place] = (view, known);
                    }
                    *code = recent[place].1;
                }
            }
            Ok(found)
        };
        Self::in_pieces(column.len(), code_piece, String::cmp, |text| text)
    }

    fn of_numbers(column: &Series) -> Result<Self> {
        let code_piece = |start: usize, codes: &mut [u32]| {
            // Class labels are nearly always small whole numbers, which a table finds faster than a
            // hash.
            let mut small = [(f64::NAN, MISSING); 256];
            let mut seen = PlHashMap::<u64, u32>::default();
            let mut found = Vec::new();
            numbers::for_each_piece(
                &column.slice(start as i64, codes.len()),
                Some(f64::NAN),
                |first, values| {
                    for (code, &value) in codes[first..].iter_mut().zip(values) {
                        // Adding 1.5·2⁵² leaves a whole number in the low bits.
                        let recent = &mut small
                            [usize::from((value + 6_755_399_441_055_744.0).to_bits() as u8)];
                        if recent.0 != value {
                            // Adding zero turns −0 into 0.
                            let new = || {
                                found.push(value + 0.0);
                                found.len() as u32 - 1
                            };
                            *recent = (
                                value,
                                if value.is_nan() {
                                    MISSING
                                } else {
                                    *seen.entry((value + 0.0).to_bits()).or_insert_with(new)
                                },
                            );
                        }
                        *code = recent.1;
                    }
                },
            )?;
            Ok(found)
        };
        let single = *column.dtype() == DataType::Float32;
        let spell = |value: f64| {
            if single {
                (value as f32).to_string()
            } else {
                value.to_string()
            }
        };
        Self::in_pieces(column.len(), code_piece, f64::total_cmp, spell)
    }

    /// `code_piece(first row, codes)` numbers a piece's values in order of appearance and returns
    /// them. The pieces' codes are then renumbered to count in the sorted order of all the values.
    fn in_pieces<T: Clone + Send + Sync>(
        rows: usize,
        code_piece: impl Fn(usize, &mut [u32]) -> Result<Vec<T>> + Sync,
        compare: impl Fn(&T, &T) -> std::cmp::Ordering + Sync,
        spell: impl Fn(T) -> String,
    ) -> Result<Self> {
        let claim = |bytes: usize| {
            memory::claim(
                bytes as f64,
                "listing a column's values",
                memory::FEWER_ROWS,
            )
        };
        claim(size_of::<u32>() * rows)?;
        let mut codes = vec![0; rows];
        // The number of levels is not known beforehand. So each piece checks that there is room for
        // another of its size, and frees its levels if not.
        let found = map_pieces(&mut codes, PIECE, |number, codes| {
            let found = code_piece(number * PIECE, codes)?;
            claim(BYTES_PER_LEVEL * found.len()).map(|()| found)
        });
        let found = found.into_iter().collect::<Result<Vec<_>>>()?;
        claim(BYTES_PER_LEVEL * found.iter().map(Vec::len).sum::<usize>())?;
        let mut levels = found.concat();
        levels.sort_unstable_by(&compare);
        levels.dedup_by(|a, b| compare(a, b).is_eq());
        map_pieces(&mut codes, PIECE, |number, codes| {
            let found = &found[number];
            let rank =
                |value: &T| levels.partition_point(|level| compare(level, value).is_lt()) as u32;
            let ranks: Vec<u32> = found.iter().map(rank).chain([MISSING]).collect();
            for code in codes.iter_mut() {
                *code = ranks[(*code as usize).min(found.len())];
            }
        });
        Ok(Self {
            codes: Arc::new(codes),
            levels: levels.into_iter().map(spell).collect(),
        })
    }

    pub fn get(&self, row: usize) -> Option<&str> {
        self.levels
            .get(self.codes[row] as usize)
            .map(String::as_str)
    }

    /// The number of rows at each level.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.levels.len()];
        for &code in self.codes.iter().filter(|&&code| code != MISSING) {
            counts[code as usize] += 1;
        }
        counts
    }

    /// For each level, its place among `known`, or [`MISSING`].
    pub fn places_in(&self, known: &[String]) -> Vec<u32> {
        let places: PlHashMap<&str, u32> = known.iter().map(String::as_str).zip(0..).collect();
        self.levels
            .iter()
            .map(|level| places.get(level.as_str()).copied().unwrap_or(MISSING))
            .collect()
    }

    pub fn to_series(&self, name: &str) -> Series {
        let levels =
            StringChunked::from_iter_values(name.into(), self.levels.iter().map(String::as_str));
        let valid = self
            .codes
            .contains(&MISSING)
            .then(|| self.codes.iter().map(|&code| code != MISSING).collect());
        let codes = self
            .codes
            .iter()
            .map(|&code| if code == MISSING { 0 } else { code })
            .collect();
        let taken = levels.take(&IdxCa::from_vec_validity(name.into(), codes, valid));
        taken
            .unwrap_or_else(|_| StringChunked::full_null(name.into(), self.codes.len()))
            .into_series()
    }
}

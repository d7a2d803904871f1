//! A column as sorted levels and a code for each row.

use super::frame::{Kind, kind_of};
use super::numbers;
use crate::base::Result;
use crate::numeric::MISSING;
use polars::prelude::*;
use std::sync::Arc;

/// Levels sort numbers by value, `false` before `true`, and text by code point.
#[derive(Clone)]
pub(crate) struct Coded {
    pub codes: Arc<Vec<u32>>,
    pub levels: Vec<String>,
}

impl Coded {
    pub fn of(column: &Series) -> Result<Self> {
        match kind_of(column.dtype()) {
            Kind::Number if column.dtype().is_primitive_numeric() || column.dtype().is_decimal() => {
                Self::of_numbers(column)
            }
            _ => Ok(Self::of_text(&mut column.cast(&DataType::String)?.str()?.iter())),
        }
    }

    pub fn of_text(cells: &mut dyn Iterator<Item = Option<&str>>) -> Self {
        let (mut seen, mut found) = (PlHashMap::<&str, u32>::default(), Vec::new());
        let mut code_of = |text| *seen.entry(text).or_insert_with(|| (found.push(text), found.len() as u32 - 1).1);
        let codes = cells.map(|cell| cell.map_or(MISSING, &mut code_of)).collect();
        Self::sorted(codes, found, |a, b| a.cmp(b), |text| (*text).to_owned())
    }

    fn of_numbers(column: &Series) -> Result<Self> {
        // Class labels are nearly always small whole numbers, which a table finds faster than a hash.
        let (mut small, mut seen) = ([MISSING; 256], PlHashMap::<u64, u32>::default());
        let (mut codes, mut found) = (Vec::with_capacity(column.len()), Vec::new());
        numbers::for_each_piece(column, Some(f64::NAN), |_, values| {
            codes.extend(values.iter().map(|&value| {
                let slot = match value as u8 {
                    byte if f64::from(byte) == value => &mut small[usize::from(byte)],
                    _ if value.is_nan() => return MISSING,
                    _ => seen.entry(value.to_bits()).or_insert(MISSING),
                };
                if *slot == MISSING {
                    *slot = found.len() as u32;
                    // Adding zero turns −0 into 0.
                    found.push(value + 0.0);
                }
                *slot
            }));
        })?;
        let single = *column.dtype() == DataType::Float32;
        Ok(Self::sorted(codes, found, f64::total_cmp, |&value| {
            if single { (value as f32).to_string() } else { value.to_string() }
        }))
    }

    /// Renumbers codes that count in order of appearance so that they count in sorted order.
    fn sorted<T>(
        mut codes: Vec<u32>,
        found: Vec<T>,
        compare: impl Fn(&T, &T) -> std::cmp::Ordering,
        spell: impl Fn(&T) -> String,
    ) -> Self {
        let mut order: Vec<usize> = (0..found.len()).collect();
        order.sort_unstable_by(|&a, &b| compare(&found[a], &found[b]));
        if !order.is_sorted() {
            let mut rank = vec![MISSING; found.len() + 1];
            order.iter().enumerate().for_each(|(place, &code)| rank[code] = place as u32);
            codes.iter_mut().for_each(|code| *code = rank[(*code as usize).min(found.len())]);
        }
        Self { codes: Arc::new(codes), levels: order.iter().map(|&code| spell(&found[code])).collect() }
    }

    pub fn get(&self, row: usize) -> Option<&str> {
        self.levels.get(self.codes[row] as usize).map(String::as_str)
    }

    /// The number of rows at each level.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.levels.len()];
        self.codes.iter().filter(|&&code| code != MISSING).for_each(|&code| counts[code as usize] += 1);
        counts
    }

    /// For each level, its place among `known`, or [`MISSING`].
    pub fn places_in(&self, known: &[String]) -> Vec<u32> {
        let places: PlHashMap<&str, u32> = known.iter().map(String::as_str).zip(0..).collect();
        self.levels.iter().map(|level| places.get(level.as_str()).copied().unwrap_or(MISSING)).collect()
    }

    pub fn to_series(&self, name: &str) -> Series {
        let levels = StringChunked::from_iter_values(name.into(), self.levels.iter().map(String::as_str));
        let valid = self.codes.contains(&MISSING).then(|| self.codes.iter().map(|&code| code != MISSING).collect());
        let codes = self.codes.iter().map(|&code| if code == MISSING { 0 } else { code }).collect();
        let taken = levels.take(&IdxCa::from_vec_validity(name.into(), codes, valid));
        taken.unwrap_or_else(|_| StringChunked::full_null(name.into(), self.codes.len())).into_series()
    }
}

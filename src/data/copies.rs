//! Finds rows that repeat, and tells copies from rows that are equal by chance.
//!
//! A row is known by its *key*: the sum of a 64-bit hash of each of its cells. Rows are equal when
//! their keys are.

use super::input::Input;
use super::numbers;
use crate::base::{DEFAULT_SEED, Result, random};
use crate::numeric::Rows;
use polars::prelude::*;
use rand::seq::SliceRandom;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// Repeats matter once they are this share of some class. Fewer cannot move a score by more than
/// that.
const MIN_REPEAT_SHARE: f64 = 0.02;
/// Fewer different rows than this are the cells of a cross table or of a designed experiment, not
/// copied cases.
const MIN_DIFFERENT_ROWS: usize = 20;
/// Copies are beyond chance when the rows that have one outnumber the chance ties this many times.
/// A full cross table, in which every row repeats, reaches 4.
const CHANCE_FACTOR: f64 = 6.0;
/// This many copied rows are needed on top of that, since a shuffle may make no tie where chance
/// would make two or three.
const MIN_COPIED_ROWS: f64 = 5.0;
/// About how many rows of a large table are looked at. It measures a share of 2% to within 0.2%.
const SAMPLE_ROWS: f64 = 20_000.0;
/// The least of that sample for each class, however many they are.
const MIN_CLASS_SAMPLE: f64 = 1_000.0;
/// A sample by key with less than this share of its expected rows has missed a key that many rows
/// share.
const MIN_SAMPLE_YIELD: f64 = 0.85;

/// SplitMix64's mixing function, which gives each input its own output.
#[inline(always)]
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let value = (value ^ value >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let value = (value ^ value >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ value >> 31
}

/// Adding zero turns −0 into 0.
fn bits(value: f64) -> u64 {
    (value + 0.0).to_bits()
}

/// The largest key in a sample of this share. Sampling by key keeps equal rows together.
fn sample_limit(share: f64) -> u64 {
    (share * u64::MAX as f64) as u64
}

/// A key for each value of a column. Every missing value gets a key of its own.
pub(super) fn keys_of(column: &Series) -> Result<Vec<u64>> {
    fn keys(values: impl Iterator<Item = Option<u64>>) -> Vec<u64> {
        (0u64..)
            .zip(values)
            .map(|(row, value)| mix(value.unwrap_or_else(|| mix(row))))
            .collect()
    }
    Ok(match column.dtype() {
        // Long identifiers have more digits than a double.
        DataType::Int64 => keys(
            column
                .i64()?
                .iter()
                .map(|value| value.map(i64::cast_unsigned)),
        ),
        DataType::UInt64 => keys(column.u64()?.iter()),
        dtype if dtype.is_primitive_numeric() => keys(
            numbers::to_vec(column)?
                .into_iter()
                .map(|value| (!value.is_nan()).then(|| bits(value))),
        ),
        _ => {
            let hasher = BuildHasherDefault::<DefaultHasher>::default();
            keys(
                column
                    .cast(&DataType::String)?
                    .str()?
                    .iter()
                    .map(|text| text.map(|text| hasher.hash_one(text))),
            )
        }
    })
}

/// Adds the hash of each cell of the input with this number to its row's key.
fn add_cells(keys: &mut [u64], number: usize, input: &Input) -> Result<()> {
    let salt = mix(number as u64);
    let add = |key: &mut u64, cell: u64| *key = key.wrapping_add(mix(cell ^ salt));
    match input {
        Input::Numbers(column) => {
            numbers::for_each_piece(column, Some(f64::NAN), |first, values| {
                for (key, &value) in keys[first..].iter_mut().zip(values) {
                    add(key, bits(value));
                }
            })?
        }
        Input::Categories(coded) => {
            for (key, &code) in keys.iter_mut().zip(coded.codes.iter()) {
                add(key, code.into());
            }
        }
    }
    Ok(())
}

/// Whether enough rows of some class repeat another's key to matter.
pub(super) fn repeat_often(keys: &[u64], rows: &Rows) -> bool {
    let sizes = rows.class_observations();
    let class_sample = (SAMPLE_ROWS / sizes.len() as f64).max(MIN_CLASS_SAMPLE);
    let limits: Vec<u64> = sizes
        .iter()
        .map(|size| sample_limit(class_sample / size))
        .collect();
    let mut seen = PlHashSet::default();
    let mut sampled = vec![0.0; sizes.len()];
    let mut different = vec![0.0; sizes.len()];
    for (position, &label) in rows.labels().iter().enumerate() {
        let key = keys[rows.row(position)];
        let class = label as usize;
        if key <= limits[class] {
            sampled[class] += rows.observations_at(position);
            different[class] += f64::from(seen.insert(key));
        }
    }
    (0..sizes.len()).any(|class| {
        sampled[class] - different[class] > MIN_REPEAT_SHARE * sampled[class]
            || sampled[class] < MIN_SAMPLE_YIELD * class_sample.min(sizes[class])
    })
}

/// How many of the different rows, given as (row, key), become equal when one input is shuffled
/// among them.
fn chance_ties(different: &[(usize, u64)], cells: &[u64]) -> f64 {
    // Only rows that agree in the other inputs can become equal, so the sample is drawn by the key
    // of those.
    let share = (SAMPLE_ROWS / different.len() as f64).min(1.0);
    let limit = sample_limit(share);
    let (others, mut shuffled): (Vec<u64>, Vec<u64>) = different
        .iter()
        .map(|&(row, key)| (key.wrapping_sub(cells[row]), cells[row]))
        .filter(|&(others, _)| others <= limit)
        .unzip();
    shuffled.shuffle(&mut random(DEFAULT_SEED, 0));
    let keys: PlHashSet<u64> = others
        .iter()
        .zip(shuffled)
        .map(|(others, cell)| others.wrapping_add(cell))
        .collect();
    (others.len() - keys.len()) as f64 / share
}

/// Each table row's key, if enough of `rows` are equal in these inputs to matter.
pub(super) fn repeating_keys(
    inputs: &[Input],
    table_rows: usize,
    rows: &Rows,
) -> Result<Option<Vec<u64>>> {
    let mut keys = vec![0; table_rows];
    for (number, input) in inputs.iter().enumerate() {
        add_cells(&mut keys, number, input)?;
        // Further inputs can only tell more rows apart, so the search ends once repeats are rare.
        // In most tables that takes two inputs.
        let read = number + 1;
        let is_checkpoint = read == inputs.len() || read > 1 && read.is_power_of_two();
        if is_checkpoint && !repeat_often(&keys, rows) {
            return Ok(None);
        }
    }
    Ok(Some(keys))
}

/// Each table row's key, if `rows` hold more copies than chance explains.
///
/// Rows that are equal by chance have many neighbours that differ in one input only, and copies do
/// not. So each input in turn is shuffled among the different rows. The other inputs keep their
/// correlations, and the ties that the shuffle makes are what chance gives.
pub(super) fn find(inputs: &[Input], table_rows: usize, rows: &Rows) -> Result<Option<Vec<u64>>> {
    // One input has no others by which to tell a copy from a rounded value.
    if inputs.len() < 2 {
        return Ok(None);
    }
    let Some(keys) = repeating_keys(inputs, table_rows, rows)? else {
        return Ok(None);
    };
    let mut sizes = PlHashMap::<u64, f64>::default();
    let mut different = Vec::new();
    for position in 0..rows.len() {
        let row = rows.row(position);
        let size = sizes.entry(keys[row]).or_insert(0.0);
        if *size == 0.0 {
            different.push((row, keys[row]));
        }
        *size += rows.observations_at(position);
    }
    let copied = sizes.values().filter(|&&size| size > 1.0).count() as f64;
    if different.len() < MIN_DIFFERENT_ROWS {
        return Ok(None);
    }
    let mut cells = vec![0; table_rows];
    for (number, input) in inputs.iter().enumerate() {
        cells.fill(0);
        add_cells(&mut cells, number, input)?;
        if copied < CHANCE_FACTOR * chance_ties(&different, &cells) + MIN_COPIED_ROWS {
            return Ok(None);
        }
    }
    Ok(Some(keys))
}

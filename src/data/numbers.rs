//! Reads Polars' numeric buffers where they lie, whatever their type and chunking.

use crate::base::Result;
use crate::numeric::{Pick, Reader, Rows, vectorised};
use polars::prelude::*;
use std::any::TypeId;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

/// Rows that are read at a time.
const PIECE: usize = 2048;
/// The rows that are sampled to bracket a median.
const BRACKET_SAMPLE: usize = 2000;
/// The sample's quantiles that bracket it. They lie over four standard errors from the middle.
const BRACKET: [f64; 2] = [0.45, 0.55];

/// A number type that Polars stores natively.
trait Native: PolarsNumericType {
    fn widen(value: Self::Native) -> f64;
}

/// One of a column's chunks: Polars' own buffer, shared.
struct Chunk<T: Native> {
    array: T::Array,
    rows: Range<usize>,
}

struct Chunks<T: Native> {
    chunks: Vec<Chunk<T>>,
    /// What a null reads as. Without one, nulls are never picked, and their mask is not consulted.
    fill: Option<f64>,
}

impl<T: Native> Chunks<T> {
    fn reader(column: &ChunkedArray<T>, fill: Option<f64>) -> Arc<dyn Reader> {
        let mut end = 0;
        let chunk = |array: &T::Array| {
            let start = end;
            end += array.len();
            Chunk {
                array: array.clone(),
                rows: start..end,
            }
        };
        Arc::new(Self {
            chunks: column.downcast_iter().map(chunk).collect(),
            fill: if column.null_count() > 0 { fill } else { None },
        })
    }

    #[inline(always)]
    fn chunk_at(&self, row: usize) -> &Chunk<T> {
        &self.chunks[self.chunks.partition_point(|chunk| chunk.rows.end <= row)]
    }
}

impl<T: Native> Reader for Chunks<T> {
    fn read(&self, pick: Pick, centre: f64, scale: f64, mut out: &mut [f64]) {
        if out.is_empty() {
            return;
        }
        let mut rest = Some(pick);
        while let Some(pick) = rest {
            let Chunk { array, rows } = self.chunk_at(pick.row(0));
            let (inside, length, after) = pick.split_before(rows.end);
            let out = out.split_off_mut(..length).expect("the tile has room");
            inside.copy(
                [array.values()],
                rows.start,
                [out],
                #[inline(always)]
                move |_, value| (T::widen(value) - centre) * scale,
            );
            if let Some((fill, valid)) = self.fill.zip(array.validity()) {
                inside.for_each(|place, row| {
                    if !valid.get_bit(row - rows.start) {
                        out[place] = (fill - centre) * scale;
                    }
                });
            }
            rest = after;
        }
    }

    fn doubles(&self, wanted: RangeInclusive<usize>) -> Option<&[f64]> {
        if TypeId::of::<T::Native>() != TypeId::of::<f64>() || self.fill.is_some() {
            return None;
        }
        let Chunk { array, rows } = self.chunk_at(*wanted.start());
        array
            .values()
            .get(wanted.start() - rows.start..=wanted.end() - rows.start)
            .map(bytemuck::cast_slice)
    }
}

macro_rules! native_types {
    ($($variant:ident $polars:ident),*) => {
        $(impl Native for $polars {
            #[inline(always)]
            fn widen(value: Self::Native) -> f64 {
                value as f64
            }
        })*

        /// A reader of `column`, in which nulls read as `fill`. Dates read as days since 1970.
        pub(crate) fn reader(column: &Series, fill: Option<f64>) -> Result<Arc<dyn Reader>> {
            match column.dtype() {
                $(DataType::$variant => Ok(Chunks::<$polars>::reader(column.unpack()?, fill)),)*
                DataType::Datetime(unit, _) | DataType::Duration(unit) => {
                    let per_second = match unit {
                        TimeUnit::Milliseconds => 1e3,
                        TimeUnit::Microseconds => 1e6,
                        TimeUnit::Nanoseconds => 1e9,
                    };
                    let ticks = column.to_physical_repr().cast(&DataType::Float64)?;
                    reader(&(ticks / (86_400.0 * per_second)), fill)
                }
                DataType::Date | DataType::Time => reader(&column.to_physical_repr(), fill),
                _ => reader(&column.cast(&DataType::Float64)?, fill),
            }
        }
    };
}
native_types!(
    Float64 Float64Type, Float32 Float32Type, Int64 Int64Type, Int32 Int32Type,
    Int16 Int16Type, Int8 Int8Type, UInt32 UInt32Type, UInt8 UInt8Type
);

/// Calls `visit(first row, values)` on the column a few thousand rows at a time. Nulls read as
/// `fill`.
pub(crate) fn for_each_piece(
    column: &Series,
    fill: Option<f64>,
    mut visit: impl FnMut(usize, &[f64]),
) -> Result<()> {
    let reader = reader(column, fill)?;
    let mut values = vec![0.0; PIECE.min(column.len())];
    for start in (0..column.len()).step_by(PIECE) {
        let rows = PIECE.min(column.len() - start);
        let values = &mut values[..rows];
        reader.read(Pick::Run { first: start, rows }, 0.0, 1.0, values);
        visit(start, values);
    }
    Ok(())
}

/// The whole column as doubles, with NaN for nulls.
pub(crate) fn to_vec(column: &Series) -> Result<Vec<f64>> {
    let mut all = Vec::with_capacity(column.len());
    for_each_piece(column, Some(f64::NAN), |_, values| {
        all.extend_from_slice(values)
    })?;
    Ok(all)
}

/// A column of doubles in which NaN is null.
pub(crate) fn to_series(name: &str, values: Vec<f64>) -> Series {
    let valid = values
        .iter()
        .any(|value| value.is_nan())
        .then(|| values.iter().map(|value| !value.is_nan()).collect());
    Float64Chunked::from_vec_validity(name.into(), values, valid).into_series()
}

/// The median of a column's values in these rows. A sample brackets it, so only a tenth of them
/// need ordering.
pub(crate) fn median(column: &Series, rows: &Rows) -> Result<Option<f64>> {
    let reader = reader(column, Some(f64::NAN))?;
    let mut strides = Vec::new();
    let some: Vec<u32> = (0..rows.len())
        .step_by(rows.len().div_ceil(BRACKET_SAMPLE).max(1))
        .map(|position| rows.row(position) as u32)
        .collect();
    let mut values = vec![0.0; some.len()];
    reader.read(Pick::Scattered(&some), 0.0, 1.0, &mut values);
    values.retain(|value| !value.is_nan());
    let bracket = quantile(&mut values, BRACKET[0]).zip(quantile(&mut values, BRACKET[1]));
    // If the bracket misses the median, a second pass keeps every value.
    for (low, high) in bracket
        .into_iter()
        .chain([(f64::NEG_INFINITY, f64::INFINITY)])
    {
        let mut inside = Vec::new();
        let mut below = 0;
        let mut known = 0;
        for first in (0..rows.len()).step_by(PIECE) {
            let length = PIECE.min(rows.len() - first);
            let pick = rows.index().map_or(
                Pick::Run {
                    first,
                    rows: length,
                },
                |index| Pick::of(&index[first..first + length], &mut strides),
            );
            values.resize(length, 0.0);
            reader.read(pick, 0.0, 1.0, &mut values);
            below += vectorised!(values.iter().filter(|&&value| value < low).count());
            known += vectorised!(values.iter().filter(|value| !value.is_nan()).count());
            // A branch would often be mispredicted. So every value is written, and the cursor moves
            // on only if it is kept.
            let mut kept = 0;
            for place in 0..length {
                let value = values[place];
                values[kept] = value;
                kept += usize::from((value >= low) & (value <= high));
            }
            inside.extend(&values[..kept]);
        }
        let mut at_rank = |rank: usize| {
            let place = rank
                .checked_sub(below)
                .filter(|&place| place < inside.len())?;
            Some(*inside.select_nth_unstable_by(place, f64::total_cmp).1)
        };
        if let Some((lower, upper)) = at_rank(known.saturating_sub(1) / 2).zip(at_rank(known / 2)) {
            return Ok(Some(lower.midpoint(upper)));
        }
    }
    Ok(None)
}

/// The median of `(value, weight)` pairs: the same as that of the values each repeated `weight`
/// times.
pub(crate) fn weighted_median(mut pairs: Vec<(f64, f64)>) -> Option<f64> {
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let half = pairs.iter().map(|pair| pair.1).sum::<f64>() / 2.0;
    let mut below = 0.0;
    let middle = pairs.iter().position(|pair| {
        below += pair.1;
        below >= half
    })?;
    Some(match pairs.get(middle + 1) {
        Some(next) if below == half => pairs[middle].0.midpoint(next.0),
        _ => pairs[middle].0,
    })
}

/// The quantile of values that hold no NaN, interpolated as R does by default. It reorders them.
pub(crate) fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    let place = share * values.len().checked_sub(1)? as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    let high = if place.fract() > 0.0 {
        above.iter().copied().fold(f64::INFINITY, f64::min)
    } else {
        low
    };
    Some(if low == high {
        low
    } else {
        low + place.fract() * (high - low)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_is_the_middle_of_the_sorted_values() -> Result<()> {
        // The last pattern repeats in step with the sample, so that the bracket misses.
        let patterns: [fn(u32) -> f64; 4] = [
            |row| f64::from(row).sin(),
            |row| f64::from(row % 3),
            |row| {
                if row % 7 == 0 {
                    f64::NAN
                } else {
                    f64::from(row)
                }
            },
            |row| if row % 5 == 0 { -1.0 } else { f64::from(row) },
        ];
        for (pattern, length) in patterns
            .into_iter()
            .flat_map(|pattern| [1, 2, 9, 10_000].map(|length| (pattern, length)))
        {
            let column = to_series("x", (0..length).map(pattern).collect());
            for index in [
                None,
                Some((0..length).filter(|row| row % 11 != 3).collect()),
            ] {
                let rows = Rows::unlabelled(index, length as usize);
                let values =
                    (0..rows.len()).map(|position| (pattern(rows.row(position) as u32), 1.0));
                assert_eq!(
                    median(&column, &rows)?,
                    weighted_median(values.filter(|pair| !pair.0.is_nan()).collect())
                );
            }
        }
        Ok(())
    }
}

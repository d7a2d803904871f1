//! The table rows of one tile, and the fastest way to copy them out of a column.

use super::vectorised;

/// Strides beat a copy row by row only if they cover this many rows each, on average.
const MIN_ROWS_PER_STRIDE: usize = 3;
/// How many consecutive values a stride copies: a cache line of doubles.
const STRIDE: usize = 8;

/// Ascending table rows. There is at least one.
#[derive(Clone, Copy)]
pub(crate) enum Pick<'a> {
    /// Consecutive rows.
    Run {
        first: usize,
        rows: usize,
    },
    /// Rows with few gaps, as a training fold has. They are copied in strides, which start at these
    /// places. A stride that meets a gap copies too much, and the next one writes over the surplus,
    /// so the loop needs no branch.
    Gapped {
        rows: &'a [u32],
        strides: &'a [u32],
    },
    Scattered(&'a [u32]),
}

impl<'a> Pick<'a> {
    /// The best way to pick `rows`. `strides` is scratch space.
    pub fn of(rows: &'a [u32], strides: &'a mut Vec<u32>) -> Self {
        if (rows[rows.len() - 1] - rows[0]) as usize + 1 == rows.len() {
            return Self::Run {
                first: rows[0] as usize,
                rows: rows.len(),
            };
        }
        strides.resize(rows.len(), 0);
        let mut count = 1;
        let mut covered = 0;
        for (place, pair) in (1..).zip(rows.windows(2).take(rows.len().saturating_sub(STRIDE))) {
            covered = if pair[0] + 1 == pair[1] {
                (covered + 1) % STRIDE
            } else {
                0
            };
            strides[count] = place;
            count += usize::from(covered == 0);
        }
        if rows.len() < 2 * STRIDE || MIN_ROWS_PER_STRIDE * count > rows.len() {
            return Self::Scattered(rows);
        }
        Self::Gapped {
            rows,
            strides: &strides[..count],
        }
    }

    /// The table row at a place in the tile.
    #[inline(always)]
    pub fn row(self, place: usize) -> usize {
        match self {
            Self::Run { first, .. } => first + place,
            Self::Gapped { rows, .. } | Self::Scattered(rows) => rows[place] as usize,
        }
    }

    /// The rows before table row `end`, how many they are, and the others if there are any.
    pub fn split_before(self, end: usize) -> (Self, usize, Option<Self>) {
        match self {
            Self::Run { first, rows } if first + rows <= end => (self, rows, None),
            Self::Run { first, rows } => {
                let inside = end - first;
                (
                    Self::Run {
                        first,
                        rows: inside,
                    },
                    inside,
                    Some(Self::Run {
                        first: end,
                        rows: rows - inside,
                    }),
                )
            }
            Self::Gapped { rows, .. } | Self::Scattered(rows)
                if (rows[rows.len() - 1] as usize) < end =>
            {
                (self, rows.len(), None)
            }
            Self::Gapped { rows, .. } | Self::Scattered(rows) => {
                let (inside, rest) =
                    rows.split_at(rows.partition_point(|&row| (row as usize) < end));
                (
                    Self::Scattered(inside),
                    inside.len(),
                    Some(Self::Scattered(rest)),
                )
            }
        }
    }

    /// Calls `visit(place in the tile, table row)` for each row.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize, usize)) {
        match self {
            Self::Run { first, rows } => {
                for place in 0..rows {
                    visit(place, first + place);
                }
            }
            Self::Gapped { rows, .. } | Self::Scattered(rows) => {
                for (place, &row) in rows.iter().enumerate() {
                    visit(place, row as usize);
                }
            }
        }
    }

    /// Fills each of `out` with the picked `values` of its column, passed through
    /// `convert(column, value)`. The first value is that of table row `start`. Memory is faster
    /// read from several columns at once than from one.
    #[inline(always)]
    pub fn copy<T: Copy, const N: usize>(
        self,
        values: [&[T]; N],
        start: usize,
        out: [&mut [f64]; N],
        convert: impl Fn(usize, T) -> f64 + Copy,
    ) {
        vectorised!({
            // These are moved into the closure. If they were borrowed, the compiler would assume
            // that each store could change them, and nothing would vectorise.
            let (values, start, mut out, convert) = (values, start, out, convert);
            let length = out[0].len();
            let done = match self {
                Self::Run { first, .. } if N == 1 => {
                    for (out, &value) in out[0].iter_mut().zip(&values[0][first - start..]) {
                        *out = convert(0, value);
                    }
                    length
                }
                Self::Run { first, .. } => {
                    for place in (0..length / STRIDE).map(|line| line * STRIDE) {
                        let from = first - start + place;
                        copy_span::<T, N, STRIDE>(values, from, &mut out, place, convert);
                    }
                    length - length % STRIDE
                }
                Self::Gapped { rows, strides } => {
                    for place in strides.iter().map(|&place| place as usize) {
                        let from = rows[place] as usize - start;
                        copy_span::<T, N, STRIDE>(values, from, &mut out, place, convert);
                    }
                    length - STRIDE
                }
                Self::Scattered(_) => 0,
            };
            for place in done..length {
                copy_span::<T, N, 1>(values, self.row(place) - start, &mut out, place, convert);
            }
        });
    }
}

#[inline(always)]
fn copy_span<T: Copy, const N: usize, const LENGTH: usize>(
    values: [&[T]; N],
    from: usize,
    out: &mut [&mut [f64]; N],
    to: usize,
    convert: impl Fn(usize, T) -> f64,
) {
    for column in 0..N {
        let span: [T; LENGTH] = values[column][from..from + LENGTH]
            .try_into()
            .expect("it has that length");
        let out = &mut out[column][to..to + LENGTH];
        for place in 0..LENGTH {
            out[place] = convert(column, span[place]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::RngExt;

    #[test]
    fn every_way_of_picking_copies_the_same_rows() {
        let values: Vec<u32> = (0..300).collect();
        let mut generator = crate::base::random(1, 1);
        let mut strides = Vec::new();
        for draw in 0..2000 {
            let length = 1 + draw % 300;
            let share = [1.0, 0.97, 0.9, 0.7, 0.2][draw as usize / 400];
            let rows: Vec<u32> = (0..length)
                .filter(|&row| row + 1 == length || generator.random_bool(share))
                .collect();
            let mut out = vec![f64::NAN; rows.len()];
            Pick::of(&rows, &mut strides).copy(
                [&values[..length as usize]],
                0,
                [&mut out],
                |_, row| f64::from(row),
            );
            assert!(
                out.iter()
                    .zip(&rows)
                    .all(|(&out, &row)| out == f64::from(row)),
                "{rows:?}"
            );
        }
    }
}

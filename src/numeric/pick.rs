//! The table rows of one tile, and the fastest way to copy them out of a column.

use super::vectorised;

/// How many consecutive values a stride copies: a cache line of doubles.
const STRIDE: usize = 8;

/// Ascending table rows. There is at least one.
#[derive(Clone, Copy)]
pub(crate) enum Pick<'a> {
    /// So many consecutive rows from the first on.
    Run {
        first: usize,
        rows: usize,
    },
    /// Rows with few gaps, as a training fold has. They are copied in strides, which start at these places. A stride
    /// that meets a gap copies too much, and the next one writes over the surplus, so the loop needs no branch.
    Gapped {
        rows: &'a [u32],
        strides: &'a [u32],
    },
    Scattered(&'a [u32]),
}

impl<'a> Pick<'a> {
    /// The best way to pick `rows`. `strides` is scratch space.
    pub(super) fn of(rows: &'a [u32], strides: &'a mut Vec<u32>) -> Self {
        if (rows[rows.len() - 1] - rows[0]) as usize + 1 == rows.len() {
            return Self::Run { first: rows[0] as usize, rows: rows.len() };
        }
        strides.resize(rows.len(), 0);
        let (mut count, mut covered) = (1, 0);
        for (place, pair) in (1..).zip(rows.windows(2).take(rows.len().saturating_sub(STRIDE))) {
            covered = if pair[0] + 1 == pair[1] { (covered + 1) % STRIDE } else { 0 };
            strides[count] = place;
            count += usize::from(covered == 0);
        }
        if rows.len() < 2 * STRIDE || 3 * count > rows.len() {
            return Self::Scattered(rows);
        }
        Self::Gapped { rows, strides: &strides[..count] }
    }

    pub fn first(self) -> usize {
        match self {
            Self::Run { first, .. } => first,
            Self::Gapped { rows, .. } | Self::Scattered(rows) => rows[0] as usize,
        }
    }

    /// The rows before table row `end`, how many they are, and the others if there are any.
    pub fn split_before(self, end: usize) -> (Self, usize, Option<Self>) {
        match self {
            Self::Run { first, rows } if first + rows <= end => (self, rows, None),
            Self::Run { first, rows } => {
                let inside = end - first;
                (Self::Run { first, rows: inside }, inside, Some(Self::Run { first: end, rows: rows - inside }))
            }
            Self::Gapped { rows, .. } | Self::Scattered(rows) if (rows[rows.len() - 1] as usize) < end => {
                (self, rows.len(), None)
            }
            Self::Gapped { rows, .. } | Self::Scattered(rows) => {
                let (inside, rest) = rows.split_at(rows.partition_point(|&row| (row as usize) < end));
                (Self::Scattered(inside), inside.len(), Some(Self::Scattered(rest)))
            }
        }
    }

    /// Calls `visit(place in the tile, table row)` for each row.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize, usize)) {
        match self {
            Self::Run { first, rows } => (0..rows).for_each(|place| visit(place, first + place)),
            Self::Gapped { rows, .. } | Self::Scattered(rows) => {
                rows.iter().enumerate().for_each(|(place, &row)| visit(place, row as usize))
            }
        }
    }

    /// Fills `out` with the picked `values`, converted. The first value is that of table row `start`.
    #[inline(always)]
    pub fn copy<T: Copy>(self, values: &[T], start: usize, out: &mut [f64], convert: impl Fn(T) -> f64 + Copy) {
        let one_by_one = |rows: &[u32], out: &mut [f64]| {
            for (out, &row) in out.iter_mut().zip(rows) {
                *out = convert(values[row as usize - start]);
            }
        };
        match self {
            Self::Run { first, rows } => vectorised! {
                let (out, values) = (out.as_chunks_mut::<STRIDE>(), &values[first - start..]);
                let (lines, rest) = values[..rows].as_chunks::<STRIDE>();
                for (out, line) in out.0.iter_mut().zip(lines) {
                    prefetch(line.as_ptr().wrapping_add(rows));
                    *out = line.map(convert);
                }
                for (out, &value) in out.1.iter_mut().zip(rest) {
                    *out = convert(value);
                }
            },
            Self::Gapped { rows, strides } => {
                let span = (rows[rows.len() - 1] - rows[0]) as usize;
                vectorised!(for &place in strides {
                    let row = rows[place as usize] as usize - start;
                    let line: [T; STRIDE] = values[row..row + STRIDE].try_into().expect("it is a stride long");
                    prefetch(values.as_ptr().wrapping_add(row + span));
                    out[place as usize..place as usize + STRIDE].copy_from_slice(&line.map(convert));
                });
                one_by_one(&rows[rows.len() - STRIDE..], &mut out[rows.len() - STRIDE..]);
            }
            Self::Scattered(rows) => one_by_one(rows, out),
        }
    }
}

/// Asks for the part of a column that the next tile will read. The processor cannot guess it, since a pass turns to
/// another column every few thousand bytes.
#[inline(always)]
fn prefetch<T>(_address: *const T) {
    // SAFETY: a prefetch is a hint that never faults, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::RngExt;

    #[test]
    fn every_way_of_picking_copies_the_same_rows() {
        let (values, mut generator, mut strides): (Vec<u32>, _, _) =
            ((0..300).collect(), crate::base::random(1, 1), Vec::new());
        for draw in 0..2000 {
            let (length, share) = (1 + draw % 300, [1.0, 0.97, 0.9, 0.7, 0.2][draw as usize / 400]);
            let rows: Vec<u32> = (0..length).filter(|&row| row + 1 == length || generator.random_bool(share)).collect();
            let mut out = vec![f64::NAN; rows.len()];
            Pick::of(&rows, &mut strides).copy(&values[..length as usize], 0, &mut out, f64::from);
            assert!(out.iter().zip(&rows).all(|(&out, &row)| out == f64::from(row)), "{rows:?}");
        }
    }
}

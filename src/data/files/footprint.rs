//! How much memory reading a file will take, so that a file that is too large is refused before it
//! ends the process.

use crate::base::{Result, memory};
use polars::prelude::*;
use std::io::{Cursor, Read};

/// A stream of unknown length is read at least this many bytes at a time.
const MIN_READ_BYTES: usize = 1 << 16;
/// A number, or the fixed part of a cell of text. Longer text lies in a buffer besides.
const NUMBER_BYTES: f64 = 8.0;
const TEXT_BYTES: f64 = 16.0;
/// Text of up to this many bytes fits in its cell's fixed part.
const INLINE_TEXT: usize = 12;
/// Parsers grow their buffers by doubling, and columns are copied when they are typed or joined.
const SLACK: f64 = 1.5;
/// A value of JSON is a node of a tree, with its key, before it is a cell.
const JSON_VALUE_BYTES: f64 = 160.0;
/// A workbook is compressed, and each of its cells is held several times on the way.
const WORKBOOK_GROWTH: f64 = 16.0;
/// A large text is judged by this many evenly spaced pieces of this many bytes.
const SAMPLES: usize = 8;
const SAMPLE_BYTES: usize = 1 << 12;

/// Fails unless `bytes` more can be allocated for the file that is being read.
pub(super) fn claim(bytes: f64) -> Result<()> {
    memory::claim(
        bytes,
        "reading it",
        "load a file with fewer rows or columns, or close other programs",
    )
}

/// Fails unless the table in this unpacked content is likely to fit in memory.
pub(super) fn check(content: &[u8]) -> Result<()> {
    let size = content.len() as f64;
    claim(match content {
        // A damaged file is left for the reader to describe.
        [b'P', b'A', b'R', b'1', ..] => parquet_bytes(content).unwrap_or(size),
        [b'A', b'R', b'R', b'O', b'W', b'1', ..] | [0xFF, 0xFF, 0xFF, 0xFF, ..] => SLACK * size,
        [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..] => WORKBOOK_GROWTH * size,
        _ if matches!(content.trim_ascii_start(), [b'{' | b'[', ..]) => {
            extrapolate(content, |piece| {
                JSON_VALUE_BYTES * memchr::memchr2_iter(b',', b'\n', piece).count() as f64
            })
        }
        _ => SLACK * extrapolate(content, delimited_bytes),
    })
}

/// Called with each count of rows that a grid of text cells reaches. Its columns double at each
/// power of two.
pub(super) fn grow_grid(rows: usize, width: usize) -> Result<()> {
    if !rows.is_power_of_two() {
        return Ok(());
    }
    // Doubling adds as many cells again, with their long text. Typing then adds a number for every
    // cell, old or new.
    claim((rows * width) as f64 * (2.0 * TEXT_BYTES + 2.0 * NUMBER_BYTES))
}

/// All of a stream whose length is not known beforehand.
pub(super) fn read_to_end(mut source: impl Read) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    loop {
        let more = (content.len() / 2).max(MIN_READ_BYTES);
        claim(more as f64)?;
        content.reserve_exact(more);
        if source
            .by_ref()
            .take(more as u64)
            .read_to_end(&mut content)?
            < more
        {
            content.shrink_to_fit();
            return Ok(content);
        }
    }
}

/// What `cost` would give for all of `content`, judging by samples of it.
fn extrapolate(content: &[u8], cost: impl Fn(&[u8]) -> f64) -> f64 {
    let parts = content.chunks(content.len().div_ceil(SAMPLES).max(1));
    let part_cost = |part: &[u8]| {
        let sample = &part[..part.len().min(SAMPLE_BYTES)];
        cost(sample) * part.len() as f64 / sample.len() as f64
    };
    parts.map(part_cost).sum()
}

/// The bytes of the cells in a piece of delimited text.
fn delimited_bytes(piece: &[u8]) -> f64 {
    let cell_bytes = |cell: &[u8]| match cell {
        _ if cell.iter().all(|byte| b"0123456789.-+eE\r".contains(byte)) => NUMBER_BYTES,
        _ if cell.len() <= INLINE_TEXT => TEXT_BYTES,
        _ => TEXT_BYTES + cell.len() as f64,
    };
    piece
        .split(|byte| b",;\t|\n".contains(byte))
        .map(cell_bytes)
        .sum()
}

/// The bytes of a Parquet file's table, from the counts in its footer.
fn parquet_bytes(content: &[u8]) -> PolarsResult<f64> {
    let mut reader = ParquetReader::new(Cursor::new(content));
    let cell_bytes = |field: &ArrowField| {
        use ArrowDataType::*;
        match field.dtype {
            Boolean | Int8 | UInt8 => 1.0,
            Float32 | Int32 | UInt32 | Int16 | UInt16 | Date32 => 4.0,
            Float64 | Int64 | UInt64 | Timestamp(..) | Duration(_) => NUMBER_BYTES,
            _ => TEXT_BYTES,
        }
    };
    let row_bytes: f64 = reader.schema()?.iter_values().map(cell_bytes).sum();
    let cells = row_bytes * reader.num_rows()? as f64;
    // The pages' size once decompressed covers long text, which the cells' fixed parts do not.
    let pages: f64 = reader
        .get_metadata()?
        .row_groups
        .iter()
        .map(|group| group.total_byte_size() as f64)
        .sum();
    Ok(content.len() as f64 + SLACK * cells.max(pages))
}

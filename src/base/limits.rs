//! The limits on input, all far above real use. `docs/limits.md` lists them.

use super::words::count;
use super::{Error, Result, memory};

/// Brackets, calls and signs inside each other.
pub const NESTING: usize = 100;
/// Terms of a formula after expansion.
pub const TERMS: usize = 100_000;
/// Rows of a frame, which are numbered with 32 bits.
pub const ROWS: usize = 4_000_000_000;
/// Levels of one categorical input.
pub const LEVELS: usize = 10_000;
/// Classes of a target.
pub const CLASSES: usize = 1_000;
/// Cross-validation folds.
pub const FOLDS: usize = 10_000;
/// Hidden units of a cascade.
pub const HIDDEN: usize = 1_000;
/// Training sets of one experiment: its sizes or shares, times its repeats.
pub const DRAWS: usize = 1_000_000;
/// Solver steps.
pub const STEPS: usize = 10_000_000;
/// A plot's width or height in pixels.
pub const PLOT_SIZE: usize = 4_000;
/// What a gzipped file or a pipe may unpack to.
pub const UNPACKED_BYTES: u64 = 8 << 30;
/// The matrices of one job, however much memory is free. Larger ones would take hours to factor.
pub const MEMORY_BYTES: f64 = 4e9;

/// Refuses `value` when it is past `limit`.
pub(crate) fn at_most(value: usize, limit: usize, what: &str, remedy: &str) -> Result<()> {
    if value > limit {
        return Err(Error::past_limit(format!(
            "{} {what} is past the limit of {}; {remedy}",
            count(value),
            count(limit)
        )));
    }
    Ok(())
}

/// Refuses, before it is allocated, work that would hold `numbers` doubles at once: more than the
/// limit, or than is free.
pub(crate) fn fits_in_memory(numbers: f64, what: &str, remedy: &str) -> Result<()> {
    let bytes = numbers * 8.0;
    if bytes > MEMORY_BYTES || bytes.is_nan() {
        return Err(Error::past_limit(format!(
            "{what} would need {:.1} GB of memory, past the limit of {} GB; {remedy}",
            bytes / 1e9,
            MEMORY_BYTES / 1e9
        )));
    }
    // Each thread of the pool may be about to take as much. `map_tasks` runs a job that is refused
    // here again, alone.
    let jobs = if rayon::current_thread_index().is_some() {
        rayon::current_num_threads()
    } else {
        1
    };
    memory::claim(bytes * jobs as f64, what, remedy)
}
